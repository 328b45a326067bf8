"""What a batch of starts reports on its way, whichever loop moves it."""

import operator
from typing import NamedTuple

import numpy as np

from verify.errors import InputError


class Leg(NamedTuple):
    """The particles after `end` rounds. The arrays are reused by the next leg."""

    end: int
    state: np.ndarray
    log_det: np.ndarray
    strategies: np.ndarray


class Moments(NamedTuple):
    """Sums over `size` particles at each mark: log det, being in S1, earlier rounds in S1, log det's deviations^2."""

    size: int
    total: np.ndarray
    inside: np.ndarray
    visits: np.ndarray
    squares: np.ndarray

    def joined(self, other: "Moments") -> "Moments":
        """The pooled variance is that of Chan, Golub and LeVeque."""
        sums = Moments._make(map(operator.add, self, other))
        with np.errstate(invalid="ignore"):
            gap = self.total / self.size - other.total / other.size
        return sums._replace(squares=sums.squares + gap**2 * (self.size * other.size / sums.size))


def no_value(rule: str, t: int) -> InputError:
    return InputError(f"in round {t} the update of the rule {rule} has no value, or overflows")
