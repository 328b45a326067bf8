"""What `verify play` answers."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from verify.results import PRIVATE, Result, Summary


@dataclass(frozen=True)
class LockIn:
    """The probability that a strict equilibrium is played at all but finitely many stages. Actions count from 1.

    `count` runs have locked in, and `possible` open runs still might; `lower` and `upper` allow for both.
    `probability` is None when nothing gives an estimate. `log10_at_least` is the per-state bound at the start, which
    rests on no sample.
    """

    profile: tuple[int, ...]
    name: str
    count: int
    possible: int
    probability: float | None
    lower: float
    upper: float
    method: str
    log10_at_least: float
    exact: float | None = None
    importance: Any = None


@dataclass(frozen=True)
class Regret:
    """Regret per stage against the best fixed action. The bound is on the expectation, not on each run."""

    mean: float
    standard_error: float | None
    bound: float
    path: NDArray = field(metadata=PRIVATE)
    bound_path: NDArray = field(metadata=PRIVATE)


@dataclass(frozen=True)
class Play(Result):
    """`L` is the mean over all runs of L^t, the probability of playing a strict equilibrium, at the stages `times`.

    `open` counts the runs that have not locked in; `trapped` of them stay in a block without a strict equilibrium.
    `paths` holds for each player the strategies of the first runs, by run, time and action, and `L_paths` their L^t.
    """

    eta: tuple[Fraction, ...]
    runs: int
    steps: int
    seed: int
    confidence: float
    tolerance: float
    lock_in: tuple[LockIn, ...]
    open: int
    trapped: int
    regret: tuple[Regret, ...]
    times: NDArray
    L: NDArray
    L_paths: NDArray = field(metadata=PRIVATE)
    paths: tuple[NDArray, ...] = field(metadata=PRIVATE)
    title: str = field(metadata=PRIVATE)
    names: tuple[tuple[str, ...], ...] = field(metadata=PRIVATE)

    def summary(self) -> Summary:
        rows: list[tuple[str, Any]] = [("eta", self.eta), ("runs", f"{self.runs:,} of {self.steps:,} stages")]
        for lock in self.lock_in:
            estimate = "no estimate" if lock.probability is None else f"{lock.probability:.5g}"
            underflows = not lock.lower and math.isfinite(lock.log10_at_least)
            lower = f"10^{lock.log10_at_least:.5g}" if underflows else f"{lock.lower:.5g}"
            text = f"{estimate}, in [{lower}, {lock.upper:.5g}] ({lock.method}; {lock.count:,} runs locked in)"
            rows.append(
                (f"lock-in at {lock.name}", text + ("" if lock.exact is None else f"\nexactly {lock.exact:.8g}"))
            )
        trapped = f", of which {self.trapped:,} stay in a block without a strict equilibrium" * bool(self.trapped)
        rows.append(("open runs", f"{self.open:,}{trapped}"))
        rows.append(("mean L^t", f"{self.L[0]:.6f} at the start, {self.L[-1]:.6f} at the end"))
        for player, regret in enumerate(self.regret, start=1):
            error = "" if regret.standard_error is None else f" (standard error {regret.standard_error:.2g})"
            rows.append((f"regret of player {player}", f"{regret.mean:.4g}{error}, bound {regret.bound:.4g}"))
        notes = ["The game has no strict equilibrium, so no run locks in."]
        if self.lock_in:
            notes = [
                f"Intervals have {100 * self.confidence:.14g}% confidence each. A run has locked in when it leaves the "
                f"equilibrium with probability at most {self.tolerance:g}."
            ]
        if any(lock.possible for lock in self.lock_in):
            notes.append("Open runs that may yet lock in raise the upper ends; more steps may settle them.")
        return Summary(
            "Exponential weights with realised actions" + f": {self.title}" * bool(self.title), rows, tuple(notes)
        )
