"""A solution with small numbers inside its squares, and with no more squares than the program has equations.

An exact LDL' has entries that grow with every row. In the basis of a rounded L the matrix is nearly diagonal, and so it
is a sum of the squares of those vectors and of their sums and differences. A linear program picks few of them.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import fmpq_mat, fmpz_mat

from verify.algebra.rationals import to_fraction
from verify.methods.tactics.squares.semidefinite import LARGEST, Program, System
from verify.methods.tactics.squares.solutions import Solution, Square

#: The greatest entry of a rounded column of L, in each attempt.
GRAINS = (4, 30, 1000)


def thinned(system: System, values: np.ndarray) -> Solution | None:
    """`values` is a solution in the interior of the system's face."""
    matrices = system.triangles(values)
    for grain in GRAINS:
        vectors = [_candidates(basis, matrix, grain) for basis, matrix in zip(system.face, matrices, strict=True)]
        if solution := _combination(system.program, vectors):
            return solution
    return None


def _candidates(basis: np.ndarray, matrix: np.ndarray, grain: int) -> np.ndarray:
    """Integer vectors, as columns. Those of the face itself are among them, since they are the shortest."""
    if not len(matrix):
        return basis
    rounded = np.column_stack([np.rint(column * grain / np.abs(column).max()) for column in _cholesky(matrix)])
    found = []
    for own in (basis, basis @ rounded):
        first, second = np.triu_indices(own.shape[1], 1)
        found += [own, own[:, first] + own[:, second], own[:, first] - own[:, second]]
    vectors = np.hstack(found).astype(np.int64)
    vectors = vectors[:, vectors.any(axis=0)]
    return vectors // np.gcd.reduce(vectors, axis=0)


def _cholesky(matrix: np.ndarray) -> Iterator[np.ndarray]:
    """The columns of L, with the greatest pivot first, so that rounding them disturbs the least."""
    for _ in range(len(matrix)):
        pivot = np.diag(matrix).argmax()
        column = matrix[:, pivot] / matrix[pivot, pivot]
        yield column
        matrix = matrix - np.outer(column, matrix[pivot])


def _combination(program: Program, vectors: list[np.ndarray]) -> Solution | None:
    from scipy.optimize import linprog  # most proofs are short without it

    columns = []
    for block, own in zip(program.blocks, vectors, strict=True):
        columns.append(block @ (1.0 * own[:, None] * own[None]).reshape(len(own) ** 2, -1))
    matrix = np.hstack([*columns, program.free.toarray()])
    if np.abs(matrix).max() >= LARGEST:
        return None
    places = [(block, vector) for block, own in enumerate(vectors) for vector in own.T]
    costs = [Square(Fraction(1), vector.tolist()).length for _, vector in places] + [0] * program.free.shape[1]
    bounds = [(0 if cost else None, None) for cost in costs]
    scaled = matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1)
    target = program.target / np.abs(program.target).max()
    answer = linprog(costs, A_eq=scaled, b_eq=target, bounds=bounds, method="highs-ds", options={"presolve": False})
    if not answer.success:
        return None
    chosen = np.flatnonzero(answer.x)
    weights = _solved(matrix[:, chosen], program.target)
    if weights is None:
        return None
    solution = Solution([[] for _ in vectors], [Fraction(0)] * program.free.shape[1])
    for position, weight in zip(chosen, weights, strict=True):
        if position >= len(places):
            solution.numbers[position - len(places)] = weight
        elif weight < 0:
            return None
        elif weight:
            block, vector = places[position]
            sign = np.sign(vector[vector != 0][0])
            solution.squares[block].append(Square(weight, (sign * vector).tolist()))
    return solution


def _solved(matrix: np.ndarray, target: np.ndarray) -> list[Fraction] | None:
    """The one exact solution of whole equations, if there is one."""
    count = matrix.shape[1]
    echelon, rank = fmpq_mat(fmpz_mat(np.column_stack([matrix, target]).astype(np.int64).tolist())).rref()
    if rank != count or (rank and echelon[rank - 1, rank - 1] == 0):
        return None
    return [to_fraction(echelon[row, count]) for row in range(count)]
