"""A payoff matrix that stays in floats until a question needs its exact entries."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.algebra.exact import rational
from verify.errors import InputError
from verify.games.game import ZERO_SUM, Game, game_kind
from verify.games.readers.named import NAMED

#: The largest payoff and the step lie within this factor of 1, so that their squares and products fit in floats.
RANGE = 1e50
#: Exact eigenvalues, limits and outcomes are computed up to this many rows plus columns.
EXACT_SIZE = 100
#: A smaller payoff puts the roots of an orbit's recurrence so close together that flint needs minutes to part them.
LEAST_PAYOFF = Fraction(1, 10**200)
#: Floats are not trusted with a relative difference below this.
DELICATE = 1e-6


@dataclass(frozen=True, eq=False)
class GramSpectrum:
    """The extreme positive eigenvalues of A'A, or 0 for a zero matrix."""

    rank: int
    mu_min: Fraction
    mu_max: Fraction
    #: Singular values this small were taken for rounding errors. None when the rank is certain.
    cutoff: float | None = None


class PayoffMatrix:
    def __init__(self, entries: Any) -> None:
        self.entries = entries
        #: A float array may hold the rounding of a matrix of lower rank; typed numbers mean what they say.
        self.rounded = isinstance(entries, np.ndarray) and entries.dtype.kind == "f"
        try:
            self.floats: NDArray = np.asarray(entries, dtype=float)
            largest = max(self.floats.max(), -self.floats.min())
        except OverflowError:
            largest = math.inf
        if not largest <= RANGE or (largest < 1 / RANGE and np.any(np.asarray(entries) != 0)):
            raise InputError(f"payoffs must be finite, and the largest between {1 / RANGE:g} and {RANGE:g} in size")
        self.shape: tuple[int, ...] = self.floats.shape
        self.small = sum(self.shape) <= EXACT_SIZE

    def require_no_tiny_payoff(self) -> None:
        if any(0 < abs(rational(entry)) < LEAST_PAYOFF for row in self.entries for entry in row):
            raise InputError(f"a run needs every payoff to be 0, or at least {float(LEAST_PAYOFF):g} in size")

    @cached_property
    def exact(self) -> Any:
        from verify.dynamics.gradient_matrices import exact_matrix

        return exact_matrix(map(rational, row) for row in self.entries)

    @cached_property
    def spectrum(self) -> GramSpectrum:
        sigma = np.linalg.svd(self.floats, compute_uv=False)
        if not sigma[0]:
            return GramSpectrum(0, Fraction(0), Fraction(0))
        precision = np.finfo(self.entries.dtype if self.rounded else float).eps
        cutoff = float(sigma[0] * max(precision, max(self.shape) * np.finfo(float).eps))
        rank = int((sigma > cutoff).sum())
        least, greatest = float(sigma[rank - 1]), float(sigma[0])
        if rank < len(sigma) and (self.rounded or (isinstance(self.entries, np.ndarray) and not self.small)):
            # Singular values that agree to rounding are equal; the best rate would magnify the difference.
            least = greatest if greatest - least <= cutoff else least
            return GramSpectrum(rank, Fraction(least) ** 2, Fraction(greatest) ** 2, cutoff)
        if self.small and (rank < len(sigma) or not DELICATE < least / greatest < 1 - DELICATE):
            return self.exact_spectrum
        if rank < len(sigma) and self.exact.rank() > rank:
            return GramSpectrum(rank, Fraction(least) ** 2, Fraction(greatest) ** 2, cutoff)
        return GramSpectrum(rank, Fraction(least) ** 2, Fraction(greatest) ** 2)

    @cached_property
    def exact_spectrum(self) -> GramSpectrum:
        """To far more digits than a float holds."""
        from verify.dynamics.gradient_matrices import fraction, nonzero_eigenvalues, smaller_product

        mus = [fraction(mu.real) for mu in nonzero_eigenvalues(smaller_product(self.exact, self.exact))]
        return GramSpectrum(len(mus), min(mus), max(mus))

    @property
    def decidable(self) -> bool:
        """Whether exact arithmetic is affordable and speaks of the matrix that the rates speak of."""
        return self.small and self.spectrum.cutoff is None

    @cached_property
    def pseudo_inverse(self) -> NDArray:
        U, sigma, Vt = np.linalg.svd(self.floats, full_matrices=False)
        rank = self.spectrum.rank
        return (Vt[:rank].T / sigma[:rank]) @ U[:, :rank].T


def matrices(game: Any, kind: str | None) -> tuple[PayoffMatrix, PayoffMatrix | None, str]:
    """A, then B unless it is -A, and the title. A lone matrix is a zero-sum game."""
    zero_sum = kind is not None and game_kind(kind) == ZERO_SUM
    is_array = isinstance(game, np.ndarray) and game.ndim == 2 and game.size and game.dtype.kind in "fiu"
    if is_array and (zero_sum or kind is None):
        return PayoffMatrix(np.asarray(game)), None, ""
    named = isinstance(game, str) and "-".join(game.lower().replace("_", " ").split()) in NAMED
    game = Game.load(game, kind, None if named else ZERO_SUM)
    game.require_matrix("a gradient method")
    # Without the simplex a constant in the payoffs changes the game, so a constant-sum game is general-sum here.
    opposed = all(a == -b for row, other in zip(game.A, game.B, strict=True) for a, b in zip(row, other, strict=True))
    return PayoffMatrix(game.A), None if zero_sum or opposed else PayoffMatrix(game.B), game.title
