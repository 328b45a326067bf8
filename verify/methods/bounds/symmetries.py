"""Symmetries of a game that take one vertex to others, so that the checker need not evaluate those.

The search is greedy and may miss some. That costs the checker time, and nothing else.
"""

import random
from collections.abc import Hashable, Sequence

import numpy as np

from verify import checker

#: The search ends when it has failed so often.
MOST_FAILURES = 4


def symmetries_among(
    f: checker.Map, tied: list[checker.Vertex], invariant: Sequence[Sequence[Hashable]]
) -> list[list[int]]:
    """Permutations that lead from the first of the `tied` vertices to as many of the others as were found.

    `invariant` is a matrix over all actions that every symmetry keeps. Its differing entries guide the search.
    """
    colours = _colours(f, invariant)
    draw = random.Random(0)  # a few random symmetries generate most groups, where orderly ones would each swap a pair
    found: list[list[int]] = []
    left, failures = tied[1:], 0
    while left and failures < MOST_FAILURES:
        target = left.pop(draw.randrange(len(left)))
        if image := _extended(colours, list(zip(tied[0], target, strict=True)), draw):
            found.append(image)
            apart = set(checker.representatives(f, found))
            left = [vertex for vertex in left if vertex in apart]
        else:
            failures += 1
    return found


def _colours(f: checker.Map, invariant: Sequence[Sequence[Hashable]]) -> np.ndarray:
    """A number for each pair of actions, such that the symmetries are the permutations that keep them all."""
    numbers: dict[Hashable, int] = {}
    colours = []
    for j, (own, payoffs, entries) in enumerate(zip(f.owners(), f.payoffs(), invariant, strict=True)):
        for k, (payoff, entry) in enumerate(zip(payoffs, entries, strict=True)):
            key = own.start, j == k, payoff.numerator, payoff.denominator, entry
            colours.append(numbers.setdefault(key, len(numbers)))
    one_way = np.reshape(colours, (f.size, f.size))
    return one_way * len(numbers) + one_way.T


def _extended(colours: np.ndarray, pairs: list[tuple[int, int]], draw: random.Random) -> list[int] | None:
    """A symmetry with these pairs of an action and its image. The action with the fewest possible images goes next."""
    size = len(colours)
    possible = np.equal.outer(colours.diagonal(), colours.diagonal())
    image = np.full(size, -1)
    for turn in range(size):
        if turn < len(pairs):
            j, k = pairs[turn]
        else:
            j = int(np.where(image < 0, possible.sum(axis=1), size + 1).argmin())
            k = draw.choice(np.flatnonzero(possible[j]).tolist() or [0])
        if not possible[j, k]:
            return None
        image[j] = k
        possible &= np.equal.outer(colours[j], colours[k])
    return image.tolist()
