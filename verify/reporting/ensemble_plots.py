"""Figures of simulations. Each returns a matplotlib Figure, saved to `path` if given, and touches no pyplot state."""

import math
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from verify.errors import InputError
from verify.reporting.figure_files import saved, without_files
from verify.simulation.motions import strategies_at
from verify.simulation.records import Ensemble, Orbit, Run
from verify.simulation.starts import DrawnStarts, differences

MOST_DOTS, BINS = 70_000, 60
#: Past this, areas and the ranges of axes overflow.
LARGEST = 1e150
#: Relative differences below this are not drawn.
ROUNDING = 1e-9
HEAT, INK, FAINT = "turbo", "#1f4e79", "#c9ced4"
CORNERS = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])


def require_plane(shape: tuple[int, ...], is_on_simplex: bool = True) -> list[int]:
    """The two coordinates that plot_panels shows: the first of two players if there are two.

    They are among the differences p_j - p_n, or under a choice among the entries of p.
    """
    counts = [n - 1 for n in shape] if is_on_simplex else shape
    firsts = [sum(counts[:i]) for i, count in enumerate(counts) if count]
    if sum(counts) < 2:
        raise InputError("the four panels need three actions, or two players with two")
    return firsts[:2] if len(firsts) > 1 else [0, 1]


def require_triangles(shape: tuple[int, ...]) -> list[int]:
    """The players that plot_simplex shows."""
    if 3 not in shape:
        raise InputError("a simplex plot needs a player with three actions")
    return [i for i, n in enumerate(shape) if n == 3]


def plot_panels(run: Ensemble, path: str | Path | None = None) -> Figure:
    """The initial set, the possible set, the heat map of the probable, and the densities behind it.

    In two dimensions and for an injective map, the density at a particle is its first density over its determinant.
    Otherwise the last two panels count the particles in bins.
    """
    if not isinstance(run, Ensemble):
        raise InputError("the four panels need the result of simulating an ensemble")
    shape, (state, log_det) = run.game.shape, run.kept()
    plane, shown = require_plane(shape, run.is_on_simplex), _shown(run)
    starts, ends = (differences(rows, shape) if run.is_on_simplex else rows for rows in (run.start, state))
    first, last = starts[shown][:, plane], ends[shown][:, plane]
    if max(np.abs(first).max(), np.abs(last).max()) > LARGEST:
        raise InputError(f"the four panels need cumulative payoffs up to {LARGEST:.0e}; take fewer steps")
    figure, dots = _figure(run, 10.4, 8.8), _dots(len(last))
    panels: list[Any] = [
        figure.add_subplot(2, 2, place, projection="3d" if place == 4 else None) for place in (1, 2, 3, 4)
    ]
    initial, possible, probable, relief = panels
    initial.scatter(*first.T, color=INK, **dots)
    possible.scatter(*last.T, color=INK, **dots)
    own_density = _density(run, log_det) if ends.shape[1] == 2 else None
    if own_density is not None:
        where, density, label = last, own_density[shown], "density"
        low, high = np.nanquantile(density, [0, 0.995])
        colours = {"cmap": HEAT, "norm": Normalize(low, high) if low < high else Normalize(0, 2 * high)}
        heat = probable.scatter(*where.T, c=density, **colours, **dots)
    else:
        points = ends[:, plane]
        counts, edges = np.histogramdd(points, bins=BINS, range=list(map(_extent, points.T)), density=True)
        centres = np.stack(np.meshgrid(*((edge[1:] + edge[:-1]) / 2 for edge in edges), indexing="ij"), axis=-1)
        where, density, label = centres[counts > 0], counts[counts > 0], "density, counted in bins"
        colours, dots = {"cmap": HEAT, "norm": Normalize(0, density.max())}, _dots(len(density))
        heat = probable.pcolormesh(*edges, np.ma.masked_equal(counts.T, 0), rasterized=True, **colours)
    figure.colorbar(heat, cax=probable.inset_axes((1.03, 0, 0.04, 1)), label=label)
    relief.scatter(*where.T, density, c=density, depthshade=False, **colours, **dots)
    relief.set_box_aspect(None, zoom=0.9)
    names = [name for i, n in enumerate(shape) for name in _coordinate_names(shape, i, n, run.is_on_simplex)]
    titles = ["Initial set", f"Possible after {run.steps:,} steps", "Probable", "Densities"]
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, xlabel=names[plane[0]], ylabel=names[plane[1]])
    for axes in (initial, possible, probable):  # one scale, so that the growth shows
        axes.update_datalim(np.vstack([first, last]))
        axes.use_sticky_edges = False
        axes.autoscale_view()
        axes.set_box_aspect(1)
    return saved(figure, path)


