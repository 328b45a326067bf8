"""What a class of games says to claims: its index sets, payoffs and axioms, and how its games are drawn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from verify.claims.entry import Array, Entry, Primitive
from verify.games.game import Game

ROWS, COLS, ACTIONS = "rows", "cols", "actions"
NO_GAME = ""


class Side(NamedTuple):
    """A set of actions that has its own array of probabilities, such as x[j] for j in rows."""

    strategy: str
    letter: str
    domain: str
    size: str
    about: str


ROW_SIDE = Side("x", "j", ROWS, "n", "the row player's mixed strategy")
COLUMN_SIDE = Side("y", "k", COLS, "m", "the column player's mixed strategy")


@dataclass(frozen=True)
class GameClass:
    """This one is the setting of claims about numbers alone. The games of a subclass lie in the classes above it."""

    name: ClassVar[str] = NO_GAME
    #: The `Game.kind` as which a lone matrix is read.
    kind: ClassVar[str] = NO_GAME
    #: The index sets that a claim may name -> their sorts. The sort ACTIONS is the rows and the columns together.
    sets: ClassVar[Mapping[str, str]] = {ROWS: ROWS, COLS: COLS}
    sides: ClassVar[tuple[Side, ...]] = ()
    #: The arrays of payoffs that a witness gives.
    payoffs: ClassVar[tuple[str, ...]] = ()
    #: What holds of those arrays. They are standing hypotheses of each claim, so witnesses are checked against them.
    axioms: ClassVar[tuple[str, ...]] = ()

    def is_within(self, *names: str) -> bool:
        """Whether every game of this class lies in one of those."""
        return any(vars(above).get("name") in names for above in type(self).__mro__ if above is not GameClass)

    # Names

    @property
    def sizes(self) -> tuple[str, ...]:
        """Those that a witness settles, among n and m."""
        return tuple(side.size for side in self.sides)

    def entries(self) -> Iterator[Entry]:
        """The sizes and, for games, the payoffs U, the strategies z, and whose each action is."""
        yield Entry("n", "the number of rows", axioms=("n >= 2",))
        yield Entry("m", "the number of columns", axioms=("m >= 2",))

    def per_action(self, rows: str, cols: str) -> str:
        """An array at the action a, from its parts at the row j and at the column k."""
        return f"sum((a == j) * {rows} for j in rows) + sum((a == k) * {cols} for k in cols)"

    def mixed_strategy(self, head: str, **fields: Any) -> Primitive:
        return Primitive(head, axioms=(f"0 <= {head} <= 1",), margin=1, never_negative=True, **fields)

    def greatest_payoff(self, definition: str) -> Entry:
        return Entry("a_max", "the greatest absolute payoff", r"a_{\max}", definition, axioms=("a_max >= 0",))

    # Games

    def shape(self, n: int, m: int) -> tuple[int, ...]:
        """The number of actions of each player."""
        return (n, m)

    def holds(self, game: Game) -> bool:
        """Whether the game has the form of this class. Its axioms are checked as other hypotheses are."""
        return game.is_a(self.kind)

    def values_of(self, game: Game) -> dict[str, Any]:
        """The game as a witness gives it."""
        return {"n": len(game.A), "m": len(game.A[0])} | {name: getattr(game, name) for name in self.payoffs}

    def game_of(self, values: Mapping[str, Any]) -> Game:
        return Game.of_kind(self.kind, values["A"])

    def sample(self, raw: Mapping[str, Array]) -> Mapping[str, Array]:
        """Payoffs that meet the axioms, from any arrays of their shapes. Floats and exact numbers both come here."""
        return raw
