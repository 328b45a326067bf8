"""The procedure `figure`: a figure of Cheung, Piliouras and Tao on a grid, and one sample for each random particle."""

from collections.abc import Callable
from functools import partial
from typing import Any

from verify.algebra.exact import count, positive
from verify.errors import InputError, excerpt
from verify.methods.experiments.procedure import Procedure, Samples, Trial
from verify.methods.experiments.reproduction import QUICK_GRID, from_square, reproduction
from verify.results import Result

MAX_GRID, MAX_PARTICLES = 512, 100_000


class Particles(Samples):
    """`log_det` belongs to a random particle, and the other values to the grid."""

    OF_GAME = ("step", "step_limit")
    STATISTICAL = (
        *("log_det", "equilibrium_log_det", "entropy_change", "least_rise"),
        *("lower_bound", "ceiling", "area_growth", "ring_rise"),
    )

    def __init__(self, figure: str, radius: Any, grid: int, size: int, seed: int) -> None:
        self.call, self.size, self.seed = partial(reproduction, figure, radius, grid), size, seed
        self.shown = shown = self.call()
        run, seen = shown.run, {observation.name: observation.value for observation in shown.observations}
        self.step, self.step_limit = shown.eps, shown.step_limit
        self.entropy_change, self.lower_bound, self.ceiling = shown.entropy_change, run.lower_bound, run.ceiling
        self.equilibrium_log_det, self.area_growth = shown.equilibrium_log_det, shown.area_growth
        self.least_rise, self.ring_rise = seen["entropy_kept_rising"], seen["density_rises_outwards"]
        self.log_det = from_square(run.game, shown.steps, radius, size, None, seed).log_det

    def case(self, sample: int) -> dict[str, Any]:
        return {"seed": self.seed, "particle": sample + 1}

    def illustration(self, sample: int) -> Callable[[], Result]:
        return self.call


def run(seed: int, figure: Any, radius: Any = "1/2", grid: Any = QUICK_GRID, particles: Any = 1024) -> Trial:
    if not isinstance(figure, str):
        raise InputError(f"the figure must be a name in quotes, not {excerpt(figure)}")
    radius, grid = positive(radius, "the radius"), count(grid, "the grid", 1, MAX_GRID)
    batch = Particles(figure, radius, grid, count(particles, "particles", 2, MAX_PARTICLES), seed)
    scope = f"the square of half-width {radius}, followed for {batch.shown.steps:,} steps beside a {grid}x{grid} grid"
    return Trial(scope, [batch], one_game=True)


PROCEDURES = {"figure": Procedure(run, Particles)}
