"""A rule's quantities as SymPy's symbols, for what is derived from a rule. Reading a rule and a claim needs none."""

import sympy

from verify.algebra.polynomials import Polynomial, coefficient_of, degree

eps = sympy.Symbol("eps", positive=True)
#: An action's cumulative payoff, its payoff u, (du/dp) u, and its payoff in the round before.
p, payoff, drift, previous = sympy.symbols("p payoff drift previous", real=True)
#: One action's probability, of which a regulariser is a function.
u = sympy.Symbol("u", positive=True)

_BY_NAME = {symbol.name: symbol for symbol in (eps, p, payoff, drift, previous)}


def written_out(move: Polynomial[str]) -> sympy.Expr:
    terms = (sympy.Rational(scale) * sympy.Mul(*map(_BY_NAME.get, factors)) for factors, scale in move.items())
    return sympy.Add(*terms)


def by_powers_of_step(move: Polynomial[str]) -> sympy.Expr:
    powers = range(degree(move, eps.name) + 1)
    return sympy.Add(*(eps**power * written_out(coefficient_of(move, eps.name, power)) for power in powers))
