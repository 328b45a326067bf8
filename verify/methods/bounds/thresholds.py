"""The largest step up to which a polynomial in the strategies and eps stays non-negative."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb, fmpq_mpoly, fmpq_poly

from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.problem import players
from verify.methods.bounds.rounding import ball_ends, floor_to
from verify.methods.bounds.sign import Span, keeps_sign

#: F >= 0, or F > 0 when the flag is set.
Condition = tuple[fmpq_mpoly, bool]
#: (step, budget, whether to use boxes) -> True if the lower end rose to that step, False if the upper one fell.
Trial = Callable[[Fraction | None, TimeBudget, bool], bool | None]
MAX_ROUNDS = 200
SHARES = (Fraction(1), Fraction(0), Fraction(1, 10**9))


@dataclass
class Threshold:
    """The conditions hold for every eps < lower, and at the point t they fail for steps at or just above upper.

    None is infinity: for `lower` that the conditions always hold, for `upper` that no failure is known.
    """

    lower: Fraction | None = Fraction(0)
    upper: Fraction | None = None
    t: tuple[Fraction, ...] = ()

    def within(self, tol: Fraction) -> bool:
        return self.lower is None or (self.upper is not None and self.upper - self.lower <= tol)

    def lower_to(self, line: fmpq_poly, t: Sequence[Fraction], tol: Fraction, strict: bool = False) -> bool:
        """Take in the first failure along one point's line of steps. Returns whether that lowered `upper`."""
        failure = first_failure(line, tol, strict)
        if failure is None or (self.upper is not None and failure >= self.upper):
            return False
        self.upper, self.t = failure, tuple(t)
        return True


def first_failure(line: fmpq_poly, tol: Fraction, strict: bool) -> Fraction | None:
    """The infimum of the steps at which a polynomial in eps is negative (or 0, if strict), rounded up."""
    lowest = next((c for c in line.coeffs() if c), 0)
    if lowest <= 0:
        return Fraction(0) if lowest or strict else None
    roots = []
    for factor, multiplicity in line.factor()[1]:
        if not strict and multiplicity % 2 == 0:
            continue
        if factor.degree() == 1:
            roots.append(to_fraction(-factor[0] / factor[1]))
            continue
        with working_precision(200 + tol.denominator.bit_length()):
            pairs: Any = factor.complex_roots()
            real = [root.real for root, _ in pairs if root.imag.is_zero() and root.real > arb(0)]
            roots += [-floor_to(-high, min(tol, high / 1000) / 20) for _, high in map(ball_ends, real)]
    return min((root for root in roots if root > 0), default=None)


def along(F: fmpq_mpoly, t: Sequence[Fraction]) -> fmpq_poly:
    """F at one point, as a polynomial in its last variable."""
    terms = {int(key[-1]): value for key, value in F.subs(dict(enumerate(map(to_fmpq, t)))).to_dict().items()}
    return fmpq_poly([terms.get(k, 0) for k in range(max(terms, default=0) + 1)])


def _towards_vertex(t: Sequence[Fraction], shape: Sequence[int]) -> list[list[Fraction]]:
    """The point, its vertex, and a point beside that: a polynomial that vanishes at vertices may fail first there."""
    tops = [max(own, key=t.__getitem__) for own in players(shape)]
    return [[(j in tops) + (entry - (j in tops)) * share for j, entry in enumerate(t)] for share in SHARES]


def narrow(
    found: Threshold,
    enough: Sequence[Condition],
    needed: Sequence[Condition],
    shape: Sequence[int],
    tol: Fraction,
    budget: TimeBudget,
) -> None:
    """Move the two ends together: `enough` raises the lower one, and a failure of `needed` lowers the upper one.

    Each exception's own first failure is the next upper end, as in Dinkelbach's method.
    """

    def trial(step: Fraction | None, clock: TimeBudget, boxes: bool) -> bool | None:
        for F, strict in enough:
            holds, point = keeps_sign(F, shape, [Span(Fraction(0), step, with_high=False)], strict, clock, boxes)
            if not holds:
                nearby = _towards_vertex(point[:-1], shape) if point else []
                lowered = [found.lower_to(along(G, t), t, tol, s) for t in nearby for G, s in needed]
                return False if any(lowered) else None
        found.lower = step
        return True

    close_in(found, trial, tol, budget)


def close_in(found: Threshold, trial: Trial, tol: Fraction, budget: TimeBudget, finest: Fraction = Fraction(0)) -> None:
    """Try steps just below the upper end, and bisect if such a trial stays open. No gap below `finest` is narrowed."""
    stuck: Fraction | None = None  # the least trial that stayed open
    open_ended = True  # whether "every step" is still worth a trial
    for _ in range(MAX_ROUNDS):
        lower, upper = found.lower, found.upper
        if lower is None or lower == upper or budget.left <= 0:
            break
        if upper is None and open_ended:
            open_ended = trial(None, budget.share(0.4), True) is not None
            continue
        if upper is not None and trial(upper, budget, False):
            break
        # Three digits of a step that is itself below the tolerance.
        slack = tol if upper is None else max(min(tol, upper / 1000), finest)
        if upper is not None and upper - lower <= slack:
            break
        if stuck is not None and (upper is None or stuck < upper):
            if stuck - lower <= slack:
                break
            step = floor_to((lower + stuck) / 2, (stuck - lower) / 8)
        else:
            step = max(Fraction(1), 16 * lower) if upper is None else floor_to(upper - slack / 2, slack / 4)
        if trial(step, budget.share(0.6), True) is None:
            stuck = step
    if budget.left <= 0:
        budget.stop("the budget ran out")
