"""What was found about fixed points and cycles, and how it is shown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import sympy
from flint import arb

from verify.algebra.half_planes import UNDECIDED
from verify.algebra.rationals import to_fraction
from verify.dynamics.model import Dynamics
from verify.games.game import Game
from verify.results import PRIVATE, Formula, Line, Lines, Result, Summary, Typeset, as_latex, plain

NO_VALUE = "where the rule ceases to have a value"
#: The significant digits of the ends of an enclosure, and of a number in a summary.
DIGITS, SHOWN_DIGITS = 20, 10
#: A smaller end is rounded outwards to 0 or to this. Its inverse is the greatest end that is written out.
TINY = Fraction(1, 10**300)
MAX_SHOWN_DIMENSION, MAX_SHOWN_LENGTH = 4, 300
_OF_ONE_STEP = ("verdict", "radius", "abscissa", "across")
_OF_ALL_STEPS = ("eps_max", "ranges", "ranges_across", "radius_formula")


@dataclass(frozen=True)
class ReportedReal:
    """An enclosure as a result gives it: with short ends, and with the number's formula."""

    lower: Fraction
    #: None for a number too large to write out.
    upper: Fraction | None
    #: The number as a SymPy formula, where it has a short one.
    exact: Any = None

    def __float__(self) -> float:
        return math.inf if self.upper is None else float((self.lower + self.upper) / 2)


Number = Fraction | ReportedReal
ReportedPoint = tuple[tuple[Number, ...], ...]
#: By name, the parts of a state that its strategies do not tell: numbers, and arrays over all actions.
HiddenState = Mapping[str, Number | tuple[Number, ...]]


def _rounded_down(end: arb) -> Fraction:
    if abs(end) < arb(float(TINY)) / 2:
        return Fraction(0) if end >= 0 else -TINY
    exponent = math.floor(float(abs(end).log() / arb(10).log()))
    unit = Fraction(10) ** (exponent + 1 - DIGITS)
    return math.floor(to_fraction(end.fmpq()) / unit) * unit


def number(value: arb, exact: Any = None) -> Number:
    """A finite ball, rounded outwards, or its exact value if that is rational."""
    if exact is not None and exact.is_Rational:
        return Fraction(exact.p, exact.q)
    if value.is_exact() and (value.is_zero() or value == 1):
        return Fraction(int(value == 1))
    if value.lower() > 10**301:
        return ReportedReal(1 / TINY, None, exact)
    return ReportedReal(_rounded_down(value.lower()), -_rounded_down(-value.upper()), exact)


def formula(expression: Any) -> Typeset:
    names = {symbol: r"\varepsilon" for symbol in expression.free_symbols if symbol.name == "eps"}
    return Typeset(str(expression).replace("**", "^"), lambda: sympy.latex(expression, symbol_names=names))


def shown(value: Number) -> Formula:
    if isinstance(value, Fraction):
        return Formula(plain(value), as_latex(value))
    if value.upper is None:
        return Formula("above 1e300", "> 10^{300}")
    decimal = f"{float(value):.{SHOWN_DIGITS}g}"
    if value.exact is not None and len((exact := formula(value.exact)).text) <= 40:
        return Formula(f"{exact.text} ~ {decimal}", rf"{exact.latex()} \approx {as_latex(float(value))}")
    if value.upper - value.lower > max(abs(value.lower), 1) / 10**SHOWN_DIGITS:
        ends = [float(value.lower), float(value.upper)]
        return Formula(f"about {ends[0]:.10g} to {ends[1]:.10g}", rf"[{as_latex(ends[0])}, {as_latex(ends[1])}]")
    return Formula(f"~{decimal}", rf"{{\approx}}{as_latex(float(value))}")


def shown_point(point: ReportedPoint) -> Formula:
    texts = [", ".join(shown(entry).text for entry in strategy) for strategy in point]
    latex = [", ".join(shown(entry).latex for entry in strategy) for strategy in point]
    return Formula("; ".join(f"({text})" for text in texts), r";\ ".join(rf"\left({text}\right)" for text in latex))


