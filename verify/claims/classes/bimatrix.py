"""Two players with any payoffs."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np

from verify.claims.entry import Array, Entry, Offsets
from verify.claims.game_class import ACTIONS, COLS, COLUMN_SIDE, ROW_SIDE, ROWS, GameClass
from verify.games.equilibria import nash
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
    #: B as a multiple of A, in a class where a witness gives A alone.
    column_sign: ClassVar[int] = 0

    @property
    def alignment(self) -> int:
        return self.column_sign

    def entries(self) -> Iterator[Entry]:
        yield from super().entries()
        yield Entry("size", "the dimension of the state: n, or n + m for two players", "d", "n + m")
        yield Entry("A[j,k]", "the row player's payoffs", varies="game", offsets=Offsets.BLIND)
        yield Entry(
            "B[j,k]",
            "the column player's payoffs",
            definition={0: "", 1: "A[j,k]", -1: "-A[j,k]"}[self.column_sign],
            varies="game",
            offsets=Offsets.SEEN,
        )
        yield Entry("U[a,b]", "the payoff of action a against action b", definition=_U)
        greatest = [f"max(abs({name}[j,k]) for j in rows for k in cols)" for name in self.payoffs]
        yield self.greatest_payoff(f"max({', '.join(greatest)})" if greatest[1:] else greatest[0])
        yield Entry("is_row[a]", "1 for an action of the row player, else 0", r"\rho", self.per_action("1", "0"))
        yield Entry("mates[a,b]", "1 when one player has both actions, else 0", r"\sigma", _MATES)
        yield Entry("opposes[a,b]", "1 when action a is played against action b, else 0", r"\omega", "1 - mates[a,b]")

    def game_of(self, values: Mapping[str, Any]) -> Game:
        return super().game_of(values) if self.column_sign else Game.bimatrix(values["A"], values["B"])

    def raised(self, payoffs: Mapping[str, Array], gain: Array, shape: Sequence[int]) -> Mapping[str, Array]:
        of_rows, of_cols = gain[:, : shape[0], None], gain[:, None, shape[0] :]
        if self.column_sign:
            return {"A": payoffs["A"] + of_rows + self.column_sign * of_cols}
        return {"A": payoffs["A"] + of_rows, "B": payoffs["B"] + of_cols}

    def equilibria(self, game: Game) -> nash.KnownEquilibria:
        (n, m), A, B = game.shape, np.array(game.A, dtype=object), np.array(game.B, dtype=object)
        zeros = np.full((n + m, n + m), Fraction(0), dtype=object)
        return nash.of_matrix_game(game, np.block([[zeros[:n, :n], A], [B.T, zeros[:m, :m]]]))


CLASS = Bimatrix
