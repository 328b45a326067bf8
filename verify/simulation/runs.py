"""`simulate` and `sweep`: from what a user asks for to a result."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from verify.algebra.exact import count, margin, positive, probability
from verify.dynamics.rules import Rule, rule_from
from verify.errors import InputError
from verify.games.game import Game
from verify.games.loading import load
from verify.paths import check_paths
from verify.results import PRIVATE, Result, Summary
from verify.simulation import export
from verify.simulation.ensembles import Job, Setting, run_jobs
from verify.simulation.motions import motion_of
from verify.simulation.perturbations import perturbation_from
from verify.simulation.records import Ensemble, Orbit, with_error
from verify.simulation.starts import Law, Point, Samples, starts_from, unsplit
from verify.simulation.work import Progress, checkpoint_folder

MAX_STEPS, MAX_RECORDS, MAX_SWEEP = 10**12, 10**6, 100_000
DEFAULT_EPS, DEFAULT_STEPS, DEFAULT_LAM = Fraction(1, 100), 1000, Fraction(1, 2)


def simulate(
    game: Any,
    rule: Any = "mwu",
    eps: Any = DEFAULT_EPS,
    steps: Any = DEFAULT_STEPS,
    start: Any = None,
    *,
    kind: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | Path | None = None,
    progress: Progress | None = None,
    square: Any = None,
    gaussian: Any = None,
    particles: Any = None,
    grid: Any = None,
    seed: int = 0,
    delta: Any = None,
    lam: Any = DEFAULT_LAM,
    beta: Any = None,
    perturbations: Any = None,
    every: Any = None,
    keep: bool | None = None,
) -> Any:
    """Push one start (an Orbit) or many (an Ensemble) through `steps` updates, summing log|det J| along the way.

    `start` is one point of cumulative payoffs, or an array or file with a row per particle. `square` (a half-width) and
    `gaussian` (a deviation) spread `particles` starts around that point, or `grid` of them per coordinate. The payoffs
    change each round by uniform noise up to `beta`, or by the given `perturbations`. Results are recorded `every` so
    many steps. `keep` says whether an Ensemble holds each particle; by default it does so up to 500 MB.
    """
    inputs = export.files_among(game, rule, start, perturbations)
    check_paths(inputs, folders=[checkpoint_folder(checkpoint)])
    game, seed = load(game, kind), count(seed, "the seed")
    starts = starts_from(game.shape, start, square, gaussian, particles, grid, seed)
    rule = rule_from(rule)
    starts = starts if rule.commutes_with_shifts else unsplit(starts)
    setting = _setting(game, rule, eps, steps, starts, seed, delta, beta, perturbations, every)
    lam = probability(lam, "lambda")
    if not isinstance(starts, Point):
        (run,) = run_jobs([Job(setting, starts, lam, keep)], threads, scheduler, checkpoint, progress)
        return replace(run, inputs=inputs)
    if scheduler is not None or checkpoint is not None:
        raise InputError("one orbit cannot be split: a scheduler or a checkpoint needs an ensemble")
    return replace(_orbit(setting, starts, progress), inputs=inputs)


def _setting(
    game: Game,
    rule: Rule,
    eps: Any,
    steps: Any,
    starts: Point | Samples | Law,
    seed: int,
    delta: Any = None,
    beta: Any = None,
    perturbations: Any = None,
    every: Any = None,
) -> Setting:
    eps, steps, notes = positive(eps, "eps"), count(steps, "steps", 0, MAX_STEPS), []
    if delta is None:
        delta = Fraction(1, 2 * max(game.shape))
        notes.append(f"delta was not given, so it is 1/(2 max(n, m)) = {delta}.")
    is_orbit = isinstance(starts, Point)
    if every is None:
        # For an ensemble a record costs as much as several rounds, so short runs get fewer.
        every = -(-steps // 1000) if is_orbit else max(-(-steps // 100), min(steps // 10, 100))
        every = max(every, 1)
    every = count(every, "every", 1, MAX_STEPS)
    if steps // every > MAX_RECORDS:
        raise InputError(f"a run is limited to {MAX_RECORDS:,} records; record less often than every {every} steps")
    noise = perturbation_from(game, beta, perturbations, seed)
    moving = motion_of(game, rule, eps, noise, 1 if isinstance(starts, Point) else starts.size)
    return Setting(
        game, rule, eps, margin(delta, game.shape), moving, np.append(np.arange(0, steps, every), steps), (*notes,)
    )


def _orbit(setting: Setting, start: Point, progress: Progress | None) -> Orbit:
    times = setting.marks
    batch = setting.motion.batch(start.own[None], times, float(setting.delta))
    (states, strategies), log_dets = np.empty((2, len(times), len(start.own))), np.empty(len(times))
    for k, leg in enumerate(batch.legs(detailed=True)):
        states[k], strategies[k], log_dets[k] = leg.state[0], leg.strategies[0], leg.log_det[0]
        if progress:
            progress("simulating", leg.end, int(times[-1]))
    states += start.common
    moments = batch.moments()
    return Orbit(
        **setting.fields(log_dets[-1]),
        state=states[-1],
        log_det=float(log_dets[-1]),
        strategies=strategies[-1],
        in_s1=bool(moments.inside[-1]),
        rounds_in_s1=int(moments.visits[-1]),
        times=times,
        state_path=states,
        strategy_path=strategies,
        log_det_path=log_dets,
    )


_COLUMNS = (
    *("rule", "eps", "steps", "delta", "particles", "entropy_change", "mean_log_det", "mean_log_det_error"),
    *("lower_bound", "ceiling", "mass_in_s1", "mass_error", "escape_step"),
)


@dataclass(frozen=True, eq=False)
class Sweep(Result):
    """`rows` has the last values of each Ensemble in `runs`. `game` counts from 1, in the order given."""

    rows: tuple[dict[str, Any], ...]
    runs: tuple[Ensemble, ...] = field(metadata=PRIVATE, repr=False)

    def summary(self) -> Summary:
        lines = []
        for row, run in zip(self.rows, self.runs, strict=True):
            title = run.game.title or f"game {row['game']}"
            label = f"{title}, {run.rule}, eps = {run.eps}, {run.steps:,} steps"
            value = with_error(run.mean_log_det, run.mean_log_det_error)
            if run.entropy_change is None:
                value = f"at most {value}" if run.bounds_entropy else f"unknown; mean log det J {value}"
            lines.append((label, f"{value}; mass in S1 {run.mass_in_s1:.4g} at delta = {run.delta}"))
        unknown = any(run.entropy_change is None and run.bounds_entropy for run in self.runs)
        return Summary("Entropy change", lines, ("'At most': the map is not known to be injective.",) * unknown)

    def save(self, path: str | Path) -> None:
        """The rows as .csv, or as .npz with NaN for a value that does not apply."""
        table = {name: np.array([row[name] for row in self.rows], dtype=object) for name in self.rows[0]}

        def arrays() -> dict[str, np.ndarray]:
            return {name: rows.astype(str if name == "rule" else float) for name, rows in table.items()}

        export.save(path, table, arrays, self.runs[0].inputs)


def sweep(
    games: Any,
    rule: Any = "mwu",
    eps: Any = DEFAULT_EPS,
    steps: Any = DEFAULT_STEPS,
    *,
    square: Any = None,
    gaussian: Any = None,
    particles: Any = None,
    seed: int = 0,
    delta: Any = None,
    beta: Any = None,
    lam: Any = DEFAULT_LAM,
    kind: str | None = None,
    checkpoint: str | Path | None = None,
    progress: Progress | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
) -> Sweep:
    """An ensemble for each game, rule, step size and number of steps, each as `simulate` would give it.

    `games` is a list. `rule`, `eps` and `steps` are one value or a list; numbers may also be text such as "0.1,0.01".
    """
    if square is None and gaussian is None:
        raise InputError("a sweep needs a square or a Gaussian")
    games = [games] if isinstance(games, str | Path | Game) else list(games)
    rules = rule if isinstance(rule, list | tuple) else [rule]
    inputs = export.files_among(*games, *rules)
    check_paths(inputs, folders=[checkpoint_folder(checkpoint)])
    loaded = [load(game, kind) for game in games]
    sizes, lengths = (v.split(",") if isinstance(v, str) else list(v) if np.iterable(v) else [v] for v in (eps, steps))
    if not 0 < len(loaded) * len(rules) * len(sizes) * len(lengths) <= MAX_SWEEP:
        raise InputError(f"a sweep has between 1 and {MAX_SWEEP:,} runs")
    chosen = list(map(rule_from, rules))
    seed, jobs, numbers = count(seed, "the seed"), [], []
    for number, game in enumerate(loaded, 1):
        starts: Any = starts_from(game.shape, None, square, gaussian, particles, None, seed)
        for own_rule, size, length in product(chosen, sizes, lengths):
            own: Any = starts if own_rule.commutes_with_shifts else unsplit(starts)
            setting = _setting(game, own_rule, size, length, own, seed, delta, beta)
            jobs.append(Job(setting, own, probability(lam, "lambda"), False))
            numbers.append(number)
    runs = [replace(run, inputs=inputs) for run in run_jobs(jobs, threads, scheduler, checkpoint, progress)]
    rows = (
        {"game": number} | {name: getattr(run, name) for name in _COLUMNS}
        for number, run in zip(numbers, runs, strict=True)
    )
    return Sweep(tuple(rows), tuple(runs))
