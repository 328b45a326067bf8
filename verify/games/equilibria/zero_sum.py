"""The optimal strategies of a zero-sum game. Floats propose a pair; exact arithmetic checks it and finds the rest."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq_mat

from verify.algebra.rationals import to_fmpq, to_fraction
from verify.errors import InputError
from verify.games.equilibria import polytopes
from verify.games.equilibria.extreme import Strategy
from verify.games.game import Matrix

_TOLERANCE = 1e-9


class _Player:
    """`payoffs[j][k]` is what this player earns by j against k."""

    def __init__(self, payoffs: Matrix) -> None:
        self.payoffs, self.size = payoffs, len(payoffs)

    def equalising(self, own: Sequence[int], replies: Sequence[int]) -> Strategy | None:
        """The vector on `own`, of sum 1, that earns the same against all these replies, if there is exactly one."""
        first = [to_fmpq(self.payoffs[j][replies[0]]) for j in own]
        rows: list[list[Any]] = [
            [*(to_fmpq(self.payoffs[j][k]) - base for j, base in zip(own, first, strict=True)), 0] for k in replies[1:]
        ]
        reduced, rank = fmpq_mat([[1] * (len(own) + 1), *rows]).rref()
        if rank != len(own) or reduced[rank - 1, rank - 1] != 1:
            return None
        weights = {j: to_fraction(reduced[position, rank]) for position, j in enumerate(own)}
        return tuple(weights.get(j, Fraction(0)) for j in range(self.size))

    def earnings(self, strategy: Strategy) -> list[Fraction]:
        """Against each reply."""
        own = _support(strategy)
        table = fmpq_mat([list(map(to_fmpq, self.payoffs[j])) for j in own])
        return list(map(to_fraction, (fmpq_mat([[to_fmpq(strategy[j]) for j in own]]) * table).entries()))

    def optimal(self, own: Sequence[int], replies: Sequence[int], value: Fraction) -> list[Strategy]:
        """Every optimal strategy lies on `own`, and earns the value against these replies. There is one at least."""
        if only := self.equalising(own, replies):
            return [only]
        shortfalls = [[value - self.payoffs[j][k] for j in own] for k in range(len(self.payoffs[0]))]
        equations = [row for k in replies for row in (shortfalls[k], [-entry for entry in shortfalls[k]])]
        try:
            corners = polytopes.vertices(len(own), [*equations, *shortfalls])
        except polytopes.TooManyVertices:
            raise InputError(
                f"the value is {value}, but the optimal strategies take over {polytopes.MAX_VERTICES:,} corners"
            ) from None
        padded = (dict(zip(own, corner, strict=True)) for corner in corners)
        return [tuple(weights.get(j, Fraction(0)) for j in range(self.size)) for weights in padded]


def _support(strategy: Strategy) -> list[int]:
    return [j for j, weight in enumerate(strategy) if weight]


def _proposed(A: Matrix) -> list[tuple[list[int], list[int]]]:
    """For each player, by the simplex method: the actions that it uses, and the replies that hold it to the value."""
    from scipy.optimize import linprog

    low, high = min(map(min, A)), max(map(max, A))
    table = 1 + np.array([[float((entry - low) / (high - low or 1)) for entry in row] for row in A])
    found = linprog(-np.ones(len(A[0])), A_ub=table, b_ub=np.ones(len(A)), method="highs-ds")
    if not found.success:
        return []
    x, y = -found.ineqlin.marginals, found.x
    return [
        (np.flatnonzero(weights > _TOLERANCE).tolist(), np.flatnonzero(abs(earned - 1) < _TOLERANCE).tolist())
        for weights, earned in ((x, x @ table), (y, table @ y))
    ]


def optimal_strategies(A: Matrix) -> list[list[Strategy]] | None:
    """The corners of each player's optimal set, or None if floats were too coarse to propose a pair."""
    players = _Player(A), _Player(tuple(tuple(-entry for entry in column) for column in zip(*A, strict=True)))
    guesses = [
        player.equalising(own, replies) if own and replies else None
        for player, (own, replies) in zip(players, _proposed(A), strict=False)
    ]
    pair = [strategy for strategy in guesses if strategy and min(strategy) >= 0]
    if len(pair) < 2:
        return None
    earned = [player.earnings(strategy) for player, strategy in zip(players, pair, strict=True)]
    values = list(map(min, earned))
    if sum(values):
        return None
    # An optimal strategy uses only best replies to the other's, and earns the value against each action of that.
    return [
        player.optimal([j for j, got in enumerate(earned[other]) if got == values[other]], _support(pair[other]), value)
        for player, value, other in zip(players, values, (1, 0), strict=True)
    ]
