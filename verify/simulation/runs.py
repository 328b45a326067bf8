"""Sets up a run within its limits, and follows one orbit or one ensemble."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from verify.algebra.exact import count, margin, positive
from verify.dynamics.rules import Rule
from verify.errors import InputError
from verify.games.game import Game
from verify.simulation.ensembles import EnsembleJob, Setup, run_jobs
from verify.simulation.general import GeneralMotion
from verify.simulation.motions import Motion, motion_of
from verify.simulation.perturbations import perturbation_from
from verify.simulation.records import Ensemble, Orbit
from verify.simulation.starts import DrawnStarts, GivenStarts, SplitPoint
from verify.simulation.work import Progress

MAX_STEPS, MAX_RECORDS = 10**12, 10**6
DEFAULT_EPS, DEFAULT_STEPS, DEFAULT_LAM = Fraction(1, 100), 1000, Fraction(1, 2)


def setup_of(
    game: Game,
    rule: Rule,
    eps: Any,
    steps: Any,
    starts: SplitPoint | GivenStarts | DrawnStarts,
    seed: int = 0,
    delta: Any = None,
    beta: Any = None,
    perturbations: Any = None,
    every: Any = None,
    runs: int = 1,
) -> Setup:
    """`delta` and `every` have defaults that depend on the game and the length of the run. A sweep has many `runs`."""
    eps, steps, notes = positive(eps, "eps"), count(steps, "steps", 0, MAX_STEPS), []
    if delta is None:
        delta = Fraction(1, 2 * max(game.shape))
        if rule.is_on_simplex:
            notes.append(f"delta was not given, so it is 1/(2 max(n, m)) = {delta}.")
    if not rule.is_discrete:
        volume = " and ".join(rule.state)
        notes.append(
            f"This flow ran until time {eps * steps}. log det J is the integral of its divergence in {volume}."
        )
    is_orbit = isinstance(starts, SplitPoint)
    if every is None:
        # For an ensemble a record costs as much as several rounds, so short runs get fewer.
        every = -(-steps // 1000) if is_orbit else max(-(-steps // 100), min(steps // 10, 100))
        every = max(every, 1)
    every = count(every, "every", 1, MAX_STEPS)
    if steps // every > MAX_RECORDS:
        raise InputError(f"a run is limited to {MAX_RECORDS:,} records; record less often than every {every} steps")
    noise = perturbation_from(game, beta, perturbations, seed)
    moving: Motion
    if is_orbit and rule.draws:
        moving = replace(GeneralMotion.of(game, rule, eps, noise), seed=seed)
        notes.append(f"The actions were drawn with the seed {seed}. log det J holds those draws fixed.")
    else:
        rule.require("a simulation of many starts", "is_deterministic")
        moving = motion_of(game, rule, eps, noise, 1 if isinstance(starts, SplitPoint) else starts.size, steps, runs)
    return Setup(
        game, rule, eps, margin(delta, game.shape), moving, np.append(np.arange(0, steps, every), steps), (*notes,)
    )


def orbit(setup: Setup, start: SplitPoint, progress: Progress | None) -> Orbit:
    times = setup.marks
    batch = setup.motion.batch(start.own[None], times, float(setup.delta))
    (states, strategies), log_dets = np.empty((2, len(times), len(start.own))), np.empty(len(times))
    for k, leg in enumerate(batch.legs(detailed=True)):
        states[k], strategies[k], log_dets[k] = leg.state[0], leg.strategies[0], leg.log_det[0]
        if progress:
            progress("simulating", leg.end, int(times[-1]))
    states += start.common
    moments = batch.moments()
    return Orbit(
        **setup.fields(log_dets[-1]),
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


def ensemble(
    game: Game,
    rule: Rule,
    eps: Fraction,
    steps: int,
    starts: GivenStarts | DrawnStarts,
    *,
    threads: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | Path | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Ensemble:
    """One ensemble, with all its particles. `options` go to `setup_of`."""
    job = EnsembleJob(setup_of(game, rule, eps, steps, starts, **options), starts, DEFAULT_LAM, keep=True)
    (run,) = run_jobs([job], threads, scheduler, checkpoint, progress)
    return run
