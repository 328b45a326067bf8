"""The Jacobian of an FTRL update and its determinant through eps^2, for every game at once, as SymPy derives them.

Throughout, u is the payoff field, R = du/dp, Rdot is the derivative of R along u, and K = tr Rdot.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sympy

from verify.dynamics.ftrl import PLAIN, Ftrl
from verify.dynamics.symbols import drift, eps, payoff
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


@cache
def matrix_form(update: sympy.Expr) -> sympy.Expr:
    """J - I in R and Rdot, for every game, by the chain rule. The drift is R u, whose derivative is R^2 + Rdot."""
    return sympy.diff(update, payoff) * R + sympy.diff(update, drift) * (R**2 + Rdot)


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
    m = sympy.diff(update, drift) / eps**2
    if sympy.diff(update, payoff) != eps or not m.is_Rational:
        raise NotImplementedError(f"the update {update} is not p + eps payoff + m eps^2 drift")
    return m


def flip(rule: Ftrl) -> sympy.Rational:
    """The rule's eps^2 coefficient over that of plain updates, in games where tr R, and so K, is 0 everywhere."""
    own, plain = (trace_form(s.settled)[2].subs({trace_R: 0, K: 0}) for s in (rule, PLAIN))
    return own / plain
