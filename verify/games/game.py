"""A finite game with exact payoffs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from verify.algebra.exact import rational
from verify.errors import InputError, excerpt, suggestion
from verify.results import Result, Summary

Matrix = tuple[tuple[Fraction, ...], ...]

ONE_POPULATION, ZERO_SUM, COORDINATION, BIMATRIX = KINDS = ("one-population", "zero-sum", "coordination", "bimatrix")
N_PLAYER = "n-player"
MAX_PAYOFFS = 2_000_000
MAX_PLAYERS = 20


@dataclass(frozen=True)
class Game(Result):
    """`payoffs` holds one nested tuple per player, indexed by every player's action; one population has one matrix.

    A constant-sum game is of kind zero-sum and keeps its payoffs as read.
    """

    kind: str
    payoffs: tuple[Any, ...]
    title: str = field(default="", compare=False)
    labels: tuple[tuple[str, ...], ...] = field(default=(), compare=False)

    @staticmethod
    def one_population(A: Any, title: str = "") -> Game:
        matrix = _tensor(A, 2)
        if len(matrix) != len(matrix[0]):
            raise InputError(f"a one-population game needs a square matrix, not {len(matrix)}x{len(matrix[0])}")
        return Game(ONE_POPULATION, (matrix,), title)

    @staticmethod
    def zero_sum(A: Any, title: str = "") -> Game:
        matrix = _tensor(A, 2)
        return Game(ZERO_SUM, (matrix, _mapped(matrix, lambda entry: -entry)), title)

    @staticmethod
    def coordination(A: Any, title: str = "") -> Game:
        matrix = _tensor(A, 2)
        return Game(COORDINATION, (matrix, matrix), title)

    @staticmethod
    def bimatrix(A: Any, B: Any, title: str = "") -> Game:
        """The game (A, B), in the narrowest class that holds it."""
        return Game.from_payoffs([A, B], title)

    @staticmethod
    def from_payoffs(payoffs: Any, title: str = "") -> Game:
        """A game of N >= 2 players from N arrays of N dimensions."""
        if not 2 <= len(payoffs) <= MAX_PLAYERS:
            raise InputError(f"a game needs payoffs for 2 to {MAX_PLAYERS} players, not {len(payoffs)}")
        tensors = tuple(_tensor(table, len(payoffs), len(payoffs)) for table in payoffs)
        shapes = dict.fromkeys("x".join(map(str, _shape(tensor))) for tensor in tensors)
        if len(shapes) > 1:
            raise InputError(f"the players' payoffs differ in shape: {' and '.join(shapes)}")
        game = Game(N_PLAYER if len(tensors) > 2 else BIMATRIX, tensors, title)
        return replace(game, kind=next((kind for kind in (ZERO_SUM, COORDINATION) if game.is_a(kind)), game.kind))

    @staticmethod
    def of_kind(kind: str, A: Any, title: str = "") -> Game:
        """A lone matrix read as a class."""
        makers = {ONE_POPULATION: Game.one_population, ZERO_SUM: Game.zero_sum, COORDINATION: Game.coordination}
        if game_kind(kind) == BIMATRIX:
            raise InputError("a bimatrix game needs two matrices; for one, use --as zero-sum or --as coordination")
        return makers[game_kind(kind)](A, title)

    @staticmethod
    def load(source: Any, kind: str | None = None) -> Game:
        """A game from a name, a file, a literal or a matrix. A lone matrix needs `kind`."""
        from verify.games.loading import load

        return load(source, kind)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of actions of each player: one number for one population."""
        return _shape(self.payoffs[0])[: len(self.payoffs)]

    @property
    def A(self) -> Matrix:
        self.require_matrix("this")
        return self.payoffs[0]

    @property
    def B(self) -> Matrix:
        """The column player's payoffs, indexed like A. For one population it is the transpose of A."""
        self.require_matrix("this")
        return tuple(zip(*self.A, strict=True)) if self.kind == ONE_POPULATION else self.payoffs[1]

    def require_matrix(self, what: str) -> None:
        if self.kind == N_PLAYER:
            raise InputError(f"{what} needs one population or two players, and the game has {len(self.payoffs)}")

    @property
    def a_max(self) -> Fraction:
        """The greatest absolute payoff. A constant-sum game counts as (A, -A), which has the same strategies."""
        return max(map(abs, _entries(self.payoffs[:1] if self.kind == ZERO_SUM else self.payoffs)))

    def is_a(self, kind: str) -> bool:
        """Whether the game lies in a class. Zero-sum and coordination games are bimatrix games too."""
        if len(self.payoffs) != 2 or kind in (ONE_POPULATION, self.kind):
            return self.kind == kind
        if kind == ZERO_SUM:
            total = self.A[0][0] + self.B[0][0]
            return all(a + b == total for a, b in zip(_entries(self.A), _entries(self.B), strict=True))
        return kind == BIMATRIX or (kind == COORDINATION and self.A == self.B)

    def scaled(self, factor: Fraction) -> Game:
        return replace(self, payoffs=_mapped(self.payoffs, lambda entry: entry * factor))

    def summary(self) -> Summary:
        size = "x".join(map(str, self.shape))
        names = "AB" if len(self.payoffs) <= 2 else [f"player {i + 1}" for i in range(len(self.payoffs))]
        title = f"{self.title or 'Game'} ({self.kind}, {size} actions)"
        return Summary(title, list(zip(names, self.payoffs, strict=False)))


def game_kind(text: str) -> str:
    """The name of a class, however it is capitalised or hyphenated."""
    kind = str(text).strip().lower().replace("_", "-").replace(" ", "-")
    if kind not in KINDS:
        raise InputError(f"unknown class {excerpt(text)}{suggestion(kind, KINDS) or '; use ' + ', '.join(KINDS)}")
    return kind


def _shape(table: Any) -> tuple[int, ...]:
    return (len(table), *_shape(table[0])) if isinstance(table, tuple) else ()


def _entries(table: Any) -> Iterator[Fraction]:
    if isinstance(table[0], tuple):
        for part in table:
            yield from _entries(part)
    else:
        yield from table


def _mapped(table: Any, function: Callable[[Fraction], Fraction]) -> Any:
    return tuple(_mapped(part, function) for part in table) if isinstance(table, tuple) else function(table)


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


def _tensor(table: Any, dimensions: int, players: int = 1) -> Any:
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
