"""Floats that carry their derivatives in the start of the round, for many particles at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verify.dynamics.rounds import Arithmetic
from verify.language.operators import COMPARE


@dataclass(frozen=True, slots=True, eq=False)
class Dual:
    """After any axes of actions come one of particles and one of derivatives. Either may have length 1."""

    value: np.ndarray
    slope: np.ndarray

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, actions: Any) -> "Dual":
        return Dual(self.value[actions], self.slope[actions])

    def __add__(self, other: "Dual") -> "Dual":
        return Dual(self.value + other.value, self.slope + other.slope)

    def __sub__(self, other: "Dual") -> "Dual":
        return Dual(self.value - other.value, self.slope - other.slope)

    def __neg__(self) -> "Dual":
        return Dual(-self.value, -self.slope)

    def __mul__(self, other: "Dual") -> "Dual":
        return Dual(self.value * other.value, self.slope * other.value + self.value * other.slope)

    def __truediv__(self, other: "Dual") -> "Dual":
        ratio = np.where(other.value == 0, np.nan, self.value / other.value)
        return Dual(ratio, (self.slope - ratio * other.slope) / other.value)

    def chained(self, value: np.ndarray, derivative: np.ndarray) -> "Dual":
        """A function of this number. A constant stays one where the function is steep, as sqrt(t) is in round 0."""
        return Dual(value, np.where(self.slope == 0, 0.0, derivative * self.slope))


def constant(value: Any) -> Dual:
    floats = np.asarray(value, dtype=float)[..., None, None]
    return Dual(floats, np.zeros_like(floats))


def _spread(array: np.ndarray, leading: int) -> np.ndarray:
    return array if array.shape[:-2] == (leading,) else np.broadcast_to(array, (leading, *array.shape[-2:]))


def times(matrix: np.ndarray, array: np.ndarray) -> np.ndarray:
    return (matrix @ array.reshape(len(array), -1)).reshape(len(matrix), *array.shape[1:])


def _power(base: Dual, exponent: Dual) -> Dual:
    """As in claims, a negative base needs a whole exponent, and 0 one that is not negative."""
    a, k = base.value, exponent.value
    has_value = (a > 0) | ((a == 0) & (k >= 0)) | ((a < 0) & (k == np.round(k)))
    value = np.where(has_value & ~np.isnan(k), a**k, np.nan)
    in_base = base.chained(value, np.where(k == 0, 0.0, k * a ** (k - 1)))
    return Dual(value, in_base.slope + exponent.chained(value, value * np.log(a)).slope)


class Duals(Arithmetic):
    """What has no value is NaN."""

    def constant(self, value: Fraction | np.ndarray) -> Dual:
        return constant(value)

    def vector(self, value: Dual, size: int) -> Dual:
        return Dual(_spread(value.value, size), _spread(value.slope, size))

    def joined(self, vectors: Sequence[Dual]) -> Dual:
        return Dual(np.concatenate([part.value for part in vectors]), np.concatenate([part.slope for part in vectors]))

    def times(self, matrix: np.ndarray, vector: Dual) -> Dual:
        return Dual(times(matrix, vector.value), times(matrix, vector.slope))

    def power(self, base: Dual, exponent: Fraction) -> Dual:
        k = float(exponent)
        value = np.where(np.isnan(base.value) | (base.value == 0) & (k < 0), np.nan, base.value**k)
        return base.chained(value, k * base.value ** (k - 1) if k else np.zeros(1))

    def function(self, name: str, *args: Dual) -> Dual:
        match name, args:
            case "abs", (a,):
                return a.chained(np.abs(a.value), np.sign(a.value))
            case "exp", (a,):
                value = np.exp(a.value)
                return a.chained(value, value)
            case "log", (a,):
                return a.chained(np.where(a.value > 0, np.log(a.value), np.nan), 1 / a.value)
            case "power", (a, b):
                return _power(a, b)
            case "min" | "max", (a, b):
                return self.choose(self.function("<=" if name == "min" else ">=", a, b), a, b)
        left, right = (arg.value for arg in args)
        truth = np.where(np.isnan(left) | np.isnan(right), np.nan, COMPARE[name](left, right))
        return Dual(truth, np.zeros_like(truth))

    def choose(self, truth: Dual, if_true: Dual, if_false: Dual) -> Dual:
        holds = truth.value == 1
        value = np.where(holds, if_true.value, np.where(truth.value == 0, if_false.value, np.nan))
        return Dual(value, np.where(holds, if_true.slope, if_false.slope))
