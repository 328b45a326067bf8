"""What the theorems say of a run: whether entropy can be measured, how fast it must grow, and how far it can."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from verify.dynamics.ftrl import Ftrl
from verify.dynamics.injectivity import Injectivity, injectivity, power_law, weight_mass
from verify.games.game import COORDINATION, ONE_POPULATION, ZERO_SUM, Game
from verify.games.measures import distance, gaps
from verify.simulation.orbits import CompiledMotion


class Growth(NamedTuple):
    """Each round's log det is at least `gain` in S1, less `loss` anywhere; the first round's may be `first` less."""

    source: str
    gain: float
    loss: float = 0.0
    first: float = 0.0

    def lower_bound(self, steps: np.ndarray, rounds_in_s1: np.ndarray) -> np.ndarray:
        return self.gain * rounds_in_s1 - self.loss * steps - self.first * (steps > 0)


@lru_cache(maxsize=64)
def guarantees(
    game: Game, rule: Ftrl, eps: Fraction, delta: Fraction, beta: Fraction
) -> tuple[Injectivity, Growth | None]:
    injective = injectivity(game, rule, beta)
    if beta or not injective.holds(eps) or min(game.shape) < 2:
        return injective, None
    return injective, (_optimistic if rule.optimism else _plain)(game, rule, eps, delta)


def _plain(game: Game, rule: Ftrl, eps: Fraction, delta: Fraction) -> Growth | None:
    """The sharp and corrected forms of the bounds of Cheung, Piliouras and Tao."""
    law = power_law(rule.regulariser.weight)
    if game.is_a(ZERO_SUM) and law and law[1] >= 0:
        least_weight = law[0] * float(delta) ** law[1]
        source = "Theorem 4.3, sharp form" if rule.regulariser.is_entropy else "Theorem 4.3 with the rule's constants"
        return Growth(source, math.log1p((least_weight * float(distance(game.A).c * eps)) ** 2))
    if game.kind != ONE_POPULATION or not rule.regulariser.is_entropy or min(every := gaps(game.A)) < 0:
        return None
    if not (s := max(every) / 2):
        return Growth("Theorem 4.10, corrected", math.log1p(3 * (delta * distance(game.A).c * eps) ** 2 / 4))
    return Growth("Theorem 4.7, sharp form", float(2 * delta**2 * s * eps * (1 - eps * s))) if eps * s <= 1 else None


def _optimistic(game: Game, rule: Ftrl, eps: Fraction, delta: Fraction) -> Growth | None:
    """For the two-step rule, with payoffs scaled into [-1, 1] and the step scaled to match."""
    step, d = eps * game.a_max, sum(game.shape)
    if not (rule.regulariser.is_entropy and rule.has_memory and rule.optimism == 1) or step * 10 > 1:
        return None
    if game.is_a(COORDINATION):
        gain = (delta * distance(game.A).c * eps) ** 2
        return Growth(
            "Theorem C.1 for the two-step rule", *map(float, (gain, 26 * d * step**3, gain + 5 * d * step**2))
        )
    if game.kind == ONE_POPULATION and min(every := gaps(game.A)) >= 0 < max(every):
        return Growth("Theorem C.3 for the two-step rule", float(delta**2 * max(every) * eps), float(5 * d * step**2))
    return None


def ceiling(motion: CompiledMotion, widths: np.ndarray, steps: np.ndarray) -> np.ndarray | None:
    """The greatest change of entropy from a box or a Gaussian: Lemma 4.4, corrected, in the differences p_j - p_n.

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
    rounds = steps.astype(float)
    if rule.has_memory:
        rounds += 2 * float(rule.optimism) * (steps > 0)  # the corrections telescope
    elif rule.optimism:
        masses = [weight_mass(rule.regulariser, n) for n in layout.shape]
        if None in masses:
            return None
        # The drift is a sum of covariances, each at most W/4 times the ranges of a row and of an opponent's payoffs.
        rounds *= 1 + float(rule.optimism * sum(filter(None, masses))) * (motion.reach + noise)
    return np.log1p(rounds[:, None] * (ranges / (2 * widths))).sum(axis=1)
