"""Whether a polynomial keeps its sign on a product of simplices and intervals, decided exactly.

The polynomial's first variables are the players' barycentric coordinates; each further one ranges over a Span.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, product
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from verify import checker
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.problem import players
from verify.methods.bounds.rounding import short_point
from verify.methods.bounds.search import NOISE, BranchAndBound

#: The most coefficients for the test on whole simplices, and for a tree of boxes.
MAX_HOMOGENEOUS, MAX_TENSOR = 100_000, 2**19
#: Where the least value is 0, boxes succeed soon or never.
BOXES_AT_ZERO = 6000


class Span(NamedTuple):
    """The numbers from low to high; a high of None is infinity."""

    low: Fraction
    high: Fraction | None
    with_low: bool = False
    with_high: bool = True

    def at(self, s: Fraction) -> Fraction:
        return self.low + (s / (1 - s) if self.high is None else s * (self.high - self.low))

    @property
    def ends(self) -> list[int]:
        """Which of s = 0 and s = 1 belong to the span."""
        return [0] * self.with_low + [1] * (self.with_high and self.high is not None)


class SignDecision(NamedTuple):
    """`holds` is None if neither answer was reached. If it is False, `point` gives every variable of an exception."""

    holds: bool | None
    point: tuple[Fraction, ...] = ()


def on_simplices(F: fmpq_mpoly, shape: Sequence[int]) -> fmpq_mpoly:
    """F without each player's last coordinate: polynomials that agree on the simplices have the same such form."""
    images = list(F.context().gens())
    for own in players(shape):
        images[own[-1]] = 1 - sum((images[j] for j in own[:-1]), F * 0)
    return F.compose(*images)


def keeps_sign(
    F: fmpq_mpoly, shape: Sequence[int], spans: Sequence[Span], strict: bool, budget: TimeBudget, boxes: bool = True
) -> SignDecision:
    """Whether F >= 0 everywhere, or with `strict` F > 0. Without `boxes`, only the quick test is tried."""
    count, groups = sum(shape), players(shape)
    G = _on_unit_box(F, shape, spans)
    if _by_coefficients(G, groups, spans, strict):
        return SignDecision(True)
    terms = {tuple(map(int, key)): to_fraction(value) for key, value in G.to_dict().items()}
    if not boxes:
        return SignDecision(None)
    if math.prod(max(2, d + 1) for d in G.degrees()) > MAX_TENSOR or min(shape) < 2:
        budget.stop("the polynomial is too large for a tree of boxes")
        return SignDecision(None)
    try:
        tensor = checker.bernstein(terms or {(0,) * (count + len(spans)): Fraction(0)})
        search = BranchAndBound(tensor, groups)

        def target(value: float) -> float:
            return -math.inf if value < -NOISE else value / 100 if value > NOISE else -NOISE

        reached = search.run(target, budget, BOXES_AT_ZERO * search.cost())
        if not reached and search.value > NOISE:
            reached = search.run(target, budget)
        if reached and search.value >= -NOISE:
            (least,) = checker.tree_bound(tensor, groups, *search.evidence())
            if least > 0 or (least == 0 and not strict):
                return SignDecision(True)
    except checker.NotJudged as cause:
        budget.stop(str(cause))
        return SignDecision(None)
    near = short_point(search.land, search.point, search.value + abs(search.value) / 1000)
    for digits in (30, 12, 9, 6, 3, 1)[::-1]:  # an open end is approached from inside
        gap = Fraction(1, 10**digits)
        inside = [
            s if s in span.ends else min(max(s, gap), 1 - gap) for s, span in zip(near[count:], spans, strict=True)
        ]
        point = (*near[:count], *map(Span.at, spans, inside))
        value = F(*map(to_fmpq, point))
        if min(near) >= 0 and (value < 0 or (strict and value == 0)):
            return SignDecision(False, point)
    return SignDecision(None)


def _on_unit_box(F: fmpq_mpoly, shape: Sequence[int], spans: Sequence[Span]) -> fmpq_mpoly:
    """A polynomial with the sign of F, in which each span is (0, 1), without the factors that vanish at an open 0."""
    ring, count = F.context(), sum(shape)
    t, free = ring.gens()[:count], ring.gens()[count:]
    lengths = [Fraction(1) if span.high is None else span.high - span.low for span in spans]
    F = F.compose(*t, *(to_fmpq(span.low) + to_fmpq(l) * s for span, l, s in zip(spans, lengths, free, strict=True)))
    live = {key[count:] for key in on_simplices(F, shape).monoms()}
    if not live:
        return F * 0
    least = [0 if span.with_low else min(powers) for span, powers in zip(spans, zip(*live, strict=True), strict=True)]
    parts: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = {powers: {} for powers in live}
    for key, value in F.to_dict().items():
        if key[count:] in live:
            parts[key[count:]][(*key[:count], *(k - l for k, l in zip(key[count:], least, strict=True)))] = value
    total, most = F * 0, [max(powers) for powers in zip(*live, strict=True)]
    for powers, part in parts.items():  # s / (1 - s) runs to infinity, and the denominators are cleared
        sides = zip(spans, free, most, powers, strict=True)
        total += ring.from_dict(part) * math.prod((1 - s) ** (d - k) for span, s, d, k in sides if span.high is None)
    return total


def _by_coefficients(G: fmpq_mpoly, groups: list[range], spans: Sequence[Span], strict: bool) -> bool:
    """Polya's test: made homogeneous on each simplex, and times a power of its sum, G has no negative coefficient."""
    count, size = G.context().nvars() - len(spans), G.context().nvars()
    if G.is_zero():
        return not strict
    sides = [[j] for j in range(count, size)]
    terms = G.to_dict()
    sums = {key: [sum(key[j] for j in own) for own in (*groups, *sides)] for key in terms}
    degrees = [int(max(column)) for column in zip(*sums.values(), strict=True)]
    simplices = [*map(list, groups), *([j, j + len(spans)] for j in range(count, size))]  # s and 1 - s

    def coefficients(extra: int) -> int:
        return math.prod(
            math.comb(d + extra + len(own) - 1, d + extra) for own, d in zip(simplices, degrees, strict=True)
        )

    if coefficients(0) > MAX_HOMOGENEOUS:
        return False
    ring = fmpq_mpoly_ctx.get(("v", size + len(spans)), "lex")
    padded = fmpq_mpoly_ctx.get(("v", size + len(simplices)), "lex")
    totals = [sum((ring.gens()[j] for j in own), ring.constant(0)) for own in simplices]
    lifted = {(*key, *(d - k for d, k in zip(degrees, sums[key], strict=True))): c for key, c in terms.items()}
    H = padded.from_dict(lifted).compose(*ring.gens()[:size], *totals, ctx=ring)
    for extra in range(1, 10):
        if H.is_zero() or min(H.coeffs()) >= 0:
            break
        if coefficients(extra) > MAX_HOMOGENEOUS // 10:
            return False
        H *= math.prod(totals)
    else:
        return False
    # Such a polynomial is positive on a face of the domain unless it vanishes at the face's centre.
    faces = [[[Fraction(j == k) for j in own] for k in own] for own in groups]
    ends = [[Fraction(end) for end in span.ends] or [Fraction(1, 2)] for span in spans]
    points = ([*chain(*corner), *rest] for corner in product(*faces) for rest in product(*ends))
    return not strict or all(G(*map(to_fmpq, point)) > 0 for point in points)
