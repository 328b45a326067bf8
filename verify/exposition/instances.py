"""What a cited fact or lemma says in the names of the claim that cites it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from verify.claims.claim import Claim, Definition, Step
from verify.claims.projects import lemma
from verify.claims.statement import Statement
from verify.exposition.rewriting import abbreviated, applied, index_names, loose_indices, substituted, tidied
from verify.kernel.facts import facts
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import Expr, Index

#: A lemma's abbreviation of up to this many characters is written out.
SHORT = 50
SETS = ("rows", "cols")


class StatedLemma(NamedTuple):
    hypotheses: list[Expr]
    conclusions: list[Expr]
    #: Those of the lemma's long abbreviations that the conclusions use, and those that only the hypotheses use.
    definitions: list[Definition]
    further_definitions: list[Definition]


def cited(step: Step, citing: Claim) -> Claim:
    return facts()[step.use] if step.use in facts() else lemma(step.use, citing)


def _over(expr: Expr, sets: Mapping[str, str]) -> Expr:
    indices = tuple(index._replace(domain=sets.get(index.domain, index.domain)) for index in expr.indices)
    return replace(expr.map(lambda part: _over(part, sets)), indices=indices)


def _used(definitions: list[Definition], formulas: Iterable[Expr]) -> list[Definition]:
    """A definition comes after those that it uses."""
    names = {part.name for formula in formulas for part in formula.walk()}
    found = []
    for definition in reversed(definitions):
        if definition.head.name in names:
            found.append(definition)
            names |= {part.name for part in definition.body.walk()}
    return found[::-1]


class _Restating:
    def __init__(self, source: Claim, step: Step, statement: Statement, own: list[Definition]) -> None:
        self.statement, self.own = statement, own
        self.sets = {name: step.where[name] for name in SETS if name in step.where}
        self.meanings = [meaning for meaning in step.meanings if meaning.head.name not in SETS]
        self.pending = {definition.head.name: definition for definition in source.definitions}
        self.source_names = set(self.pending)
        self.kept: list[Definition] = []

    def formula(self, written: Expr) -> Expr:
        for part in written.walk():
            if part.op == "name" and part.name in self.pending:
                self._define(*self.pending.pop(part.name))
        return abbreviated(tidied(substituted(_over(written, self.sets), self.meanings)), self.own)

    def _define(self, head: Expr, written: Expr) -> None:
        body = self.formula(written)
        for known in self.own:
            if len(known.head.indices) == len(head.indices) and applied(known, head) == body:
                body = replace(head, name=known.head.name)
        if len(to_text(body)) > SHORT:
            further = [Index(name) for name in loose_indices(body) if name not in index_names(head)]
            self.kept.append(Definition(tree.name(self._free_name(head.name), *head.indices, *further), body))
            body = self.kept[-1].head
        self.meanings.append(Definition(head, body))

    def _free_name(self, name: str) -> str:
        taken = {definition.head.name for definition in (*self.own, *self.kept)} | self.statement.own.keys()
        others, new, number = self.source_names - {name}, name, 0
        while new in taken or new in others or self.statement.vocabulary.get(new):
            number += 1
            new = f"{name}_{number}"
        return new


def instance(step: Step, statement: Statement, let: Iterable[Definition]) -> StatedLemma:
    """`let` holds the abbreviations of the proof."""
    source = cited(step, statement.claim)
    restating = _Restating(source, step, statement, [*statement.definitions, *let])
    conclusions = [restating.formula(written) for written in source.written.conclusions]
    hypotheses = [restating.formula(written) for written in source.written.hypotheses]
    hypotheses = [formula for formula in hypotheses if any(part.op == "name" for part in formula.walk())]
    first = _used(restating.kept, conclusions)
    further = [definition for definition in _used(restating.kept, hypotheses) if definition not in first]
    return StatedLemma(hypotheses, conclusions, first, further)
