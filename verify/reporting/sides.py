"""The two sides of one comparison at one case, as functions of whatever a plot varies."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from verify.claims.statement import Statement
from verify.exposition.typesetting import template, typeset
from verify.exposition.witnesses import CaseValues, at_step, strategies_of
from verify.language import tree
from verify.language.parser import parse
from verify.language.tree import Expr, Index, Template
from verify.methods.search import evaluate_floats
from verify.reporting.curves import PlottedComparison, axis_label
from verify.results.blocks import Math

#: The least probability that is drawn.
TINY = 1e-12
_LOG_DET, _IN_S1 = parse("log(abs(det))"), tree.call("indicator", parse("x_min >= delta"))

#: Keys of a case -> one value for each place on an axis.
Varying = Mapping[str, np.ndarray]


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


def _exact(values: Any) -> Any:
    return list(map(_exact, values)) if np.ndim(values) else Fraction(float(values))


class Sides:
    def __init__(self, statement: Statement, comparison: PlottedComparison, case: CaseValues) -> None:
        self.statement, self.sign, self.case = statement, comparison.sign, at_step(case)
        self.truth, self.bound = comparison.truth, comparison.bound
        conditions = [part for sentence in statement.hypotheses for part in tree.conjuncts(sentence.formula)]
        self.conditions = [*conditions, *tree.conjuncts(comparison.premise)]
        self._assumed = len(conditions)
        self.math = [typeset(statement, side) for side in comparison.written]
        self.label = axis_label(comparison.written[0], "the two sides")
        self.concentrated = self.truth == tree.name("dh")
        if self.concentrated:
            # A density concentrated near one point has dh = log |det J| there, and all its mass in S1 or none.
            meanings = {"dh": _LOG_DET, "lam": _IN_S1, "mass": _IN_S1}
            self._change(lambda e: tree.substitute(e, {name: Template((), body) for name, body in meanings.items()}))
            self.math = [template(statement, "`abs(det) - 1`"), Math(r"\exp\left(") + self.math[1] + r"\right) - 1"]
            self.label = "|det J| - 1"
        elif self.truth == tree.name("det"):
            self.truth, self.bound = (tree.node("-", side, tree.ONE) for side in (self.truth, self.bound))
            self.math = [template(statement, "`det - 1`"), typeset(statement, _less_one(comparison.written[1]))]
            self.label = "det J - 1"
        self.on_simplex = "point" in statement.vocabulary.varies(tree.node("-", self.truth, self.bound))
        self.focus = strategies_of(statement, self.case) if self.on_simplex else []
        #: Whether the point is given by its start. Every formula must then read that, and not a stored strategy.
        self.from_start = self.on_simplex and (statement.setting.on_orbit or "start" in self.case)
        self.indices = self._fix_indices()

    def _change(self, function: Callable[[Expr], Expr]) -> None:
        self.truth, self.bound, *self.conditions = map(function, (self.truth, self.bound, *self.conditions))

    def _fix_indices(self) -> dict[Index, Index]:
        """Free indices take the values at which the comparison is tightest, among those where it says something."""
        difference = tree.node("-", self.truth, self.bound)
        free = [index for index in difference.free if not index.fixed]
        if not free:
            return {}
        gap = self._floats(difference, {})[0]
        slack = self.sign * gap if self.sign else -abs(gap)
        if gap.any():
            slack = np.where(gap == 0, np.inf, slack)
        worst = np.unravel_index(np.argmin(slack), gap.shape)
        fixed = {index: Index(str(k + 1), index.domain) for index, k in zip(free, worst, strict=True)}
        self._change(lambda expr: tree.rename(expr, fixed))
        return fixed

    def at(self, points: list[np.ndarray]) -> dict[str, np.ndarray]:
        """The keys that put a case at these strategies."""
        if self.from_start:
            return {"start": np.log(np.maximum(np.hstack(points), TINY))}
        return dict(zip("xy", points, strict=False))

    def _fixed(self, varying: Varying) -> CaseValues:
        """The case without what `varying` replaces."""
        replaced = {"x", "y", "start", "density"} if varying.keys() & {"x", "start"} else set()
        return {key: value for key, value in self.case.items() if key not in replaced}

    def _reading_the_start(self, expr: Expr) -> Expr:
        if not self.from_start:
            return expr
        zero = self.statement.reader({}).read("0 * sum(p[e] for e in actions)", False)
        if expr in map(tree.closure, self.conditions):
            return tree.node("and", expr, tree.node("==", zero, tree.ZERO))
        return tree.node("+", expr, zero)

    def _floats(self, expr: Expr, varying: Varying) -> np.ndarray:
        if self.concentrated and not varying:
            varying = self.at([np.array([x]) for x in self.focus])
        return evaluate_floats(self.statement, self._fixed(varying), self._reading_the_start(expr), **varying)

    def values(self, varying: Varying, moved: set[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The truth, the bound, and where the hypotheses and the premise hold."""
        truth, bound = (self._floats(side, varying) for side in (self.truth, self.bound))
        applies = np.ones(len(truth), dtype=bool)
        for k, condition in enumerate(self.conditions):
            if self.statement.vocabulary.varies(condition) & moved or k >= self._assumed:
                applies &= self._floats(tree.closure(condition), varying)
        return (np.expm1(truth), np.expm1(bound), applies) if self.concentrated else (truth, bound, applies)

    @property
    def drawn(self) -> tuple[Expr, ...]:
        """The expressions whose values `values` gives."""
        sides = map(self._reading_the_start, (self.truth, self.bound))
        return tuple(tree.node("-", tree.call("exp", side), tree.ONE) if self.concentrated else side for side in sides)

    def case_at(self, varying: Varying) -> CaseValues:
        """In exact numbers, for the first place in `varying`."""
        values = {key: _exact(places[0]) for key, places in varying.items()}
        for key in values.keys() & ({"x", "y"} if self.on_simplex else set()):
            values[key] = [probability / sum(values[key]) for probability in values[key]]
        return {**self._fixed(varying), **values}
