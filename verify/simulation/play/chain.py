"""A game, steps and initial weights, as the tables that the loops read."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from verify.algebra.exact import Point
from verify.dynamics.linear_moves import move
from verify.errors import InputError
from verify.games.equilibria.supports import Profile, Support, against, closed_block, ranked, strict_equilibria
from verify.simulation.play.bounds import escape_risk, log_sum_exp

#: The loops accelerate this rule. They need its move to be a multiple of the payoff against the drawn actions.
RULE = "exponential-weights"
#: Steps and payoffs lie within this factor of 1, so that their products and sums over a run fit in floats.
RANGE = 1e50
#: A loss of up to so many units is found from floats, and floats add whole numbers exactly up to the second.
MOST_UNITS, WHOLE_FLOATS = 2**50, 2**53
#: On eta times a loss times the stages, where sums of losses are rounded. It holds a log-weight to about 1e-5.
MAX_ROUNDED_FALL = 1e11


class Tables(NamedTuple):
    """Actions are numbered through all players, player i's from `first[i]` up to `first[i + 1]`.

    A profile of the others has the number `strides[i] . actions`. Against it, action a changes its log-weight by
    `units[a] * moves[rows[a] + number]`: eta times its payoff less the best payoff, so that no constant in the game
    costs digits. The moves are whole numbers where the payoffs allow it, so that huge moves cancel exactly.
    """

    first: NDArray
    strides: NDArray
    rows: NDArray
    moves: NDArray
    units: NDArray
    start: NDArray


class Chain:
    def __init__(self, payoffs: Sequence[NDArray], etas: Sequence[Fraction], weights: Point) -> None:
        self.payoffs, self.etas, self.shape = payoffs, etas, payoffs[0].shape
        self.ranks = [ranked(u) for u in payoffs]
        self.norms = [max(u.flat[r.argmax()], -u.flat[r.argmin()]) for u, r in zip(payoffs, self.ranks, strict=True)]
        if max(*self.norms, *etas) > RANGE or min(etas) < 1 / RANGE:
            raise InputError(f"payoffs are limited to {RANGE:g}, and eta lies between {1 / RANGE:g} and {RANGE:g}")
        self.strict = strict_equilibria(self.ranks)
        moves, units, strides = [], [], []
        #: For each player, the stages over which the sums of moves are exact or close enough.
        self._longest: list[float] = []
        for i, (u, ranks) in enumerate(zip(payoffs, self.ranks, strict=True)):
            best = np.take_along_axis(u, ranks.argmax(axis=i, keepdims=True), axis=i)
            losses, unit, exact = _in_units(np.moveaxis(best - u, i, 0))
            moves.append(-losses)
            units.append(float(move(RULE, etas[i], now=1)) * unit)
            greatest = max(float(losses.max()), 1)
            self._longest.append(max(WHOLE_FLOATS if exact else 0, MAX_ROUNDED_FALL / units[-1]) / greatest)
            others = [1 if j == i else size for j, size in enumerate(self.shape)]
            strides.append([math.prod(others[j + 1 :]) * (j != i) for j in range(len(others))])
        lengths = [row.size for table in moves for row in table]
        start = [_log(w / sum(own)) for own in weights for w in own]
        self.tables = Tables(
            np.cumsum([0, *self.shape]),
            np.array(strides),
            np.cumsum([0, *lengths]),
            np.concatenate([*(table.ravel() for table in moves), np.zeros(3)]),  # the loop reads rows four at a time
            np.repeat(units, self.shape),
            np.array(start),
        )
        self._margins: dict[Support, list[NDArray]] = {}
        self._blocks: dict[Profile, Support] = {}

    def is_accurate(self, steps: int) -> bool:
        """Whether floats can follow the log-weights for so many stages."""
        return steps <= min(self._longest)

    def split(self, values: NDArray) -> list[NDArray]:
        """An array with a row for each action, by player."""
        return np.split(values, self.tables.first[1:-1])

    @cached_property
    def log_factors(self) -> NDArray:
        """The moves as changes of a log-weight."""
        tables = self.tables
        return tables.moves * np.append(np.repeat(tables.units, np.diff(tables.rows)), np.zeros(3))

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


def _in_units(losses: NDArray) -> tuple[NDArray, float, bool]:
    """Exact losses as floats in some unit, that unit, and whether they are whole numbers of it."""
    floats = losses.astype(float)
    if (losses[floats < 1 / RANGE] != 0).any():
        raise InputError(f"an action must lose nothing to the best reply, or at least {1 / RANGE:g}")
    greatest = float(floats.max())
    if not greatest:
        return floats, 1.0, True
    divisor, denominator = math.gcd(*(loss.numerator for loss in losses.flat)), 1
    for other in {loss.denominator for loss in losses.flat}:
        denominator = math.lcm(denominator, other)
        if Fraction(greatest) * denominator > MOST_UNITS * divisor:
            return floats / greatest, greatest, False
    unit = divisor / denominator
    return np.round(floats / unit), unit, True


def _log(value: Fraction) -> float:
    return math.log(value) if value > 1e-300 else math.log(value.numerator) - math.log(value.denominator)
