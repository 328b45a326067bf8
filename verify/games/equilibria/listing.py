"""All Nash equilibria of a game, in connected components."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any

from verify.errors import InputError
from verify.games.equilibria import extreme
from verify.games.equilibria.extreme import MAX_EXTREME, Extreme
from verify.games.equilibria.polytopes import as_bits, members
from verify.games.game import N_PLAYER, ONE_POPULATION, ZERO_SUM, Game
from verify.results import PRIVATE, Result, Summary

#: Up to this many actions in all, listing vertices is quicker than loading a linear solver.
_SMALL = 16


@dataclass(frozen=True)
class Component:
    """A connected set of equilibria. A point has one strategy for each player, or one for a population.

    It is the union of its `faces`, each of which is the convex hull of the vertices at these positions, counted from 0.
    """

    vertices: tuple[tuple[tuple[Any, ...], ...], ...]
    faces: tuple[tuple[int, ...], ...] = ((0,),)


@dataclass(frozen=True)
class Equilibria(Result):
    """If the list is not `complete`, its points are equilibria still, but there may be others, even next to them."""

    components: tuple[Component, ...]
    complete: bool
    title: str = field(metadata=PRIVATE)

    @property
    def exit_status(self) -> int:
        return 0 if self.complete else 3

    def rows(self) -> list[tuple[str, Any]]:
        rows: list[tuple[str, Any]] = []
        for number, component in enumerate(self.components, 1):
            if len(component.vertices) == 1:
                rows.append((f"equilibrium {number}", component.vertices[0]))
                continue
            sets = ("{" + ", ".join(str(position + 1) for position in face) + "}" for face in component.faces)
            corners = "its corners" if len(component.faces) == 1 else "the corners " + ", or of ".join(sets)
            rows.append((f"continuum {number}", f"every mixture of {corners}"))
            rows += [(f"  corner {place}", point) for place, point in enumerate(component.vertices, 1)]
        return rows

    def summary(self) -> Summary:
        note = (
            "The list is complete."
            if self.complete
            else "These are all the pure equilibria. The mixed ones are not known to be all: there may be a continuum."
        )
        return Summary(f"Nash equilibria: {self.title}", self.rows(), (note,))


def _limited(found: Iterable[Any]) -> list[Any]:
    listed = list(islice(found, MAX_EXTREME + 1))
    if len(listed) > MAX_EXTREME:
        raise InputError(f"the equilibria of this game have more than {MAX_EXTREME:,} corners or faces")
    return listed


def _cliques(neighbours: Sequence[int], among: int) -> Iterator[int]:
    """The maximal ones, by Bron and Kerbosch's search with a pivot. Sets are bits."""
    stack = [(0, among, 0)]
    while stack:
        chosen, possible, excluded = stack.pop()
        if not possible | excluded:
            yield chosen
            continue
        pivot = max(members(possible | excluded), key=lambda other: (neighbours[other] & possible).bit_count())
        for member in members(possible & ~neighbours[pivot]):
            stack.append((chosen | 1 << member, possible & neighbours[member], excluded & neighbours[member]))
            possible, excluded = possible & ~(1 << member), excluded | 1 << member


def _connected(found: Iterable[Extreme]) -> Iterator[Component]:
    """Equilibria mix to equilibria exactly when each uses only best replies to the others."""
    corners = sorted(_limited(found), key=lambda corner: corner.point, reverse=True)
    neighbours = [
        as_bits(not (a.used & ~b.best or b.used & ~a.best) for b in corners) & ~(1 << position)
        for position, a in enumerate(corners)
    ]
    unseen = (1 << len(corners)) - 1
    while unseen:
        part, frontier = 0, unseen & -unseen
        while frontier:
            member = next(members(frontier))
            part |= 1 << member
            frontier = (frontier | neighbours[member]) & ~part
        unseen &= ~part
        place = {member: position for position, member in enumerate(members(part))}
        faces = sorted(
            tuple(place[member] for member in members(face)) for face in _limited(_cliques(neighbours, part))
        )
        yield Component(tuple(corners[member].point for member in place), tuple(faces))


def _of_matrix_game(game: Game) -> Iterable[Component]:
    if game.kind == ONE_POPULATION:
        return _connected(extreme.of_population(game.A))
    if game.is_a(ZERO_SUM) and sum(game.shape) > _SMALL:
        from verify.games.equilibria.zero_sum import optimal_strategies

        if optimal := optimal_strategies(game.A):
            points = tuple(_limited(product(*optimal)))
            return [Component(points, (tuple(range(len(points))),))]
        if min(game.shape) > extreme.MAX_FEWER_ACTIONS:
            raise InputError("the payoffs differ by too little, for their range, to solve a zero-sum game of this size")
    return _connected(extreme.of_two_players(game.A, game.B))


def equilibria_of(game: Game) -> Equilibria:
    """For one population, the symmetric equilibria."""
    title = game.title or "x".join(map(str, game.shape)) + f" {game.kind} game"
    if game.kind != N_PLAYER:
        return Equilibria(tuple(_of_matrix_game(game)), True, title)
    from verify.games.equilibria.many_players import search

    points, complete = search(game)
    return Equilibria(tuple(Component((point,)) for point in points), complete, title)
