"""The fixed points of a rule in a game: the equilibria that it keeps, exactly, and its own, in enclosures."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from verify.algebra.enclosure import Enclosure
from verify.algebra.half_planes import NEUTRAL, UNDECIDED
from verify.algebra.precision import working_precision
from verify.dynamics.assignments import ACTION
from verify.dynamics.local import krawczyk
from verify.dynamics.local.numbers import BITS
from verify.dynamics.local.rest import has_reachable_boundary
from verify.dynamics.local.states import States, payoffs_of, reads, require_map
from verify.dynamics.model import Dynamics
from verify.dynamics.softmax_form import OnLogWeights, softmax_form
from verify.errors import InputError, option
from verify.evaluation.rule_map import RuleMap
from verify.games.equilibria.listing import Equilibria, equilibria_of
from verify.games.game import Game
from verify.language import tree
from verify.methods.stability import enclosed_points, exact_points, orbits
from verify.methods.stability.absorbing import absorbing_point
from verify.methods.stability.records import FixedPoint, ReportedReal, Stability
from verify.simulation.work import Progress

MAX_ACTIONS, MAX_PROFILES, MAX_DIMENSION, MAX_POINTS = 20, 256, 60, 200
MAX_NUMBER = 10**50
#: The greatest denominator of the fractions that are tried in the place of an enclosed point.
SHORT = 1000

CHOICE_NOTE = (
    "Under a choice, the state is p itself. The origin was tried, and each equilibrium as a p. Strategies that rest "
    "while p runs off are listed only if they are pure, and the signs of p keep them."
)
HIDDEN_NOTE = (
    "Where p is given, the verdict is about small changes of that p, even those that change no strategy. Another p "
    "may give the same strategies, and another verdict."
)
NEUTRAL_NOTE = "At a neutral point the Jacobian does not decide: play may circle it, creep in or drift away."


class PossibleFixedPoint(NamedTuple):
    #: Over all actions. An irrational probability is an enclosure.
    z: tuple[Any, ...]
    is_nash: bool | None = None
    on_continuum: bool = False

    @property
    def is_rational(self) -> bool:
        return all(isinstance(share, Fraction) for share in self.z)


def as_examined(rule: Dynamics) -> tuple[Dynamics, list[str]]:
    """The rule in the form whose state is its strategies, if it has one, and a note that says so."""
    on_strategies = softmax_form(rule)
    if on_strategies is None:
        return rule, []
    lines = "; ".join((*on_strategies.memory, *on_strategies.update, *on_strategies.flow))
    return on_strategies, [f"From positive weights, the rule plays the softmax of log-weights p that follow {lines}."]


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
    origin = PossibleFixedPoint((Fraction(0),) * sum(game.shape))
    if rule.has_free_vectors:
        notes.append("The strategies are free vectors. Of a whole subspace of fixed points, only the origin is listed.")
        return [origin], False
    equilibria = equilibria_of(game)
    found = list(_of_equilibria(equilibria))
    if len(found) > MAX_POINTS:
        raise InputError(f"stability is limited to {MAX_POINTS} equilibria, or corners and pieces of a continuum")
    if not rule.is_on_simplex:
        notes.append(CHOICE_NOTE)
        return [origin, *(candidate for candidate in found if candidate.is_rational)], False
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
    examined = "points with a finite p were" if has_reachable_boundary(rule) else "the interior was"
    notes.append(f"The rule reads p, which need not be finite on the boundary. Only {examined} examined.")
    found = [candidate for candidate in found if 0 not in candidate.z]
    uniform = tuple(Fraction(1, count) for count in game.shape for _ in range(count))
    if all(candidate.z != uniform for candidate in found):
        found.append(PossibleFixedPoint(uniform))
    return found, False


def _exact(game: Game, states: States, candidate: PossibleFixedPoint) -> FixedPoint | None:
    rule = states.rule
    point = absorbing_point(states, candidate.z) if rule.hides_p and rule.is_discrete and candidate.is_nash else None
    point = point or exact_points.examine(game, rule, states.eps, candidate.z)
    if point is None or tuple(chain(*point.at)) != candidate.z:  # a choice may make other strategies of it
        return point
    return replace(point, is_nash=candidate.is_nash, on_continuum=candidate.on_continuum)


def _near_irrational(whole: States, candidate: PossibleFixedPoint) -> FixedPoint | None:
    ends = [ReportedReal(share.lower, share.upper) if isinstance(share, Enclosure) else share for share in candidate.z]
    z = np.array([float(share) for share in ends])
    states = States(whole.table, whole.rule, whole.eps, np.flatnonzero(z).tolist())
    if whole.eps is not None:
        play, odds = RuleMap(states), np.log(z[states.free] / z[states.last[states.free]])
        orbit = krawczyk.proved(play.change, orbits.started(play, odds[None]).T)
        if orbit and (point := enclosed_points.fixed_point(play, orbit)):
            return point
    if not rests_only_at_equilibria(whole.rule):
        return None
    why = "the point is irrational" + (
        f"; give a step with {option('eps')}" if whole.eps is None else ", and was not isolated"
    )
    return exact_points.undecided(FixedPoint(states.by_player(ends), True), states, why)


def _if_rational(game: Game, states: States, point: FixedPoint) -> FixedPoint | None:
    """The exact point, if short fractions in the enclosure are fixed. Only such a one can be found neutral."""
    z = []
    for share in chain(*point.at):
        z.append(Fraction(float(share)).limit_denominator(SHORT))
        if not isinstance(share, ReportedReal) or not share.lower <= z[-1] <= (share.upper or 0):
            return None
    with suppress(exact_points.NoValue):
        return None if point.state else exact_points.examine(game, states.rule, states.eps, z)
    return None


def _searched(
    game: Game, states: States, known: list[FixedPoint], seed: int, progress: Progress | None
) -> Iterator[FixedPoint]:
    """Further fixed points with a finite p."""
    play = RuleMap(states)
    listed = [np.array([float(share) for share in chain(*point.at)]) for point in known]
    proved: list[krawczyk.EnclosedOrbit] = []
    for rows in orbits.candidates(play, 1, seed, progress=progress).orbits[:MAX_POINTS]:
        z = orbits.strategies(play, rows)[0]
        if any(np.abs(z - other).max() < orbits.SAME for other in listed):
            continue
        orbit = krawczyk.proved(play.change, rows.T)
        if orbit and not any(map(orbit.may_be, proved)) and (point := enclosed_points.fixed_point(play, orbit)):
            proved.append(orbit)
            exact = _if_rational(game, states, point)
            yield replace(exact, is_nash=point.is_nash) if exact and exact.verdict != UNDECIDED else point


def fixed_points(
    game: Game, rule: Dynamics, eps: Fraction | None, seed: int = 0, progress: Progress | None = None
) -> Stability:
    """With their verdicts at the step `eps`, or without one at every step."""
    rule, notes = as_examined(rule)
    states = checked_states(game, rule, eps, "stability")
    if eps is None and not rule.reads("eps"):
        states = States(payoffs_of(game), rule, Fraction(1))
    elif eps is None and not rule.is_discrete:
        raise InputError(f"the flow {rule} reads eps, so give it a value with {option('eps')}")
    candidates, has_all_equilibria = _candidates(game, rule, notes)
    points: list[FixedPoint] = []
    without_value = 0
    with working_precision(BITS):
        for done, candidate in enumerate(candidates):
            if progress:
                progress("fixed points", done, len(candidates))
            if not candidate.is_rational:
                points += filter(None, [_near_irrational(states, candidate)])
                continue
            try:
                if point := _exact(game, states, candidate):
                    points.append(point)
            except exact_points.NoValue:
                without_value += 1
        if rule.has_memory:
            notes.append(
                "A fixed point includes the memory, at rest. A verdict is about small changes of strategies and memory "
                "together, and the rule's first memory need not be near its rest."
            )
        complete = has_all_equilibria and rests_only_at_equilibria(rule) and len(points) == len(candidates)
        if not rests_only_at_equilibria(rule):
            can_search = states.eps is not None and states.dimension > 0
            if can_search:
                points += _searched(game, states, list(points), seed, progress)
                notes.append("The rule's own fixed points were searched for, and a search may miss some.")
            elif states.eps is None:
                notes.append(
                    "The rule may have fixed points of its own, which move with the step: "
                    f"give one with {option('eps')}."
                )
    if any("p" in point.state for point in points):
        notes.append(HIDDEN_NOTE)
    if without_value:
        form = "the rule on log-weights" if isinstance(rule, OnLogWeights) else "the rule"
        notes.append(f"At {without_value} of the points tried {form} has no value, or is not shown to be continuous.")
    if any(point.verdict == NEUTRAL or any(steps.verdict == NEUTRAL for steps in point.ranges) for point in points):
        notes.append(NEUTRAL_NOTE)
    return Stability(game, rule, eps, tuple(points), complete, tuple(notes))
