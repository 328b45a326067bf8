"""`verify simulate`: one start, or a distribution of starts, through a learning rule."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from verify.algebra.exact import count, probability
from verify.dynamics.rules import rule_from
from verify.errors import InputError
from verify.games.game import Game
from verify.paths import check_paths
from verify.simulation import export, strategy_starts
from verify.simulation.ensembles import EnsembleJob, run_jobs
from verify.simulation.runs import DEFAULT_EPS, DEFAULT_LAM, DEFAULT_STEPS, orbit, setup_of
from verify.simulation.starts import SplitPoint, starts_from
from verify.simulation.work import Progress, checkpoint_folder


def simulate(
    game: Any,
    rule: Any = "mwu",
    eps: Any = DEFAULT_EPS,
    steps: Any = DEFAULT_STEPS,
    start: Any = None,
    *,
    at: Any = None,
    kind: str | None = None,
    parameters: Any = None,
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
    For a flow, a step is a time of `eps`. `at` gives the point as strategies, in place of `start`.
    """
    inputs = export.files_among(game, rule, start, perturbations)
    check_paths(inputs, folders=[checkpoint_folder(checkpoint)])
    game, seed = Game.load(game, kind), count(seed, "the seed")
    rule = rule_from(rule, parameters)
    if at is not None:
        if start is not None:
            raise InputError("give the start as cumulative payoffs or as strategies, not both")
        start = strategy_starts.payoffs_at(at, game.shape, rule)
        if (square, gaussian) != (None, None) and strategy_starts.NEVER in start:
            raise InputError("the centre of a square or a Gaussian needs positive probabilities")
    starts = starts_from(game.shape, rule, start, square, gaussian, particles, grid, seed)
    setup = setup_of(game, rule, eps, steps, starts, seed, delta, beta, perturbations, every)
    if at is not None:
        strategy_starts.require_chosen(setup.motion, rule, start)
    lam = probability(lam, "lambda")
    if not isinstance(starts, SplitPoint):
        (run,) = run_jobs([EnsembleJob(setup, starts, lam, keep)], threads, scheduler, checkpoint, progress)
        return replace(run, inputs=inputs)
    if scheduler is not None or checkpoint is not None:
        raise InputError("one orbit cannot be split: a scheduler or a checkpoint needs an ensemble")
    path = replace(orbit(setup, starts, progress), inputs=inputs)
    return path if at is None else strategy_starts.with_zeros(path)
