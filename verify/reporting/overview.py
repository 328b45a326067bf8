"""The pages about all claims of a report: the verdicts by source, the errata, and the facts."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import tomli

from verify.claims.catalogue import ROOT, role_of
from verify.claims.claim import LEMMA, NOT_APPLICABLE, PRINTED, REFINEMENT, ROLES, VERDICTS
from verify.claims.files import natural_order
from verify.exposition.notation import Notation
from verify.kernel.facts import facts
from verify.reporting import graph
from verify.reporting.answers import PROMISES, applicability, is_for_one_game
from verify.reporting.claim_pages import node, versions
from verify.reporting.entries import ReportedClaim
from verify.reporting.errata import erratum, erratum_link
from verify.reporting.site import ERRATA, FACTS, INDEX, Site, is_erratum, other_rule, verdict_line
from verify.results.blocks import (
    Block,
    Code,
    Fields,
    Folded,
    Graph,
    Hyperlink,
    Inline,
    Page,
    Paragraph,
    Section,
    Table,
    Text,
    Verdict,
    aside,
    joined,
    say,
    section,
)

#: Every page of verdicts opens so, which tells a later report how many claims it would replace.
CHECKED = re.compile(rb"\b([0-9]+) claims were checked")
#: A report of up to this many claims folds no table away.
FEW = 30
_NUMBERED = re.compile(r"(?:^|, )(?:Theorem|Lemma|Proposition|Corollary|Definition|Claim) ([A-Z]?[0-9.]*[0-9])")


class Source(NamedTuple):
    title: str
    note: list[Block]
    anchor: str
    entries: list[ReportedClaim]


@cache
def _described() -> dict[str, dict[str, str]]:
    return tomli.loads((ROOT / "sources.toml").read_text(encoding="utf-8"))


def _sources(entries: Sequence[ReportedClaim]) -> list[Source]:
    """A user's own paper comes first."""
    grouped: dict[tuple[str, str], list[ReportedClaim]] = {}
    for entry in sorted(entries, key=lambda entry: bool(entry.request.group)):
        grouped.setdefault((entry.request.group, entry.request.paper), []).append(entry)
    found = []
    for number, ((group, paper), members) in enumerate(grouped.items(), 1):
        described = _described().get(group, {"title": group or paper or "Claim files"})
        note: list[Block] = [say(described["note"])] if "note" in described else []
        found.append(Source(described["title"], note, f"source-{number}", members))
    return found


def _number(entry: ReportedClaim) -> str:
    """That of a theorem or lemma in its source, if it has one."""
    claim = entry.request.claim
    found = _NUMBERED.match(claim.title) or _NUMBERED.search(claim.source)
    return found[1] if found else ""


def _related(entry: ReportedClaim, site: Site) -> list[list[Inline]]:
    claim, marks = entry.request.claim, list[list[Inline]]()
    if is_erratum(entry):
        marks.append([erratum_link(entry, "erratum")])
    if mending := site.naming(claim, "corrects"):
        marks.append(["corrected in ", *joined(map(site.link, mending))])
    if mended := [site.link(other) for id in claim.corrects if (other := site.named(id, claim))]:
        marks.append(["corrects ", *joined(mended)])
    return marks


def _row(entry: ReportedClaim, site: Site) -> list[Text]:
    outcome, claim = entry.outcome, entry.request.claim
    words = ["made precise"] * bool(claim.precise) + ["hypotheses from context"] * bool(claim.context)
    words += [f"its file expects {outcome.expected}"] * (outcome.expected not in (None, outcome.verdict))
    words += [f"restated for {outcome.rule}"] * other_rule(entry)
    marks: list[Inline | list[Inline]] = [*words, *_related(entry, site)]
    title = site.prose(outcome.title, claim) + ([" (", *joined(marks, "; "), ")"] if marks else [])
    scope = outcome.scope.removesuffix(", all values that meet the hypotheses")
    reach = applicability(outcome) if is_for_one_game(outcome) else [scope]
    decisive = outcome.rescaled or outcome
    if decisive.scale not in (None, 1) and decisive.verdict != NOT_APPLICABLE:
        reach.append(f" The payoffs were divided by {decisive.scale}.")
    rescaled: list[Inline] = [" rescaled: ", *verdict_line(outcome.rescaled)] if outcome.rescaled else []
    return [[Hyperlink(outcome.id, entry.request.name)], title, verdict_line(outcome) + rescaled, reach]


def _counts(entries: Sequence[ReportedClaim]) -> dict[str, int]:
    counts = Counter(entry.outcome.verdict for entry in entries)
    return {word: counts[word] for word in VERDICTS if counts[word]}


def _tally(entries: Sequence[ReportedClaim]) -> str:
    return ", ".join(f"{count} {word}" for word, count in _counts(entries).items())


def _opening(site: Site) -> list[Block]:
    text = f"{len(site.entries)} claims were checked. Each verdict was computed from the evidence, and promises this:"
    counts = _counts(site.entries).items()
    return [Paragraph([text], "lead"), Fields([([Verdict(word), f" {n}"], [PROMISES[word]]) for word, n in counts])]