def _density(run: Ensemble, log_det: np.ndarray) -> np.ndarray | None:
    """At each particle, if it is known and floats hold it."""
    if run.entropy_change is None or not isinstance(run.starts, DrawnStarts) or not np.isfinite(run.entropy_change):
        return None
    logs = run.starts.log_density() - log_det - (run.entropy_change - run.mean_log_det)
    if np.ptp(logs) < ROUNDING:  # its colours would show nothing but noise
        logs = np.full_like(logs, logs.mean())
    return np.exp(logs) if logs.max() < math.log(LARGEST) else None


def _extent(values: np.ndarray) -> tuple[float, float]:
    """Wide enough for bins, even where the particles have met in one point."""
    low, high = values.min(), values.max()
    lacking = max(ROUNDING * max(-low, high, 1e-50) - (high - low), 0)
    return low - lacking, high + lacking


def _are_probabilities(strategies: np.ndarray, shape: tuple[int, ...]) -> bool:
    players = np.split(strategies, np.cumsum(shape)[:-1], axis=1)
    return all(own.min() >= 0 and np.allclose(own.sum(axis=1), 1) for own in players)


def plot_simplex(run: Orbit | Ensemble, path: str | Path | None = None, *, s1: bool = False) -> Figure:
    """For each player with three actions: an orbit's path, or an ensemble's first and last strategies.

    `s1` adds the outline of S1.
    """
    shape = run.game.shape
    players = require_triangles(shape)
    figure = _figure(run, max(6.2 * len(players), 7), 5.6)
    if isinstance(run, Ensemble):
        shown, (state, log_det) = _shown(run), run.kept()
        first, last = (strategies_at(run.motion, rows[shown]) for rows in (run.start, state))
    drawn = np.vstack([first, last]) if isinstance(run, Ensemble) else run.strategy_path
    if not run.is_on_simplex and not _are_probabilities(drawn, shape):
        raise InputError(f"a simplex plot needs probabilities, and the strategies of {run.rule} are none")
    for axes, i in zip(figure.subplots(1, len(players), squeeze=False)[0], players, strict=True):
        own, delta = slice(sum(shape[:i]), sum(shape[: i + 1])), float(run.delta)
        axes.fill(*CORNERS.T, fill=False, edgecolor="black")
        if s1:
            inner = (delta + (1 - 3 * delta) * np.eye(3)) @ CORNERS
            axes.fill(
                *inner.T, fill=False, edgecolor="grey", linestyle="--", label=f"S1, delta = {run.delta}", zorder=3
            )
        if isinstance(run, Orbit):
            track = run.strategy_path[:, own] @ CORNERS
            axes.plot(*track.T, color=INK, linewidth=0.9)
            axes.plot(*track[0], "o", color="black", label="start")
            axes.plot(*track[-1], "s", color="crimson", label="end")
        else:
            axes.scatter(*(first[:, own] @ CORNERS).T, color=FAINT, zorder=2, **_dots(len(first)))
            axes.plot([], [], "s", color=FAINT, label="start")
            heat = axes.scatter(*(last[:, own] @ CORNERS).T, c=log_det[shown], cmap="viridis", **_dots(len(last)))
            figure.colorbar(heat, ax=axes, label="summed log det J, at the last strategies", shrink=0.8)
        for j, (corner, lift) in enumerate(zip(CORNERS, (-0.05, -0.05, 0.03), strict=True)):
            name = run.game.labels[i][j] if run.game.labels else f"action {j + 1}"
            axes.text(corner[0], corner[1] + lift, name, ha="center", parse_math=False)
        axes.set(aspect="equal", ylim=(-0.08, 0.95), title=f"Player {i + 1}" if len(shape) > 1 else "")
        axes.set_axis_off()
        axes.legend(loc="upper left", frameon=False)
    return saved(figure, path)


