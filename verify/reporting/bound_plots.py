"""The bound of a claim against the truth. What is drawn follows from the statement alone."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from verify.algebra.enclosure import Enclosure
from verify.claims.statement import LONG_RUN, Statement
from verify.errors import InputError
from verify.evaluation.cases import with_regulariser
from verify.evaluation.judging import SATISFIES
from verify.exposition.typesetting import INTERIOR, assignment, template, typeset
from verify.exposition.witnesses import CaseValues
from verify.language import tree
from verify.language.printing import symbol
from verify.methods.search import evaluate, judge
from verify.reporting.curves import (
    BOUND,
    INK,
    TRUTH,
    Plot,
    Plotted,
    PlottedComparison,
    add_legend,
    axis_label,
    comparisons,
    line_figure,
    promise,
    showcases,
)
from verify.reporting.heat_maps import RIM, around, heat_maps
from verify.reporting.sides import TINY, Sides, Varying
from verify.results.blocks import Inline, Math, joined
from verify.verdicts.outcome import Outcome

LINE_POINTS = 201
#: A difference below this share of a plot's height cannot be seen.
UNSEEN = 1e-3
#: A truth below this share of it looks like 0.
DWARFED = 0.02
#: A line shows a claim if that says something on this share of it. At most so many lines are tried.
ENOUGH, MOST_LINES = 0.1, 12


class _Axis(NamedTuple):
    label: str
    grid: np.ndarray
    #: The place of the case itself.
    origin: float
    varying: Callable[[np.ndarray], Varying]
    #: What moves along it, in the words of `Vocabulary.varies`.
    moved: set[str]
    caption: list[Inline]
    #: The keys of the case that the caption need not repeat.
    keys: tuple[str, ...]


class _Line(NamedTuple):
    sides: Sides
    axis: _Axis
    truth: np.ndarray
    bound: np.ndarray
    applies: np.ndarray

    @property
    def seen(self) -> np.ndarray:
        return self.applies & np.isfinite(self.truth) & np.isfinite(self.bound)

    @property
    def slack(self) -> np.ndarray:
        apart = self.truth - self.bound
        return self.sides.sign * apart if self.sides.sign else -abs(apart)

    def telling(self, refuted: bool) -> np.ndarray:
        """Where a false claim fails, or a true one says something."""
        return self.seen & (self.slack < 0) if refuted else self.seen

    @property
    def height(self) -> float:
        return float(np.abs([self.truth[self.seen], self.bound[self.seen]]).max(initial=0))

    @property
    def plotted(self) -> Plotted:
        sides, varying = self.sides, self.axis.varying
        return Plotted(sides.statement, sides.drawn, lambda at: sides.case_at(varying(np.array([at]))), sides.sign)


def _through_the_simplex(sides: Sides) -> _Axis:
    x, *others = sides.focus
    grid = np.union1d(np.linspace(RIM, 1 - RIM, LINE_POINTS), np.clip(x[:1], TINY, 1 - TINY))

    def varying(places: np.ndarray) -> Varying:
        return sides.at([around(x, places), *(np.tile(np.maximum(y, TINY), (len(places), 1)) for y in others)])

    points = zip("xy", sides.focus, strict=False)
    through: list[Inline] = [assignment(sides.statement, name, tuple(map(float, point))) for name, point in points]
    through = through if max(map(np.ptp, sides.focus)) > 1e-9 else ["the centre"]
    label = "probability of action 1" + " at the start" * sides.from_start
    return _Axis(
        label, grid, x[0], varying, {"point"}, [f"the {label}, on the line through ", *joined(through)], ("x", "y")
    )


def _along_the_payoffs(sides: Sides) -> _Axis:
    names = sides.statement.setting.game_class.payoffs
    payoffs = {name: np.array(sides.case[name], dtype=float) for name in names}

    def varying(places: np.ndarray) -> Varying:
        return {name: np.multiply.outer(places, matrix) for name, matrix in payoffs.items()}

    # Scaling by these floats keeps equal payoffs equal.
    grid = np.arange(1, 193) / 64
    return _Axis("factor on all payoffs", grid, 1, varying, {"game"}, ["a factor on all the payoffs"], ())


def _along_numbers(sides: Sides, refuted: bool) -> Iterator[_Axis]:
    """Those that move the bound alone come first."""
    statement, varies = sides.statement, sides.statement.vocabulary.varies
    numbers = [key for key, value in sides.case.items() if isinstance(value, Fraction)]
    if not (refuted or statement.setting.kind or len(numbers) == len(sides.case)):
        return  # a random array would show nothing
    names = {key: "." + key if key in statement.own else key for key in numbers}
    used = [key for key, name in names.items() if name in varies(sides.bound) | varies(sides.truth)]
    used = [key for key in used if key not in ("x", "y")]  # the evaluator takes these for strategies
    used.sort(key=lambda key: (names[key] in varies(sides.truth), names[key] not in varies(sides.bound)))
    for key in used:
        value = float(sides.case[key])
        one, other = (0, 1) if key == "lam" else (value / 50, 2 * value) if value else (-1, 1)
        grid, label = np.union1d(np.linspace(one, other, LINE_POINTS), [value]), axis_label(key, "the variable")
        yield _Axis(label, grid, value, _setting(key), {names[key]}, [typeset(statement, tree.name(key))], (key,))


def _setting(key: str) -> Callable[[np.ndarray], Varying]:
    return lambda places: {key: places}


def _axes(sides: Sides, refuted: bool) -> Iterator[_Axis]:
    setting = sides.statement.setting
    if sides.on_simplex:
        yield _through_the_simplex(sides)
    if sides.concentrated:
        return
    if refuted and setting.kind and set(setting.game_class.payoffs) <= sides.case.keys():
        yield _along_the_payoffs(sides)
    yield from _along_numbers(sides, refuted)


def _merit(line: _Line, refuted: bool) -> tuple[bool, ...]:
    """In order of importance. A line without the first is never drawn."""
    seen, least = line.seen, UNSEEN * line.height
    if seen.sum() < 2 or not least:
        return (False,)
    slack, moves = line.slack[seen], max(np.ptp(line.truth[seen]), np.ptp(line.bound[seen])) > least
    if refuted:
        shows = (
            slack.min() < 0,
            seen.mean() >= ENOUGH,
            slack.min() < -least,
            line.telling(True).mean() >= ENOUGH,
            moves,
        )
        return True, *map(bool, shows)
    is_trivial = not line.bound[seen].any() and tree.constant(line.sides.bound) is None
    is_dwarfed = np.abs(line.truth[seen]).max() < DWARFED * line.height and tree.constant(line.sides.truth) is None
    return bool(moves and seen.mean() >= ENOUGH), bool(slack.max() > least), not is_trivial, not is_dwarfed


def _agrees(line: _Line) -> bool:
    """Rounding alone can draw a curve. So exact arithmetic confirms the floats where it is tightest and highest."""
    tightest = np.argmin(np.where(line.seen, line.slack, np.inf))
    highest = np.argmax(np.where(line.seen, np.maximum(abs(line.truth), abs(line.bound)), -np.inf))
    return all(_agrees_at(line, int(k)) for k in {tightest, highest})


def _agrees_at(line: _Line, k: int) -> bool:
    statement, sides, case_at, _ = line.plotted
    for side, drawn in zip(sides, (line.truth[k], line.bound[k]), strict=True):
        value = evaluate(statement, case_at(line.axis.grid[k]), side)
        low, high = (value.lower, value.upper) if isinstance(value, Enclosure) else (value, value)
        if value is None or low > drawn + UNSEEN * line.height or high < drawn - UNSEEN * line.height:
            return False
    return True


def _along(sides: Sides, axis: _Axis) -> _Line:
    return _Line(sides, axis, *sides.values(axis.varying(axis.grid), axis.moved))


def _close_up(line: _Line, refuted: bool) -> Iterator[_Line]:
    """Where the part that tells something is narrow, as a small S1 is."""
    grid, (places,) = line.axis.grid, np.nonzero(line.telling(refuted))
    if 0 < len(places) < ENOUGH * len(grid):
        margin = len(places) // 2 + 1
        ends = grid[max(places[0] - margin, 0)], grid[min(places[-1] + margin, len(grid) - 1)]
        if ends[0] <= line.axis.origin <= ends[1]:
            closer = np.union1d(np.linspace(ends[0], ends[1], LINE_POINTS), [line.axis.origin])
            yield _along(line.sides, line.axis._replace(grid=closer))


def _cases(outcome: Outcome) -> Iterator[CaseValues]:
    if outcome.witness:
        yield outcome.witness
        return
    for case in showcases(outcome):
        with suppress(InputError):  # it lacks a value for one of the claim's own variables
            if (judgement := judge(outcome.statement, case)).status == SATISFIES:
                yield judgement.witness


def _lines(outcome: Outcome, found: list[PlottedComparison]) -> Iterator[_Line]:
    general, refuted = replace(outcome.statement, game=None, fixed={}), outcome.witness is not None
    for case in _cases(outcome):
        statement: Statement = with_regulariser(general, case["regulariser"]) if "regulariser" in case else general
        for comparison in found:
            with suppress(InputError):  # floats cannot evaluate it, as when it speaks of a whole density
                sides = Sides(statement, comparison, case)
                if sides.from_start and not statement.setting.rule.is_softmax:
                    continue  # the start that gives a strategy is its logarithm for entropy alone
                for axis in _axes(sides, refuted):
                    yield (line := _along(sides, axis))
                    yield from _close_up(line, refuted)


def _figure(line: _Line, marked: bool) -> Figure:
    sides, axis, truth, bound, applies = line
    figure, axes = line_figure(axis.label, sides.label)
    axes.plot(axis.grid, truth, color=TRUTH, label="truth")
    axes.plot(axis.grid, np.where(applies, bound, np.nan), "--", color=BOUND, label="claimed")
    if not applies.all():
        axes.plot(axis.grid, np.where(applies, np.nan, bound), ":", color=BOUND, linewidth=0.8, scaley=False)
    if marked:
        k = int(np.argmin(abs(axis.grid - axis.origin)))
        axes.plot(
            [axis.origin] * 2, [truth[k], bound[k]], "o-", color=INK, markersize=4, linewidth=0.8, label="witness"
        )
    add_legend(figure)
    return figure


def _caption(line: _Line) -> list[Inline]:
    sides, statement = line.sides, line.sides.statement
    unsaid = (*line.axis.keys, "start", "density", "n", "m", *("lam",) * sides.concentrated)
    fixed: list[Inline] = [
        f"the regulariser {value}" if isinstance(value, str) else assignment(statement, key, value, True)
        for key, value in sides.case.items()
        if key not in unsaid and (key != "t" or not sides.on_simplex or statement.setting.on_orbit)
    ]
    text: list[Inline] = ["The curves are ", sides.math[0], " (solid) and ", sides.math[1], " (dashed) against "]
    text += line.axis.caption
    if sides.indices:
        text += [", at ", Math(",\\ ".join(f"{symbol(index.name)} = {k.name}" for index, k in sides.indices.items()))]
    text += [", for ", *joined(fixed)] if fixed else []
    text += [". ", promise(sides.sign, not line.applies.all())]
    if sides.concentrated:
        text += [" This is the claim for a density concentrated near one point, where "]
        text += [template(statement, "`dh == log(abs(det))`")]
        if "lam" in statement.names:
            text += [
                ", and ",
                template(statement, "`lam`"),
                " is 1 in ",
                INTERIOR,
                " and 0 outside",
            ]
        text.append(".")
    return text


def _best(lines: Iterator[_Line], refuted: bool) -> _Line | None:
    """The first that has every merit, or else the best of the first few."""
    fair = []
    for _, line in zip(range(MOST_LINES), lines, strict=False):
        merit = _merit(line, refuted)
        with suppress(InputError):
            if all(merit) and _agrees(line):
                return line
        fair += [line] if merit[0] and not all(merit) else []
    for line in sorted(fair, key=lambda line: _merit(line, refuted), reverse=True):
        with suppress(InputError):
            if _agrees(line):
                return line
    return None


def bound_plots(outcome: Outcome) -> list[Plot]:
    """For the conclusion that fails, or else the one nearest to det J. A true identity and a limit have no plot."""
    statement, refuted = outcome.statement, outcome.witness is not None
    if statement.kind == LONG_RUN or statement.claim.experiment or not (outcome.holds or refuted):
        return []
    if not statement.setting.rule.is_on_simplex:
        return []
    sentences = [sentence for sentence in statement.conclusions if outcome.broken in (None, sentence.text)]
    found = [c for sentence in sentences for c in comparisons(statement, sentence) if c.sign or refuted]
    found.sort(key=lambda c: (c.truth.name not in ("dh", "det"), "point" not in statement.vocabulary.varies(c.truth)))
    with np.errstate(all="ignore"):
        line = _best(_lines(outcome, found), refuted) if found else None
        if line is None:
            return []
        description = f"The truth and the claimed value against the {line.axis.label}"
        plot = Plot(_figure(line, refuted), _caption(line), description, line.plotted)
        return [plot, *heat_maps(line.sides, refuted)] if "point" in line.axis.moved else [plot]
