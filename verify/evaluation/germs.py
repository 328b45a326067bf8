"""Functions of the step on all of (0, eps0] at once, as Taylor models. They decide small-step claims."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from itertools import zip_longest
from typing import Any

import numpy as np
from flint import arb, fmpq

from verify.evaluation.exact import NAN, ONE, ZERO, Exact, each
from verify.evaluation.numbers import Array

#: Coefficients kept after the leading one. The last also holds the remainder.
ORDER = 5
_PLAIN = Exact()


def _horner(terms: list[Any], steps: arb) -> Any:
    return reduce(lambda total, term: total * steps + term, reversed(terms))


class Germ:
    """At each eps in the ball `steps` but 0, the value is eps^low times a polynomial with coefficients in `terms`.

    A coefficient that is a ball may be another of its points at each eps.
    """

    __slots__ = ("low", "terms", "steps")

    def __init__(self, low: int, terms: list[Any], steps: arb) -> None:
        zeros = next((i for i, term in enumerate(terms) if not term == 0), len(terms) - 1)  # noqa: SIM201
        terms = terms[zeros:]
        if len(terms) > ORDER + 1:
            terms = [*terms[:ORDER], _horner(terms[ORDER:], steps)]
        self.low: int = 0 if terms[0] == 0 else low + zeros
        self.terms, self.steps = terms, steps

    def _lifted(self, other: Any) -> Germ:
        return other if isinstance(other, Germ) else Germ(0, [other], self.steps)

    def __add__(self, other: Any) -> Germ:
        a, b = sorted((self, self._lifted(other)), key=lambda germ: germ.low)
        columns = zip_longest(a.terms, [ZERO] * (b.low - a.low) + b.terms, fillvalue=ZERO)
        return Germ(a.low, [p + q for p, q in columns], self.steps)

    def __mul__(self, other: Any) -> Germ:
        if type(other) is fmpq and other != 0:
            return Germ(self.low, [term * other for term in self.terms], self.steps)
        other = self._lifted(other)
        terms = [ZERO] * (len(self.terms) + len(other.terms) - 1)
        for i, p in enumerate(self.terms):
            for j, q in enumerate(other.terms):
                # An exact 0 times a ball is a ball, which would spread to coefficients that must cancel exactly.
                terms[i + j] += ZERO if (term := p * q) == 0 else term
        return Germ(self.low + other.low, terms, self.steps)

    def __neg__(self) -> Germ:
        return Germ(self.low, [-term for term in self.terms], self.steps)

    def __sub__(self, other: Any) -> Germ:
        return self + -other

    def __rsub__(self, other: Any) -> Germ:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def unit(self) -> Any:
        """An enclosure of the value divided by eps^low."""
        return _horner(self.terms, self.steps)

    def composed(self, taylor: Callable[[Any, int], Any], low: int | None = None) -> Any:
        """f of the value, or eps^low times f of the unit, given f's kth Taylor coefficient at a point.

        Lagrange's remainder reads the last coefficient between the constant term and the value.
        """
        if low is None and self.low < 0:
            return NAN
        terms = [ZERO] * self.low + self.terms if low is None else self.terms
        rest = Germ(0, [ZERO, *terms[1:]], self.steps)
        between = _PLAIN.either(terms[0], _horner(terms, self.steps))
        total = self._lifted(taylor(between, ORDER))
        for k in reversed(range(ORDER)):
            total = total * rest + taylor(terms[0], k)
        return Germ(total.low + (low or 0), total.terms, self.steps)


def _inverse_power(a: Any, k: int) -> Any:
    return _PLAIN.whole_power(_PLAIN.reciprocal(a), k)


class Germs(Exact):
    """Exact numbers, balls and germs. A comparison is true or false only if it is so at every eps in (0, eps0]."""

    limit = 200_000
    work = 6

    def step(self, eps0: Array) -> Array:
        return each(lambda top: Germ(1, [ONE], arb(0).union(arb(top))), eps0)

    def signs(self, a: Any) -> tuple[bool, bool, bool]:
        return super().signs(a.unit() if isinstance(a, Germ) else a)

    def reciprocal(self, a: Any) -> Any:
        if not isinstance(a, Germ):
            return super().reciprocal(a)
        return NAN if self.signs(a)[1] else a.composed(lambda at, k: (-1) ** k * _inverse_power(at, k + 1), -a.low)

    def root(self, a: Any, degree: int) -> Any:
        if not isinstance(a, Germ):
            return super().root(a, degree)
        if self.signs(a) != (False, False, True) or a.low % degree:
            return ZERO if self.signs(a) == (False, True, False) else NAN

        def taylor(at: Any, k: int) -> Any:
            binomial = math.prod((fmpq(1, degree) - i for i in range(k)), start=ONE) / math.factorial(k)
            return binomial * _PLAIN.root(at, degree) * _inverse_power(at, k)

        return a.composed(taylor, a.low // degree)

    def abs(self, a: Any) -> Any:
        return -self.lesser(a, -a) if isinstance(a, Germ) else abs(a)

    def exp(self, a: Any) -> Any:
        return a.composed(lambda at, k: _PLAIN.exp(at) / math.factorial(k)) if isinstance(a, Germ) else super().exp(a)

    def log(self, a: Any) -> Any:
        if not isinstance(a, Germ):
            return super().log(a)
        if a.low or self.signs(a) != (False, False, True):
            return NAN
        return a.composed(lambda at, k: (-1) ** (k + 1) * _inverse_power(at, k) / k if k else _PLAIN.log(at))

    def lesser(self, a: Any, b: Any) -> Any:
        if not isinstance(a, Germ) and not isinstance(b, Germ):
            return super().lesser(a, b)
        below, _, above = self.signs(a - b)
        return a if not above else b if not below else self.either(a, b)

    def either(self, a: Any, b: Any) -> Any:
        if not isinstance(a, Germ) and not isinstance(b, Germ):
            return super().either(a, b)
        return a + (b - a) * arb(0).union(arb(1))

    def matmul(self, a: Array, b: Array) -> Array:
        return a @ b

    def det(self, a: Array) -> Array:
        """By elimination. Near the identity no pivot is 0."""
        if not any(isinstance(entry, Germ) for entry in a.flat):
            return super().det(a)
        det = a[..., 0, 0]
        while a.shape[-1] > 1:
            a = a[..., 1:, 1:] - a[..., 1:, :1] * self.div(a[..., :1, 1:], a[..., :1, :1])
            det = det * a[..., 0, 0]
        return det

    def inverse(self, a: Array) -> Array:
        size = a.shape[-1]
        a = np.concatenate(np.broadcast_arrays(a, self.identity(size)), axis=-1)
        for i in range(size):
            row = self.div(a[..., i : i + 1, :], a[..., i : i + 1, i : i + 1])
            a = a - a[..., i : i + 1] * row
            a[..., i : i + 1, :] = row
        return a[..., size:]

    def floats(self, a: Array) -> Array:
        return super().floats(each(lambda x: (ZERO if x.low else x.terms[0]) if isinstance(x, Germ) else x, a))
