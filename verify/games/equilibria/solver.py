"""Polynomial conditions on real numbers, decided by the solver. Solutions come back as exact algebraic numbers."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from verify.algebra import smt, solver

RESOURCES, MILLISECONDS = 5_000_000, 20_000


class Undecided(Exception):
    """The solver gave up, which says nothing about the conditions."""


def solve(
    unknowns: Sequence[str], conditions: Sequence[str], milliseconds: int = MILLISECONDS
) -> Mapping[str, Fraction | solver.Root] | None:
    """A solution, or None when there is none."""
    limits = solver.Limits(RESOURCES, milliseconds)
    answer = solver.check(smt.script(unknowns, conditions), solver.Method.POLYNOMIAL, limits, values=unknowns)
    if answer.status == solver.UNKNOWN:
        raise Undecided
    return answer.values if answer.status == solver.SAT else None


def _defining(root: solver.Root) -> Any:
    import sympy

    return sympy.Poly([sympy.Rational(c) for c in reversed(root.coefficients)], sympy.Symbol("t"))


def enclosure(root: solver.Root, width: Fraction) -> tuple[Fraction, Fraction]:
    (lower, upper), _ = sorted(_defining(root).intervals(eps=width))[root.position - 1]
    return Fraction(lower.p, lower.q), Fraction(upper.p, upper.q)


def exact(value: Fraction | solver.Root) -> Any:
    """A solver's number as a Fraction, or as a SymPy number when it is irrational."""
    if isinstance(value, Fraction):
        return value
    roots = list(dict.fromkeys(_defining(value).real_roots()))
    root = roots[value.position - 1]
    return Fraction(root.p, root.q) if root.is_Rational else root
