"""The experiments behind Figures 1 and 2 of Cheung, Piliouras and Tao: possible against probable.

The paper gives the games, the step and the number of steps, but not the size of the initial square.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from verify.algebra.exact import count, positive
from verify.errors import InputError, excerpt
from verify.games.game import ZERO_SUM, Game
from verify.games.measures import distance, strength
from verify.results import PRIVATE, Result, Summary
from verify.simulation.records import Ensemble
from verify.simulation.runs import simulate
from verify.simulation.starts import differences

#: figure -> (game, steps)
EXPERIMENTS = {"figure-1": ("matching-pennies", 40_000), "figure-2": ("figure-2", 6_000)}
EPS = Fraction(1, 100)
QUICK_GRID, FULL_GRID = 128, 256
MARGINS = tuple(Fraction(k, 20) for k in (1, 2, 4, 6))
#: The particles are sorted into so many rings of equal mass by their last distance from the equilibrium.
RINGS = 8


@dataclass(frozen=True)
class Observation:
    """A statement about one run in floating point: evidence, not proof. It holds when `value` is above `threshold`."""

    name: str
    text: str
    value: float
    threshold: float
    holds: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "holds", bool(self.value > self.threshold))


@dataclass(frozen=True, eq=False)
class Reproduction(Result):
    """Multiplicative weights from a midpoint grid on a square around the equilibrium, in the differences p_j - p_n.

    `s1_counts` maps delta to the number of particles that end in S1. `run` holds all that the plots need.
    """

    figure: str
    radius: Fraction
    grid: int
    steps: int
    eps: Fraction
    step_limit: Fraction
    entropy_change: float
    area_growth: float
    equilibrium_log_det: float
    radius_correlation: float
    s1_counts: dict[Fraction, int]
    observations: tuple[Observation, ...]
    run: Ensemble = field(metadata=PRIVATE, repr=False)

    @property
    def holds(self) -> bool:
        return all(seen.holds for seen in self.observations)

    def summary(self) -> Summary:
        rows: list[tuple[str, Any]] = [("particles", str(self.run.starts))]
        for seen in self.observations:
            rows.append((seen.text, f"{'yes' if seen.holds else 'NO'}: {seen.value:.8g} against {seen.threshold:.8g}"))
        rows += [(f"particles in S1 (delta = {delta})", inside) for delta, inside in self.s1_counts.items()]
        return Summary(f"{self.figure}. {self.run.caption}", rows)


def reproduce(
    figure: str, full: bool = False, *, radius: Any = "1/2", grid: Any = None, steps: Any = None, **options: Any
) -> Reproduction:
    """Run the experiment of "figure-1" or "figure-2" for the paper's number of steps; `full` takes a finer grid.

    `radius` is the half-width of the initial square. `options` go to `simulate`: threads, progress and the like.
    """
    if figure not in EXPERIMENTS:
        raise InputError(f"the figure is {' or '.join(EXPERIMENTS)}, not {excerpt(figure)}")
    game, printed_steps = EXPERIMENTS[figure]
    radius, steps = positive(radius, "the radius"), printed_steps if steps is None else count(steps, "steps", 1)
    grid = count((FULL_GRID if full else QUICK_GRID) if grid is None else grid, "the grid", RINGS, 2000)
    run = simulate(game, eps=EPS, steps=steps, square=radius, grid=grid, keep=True, **options)
    # As a table, so that it takes the loop that the grid compiled.
    at_rest = float(simulate(game, eps=EPS, steps=steps, start=np.zeros((8, sum(run.game.shape)))).log_det[0])
    distances, least = np.hypot(*differences(run.state, run.game.shape).T), run.strategies.min(axis=1)
    # A particle's density falls, and the area around it grows, by exp(log det).
    area_growth, limit, curve = float(np.exp(run.log_det).mean()), _step_limit(run.game), run.curve
    elsewhere = run.log_det[run.start.any(axis=1)]  # an odd grid holds the equilibrium itself
    rings = [ring.mean() for ring in np.array_split(np.exp(-run.log_det)[np.argsort(distances)], RINGS)]
    observations = [
        ("entropy_rose", "entropy rose: its change is positive", run.entropy_change, 0),
        ("entropy_kept_rising", "it rose from each record to the next", np.diff(curve.entropy_change).min(), 0),
        ("above_lower_bound", "its change is above the theorem's lower bound", run.entropy_change, run.lower_bound),
        ("below_ceiling", "the ceiling is above its change", run.ceiling, run.entropy_change),
        ("possible_set_grew", "the possible area grew, by this factor", area_growth, 1),
        ("density_lowest_at_equilibrium", "log density fell most at the equilibrium", at_rest, elsewhere.max()),
        ("density_rises_outwards", "each ring is denser than the one inside it", np.diff(np.log(rings)).min(), 0),
        ("step_above_limit", "the step is above the printed theorem's limit", EPS, limit),
    ]
    return Reproduction(
        figure=figure,
        radius=radius,
        grid=grid,
        steps=steps,
        eps=EPS,
        step_limit=limit,
        entropy_change=run.entropy_change,
        area_growth=area_growth,
        equilibrium_log_det=at_rest,
        radius_correlation=float(np.corrcoef(distances, run.log_det)[0, 1]),
        s1_counts={delta: int((least >= float(delta)).sum()) for delta in MARGINS},
        observations=tuple(Observation(name, text, float(a), float(b)) for name, text, a, b in observations),
        run=run,
    )


def _step_limit(game: Game) -> Fraction:
    """The greatest step that Theorem 4.2, or the bounds behind Theorem 4.7, allow for any delta."""
    n, m = game.shape[0], game.shape[-1]
    delta = Fraction(1, max(n, m))
    if game.kind == ZERO_SUM:
        return min(Fraction(1, 32 * n**2 * m**2), (delta * distance(game.A).c) ** 2 / 8)
    return delta**2 * strength(game.A) / (16 * n**2)
