"""Tables of payoffs: from nested lists and arrays to nested tuples of exact numbers, within the limits."""

import math
from collections.abc import Sequence
from typing import Any

from verify.algebra.exact import rational
from verify.errors import InputError, excerpt

MAX_PAYOFFS = 2_000_000
MAX_PLAYERS = 20


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _as_array(table: Any) -> Any:
    """An array for whatever converts to one. Its entries keep their type, so a float32 0.1 still prints as 0.1."""
    if isinstance(table, list | tuple) or not hasattr(table, "__array__") and not hasattr(table, "toarray"):
        return table
    import numpy

    if hasattr(table, "toarray"):
        require_size(table.shape)
        return table.toarray()
    if numpy.ma.isMaskedArray(table) and numpy.ma.is_masked(table):
        raise InputError("the array has masked payoffs")
    return numpy.asarray(table)


def leading_shape(table: Any) -> list[int]:
    """The lengths of a nested list, of its first item, and so on."""
    shape: list[int] = []
    while len(shape) <= MAX_PLAYERS + 1 and is_list(table := _as_array(table)):
        shape.append(len(table))
        table = table[0] if len(table) else None
    return shape


def require_size(shape: Sequence[int]) -> None:
    if math.prod(shape) > MAX_PAYOFFS:
        raise InputError(f"a game may have at most {MAX_PAYOFFS:,} payoffs")


def exact_array(value: Any, shape: tuple[int, ...], what: str) -> Any:
    """A number or nested lists of this very shape, as exact numbers. A fault is named by `what`."""
    if not shape:
        return rational(value, what)
    if not is_list(value) or len(value) != shape[0]:
        raise InputError(f"{what} must be a list of {shape[0]} entries, not {excerpt(value)}")
    return tuple(exact_array(entry, shape[1:], f"{what}[{i}]") for i, entry in enumerate(value, 1))


def exact_table(table: Any, dimensions: int, players: int = 1) -> Any:
    """Nested lists or an array, as nested tuples of exact numbers."""
    shape = leading_shape(table)
    if len(shape) != dimensions or not all(shape):
        raise InputError(f"payoffs must be a non-empty table of {dimensions} dimensions, such as [[1, -1], [-1, 1]]")
    require_size([players, *shape])

    def read(part: Any, at: tuple[int, ...]) -> Any:
        part = _as_array(part)
        if not is_list(part) or len(part) != shape[len(at)]:
            size = len(part) if is_list(part) else 1
            row = ", ".join(map(str, at))
            raise InputError(f"ragged payoffs: row {row} has {size} entries where the first has {shape[len(at)]}")
        if len(at) < dimensions - 1:
            return tuple(read(entry, (*at, i)) for i, entry in enumerate(part, 1))
        try:
            return tuple(map(rational, part))
        except InputError:  # again, naming each place: too slow for the usual case
            return tuple(rational(entry, f"the payoff at {(*at, i)}") for i, entry in enumerate(part, 1))

    return read(table, ())
