"""Where the roots of a rational polynomial lie against the unit circle or the imaginary axis, decided exactly."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from flint import acb, fmpq, fmpq_poly

from verify.algebra.precision import working_precision

STABLE, NEUTRAL, UNSTABLE, UNDECIDED = "stable", "neutral", "unstable", "undecided"


def worst(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=[STABLE, NEUTRAL, UNDECIDED, UNSTABLE].index, default=STABLE)


def cayley(coefficients: Sequence[Any], s: Any) -> Any:
    """The polynomial in s whose roots lie left of the imaginary axis where these lie inside the unit circle."""
    degree = len(coefficients) - 1
    return sum(c * (1 + s) ** k * (1 - s) ** (degree - k) for k, c in enumerate(coefficients))


def roots_of(polynomial: fmpq_poly) -> list[acb]:
    """In disjoint balls. flint gives a real root no imaginary part at all."""
    with_multiplicities: list[Any] = polynomial.complex_roots()
    return [root for root, _ in with_multiplicities]


def _half_plane_verdict(irreducible: fmpq_poly) -> str:
    coefficients = irreducible.coeffs()
    if len(coefficients) == 1 or coefficients[0] == 0:  # the root is at infinity, or at 0
        return NEUTRAL
    if not any(coefficients[1::2]):
        # Roots come as s and -s, so one lies to the right unless every s^2 is negative. By Descartes' rule, real roots
        # are all negative just when the coefficients have one sign.
        squares = fmpq_poly(coefficients[::2])
        are_real = all(root.imag.is_zero() for root in roots_of(squares))
        return NEUTRAL if are_real and all(c * coefficients[0] > 0 for c in squares.coeffs()) else UNSTABLE
    # It shares no root with its mirror image, so none is on the axis, and Routh's test decides.
    upper, lower = coefficients[::-2], coefficients[-2::-2]
    while lower:
        if upper[0] * lower[0] <= 0:
            return UNSTABLE
        ratio = upper[0] / lower[0]
        upper, lower = lower, [a - ratio * b for a, b in zip(upper[1:], [*lower[1:], fmpq(0)], strict=False)]
    return STABLE


def verdict_of_factor(irreducible: fmpq_poly, is_discrete: bool) -> str:
    return _half_plane_verdict(cayley(irreducible.coeffs(), fmpq_poly([0, 1])) if is_discrete else irreducible)


def verdict_of_polynomial(polynomial: fmpq_poly, is_discrete: bool) -> str:
    return worst(verdict_of_factor(factor, is_discrete) for factor, _ in polynomial.factor()[1])


class PlacedFactor(NamedTuple):
    roots: list[acb]
    times: int
    verdict: str


def placed_factors(polynomial: fmpq_poly, bits: int) -> list[PlacedFactor]:
    """Against the unit circle. Balls are far quicker than Routh's test at a high degree, and decide most factors."""
    placed = []
    for factor, times in polynomial.factor()[1]:
        coefficients, precision, verdict = factor.coeffs(), bits, UNDECIDED
        while verdict == UNDECIDED:
            with working_precision(precision):
                roots = roots_of(factor)
                if any(abs(root) > 1 for root in roots) or all(abs(root) < 1 for root in roots):
                    verdict = STABLE if all(abs(root) < 1 for root in roots) else UNSTABLE
            # An irreducible factor with a root r on the circle has the root 1/r too, so it is its own mirror image.
            is_symmetric = coefficients[::-1] in (coefficients, [-c for c in coefficients])
            if verdict == UNDECIDED and is_symmetric and verdict_of_factor(factor, True) == NEUTRAL:
                verdict = NEUTRAL
            precision *= 2
        placed.append(PlacedFactor(roots, times, verdict))
    return placed
