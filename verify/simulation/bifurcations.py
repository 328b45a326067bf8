"""Where play ends up as one number changes: the data of a bifurcation diagram."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from verify.dynamics.model import Dynamics
from verify.errors import InputError, flag, for_caller
from verify.games.game import Game
from verify.results import PRIVATE, Result, Summary
from verify.simulation import export, work
from verify.simulation.general import MAX_ACTIONS, MAX_NUMBER, MAX_PROFILES
from verify.simulation.tangents import TangentJob, follow

MAX_STARTS, MAX_ORBITS, MAX_ROUNDS = 256, 100_000, 10**7
#: The orbits of one work item, and the rounds in all below which starting processes would take longer than the work.
ORBITS_PER_ITEM, ROUNDS_FOR_PROCESSES = 512, 8_000
#: A summary has at most this many lines.
MAX_LINES = 24


@dataclass(frozen=True, eq=False)
class Bifurcation(Result):
    """Each of `rows` has a value of what is `varied`, the greatest `lyapunov` exponent among the starts, and the
    `least` and the `greatest` late value of the first coordinate of the strategies.
    """

    varied: str
    rows: tuple[dict[str, Any], ...]
    rule: Dynamics = field(metadata=PRIVATE, repr=False)
    #: That coordinate, by value, start and round.
    tails: np.ndarray = field(metadata=PRIVATE, repr=False)
    inputs: tuple[Path, ...] = field(default=(), metadata=PRIVATE, repr=False)

    def summary(self) -> Summary:
        shown, lines = self.rows[:: -(-len(self.rows) // MAX_LINES)], []
        for row in shown:
            late = f"x_1 from {row['least']:.4g} to {row['greatest']:.4g}"
            text = "no value" if np.isnan(row["least"]) else f"{row['lyapunov']:+.4f}; {late}"
            lines.append((f"{self.varied} = {float(row[self.varied]):.6g}", text))
        notes = ["These are finite runs in floats. A positive exponent suggests chaos, and proves nothing."]
        if len(shown) < len(self.rows):
            holder = for_caller(f"{flag('json')} and {flag('out')} have", "`rows` has")
            notes.append(f"{holder} all {len(self.rows):,} values.")
        return Summary(f"Lyapunov exponents of {self.rule}", lines, tuple(notes))

    def save(self, path: str | Path) -> None:
        """The rows as .csv, or as .npz together with `tails`."""
        table = {name: np.array([float(row[name]) for row in self.rows]) for name in self.rows[0]}
        export.save(path, table, lambda: table | {"tails": self.tails}, self.inputs)


def _jobs(
    game: Game, rule: Dynamics, settings: Mapping[str, Sequence[Fraction]], starts: np.ndarray, steps: int, seed: int
) -> list[TangentJob]:
    count = max(map(len, settings.values()))
    if sum(game.shape) > MAX_ACTIONS or np.prod(game.shape, dtype=float) > MAX_PROFILES:
        raise InputError(f"a bifurcation diagram is limited to {MAX_ACTIONS} actions, and {MAX_PROFILES:,} profiles")
    if count * len(starts) > MAX_ORBITS:
        raise InputError(f"a bifurcation diagram is limited to {MAX_ORBITS:,} for its values times its particles")
    if max(game.a_max, *(abs(value) for values in settings.values() for value in values)) > MAX_NUMBER:
        raise InputError(f"eps, the payoffs and the parameters are limited to {MAX_NUMBER:.0e}")
    arrays = {name: np.resize(np.array(values, dtype=float), count) for name, values in settings.items()}
    payoffs, width, jobs = np.array(game.payoffs, dtype=float), ORBITS_PER_ITEM // len(starts), []
    for first in range(0, count, width):
        part = {name: values[first : first + width] for name, values in arrays.items()}
        jobs.append(TangentJob(rule, game.shape, payoffs, part, starts, steps, seed))
    if max(job.substeps for job in jobs) * steps > MAX_ROUNDS:
        raise InputError(f"an orbit of a bifurcation diagram is limited to {MAX_ROUNDS:,} rounds, or steps of a flow")
    return jobs


def _fingerprint(jobs: Sequence[TangentJob]) -> str:
    digest = hashlib.sha256()
    for job in jobs:
        digest.update(repr((job.rule.to_table(), job.shape, job.steps, job.seed, list(job.settings))).encode())
        for array in (job.payoffs, job.starts, *job.settings.values()):
            digest.update(array.tobytes())
    return digest.hexdigest()


def bifurcation_of(
    game: Game,
    rule: Dynamics,
    settings: Mapping[str, Sequence[Fraction]],
    starts: np.ndarray,
    steps: int,
    seed: int,
    *,
    cores: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | Path | None = None,
    progress: work.Progress | None = None,
) -> Bifurcation:
    """`settings` has eps and each parameter that the rule leaves open. One of them has several values."""
    varied = max(settings, key=lambda name: len(settings[name]))
    jobs, processes = _jobs(game, rule, settings, starts, steps, seed), work.process_count(cores)
    if sum(job.substeps for job in jobs) * steps * (1 if rule.is_discrete else 4) < ROUNDS_FOR_PROCESSES:
        processes = 1
    saved = None if checkpoint is None else work.Checkpoint(Path(checkpoint), _fingerprint(jobs))
    where: dict[str, Any] = {"threads": 1, "processes": processes, "scheduler": scheduler, "checkpoint": saved}
    outcomes = list(work.run(follow, jobs, what="following orbits", progress=progress, **where))
    exponents, tails = (np.concatenate([outcome[name] for outcome in outcomes]) for name in ("lyapunov", "tails"))
    rows = []
    for value, own, late in zip(settings[varied], exponents, tails, strict=True):
        found = {
            "lyapunov": np.fmax.reduce(own),
            "least": np.fmin.reduce(late, None),
            "greatest": np.fmax.reduce(late, None),
        }
        rows.append({varied: value} | {name: float(number) for name, number in found.items()})
    return Bifurcation(varied, tuple(rows), rule, tails)
