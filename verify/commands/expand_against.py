"""`expand --against`: two rules side by side, with the term in which their determinants first differ."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sympy

from verify.algebra.exact import Point
from verify.dynamics import compact, comparison
from verify.dynamics.rules import Rule
from verify.errors import InputError, option
from verify.games.game import ONE_POPULATION
from verify.language.parser import parse
from verify.language.printing import to_latex
from verify.results import PRIVATE, Formula, Result, Summary, aligned, as_text, plain, terminal
from verify.results.blocks import Block, Inline, Section, Table, Text, Value, joined, say
from verify.results.values import left_out

#: Symbolic differences are taken on the simplex, which is slow for more actions than these in all.
MAX_ACTIONS = 6
#: Unless the full form is asked for, longer formulas and larger Jacobians are only described.
SHOWN_TERMS, SHOWN_ACTIONS = 40, 4
_NONE = Formula("", "")


class Series(NamedTuple):
    """What one rule brings to a comparison, by powers of eps."""

    rule: Rule
    jacobian: list[sympy.Matrix]
    coefficients: list[sympy.Expr]
    notes: tuple[str, ...]


def series_of(expansion: Any) -> Series:
    """A flow counts as its map over the time eps, through first order."""
    rule = expansion.rule
    if not rule.is_discrete:
        slope = expansion.to_sympy("jacobian")
        note = "A flow counts as its map over the time eps, through first order."
        return Series(rule, [sympy.eye(slope.rows), slope], [sympy.Integer(1), expansion.divergence], (note,))
    coefficients = expansion.to_sympy("coefficients")
    notes = tuple(f"{rule}: {note}" for note in expansion.notes() if "left out" not in note and " times " not in note)
    return Series(rule, expansion.to_sympy("powers"), coefficients, notes)


def _on_the_simplex(expr: sympy.Expr, shape: tuple[int, ...]) -> sympy.Expr:
    """With each player's last probability as 1 less the others, so that formulas that agree there cancel."""
    letters = "xy" if len(shape) <= 2 else [f"x{player + 1}" for player in range(len(shape))]
    symbols = {symbol.name: symbol for symbol in expr.free_symbols}
    plain_symbols = {symbol: sympy.Symbol(name) for name, symbol in symbols.items()}
    last = {}
    for letter, size in zip(letters, shape, strict=False):
        *others, final = (sympy.Symbol(f"{letter}_{j + 1}") for j in range(size))
        last[final] = 1 - sum(others)
    return expr.xreplace(plain_symbols).xreplace(last)


def _difference(first: sympy.Expr, second: sympy.Expr, shape: tuple[int, ...]) -> sympy.Expr:
    """`shape` is empty where the strategies are free vectors."""
    difference = _on_the_simplex(second - first, shape)
    polynomials = sympy.ring(sorted(difference.free_symbols, key=str), sympy.QQ)[0]
    try:
        return difference if difference.is_number else sympy.factor_terms(polynomials.from_expr(difference).as_expr())
    except ValueError:  # it is no polynomial
        return difference


def _is_surely_not_zero(expr: sympy.Expr) -> bool:
    """A formula with roots or quotients may be 0 without looking it, so it is tried at one point."""
    names = sorted(expr.free_symbols, key=str)
    if names and expr.is_polynomial():
        return True
    value = expr.xreplace({name: sympy.Rational(1, k + MAX_ACTIONS + 1) for k, name in enumerate(names)}).evalf(40)
    return bool(value.is_number and value.is_finite and abs(value) > 1e-12)


def _formula(expr: sympy.Expr, full: bool) -> Formula:
    terms = sum(len(part.args) for part in expr.atoms(sympy.Add))
    if terms > SHOWN_TERMS and not full:
        return left_out(f"{terms:,} terms")
    return compact.formula(expr)


def _matrix(matrix: sympy.Matrix) -> Formula:
    rows = "\n".join(as_text([compact.formula(entry) for entry in row]) for row in matrix.tolist())
    return Formula(rows, sympy.latex(matrix))


def _lines(rule: Rule) -> Formula:
    texts, rows = [], []
    for key, lines in rule.texts().items():
        for line in lines:
            start = "at the start, " * (key == "memory")
            target, _, value = line.partition("=")
            sides = (to_latex(parse(side.strip()), {}) for side in (target, value))
            texts.append(start + line)
            rows.append(rf"\text{{{start}}}" + " = ".join(sides))
    if rule.regulariser:
        texts.append(f"regulariser {rule.regulariser}")
        rows.append(r"\text{regulariser } " + sympy.latex(rule.regulariser.h))
    return Formula("\n".join(texts), r"\begin{array}{l} " + r" \\ ".join(rows) + r" \end{array}")


