"""A claim's quantities along one orbit: that of its witness, or that of a case in which it holds."""

import textwrap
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
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import OVER_ALL_ROUNDS, Expr, Index
from verify.methods.search.guide import along_orbit
from verify.reporting.bound_plots import BOUND, INK, TRUTH, Case, Plot, blank_figure, comparisons, showcases
from verify.reporting.document import Inline, Math, joined
from verify.reporting.statements import assignment
from verify.reporting.witnesses import at_step
from verify.verdicts.outcome import Outcome

#: The rounds that are shown after an early witness and for a claim that holds, and the most that are drawn.
FEWEST_ROUNDS, USUAL_ROUNDS, MOST_POINTS = 12, 60, 800
#: A curve that changes by less than this share of its size looks flat.
VISIBLE = 1e-3
LABEL_WIDTH = 38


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
    indices: dict[Index, int]


def _candidates(outcome: Outcome) -> Iterator[_Shown]:
    statement = outcome.statement
    for sentence in statement.conclusions:
        if sentence.origin == STANDING or outcome.broken not in (None, sentence.text):
            continue
        for comparison in comparisons(statement, sentence):
            sides = comparison.truth, comparison.bound
            if not any(part.is_call(*OVER_ALL_ROUNDS) for side in sides for part in side.walk()):
                yield _Shown(sides, comparison.written, comparison.sign, comparison.premise)
        for part in sentence.written.walk():
            if part.is_call("converges", "limit"):
                with suppress(InputError):  # an index of it is bound further out
                    yield _Shown((statement.reader().read(part.args[0], False),), part.args)


def _cases(outcome: Outcome) -> Iterator[tuple[str, Case]]:
    if outcome.witness:
        yield "the witness", outcome.witness
        return
    sampling = outcome.evidence.sampling
    if sampling and sampling.tightest:
        yield "the tightest sample", sampling.tightest.witness
    for case in showcases(outcome):
        for start in ([1, *case["start"][1:]], case["start"]) if isinstance(case.get("start"), list) else ():
            with suppress(InputError):  # it lacks a value for one of the claim's own variables
                parameters = {name[1:]: "1/2" for name in outcome.statement.setting.parameters}
                if (judgement := judge(outcome.statement, {**parameters, **case, "start": start})).admissible:
                    yield "a case that meets the hypotheses", judgement.witness
    if sampling and sampling.example:
        yield "a sample", sampling.example.witness


