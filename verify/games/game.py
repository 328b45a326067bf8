"""A finite game with exact payoffs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from verify.errors import InputError, excerpt, option, suggestion
from verify.games.readers import Contents
from verify.games.readers.named import NAMED, contents_of_name
from verify.games.tables import MAX_PLAYERS, exact_table
from verify.results import Result, Summary

Matrix = tuple[tuple[Fraction, ...], ...]

ONE_POPULATION, ZERO_SUM, COORDINATION, BIMATRIX = KINDS = ("one-population", "zero-sum", "coordination", "bimatrix")
N_PLAYER = "n-player"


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
        matrix = exact_table(A, 2)
        if len(matrix) != len(matrix[0]):
            raise InputError(f"a one-population game needs a square matrix, not {len(matrix)}x{len(matrix[0])}")
        return Game(ONE_POPULATION, (matrix,), title)

    @staticmethod
    def zero_sum(A: Any, title: str = "") -> Game:
        matrix = exact_table(A, 2)
        return Game(ZERO_SUM, (matrix, _mapped(matrix, lambda entry: -entry)), title)

    @staticmethod
    def coordination(A: Any, title: str = "") -> Game:
        matrix = exact_table(A, 2)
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
        tensors = tuple(exact_table(table, len(payoffs), len(payoffs)) for table in payoffs)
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
            raise InputError(
                f"a bimatrix game needs two matrices; for one, use {option('kind', 'zero-sum', 'coordination')}"
            )
        return makers[game_kind(kind)](A, title)

    @staticmethod
    def load(source: Any, kind: str | None = None, default: str | None = None) -> Game:
        """A game from a name, a path ("-" is standard input), a literal, lists, an array, or another library's game.

        `kind` is the class that the user asked for, and a game outside it is an error. `default` is the claim's class:
        it says how to read a lone matrix when the user did not, and any other game is returned as it is.
        """
        from verify.games.readers.sources import opened

        kind, default = (game_kind(name) if name else None for name in (kind, default))
        if isinstance(source, Game):
            return _in_class(source, kind)
        if named := contents_of_name(source):
            return _named(_from_contents(named, None, None), kind, default)
        with opened(source) as contents:
            return _from_contents(contents, kind, default)

    @staticmethod
    def named(name: str) -> Game:
        """A key of NAMED, whatever files there are."""
        return _from_contents(NAMED[name], None, None)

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

    @property
    def copies(self) -> int:
        """How many players of a match use each mixed strategy: one population meets itself."""
        return 2 if self.kind == ONE_POPULATION else 1

    @property
    def tables(self) -> tuple[Any, ...]:
        """The payoffs of each player of a match. One population plays the game (A, A')."""
        return (self.A, self.B) if self.kind == ONE_POPULATION else self.payoffs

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


def _from_contents(contents: Contents, kind: str | None, default: str | None) -> Game:
    payoffs, title, labels, stated = contents
    stated = game_kind(stated) if stated not in (None, N_PLAYER) else None
    if len(payoffs) != 1:
        game = _in_class(Game.from_payoffs(payoffs, title), stated)
    elif wanted := stated or kind or default:
        game = Game.of_kind(wanted, payoffs[0], title)
    else:
        Game.coordination(payoffs[0])  # a fault in the matrix is the first thing to mend
        raise InputError(
            f"a lone matrix needs a class: add {option('kind', 'one-population', 'zero-sum', 'coordination')}"
        )
    labels = labels[: len(game.shape)]
    return _in_class(replace(game, labels=labels) if tuple(map(len, labels)) == game.shape else game, kind)


def _named(game: Game, kind: str | None, default: str | None) -> Game:
    """--as reads a named game's matrix in another class. A claim's class does so only if the game stays the same."""
    wanted = kind or default
    misfit = wanted == ONE_POPULATION and game.shape[0] != game.shape[-1] and not kind
    if not wanted or game.is_a(wanted) or game.kind == BIMATRIX or misfit:
        return _in_class(game, kind)
    if wanted == BIMATRIX:
        return Game.bimatrix(game.A, game.B, game.title)
    other = Game.of_kind(wanted, game.A, game.title)
    return other if kind or other.B == game.B else game


def _in_class(game: Game, kind: str | None) -> Game:
    if kind is None:
        return game
    if game.is_a(kind):
        # A constant game is both zero-sum and a coordination game.
        return replace(game, kind=kind) if kind == COORDINATION else game
    if kind == ONE_POPULATION and game.kind != N_PLAYER:
        if tuple(zip(*game.A, strict=True)) == game.B:
            return Game(ONE_POPULATION, (game.A,), game.title, game.labels[:1])
        raise InputError("only a symmetric game, where B is the transpose of A, can be read as one-population")
    raise InputError(f"the game is {game.kind}, so it cannot be read as {kind}")
