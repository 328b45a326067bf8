"""Orbits in floats, and the search among them for periodic ones. Nothing here is trusted.

In floats a state has log-odds in the place of probabilities, so that every vector is one. A row is a state.
"""

from typing import NamedTuple

import numpy as np
from flint import arb

from verify.dynamics.local.jets import Jet, Jets
from verify.dynamics.local.numbers import Balls, FloatScalars, each
from verify.dynamics.local.states import States, Transition

JETS = Jets(FloatScalars())
NEWTON_STEPS, WARM_UP = 80, 60
#: A residual below the first is a solution, and states nearer than the second are the same.
SOLVED, SAME = 1e-11, 1e-6


class Candidates(NamedTuple):
    #: Each has a row for every round of its period.
    orbits: list[np.ndarray]
    #: Whether some were left out as singular, as those of a continuum are.
    has_singular: bool


def _strategies(states: States, state: Jet) -> Jet:
    if not states.rule.is_on_simplex:
        return state[: len(states.free)]
    odds = states.spread(JETS, state[: len(states.free)], states.free)
    highest = np.concatenate([[odds.value[own].max(axis=0)] * (own.stop - own.start) for own in states.table.players])
    weights = JETS.function("exp", odds - Jet(JETS.numbers, highest))
    return weights / JETS.times(states.table.mates, weights)


