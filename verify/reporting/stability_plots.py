"""Phase portraits with fixed points and cycles, and eigenvalues against the unit circle. All of it is in floats."""

from collections.abc import Iterable, Iterator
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
from verify.dynamics import symbols
from verify.dynamics.local.states import States, payoffs_of
from verify.errors import InputError
from verify.evaluation.rule_map import RuleMap
from verify.methods.stability import orbits
from verify.methods.stability.records import Cycles, FixedPoint, HiddenState, ReportedPoint, Stability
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
#: An orbit with several steps longer than this is drawn as dots.
JUMP = 0.3
_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])


def _floats(point: ReportedPoint) -> np.ndarray:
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


def _advanced(play: RuleMap, rows: np.ndarray) -> np.ndarray:
    """One round, or for a flow a short time by Heun's method."""
    if play.rule.is_discrete:
        return orbits.advanced(play, rows)
    time = _short_time(play)
    return (rows + orbits.advanced(play, orbits.advanced(play, rows, time), time)) / 2


def _short_time(play: RuleMap) -> float:
    return 0.1 / (float(abs(play.states.table.payoffs).max()) or 1)


def _coordinates(play: RuleMap) -> list[int]:
    """The actions whose entries tell the strategies, with each player's first in front."""
    players = play.states.table.players
    actions = [k for own in players for k in range(own.start, own.stop - (not play.rule.has_free_vectors))]
    return sorted(actions, key=lambda action: all(action != own.start for own in players))


class _Portrait:
    """The triangle for three actions of one population, and otherwise two coordinates. Where there is only one, it is
    drawn against its next value.
    """

    def __init__(self, axes: Axes, play: RuleMap) -> None:
        self.axes, self.play, self.players = axes, play, play.states.table.players
        self.is_bounded = not play.rule.has_free_vectors
        self.is_triangle = self.players == [slice(0, 3)] and self.is_bounded
        self.coordinates = _coordinates(play)[:2]
        self.is_line = len(self.coordinates) == 1
        #: Whether that coordinate is the whole state, so that the map has a graph.
        self.is_graph = self.is_line and play.dimension == 1

    def places(self, z: np.ndarray) -> np.ndarray:
        """For strategies in consecutive rounds, of which the last is followed by the first."""
        if not self.is_line:
            return z @ _TRIANGLE if self.is_triangle else z[:, self.coordinates]
        share = z[:, self.coordinates[0]]
        following = np.roll(share, -1)
        height = following if self.play.rule.is_discrete else (following - share) / _short_time(self.play)
        return np.stack([share, height], axis=1)

    def _name(self, action: int) -> str:
        player = next(k for k, own in enumerate(self.players) if action < own.stop)
        letter = "xy"[player] if len(self.players) <= 2 else f"x^{{({player + 1})}}"
        return f"${letter}_{{{action - self.players[player].start + 1}}}$"

    def draw(self, marked: Iterable[ReportedPoint], states: Iterable[HiddenState]) -> None:
        """Free vectors are shown out to the marked points. Under another choice, orbits start near these states."""
        axes, first = self.axes, self._name(self.coordinates[0])
        if self.is_graph:
            self._draw_graph()
        else:
            self._draw_orbits([np.array(state["p"], dtype=float) for state in states if self.play.rule.hides_p])
        if self.is_triangle:
            axes.fill(*_TRIANGLE.T, fill=False, ec="0.3", lw=0.8)
            for action, offset in enumerate([(-10, -12), (10, -12), (0, 12)]):
                corner = tuple(_TRIANGLE[action])
                axes.annotate(self._name(action), corner, offset, textcoords="offset points", ha="center", va="center")
            axes.set(aspect="equal", xlim=(-0.05, 1.05), ylim=(-0.05, 0.92))
            axes.set_axis_off()
            return
        reach = max([3, *(1.2 * np.abs(_floats(point)).max() for point in marked)])
        limits = (0, 1) if self.is_bounded else (-reach, reach)
        axes.set(xlabel=first, xlim=limits)
        if not self.is_line:
            axes.set(ylabel=self._name(self.coordinates[1]), ylim=limits, aspect="equal")
        elif self.play.rule.is_discrete:
            axes.plot(limits, limits, color="0.6", lw=0.8)
            axes.set(ylabel=f"next {first}", ylim=limits, aspect="equal")
        else:
            axes.axhline(0, color="0.6", lw=0.8)
            axes.set(ylabel=f"rate of {first}")

    def _draw_graph(self) -> None:
        play = self.play
        rows = orbits.started(play, np.linspace(-30, 30, 3000)[:, None])
        rounds = np.stack([orbits.strategies(play, each) for each in (rows, _advanced(play, rows))], axis=1)
        self.axes.plot(*np.array([self.places(z)[0] for z in rounds]).T, color=ORBIT, clip_on=not self.is_bounded)

    def _draw_orbits(self, centres: list[np.ndarray]) -> None:
        """Rounds that lie far apart are dots, since lines between them would fill the picture."""
        play = self.play
        odds = np.random.default_rng(1).uniform(-2, 2, size=(STARTS, play.count))
        rows = orbits.started(play, np.resize(centres, odds.shape) + odds / 5 if centres else odds)
        history = []
        for _ in range(ROUNDS):
            history.append(orbits.strategies(play, rows))
            rows = _advanced(play, rows)
        for z in np.stack(history, axis=1):
            places = self.places(z)[:-1]
            places[np.abs(places).max(axis=1) > 1e3] = np.nan
            lengths = np.linalg.norm(np.diff(places, axis=0), axis=1)
            if self.is_bounded and (lengths > JUMP).sum() > 2:
                self.axes.plot(*places.T, ".", color=ORBIT, ms=2.5, alpha=0.55)
                continue
            self.axes.plot(*places.T, color=ORBIT, lw=0.6, alpha=0.55)
            k = int(np.argmax(np.cumsum(lengths) > 0.05))
            if np.isfinite(places[k : k + 2]).all():
                arrow = {"arrowstyle": "-|>", "color": ORBIT, "lw": 0.6, "shrinkA": 0, "shrinkB": 0}
                self.axes.annotate("", tuple(places[k + 1]), tuple(places[k]), arrowprops=arrow)


