"""Formulas in eps as the numbers of a round, for what is to be exact at every step size."""

import math
from functools import reduce
from operator import mul
from typing import Any

import numpy as np
import sympy
from flint import arb

from verify.algebra.effort import spend
from verify.algebra.rationals import to_fmpq
from verify.dynamics.local.numbers import Scalars, ball_sign, each
from verify.dynamics.symbols import eps

#: Units of effort for SymPy to cancel a formula: for each radical in it, and for each other node.
RADICAL_WORK, NODE_WORK = 10_000, 200


def ball(formula: Any, known: dict[Any, arb] | None = None) -> arb:
    """An enclosure of a SymPy number. `known` holds the values of its symbols, and gains those of its parts."""
    known = {} if known is None else known
    if formula not in known:
        args = [ball(arg, known) for arg in formula.args]
        if formula.is_Rational:
            known[formula] = arb(to_fmpq(formula))
        elif formula.is_Add:
            known[formula] = sum(args, arb(0))
        elif formula.is_Mul:
            known[formula] = reduce(mul, args)
        elif formula.is_Pow:
            known[formula] = args[0] ** args[1]
        elif formula.func in (sympy.exp, sympy.log):
            known[formula] = args[0].exp() if formula.func is sympy.exp else args[0].log()
        else:
            known[formula] = arb(1).exp() if formula is sympy.E else arb("nan")
    return known[formula]


def simplified(formula: Any) -> Any:
    if formula.is_Atom:
        return formula
    for part in sympy.preorder_traversal(formula):
        spend(RADICAL_WORK if part.is_Pow and not part.exp.is_Integer else NODE_WORK)
    return sympy.cancel(formula)


def is_rational_in_step(formula: Any) -> bool:
    """Whether it is a ratio of polynomials in eps with rational coefficients."""
    if formula.is_Pow:
        return formula.exp.is_Integer and is_rational_in_step(formula.base)
    if formula.is_Add or formula.is_Mul:
        return all(map(is_rational_in_step, formula.args))
    return bool(formula.is_Rational or formula == eps)


class FormulasInStep(Scalars):
    """A formula in eps has its sign for small steps, so a result holds up to the first positive root of `guards`."""

    nan = sympy.nan

    def __init__(self) -> None:
        self.guards: set[Any] = set()
        self._radicals: dict[Any, Any] = {}

    def written(self, formula: Any) -> Any:
        """While a round runs each radical is a symbol, since SymPy would merge their products into new radicals."""
        return formula.xreplace({symbol: radical for radical, symbol in self._radicals.items()})

    def value_of(self, formula: Any) -> Any:
        return simplified(self.written(simplified(formula)))

    def lift(self, rationals: Any) -> np.ndarray:
        return each(lambda value: sympy.Rational(int(value.numerator), int(value.denominator)), rationals)

    def sign(self, values: np.ndarray) -> np.ndarray:
        return each(self.sign_of, values).astype(float)

    def sign_of(self, formula: Any) -> float:
        formula = self.value_of(formula)
        if not formula.free_symbols:
            return ball_sign(ball(formula))
        if not is_rational_in_step(formula):
            return 1 if formula.is_positive else -1 if formula.is_negative else math.nan
        top, bottom = formula.as_numer_denom()
        self.guards |= {top, bottom}
        return float(sympy.sign(sympy.Poly(top * bottom, eps).EC()))

    def exp(self, values: np.ndarray) -> np.ndarray:
        return each(self._exp, values)

    def _exp(self, formula: Any) -> Any:
        value = sympy.exp(sympy.expand_mul(self.written(formula)))
        if value.is_Atom or value.free_symbols or value.has(sympy.exp, sympy.log):
            return value
        scale, radical = value.as_coeff_Mul()
        return scale * self._radicals.setdefault(radical, sympy.Dummy(positive=True))

    def log(self, positives: np.ndarray) -> np.ndarray:
        return each(lambda value: sympy.log(self.value_of(value)), positives)
