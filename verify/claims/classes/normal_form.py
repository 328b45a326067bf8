"""Any payoffs for a stated number of players.

They form one array over all actions. payoff[a,b,c] is what the player of a earns when the others play b and c. It is
0 unless the three belong to different players and b < c, so that each profile is counted once.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from verify.claims.entry import Array, Entry
from verify.claims.many_players import ManyPlayers
from verify.errors import InputError
from verify.games.equilibria import nash
from verify.games.game import Game
from verify.games.players import blocks
from verify.games.tables import require_size


def _place(player: int, shape: Sequence[int]) -> tuple[slice, ...]:
    """Where a player's payoffs lie in the one array."""
    others = blocks(shape)
    return (others.pop(player), *others)


class NormalForm(ManyPlayers):
    name = "normal-form"
    keys = {**ManyPlayers.keys, "A": "payoffs"}
    player_counts = range(2, 6)

    @property
    def _letters(self) -> str:
        return "abcfg"[: self.players]

    def _summed(self, term: str, letters: str) -> str:
        return f"sum({term} {' '.join(f'for {letter} in actions' for letter in letters)})" if letters else term

    def entries(self) -> Iterator[Entry]:
        yield from super().entries()
        letters, slots = self._letters, ",".join(self._letters)
        apart = [f"opposes[{a},{b}]" for a, b in combinations(letters, 2)]
        in_order = [f"({b} < {c})" for b, c in pairwise(letters[1:])]
        yield Entry(f"A[{slots}]", varies="game")
        about = "the payoff of an action against one action of each other player, in increasing order"
        yield Entry(f"payoff[{slots}]", about, r"\pi", " * ".join([*apart, *in_order, f"A[{slots}]"]))
        yield Entry("U[a,b]", "the payoff of action a against action b, as the others play z", "", self.slope("z"))
        loops = " ".join(f"for {letter} in actions" for letter in letters)
        yield self.greatest_payoff(f"max(abs(payoff[{slots}]) {loops})")

    def payoff(self, z: str) -> str:
        others = self._letters[1:]
        term = " * ".join([f"payoff[{','.join(self._letters)}]", *(f"{z}[{letter}]" for letter in others)])
        return self._summed(term, others)

    def slope(self, z: str) -> str:
        rest, terms = self._letters[2:], []
        for place in range(len(rest) + 1):
            slots = ",".join(["a", *rest[:place], "b", *rest[place:]])
            terms.append(self._summed(" * ".join([f"payoff[{slots}]", *(f"{z}[{c}]" for c in rest)]), rest))
        return f"({' + '.join(terms)})"

    def values_of(self, game: Game) -> dict[str, Any]:
        return {"actions": game.shape, "A": game.payoffs}

    def read_payoffs(self, value: Any, shape: Sequence[int]) -> Any:
        game = Game.from_payoffs(value if isinstance(value, Sequence | np.ndarray) else ())
        if game.shape != tuple(shape):
            raise InputError(f"payoffs needs one table of {'x'.join(map(str, shape))} numbers for each player")
        return game.payoffs

    def payoff_leaf(self, payoffs: Any, shape: Sequence[int]) -> Any:
        require_size([sum(shape)] * self.players)
        A = np.full([sum(shape)] * self.players, Fraction(0), dtype=object)
        for player, table in enumerate(payoffs):
            A[_place(player, shape)] = np.moveaxis(np.array(table, dtype=object), player, 0)
        return A.tolist()

    def written_payoffs(self, A: Any, shape: Sequence[int]) -> Any:
        A = np.array(A, dtype=object)
        return np.array([np.moveaxis(A[_place(player, shape)], 0, player) for player in range(self.players)])

    def stored_payoffs(self, witness: Mapping[str, Any], shape: Sequence[int]) -> dict[str, Any]:
        payoffs = witness.get("payoffs", np.full((len(shape), *shape), Fraction(0)))
        return {"payoffs": np.reshape(payoffs, (len(shape), -1)).tolist()}

    def raised(self, payoffs: Mapping[str, Array], gain: Array, shape: Sequence[int]) -> dict[str, Array]:
        return {"A": payoffs["A"] + gain.reshape(*gain.shape, *[1] * (self.players - 1))}

    def equilibria(self, game: Game) -> nash.KnownEquilibria:
        return nash.of_tensors(game)


CLASS = NormalForm
