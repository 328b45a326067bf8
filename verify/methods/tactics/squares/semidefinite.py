"""A semidefinite program with integer data, and its solution in floats by Clarabel.

The unknowns are a positive semidefinite matrix Q for each block and some free numbers. A face of the cone gives each
block an integer matrix V, and then Q = V Y V' with a smaller unknown Y.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import clarabel
import numpy as np
from scipy import linalg, sparse
from threadpoolctl import ThreadpoolController

#: Integers up to here are exact in floats.
LARGEST = 2.0**52
TOLERANCE = 1e-11
MAX_ITERATIONS = 60
_INFEASIBLE = ("DualInfeasible", "AlmostDualInfeasible", "PrimalInfeasible", "AlmostPrimalInfeasible")

Face = list[np.ndarray]
_LIBRARIES = ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """The matrices are so small that further threads of BLAS would only wait for each other."""
    limit: AbstractContextManager[object] = _LIBRARIES.limit(limits=1, user_api="blas")
    return limit


@dataclass(frozen=True)
class Program:
    """The equations: the sum of blocks[k] @ Q[k].ravel(), plus free @ numbers, is the target."""

    blocks: list[sparse.csr_array]
    free: sparse.csc_array
    target: np.ndarray


class Estimate(NamedTuple):
    #: Each block's Y, in the scale of `System.scales`.
    matrices: list[np.ndarray]
    #: The free numbers.
    numbers: np.ndarray


class System:
    """The equations on one face. The unknowns are the upper triangle of each Y by columns, and then the free ones."""

    def __init__(self, program: Program, face: Face) -> None:
        self.program, self.face = program, face
        self.sizes = [basis.shape[1] for basis in face]
        self.starts = np.cumsum([0, *(size * (size + 1) // 2 for size in self.sizes)])
        #: For each block, what brings its diagonal entries to a common scale.
        self.scales: list[np.ndarray] = []
        columns, units = [], []
        for block, basis, size in zip(program.blocks, face, self.sizes, strict=True):
            second, first = np.tril_indices(size)
            if size == 0:
                self.scales.append(np.zeros(0))
                continue
            pairs = (basis[:, None, first] * basis[None, :, second]).reshape(-1, len(first))
            entries = (block @ pairs) * np.where(first == second, 1, 2)
            lengths = np.linalg.norm(entries[:, first == second], axis=0)
            scale = 1 / np.sqrt(np.maximum(lengths, 1))
            self.scales.append(scale)
            columns.append(entries)
            units.append(scale[first] * scale[second] * np.where(first == second, 1, np.sqrt(0.5)))
        free = program.free.toarray()
        self.matrix = np.hstack([*columns, free])
        self.size = max(float(np.abs(program.target).max(initial=0)), 1.0)
        #: An unknown of the equations is this times the solver's, whose cone has sqrt 2 off the diagonal.
        self.units = self.size * np.concatenate([*units, 1 / np.maximum(np.linalg.norm(free, axis=0), 1)])

    @property
    def cost(self) -> float:
        """In proportion to the arithmetic in one step of the solver."""
        rows, columns = self.matrix.shape
        dense = sum((size * (size + 1) / 2) ** 3 for size in self.sizes)
        return dense / 3 + rows * columns * min(rows, 200) + 2e4 * columns + 3e6

    @property
    def is_exact(self) -> bool:
        return bool(np.abs(self.matrix).max(initial=0) < LARGEST and self.size < LARGEST)

    @cached_property
    def _scaled(self) -> np.ndarray:
        return self.matrix * (self.units / self.size)

    @cached_property
    def pivots(self) -> np.ndarray | None:
        """Unknowns for which the equations can be solved, the free ones first. None if they have no solution."""
        cut = self.starts[-1]
        free_range, free = _independent(self._scaled[:, cut:])
        rest = self._scaled[:, :cut] - free_range @ (free_range.T @ self._scaled[:, :cut])
        own_range, own = _independent(rest)
        reached, target = np.hstack([free_range, own_range]), self.program.target / self.size
        if np.linalg.norm(target - reached @ (reached.T @ target)) > 1e-10:
            return None
        return np.concatenate([cut + free, own])

    def triangles(self, values: np.ndarray) -> list[np.ndarray]:
        """The symmetric matrices with these upper triangles."""
        matrices = []
        for size, start in zip(self.sizes, self.starts, strict=False):
            second, first = np.tril_indices(size)
            matrix = np.zeros((size, size), dtype=values.dtype)
            matrix[first, second] = matrix[second, first] = values[start : start + len(first)]
            matrices.append(matrix)
        return matrices

    def estimate(self, values: np.ndarray) -> Estimate:
        matrices = self.triangles(values / self.size)
        scaled = [matrix / np.outer(scale, scale) for matrix, scale in zip(matrices, self.scales, strict=True)]
        return Estimate(scaled, values[self.starts[-1] :])

    def traces(self, weights: list[np.ndarray]) -> np.ndarray:
        """The objective that weighs each diagonal entry so, in the common scale."""
        objective = np.zeros(len(self.units))
        for start, own in zip(self.starts, weights, strict=False):
            places = np.arange(len(own))
            objective[start + places * (places + 3) // 2] = own
        return objective

    def solve(self, objective: np.ndarray | None = None) -> np.ndarray | None:
        """The unknowns. With no objective, an interior-point method ends at a solution of the greatest rank.

        Clarabel is given the dual program, which is the smaller, so the unknowns are its multipliers.
        """
        rows = np.flatnonzero(np.abs(self.matrix).sum(axis=1))
        if not len(rows) or np.abs(np.delete(self.program.target, rows)).any():
            return None
        lengths = np.linalg.norm(self._scaled[rows], axis=1)
        matrix, target = self._scaled[rows] / lengths[:, None], self.program.target[rows] / self.size / lengths
        cones = [
            clarabel.PSDTriangleConeT(size) if size > 1 else clarabel.NonnegativeConeT(1) for size in self.sizes if size
        ]
        cones.append(clarabel.ZeroConeT(self.program.free.shape[1]))
        costs = np.zeros(matrix.shape[1]) if objective is None else objective
        no_quadratic = sparse.csc_matrix((len(rows), len(rows)))
        solver = clarabel.DefaultSolver(no_quadratic, target, sparse.csc_matrix(-matrix.T), costs, cones, _settings())
        try:
            answer = solver.solve()
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # how Clarabel reports an iterate that it cannot factor
                raise
            return None
        values = np.array(answer.z)
        if str(answer.status) in _INFEASIBLE or not np.linalg.norm(matrix @ values - target) < 1e-6:
            return None
        return values * self.units


def _settings() -> clarabel.DefaultSettings:
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, MAX_ITERATIONS, 1
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = TOLERANCE
    settings.chordal_decomposition_enable = settings.equilibrate_enable = False
    settings.direct_solve_method = "faer"
    return settings


def _independent(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An orthonormal basis of the range, and columns that span it."""
    if not matrix.size:
        return np.zeros((len(matrix), 0)), np.zeros(0, dtype=int)
    orthonormal, triangle, order = linalg.qr(matrix, mode="economic", pivoting=True)
    rank = int((np.abs(np.diag(triangle)) > 1e-10).sum())
    return orthonormal[:, :rank], order[:rank]
