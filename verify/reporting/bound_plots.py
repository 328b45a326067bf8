"""The bound of a claim against the truth. What is drawn follows from the statement alone."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from verify.claims.statement import LONG_RUN, Sentence, Statement
from verify.errors import InputError
from verify.evaluation.cases import held, with_regulariser
from verify.evaluation.judging import SATISFIES
from verify.games.game import ONE_POPULATION, Game
from verify.language import tree
from verify.language.parser import parse
from verify.language.tree import Expr, Index, Template
from verify.methods.search import evaluate_floats, judge
from verify.methods.sizes.fixed_values import Given
from verify.reporting.document import Inline, Math, joined
from verify.reporting.mathematics import equation
from verify.reporting.statements import asserted, assignment
from verify.reporting.witnesses import at_step, strategies_of
from verify.verdicts.outcome import Outcome

#: HTML replaces INK by the colour of the text. The others show on white and on black.
INK, TRUTH, BOUND = "#010203", "#2f7fd1", "#d9730d"
LINE_POINTS, GRID, RIM = 201, 33, 1e-4
SHOWCASE = ("figure-2", "rock-paper-scissors", "matching-pennies", "coordination-2x2")
_LOG_DET, _IN_S1 = parse("log(abs(det))"), tree.call("indicator", parse("x_min >= delta"))

Case = Mapping[str, Any]


class Plot(NamedTuple):
    figure: Figure
    caption: list[Inline]
    description: str


class Comparison(NamedTuple):
    sentence: Sentence
    truth: Expr
    bound: Expr
    #: 1 when the claim is truth >= bound, -1 when it is <=, and 0 for an equation.
    sign: int
    premise: Expr
    #: The two sides as written.
    written: tuple[Expr, Expr]


def comparisons(statement: Statement, sentence: Sentence) -> Iterator[Comparison]:
    def rank(side: Expr) -> tuple[bool, ...]:
        names = {part.name for part in side.walk() if part.op == "name"}
        return bool(names & {"dh", "h"}), "point" in statement.vocabulary.varies(side), bool(names)

    for premise, read, written in asserted(statement, sentence):
        if read.op != "!=":
            order = -1 if rank(read.args[1]) > rank(read.args[0]) else 1
            truth, bound = read.args[::order]
            written_truth, written_bound = written.args[::order]
            sign = order * ((">" in read.op) - ("<" in read.op))
            yield Comparison(sentence, truth, bound, sign, premise, (written_truth, written_bound))


def showcases(outcome: Outcome) -> Iterator[Case]:
    """Cases that might meet the hypotheses: a well-known game at its greatest step, and then the search's own."""
    statement, search, kind = outcome.statement, outcome.evidence.sampling, outcome.statement.setting.kind
    found = [case.witness for case in (search.example, search.tightest) if case] if search else []
    known = [game for game in map(Game.named, SHOWCASE) if kind and game.is_a(kind)]
    for game in [statement.game] if statement.game else known:
        shape = game.shape[:1] if kind == ONE_POPULATION else (len(game.A), len(game.A[0]))
        usual = {"delta": Fraction(1, max(10, 2 * max(shape))), "lam": Fraction(1)}
        narrowed = statement.given(game, **(usual | dict(statement.fixed)))
        limit = Given(narrowed).eps_max() if not statement.claim.small_step else None
        step = min(getattr(limit, "lower", limit) or Fraction(1, 10), Fraction(1, 2))
        origin = [0] * sum(shape)
        case: dict[str, Any] = {"eps": step, "t": 2, "density": {"centre": origin, "half_width": Fraction(1, 100)}}
        if statement.setting.on_orbit:
            case["start"] = origin
        else:
            case |= {name: [Fraction(1, size)] * size for name, size in zip("xy", shape, strict=False)}
        case |= {name.lstrip("."): value for name, value in held(narrowed).items()}
        yield case
        yield case | {"eps": case["eps"] / 2}
    yield from found


def _case(outcome: Outcome) -> Case | None:
    if outcome.witness:
        return outcome.witness
    for case in showcases(outcome):
        try:
            if (judgement := judge(outcome.statement, case)).status == SATISFIES:
                return judgement.witness
        except InputError:
            continue  # it lacks a value for one of the claim's own variables
    return None


def _less_one(written: Expr) -> Expr:
    """For print: 1 + a - b less one is a - b."""

    def without_one(expr: Expr) -> Expr | None:
        if expr.op not in ("+", "-"):
            return None
        first, rest = expr.args
        if first == tree.ONE:
            return rest if expr.op == "+" else tree.node("neg", rest)
        shorter = without_one(first)
        return None if shorter is None else tree.node(expr.op, shorter, rest)

    if written == tree.ONE:
        return tree.ZERO
    return without_one(written) or tree.node("-", written, tree.ONE)


