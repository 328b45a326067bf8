"""Rationals, and balls where a value is irrational. Every verdict on a witness rests on this file."""

from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from verify.algebra.rationals import to_fmpq, to_fraction
from verify.dynamics.gradient_matrices import pseudo_inverse
from verify.evaluation.numbers import Array, Numbers
from verify.games.measures import distance

NAN = arb("nan")
ZERO, ONE = fmpq(0), fmpq(1)
#: A rational power that would be longer than this many bits is a ball.
MAX_BITS = 100_000
#: A power with an exponent past these is computed from exp and log.
MAX_ROOT, MAX_EXPONENT_BITS = 64, 62
#: The eigenvectors of a larger matrix are left unknown, since the work grows as the fifth power of the size.
MAX_EIGENBASIS = 12


def midpoint(value: fmpq | arb) -> fmpq:
    """The centre of a ball, and 0 for one without a centre."""
    return value if isinstance(value, fmpq) else value.mid().fmpq() if value.is_finite() else ZERO


def each(function: Callable[..., Any], *arrays: Array) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype=object)


def per_matrix(function: Callable[..., Any], shape: tuple[int, ...], *arrays: Array) -> Array:
    """Apply a function of nested lists to the last two axes. Each result has the given shape."""
    outer = np.broadcast_shapes(*(a.shape[:-2] for a in arrays))
    stacks = [np.broadcast_to(a, outer + a.shape[-2:]).reshape(-1, *a.shape[-2:]).tolist() for a in arrays]
    return np.array(list(map(function, *stacks)), dtype=object).reshape(outer + shape)


def _matrix(rows: list[list[Any]]) -> Any:
    try:
        return fmpq_mat(rows)
    except TypeError:
        return arb_mat(rows)


def _product(a: list[list[Any]], b: list[list[Any]]) -> list[Any]:
    left, right = _matrix(a), _matrix(b)
    return (left * right if type(left) is type(right) else arb_mat(left) * arb_mat(right)).entries()


def _inverse(rows: list[list[Any]]) -> list[Any]:
    try:
        return _matrix(rows).inv().entries()
    except ZeroDivisionError:
        return [NAN] * len(rows) ** 2


def _eigenvalues(rows: list[list[Any]]) -> list[Any]:
    if any(type(entry) is not fmpq for row in rows for entry in row) or fmpq_mat(rows) != fmpq_mat(rows).transpose():
        return [NAN] * len(rows)
    polynomial: Any = fmpq_mat(rows).charpoly()
    rational = [root for root, _ in polynomial.roots()]
    balls = sorted(((z.real, times) for z, times in polynomial.complex_roots()), key=lambda pair: pair[0].mid())
    if not all(lower < upper for (lower, _), (upper, _) in pairwise(balls)):  # each must hold one distinct root
        return [NAN] * len(rows)
    return [
        next((root for root in rational if ball.lower().fmpq() <= root <= ball.upper().fmpq()), ball)
        for ball, times in balls
        for _ in range(times)
    ]


def _eigenvectors(rows: list[list[Any]]) -> Array:
    """Each eigenspace has its projector, a polynomial in the matrix. Its columns give one unit vector after another."""
    size = len(rows)
    if size > MAX_EIGENBASIS or (values := _eigenvalues(rows))[0] is NAN:
        return np.full((size, size), NAN, dtype=object)
    matrix, identity = np.array(rows, dtype=object), each(fmpq, np.eye(size, dtype=int).astype(object))
    distinct = list({id(value): value for value in values}.values())  # a multiple eigenvalue is one object
    numbers, vectors = Exact(), []
    for value in distinct:
        projector = identity
        for other in distinct:
            if other is not value:
                projector = projector @ (matrix - identity * other) / (value - other)
        for _ in range(sum(other is value for other in values)):
            pivot = leading(numbers.floats(projector.diagonal()))
            column, length2 = projector[:, pivot], projector[pivot, pivot]
            vectors.append(column * numbers.reciprocal(numbers.root(length2, 2)))
            projector = projector - np.outer(column, column) * numbers.reciprocal(length2)
    return np.array(vectors, dtype=object).T


