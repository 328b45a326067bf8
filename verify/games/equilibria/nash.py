"""The Nash equilibria from which the search draws, for each form of payoffs. Each is one vector over all actions."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from verify.errors import InputError
from verify.games.equilibria import many_players, polytopes
from verify.games.equilibria.listing import equilibria_of
from verify.games.equilibria.supports import Support, payoff_tensors, subsets
from verify.games.game import Game
from verify.games.players import blocks

Equilibrium = tuple[Fraction, ...]

#: Up to this many actions for each player, listing all equilibria is quicker than trying the first supports.
MAX_LISTED = 10
MAX_LINEAR_SUPPORTS, MAX_POLYNOMIAL_SUPPORTS = 1000, 100
#: A game with more supports than that is still tried on its full one, up to this many actions.
MAX_FULL_SUPPORT = 16


class KnownEquilibria(NamedTuple):
    #: The vertices of convex sets of equilibria.
    faces: list[list[Equilibrium]]
    #: Whether each support of an equilibrium has one in some face.
    complete: bool


def _supports(shape: Sequence[int], most: int) -> tuple[list[Support], bool]:
    """At most so many, and whether they are all. Otherwise each player keeps its smallest."""
    if math.prod(2**size - 1 for size in shape) <= most:
        return list(product(*map(subsets, shape))), True
    each = max(2, int(most ** (1 / len(shape))))
    found = list(islice(product(*(islice(subsets(size), each) for size in shape)), most))
    if sum(shape) <= MAX_FULL_SUPPORT:
        found.append(tuple(tuple(range(size)) for size in shape))
    return found, False


def _face(U: Any, shape: Sequence[int], support: Support) -> list[Equilibrium]:
    """The equilibria that use no other actions, and against which each of these is a best reply."""
    actions = many_players.among_all_actions(support, shape)
    used = [action for own in actions for action in own]
    rows: list[Any] = []
    for block, own in zip(blocks(shape), actions, strict=True):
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
    """For the payoffs u = U z, support by support: of a polymatrix game, or of one too large to be listed."""
    supports, complete = _supports(shape, MAX_LINEAR_SUPPORTS)
    faces, matrix = {}, np.array(U, dtype=object)
    for support in supports:
        try:
            if face := _face(matrix, shape, support):
                faces[tuple(face)] = face
        except polytopes.TooManyVertices:
            complete = False
    return KnownEquilibria(list(faces.values()), complete)


def _listed(game: Game) -> KnownEquilibria:
    """Each corner is a face too, since a mixture of many would seldom come to it."""
    faces = []
    for component in equilibria_of(game).components:
        corners = [sum(point, ()) for point in component.vertices]
        faces += [[corner] for corner in corners]
        faces += [[corners[position] for position in face] for face in component.faces if len(face) > 1]
    return KnownEquilibria(faces, True)


def of_matrix_game(game: Game, U: Any) -> KnownEquilibria:
    """For two players or one population, with the payoffs u = U z."""
    if max(game.shape) <= MAX_LISTED:
        with suppress(InputError):  # too many corners
            return _listed(game)
    return of_matrix(U, game.shape)


def of_tensors(game: Game) -> KnownEquilibria:
    """For any payoffs: one equilibrium on each support, where the solver finds one in rational numbers."""
    supports, complete = _supports(game.shape, MAX_POLYNOMIAL_SUPPORTS)
    faces = []
    for points in many_players.on_supports(payoff_tensors(game), supports, most=1):
        complete &= points is not None
        for point in points or ():
            entries = [entry for strategy in point for entry in strategy]
            rational = tuple(entry for entry in entries if isinstance(entry, Fraction))
            if len(rational) == len(entries):
                faces.append([rational])
            else:
                complete = False
    return KnownEquilibria(faces, complete)