def shown_state(state: HiddenState) -> Line:
    line: Line = []
    for name, value in state.items():
        line += [
            "; " if line else "",
            f"{name} = ",
            shown_point((value,)) if isinstance(value, tuple) else shown(value),
        ]
    return line


@dataclass(frozen=True)
class VerdictRange:
    """The verdict for every step strictly between two ends. The last range has no upper end."""

    lower: Number
    upper: Number | None
    verdict: str
    #: How a stable or neutral range ends: where the eigenvalues meet the unit circle or leave it.
    how: tuple[str, ...] = ()

    def line(self) -> Line:
        words: Line = [f"{self.verdict} for "]
        if self.upper is None:
            return [*words, "every step"] if self.lower == 0 else [*words, "eps > ", shown(self.lower)]
        if self.lower != 0:
            words += [shown(self.lower), " < "]
        return [*words, "eps < ", shown(self.upper), f", lost {' and '.join(self.how)}" if self.how else ""]


@dataclass(frozen=True)
class FixedPoint(Result):
    """At one step, or for a flow, it has a `verdict`. Otherwise it has `ranges` and `eps_max`."""

    at: ReportedPoint
    #: None where that is not known, or has no meaning.
    is_nash: bool | None = None
    on_continuum: bool = False
    verdict: str | None = None
    radius: Number | None = None
    #: For a flow, the greatest real part of an eigenvalue.
    abscissa: Number | None = None
    #: The verdict on the eigenvalues other than those that are exactly 1 (0 for a flow), where there are both.
    across: str | None = None
    #: None if every step is stable, and "undecided" if the supremum was not found. JSON then has no such key.
    eps_max: Number | str | None = UNDECIDED
    ranges: tuple[VerdictRange, ...] = ()
    #: `across`, for every step.
    ranges_across: tuple[VerdictRange, ...] = ()
    radius_formula: Any = None
    #: On the face of the point: SymPy formulas, or enclosures where the point itself is enclosed.
    jacobian: tuple[tuple[Any, ...], ...] | None = None
    polynomial: Any = None
    #: The further eigenvalues, one for each action that is not played.
    off_face: tuple[Any, ...] = ()
    note: str = ""
    #: p where the strategies do not tell it, and at an enclosed point the memory.
    state: HiddenState = field(default_factory=dict, hash=False)

    def to_json(self) -> Any:
        data = super().to_json()
        if self.verdict is not None:
            return {key: value for key, value in data.items() if key not in _OF_ALL_STEPS}
        if self.eps_max == UNDECIDED:
            del data["eps_max"]
            data["why_no_eps_max"] = self.note
        return {key: value for key, value in data.items() if key not in _OF_ONE_STEP}

    def rows(self) -> list[tuple[str, Any]]:
        kind = {True: "Nash equilibrium", False: "not a Nash equilibrium", None: ""}[self.is_nash]
        kind += ", on a continuum of them" if self.on_continuum else ""
        rows: list[tuple[str, Any]] = [("at", Lines([[shown_point(self.at), f"  {kind}" if kind else ""]]))]
        if self.state:
            rows.append(("with", Lines([shown_state(self.state)])))
        rows.append(("verdict", self.verdict or Lines([steps.line() for steps in self.ranges])))
        if self.eps_max == 0 and self.ranges[0].verdict == UNDECIDED:
            rows.append(("stable for", "no step"))
        if self.across or self.ranges_across:
            lines = [steps.line() for steps in self.ranges_across] or [[self.across or ""]]
            rows.append(("across", Lines([*lines, ["(without the directions in which nothing moves to first order)"]])))
        for label, value in (("spectral radius", self.radius), ("greatest real part", self.abscissa)):
            if value is not None:
                rows.append((label, shown(value)))
        formulas = {"spectral radius": self.radius_formula}
        if self.jacobian and self.polynomial is not None:
            is_small = len(self.jacobian) <= MAX_SHOWN_DIMENSION
            formulas["Jacobian"] = sympy.ImmutableMatrix(self.jacobian) if is_small else None
            formulas["polynomial"] = self.polynomial
        formulas["unplayed actions"] = sympy.Tuple(*self.off_face) if self.off_face else None
        for label, expression in formulas.items():
            if expression is not None and len((typeset := formula(expression)).text) <= MAX_SHOWN_LENGTH:
                text = typeset.text.removeprefix("Matrix(")[:-1] if label == "Jacobian" else typeset.text
                rows.append((label, Typeset(text.replace(",)", ")"), typeset.latex)))
        return [*rows, ("note", self.note)] if self.note else rows

    def summary(self) -> Summary:
        return Summary("Fixed point", self.rows())