def _curves(statement: Statement, shown: _Shown, case: Case, refuted: bool) -> _Curves:
    t = case["t"]
    last = max(FEWEST_ROUNDS if refuted else USUAL_ROUNDS, t + t // 4)
    rounds = np.union1d(np.linspace(0, last, min(last + 1, MOST_POINTS)).round().astype(int), [t])
    free = tuple(dict.fromkeys(index for side in shown.sides for index in side.free if not index.fixed))
    sides = [along_orbit(statement, case, side, free, rounds) for side in shown.sides]
    # Of an array, the entry that is tightest in the case's own round, or in the last one.
    row = int(np.searchsorted(rounds, t)) if refuted else -1
    apart = sides[0] - sides[-1] if sides[1:] else np.ptp(sides[0], axis=0, keepdims=True).repeat(len(rounds), axis=0)
    slack = np.nan_to_num(shown.sign * apart[row] if shown.sign else -np.abs(apart[row]), nan=np.inf)
    place = [int(k) for k in np.unravel_index(np.argmin(slack), np.shape(slack))]
    fixed = {index: Index(str(k + 1), index.domain) for index, k in zip(free, place, strict=True)}
    applies = np.ones(len(rounds), bool)
    for condition in (*(sentence.formula for sentence in statement.hypotheses), tree.rename(shown.premise, fixed)):
        if "time" in statement.vocabulary.varies(condition):
            applies &= along_orbit(statement, case, tree.closure(condition), (), rounds)
    positions = {index: k + 1 for index, k in zip(free, place, strict=True)}
    return _Curves(rounds, [np.moveaxis(side, 0, -1)[tuple(place)] for side in sides], applies, positions)


def _moves(curves: _Curves) -> bool:
    values = curves.sides[0][np.isfinite(curves.sides[0])]
    return len(values) > 1 and bool(np.ptp(values) > VISIBLE * np.abs(values).max())


def _figure(rounds: np.ndarray, lines: list[tuple[np.ndarray, str, str, str]], label: str, t: int | None) -> Figure:
    """Each line has its values, style, colour and name. `t` is the witness's round."""
    figure, (axes,) = blank_figure((0.2, 0.14, 0.76, 0.68))
    axes.spines[["top", "right"]].set_visible(False)
    for values, style, colour, name in lines:
        drawn = np.where(np.abs(values) < 1e300, values, np.nan)
        axes.plot(rounds, drawn, style, color=colour, label=name, scaley=style != ":", linewidth=1.3)
    if t is not None:
        axes.axvline(t, color=INK, linewidth=0.8, label="witness")
    sizes = np.concatenate([values[np.isfinite(values)] for values, *_ in lines])
    axes.ticklabel_format(axis="y", scilimits=(-3, 4), useOffset=False)
    axes.yaxis.set_major_locator(MaxNLocator(5))
    if sizes.min() > 0 and 1e4 * sizes.min() < sizes.max() < 1e300:
        axes.set_yscale("log")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_xlabel("round t", color=INK, size=10)
    axes.set_ylabel(textwrap.shorten(label, LABEL_WIDTH, placeholder=" …"), color=INK, size=10, parse_math=False)
    figure.legend(loc="upper center", ncols=3, frameon=False, labelcolor=INK, fontsize=9)
    return figure


def _plots(statement: Statement, shown: _Shown, curves: _Curves, source: str, case: Case, refuted: bool) -> list[Plot]:
    rounds, (truth, *other), applies, indices = curves
    t, latex = case["t"] if refuted else None, [statement.latex(side) for side in shown.written]
    text: list[Inline] = [Math(latex[0])]
    lines = [(truth, "-", TRUTH, "truth")]
    for bound in other:
        text += [" (solid) and ", Math(latex[1]), " (dashed)"]
        lines.append((np.where(applies, bound, np.nan), "--", BOUND, "claimed"))
        lines += [(np.where(applies, np.nan, bound), ":", BOUND, "")] * (not applies.all())
    text.append(f" along the orbit of {source}")
    if indices:
        text += [", at ", Math(",\\ ".join(f"{statement.latex(i.name)} = {k}" for i, k in indices.items()))]
    if not refuted:
        given = (Math(assignment(statement, key, value, True)) for key, value in case.items() if key != "t")
        text += [", for ", *joined(given)]
    side = {1: "on or above", -1: "on or below", 0: "on"}[shown.sign]
    text.append(f". The claim puts the solid line {side} the dashed one" if other else "")
    text.append(", and says nothing where that is dotted." if other and not applies.all() else ".")
    figure = _figure(rounds, lines, to_text(shown.written[0]), t)
    plots = [Plot(figure, text, "The quantity along an orbit")]
    # An equation that holds has no margin but rounding.
    if other and (shown.sign or refuted) and "time" in statement.vocabulary.varies(shown.sides[1]):
        order = -1 if shown.sign < 0 else 1
        above, below = shown.written[::order]
        margin = tree.node("-", above, below)
        lines = [(order * (truth - other[0]), "-", TRUTH, "margin"), (0.0 * rounds, "--", BOUND, "zero")]
        wanted = "is not negative" if shown.sign else "is 0"
        caption: list[Inline] = ["The margin ", Math(statement.latex(margin)), f". The claim is that it {wanted}."]
        plots.append(Plot(_figure(rounds, lines, to_text(margin), t), caption, "The margin along the same orbit"))
    return plots


def orbit_plots(outcome: Outcome) -> list[Plot]:
    """The tightest sample is often one that never moves. Then another case is drawn, if one moves."""
    statement, refuted = replace(outcome.statement, game=None, fixed={}), outcome.witness is not None
    for shown in _candidates(outcome) if outcome.holds or refuted else ():
        best = None
        for source, case in _cases(outcome):
            if "start" not in case or "regulariser" in case:
                continue
            with suppress(InputError), np.errstate(all="ignore"):  # floats cannot evaluate it
                curves = _curves(statement, shown, at_step(case), refuted)
                if np.isfinite(curves.sides[0]).any() and (best is None or _moves(curves)):
                    best = curves, source, at_step(case)
                if _moves(curves):
                    break
        if best:
            with np.errstate(all="ignore"):
                return _plots(statement, shown, *best, refuted)
    return []
