"""The plan of a loop for any rule in rounds: all that a round computes, for one shape of game."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import sympy

from verify.dynamics.model import Dynamics
from verify.simulation.compiled.derived.graph import Array, LoopTerm, in_order, volume
from verify.simulation.compiled.derived.jacobians import Jacobian, Remembered
from verify.simulation.compiled.derived.quantities import Quantities
from verify.simulation.compiled.profiles import link_size, links_of

#: Up to so many operations in a round, loops are spelt out. Past the second number, 8 lanes overflow the first cache.
MOST_UNROLLED, MOST_FOR_WIDE = 500, 3000
MOST_TUNED_ARRAYS = 120
#: Operations in one evaluation, where that is more than one.
COSTS = {"entry": 0, "number": 0, "/": 6, "exp": 20, "log": 25, "^": 12, "power": 55}
#: These numbers are written into the code. All others are data, so that a new step or parameter compiles nothing.
LITERALS = (0.0, 1.0, -1.0)


class RulePlan:
    """A round's numbers are one row: the payoffs of each link, and then the `constants`."""

    def __init__(self, rule: Dynamics, shape: tuple[int, ...], eps: float, varying: bool, few: bool) -> None:
        self.regulariser, self.shape, self.varying, self._few = rule.regulariser, shape, varying, few
        self.commutes_with_shifts = rule.commutes_with_shifts
        quantities = Quantities(rule, shape, eps)
        graph, self.parts = quantities.graph, quantities.parts
        self.axes = [own.axis for own in quantities.own]
        self.strategies = [quantities.at_stage("z", 0, own.part) for own in quantities.own]
        moves = [quantities.value(rule.unrolled.move, own.part) for own in quantities.own]
        memory = []
        for target, indices, first in rule.first_memory:
            for part in range(len(moves)) if indices else [None]:
                formulas = (quantities.value(expr, part) for expr in (first, rule.unrolled.memory[target]))
                memory.append(Remembered(quantities.state(target, part), part, *formulas))
        self.jacobian = Jacobian(quantities, moves, memory)
        self.log_factor = graph.number(self.jacobian.constant)
        self.moves = [graph.hoisted(move) for move in moves]
        #: For each part, the formulas that must have a value though the move does not show them.
        self.cancelled = [
            [graph.hoisted(quantities.value(expr, own.part)) for expr in rule.cancelled_parts] for own in quantities.own
        ]
        self.memory = []
        for own in memory:  # the next value is an array of its own, since the old memory is read while it is made
            following = graph.table(own.following, *own.state.axes)(*own.state.axes)
            self.memory.append(own._replace(first=graph.hoisted(own.first), following=following))

    @property
    def at_first(self) -> list[LoopTerm]:
        """What round 0 computes besides."""
        return [own.first for own in (*self.memory, *self.jacobian.tangents)]

    @property
    def each_round(self) -> list[LoopTerm]:
        """What a round computes beside the strategies and the factors of det J."""
        following = (own.following for own in (*self.memory, *self.jacobian.tangents))
        return [*self.moves, *chain(*self.cancelled), *following, *self.jacobian.changes, self.log_factor]

    @property
    def blocks(self) -> list[Array]:
        return [block for factor in self.jacobian.factors for row in factor for block in row]

    @cached_property
    def arrays(self) -> list[Array]:
        read = (array for formula in (*self.each_round, *self.at_first) for array in formula.arrays)
        return list(in_order([*self.strategies, *self.blocks, *read]))

    def _terms(self) -> Iterator[LoopTerm]:
        formulas = [*(formula for array in self.arrays for formula in array.formulas), *self.each_round, *self.at_first]
        yield from dict.fromkeys(part for formula in formulas for part in formula.parts)

    @cached_property
    def constants(self) -> dict[float, int]:
        """Number -> its place among them."""
        numbers = (number for term in self._terms() for number in _numbers_in(term) if number not in LITERALS)
        return {number: place for place, number in enumerate(dict.fromkeys(numbers))}

    @cached_property
    def key(self) -> str:
        names: dict[Any, int] = {item: number for number, item in enumerate([*self.arrays, *self._terms()])}

        def named(*items: Any) -> list[int]:
            return [names[item] for item in items]

        h, jacobian = self.regulariser, self.jacobian
        lines: list[Any] = [self.shape, self.varying, self.width, self.unrolled, self.commutes_with_shifts]
        lines += [h and sympy.srepr((h.slope, h.weight)), jacobian.counts, list(map(len, jacobian.factors))]
        lines += [named(*group) for group in (self.strategies, self.blocks, self.each_round, self.at_first)]
        lines += [own.state.data for own in self.memory]
        lines += [(own.kind, own.sizes, own.inner, own.data, named(*own.formulas, *own.inputs)) for own in self.arrays]
        for term in self._terms():
            numbers = [self.constants.get(number, str(number)) for number in _numbers_in(term)]
            data = numbers or (names[term.data] if term.op == "entry" else term.data)
            lines.append((term.op, named(*term.args), term.at, data))
        return repr(lines)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RulePlan) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def operations(self) -> int:
        """Roughly, per particle and round."""
        total = sum(map(self._cost_of, self.arrays))
        total += sum(math.prod(axis.size for axis in term.free) * _cost(term) for term in self.each_round)
        sizes = [sum(block.sizes[1] for block in factor[0]) for factor in self.jacobian.factors]
        total += sum(size**3 // 3 + 12 * size for size in sizes)
        return total + sum(self.shape) + len(self.jacobian.tangents) * self.jacobian.column.size**3 // 2

    def _cost_of(self, array: Array) -> int:
        if array.kind == "chosen":
            return array.sizes[1] * (25 if self.regulariser and self.regulariser.is_entropy else 100)
        if array.kind == "faced":
            return len(links_of(self.shape)) * link_size(self.shape)
        return volume(array) * max(map(_cost, array.formulas), default=0)

    @property
    def unrolled(self) -> bool:
        return self.operations <= MOST_UNROLLED and not self.parts.is_shared

    @property
    def tunes_loops(self) -> bool:
        return len(self.arrays) <= MOST_TUNED_ARRAYS and not self.parts.is_shared

    @property
    def width(self) -> int:
        if self._few or self.operations > MOST_FOR_WIDE:
            return 4
        return 16 if self.unrolled else 8


def _numbers_in(term: LoopTerm) -> tuple[float, ...]:
    return (term.data,) if term.op == "number" else term.data if term.op == "linear" else ()


def _cost(term: LoopTerm) -> int:
    return sum(COSTS.get(part.op, max(len(part.args) - 1, 1)) for part in term.parts)
