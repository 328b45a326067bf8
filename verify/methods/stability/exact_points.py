"""Whether a point with rational coordinates is fixed, and if so its Jacobian and its spectrum.

On the boundary the Jacobian is block triangular, since the rule keeps the face. Its eigenvalues are those on the face,
and one for each action that is not played.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import sympy
from flint import arb, arb_mat, fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from verify.algebra.rationals import to_fmpq
from verify.dynamics import regularisers
from verify.dynamics.model import Dynamics
from verify.dynamics.unrolling import eps
from verify.games.game import Game
from verify.methods.stability import ranges, spectra
from verify.methods.stability.jets import Jet, Jets
from verify.methods.stability.numbers import Exact, ball, each, is_rational_in_step, simplified
from verify.methods.stability.records import NEUTRAL, UNDECIDED, FixedPoint, StepRange, number
from verify.methods.stability.states import States, Step

lam = sympy.Symbol("lambda")
#: With irrational entries, the characteristic polynomial is written out up to this dimension and these many of them.
MAX_IRRATIONAL_DIMENSION, MAX_IRRATIONALS = 6, 2
#: The greatest dimension of a Jacobian whose characteristic polynomial is written out in eps.
MAX_SYMBOLIC_DIMENSION = 24
_KILLED = sympy.S.NegativeInfinity


class NoValue(Exception):
    """The rule has no value at the point, or jumps there."""


def examine(game: Game, rule: Dynamics, step: Fraction | None, z: Sequence[Fraction]) -> FixedPoint | None:
    """None unless the point is shown to be fixed. Without a step, it must be so for all small ones."""
    support = [action for action, share in enumerate(z) if share or not rule.is_on_simplex]
    states, exact = States(game, rule, step, support), Exact()
    jets = Jets(exact)
    strategies = jets.constant(np.array(z, dtype=object))
    at_rest = _at_rest(states, exact, strategies)
    if at_rest is None:
        return None
    point = FixedPoint(states.by_player(z))
    jacobian = _jacobian(states, jets, strategies, at_rest)
    exponents = [_exponent(rule, exact, lead) for lead in at_rest.move.value[states.unused, 0, 0]]
    if any(entry.has(sympy.nan) for entry in [*jacobian.flat, *exponents]):
        return undecided(point, states, "the rule was not shown to be differentiable here")
    off_face = tuple(sympy.exp(exponent) if rule.is_discrete else exponent for exponent in exponents)
    point = replace(point, jacobian=tuple(map(tuple, jacobian)), off_face=off_face)
    polynomial = _characteristic(jacobian)
    factors = None if polynomial is None else polynomial.factor()[1]
    if factors is not None:
        point = replace(point, polynomial=sympy.Mul(*(_monic(factor) ** power for factor, power in factors)))
    distinct = None if factors is None else [factor for factor, _ in factors if factor.degrees()[0]]
    if step is None and rule.is_discrete:
        return _over_all_steps(point, states, distinct, exponents, exact)
    return _at_one_step(point, states, distinct, exponents)


def undecided(point: FixedPoint, states: States, why: str) -> FixedPoint:
    if states.eps is None and states.rule.is_discrete:
        return replace(point, ranges=(StepRange(Fraction(0), None, UNDECIDED),), note=why)
    return replace(point, verdict=UNDECIDED, note=why)


def _at_rest(states: States, exact: Exact, z: Jet) -> Step | None:
    """The round in which neither these strategies nor the memory change. An affine memory needs one Newton step."""
    jets, count = Jets(exact), len(states.free)
    coordinates = np.concatenate([z.value[states.free, :, 0], states.first_memory(jets, z)])
    for is_first_try in (True, False):
        state = jets.variables(coordinates)
        step = states.step(jets, states.strategies(jets, state), state)
        change = each(simplified, step.change.value[:, 0, 0])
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
        exact.guards |= {sympy.denom(entry) for entry in coordinates[count:].flat if is_rational_in_step(entry)}
    return None


def _jacobian(states: States, jets: Jets, z: Jet, step: Step) -> np.ndarray:
    dimension, change = states.dimension, step.change
    if states.rule.is_on_simplex:
        on_face = states.spread(jets, step.move[states.support], states.support)
        of_strategies = states.round(jets, z, {}).along(z, on_face)
        change = jets.joined([of_strategies[states.free], change[len(states.free) :]])
        if not dimension and any(entry.has(sympy.nan) for entry in on_face.slopes(1).flat):
            return np.array([[sympy.nan]])
    slopes = change.slopes(max(1, dimension))[:, 0, :dimension]
    return each(simplified, slopes + np.eye(dimension, dtype=int) if states.rule.is_discrete else slopes)


@cache
def boundary_rate(regulariser: regularisers.Regulariser) -> Any:
    """The limit c of 1 / (u h''(u)) at 0. A lead d in p multiplies a small probability by exp(c d)."""
    rate = sympy.limit(regulariser.weight / regularisers.u, regularisers.u, 0, "+")
    return rate if rate.is_Rational else sympy.nan


def _exponent(rule: Dynamics, exact: Exact, lead: Any) -> Any:
    """For an unplayed action whose p gains this lead over those played: the logarithm of its eigenvalue under a map."""
    assert rule.regulariser
    if rule.regulariser.is_steep:
        return boundary_rate(rule.regulariser) * sympy.expand_mul(lead)
    has_stages = rule.is_discrete and rule.unrolled.shifts
    # A flat regulariser takes an action that falls behind to exactly 0. At a tie its choice has a kink.
    is_killed = rule.regulariser.is_flat and not has_stages and exact.sign_of(lead) == -1
    return _KILLED if is_killed else sympy.nan


def _characteristic(jacobian: np.ndarray) -> fmpq_mpoly | None:
    """A multiple of det(lambda - J) by a polynomial in eps. None unless it is shown to have rational coefficients."""
    dimension, entries = len(jacobian), list(jacobian.flat)
    if all(entry.is_Rational for entry in entries):
        coefficients = fmpq_mat(dimension, dimension, [to_fmpq(entry) for entry in entries]).charpoly().coeffs()
        return ranges.PLANE.from_dict({(k, 0): c for k, c in enumerate(coefficients) if c})
    if dimension > (MAX_SYMBOLIC_DIMENSION if all(map(is_rational_in_step, entries)) else MAX_IRRATIONAL_DIMENSION):
        return None
    field, fractions = sympy.sfield([eps, *entries], domain=sympy.QQ)
    if field.ngens > 1 + MAX_IRRATIONALS:
        return None
    ring = fmpq_mpoly_ctx.get(("x", field.ngens))
    pairs = [
        [ring.from_dict({powers: to_fmpq(c) for powers, c in part.items()}) for part in (entry.numer, entry.denom)]
        for entry in fractions[1:]
    ]
    common = ring.constant(1)
    for _, bottom in pairs:
        common *= bottom / common.gcd(bottom)
    matrix = np.empty(len(pairs), dtype=object)
    matrix[:] = [top * (common / bottom) for top, bottom in pairs]
    scale, formulas = _to_sympy(common, field.symbols), []
    for k, coefficient in enumerate(_leverrier(matrix.reshape(dimension, dimension), ring)):
        formulas.append(simplified(_to_sympy(coefficient, field.symbols) / scale**k))
    if not all(map(is_rational_in_step, formulas)):
        return None
    top = sympy.together(sympy.Add(*(c * lam ** (dimension - k) for k, c in enumerate(formulas)))).as_numer_denom()[0]
    return ranges.PLANE.from_dict({powers: to_fmpq(c) for powers, c in sympy.Poly(top, lam, eps).terms()})


def _leverrier(matrix: np.ndarray, ring: Any) -> list[Any]:
    """The coefficients of the characteristic polynomial, from the highest down."""
    coefficients, product = [ring.constant(1)], matrix.copy()
    for k in range(1, len(matrix) + 1):
        coefficients.append(-sum(product.diagonal()) / k)
        for position in range(len(matrix)):
            product[position, position] = product[position, position] + coefficients[-1]
        product = matrix @ product
    return coefficients


def _to_sympy(polynomial: fmpq_mpoly, symbols: Sequence[Any]) -> Any:
    terms = []
    for powers, c in polynomial.terms():
        monomial = sympy.Mul(*(symbol ** int(power) for symbol, power in zip(symbols, powers, strict=True)))
        terms.append(sympy.Rational(int(c.p), int(c.q)) * monomial)
    return sympy.Add(*terms)


def _monic(factor: fmpq_mpoly) -> Any:
    coefficients = sympy.Poly(_to_sympy(factor, (lam, eps)), lam).all_coeffs()
    return sympy.Add(*(simplified(c / coefficients[0]) * lam**k for k, c in enumerate(coefficients[::-1])))


def _at_one_step(
    point: FixedPoint, states: States, factors: Sequence[fmpq_mpoly] | None, exponents: Sequence[Any]
) -> FixedPoint:
    is_discrete = states.rule.is_discrete
    extents = [spectra.of_exponent(exponent, is_discrete) for exponent in exponents if exponent != _KILLED]
    is_still = [exponent == 0 for exponent in exponents if exponent != _KILLED]
    if factors is None:
        known: dict[Any, arb] = {}
        balls = arb_mat([[ball(entry, known) for entry in row] for row in point.jacobian or ()])
        extents.append(spectra.of_balls(balls, is_discrete))
        is_still.append(False)
    for factor in factors or ():
        polynomial = fmpq_poly([row(fmpq(0)) for row in ranges.in_step(factor)])
        extents.append(spectra.of_factor(polynomial, is_discrete))
        is_still.append(polynomial(int(is_discrete)) == 0)
    if not extents:  # every other strategy is left in finite time
        return replace(point, verdict=spectra.worst([]), radius=Fraction(0) if is_discrete else None)
    point = with_extent(point, spectra.greatest(extents, is_discrete), is_discrete)
    moving = [extent.verdict for extent, still in zip(extents, is_still, strict=True) if not still]
    return (
        replace(point, across=spectra.worst(moving)) if point.verdict == NEUTRAL and any(is_still) and moving else point
    )


def with_extent(point: FixedPoint, extent: spectra.Extent, is_discrete: bool) -> FixedPoint:
    value = number(extent.value, extent.exact) if extent.value.is_finite() else None
    if extent.verdict == UNDECIDED:
        edge = "the radius from 1" if is_discrete else "the real part from 0"
        point = replace(point, note=f"the numbers here are not known exactly, and enclosures do not separate {edge}")
    if is_discrete:
        return replace(point, verdict=extent.verdict, radius=value)
    return replace(point, verdict=extent.verdict, abscissa=value)


def _over_all_steps(
    point: FixedPoint, states: States, factors: list[fmpq_mpoly] | None, exponents: Sequence[Any], exact: Exact
) -> FixedPoint:
    rational_exponents, further = [], []
    for exponent in exponents:
        eigenvalue = simplified(sympy.exp(exponent))
        if is_rational_in_step(eigenvalue):
            top, bottom = eigenvalue.as_numer_denom()
            terms = sympy.Poly(bottom * lam - top, lam, eps).terms()
            further.append(ranges.PLANE.from_dict({powers: to_fmpq(c) for powers, c in terms}))
        elif is_rational_in_step(exponent):
            rational_exponents.append(simplified(exponent))
        else:
            return undecided(point, states, "an eigenvalue is not a simple formula in eps; give a step with --eps")
    if factors is None or any(max(factor.degrees()) > ranges.MAX_DEGREE for factor in factors):
        why = f"the polynomial has irrational coefficients, or a factor of degree above {ranges.MAX_DEGREE}"
        return undecided(point, states, f"{why}; give a step with --eps")
    guards_end_values = states.rule.has_no_kink and _KILLED not in exponents
    found = ranges.step_ranges([*factors, *further], rational_exponents, exact.guards, guards_end_values)
    point = replace(point, ranges=tuple(found), eps_max=ranges.greatest_stable_step(found))
    is_one_formula = not exponents and found[-1].verdict != UNDECIDED
    return replace(point, radius_formula=_radius_formula(factors)) if is_one_formula else point


def _radius_formula(factors: Sequence[fmpq_mpoly]) -> Any:
    """For one real eigenvalue, or one pair that is complex at every step, beside any zeros."""
    monics = [monic for monic in map(_monic, factors) if monic != lam]
    if len(monics) != 1:
        return None
    match sympy.Poly(monics[0], lam).all_coeffs():
        case [_, constant]:
            return abs(constant)
        case [_, linear, constant] if sympy.factor(linear**2 - 4 * constant).is_nonpositive:
            return sympy.sqrt(constant)
    return None
