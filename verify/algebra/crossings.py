"""The steps at which a root of a polynomial in lambda and a step meets the unit circle, or leaves it.

They are roots of polynomials in the step alone, and one rational step decides the whole range between two of them.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from flint import arb, fmpq, fmpq_mpoly, fmpq_poly

from verify.algebra.half_planes import STABLE, cayley, roots_of, verdict_of_polynomial

#: Positions among the variables. Any further ones stand for constants.
LAM, STEP = 0, 1
THROUGH_ONE, THROUGH_MINUS_ONE, COMPLEX_PAIR = "through 1", "through -1", "as a complex pair"
#: A step at which the polynomial itself may cease to hold.
GUARD = "guard"


def rows(polynomial: fmpq_mpoly) -> list[fmpq_mpoly]:
    """Its coefficients from lambda^0 up."""
    terms: list[dict[Any, fmpq]] = [{} for _ in range(polynomial.degrees()[LAM] + 1)]
    for (power, *others), c in polynomial.terms():
        terms[power][(0, *others)] = c
    return [polynomial.context().from_dict(row) for row in terms]


def from_rows(coefficients: Sequence[fmpq_mpoly]) -> fmpq_mpoly:
    context = coefficients[0].context()
    return sum((row * context.gen(LAM) ** k for k, row in enumerate(coefficients)), context.constant(0))


def mirrored(factor: fmpq_mpoly) -> list[fmpq_mpoly]:
    """The rows of the polynomial that has the imaginary axis where this one has the unit circle."""
    return rows(cayley(rows(factor), factor.context().gen(LAM)))


def in_one_variable(polynomial: fmpq_mpoly, variable: int) -> fmpq_poly:
    coefficients = [fmpq(0)] * (polynomial.degrees()[variable] + 1)
    for powers, c in polynomial.terms():
        coefficients[powers[variable]] = c
    return fmpq_poly(coefficients)


def factors_in_lambda(polynomial: fmpq_mpoly) -> list[tuple[fmpq_mpoly, int]]:
    return [(factor, int(power)) for factor, power in polynomial.factor()[1] if factor.degrees()[LAM]]


def conditions(irreducible: fmpq_mpoly) -> Iterator[tuple[fmpq_mpoly, str]]:
    """Polynomials in the step. One of them vanishes wherever the number of roots on the circle changes."""
    yield irreducible.subs({LAM: 1}), THROUGH_ONE
    yield irreducible.subs({LAM: -1}), THROUGH_MINUS_ONE
    yield rows(irreducible)[-1], GUARD
    if irreducible.degrees()[LAM] < 2:
        return
    on_axis = mirrored(irreducible)
    even, odd = from_rows(on_axis[::2]), from_rows(on_axis[1::2])
    # A pair of imaginary roots is common to both parts. With no odd part, roots leave the axis only by colliding.
    yield even.discriminant(LAM) if odd.is_zero() else even.resultant(odd, LAM), COMPLEX_PAIR


def positive_roots(irreducible: fmpq_poly) -> list[arb]:
    coefficients = irreducible.coeffs()
    if all(c * coefficients[-1] >= 0 for c in coefficients):
        return []
    return [root.real for root in roots_of(irreducible) if root.imag.is_zero() and not root.real < 0]


def between(lower: arb, upper: arb | None) -> fmpq | None:
    """A short rational, unless the balls are too wide to hold one apart."""
    if upper is None:
        return fmpq(lower.upper().fmpq().floor() + 1)
    if not lower < upper:
        return None
    low, high, scale = lower.upper().fmpq(), upper.lower().fmpq(), 1
    while low < high:
        if (candidate := fmpq((low * scale).floor() + 1, scale)) < high:
            return candidate
        scale *= 2
    return None


def first_crossing(monic: fmpq_mpoly) -> fmpq | arb | None:
    """The supremum of the steps up to which all roots lie inside the circle: 0 if none is, and None if all are."""
    steps: list[fmpq | arb] = []
    for irreducible, _ in factors_in_lambda(monic):
        for condition, _ in conditions(irreducible):
            for factor, _ in condition.factor()[1]:
                in_step = in_one_variable(factor, STEP)
                roots = positive_roots(in_step)
                steps += [-in_step[0] / in_step[1]] if roots and in_step.degree() == 1 else roots
    first = min(steps, key=lambda step: arb(step).lower(), default=None)
    sample = between(arb(0), None if first is None else arb(first))
    assert sample is not None  # flint's ball around a root has a small relative width
    is_stable = verdict_of_polynomial(in_one_variable(monic.subs({STEP: sample}), LAM), True) == STABLE
    return first if is_stable else fmpq(0)
