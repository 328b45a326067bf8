"""Phase portraits with fixed points and cycles, and eigenvalues against the unit circle. All of it is in floats."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import numpy as np
import sympy
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from verify.algebra.half_planes import NEUTRAL, STABLE, UNDECIDED, UNSTABLE
from verify.dynamics import unrolling
from verify.dynamics.local.states import States, payoffs_of
from verify.errors import InputError
from verify.methods.stability import orbits
from verify.methods.stability.records import Cycles, FixedPoint, Point, Stability
from verify.reporting.figure_files import saved

#: Verdict -> its marker, edge and fill. They differ in shape too, for print without colour.
STYLES = {
    STABLE: ("o", "#1b7837", "#1b7837"),
    UNSTABLE: ("o", "#c51b2b", "white"),
    NEUTRAL: ("D", "#b36b00", "#ffd27f"),
    UNDECIDED: ("s", "0.3", "0.85"),
}
ORBIT = "#2f7fd1"
ROUNDS, STARTS, STEPS_SHOWN = 200, 10, 120
_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])


def _floats(point: Point) -> np.ndarray:
    return np.array([float(share) for share in chain(*point)])


def _mark(axes: Axes, places: np.ndarray, verdict: str, size: float = 9) -> None:
    marker, edge, fill = STYLES[verdict]
    axes.plot(*places.T, marker, mec=edge, mfc=fill, ms=size, mew=1.6, clip_on=False, zorder=5)


def _legend(figure: Figure, verdicts: set[str]) -> None:
    handles = []
    for verdict, (marker, edge, fill) in STYLES.items():
        if verdict in verdicts:
            handles.append(Line2D([], [], ls="", marker=marker, mec=edge, mfc=fill, ms=8, mew=1.6, label=verdict))
    if handles:
        figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)


def _advanced(states: States, rows: np.ndarray) -> np.ndarray:
    """One round, or for a flow a short time by Heun's method."""
    if states.rule.is_discrete:
        return orbits.advanced(states, rows)
    time = 0.1 / (float(abs(states.table.payoffs).max()) or 1)
    return (rows + orbits.advanced(states, orbits.advanced(states, rows, time), time)) / 2


class _Portrait:
    """The triangle for three actions of one population, the graph of the map for two, and otherwise two coordinates."""

    def __init__(self, axes: Axes, states: States) -> None:
        self.axes, self.states, shape = axes, states, tuple(own.stop - own.start for own in states.table.players)
        self.is_triangle = shape == (3,) and states.rule.is_on_simplex
        self.is_line = len(states.free) == 1
        firsts = [own.start for own in states.table.players if own.start in states.free]
        self.coordinates = (firsts + [k for k in states.free if k not in firsts])[:2]

    def places(self, z: np.ndarray) -> np.ndarray:
        """For strategies in consecutive rounds, of which the last is followed by the first."""
        if self.is_line:
            share = z[:, self.coordinates[0]]
            return np.stack([share, np.roll(share, -1) if self.states.rule.is_discrete else 0 * share], axis=1)
        return z @ _TRIANGLE if self.is_triangle else z[:, self.coordinates]

    def _name(self, action: int) -> str:
        players = self.states.table.players
        player = next(k for k, own in enumerate(players) if action < own.stop)
        letter = "xy"[player] if len(players) <= 2 else f"x^{{({player + 1})}}"
        return f"${letter}_{{{action - players[player].start + 1}}}$"

    def draw(self) -> None:
        axes = self.axes
        if self.is_line:
            self._draw_graph()
            return
        self._draw_orbits()
        axes.set_aspect("equal")
        if self.is_triangle:
            axes.fill(*_TRIANGLE.T, fill=False, ec="0.3", lw=0.8)
            for action, offset in enumerate([(-10, -12), (10, -12), (0, 12)]):
                corner = tuple(_TRIANGLE[action])
                axes.annotate(self._name(action), corner, offset, textcoords="offset points", ha="center", va="center")
            axes.set_axis_off()
            return
        limits = (0, 1) if self.states.rule.is_on_simplex else (-3, 3)
        axes.set(
            xlabel=self._name(self.coordinates[0]), ylabel=self._name(self.coordinates[1]), xlim=limits, ylim=limits
        )

    def _draw_graph(self) -> None:
        """With memory, this is the first round."""
        states, action = self.states, self.coordinates[0]
        rows = orbits.started(states, np.linspace(-30, 30, 3000)[:, None])
        now, after = (orbits.strategies(states, each)[:, action] for each in (rows, _advanced(states, rows)))
        if states.rule.is_discrete:
            self.axes.plot(now, now, color="0.6", lw=0.8)
            self.axes.plot(now, after, color=ORBIT)
            self.axes.set(ylabel=f"{'second' if states.memory else 'next'} {self._name(action)}", aspect="equal")
        else:
            self.axes.axhline(0, color="0.6", lw=0.8)
            self.axes.plot(now, after - now, color=ORBIT)
            self.axes.set(ylabel=f"change of {self._name(action)} in a short time")
        self.axes.set(xlabel=self._name(action))

    def _draw_orbits(self) -> None:
        states = self.states
        rows = orbits.started(states, np.random.default_rng(1).uniform(-2, 2, size=(STARTS, len(states.free))))
        history = []
        for _ in range(ROUNDS):
            history.append(orbits.strategies(states, rows))
            rows = _advanced(states, rows)
        for z in np.stack(history, axis=1):
            places = self.places(z)
            places[np.abs(places).max(axis=1) > 1e3] = np.nan
            self.axes.plot(*places.T, color=ORBIT, lw=0.6, alpha=0.55)
            lengths = np.cumsum(np.linalg.norm(np.diff(places, axis=0), axis=1))
            k = int(np.argmax(lengths > 0.05))
            if np.isfinite(places[k : k + 2]).all():
                arrow = {"arrowstyle": "-|>", "color": ORBIT, "lw": 0.6, "shrinkA": 0, "shrinkB": 0}
                self.axes.annotate("", tuple(places[k + 1]), tuple(places[k]), arrowprops=arrow)