class _Sides:
    """One comparison at one case, as functions of whatever a plot varies."""

    def __init__(self, statement: Statement, comparison: Comparison, case: Case) -> None:
        self.statement, self.comparison, self.case = statement, comparison, at_step(case)
        self.truth, self.bound = comparison.truth, comparison.bound
        conditions = [part for sentence in statement.hypotheses for part in tree.conjuncts(sentence.formula)]
        self.conditions = [*conditions, *tree.conjuncts(comparison.premise)]
        self.assumed, self.indices = len(conditions), ""
        self.latex = (statement.latex(comparison.written[0]), statement.latex(comparison.written[1]))
        self.concentrated = self.truth == tree.name("dh")
        if self.concentrated:
            # A density concentrated near one point has dh = log |det J| there, and all its mass in S1 or none.
            meanings = {"dh": _LOG_DET, "lam": _IN_S1, "mass": _IN_S1}
            self._change(lambda e: tree.substitute(e, {name: Template((), body) for name, body in meanings.items()}))
            self.latex = (r"\left|\det J\right| - 1", rf"\exp\left({self.latex[1]}\right) - 1")
        elif self.truth == tree.name("det"):
            self.truth, self.bound = (tree.node("-", side, tree.ONE) for side in (self.truth, self.bound))
            self.latex = (r"\det J - 1", statement.latex(_less_one(comparison.written[1])))
        self.on_simplex = "point" in statement.vocabulary.varies(self.truth)
        self.focus = strategies_of(statement, self.case) if self.on_simplex else []
        self._fix_indices()

    def _change(self, function: Any) -> None:
        self.truth, self.bound, *self.conditions = map(function, (self.truth, self.bound, *self.conditions))

    def _fix_indices(self) -> None:
        """Free indices take the values at which the comparison is tightest."""
        difference = tree.node("-", self.truth, self.bound)
        if free := [index for index in difference.free if not index.fixed]:
            gap = self._floats(difference, self.at([np.array([x]) for x in self.focus]))[0]
            worst = np.unravel_index(
                np.argmin(self.comparison.sign * gap if self.comparison.sign else -abs(gap)), gap.shape
            )
            fixed = {index: Index(str(k + 1), index.domain) for index, k in zip(free, worst, strict=True)}
            self._change(lambda expr: tree.rename(expr, fixed))
            self.indices = ",\\ ".join(f"{self.statement.latex(a.name)} = {b.name}" for a, b in fixed.items())

    def at(self, points: list[np.ndarray]) -> dict[str, np.ndarray]:
        """A rule with memory is started from the strategies."""
        if points and self.statement.setting.on_orbit:
            return {"start": np.log(np.hstack(points))}
        return dict(zip("xy", points, strict=False))

    def _floats(self, expr: Expr, varying: Mapping[str, np.ndarray]) -> np.ndarray:
        case = {key: value for key, value in self.case.items() if key != "start" or "x" not in varying}
        return evaluate_floats(self.statement, case, expr, **varying)

    def values(self, varying: Mapping[str, np.ndarray], moved: set[str]) -> tuple[np.ndarray, ...]:
        """The truth, the bound, and where the hypotheses and the premise hold."""
        truth, bound = (self._floats(side, varying) for side in (self.truth, self.bound))
        applies = np.ones(len(truth), dtype=bool)
        for condition in self.conditions:
            if self.statement.vocabulary.varies(condition) & moved or condition in self.conditions[self.assumed :]:
                applies &= self._floats(tree.closure(condition), varying)
        return (np.expm1(truth), np.expm1(bound), applies) if self.concentrated else (truth, bound, applies)


def blank_figure(*rectangles: tuple[float, float, float, float]) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(4.2, 3.3), facecolor="none")
    panels = [figure.add_axes(rectangle, facecolor="none") for rectangle in rectangles]
    for axes in panels:
        axes.tick_params(colors=INK, labelsize=9)
        axes.spines[:].set_color(INK)
        axes.yaxis.offsetText.set(color=INK, size=9)
    return figure, panels


