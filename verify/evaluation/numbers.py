"""What the evaluator asks of a number system.

Numbers are held in numpy arrays, on which + and sum work as they are. The truth of a formula is a float: positive for
true, negative for false and 0 for unknown. So "and" is min, "or" is max and "not" is minus, which is Kleene's logic.
"""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import numpy as np

Array = Any


class UnsupportedError(Exception):
    """The statement has a part to which no witness gives a value."""


class TooLargeError(UnsupportedError):
    """An array would not fit at these sizes."""


class Numbers(ABC):
    """An operation that has no value gives a number of which every comparison is unknown."""

    #: The most entries that one array may have.
    limit: int
    #: The units of effort for one entry of one part of a formula.
    work: float

    @abstractmethod
    def constant(self, value: Fraction | int) -> Array: ...

    @abstractmethod
    def neg(self, a: Array) -> Array: ...

    @abstractmethod
    def mul(self, a: Array, b: Array) -> Array: ...

    @abstractmethod
    def div(self, a: Array, b: Array) -> Array: ...

    @abstractmethod
    def power(self, a: Array, exponent: Fraction) -> Array: ...

    @abstractmethod
    def raised(self, a: Array, b: Array) -> Array:
        """a^b. An integer b means repeated multiplication, and any other needs a base that is not negative."""

    @abstractmethod
    def whole(self, a: Array) -> Array:
        """The truth of "a is an integer"."""

    @abstractmethod
    def function(self, name: str, a: Array) -> Array:
        """abs, exp or log."""

    @abstractmethod
    def least(self, a: Array) -> Array:
        """The minimum along the last axis."""

    @abstractmethod
    def compare(self, op: str, a: Array, b: Array) -> Array:
        """The truth of a > b, a >= b or a == b."""

    @abstractmethod
    def choose(self, truth: Array, a: Array, b: Array) -> Array:
        """a where true and b where false."""

    @abstractmethod
    def matmul(self, a: Array, b: Array) -> Array: ...

    @abstractmethod
    def det(self, a: Array) -> Array: ...

    @abstractmethod
    def inverse(self, a: Array) -> Array: ...

    @abstractmethod
    def eigenvalues(self, a: Array) -> Array:
        """Those of symmetric matrices, in increasing order."""

    @abstractmethod
    def eigenvectors(self, a: Array) -> Array:
        """An orthonormal basis for each symmetric matrix, as columns in the order of the eigenvalues."""

    @abstractmethod
    def pseudo_inverse(self, a: Array) -> Array: ...

    @abstractmethod
    def distance(self, A: Array, part: str) -> Array:
        """c, c_row, c_col or c_dual."""

    @abstractmethod
    def around(self, centre: Array, half_width: Array) -> Array:
        """A number that stands for every point of an interval."""

    @abstractmethod
    def floats(self, a: Array) -> Array: ...

    def sub(self, a: Array, b: Array) -> Array:
        return a + self.neg(b)

    def shortened(self, a: Array) -> Array:
        """The same values, in a form that does not grow without bound as a recurrence is run."""
        return a

    def greatest(self, a: Array) -> Array:
        return self.neg(self.least(self.neg(a)))

    def missing(self) -> Array:
        return self.div(self.constant(1), self.constant(0))

    def indicator(self, truth: Array) -> Array:
        return self.choose(truth, self.constant(1), self.constant(0))

    def identity(self, size: int) -> Array:
        return self.indicator(2 * np.eye(size) - 1)

    def log_det(self, X: Array) -> Array:
        """log |det(I + X)|."""
        return self.function("log", self.function("abs", self.det(X + self.identity(X.shape[-1]))))
