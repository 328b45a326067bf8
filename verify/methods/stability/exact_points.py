"""Whether a point with rational coordinates is fixed, and if so its Jacobian and its spectrum."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import arb, arb_mat, fmpq_mpoly

from verify.algebra.half_planes import NEUTRAL, STABLE, UNDECIDED, UNSTABLE, worst
from verify.dynamics.local import spectra
from verify.dynamics.local.formulas import FormulasInStep, ball, is_rational_in_step, simplified
from verify.dynamics.local.jets import Jet, Jets
from verify.dynamics.local.numbers import each
from verify.dynamics.local.rest import drops_losers, has_reachable_boundary, keeps_face, linearised
from verify.dynamics.local.states import States, Transition, payoffs_of
from verify.dynamics.model import Dynamics
from verify.errors import option
from verify.games.game import Game
from verify.methods.stability import polynomials, ranges
from verify.methods.stability.polynomials import Ring, lam
from verify.methods.stability.records import FixedPoint, VerdictRange, number

_KILLED = sympy.S.NegativeInfinity


class NoValue(Exception):
    """The rule has no value at the point, or jumps there."""


def examine(game: Game, rule: Dynamics, step: Fraction | None, z: Sequence[Fraction]) -> FixedPoint | None:
    """None unless the point is shown to be fixed. Without a step, it must be so for all small ones.

    Under a choice, `z` stands for p.
    """
    support = [action for action, share in enumerate(z) if share or not rule.is_on_simplex]
    states, exact = States(payoffs_of(game), rule, step, support), FormulasInStep()
    jets = Jets(exact)
    strategies = jets.constant(np.array(z, dtype=object))
    at_rest = _at_rest(states, exact, strategies)
    if at_rest is None:
        return None
    point = _chosen_at(states, exact, z) if rule.hides_p else FixedPoint(states.by_player(z))
    rest = linearised(states, jets, strategies, at_rest.change, at_rest.move)
    # A sign is asked only where it matters, since it limits the steps for which the result holds.
    if has_reachable_boundary(rule) and (keeps_face(rule, exact.sign(rest.leads)) <= 0).any():
        return None
    jacobian = each(simplified, rest.jacobian[:, 0])
    exponents = [_exponent(rule, exact, exact.written(lead)) for lead in rest.leads[:, 0]]
    if any(entry.has(sympy.nan) for entry in [*jacobian.flat, *rest.slopes.flat, *exponents]):
        return undecided(point, states, "the rule was not shown to be differentiable here")
    off_face = tuple(sympy.exp(exponent) if rule.is_discrete else exponent for exponent in exponents)
    point = replace(point, jacobian=tuple(map(tuple, each(exact.written, jacobian))), off_face=off_face)
    ring, powers = polynomials.characteristic(jacobian, exact)
    factors = None if powers is None else list({str(factor): factor for factor, _ in powers}.values())
    if powers is not None and all(polynomials.is_rational(factor) for factor, _ in powers):
        point = replace(point, polynomial=sympy.Mul(*(ring.monic(factor) ** power for factor, power in powers)))
    if step is not None or not rule.is_discrete:
        return _at_one_step(point, rule.is_discrete, ring, factors, exponents)
    if factors is None or any(math.prod(factor.degrees()[:2]) > ranges.MAX_DEGREES for factor in factors):
        why = "the characteristic polynomial is too large, or not rational in eps"
        return undecided(point, states, f"{why}; give a step with {option('eps')}")
    return _over_all_steps(point, states, ring, factors, exponents, exact)


def _chosen_at(states: States, exact: FormulasInStep, p: Sequence[Fraction]) -> FixedPoint:
    jets = Jets(exact)
    chosen = states.round(jets, jets.constant(np.array(p, dtype=object)), {}).named("z")
    shares = each(exact.value_of, chosen.value[:, 0, 0])
    if not all(ball(share).is_finite() for share in shares):  # one that reads eps has no value without a step
        raise NoValue
    return FixedPoint(states.by_player([number(ball(share), share) for share in shares]), state={"p": tuple(p)})


def undecided(point: FixedPoint, states: States, why: str) -> FixedPoint:
    if states.eps is None and states.rule.is_discrete:
        point = replace(point, ranges=(VerdictRange(Fraction(0), None, UNDECIDED),), note=why)
        return _with_known_limit(point, states)
    return replace(point, verdict=UNDECIDED, note=why)


def _with_known_limit(point: FixedPoint, states: States) -> FixedPoint:
    """Under plain FTRL no player's move depends on their own strategy. So where several players mix at all, the
    Jacobian on the face has ones on its diagonal, the eigenvalues have the mean 1, and no step is stable.
    """
    ftrl = states.rule.ftrl
    if ftrl and not ftrl.optimism and len(states.table.players) > 1 and len(states.free):
        return replace(point, eps_max=Fraction(0))
    return point


def _at_rest(states: States, exact: FormulasInStep, z: Jet) -> Transition | None:
    """The round in which neither these strategies nor the memory change. An affine memory needs one Newton step."""
    jets, count = Jets(exact), len(states.free)
    coordinates = np.concatenate([z.value[states.free, :, 0], states.first_memory(jets, z)])
    for is_first_try in (True, False):
        state = jets.variables(coordinates)
        step = states.changes(jets, states.strategies(jets, state), state)
        change = each(exact.value_of, step.change.value[:, 0, 0])
        if any(entry.has(sympy.nan) for entry in [*change, *step.move.value.flat]):
            raise NoValue
        if all(entry == 0 for entry in change):
            return step
        if not is_first_try or all(entry == 0 for entry in change[count:]):
            break
        slopes = sympy.Matrix(each(simplified, step.change.slopes(states.dimension)[count:, 0, count:]))
        if slopes.has(sympy.nan):
            raise NoValue
        try:
            correction = slopes.LUsolve(sympy.Matrix(change[count:]), iszerofunc=lambda entry: simplified(entry) == 0)
        except ValueError:  # singular
            break
        coordinates[count:] = each(simplified, coordinates[count:] - np.array(correction))
        # The guards so far belong to the first memory, which the fixed point does not have.
        exact.guards = {sympy.denom(entry) for entry in coordinates[count:].flat if is_rational_in_step(entry)}
    return None


def _exponent(rule: Dynamics, exact: FormulasInStep, lead: Any) -> Any:
    """For an unplayed action whose p gains this lead over those played: the logarithm of its eigenvalue under a map."""
    assert rule.regulariser
    if rule.regulariser.is_steep:
        return rule.regulariser.boundary_rate * sympy.expand_mul(lead)
    return _KILLED if drops_losers(rule) and exact.sign_of(lead) == -1 else sympy.nan  # a tie is a kink


def _at_one_step(
    point: FixedPoint, is_discrete: bool, ring: Ring, factors: Sequence[fmpq_mpoly] | None, exponents: Sequence[Any]
) -> FixedPoint:
    extents = [spectra.of_exponent(exponent, is_discrete) for exponent in exponents if exponent not in (_KILLED, 0)]
    if factors is None:
        known: dict[Any, arb] = {}
        balls = arb_mat([[ball(entry, known) for entry in row] for row in point.jacobian or ()])
        extents.append(spectra.of_balls(balls, is_discrete))
    still = ring.from_sympy(lam - int(is_discrete))
    extents += [ring.extent(factor, is_discrete) for factor in factors or () if factor != still]
    if 0 in exponents or still in (factors or ()):
        across = worst(extent.verdict for extent in extents)
        point = replace(point, across=across) if extents and across != UNSTABLE else point
        extents.append(spectra.of_exponent(sympy.Integer(0), is_discrete))
    if not extents:  # every other strategy is left in finite time
        return replace(point, verdict=STABLE, radius=Fraction(0) if is_discrete else None)
    return with_extent(point, spectra.greatest(extents, is_discrete), is_discrete)


def with_extent(point: FixedPoint, extent: spectra.SpectralReach, is_discrete: bool) -> FixedPoint:
    value = number(extent.value, extent.exact) if extent.value.is_finite() else None
    if extent.verdict == UNDECIDED:
        edge = "the radius from 1" if is_discrete else "the real part from 0"
        point = replace(point, note=f"the numbers here are not known exactly, and enclosures do not separate {edge}")
    if is_discrete:
        return replace(point, verdict=extent.verdict, radius=value)
    return replace(point, verdict=extent.verdict, abscissa=value)


def _over_all_steps(
    point: FixedPoint,
    states: States,
    ring: Ring,
    factors: list[fmpq_mpoly],
    exponents: Sequence[Any],
    exact: FormulasInStep,
) -> FixedPoint:
    spectrum = ranges.Spectrum(ring, list(factors), [])
    for exponent in exponents:
        eigenvalue = simplified(sympy.exp(exponent))
        if is_rational_in_step(eigenvalue):
            top, bottom = eigenvalue.as_numer_denom()
            spectrum.factors.append(ring.from_sympy(bottom * lam - top))
        elif is_rational_in_step(exponent):
            spectrum.exponents.append(simplified(exponent))
        else:
            return undecided(
                point, states, f"an eigenvalue is not a simple formula in eps; give a step with {option('eps')}"
            )
    guards_end_values = states.rule.needs_every_sign and _KILLED not in exponents
    found = ranges.step_ranges(spectrum, exact.guards, guards_end_values)
    point = replace(point, ranges=tuple(found), eps_max=ranges.greatest_stable_step(found))
    if point.eps_max == UNDECIDED:
        why = "enclosures do not settle the small steps"
        if found[0].verdict == STABLE:
            why = "a formula of the rule may change or have a pole where the stable range ends"
        point = _with_known_limit(replace(point, note=f"{why}; give a step with {option('eps')}"), states)
    moving = [factor for factor in spectrum.factors if factor != ring.from_sympy(lam - 1)]
    if found[0].verdict == NEUTRAL and (moving or spectrum.exponents) and moving != spectrum.factors:
        across = ranges.step_ranges(spectrum._replace(factors=moving), exact.guards, guards_end_values)
        point = replace(point, ranges_across=tuple(across))
    is_one_formula = not exponents and found[-1].verdict != UNDECIDED
    return replace(point, radius_formula=polynomials.radius_formula(ring, factors)) if is_one_formula else point
