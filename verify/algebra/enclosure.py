"""What is known of a real number that is not known to be rational."""

from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from verify.algebra.precision import working_precision


@dataclass(frozen=True)
class Enclosure:
    """An interval that surely holds a real number."""

    lower: Fraction
    upper: Fraction

    def __float__(self) -> float:
        return float((self.lower + self.upper) / 2)

    def __str__(self) -> str:
        with working_precision(64):
            return str(arb(str(self.lower)).union(arb(str(self.upper))).str(12))
