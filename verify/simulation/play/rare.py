"""Importance sampling of a rare lock-in.

Each player's odds on the equilibrium action are multiplied by a tilt that depends on how far the state is from the
equilibrium, and a run is weighted by its likelihood ratio. Any tilt is unbiased; pilot runs fit a good one by the
cross-entropy method, and only fresh runs enter the estimate.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from verify.simulation.cache import compiled
from verify.simulation.play.bounds import escape_risk
from verify.simulation.play.chain import Chain
from verify.simulation.work import generator

#: A tilted run ends when its escape risk is this small; the interval is widened by as much.
RISK = 1e-3
#: Greater odds against the equilibrium action are drawn as these, since one huge move may bring a run back. That error
#: is far below the least estimate.
MAX_LOG_ODDS, LEAST_LOG_ESTIMATE = 690.0, -650.0
BINS, NEAREST = 24, -5.0
PILOTS, PILOT_RUNS = 12, 250
#: With fewer effective runs than this the normal approximation is not trusted.
LEAST_EFFECTIVE = 100
#: Where eta times a loss is greater, a few long detours carry much of the probability. A sample that misses them errs
#: low without showing it, so only its lower end counts.
MAX_MOVE = 2 + 1e-9
#: The updates of a weight that one estimate may spend.
BUDGET = 300_000_000
#: The loop returns after the run in which it passes this many updates, so that an interrupt is heard.
UPDATES_PER_CALL = 2**22


@dataclass(frozen=True)
class Importance:
    """The interval rests on the normal approximation, and covers lock-in within `steps` stages."""

    estimate: float
    lower: float
    upper: float
    runs: int
    effective_runs: float
    steps: int


@compiled
def _tilted(
    first: NDArray,
    strides: NDArray,
    rows: NDArray,
    moves: NDArray,
    units: NDArray,
    start: NDArray,
    target: NDArray,
    lasting: NDArray,
    tilts: NDArray,
    width: float,
    steps: int,
    stream: np.random.Generator,
    log_ratios: NDArray,
    visits: NDArray,
) -> tuple[int, int]:
    """Fill in the first runs' log likelihood ratios, -inf for no lock-in, and return the runs and stages played.

    If `visits` has room, it gets by run, bin and player: the stages, the target actions expected, and those played.
    """
    players, stages = len(first) - 1, 0
    gained, odds, against, played = start.copy(), start.copy(), np.empty(players), np.empty(players, np.int64)
    for run in range(len(log_ratios)):
        if stages * len(start) > UPDATES_PER_CALL:
            return run, stages
        gained[:] = 0.0
        log_ratio, ratio, astray = 0.0, 1.0, math.exp(NEAREST + width * BINS + 3)
        log_ratios[run] = -np.inf
        for _ in range(steps):
            risk = distance = 0.0
            for i in range(players):
                own, shift = np.uint64(target[i]), 0.0  # an unsigned index needs no wrapping
                own_start, own_gained, unit = start[own], gained[own], units[own]
                while True:  # a second time only if the odds are too great
                    total = own_risk = farthest = 0.0
                    for k in range(np.uint64(first[i]), np.uint64(first[i + 1])):
                        if k == own:
                            odds[k] = 0.0
                            continue
                        ahead = start[k] - own_start + unit * (gained[k] - own_gained)
                        farthest = max(farthest, ahead)
                        odds[k] = math.exp(ahead - shift + MAX_LOG_ODDS if shift else ahead)
                        total += odds[k]
                        own_risk += odds[k] * lasting[k]
                    if shift or farthest <= MAX_LOG_ODDS:
                        break
                    shift = farthest
                risk += own_risk
                against[i] = total
                distance += total
            if risk <= RISK:
                log_ratios[run] = log_ratio + math.log(ratio) - risk
                break
            if distance > astray:  # half of the runs that go astray stop, and the others count double
                if stream.random() < 0.5:
                    break
                ratio, astray = 2 * ratio, 10 * astray
            b = int(min(max((math.log(distance) - NEAREST) / width, 0), BINS - 1))
            for i in range(players):
                tilt = tilts[b, i]
                draw, action = stream.random() * (tilt + against[i]) - tilt, target[i]
                for a in range(first[i], first[i + 1]):
                    if draw >= 0 and a != target[i]:
                        action = a
                        draw -= odds[a]
                ratio *= (tilt + against[i]) / ((1 + against[i]) * (tilt if action == target[i] else 1.0))
                if not 1e-100 < ratio < 1e100:
                    log_ratio, ratio = log_ratio + math.log(ratio), 1.0
                played[i] = action - first[i]
                if len(visits):
                    visits[run, b, i, 0] += 1
                    visits[run, b, i, 1] += tilt / (tilt + against[i])
                    visits[run, b, i, 2] += action == target[i]
            for i in range(players):
                seen = 0
                for j in range(players):
                    seen += strides[i, j] * played[j]
                for a in range(first[i], first[i + 1]):
                    gained[a] += moves[rows[a] + seen]
            stages += 1
    return len(log_ratios), stages


def _effective(weights: NDArray) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())


def importance(chain: Chain, number: int, runs: int, steps: int, seed: int, confidence: float) -> Importance | None:
    """The probability of locking into a strict equilibrium, or None if the sampling gives no estimate to trust."""
    tables, target, players = chain.tables, chain.strict_actions[number], len(chain.shape)
    margins = np.concatenate(chain.margins(tuple((action,) for action in chain.strict[number])))
    with np.errstate(divide="ignore"):
        lasting = escape_risk([(1.0, margins)])  # per unit of odds
    lasting[target] = 0
    farthest = min(float(-tables.start[target].min()) + math.log(players) + 2, 200)
    width = (farthest - NEAREST) / BINS
    tilts = np.exp(1 + np.maximum(NEAREST + width * (np.arange(BINS) + 1), 0))[:, None].repeat(players, axis=1)
    stream, budget = generator(seed, 1, number), BUDGET // len(tables.start)

    def sample(size: int, recorded: int) -> tuple[NDArray, NDArray, int]:
        log_ratios, visits = np.empty(size), np.zeros((recorded, BINS, players, 3))
        done = stages = 0
        while done < size:
            ran, played = _tilted(
                *tables, target, lasting, tilts, width, steps, stream, log_ratios[done:], visits[done:]
            )
            done, stages = done + ran, stages + played
        return log_ratios, visits, stages

    if not chain.is_accurate(steps) or sample(1, 0)[2] * PILOTS * PILOT_RUNS > budget:
        return None
    for _ in range(PILOTS):
        log_ratios, visits, stages = sample(PILOT_RUNS, PILOT_RUNS)
        budget -= stages
        locked = np.isfinite(log_ratios)
        if budget < 0:
            return None
        if locked.sum() < 10:
            tilts *= math.e
            continue
        # While a few runs carry all the weight, a power of the weights moves the tilt part of the way.
        weights, visits = log_ratios[locked] - log_ratios.max(), visits[locked]
        while _effective(np.exp(weights)) < locked.sum() / 4:
            weights *= 0.7
        total, expected, played = np.einsum("r,rbic->cbi", np.exp(weights) / np.exp(weights).mean(), visits)
        tilts *= (played + 10) / (expected + 10) * (total - expected + 10) / (total - played + 10)
        np.maximum(tilts, 1, out=tilts)
    log_ratios = sample(min(runs, budget * PILOT_RUNS // max(stages, 1) + 1), 0)[0]
    if log_ratios.max() < LEAST_LOG_ESTIMATE:
        return None
    weights, scale = np.exp(log_ratios - log_ratios.max()), math.exp(log_ratios.max())
    if _effective(weights) < LEAST_EFFECTIVE:
        return None
    mean = float(weights.mean())
    half = -NormalDist().inv_cdf((1 - confidence) / 2) * float(weights.std(ddof=1)) / math.sqrt(len(weights))
    lower, upper = max(scale * (mean - half), 0.0), min(scale * (mean + half) * math.exp(RISK), 1.0)
    return Importance(min(scale * mean, upper), lower, upper, len(weights), _effective(weights), steps)
