"""What is written down about one built-in name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from verify.games import random_games
from verify.games.game import Game
from verify.language.parser import parse
from verify.language.tree import Expr

#: An array with one leading axis for a batch of cases.
Array = Any


class Offsets(Enum):
    """What happens to a value under FTRL when a constant is added to all the payoffs of the column player."""

    #: Nothing, if it is a constant or its definition has only blind names. Otherwise it may change.
    DERIVED = auto()
    BLIND = auto()
    #: It moves by the same amount at every point, so its derivatives in p are blind.
    SHIFTED = auto()
    SEEN = auto()


@dataclass(frozen=True)
class Entry:
    """In a head, i and j range over the rows, k and l over the columns, and any other letter over all actions."""

    head: str
    #: A name with nothing here is not for users.
    about: str = ""
    latex: str = ""
    definition: str | Expr = ""
    #: What the value varies with beyond its definition: game, point, time, eps, delta, lam.
    varies: str = ""
    #: What the kernel may assume wherever the name occurs. These are trusted, so each is property-tested.
    axioms: tuple[str, ...] = ()
    #: The sum over any one index, where that is a constant.
    margin: int | None = None
    #: With any number of players: whether its entries sum to 1 over each player's actions.
    is_profile: bool = False
    #: Whether it is owns[i,a], which is 1 for exactly one player i and else 0.
    is_partition: bool = False
    #: Whether the kernel leaves the definition folded, and knows the axioms alone.
    sealed: bool = False
    #: Whether the square of its square root is itself.
    never_negative: bool = False
    is_formula: bool = False
    #: For a formula that is printed as a plain sentence, in place of `latex`. It needs no line among the symbols.
    words: str = ""
    #: The name of its Jacobian in p, where the chain rule gives that more simply than its definition does.
    jacobian: str = ""
    #: Whether it is a derivative in p that no formula gives. One with a formula shows that by its `diff`.
    is_derivative: bool = False
    #: Whether it is another quantity one round earlier.
    is_earlier: bool = False
    #: Along an orbit: its value in round 0, its value in the next round, or a formula that ties the two rounds.
    initial: str | Expr = ""
    successor: str | Expr = ""
    law: str = ""
    #: Whether its definition may lack a value. It is then written out wherever it is read, so that a claim says so.
    is_partial: bool = False
    #: What a claim that uses the name takes for granted. These are listed among its hypotheses.
    standing: tuple[str, ...] = ()
    #: Whether it is meant for strategies in a simplex, and so is withheld from free vectors.
    needs_simplex: bool = False
    #: The textbook facts that the definition rests on.
    rests_on: tuple[str, ...] = ()
    offsets: Offsets = Offsets.DERIVED

    @property
    def printed(self) -> str:
        """Its LaTeX, if it has its own."""
        return rf"\text{{{self.words}}}" if self.words else self.latex

    @cached_property
    def written_head(self) -> Expr:
        return parse(self.head)

    @cached_property
    def written_definition(self) -> Expr | None:
        if isinstance(self.definition, Expr):
            return self.definition
        return parse(self.definition) if self.definition else None


class Cases(Protocol):
    """A batch of cases in one round, as the evaluator shows it to a primitive."""

    t: int
    #: The arithmetic of these cases, with the operations of verify/evaluation/numbers.py.
    numbers: Any
    #: What the witnesses give.
    leaves: Mapping[str, Array]

    @property
    def at_equilibrium(self) -> Mapping[str, Array]: ...

    def array(self, name: str) -> Array: ...
    def strategy(self, name: str) -> Array: ...
    def played(self, strategy: str) -> Array: ...
    def cumulative_payoffs(self) -> Array: ...
    def jacobian_with_memory(self) -> Array: ...
    def entropy(self) -> Array: ...
    def entropy_change(self) -> Array: ...
    def radius(self) -> Array: ...
    def injective(self) -> Array: ...


class Draft(Protocol):
    """A batch of cases that the search is drawing. Its arrays hold floats or exact numbers, which must decode alike."""

    #: A `GameClass`.
    game_class: Any
    #: The game that the user gave, if any.
    game: Game | None
    #: The number of actions of each player.
    shape: tuple[int, ...]

    def floats(self, array: Array) -> Array: ...
    def constants(self, fractions: Any) -> Array: ...
    def evaluator(self, leaves: Mapping[str, Array]) -> Callable[[str], Array]: ...


class ValueSampler(ABC):
    """Makes the values of some primitives from one array of unconstrained numbers, its genes."""

    name: str
    #: The index sets of that array.
    sets: tuple[str, ...] = ()

    def genes(self, rng: np.random.Generator, count: int, shape: tuple[int, ...]) -> Array:
        return random_games.entries(rng, count, shape) if shape else random_games.scalars(rng, count)

    @abstractmethod
    def values(self, genes: Array, draft: Draft) -> Mapping[str, Array]:
        """By the names of the primitives."""

    def fitted(self, payoffs: Mapping[str, Array], genes: Array, draft: Draft) -> Mapping[str, Array]:
        """The payoffs, changed so that the standing hypotheses hold. They are rescaled afterwards."""
        return payoffs

    def gaps(self, game_class: Any, game: Game) -> Iterator[str]:
        """The values in a given game that no sample takes, each as a clause."""
        return iter(())


@dataclass(frozen=True)
class Primitive(Entry):
    """A name whose value no formula gives. A proof knows its axioms. The evaluator calls `value`, or else the witness
    gives one: the search then draws it by `sampler`, and a claim must hold for every choice that meets the axioms.
    """

    value: Callable[[Cases], Array] | None = field(default=None, compare=False)
    #: Whether `value` is one of several that meet its laws. It serves a witness, and shows nothing of the others.
    is_a_choice: bool = False
    #: The names whose arrays `value` reads. A witness must determine them, and the value varies as they do.
    reads: tuple[str, ...] = ()
    sampler: ValueSampler | None = field(default=None, compare=False)
