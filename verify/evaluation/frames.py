"""A batch of cases, seen in any round: at the witness's own point, over one box of its density, or on the simplex."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from verify.claims.draws import DRAWN
from verify.claims.game_class import COLS, ROWS
from verify.claims.orbit_quantities import MEMORY
from verify.claims.statement import Statement
from verify.claims.vocabulary import BEFORE, Setting
from verify.evaluation.evaluator import Evaluator
from verify.evaluation.numbers import Array, Numbers, UnsupportedError
from verify.evaluation.sequences import followed
from verify.evaluation.solved import solved_variables
from verify.language.tree import Expr

MAX_ROUNDS = 20_000
#: Of rounds further back than this, a long orbit keeps the named arrays alone.
REMEMBERED = 64
#: In place of a box: the frame in which each probability is all of [0, 1].
SIMPLEX = -1


def history(setting: Setting, names: Iterable[str]) -> bool:
    """Whether a strategy alone leaves any of these names undetermined."""
    if setting.follows_orbit:
        of_the_orbit = ("p", "x", "y", "X", *DRAWN)
        return any(name in of_the_orbit or name.startswith(MEMORY) or name.endswith(BEFORE) for name in names)
    return any(name == "p" or (setting.on_orbit and (name == "X" or name.endswith(BEFORE))) for name in names)


class Frames(Evaluator, ABC):
    """A batch of cases in round t, at the witness's own point or, in a frame, over one box of its density.

    `leaves` may also hold `start`, `period` and `gaussian`; `centre`, `half_width` and `weight` with an axis of boxes;
    and `more_x` and `more_y` with an axis of points. A sequence that is followed has an axis of listed rounds.
    """

    def __init__(
        self, statement: Statement, numbers: Numbers, n: int, m: int, t: int, leaves: Mapping[str, Array]
    ) -> None:
        super().__init__(statement.vocabulary, numbers, n, m, leaves)
        self.statement, self.setting, self.t = statement, statement.setting, t
        self.laws = followed(statement)
        self.law_of = {law.comparison: law for law in self.laws.values() if law}
        self.solved = {name: own for name, own in solved_variables(statement).items() if name not in leaves}
        self.box: int | None = None
        self._root: Self | None = None
        self._frames: dict[tuple[int | None, int], Self] = {}

    @property
    def root(self) -> Self:
        return self._root or self

    def drop_frames(self) -> None:
        """Each refers to the root, so their arrays would otherwise wait for the garbage collector."""
        self._frames.clear()

    def anew(self, t: int, leaves: Mapping[str, Array]) -> Self:
        return type(self)(self.statement, self.numbers, self.sizes[ROWS], self.sizes[COLS], t, leaves)

    def frame(self, box: int | None, t: int) -> Self:
        if (box, t) == (None, self.root.t):
            return self.root
        if (box, t) not in self.root._frames:
            new = self.anew(t, self.leaves)
            new.box, new._root = box, self.root
            self.root._frames[box, t] = new
        return self.root._frames[box, t]

    def _before(self, name: str) -> Self:
        """The round before. Its history is computed oldest first, which keeps the recursion shallow."""
        if self.t > MAX_ROUNDS:
            raise UnsupportedError(f"an orbit or a recurrence is followed for at most {MAX_ROUNDS} rounds")
        if name not in self.frame(self.box, self.t - 1)._arrays:
            for t in range(self.t):
                self.frame(self.box, t).array(name)
        if self.t > REMEMBERED:
            self.frame(self.box, self.t - REMEMBERED)._values.clear()
        return self.frame(self.box, self.t - 1)

    @property
    def boxes(self) -> list[Self]:
        return [self.frame(box, self.t) for box in range(self.leaves["weight"].shape[1])]

    @property
    def is_single(self) -> bool:
        """Whether the batch is one case."""
        return all(len(values) == 1 for values in self.leaves.values())

    @property
    def simplex(self) -> Self:
        return self.frame(SIMPLEX, self.t)

    @cached_property
    def period(self) -> int:
        return round(self.numbers.floats(self.leaves["period"])[0]) if "period" in self.leaves else 1

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The number of actions of each player."""
        if "owns" in self.leaves:
            return tuple(round(count) for count in self.numbers.floats(self.leaves["owns"])[0].sum(axis=-1))
        return self.setting.game_class.shape(self.sizes[ROWS], self.sizes[COLS])

    def has_history(self, expr: Expr) -> bool:
        return history(self.setting, self.vocabulary.reach(expr))

    def listed(self, name: str) -> int:
        """The number of rounds for which the witness gives the sequence's value."""
        return self.leaves[name].shape[1] if name in self.leaves else 0

    @cached_property
    @abstractmethod
    def cycle(self) -> list[Self]:
        """The rounds of one period, or none unless the density is surely trapped."""

    @cached_property
    def one_to_one(self) -> Array:
        """Whether the map from the start to this round is surely injective on the support.

        By the mean value theorem, row by row, it is so on a box over which every matrix in the enclosure of its
        Jacobian is regular. The images of different boxes must lie apart.
        """
        numbers, truth = self.numbers, np.ones(1)
        for a, b in combinations(self.boxes, 2):
            truth = np.minimum(truth, -numbers.compare("==", a.array("p"), b.array("p")).min(axis=-1))
        for box in self.boxes if self.t else []:
            det = numbers.det(box.jacobian_from_start)
            truth = np.minimum(truth, -numbers.compare("==", det, numbers.constant(0)))
        return truth

    @cached_property
    def jacobian_from_start(self) -> Array:
        """Of the map from round 0 to this one, which must be a later one."""
        T = self.frame(self.box, 0).array("J")
        for t in range(1, self.t):
            T = self.numbers.matmul(self.frame(self.box, t).array("J"), T)
        return T
