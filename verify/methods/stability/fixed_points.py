"""The fixed points of a rule in a game: the equilibria that it keeps, exactly, and its own, in enclosures."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from verify.algebra.half_planes import NEUTRAL
from verify.algebra.precision import working_precision
from verify.dynamics.assignments import ACTION
from verify.dynamics.local import krawczyk, rest, spectra
from verify.dynamics.local.numbers import ball
from verify.dynamics.local.states import States, payoffs_of, reads, require_map
from verify.dynamics.model import Dynamics
from verify.errors import InputError, option
from verify.games.equilibria.listing import Equilibria, equilibria_of
from verify.games.game import Game
from verify.language import tree
from verify.methods.stability import exact_points, orbits
from verify.methods.stability.records import Enclosure, FixedPoint, Stability, number, points_of
from verify.simulation.work import Progress

MAX_ACTIONS, MAX_PROFILES, MAX_DIMENSION, MAX_POINTS = 20, 256, 60, 200
MAX_NUMBER = 10**50

NEUTRAL_NOTE = "At a neutral point the Jacobian does not decide: play may circle it, creep in or drift away."


class PossibleFixedPoint(NamedTuple):
    #: Over all actions. An irrational probability is an enclosure.
    z: tuple[Any, ...]
    is_nash: bool | None = None
    on_continuum: bool = False

    @property
    def is_rational(self) -> bool:
        return all(isinstance(share, Fraction) for share in self.z)


def checked_states(game: Game, rule: Dynamics, eps: Fraction | None, user: str) -> States:
    require_map(rule, user)
    if sum(game.shape) > MAX_ACTIONS or np.prod(game.shape) > MAX_PROFILES:
        raise InputError(f"{user} is limited to {MAX_ACTIONS} actions in all, and {MAX_PROFILES} profiles")
    if max(game.a_max, *(eps.as_integer_ratio() if eps else ()), 0) > MAX_NUMBER:
        raise InputError(f"{user} is limited to {MAX_NUMBER:.0e} in payoffs, and in the terms of eps")
    states = States(payoffs_of(game), rule, eps)
    if states.dimension > MAX_DIMENSION:
        raise InputError(f"{user} is limited to {MAX_DIMENSION} coordinates of strategies and memory")
    return states


def rests_only_at_equilibria(rule: Dynamics) -> bool:
    """Whether p is eps times the sum of past payoffs, up to a bounded term.

    If the strategies of such a rule converge, a worse reply falls behind without bound, so the limit is an equilibrium.
    """
    if rule.is_discrete:
        return rule.ftrl is not None and not rule.ftrl.surrogate_weight
    return rule.is_on_simplex and [line.value for line in rule.lines] == [tree.name("u", ACTION)]


def _of_equilibria(equilibria: Equilibria) -> Iterator[PossibleFixedPoint]:
    """A continuum is represented by its corners, and by the centre of each of its convex pieces."""
    for component in equilibria.components:
        corners = [tuple(chain(*vertex)) for vertex in component.vertices]
        yield from (PossibleFixedPoint(corner, True, len(corners) > 1) for corner in corners)
        for face in component.faces:
            if len(face) > 1:
                centre = tuple(sum(shares) / len(face) for shares in zip(*(corners[k] for k in face), strict=True))
                yield PossibleFixedPoint(centre, True, True)


def _candidates(game: Game, rule: Dynamics, notes: list[str]) -> tuple[list[PossibleFixedPoint], bool]:
    """The points to try, and whether they are all the equilibria, exactly."""
    if not rule.is_on_simplex:
        notes.append("The strategies are free vectors. Of a whole subspace of fixed points, only the origin is listed.")
        return [PossibleFixedPoint((Fraction(0),) * sum(game.shape))], False
    equilibria = equilibria_of(game)
    found = list(_of_equilibria(equilibria))
    if len(found) > MAX_POINTS:
        raise InputError(f"stability is limited to {MAX_POINTS} equilibria, or corners and pieces of a continuum")
    if not equilibria.complete:
        notes.append("The game may have further equilibria.")
    has_continuum = any(candidate.on_continuum for candidate in found)
    if has_continuum:
        notes.append(
            "Of a continuum of equilibria, the corners and centres are listed. Verdicts may differ between them."
        )
    if not reads(rule, "p"):
        notes.append("Rest points on the boundary that are not equilibria are left out.")
        # The point that is proved beside an irrational equilibrium is not shown to be that very one.
        are_rational = all(candidate.is_rational for candidate in found)
        return found, equilibria.complete and are_rational and not has_continuum
    notes.append("The rule reads p, which is not finite or not unique on the boundary. Only the interior was examined.")
    found = [candidate for candidate in found if 0 not in candidate.z]
    uniform = tuple(Fraction(1, count) for count in game.shape for _ in range(count))
    if all(candidate.z != uniform for candidate in found):
        found.append(PossibleFixedPoint(uniform))
    return found, False


def _enclosed(states: States, rows: np.ndarray) -> tuple[krawczyk.EnclosedOrbit, FixedPoint] | None:
    """The fixed point that is proved to lie near a state in floats."""
    orbit, rule = krawczyk.proved(states, orbits.in_balls(states, rows)), states.rule
    if orbit is None:
        return None
    extents = [spectra.of_balls(orbit.jacobian, rule.is_discrete)]
    for lead in orbit.leads:
        assert rule.regulariser
        if rule.regulariser.is_steep:
            extents.append(spectra.of_ball(ball(rest.boundary_rate(rule.regulariser)) * lead, rule.is_discrete))
        elif not (rest.drops_losers(rule) and lead < 0):
            return None
    jacobian = tuple(tuple(map(number, row)) for row in orbit.jacobian.tolist())
    off_face = tuple(number(extent.value) for extent in extents[1:] if extent.value.is_finite())
    point = FixedPoint(points_of(states, orbit)[0], jacobian=jacobian, off_face=off_face)
    return orbit, exact_points.with_extent(point, spectra.greatest(extents, rule.is_discrete), rule.is_discrete)


def _near_irrational(whole: States, candidate: PossibleFixedPoint) -> FixedPoint | None:
    ends = [Enclosure(share.lower, share.upper) if hasattr(share, "lower") else share for share in candidate.z]
    z = np.array([float(share) for share in ends])
    states = States(whole.table, whole.rule, whole.eps, np.flatnonzero(z).tolist())
    odds = np.log(z[states.free] / z[states.last[states.free]])
    if whole.eps is not None and (found := _enclosed(states, orbits.started(states, odds[None]))):
        return found[1]
    if not rests_only_at_equilibria(whole.rule):
        return None
    why = "the point is irrational" + (
        f"; give a step with {option('eps')}" if whole.eps is None else ", and was not isolated"
    )
    return exact_points.undecided(FixedPoint(states.by_player(ends), True), states, why)


def _searched(states: States, known: list[FixedPoint], seed: int) -> Iterator[FixedPoint]:
    """Further fixed points in the interior."""
    listed = [np.array([float(share) for share in chain(*point.at)]) for point in known]
    proved: list[krawczyk.EnclosedOrbit] = []
    for rows in orbits.candidates(states, 1, seed).orbits[:MAX_POINTS]:
        z = orbits.strategies(states, rows)[0]
        if any(np.abs(z - other).max() < orbits.SAME for other in listed):
            continue
        if (found := _enclosed(states, rows)) and not any(map(found[0].may_be, proved)):
            proved.append(found[0])
            yield found[1]


def fixed_points(
    game: Game, rule: Dynamics, eps: Fraction | None, seed: int = 0, progress: Progress | None = None
) -> Stability:
    """With their verdicts at the step `eps`, or without one at every step."""
    states = checked_states(game, rule, eps, "stability")
    if eps is None and not reads(rule, "eps"):
        states = States(payoffs_of(game), rule, Fraction(1))
    elif eps is None and not rule.is_discrete:
        raise InputError(f"the flow {rule} reads eps, so give it a value with {option('eps')}")
    notes: list[str] = []
    candidates, has_all_equilibria = _candidates(game, rule, notes)
    points: list[FixedPoint] = []
    without_value = 0
    with working_precision(spectra.BITS):
        for done, candidate in enumerate(candidates):
            if progress:
                progress("fixed points", done, len(candidates))
            if not candidate.is_rational:
                points += filter(None, [_near_irrational(states, candidate)])
                continue
            try:
                if point := exact_points.examine(game, rule, states.eps, candidate.z):
                    points.append(replace(point, is_nash=candidate.is_nash, on_continuum=candidate.on_continuum))
            except exact_points.NoValue:
                without_value += 1
        if rule.has_memory:
            notes.append(
                "A fixed point includes the memory, at rest. A verdict is about small changes of strategies and memory "
                "together, and the rule's first memory need not be near its rest."
            )
        complete = has_all_equilibria and rests_only_at_equilibria(rule) and len(points) == len(candidates)
        if not rests_only_at_equilibria(rule):
            can_search = states.eps is not None and states.has_explicit_stages and states.dimension > 0
            if can_search:
                points += _searched(states, list(points), seed)
                notes.append("The interior was searched for the rule's own fixed points, and a search may miss some.")
            elif states.eps is None:
                notes.append(
                    "The rule may have fixed points of its own, which move with the step: "
                    f"give one with {option('eps')}."
                )
    if without_value:
        notes.append(f"At {without_value} of the points tried the rule has no value, or is not shown to be continuous.")
    if any(point.verdict == NEUTRAL or any(steps.verdict == NEUTRAL for steps in point.ranges) for point in points):
        notes.append(NEUTRAL_NOTE)
    return Stability(game, rule, eps, tuple(points), complete, tuple(notes))
