"""The claims of one report, and the links between their pages."""

import os
from collections.abc import Sequence
from functools import cache

from verify.claims.catalogue import builtin_claim, paths, role_of
from verify.claims.claim import PRINTED, REFUTED, Claim, Step
from verify.claims.statement import statements
from verify.exposition.notation import Notation
from verify.exposition.prose import prose
from verify.exposition.statements import statement_blocks, symbols
from verify.kernel.facts import facts
from verify.reporting.entries import ReportedClaim
from verify.results.blocks import Block, Hyperlink, Inline, Verdict, say
from verify.verdicts.outcome import Outcome

INDEX, ERRATA, FACTS, STABILITY = "index", "errata", "facts", "stability"


def lemma_name(step: Step, citing: Claim) -> str:
    """The id of the built-in claim that the step cites, or the path of the user's own lemma."""
    return step.use if step.use in citing.cited else builtin_claim(step.use).id


def direct_lemmas(outcome: Outcome) -> list[str]:
    steps = [step.source for part in outcome.by_class for step in part.steps if step.rule == "lemma"]
    return list(dict.fromkeys(lemma_name(step, outcome.statement.claim) for step in steps))


def verdict_line(outcome: Outcome) -> list[Inline]:
    """The verdict, with what must be said wherever it is shown."""
    return [Verdict(outcome.verdict), f" ({outcome.caveat})"] if outcome.caveat else [Verdict(outcome.verdict)]


def other_rule(entry: ReportedClaim) -> bool:
    """Whether --rule made this another statement than the one that the title and the source name."""
    return entry.outcome.statement.claim.rule != entry.request.claim.rule


def is_erratum(entry: ReportedClaim) -> bool:
    return entry.outcome.verdict == REFUTED and role_of(entry.request.claim) == PRINTED


def is_builtin(claim: Claim) -> bool:
    return claim is facts().get(claim.id) or (claim.id in paths() and claim.file == builtin_claim(claim.id).file)


@cache
def _catalogue() -> list[Claim]:
    return list(map(builtin_claim, paths()))


class Site:
    """With no entries, each page stands alone."""

    def __init__(self, entries: Sequence[ReportedClaim] = ()) -> None:
        self.entries = entries
        self._by_file = {os.path.realpath(file): entry for entry in entries if (file := entry.request.claim.file)}
        self._own = {entry.outcome.id: entry.request.claim for entry in entries if not entry.request.group}
        #: The name of a page -> those of the pages of its lemmas.
        self.uses: dict[str, list[str]] = {}
        for entry in entries:
            claim = entry.request.claim
            lemmas = (claim.cited.get(name) or builtin_claim(name) for name in direct_lemmas(entry.outcome))
            self.uses[entry.request.name] = [page.request.name for page in map(self.page_of, lemmas) if page]

    def page_of(self, claim: Claim) -> ReportedClaim | None:
        return self._by_file.get(os.path.realpath(claim.file)) if claim.file else None

    def link(self, claim: Claim) -> Inline:
        page = self.page_of(claim)
        return Hyperlink(claim.id, page.request.name) if page else claim.id

    def named(self, id: str, naming: Claim) -> Claim | None:
        """The claim that `corrects` or `refines` names. In a user's file, their own claims come first."""
        own = None if is_builtin(naming) else self._own.get(id.removesuffix(".toml"))
        return own or (builtin_claim(id) if id in paths() else None)

    def naming(self, claim: Claim, key: str) -> list[Claim]:
        """The claims whose key `corrects` or `refines` names this one."""
        others = [*(_catalogue() if is_builtin(claim) else ()), *self._own.values()]
        named = ((other, self.named(id, other)) for other in others for id in getattr(other, key))
        return [other for other, target in named if target and target.file == claim.file]

    def prose(self, text: str, author: Claim) -> list[Inline]:
        """A user's text stays text."""
        return prose(text, lambda id: self.link(builtin_claim(id)), paths()) if is_builtin(author) else [text]

    def stated(self, claim: Claim, notation: Notation) -> list[Block]:
        """A claim other than the page's own, without its proof."""
        statement = statements(claim)[0]
        blocks = [*([say(*self.prose(claim.about, claim))] if claim.about else []), *statement_blocks(statement)]
        return [*blocks, *symbols(statement, blocks, notation)]

    def menu(self) -> list[Hyperlink]:
        return (
            [Hyperlink("Verdicts", INDEX), Hyperlink("Errata", ERRATA), Hyperlink("Textbook facts", FACTS)]
            if self.entries
            else []
        )
