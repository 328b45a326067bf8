"""Arrays over the actions of all players, which are numbered player by player."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import accumulate, permutations
from typing import Any

import numpy as np

from verify.games.game import Game


def blocks(shape: Sequence[int]) -> list[slice]:
    """Each player's actions."""
    return [slice(end - size, end) for size, end in zip(shape, accumulate(shape), strict=True)]


def owners(shape: Sequence[int]) -> np.ndarray:
    """The player of each action."""
    return np.repeat(np.arange(len(shape)), shape)


def by_player(function: Callable[[Any], Any], array: Any, shape: Sequence[int]) -> Any:
    """The function, applied to each player's part of the last axis."""
    if len(shape) == 1:
        return function(array)
    return np.concatenate([function(array[..., block]) for block in blocks(shape)], axis=-1)


def _effect(table: Any, *kept: int) -> Any:
    """The mean payoff for each choice of these players, with an axis for each in that order."""
    moved = np.moveaxis(table, kept, range(len(kept)))
    rest = moved.reshape(*moved.shape[: len(kept)], -1)
    return rest.sum(axis=-1) / Fraction(rest.shape[-1])


def pairwise(game: Game, zero_sum: bool) -> Any:
    """A matrix U over all actions by which the players, meeting in pairs, earn the game's payoffs; None if none does.

    What a player earns by its own action alone could go to any of its pairs. It is shared equally, unless
    U[a,b] == -U[b,a] is asked for, which leaves only the constants free. Those are then as small as can be.
    """
    tables, shape, count = [np.array(table, dtype=object) for table in game.payoffs], game.shape, len(game.payoffs)
    own, means = blocks(shape), [_effect(table) for table in tables]
    U = np.full((sum(shape), sum(shape)), Fraction(0), dtype=object)
    earned = [0 * table for table in tables]
    for i, j in permutations(range(count), 2):
        alone = _effect(tables[i], i)[:, None]
        if zero_sum:
            share = means[j] - _effect(tables[j], i)[:, None] + (means[i] - means[j]) / count
        else:
            share = alone / (count - 1)
        block = U[own[i], own[j]] = _effect(tables[i], i, j) - alone + share
        spread = [size if player in (i, j) else 1 for player, size in enumerate(shape)]
        earned[i] = earned[i] + (block if i < j else block.T).reshape(spread)
    fits = all((found == table).all() for found, table in zip(earned, tables, strict=True))
    return U if fits and not (zero_sum and (U != -U.T).any()) else None
