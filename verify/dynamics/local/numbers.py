"""The numbers in which a round is run: floats to search, and balls or rationals to prove.

Each works on whole arrays. What has no value, or has one that these numbers cannot settle, is NaN.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb, fmpq

from verify.algebra.rationals import to_fmpq

#: The precision of the balls that prove a cycle or a spectrum.
BITS = 512


def each(function: Callable[[Any], Any], array: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(function, 1, 1)(array), dtype=object)


def ball_sign(value: arb) -> float:
    if value.is_zero():
        return 0
    return 1 if value > 0 else -1 if value < 0 else math.nan


class Scalars(ABC):
    nan: Any

    @abstractmethod
    def lift(self, rationals: Any) -> np.ndarray: ...

    @abstractmethod
    def sign(self, values: np.ndarray) -> np.ndarray:
        """As floats."""

    @abstractmethod
    def exp(self, values: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def log(self, positives: np.ndarray) -> np.ndarray: ...

    def is_zero(self, values: np.ndarray) -> np.ndarray:
        return self.sign(values) == 0

    def is_nonzero(self, values: np.ndarray) -> np.ndarray:
        return np.abs(self.sign(values)) == 1

    def only(self, wanted: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.where(wanted, values, self.nan)


class FloatScalars(Scalars):
    nan = math.nan

    def lift(self, rationals: Any) -> np.ndarray:
        return np.asarray(rationals, dtype=float)

    def sign(self, values: np.ndarray) -> np.ndarray:
        return np.sign(values)

    def exp(self, values: np.ndarray) -> np.ndarray:
        return np.exp(values)

    def log(self, positives: np.ndarray) -> np.ndarray:
        return np.log(positives)


class Balls(Scalars):
    nan = arb("nan")

    def lift(self, rationals: Any) -> np.ndarray:
        return each(lambda value: arb(to_fmpq(value)), rationals)

    def sign(self, values: np.ndarray) -> np.ndarray:
        return each(ball_sign, values).astype(float)

    def exp(self, values: np.ndarray) -> np.ndarray:
        return each(arb.exp, values)

    def log(self, positives: np.ndarray) -> np.ndarray:
        return each(arb.log, positives)


class Rationals(Scalars):
    """They stay rational as long as they can, and are balls from then on."""

    nan = arb("nan")

    def lift(self, rationals: Any) -> np.ndarray:
        return each(to_fmpq, rationals)

    def sign(self, values: np.ndarray) -> np.ndarray:
        return each(lambda value: ball_sign(arb(value)), values).astype(float)

    def exp(self, values: np.ndarray) -> np.ndarray:
        return each(lambda value: fmpq(1) if value == 0 else arb(value).exp(), values)

    def log(self, positives: np.ndarray) -> np.ndarray:
        return each(lambda value: fmpq(0) if value == 1 else arb(value).log(), positives)
