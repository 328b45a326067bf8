"""`verify sweep`: an ensemble for each game, rule, step size and number of steps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from verify.algebra.exact import count, positive, probability
from verify.dynamics.parameters import choices_from, listed
from verify.dynamics.rules import Rule, rule_from
from verify.errors import InputError, excerpt, option, parameter_option
from verify.games.game import Game
from verify.paths import check_paths
from verify.results import PRIVATE, Result, Summary
from verify.simulation import export
from verify.simulation.ensembles import EnsembleJob, run_jobs
from verify.simulation.records import Ensemble, with_error
from verify.simulation.runs import DEFAULT_EPS, DEFAULT_LAM, DEFAULT_STEPS, setup_of
from verify.simulation.starts import starts_from
from verify.simulation.work import Progress, checkpoint_folder

MAX_SWEEP, DIAGRAM_STARTS = 100_000, 4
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
            value = with_error(run.measured, run.mean_log_det_error)
            if run.entropy_change is None:
                value = f"at most {value}" if run.bounds_entropy else f"unknown; mean log det J {value}"
            if run.is_on_simplex:
                value += f"; mass in S1 {run.mass_in_s1:.4g} at delta = {run.delta}"
            lines.append((label, value))
        unknown = any(run.entropy_change is None and run.bounds_entropy for run in self.runs)
        return Summary("Entropy change", lines, ("'At most': the map is not known to be injective.",) * unknown)

    def save(self, path: str | Path) -> None:
        """The rows as .csv, or as .npz with NaN for a value that does not apply."""
        table = {name: np.array([row[name] for row in self.rows], dtype=object) for name in self.rows[0]}

        def arrays() -> dict[str, np.ndarray]:
            return {name: rows.astype(str if name == "rule" else float) for name, rows in table.items()}

        export.save(path, table, arrays, self.runs[0].inputs)


def _with_each_value(sources: Sequence[Any], choices: dict[str, list[Fraction]]) -> list[Rule]:
    rules, unused = [], set(choices)
    for source in sources:
        names = [name for name, _ in rule_from(source).parameters if name in choices]
        unused -= set(names)
        for values in product(*(choices[name] for name in names)):
            rules.append(rule_from(source, dict(zip(names, values, strict=True))))
    if unused:
        raise InputError(f"no rule of this sweep has the parameter {excerpt(min(unused))}")
    return rules


def _bifurcation(
    game: Game,
    source: Any,
    sizes: list[Any],
    choices: dict[str, list[Fraction]],
    steps: Any,
    seed: int,
    law: dict[str, Any],
    where: dict[str, Any],
) -> Any:
    from verify.simulation.bifurcations import MAX_ROUNDS, MAX_STARTS, bifurcation_of

    varied = {name: values for name, values in choices.items() if len(values) > 1}
    if len(varied) + (len(sizes) > 1) != 1:
        raise InputError(
            "a bifurcation diagram varies one number: "
            f"give {option('eps', '1:12:400')}, or {parameter_option('alpha', '0.1:0.9:400')}"
        )
    rule = rule_from(source, {name: values for name, values in choices.items() if name not in varied})
    for values in product(*varied.values()):
        rule_from(rule, dict(zip(varied, values, strict=True))).require_values("a simulation")
    seed, particles = count(seed, "the seed"), count(law["particles"] or DIAGRAM_STARTS, "particles", 1, MAX_STARTS)
    gaussian = 1 if law["square"] is None and law["gaussian"] is None else law["gaussian"]
    starts: Any = starts_from(game.shape, rule, None, law["square"], gaussian, particles, None, seed)
    settings = {"eps": [positive(size, "eps") for size in sizes], **varied}
    return bifurcation_of(game, rule, settings, starts.draw(), count(steps, "steps", 4, MAX_ROUNDS), seed, **where)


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
    parameters: Any = None,
    checkpoint: str | Path | None = None,
    progress: Progress | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
    bifurcation: bool = False,
) -> Any:
    """An ensemble for each game, rule, step size and number of steps, each as `simulate` gives it, up to rounding.

    `games` is a list. `rule`, `eps` and `steps` are one value or a list; numbers may also be text such as "0.1,0.01".
    So may the value of each of `parameters`, which serves the rules that have it. "1:12:400" is 400 even steps
    from 1 to 12. With `bifurcation` the result is a Bifurcation, over the one number that has several values.
    """
    if square is None and gaussian is None and not bifurcation:
        raise InputError("a sweep needs a square or a Gaussian")
    games = [games] if isinstance(games, str | Path | Game) else list(games)
    rules = rule if isinstance(rule, list | tuple) else [rule]
    inputs = export.files_among(*games, *rules)
    check_paths(inputs, folders=[checkpoint_folder(checkpoint)])
    loaded = [Game.load(game, kind) for game in games]
    sizes, lengths, choices = listed(eps, "eps"), listed(steps, "steps"), choices_from(parameters)
    axes: list[Sequence[Any]] = [loaded, rules, sizes, lengths, *choices.values()]
    if not 0 < math.prod(map(len, axes)) <= MAX_SWEEP:
        raise InputError(f"a sweep has between 1 and {MAX_SWEEP:,} runs")
    if bifurcation:
        if len(loaded) * len(rules) * len(lengths) > 1 or beta is not None:
            raise InputError("a bifurcation diagram has one game, one rule, one number of steps and no perturbations")
        law = {"square": square, "gaussian": gaussian, "particles": particles}
        where = {"cores": threads, "scheduler": scheduler, "checkpoint": checkpoint, "progress": progress}
        return replace(_bifurcation(loaded[0], rules[0], sizes, choices, lengths[0], seed, law, where), inputs=inputs)
    chosen = _with_each_value(rules, choices)
    total = len(loaded) * len(chosen) * len(sizes) * len(lengths)
    seed, jobs, numbers = count(seed, "the seed"), [], []
    for number, game in enumerate(loaded, 1):
        for own_rule, size, length in product(chosen, sizes, lengths):
            own: Any = starts_from(game.shape, own_rule, None, square, gaussian, particles, None, seed)
            setup = setup_of(game, own_rule, size, length, own, seed, delta, beta, runs=total)
            jobs.append(EnsembleJob(setup, own, probability(lam, "lambda"), False))
            numbers.append(number)
    runs = [replace(run, inputs=inputs) for run in run_jobs(jobs, threads, scheduler, checkpoint, progress)]
    rows = (
        {"game": number} | {name: getattr(run, name) for name in _COLUMNS}
        for number, run in zip(numbers, runs, strict=True)
    )
    return Sweep(tuple(rows), tuple(runs))
