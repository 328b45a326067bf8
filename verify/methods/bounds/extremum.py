"""The minimum or maximum of det J over a region, enclosed, with the certificate that proves it."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from verify import checker
from verify.algebra.exact import Point
from verify.games.saving import game_table
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.convexity import convex_patch
from verify.methods.bounds.problem import FtrlProblem, rule_table, strategies, within_limits
from verify.methods.bounds.rounding import floor_to, short_point
from verify.methods.bounds.search import SMALL_FACE, BranchAndBound
from verify.methods.bounds.vertices import least_vertex
from verify.results import plain as texts

#: The checker reads no longer numbers.
MAX_DIGITS = 4000
#: Seconds for the exact check after Ctrl-C.
GRACE = 0.5
#: The corners may take this many seconds, however small the budget.
LEAST_SECONDS = 1.0
#: A patch is sought when the tree costs as much as this many whole boxes, and again each time it has grown eightfold.
FIRST_BOXES = 100
#: About the seconds for det J at one corner of the first box, and the checker's limit on their number.
CORNER_SECONDS, MAX_CORNERS = 1.5e-5, 2**20


@dataclass(frozen=True)
class Extremum:
    """lower <= extremum <= upper, and det J at the point `at` is the inner one of the two."""

    lower: Fraction
    upper: Fraction
    at: Point
    method: str
    boxes: int
    #: None for the method "norm".
    certificate: dict[str, Any] | None


def enclose(
    problem: FtrlProblem, eps: Fraction, sign: int, tol: Fraction, budget: TimeBudget, against: Fraction | None = None
) -> Extremum:
    """The minimum (sign 1) or maximum (sign -1). With `against`, stop once its side of that number is known."""
    f, delta, shape = problem.step(eps), problem.delta, problem.game.shape
    evidence: dict[str, Any] = {}
    with within_limits():
        if f.is_constant(delta):
            t = [Fraction(1, n) for n in shape for _ in range(n)]
            outer = inner = sign * _value(f, delta, t)
        elif sign == f.power == 1 and not f.surrogate and f.is_monotone():
            inner, t, evidence = least_vertex(f, delta)
            outer = inner
        elif not (tree := _started(f, delta, sign, tol, budget, against)):
            return _by_norm(problem, f, sign)
        else:
            outer, t, evidence = tree.result()
            inner = sign * _value(f, delta, t)
            outer = floor_to(outer, (inner - outer) / 20)
    if max(abs(inner.numerator), inner.denominator) >= 10**MAX_DIGITS:
        slack = min(tol, abs(sign - inner)) / 10**30
        outer, inner = floor_to(outer, slack), -floor_to(-inner, slack)
    lower, upper = sorted([sign * outer, sign * inner])
    kind = "convexity" if "patch" in evidence else "box-tree" if "tree" in evidence else "vertex"
    at = strategies(t, shape, delta)
    certificate = {
        "format": checker.FORMAT,
        "kind": kind,
        "lemma": checker.LEMMAS[kind],
        "game": game_table(problem.game),
        "rule": rule_table(problem),
        "extremum": "minimum" if sign == 1 else "maximum",
        **texts({"eps": eps, "delta": delta, "lower": lower, "upper": upper, "at": at}),
        "evidence": evidence,
    }
    boxes = sum(isinstance(entry, list | str) for entry in evidence.get("tree", ()))
    return Extremum(lower, upper, at, kind, boxes, certificate)


def _value(f: checker.Map, delta: Fraction, t: list[Fraction]) -> Fraction:
    return f.det([entry for x in strategies(t, list(map(len, f.players)), delta) for entry in x])


def _started(
    f: checker.Map, delta: Fraction, sign: int, tol: Fraction, budget: TimeBudget, against: Fraction | None
) -> "_Tree | None":
    """The tree with det J at its corners, unless the budget cannot pay for them or Ctrl-C comes first."""
    corners = (f.power + 1) ** f.players[-1].stop
    if f.surrogate or corners > MAX_CORNERS:  # small, or refused
        return _Tree(f, delta, sign, tol, budget, against)
    if corners * CORNER_SECONDS > max(budget.left, LEAST_SECONDS):
        budget.stop(f"det J at the {corners:,} corners needs a budget of about {corners * CORNER_SECONDS:.0f} seconds")
        return None
    try:
        return _Tree(f, delta, sign, tol, budget, against)
    except KeyboardInterrupt:
        budget.interrupt()
        return None


def _by_norm(problem: FtrlProblem, f: checker.Map, sign: int) -> Extremum:
    """J = I + eps M H, where the entries of a player's H total at most 2 in absolute value. So no row of eps M H, and
    no eigenvalue, exceeds 2 eps max |M|, and one eigenvalue per player is 0.
    """
    shape = problem.game.shape
    t = [Fraction(1, n) for n in shape for _ in range(n)]
    radius, rank = 2 * f.eps * max(abs(entry) for row in f.payoffs() for entry in row), sum(shape) - len(shape)
    greatest = (1 + radius) ** rank
    outer = greatest if sign == -1 else (1 - radius) ** rank if radius <= 1 else -greatest
    inner = _value(f, problem.delta, t)
    lower, upper = sorted([sign * floor_to(sign * outer, abs(outer - inner) / 100), inner])
    return Extremum(lower, upper, strategies(t, shape, problem.delta), "norm", 0, None)


class _Tree:
    """The search on sign * (det J - level), and its exact confirmation."""

    def __init__(
        self, f: checker.Map, delta: Fraction, sign: int, tol: Fraction, budget: TimeBudget, against: Fraction | None
    ) -> None:
        self.f, self.delta, self.sign, self.tol, self.budget, self.against = f, delta, sign, tol, budget, against
        self.patch: list[list[Fraction]] | None = None
        self._start(Fraction(1))

    def _start(self, level: Fraction) -> None:
        F = self.f.excess(self.delta, level)
        signed = F._replace(values=[self.sign * value for value in F.values])
        search = BranchAndBound(signed, self.f.players, (self.f, self.delta, self.sign))
        self.level, self.F, self.search = level, F, search
        self.gap = 0.9 * float(min(self.tol / search.land.scale, Fraction(1000)))

    def _target(self, value: float) -> float:
        if self.against is not None and self.f.power == 1:
            line = float(
                sorted([Fraction(-2), self.sign * (self.against - 1) / self.search.land.scale, Fraction(2)])[1]
            )
            return line + (value - line) / 100 if value > line else -math.inf
        return value - self.gap

    def _point(self) -> list[Fraction]:
        search = self.search
        return short_point(search.land, search.point, search.value + min(self.gap, abs(search.value) / 1000) / 100)

    def _polynomial(self) -> None:
        search = self.search
        later = FIRST_BOXES * search.cost()
        size = 0 if len(search.land.root) <= SMALL_FACE else later  # with few actions a patch is cheap: try it at once
        while not search.run(self._target, self.budget, size) and search.operations >= size:
            size = max(8 * size, later)
            if search.root.apart and size <= 8 * later:
                continue  # a patch costs work on all actions, and boxes on a face are cheap
            needed = self.sign + Fraction(self._target(search.value)) * search.land.scale
            needed = needed if self.against is None else self.sign * self.against
            if not self.patch and (patch := convex_patch(self.f, self.delta, self.sign, search, needed, self.budget)):
                self.patch = patch
                search.close(patch[0], patch[1])
        # At a small step det J - 1 is itself below the tolerance, so take three digits of it if they come cheaply.
        if self.against is None and search.bound >= self._target(search.value):
            search.run(
                lambda value: value - abs(value) / 1000, self.budget, 2 * search.operations + 600 * search.cost()
            )

    def _ratio(self) -> None:
        """Dinkelbach's method: the level moves to det J at the best point until no point is below it."""
        for _ in range(50):
            near = abs(self.search.value) <= self.gap / 10
            if near:
                self.search.run(lambda value: -self.gap if value >= -self.gap / 10 else -math.inf, self.budget)
            if (near and self.search.value >= -self.gap / 10) or self.budget.left <= 0:
                return
            level = floor_to(_value(self.f, self.delta, self._point()), self.tol / 10**6)
            if level == self.level:
                self.search.run(lambda value: -self.gap, self.budget)
                return
            self._start(level)

    def _confirmed(self, seconds: float) -> tuple[Fraction, list[Fraction], dict[str, Any]]:
        unit, tree = self.search.evidence(seconds)
        evidence: dict[str, Any] = {"unit": str(unit), "tree": tree}
        if self.f.power != 1:
            evidence["level"] = str(self.level)
        if self.search.residuals:
            evidence["residuals"] = [list(map(int, row)) for row in self.search.residuals.C]
        if self.patch and "patch" in tree:
            evidence["patch"] = texts(dict(zip(("low", "high", "at", "bend"), self.patch, strict=True)))
        return self.f.outer_bound(self.delta, self.sign, evidence, self.F), self._point(), evidence

    def result(self) -> tuple[Fraction, list[Fraction], dict[str, Any]]:
        """The proved lower bound on sign * det J, the best point, and the evidence."""
        try:
            self._polynomial() if self.f.power == 1 else self._ratio()
            return self._confirmed(math.inf)
        except KeyboardInterrupt:
            self.budget.interrupt()
            return self._confirmed(GRACE)
        except checker.NotJudged as cause:
            self.budget.stop(str(cause))
            return self._confirmed(0)
