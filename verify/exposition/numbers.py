"""Numbers and arrays as LaTeX, exactly where that is short enough."""

import math
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from verify.algebra.enclosure import Enclosure
from verify.language.printing import fenced
from verify.results import as_latex

#: A longer exact number is shown rounded, and a wider array is only described. The result file has both in full.
MAX_DIGITS, MAX_COLUMNS = 36, 8


def _is_short(value: Any) -> bool:
    return isinstance(value, int | Fraction) and abs(value.numerator) * value.denominator < 10**MAX_DIGITS


def _is_round(value: Any, digits: int = 4) -> bool:
    """Whether a few digits give the fraction exactly."""
    return isinstance(value, Fraction) and _rounded(value, digits) == value


def _rounded(value: Fraction, digits: int) -> Decimal:
    return Context(prec=digits).divide(Decimal(value.numerator), Decimal(value.denominator)).normalize()


def decimal(value: Any, digits: int = 6) -> str:
    """Rounded, at any magnitude."""
    if isinstance(value, float) and not math.isfinite(value):
        return r"\text{not finite}"
    exact = (value.lower + value.upper) / 2 if isinstance(value, Enclosure) else Fraction(value)
    rounded = _rounded(exact, digits)
    if -4 <= rounded.adjusted() < digits:
        return f"{rounded:f}"
    mantissa, power = rounded.scaleb(-rounded.adjusted()), f"10^{{{rounded.adjusted()}}}"
    return {Decimal(1): power, Decimal(-1): f"-{power}"}.get(mantissa, rf"{mantissa} \cdot {power}")


def _sure_digits(value: Enclosure, most: int = 10) -> int:
    """How many leading digits both ends round to."""
    return next((d for d in range(most, 0, -1) if decimal(value.lower, d) == decimal(value.upper, d)), 0)


def is_exact(value: Any) -> bool:
    """Whether `number` shows the value without rounding."""
    if isinstance(value, list | tuple):
        return all(map(is_exact, value))
    wide = isinstance(value, Enclosure) and _sure_digits(value) < 2
    return value is None or _is_short(value) or _is_round(value) or wide


def _dimensions(value: Any) -> list[int]:
    return [len(value), *_dimensions(value[0])] if isinstance(value, list | tuple) and value else []


def is_number(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(is_number, value))
    return value is None or isinstance(value, int | float | Fraction | Enclosure)


def _is_plain(value: Any) -> bool:
    """Whether a single number is shown as the integer or the fraction that it is."""
    return _is_short(value) and not (_is_round(value) and value.denominator > 10**4)


def _is_too_large(value: Any) -> bool:
    sizes = _dimensions(value)
    return len(sizes) > 2 or max(sizes, default=0) > MAX_COLUMNS


def _is_in_words(value: Any) -> bool:
    if isinstance(value, Enclosure):
        return _sure_digits(value) < 2
    if isinstance(value, float):
        return not math.isfinite(value)
    return value is None or isinstance(value, bool) or _is_too_large(value)


def number(value: Any, most: int = 10) -> str:
    """A number, a vector or a matrix. What must be rounded keeps at most `most` digits."""
    if value is None or isinstance(value, bool):
        return rf"\text{{{'undefined' if value is None else str(value).lower()}}}"
    if isinstance(value, Enclosure):
        digits = _sure_digits(value, most)
        ends = (decimal(Fraction(end), 3) for end in (value.lower, value.upper))
        return decimal(value, digits) if digits > 1 else r"\text{{between about }} {} \text{{ and }} {}".format(*ends)
    if not isinstance(value, list | tuple):
        return as_latex(value) if _is_plain(value) else decimal(value, 4 if isinstance(value, float) else most)
    sizes = _dimensions(value)
    if _is_too_large(value):
        return r"\text{an array of size }" + r" \times ".join(map(str, sizes)) + r"\text{, in the result file}"
    if len(sizes) == 2 and len(set(map(len, value))) == 1:
        rows = r" \\ ".join(" & ".join(number(entry, 5) for entry in row) for row in value)
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
    return fenced(r",\, ".join(map(number, value)))


def equation(left: str, value: Any) -> str:
    """A long fraction is followed by its decimal, and a rounded number gets no equals sign."""
    shown = number(value)
    if _is_in_words(value):
        return rf"{left} \ \text{{is}}\ {shown}"
    long = _is_plain(value) and value.denominator > 100 and decimal(value, 4) != "1"
    tail = (" = " if _is_round(value) else r" \approx ") + decimal(value, 4) if long else ""
    return f"{left} = {shown}{tail}" if is_exact(value) else rf"{left} \approx {shown}"