def leading(squares: Array) -> Array:
    """Along the first axis, the first of some numbers with a sum of 1 or more that is not far below their mean.

    The factor is irrational, so that no simple case is a tie which floats and balls would break differently.
    """
    return np.argmax(squares > 0.5**0.5 / len(squares), axis=0)


def _pseudo_inverse(rows: list[list[Any]]) -> list[Any]:
    if any(type(entry) is not fmpq for row in rows for entry in row):  # balls do not tell the rank
        return [NAN] * (len(rows) * len(rows[0]))
    return pseudo_inverse(fmpq_mat(rows)).entries()


def distance_part(rows: Any, part: str) -> Any:
    """c or a part of its certificate, for a matrix of fractions."""
    found = distance(rows)
    if part != "c_dual":
        return {"c": found.c, "c_row": found.row, "c_col": found.col}[part]
    dual = np.full((len(rows), len(rows[0])), Fraction(0))
    for (j, k), (after, _) in zip(found.cycle, (*found.cycle[1:], found.cycle[0]), strict=True):
        dual[j, k] += Fraction(1, 2 * len(found.cycle))
        dual[after, k] -= Fraction(1, 2 * len(found.cycle))
    return dual


def _distance_shape(A: Array, part: str) -> tuple[int, ...]:
    return {"c": (), "c_row": A.shape[-2:-1], "c_col": A.shape[-1:], "c_dual": A.shape[-2:]}[part]


