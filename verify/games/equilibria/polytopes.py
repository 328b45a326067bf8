"""Exact vertices of a polytope of mixed strategies, by the double description method."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

MAX_VERTICES = 1000


class TooManyVertices(Exception):
    """The polytope, or one on the way to it, has more than MAX_VERTICES."""


def vertices(size: int, rows: Iterable[Sequence[Fraction]]) -> list[tuple[Fraction, ...]]:
    """The vertices of the set of probability vectors p with row . p <= 0 for every row."""
    # Each ray of the cone carries, as bits, the constraints that are tight on it.
    rays = [(tuple(int(j == k) for j in range(size)), (1 << size) - 1 - (1 << k)) for k in range(size)]
    for number, row in enumerate(rows, start=size):
        scale = math.lcm(*(entry.denominator for entry in row))
        weights = [int(entry * scale) for entry in row]
        valued = [(sum(w * r for w, r in zip(weights, ray, strict=True)), ray, tight) for ray, tight in rays]
        outside = [entry for entry in valued if entry[0] > 0]
        kept = [(ray, tight | (value == 0) << number) for value, ray, tight in valued if value <= 0]
        for below, inner, inner_tight in (entry for entry in valued if entry[0] < 0):
            for above, outer, outer_tight in outside:
                edge = inner_tight & outer_tight
                if edge.bit_count() >= size - 2 and sum(edge & tight == edge for _, tight in rays) == 2:
                    cut = [above * a - below * b for a, b in zip(inner, outer, strict=True)]
                    divisor = math.gcd(*cut)
                    kept.append((tuple(entry // divisor for entry in cut), edge | 1 << number))
            if len(kept) > MAX_VERTICES:
                raise TooManyVertices
        rays = kept
    return sorted((tuple(Fraction(entry, sum(ray)) for entry in ray) for ray, _ in rays), reverse=True)
