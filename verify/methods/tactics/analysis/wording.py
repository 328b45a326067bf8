"""A proof that the search found, as the steps of a claim file: in the claim's own names, each from the ones before."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from verify.algebra.effort import uncounted
from verify.claims.claim import Step
from verify.errors import InputError
from verify.kernel import theorems
from verify.kernel.facts import facts
from verify.kernel.monomials import TooLarge
from verify.kernel.normal import Normaliser
from verify.kernel.proofs import theorems_in
from verify.kernel.signature import Refused
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.printing import to_text
from verify.methods.tactics import derived, steps
from verify.methods.tactics.analysis.chain import MEANS, Link, Links
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.legible import Legible
from verify.methods.tactics.signs import THOROUGH
from verify.methods.tactics.steps import ReadStep

#: An aside of more characters is left out.
MAX_ASIDE = 160


class Worded(NamedTuple):
    step: ReadStep
    theorem: Theorem


class _Needs(NamedTuple):
    """What a theorem rests on directly: the names of steps, and the strongest means that was used above them."""

    names: frozenset[str] = frozenset()
    means: int = 0
    note: str = ""


def worded(
    context: Context, step: ReadStep, theorem: Theorem, links: Links, known: Sequence[str], prefix: str
) -> list[Worded]:
    """The last is the step itself, or the only one if a formula cannot be typed. `known` names what is known."""
    with uncounted(), suppress(InputError, Refused, TooLarge):
        return _Wording(context, step, links, known, prefix).steps(theorem)
    return [Worded(step, theorem)]


class _Wording:
    def __init__(self, context: Context, step: ReadStep, links: Links, known: Sequence[str], prefix: str) -> None:
        self.step, self.links, self.normal = step, links, Normaliser(context.signature)
        self._context = context.knowing(context.known)
        self._context.effort, self._context.answered, self._context.is_automatic = THOROUGH, [], False
        self.legible = Legible(step.statement, self.normal)
        self._needs = {theorem: _Needs(frozenset([name])) for theorem, name in zip(context.known, known, strict=True)}
        given = (*context.hypotheses, *context.ranges, *context.known)
        self._granted = {hypothesis for theorem in given for hypothesis in theorem.hypotheses}
        self._granted |= {link.cites.assumption for link in links.values() if link.cites}
        self._names = (f"{prefix}a{number}" for number in count(1))
        self._known, self._written = list(known), list[Worded]()
        self._shown: dict[str, str] = {}

    def _needs_of(self, theorem: Theorem) -> _Needs:
        """Writes the steps under it. A law or a lemma is not looked into."""
        pending = [theorem]
        while pending:
            current = pending[-1]
            is_closed = current in self._needs or current.rule is theorems.instance
            premises = [] if is_closed else list(theorems_in(current.arguments))
            if unmet := [each for each in premises if each not in self._needs]:
                pending += reversed(unmet)
            elif pending.pop() not in self._needs:
                self._needs[current] = self._passed(current, [self._needs[each] for each in premises])
        return self._needs[theorem]

    def steps(self, theorem: Theorem) -> list[Worded]:
        needs = self._needs_of(theorem)
        last = self._written[-1].step if self._written else None
        if last and needs.names == {last.written.name} and not self.normal.difference(last.goal, self.step.goal):
            final = replace(last.written, show=self.step.written.show, name=self.step.written.name)
            self._written.pop()
        else:
            final = replace(self.step.written, by=MEANS[needs.means], using=self._using(needs), note=needs.note)
        return [*self._written, Worded(replace(self.step, written=final), theorem)]

    def _passed(self, theorem: Theorem, below: list[_Needs]) -> _Needs:
        names = frozenset[str]().union(*(each.names for each in below))
        needs = _Needs(names, *max(((each.means, each.note) for each in below), default=(0, "")))
        if (link := self.links.get(theorem)) is None:
            return needs
        for aside in link.asides():
            needs = needs._replace(names=needs.names | self._aside(aside))
        if link.by in MEANS and MEANS.index(link.by) > needs.means:
            needs = needs._replace(means=MEANS.index(link.by), note=link.note)
        if not link.is_step or (link.is_side_condition and self._is_evident(theorem, needs)):
            return needs
        return _Needs(frozenset([self._write(link.restated() if link.restated else theorem, link, needs)]))

    def _is_evident(self, theorem: Theorem, needs: _Needs) -> bool:
        """Whether linear arithmetic gives it from the steps that it rests on."""
        steps = [each.theorem for each in self._written if each.step.written.name in needs.names]
        local = [theorems.assume(theorem.signature, each) for each in theorem.hypotheses - self._granted]
        with suppress(Open):
            return bool(self._context.prove(theorem.conclusion, [*steps, *local]))
        return False

    def _aside(self, theorem: Theorem) -> set[str]:
        is_short = len(to_text(self.legible.plain(theorem.conclusion))) <= MAX_ASIDE
        return {self._write(theorem, Link(), self._needs_of(theorem))} if is_short else set()

    def _using(self, needs: _Needs) -> tuple[str, ...] | None:
        """An earlier step with no name can be had only with all the others."""
        order = [*self._known, *(each.step.written.name for each in self._written)]
        return None if "" in needs.names else tuple(name for name in order if name in needs.names)

    def _write(self, theorem: Theorem, link: Link, needs: _Needs) -> str:
        """The name of its step. The text is read again, so that it surely says what the theorem does."""
        local = sorted(theorem.hypotheses - self._granted, key=to_text)
        theorem = derived.supposing(tree.conjunction(local), theorem)
        meanings = link.cites.match.meanings if link.cites else {}
        show, where, each = self.legible.texts(theorem.conclusion, meanings)
        if show in self._shown:
            return self._shown[show]
        written = Step(show, link.by if link.by not in MEANS else MEANS[needs.means], each=each, note=needs.note)
        if link.cites:
            name = link.cites.source.claim.id
            sets = {old: self.legible.set_of(new) for old, new in link.cites.match.domains.items()}
            where |= {old: new for old, new in sets.items() if old != new}
            written = replace(written, by="fact" if name in facts() else "lemma", use=name, where=where, note="")
        written = replace(written, name=next(self._names), using=self._using(needs))
        step = steps.read(self.step.statement, written)
        if self.normal.difference(step.goal, derived.closed(theorem.conclusion)):
            raise InputError(f"{show} is not what was proved")
        self._written.append(Worded(step, theorem))
        return self._shown.setdefault(show, written.name)