@dataclass(frozen=True)
class RuleComparison(Result):
    """`differences` holds the coefficients of det J for the second rule less those for the first."""

    #: Each is an Expansion or a FlowExpansion.
    expansions: tuple[Any, Any]
    differences: tuple[sympy.Expr, ...]
    #: The least power of eps at which a difference was found.
    first_difference: int | None
    series: tuple[Series, Series] = field(metadata=PRIVATE)

    def to_json(self) -> Any:
        return {"rules": plain([str(each.rule) for each in self.series]), **super().to_json()}

    @property
    def _ftrl(self) -> bool:
        """Whether formulas for every size compare the two."""
        first, second = (each.rule for each in self.series)
        return first.is_ftrl and second.is_ftrl and first.regulariser == second.regulariser

    def _rows(self, full: bool) -> list[comparison.SideBySide]:
        (first, second), kind, at = self.series, self.expansions[0].kind, self.expansions[0].at
        rows = [comparison.SideBySide(Formula("rule", r"\text{rule}"), _lines(first.rule), _lines(second.rule), _NONE)]
        if self._ftrl:
            rows += comparison.side_by_side(first.rule.as_ftrl("a table"), second.rule.as_ftrl("a table"), kind)
        is_small = first.jacobian[0].rows <= (SHOWN_ACTIONS if at else 0 if self._ftrl else 2)
        for power in range(len(self.differences)) if full or is_small else ():
            one, other = (_padded(each.jacobian, power + 1)[power] for each in self.series)
            label = Formula(f"eps^{power} in J", rf"[\epsilon^{{{power}}}]\, J")
            apart = sympy.Matrix(
                one.rows, one.cols, [_difference(a, b, self._simplex) for a, b in zip(one, other, strict=True)]
            )
            rows.append(comparison.SideBySide(label, _matrix(one), _matrix(other), _matrix(apart)))
        for power, difference in enumerate(self.differences):
            label = Formula(f"eps^{power} in det J", rf"[\epsilon^{{{power}}}] \det J")
            terms = (_padded(each.coefficients, power + 1)[power] for each in self.series)
            left, right, less = (_formula(term, full) for term in (*terms, difference))
            rows.append(comparison.SideBySide(label, left, right, less))
        return rows

    @property
    def _simplex(self) -> tuple[int, ...]:
        return _simplex(self.series, self.expansions[0].shape)

    def _notes(self) -> list[str]:
        first, second = self.series
        notes = [f"No difference in det J was found through eps^{len(self.differences) - 1}."]
        if self.first_difference is not None:
            notes = [f"The determinants first differ in the term of eps^{self.first_difference}."]
        if self._ftrl:
            meanings = ", ".join(f"{name.text} = {meaning.text}" for name, meaning in comparison.symbols())
            notes.append(f"Here R = du/dp is the Jacobian of the payoffs u, {meanings}.")
            ratio = comparison.ratio(first.rule.as_ftrl("a ratio"), second.rule.as_ftrl("a ratio"))
            where = "Where all gaps are 0, d2" if self.expansions[0].kind == ONE_POPULATION else "d2"
            notes += [f"{where} of {second.rule} is {ratio} times that of {first.rule}."] * (ratio not in (None, 1))
        if self._simplex and not self.expansions[0].at:
            notes.append("In a difference, each player's last probability is written as 1 less the others.")
        return list(dict.fromkeys([*notes, *first.notes, *second.notes]))

    def summary(self) -> Summary:
        (first, second), own = self.series, self.expansions[0]
        title = f"{second.rule} against {first.rule} ({own.kind}, {'x'.join(map(str, own.shape))} actions)"
        return Summary(title, [], tuple(self._notes()))

    def blocks(self, full: bool = False) -> list[Block]:
        title, _, notes = self.summary()
        head = ("", *(str(each.rule) for each in self.series), "difference")
        rows: list[list[Text]] = [
            [[Value(row.label), row.condition], *([Value(cell)] for cell in row[1:4])] for row in self._rows(full)
        ]
        at: list[Inline] = joined(Value(list(x)) for x in self.expansions[0].at or ())
        point = [say("at ", *at)] if at else []
        return [Section([title], [*point, Table(head, (0.1, 0.3, 0.3, 0.3), rows), *map(say, notes)])]

    def text(self, full: bool = False) -> str:
        return terminal.rendered(self.blocks(full))

    def latex(self, full: bool = False) -> str:
        """One equation for each cell, with the number of its rule as a superscript."""
        title, _, notes = self.summary()
        equations = []
        for row in self._rows(full):
            for mark, cell in zip(("(1)", "(2)", "(2)-(1)"), row[1:4], strict=True):
                label = rf"\left({row.label.latex}\right)^{{{mark}}} \text{{{row.condition}}}"
                equations += [(Formula("", label), cell)] * (cell != _NONE)
        names = (f"({k}) is {each.rule}" for k, each in enumerate(self.series, 1))
        return aligned(equations, (title, *names, *notes))


def _padded(terms: Sequence[Any], length: int) -> list[Any]:
    return [*terms, *[terms[0] * 0] * (length - len(terms))]


def _simplex(series: Sequence[Series], shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape if all(each.rule.is_on_simplex for each in series) else ()


def require_size(shape: tuple[int, ...], point: Point | None) -> None:
    if point is None and sum(shape) > MAX_ACTIONS:
        raise InputError(
            f"a comparison of formulas is limited to {MAX_ACTIONS} actions in all; give a point ({option('at')})"
        )


def compared(first: Any, second: Any) -> RuleComparison:
    """Through the last order that is known of both."""
    series = series_of(first), series_of(second)
    lengths = [len(each.coefficients) for each in series]
    known = [
        n for n, each in zip(lengths, (first, second), strict=True) if not (each.rule.is_discrete and each.complete)
    ]
    length = min(known, default=max(lengths))
    pairs = zip(*(_padded(each.coefficients, length)[:length] for each in series), strict=True)
    differences = tuple(_difference(one, other, _simplex(series, first.shape)) for one, other in pairs)
    found = (power for power, difference in enumerate(differences) if _is_surely_not_zero(difference))
    return RuleComparison((first, second), differences, next(found, None), series)
