"""The bounds that `bound`, `max-step` and `simulate` set beside their own results, read from the built-in claims.

A claim offers one in its table `[quote]`. Its formulas are in the measures of one game and the parameters alone, so
they are evaluated here on plain numbers: the evaluator would take a tenth of those commands' time to load.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

from verify.claims.catalogue import ROOT, paths
from verify.claims.claim import PROVED, TESTED, Claim
from verify.claims.files import read_claim
from verify.dynamics.injectivity import power_law
from verify.dynamics.model import Dynamics
from verify.dynamics.rules import family_of, rule_from
from verify.games.game import ONE_POPULATION, Game
from verify.games.measures import distance, gaps
from verify.language import tree
from verify.language.operators import ARITHMETIC, COMPARE
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.language.tree import Expr

_OPERATIONS: dict[str, Callable[..., Any]] = {
    **ARITHMETIC,
    **COMPARE,
    "and": lambda *parts: all(parts),
    "min": min,
    "max": max,
    "abs": abs,
    "indicator": int,
    "log": lambda value: math.log1p(value - 1),
}
_EPS, _GAP, _IN_S1 = tree.name("eps"), parse("gap[i,j]"), parse("x_min >= delta")


@dataclass(frozen=True)
class DeterminantBound:
    """The claim has det J >= lower in S1, for steps up to max_eps and payoffs within its bound."""

    id: str
    lower: Fraction
    max_eps: Fraction
    payoff_bound: Fraction | None
    payoffs_fit: bool


@dataclass(frozen=True)
class Growth:
    """Each round's log det is at least `gain` in S1, less `loss` anywhere; the first round's may be `first` less."""

    source: str
    gain: float
    loss: float
    first: float

    def lower_bound(self, steps: Any, rounds_in_s1: Any) -> Any:
        return self.gain * rounds_in_s1 - self.loss * steps - self.first * (steps > 0)


class NoValueError(LookupError):
    """A formula speaks of something that the game, the rule and the parameters do not determine."""


class Measures:
    """The names that a quoted formula may use, each computed when it is first needed."""

    def __init__(self, game: Game, rule: Dynamics, delta: Fraction, eps: Fraction) -> None:
        self._game, self._rule, self.delta, self.eps = game, rule, delta, eps
        self.n, self.m, self.size = map(Fraction, (game.shape[0], game.shape[-1], sum(game.shape)))

    @cached_property
    def a_max(self) -> Fraction:
        return self._game.a_max

    @cached_property
    def c(self) -> Fraction:
        return distance(self._game.A).c

    @cached_property
    def gaps(self) -> set[Fraction]:
        """Between different actions."""
        return set(gaps(self._game.A)) if self._game.kind == ONE_POPULATION else set()

    @property
    def gap_min(self) -> Fraction:
        return min(self.gaps)

    @property
    def s(self) -> Fraction:
        return max(Fraction(0), *self.gaps) / 2

    @property
    def w_min(self) -> Fraction | float:
        """The least weight 1/h'' in S1."""
        law = power_law(self._rule.as_ftrl("a quoted bound").regulariser.weight)
        if law is None or law[1] < 0:
            raise NoValueError("w_min")
        return law[0] * self.delta ** law[1]


class _Reading:
    """One claim's formulas for one game. `known` gives values to whole parts of them, such as x_min >= delta."""

    def __init__(self, claim: Claim, measures: Measures) -> None:
        self.claim, self.measures = claim, measures
        self.chosen = claim.quote.get("where", {})
        self.meanings = {name: parse(text) for name, text in {**claim.define, **self.chosen}.items()}

    def value(self, expr: Expr, known: Mapping[Expr, Any]) -> Any:
        if expr in known:
            return known[expr]
        if expr.op == "num":
            return expr.value
        if expr.op == "name" and expr.name in self.meanings:
            return self.value(self.meanings[expr.name], known)
        if expr.op == "name" and not expr.indices and hasattr(self.measures, expr.name):
            return getattr(self.measures, expr.name)
        operation = _OPERATIONS.get(expr.name if expr.op == "call" else expr.op)
        if operation is None:
            raise NoValueError(to_text(expr))
        return operation(*(self.value(arg, known) for arg in expr.args))

    def holds(self, formula: Expr, known: Mapping[Expr, Any]) -> bool:
        if _GAP in formula.walk():
            return all(self.value(formula, {**known, _GAP: gap}) for gap in {Fraction(0), *self.measures.gaps})
        return bool(self.value(formula, known))

    def hypotheses(self) -> Iterator[Expr]:
        """Without those on a variable that `where` chooses so as to meet them."""
        for text in (*self.claim.assume, *self.claim.context):
            for part in tree.conjuncts(parse(text)):
                if not any(inner.op == "name" and inner.name in self.chosen for inner in part.walk()):
                    yield part

    @property
    def payoffs_fit(self) -> bool:
        return self.claim.payoff_bound is None or self.measures.a_max <= self.claim.payoff_bound


