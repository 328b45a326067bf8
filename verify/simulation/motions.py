"""A game, a rule and a step, ready to move starts: by a compiled loop if the rule is FTRL, and otherwise in numpy."""

from fractions import Fraction

import numpy as np

from verify.dynamics.model import Dynamics
from verify.games.game import Game
from verify.simulation.general import GeneralMotion
from verify.simulation.orbits import NUMBERS_PER_CALL, CompiledMotion, compiled_motion
from verify.simulation.perturbations import Perturbation

Motion = CompiledMotion | GeneralMotion


def motion_of(game: Game, rule: Dynamics, eps: Fraction, perturbation: Perturbation | None, particles: int) -> Motion:
    if rule.ftrl:
        return compiled_motion(game, rule.ftrl, eps, perturbation, particles)
    return GeneralMotion.of(game, rule, eps, perturbation)


def strategies_at(motion: Motion, states: np.ndarray) -> np.ndarray:
    """The mixed strategies for rows of cumulative payoffs."""
    rows = max(NUMBERS_PER_CALL // states.shape[1] ** 2, 16)
    batches = (motion.batch(states[k : k + rows], np.zeros(1, int), 0.0) for k in range(0, len(states), rows))
    return np.vstack([leg.strategies for batch in batches for leg in batch.legs(detailed=True)])
