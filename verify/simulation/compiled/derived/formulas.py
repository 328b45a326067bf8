"""A rule's trees as formulas of a graph, with the meaning that `verify.dynamics.rounds` gives them."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from verify.dynamics.assignments import ACTIONS, RELATIONS, ROWS
from verify.language.tree import CONNECTIVES, Expr, Index
from verify.simulation.compiled.derived.graph import Axis, FormulaGraph, LoopTerm

#: The Jacobian has a block for each pair of parts.
MOST_PARTS = 3


class Action(NamedTuple):
    """Any action of one part."""

    part: int
    axis: Axis


Bindings = Mapping[str, Action]


class Parts:
    """Arrays over the actions are cut by player, so that `is_row`, `mates` and the zeros of U fold away.

    Many players share one part instead, which keeps the code short.
    """

    def __init__(self, graph: FormulaGraph, shape: tuple[int, ...]) -> None:
        self.graph, self.shape, self.is_shared = graph, shape, len(shape) > MOST_PARTS
        #: For each part, the numbers of actions of its players.
        self.players = [shape] if self.is_shared else [(count,) for count in shape]
        self.sizes = [sum(own) for own in self.players]

    def actions(self, name: str) -> list[Action]:
        return [Action(part, Axis(name, size)) for part, size in enumerate(self.sizes)]

    def start(self, part: int) -> int:
        return sum(self.sizes[:part])

    def is_of(self, action: Action, player: int) -> LoopTerm:
        return self.graph.function("==", self._owner(action), self.graph.number(player))

    def are_mates(self, left: Action, right: Action) -> LoopTerm:
        return self.graph.function("==", self._owner(left), self._owner(right))

    def _owner(self, action: Action) -> LoopTerm:
        graph = self.graph
        if not self.is_shared:
            return graph.number(action.part)
        starts = (graph.number(sum(self.shape[:player])) for player in range(1, len(self.shape)))
        return graph.stored(graph.sum(graph.function(">=", graph.position(action.axis), start) for start in starts))


class TreeReader:
    """`names` takes a name and the actions in its subscript."""

    def __init__(self, parts: Parts, names: Callable[..., LoopTerm]) -> None:
        self.graph, self.parts, self.names = parts.graph, parts, names

    def value(self, expr: Expr, at: Bindings) -> LoopTerm:
        graph = self.graph
        if expr.op == "num":
            return graph.number(expr.value)
        if expr.op == "name":
            return self.names(expr.name, *(at[index.name] for index in expr.indices))
        if expr.op == "bind":
            result, any_met = self._binder(expr, expr.indices, at)
            return result if expr.name == "sum" else result / any_met
        if expr.op in RELATIONS:
            return self._relation(expr.op, *(at[index.name] for index in expr.indices))
        args = [self.value(arg, at) for arg in expr.args]
        if expr.op in CONNECTIVES:
            return self._connective(expr.op, args)
        match expr.name or expr.op, args:
            case "+" | "-", (a, b):
                result = a + b if expr.op == "+" else a - b
                cancelled = dict(a.summands + b.summands).keys() - dict(result.summands).keys()
                return self._where_defined(result, sorted(cancelled, key=lambda term: term.serial))
            case "*", (a, b):
                return self._where_defined(a * b, args if (a * b).is_zero else [])
            case "neg", (a,):
                return -a
            case "^", (a, _) if not expr.args[1].value:
                return self._where_defined(graph.one, [a])
            case "^", (a, _):
                return graph.stored(graph.function("^", a, data=expr.args[1].value))
            case "min" | "max", _:
                return reduce(lambda a, b: self._extreme(expr.name, a, b), args)
        return graph.stored(graph.function(expr.name or expr.op, *args))

    def _where_defined(self, result: LoopTerm, dropped: Sequence[LoopTerm]) -> LoopTerm:
        """A part that has no value spoils the result, though it be multiplied by 0."""
        return self.graph.sum([result, *(self.graph.function("void", term) for term in dropped if term.is_partial)])

    def _relation(self, op: str, left: Action, right: Action) -> LoopTerm:
        graph = self.graph
        if left.part != right.part:
            return graph.number(op == "before" and left.part < right.part)
        if op == "same":
            return graph.same(left.axis, right.axis)
        return graph.function("<", graph.position(left.axis), graph.position(right.axis))

    def _connective(self, op: str, truths: list[LoopTerm]) -> LoopTerm:
        choose, true, false = self.graph.choose, self.graph.one, self.graph.zero
        if op == "not":
            return true - truths[0]
        if op == "implies":
            return choose(truths[0], truths[1], true)
        return reduce(lambda a, b: choose(a, b, false) if op == "and" else choose(a, true, b), truths)

    def _extreme(self, name: str, a: LoopTerm, b: LoopTerm) -> LoopTerm:
        return self.graph.choose(self.graph.function("<=" if name == "min" else ">=", a, b), a, b)

    def _binder(self, expr: Expr, indices: Sequence[Index], at: Bindings) -> tuple[LoopTerm, LoopTerm]:
        """Over these of its indices: the result, and for min and max whether any term met the condition."""
        graph, parts = self.graph, self.parts
        if not indices:
            return self.value(expr.args[0], at), self.value(expr.args[1], at) if expr.args[1:] else graph.one
        index, result, any_met = indices[0], graph.zero, graph.zero
        for action in parts.actions(f"index {index.name}"):
            player = 0 if index.domain == ROWS else len(parts.shape) - 1
            in_domain = graph.one if index.domain == ACTIONS else parts.is_of(action, player)
            if in_domain.is_zero:
                continue
            term, met = self._binder(expr, indices[1:], {**at, index.name: action})
            met = graph.choose(in_domain, met, graph.zero)
            if expr.name == "sum":
                result += graph.total(action.axis, graph.choose(met, term, graph.zero))
            elif not met.is_zero:
                term, met = self._best(expr.name, action.axis, term, met)
                extreme = graph.choose(any_met, self._extreme(expr.name, result, term), term)
                result, any_met = graph.choose(met, extreme, result), graph.choose(met, graph.one, any_met)
        return result, graph.one if expr.name == "sum" else any_met

    def _best(self, name: str, over: Axis, term: LoopTerm, met: LoopTerm) -> tuple[LoopTerm, LoopTerm]:
        """The extreme as a sum of one term, which gives it its derivative."""
        graph = self.graph
        place = graph.best(over, term if name == "max" else -term, met)
        is_best = graph.function("==", place, graph.position(over))
        any_met = met if met is graph.one else graph.function(">=", place, graph.zero)
        return graph.total(over, graph.choose(is_best, term, graph.zero)), any_met
