"""A game, a rule and a step, ready to move starts: by a compiled loop, or in numpy for a short run or a flow.

The choice depends on the job alone, and never on what is compiled already, so one job always gives the same bits.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from verify.dynamics.model import Dynamics
from verify.games.game import Game
from verify.simulation.batches import NUMBERS_PER_CALL
from verify.simulation.derived_motion import DerivedMotion
from verify.simulation.general import GeneralMotion, seconds, takes
from verify.simulation.orbits import CompiledMotion, compiled_motion
from verify.simulation.perturbations import Perturbation

Motion = CompiledMotion | DerivedMotion | GeneralMotion

#: A run is short if numpy needs less time than a compilation. A sweep may take so many such times in all.
SHORT_SECONDS, SHORT_RUNS = 0.3, 10
#: Past so many rounds of all particles together, a loop that is loaded already would be missed.
SHORT_WORK = 50_000
#: The narrowest loop has so many lanes.
FEW_PARTICLES = 4


def motion_of(
    game: Game, rule: Dynamics, eps: Fraction, perturbation: Perturbation | None, particles: int, steps: int, runs: int
) -> Motion:
    """For one of so many `runs` of a sweep."""
    few = particles <= FEW_PARTICLES
    if not rule.is_discrete:
        return GeneralMotion.of(game, rule, eps, perturbation)
    share = max(runs / SHORT_RUNS, 1)
    is_short = particles * steps <= SHORT_WORK and seconds(rule, game.shape, particles, steps) * share < SHORT_SECONDS
    if not rule.ftrl:
        general = GeneralMotion.of(game, rule, eps, perturbation)
        return general if is_short else DerivedMotion(general, few)
    motion = compiled_motion(game, rule.ftrl, eps, perturbation, few)
    if is_short and motion.is_well_scaled and takes(game, eps, perturbation):
        return replace(motion, in_numpy=GeneralMotion.of(game, rule, eps, perturbation))
    return motion


def strategies_at(motion: Motion, states: np.ndarray) -> np.ndarray:
    """The mixed strategies for rows of cumulative payoffs."""
    rows = max(NUMBERS_PER_CALL // states.shape[1] ** 2, 16)
    batches = (motion.batch(states[k : k + rows], np.zeros(1, int), 0.0) for k in range(0, len(states), rows))
    return np.vstack([leg.strategies for batch in batches for leg in batch.legs(detailed=True)])
