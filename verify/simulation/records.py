"""The results of a simulation."""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from verify.errors import InputError
from verify.games.game import Game
from verify.results import PRIVATE, Result, Summary, as_text
from verify.simulation import export
from verify.simulation.motions import Motion, strategies_at
from verify.simulation.starts import DrawnStarts, GivenStarts


@dataclass(frozen=True, eq=False, repr=False)
class Run(Result):
    """What was simulated. `beta` bounds the perturbations."""

    game: Game = field(metadata=PRIVATE)
    rule: str
    eps: Fraction
    steps: int
    delta: Fraction
    beta: float
    notes: tuple[str, ...]
    is_discrete: bool = field(default=True, kw_only=True, metadata=PRIVATE)
    #: Under a choice the strategies need not be probabilities, so text and figures leave S1 out.
    is_on_simplex: bool = field(default=True, kw_only=True, metadata=PRIVATE)
    #: The files that were read, which `save` does not replace.
    inputs: tuple[Path, ...] = field(default=(), kw_only=True, metadata=PRIVATE)

    @property
    def caption(self) -> str:
        noise = f", perturbed by up to {self.beta:g}" if self.beta else ""
        return f"{self.game.summary().title}{noise}: {self.rule}, eps = {self.eps}, {self.steps:,} steps"

    def column_names(self, symbol: str) -> list[str]:
        """p_1, p_2, ... for one population, and otherwise p1_1, p1_2, ..., p2_1, ... by player."""
        shape = self.game.shape
        players = range(1, len(shape) + 1) if len(shape) > 1 else [""]
        return [f"{symbol}{player}_{j + 1}" for player, n in zip(players, shape, strict=True) for j in range(n)]

    def _columns(self, symbol: str, rows: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.column_names(symbol), rows.T, strict=True))

    def _about(self) -> dict[str, Any]:
        payoffs = np.array(self.game.payoffs, dtype=object).astype(str)
        return {"kind": self.game.kind, "payoffs": payoffs, "result": export.as_json(self)}


@dataclass(frozen=True, eq=False, repr=False)
class Orbit(Run):
    """One start. `state` and `strategies` list the players one after another; the paths have a row per time."""

    state: np.ndarray
    log_det: float
    strategies: np.ndarray
    in_s1: bool
    rounds_in_s1: int
    times: np.ndarray = field(metadata=PRIVATE)
    state_path: np.ndarray = field(metadata=PRIVATE)
    strategy_path: np.ndarray = field(metadata=PRIVATE)
    log_det_path: np.ndarray = field(metadata=PRIVATE)

    def summary(self) -> Summary:
        cuts = np.cumsum(self.game.shape)[:-1]
        state, strategies = (
            [own.tolist() for own in np.split(row, cuts)] if len(cuts) else row for row in (self.state, self.strategies)
        )
        rows: list[tuple[str, Any]] = [("state", state), ("strategies", strategies), ("summed log det J", self.log_det)]
        if self.is_on_simplex:
            at_the_end = "in" if self.in_s1 else "out"
            rows.append((f"in S1 (delta = {self.delta})", f"{self.rounds_in_s1:,} rounds; {at_the_end} at the end"))
        return Summary(self.caption, rows, self.notes)

    def save(self, path: str | Path) -> None:
        """The path, as .npz or .csv."""
        table = {"step": self.times, "log_det": self.log_det_path}
        table |= self._columns("p", self.state_path) | self._columns("x", self.strategy_path)
        names = ("state", "log_det", "strategies", "times", "state_path", "strategy_path", "log_det_path")
        export.save(path, table, lambda: self._about() | {name: getattr(self, name) for name in names}, self.inputs)


@dataclass(frozen=True, eq=False)
class Curve:
    """An ensemble at each recorded step. A column that does not apply is None."""

    step: np.ndarray
    entropy_change: np.ndarray | None
    mean_log_det: np.ndarray
    standard_error: np.ndarray | None
    mass_in_s1: np.ndarray
    lower_bound: np.ndarray | None
    ceiling: np.ndarray | None


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble(Run):
    """Many starts. `entropy_change` is None unless the map is known to be injective.

    Errors are standard errors of the sample. `escape_step` is the first recorded step with a mass in S1 below `lam`.
    `log_det` and `state` have a row per particle, or are None if they were not kept.
    """

    particles: int
    entropy_change: float | None
    entropy_error: float | None
    mean_log_det: float
    mean_log_det_error: float | None
    injective_below: Fraction | None
    lower_bound: float | None
    lower_bound_source: str | None
    ceiling: float | None
    mass_in_s1: float
    mass_error: float | None
    lam: Fraction
    escape_step: int | None
    curve: Curve
    log_det: np.ndarray | None = field(metadata=PRIVATE)
    state: np.ndarray | None = field(metadata=PRIVATE)
    starts: GivenStarts | DrawnStarts = field(metadata=PRIVATE)
    motion: Motion = field(metadata=PRIVATE)
    #: Whether the mean log det is known to bound the change of entropy from above.
    bounds_entropy: bool = field(metadata=PRIVATE)

    @property
    def start(self) -> np.ndarray:
        """The starts, one per row."""
        return self.starts.draw() + (self.starts.centre.common if isinstance(self.starts, DrawnStarts) else 0)

    @property
    def measured(self) -> float:
        return self.mean_log_det if self.entropy_change is None else self.entropy_change

    def kept(self) -> tuple[np.ndarray, np.ndarray]:
        """`state` and `log_det`, or an error that says how to get them."""
        if self.state is None or self.log_det is None:
            raise InputError("the particles were not kept; simulate with keep=True")
        return self.state, self.log_det

    @property
    def strategies(self) -> np.ndarray:
        """The last mixed strategies, one row per particle."""
        return strategies_at(self.motion, self.kept()[0])

    def summary(self) -> Summary:
        measured = "mean log det J" if self.entropy_change is None else "entropy change"
        escape = "not by the end" if self.escape_step is None else f"by step {self.escape_step:,}"
        rows: list[tuple[str, Any]] = [
            ("particles", str(self.starts)),
            (measured, with_error(self.measured, self.mean_log_det_error)),
            ("lower bound", self.lower_bound_source and f"{self.lower_bound:.6g} ({self.lower_bound_source})"),
            ("ceiling", None if self.ceiling is None else f"{self.ceiling:.6g}"),
        ]
        if self.is_on_simplex:
            rows.append((f"mass in S1 (delta = {self.delta})", with_error(self.mass_in_s1, self.mass_error)))
            rows.append((f"mass in S1 first below {self.lam}", escape))
        return Summary(self.caption, [row for row in rows if row[1] is not None], self.notes)

    def save(self, path: str | Path) -> None:
        """The curve as .csv, or as .npz together with the particles, if they were kept."""
        curve = {name: column for name, column in vars(self.curve).items() if column is not None}
        export.save(path, curve, lambda: self._about() | curve | self._particles(), self.inputs)

    def save_particles(self, path: str | Path) -> None:
        """A row per particle, as .csv or .npz: its start, its last state and its summed log det."""
        state, log_det = self.kept()
        table = self._columns("start_p", self.start) | self._columns("p", state) | {"log_det": log_det}
        export.save(path, table, lambda: self._about() | self._particles(), self.inputs)

    def _particles(self) -> dict[str, np.ndarray]:
        kept = {name: rows for name in ("state", "log_det") if (rows := getattr(self, name)) is not None}
        return kept | ({"start": self.start} if self.state is not None else {})


def with_error(value: float, error: float | None) -> str:
    return f"{value:.6g} +- {error:.2g}" if error else as_text(value)
