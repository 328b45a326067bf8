"""The value of an expression for a batch of cases of one size, in any number system."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from verify.algebra.effort import spend
from verify.claims.game_class import ACTIONS, COLS, PLAYERS, ROWS
from verify.claims.vocabulary import Vocabulary
from verify.evaluation.numbers import Array, Numbers, TooLargeError, UnsupportedError
from verify.language import tree
from verify.language.tree import COMPARISONS, CONNECTIVES, Expr, Index

#: The units of effort for one part of a formula, beside those for its entries.
NODE_WORK = 28
#: The numbers in the values of parts that one evaluator remembers. Past it, those are computed again when needed.
MOST_KEPT = 8_000_000


class Tensor(NamedTuple):
    """`data` has the batch axis, which may have length 1, and then one axis for each index."""

    data: Array
    indices: tuple[Index, ...] = ()

    def aligned(self, indices: tuple[Index, ...]) -> Array:
        return _aligned(self, indices)


def _union(*groups: Sequence[Index]) -> tuple[Index, ...]:
    return tuple(dict.fromkeys(index for group in groups for index in group))


def _aligned(tensor: Tensor, indices: tuple[Index, ...]) -> Array:
    """The data with its axes in this order, and an axis of length 1 for each index that it lacks."""
    if tensor.indices == indices:
        return tensor.data
    order = [1 + tensor.indices.index(index) for index in indices if index in tensor.indices]
    slots = (slice(None) if index in tensor.indices else None for index in indices)
    return tensor.data.transpose(0, *order)[:, *slots]


class Evaluator:
    """`leaves` holds the arrays of the primitive names. Every other name is computed from its definition."""

    def __init__(self, vocabulary: Vocabulary, numbers: Numbers, n: int, m: int, leaves: Mapping[str, Array]) -> None:
        self.vocabulary, self.numbers, self.leaves = vocabulary, numbers, leaves
        self.sizes = {ROWS: n, COLS: m, ACTIONS: n + m, PLAYERS: m}
        self._arrays: dict[str, Array] = {"n": numbers.constant(n), "m": numbers.constant(m)}
        self._values: dict[Expr, Tensor] = {}
        self._kept = 0

    def array(self, name: str) -> Array:
        if name not in self._arrays:
            self._arrays[name] = self._compute_array(name)
        return self._arrays[name]

    def remember(self, arrays: Mapping[str, Array]) -> None:
        """Take over arrays that another evaluator computed from the same leaves."""
        self._arrays.update(arrays)

    def _compute_array(self, name: str) -> Array:
        definition = self.vocabulary[name].definition
        if definition is not None:
            return self.over(definition.body, definition.parameters)
        if name not in self.leaves:
            raise UnsupportedError(f"a witness gives no value to {name.lstrip('.')}")
        return self.leaves[name]

    def over(self, expr: Expr, indices: tuple[Index, ...] = ()) -> Array:
        """The values with one axis for each of these indices, which must include the free ones."""
        return self._spread(self.value(expr), indices)

    def value(self, expr: Expr) -> Tensor:
        tensor = self._values.get(expr)
        if tensor is None:
            tensor = self._compute(expr)
            self._kept += tensor.data.size
            if self._kept > MOST_KEPT:
                self._values.clear()
                self._kept = tensor.data.size
            self._values[expr] = tensor
            spend(NODE_WORK + self.numbers.work * tensor.data.size)
        return tensor

    def _shape(self, indices: Sequence[Index], batch: int = 1) -> tuple[int, ...]:
        shape = tuple(self.sizes[index.domain] for index in indices)
        if indices and batch * math.prod(shape) > self.numbers.limit:
            raise TooLargeError(f"it needs an array of {math.prod(shape):,} numbers")
        return shape

    def _spread(self, tensor: Tensor, indices: tuple[Index, ...]) -> Array:
        data = _aligned(tensor, indices)
        shape = (len(data), *self._shape(indices, len(data)))
        return data if data.shape == shape else np.broadcast_to(data, shape)

    def _together(self, *tensors: Tensor) -> tuple[list[Array], tuple[Index, ...]]:
        indices = _union(*(tensor.indices for tensor in tensors))
        self._shape(indices, max(len(tensor.data) for tensor in tensors))
        return [_aligned(tensor, indices) for tensor in tensors], indices

    def _positions(self, index: Index, within: str = ACTIONS) -> Tensor:
        """Among all actions the columns come after the rows."""
        offset = self.sizes[ROWS] if (index.domain, within) == (COLS, ACTIONS) else 0
        if index.fixed:
            if int(index.name) > self.sizes[index.domain]:
                raise UnsupportedError(f"there is no position {index.name} at this size")
            return Tensor(np.array([offset + int(index.name) - 1]))
        return Tensor(offset + np.arange(*self._shape([index]))[None], (index,))

    def subscripted(self, data: Array, indices: tuple[Index, ...], slots: tuple[Index, ...]) -> Tensor:
        pairs = list(zip(indices, slots, strict=True))
        if len(set(indices)) == len(indices) and all(i.domain == slot.domain and not i.fixed for i, slot in pairs):
            return Tensor(data, indices)
        positions, kept = self._together(*(self._positions(index, slot.domain) for index, slot in pairs))
        return Tensor(data[:, *(position[0] for position in positions)], kept)

    def _compute(self, expr: Expr) -> Tensor:
        if expr.op == "num":
            return Tensor(self.numbers.constant(expr.value))
        if expr.op == "name":
            return self.subscripted(self.array(expr.name), expr.indices, self.vocabulary[expr.name].parameters)
        if expr.op in ("same", "before"):
            (i, j), indices = self._together(*map(self._positions, expr.indices))
            return Tensor(np.where(i == j if expr.op == "same" else i < j, 1.0, -1.0), indices)
        if expr.op == "bind":
            return self._sum(expr) if expr.name == "sum" else self._bind(expr)
        if expr.is_call("eigenvalue"):
            (matrix,), (position,) = expr.args, expr.indices
            data, outer = self._stacked(matrix)
            slot = tree.fresh(matrix.indices[0])
            return self.subscripted(self.numbers.eigenvalues(data), (*outer, position), (*outer, slot))
        if not expr.args:
            return Tensor(np.array([1.0 if expr.op == "and" else -1.0]))
        arrays, indices = self._together(*map(self.value, expr.args))
        return Tensor(self._logic(expr.op, arrays) if expr.op in CONNECTIVES else self._apply(expr, arrays), indices)

    def _logic(self, op: str, truths: list[Array]) -> Array:
        if op in ("not", "implies"):
            truths = [-truths[0], *truths[1:]]
        return reduce(np.minimum if op == "and" else np.maximum, truths)

    def _apply(self, expr: Expr, arrays: list[Array]) -> Array:
        numbers = self.numbers
        if expr.op in COMPARISONS:
            a, b = arrays[::-1] if "<" in expr.op else arrays
            truth = numbers.compare(expr.op.replace("<", ">").replace("!", "="), a, b)
            return -truth if expr.op == "!=" else truth
        match expr.name or expr.op:
            case "+":
                return arrays[0] + arrays[1]
            case "-":
                return numbers.sub(*arrays)
            case "*":
                return numbers.mul(*arrays)
            case "/":
                return numbers.div(*arrays)
            case "neg":
                return numbers.neg(*arrays)
            case "^":
                return numbers.power(arrays[0], expr.args[1].value)
            case "power":
                return numbers.raised(*arrays)
            case "whole":
                return numbers.whole(*arrays)
            case "abs" | "exp" | "log":
                return numbers.function(expr.name, *arrays)
            case "indicator":
                return numbers.indicator(*arrays)
            case "min" | "max":
                return self._extreme(expr.name, np.stack(np.broadcast_arrays(*arrays), axis=-1))
        raise UnsupportedError(f"a witness gives no value to {expr.name}(...)")

    def _extreme(self, name: str, data: Array) -> Array:
        return self.numbers.least(data) if name == "min" else self.numbers.greatest(data)

    def _stacked(self, binder: Expr, part: int = 0) -> tuple[Array, tuple[Index, ...]]:
        """The body or the condition of a binder, with the bound indices last, and the indices before them."""
        outer = tuple(index for index in binder.free if not index.fixed)
        return self.over(binder.args[part], (*outer, *binder.indices)), outer

    def _bind(self, expr: Expr) -> Tensor:
        data, outer = self._stacked(expr)
        if expr.name == "det":
            return Tensor(self.numbers.det(data), outer)
        if expr.name == "matrix":
            raise UnsupportedError("a matrix has a value only inside eigenvalue(...)")
        data = data.reshape(*data.shape[: 1 + len(outer)], -1)
        if expr.name in ("all", "any"):
            return Tensor(data.min(axis=-1) if expr.name == "all" else data.max(axis=-1), outer)
        for part in range(1, len(expr.args)):
            # An entry that the condition leaves out is replaced by one that it surely keeps.
            truth = self._stacked(expr, part)[0]
            truth, data = np.broadcast_arrays(truth.reshape(len(truth), *data.shape[1:]), data)
            kept = np.take_along_axis(data, truth.argmax(axis=-1)[..., None], axis=-1)
            kept = np.where(truth.max(axis=-1, keepdims=True) > 0, kept, self.numbers.missing())
            data = self.numbers.choose(truth, data, kept)
        return Tensor(self._extreme(expr.name, data), outer)

    def _sum(self, expr: Expr) -> Tensor:
        """A sum of a product, one index at a time, so that no array holds every index at once."""
        if len(expr.args) > 1:
            arrays, indices = self._together(self.value(tree.conjunction(expr.args[1:])), self.value(expr.args[0]))
            factors = [Tensor(self.numbers.choose(arrays[0], arrays[1], self.numbers.constant(0)), indices)]
        elif embedded := self._embedded(expr):
            return embedded
        else:
            factors = [self.value(factor) for factor in tree.factors(expr.args[0])]
        pending = list(expr.indices)
        while pending:
            index = min(pending, key=lambda i: len(_union(*(f.indices for f in factors if i in f.indices))))
            pending.remove(index)
            holding = sorted((f for f in factors if index in f.indices), key=lambda factor: len(factor.indices))
            factors = [*(f for f in factors if index not in f.indices), self._contract(holding, index)]
        return reduce(self._times, factors)

    def _embedded(self, expr: Expr) -> Tensor | None:
        """sum((a == j) * f for j), with a over all actions, is f padded with zeros."""
        match expr.args[0], expr.indices:
            case Expr("*", (Expr("call", (Expr("same", indices=(a, j)),), "indicator"), f)), (bound,) if (
                bound == j and a.domain == ACTIONS != j.domain and a not in f.free
            ):
                outer = tuple(index for index in self.value(f).indices if index != j)
                part = self.over(f, (*outer, j))
                padded = np.tile(self.numbers.constant(0), (len(part), *self._shape((*outer, a), len(part))))
                padded[..., self._positions(j).data[0]] = part
                return Tensor(padded, (*outer, a))
        return None

    def _times(self, a: Tensor, b: Tensor) -> Tensor:
        arrays, indices = self._together(a, b)
        return Tensor(self.numbers.mul(*arrays), indices)

    def _contract(self, factors: list[Tensor], index: Index) -> Tensor:
        """The sum over one index of the product of the factors that hold it."""
        if not factors:
            return Tensor(self.numbers.constant(self.sizes[index.domain]))
        *others, b = factors
        if not others:
            return Tensor(b.data.sum(axis=1 + b.indices.index(index)), tuple(i for i in b.indices if i != index))
        a = reduce(self._times, others)
        shared = tuple(i for i in a.indices if i in b.indices and i != index)
        left, right = (tuple(i for i in one.indices if i not in other.indices) for one, other in ((a, b), (b, a)))
        shape = self._shape((*shared, *left, *right), max(len(a.data), len(b.data)))
        stack, inner = self._shape(shared), self.sizes[index.domain]
        product = self.numbers.matmul(
            _aligned(a, (*shared, *left, index)).reshape(len(a.data), *stack, -1, inner),
            _aligned(b, (*shared, index, *right)).reshape(len(b.data), *stack, inner, -1),
        )
        return Tensor(product.reshape(len(product), *shape), (*shared, *left, *right))