def _curves(
    sides: _Sides, grid: np.ndarray, values: tuple[np.ndarray, ...], mark: float | None, label: str
) -> Figure | None:
    truth, bound, applies = values
    if not np.isfinite(truth).any() or not np.isfinite(bound).any() or (mark is None and applies.sum() < 2):
        return None
    figure, (axes,) = blank_figure((0.15, 0.14, 0.81, 0.68))
    axes.spines[["top", "right"]].set_visible(False)
    axes.plot(grid, truth, color=TRUTH, label="truth")
    axes.plot(grid, np.where(applies, bound, np.nan), "--", color=BOUND, label="claimed")
    if not applies.all():
        axes.plot(grid, np.where(applies, np.nan, bound), ":", color=BOUND, linewidth=0.8, scaley=False)
    if mark is not None:
        k = int(np.argmin(abs(grid - mark)))
        axes.plot([mark] * 2, [truth[k], bound[k]], "o-", color=INK, markersize=4, linewidth=0.8, label="witness")
    axes.set_xlabel(label, color=INK, size=10, parse_math=False)
    axes.ticklabel_format(scilimits=(-3, 4), useOffset=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5))
    figure.legend(loc="upper center", ncols=3, frameon=False, labelcolor=INK, fontsize=9)
    return figure


def _around(x: np.ndarray, *first: np.ndarray) -> np.ndarray:
    """Strategies with these first probabilities, and the others in the proportions that x has."""
    rest = x[len(first) :] + 1e-12
    return np.column_stack([*first, np.outer(1 - sum(first), rest / rest.sum())])


def _is_whole(sides: _Sides) -> bool:
    """Whether the plane holds all the strategies."""
    return list(map(len, sides.focus)) in ([3], [2, 2])


def _outlined(sides: _Sides) -> bool:
    return _is_whole(sides) and sides.case.get("delta", 1) * len(sides.focus[0]) < 1


def _heat(sides: _Sides, marked: bool) -> Figure | None:
    """A triangle for one population, and for two players the square of their first probabilities."""
    a, b = (axis.ravel() for axis in np.mgrid[0 : 1 : GRID * 1j, 0 : 1 : GRID * 1j])
    if triangle := len(sides.focus) == 1:
        if len(sides.focus[0]) < 3:
            return None
        a, b = (axis[a + b <= 1 + 1e-9] * (1 - 3 * RIM) + RIM for axis in (a, b))
        points, mark = [_around(sides.focus[0], a, b)], sides.focus[0][:2]
    else:
        a, b = (axis * (1 - 2 * RIM) + RIM for axis in (a, b))
        points, mark = list(map(_around, sides.focus, (a, b))), np.array([x[0] for x in sides.focus])
    truth, _, _ = sides.values(sides.at(points), {"point"})
    if not np.isfinite(truth).all() or np.ptp(truth) <= 1e-9 * abs(truth).max():
        return None

    def place(a: Any, b: Any) -> tuple[Any, Any]:
        return (a + b / 2, b * np.sqrt(3) / 2) if triangle else (a, b)

    figure, (axes, scale) = blank_figure(
        (0.04, 0.1, 0.72, 0.8) if triangle else (0.13, 0.14, 0.6, 0.76), (0.8, 0.14, 0.03, 0.72)
    )
    filled = axes.tricontourf(*place(a, b), truth, levels=8, cmap="cividis")
    figure.colorbar(filled, cax=scale).outline.set_visible(False)
    scale.ticklabel_format(axis="y", scilimits=(-3, 4), useOffset=False)
    axes.set_aspect("equal")
    if _outlined(sides):
        d = float(sides.case["delta"])
        corners = (
            [(d, d), (1 - 2 * d, d), (d, 1 - 2 * d)] if triangle else [(d, d), (1 - d, d), (1 - d, 1 - d), (d, 1 - d)]
        )
        for style in ({"color": "white", "linewidth": 2}, {"color": "black", "linewidth": 1, "linestyle": "--"}):
            axes.plot(*place(*np.array([*corners, corners[0]]).T), **style)
    if marked:
        axes.plot(*place(*mark), "o", color="white", markeredgecolor="black", clip_on=False)
    if triangle:
        axes.set_axis_off()
        last = "action 3" if len(sides.focus[0]) == 3 else "the others"
        for x, y, text, side in (
            (1, -0.07, "action 1", "right"),
            (0.5, 0.89, "action 2", "center"),
            (0, -0.07, last, "left"),
        ):
            axes.text(x, y, text, color=INK, size=9, ha=side)
    else:
        axes.set_xlabel("x₁", color=INK, size=10)
        axes.set_ylabel("y₁", color=INK, size=10)
    return figure


