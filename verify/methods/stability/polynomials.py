"""Characteristic polynomials in lambda and eps, and their irreducible factors.

An irrational constant is one more variable. What holds for all its values holds for the true one, and the rest is
decided in balls.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy
from flint import acb_poly, arb, arb_mat, arb_poly, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from verify.algebra import crossings
from verify.algebra.crossings import LAM, STEP, factors_in_lambda, from_rows, in_one_variable
from verify.algebra.half_planes import NEUTRAL, UNDECIDED
from verify.algebra.rationals import to_fmpq
from verify.dynamics.local import spectra
from verify.dynamics.local.formulas import FormulasInStep, ball, is_rational_in_step, simplified
from verify.dynamics.local.numbers import BITS
from verify.dynamics.symbols import eps

lam = sympy.Symbol("lambda")
#: The greatest dimension of a Jacobian with irrational constants, which share it, and without them the most steps at
#: which the characteristic polynomial is evaluated.
MAX_DIMENSION, MAX_STEPS = 24, 150
#: A longer factor is not searched for irrational constants that cancel.
MAX_SIMPLIFIED_TERMS = 60


class Ring:
    def __init__(self, constants: Sequence[Any] = ()) -> None:
        self.symbols = (lam, eps, *constants)
        self.context = fmpq_mpoly_ctx.get(("x", len(self.symbols)))
        self._balls = [ball(constant) for constant in constants]

    def from_sympy(self, rational: Any) -> fmpq_mpoly:
        zeros = (0,) * len(self._balls)
        terms = sympy.Poly(rational, lam, eps).terms()
        return self.context.from_dict({(*powers, *zeros): to_fmpq(c) for powers, c in terms})

    def to_sympy(self, polynomial: fmpq_mpoly) -> Any:
        terms = []
        for powers, c in polynomial.terms():
            monomial = sympy.Mul(*(symbol ** int(power) for symbol, power in zip(self.symbols, powers, strict=True)))
            terms.append(sympy.Rational(int(c.p), int(c.q)) * monomial)
        return sympy.Add(*terms)

    def monic(self, factor: fmpq_mpoly) -> Any:
        rows = [self.to_sympy(row) for row in crossings.rows(factor)]
        return sympy.Add(*(simplified(row / rows[-1]) * lam**k for k, row in enumerate(rows)))

    def enclosed(self, polynomial: fmpq_mpoly, variable: int, other: Any = 0) -> list[arb]:
        """Its coefficients in lambda or in eps, from the lowest up, at this value of the other."""
        coefficients = [arb(0)] * (polynomial.degrees()[variable] + 1)
        for powers, c in polynomial.terms():
            term = arb(c)
            for value, power in zip([arb(other), *self._balls], [powers[1 - variable], *powers[2:]], strict=True):
                term *= value ** int(power) if power else 1
            coefficients[powers[variable]] += term
        return coefficients

    def extent(self, factor: fmpq_mpoly, is_discrete: bool) -> spectra.SpectralReach:
        """Of the roots of an irreducible factor without eps."""
        if is_rational(factor):
            return spectra.of_factor(in_one_variable(factor, LAM), is_discrete)
        *lower, leading = self.enclosed(factor, LAM)
        if not abs(leading) > 0:
            return spectra.SpectralReach(UNDECIDED, arb("nan"))
        rows = crossings.mirrored(factor) if is_discrete else crossings.rows(factor)
        if len(rows) == len(lower) + 1 and all(row.is_zero() for row in rows[1::2]):
            squares = real_roots(self.enclosed(from_rows(rows[::2]), LAM))
            if squares and 2 * len(squares) == len(lower) and all(square < 0 for square in squares):
                return spectra.SpectralReach(NEUTRAL, arb(int(is_discrete)), sympy.Integer(int(is_discrete)))
        companion = np.eye(len(lower), k=1, dtype=int).tolist()
        companion[-1] = [-c / leading for c in lower]
        return spectra.of_balls(arb_mat(companion), is_discrete)


def is_rational(polynomial: fmpq_mpoly) -> bool:
    return not any(degree > 0 for degree in polynomial.degrees()[2:])


def real_roots(coefficients: Sequence[arb]) -> list[arb] | None:
    """All of them, each simple and shown by a change of sign. None if the balls do not allow that."""
    if not abs(coefficients[-1]) > 0:
        return None
    width, polynomial = arb(2) ** -200, arb_poly(list(coefficients))
    try:
        roots = acb_poly(list(coefficients)).roots(tol=width / 4, maxprec=BITS)
    except ValueError:
        return None
    found: list[arb] = []
    for root in roots:
        if not root.imag.contains(0):
            continue
        low, high = (root.real - width).lower(), (root.real + width).upper()
        if not polynomial(low) * polynomial(high) < 0 or any(low.union(high).overlaps(other) for other in found):
            return None
        found.append(low.union(high))
    return found


def characteristic(jacobian: np.ndarray, exact: FormulasInStep) -> tuple[Ring, list[tuple[fmpq_mpoly, int]] | None]:
    """The factors of det(lambda - J), with their powers. None past the limits, or if J is not rational in eps."""
    dimension, entries = len(jacobian), list(jacobian.flat)
    if all(entry.is_Rational for entry in entries):
        ring = Ring()
        coefficients = fmpq_mat(dimension, dimension, [to_fmpq(entry) for entry in entries]).charpoly().coeffs()
        return ring, factors_in_lambda(from_rows([ring.context.constant(c) for c in coefficients]))
    field, fractions = sympy.sfield([eps, *entries], domain=sympy.QQ)
    order = sorted(range(field.ngens), key=lambda position: field.symbols[position] != eps)
    constants = [exact.written(field.symbols[position]) for position in order[1:]]
    if dimension * len(constants) > MAX_DIMENSION or any(constant.free_symbols for constant in constants):
        return Ring(), None
    ring = Ring(constants)

    def converted(part: Any) -> fmpq_mpoly:
        return ring.context.from_dict({(0, *(powers[k] for k in order)): to_fmpq(c) for powers, c in part.items()})

    pairs = [(converted(entry.numer), converted(entry.denom)) for entry in fractions[1:]]
    common = ring.context.constant(1)
    for _, bottom in pairs:
        common *= bottom / common.gcd(bottom)
    matrix = np.empty(len(pairs), dtype=object)
    for position, (top, bottom) in enumerate(pairs):
        matrix[position] = top * (common / bottom)
    square = matrix.reshape(dimension, dimension)
    scaled = None if constants else _interpolated(ring, square)
    if scaled is None and dimension > MAX_DIMENSION:
        return Ring(), None
    scaled = scaled or spectra.leverrier(square, ring.context.constant(1))
    factors = []
    for factor, power in factors_in_lambda(from_rows([c * common**k for k, c in enumerate(scaled[::-1])])):
        factors += [(part, power * more) for part, more in _without_constants(ring, factor)]
    return ring, factors


def _interpolated(ring: Ring, matrix: np.ndarray) -> list[fmpq_mpoly] | None:
    """The characteristic polynomial of a matrix of polynomials in eps, highest first, by interpolation."""
    rows = [[in_one_variable(entry, STEP) for entry in row] for row in matrix]
    steps = range(1 + sum(max(0, *(entry.degree() for entry in row)) for row in rows))
    if len(steps) > MAX_STEPS:
        return None
    values = [fmpq_mat([[entry(step) for entry in row] for row in rows]).charpoly().coeffs()[::-1] for step in steps]
    powers = fmpq_mat([[step**power for power in steps] for step in steps])
    columns = powers.solve(fmpq_mat(values)).transpose().tolist()
    return [ring.context.from_dict({(0, power): c for power, c in enumerate(column) if c}) for column in columns]


def _without_constants(ring: Ring, factor: fmpq_mpoly) -> list[tuple[fmpq_mpoly, int]]:
    """Its factors anew if the constants cancel at their true values, as the square of a square root does."""
    if is_rational(factor) or len(factor) > MAX_SIMPLIFIED_TERMS:
        return [(factor, 1)]
    monic = ring.monic(factor)
    if not all(map(is_rational_in_step, _coefficients(monic))):
        return [(factor, 1)]
    return factors_in_lambda(ring.from_sympy(sympy.together(monic).as_numer_denom()[0]))


def _coefficients(monic: Any) -> list[Any]:
    return sympy.Poly(monic, lam).all_coeffs()


def radius_formula(ring: Ring, factors: Sequence[fmpq_mpoly]) -> Any:
    """For one real eigenvalue, or one pair that is complex at every step, beside any zeros. Otherwise None."""
    others = [factor for factor in factors if factor != ring.context.gen(LAM)]
    if len(others) != 1 or not is_rational(others[0]) or others[0].degrees()[LAM] > 2:
        return None
    match _coefficients(ring.monic(others[0])):
        case [_, constant]:
            return abs(constant)
        case [_, linear, constant] if sympy.factor(linear**2 - 4 * constant).is_nonpositive:
            return sympy.sqrt(constant)
    return None