def _title(what: str, game: Game, rule: Dynamics, eps: Fraction | None) -> str:
    step = "" if eps is None else f", eps = {eps}"
    return f"{what} of {rule} in {game.title or 'the game'} ({game.kind}{step})"


@dataclass(frozen=True)
class Stability(Result):
    game: Game = field(metadata=PRIVATE, repr=False)
    rule: Dynamics = field(metadata=PRIVATE, repr=False)
    eps: Fraction | None
    points: tuple[FixedPoint, ...]
    #: Whether it is shown that every limit of play from an interior start is listed.
    complete: bool
    notes: tuple[str, ...]

    @property
    def exit_status(self) -> int:
        is_open = [point.verdict == UNDECIDED if point.verdict else point.eps_max == UNDECIDED for point in self.points]
        return 3 if any(is_open) or not self.points else 0

    def summary(self) -> Summary:
        found = f"{len(self.points)}, " + ("the complete list" if self.complete else "and the list may be incomplete")
        return Summary(_title("Fixed points", self.game, self.rule, self.eps), [("found", found)], self.notes)

    def summaries(self) -> list[Summary]:
        return [self.summary(), *(Summary(f"Point {k}", point.rows()) for k, point in enumerate(self.points, 1))]


@dataclass(frozen=True)
class Cycle(Result):
    points: tuple[ReportedPoint, ...]
    #: The greatest modulus of a multiplier, an eigenvalue of the Jacobian of one whole period.
    radius: Number | None
    verdict: str
    #: Real and imaginary parts, in floats.
    multipliers: tuple[tuple[float, float], ...]
    #: For each point, its memory, and p where the strategies do not tell it.
    states: tuple[HiddenState, ...] = field(default=(), hash=False)
    #: Whether the strategies alone are shown to have the least period that the whole state has.
    shows_in_strategies: bool = True

    def summary(self) -> Summary:
        multipliers = [f"{real:.6g}{imag:+.6g}i" if imag else f"{real:.6g}" for real, imag in self.multipliers]
        rows: list[tuple[str, Any]] = [("points", Lines([[shown_point(point)] for point in self.points]))]
        if any(self.states):
            rows.append(("with", Lines([shown_state(state) for state in self.states])))
        rows += [
            ("verdict", self.verdict),
            ("spectral radius", "not enclosed" if self.radius is None else shown(self.radius)),
            ("multipliers", "about " + ", ".join(multipliers)),
        ]
        if not self.shows_in_strategies:
            rows.append(("note", "the period is that of the whole state; the strategies alone may repeat sooner"))
        return Summary("Cycle", rows)


@dataclass(frozen=True)
class Cycles(Result):
    game: Game = field(metadata=PRIVATE, repr=False)
    rule: Dynamics = field(metadata=PRIVATE, repr=False)
    eps: Fraction
    period: int
    cycles: tuple[Cycle, ...]
    #: True where Li-Yorke chaos is shown. False does not exclude it.
    li_yorke: bool
    notes: tuple[str, ...]
    complete: bool = False

    def summary(self) -> Summary:
        title = _title(f"Cycles of period {self.period}", self.game, self.rule, self.eps)
        return Summary(title, [("proved to exist", f"{len(self.cycles)}, and there may be others")], self.notes)

    def summaries(self) -> list[Summary]:
        cycles = (Summary(f"Cycle {k}", cycle.summary().rows) for k, cycle in enumerate(self.cycles, 1))
        return [self.summary(), *cycles]
