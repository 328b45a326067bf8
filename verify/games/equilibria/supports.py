"""The part of equilibrium search that only compares payoffs: strict equilibria, equalising supports, closed blocks."""

import random
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from verify.errors import InputError
from verify.games.game import Game
from verify.results import Progress

Profile = tuple[int, ...]
#: A set of actions for each player, counted from 0.
Support = tuple[tuple[int, ...], ...]
Tensors = Sequence[NDArray]

MAX_BRANCHES = 200_000
#: The sample takes one start in so many, if that gives at least so many starts.
SAMPLED, LEAST_SAMPLE = 64, 100


def payoff_tensors(game: Game) -> list[NDArray]:
    """Each player's exact payoffs, indexed by the profile. One population plays the game (A, A')."""
    return [np.array(table, dtype=object) for table in game.tables]


def subsets(size: int) -> Iterator[tuple[int, ...]]:
    """The supports of a player with so many actions, the smallest first."""
    for count in range(1, size + 1):
        yield from combinations(range(size), count)


def action_names(game: Game, shape: Sequence[int]) -> tuple[tuple[str, ...], ...]:
    """The game's labels where they tell the actions apart, and otherwise positions counted from 1."""
    labels = game.labels * game.copies
    return tuple(
        tuple(labels[i]) if labels and len(set(labels[i]) - {""}) == size else tuple(map(str, range(1, size + 1)))
        for i, size in enumerate(shape)
    )


