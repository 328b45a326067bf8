"""Sparse polynomials with rational coefficients, in factors of any type that can be sorted."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, TypeVar

Factor = TypeVar("Factor", bound=Any)
#: A sorted product of factors -> its coefficient, which is never 0.
Polynomial = dict[tuple[Factor, ...], Fraction]

#: Most coefficients are this very object, which spares the slow arithmetic of fractions.
UNIT = Fraction(1)


def constant(value: int | Fraction) -> Polynomial[Any]:
    return {(): UNIT if value == 1 else Fraction(value)} if value else {}


def unknown(factor: Factor) -> Polynomial[Factor]:
    return {(factor,): UNIT}


def _product(coefficient: Fraction, scale: int | Fraction) -> Fraction:
    return scale if coefficient is UNIT and type(scale) is Fraction else coefficient * scale


def combine(terms: Iterable[tuple[int | Fraction, Polynomial[Factor]]]) -> Polynomial[Factor]:
    """A linear combination."""
    result: Polynomial[Factor] = {}
    for scale, polynomial in terms:
        is_unscaled = scale is UNIT or scale == 1
        for monomial, coefficient in polynomial.items():
            scaled = coefficient if is_unscaled else _product(coefficient, scale)
            earlier = result.get(monomial)
            result[monomial] = scaled if earlier is None else earlier + scaled
    return {monomial: coefficient for monomial, coefficient in result.items() if coefficient}


def difference(left: Polynomial[Factor], right: Polynomial[Factor]) -> Polynomial[Factor]:
    result = dict(left)
    for monomial, coefficient in right.items():
        if monomial not in result:
            result[monomial] = -coefficient
        elif rest := result[monomial] - coefficient:
            result[monomial] = rest
        else:
            del result[monomial]
    return result


def negative(polynomial: Polynomial[Factor]) -> Polynomial[Factor]:
    return {monomial: -coefficient for monomial, coefficient in polynomial.items()}


def times(left: Polynomial[Factor], right: Polynomial[Factor]) -> Polynomial[Factor]:
    return combine((a, {tuple(sorted(p + q)): b for q, b in right.items()}) for p, a in left.items())


def degree(polynomial: Polynomial[Factor], factor: Factor) -> int:
    return max((monomial.count(factor) for monomial in polynomial), default=0)


def coefficient_of(polynomial: Polynomial[Factor], factor: Factor, power: int = 1) -> Polynomial[Factor]:
    """That of this very power of the factor, as a polynomial in the others."""
    terms = ((monomial, scale) for monomial, scale in polynomial.items() if monomial.count(factor) == power)
    return {tuple(other for other in monomial if other != factor): scale for monomial, scale in terms}


def factors_in(polynomial: Polynomial[Factor]) -> set[Factor]:
    return {factor for monomial in polynomial for factor in monomial}


def substituted(polynomial: Polynomial[Factor], factor: Factor, value: Polynomial[Factor]) -> Polynomial[Factor]:
    """By Horner's rule."""
    result: Polynomial[Factor] = {}
    for power in range(degree(polynomial, factor), -1, -1):
        result = combine([(1, times(result, value)), (1, coefficient_of(polynomial, factor, power))])
    return result
