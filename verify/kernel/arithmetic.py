"""One question in real arithmetic: whether some formulas and the negation of a goal can all hold.

It has ever fuller stages. Each asserts only what encoding.py says is true, and leaving an assertion out is always
sound, so the choice of what a stage shows the solver needs no audit.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from verify.algebra.polynomials import times
from verify.claims.vocabulary import ACTIONS
from verify.kernel import scripts
from verify.kernel.encoding import Encoding
from verify.kernel.normal import Normaliser, over_sets
from verify.kernel.scripts import Assertion, Real, compared, joined
from verify.kernel.signature import Refused, require
from verify.language.tree import MOMENTS, Expr, Index, node

LINEAR_EFFORT = 3_000_000
_REAL = re.compile(r"r[0-9]+")


class Plan(NamedTuple):
    """How to put a question, so that one call of the solver answers it. No plan can make a false goal pass."""

    #: The rounds and points at which "in every round" and "at every point" are used.
    moments: tuple[Index, ...] = ()
    stage: int = 0
    #: Whether each product of unknowns counts as an unknown of its own.
    linear: bool = True
    effort: int = LINEAR_EFFORT
    #: A seed for the order of the unknowns.
    shuffle: int = 0
    #: Pairs of polynomials, for which the sign of the product is asserted.
    products: tuple[tuple[Real, Real], ...] = ()


class Question:
    def __init__(self, normal: Normaliser, known: Sequence[Expr], goal: Expr, moments: tuple[Index, ...]) -> None:
        for moment in moments:
            normal.signature.check_index(moment)
            require(moment.domain in MOMENTS, f"{moment.name} is no round and no point")
        for formula in (goal, *known):
            require(all(index.domain != ACTIONS for index in formula.free), "a free index is a row or a column")
        self._encoding = Encoding(normal, moments)
        self._coming = _stages(self._encoding, known, goal)
        self._made: list[list[Assertion]] = []
        self._scripts: dict[tuple[int, bool], str] = {}

    @property
    def size(self) -> int:
        """How many unknowns the stages so far have needed."""
        return len(self._encoding.laws)

    def stage(self, number: int) -> list[Assertion] | None:
        """None past the last."""
        self._made += islice(self._coming, max(number + 1 - len(self._made), 0))
        return self._made[number] if 0 <= number < len(self._made) else None

    def assertions(self, plan: Plan) -> list[Assertion]:
        stage = self.stage(plan.stage)
        if stage is None:
            raise Refused("the question has no such stage")
        return [*stage, *scripts.distinct(law for pair in plan.products for law in _signs_of_product(*pair))]

    def script(self, plan: Plan) -> str:
        if plan.products:
            return scripts.script(self.assertions(plan), plan.linear)
        if (plan.stage, plan.linear) not in self._scripts:
            self._scripts[plan.stage, plan.linear] = scripts.script(self.assertions(plan), plan.linear)
        return self._scripts[plan.stage, plan.linear]

    def answer(self, plan: Plan) -> str:
        return scripts.ask(self.script(plan), plan.linear, plan.effort, plan.shuffle)


def _stages(encoding: Encoding, known: Sequence[Expr], goal: Expr) -> Iterator[list[Assertion]]:
    encoding.use([index for formula in (goal, *known) for index in over_sets(formula.free)])
    core = [encoding.formula(node("not", goal))]
    wanted = [name for name in _grown(encoding, core, False)[1] if name in encoding.extremes]
    core += map(encoding.formula, known)
    instances = encoding.instances()
    for reach, linked in ((0, False), (0, True), (1, False), (1, True)):
        yield _chosen(encoding, core, instances, reach, linked)
    others = [name for name in _grown(encoding, core, False)[1] if name in encoding.extremes and name not in wanted]
    for extremes in (wanted, others):
        core += map(encoding.attained, extremes)
        instances += encoding.instances()
        yield _chosen(encoding, core, instances, 1, False)
    encoding.use_every_set()
    instances += encoding.instances()
    yield _chosen(encoding, core, instances, 2, True)
    if encoding.witness_moments():
        yield _chosen(encoding, core, instances + encoding.instances(), 2, True)


def _grown(encoding: Encoding, assertions: list[Assertion], linked: bool) -> tuple[list[Assertion], list[str]]:
    """These assertions with the laws of their unknowns, and all the unknowns."""
    found = list(assertions)
    names: dict[str, None] = {}
    for assertion in found:
        for name in assertion.unknowns:
            if name not in names:
                names[name] = None
                found += encoding.laws[name]
                if linked and name in encoding.wholes:
                    found.append(encoding.link(name))
    return found, list(names)


def _chosen(
    encoding: Encoding, core: list[Assertion], instances: list[Assertion], reach: int, linked: bool
) -> list[Assertion]:
    """Reach 0 takes the instances that bring no new indexed value, 1 those that share one, and 2 all."""
    values = encoding.values

    def indexed(assertions: list[Assertion]) -> set[str]:
        return {name for name in _grown(encoding, assertions, linked)[1] if name in values and values[name].indices}

    present, kept = indexed(core), []
    for instance in instances:
        own = indexed([instance])
        if own <= present or (reach and own & present) or reach > 1:
            kept.append(instance)
    assertions, names = _grown(encoding, core + kept, linked)
    if linked or reach or any(name[0] == "i" for name in names):
        assertions, _ = _grown(encoding, assertions + encoding.congruences(names), linked)
    return scripts.distinct(assertions)


def _signs_of_product(p: Real, q: Real) -> list[Assertion]:
    """True whatever the two polynomials are."""
    require(all(_REAL.fullmatch(name) for monomial in (*p, *q) for name in monomial), "a factor is no real unknown")
    both = times(p, q)
    if p == q:
        return [joined("and", compared(both, ">="), joined("or", compared(p, "=="), compared(both, ">")))]
    relations = (">=", ">") if len(p) == 1 else (">=",)
    return [joined("=>", joined("and", compared(p, r), compared(q, r)), compared(both, r)) for r in relations]


@lru_cache(maxsize=2)
def question(normal: Normaliser, known: tuple[Expr, ...], goal: Expr, moments: tuple[Index, ...]) -> Question:
    """The search for a plan and the rule that follows it share one encoding."""
    return Question(normal, known, goal, moments)
