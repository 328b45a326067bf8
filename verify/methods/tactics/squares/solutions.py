"""An exact solution of a program, as weighted squares."""

from fractions import Fraction
from typing import NamedTuple


class Square(NamedTuple):
    """weight * (coefficients . basis)^2"""

    weight: Fraction
    coefficients: list[int]

    @property
    def length(self) -> float:
        """About the number of its terms and digits together."""
        numbers = (self.weight.numerator, self.weight.denominator, *filter(None, self.coefficients))
        return sum(1 + number.bit_length() / 10 for number in numbers)


class Solution(NamedTuple):
    squares: list[list[Square]]
    numbers: list[Fraction]

    @property
    def length(self) -> float:
        return sum(square.length for block in self.squares for square in block)