@cache
def quoted_claims() -> list[Claim]:
    """From the catalogue, and from the claims that take too long for `verify all`. Most files are never parsed."""
    files = [*paths().values(), *sorted(ROOT.glob("*/slow/*.toml"))]
    return [read_claim(path) for path in files if b"\n[quote]" in path.read_bytes()]


def _readings(key: str, game: Game, rule: Dynamics, delta: Fraction, eps: Fraction) -> Iterator[_Reading]:
    """The claims whose quote has this key, and that speak of the game's class and of the rule."""
    measures = Measures(game, rule, delta, eps)
    for claim in quoted_claims():
        if key not in claim.quote or min(game.shape) < 2 or not any(map(game.is_a, claim.game)):
            continue
        if claim.small_step or (claim.sizes and not all(claim.sizes[0] <= n <= claim.sizes[1] for n in game.shape)):
            continue
        if family := family_of(claim.rule):
            speaks_of_rule = rule.is_ftrl and rule.ftrl_update == family.ftrl_update
        else:
            speaks_of_rule = rule == rule_from(claim.rule)
        if speaks_of_rule:
            yield _Reading(claim, measures)


def determinant_bound(game: Game, rule: Dynamics, delta: Fraction, eps: Fraction) -> DeterminantBound | None:
    """From the first claim with `quote.det` whose hypotheses hold in S1 for some step, the payoffs' size apart."""
    for reading in _readings("det", game, rule, delta, eps):
        claim, limits, conditions = reading.claim, [], []
        for part in reading.hypotheses():
            if part.op == "<=" and part.args[0] == _EPS:
                limits.append(part.args[1])
            elif not claim.payoff_bound_text or part != parse(claim.payoff_bound_text):
                conditions.append(part)
        if not all(reading.holds(part, {tree.name("mass"): 1}) for part in conditions):
            continue
        max_eps = min(reading.value(limit, {}) for limit in limits)
        if max_eps > 0:
            lower = reading.value(parse(claim.quote["det"]), {})
            return DeterminantBound(claim.id, lower, max_eps, claim.payoff_bound, reading.payoffs_fit)
    return None


def growth(game: Game, rule: Dynamics, delta: Fraction, eps: Fraction) -> Growth | None:
    """The greatest gain that a claim with `quote.growth` promises for this run, if its map is injective."""
    found = []
    for reading in _readings("growth", game, rule, delta, eps):
        try:
            found.append(_growth(reading, first_round=int(rule.repeats_start)))
        except NoValueError:
            continue
    return max(filter(None, found), key=lambda promised: promised.gain, default=None)


def _growth(reading: _Reading, first_round: int) -> Growth | None:
    """The first conclusion bounds dh, log(det) or det from below. At one point, lam is 1 in S1 and 0 outside."""

    def case(in_s1: bool, is_first: bool) -> dict[Expr, Any]:
        rounds = {parse(f"t >= {first_round}"): True, parse(f"t == {first_round}"): is_first}
        return {_IN_S1: in_s1, tree.name("lam"): Fraction(in_s1), **rounds}

    def least(in_s1: bool, is_first: bool) -> float:
        return reading.value(bound, case(in_s1, is_first))

    claim = reading.claim
    if claim.expect not in (PROVED, TESTED) or not reading.payoffs_fit:
        return None
    for part in reading.hypotheses():
        if not all(reading.holds(part, case(in_s1, is_first)) for in_s1 in (True, False) for is_first in (True, False)):
            return None
    conclusion = parse(claim.claim[0])
    if conclusion.op != ">=" or to_text(conclusion.args[0]) not in ("dh", "log(det)", "det"):
        raise NoValueError(claim.claim[0])
    bounded, bound = conclusion.args
    if bounded == tree.name("det"):
        bound = tree.call("log", bound)
    inside, outside = least(True, False), least(False, False)
    first = max(inside - least(True, True), outside - least(False, True))
    source = claim.quote["growth"] + ("" if claim.expect == PROVED else "; tested, not proved")
    return Growth(source, float(inside - outside), float(-outside), float(first))
