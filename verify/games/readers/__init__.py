"""One reader per format. Each returns what the source holds, and leaves the class of the game to `Game.load`."""

from typing import Any, NamedTuple


class Contents(NamedTuple):
    """`payoffs` holds one table per player, or a lone matrix. `kind` is the class that the source itself states."""

    payoffs: list[Any]
    title: str = ""
    labels: tuple[tuple[str, ...], ...] = ()
    kind: str | None = None


def position(text: str, offset: int) -> str:
    """Where a character stands, for a message."""
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    return f"line {line}, column {column}"
