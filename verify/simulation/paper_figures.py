"""The experiments behind Figures 1 and 2 of Cheung, Piliouras and Tao: possible against probable.

The paper gives the games, the step and the number of steps, but not the size of the initial square.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from verify.exact import count, positive
from verify.results import PRIVATE, Result, Summary
from verify.simulation.records import Ensemble
from verify.simulation.runs import simulate
from verify.simulation.starts import differences

#: figure -> (game, steps)
EXPERIMENTS = {1: ("matching-pennies", 40_000), 2: ("figure-2", 6_000)}
EPS = Fraction(1, 100)
MARGINS = tuple(Fraction(k, 20) for k in (1, 2, 4, 6))


@dataclass(frozen=True, eq=False)
class Experiment(Result):
    """Multiplicative weights from a midpoint grid on a square around the equilibrium, in the differences p_j - p_n.

    `area_growth` is the factor by which the possible set grew. A particle's density falls by exp(log det), so a negative
    `radius_correlation` (of the last distance from the equilibrium with log det) says that it is higher outwards.
    `s1_counts` maps delta to the number of particles that end in S1.
    """

    figure: int
    radius: Fraction
    grid: int
    steps: int
    eps: Fraction
    entropy_change: float
    area_growth: float
    equilibrium_log_det: float
    greatest_log_det: float
    radius_correlation: float
    s1_counts: dict[Fraction, int]
    run: Ensemble = field(metadata=PRIVATE, repr=False)

    def summary(self) -> Summary:
        rows = [
            ("particles", str(self.run.starts)),
            ("entropy change", self.entropy_change),
            ("growth of the possible area", self.area_growth),
            ("log det J at the equilibrium", self.equilibrium_log_det),
            ("greatest log det J on the grid", self.greatest_log_det),
            ("correlation of distance and log det J", self.radius_correlation),
            *((f"particles in S1 (delta = {delta})", inside) for delta, inside in self.s1_counts.items()),
        ]
        return Summary(f"Figure {self.figure}. {self.run.caption}", rows)


def experiment(figure: int, radius: Any = "1/10", grid: Any = 64, steps: Any = None, **options: Any) -> Experiment:
    """Run the experiment of Figure 1 or 2. `steps` defaults to the paper's; `options` go to `simulate`."""
    figure, radius, grid = count(figure, "the figure", 1, 2), positive(radius, "the radius"), count(grid, "the grid", 2)
    game, printed = EXPERIMENTS[figure]
    steps = printed if steps is None else count(steps, "steps", 1)
    run = simulate(game, eps=EPS, steps=steps, square=radius, grid=grid, keep=True, **options)
    equilibrium = simulate(
        run.game, eps=EPS, steps=steps, start=np.zeros((run.particles.bit_length() + 4, sum(run.game.shape)))
    )
    distances, least = np.hypot(*differences(run.state, run.game.shape).T), run.strategies.min(axis=1)
    with np.errstate(invalid="ignore"):  # a grid of 2 has one distance only
        correlation = float(np.corrcoef(distances, run.log_det)[0, 1])
    return Experiment(
        figure=figure,
        radius=radius,
        grid=grid,
        steps=steps,
        eps=EPS,
        entropy_change=run.entropy_change,
        area_growth=float(np.exp(run.log_det).mean()),
        equilibrium_log_det=float(equilibrium.log_det[0]),
        greatest_log_det=float(run.log_det.max()),
        radius_correlation=correlation,
        s1_counts={delta: int((least >= float(delta)).sum()) for delta in MARGINS},
        run=run,
    )
