"""The values that a user gives to a rule's parameters, by `--set` or in Python."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from verify.algebra.exact import count, rational
from verify.errors import InputError, excerpt

MAX_VALUES = 100_000


def choices_from(given: Any) -> dict[str, list[Fraction]]:
    """From a table, a text such as "alpha=1/10,1/5,T=1", or a list of such texts. A name may have several values."""
    choices: dict[str, list[Fraction]] = {}
    for name, values in _entries(given):
        if name in choices:
            raise InputError(f"the parameter {excerpt(name)} is set twice")
        choices[name] = [rational(value, f"the parameter {excerpt(name)}") for value in listed(values, name)]
    return choices


def listed(given: Any, what: str) -> list[Any]:
    """From one value, a list, or a text with commas. An entry such as "1:2:5" is five even steps from 1 to 2."""
    entries = given.split(",") if isinstance(given, str) else list(given) if isinstance(given, Iterable) else [given]
    values: list[Any] = []
    for entry in entries:
        if not isinstance(entry, str) or entry.count(":") != 2:
            values.append(entry)
            continue
        *ends, number = entry.split(":")
        first, last = (rational(end, f"an end of the range of {excerpt(what)}") for end in ends)
        gaps = count(number, f"the number of values of {excerpt(what)}", 2, max(2, MAX_VALUES - len(values))) - 1
        values += [first + (last - first) * Fraction(k, gaps) for k in range(gaps + 1)]
    return values


def values_from(given: Any) -> dict[str, Fraction]:
    values = {}
    for name, choices in choices_from(given).items():
        if len(choices) != 1:
            raise InputError(f"the parameter {excerpt(name)} takes one value; only a sweep takes several")
        values[name] = choices[0]
    return values


def as_option(values: Mapping[str, Fraction]) -> str:
    """As `--set` reads them."""
    return ",".join(f"{name}={value}" for name, value in values.items())


def _entries(given: Any) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(given, Mapping):
        for name, value in given.items():
            if isinstance(value, str):
                yield str(name), value.split(",")
            else:
                yield str(name), list(value) if isinstance(value, Iterable) else [value]
    elif given is not None:
        for text in given if isinstance(given, list | tuple) else [given]:
            yield from _entries_of_text(str(text))


def _entries_of_text(text: str) -> list[tuple[str, list[Any]]]:
    entries: list[tuple[str, list[Any]]] = []
    for piece in text.split(","):
        name, equals, value = piece.rpartition("=")
        if equals:
            entries.append((name.strip(), []))
        if not entries:
            raise InputError(f"a parameter is set as in alpha=1/10, not {excerpt(text)}")
        entries[-1][1].append(value.strip())
    return entries
