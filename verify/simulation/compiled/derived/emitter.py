"""Emits the code that fills the arrays of a plan, each once and only when it is wanted."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from verify.language.operators import COMPARE
from verify.simulation.compiled import functions
from verify.simulation.compiled.choice import chooser
from verify.simulation.compiled.derived.graph import Array, Axis, LoopTerm, in_order
from verify.simulation.compiled.derived.plan import LITERALS, RulePlan
from verify.simulation.compiled.lanes import FunctionWriter, Lanes, Mask, Matrix, Memory, Position, Rows
from verify.simulation.compiled.linear import less_product, zero
from verify.simulation.compiled.profiles import faced_by_all, link_size, links_of

#: Newton's method for a strategy would take all its steps on a payoff that is not finite.
LARGEST_PAYOFF = 1e300

Places = Mapping[Axis, Position]


class View(NamedTuple):
    """Rows or Memory in any number of dimensions."""

    entries: Any
    strides: tuple[int, ...]

    @staticmethod
    def of(entries: Any, sizes: Sequence[int]) -> "View":
        return View(entries, tuple(math.prod(sizes[k + 1 :]) for k in range(len(sizes))))

    def place(self, at: Iterable[Position]) -> Position:
        return sum(position * stride for position, stride in zip(at, self.strides, strict=True))

    def read(self, *at: Position) -> Lanes:
        return self.entries[self.place(at)]

    def write(self, at: Iterable[Position], value: Lanes) -> None:
        self.entries[self.place(at)] = value


class Emitter:
    def __init__(self, code: FunctionWriter, plan: RulePlan) -> None:
        self.code, self.plan = code, plan
        self.views: dict[Array, View] = {}
        self._choosers = {}
        for array in (array for array in plan.arrays if array.kind == "chosen"):
            assert plan.regulariser
            self._choosers[array] = [chooser(code, plan.regulariser, n) for n in array.data]

    def begin(self, numbers: Memory, given: Mapping[Array, View]) -> None:
        """A round, with its numbers and the arrays that the loop gives."""
        self.numbers, self.views = numbers, dict(given)

    def nest(self, axes: Sequence[Axis]) -> Iterator[dict[Axis, Position]]:
        if not axes:
            yield {}
            return
        for outer in self.nest(axes[:-1]):
            for position in self.code.loop(axes[-1].size):
                yield outer | {axes[-1]: position}

    def compute(self, arrays: Iterable[Array]) -> None:
        for array in in_order(arrays, self.views):
            self.views[array] = self._view(array)

    def fill(self, array: Array, into: View) -> None:
        """One that is stored, in a given place."""
        self.compute(array.needs)
        for at in self.nest(array.axes):
            into.write(at.values(), self.value(array.formulas[0], at))
        for k in self.code.loop(array.sizes[0]) if array.formulas[1:] else []:
            into.write((k, k), self.value(array.formulas[1], dict.fromkeys(array.axes, k)))

    def _view(self, array: Array) -> View:
        code, inputs = self.code, [self.views[own] for own in array.inputs]
        if array.kind == "block":
            return View(inputs[0].entries.after(inputs[0].place(array.data)), inputs[0].strides)
        if array.kind == "faced":
            return self._faced(array)
        if array.kind == "stored" and (renamed := self._renamed(array)):
            return renamed
        view = View.of(code.rows(math.prod(array.sizes)), array.sizes)
        if array.kind == "stored":
            self.fill(array, view)
        elif array.kind == "chosen":
            self._choose(array, inputs[0], view)
        elif array.kind == "sum" and _is_product_of_matrices(array):
            self._multiply(array, view)
        else:
            for at in self.nest(array.axes):
                view.write(at.values(), (self._sum if array.kind == "sum" else self._best)(array, at))
        return view

    def _renamed(self, array: Array) -> View | None:
        """A copy of a computed vector, or of a row of a computed matrix, needs no room of its own."""
        formula = array.formulas[0]
        if len(array.sizes) != 1 or formula.op != "entry" or formula.data.kind == "given":
            return None
        if formula.at[-1:] != array.axes or not all(isinstance(place, int) for place in formula.at[:-1]):
            return None
        source = self.views[formula.data]
        return View(source.entries.after(source.place((*formula.at[:-1], 0))), source.strides[-1:])

    def _sum(self, array: Array, at: Places) -> Lanes:
        (formula,), inner = array.formulas, array.inner
        assert inner
        return self.code.sum(inner.size, lambda j: self.value(formula, {**at, inner: j}))

    def _best(self, array: Array, at: Places) -> Lanes:
        code, inner = self.code, array.inner
        assert inner
        largest, place, void = code.cell(-math.inf), code.cell(-1), code.cell()
        for j in code.loop(inner.size):
            term, truth = self.values(array.formulas, {**at, inner: j})
            met = truth.equals(1)
            is_better = met & ((term > largest.value) | (place.value < 0))
            largest.value = is_better.choose(term, largest.value)
            place.value = is_better.choose(code.spread(code.index(j)), place.value)
            if array.is_partial:
                void.value += _void(met.choose(term, truth))
        return place.value + void.value

    def _multiply(self, array: Array, into: View) -> None:
        """The first axis is the outer loop, so that a few columns of a derivative stay in the cache."""
        (first, second), inner = array.axes, array.inner
        assert inner
        left, right = sorted(array.formulas[0].args, key=lambda factor: first not in factor.free)
        less_product(
            self.code,
            (first.size, inner.size, second.size),
            zero,
            lambda i, l: -self.value(left, {first: i, inner: l}),
            lambda l, j: self.value(right, {inner: l, second: j}),
            Matrix(into.entries, second.size),
        )

    def _choose(self, array: Array, p: View, into: View) -> None:
        code, start = self.code, 0
        assert self.plan.regulariser
        is_softmax, payoffs = self.plan.regulariser.is_entropy, p.entries
        if not is_softmax:
            payoffs = code.vector_of(
                array.sizes[1], lambda a: p.read(a).at_least(-LARGEST_PAYOFF).at_most(LARGEST_PAYOFF)
            )
        for choose, n in zip(self._choosers[array], array.data, strict=True):
            choice = choose(payoffs.after(start))
            for row, own in enumerate([choice.x] if is_softmax else choice[:3]):
                code.vector_of(n, own.__getitem__, into.entries.after(into.place((row, start))))
            start += n

    def _faced(self, array: Array) -> View:
        x, velocity = self._joined(array.inputs[: array.data]), self._joined(array.inputs[array.data :])
        whole = faced_by_all(
            self.code, self.plan.shape, self.numbers, x, velocity if array.inputs[array.data :] else None
        )
        return View.of(whole.entries, array.sizes)

    def _joined(self, vectors: Sequence[Array]) -> Rows:
        whole, start = self.code.rows(sum(self.plan.shape)), 0
        for vector in vectors:
            self.code.vector_of(vector.sizes[0], self.views[vector].read, whole.after(start))
            start += vector.sizes[0]
        return whole

    # Formulas, once the arrays that they read are computed

    def value(self, term: LoopTerm, at: Places) -> Lanes:
        return self.values([term], at)[0]

    def values(self, terms: Sequence[LoopTerm], at: Places) -> list[Lanes]:
        known: dict[LoopTerm, Lanes] = {}
        for part in dict.fromkeys(part for term in terms for part in term.parts):
            positions = [at[place] if isinstance(place, Axis) else place for place in part.at]
            known[part] = self._operation(part, [known[arg] for arg in part.args], positions)
        return [known[term] for term in terms]

    def _operation(self, term: LoopTerm, args: list[Lanes], positions: list[Position]) -> Lanes:
        code = self.code
        match term.op:
            case "number":
                return self._number(term.data)
            case "entry":
                return self.views[term.data].read(*positions)
            case "same":
                return code.index(positions[0]).test("==", positions[1]).choose(1, 0)
            case "position":
                return code.spread(code.index(positions[0]))
            case "linear":
                return self._weighted_sum(args, term.data)
            case "product":
                return reduce(Lanes.__mul__, args)
            case "^":
                return functions.rational_power(args[0], term.data)
            case "choose":
                truth, if_true, if_false = args
                otherwise = truth.equals(0).choose(if_false, math.nan) if term.args[0].is_partial else if_false
                return truth.equals(1).choose(if_true, otherwise)
        if term.op not in COMPARE:
            return _FUNCTIONS[term.op](*args)
        a, b = args
        truth = _compared(term.op, a, b).choose(1, 0)
        return (a.equals(a) & b.equals(b)).choose(truth, math.nan) if term.is_partial else truth

    def _number(self, value: float) -> Lanes:
        if value in LITERALS:
            return self.code.lanes(value)
        shape = self.plan.shape
        return self.numbers[len(links_of(shape)) * link_size(shape) + self.plan.constants[value]]

    def _weighted_sum(self, args: list[Lanes], weights: Sequence[float]) -> Lanes:
        summands = []
        for arg, weight in zip(args, weights, strict=True):
            summands.append(arg if weight == 1 else -arg if weight == -1 else arg * self._number(weight))
        return reduce(Lanes.__add__, summands)


def _is_product_of_matrices(array: Array) -> bool:
    formula = array.formulas[0]
    is_pair = formula.op == "product" and len(formula.args) == 2
    return len(array.sizes) == 2 and is_pair and all(len(set(arg.free) - {array.inner}) == 1 for arg in formula.args)


def _compared(relation: str, a: Lanes, b: Lanes) -> Mask:
    if relation in ("==", "!="):
        return a.equals(b) if relation == "==" else ~a.equals(b)
    return COMPARE[relation](a, b)


def _void(value: Lanes) -> Lanes:
    return value.equals(value).choose(0, value)


_FUNCTIONS: dict[str, Any] = {
    "/": lambda a, b: b.equals(0).choose(math.nan, a / b),
    "abs": abs,
    "exp": functions.any_exp,
    "log": lambda a: (a > 0).choose(functions.log(a), math.nan),
    "power": functions.real_power,
    "void": _void,
    "chain": lambda factor, slope: slope.equals(0).choose(0, factor * slope),
}
