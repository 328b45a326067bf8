"""Polynomial conditions on real numbers, decided by z3. Solutions come back as exact algebraic numbers."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import z3

RESOURCES = 5_000_000
#: z3 does not count all its work on algebraic numbers, so a clock stands behind the resource limit.
MILLISECONDS = 20_000


class Undecided(Exception):
    """The solver gave up, which says nothing about the conditions."""


def solve(conditions: Sequence[Any], milliseconds: int = MILLISECONDS) -> z3.ModelRef | None:
    """A solution, or None when there is none."""
    solver = z3.SolverFor("QF_NRA")
    solver.set(rlimit=RESOURCES, timeout=milliseconds)
    solver.add(*conditions)
    answer = solver.check()
    if answer == z3.unknown:
        raise Undecided
    return solver.model() if answer == z3.sat else None


def polynomial(terms: Iterable[tuple[Any, Sequence[z3.ArithRef]]]) -> z3.ArithRef:
    """The sum of terms, each a rational coefficient and a list of factors."""
    return z3.Sum(z3.RealVal(0), *(z3.Product(z3.RealVal(str(c)), *factors) for c, factors in terms))


def exact(value: Any) -> Any:
    """A solver's number as a Fraction, or as a SymPy number when it is irrational."""
    if z3.is_rational_value(value):
        return Fraction(value.as_string())
    import sympy

    defining = sympy.Poly([sympy.Rational(c.as_string()) for c in reversed(value.poly())], sympy.Symbol("t"))
    roots = list(dict.fromkeys(defining.real_roots()))
    root = roots[value.index() - 1]  # z3 counts the real roots upwards from 1
    return Fraction(root.p, root.q) if root.is_Rational else root