def _of_role(entries: Sequence[ReportedClaim], role: str) -> list[ReportedClaim]:
    return [entry for entry in entries if role_of(entry.request.claim) == role]


def _source(source: Source, site: Site) -> Section:
    """What the source prints is open, and the rest is folded unless there is nothing else."""

    def table(entries: list[ReportedClaim]) -> list[Block]:
        head, widths = ("Claim", "Title", "Verdict", "Scope"), (0.19, 0.36, 0.16, 0.29)
        return [Table(head, widths, [_row(entry, site) for entry in entries])] if entries else []

    printed = _of_role(source.entries, PRINTED)
    numbered = [entry for entry in printed if _number(entry)]
    # The catalogue is in order already, and a source may count its theorems anew in each part.
    numbered.sort(key=lambda entry: [] if entry.request.group else natural_order(_number(entry)))
    others = [entry for entry in printed if not _number(entry)]
    blocks = [*source.note, *section("Numbered results", table(numbered))]
    blocks += section("Other statements of the source" if numbered else ROLES[PRINTED], table(others))
    for role in (REFINEMENT, LEMMA):
        if entries := _of_role(source.entries, role):
            kind = Folded if len(site.entries) > FEW else Section
            blocks.append(kind([f"{ROLES[role]}: {_tally(entries)}"], table(entries)))
    return Section([source.title], blocks, source.anchor)


def _contents(site: Site) -> Section:
    rows: list[tuple[Text, Text]] = []
    for source in _sources(site.entries):
        by_role = ((ROLES[role], _of_role(source.entries, role)) for role in ROLES)
        tallies = [f"{heading}: {_tally(entries)}." for heading, entries in by_role if entries]
        rows.append(([Hyperlink(source.title, anchor=source.anchor)], joined(tallies, " ")))
    errata = [erratum_link(entry, entry.outcome.id) for entry in site.entries if is_erratum(entry)]
    rows.append(([Hyperlink("Errata", ERRATA)], joined(errata) or ["None."]))
    rows.append(([Hyperlink("Textbook facts", FACTS)], ["What the proofs take on trust."]))
    return Section(["Contents"], [Fields(rows)])


def _graphs(site: Site) -> Section:
    blocks: list[Block] = [
        say(
            "An arrow leads from a result to one whose proof rests on it, directly or through results of another "
            "source. Arrows that others imply are left out. Each claim's page shows all that it uses directly."
        )
    ]
    for source in _sources(site.entries):
        nodes = {entry.request.name: node(entry) for entry in source.entries}
        drawing = Graph(graph.layout(nodes, graph.reduced(site.uses, list(nodes))), f"Dependencies: {source.title}")
        blocks.append(Folded([source.title], [drawing]))
    return Section(["Dependencies"], blocks, "dependencies")


def _verdicts(site: Site) -> list[Block]:
    return [_source(source, site) for source in _sources(site.entries)]


def verdicts_page(site: Site) -> Page:
    return Page("verdicts", "Verdicts", ["Verdicts"], [*_opening(site), *_verdicts(site)])


def index_page(site: Site, drawn: bool) -> Page:
    """`drawn` adds the dependency graphs."""
    blocks = [*_opening(site), _contents(site), *_verdicts(site), *([_graphs(site)] if drawn else [])]
    games = [entry.outcome.statement for entry in site.entries if entry.outcome.statement.game]
    if games:
        blocks += section("The symbols in these tables", Notation().of(games[0], blocks))
    return Page(INDEX, "Verdicts", ["Verdicts"], [*blocks, aside(versions())], site.menu())


def errata_page(site: Site) -> Page:
    opening = (
        "Each statement below is false as it is read here: a witness meets every hypothesis, those from context "
        "included, and breaks a conclusion in exact or ball arithmetic."
    )
    refuted = [entry for entry in site.entries if is_erratum(entry)]
    blocks: list[Block] = [Paragraph([opening if refuted else "No printed claim of this report was refuted."], "lead")]
    if refuted[1:]:
        titles = (site.prose(entry.outcome.title, entry.request.claim) for entry in refuted)
        blocks.append(
            Fields([([erratum_link(e, e.outcome.id)], title) for e, title in zip(refuted, titles, strict=True)])
        )
    for source in _sources(refuted):
        blocks.append(Section([source.title], [*source.note, *(erratum(entry, site) for entry in source.entries)]))
    return Page(ERRATA, "Errata", ["Errata"], blocks, site.menu())


def facts_page(site: Site) -> Page:
    outcomes = [part for entry in site.entries for part in (entry.outcome, entry.outcome.rescaled) if part]
    used = {name for outcome in outcomes for name in outcome.facts}
    opening = "The proofs of this report take these results on trust." if used else "This report rests on none."
    blocks: list[Block] = [Paragraph([opening], "lead")]
    for name, fact in facts().items():
        if name in used:  # a link leads to one fact, so each has its own notation
            stated = [aside(Code(name)), *site.stated(fact, Notation())]
            blocks.append(Section(site.prose(fact.title, fact), stated, f"fact-{name}"))
    return Page(FACTS, "Textbook facts", ["Textbook facts"], blocks, site.menu())
