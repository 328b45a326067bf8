"""Polynomials in python-flint, where derivatives cost nothing, and their values in floats."""

from collections.abc import Callable, Sequence

import numpy as np
import sympy
from flint import fmpq_mpoly, fmpq_mpoly_ctx
from numpy.typing import NDArray

from verify.algebra.rationals import to_fmpq, to_fraction


def as_polynomial(expr: sympy.Expr, variables: Sequence[sympy.Symbol]) -> fmpq_mpoly:
    ring = fmpq_mpoly_ctx.get(("z", len(variables)), "lex")
    return ring.from_dict({powers: to_fmpq(c) for powers, c in sympy.Poly(expr, *variables).terms()})


def slopes(polynomial: fmpq_mpoly) -> list[fmpq_mpoly]:
    return [polynomial.derivative(k) for k in range(polynomial.context().nvars())]


def in_floats(polynomials: Sequence[fmpq_mpoly]) -> Callable[[NDArray], NDArray]:
    """The function that gives all their values at a point. A monomial that several have is computed once."""
    monomials = sorted({powers for polynomial in polynomials for powers in polynomial.monoms()})
    places = {powers: place for place, powers in enumerate(monomials)}
    coefficients = np.zeros((len(polynomials), len(monomials)))
    for row, polynomial in zip(coefficients, polynomials, strict=True):
        for powers, c in polynomial.terms():
            row[places[powers]] = to_fraction(c)
    count = polynomials[0].context().nvars()
    exponents = np.array(monomials, dtype=float).reshape(-1, count)
    return lambda z: coefficients.dot(np.multiply.reduce(z**exponents, 1))
