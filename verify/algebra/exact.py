"""Exact numbers from what users type: 1/10, 0.1 and 1e-1 are all one tenth."""

import numbers
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from verify.errors import InputError, excerpt

Number = int | float | str | Fraction
Point = tuple[tuple[Fraction, ...], ...]

MAX_DIGITS = 1000
MAX_EXPONENT = 1000

_DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE]([+-]?[0-9]+))?"
_NUMBER = re.compile(rf"([+-]?{_DECIMAL})(?:\s*/\s*({_DECIMAL}))?")


def rational(value: Any, what: str = "a number") -> Fraction:
    """The exact value of a number or its text. A float stands for its shortest decimal, so 0.1 is 1/10."""
    if type(value) is Fraction:
        return value
    if isinstance(value, bool):
        raise InputError(f"{what} must be a number, not {value}")
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    text = str(value).strip().replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if len(text) > MAX_DIGITS:
        raise InputError(f"{what} has more than {MAX_DIGITS} digits")
    match = _NUMBER.fullmatch(text)
    if not match:
        raise InputError(f"{what} must be a finite number such as 3, 1/10, 0.1 or 1e-1, not {excerpt(value)}")
    top, top_exponent, bottom, bottom_exponent = match.groups()
    if abs(int(top_exponent or 0)) > MAX_EXPONENT or abs(int(bottom_exponent or 0)) > MAX_EXPONENT:
        raise InputError(f"{what} has an exponent beyond {MAX_EXPONENT}: {excerpt(value)}")
    if bottom is None:
        return Fraction(*Decimal(top).as_integer_ratio())
    denominator = Fraction(Decimal(bottom))
    if not denominator:
        raise InputError(f"{what} divides by zero: {excerpt(value)}")
    return Fraction(Decimal(top)) / denominator


def positive(value: Any, what: str) -> Fraction:
    number = rational(value, what)
    if number <= 0:
        raise InputError(f"{what} must be positive, not {number}")
    return number


def probability(value: Any, what: str) -> Fraction:
    number = rational(value, what)
    if not 0 <= number <= 1:
        raise InputError(f"{what} must lie between 0 and 1, not {number}")
    return number


def count(value: Any, what: str, least: int = 0, most: int | None = None) -> int:
    """A whole number within limits."""
    number = rational(value, what)
    if number.denominator != 1 or number < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {number}")
    if most is not None and number > most:
        raise InputError(f"{what} is limited to {most:,}")
    return int(number)


def margin(value: Any, shape: Sequence[int]) -> Fraction:
    """The margin delta of S1, for players with these numbers of actions."""
    delta = positive(value, "delta")
    if delta * max(shape) > 1:
        raise InputError(f"delta = {delta} is above 1/{max(shape)}, so no strategy on {max(shape)} actions lies in S1")
    return delta


def point(value: Any, shape: Sequence[int], what: str) -> Point:
    """One vector per player, from "1,2;3,4", from a list per player, or from one flat list."""
    if not isinstance(value, Iterable):
        value = [value]
    parts: list[Any] = [part.split(",") for part in value.split(";")] if isinstance(value, str) else list(value)
    if parts and all(isinstance(part, str) or not hasattr(part, "__len__") for part in parts):
        starts = [sum(shape[:player]) for player in range(len(shape))]
        whole = len(parts) == sum(shape)
        parts = [parts[start : start + size] for start, size in zip(starts, shape, strict=True)] if whole else [parts]
    parts = [part if hasattr(part, "__len__") and not isinstance(part, str) else [part] for part in parts]
    sizes = [len(part) for part in parts]
    if sizes != list(shape):
        needed, given = (" and ".join(map(str, counts)) for counts in (shape, sizes))
        hint = " (players are separated by ';')" if len(shape) > 1 else ""
        raise InputError(f"{what} needs {needed} numbers{hint}, but has {given or 'none'}")
    return tuple(tuple(rational(entry, f"an entry of {what}") for entry in part) for part in parts)


def strategies(value: Any, shape: Sequence[int], what: str) -> Point:
    """One mixed strategy per player."""
    mixed = point(value, shape, what)
    for strategy in mixed:
        if min(strategy) < 0:
            raise InputError(f"{what} has the negative probability {min(strategy)}")
        if sum(strategy) != 1:
            raise InputError(f"the probabilities of {what} sum to {sum(strategy)}, not 1; write thirds as 1/3")
    return mixed
