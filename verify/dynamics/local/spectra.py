"""Where eigenvalues lie against the unit circle, or for a flow against the imaginary axis.

A polynomial with rational coefficients is decided exactly. A matrix of balls is never found neutral.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb, arb_mat, arb_poly, ctx, fmpq_poly

from verify.algebra.half_planes import NEUTRAL, STABLE, UNDECIDED, UNSTABLE, roots_of, verdict_of_factor, worst
from verify.algebra.precision import working_precision
from verify.dynamics.local.formulas import ball
from verify.dynamics.local.numbers import ball_sign

#: Each halves the relative width of the enclosure of a radius.
SQUARINGS = 72


class SpectralReach(NamedTuple):
    """The spectral radius of some eigenvalues, or for a flow their greatest real part."""

    verdict: str
    value: arb
    exact: Any = None


def _verdict(excess: arb) -> str:
    return {1: UNSTABLE, 0: NEUTRAL, -1: STABLE}.get(ball_sign(excess), UNDECIDED)  # type: ignore[call-overload]


def greatest(extents: Sequence[SpectralReach], is_discrete: bool) -> SpectralReach:
    verdict = worst(extent.verdict for extent in extents)
    if verdict == NEUTRAL:
        return SpectralReach(NEUTRAL, arb(int(is_discrete)), sympy.Integer(int(is_discrete)))
    value = extents[0].value
    for extent in extents[1:]:
        value = value.max(extent.value)
    rivals = {extent.exact for extent in extents if not extent.value < value}
    return SpectralReach(verdict, value, rivals.pop() if len(rivals) == 1 else None)


def of_factor(irreducible: fmpq_poly, is_discrete: bool) -> SpectralReach:
    verdict = verdict_of_factor(irreducible, is_discrete)
    if irreducible.degree() <= 2:
        exact = _low_degree_extent([sympy.Rational(int(c.p), int(c.q)) for c in irreducible.coeffs()], is_discrete)
        return SpectralReach(verdict, ball(exact), exact)
    with working_precision(min(ctx.prec, 128)):
        roots = roots_of(irreducible)
    value = abs(roots[0]) if is_discrete else roots[0].real
    for root in roots[1:]:
        value = value.max(abs(root) if is_discrete else root.real)
    return SpectralReach(verdict, value)


def _low_degree_extent(coefficients: Sequence[Any], is_discrete: bool) -> Any:
    if len(coefficients) == 2:
        root = -coefficients[0] / coefficients[1]
        return abs(root) if is_discrete else root
    product, centre = coefficients[0] / coefficients[2], -coefficients[1] / coefficients[2] / 2
    if centre**2 < product:
        return sympy.sqrt(product) if is_discrete else centre
    return (abs(centre) if is_discrete else centre) + sympy.sqrt(centre**2 - product)


def of_exponent(exponent: Any, is_discrete: bool) -> SpectralReach:
    """Of the eigenvalue exp(exponent) of a map, or the eigenvalue `exponent` of a flow."""
    if exponent is sympy.S.NegativeInfinity:
        return SpectralReach(STABLE, arb(0), sympy.Integer(0))
    return of_ball(ball(exponent), is_discrete)._replace(exact=sympy.exp(exponent) if is_discrete else exponent)


def of_ball(exponent: arb, is_discrete: bool) -> SpectralReach:
    return SpectralReach(_verdict(exponent), exponent.exp() if is_discrete else exponent)


def root_radius(polynomial: arb_poly) -> arb:
    """The greatest modulus R of a root, by Graeffe's squaring, which multiple roots do not disturb.

    If M is the greatest |c[n - k] / c[n]|^(1/k), then M / n <= R <= 2 M.
    """
    degree = polynomial.degree()
    lower, upper = arb(0), arb("inf")
    for squarings in range(SQUARINGS):
        coefficients = polynomial.coeffs()
        ratios = [c / coefficients[-1] for c in coefficients[-2::-1]]
        if not all(ratio.is_finite() for ratio in ratios):
            break
        least = max(_root(ratio.abs_lower(), k).lower() for k, ratio in enumerate(ratios, 1))
        most = max(_root(ratio.abs_upper(), k).upper() for k, ratio in enumerate(ratios, 1))
        lower = max(lower, _root((least / degree).lower(), 2**squarings).lower())
        upper = min(upper, _root(2 * most, 2**squarings).upper())
        even, odd = arb_poly(coefficients[::2]), arb_poly(coefficients[1::2])
        polynomial = even * even - arb_poly([0, 1]) * odd * odd
    return lower.union(upper)


def _root(point: arb, order: int) -> arb:
    return (point.log() / order).exp() if point > 0 else arb(0)


def of_balls(matrix: arb_mat, is_discrete: bool) -> SpectralReach:
    if is_discrete:
        radius = root_radius(matrix.charpoly())
        return SpectralReach(_verdict(radius - 1), radius)
    # exp takes real parts to moduli. The scale keeps those close enough for the precision.
    scale = max(arb(1), *(entry.abs_upper() for entry in matrix.entries()))
    abscissa = root_radius((matrix / scale).exp().charpoly()).log() * scale
    return SpectralReach(_verdict(abscissa), abscissa)


def leverrier(matrix: np.ndarray, one: Any) -> list[Any]:
    """The coefficients of the characteristic polynomial, from the highest down."""
    coefficients, product = [one], matrix.copy()
    for k in range(1, len(matrix) + 1):
        coefficients.append(-sum(product.diagonal(), one - one) / k)
        if k < len(matrix):
            for position in range(len(matrix)):
                product[position, position] = product[position, position] + coefficients[-1]
            product = matrix @ product
    return coefficients
