"""Exact values as text, for reading."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from verify.algebra.enclosure import Enclosure
from verify.evaluation.enclosed_cycles import NEAR
from verify.results import as_text


def number_text(value: Any) -> str:
    """A number, an array or a box of a density."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(equations(value)) + "}"
    if isinstance(value, tuple | list):
        return "[" + ", ".join(map(number_text, value)) + "]"
    return as_text(value)


def rounded(value: Fraction | Enclosure) -> str:
    """A number to three digits, however small."""
    if isinstance(value, Enclosure):
        value = (value.lower + value.upper) / 2
    number = Decimal(value.numerator) / value.denominator
    return f"{number:.3g}" if number.adjusted() > -5 or not number else f"{number:.2e}"


def value_text(value: Any) -> str:
    """A long fraction is followed by its decimal."""
    if isinstance(value, Fraction) and value.denominator > 10**6:
        return f"{value}  (about {rounded(value)})"
    return number_text(value)


def equations(values: Mapping[str, Any]) -> list[str]:
    return [f"{name} = {value_text(value)}" for name, value in values.items()]


def _orbit_text(period: int) -> str:
    return "a fixed point" if period == 1 else f"a cycle of period {period}"


def limit_cycle_text(period: int) -> str:
    return (
        f"the orbit tends to {_orbit_text(period)}, which Krawczyk's test proves: followed in balls from its start, it "
        "enters boxes around it that it cannot leave"
    )


def cycle_text(period: int) -> str:
    orbit = _orbit_text(period)
    return (
        f"its start is known only by an enclosure, within {NEAR} of the listed one: Krawczyk's test proves {orbit} "
        "there, and every formula was decided on the whole enclosure"
    )