def _caption(sides: _Sides, against: list[Inline], *varied: str) -> list[Inline]:
    fixed: list[Inline] = [
        f"the regulariser {value}" if isinstance(value, str) else Math(assignment(sides.statement, key, value, True))
        for key, value in sides.case.items()
        if key not in (*varied, "start", "density", "n", "m", *("lam",) * sides.concentrated)
        and (key != "t" or not sides.on_simplex or sides.statement.setting.on_orbit)
    ]
    text: list[Inline] = ["The curves are ", Math(sides.latex[0]), " (solid) and ", Math(sides.latex[1])]
    text += [" (dashed) against ", *against]
    text += [", at ", Math(sides.indices)] if sides.indices else []
    text += [", for ", *joined(fixed)] if fixed else []
    side = {1: "on or above", -1: "on or below", 0: "on"}[sides.comparison.sign]
    text += [f". The claim puts the solid line {side} the dashed one, and says nothing where that is dotted."]
    if sides.concentrated:
        text += [" This is the claim for a density concentrated near one point, where ", Math(r"\Delta h"), " is "]
        text += [Math(r"\log\left|\det J\right|")]
        inside: list[Inline] = [" and ", Math(r"\lambda"), " is 1 in ", Math("S_1"), " and 0 outside"]
        text += [*inside * ("lam" in sides.statement.names), "."]
    return text


def _over_simplex(sides: _Sides, marked: bool) -> list[Plot]:
    x, *y = sides.focus
    grid = np.union1d(np.linspace(RIM, 1 - RIM, LINE_POINTS), np.clip(x[:1], 1e-12, 1 - 1e-12))
    points = [_around(x, grid), *(np.tile(np.maximum(other, 1e-12), (len(grid), 1)) for other in y)]
    line = _curves(sides, grid, sides.values(sides.at(points), {"point"}), x[0] if marked else None, "x₁")
    if line is None:
        return []
    through: list[Inline] = [
        Math(equation(name, tuple(map(float, point)))) for name, point in zip("xy", sides.focus, strict=False)
    ]
    through = through if max(map(np.ptp, sides.focus)) > 1e-9 else ["the centre"]
    when = " at the start" * sides.statement.setting.on_orbit
    caption = _caption(sides, [Math("x_1"), f"{when}, on the line through ", *joined(through)], "x", "y")
    plots = [Plot(line, caption, "The truth and the claimed value along a line through the simplex")]
    if heat := _heat(sides, marked):
        text: list[Inline] = ["The shading is ", Math(sides.latex[0]), " over the strategies" + when]
        text += ["." if _is_whole(sides) else ", on a slice where the other probabilities keep their proportions."]
        text += [" The dashed outline bounds ", Math("S_1"), "."] if _outlined(sides) else []
        plots.append(Plot(heat, text + [" The dot is the witness."] * marked, "The truth over the simplex"))
    return plots


def _over_parameter(sides: _Sides, marked: bool) -> list[Plot]:
    """Against a number of the case: one that moves the bound alone, if there is one."""
    varies, own = sides.statement.vocabulary.varies, sides.statement.own
    names = {key: "." + key if key in own else key for key, value in sides.case.items() if isinstance(value, Fraction)}
    used = [key for key, name in names.items() if name in varies(sides.bound) | varies(sides.truth)]
    used = [key for key in used if key not in ("x", "y")]  # the evaluator takes these for strategies
    if not used or not (marked or len(names) == len(sides.case)):
        return []
    key = min(used, key=lambda key: (names[key] in varies(sides.truth), names[key] not in varies(sides.bound)))
    value = float(sides.case[key])
    one, other = (0, 1) if key == "lam" else (value / 50, 2 * value) if value else (-1, 1)
    grid = np.union1d(np.linspace(one, other, LINE_POINTS), [value])
    figure = _curves(sides, grid, sides.values({key: grid}, {names[key]}), value if marked else None, key)
    caption = _caption(sides, [Math(sides.statement.latex(key))], key)
    return [Plot(figure, caption, f"The truth and the claimed value against {key}")] if figure else []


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
    if not found or (case := _case(outcome)) is None:
        return []
    if "regulariser" in case:
        statement = with_regulariser(statement, case["regulariser"])
    regulariser = statement.setting.regulariser
    if statement.setting.on_orbit and regulariser and not regulariser.is_entropy:
        return []  # the start that gives a strategy is its logarithm for entropy alone
    for comparison in found:
        try:
            with np.errstate(all="ignore"):
                sides = _Sides(replace(statement, game=None, fixed={}), comparison, case)
                if plots := (_over_simplex if sides.on_simplex else _over_parameter)(sides, refuted):
                    return plots
        except InputError:
            continue  # floats cannot evaluate this comparison, as when it speaks of a whole density
    return []
