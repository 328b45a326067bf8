"""The Nash equilibria of a small game, support by support. Each is one vector over all actions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice, product
from typing import Any, NamedTuple

import numpy as np

from verify.algebra import smt
from verify.games.equilibria import polytopes, solver
from verify.games.players import blocks

Equilibrium = tuple[Fraction, ...]
#: For each player, positions among all actions.
Support = tuple[tuple[int, ...], ...]

MAX_LINEAR_SUPPORTS, MAX_POLYNOMIAL_SUPPORTS = 1000, 100
#: A game with more supports than that is still tried on its full one, up to this many actions.
MAX_FULL_SUPPORT = 16


class KnownEquilibria(NamedTuple):
    #: The vertices of convex sets of equilibria.
    faces: list[list[Equilibrium]]
    #: Whether each support of an equilibrium has one in some face.
    complete: bool


def _subsets(actions: range) -> Iterator[tuple[int, ...]]:
    for size in range(1, len(actions) + 1):
        yield from combinations(actions, size)


def _supports(shape: Sequence[int], most: int) -> tuple[list[Support], bool]:
    """At most so many, and whether they are all. Otherwise each player keeps its smallest."""
    players = [range(block.start, block.stop) for block in blocks(shape)]
    if np.prod([2.0 ** min(size, 64) - 1 for size in shape]) <= most:
        return list(product(*map(_subsets, players))), True
    each = max(2, int(most ** (1 / len(shape))))
    found = list(islice(product(*(islice(_subsets(own), each) for own in players)), most))
    if sum(shape) <= MAX_FULL_SUPPORT:
        found.append(tuple(map(tuple, players)))
    return found, False


def _face(U: Any, shape: Sequence[int], support: Support) -> list[Equilibrium]:
    """The equilibria that use no other actions, and against which each of these is a best reply."""
    used = [action for own in support for action in own]
    rows: list[Any] = []
    for block, own in zip(blocks(shape), support, strict=True):
        first = U[own[0], used]
        share = np.array([Fraction(len(shape) * (action in own) - 1) for action in used])
        rows += [share, *(first - U[action, used] for action in own[1:])]
        rows += [U[action, used] - first for action in range(block.start, block.stop) if action != own[0]]
    found = []
    for vertex in polytopes.vertices(len(used), rows):  # its entries sum to 1 over all the players together
        weights = dict(zip(used, vertex, strict=True))
        found.append(tuple(len(shape) * weights.get(action, Fraction(0)) for action in range(sum(shape))))
    return found


def of_matrix(U: Any, shape: Sequence[int]) -> KnownEquilibria:
    """For the payoffs u = U z: of one population, of two players, or of a polymatrix game."""
    supports, complete = _supports(shape, MAX_LINEAR_SUPPORTS)
    faces, matrix = {}, np.array(U, dtype=object)
    for support in supports:
        try:
            if face := _face(matrix, shape, support):
                faces[tuple(face)] = face
        except polytopes.TooManyVertices:
            complete = False
    return KnownEquilibria(list(faces.values()), complete)


def conditions(payoffs: Sequence[Any], shape: Sequence[int], support: Support) -> Iterator[str]:
    starts = [block.start for block in blocks(shape)]

    def payoff(player: int, action: int) -> str:
        terms = []
        for profile in product(*support[:player], [action], *support[player + 1 :]):
            entry = payoffs[player][tuple(np.subtract(profile, starts))]
            terms.append((entry, [f"z{other}" for other in profile if other != action]))
        return smt.polynomial(terms)

    for player, own in enumerate(support):
        yield smt.comparison(smt.polynomial((1, [f"z{action}"]) for action in own), "==", smt.ONE)
        yield from (smt.comparison(f"z{action}", ">") for action in own)
        for action in range(starts[player], starts[player] + shape[player]):
            yield smt.comparison(payoff(player, own[0]), "==" if action in own else ">=", payoff(player, action))


def of_tensors(payoffs: Sequence[Any], shape: Sequence[int]) -> KnownEquilibria:
    """For any payoffs: one equilibrium on each support, where the solver finds one in rational numbers."""
    supports, complete = _supports(shape, MAX_POLYNOMIAL_SUPPORTS)
    faces, tensors = [], [np.array(table, dtype=object) for table in payoffs]
    settled = 0
    for support in supports:
        unknowns = [f"z{action}" for own in support for action in own]
        with suppress(solver.Undecided):
            found = solver.solve(unknowns, list(conditions(tensors, shape, support)), milliseconds=500)
            values = [(found or {}).get(f"z{action}", Fraction(0)) for action in range(sum(shape))]
            rational = tuple(value for value in values if isinstance(value, Fraction))
            settled += len(rational) == len(values)
            if found and len(rational) == len(values):
                faces.append([rational])
    return KnownEquilibria(faces, complete and settled == len(supports))
