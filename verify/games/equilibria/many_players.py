"""The equilibria of three players or more: the pure ones by comparison, and the mixed ones support by support."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from verify.algebra import smt
from verify.algebra.solver import Root, term
from verify.games.equilibria import nash, solver
from verify.games.equilibria.supports import Support, Tensors, against, payoff_tensors, ranked
from verify.games.game import Game

MAX_SUPPORTS = 4000
#: The solver's time for one question, and how often it may give up before the other supports are left untried.
MILLISECONDS, MAX_FAILURES = 1000, 10
#: A support with more equilibria than this may hold a continuum, and is left open.
MAX_ON_ONE_SUPPORT = 10
WIDTH = Fraction(1, 10**20)


@dataclass(frozen=True)
class Enclosure:
    """Around an algebraic number."""

    lower: Fraction
    upper: Fraction

    def __str__(self) -> str:
        return f"{float(self.lower):.12g}..."


Point = tuple[tuple[Fraction | Enclosure, ...], ...]


class Found(NamedTuple):
    points: list[Point]
    #: Whether these are all the equilibria, so that each is isolated.
    complete: bool


def _pure(ranks: Tensors) -> Iterator[Point]:
    best = np.all([u == u.max(axis=player, keepdims=True) for player, u in enumerate(ranks)], axis=0)
    for profile in np.argwhere(best).tolist():
        yield tuple(
            tuple(Fraction(action == own) for action in range(size))
            for own, size in zip(profile, best.shape, strict=True)
        )


def _has_dominated_action(ranks: Tensors, support: Support) -> bool:
    """The others give weight to each of their profiles, so an action in use cannot be even weakly dominated."""
    for player, u in enumerate(ranks):
        table = against(u, player, support)
        for action in support[player]:
            if ((table >= table[action]).all(axis=1) & (table > table[action]).any(axis=1)).any():
                return True
    return False


def _mixed_supports(shape: Sequence[int]) -> list[Support]:
    subsets = ([own for count in range(1, size + 1) for own in combinations(range(size), count)] for size in shape)
    mixed = (support for support in product(*subsets) if max(map(len, support)) > 1)
    return sorted(mixed, key=lambda support: sum(map(len, support)))


def _number(value: Fraction | Root) -> Fraction | Enclosure:
    return value if isinstance(value, Fraction) else Enclosure(*solver.enclosure(value, WIDTH))


def _on_support(payoffs: Tensors, support: Support) -> Found:
    """Those with exactly this support. The solver may give up."""
    shape = payoffs[0].shape
    starts = np.cumsum([0, *shape[:-1]]).tolist()
    actions = tuple(tuple(start + action for action in own) for start, own in zip(starts, support, strict=True))
    unknowns = [f"z{action}" for own in actions for action in own]
    conditions, points = list(nash.conditions(payoffs, shape, actions)), list[Point]()
    while (values := solver.solve(unknowns, conditions, MILLISECONDS)) is not None:
        if len(points) == MAX_ON_ONE_SUPPORT:
            return Found([], False)
        points.append(
            tuple(
                tuple(_number(values.get(f"z{start + action}", Fraction(0))) for action in range(size))
                for start, size in zip(starts, shape, strict=True)
            )
        )
        conditions.append(smt.joined("or", (smt.comparison(name, "!=", term(values[name])) for name in unknowns)))
    return Found(points, True)


def search(game: Game) -> Found:
    payoffs = payoff_tensors(game)
    ranks = [ranked(u) for u in payoffs]
    points = list(_pure(ranks))
    if math.prod(2**size - 1 for size in game.shape) > MAX_SUPPORTS:
        return Found(points, False)
    complete, failures = True, 0
    for support in _mixed_supports(game.shape):
        if failures < MAX_FAILURES and not _has_dominated_action(ranks, support):
            try:
                found = _on_support(payoffs, support)
            except solver.Undecided:
                found, failures = Found([], False), failures + 1
            points += found.points
            complete &= found.complete
    return Found(points, complete)
