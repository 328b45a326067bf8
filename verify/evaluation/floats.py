"""Floats that know roughly how wrong they are. They guide the search and draw plots, and never decide anything.

A number is a pair stored as one complex: its value, and a magnitude that times the unit roundoff estimates its error.
Pairs add as complex numbers do, and numpy orders them by value.

The truth of a comparison is its relative margin, between -1 and 1, or TIE when the sides differ by rounding alone, or
VOID when rounding is all that the sides hold.
"""

from fractions import Fraction

import numpy as np

from verify.algebra.effort import spend
from verify.evaluation.exact import distance_part, each, leading, per_matrix
from verify.evaluation.numbers import Array, Numbers
from verify.games.measures import float_distance, float_offsets

ROUNDOFF = 2.0**-52
TIE, VOID = 2.0, 3.0
#: Below this Frobenius norm of X, eight terms of the series give log det(I + X) to full precision.
SMALL = 0.01
#: The greatest magnitude that a state hands on to the next round, as a multiple of its greatest entry.
CARRIED = 1e4
#: The units of effort for c, for each two rows and a column.
DISTANCE_WORK = 0.004


def pair(value: Array, magnitude: Array = 0.0) -> Array:
    both = np.array(value, dtype=complex)
    both.imag = np.abs(value) + magnitude
    return both


def _finite(a: Array) -> tuple[Array, Array]:
    """Matrices that LAPACK can take, and NaN for each that had to be replaced."""
    good = np.isfinite(a.real).all(axis=(-2, -1))
    return np.where(good[..., None, None], a.real, np.eye(a.shape[-1])), np.where(good, 0.0, np.nan)


