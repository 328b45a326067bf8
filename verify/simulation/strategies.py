"""The strategies that a regulariser chooses, in numpy. Arrays have one player's actions on their first axis."""

from collections.abc import Callable

import numpy as np

from verify.dynamics.regularisers import Regulariser
from verify.dynamics.rounds import Formulas
from verify.simulation.duals import Dual, Duals

#: Below e^-700 a probability counts as 0.
LEAST_LOG = -700.0
FREE_NEWTON_STEPS, MOST_STEPS = 8, 400


def _curve(regulariser: Regulariser, name: str, x: Dual) -> Dual:
    """Its `slope` h' or its `weight` 1/h''."""
    return Formulas(Duals(), lambda _: x, {}).value(getattr(regulariser.curves, name), {})


def weights(regulariser: Regulariser, x: Dual) -> Dual:
    """1/h''(x) on the support, and 0 off it."""
    if regulariser.is_entropy:
        return x
    weight = _curve(regulariser, "weight", x)
    return Dual(np.where(x.value > 0, weight.value, 0.0), np.where(x.value > 0, weight.slope, 0.0))


def chosen(regulariser: Regulariser, p: np.ndarray) -> np.ndarray:
    """The x with h'(x_j) = level + p_j - max p on its support, at the level for which it sums to 1."""
    gaps = p - p.max(axis=0)
    if regulariser.is_entropy or len(p) == 1:
        x = np.exp(gaps)
        return x / x.sum(axis=0)

    def curve(name: str, x: np.ndarray | float) -> np.ndarray:
        return _curve(regulariser, name, Dual(np.atleast_1d(x), np.zeros(1))).value

    floor, logs = curve("slope", np.exp(LEAST_LOG)), np.full(p.shape, -np.log(len(p)))

    def probabilities(level: np.ndarray) -> np.ndarray:
        unused = level + gaps <= floor

        def surplus(log_x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            x = np.exp(log_x)
            excess = np.where(unused, 0.0, curve("slope", x) - (level + gaps))
            return excess, excess * curve("weight", x) / x

        logs[...] = _root(surplus, logs, LEAST_LOG, 0.0)
        return np.where(unused, 0.0, np.exp(logs))

    def total_surplus(level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = probabilities(level)
        excess = x.sum(axis=0) - 1
        return excess, excess / np.where(x > 0, curve("weight", x), 0.0).sum(axis=0)

    # The best action's probability lies between 1/n and 1.
    least, most = (curve("slope", x).item() for x in (1 / len(p), 1.0))
    return probabilities(_root(total_surplus, np.full(p.shape[1:], least), least, most))


def _root(
    surplus: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], at: np.ndarray, least: float, most: float
) -> np.ndarray:
    """Of an increasing function, of which `surplus` gives the value and Newton's step.

    Where Newton's method fails or is slow, the bracket is halved instead.
    """
    low, high = np.full(at.shape, least), np.full(at.shape, most)
    for turn in range(MOST_STEPS):
        value, step = surplus(at)
        low, high = np.where(value < 0, at, low), np.where(value > 0, at, high)
        newton, rounding = np.clip(at - step, low, high), 4e-16 * (1 + np.abs(at))
        settled = (np.abs(step) <= 8 * rounding) | (high - low <= rounding) | np.isnan(value)
        halve = ~np.isfinite(step) | (turn >= FREE_NEWTON_STEPS and turn % 2 == 0)
        at = np.where(halve & ~settled, (low + high) / 2, np.where(np.isfinite(step), newton, at))
        if settled.all():
            break
    return at
