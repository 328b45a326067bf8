"""Gradient descent-ascent and its optimistic form in SymPy, and all that follows from the update rule by algebra.

The source is Renault, "Equilibria of Games with Algorithms". With z = (x, y), the game (x'Ay, x'By) has the gradient
field Jz, where J = [[0, A], [B', 0]]; a zero-sum game has B = -A. If nu is an eigenvalue of J, nu^2 is one of B'A.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sympy

from verify.dynamics import modes
from verify.dynamics.linear_moves import weights
from verify.errors import InputError

MAX_AUXILIARY_TERMS = 5000

eta, s, alpha = sympy.symbols("eta s alpha", positive=True)
#: A root of a mode's recurrence, an eigenvalue of J, and the squared modulus of the root.
l, nu, r = sympy.symbols("l nu r")


def update(z: Any, gradient: Any, previous_gradient: Any, step: Any = eta, method: str = "ogda") -> Any:
    """The next point, for numbers or matrices."""
    now, before = weights(method)
    return z + step * (now * gradient + before * previous_gradient)


def field_matrix(A: sympy.Matrix, B: sympy.Matrix) -> sympy.Matrix:
    return sympy.BlockMatrix([[sympy.zeros(A.rows), A], [B.T, sympy.zeros(A.cols)]]).as_explicit().as_mutable()


def transition_matrix(J: sympy.Matrix, step: Any = eta, method: str = "ogda") -> sympy.Matrix:
    """The matrix M that takes (z_t, z_{t-1}) to (z_{t+1}, z_t)."""
    one, zero = sympy.eye(J.rows), sympy.zeros(J.rows)
    now, before = one.row_join(zero), zero.row_join(one)
    return update(now, J * now, J * before, step, method).col_join(now)


def mode_equation(method: str = "ogda") -> sympy.Expr:
    """Zero exactly when l^t times an eigenvector of J for nu follows the method."""
    return sympy.expand(modes.factor(method, l, eta * nu))


@cache
def mode_polynomial(method: str = "ogda") -> sympy.Expr:
    """The polynomial in l of the pair of eigenvalues with eta^2 nu^2 = -s. In a zero-sum game s = eta^2 mu."""
    return sympy.expand(modes.pair_factor(method, l, 0, s))


@cache
def modulus_polynomials() -> tuple[sympy.Expr, sympy.Expr]:
    """Polynomials in r whose roots are |l|^2 for OGDA's roots l, for s <= 1/4 and for s >= 1/4.

    The resultant vanishes at every product of two roots. For small s a root's conjugate has the same sign of the
    square root in l = (1 + 2 eta nu +- sqrt(1 - 4s)) / 2, and for large s the other, which gives two quadratics.
    """
    P = mode_polynomial()
    products = sympy.resultant(P, sympy.expand(l**4 * P.subs(l, r / l)), l)
    quadratics = [factor for factor, _ in sympy.factor_list(products)[1] if sympy.degree(factor, r) == 2]

    def holding(value: sympy.Rational) -> sympy.Expr:
        root = sympy.solve(mode_equation().subs(nu, sympy.I * sympy.sqrt(value) / eta), l)[0]
        square = sympy.expand(root * sympy.conjugate(root))
        (factor,) = (q for q in quadratics if sympy.expand(q.subs({s: value, r: square})) == 0)
        return factor

    return holding(sympy.Rational(1, 8)), holding(sympy.Rational(1, 2))


def _greater_root(quadratic: sympy.Expr) -> sympy.Expr:
    _, b, c = sympy.Poly(quadratic, r).monic().all_coeffs()
    return (-b + sympy.sqrt(sympy.factor(b**2 - 4 * c))) / 2


@cache
def best_rate_polynomial() -> sympy.Expr:
    """The best squared rate is a root: there the falling branch of mu_min meets the rising one of mu_max."""
    small, large = modulus_polynomials()
    meeting = sympy.resultant(small.subs(s, alpha * s), large, s)
    (factor,) = (factor for factor, _ in sympy.factor_list(meeting)[1] if factor.has(alpha))
    return factor


def best_rate() -> sympy.Expr:
    return sympy.sqrt(_greater_root(best_rate_polynomial()))


def beta() -> sympy.Expr:
    """The slides write the best rate as the falling branch at s = beta / 32, and leave out beta."""
    (best_s,) = sympy.solve(modulus_polynomials()[0], s)
    return sympy.expand(32 * best_s.subs(r, _greater_root(best_rate_polynomial())))


def auxiliary_payoff(g: sympy.Expr, xs: Sequence[sympy.Symbol], ys: Sequence[sympy.Symbol]) -> sympy.Expr:
    """The payoff -psi(x)' (A^+)' phi(y), where g = psi(x)' A phi(y) and psi and phi list the monomials in g."""
    from verify.dynamics.gradient_matrices import exact_matrix, pseudo_inverse

    terms = {(m[: len(xs)], m[len(xs) :]): c for m, c in sympy.Poly(g, *xs, *ys).terms()}
    psi, phi = (sorted({key[side] for key in terms}) for side in (0, 1))
    inverse = pseudo_inverse(exact_matrix([[terms.get((row, column), 0) for column in phi] for row in psi]))
    entries = {row + column: inverse[k, j] for j, row in enumerate(psi) for k, column in enumerate(phi)}
    coefficients = {powers: -sympy.Rational(int(c.p), int(c.q)) for powers, c in entries.items() if c}
    if len(coefficients) > MAX_AUXILIARY_TERMS:
        raise InputError(
            f"the auxiliary payoff has {len(coefficients):,} terms, and is limited to {MAX_AUXILIARY_TERMS:,}"
        )
    return sympy.Poly.from_dict(coefficients, *xs, *ys).as_expr()
