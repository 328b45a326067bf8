"""From a solution in floats to an exact one.

Where an inequality is sharp every solution is singular, and rounding would leave the cone. So the range of the solution
is rounded first, and the program is solved again on that face, until the solution is in the interior. That one is
rounded, and some of its entries are corrected so that the equations hold exactly.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import chain
from math import gcd, lcm
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from scipy import linalg

from verify.methods.tactics.squares.budget import SquaresBudget
from verify.methods.tactics.squares.semidefinite import Estimate, Face, Program, System
from verify.methods.tactics.squares.solutions import Solution, Square
from verify.methods.tactics.squares.thinning import thinned

#: The coarse ones come first, for the reader's sake.
DENOMINATORS = (1, 2, 12, 120, 10**3, 10**4, 10**6, 10**8, 10**11)
MAX_DENOMINATOR = 3000
#: How far the entries of a range may move, as it is rounded.
TOLERANCES = (1e-6, 3e-5, 5e-4, 5e-3, 3e-2)
#: How many faces may be solved on, for one program.
MAX_FACES = 7
#: An eigenvalue below this share of the greatest may be a zero.
SMALL = 1e-3
#: A solution with more squares than this is worth an attempt to shorten it, if that costs little.
FEW_SQUARES, CHEAP = 1, 5e7
#: A longer solution is worth a linear program for small numbers. With more equations, its weights would be long.
LONG, FEW_EQUATIONS = 150, 50
#: Operations of the solver in one step, for one unit of the budget in a whole solution.
_OPERATIONS = 300

#: From the vectors that span a range and a tolerance to integer vectors, if it can.
Rounding = Callable[[np.ndarray, float], np.ndarray | None]


def solved(system: System, budget: SquaresBudget, objective: np.ndarray | None = None) -> np.ndarray | None:
    budget.spend(system.cost / _OPERATIONS)
    return system.solve(objective)


def exact_solution(program: Program, face: Face, budget: SquaresBudget, shorten: bool = True) -> Solution | None:
    system = System(program, face)
    if not any(system.sizes):
        return _rounded(system, np.zeros(len(system.units)))
    found = _Descent(budget).settled(system)
    if found is None:
        return None
    if shorten and sum(map(len, found.solution.squares)) > FEW_SQUARES and found.system.cost < CHEAP:
        found = min([found, *_shorter(found.system)], key=lambda each: each.solution.length)
    is_worth_thinning = shorten and found.solution.length > LONG and len(program.target) <= FEW_EQUATIONS
    if is_worth_thinning and (thin := thinned(found.system, found.values)):
        return min(found.solution, thin, key=lambda each: each.length)
    return found.solution


class _Settled(NamedTuple):
    """A solution in the interior of a face, exactly and in floats."""

    system: System
    values: np.ndarray
    solution: Solution


class _Descent:
    """A search through ever smaller faces."""

    def __init__(self, budget: SquaresBudget) -> None:
        self.budget, self.faces_left = budget, MAX_FACES

    def settled(self, system: System) -> _Settled | None:
        self.faces_left -= 1
        values = solved(system, self.budget) if system.is_exact else None
        if values is None:
            return None
        if solution := _rounded(system, values):
            return _Settled(system, values, solution)
        for face in _faces(system, system.estimate(values)):
            if self.faces_left <= 0:
                break
            smaller = System(system.program, face)
            self.budget.spend(smaller.matrix.size * min(smaller.matrix.shape) / 2000)
            if smaller.pivots is None:
                continue
            zeros = np.zeros(len(smaller.units))
            if not any(smaller.sizes) and (solution := _rounded(smaller, zeros)):
                return _Settled(smaller, zeros, solution)
            if found := self.settled(smaller):
                return found
        return None


def _shorter(system: System) -> Iterator[_Settled]:
    """A least trace uses few squares, and the more so when the entries that were small weigh more."""
    lengths = [np.count_nonzero(basis, axis=0) for basis in system.face]
    weights = [1 + length / 4 + number / 50 for number, length in enumerate(lengths)]
    estimate = None
    for _ in range(2):
        values = system.solve(system.traces(weights))
        if values is None:
            break
        estimate = system.estimate(values)
        weights = [own / (np.diag(matrix) + 0.05) for own, matrix in zip(weights, estimate.matrices, strict=True)]
    if estimate is None:
        return
    used = [basis[:, np.diag(matrix) > 1e-6] for basis, matrix in zip(system.face, estimate.matrices, strict=True)]
    for face in (next(_faces(system, estimate), used), used):
        smaller, descent = System(system.program, face), _Descent(SquaresBudget(float("inf")))
        descent.faces_left = 2
        if smaller.pivots is not None and (found := descent.settled(smaller)):
            yield found
            return


# Faces


def _faces(system: System, estimate: Estimate) -> Iterator[Face]:
    """The ranges of the matrices, for each likely line between the eigenvalues that are zeros and the others."""
    spectra = [np.linalg.eigh(matrix) for matrix in estimate.matrices]
    values = np.sort(np.concatenate([spectrum.eigenvalues for spectrum in spectra]))
    top = max(values[-1], 1.0)
    values = np.append(np.maximum(values, 1e-11 * top), top)
    gaps = [(values[k + 1] / values[k], k) for k in range(len(values) - 1) if values[k] < SMALL * top]
    seen = set()
    for gap, position in sorted(gaps, reverse=True)[:3]:
        if gap < 5:
            break
        line = np.sqrt(values[position] * values[position + 1])
        ranges = [
            basis * scale @ vectors[:, own > line] if (own <= line).any() else None
            for basis, scale, (own, vectors) in zip(system.face, system.scales, spectra, strict=True)
        ]
        faces = [_rounded_face(system.face, ranges, _rational_range, tolerance) for tolerance in TOLERANCES]
        faces.sort(key=lambda face: sum(basis.shape[1] for basis in face))
        # A block that does not round stays as it is, so the faces in which the most do come first.
        inner = (_rounded_face(system.face, ranges, _rational_part, tolerance) for tolerance in TOLERANCES[:2])
        is_irrational = sum(basis.shape[1] for basis in faces[0]) > len(values) - 2 - position
        for face in chain(inner, faces) if is_irrational else chain(faces[:1], inner, faces[1:]):
            key = tuple(basis.tobytes() for basis in face)
            if key not in seen and [basis.shape[1] for basis in face] != system.sizes:
                seen.add(key)
                yield face


def _rounded_face(face: Face, ranges: list[np.ndarray | None], rounding: Rounding, tolerance: float) -> Face:
    rounded = (None if vectors is None else rounding(vectors, tolerance) for vectors in ranges)
    return [old if new is None else new for old, new in zip(face, rounded, strict=True)]


def _rational_part(vectors: np.ndarray, tolerance: float) -> np.ndarray:
    """The short integer vectors in a range, by lattice reduction. Where the inequality is sharp at an irrational point,
    a square with rational coefficients vanishes at its conjugates too, and so lies in their span.
    """
    size, rank = vectors.shape
    used = np.flatnonzero(np.abs(vectors).sum(axis=1))
    if rank in (0, len(used)):
        return np.eye(size)[:, used]
    normals = np.linalg.qr(vectors[used], mode="complete")[0][:, rank:]
    lattice = np.hstack([np.eye(len(used)), np.rint(normals / tolerance)]).astype(np.int64)
    reduced = np.array(fmpz_mat(lattice.tolist()).lll().tolist(), dtype=float)
    short = reduced[np.linalg.norm(reduced, axis=1) < tolerance ** (-1 / 3), : len(used)]
    return np.eye(size)[:, used] @ short.T


def _rational_range(vectors: np.ndarray, tolerance: float) -> np.ndarray | None:
    """Integer vectors that span nearly the same space: its reduced echelon form, each vector over one denominator."""
    rank = vectors.shape[1]
    if rank == 0:
        return vectors
    orthonormal = np.linalg.qr(vectors)[0]
    pivots = np.sort(linalg.qr(orthonormal.T, mode="r", pivoting=True)[1][:rank])
    echelon = orthonormal @ np.linalg.inv(orthonormal[pivots])
    denominators = np.arange(1, min(MAX_DENOMINATOR, 0.1 / tolerance) + 1)[:, None]
    columns = []
    for column in echelon.T:
        multiples = denominators * column[np.abs(column) > tolerance]
        errors = np.abs(multiples - np.rint(multiples)).max(axis=1)
        fitting = np.flatnonzero(errors < tolerance * denominators[:, 0])
        if not len(fitting):
            return None
        columns.append(np.rint(column * denominators[fitting[0], 0]) + 0.0)
    return np.column_stack(columns)


# The interior of a face


def _is_definite(system: System, values: np.ndarray, margin: float) -> bool:
    matrices = system.estimate(values).matrices
    return all(np.linalg.eigvalsh(matrix)[0] > margin for matrix in matrices if len(matrix))


def _rounded(system: System, values: np.ndarray) -> Solution | None:
    if not _is_definite(system, values, 1e-8) or system.pivots is None or not system.is_exact:
        return None
    pivots, target = system.pivots, system.program.target
    values = values.copy()
    unused = np.setdiff1d(np.arange(system.starts[-1], len(values)), pivots)
    values[unused] = 0
    inverse = np.linalg.pinv(system.matrix[:, pivots] * system.units[pivots]) * system.units[pivots, None]
    for denominator in DENOMINATORS:
        numerators = np.rint(values * denominator)
        numerators[pivots] = 0
        near = numerators / denominator
        near[pivots] = inverse @ (target - system.matrix @ near)
        if _is_definite(system, near, 1e-9):
            return _corrected(system, pivots, [int(numerator) for numerator in numerators], denominator)
    return None


def _corrected(system: System, pivots: np.ndarray, numerators: list[int], denominator: int) -> Solution | None:
    """The entries at the pivots follow exactly from the others."""
    rest = [int(value) * denominator for value in system.program.target]
    for row, column in zip(*np.nonzero(system.matrix), strict=True):
        rest[row] -= int(system.matrix[row, column]) * numerators[column]
    rows = system.matrix[:, pivots].astype(np.int64).tolist()
    echelon, rank = fmpq_mat(fmpz_mat([[*row, value] for row, value in zip(rows, rest, strict=True)])).rref()
    if rank != len(pivots) or (rank and echelon[rank - 1, rank - 1] == 0):
        return None
    values = np.array([fmpq(numerator, denominator) for numerator in numerators], dtype=object)
    for position, pivot in enumerate(pivots):
        values[pivot] = echelon[position, rank] / denominator
    squares = []
    for basis, matrix in zip(system.face, system.triangles(values), strict=True):
        own = _as_squares(basis, matrix)
        if own is None:
            return None
        squares.append(own)
    return Solution(squares, [Fraction(int(value.p), int(value.q)) for value in values[system.starts[-1] :]])


def _as_squares(basis: np.ndarray, matrix: np.ndarray) -> list[Square] | None:
    """V Y V' by the factorisation Y = L D L'. None unless Y is positive definite."""
    squares, vectors = [], basis.astype(np.int64).astype(object)
    for k in range(len(matrix)):
        pivot = matrix[k, k]
        if not pivot > 0:
            return None
        column = matrix[k:, k] / pivot
        matrix[k:, k:] = matrix[k:, k:] - np.outer(column, matrix[k, k:])
        denominator = lcm(*(int(entry.q) for entry in column))
        whole = vectors[:, k:] @ np.array([int((entry * denominator).p) for entry in column], dtype=object)
        unit = gcd(*whole) * (1 if next(entry for entry in whole if entry) > 0 else -1)
        weight = Fraction(int(pivot.p), int(pivot.q)) * Fraction(unit, denominator) ** 2
        squares.append(Square(weight, [entry // unit for entry in whole]))
    return squares
