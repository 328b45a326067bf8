"""c(A), the distance of a matrix from a trivial game, and the gaps behind s(A), all exact."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verify.games.game import Matrix


@dataclass(frozen=True)
class Distance:
    """c(A) with its two-sided certificate.

    Upper: every |A[j][k] - row[j] - col[k]| is at most c/2. Lower: `cycle` lists l cells (j_i, k_i), counted from 0,
    and the sum of A[j_i][k_i] - A[j_(i+1)][k_i] around it is l * c, whatever is added to rows and columns.
    """

    c: Fraction
    row: tuple[Fraction, ...]
    col: tuple[Fraction, ...]
    cycle: tuple[tuple[int, int], ...]


def _closure_steps(weights: Any) -> list[Any]:
    """walks[l][..., j]: the heaviest walk of l arcs that ends at j."""
    walks = [weights[..., 0] * 0]
    for _ in range(weights.shape[-1]):
        walks.append((walks[-1][..., :, None] + weights).max(axis=-2))
    return walks


def _arcs(A: Any) -> Any:
    """weights[..., j, i] = max over k of A[j,k] - A[i,k]. c(A) is the greatest mean of a cycle of these arcs."""
    return np.stack([(A[..., j : j + 1, :] - A).max(axis=-1) for j in range(A.shape[-2])], axis=-2)


def float_distance(A: np.ndarray) -> np.ndarray:
    """c for a stack of float matrices, by Karp's formula."""
    *walks, last = _closure_steps(_arcs(A))
    return np.min([(last - walk) / (len(walks) - l) for l, walk in enumerate(walks)], axis=0).max(axis=-1)


def float_offsets(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and column offsets of `distance`, for a stack of float matrices."""
    c = float_distance(A)[..., None]
    height = np.max([walk - l * c for l, walk in enumerate(_closure_steps(_arcs(A)))], axis=0)
    return -height, (A + height[..., None]).max(axis=-2) - c / 2


def distance(A: Matrix) -> Distance:
    """Equation 8 of Cheung, Piliouras and Tao, by Karp's maximum cycle mean on integers."""
    n = len(A)
    unit = math.lcm(*(entry.denominator for line in A for entry in line))
    whole = np.array([[entry.numerator * (unit // entry.denominator) for entry in line] for line in A], dtype=object)
    if abs(whole).max() * 8 * n * n < 2**63:
        whole = whole.astype(np.int64)
    weights = _arcs(whole)
    walks = _closure_steps(weights)
    means = [min(Fraction(int(walks[n][j] - walks[l][j]), n - l) for l in range(n)) for j in range(n)]
    mean = max(means)

    # Every cycle on the heaviest walk of n arcs into Karp's vertex has the greatest mean.
    path = [means.index(mean)]
    while path[-1] not in path[:-1]:
        path.append(int(np.argmax(walks[n - len(path)] + weights[:, path[-1]])))
    rows = path[path.index(path[-1]) :][::-1]
    cycle = tuple((j, int(np.argmax(whole[j] - whole[i]))) for j, i in zip(rows, rows[1:], strict=False))

    # Heaviest walks with the mean taken off each arc are potentials: A[j,k] + height[j] varies by at most c in j.
    top, bottom = mean.numerator, mean.denominator
    height = np.max([walk * bottom - l * top for l, walk in enumerate(walks)], axis=0)
    ceiling = (whole * bottom + height[:, None]).max(axis=0)
    row = tuple(Fraction(-int(entry), bottom * unit) for entry in height)
    col = tuple(Fraction(2 * int(entry) - top, 2 * bottom * unit) for entry in ceiling)
    return Distance(mean / unit, row, col, cycle)


def gaps(A: Matrix) -> list[Fraction]:
    """A[k][k] + A[l][l] - A[k][l] - A[l][k] for each pair k < l of a square matrix."""
    return [A[k][k] + A[l][l] - A[k][l] - A[l][k] for k in range(len(A)) for l in range(k)]


def strength(A: Matrix) -> Fraction:
    """s(A) of Section 4.2: half the greatest gap, and 0 when none is positive."""
    return max([Fraction(0), *gaps(A)]) / 2
