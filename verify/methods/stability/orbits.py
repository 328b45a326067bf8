"""Orbits in floats, and the search among them for periodic ones. Nothing here is trusted. A row is a state."""

from typing import NamedTuple

import numpy as np

from verify.dynamics.local.jets import Jets
from verify.dynamics.local.numbers import FloatScalars
from verify.evaluation.rule_map import RuleMap
from verify.simulation.work import Progress

JETS = Jets(FloatScalars())
NEWTON_STEPS, WARM_UP = 80, 60
#: A residual below the first is a solution, and states nearer than the second are the same.
SOLVED, SAME = 1e-11, 1e-6


class Candidates(NamedTuple):
    #: Each has a row for every round of its period.
    orbits: list[np.ndarray]
    #: Whether some were left out as singular, as those of a continuum are.
    has_singular: bool


def strategies(play: RuleMap, rows: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        z = play.strategies(JETS, JETS.of(rows.T)).value[..., 0].T
    return np.broadcast_to(z, (len(rows), z.shape[1]))


def started(play: RuleMap, odds: np.ndarray) -> np.ndarray:
    """The states of round 0 with these log-odds against each player's last action. Under a choice they are p."""
    states = play.states
    p = states.spread(JETS, JETS.of(odds.T), states.free)
    with np.errstate(all="ignore"):
        if play.rule.is_on_simplex and not play.rule.is_softmax:
            weights = states.spread(JETS, JETS.function("exp", p[states.support]), states.support)
            p = states.cumulative(JETS, weights / JETS.times(states.table.mates, weights))
        return play.started(JETS, np.broadcast_to(p.value[..., 0], (len(p), len(odds)))).T


def _solved(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """NaN for a system that is singular or has no value."""
    identity = np.eye(vectors.shape[1])
    is_regular = np.isfinite(np.linalg.slogdet(matrices)[1])
    solutions = np.linalg.solve(np.where(is_regular[:, None, None], matrices, identity), vectors[..., None])[..., 0]
    return np.where(is_regular[:, None], solutions, np.nan)


def advanced(play: RuleMap, rows: np.ndarray, share: float = 1.0) -> np.ndarray:
    """The next states, or for a flow those of an Euler step of this length."""
    with np.errstate(all="ignore"):
        return rows + share * play.change(JETS, JETS.of(rows.T)).value[..., 0].T


def _system(play: RuleMap, orbits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each state's image is from the next state, and the Jacobian of that."""
    count, period, dimension = orbits.shape
    change = play.change(JETS, JETS.variables(orbits.reshape(-1, dimension).T))
    slopes = change.slopes(dimension).transpose(1, 0, 2).reshape(count, period, dimension, dimension)
    jacobian = np.zeros((count, period, dimension, period, dimension))
    for now in range(period):
        jacobian[:, now, :, now] += np.eye(dimension)
        jacobian[:, now, :, (now + 1) % period] -= np.eye(dimension)
        jacobian[:, now, :, now] += slopes[:, now]
    residual = orbits - np.roll(orbits, -1, axis=1) + change.value[..., 0].T.reshape(orbits.shape)
    return residual.reshape(count, -1), jacobian.reshape(count, period * dimension, -1)


def _seeds(play: RuleMap, period: int, seed: int, most: int) -> np.ndarray:
    """A third each: pieces of orbits, pieces that have had time to settle, and unrelated states with any memory."""
    random = np.random.default_rng(seed)
    count = int(np.clip(40_000 // (period * play.dimension) ** 2, most // 10, most))
    scales = np.exp(random.uniform(np.log(0.1), np.log(30), (3 * count, 1, 1)))
    odds = scales * random.normal(size=(3 * count, period, play.count))
    seeds = started(play, odds.reshape(3 * count * period, play.count)).reshape(3 * count, period, -1)
    seeds[2 * count :, :, play.count :] += random.normal(size=(count, 1, play.dimension - play.count))
    if play.rule.is_discrete:
        # A round is dear where the strategies have to be solved for, which a quick search cannot afford.
        is_cheap = play.rule.is_softmax or not play.rule.is_on_simplex
        for _ in range(WARM_UP if is_cheap else min(WARM_UP, most // 4)):
            seeds[:count, 0] = advanced(play, seeds[:count, 0])
        for now in range(1, period):
            seeds[: 2 * count, now] = advanced(play, seeds[: 2 * count, now - 1])
    return seeds[np.isfinite(seeds).all(axis=(1, 2))]


def _newton(play: RuleMap, orbits: np.ndarray, progress: Progress | None) -> np.ndarray:
    """Those orbits that Newton's method closes. A step that does not lower the residual is halved."""
    directions, lengths = np.zeros_like(orbits), np.ones(len(orbits))
    errors, active = np.full(len(orbits), np.inf), np.arange(len(orbits))
    for done in range(NEWTON_STEPS):
        if not len(active):
            break
        if progress:
            progress("searching", done, NEWTON_STEPS)
        trials = orbits[active] - lengths[active, None, None] * directions[active]
        residual, jacobian = _system(play, trials)
        error = np.linalg.norm(residual, axis=1)
        is_better = error < errors[active]
        better = active[is_better]
        orbits[better], errors[better] = trials[is_better], error[is_better]
        directions[better] = _solved(jacobian[is_better], residual[is_better]).reshape(orbits[better].shape)
        lengths[active] = np.where(is_better, np.minimum(1, 4 * lengths[active]), lengths[active] / 4)
        active = active[(errors[active] > SOLVED / 100) & (lengths[active] > 1e-7)]
    return orbits[errors < SOLVED]


def candidates(play: RuleMap, period: int, seed: int, most: int = 400, progress: Progress | None = None) -> Candidates:
    """Distinct orbits that seem to have this least period, from up to three times `most` starts."""
    with np.errstate(all="ignore"):
        orbits = _newton(play, _seeds(play, period, seed, most), progress)
        for shorter in range(1, period):
            orbits = orbits[np.abs(orbits - np.roll(orbits, shorter, axis=1)).max(axis=(1, 2)) > 100 * SAME]
        if not len(orbits):
            return Candidates([], False)
        jacobians = np.nan_to_num(_system(play, orbits)[1])
        sizes = np.linalg.svd(jacobians, compute_uv=False)
    is_regular = sizes[:, -1] > 1e-10 * sizes[:, 0]
    orbits, distinct = orbits[is_regular], []
    while len(orbits):
        first = orbits[0]
        distinct.append(np.roll(first, -int(first[:, 0].argmin()), axis=0))
        for turn in range(period):
            orbits = orbits[np.abs(orbits - np.roll(first, turn, axis=0)).max(axis=(1, 2)) > SAME]
    return Candidates(sorted(distinct, key=lambda orbit: orbit[0].tolist()), not is_regular.all())


def settled_periods(play: RuleMap, rows: np.ndarray, rounds: int, longest: int) -> np.ndarray:
    """For each start, the least period that its orbit seems to have after so many rounds, or 0."""
    for _ in range(rounds):
        rows = advanced(play, rows)
    periods, later = np.zeros(len(rows), dtype=int), rows
    for period in range(1, longest + 1):
        later = advanced(play, later)
        with np.errstate(all="ignore"):
            periods[(periods == 0) & (np.abs(later - rows).max(axis=1) < SAME)] = period
    return periods
