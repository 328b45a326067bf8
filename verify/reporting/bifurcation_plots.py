"""The bifurcation diagram of a sweep, with the Lyapunov exponent under it."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from verify.errors import InputError
from verify.reporting.ensemble_plots import INK, LARGEST
from verify.reporting.figure_files import saved
from verify.simulation.bifurcations import Bifurcation

#: An exponent falls without bound where a cycle has the multiplier 0, so the axis ends at this quantile.
LOWEST_SHOWN = 0.03


def plot_bifurcation(result: Bifurcation, path: str | Path | None = None) -> Figure:
    """Where play ends up at each value of a sweep, over the Lyapunov exponent. With a path, the figure is saved."""
    if not isinstance(result, Bifurcation):
        raise InputError("a bifurcation diagram needs the result of sweep(..., bifurcation=True)")
    values, exponents = (np.array([float(row[name]) for row in result.rows]) for name in (result.varied, "lyapunov"))
    late = result.tails.reshape(len(values), -1)
    figure = Figure(figsize=(7, 5.6), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[5, 2])
    dots = {"s": min(max(150 / len(values), 0.4), 12), "color": INK, "linewidths": 0, "rasterized": True}
    top.scatter(np.repeat(values, late.shape[1]), np.where(np.abs(late) <= LARGEST, late, np.nan), **dots)
    top.set_ylabel("$x_1$ in the long run")
    if result.rule.is_on_simplex:
        top.set_ylim(-0.03, 1.03)
    order = np.argsort(values)
    bottom.axhline(0, color="0.6", lw=0.8)
    bottom.plot(values[order], exponents[order], color=INK, lw=0.9)
    bottom.set(xlabel=r"$\varepsilon$" if result.varied == "eps" else result.varied, ylabel="Lyapunov exponent")
    finite = np.append(exponents[np.isfinite(exponents)], 0)
    low, high = min(np.quantile(finite, LOWEST_SHOWN), 0), finite.max()
    margin = max((high - low) / 10, 0.01)
    bottom.set_ylim(low - margin, high + margin)
    return saved(figure, path)
