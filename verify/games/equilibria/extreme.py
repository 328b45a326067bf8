"""The extreme Nash equilibria of two players or one population, exactly. Every other equilibrium is a mixture of these.

They are vertices of the polyhedra {(x, v): x is a strategy, and no reply to it earns more than v}, matched so that each
action in use is a best reply (Avis, Rosenberg, Savani and von Stengel, "Enumeration of Nash Equilibria for Two-Player
Games").
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from verify.algebra.exact import Point
from verify.errors import InputError
from verify.games.equilibria import polytopes
from verify.games.equilibria.polytopes import as_bits, members, normalised
from verify.games.game import Matrix

Strategy = tuple[Fraction, ...]

#: For the player with fewer actions, and for the other.
MAX_FEWER_ACTIONS, MAX_ACTIONS = 14, 200
MAX_VERTICES, MAX_EXTREME = 100_000, 5000


class Extreme(NamedTuple):
    point: Point
    #: As bits over all actions: those in use, and the best replies.
    used: int
    best: int


class _Vertex(NamedTuple):
    weights: tuple[int, ...]
    #: As bits: the player's actions in use, and the opponent's best replies.
    used: int
    replies: int


def _vertices(replies: Sequence[Sequence[Fraction]]) -> list[_Vertex]:
    """`replies[k][j]` is what the opponent earns by k against j."""
    size, least = len(replies[0]), min(map(min, replies))
    rows = [(*(entry - least + 1 for entry in row), Fraction(-1)) for row in replies]  # the shift makes v positive
    try:
        rays = polytopes.extreme_rays(size + 1, rows, MAX_VERTICES)
    except polytopes.TooManyVertices:
        raise InputError(f"the best replies of this game have more than {MAX_VERTICES:,} corners") from None
    found = (_Vertex(ray.direction[:size], as_bits(ray.direction[:size]), ray.tight >> size + 1) for ray in rays)
    return [vertex for vertex in found if vertex.used]


def _near(replies: Sequence[Sequence[Fraction]], opponent: Sequence[_Vertex]) -> list[_Vertex]:
    """Those that use only best replies to one of the opponent's. Far fewer, for the player with many more actions."""
    found: dict[tuple[int, ...], _Vertex] = {}
    for own in (list(members(bits)) for bits in {vertex.replies for vertex in opponent}):
        for part in _vertices([[row[j] for j in own] for row in replies]):
            placed = dict(zip(own, part.weights, strict=True))
            weights = tuple(placed.get(j, 0) for j in range(len(replies[0])))
            divisor = math.gcd(*weights)
            found[tuple(weight // divisor for weight in weights)] = _Vertex(weights, as_bits(weights), part.replies)
    return list(found.values())


def _require_size(A: Matrix) -> None:
    fewer, more = sorted((len(A), len(A[0])))
    if fewer > MAX_FEWER_ACTIONS or more > MAX_ACTIONS:
        raise InputError(
            f"unless a game is zero-sum, its equilibria are listed up to {MAX_FEWER_ACTIONS}x{MAX_ACTIONS} actions; "
            f"this one has {len(A)}x{len(A[0])}"
        )


def of_population(A: Matrix) -> Iterator[Extreme]:
    """The strategies that are best replies to themselves."""
    _require_size(A)
    for vertex in _vertices(A):
        if not vertex.used & ~vertex.replies:
            yield Extreme((normalised(vertex.weights),), vertex.used, vertex.replies)


def of_two_players(A: Matrix, B: Matrix) -> Iterator[Extreme]:
    _require_size(A)
    n, m = len(A), len(A[0])
    column_replies = tuple(zip(*B, strict=True))
    if n > MAX_FEWER_ACTIONS:
        rows = _near(column_replies, columns := _vertices(A))
    else:
        rows = _vertices(column_replies)
        columns = _near(A, rows) if m > MAX_FEWER_ACTIONS else _vertices(A)
    # Sets of the column player's vertices, as bits.
    answered_by = [as_bits(y.replies >> j & 1 for y in columns) for j in range(n)]
    without = [as_bits(not y.used >> k & 1 for y in columns) for k in range(m)]
    for x in rows:
        matching = -1
        for j in members(x.used):
            matching &= answered_by[j]
        for k in members(~x.replies & (1 << m) - 1):
            matching &= without[k]
        for y in (columns[position] for position in members(matching)):
            point = normalised(x.weights), normalised(y.weights)
            yield Extreme(point, x.used | y.used << n, y.replies | x.replies << n)
