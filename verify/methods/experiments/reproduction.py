"""The experiments behind Figures 1 and 2 of Cheung, Piliouras and Tao: possible against probable.

The paper gives the games, the step and the number of steps, but not the size of the initial square.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from verify.algebra.exact import count
from verify.claims.quotes import determinant_bound
from verify.dynamics.rules import rule_from
from verify.errors import InputError, excerpt
from verify.games.game import Game
from verify.results import PRIVATE, Result, Summary
from verify.simulation.records import Ensemble
from verify.simulation.runs import ensemble
from verify.simulation.starts import differences, starts_from

#: figure -> (game, steps)
EXPERIMENTS = {"figure-1": ("matching-pennies", 40_000), "figure-2": ("figure-2", 6_000)}
EPS = Fraction(1, 100)
QUICK_GRID, FULL_GRID, MAX_GRID = 128, 256, 2000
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


def from_square(
    game: Game, steps: int, radius: Fraction, particles: int | None, grid: int | None, seed: int = 0, **options: Any
) -> Ensemble:
    """A run from the square around the equilibrium, of random `particles` or of a `grid`."""
    starts: Any = starts_from(game.shape, rule_from("mwu"), None, radius, None, particles, grid, seed)
    return ensemble(game, rule_from("mwu"), EPS, steps, starts, seed=seed, **options)


def reproduction(figure: str, radius: Fraction, grid: Any, steps: int | None = None, **options: Any) -> Reproduction:
    """`steps` defaults to the paper's, and `options` go to `ensemble`."""
    if figure not in EXPERIMENTS:
        raise InputError(f"the figure is {' or '.join(EXPERIMENTS)}, not {excerpt(figure)}")
    name, printed_steps = EXPERIMENTS[figure]
    game, steps, grid = Game.named(name), steps or printed_steps, count(grid, "the grid", RINGS, MAX_GRID)
    run = from_square(game, steps, radius, None, grid, **options)
    # As a table, so that it takes the loop that the grid compiled.
    centre: Any = starts_from(game.shape, rule_from("mwu"), np.zeros((8, sum(game.shape))), None, None, None, None, 0)
    at_rest = float(ensemble(game, rule_from("mwu"), EPS, steps, centre).kept()[1][0])
    state, log_det = run.kept()
    assert run.entropy_change is not None and run.curve.entropy_change is not None  # both maps are injective at EPS
    distances, least = np.hypot(*differences(state, game.shape).T), run.strategies.min(axis=1)
    # A particle's density falls, and the area around it grows, by exp(log det).
    area_growth = float(np.exp(log_det).mean())
    printed = determinant_bound(game, rule_from("mwu"), Fraction(1, max(game.shape)), EPS)  # at the greatest delta
    limit = printed.max_eps if printed else Fraction(0)
    elsewhere = log_det[run.start.any(axis=1)]  # an odd grid holds the equilibrium itself
    rings = [ring.mean() for ring in np.array_split(np.exp(-log_det)[np.argsort(distances)], RINGS)]
    observations: list[tuple[str, str, Any, Any]] = [
        ("entropy_rose", "entropy rose: its change is positive", run.entropy_change, 0),
        ("entropy_kept_rising", "it rose from each record to the next", np.diff(run.curve.entropy_change).min(), 0),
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
        radius_correlation=float(np.corrcoef(distances, log_det)[0, 1]),
        s1_counts={delta: int((least >= float(delta)).sum()) for delta in MARGINS},
        observations=tuple(Observation(name, text, float(a), float(b)) for name, text, a, b in observations),
        run=run,
    )
