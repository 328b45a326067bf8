"""Intervals that may be unbounded. One of them holds a value in all later rounds at once, which no ball can."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq

from verify.algebra.rationals import to_fmpq, to_fraction
from verify.evaluation.exact import NAN, ONE, ZERO, Exact
from verify.evaluation.numbers import Array

#: A rational, or an infinite float.
End = Any
#: The end of a ball is rounded outwards to 0 or infinity beyond this size and its reciprocal.
HUGE = 2**4096


class Range:
    """The numbers from `low` to `high`; without 0 if `nonzero`, and only the integers if `whole`."""

    __slots__ = ("high", "low", "nonzero", "whole")

    def __init__(self, low: End, high: End, nonzero: bool = False, whole: bool = False) -> None:
        self.low, self.high = low, high
        self.whole = whole or (low == high and low.denominator == 1)
        self.nonzero = nonzero or low > 0 or high < 0

    def __add__(self, number: Any) -> Any:
        if (other := as_range(number)) is None:
            return NAN
        one_sign = min(self.low, other.low) >= 0 or max(self.high, other.high) <= 0
        nonzero = one_sign and (self.nonzero or other.nonzero)
        return Range(_sum(self.low, other.low), _sum(self.high, other.high), nonzero, self.whole and other.whole)

    def __mul__(self, number: Any) -> Any:
        if (other := as_range(number)) is None:
            return NAN
        corners = [_product(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]
        return _simplest(Range(min(corners), max(corners), self.nonzero and other.nonzero, self.whole and other.whole))

    def __neg__(self) -> Range:
        return Range(-self.high, -self.low, self.nonzero, self.whole)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


def _is_infinite(end: End) -> bool:
    return isinstance(end, float)


def _sum(a: End, b: End) -> End:
    return a if _is_infinite(a) else b if _is_infinite(b) else a + b


def _product(a: End, b: End) -> End:
    if a == 0 or b == 0:
        return Fraction(0)
    if _is_infinite(a) or _is_infinite(b):
        return math.inf if (a > 0) == (b > 0) else -math.inf
    return a * b


def _simplest(numbers: Range) -> Any:
    return to_fmpq(numbers.low) if numbers.low == numbers.high else numbers


def _below(ball: arb) -> End:
    """A number that is at most every point of the ball."""
    end = ball.lower()
    if not end.is_finite() or end < -HUGE:
        return -math.inf
    if end > HUGE:
        return Fraction(HUGE)
    if abs(end) * HUGE < 1:
        return Fraction(0) if end >= 0 else Fraction(-1, HUGE)
    return to_fraction(end.fmpq())


def as_range(number: Any) -> Range | None:
    """None for a number of which nothing is known."""
    if isinstance(number, Range):
        return number
    if isinstance(number, fmpq):
        return Range(to_fraction(number), to_fraction(number))
    if not number.is_finite():
        return None
    return Range(_below(number), -_below(-number), nonzero=bool(number > 0 or number < 0))


def as_ball(number: Any) -> Any:
    if not isinstance(number, Range):
        return number
    if _is_infinite(number.low) or _is_infinite(number.high):
        return NAN
    return arb(to_fmpq(number.low)).union(arb(to_fmpq(number.high)))


def contains(outer: Any, inner: Any) -> bool:
    """`outer` is a result of `widened`, and so never a ball with a value."""
    a, b = as_range(outer), as_range(inner)
    if a is None or b is None:
        return a is None
    return a.low <= b.low and b.high <= a.high and (b.nonzero or not a.nonzero) and (b.whole or not a.whole)


def widened(old: Any, new: Any, stops: Sequence[Fraction]) -> Any:
    """A range around both. An end that has to move goes on to the next of `stops`, or to infinity."""
    a, b = as_range(old), as_range(new)
    if a is None or b is None:
        return NAN
    low = a.low if a.low <= b.low else max((stop for stop in stops if stop <= b.low), default=-math.inf)
    high = a.high if a.high >= b.high else min((stop for stop in stops if stop >= b.high), default=math.inf)
    return _simplest(Range(low, high, a.nonzero and b.nonzero, a.whole and b.whole))


class Ranges(Exact):
    """Exact numbers, balls and ranges. A comparison is true or false only if it is so for all that a range holds."""

    work = 8

    def signs(self, a: Any) -> tuple[bool, bool, bool]:
        return (a.low < 0, not a.nonzero, a.high > 0) if isinstance(a, Range) else super().signs(a)

    def reciprocal(self, a: Any) -> Any:
        if not isinstance(a, Range):
            return super().reciprocal(a)
        if not a.nonzero:
            return NAN
        if a.low < 0 < a.high:
            return Range(-math.inf, math.inf, nonzero=True)
        if a.low < 0:
            return -self.reciprocal(-a)
        low = Fraction(0) if _is_infinite(a.high) else 1 / a.high
        return Range(low, 1 / a.low if a.low else math.inf, nonzero=True)

    def _image(self, function: Any, a: Range, least: End, nonzero: bool) -> Range:
        """Under an increasing function whose values are at least `least`."""
        low, high = (None if _is_infinite(end) else as_range(function(to_fmpq(end))) for end in (a.low, a.high))
        return Range(max(low.low, least) if low else least, high.high if high else math.inf, nonzero)

    def root(self, a: Any, degree: int) -> Any:
        if not isinstance(a, Range):
            return super().root(a, degree)
        return self._image(lambda end: self.root(end, degree), a, Fraction(0), a.nonzero) if a.low >= 0 else NAN

    def exp(self, a: Any) -> Any:
        return self._image(self.exp, a, Fraction(0), True) if isinstance(a, Range) else super().exp(a)

    def log(self, a: Any) -> Any:
        if not isinstance(a, Range):
            return super().log(a)
        return self._image(self.log, a, -math.inf, False) if self.signs(a) == (False, False, True) else NAN

    def abs(self, a: Any) -> Any:
        if not isinstance(a, Range):
            return super().abs(a)
        return Range(max(a.low, -a.high, Fraction(0)), max(a.high, -a.low), a.nonzero, a.whole)

    def whole_power(self, a: Any, exponent: int) -> Any:
        if not isinstance(a, Range):
            return super().whole_power(a, exponent)
        if exponent < 2:
            return a if exponent else ONE
        if exponent % 2:
            return a * self.whole_power(a, exponent - 1)
        return self.whole_power(self.abs(a) * self.abs(a), exponent // 2)

    def any_power(self, a: Any, b: Any) -> Any:
        if not isinstance(a, Range) and not isinstance(b, Range):
            return super().any_power(a, b)
        if self.signs(a) == (False, True, False):
            return ZERO if self.signs(b) == (False, False, True) else NAN
        size = self.exp(b * self.log(self.abs(a)))
        if not self.signs(a)[0]:
            return size
        return self.either(size, -size) if self.is_whole(b) > 0 else NAN

    def is_whole(self, a: Any) -> float:
        return float(a.whole) if isinstance(a, Range) else super().is_whole(a)

    def lesser(self, a: Any, b: Any) -> Any:
        if not isinstance(a, Range) and not isinstance(b, Range):
            return super().lesser(a, b)
        p, q = as_range(a), as_range(b)
        if p is None or q is None:
            return NAN
        return _simplest(Range(min(p.low, q.low), min(p.high, q.high), p.nonzero and q.nonzero, p.whole and q.whole))

    def either(self, a: Any, b: Any) -> Any:
        p, q = as_range(a), as_range(b)
        if p is None or q is None:
            return NAN
        return _simplest(Range(min(p.low, q.low), max(p.high, q.high), p.nonzero and q.nonzero, p.whole and q.whole))

    def matmul(self, a: Array, b: Array) -> Array:
        return a @ b

    def det(self, a: Array) -> Array:
        return super().det(_without_ranges(a))

    def eigenvalues(self, a: Array) -> Array:
        return super().eigenvalues(_without_ranges(a))


def _without_ranges(a: Array) -> Array:
    return np.frompyfunc(lambda entry: NAN if isinstance(entry, Range) else entry, 1, 1)(a)
