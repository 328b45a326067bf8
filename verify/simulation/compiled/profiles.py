"""The matrices that players face against each other while all the others mix.

The payoffs of a link (i, j) are those of player i, stored by i's action, then j's, and then all the others'.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from itertools import accumulate, permutations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from verify.simulation.compiled.lanes import FunctionWriter, Lanes, Matrix, Memory, Position, Rows

PlayerPair = tuple[int, int]


def is_crowded(shape: Sequence[int]) -> bool:
    """Whether one piece of code serves every link, since one for each would take seconds to compile."""
    return len(shape) > (5 if max(shape) <= 2 else 4)


def links_of(shape: Sequence[int]) -> list[PlayerPair]:
    """(i, j) where player i's payoffs depend on j."""
    return list(permutations(range(len(shape)), 2)) or [(0, 0)]


def link_size(shape: Sequence[int]) -> int:
    return math.prod(shape) if len(shape) > 1 else shape[0] ** 2


def by_link(shape: Sequence[int], payoffs: np.ndarray) -> list[np.ndarray]:
    """From games that are indexed by round, player and actions."""
    return [payoffs[:, i] if i == j else np.moveaxis(payoffs[:, i], (i + 1, j + 1), (1, 2)) for i, j in links_of(shape)]


def faced_by_all(
    code: FunctionWriter,
    shape: Sequence[int],
    tables: Memory,
    x: Rows,
    velocity: Rows | None = None,
    links: Sequence[PlayerPair] | None = None,
    interaction: bool = False,
) -> Matrix:
    """For three players or more: the derivative of all payoffs by all strategies, or its change along a velocity.

    Only the blocks of the `links` are filled. In the tables of an `interaction`, the last row and column of a block are
    0, and the result leaves those rows out.
    """
    starts, size, last = list(accumulate(shape, initial=0)), sum(shape), 1 if interaction else 0
    whole = code.matrix(size, size)
    code.vector_of(size * size, lambda _: 0, whole.entries)
    described = []
    for i, j in links or links_of(shape):
        others = [entry for k, n in enumerate(shape) if k not in (i, j) for entry in (starts[k], n)]
        table = links_of(shape).index((i, j)) * link_size(shape)
        described.append([table, starts[i] - i * last, starts[j], shape[i], shape[j], *others])
    # The others' joint chances are the product of those of two halves, each of which has few profiles.
    half = (len(shape) - 1) // 2
    room = math.prod(sorted(shape)[-half:])
    for table, top, left, n, m, *others in code.each(described, not is_crowded(shape)):
        players = list(zip(others[::2], others[1::2], strict=True))
        halves = [_joint(code, own, x, velocity, room) for own in (players[:-half], players[-half:]) if own]
        count = math.prod(own.profiles for own in halves)
        for a in code.loop(n - last):
            for b in code.loop(m - last):
                whole[top + a, left + b] = _mean(code, tables.after(table + (a * m + b) * count), halves)
    return whole


class _Joint(NamedTuple):
    """The chances of the profiles of some players, and their rates of change."""

    profiles: Position
    chance: Rows
    change: Rows | None


def _joint(
    code: FunctionWriter, players: list[tuple[Position, Position]], x: Rows, velocity: Rows | None, room: int
) -> _Joint:
    """A player is the start of their actions, and their number."""
    (start, count), *others = players
    chance, change = x.after(start), velocity and velocity.after(start)
    for start, n in others:
        longer, longer_change = code.rows(room), velocity and code.rows(room)
        for b in code.loop(n):
            for a in code.loop(count):
                longer[a * n + b] = chance[a] * x[start + b]
                if velocity and change and longer_change:
                    longer_change[a * n + b] = change[a] * x[start + b] + chance[a] * velocity[start + b]
        count, chance, change = count * n, longer, longer_change
    return _Joint(count, chance, change)


def _mean(code: FunctionWriter, table: Memory, halves: list[_Joint]) -> Lanes:
    """Over the others' profiles; or, if their chances change, the rate of change of that mean."""
    inner = halves[-1]

    def along(row: Position, weights: Rows) -> Lanes:
        return code.fold(inner.profiles, lambda k: table[row * inner.profiles + k] * weights[k], operator.add)

    if len(halves) == 1:
        return along(0, inner.change or inner.chance)
    outer = halves[0]

    def term(row: Position) -> Lanes:
        if outer.change and inner.change:
            return along(row, inner.chance) * outer.change[row] + along(row, inner.change) * outer.chance[row]
        return along(row, inner.chance) * outer.chance[row]

    return code.fold(outer.profiles, term, operator.add)
