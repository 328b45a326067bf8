"""A printed claim that is false: as printed, why it fails, and the corrected statement."""

import shlex

from verify.claims.claim import REFUTED, Claim
from verify.claims.statement import statements
from verify.exposition.notation import Notation
from verify.exposition.statements import conclusion_label, statement_blocks, symbols
from verify.exposition.witnesses import sides_at, witness_values
from verify.reporting.entries import ReportedClaim
from verify.reporting.site import ERRATA, Site, is_builtin, other_rule, verdict_line
from verify.results.blocks import Block, Code, Hyperlink, Inline, Section, Strong, aside, folded, joined, say

_LABELS = {"fails": "What fails", "depends": "What depends on it", "survives": "What survives"}


def erratum_link(entry: ReportedClaim, text: str) -> Hyperlink:
    return Hyperlink(text, ERRATA, f"erratum-{entry.request.name}")


def is_as_filed(entry: ReportedClaim) -> bool:
    return not entry.request.options.keys() - {"seed", "samples"}


def remarks(entry: ReportedClaim, site: Site, *keys: str) -> list[Block]:
    """The file's erratum speaks of the claim as filed, and stands only while the claim is found false."""
    claim = entry.request.claim
    if entry.outcome.verdict != REFUTED or not is_as_filed(entry):
        return []
    keys = tuple(key for key in keys or _LABELS if key in claim.erratum)
    return [say(Strong(_LABELS[key] + "."), " ", *site.prose(claim.erratum[key], claim)) for key in keys]


def _standing(claim: Claim, site: Site) -> list[Inline]:
    """A correction is only as good as its own verdict."""
    page = site.page_of(claim)
    if page and is_as_filed(page):
        return [", which is ", *verdict_line(page.outcome), "."]
    command: list[Inline] = ["; ", Code(f"verify theorem {claim.id}"), " does that"] if is_builtin(claim) else []
    return [". This report does not check it in general", *command, "."]


def corrections(entry: ReportedClaim, site: Site, notation: Notation) -> list[Block]:
    blocks: list[Block] = []
    for claim in site.naming(entry.request.claim, "corrects") if entry.outcome.verdict == REFUTED else ():
        statement = statements(claim)[0]
        title: list[Inline] = [" ", *site.prose(claim.title, claim), " (", site.link(claim), ")"]
        stated = statement_blocks(statement)
        blocks += [say(Strong("Corrected."), *title, *_standing(claim, site)), *notation.after(statement, stated)]
    return blocks


def erratum(entry: ReportedClaim, site: Site) -> Section:
    """It can be read alone."""
    outcome, claim, statement = entry.outcome, entry.request.claim, entry.outcome.statement
    origin = aside(*joined([Hyperlink(outcome.id, entry.request.name), *filter(None, [claim.source])], " · "))
    printed: list[Block] = [say(Strong("As printed."))]
    if other_rule(entry):
        printed = [say(f"The claim is restated for {outcome.rule}, so this is no erratum to the original.")]
    printed += statement_blocks(statement)
    if claim.precise:
        printed.append(say(Strong("Made precise."), " ", *site.prose(claim.precise, claim)))
    broken = outcome.broken_conclusion
    assert broken and outcome.witness
    label = conclusion_label(statement, statement.conclusions.index(broken) + 1)
    command = Code(shlex.join(["verify", *entry.request.command]))
    why = [
        *remarks(entry, site, "fails"),
        say(
            Strong("Witness."), f" These values meet every hypothesis and break ({label}); ", command, " shows it anew."
        ),
        *witness_values(statement, outcome.witness),
        *sides_at(statement, broken, outcome.witness),
    ]
    rest, notation = remarks(entry, site, "depends", "survives"), Notation()
    meanings = folded("What the symbols mean", symbols(statement, [*printed, *why, *rest], notation))
    blocks = [origin, *printed, *meanings, *why, *corrections(entry, site, notation), *rest]
    return Section(site.prose(outcome.title, claim), blocks, f"erratum-{entry.request.name}")