def _eigenvalues(point: FixedPoint, steps: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """At each step where the point's formulas hold."""
    assert point.jacobian is not None
    dimension, entries = len(point.jacobian), [*chain(*point.jacobian), *point.off_face]
    formulas = [entry if isinstance(entry, sympy.Expr) else sympy.Float(float(entry)) for entry in entries]
    at_step = sympy.lambdify(unrolling.eps, formulas, "numpy")
    for step in steps:
        with np.errstate(all="ignore"):
            values = np.array(at_step(step), dtype=float)
        if np.isfinite(values).all():
            on_face = np.linalg.eigvals(values[: dimension**2].reshape(dimension, dimension))
            yield step, np.concatenate([on_face, values[dimension**2 :]])


def _first_change(result: Stability) -> float | None:
    ends = [point.ranges[0].upper for point in result.points if point.ranges]
    return min((float(end) for end in ends if end is not None), default=None)


def step_shown(result: Stability) -> Fraction:
    """That of the result. Without one, a short number that is small for the payoffs and before any verdict changes."""
    small = 0.25 / (float(result.game.a_max) or 1)
    return result.eps or Fraction(f"{min(small, (_first_change(result) or np.inf) / 2):.1g}")


def _verdict_shown(point: FixedPoint) -> str:
    return point.verdict or point.ranges[0].verdict


def _draw_spectrum(figure: Figure, axes: Axes, result: Stability) -> None:
    points = [point for point in result.points if point.jacobian is not None]
    if result.rule.is_discrete:
        angles = np.linspace(0, 2 * np.pi, 400)
        axes.plot(np.cos(angles), np.sin(angles), color="0.4", lw=0.8)
    else:
        axes.axvline(0, color="0.4", lw=0.8)
    axes.axhline(0, color="0.85", lw=0.6, zorder=0)
    axes.set(
        xlabel=r"Re $\lambda$",
        ylabel=r"Im $\lambda$",
    )
    axes.set_title("Eigenvalues", pad=14)
    axes.set_aspect("equal", adjustable="datalim")
    last = 1.3 * (_first_change(result) or 1 / (float(result.game.a_max) or 1))
    dots = None
    for point in points:
        if point.verdict:
            for _, values in _eigenvalues(point, np.ones(1)):
                _mark(axes, np.stack([values.real, values.imag], axis=1), point.verdict, 6)
            continue
        known = point.ranges[-1]
        end = min(last, float(known.lower) or last) if known.verdict == UNDECIDED else last
        found = list(_eigenvalues(point, np.linspace(0, end, STEPS_SHOWN + 2)[1:-1]))
        if found:
            steps = np.concatenate([np.full(len(values), step) for step, values in found])
            values = np.concatenate([values for _, values in found])
            near = np.abs(values) < 4
            dots = axes.scatter(values.real[near], values.imag[near], c=steps[near], s=7, norm=Normalize(0, last))
    if dots:
        figure.colorbar(dots, ax=axes, label=r"$\varepsilon$", shrink=0.85)


def _can_draw_orbits(states: States) -> bool:
    return states.has_explicit_stages and len(states.free) > 0


def plot_stability(result: Stability, path: str | Path | None = None) -> Figure:
    """The phase portrait with the fixed points, and their eigenvalues: without a step, as it grows."""
    step = step_shown(result)
    states = States(payoffs_of(result.game), result.rule, step)
    has_portrait = _can_draw_orbits(states)
    figure = Figure(figsize=(9 if has_portrait else 5, 4.3), layout="constrained")
    *first, spectrum = figure.subplots(1, 1 + has_portrait, squeeze=False)[0]
    if has_portrait:
        portrait = _Portrait(first[0], states)
        portrait.draw()
        for point in result.points:
            _mark(first[0], portrait.places(_floats(point.at)[None]), _verdict_shown(point))
        first[0].set_title(rf"Play at $\varepsilon$ = {float(step):.4g}" if result.rule.is_discrete else "Play", pad=14)
    _draw_spectrum(figure, spectrum, result)
    _legend(figure, set(map(_verdict_shown, result.points)))
    return saved(figure, path)


def plot_cycles(result: Cycles, path: str | Path | None = None) -> Figure:
    """The phase portrait with the cycles that were proved."""
    states = States(payoffs_of(result.game), result.rule, result.eps)
    if not _can_draw_orbits(states):
        raise InputError("a portrait needs strategies that can move, and a formula for them")
    figure = Figure(figsize=(4.8, 5.2), layout="constrained")
    portrait = _Portrait(figure.subplots(), states)
    portrait.draw()
    for cycle in result.cycles:
        places = portrait.places(np.array([_floats(point) for point in cycle.points]))
        line = places
        if portrait.is_line:  # a cobweb goes by way of the diagonal
            line = np.stack([places[:, [0, 0]], places], axis=1).reshape(-1, 2)
        portrait.axes.plot(*np.vstack([line, line[:1]]).T, color=STYLES[cycle.verdict][1], lw=1.2)
        _mark(portrait.axes, places, cycle.verdict, 7)
    portrait.axes.set_title(rf"Period {result.period} at $\varepsilon$ = {float(result.eps):.4g}", pad=14)
    _legend(figure, {cycle.verdict for cycle in result.cycles})
    return saved(figure, path)
