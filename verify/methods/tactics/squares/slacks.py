"""A problem with no sums, in the coordinates of its linear premises.

Their cone or simplex becomes an orthant. What vanishes on its faces then shows in the exponents, where it is removed
exactly, and need not be found in floats.
"""

from dataclasses import replace
from fractions import Fraction

from flint import fmpq, fmpq_mat

from verify.algebra.polynomials import combine, constant, times
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.kernel.monomials import Monomial, Poly
from verify.methods.tactics.squares.problem import Problem


def in_slacks(problem: Problem) -> Problem:
    """The same problem, if the premises are no coordinates or are the variables themselves."""
    linear = [own for own in problem.inequalities if problem.top_degree(own.poly) == 1 and not own.parameters]
    if problem.has_sums or problem.outer or all(len(premise.poly) == 1 for premise in linear):
        return problem
    old = sorted({(), *(monomial for premise in linear for monomial in premise.poly)})
    rows = [[to_fmpq(premise.poly.get(monomial, Fraction(0))) for monomial in old] for premise in linear]
    if fmpq_mat(rows).rank() < len(rows):
        return problem
    new = [problem.forms.named(premise.quantity) for premise in linear]
    for monomial in old:  # the coordinates that the premises leave free stay
        unit = [fmpq(int(monomial == other)) for other in old]
        if fmpq_mat([*rows, unit]).rank() > len(rows):
            rows, new = [*rows, unit], [*new, {monomial: Fraction(1)}]
    inverse = fmpq_mat(rows).inv().tolist()
    meanings = {
        monomial: combine(zip(map(to_fraction, row), new, strict=True))
        for monomial, row in zip(old, inverse, strict=True)
    }
    if min(meanings[()].values()) < 0:
        return problem

    def substituted(poly: Poly) -> Poly:
        """On a simplex, 1 is a sum of the slacks, by which every term is brought to one degree."""
        degree = max(map(len, poly), default=0)
        return combine((scale, product(monomial, degree)) for monomial, scale in poly.items())

    def product(monomial: Monomial, degree: int) -> Poly:
        result = constant(1)
        for factor in [*((part,) for part in monomial), *[()] * (degree - len(monomial))]:
            meaning = meanings.get(factor, {factor: Fraction(1)})
            problem.forms.budget.spend(5 * len(result) * len(meaning))
            result = times(result, meaning)
        return result

    premises = [replace(own, poly=substituted(own.poly)) for own in (*problem.inequalities, *problem.equations)]
    return replace(problem, goal=substituted(problem.goal)).with_premises([own for own in premises if own.poly])
