"""Running a gradient method in floats, and the search for its best step."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from verify.dynamics import modes
from verify.dynamics.linear_moves import weights
from verify.results import PRIVATE

Field = Callable[[NDArray], NDArray]

MAX_STEPS = 10_000_000
#: A run keeps each of its first steps, so that a drawn orbit is not aliased, and then this many evenly spaced points.
FIRST, RECORDED = 400, 2000
#: A run stops beyond this size, well before its squares overflow.
ESCAPED = 1e120
#: Below this share of the orbit's size, a distance is mostly rounding.
NOISE = 1e-12
#: Up to this dimension, a linear run jumps between its recorded points by a power of its matrix.
JUMP_DIMENSION = 200


@dataclass(frozen=True)
class GradientRun:
    """`distances` go to the reference point, the limit where there is one, at the recorded `times`."""

    steps: int
    end: NDArray
    distance: float
    measured_rate: float | None
    times: NDArray = field(metadata=PRIVATE)
    distances: NDArray = field(metadata=PRIVATE)
    points: NDArray = field(metadata=PRIVATE)


def default_steps(rate: float | None) -> int:
    """Enough to gain or lose twelve digits."""
    speed = abs(math.log(rate)) if rate else 0.0
    return min(max(60, math.ceil(-math.log(NOISE) / speed)), 50_000) if speed else 1000


def orbit(
    gradient: Field, start: NDArray, previous: NDArray, eta: Fraction, steps: int, method: str, linear: bool = False
) -> tuple[NDArray, NDArray]:
    """Recorded times and points. A linear `gradient` must also accept a matrix of columns."""
    now, before = (float(eta * weight) for weight in weights(method))
    stride = max(1, -(-steps // RECORDED))
    size = len(start)

    def advance(state: NDArray, count: int) -> NDArray:
        """The state is z with the last gradient below it."""
        z, last = state[:size], state[size:]
        for _ in range(count):
            current = gradient(z)
            z, last = z + now * current + before * last, current
        return np.concatenate([z, last])

    with np.errstate(all="ignore"):
        state = np.concatenate([start, gradient(previous)])
        jump = None
        if linear and size <= JUMP_DIMENSION:
            jump = np.linalg.matrix_power(advance(np.eye(2 * size), 1), stride)
        times, points = [0], [start]
        while times[-1] < steps:
            count = min(1 if times[-1] < FIRST else stride, steps - times[-1])
            state = jump @ state if jump is not None and count == stride else advance(state, count)
            if not np.abs(state).max() < ESCAPED:
                break
            times.append(times[-1] + count)
            points.append(state[:size])
    return np.array(times), np.array(points)


def measure(times: NDArray, points: NDArray, reference: NDArray) -> GradientRun:
    """The rate is fitted to the later half of the time in which the distances stand clear of rounding."""
    distances = np.linalg.norm(points - reference, axis=1)
    floor = NOISE * max(distances[0], float(np.linalg.norm(reference)))
    clear = np.flatnonzero(np.minimum.accumulate(distances) > floor)
    late = clear[2 * times[clear] >= times[clear].max(initial=0)]
    rate = math.exp(np.polyfit(times[late], np.log(distances[late]), 1)[0]) if len(late) >= 3 else None
    return GradientRun(int(times[-1]), points[-1], float(distances[-1]), rate, times, distances, points)


def best_step(eigenvalues: NDArray, method: str) -> tuple[float, float] | tuple[None, None]:
    """The step of least rate and that rate, by a grid that closes in on its minimum; None if no step contracts."""
    if not len(eigenvalues) or not eigenvalues.all():
        return None, None
    # Beyond |eta nu| = 2 a root of either method lies outside the unit circle.
    grid = np.geomspace(1e-9, 2, 2000) / np.abs(eigenvalues).max()
    for _ in range(12):
        rates = modes.radius(method, eigenvalues, grid)
        k = int(rates.argmin())
        eta, rate = float(grid[k]), float(rates[k])
        grid = np.linspace(grid[max(k - 1, 0)], grid[min(k + 1, len(grid) - 1)], 41)
    return (eta, rate) if rate < 1 - 1e-14 else (None, None)
