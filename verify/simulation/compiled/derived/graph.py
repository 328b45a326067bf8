"""Formulas in the entries of arrays. Equal formulas are one object, so nothing is computed twice.

A formula holds no sum over an index: a sum is an array of its own, which the formula reads. So replacing an index can
capture nothing, and each array is one nest of loops.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from verify.language.operators import COMPARE

#: The name of the index of the coordinate by which a derivative is taken. Arrays have it first.
COLUMN = "column"


class Axis(NamedTuple):
    """An index that counts from 0 to below its size."""

    name: str
    size: int


Place = Axis | int


def axes_of(*sizes: int) -> tuple[Axis, ...]:
    """Those in which the formulas of an array are written."""
    return tuple(Axis(str(number), size) for number, size in enumerate(sizes))


@dataclass(frozen=True, eq=False)
class LoopTerm:
    """A formula. By `op`:

    number              `data`
    entry               the array `data`, `at` some places
    same, position      1 where the two places `at` are equal, and else 0; a place as a number
    linear              the sum of `args` with the weights `data`
    product             of `args`, none of which is a number
    ^                   with the exponent `data`
    choose              a truth, the value where it is 1, and the value where it is 0
    void                0 where `args[0]` has a value
    chain               the product of two `args`, and 0 where the second is 0 though the first be infinite
    / exp log abs power, and the comparisons, whose truth is 1 or 0
    """

    graph: FormulaGraph
    serial: int
    op: str
    args: tuple[LoopTerm, ...]
    at: tuple[Place, ...]
    data: Any

    @cached_property
    def free(self) -> tuple[Axis, ...]:
        own = (place for place in self.at if isinstance(place, Axis))
        return tuple(dict.fromkeys([*own, *(axis for arg in self.args for axis in arg.free)]))

    @cached_property
    def is_partial(self) -> bool:
        """Whether it may have no value, which is NaN."""
        if self.op == "entry":
            return self.data.is_partial
        if self.op == "^" and (self.data < 0 or self.data.denominator > 1):
            return True
        if self.op == "/" and (self.args[1].op != "number" or self.args[1].is_zero):
            return True
        return self.op in ("log", "power") or any(arg.is_partial for arg in self.args)

    @property
    def is_zero(self) -> bool:
        return self is self.graph.zero

    @property
    def summands(self) -> list[tuple[LoopTerm, float]]:
        if self.op == "number":
            return [(self.graph.one, self.data)]
        return list(zip(self.args, self.data, strict=True)) if self.op == "linear" else [(self, 1.0)]

    @property
    def factors(self) -> tuple[LoopTerm, ...]:
        return self.args if self.op == "product" else (self,)

    @cached_property
    def parts(self) -> tuple[LoopTerm, ...]:
        """It and all the formulas in it, each once and after its own arguments."""
        return tuple(dict.fromkeys([*(part for arg in self.args for part in arg.parts), self]))

    @property
    def arrays(self) -> list[Array]:
        return [part.data for part in self.parts if part.op == "entry"]

    def __add__(self, other: LoopTerm) -> LoopTerm:
        return self.graph.linear([(self, 1), (other, 1)])

    def __sub__(self, other: LoopTerm) -> LoopTerm:
        return self.graph.linear([(self, 1), (other, -1)])

    def __neg__(self) -> LoopTerm:
        return self.graph.linear([(self, -1)])

    def __mul__(self, other: LoopTerm) -> LoopTerm:
        return self.graph.product(self, other)

    def __truediv__(self, other: LoopTerm) -> LoopTerm:
        return self.graph.stored(self.graph.function("/", self, other))


@dataclass(frozen=True, eq=False)
class Array:
    """Its `formulas` are written in `axes`, and in `inner` if it has that. By `kind`:

    given       by the loop, which knows it by the name `data`
    stored      the first formula; a second one holds on the diagonal
    sum         of the formula over `inner`
    best        the first position on `inner` of the largest value of the first formula where the second is true, or -1
    chosen      the strategy, w and v of the players `data`, as three rows, for the cumulative payoffs `inputs[0]`
    faced       the derivative of all payoffs by all strategies, which are the first `data` inputs; if more inputs
                follow, its rate of change as the strategies move along them
    block       of the matrix `inputs[0]`, from the corner `data`
    """

    graph: FormulaGraph
    kind: str
    sizes: tuple[int, ...]
    formulas: tuple[LoopTerm, ...]
    inner: Axis | None
    inputs: tuple[Array, ...]
    data: Any

    @property
    def axes(self) -> tuple[Axis, ...]:
        return axes_of(*self.sizes)

    @cached_property
    def is_partial(self) -> bool:
        return any(formula.is_partial for formula in self.formulas) or any(own.is_partial for own in self.inputs)

    @cached_property
    def needs(self) -> tuple[Array, ...]:
        return tuple(dict.fromkeys([*self.inputs, *(array for formula in self.formulas for array in formula.arrays)]))

    def __call__(self, *places: Place) -> LoopTerm:
        return self.graph.term("entry", at=places, data=self)


def in_order(arrays: Iterable[Array], done: Iterable[Array] = ()) -> Iterator[Array]:
    """These and all that they need, each once and after its needs."""
    seen, pending = set(done), [(array, False) for array in reversed(list(arrays))]
    while pending:
        array, is_ready = pending.pop()
        if is_ready:
            yield array
        elif array not in seen:
            seen.add(array)
            pending += [(array, True), *((need, False) for need in reversed(array.needs))]


class FormulaGraph:
    """Makes formulas and arrays, and folds what is constant. A product with 0 is 0, whatever its other factors."""

    def __init__(self) -> None:
        self._terms: dict[Hashable, LoopTerm] = {}
        self._arrays: dict[Hashable, Array] = {}
        self._hoisted: dict[LoopTerm, LoopTerm] = {}
        self.zero, self.one = self.number(0), self.number(1)

    def term(self, op: str, args: tuple[LoopTerm, ...] = (), at: tuple[Place, ...] = (), data: Any = None) -> LoopTerm:
        key = op, args, at, data
        if key not in self._terms:
            self._terms[key] = LoopTerm(self, len(self._terms), *key)
        return self._terms[key]

    def array(
        self,
        kind: str,
        sizes: tuple[int, ...],
        formulas: tuple[LoopTerm, ...] = (),
        inner: Axis | None = None,
        inputs: tuple[Array, ...] = (),
        data: Any = None,
    ) -> Array:
        key = kind, sizes, formulas, inner, inputs, data
        return self._arrays.setdefault(key, Array(self, *key))

    # Formulas

    def number(self, value: Any) -> LoopTerm:
        return self.term("number", data=float(value))

    def position(self, place: Place) -> LoopTerm:
        return self.term("position", at=(place,)) if isinstance(place, Axis) else self.number(place)

    def same(self, left: Place, right: Place) -> LoopTerm:
        if left == right:
            return self.one
        fixed = [place for place in (left, right) if isinstance(place, int)]
        axes = sorted(place for place in (left, right) if isinstance(place, Axis))
        if not axes or (fixed and fixed[0] >= axes[0].size):
            return self.zero
        return self.term("same", at=(*axes, *fixed))

    def linear(self, weighted: Iterable[tuple[LoopTerm, float]]) -> LoopTerm:
        """A weight stays outside a sum, which keeps the digits of a small difference."""
        weights: dict[LoopTerm, float] = {}
        for term, weight in weighted:
            summands = term.summands if abs(weight) == 1 or len(term.summands) == 1 else [(term, 1.0)]
            for summand, own in summands:
                weights[summand] = weights.get(summand, 0.0) + weight * own
        terms = sorted((term for term, weight in weights.items() if weight), key=lambda term: term.serial)
        if terms in ([], [self.one]):
            return self.number(weights[self.one] if terms else 0)
        if len(terms) == 1 and weights[terms[0]] == 1:
            return terms[0]
        return self.term("linear", tuple(terms), data=tuple(weights[term] for term in terms))

    def sum(self, terms: Iterable[LoopTerm]) -> LoopTerm:
        return self.linear((term, 1) for term in terms)

    def product(self, *terms: LoopTerm) -> LoopTerm:
        weight = 1.0
        factors: list[LoopTerm] = []
        for term in terms:
            if term.is_zero:
                return term
            core, own = term.summands[0] if len(term.summands) == 1 else (term, 1.0)
            weight *= own
            factors += [] if core is self.one else core.factors
        factors.sort(key=lambda factor: factor.serial)
        core = self.term("product", tuple(factors)) if len(factors) > 1 else factors[0] if factors else self.one
        return self.linear([(core, weight)])

    def choose(self, truth: LoopTerm, if_true: LoopTerm, if_false: LoopTerm) -> LoopTerm:
        if truth.op == "number":
            return if_true if truth.data else if_false
        if if_true is if_false and not truth.is_partial:
            return if_true
        return self.term("choose", (truth, if_true, if_false))

    def function(self, op: str, *args: LoopTerm, data: Any = None) -> LoopTerm:
        numbers = [arg.data for arg in args if arg.op == "number"]
        if len(numbers) == len(args) and op in COMPARE:
            return self.number(COMPARE[op](*numbers))
        if op == "/" and len(numbers) == 2 and numbers[1]:
            return self.number(numbers[0] / numbers[1])
        if (op == "/" and args[1] is self.one) or (op == "^" and data == 1):
            return args[0]
        if op == "chain" and args[1].is_zero:
            return self.zero
        return self.term(op, args, data=data)

    def replaced(
        self, term: LoopTerm, places: Mapping[Axis, Place], terms: Mapping[LoopTerm, LoopTerm] | None = None
    ) -> LoopTerm:
        """With other places for some axes, and other formulas for some parts."""
        new = dict(terms or {})
        for part in term.parts:
            if part not in new:
                at = tuple(places.get(place, place) if isinstance(place, Axis) else place for place in part.at)
                new[part] = self._like(part, tuple(new[arg] for arg in part.args), at)
        return new[term]

    def _like(self, term: LoopTerm, args: tuple[LoopTerm, ...], at: tuple[Place, ...]) -> LoopTerm:
        if (args, at) == (term.args, term.at):
            return term
        match term.op:
            case "entry":
                return term.data(*at)
            case "same":
                return self.same(*at)
            case "position":
                return self.position(*at)
            case "linear":
                return self.linear(zip(args, term.data, strict=True))
            case "product":
                return self.product(*args)
            case "choose":
                return self.choose(*args)
        return self.function(term.op, *args, data=term.data)

    # Arrays

    def stored(self, term: LoopTerm) -> LoopTerm:
        """The same value, read from an array unless it takes no arithmetic."""
        if not term.args:
            return term
        axes = _outer_axes([term])
        return self.table(term, *axes)(*axes)

    def table(self, term: LoopTerm, *axes: Axis) -> Array:
        """An array of its own, with these axes."""
        sizes = tuple(axis.size for axis in axes)
        own = axes_of(*sizes)
        formulas = [self.replaced(term, dict(zip(axes, own, strict=True)))]
        if len(own) == 2 and sizes[0] == sizes[1] and (delta := self.same(*own)) in formulas[0].parts:
            formulas = [self.replaced(formulas[0], {}, {delta: value}) for value in (self.zero, self.one)]
        hoisted = (self._outside_loops(formula, len(own)) for formula in formulas)
        return self.array("stored", sizes, tuple(hoisted))

    def total(self, over: Axis, term: LoopTerm) -> LoopTerm:
        """The sum over an axis. Factors without the axis stay outside, and a Kronecker delta leaves one summand."""
        if over not in term.free:
            return term * self.number(over.size)
        if term.op == "linear" and len(term.args) == 1:
            return self.total(over, term.args[0]) * self.number(term.data[0])
        outside = self.product(*(factor for factor in term.factors if over not in factor.free))
        inside = [factor for factor in term.factors if over in factor.free]
        for delta in (factor for factor in inside if factor.op == "same"):
            (other,) = set(delta.at) - {over}
            if (other.size if isinstance(other, Axis) else other + 1) <= over.size:
                return outside * self.replaced(self.product(*inside), {over: other})
        others = _outer_axes(inside, over)
        if len(others) == 2 and not any(set(others) <= set(factor.free) for factor in inside):  # a product of matrices
            left = self.product(*(factor for factor in inside if others[1] in factor.free))
            right = self.product(*(factor for factor in inside if others[1] not in factor.free))
            inside = [self.stored(left), self.stored(right)]
        return outside * self._reduction("sum", over, self.product(*inside))

    def best(self, over: Axis, term: LoopTerm, truth: LoopTerm) -> LoopTerm:
        return self._reduction("best", over, term, truth)

    def _reduction(self, kind: str, over: Axis, *terms: LoopTerm) -> LoopTerm:
        axes, inner = _outer_axes(terms, over), Axis("inner", over.size)
        sizes = tuple(axis.size for axis in axes)
        own = {over: inner} | dict(zip(axes, axes_of(*sizes), strict=True))
        formulas = tuple(self._outside_loops(self.replaced(term, own), len(own)) for term in terms)
        return self.array(kind, sizes, formulas, inner)(*axes)

    def _outside_loops(self, term: LoopTerm, depth: int) -> LoopTerm:
        return self.stored(term) if len(term.free) < depth else self.hoisted(term)

    def hoisted(self, term: LoopTerm) -> LoopTerm:
        """The same value, in which every part that reads fewer axes than the whole is stored."""
        if term not in self._hoisted:
            depth = len(term.free)
            if term.op == "product":
                groups = _by_axes(term.args, depth)
                result = self.product(*(self._outside_loops(self.product(*group), depth) for group in groups))
            elif term.op == "linear":
                result = self._hoisted_sum(term)
            else:
                result = self._like(term, tuple(self._outside_loops(arg, depth) for arg in term.args), term.at)
            self._hoisted[term] = result
        return self._hoisted[term]

    def _hoisted_sum(self, term: LoopTerm) -> LoopTerm:
        weights, depth, summands = dict(term.summands), len(term.free), []
        for group in _by_axes(term.args, depth):
            if len(group[0].free) == depth:
                summands.append((self.hoisted(group[0]), weights[group[0]]))
            else:
                summands.append((self.stored(self.linear((arg, weights[arg]) for arg in group)), 1.0))
        return self.linear(summands)


def _outer_axes(terms: Sequence[LoopTerm], inner: Axis | None = None) -> list[Axis]:
    axes = dict.fromkeys(axis for term in terms for axis in term.free if axis != inner)
    return sorted(axes, key=lambda axis: axis.name != COLUMN)


def _by_axes(terms: Sequence[LoopTerm], depth: int) -> list[list[LoopTerm]]:
    """Those with fewer than `depth` axes are together if they have the same ones. Each of the others is alone."""
    groups: dict[Hashable, list[LoopTerm]] = {}
    for number, term in enumerate(terms):
        groups.setdefault(frozenset(term.free) if len(term.free) < depth else number, []).append(term)
    return list(groups.values())


def volume(array: Array) -> int:
    """How many times its formula is evaluated."""
    return math.prod(array.sizes) * (array.inner.size if array.inner else 1)