def ranked(tensor: NDArray) -> NDArray:
    """Machine integers in the same order as the exact payoffs."""
    # The floor of 2^64 u settles nearly every comparison without the slow comparison of fractions.
    keys = [((u.numerator << 64) // u.denominator, u) for u in tensor.flat]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    ranks = np.zeros(len(keys), dtype=np.int64)
    ranks[order[1:]] = np.cumsum([keys[a] != keys[b] for a, b in zip(order, order[1:], strict=False)])
    return ranks.reshape(tensor.shape)


def against(tensor: NDArray, player: int, support: Sequence[Sequence[int]]) -> NDArray:
    """A row for every action of the player, and a column for every profile of the others within the support."""
    for other, actions in enumerate(support):
        if other != player:
            tensor = tensor.take(actions, axis=other)
    return np.moveaxis(tensor, player, 0).reshape(tensor.shape[player], -1)


def strict_equilibria(ranks: Tensors) -> list[Profile]:
    strict = np.ones(ranks[0].shape, dtype=bool)
    for player, u in enumerate(ranks):
        best = u == u.max(axis=player, keepdims=True)
        strict &= best & (best.sum(axis=player, keepdims=True) == 1)
    return [tuple(profile) for profile in np.argwhere(strict).tolist()]


def closed_block(ranks: Tensors, profile: Profile) -> Support:
    """The least product set around a profile on which each action outside pays strictly less than each inside."""
    block: Support = tuple((action,) for action in profile)
    while True:
        tables = [against(u, player, block) for player, u in enumerate(ranks)]
        grown = tuple(
            tuple(np.flatnonzero((table >= table[list(actions)].min(axis=0)).any(axis=1)).tolist())
            for table, actions in zip(tables, block, strict=True)
        )
        if grown == block:
            return block
        block = grown


def maximal(supports: Sequence[Support]) -> list[Support]:
    """The supports that lie in no other, in order."""
    width = 1 + max((max(actions) for support in supports for actions in support), default=0)
    kept: dict[int, Support] = {}
    for support in sorted(supports, key=lambda support: -sum(map(len, support))):
        mask = _mask(support, width)
        if all(mask & ~other for other in kept):
            kept[mask] = support
    return sorted(kept.values())


def _mask(support: Sequence[Sequence[int]], width: int) -> int:
    return sum(1 << (player * width + action) for player, actions in enumerate(support) for action in actions)


def equalising_supports(ranks: Tensors, progress: Progress | None = None) -> list[Support]:
    """Product sets on which no player's payoff depends on their own action; every weakly stable equilibrium is in one.

    A search from many profiles is first tried on a sample of them, so that a hopeless one is refused at once.
    """
    starts = _tied_profiles(ranks)
    if len(starts) >= LEAST_SAMPLE * SAMPLED:
        sample = random.Random(0).sample(starts, len(starts) // SAMPLED)
        _equalising_from(ranks, sorted(sample), MAX_BRANCHES // SAMPLED, None)
    pure = [tuple((action,) for action in profile) for profile in strict_equilibria(ranks)]
    return sorted(pure + maximal(_equalising_from(ranks, starts, MAX_BRANCHES, progress)))


def _equalising_from(ranks: Tensors, starts: list[list[int]], most: int, progress: Progress | None) -> list[Support]:
    """A start fixes the first action that each player uses. The search branches on using a further action or not."""
    found: dict[int, Support] = {}
    width, branches = max(ranks[0].shape), 0
    for done, first in enumerate(starts):
        if progress:
            progress("Searching the supports", done, len(starts))
        later = [list(range(a + 1, size)) for a, size in zip(first, ranks[0].shape, strict=True)]
        stack = [([[action] for action in first], later)]
        while stack:
            branches += 1
            if branches > most:
                raise InputError(f"the game has so many equal payoffs that its supports pass {MAX_BRANCHES:,} cases")
            used, optional = stack.pop()
            if not _narrow(ranks, used, optional):
                continue
            whole = tuple(tuple(sorted(a + b)) for a, b in zip(used, optional, strict=True))
            mask = _mask(whole, width)
            if any(not mask & ~other for other in found):
                continue
            conflict = next(_conflicts(ranks, used, optional, whole), None)
            if conflict is None:
                found[mask] = whole
                continue
            player, action = conflict
            optional[player].remove(action)
            more = [actions + [action] * (i == player) for i, actions in enumerate(used)]
            stack += [(used, optional), (more, [list(actions) for actions in optional])]
    return list(found.values())


def _tied_profiles(ranks: Tensors) -> list[list[int]]:
    """Profiles at which some player has an equally good action. Any other is weakly stable only if it is strict."""
    tied = np.zeros(ranks[0].shape, dtype=bool)
    hopeless = np.zeros_like(tied)
    ties = []
    for player, u in enumerate(ranks):
        lines = np.arange(u.size // u.shape[player]).reshape(np.take(u, [0], axis=player).shape)
        _, which, counts = np.unique(lines * u.size + u, return_inverse=True, return_counts=True)
        ties.append(counts[which].reshape(u.shape) > 1)
    for player, u in enumerate(ranks):
        tied |= ties[player]
        # Without a tie the others cannot mix, so the player's action must be a best reply to this very profile.
        others_mix = np.any(ties[:player] + ties[player + 1 :], axis=0)
        hopeless |= ~others_mix & (u < u.max(axis=player, keepdims=True))
    return np.argwhere(tied & ~hopeless).tolist()


def _narrow(ranks: Tensors, used: list[list[int]], optional: list[list[int]]) -> bool:
    """Drop the optional actions that cannot join those in use. False when no equilibrium gives all of these weight."""
    for player, u in enumerate(ranks):
        own = against(u, player, used)
        alike = np.flatnonzero((own == own[used[player][0]]).all(axis=1)).tolist()
        optional[player] = sorted(set(alike).intersection(optional[player]))
    for player, u in enumerate(ranks):
        if len(used[player]) > 1:
            for other in set(range(len(ranks))) - {player}:
                widened = [optional[other] if i == other else actions for i, actions in enumerate(used)]
                part = u[np.ix_(*widened)]
                level = (part == part.take([0], axis=player)).all(axis=tuple(set(range(u.ndim)) - {other}))
                optional[other] = [a for a, fits in zip(optional[other], level, strict=True) if fits]
    whole = [a + b for a, b in zip(used, optional, strict=True)]
    for player, u in enumerate(ranks):
        sure, possible, first = against(u, player, used), against(u, player, whole), used[player][0]
        if ((possible >= possible[first]).all(axis=1) & (sure > sure[first]).any(axis=1)).any():
            return False
    return True


def _conflicts(
    ranks: Tensors, used: list[list[int]], optional: list[list[int]], whole: Support
) -> Iterator[tuple[int, int]]:
    """Optional actions, as (player, action), that take part in a profile where the whole support is not equalising."""
    for player, u in enumerate(ranks):
        part = u[np.ix_(*whole)]
        for position in np.argwhere(part != part.take([whole[player].index(used[player][0])], axis=player))[:1]:
            yield from ((i, whole[i][k]) for i, k in enumerate(position) if whole[i][k] in optional[i])
