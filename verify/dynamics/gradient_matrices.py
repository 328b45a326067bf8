"""Exact linear algebra of gradient methods on bilinear games, in python-flint."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from flint import acb, arb, fmpq, fmpq_mat, fmpq_poly

from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.dynamics.linear_moves import weights

BITS = 160


def exact_matrix(rows: Iterable[Iterable[Any]]) -> fmpq_mat:
    return fmpq_mat([[to_fmpq(entry) for entry in row] for row in rows])


def fraction(value: fmpq | arb) -> Fraction:
    """An exact number, or the midpoint of a ball."""
    return to_fraction(value.mid().fmpq() if isinstance(value, arb) else value)


def identity(size: int) -> fmpq_mat:
    return fmpq_mat([[int(j == k) for k in range(size)] for j in range(size)])


def _blocks(rows: Sequence[Sequence[fmpq_mat]]) -> fmpq_mat:
    return fmpq_mat([a + b for left, right in rows for a, b in zip(left.tolist(), right.tolist(), strict=True)])


def field_matrix(A: fmpq_mat, B: fmpq_mat) -> fmpq_mat:
    """J = [[0, A], [B', 0]]."""
    n, p = A.nrows(), A.ncols()
    return _blocks([[fmpq_mat(n, n), A], [B.transpose(), fmpq_mat(p, p)]])


def transition_matrix(J: fmpq_mat, eta: Fraction, method: str = "ogda") -> fmpq_mat:
    """The matrix M that takes (z_t, z_{t-1}) to (z_{t+1}, z_t)."""
    now, before = (to_fmpq(eta * weight) * J for weight in weights(method))
    one = identity(J.nrows())
    return _blocks([[one + now, before], [one, 0 * one]])


def _row_basis(A: fmpq_mat) -> fmpq_mat:
    """Independent rows of A itself, whose entries are far shorter than those of its echelon form."""
    echelon, rank = A.transpose().rref()
    rows = A.tolist()
    return fmpq_mat([rows[next(k for k, entry in enumerate(row) if entry)] for row in echelon.tolist()[:rank]])


def pseudo_inverse(A: fmpq_mat) -> fmpq_mat:
    """A^+ = R' (C'AR')^-1 C', where the columns of C and the rows of R are bases of A's."""
    if not A.rank():
        return A.transpose()
    Rt, Ct = _row_basis(A).transpose(), _row_basis(A.transpose())
    return Rt * (Ct * A * Rt).solve(Ct)


def null_space_projection(A: fmpq_mat, v: Sequence[Fraction]) -> tuple[Fraction, ...]:
    """The orthogonal projection of a vector on Ker A."""
    column = exact_matrix([entry] for entry in v)
    if A.rank():
        R = _row_basis(A)
        column -= R.transpose() * (R * R.transpose()).solve(R * column)
    return tuple(map(fraction, column.entries()))


def smaller_product(A: fmpq_mat, B: fmpq_mat) -> fmpq_mat:
    """B'A or AB', whichever is smaller. They have the same non-zero eigenvalues."""
    return B.transpose() * A if A.ncols() <= A.nrows() else A * B.transpose()


def complex_roots(P: Any) -> list[tuple[acb, int]]:
    """Disjoint balls around the roots, with their multiplicities. A real root has an imaginary part of exactly 0."""
    return P.complex_roots()


def nonzero_eigenvalues(S: fmpq_mat) -> list[acb]:
    """Balls around them, repeated by multiplicity."""
    with working_precision(BITS):
        return [root for root, times in complex_roots(S.charpoly()) for _ in range(times) if not root.is_zero()]


def roots_below(P: fmpq_poly, bound: Fraction) -> bool:
    """For a monic P with real roots only, whether all are below the bound: then P(X + bound) has no sign change."""
    return all(c > 0 for c in P(fmpq_poly([to_fmpq(bound), 1])).coeffs())
