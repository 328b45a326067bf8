"""Between Python's fractions and python-flint's."""

from fractions import Fraction
from typing import Any

from flint import fmpq


def to_fmpq(value: Any) -> fmpq:
    """From any exact rational: Python's, numpy's integers or SymPy's."""
    return fmpq(int(value.numerator), int(value.denominator))


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))
