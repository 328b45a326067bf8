"""det J of multiplicative weights in closed form, on python-flint.

With w_ST(A) = -det [[A_ST, 1], [1', 0]], and x_S the product of x_j over S, on the simplex

    one population:  det J = sum over non-empty S     of eps^(|S|-1) x_S w_SS(A)
    two players:     det J = sum over |S| = |T| >= 1  of (-eps^2)^(|S|-1) x_S y_T w_ST(A) w_ST(B).

Both are affine in each probability. Off the simplex they differ from the literal determinant.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz_mat

from verify.algebra.rationals import to_fmpq
from verify.errors import InputError
from verify.games.game import BIMATRIX, ONE_POPULATION, ZERO_SUM, Game, Matrix

#: Actions in increasing order, counted from 0.
Subset = tuple[int, ...]
#: (S, T) -> w_ST of one matrix.
Weights = Callable[[Subset, Subset], Any]

#: The most terms for a given game: 20 actions in one population, or 11x11.
MAX_TERMS = 2**20
#: The most monomials with symbolic payoffs: 8 actions in one population, or 5x6.
MAX_MONOMIALS = 4_000_000
MAX_SYMBOLIC_ACTIONS = 12


class ClosedFormTerm(NamedTuple):
    """The term weight * eps^order * x_S * y_T of det J. T is empty for one population."""

    order: int
    S: Subset
    T: Subset
    weight: Any


def weights(A: Matrix) -> Weights:
    """w_ST(A) for a matrix of numbers, as an fmpq."""
    scale = math.lcm(*(entry.denominator for row in A for entry in row))
    whole = [[entry.numerator * (scale // entry.denominator) for entry in row] for row in A]

    @cache
    def differences(i: int, l: int) -> list[list[int]]:
        """A after row i and column l have cleared the border."""
        return [[a - row[l] - b + whole[i][l] for a, b in zip(row, whole[i], strict=True)] for row in whole]

    def weight(S: Subset, T: Subset) -> fmpq:
        D, size, columns = differences(S[0], T[0]), len(S) - 1, T[1:]
        return fmpq(fmpz_mat(size, size, [D[j][k] for j in S[1:] for k in columns]).det(), scale**size)

    return weight


def symbolic_weights(A: Sequence[Sequence[Any]]) -> Weights:
    """w_ST(A) over any ring, by Laplace expansion with shared minors."""
    border = -1

    @cache
    def minor(rows: Subset, columns: Subset) -> Any:
        if rows == (border,):
            return A[0][0] ** 0 * (columns != rows)
        parts = []
        for place, k in enumerate(columns):
            entry = (-1) ** place * (1 if k == border else A[rows[0]][k])
            parts.append(entry * minor(rows[1:], columns[:place] + columns[place + 1 :]))
        return balanced_sum(parts)

    def weight(S: Subset, T: Subset) -> Any:
        minor.cache_clear()  # the minors of all weights together are several times the size of the result
        return -minor((*S, border), (*T, border))

    return weight


def truncated_determinant(
    J: Sequence[Sequence[Sequence[Any]]], order: int, times: Callable[[Any, Any], Any] = operator.mul
) -> list[Any]:
    """det(J[0] + eps J[1] + ...) through eps^order, by Laplace expansion with shared minors."""
    size, zero = len(J[0]), J[0][0][0] * 0

    @cache
    def minor(columns: tuple[int, ...]) -> list[Any]:
        total = [zero + int(not columns)] + [zero] * order
        for place, k in enumerate(columns):
            rest = minor(columns[:place] + columns[place + 1 :])
            for power, M in enumerate(J):
                entry = (-1) ** place * M[size - len(columns)][k]
                for other in range(order + 1 - power):
                    total[power + other] = total[power + other] + times(entry, rest[other])
        return total

    return minor(tuple(range(size)))


def balanced_sum(parts: Sequence[Any]) -> Any:
    """A non-empty sum in halves, so that a long polynomial is not copied once per part."""
    half = len(parts) // 2
    return balanced_sum(parts[:half]) + balanced_sum(parts[half:]) if half else parts[0]


def degree(shape: Sequence[int]) -> int:
    """The highest power of eps that det J can have."""
    return len(shape) * (min(shape) - 1)


def _top(shape: Sequence[int], order: int | None) -> int:
    return degree(shape) if order is None else min(order, degree(shape))


def _sizes(shape: Sequence[int], order: int | None) -> range:
    """The sizes of the sets S that contribute up to this power of eps."""
    return range(1, _top(shape, order) // len(shape) + 2)


def term_count(shape: Sequence[int], order: int | None = None) -> int:
    """The number of terms in the closed form, those with weight 0 included."""
    return sum(math.prod(math.comb(n, size) for n in shape) for size in _sizes(shape, order))


def terms(game: Game, order: int | None = None) -> Iterator[ClosedFormTerm]:
    """The non-zero terms of det J for a given game, by increasing order (up to `order`), with fmpq weights."""
    game.require_matrix("the closed form of det J")
    if term_count(game.shape, order) > MAX_TERMS:
        raise InputError(
            f"det J as a polynomial in the strategies is limited to {MAX_TERMS:,} terms (20 actions, or 11x11), "
            f"and {'x'.join(map(str, game.shape))} actions need more; it can be evaluated at a point"
        )
    return _terms(game.kind, game.shape, order, weights(game.A), weights(game.B))


def multi_affine(game: Game, eps: Fraction) -> dict[tuple[Subset, Subset], fmpq]:
    """(S, T) -> the non-zero coefficient of x_S y_T in det J at this step size."""
    step = to_fmpq(eps)
    return {(S, T): weight * step**order for order, S, T, weight in terms(game)}


def _terms(
    kind: str, shape: Sequence[int], order: int | None, of_A: Weights, of_B: Weights
) -> Iterator[ClosedFormTerm]:
    for size in _sizes(shape, order):
        for S in combinations(range(shape[0]), size):
            if kind == ONE_POPULATION:
                if w := of_A(S, S):
                    yield ClosedFormTerm(size - 1, S, (), w)
                continue
            for T in combinations(range(shape[1]), size):
                w = of_A(S, T)
                # w_ST(-A) = (-1)^(size-1) w_ST(A), and adding a constant to a matrix changes no weight.
                signed = w if kind == ZERO_SUM or size % 2 else -w
                if product := signed * (of_B(S, T) if kind == BIMATRIX and w else w):
                    yield ClosedFormTerm(2 * size - 2, S, T, product)


def strategy_names(shape: Sequence[int], letters: Sequence[str] = "xy") -> list[list[str]]:
    """x_1, x_2, ... and y_1, y_2, ...: one list per player."""
    return [[f"{letter}_{j + 1}" for j in range(size)] for letter, size in zip(letters, shape, strict=False)]


def payoff_names(kind: str, shape: Sequence[int]) -> list[list[list[str]]]:
    """The matrix of the names A_j_k, and for a bimatrix game that of B_j_k."""
    letters = "AB" if kind == BIMATRIX else "A"
    return [[[f"{M}_{j + 1}_{k + 1}" for k in range(shape[-1])] for j in range(shape[0])] for M in letters]


def coefficients(game: Game, order: int | None = None) -> list[fmpq_mpoly]:
    """The coefficients of det J from eps^0 up, as polynomials in x_j (and y_k). The first is written 1."""
    n = game.shape[0]
    ring = fmpq_mpoly_ctx.get([name for player in strategy_names(game.shape) for name in player], "lex")
    monomials: list[dict[Subset, fmpq]] = [{} for _ in range(_top(game.shape, order) + 1)]
    for power, S, T, weight in terms(game, order):
        exponents = [0] * ring.nvars()
        for place in (*S, *(n + k for k in T)):
            exponents[place] = 1
        monomials[power][tuple(exponents)] = weight
    return [ring.constant(1), *map(ring.from_dict, monomials[1:])]


def monomial_count(shape: Sequence[int], order: int | None = None) -> int:
    """An upper bound on the monomials with symbolic payoffs: a weight on k actions has k k! of them."""
    per_weight = {k: k * math.factorial(k) for k in _sizes(shape, order)}
    return sum(math.prod(math.comb(size, k) * count for size in shape) for k, count in per_weight.items())


def symbolic_coefficients(kind: str, shape: Sequence[int], order: int | None = None) -> list[fmpq_mpoly]:
    """The coefficients of det J from eps^0 up, as polynomials in x_j, y_k, A_j_k and B_j_k. The first is written 1.

    `shape` is (n,) for one population and (n, m) otherwise.
    """
    if max(shape) > MAX_SYMBOLIC_ACTIONS or monomial_count(shape, order) > MAX_MONOMIALS:
        raise InputError(
            f"symbolic payoffs are limited to {MAX_SYMBOLIC_ACTIONS} actions and {MAX_MONOMIALS:,} monomials (all "
            f"orders for 8 actions or 5x6), and size {'x'.join(map(str, shape))} is past that; give a game instead"
        )
    players, matrices = strategy_names(shape), payoff_names(kind, shape)
    names = [name for group in (*players, *(row for matrix in matrices for row in matrix)) for name in group]
    ring = fmpq_mpoly_ctx.get(names, "lex")
    variable = dict(zip(names, ring.gens(), strict=True))
    of = [symbolic_weights([[variable[name] for name in row] for row in matrix]) for matrix in matrices]
    parts = [[ring.constant(0)] for _ in range(_top(shape, order) + 1)]
    for power, S, T, weight in _terms(kind, shape, order, of[0], of[-1]):
        chosen = (variable[player[j]] for player, subset in zip(players, (S, T), strict=False) for j in subset)
        parts[power].append(math.prod(chosen) * weight)
    return [ring.constant(1), *map(balanced_sum, parts[1:])]