def strategies(states: States, rows: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return _strategies(states, Jet(JETS.numbers, rows.T[..., None])).value[..., 0].T


def in_balls(states: States, rows: np.ndarray) -> np.ndarray:
    """As Krawczyk's test takes them: a column for each state, with probabilities, however close to 0 or 1."""
    jets, columns = Jets(Balls()), each(arb, rows.T)
    if states.rule.is_on_simplex:
        odds = states.spread(jets, Jet(jets.numbers, columns[: len(states.free), :, None]), states.free)
        weights = jets.function("exp", odds)
        columns[: len(states.free)] = (weights / jets.times(states.table.mates, weights)).value[states.free, :, 0]
    return columns


def started(states: States, odds: np.ndarray) -> np.ndarray:
    """The states of round 0 with these log-odds."""
    with np.errstate(all="ignore"):
        memory = states.first_memory(JETS, _strategies(states, Jet(JETS.numbers, odds.T[..., None])))
    return np.hstack([odds, memory.T])


def _step(states: States, rows: np.ndarray) -> Transition:
    state = JETS.variables(rows.T)
    return states.step(JETS, _strategies(states, state), state)


def _parts(jet: Jet, dimension: int) -> tuple[np.ndarray, np.ndarray]:
    return jet.value[..., 0].T, jet.slopes(dimension).transpose(1, 0, 2)


def _solved(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """NaN for a system that is singular or has no value."""
    identity = np.eye(vectors.shape[1])
    is_regular = np.isfinite(np.linalg.slogdet(matrices)[1])
    solutions = np.linalg.solve(np.where(is_regular[:, None, None], matrices, identity), vectors[..., None])[..., 0]
    return np.where(is_regular[:, None], solutions, np.nan)


def advanced(states: States, rows: np.ndarray, share: float = 1.0) -> np.ndarray:
    """The next states, or for a flow those of an Euler step of this length. NaN for one that reaches the boundary."""
    with np.errstate(all="ignore"):
        step = _step(states, rows)
        change = share * step.change.value[..., 0].T
        if states.rule.is_softmax or not states.rule.is_on_simplex:
            return rows + change
        target = step.here.value[..., 0].T + change
        for _ in range(12):
            here, slopes = _parts(step.here, states.dimension)
            is_there = np.abs(here - target).max(axis=1) <= 1e-9 * (1 + np.abs(target).max(axis=1))
            if (is_there | np.isnan(rows).any(axis=1)).all():
                break
            rows = rows - np.clip(_solved(slopes, here - target), -2, 2)
            step = _step(states, rows)
        return np.where(is_there[:, None], rows, np.nan)


def _system(states: States, orbits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each state's image is from the next state, and the Jacobian of that."""
    count, period, dimension = orbits.shape
    step = _step(states, orbits.reshape(-1, dimension))
    here, here_slopes = (part.reshape(count, period, *part.shape[1:]) for part in _parts(step.here, dimension))
    change, slopes = (part.reshape(count, period, *part.shape[1:]) for part in _parts(step.change, dimension))
    jacobian = np.zeros((count, period, dimension, period, dimension))
    for now in range(period):
        following = (now + 1) % period
        jacobian[:, now, :, now] += here_slopes[:, now] + slopes[:, now]
        jacobian[:, now, :, following] -= here_slopes[:, following]
    residual = here - np.roll(here, -1, axis=1) + change
    return residual.reshape(count, -1), jacobian.reshape(count, period * dimension, -1)


def _seeds(states: States, period: int, seed: int, most: int) -> np.ndarray:
    """A third each: pieces of orbits, pieces that have had time to settle, and unrelated states."""
    random = np.random.default_rng(seed)
    count = int(np.clip(40_000 // (period * states.dimension) ** 2, most // 10, most))
    scales = np.exp(random.uniform(np.log(0.1), np.log(30), (3 * count, 1, 1)))
    odds = scales * random.normal(size=(3 * count, period, len(states.free)))
    seeds = started(states, odds.reshape(-1, len(states.free))).reshape(3 * count, period, -1)
    if states.rule.is_discrete:
        # A round is dear where the strategies have to be solved for, which a quick search cannot afford.
        is_cheap = states.rule.is_softmax or not states.rule.is_on_simplex
        for _ in range(WARM_UP if is_cheap else min(WARM_UP, most // 4)):
            seeds[:count, 0] = advanced(states, seeds[:count, 0])
        for now in range(1, period):
            seeds[: 2 * count, now] = advanced(states, seeds[: 2 * count, now - 1])
    return seeds[np.isfinite(seeds).all(axis=(1, 2))]


def _newton(states: States, orbits: np.ndarray) -> np.ndarray:
    """Those orbits that Newton's method closes. A step that does not lower the residual is halved."""
    directions, lengths = np.zeros_like(orbits), np.ones(len(orbits))
    errors, active = np.full(len(orbits), np.inf), np.arange(len(orbits))
    for _ in range(NEWTON_STEPS):
        if not len(active):
            break
        trials = orbits[active] - lengths[active, None, None] * directions[active]
        residual, jacobian = _system(states, trials)
        error = np.linalg.norm(residual, axis=1)
        is_better = error < errors[active]
        better = active[is_better]
        orbits[better], errors[better] = trials[is_better], error[is_better]
        directions[better] = _solved(jacobian[is_better], residual[is_better]).reshape(orbits[better].shape)
        lengths[active] = np.where(is_better, np.minimum(1, 4 * lengths[active]), lengths[active] / 4)
        active = active[(errors[active] > SOLVED / 100) & (lengths[active] > 1e-7)]
    return orbits[errors < SOLVED]


def candidates(states: States, period: int, seed: int, most: int = 400) -> Candidates:
    """Distinct orbits in the interior that seem to have this least period, from up to three times `most` starts."""
    with np.errstate(all="ignore"):
        orbits = _newton(states, _seeds(states, period, seed, most))
        for shorter in range(1, period):
            orbits = orbits[np.abs(orbits - np.roll(orbits, shorter, axis=1)).max(axis=(1, 2)) > 100 * SAME]
        if not len(orbits):
            return Candidates([], False)
        jacobians = np.nan_to_num(_system(states, orbits)[1])
        sizes = np.linalg.svd(jacobians, compute_uv=False)
    is_regular = sizes[:, -1] > 1e-10 * sizes[:, 0]
    orbits, distinct = orbits[is_regular], []
    while len(orbits):
        first = orbits[0]
        distinct.append(np.roll(first, -int(first[:, 0].argmin()), axis=0))
        for turn in range(period):
            orbits = orbits[np.abs(orbits - np.roll(first, turn, axis=0)).max(axis=(1, 2)) > SAME]
    return Candidates(sorted(distinct, key=lambda orbit: orbit[0].tolist()), not is_regular.all())
