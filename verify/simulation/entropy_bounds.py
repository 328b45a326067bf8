"""Whether a run's entropy can be measured, how fast the built-in claims say it must grow, and how far it can."""

from fractions import Fraction
from functools import lru_cache

import numpy as np

from verify.claims.quotes import Growth, growth
from verify.dynamics.injectivity import Injectivity, injectivity, weight_mass
from verify.dynamics.model import Dynamics
from verify.games.game import Game
from verify.simulation.orbits import CompiledMotion


@lru_cache(maxsize=64)
def guarantees(
    game: Game, rule: Dynamics, eps: Fraction, delta: Fraction, beta: Fraction
) -> tuple[Injectivity, Growth | None]:
    injective = injectivity(game, rule.as_ftrl("a bound on entropy"), beta)
    if beta or not injective.holds(eps):
        return injective, None
    return injective, growth(game, rule, delta, eps)


def ceiling(motion: CompiledMotion, widths: np.ndarray, steps: np.ndarray) -> np.ndarray | None:
    """The greatest change of entropy from a box or a Gaussian, in the differences p_j - p_n.

    Each difference is its start plus a move that stays within an interval. So a box of half-width r stays in one that
    is wider by the interval's length, and a deviation r grows by half that length at most. Among laws in a box the
    uniform has the greatest entropy, and among laws of given deviations the Gaussian.
    """
    layout, rule = motion.layout, motion.layout.rule
    noise = 2 * motion.eps * float(motion.perturbation.beta) if motion.perturbation else 0.0
    tables = {
        i: table.reshape(layout.shape[i], -1) for (i, _), table in zip(layout.links, motion.relative, strict=True)
    }
    ranges = np.concatenate([np.ptp(table[:-1], axis=1) for table in tables.values()]) + 2 * noise
    rounds = steps + 2 * float(rule.past_weight) * (steps > 0)  # the corrections telescope
    if rule.surrogate_weight:
        masses = [weight_mass(rule.regulariser, n) for n in layout.shape]
        if None in masses:
            return None
        # The drift is a sum of covariances, each at most W/4 times the ranges of a row and of an opponent's payoffs.
        rounds *= 1 + float(rule.surrogate_weight * sum(filter(None, masses))) * (motion.reach + noise)
    return np.log1p(rounds[:, None] * (ranges / (2 * widths))).sum(axis=1)