def _eigenvalues(point: FixedPoint, steps: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """At each step where the point's formulas hold."""
    assert point.jacobian is not None
    dimension, entries = len(point.jacobian), [*chain(*point.jacobian), *point.off_face]
    formulas = [entry if isinstance(entry, sympy.Expr) else sympy.Float(float(entry)) for entry in entries]
    at_step = sympy.lambdify(symbols.eps, formulas, "numpy")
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


def plot_stability(result: Stability, path: str | Path | None = None) -> Figure:
    """The phase portrait with the fixed points, and their eigenvalues: without a step, as it grows."""
    step = step_shown(result)
    play = RuleMap(States(payoffs_of(result.game), result.rule, step))
    has_portrait = bool(_coordinates(play))
    figure = Figure(figsize=(9 if has_portrait else 5, 4.3), layout="constrained")
    *first, spectrum = figure.subplots(1, 1 + has_portrait, squeeze=False)[0]
    if has_portrait:
        portrait = _Portrait(first[0], play)
        linearised = [point.state for point in result.points if point.jacobian]
        portrait.draw([point.at for point in result.points], linearised)
        for point in result.points:
            _mark(first[0], portrait.places(_floats(point.at)[None]), _verdict_shown(point))
        first[0].set_title(rf"Play at $\varepsilon$ = {float(step):.4g}" if result.rule.is_discrete else "Play", pad=14)
    _draw_spectrum(figure, spectrum, result)
    _legend(figure, set(map(_verdict_shown, result.points)))
    return saved(figure, path)


def plot_cycles(result: Cycles, path: str | Path | None = None) -> Figure:
    """The phase portrait with the cycles that were proved."""
    play = RuleMap(States(payoffs_of(result.game), result.rule, result.eps))
    if not _coordinates(play):
        raise InputError("a portrait needs strategies that can move")
    figure = Figure(figsize=(4.8, 5.2), layout="constrained")
    portrait = _Portrait(figure.subplots(), play)
    portrait.draw(chain(*(cycle.points for cycle in result.cycles)), [cycle.states[0] for cycle in result.cycles])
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
