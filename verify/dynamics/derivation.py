"""The Jacobian of a rule and its determinant in powers of eps, derived in SymPy from the rule alone.

Throughout, u is the payoff field, R = du/dp, Rdot is the derivative of R along u, and K = tr Rdot.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sympy
from sympy.polys.matrices import DomainMatrix

from verify.dynamics import regularisers, schemes
from verify.dynamics.closed_form import payoff_names, strategy_names
from verify.dynamics.rules import Rule
from verify.dynamics.schemes import eps
from verify.games.game import ONE_POPULATION, ZERO_SUM

R, Rdot = sympy.symbols("R Rdot", commutative=False)
trace_R, trace_R2, K = map(sympy.Symbol, ("tr(R)", "tr(R^2)", "K"))


def choice_entry(same: Any, w_j: Any, w_k: Any, rho: Any) -> Any:
    """dx_j/dp_k, over any ring, where `same` is 1 for j = k and 0 otherwise, w = 1/h''(x) and rho = 1/sum(w)."""
    return w_j * (same - w_k * rho)


def payoff_map(kind: str, matrices: Sequence[Sequence[Sequence[Any]]]) -> list[list[Any]]:
    """The matrix G with u = G z, where z lists every player's probabilities. `matrices` holds A, or A and B."""
    A = [list(row) for row in matrices[0]]
    if kind == ONE_POPULATION:
        return A
    zero, sign = A[0][0] * 0, -1 if kind == ZERO_SUM else 1
    columns = zip(*(A if kind == ZERO_SUM else matrices[-1]), strict=True)
    return [[zero] * len(A) + row for row in A] + [[sign * b for b in row] + [zero] * len(A[0]) for row in columns]


def jacobian(rule: Rule, kind: str, shape: Sequence[int]) -> sympy.Matrix:
    """J in the symbols x_j, y_k, A_j_k and B_j_k, by differentiating the rule's update. For entropy, on the simplex.

    For a rule with memory this is exact through eps^2, from the second update on.
    """
    players = [sympy.symbols(names) for names in strategy_names(shape)]
    z = sympy.Matrix([x for player in players for x in player])
    blocks = []
    for player in players:
        w = [rule.regulariser.weight.subs(regularisers.u, x) for x in player]
        rho = 1 if rule.regulariser.is_entropy else 1 / sum(w)
        blocks.append([[choice_entry(int(j == k), a, b, rho) for k, b in enumerate(w)] for j, a in enumerate(w)])
    dz_dp = sympy.diag(*map(sympy.Matrix, blocks))
    payoff = sympy.Matrix(payoff_map(kind, [[sympy.symbols(row) for row in M] for M in payoff_names(kind, shape)])) * z
    drift = payoff.jacobian(z) * dz_dp * payoff
    step = rule.scheme.settled - schemes.p
    steps = [step.xreplace({schemes.payoff: a, schemes.drift: b}) for a, b in zip(payoff, drift, strict=True)]
    return sympy.eye(len(z)) + sympy.Matrix(steps).jacobian(z) * dz_dp


def coefficients(J: sympy.Matrix) -> list[sympy.Expr]:
    """det J from eps^0 up, by general linear algebra. The closed form gives the same far sooner."""
    matrix = DomainMatrix.from_Matrix(J)
    determinant = matrix.domain.to_sympy(matrix.charpoly()[-1]) * (-1) ** J.rows
    return sympy.Poly(determinant, eps).all_coeffs()[::-1]


@cache
def matrix_form(update: sympy.Expr) -> sympy.Expr:
    """J - I in R and Rdot, for every game, by the chain rule. The drift is R u, whose derivative is R^2 + Rdot."""
    return sympy.diff(update, schemes.payoff) * R + sympy.diff(update, schemes.drift) * (R**2 + Rdot)


@cache
def trace_form(update: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """The coefficients of 1, eps and eps^2 in det J = exp tr log J, in tr R, tr R^2 and K."""
    E = matrix_form(update)
    traces = {R: trace_R, R**2: trace_R2, Rdot: K}
    log_J = sympy.expand(E - E**2 / 2)
    log_det = sum(eps**power * log_J.coeff(eps, power).xreplace(traces) for power in (1, 2))
    det = sympy.expand(1 + log_det + log_det**2 / 2)
    return tuple(det.coeff(eps, power) for power in range(3))


def drift_weight(update: sympy.Expr) -> sympy.Rational:
    """The number m with J = I + eps R + m eps^2 (R^2 + Rdot)."""
    m = sympy.diff(update, schemes.drift) / eps**2
    if sympy.diff(update, schemes.payoff) != eps or not m.is_Rational:
        raise NotImplementedError(f"the update {update} is not p + eps payoff + m eps^2 drift")
    return m


def flip(rule: Rule) -> sympy.Rational:
    """The rule's eps^2 coefficient over that of plain updates, in games where tr R, and so K, is 0 everywhere."""
    own, plain = (trace_form(s.settled)[2].subs({trace_R: 0, K: 0}) for s in (rule.scheme, schemes.PLAIN))
    return own / plain
