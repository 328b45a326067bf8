"""A claim's quantities along one orbit: that of its witness, or that of a case in which it holds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from verify.claims.statement import STANDING, Statement
from verify.errors import InputError
from verify.evaluation.judging import judge
from verify.exposition.typesetting import assignment, typeset
from verify.exposition.witnesses import CaseValues, at_step, compared_sides
from verify.language import tree
from verify.language.printing import symbol
from verify.language.tree import OVER_ALL_ROUNDS, Expr, Index
from verify.methods.search.guide import along_orbit
from verify.reporting.curves import (
    BOUND,
    INK,
    TRUTH,
    Plot,
    Plotted,
    add_legend,
    axis_label,
    comparisons,
    line_figure,
    promise,
    showcases,
)
from verify.results.blocks import Inline, Math, joined
from verify.verdicts.outcome import Outcome

#: The rounds that are shown after an early witness and for a claim that holds, and the most that are drawn.
FEWEST_ROUNDS, USUAL_ROUNDS, MOST_POINTS = 12, 60, 800
#: A curve that changes by less than this share of its size looks flat.
VISIBLE = 1e-3
#: A smaller change than this share may be the rounding of floats.
ROUNDING = 1e-11


class _Shown(NamedTuple):
    """A quantity, and perhaps what the claim compares it with. Both are resolved, and `written` is as in the file."""

    sides: tuple[Expr, ...]
    written: tuple[Expr, ...]
    #: 1 when the claim puts the first side above the second, -1 when below, and 0 for an equation.
    sign: int = 0
    premise: Expr = tree.TRUE


class _Curves(NamedTuple):
    rounds: np.ndarray
    sides: list[np.ndarray]
    #: Where the hypotheses and the premise hold.
    applies: np.ndarray
    #: The free indices, at the positions that are drawn.
    indices: dict[Index, Index]


def _candidates(outcome: Outcome) -> Iterator[_Shown]:
    statement = outcome.statement
    for sentence in statement.conclusions:
        if sentence.origin == STANDING or outcome.broken not in (None, sentence.text):
            continue
        for comparison in comparisons(statement, sentence):
            sides = comparison.truth, comparison.bound
            if not any(part.is_call(*OVER_ALL_ROUNDS) for side in (*sides, comparison.premise) for part in side.walk()):
                yield _Shown(sides, comparison.written, comparison.sign, comparison.premise)
        for part in sentence.written.walk():
            if part.is_call("converges", "limit"):
                with suppress(InputError):  # an index of it is bound further out
                    yield _Shown((statement.reader().read(part.args[0], False),), part.args)
        if outcome.witness and (compared := compared_sides(sentence)):  # in a denial, say, neither side is a bound
            plainest = min(compared, key=lambda side: len(list(side.walk())))
            with suppress(InputError):
                if not any(part.is_call(*OVER_ALL_ROUNDS) for part in plainest.walk()):
                    yield _Shown((statement.reader().read(plainest, False),), (plainest,))


def _cases(outcome: Outcome) -> Iterator[tuple[str, CaseValues]]:
    if outcome.witness:
        yield "the witness", outcome.witness
        return
    sampling = outcome.evidence.sampling
    for case in showcases(outcome):
        for start in ([1, *case["start"][1:]], case["start"]) if isinstance(case.get("start"), list) else ():
            with suppress(InputError):  # it lacks a value for one of the claim's own variables
                parameters = {name[1:]: "1/2" for name in outcome.statement.setting.parameters}
                if (judgement := judge(outcome.statement, {**parameters, **case, "start": start})).admissible:
                    yield "a case that meets the hypotheses", judgement.witness
    if sampling and sampling.example:
        yield "a sample", sampling.example.witness
    if sampling and sampling.tightest:
        yield "the tightest sample", sampling.tightest.witness


def _curves(statement: Statement, shown: _Shown, case: CaseValues, refuted: bool) -> _Curves:
    t = case["t"]
    last = max(FEWEST_ROUNDS if refuted else USUAL_ROUNDS, t + t // 4)
    rounds = np.union1d(np.linspace(0, last, min(last + 1, MOST_POINTS)).round().astype(int), [t])
    free = tuple(dict.fromkeys(index for side in shown.sides for index in side.free if not index.fixed))
    sides = [along_orbit(statement, case, side, free, rounds) for side in shown.sides]
    # Of an array, the entry that the premise covers and that is tightest in the case's own round, or in the last one.
    row = int(np.searchsorted(rounds, t)) if refuted else -1
    apart = sides[0] - sides[-1] if sides[1:] else np.ptp(sides[0], axis=0, keepdims=True).repeat(len(rounds), axis=0)
    slack = np.nan_to_num(shown.sign * apart[row] if shown.sign else -np.abs(apart[row]), nan=np.inf)
    premise = tree.bind("all", [i for i in shown.premise.free if not i.fixed and i not in free], shown.premise)
    promised = along_orbit(statement, case, premise, free, rounds) if shown.premise != tree.TRUE else np.True_
    promised = np.broadcast_to(promised, sides[0].shape)
    slack = np.where(promised.any(axis=0), slack, np.inf)
    place = [int(k) for k in np.unravel_index(np.argmin(slack), np.shape(slack))]
    fixed = {index: Index(str(k + 1), index.domain) for index, k in zip(free, place, strict=True)}
    applies = np.moveaxis(promised, 0, -1)[tuple(place)].copy()
    for condition in (sentence.formula for sentence in statement.hypotheses):
        if "time" in statement.vocabulary.varies(condition):
            applies &= along_orbit(statement, case, tree.closure(condition), (), rounds)
    return _Curves(rounds, [np.moveaxis(side, 0, -1)[tuple(place)] for side in sides], applies, fixed)


def _moves(curves: _Curves) -> bool:
    values = curves.sides[0][np.isfinite(curves.sides[0])]
    return len(values) > 1 and bool(np.ptp(values) > VISIBLE * np.abs(values).max())


def _figure(rounds: np.ndarray, lines: list[tuple[np.ndarray, str, str, str]], label: str, t: int | None) -> Figure:
    """Each line has its values, style, colour and name. `t` is the witness's round."""
    figure, axes = line_figure("round t", label)
    for values, style, colour, name in lines:
        drawn = np.where(np.abs(values) < 1e300, values, np.nan)
        axes.plot(rounds, drawn, style, color=colour, label=name, scaley=style != ":", linewidth=1.3)
    if t is not None:
        axes.axvline(t, color=INK, linewidth=0.8, label="witness")
    sizes = np.concatenate([values[np.isfinite(values)] for values, *_ in lines])
    if sizes.min() > 0 and 1e4 * sizes.min() < sizes.max() < 1e300:
        axes.set_yscale("log")
    elif 0 < np.ptp(sizes) < ROUNDING * np.abs(sizes).max():  # a constant, whose rounding would fill the frame
        axes.set_ylim(sorted([0, 2 * sizes[0]]))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    add_legend(figure)
    return figure


