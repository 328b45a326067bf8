"""The solution of a differential equation, read at times that never go back."""

from collections.abc import Callable

import numpy as np

from verify.errors import InputError
from verify.simulation.work import stop_if_cancelled

RELATIVE_ERROR, ABSOLUTE_ERROR = 1e-12, 1e-14
#: Steps of the integrator in a unit of time, for payoffs up to 1. A field that jumps may need steps without end.
MOST_STEPS = 1000


class Trajectory:
    """By scipy's Runge-Kutta method of order 8, which chooses its own steps. `speed` is the size of the payoffs."""

    def __init__(
        self, rates: Callable[[float, np.ndarray], np.ndarray], start: np.ndarray, end: float, speed: float, name: str
    ) -> None:
        from scipy.integrate import DOP853

        self.speed, self.name, self.steps = speed, name, 0
        if not np.isfinite(rates(0.0, start)).all():
            raise self._fault(0.0, "has no value")
        self._solver = DOP853(rates, 0.0, start, end, rtol=RELATIVE_ERROR, atol=ABSOLUTE_ERROR)

    def _fault(self, time: float, what: str) -> InputError:
        return InputError(f"at time {time:.6g} the flow of the rule {self.name} {what}")

    def at(self, time: float) -> np.ndarray:
        solver, steps_before = self._solver, self.steps
        while solver.t < time:
            stop_if_cancelled()
            solver.step()
            self.steps += 1
            if solver.status == "failed":
                raise self._fault(solver.t, "has no value, jumps or overflows")
            if self.steps > MOST_STEPS * (1 + self.speed * solver.t):
                raise self._fault(solver.t, "jumps, or changes too fast to be followed")
        if self.steps > steps_before:
            self._last_step = solver.dense_output()
        state: np.ndarray = self._last_step(time)
        if not np.isfinite(state).all():
            raise self._fault(time, "has no value, jumps or overflows")
        return state
