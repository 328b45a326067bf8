"""Changes to the payoffs, one game's worth per round, fixed before the run and the same for every particle."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verify.algebra.exact import positive
from verify.errors import InputError
from verify.games.game import Game
from verify.simulation.arrays import read_array, symmetric_uniforms

#: Keeps this stream apart from those of the starts.
STREAM = 1
#: Sums and differences of changes stay within the floats.
MAX_BETA = 10**300


@dataclass(frozen=True)
class Perturbation:
    """No payoff changes by more than `beta`. Without a `sequence`, each change is uniform on [-beta, beta]."""

    beta: Fraction
    shape: tuple[int, ...]
    seed: int
    sequence: np.ndarray | None = None

    def rounds(self, begin: int, end: int) -> np.ndarray:
        """The changes by round, player and actions. A sequence shorter than the run repeats."""
        if self.sequence is not None:
            return self.sequence[np.arange(begin, end) % len(self.sequence)]
        return float(self.beta) * symmetric_uniforms(self.seed, STREAM, begin, end, self.shape)


def perturbation_from(game: Game, beta: Any, sequence: Any, seed: int) -> Perturbation | None:
    shape = (len(game.payoffs), *(game.shape if len(game.shape) > 1 else 2 * game.shape))
    if sequence is None:
        if beta is None:
            return None
        size = positive(beta, "beta")
        if size > MAX_BETA:
            raise InputError(f"beta is limited to {MAX_BETA:.0e}")
        return Perturbation(size, shape, seed)
    if beta is not None:
        raise InputError("give either beta, for random perturbations, or a sequence of perturbations, not both")
    changes = read_array(sequence, "the perturbations")
    if changes.shape[1:] != shape and (shape[0], *changes.shape[1:]) != (1, *shape[1:]) or not len(changes):
        needed = ", ".join(map(str, shape[shape[0] == 1 :]))
        raise InputError(f"the perturbations must have the shape (rounds, {needed}), not {changes.shape}")
    return Perturbation(Fraction(np.abs(changes).max()), shape, seed, changes.reshape(-1, *shape))
