"""Two players with any payoffs."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from verify.claims.entry import Entry
from verify.claims.game_class import ACTIONS, COLS, COLUMN_SIDE, ROW_SIDE, ROWS, GameClass
from verify.games.game import BIMATRIX, Game

_U = (
    "sum((a == j) * sum((b == k) * A[j,k] for k in cols) for j in rows)"
    " + sum((b == j) * sum((a == k) * B[j,k] for k in cols) for j in rows)"
)
_MATES = "is_row[a] * is_row[b] + (1 - is_row[a]) * (1 - is_row[b])"


class Bimatrix(GameClass):
    name = kind = BIMATRIX
    sets = {ROWS: ROWS, COLS: COLS, ACTIONS: ACTIONS}
    sides = (ROW_SIDE, COLUMN_SIDE)
    payoffs: ClassVar[tuple[str, ...]] = ("A", "B")
    #: The definition of B[j,k], in a class where a witness gives A alone.
    B: ClassVar[str] = ""

    def entries(self) -> Iterator[Entry]:
        yield from super().entries()
        yield Entry("size", "the dimension of the state: n, or n + m for two players", "d", "n + m")
        yield Entry("A[j,k]", "the row player's payoffs", varies="game")
        yield Entry("B[j,k]", "the column player's payoffs", definition=self.B, varies="game")
        yield Entry("U[a,b]", "the payoff of action a against action b", definition=_U)
        greatest = [f"max(abs({name}[j,k]) for j in rows for k in cols)" for name in self.payoffs]
        yield self.greatest_payoff(f"max({', '.join(greatest)})" if greatest[1:] else greatest[0])
        yield Entry("is_row[a]", "1 for an action of the row player, else 0", r"\rho", self.per_action("1", "0"))
        yield Entry("mates[a,b]", "1 when one player has both actions, else 0", r"\sigma", _MATES)
        yield Entry("opposes[a,b]", "1 when action a is played against action b, else 0", r"\omega", "1 - mates[a,b]")

    def holds(self, game: Game) -> bool:
        """The form of a bimatrix game does not show that its B is the one that a subclass defines."""
        return super().holds(game) and not (self.B and self.kind == BIMATRIX)

    def game_of(self, values: Mapping[str, Any]) -> Game:
        return super().game_of(values) if self.B else Game.bimatrix(values["A"], values["B"])


CLASS = Bimatrix
