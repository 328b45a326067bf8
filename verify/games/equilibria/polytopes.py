"""Exact vertices of a polytope of mixed strategies, by the double description method."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from operator import mul
from typing import NamedTuple

MAX_VERTICES = 1000


class TooManyVertices(Exception):
    """The polytope, or one on the way to it, has more vertices than were allowed."""


class Ray(NamedTuple):
    """An edge of a cone in the positive orthant."""

    direction: tuple[int, ...]
    #: As bits, the constraints that hold with equality: first that each entry is not negative, and then the rows.
    tight: int


def members(bits: int) -> Iterator[int]:
    """The positions of the bits that are set."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def as_bits(flags: Iterable[object]) -> int:
    return int("0" + "".join("1" if flag else "0" for flag in flags)[::-1], 2)


def _edges(rays: Sequence[Ray], values: Sequence[int], size: int) -> Iterator[tuple[int, int]]:
    """The adjacent rays on opposite sides of a cut. Two are adjacent if no third is tight wherever both are."""
    every = (1 << len(rays)) - 1
    constraints = max(ray.tight for ray in rays).bit_length()
    tight_on = [as_bits(ray.tight >> constraint & 1 for ray in rays) for constraint in range(constraints)]
    inside = as_bits(value < 0 for value in values)
    for outer in (position for position, value in enumerate(values) if value > 0):
        # A neighbour shares size - 2 constraints. near[k] holds the rays that miss at most k of those seen so far.
        near = [inside] * (rays[outer].tight.bit_count() - size + 3)
        for constraint in members(rays[outer].tight):
            near = [kept & tight_on[constraint] | spare for kept, spare in zip(near, [0, *near], strict=False)]
        for inner in members(near[-1]):
            sharing = every
            for constraint in members(rays[inner].tight & rays[outer].tight):
                sharing &= tight_on[constraint]
            if sharing.bit_count() == 2:
                yield inner, outer


def extreme_rays(size: int, rows: Iterable[Sequence[Fraction]], most: int) -> list[Ray]:
    """Those of the cone of vectors p >= 0 with row . p <= 0 for every row."""
    rays = [Ray(tuple(int(j == k) for j in range(size)), (1 << size) - 1 - (1 << k)) for k in range(size)]
    for number, row in enumerate(rows, start=size):
        scale = math.lcm(*(entry.denominator for entry in row))
        weights = [int(entry * scale) for entry in row]
        values = [sum(map(mul, weights, ray.direction)) for ray in rays]
        kept = [
            Ray(ray.direction, ray.tight | (value == 0) << number)
            for ray, value in zip(rays, values, strict=True)
            if value <= 0
        ]
        for inner, outer in _edges(rays, values, size) if 0 < len(kept) < len(rays) else ():
            pairs = zip(rays[inner].direction, rays[outer].direction, strict=True)
            cut = [values[outer] * a - values[inner] * b for a, b in pairs]
            divisor = math.gcd(*cut)
            tight = rays[inner].tight & rays[outer].tight | 1 << number
            kept.append(Ray(tuple(entry // divisor for entry in cut), tight))
            if len(kept) > most:
                raise TooManyVertices
        rays = kept
    return rays


def normalised(weights: Sequence[int]) -> tuple[Fraction, ...]:
    total = sum(weights)
    return tuple(Fraction(weight, total) for weight in weights)


def vertices(size: int, rows: Iterable[Sequence[Fraction]]) -> list[tuple[Fraction, ...]]:
    """The vertices of the set of probability vectors p with row . p <= 0 for every row."""
    return sorted((normalised(ray.direction) for ray in extreme_rays(size, rows, MAX_VERTICES)), reverse=True)
