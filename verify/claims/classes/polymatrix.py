"""Any number of players, who play in pairs."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from verify.claims.entry import Array, Entry
from verify.claims.many_players import ManyPlayers
from verify.errors import InputError
from verify.games.equilibria import nash
from verify.games.game import Game
from verify.games.players import owners, pairwise
from verify.games.tables import exact_table

_pairwise = lru_cache(maxsize=8)(pairwise)


def opposed(shape: Sequence[int]) -> np.ndarray:
    return owners(shape)[:, None] != owners(shape)


class Polymatrix(ManyPlayers):
    name = "polymatrix"
    keys = {**ManyPlayers.keys, "A": "U"}
    #: U, from a matrix A of which nothing is assumed.
    U: ClassVar[str] = "opposes[a,b] * A[a,b]"
    is_zero_sum: ClassVar[bool] = False

    @property
    def alignment(self) -> int:
        return -1 if self.is_zero_sum else 0

    def entries(self) -> Iterator[Entry]:
        yield from super().entries()
        yield Entry("A[a,b]", varies="game")
        yield Entry("U[a,b]", "the payoff of action a against action b", definition=self.U)
        yield self.greatest_payoff("max(abs(U[a,b]) for a in actions for b in actions)")

    def holds(self, game: Game) -> bool:
        return super().holds(game) and _pairwise(game, self.is_zero_sum) is not None

    def values_of(self, game: Game) -> dict[str, Any]:
        return {"actions": game.shape, "A": tuple(map(tuple, _pairwise(game, self.is_zero_sum)))}

    def read_payoffs(self, value: Any, shape: Sequence[int]) -> Any:
        U = exact_table(value, 2)
        if np.shape(U) != (sum(shape), sum(shape)):
            raise InputError(f"U needs a row and a column for each of the {sum(shape)} actions")
        if (self.written_payoffs(U, shape) != np.array(U, dtype=object)).any():
            raise InputError(f"with this U the game is not {self.name}")
        return U

    def written_payoffs(self, A: Any, shape: Sequence[int]) -> Any:
        A = np.array(A, dtype=object)
        return np.where(opposed(shape), (A - A.T) / 2 if self.is_zero_sum else A, A * 0)

    def stored_payoffs(self, witness: Mapping[str, Any], shape: Sequence[int]) -> dict[str, Any]:
        return {"U": witness.get("U", [[Fraction(0)] * sum(shape)] * sum(shape))}

    def raised(self, payoffs: Mapping[str, Array], gain: Array, shape: Sequence[int]) -> dict[str, Array]:
        share = gain[:, :, None] / (len(shape) - 1)
        return {"A": payoffs["A"] + (2 * share if self.is_zero_sum else share)}

    def equilibria(self, game: Game) -> nash.KnownEquilibria:
        return nash.of_matrix(self.values_of(game)["A"], game.shape)


CLASS = Polymatrix
