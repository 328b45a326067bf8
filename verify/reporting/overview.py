"""The pages about all claims of a report: the verdicts with the dependency graphs, the errata, and the facts."""

import shlex
from collections import Counter
from collections.abc import Iterator
from functools import cache

import tomli

from verify.claims.catalogue import ROOT, role_of
from verify.claims.claim import PRINTED, REFUTED, VERDICTS
from verify.kernel.facts import facts
from verify.reporting import graph
from verify.reporting.claim_pages import (
    ERRATA,
    FACTS,
    INDEX,
    PROMISES,
    Site,
    erratum,
    node,
    other_rule,
    stated,
    verdict_line,
    versions,
)
from verify.reporting.document import (
    Block,
    Code,
    Display,
    Fields,
    Graph,
    Inline,
    Link,
    Page,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
    Verdict,
    aside,
    joined,
    say,
    section,
)
from verify.reporting.entries import Entry
from verify.reporting.statements import definitions, quantified
from verify.reporting.witnesses import witness_values


@cache
def _sources() -> dict[str, dict[str, str]]:
    return tomli.loads((ROOT / "sources.toml").read_text(encoding="utf-8"))


def _groups(entries: list[Entry]) -> Iterator[tuple[str, list[Block], list[Entry]]]:
    """The title, the note and the entries of each source."""
    for group in dict.fromkeys(entry.request.group for entry in entries):
        source = _sources().get(group, {"title": group or "Claim files"})
        note: list[Block] = [say(source["note"])] if "note" in source else []
        yield source["title"], note, [entry for entry in entries if entry.request.group == group]


def _title(entry: Entry, site: Site) -> list[Inline]:
    return site.prose(entry.outcome.title, bool(entry.request.group))


def _row(entry: Entry, site: Site) -> list[list[Inline]]:
    outcome, claim = entry.outcome, entry.request.claim
    marks = ["made precise"] * bool(claim.precise) + ["hypotheses from context"] * bool(claim.context)
    marks += [f"its file expects {outcome.expected}"] * (outcome.expected not in (None, outcome.verdict))
    marks += [f"restated for {outcome.rule}"] * other_rule(entry)
    marks += [f"rescaled: {outcome.rescaled.verdict_line}"] if outcome.rescaled else []
    title = _title(entry, site) + [f" ({'; '.join(marks)})"] * bool(marks)
    scope = outcome.scope.removesuffix(", all values that meet the hypotheses")
    return [[Link(outcome.id, entry.request.name)], title, verdict_line(outcome), [scope]]


def _tally(site: Site) -> list[Block]:
    counts = Counter(entry.outcome.verdict for entry in site.entries)
    rows: list[tuple[Text, Text]] = [
        ([Verdict(word), f" {counts[word]}"], [PROMISES[word]]) for word in VERDICTS if counts[word]
    ]
    opening = (
        f"{len(site.entries)} claims were checked. Each verdict was computed from the evidence, and promises this:"
    )
    return [Paragraph([opening], "lead"), Fields(rows)]


def _tables(site: Site) -> Iterator[Block]:
    for title, note, entries in _groups(list(site.entries)):
        head, widths = ("Claim", "Title", "Verdict", "Scope"), (0.19, 0.37, 0.14, 0.3)
        yield Section([title], [*note, Table(head, widths, [_row(entry, site) for entry in entries])])


def _graphs(site: Site) -> Iterator[Block]:
    for title, _, entries in _groups(list(site.entries)):
        nodes = {entry.request.name: node(entry) for entry in entries}
        yield Graph(graph.layout(nodes, graph.reduced(site.uses, list(nodes))), f"Dependencies: {title}", title)


def _refuted(site: Site) -> list[Entry]:
    return [e for e in site.entries if e.outcome.verdict == REFUTED and role_of(e.request.claim) == PRINTED]


def verdicts_page(site: Site) -> Page:
    return Page("verdicts", "Verdicts", ["Verdicts"], [*_tally(site), *_tables(site)])


def index_page(site: Site, drawn: bool) -> Page:
    """`drawn` adds the dependency graphs."""
    brief = []
    for entry in _refuted(site):
        text = [block.text for block in erratum(entry, site)[:1] if isinstance(block, Paragraph)]
        link = Link(entry.outcome.id, ERRATA, f"erratum-{entry.request.name}")
        brief.append(([link], [*_title(entry, site), *(part for inner in text for part in (". ", *inner))]))
    arrows = say(
        "An arrow leads from a result to one whose proof rests on it, directly or through results of another group. "
        "Arrows that others imply are left out. Each claim's page shows all that it uses directly."
    )
    blocks = [
        *_tally(site),
        *section("Errata in brief", [Fields(brief)] if brief and drawn else []),
        *_tables(site),
        *([Section(["Dependencies"], [arrows, *_graphs(site)], "dependencies")] if drawn else []),
        aside(versions()),
    ]
    return Page(INDEX, "Verdicts", ["Verdicts"], blocks, site.menu())


def _erratum(entry: Entry, site: Site) -> Section:
    outcome, claim, statement = entry.outcome, entry.request.claim, entry.outcome.statement
    blocks: list[Block] = [aside(*joined([Link(outcome.id, entry.request.name), *filter(None, [claim.source])], " · "))]
    if other_rule(entry):
        blocks.append(say(f"The claim is restated for {outcome.rule}, so this is no erratum to the original."))
    if broken := outcome.broken_conclusion:
        blocks += [say("The conclusion that fails:"), Display(quantified(statement, broken.written))]
        blocks += [say("where"), *definitions(statement, statement.definitions)] if statement.definitions else []
    if claim.precise:
        blocks.append(say(Strong("Made precise."), " ", *site.prose(claim.precise, bool(entry.request.group))))
    fails, *rest = erratum(entry, site) or [say(outcome.reason)]
    witness = witness_values(statement, outcome.witness or {})
    command = Code(shlex.join(["verify", *entry.request.command]))
    blocks += [fails, say(Strong("Witness."), " ", command, " evaluates it anew."), *witness, *rest]
    return Section(_title(entry, site), blocks, f"erratum-{entry.request.name}")


def errata_page(site: Site) -> Page:
    opening = (
        "Each statement below is false as it is read here: a witness meets every hypothesis, those from context "
        "included, and breaks a conclusion in exact or ball arithmetic."
    )
    blocks: list[Block] = [Paragraph([opening if _refuted(site) else "No claim of this report was refuted."], "lead")]
    for title, note, entries in _groups(_refuted(site)):
        blocks.append(Section([title], [*note, *(_erratum(entry, site) for entry in entries)]))
    return Page(ERRATA, "Errata", ["Errata"], blocks, site.menu())


def facts_page(site: Site) -> Page:
    outcomes = [part for entry in site.entries for part in (entry.outcome, entry.outcome.rescaled) if part]
    used = {name for outcome in outcomes for name in outcome.facts}
    opening = "The proofs of this report take these results on trust." if used else "This report rests on none."
    blocks = [stated(fact, site, f"fact-{name}") for name, fact in facts().items() if name in used]
    return Page(FACTS, "Textbook facts", ["Textbook facts"], [Paragraph([opening], "lead"), *blocks], site.menu())