class Exact(Numbers):
    """Arrays of fmpq and arb objects. Balls are computed at flint's current precision."""

    limit = 3_000_000
    work = 0.5

    # One number at a time

    def signs(self, a: Any) -> tuple[bool, bool, bool]:
        """Whether the number may be negative, zero, positive. An undecided comparison of balls is False."""
        if type(a) is fmpq:
            return a < 0, a == 0, a > 0
        return (not a >= 0, not (a > 0 or a < 0), not a <= 0) if a.is_finite() else (True, True, True)

    def reciprocal(self, a: Any) -> Any:
        return NAN if self.signs(a)[1] else 1 / a

    def root(self, a: Any, degree: int) -> Any:
        if type(a) is fmpq and a >= 0:
            exact = fmpq(a.p.root(degree), a.q.root(degree))
            return exact if exact**degree == a else arb(a).root(degree)
        return arb(a).root(degree) if a > 0 else ZERO if a == 0 else NAN

    def whole_power(self, a: Any, exponent: int) -> Any:
        # flint's own power is NaN for a ball around 0.
        if type(a) is fmpq:
            return a**exponent
        if exponent < 2:
            return a if exponent else a * 0 + 1
        half = self.whole_power(a, exponent // 2)
        return half * half * a if exponent % 2 else half * half

    def any_power(self, a: Any, b: Any) -> Any:
        if type(b) is arb and b.is_exact() and b.is_finite() and abs(b) < MAX_BITS:
            b = b.fmpq()
        if type(b) is fmpq and b.q <= MAX_ROOT and abs(b.p).bit_length() <= MAX_EXPONENT_BITS:
            if type(a) is fmpq and (a.height_bits() - 1) * abs(b.p) > MAX_BITS:
                a = arb(a)
            a = a if b.q == 1 else self.root(a, int(b.q))
            return self.whole_power(a if b >= 0 else self.reciprocal(a), abs(int(b.p)))
        if self.signs(a) == (False, True, False) and self.signs(b) == (False, False, True):
            return ZERO
        return self.exp(b * self.log(a))

    def is_whole(self, a: Any) -> float:
        if type(a) is fmpq:
            return 1.0 if a.q == 1 else -1.0
        if type(a) is not arb or not a.is_finite():
            return 0.0
        return 1.0 if a.is_integer() else 0.0 if a.contains_integer() else -1.0

    def abs(self, a: Any) -> Any:
        return abs(a)

    def exp(self, a: Any) -> Any:
        return ONE if a == 0 else arb(a).exp()

    def log(self, a: Any) -> Any:
        return ZERO if a == 1 else arb(a).log() if a > 0 else NAN

    def lesser(self, a: Any, b: Any) -> Any:
        if type(a) is fmpq is type(b):
            return a if a <= b else b
        if not (arb(a).is_finite() and arb(b).is_finite()):
            return NAN
        return a if a <= b else b if b <= a else arb(a).min(arb(b))

    def either(self, a: Any, b: Any) -> Any:
        return arb(a).union(arb(b)) if arb(a).is_finite() and arb(b).is_finite() else NAN

    # Arrays

    def constant(self, value: Fraction | int) -> Array:
        return np.array([to_fmpq(value)], dtype=object)

    def neg(self, a: Array) -> Array:
        return -a

    def sub(self, a: Array, b: Array) -> Array:
        return a - b

    def mul(self, a: Array, b: Array) -> Array:
        return a * b

    def div(self, a: Array, b: Array) -> Array:
        return a * each(self.reciprocal, b)

    def power(self, a: Array, exponent: Fraction) -> Array:
        if exponent.denominator > 1:
            a = each(self.root, a, exponent.denominator)
        return each(self.whole_power, a if exponent >= 0 else each(self.reciprocal, a), abs(exponent.numerator))

    def raised(self, a: Array, b: Array) -> Array:
        return each(self.any_power, a, b)

    def whole(self, a: Array) -> Array:
        return each(self.is_whole, a).astype(float)

    def function(self, name: str, a: Array) -> Array:
        return each(getattr(self, name), a)

    def least(self, a: Array) -> Array:
        return np.frompyfunc(self.lesser, 2, 1).reduce(a, axis=-1)

    def compare(self, op: str, a: Array, b: Array) -> Array:
        below, zero, above = (may.astype(bool) for may in np.frompyfunc(self.signs, 1, 3)(a - b))
        may_hold = {">": above, ">=": above | zero, "==": zero}[op]
        may_fail = {">": below | zero, ">=": below, "==": below | above}[op]
        return may_hold.astype(float) - may_fail

    def choose(self, truth: Array, a: Array, b: Array) -> Array:
        chosen: Array = np.where(truth > 0, a, b)
        if (truth == 0).any():
            truth, a, b = np.broadcast_arrays(truth, a, b)
            chosen[truth == 0] = each(self.either, a[truth == 0], b[truth == 0])
        return chosen

    def matmul(self, a: Array, b: Array) -> Array:
        if min(*a.shape[-2:], b.shape[-1]) < 4:
            return a @ b
        return per_matrix(_product, (a.shape[-2], b.shape[-1]), a, b)

    def det(self, a: Array) -> Array:
        return per_matrix(lambda rows: _matrix(rows).det(), (), a)

    def inverse(self, a: Array) -> Array:
        return per_matrix(_inverse, a.shape[-2:], a)

    def eigenvalues(self, a: Array) -> Array:
        return per_matrix(_eigenvalues, a.shape[-1:], a)

    def eigenvectors(self, a: Array) -> Array:
        return per_matrix(_eigenvectors, a.shape[-2:], a)

    def pseudo_inverse(self, a: Array) -> Array:
        return per_matrix(_pseudo_inverse, (a.shape[-1], a.shape[-2]), a)

    def distance(self, A: Array, part: str) -> Array:
        found = per_matrix(lambda rows: distance_part(rows, part), _distance_shape(A, part), each(to_fraction, A))
        return each(to_fmpq, found)

    def around(self, centre: Array, half_width: Array) -> Array:
        return each(self.either, centre - half_width, centre + half_width)

    def shortened(self, a: Array) -> Array:
        longest = 16 * ctx.prec
        return each(lambda entry: arb(entry) if type(entry) is fmpq and entry.height_bits() > longest else entry, a)

    def floats(self, a: Array) -> Array:
        return each(lambda entry: float(arb(entry)), a).astype(float)
