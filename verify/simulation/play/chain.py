"""A game, steps and initial weights, as the tables that the kernels read."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from verify.algebra.exact import Point
from verify.errors import InputError
from verify.games.equilibria.supports import Profile, Support, against, closed_block, ranked, strict_equilibria
from verify.simulation.play.bounds import escape_risk, log_sum_exp

#: Steps and payoffs lie within this factor of 1, so that their products and sums over a run fit in floats.
RANGE = 1e50


class Tables(NamedTuple):
    """Actions are numbered through all players, player i's from `first[i]` up to `first[i + 1]`.

    A profile of the others has the number `strides[i] . actions`. Against it, action a changes its log-weight by
    `moves[rows[a] + number]`: eta times its payoff less the best payoff, so that no constant in the game costs digits.
    """

    first: NDArray
    strides: NDArray
    rows: NDArray
    moves: NDArray
    start: NDArray


class Chain:
    def __init__(self, payoffs: Sequence[NDArray], etas: Sequence[Fraction], weights: Point) -> None:
        self.payoffs, self.etas, self.shape = payoffs, etas, payoffs[0].shape
        self.ranks = [ranked(u) for u in payoffs]
        self.norms = [max(u.flat[r.argmax()], -u.flat[r.argmin()]) for u, r in zip(payoffs, self.ranks, strict=True)]
        if max(*self.norms, *etas) > RANGE or min(etas) < 1 / RANGE:
            raise InputError(f"payoffs are limited to {RANGE:g}, and eta lies between {1 / RANGE:g} and {RANGE:g}")
        self.strict = strict_equilibria(self.ranks)
        moves, strides = [], []
        for i, (u, ranks) in enumerate(zip(payoffs, self.ranks, strict=True)):
            best = np.take_along_axis(u, ranks.argmax(axis=i, keepdims=True), axis=i)
            moves.append(float(etas[i]) * np.moveaxis((u - best).astype(float), i, 0))
            others = [1 if j == i else size for j, size in enumerate(self.shape)]
            strides.append([math.prod(others[j + 1 :]) * (j != i) for j in range(len(others))])
        lengths = [row.size for table in moves for row in table]
        start = [_log(w / sum(own)) for own in weights for w in own]
        self.tables = Tables(
            np.cumsum([0, *self.shape]),
            np.array(strides),
            np.cumsum([0, *lengths]),
            np.concatenate([*(table.ravel() for table in moves), np.zeros(3)]),  # the kernel reads rows four at a time
            np.array(start),
        )
        self._margins: dict[Support, list[NDArray]] = {}
        self._blocks: dict[Profile, Support] = {}

    def split(self, values: NDArray) -> list[NDArray]:
        """An array with a row for each action, by player."""
        return np.split(values, self.tables.first[1:-1])

    @cached_property
    def strict_actions(self) -> NDArray:
        """A row of action numbers for each strict equilibrium."""
        return np.array(self.strict, dtype=np.int64).reshape(-1, len(self.shape)) + self.tables.first[:-1]

    def block(self, profile: Profile) -> Support:
        if profile not in self._blocks:
            self._blocks[profile] = closed_block(self.ranks, profile)
        return self._blocks[profile]

    def margins(self, block: Support) -> list[NDArray]:
        """For each player and action, eta times the least that it loses to the actions of a closed block, there."""
        if block not in self._margins:
            tables = [against(u, i, block) for i, u in enumerate(self.payoffs)]
            self._margins[block] = [
                float(eta) * (table[list(inside)].min(axis=0) - table).min(axis=1).astype(float)
                for eta, table, inside in zip(self.etas, tables, block, strict=True)
            ]
        return self._margins[block]

    def risk(self, block: Support, log_weights: NDArray) -> NDArray:
        """The `escape_risk` of a closed block, for each column of log-weights."""
        terms = []
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            for own, inside, margins in zip(self.split(log_weights), block, self.margins(block), strict=True):
                odds = np.exp(own - log_sum_exp(own[list(inside)]))
                terms += [(odds[b], margins[b]) for b in range(len(own)) if b not in inside]
            return np.zeros(log_weights.shape[1]) + escape_risk(terms)


def _log(value: Fraction) -> float:
    return math.log(value) if value > 1e-300 else math.log(value.numerator) - math.log(value.denominator)