class Floats(Numbers):
    limit = 4_000_000
    work = 0.05

    def constant(self, value: Fraction | int) -> Array:
        return pair(np.array([float(value) if abs(Fraction(value)) < 1e308 else np.nan]))

    def neg(self, a: Array) -> Array:
        return -a.conj()

    def mul(self, a: Array, b: Array) -> Array:
        return self._bilinear(np.multiply, a, b)

    def matmul(self, a: Array, b: Array) -> Array:
        return self._bilinear(lambda p, q: np.ascontiguousarray(p) @ np.ascontiguousarray(q), a, b)

    def _bilinear(self, times: Array, a: Array, b: Array) -> Array:
        both = times(a.real, b.real).astype(complex)
        both.imag = times(np.abs(a.real), b.imag) + times(a.imag, np.abs(b.real))
        return both

    def div(self, a: Array, b: Array) -> Array:
        return self.mul(a, self.power(b, Fraction(-1)))

    def power(self, a: Array, exponent: Fraction) -> Array:
        k, base, noise = float(exponent), a.real, ROUNDOFF * a.imag
        if k < 0 or exponent.denominator > 1:
            base = np.where(np.abs(base) <= noise, np.nan if k < 0 else 0.0, base)
        return pair(base**k, np.where(a.imag > 0, abs(k) * (np.abs(base) + noise) ** (k - 1) * a.imag, 0))

    def raised(self, a: Array, b: Array) -> Array:
        exponent = np.where(self.whole(b) > 0, np.rint(b.real), b.real)
        value = np.where((a.real == 0) & (exponent < 0), np.nan, a.real**exponent)
        size = np.where(a.real == 0, 1.0, np.abs(a.real))
        return pair(value, np.abs(value) * (np.abs(exponent) * a.imag / size + np.abs(np.log(size)) * b.imag))

    def whole(self, a: Array) -> Array:
        return self.compare("==", a, pair(np.rint(a.real)))

    def function(self, name: str, a: Array) -> Array:
        if name == "abs":
            return np.where(a.real < 0, self.neg(a), a)
        if name == "exp":
            return pair(np.exp(a.real), np.exp(a.real) * a.imag)
        if name == "log1p":
            return pair(np.log1p(np.where(a.real > -1, a.real, np.nan)), a.imag / np.abs(1 + a.real))
        return pair(np.log(np.where(a.real > ROUNDOFF * a.imag, a.real, np.nan)), a.imag / np.abs(a.real))

    def least(self, a: Array) -> Array:
        return np.take_along_axis(a, a.real.argmin(axis=-1)[..., None], axis=-1)[..., 0]

    def compare(self, op: str, a: Array, b: Array) -> Array:
        difference, sides, magnitude = a.real - b.real, np.abs(a.real) + np.abs(b.real), a.imag + b.imag
        # Against an exact 0 the only scale is that of the terms which cancel.
        margin = difference / np.where((a.imag == 0) | (b.imag == 0), magnitude, sides)
        margin = -np.abs(margin) if op == "==" else margin
        noise = 2 * ROUNDOFF * magnitude
        tie = np.where(sides > 8 * noise, TIE, VOID)
        margin = np.where(np.abs(difference) <= noise, -tie if op == ">" else tie, margin)
        return np.where(np.isfinite(difference + magnitude), margin, 0.0)

    def choose(self, truth: Array, a: Array, b: Array) -> Array:
        return np.where(truth > 0, a, np.where(truth < 0, b, np.nan))

    def det(self, a: Array) -> Array:
        matrices, fault = _finite(a)
        rows = np.sqrt((matrices**2).sum(axis=-1))
        # Hadamard's bound on each cofactor.
        relative = np.where(rows > 0, np.sqrt((a.imag**2).sum(axis=-1)) / rows, 0).sum(axis=-1)
        return pair(np.linalg.det(matrices) + fault, rows.prod(axis=-1) * relative)

    def _series(self, X: Array) -> tuple[Array, Array]:
        """Where X is small, and there log det(I + X) without the loss of adding 1."""
        powers = [np.ascontiguousarray(X.real)]
        powers += [powers[0] @ powers[0]]
        powers += [powers[1] @ powers[0], powers[1] @ powers[1]]
        total, trace = np.trace(X, axis1=-2, axis2=-1), "...ij,...ji->..."
        terms = (-((-1) ** k) / k * np.einsum(trace, powers[k // 2 - 1], powers[(k - 1) // 2]) for k in range(2, 9))
        magnitude = total.imag + 2 * np.einsum(trace, np.abs(X.real) + np.abs(powers[1]), X.imag)
        return (X.real**2).sum(axis=(-2, -1)) < SMALL**2, pair(total.real + sum(terms), magnitude)

    def log_det(self, X: Array) -> Array:
        return np.where(*self._series(X), super().log_det(X))

    def excess(self, X: Array) -> Array:
        """det(I + X) - 1."""
        small, series = self._series(X)
        direct = self.det(X + self.identity(X.shape[-1])) + self.constant(-1)
        return np.where(small, pair(np.expm1(series.real), series.imag), direct)

    def inverse(self, a: Array) -> Array:
        matrices, fault = _finite(np.where((np.linalg.det(_finite(a)[0]) == 0)[..., None, None], np.nan, a))
        inverse = np.linalg.inv(matrices) + fault[..., None, None]
        return pair(inverse, np.abs(inverse) @ np.ascontiguousarray(a.imag) @ np.abs(inverse))

    def eigenvalues(self, a: Array) -> Array:
        matrices, fault = _finite(a)
        symmetric = (self.compare("==", a, a.swapaxes(-2, -1)) > 0).all(axis=(-2, -1))
        values = np.linalg.eigvalsh(matrices) + np.where(symmetric, fault, np.nan)[..., None]
        return pair(values, 4 * a.imag.sum(axis=(-2, -1))[..., None])

    def eigenvectors(self, a: Array) -> Array:
        """With the signs that exact arithmetic gives them. In a multiple eigenspace its basis may be another."""
        matrices, fault = _finite(a)
        vectors = np.linalg.eigh(matrices)[1]
        pivots = leading(np.moveaxis(vectors, -2, 0) ** 2)
        signs = np.sign(np.take_along_axis(vectors, pivots[..., None, :], axis=-2))
        return pair(vectors * signs + fault[..., None, None], 4 * a.shape[-1])

    def pseudo_inverse(self, a: Array) -> Array:
        good = np.isfinite(a.real).all(axis=(-2, -1), keepdims=True)
        inverse = np.where(good, np.linalg.pinv(np.where(good, a.real, 0), 1e-12), np.nan)
        size = np.abs(inverse).sum(axis=(-2, -1), keepdims=True)
        return pair(inverse, size**2 * a.imag.max(axis=(-2, -1), keepdims=True))

    def distance(self, A: Array, part: str) -> Array:
        spend(DISTANCE_WORK * A.size * A.shape[-2])
        scale = A.imag.max(axis=(-2, -1))
        if part == "c":
            return pair(float_distance(A.real), 4 * scale)
        if part != "c_dual":
            return pair(float_offsets(A.real)[part == "c_col"], 4 * scale[..., None])
        exact = each(Fraction, np.nan_to_num(A.real))
        return pair(per_matrix(lambda rows: distance_part(rows, part), A.shape[-2:], exact).astype(float))

    def around(self, centre: Array, half_width: Array) -> Array:
        """The centre stands for the whole interval."""
        return centre

    def shortened(self, a: Array) -> Array:
        """An estimate of the error that is carried through many rounds grows far faster than the error itself."""
        size = np.abs(a.real).reshape(len(a), -1).max(axis=1).reshape(-1, *[1] * (a.ndim - 1))
        return pair(a.real, np.where(size > 0, np.minimum(a.imag - np.abs(a.real), CARRIED * size), a.imag))

    def floats(self, a: Array) -> Array:
        return a.real
