"""From many runs to estimates of lock-in and regret."""

import math
import re
from collections import Counter
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.algebra.exact import point, positive
from verify.errors import InputError
from verify.games.equilibria.supports import Support, action_names, payoff_tensors
from verify.games.game import Game
from verify.simulation import work
from verify.simulation.play import rare
from verify.simulation.play.batches import BATCH, ChainJob, run_batch
from verify.simulation.play.bounds import clopper_pearson, coordination_lock_in, regret_bound
from verify.simulation.play.chain import MAX_ROUNDED_FALL, Chain
from verify.simulation.play.loop import RESOLUTION
from verify.simulation.play.result import LockIn, Play, Regret

CONFIDENCE, TOLERANCE = "0.95", "1e-9"
#: The recorded stages, however long the run: evenly spaced ones, and more in the first tenth, where most runs settle.
MARKS, EARLY_MARKS = 100, 16
PILOT_RUNS = 256
#: A lock-in seen in fewer runs than this is rare. So many of them, the likeliest first, get importance sampling.
RARE, MOST_RARE = 10, 8


def estimate_play(
    game: Game,
    eta: Any,
    weights: Any,
    *,
    runs: int,
    steps: int | None,
    seed: int,
    paths: int,
    level: float = float(CONFIDENCE),
    tolerance: float = float(TOLERANCE),
    importance: bool = False,
    threads: int | None = 1,
    progress: work.Progress | None = None,
) -> Play:
    """`eta` is one step or one per player. By default the weights are equal, and the runs long enough to lock in."""
    payoffs = payoff_tensors(game)
    shape = payoffs[0].shape
    chain = Chain(payoffs, _etas(eta, len(shape)), _weights(weights, shape))
    steps = steps or _default_steps(chain, seed, tolerance)
    if not chain.is_accurate(steps):
        raise InputError(
            f"floats cannot follow these payoffs: eta times a loss times the {steps:,} stages is limited to "
            f"{MAX_ROUNDED_FALL:g}, unless the losses are small multiples of one number"
        )
    even, early = np.linspace(0, steps, MARKS + 1), np.geomspace(1, max(steps / 10, 1), EARLY_MARKS)
    marks = np.union1d(even.round(), early.round()).astype(np.int64)
    job = ChainJob(chain, runs, marks, seed, min(paths, runs), tolerance)

    held: Counter[Support] = Counter()
    sums, squares = np.zeros((len(marks), 1 + len(shape))), np.zeros(len(shape))
    batches = range(-(-runs // BATCH))
    with closing(work.run(partial(run_batch, job), batches, threads=threads, progress=progress)) as tallies:
        for index, tally in enumerate(tallies):
            if not index:
                traced, centre = tally.paths.transpose(1, 2, 0), tally.regrets.mean(axis=1)
            held += tally.held
            sums += tally.sums
            squares += ((tally.regrets - centre[:, None]) ** 2).sum(axis=1)
    means, traced = sums / runs, traced * (traced > RESOLUTION)
    variances = np.maximum(squares - runs * (means[-1, 1:] - centre) ** 2, 0) / max(runs - 1, 1)

    names = action_names(game, shape)
    locks = [_lock_in(job, number, held, names, level) for number in range(len(chain.strict))]
    seldom = [number for number, lock in enumerate(locks) if importance and lock.count < min(RARE, runs / 2)]
    for number in sorted(seldom, key=lambda number: -locks[number].log10_at_least)[:MOST_RARE]:
        size = min(max(runs // 4, 4000), 250_000)
        estimate = rare.importance(chain, number, size, _horizon(chain), seed, level)
        locks[number] = _sharpened(locks[number], estimate, jumps=-chain.log_factors.min() > rare.MAX_MOVE)
    return Play(
        eta=tuple(chain.etas),
        runs=runs,
        steps=steps,
        seed=seed,
        confidence=level,
        tolerance=job.tolerance,
        lock_in=tuple(locks),
        open=runs - sum(lock.count for lock in locks),
        trapped=sum(n for block, n in held.items() if not any(_inside(profile, block) for profile in chain.strict)),
        regret=tuple(_regret(job, i, means[:, 1 + i], variances[i]) for i in range(len(shape))),
        times=marks,
        L=np.minimum(means[:, 0], 1) * (means[:, 0] > RESOLUTION),
        L_paths=traced[chain.strict_actions].prod(axis=1).sum(axis=0),
        paths=tuple(own.transpose(1, 2, 0) for own in chain.split(traced)),
        title=game.title,
        names=names,
    )


def _etas(value: Any, players: int) -> list[Fraction]:
    parts = re.split("[,;]", value) if isinstance(value, str) else list(value) if np.ndim(value) else [value]
    if len(parts) not in (1, players):
        raise InputError(f"eta needs one number, or one for each of the {players} players, not {len(parts)}")
    return [positive(part, "eta") for part in parts] * (players // len(parts))


def _weights(value: Any, shape: tuple[int, ...]) -> Any:
    if value is None:
        return tuple((Fraction(1),) * size for size in shape)
    weights = point(value if hasattr(value, "__len__") else [value], shape, "the list of initial weights")
    return tuple(tuple(positive(w, "an initial weight") for w in own) for own in weights)


def _horizon(chain: Chain) -> int:
    """The stages in which the slowest odds at a strict equilibrium fall by e^100, within reason."""
    margins = [m for profile in chain.strict for m in np.concatenate(chain.margins(tuple(zip(profile)))) if m > 0]
    return round(min(max(100 / min(margins, default=1), 1000), 100_000))


def _default_steps(chain: Chain, seed: int, tolerance: float) -> int:
    """Twice a length at which all of a few pilot runs are settled, up to the horizon. The pilots are not counted."""
    steps, horizon = 1000, _horizon(chain)
    while steps < horizon:
        pilot = ChainJob(chain, PILOT_RUNS, np.array([steps // 2]), seed + 1, 0, tolerance)
        if run_batch(pilot, 0).held.total() == PILOT_RUNS:
            break
        steps *= 2
    return min(steps, horizon)


def _inside(profile: tuple[int, ...], block: Support) -> bool:
    return all(action in actions for action, actions in zip(profile, block, strict=True))


def _lock_in(job: ChainJob, number: int, held: Counter[Support], names: Any, confidence: float) -> LockIn:
    chain, profile = job.chain, job.chain.strict[number]
    block = tuple(zip(profile))
    hits = held[block]
    possible = job.runs - hits - sum(n for other, n in held.items() if not _inside(profile, other))
    log_bound = -float(chain.risk(block, chain.tables.start[:, None])[0])
    # A counted run may still leave, and a run held elsewhere may still arrive, each with the tolerance at most.
    lower = clopper_pearson(hits, job.runs, confidence)[0] * (1 - job.tolerance)
    upper = min(clopper_pearson(hits + possible, job.runs, confidence)[1] + job.tolerance, 1.0)
    bound = math.exp(log_bound)
    return LockIn(
        profile=tuple(action + 1 for action in profile),
        name="(" + ", ".join(own[action] for own, action in zip(names, profile, strict=True)) + ")",
        count=hits,
        possible=possible,
        probability=hits / job.runs if hits else None,
        lower=max(lower, bound),
        upper=max(upper, bound),
        method="Clopper-Pearson" if lower > bound else "per-state bound and Clopper-Pearson",
        log10_at_least=log_bound / math.log(10),
        exact=_exact(chain, profile),
    )


def _exact(chain: Chain, profile: tuple[int, ...]) -> float | None:
    """The closed form, in a 2x2 game with two strict equilibria where eta times every loss is the same."""
    if chain.shape != (2, 2) or len(chain.strict) != 2:
        return None
    losses = {eta * abs(d) for i, eta in enumerate(chain.etas) for d in np.diff(chain.payoffs[i], axis=i).flat}
    if len(losses) > 1 or min(losses) < 1e-6:
        return None
    l = sum(own[action] - own[1 - action] for own, action in zip(chain.split(chain.tables.start), profile, strict=True))
    return coordination_lock_in(l, float(min(losses))) or None


def _sharpened(lock: LockIn, estimate: rare.Importance | None, jumps: bool) -> LockIn:
    """The tilted runs have a horizon too, so their upper end counts only when no plain run is still on its way."""
    if estimate is None:
        return lock
    if jumps:
        estimate = replace(estimate, upper=max(lock.upper, estimate.upper))
    upper = max(lock.upper, estimate.upper) if lock.possible else estimate.upper
    return replace(
        lock,
        probability=estimate.estimate,
        lower=estimate.lower,
        upper=upper,
        method="importance sampling and Clopper-Pearson" if jumps else "importance sampling",
        importance=estimate,
    )


def _regret(job: ChainJob, player: int, scaled: NDArray, variance: float) -> Regret:
    """`scaled` is eta times the mean total regret at each mark."""
    chain, stages = job.chain, job.marks[1:]
    eta, norm = float(chain.etas[player]), float(chain.norms[player])
    log_p0 = chain.split(chain.tables.start)[player].min()
    bound = regret_bound(log_p0, eta, stages, norm, log=float)  # the least probability may underflow; its log does not
    path = scaled[1:] / (eta * stages)
    error = math.sqrt(variance / job.runs) / (eta * int(stages[-1])) if job.runs > 1 else None
    return Regret(float(path[-1]), error, float(bound[-1]), path, bound)
