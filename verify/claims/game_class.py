"""What a class of games says to claims: its index sets, payoffs and axioms, and how its games are drawn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple

import numpy as np

from verify.algebra import exact
from verify.claims.entry import Array, Entry, Offsets, Primitive
from verify.errors import InputError
from verify.games.equilibria import nash
from verify.games.game import BIMATRIX, N_PLAYER, Game
from verify.games.players import blocks
from verify.games.tables import exact_array, leading_shape
from verify.language.tree import Index

ROWS, COLS, ACTIONS, PLAYERS = "rows", "cols", "actions", "players"
NO_GAME = ""
#: The greatest size or round of a witness.
MAX_COUNT = 10**9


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

    #: The number of players that the claim states, or 0.
    players: int = 0

    name: ClassVar[str] = NO_GAME
    #: The values of `players`, for a class that needs one.
    player_counts: ClassVar[Sequence[int]] = ()
    #: The `Game.kind` as which a lone matrix is read.
    kind: ClassVar[str] = NO_GAME
    #: The index sets that a claim may name -> their sorts. The sort ACTIONS is the rows and the columns together.
    sets: ClassVar[Mapping[str, str]] = {ROWS: ROWS, COLS: COLS}
    #: The letters in the head of an entry -> their sets. Any other ranges over all actions.
    letters: ClassVar[Mapping[str, str]] = {"i": ROWS, "j": ROWS, "k": COLS, "l": COLS}
    #: The numbers of actions of single players, which the key `sizes` bounds.
    action_counts: ClassVar[tuple[str, ...]] = ("n", "m")
    #: Whether n and m give the number of actions of each player. If not, a witness lists those.
    sizes_tell_shape: ClassVar[bool] = True
    #: A name -> its key in a witness, where they differ.
    keys: ClassVar[Mapping[str, str]] = {}
    sides: ClassVar[tuple[Side, ...]] = ()
    #: The arrays of payoffs that a witness gives.
    payoffs: ClassVar[tuple[str, ...]] = ()
    #: What holds of those arrays. They are standing hypotheses of each claim, so witnesses are checked against them.
    axioms: ClassVar[tuple[str, ...]] = ()

    @property
    def label(self) -> str:
        return f"{self.players}-player {self.name}" if self.players else self.name

    def is_within(self, *names: str) -> bool:
        """Whether every game of this class lies in one of those."""
        return any(vars(above).get("name") in names for above in type(self).__mro__ if above is not GameClass)

    @property
    def populations(self) -> range:
        """How many mixed strategies may make up a point of one of its games."""
        return range(len(self.sides), len(self.sides) + 1)

    @property
    def alignment(self) -> int:
        """1 if the players of each game have the same payoffs, -1 if their payoffs cancel, and otherwise 0."""
        return 0

    def overlaps(self, other: GameClass) -> bool:
        """Whether a game may lie in both classes, constant payoffs apart."""
        if self.alignment * other.alignment < 0:
            return False
        return self.populations[0] in other.populations or other.populations[0] in self.populations

    # Names

    @property
    def sizes(self) -> tuple[str, ...]:
        """Those that a witness settles, among n and m."""
        return tuple(side.size for side in self.sides)

    @property
    def has_rows(self) -> bool:
        """Whether claims speak of rows and columns, and not of the actions of all players alike."""
        return ROWS in self.sets

    @property
    def strategy_keys(self) -> list[str]:
        """The names under which users give and see the strategies."""
        return [self.keys.get(side.strategy, side.strategy) for side in self.sides]

    def set_name(self, sort: str) -> str:
        """What a claim calls the index set of this sort."""
        names = [name for name, own in self.sets.items() if own == sort]
        return names[0] if names and sort not in names else sort

    @property
    def has_several_sets(self) -> bool:
        return len(set(self.sets.values())) > 1

    def sets_to_print(self, indices: Sequence[Index]) -> list[str]:
        """The set of each index, or none if the class has but one or the `letters` tell them all."""
        sorts = [self.sets.get(index.domain, index.domain) for index in indices]
        usual = [self.letters.get(index.name.rstrip("0123456789"), ACTIONS) for index in indices]
        if sorts == [self.sets.get(name) for name in usual]:
            return []
        return list(map(self.set_name, sorts))

    def entries(self) -> Iterator[Entry]:
        """The sizes and, for games, the payoffs U, the strategies z, and whose each action is."""
        yield Entry("n", "the number of rows", axioms=("n >= 2",))
        yield Entry("m", "the number of columns", axioms=("m >= 2",))

    def per_action(self, rows: str, cols: str) -> str:
        """An array at the action a, from its parts at the row j and at the column k."""
        return f"sum((a == j) * {rows} for j in rows) + sum((a == k) * {cols} for k in cols)"

    def per_player(self, name: str, side: Side) -> str:
        """The head of a number that belongs to the player of the side's action."""
        return name

    def over_own_actions(self, term: str, side: Side) -> str:
        """The sum of a term, written at the side's letter, over the actions of that player."""
        return f"sum({term} for {side.letter} in {side.domain})"

    def sum_of_best(self, name: str) -> str:
        """The sum over the players of the greatest entry of an array over all actions."""
        return " + ".join(f"max({name}[{side.letter}] for {side.letter} in {side.domain})" for side in self.sides)

    def payoff(self, z: str) -> str:
        """That of the action a, when the players use the strategies of this name."""
        return f"sum(U[a,b] * {z}[b] for b in actions)"

    def slope(self, z: str) -> str:
        """The derivative of that payoff in the probability of the action b."""
        return "U[a,b]"

    def shares(self) -> dict[str, Any]:
        """The fields of an entry that sums to 1 over each player's actions."""
        return {"margin": 1}

    def mixed_strategy(self, head: str, **fields: Any) -> Primitive:
        axioms = (f"0 <= {head} <= 1",)
        return Primitive(head, axioms=axioms, never_negative=True, offsets=Offsets.BLIND, **self.shares(), **fields)

    def greatest_payoff(self, definition: str) -> Entry:
        about = "the greatest absolute payoff"
        return Entry("a_max", about, r"a_{\max}", definition, axioms=("a_max >= 0",), offsets=Offsets.SEEN)

    # Games

    def shape(self, n: int, m: int) -> tuple[int, ...]:
        """The number of actions of each player."""
        return (n, m)

    @property
    def least_shape(self) -> tuple[int, ...]:
        return self.shape(2, 2)

    def shape_of(self, n: int, m: int, listed: tuple[int, ...]) -> tuple[int, ...]:
        """From the sizes or, where they do not tell it, as listed. With no list it is then the least."""
        return self.shape(n, m)

    def random_shape(self, rng: np.random.Generator, size: int) -> tuple[int, ...]:
        """For a class whose sizes do not tell its shape."""
        raise NotImplementedError

    def counts(self, shape: Sequence[int]) -> tuple[int, int]:
        """The sizes n and m."""
        return shape[0], shape[-1]

    def by_side(self, z: Array, shape: Sequence[int]) -> dict[str, Array]:
        """An array over all actions, in its parts for x and y."""
        return {side.strategy: z[..., block] for side, block in zip(self.sides, blocks(shape), strict=True)}

    def players_within(self, size: int, shape: Sequence[int]) -> tuple[int, ...]:
        """The numbers of actions of the players who share a side of this size."""
        return (size,)

    def holds(self, game: Game) -> bool:
        """Whether the game has the form of this class. Its axioms are checked as other hypotheses are."""
        return game.is_a(self.kind)

    def offset(self, game: Game) -> Fraction:
        """What the column player of a game that the class holds earns beyond what the class takes it to."""
        return Fraction(0)

    def values_of(self, game: Game) -> dict[str, Any]:
        """The game as a witness gives it."""
        return {"n": len(game.A), "m": len(game.A[0])} | {name: getattr(game, name) for name in self.payoffs}

    def shown_payoffs(self, game: Game) -> dict[str, Any]:
        """The arrays by which a reader is shown a game, which the class need not hold."""
        if game.kind == N_PLAYER:
            return {"payoffs": game.payoffs}
        return {"A": game.A} | ({"B": game.B} if game.kind == BIMATRIX else {})

    def game_of(self, values: Mapping[str, Any]) -> Game:
        return Game.of_kind(self.kind, values["A"])

    def sample(self, raw: Mapping[str, Array]) -> Mapping[str, Array]:
        """Payoffs that meet the axioms, from any arrays of their shapes. Floats and exact numbers both come here."""
        return raw

    def raised(self, payoffs: Mapping[str, Array], gain: Array, shape: Sequence[int]) -> Mapping[str, Array]:
        """A game of the class in which each action earns its gain more, wherever each player's mean gain is 0."""
        raise NotImplementedError

    def equilibria(self, game: Game) -> nash.KnownEquilibria:
        raise NotImplementedError

    # Witnesses

    def shape_in(
        self, given: Mapping[str, Any], wanted: Sequence[str], domains: Mapping[str, tuple[str, ...]]
    ) -> tuple[int, ...]:
        """Each of the `wanted` sizes is as stated, or as the first array that has it shows."""
        found = {size: given[size] for size in wanted if size in given}
        shown = {"A": (ROWS, COLS), "x": (ROWS,), "y": (COLS,)} if self.name else {}
        is_one_population = self.sizes == ("n",)
        if is_one_population:
            shown["start"] = (ROWS,)
        for name, sets in {**domains, **shown}.items():
            for domain, length in zip(sets, leading_shape(given.get(name)), strict=False):
                if domain in (ROWS, COLS):
                    found.setdefault("n" if domain == ROWS else "m", length)
        for size in wanted:
            if size not in found:
                raise InputError(f"the witness needs the size {size}")
        n, m = (exact.count(found.get(size, 2), f"the size {size}", 2, MAX_COUNT) for size in "nm")
        if is_one_population and exact.count(given.get("m", n), "m") != n:
            raise InputError("one population has m = n")
        return self.shape(n, n if is_one_population else m)

    def sizes_in_witness(self, sizes: Mapping[str, int], shape: Sequence[int]) -> dict[str, Any]:
        """The keys by which a witness of this shape states these sizes."""
        return dict(sizes)

    def strategies_in(self, witness: Mapping[str, Any]) -> Sequence[Any]:
        """One for each player."""
        return [witness[key] for key in self.strategy_keys]

    def read_payoffs(self, value: Any, shape: Sequence[int]) -> Any:
        """The payoffs that a witness gives for A, checked and exact."""
        return exact_array(value, self.counts(shape), "A")

    def with_written_payoffs(self, values: dict[str, Any], shape: Sequence[int]) -> dict[str, Any]:
        """Values of the names, with A as a witness gives it."""
        return values

    def stored_payoffs(self, witness: Mapping[str, Any], shape: Sequence[int]) -> dict[str, Any]:
        """For a class without rows: those of the witness, or else zeros, as a certificate holds them."""
        raise NotImplementedError

    def shape_leaves(self, shape: Sequence[int]) -> dict[str, Any]:
        """The arrays that say whose each action is, where the sizes do not."""
        return {}

    def in_one_set(self, values: dict[str, Any], shape: Sequence[int]) -> dict[str, Any]:
        """The values of a witness as arrays over the index sets, with the `shape_leaves`."""
        return values