def _plots(
    statement: Statement, shown: _Shown, curves: _Curves, source: str, case: CaseValues, refuted: bool
) -> list[Plot]:
    rounds, (truth, *other), applies, indices = curves
    t, math = case["t"] if refuted else None, [typeset(statement, side) for side in shown.written]
    text: list[Inline] = ["The curves are " if other else "The curve is ", math[0]]
    lines = [(truth, "-", TRUTH, "truth")]
    for bound in other:
        text += [" (solid) and ", math[1], " (dashed)"]
        lines.append((np.where(applies, bound, np.nan), "--", BOUND, "claimed"))
        lines += [(np.where(applies, np.nan, bound), ":", BOUND, "")] * (not applies.all())
    text.append(f" along the orbit of {source}")
    if indices:
        text += [", at ", Math(",\\ ".join(f"{symbol(index.name)} = {k.name}" for index, k in indices.items()))]
    if not refuted:
        given = (assignment(statement, key, value, True) for key, value in case.items() if key != "t")
        text += [", for ", *joined(given)]
    text.append(f". {promise(shown.sign, not applies.all())}" if other else ".")
    sides = tuple(tree.rename(side, indices) for side in shown.sides)
    plotted = Plotted(statement, sides, lambda round_: {**case, "t": int(round_)}, shown.sign)
    figure = _figure(rounds, lines, axis_label(shown.written[0], "the two sides" if other else "the quantity"), t)
    plots = [Plot(figure, text, "The quantity along an orbit", plotted)]
    # An equation that holds has no margin but rounding, and neither has a case in which an inequality is tight.
    has_margin = other and (shown.sign or refuted) and (np.abs(truth - other[0]) > ROUNDING * np.abs(truth)).any()
    if has_margin and "time" in statement.vocabulary.varies(shown.sides[1]):
        order = -1 if shown.sign < 0 else 1
        written, margin = (tree.node("-", *pair[::order]) for pair in (shown.written, sides))
        zero = np.where(applies, 0.0, np.nan)
        lines = [(order * (truth - other[0]), "-", TRUTH, "margin"), (zero, "--", BOUND, "zero")]
        wanted = "is not negative" if shown.sign else "is 0"
        caption: list[Inline] = ["The margin is ", typeset(statement, written), f". The claim is that it {wanted}."]
        figure = _figure(rounds, lines, axis_label(written, "the margin"), t)
        plotted = plotted._replace(sides=(margin, tree.ZERO), sign=abs(shown.sign))
        plots.append(Plot(figure, caption, "The margin along the same orbit", plotted))
    return plots


def _merit(curves: _Curves) -> tuple[bool, ...]:
    """Whether there is something to see, and then whether the claim says something in most rounds, and it moves."""
    seen = np.isfinite(curves.sides[0]) & curves.applies
    is_zero = all(np.abs(side[seen]).max(initial=0) < ROUNDING for side in curves.sides)
    return not is_zero, bool(seen.mean() > 0.5), _moves(curves)


def orbit_plots(outcome: Outcome) -> list[Plot]:
    """Of the cases at hand, the first that shows the claim best."""
    statement, refuted = replace(outcome.statement, game=None, fixed={}), outcome.witness is not None
    for shown in _candidates(outcome) if outcome.holds or refuted else ():
        drawn = []
        for source, case in _cases(outcome):
            if "start" not in case or "regulariser" in case:
                continue
            with suppress(InputError), np.errstate(all="ignore"):  # floats cannot evaluate it
                drawn.append((_curves(statement, shown, at_step(case), refuted), source, at_step(case)))
                if all(_merit(drawn[-1][0])):
                    break
        best = max(drawn, key=lambda found: _merit(found[0]), default=None)
        if best and _merit(best[0])[0]:
            with np.errstate(all="ignore"):
                return _plots(statement, shown, *best, refuted)
    return []
