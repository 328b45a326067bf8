"""Floats for the search and for plots, arranged so that det - 1 keeps its digits however small it is."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from typing import Any, Self

import numpy as np

from verify.claims.orbit_quantities import MEMORY
from verify.claims.statement import Statement
from verify.errors import InputError
from verify.evaluation.cases import needs, read_case
from verify.evaluation.evaluator import Tensor
from verify.evaluation.exact import Exact
from verify.evaluation.floats import Floats, pair
from verify.evaluation.judging import bare, expression
from verify.evaluation.long_run import single_rounds
from verify.evaluation.numbers import UnsupportedError
from verify.evaluation.primitive_values import EvaluatedCases
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.language.tree import COMPARISONS, ZERO, Expr, Index, call, node, num, product, total
from verify.methods.search.long_orbits import LongOrbits, NoShortcut, with_error

_DETERMINANTS = ("det", "det_plain")
#: Later rounds of an orbit come from `LongOrbits`, where it knows the rule.
EVALUATED_ROUNDS = 12


def _minus(a: Expr, b: Expr) -> Expr:
    return a if b == ZERO else node("-", a, b)


def _split(expr: Expr) -> tuple[Fraction, Expr]:
    """A constant and a rest that add up to the expression."""
    if expr.op == "num":
        return expr.value, ZERO
    if expr.op == "name" and expr.name in _DETERMINANTS:
        return Fraction(1), call("excess", expr)
    if expr.op in ("+", "-", "*", "/"):
        (a, p), (b, q) = map(_split, expr.args)
        if expr.op in "+-":
            return (a + b, total([p, q])) if expr.op == "+" else (a - b, _minus(p, q))
        if a and b and expr.op == "*":
            return a * b, total([product(num(a), q), product(p, total([num(b), q]))])
        if a and b:
            return a / b, ZERO if p == q == ZERO else node("/", _minus(p, product(num(a / b), q)), total([num(b), q]))
        return Fraction(0), node(expr.op, total([num(a), p]), total([num(b), q]))
    if expr.is_call("log"):
        (inner,) = expr.args
        if inner.is_call("abs") and inner.args[0].name in _DETERMINANTS and inner.args[0].op == "name":
            return Fraction(0), call("log_det", *inner.args)
        a, p = _split(inner)
        return Fraction(0), call("log1p", p) if a == 1 else call("log", total([num(a), p]))
    if expr.op in COMPARISONS:
        (a, p), (b, q) = map(_split, expr.args)
        return Fraction(0), node(expr.op, *((p, q) if a == b else (total([num(a), p]), total([num(b), q]))))
    return Fraction(0), expr.map(careful)


@lru_cache(maxsize=4096)
def careful(expr: Expr) -> Expr:
    """The same value, with constants cancelled before any float is added to them. Only a Guide evaluates it."""
    constant, rest = _split(expr)
    return total([num(constant), rest])


class Guide(EvaluatedCases):
    numbers: Floats

    def _compute(self, expr: Expr) -> Tensor:
        if expr.is_call("excess", "log_det"):
            return Tensor(getattr(self.numbers, expr.name)(self.array(expr.args[0].name.replace("det", "X"))))
        if expr.is_call("log1p"):
            data, indices = self.value(expr.args[0])
            return Tensor(self.numbers.function("log1p", data), indices)
        return super()._compute(expr)

    @cached_property
    def long_orbits(self) -> LongOrbits | None:
        if not self.setting.on_orbit or "start" not in self.leaves:
            return None
        try:
            return LongOrbits(self)
        except (NoShortcut, UnsupportedError):
            return None

    @property
    def _shortcut(self) -> LongOrbits | None:
        return self.root.long_orbits if self.box is None and self.t > EVALUATED_ROUNDS else None

    def _compute_array(self, name: str) -> np.ndarray:
        is_state = name == "p" or name.startswith(MEMORY)
        if is_state and (orbits := self._shortcut) and name in orbits.names:
            return with_error(orbits.state(name, self.t), self.t)
        return super()._compute_array(name)

    def _before(self, name: str) -> Self:
        return self.frame(None, self.t - 1) if name == "p" and self._shortcut else super()._before(name)

    def _total(self, expr: Expr) -> Tensor:
        indices = tuple(index for index in expr.free if not index.fixed)
        if orbits := self._shortcut:
            with suppress(NoShortcut):
                values = orbits.total(expr.args[0], indices, self.t)
                first_term = self.frame(None, 0).over(expr.args[0], indices)
                return Tensor(with_error(values, self.t, first_term.imag), indices)
        return super()._total(expr)

    @cached_property
    def at_equilibrium(self) -> dict[str, np.ndarray]:
        from verify.methods.search.eigenvalues import margins  # it loads SymPy

        return margins(self)

    def everywhere(self, formula: Expr, indices: tuple[Index, ...]) -> np.ndarray:
        """A guess: what holds at the centre and in sight holds everywhere."""
        leaves = {name: self.leaves[name] for name in self.leaves.keys() - {"start"}}
        centre = np.repeat(1 / np.array(self.shape), self.shape)[None]
        leaves |= self.setting.game_class.by_side(pair(centre), self.shape)
        others = self.more_points(formula)
        if not others and not self.has_history(formula):
            others = [self.anew(self.t, leaves)]
        margins = [point.over(formula, indices) for point in (*others, *self.points())]
        return reduce(np.minimum, margins or [np.zeros((1, *self._shape(indices)))])

    def over_all_rounds(self, expr: Expr, indices: tuple[Index, ...]) -> np.ndarray:
        """A guess: what the rounds in sight show goes on for ever."""
        (body,) = expr.args
        start = single_rounds(self)
        rounds = [*range(start), self.t] if expr.name == "always" else range(start, start + self.period + 1)
        values = [self.frame(None, t).over(body, indices) for t in rounds]
        if expr.name == "limit":
            return values[0]
        if expr.name == "converges":
            values = [self.numbers.compare("==", values[0], value) for value in values]
        return reduce(np.maximum if expr.name == "infinitely_often" else np.minimum, values)

    def _radius(self) -> np.ndarray:
        """A guess: a box keeps its width."""
        if not self.t:
            return super()._radius()
        reach = [self.numbers.function("abs", box.array("p")) for box in self.boxes]
        widest = np.stack(np.broadcast_arrays(*reach), axis=1) + self.leaves["half_width"][..., None]
        return self.numbers.greatest(self.numbers.greatest(widest))

    @cached_property
    def one_to_one(self) -> np.ndarray:
        """A guess: boxes with different centres never meet."""
        centres = self.leaves["centre"].real
        return np.where((centres[:, :1] == centres[:, 1:]).all(axis=-1).any(axis=-1), -1.0, 1.0)

    def injective(self) -> np.ndarray:
        """A guess: the map is injective unless det J is negative in sight."""
        margins = (point.over(careful(parse("det > 0"))) for point in self.points() if not self.setting.on_orbit)
        return reduce(np.minimum, margins, np.ones(1))


def evaluate_floats(statement: Statement, case: Mapping[str, Any], source: Expr | str, **varying: Any) -> np.ndarray:
    """An expression in floats, for plots. Each keyword, such as `x=points`, gives one value per row of the result.

    A formula gives booleans. Where a number has no value the result is NaN.
    """
    expr, indices = expression(statement, source)
    arrays = {key: np.asarray(values, dtype=float) for key, values in varying.items()}
    centres = {key: [Fraction(1, a.shape[1])] * a.shape[1] for key, a in arrays.items() if key in ("x", "y")}
    try:
        names = needs(bare(statement), expr).keys
        read = read_case(bare(statement), {**case, **{key: a[0] for key, a in arrays.items()}, **centres}, expr)
        leaves = {name: pair(Exact().floats(values)) for name, values in read.leaves.items()}
        leaves |= {names[key]: pair(values) for key, values in arrays.items() if key in names}
        with np.errstate(all="ignore"):
            values = Guide(read.statement, Floats(), read.n, read.m, read.t, leaves).over(careful(expr), indices)
    except UnsupportedError as error:
        raise InputError(f"cannot evaluate {to_text(expr)}: {error}") from None
    rows = max(map(len, arrays.values()), default=1)
    return np.array(np.broadcast_to(values.real if np.iscomplexobj(values) else values > 0, (rows, *values.shape[1:])))


def along_orbit(
    statement: Statement, case: Mapping[str, Any], expr: Expr, indices: tuple[Index, ...], rounds: Iterable[int]
) -> np.ndarray:
    """As `evaluate_floats`, with a row for each of these rounds of the case's orbit and an axis for each index."""
    try:
        read = read_case(statement, case)
        leaves = {name: pair(Exact().floats(values)) for name, values in read.leaves.items()}
        guide = Guide(read.statement, Floats(), read.n, read.m, 0, leaves)
        values = np.array([guide.frame(None, int(t)).over(careful(expr), indices)[0] for t in rounds])
    except UnsupportedError as error:
        raise InputError(f"cannot evaluate {to_text(expr)}: {error}") from None
    return values.real if np.iscomplexobj(values) else values > 0
