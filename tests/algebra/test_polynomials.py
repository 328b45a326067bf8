"""Sparse polynomials, against SymPy."""

import random
from fractions import Fraction

import pytest
import sympy

from verify.algebra.polynomials import coefficient_of, combine, degree, factors_in, substituted


def drawn(rng):
    terms = (tuple(sorted(rng.choices("abc", k=rng.randrange(4)))) for _ in range(rng.randrange(5)))
    return combine((Fraction(rng.randint(-3, 3), 2), {factors: Fraction(1)}) for factors in terms)


def in_sympy(polynomial):
    return sympy.Add(*(scale * sympy.Mul(*map(sympy.Symbol, factors)) for factors, scale in polynomial.items()))


@pytest.mark.parametrize("seed", range(20))
def test_coefficients_and_substitution(seed):
    rng, a = random.Random(seed), sympy.Symbol("a")
    polynomial, value = drawn(rng), drawn(rng)
    expected = in_sympy(polynomial)
    powers = range(degree(polynomial, "a") + 1)
    found = [in_sympy(coefficient_of(polynomial, "a", power)) for power in reversed(powers)]
    assert found == [sympy.expand(each) for each in sympy.Poly(expected, a).all_coeffs()]
    assert factors_in(polynomial) == {symbol.name for symbol in expected.free_symbols}
    assert in_sympy(substituted(polynomial, "a", value)) == sympy.expand(expected.subs(a, in_sympy(value)))
