"""What an orbit that Krawczyk's test has enclosed says: its strategies, the rest of its state, and its spectrum."""

import numpy as np
from flint import arb_mat

from verify.dynamics.local import krawczyk, rest, spectra
from verify.dynamics.local.formulas import ball
from verify.dynamics.local.krawczyk import JETS, EnclosedOrbit
from verify.evaluation.rule_map import RuleMap
from verify.methods.stability.exact_points import with_extent
from verify.methods.stability.records import Cycle, FixedPoint, HiddenState, Number, number


def _strategies(play: RuleMap, orbit: EnclosedOrbit) -> np.ndarray | None:
    """A column for each round. None where they have no value."""
    with np.errstate(all="ignore"):
        z = play.strategies(JETS, JETS.of(orbit.states)).value[..., 0]
    z = np.broadcast_to(z, (len(z), orbit.states.shape[1]))
    return z if all(share.is_finite() for share in z.flat) else None


def _states(play: RuleMap, orbit: EnclosedOrbit, z: np.ndarray) -> tuple[HiddenState, ...]:
    """For each round, what the strategies do not tell: the memory, and p if several give these strategies."""
    rule = play.rule
    drops_some = rest.has_reachable_boundary(rule) and not all(share > 0 for share in z[play.states.support].flat)
    states = []
    for column in orbit.states.T:
        state: dict[str, Number | tuple[Number, ...]] = {}
        for name, array in play.arrays(JETS, JETS.of(column[:, None])).items():
            if name != "p" or drops_some or rule.hides_p:
                values = array.value[..., 0, 0]
                state[name] = tuple(map(number, values)) if values.ndim else number(values.item())
        states.append(state)
    return tuple(states)


def _on_strategies(play: RuleMap, orbit: EnclosedOrbit, jacobian: arb_mat) -> arb_mat | None:
    """The Jacobian of a fixed point, with probabilities in the place of p. None if they do not determine p."""
    if not play.rule.is_on_simplex:
        return jacobian
    state = JETS.variables(orbit.states)
    coordinates = JETS.joined([play.strategies(JETS, state)[play.states.free], state[play.count :]])
    slopes = arb_mat(coordinates.slopes(play.dimension)[:, 0].tolist())
    similar = slopes * jacobian * slopes.inv(nonstop=True)
    return similar if all(entry.is_finite() for entry in similar.entries()) else None


def _is_nash(play: RuleMap, z: np.ndarray) -> bool | None:
    """Enclosures can show only that it is not: an action is played, and another of the same player pays more."""
    if not play.rule.is_on_simplex:
        return None
    u = play.states.round(JETS, JETS.of(z), {}).named("u").value[:, 0, 0]
    pairs = np.argwhere(play.states.table.mates)
    return False if any(z[a, 0] > 0 and u[a] < u[b] for a, b in pairs) else None


def fixed_point(play: RuleMap, orbit: EnclosedOrbit) -> FixedPoint | None:
    """None unless the actions off the face are shown to stay unplayed."""
    rule, z = play.rule, _strategies(play, orbit)
    if z is None:
        return None
    jacobian = krawczyk.from_start(orbit.slopes)[-1] if rule.is_discrete else orbit.slopes[0]
    extents = [spectra.of_balls(jacobian, rule.is_discrete)]
    with np.errstate(all="ignore"):
        leads = play.step(JETS, JETS.variables(orbit.states)).move.value[play.states.unused, 0, 0]
        shown = _on_strategies(play, orbit, jacobian)
    for lead in leads:
        assert rule.regulariser
        if rule.regulariser.is_steep and lead.is_finite():
            extents.append(spectra.of_ball(ball(rule.regulariser.boundary_rate) * lead, rule.is_discrete))
        elif not (rest.drops_losers(rule) and lead < 0):
            return None
    point = FixedPoint(
        play.states.by_player([number(share) for share in z[:, 0]]),
        is_nash=_is_nash(play, z),
        state=_states(play, orbit, z)[0],
        jacobian=tuple(tuple(map(number, row)) for row in (jacobian if shown is None else shown).tolist()),
        off_face=tuple(number(extent.value) for extent in extents[1:] if extent.value.is_finite()),
    )
    return with_extent(point, spectra.greatest(extents, rule.is_discrete), rule.is_discrete)


def cycle(play: RuleMap, orbit: EnclosedOrbit) -> Cycle | None:
    z = _strategies(play, orbit)
    if z is None:
        return None
    jacobian = krawczyk.from_start(orbit.slopes)[-1]
    extent = spectra.of_balls(jacobian, True)
    middle = np.array([[float(entry) for entry in row] for row in jacobian.tolist()])
    values = sorted(np.linalg.eigvals(middle), key=abs, reverse=True) if np.isfinite(middle).all() else []
    period = z.shape[1]
    return Cycle(
        points=tuple(play.states.by_player([number(share) for share in column]) for column in z.T),
        radius=number(extent.value) if extent.value.is_finite() else None,
        verdict=extent.verdict,
        multipliers=tuple((float(value.real), float(value.imag)) for value in values),
        states=_states(play, orbit, z),
        shows_in_strategies=not any(krawczyk.may_be_equal(z, np.roll(z, k, axis=1)) for k in range(1, period)),
    )
