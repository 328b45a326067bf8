"""Orbits of any rule, each with one small disturbance, whose growth gives the Lyapunov exponent.

The disturbance is measured on the strategies, as `verify stability` does. So at a fixed point that attracts, the
exponent is the logarithm of its spectral radius, on the boundary too.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from verify.dynamics.local.states import relative_names
from verify.dynamics.model import Dynamics
from verify.dynamics.rounds import PayoffArrays
from verify.simulation.duals import Dual, Duals, constant
from verify.simulation.general import FloatRound
from verify.simulation.work import generator, stop_if_cancelled

#: The last rounds of each orbit that are kept.
KEPT_ROUNDS = 64
#: A flow's step of the Runge-Kutta method, for payoffs and parameters up to 1.
FLOW_STEP = 0.25

DualState = dict[str, Dual]


@dataclass(frozen=True, eq=False)
class TangentJob:
    """Every start at every setting. `settings` has eps and each open parameter, with an entry for each setting."""

    rule: Dynamics
    shape: tuple[int, ...]
    payoffs: np.ndarray
    settings: Mapping[str, np.ndarray]
    starts: np.ndarray
    steps: int
    seed: int

    @property
    def substeps(self) -> int:
        """For a flow, in each time of eps."""
        sizes = [np.abs(values).max() for name, values in self.settings.items() if name != "eps"]
        speed = max(1, np.abs(self.payoffs).max(), *sizes)
        return 1 if self.rule.is_discrete else math.ceil(self.settings["eps"].max() * speed / FLOW_STEP)


class _Orbits:
    def __init__(self, job: TangentJob) -> None:
        self.job, self.rule, self.table = job, job.rule, PayoffArrays(job.payoffs, job.shape)
        self.given = {name: _still(np.repeat(values, len(job.starts))) for name, values in job.settings.items()}
        self.relative = relative_names(job.rule)
        self.means = self.table.mates / self.table.mates.sum(axis=1)
        count = len(job.settings["eps"])
        directions = generator(job.seed, 1).normal(size=job.starts.shape)
        p = Dual(*(np.tile(rows, (count, 1)).T[..., None] for rows in (job.starts, directions)))
        first = self.round({"p": p}, 0)
        first.begin_memory()
        self.state = {name: first.named(name) for name in job.rule.state}
        #: The logarithm of the factor that was taken out of each disturbance.
        self.scale = np.zeros(p.value.shape[1])

    def round(self, state: DualState, time: float | np.ndarray) -> FloatRound:
        now = _still(time) if isinstance(time, np.ndarray) else constant(time)
        return FloatRound(self.rule, self.table, Duals(), {**self.given, **state, "t": now})

    def advance(self, t: int) -> None:
        if self.rule.is_discrete:
            now = self.round(self.state, t)
            after = self.state["p"] + now.move()
            for part in now.cancelled():  # the product keeps a NaN, and makes one of an infinity
                after = Dual(after.value + 0 * part.value, after.slope)
            self.state = {"p": after, **now.next_memory()}
        else:
            count = self.job.substeps
            for part in range(count):
                stop_if_cancelled()
                self._flow(self.given["eps"].value[:, 0] / count, t * count + part)
        self._normalise()

    def _flow(self, length: np.ndarray, steps_before: int) -> None:
        """The classical Runge-Kutta step."""

        def moved(state: DualState, rates: DualState, share: float) -> DualState:
            return state | {name: state[name] + _still(share * length) * rate for name, rate in rates.items()}

        after, rates = self.state, DualState()
        for reach, weight in ((0, 1 / 6), (1 / 2, 1 / 3), (1 / 2, 1 / 3), (1, 1 / 6)):
            rates = self.round(moved(self.state, rates, reach), (steps_before + reach) * length).rates()
            after = moved(after, rates, weight)
        self.state = after

    def _normalise(self) -> None:
        """A shift that changes no strategy would outlast a shrinking disturbance, so it is taken out."""
        slopes = {name: own.slope for name, own in self.state.items()}
        for name in self.relative:
            slopes[name] = slopes[name] - np.tensordot(self.means, slopes[name], 1)
        size = np.sqrt(sum((slope**2).reshape(-1, *slope.shape[-2:]).sum(axis=0) for slope in slopes.values()))
        self.scale = self.scale + np.log(size[:, 0])
        self.state = {name: Dual(own.value, slopes[name] / np.where(size, size, 1)) for name, own in self.state.items()}

    def observed(self, t: int) -> tuple[np.ndarray, np.ndarray]:
        """The first coordinate of the strategies, and the logarithm of their disturbance."""
        z = self.round(self.state, t if self.rule.is_discrete else t * self.given["eps"].value[:, 0]).named("z")
        logs = self._softmax_logs(z.value[..., 0]) if self.rule.is_softmax else np.log(np.abs(z.slope[..., 0]))
        return z.value[0, :, 0], self.scale + logs.max(axis=0)

    def _softmax_logs(self, z: np.ndarray) -> np.ndarray:
        """These do not underflow. The likeliest action changes as the others do together, and is left out."""
        p, slope = self.state["p"].value[..., 0], self.state["p"].slope[..., 0]
        logs = np.log(np.abs(slope - self.table.mates @ (z * slope)))
        for own in self.table.players:
            logs[own] += p[own] - p[own].max(axis=0) + np.log(z[own].max(axis=0))
            np.put_along_axis(logs[own], p[own].argmax(axis=0)[None], -np.inf, axis=0)
        return logs


def _still(values: np.ndarray) -> Dual:
    """A number for each orbit, which the disturbance does not move."""
    return Dual(values[:, None], np.zeros((1, 1)))


def follow(job: TangentJob) -> dict[str, np.ndarray]:
    """For each setting and start: the exponent, as the slope of a line through the later half of the run, and the first
    coordinate of the strategies in the last rounds. An orbit that loses its value has NaN.
    """
    first, tail = job.steps // 2, []
    with np.errstate(all="ignore"):
        orbits = _Orbits(job)
        sums = np.zeros((5, len(orbits.scale)))
        for t in range(job.steps + 1):
            stop_if_cancelled()
            if t >= first:
                share, log_size = orbits.observed(t)
                time = np.full(len(share), t - (first + job.steps) / 2)
                # Where a choice is flat the strategies show nothing of the disturbance, which may still come back.
                terms = [np.ones(len(time)), time, time**2, log_size, time * log_size]
                sums += np.where(np.isneginf(log_size), 0, terms)
                tail += [share] if t > job.steps - KEPT_ROUNDS else []
            if t < job.steps:
                orbits.advance(t)
        count, times, squares, logs, products = sums
        slope = (count * products - times * logs) / (count * squares - times**2)
    slope = np.where((count < 2) | np.isneginf(orbits.scale), -np.inf, slope)
    slope = slope if job.rule.is_discrete else slope / orbits.given["eps"].value[:, 0]
    shape = (-1, len(job.starts))
    return {"lyapunov": slope.reshape(shape), "tails": np.transpose(tail).reshape(*shape, len(tail))}
