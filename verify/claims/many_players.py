"""What the classes with any number of players share.

All actions form one set, of the sort ROWS and the size n. The players form another, of the size m, and owns[i,a] says
whose each action is. The names x and A then stand for the strategies and the payoffs of all players, and are hidden.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from verify.algebra import exact
from verify.claims.entry import Array, Entry
from verify.claims.game_class import ACTIONS, PLAYERS, ROWS, GameClass, Side
from verify.errors import InputError, excerpt
from verify.games.game import ONE_POPULATION, Game
from verify.games.players import owners
from verify.games.tables import is_list, leading_shape

MAX_ACTIONS = 2000
_MATES = "sum(owns[i,a] * owns[i,b] for i in players)"


class ManyPlayers(GameClass):
    sets = {ACTIONS: ROWS, PLAYERS: PLAYERS}
    letters = {"i": PLAYERS}
    sides = (Side("x", "j", ACTIONS, "n", ""),)
    payoffs = ("A",)
    action_counts = ("sum(owns[i,a] for a in actions)",)
    sizes_tell_shape = False
    keys = {"x": "z", "x_star": "z_star"}

    @property
    def populations(self) -> range:
        return range(self.players, self.players + 1) if self.players else range(2, MAX_ACTIONS)

    def entries(self) -> Iterator[Entry]:
        yield Entry("n", "the number of actions of all players together", axioms=("n >= 2 * m",))
        yield Entry("m", "the number of players", axioms=(f"m == {self.players}" if self.players else "m >= 2",))
        yield Entry("size", "the dimension of the state", "d", "n")
        yield Entry(
            "owns[i,a]",
            "1 when player i has the action a, else 0",
            r"\mathrm{owns}",
            axioms=("owns[i,a] == 0 or owns[i,a] == 1", "sum(owns[i,b] for b in actions) >= 2"),
            is_partition=True,
        )
        yield Entry("is_row[a]", "1 for an action of the first player, else 0", r"\rho", "owns[1,a]")
        either = ("mates[a,b] == 0 or mates[a,b] == 1",)
        yield Entry("mates[a,b]", "1 when one player has both actions, else 0", r"\sigma", _MATES, axioms=either)
        yield Entry("opposes[a,b]", "1 when action a is played against action b, else 0", r"\omega", "1 - mates[a,b]")

    def per_action(self, rows: str, cols: str) -> str:
        return rows.replace("[j]", "[a]")

    def per_player(self, name: str, side: Side) -> str:
        return f"{name}[{side.letter}]"

    def over_own_actions(self, term: str, side: Side) -> str:
        return f"sum(mates[{side.letter},b] * {term.replace(f'[{side.letter}]', '[b]')} for b in actions)"

    def sum_of_best(self, name: str) -> str:
        return f"sum(max({name}[a] for a in actions if owns[i,a] == 1) for i in players)"

    def shares(self) -> dict[str, Any]:
        return {"is_profile": True}

    # Witnesses

    @property
    def least_shape(self) -> tuple[int, ...]:
        return (2,) * (self.players or 2)

    def shape_of(self, n: int, m: int, listed: tuple[int, ...]) -> tuple[int, ...]:
        return listed or self.least_shape

    def counts(self, shape: Sequence[int]) -> tuple[int, int]:
        return sum(shape), len(shape)

    def shape_leaves(self, shape: Sequence[int]) -> dict[str, Any]:
        return {"owns": (1 * (owners(shape) == np.arange(len(shape))[:, None])).tolist()}

    def in_one_set(self, values: dict[str, Any], shape: Sequence[int]) -> dict[str, Any]:
        found = values | self.shape_leaves(shape)
        for name in found.keys() & self.keys.keys():
            found[name] = self.payoff_leaf(found[name], shape) if name == "A" else sum(found[name], ())
        if "points" in found:
            found["points"] = [sum(point, ()) for point in found["points"]]
        return found

    def sizes_in_witness(self, sizes: Mapping[str, int], shape: Sequence[int]) -> dict[str, Any]:
        return {"actions": shape}

    def strategies_in(self, witness: Mapping[str, Any]) -> Sequence[Any]:
        return witness[self.keys["x"]]

    def shape_in(
        self, given: Mapping[str, Any], wanted: Sequence[str], domains: Mapping[str, tuple[str, ...]]
    ) -> tuple[int, ...]:
        """As stated, or as a list for each player shows."""
        if "actions" in given:
            return self._read_shape(given["actions"])
        for name in ("x", "start", "x_star"):
            if len(leading_shape(given.get(name))) == 2 and all(map(is_list, given[name])):
                return self._read_shape([len(part) for part in given[name]])
        raise InputError("the witness needs the number of actions of each player, such as actions = [2, 2, 3]")

    def _read_shape(self, value: Any) -> tuple[int, ...]:
        if not is_list(value) or len(value) < 2 or len(value) != (self.players or len(value)):
            many = self.players or "two or more"
            raise InputError(f"actions must list the numbers of actions of {many} players, not {excerpt(value)}")
        shape = tuple(exact.count(size, "a player's number of actions", 2, MAX_ACTIONS) for size in value)
        if sum(shape) > MAX_ACTIONS:
            raise InputError(f"a witness may have at most {MAX_ACTIONS:,} actions")
        return shape

    def read_payoffs(self, value: Any, shape: Sequence[int]) -> Any:
        """The payoffs as a witness gives them, checked and exact."""
        raise NotImplementedError

    def payoff_leaf(self, payoffs: Any, shape: Sequence[int]) -> Any:
        """A, from those payoffs."""
        return payoffs

    def written_payoffs(self, A: Any, shape: Sequence[int]) -> Any:
        """Those payoffs, as an array, from any A."""
        raise NotImplementedError

    def with_written_payoffs(self, values: dict[str, Any], shape: Sequence[int]) -> dict[str, Any]:
        return values | {"A": self.written_payoffs(values["A"], shape).tolist()} if "A" in values else values

    def by_side(self, z: Array, shape: Sequence[int]) -> dict[str, Array]:
        return {"x": z}

    def players_within(self, size: int, shape: Sequence[int]) -> tuple[int, ...]:
        return tuple(shape)

    def holds(self, game: Game) -> bool:
        return game.kind != ONE_POPULATION and len(game.shape) == (self.players or len(game.shape))

    def shown_payoffs(self, game: Game) -> dict[str, Any]:
        if not self.holds(game):
            return super().shown_payoffs(game)
        return {self.keys.get(name, name): value for name, value in self.values_of(game).items()}

    def game_of(self, values: Mapping[str, Any]) -> Game:
        raise InputError(f"this needs one population or two players, and the claim is about {self.label} games")

    def random_shape(self, rng: np.random.Generator, size: int) -> tuple[int, ...]:
        """A few players with up to `size` actions each or, where their number is free, that many small ones."""
        count = self.players or int(rng.choice([2, 3, 3, 3, 4]))
        if not self.players and size > 3 and rng.random() < 0.5:
            count, size = size, 2 + (size < 8)
        shape = np.where(rng.random(count) < 0.5, size, rng.integers(2, size + 1, count))
        return tuple(shape.tolist())
