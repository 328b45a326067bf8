"""Values with their derivatives, in any kind of numbers. At a kink or a jump the derivative is NaN."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from verify.dynamics.local.numbers import Scalars
from verify.dynamics.rounds import Arithmetic
from verify.language.operators import COMPARE
from verify.language.tree import Expr


class Jet:
    """After any axes of actions come one of points and one of derivatives. A constant has no slope."""

    def __init__(self, numbers: Scalars, value: np.ndarray, slope: np.ndarray | None = None) -> None:
        if slope is not None and slope.shape[:-1] != value.shape[:-1]:
            slope = np.broadcast_to(slope, (*value.shape[:-1], slope.shape[-1]))
        self.numbers, self.value, self.slope = numbers, value, slope

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, actions: Any) -> Jet:
        return Jet(self.numbers, self.value[actions], None if self.slope is None else self.slope[actions])

    def __add__(self, other: Jet) -> Jet:
        slopes = [jet.slope for jet in (self, other) if jet.slope is not None]
        return Jet(self.numbers, self.value + other.value, reduce(operator.add, slopes) if slopes else None)

    def __neg__(self) -> Jet:
        return Jet(self.numbers, -self.value, None if self.slope is None else -self.slope)

    def __sub__(self, other: Jet) -> Jet:
        return self + -other

    def __mul__(self, other: Jet) -> Jet:
        slopes = [a.slope * b.value for a, b in ((self, other), (other, self)) if a.slope is not None]
        return Jet(self.numbers, self.value * other.value, reduce(operator.add, slopes) if slopes else None)

    def __truediv__(self, other: Jet) -> Jet:
        inverse = 1 / self.numbers.only(self.numbers.is_nonzero(other.value), other.value)
        return self * other.chained(inverse, -inverse * inverse)

    @property
    def sign(self) -> np.ndarray:
        return self.numbers.sign(self.value)

    def chained(self, value: np.ndarray, derivative: np.ndarray) -> Jet:
        return Jet(self.numbers, value, None if self.slope is None else derivative * self.slope)

    def slopes(self, width: int) -> np.ndarray:
        if self.slope is None:
            return self.numbers.lift(np.zeros((*self.value.shape[:-1], width), dtype=int))
        return self.slope


def _width(jets: Sequence[Jet]) -> int:
    return max((jet.slope.shape[-1] for jet in jets if jet.slope is not None), default=0)


def _product(matrix: np.ndarray, array: np.ndarray) -> np.ndarray:
    if matrix.ndim == 3:
        return (matrix[..., None] * array).sum(axis=1)
    return (matrix @ array.reshape(len(array), -1)).reshape(len(matrix), *array.shape[1:])


class Jets(Arithmetic):
    def __init__(self, numbers: Scalars) -> None:
        self.numbers = numbers

    def constant(self, value: Fraction | np.ndarray) -> Jet:
        return Jet(self.numbers, self.numbers.lift(value)[..., None, None])

    def at_points(self, values: np.ndarray) -> Jet:
        """A constant whose last axis is that of the points."""
        return Jet(self.numbers, self.numbers.lift(values)[..., None])

    def of(self, values: np.ndarray) -> Jet:
        """The same, from values that are of these numbers already."""
        return Jet(self.numbers, values[..., None])

    def variables(self, values: np.ndarray) -> Jet:
        """From a row for each variable and a column for each point.

        With no variable there is still one derivative, so that a kink shows as NaN.
        """
        identity = np.eye(len(values), max(1, len(values)), dtype=int)
        return Jet(self.numbers, values[..., None], self.numbers.lift(identity)[:, None, :])

    def vector(self, value: Jet, size: int) -> Jet:
        return Jet(self.numbers, np.broadcast_to(value.value, (size, *value.value.shape[-2:])), value.slope)

    def joined(self, vectors: Sequence[Jet]) -> Jet:
        points, width = max(part.value.shape[-2] for part in vectors), _width(vectors)
        value = np.concatenate([np.broadcast_to(part.value, (len(part), points, 1)) for part in vectors])
        if not width:
            return Jet(self.numbers, value)
        slopes = [np.broadcast_to(part.slopes(width), (len(part), points, width)) for part in vectors]
        return Jet(self.numbers, value, np.concatenate(slopes))

    def times(self, matrix: np.ndarray, vector: Jet) -> Jet:
        """A matrix with a third axis is another at each point."""
        lifted = self.numbers.lift(matrix)
        slope = None if vector.slope is None else _product(lifted, vector.slope)
        return Jet(self.numbers, _product(lifted, vector.value), slope)

    def power(self, base: Jet, exponent: Fraction) -> Jet:
        if exponent.denominator > 1:
            return self.function("power", base, self.constant(exponent))
        one = self.constant(Fraction(1))
        if exponent == 0:  # the product keeps a NaN
            return one + base * self.constant(Fraction(0))
        whole = reduce(operator.mul, [base] * abs(int(exponent)))
        return whole if exponent > 0 else one / whole

    def function(self, name: str, *args: Jet) -> Jet:
        numbers = self.numbers
        match name, args:
            case "exp", (a,):
                value = numbers.exp(a.value)
                return a.chained(value, value)
            case "log", (a,):
                positive = numbers.only(a.sign == 1, a.value)
                return a.chained(numbers.log(positive), 1 / positive)
            case "power", (a, b):
                return self.function("exp", b * self.function("log", a))
            case "abs", (a,):
                return self.function("max", a, -a)
            case "min" | "max", (a, b):
                sign = (a - b if name == "max" else b - a).sign
                return self._selected(sign >= 0, sign < 0, a, b, is_smooth=sign != 0)
        difference = args[0] - args[1]
        sign = difference.sign
        is_settled = ~np.isnan(sign) if difference.slope is None else np.abs(sign) == 1
        truth = numbers.lift(COMPARE[name](sign, 0).astype(int))
        return Jet(numbers, numbers.only(is_settled, truth))

    def choose(self, truth: Jet, if_true: Jet, if_false: Jet) -> Jet:
        sign = truth.sign
        return self._selected(sign == 1, sign == 0, if_true, if_false, is_smooth=~np.isnan(sign))

    def _selected(self, is_first: np.ndarray, is_second: np.ndarray, a: Jet, b: Jet, is_smooth: np.ndarray) -> Jet:
        only, width = self.numbers.only, _width([a, b])
        value = np.where(is_first, a.value, only(is_second, b.value))
        if not width:
            return Jet(self.numbers, value)
        slope = np.where(is_first, a.slopes(width), only(is_second, b.slopes(width)))
        return Jet(self.numbers, value, only(is_smooth, slope))

    def applied(self, curve: Expr, argument: Jet) -> Jet:
        """One of a regulariser's curves."""
        if curve.op == "name":
            return argument
        if curve.op == "num":
            return self.constant(curve.value)
        if curve.op == "^":
            return self.power(self.applied(curve.args[0], argument), curve.args[1].value)
        args = [self.applied(arg, argument) for arg in curve.args]
        if curve.op == "call":
            return self.function(curve.name, *args)
        return {"+": operator.add, "*": operator.mul}[curve.op](*args)
