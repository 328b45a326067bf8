"""What the plots of claims share: the comparisons that can be drawn, the cases to draw them at, and the frame."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from verify.claims.statement import Sentence, Statement
from verify.evaluation.cases import held
from verify.exposition.statements import asserted
from verify.exposition.witnesses import CaseValues
from verify.games.game import ONE_POPULATION, Game
from verify.language.printing import to_text
from verify.language.tree import Expr
from verify.methods.sizes.fixed_values import FixedValues
from verify.methods.sizes.greatest_step import greatest_step
from verify.results.blocks import Inline
from verify.verdicts.outcome import Outcome

#: HTML replaces INK by the colour of the text. The others show on white and on black.
INK, TRUTH, BOUND = "#010203", "#2f7fd1", "#d9730d"
SHOWCASE = ("figure-2", "rock-paper-scissors", "matching-pennies", "coordination-2x2")
LABEL_WIDTH = 34
_LETTERS = {"eps": "ε", "delta": "δ", "lam": "λ", "det": "det J", "d1": "d₁", "d2": "d₂", "dh": "Δh", "kl": "KL"}


class Plotted(NamedTuple):
    """What the first lines of a figure claim to be: these expressions, at the case for each place on the axis."""

    statement: Statement
    sides: tuple[Expr, ...]
    case_at: Callable[[float], CaseValues]
    #: 1 when the claim puts the first side above the second, -1 when below, and 0 for an equation.
    sign: int = 0


class Plot(NamedTuple):
    figure: Figure
    caption: list[Inline]
    description: str
    #: None for a figure without curves.
    plotted: Plotted | None = None


class PlottedComparison(NamedTuple):
    sentence: Sentence
    truth: Expr
    bound: Expr
    #: 1 when the claim is truth >= bound, -1 when it is <=, and 0 for an equation.
    sign: int
    premise: Expr
    #: The two sides as written.
    written: tuple[Expr, Expr]


def comparisons(statement: Statement, sentence: Sentence) -> Iterator[PlottedComparison]:
    def rank(side: Expr) -> tuple[bool, ...]:
        names = {part.name for part in side.walk() if part.op == "name"}
        return bool(names & {"dh", "h"}), "point" in statement.vocabulary.varies(side), bool(names)

    for premise, read, written in asserted(statement, sentence):
        if read.op != "!=":
            order = -1 if rank(read.args[1]) > rank(read.args[0]) else 1
            truth, bound = read.args[::order]
            written_truth, written_bound = written.args[::order]
            sign = order * ((">" in read.op) - ("<" in read.op))
            yield PlottedComparison(sentence, truth, bound, sign, premise, (written_truth, written_bound))


def showcases(outcome: Outcome) -> Iterator[CaseValues]:
    """Cases that might meet the hypotheses: a well-known game at its greatest step, and then the search's own."""
    statement, search, kind = outcome.statement, outcome.evidence.sampling, outcome.statement.setting.kind
    found = [case.witness for case in (search.example, search.tightest) if case] if search else []
    known = [game for game in map(Game.named, SHOWCASE) if kind and game.is_a(kind)]
    for game in [statement.game] if statement.game else known:
        shape = game.shape[:1] if kind == ONE_POPULATION else (len(game.A), len(game.A[0]))
        usual = {"delta": Fraction(1, max(10, 2 * max(shape))), "lam": Fraction(1)}
        narrowed = statement.given(game, **(usual | dict(statement.fixed)))
        limit = greatest_step(FixedValues(narrowed)) if not statement.claim.small_step else None
        step = min(getattr(limit, "lower", limit) or Fraction(1, 10), Fraction(1, 2))
        origin = [0] * sum(shape)
        case: dict[str, Any] = {"eps": step, "t": 2, "density": {"centre": origin, "half_width": Fraction(1, 100)}}
        centre = {name: [Fraction(1, size)] * size for name, size in zip("xy", shape, strict=False)}
        case |= {"start": origin} if statement.setting.on_orbit else centre
        case |= {f"{name}_star": strategy for name, strategy in centre.items()}  # as in each well-known game
        case |= {name.lstrip("."): value for name, value in held(narrowed).items()}
        yield case
        yield case | {"eps": case["eps"] / 2}
    yield from found


def blank_figure(*rectangles: tuple[float, float, float, float]) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(4.2, 3.3), facecolor="none")
    panels = [figure.add_axes(rectangle, facecolor="none") for rectangle in rectangles]
    for axes in panels:
        axes.tick_params(colors=INK, labelsize=9)
        axes.spines[:].set_color(INK)
        axes.yaxis.offsetText.set(color=INK, size=9)
    return figure, panels


def axis_label(text: Expr | str, otherwise: str) -> str:
    """A formula in plain letters. The caption has one that is too long."""
    written = text if isinstance(text, str) else to_text(text)
    label = re.sub(r"\b\w+\b(?!\()", lambda word: _LETTERS.get(word[0], word[0]), written).replace(" * ", " ")
    return label if len(label) <= LABEL_WIDTH else otherwise


def line_figure(across: str, up: str) -> tuple[Figure, Any]:
    """Empty axes with these labels."""
    figure, (axes,) = blank_figure((0.2, 0.15, 0.76, 0.68))
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(across, color=INK, size=10, parse_math=False)
    axes.set_ylabel(up, color=INK, size=10, parse_math=False)
    axes.ticklabel_format(scilimits=(-3, 4))
    axes.xaxis.offsetText.set(color=INK, size=9)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.yaxis.set_major_locator(MaxNLocator(5))
    return figure, axes


def add_legend(figure: Figure) -> None:
    figure.legend(loc="upper center", ncols=3, frameon=False, labelcolor=INK, fontsize=9)


def promise(sign: int, is_dotted: bool) -> str:
    side = {1: "on or above", -1: "on or below", 0: "on"}[sign]
    return (
        f"The claim puts the solid line {side} the dashed one{', and says nothing where that is dotted' * is_dotted}."
    )
