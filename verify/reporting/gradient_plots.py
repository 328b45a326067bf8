"""The measured decay of a gradient method beside the predicted one."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from verify.dynamics import modes
from verify.errors import InputError
from verify.reporting.figure_files import saved, without_files
from verify.simulation.gradient.result import Gradient
from verify.simulation.gradient.runs import FIRST, NOISE


def plot_ogda(result: Gradient, path: str | Path | None = None) -> Figure:
    """The distance to the limit, the orbit, and for zero-sum OGDA the rate at every step. With a path, it is saved."""
    if result.run is None or result.start is None:
        raise InputError("a plot needs a run: give ogda a start, such as start='random'")
    runs = [(result.setting if result.payoff is None else "zero-sum", result)]
    runs += [(name, other) for name, other in [("plain", result.baseline), ("auxiliary", result.auxiliary)] if other]
    has_curve = result.setting == "zero-sum" and result.best_eta is not None
    figure = Figure(figsize=(14 if has_curve else 10, 4.4), layout="constrained")
    decay, orbit, *curve = figure.subplots(1, 2 + has_curve)
    # The orbit shows the coordinate of each player that moves most.
    n, spread = len(result.start[0]), np.ptp(result.run.points, axis=0)
    i, j = int(spread[:n].argmax()), int(spread[n:].argmax())
    for k, (name, own) in enumerate(runs):
        _draw_run(decay, orbit, own, name, f"C{k}", [i, n + j])
    target = "each stationary point" if result.auxiliary else "the limit"
    if result.limit is None and not result.stationary:
        target = "the origin" if result.rank is None else "the nearest equilibrium"
    decay.set(title=f"Distance to {target}", xlabel="step", yscale="log")
    decay.legend()
    orbit.margins(0.1)
    orbit.set(title="Orbit", xlabel=f"$x_{{{i + 1}}}$", ylabel=f"$y_{{{j + 1}}}$")
    if has_curve:
        _draw_rates(curve[0], result)
    moved = "; the equilibrium is not kept" * (result.equilibrium_kept is False)
    figure.suptitle(without_files(result.summary().title, result.title) + moved, parse_math=False)
    return saved(figure, path)


def _draw_run(decay: Axes, orbit: Axes, result: Gradient, name: str, colour: str, coordinates: list[int]) -> None:
    run, rate = result.run, result.rate if result.start_rate is None else result.start_rate
    assert run is not None
    size = max(run.distances[0], np.abs(run.points[0]).max()) or 1.0
    distances = np.maximum(run.distances, size * 1e-17)
    measured = "" if run.measured_rate is None else f", measured {run.measured_rate:.6g}"
    measured += ", distance 0 throughout" * (not run.distances.any())
    decay.plot(run.times, distances, colour, lw=3, alpha=0.45, label=rf"{name}, $\eta$ = {result.eta:.4g}{measured}")
    if rate:
        # The prediction is a slope; its height is that of the run, halfway to where rounding takes over.
        clear = run.times[np.minimum.accumulate(distances) > NOISE * size]
        middle = int(np.searchsorted(run.times, clear.max(initial=0) / 2))
        logs = np.log(distances[middle]) + (run.times - run.times[middle]) * np.log(rate)
        inside = (logs > np.log(distances.min()) - 3) & (logs < np.log(distances.max()) + 3)
        decay.plot(run.times[inside], np.exp(logs[inside]), colour, ls="--", lw=1.2, label=f"predicted {rate:.6g}")
    early = run.points[: max(3, int((np.maximum.accumulate(run.distances) < 30 * size).sum()))]
    x, y = early[:, coordinates].T
    orbit.plot(x[: FIRST + 1], y[: FIRST + 1], colour, lw=0.6, alpha=0.6)
    orbit.plot(x, y, f"{colour}.", ms=3)
    orbit.plot(x[0], y[0], "ko")
    orbit.annotate("start", (x[0], y[0]), xytext=(5, 5), textcoords="offset points")


def _draw_rates(axes: Axes, result: Gradient) -> None:
    assert result.max_eta and result.best_eta and result.best_rate and result.rate
    etas = np.sort(np.append(np.linspace(0, 1.02 * result.max_eta, 600), result.best_eta))
    extreme = 1j * np.sqrt(np.array([result.mu_min, result.mu_max]))
    axes.plot(etas, modes.radius(result.method, extreme, etas), "C0")
    axes.axhline(1, color="0.6", lw=0.8)
    axes.plot(result.best_eta, result.best_rate, "C1*", ms=13, label="best step")
    if result.eta <= etas[-1]:
        axes.plot(result.eta, result.rate, "ko", ms=4, label="this run")
    axes.set(title="Rate", xlabel=r"$\eta$", ylabel=r"$\lambda(\eta)$")
    axes.legend()
