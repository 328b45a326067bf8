"""A patch around a minimum on which det J is convex, so that a tangent plane replaces a great many small boxes."""

from fractions import Fraction

import numpy as np

from verify import checker
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.rounding import floor_to, snap
from verify.methods.bounds.search import BranchAndBound

#: At a vertex, boxes are quicker.
LEAST_SUPPORT = 2
#: How far the patch reaches from the minimum, as a share of the region.
REACHES = tuple(Fraction(k, 64) for k in (64, 48, 32, 24, 16, 12, 8, 4, 2, 1))


def convex_patch(
    f: checker.Map, delta: Fraction, sign: int, search: BranchAndBound, needed: Fraction, budget: TimeBudget
) -> list[list[Fraction]] | None:
    """The largest patch (low, high, at, bend) found on which the checker proves sign * det J >= needed."""
    land, room = search.land, 1 - len(f.A) * delta
    if f.B or f.power != 1 or f.surrogate or np.count_nonzero(search.point) < LEAST_SUPPORT:
        return None
    at = snap(search.point, search.players, 15)
    slopes = land.slopes(search.point, np.eye(len(at)))
    # An unused action's slope exceeds the others'. That surplus pays for the curvature that is added along it.
    surplus = [Fraction(0.99 * (slope - slopes.min())) * land.scale for slope in slopes]
    surplus = [floor_to(spare, spare / 1000) for spare in surplus]
    found, reaches = None, list(REACHES)
    while reaches and budget.left > 0:  # the widest first, and then by bisection
        place = 0 if len(reaches) == len(REACHES) else len(reaches) // 2
        reach = reaches[place]
        low = [t * (1 - reach) for t in at]
        high = [Fraction(1) if t else reach for t in at]
        bend = [Fraction(0) if t else spare / (room * room * reach) for t, spare in zip(at, surplus, strict=True)]
        try:
            if f.convex_bound(delta, sign, low, high, at, bend) < needed:
                break
            found, reaches = [low, high, at, bend], reaches[:place]
        except checker.Invalid:
            reaches = reaches[place + 1 :]
    return found