def plot_entropy(run: Orbit | Ensemble, path: str | Path | None = None) -> Figure:
    """Over time: an ensemble's entropy change between its bounds, and its mass in S1; an orbit's log det and play."""
    figure = _figure(run, 8, 6.5)
    if isinstance(run, Ensemble) and not run.is_on_simplex:
        top = bottom = figure.subplots()
    else:
        top, bottom = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    bottom.set_xlabel("step" if run.is_discrete else "time")
    if run.is_on_simplex:
        bottom.set_ylim(-0.03, 1.03)
    unit = 1 if run.is_discrete else float(run.eps)
    if isinstance(run, Orbit):
        _draw_orbit(run, run.times * unit, top, bottom)
    else:
        _draw_curve(run, run.curve.step * unit, top, bottom)
    return saved(figure, path)


def _draw_orbit(run: Orbit, times: np.ndarray, top: Any, bottom: Any) -> None:
    top.plot(times, run.log_det_path, color=INK)
    top.set_ylabel("summed log det J")
    strategies = np.where(np.abs(run.strategy_path) <= LARGEST, run.strategy_path, np.nan)
    bottom.plot(times, strategies, linewidth=0.9, label=run.column_names("x"))
    if sum(run.game.shape) <= 10:  # the colours repeat after that
        bottom.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    bottom.set_ylabel("probabilities" if run.is_on_simplex else "strategies")


def _draw_curve(run: Ensemble, times: np.ndarray, top: Any, bottom: Any) -> None:
    curve = run.curve
    measured = curve.mean_log_det if curve.entropy_change is None else curve.entropy_change
    label = "entropy change" if run.entropy_change is not None else "mean log det J"
    if run.entropy_change is None and run.bounds_entropy:
        label += " (an upper bound on the entropy change)"
    top.plot(times, measured, color=INK, label=label)
    if curve.standard_error is not None:
        low, high = (measured + sign * 2 * curve.standard_error for sign in (-1, 1))
        top.fill_between(times, low, high, color=INK, alpha=0.2, linewidth=0, label="two standard errors")
    if curve.ceiling is not None:
        top.plot(times, curve.ceiling, ":", color="crimson", label="ceiling")
    if curve.lower_bound is not None:
        top.plot(times, curve.lower_bound, "--", color="seagreen", label=f"lower bound ({run.lower_bound_source})")
    top.set_ylabel("nats")
    top.legend(frameon=False)
    if run.is_on_simplex:
        bottom.plot(times, curve.mass_in_s1, color=INK)
        bottom.axhline(float(run.lam), color="grey", linestyle="--", linewidth=0.8)
        bottom.set_ylabel(f"mass in S1, delta = {run.delta}")


def _figure(run: Run, width: float, height: float) -> Figure:
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(
        textwrap.fill(without_files(run.caption, run.game.title), int(12 * width), max_lines=3),
        fontsize=11,
        parse_math=False,
    )
    return figure


def _shown(run: Ensemble) -> Any:
    """A seeded choice of the particles, since every k-th point of a grid would show as stripes."""
    if run.particles <= MOST_DOTS:
        return slice(None)
    return np.random.default_rng(0).choice(run.particles, MOST_DOTS, replace=False)


def _dots(count: int) -> dict[str, Any]:
    return {"s": min(max(50_000 / count, 2), 20), "linewidths": 0, "rasterized": True}


def _coordinate_names(shape: tuple[int, ...], i: int, n: int, is_on_simplex: bool) -> list[str]:
    symbol = "pq"[i] if len(shape) <= 2 else f"p^{{({i + 1})}}"
    if not is_on_simplex:
        return [f"${symbol}_{{{j}}}$" for j in range(1, n + 1)]
    return [f"${symbol}_{{{j}}} - {symbol}_{{{n}}}$" for j in range(1, n)]
