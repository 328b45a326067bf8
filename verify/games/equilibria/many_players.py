"""The equilibria of three players or more: the pure ones by comparison, and the mixed ones support by support."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from verify.algebra import smt
from verify.algebra.enclosure import Enclosure
from verify.algebra.solver import Root, term
from verify.games.equilibria import solver
from verify.games.equilibria.supports import Support, Tensors, against, payoff_tensors, ranked, subsets
from verify.games.game import Game
from verify.games.players import blocks

MAX_SUPPORTS = 4000
#: The solver's time for one question, and how often it may give up before the other supports are left untried.
MILLISECONDS, MAX_FAILURES = 1000, 10
#: A support with more equilibria than this may hold a continuum, and is left open.
MAX_ON_ONE_SUPPORT = 10
WIDTH = Fraction(1, 10**20)


EnclosedPoint = tuple[tuple[Fraction | Enclosure, ...], ...]


class FoundEquilibria(NamedTuple):
    points: list[EnclosedPoint]
    #: Whether these are all the equilibria, so that each is isolated.
    complete: bool


def _pure(ranks: Tensors) -> Iterator[EnclosedPoint]:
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
    mixed = (support for support in product(*map(subsets, shape)) if max(map(len, support)) > 1)
    return sorted(mixed, key=lambda support: sum(map(len, support)))


def _number(value: Fraction | Root) -> Fraction | Enclosure:
    return value if isinstance(value, Fraction) else Enclosure(*solver.enclosure(value, WIDTH))


def among_all_actions(support: Support, shape: Sequence[int]) -> Support:
    """With each player's actions counted on from those of the players before."""
    return tuple(tuple(block.start + a for a in own) for block, own in zip(blocks(shape), support, strict=True))


def _conditions(payoffs: Tensors, support: Support) -> Iterator[str]:
    """That the unknowns z0, z1, ... are an equilibrium with this support, which is counted among all actions."""
    players = blocks(payoffs[0].shape)
    starts = [block.start for block in players]

    def payoff(player: int, action: int) -> str:
        terms = []
        for profile in product(*support[:player], [action], *support[player + 1 :]):
            entry = payoffs[player][tuple(np.subtract(profile, starts))]
            terms.append((entry, [f"z{other}" for other in profile if other != action]))
        return smt.polynomial(terms)

    for player, own in enumerate(support):
        yield smt.comparison(smt.polynomial((1, [f"z{action}"]) for action in own), "==", smt.ONE)
        yield from (smt.comparison(f"z{action}", ">") for action in own)
        for action in range(players[player].start, players[player].stop):
            yield smt.comparison(payoff(player, own[0]), "==" if action in own else ">=", payoff(player, action))


def _on_support(payoffs: Tensors, support: Support) -> Iterator[EnclosedPoint]:
    """Those with exactly this support, without end if there is a continuum. The solver may give up."""
    shape = payoffs[0].shape
    actions = among_all_actions(support, shape)
    unknowns = [f"z{action}" for own in actions for action in own]
    conditions = list(_conditions(payoffs, actions))
    while (values := solver.solve(unknowns, conditions, MILLISECONDS)) is not None:
        z = tuple(_number(values.get(f"z{action}", Fraction(0))) for action in range(sum(shape)))
        yield tuple(z[block] for block in blocks(shape))
        conditions.append(smt.joined("or", (smt.comparison(name, "!=", term(values[name])) for name in unknowns)))


def on_supports(payoffs: Tensors, supports: Iterable[Support], most: int) -> Iterator[list[EnclosedPoint] | None]:
    """For each support, up to `most` equilibria that have it. None where the solver gave up, or was no longer asked."""
    ranks, failures = [ranked(u) for u in payoffs], 0
    for support in supports:
        points: list[EnclosedPoint] | None = None
        if _has_dominated_action(ranks, support):
            points = []
        elif failures < MAX_FAILURES:
            try:
                points = list(islice(_on_support(payoffs, support), most))
            except solver.Undecided:
                failures += 1
        yield points


def search(game: Game) -> FoundEquilibria:
    payoffs = payoff_tensors(game)
    points = list(_pure([ranked(u) for u in payoffs]))
    if math.prod(2**size - 1 for size in game.shape) > MAX_SUPPORTS:
        return FoundEquilibria(points, False)
    complete = True
    for found in on_supports(payoffs, _mixed_supports(game.shape), MAX_ON_ONE_SUPPORT + 1):
        if found is None or len(found) > MAX_ON_ONE_SUPPORT:
            complete = False
        else:
            points += found
    return FoundEquilibria(points, complete)
