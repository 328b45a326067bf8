"""Thousands of rounds of a batch of small orbits, in plain floats.

The evaluator interprets a formula anew in each round. Here the rule's formulas become functions once, and the evaluator
is asked only about the rounds that the search looks at. In these arrays the batch is the last axis.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from verify.algebra.effort import spend
from verify.claims.draws import DRAWN
from verify.claims.game_class import COLS, ROWS
from verify.claims.orbit_quantities import MEMORY
from verify.claims.vocabulary import BEFORE
from verify.evaluation.choice import curves_in_floats
from verify.evaluation.floats import pair
from verify.evaluation.primitive_values import EvaluatedCases
from verify.games.players import blocks
from verify.language import tree
from verify.language.tree import Expr, Index, Template

#: Arrays are multiplied entry by entry, which pays up to this many actions.
MAX_ACTIONS = 16
#: The units of effort for one round.
ROUND_WORK = 50
NEWTON_STEPS, LEAST_PROBABILITY = 60, 1e-12

_OPERATIONS: dict[str, Callable[..., np.ndarray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "power": np.power,
    "neg": np.negative,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "min": lambda *parts: reduce(np.minimum, parts),
    "max": lambda *parts: reduce(np.maximum, parts),
    "indicator": lambda truth: truth * 1.0,
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
    ">=": np.greater_equal,
    ">": np.greater,
    "not": np.logical_not,
    "and": lambda *parts: reduce(np.logical_and, parts),
    "or": lambda *parts: reduce(np.logical_or, parts),
    "implies": lambda premise, conclusion: ~premise | conclusion,
}
#: A binder -> its operation, and the value of an entry that its condition leaves out.
_FOLDS: dict[str, tuple[np.ufunc, Any]] = {
    "sum": (np.add, 0.0),
    "min": (np.minimum, np.inf),
    "max": (np.maximum, -np.inf),
    "all": (np.logical_and, True),
    "any": (np.logical_or, False),
}


class NoShortcut(Exception):
    """A formula has a part that only the evaluator knows."""


class _Round:
    """`state` holds p, the memory and, under a regulariser, the strategies z."""

    def __init__(self, t: int, state: dict[str, np.ndarray], before: "_Round | None") -> None:
        self.t, self.state, self.before = t, state, before or self


#: From a round, and the defined arrays that are known in it so far.
Function = Callable[[_Round, dict[str, np.ndarray]], np.ndarray]


class LongOrbits:
    """The arrays that it hands out have the batch first, as the evaluator's do."""

    def __init__(self, evaluated: EvaluatedCases) -> None:
        self.evaluated, self.vocabulary, self.rule = (
            evaluated.frame(None, 0),
            evaluated.vocabulary,
            evaluated.setting.rule,
        )
        if sum(evaluated.shape) > MAX_ACTIONS:
            raise NoShortcut
        self.batch = max(map(len, evaluated.leaves.values()))
        self.players = blocks(evaluated.shape)
        self._definitions: dict[str, Function] = {}
        self._totals: dict[Expr, tuple[Function, list[np.ndarray]]] = {}

        memory = [MEMORY + line.target for line in self.rule.own_memory]
        self.names = ["p", *memory]
        move = self.vocabulary["move"].parameters
        laws = {"p": Template(move, tree.node("+", tree.name("p", *move), tree.name("move", *move)))}
        laws |= {name: law for name in memory if (law := self.vocabulary[name].successor)}
        self.successors = {name: self._whole(law) for name, law in laws.items()}
        first = {name: self._plain(self.evaluated.array(name)) for name in self.names}
        if self.rule.is_on_simplex:
            first["z"] = self._plain(self.evaluated.array("z"))
        self.rounds = [_Round(0, first, None)]

    def state(self, name: str, t: int) -> np.ndarray:
        return np.moveaxis(self._round(t).state[name], -1, 0)

    def total(self, body: Expr, indices: tuple[Index, ...], t: int) -> np.ndarray:
        return np.moveaxis(self._total(body, indices)(self._round(t), {}), -1, 0)

    def _round(self, t: int) -> _Round:
        while len(self.rounds) <= t:
            spend(ROUND_WORK)
            last = self.rounds[-1]
            known: dict[str, np.ndarray] = {}
            state = {name: successor(last, known) for name, successor in self.successors.items()}
            if self.rule.is_on_simplex:
                parts = [self._chosen(state["p"][own], last.state["z"][own]) for own in self.players]
                state["z"] = np.concatenate(parts)
            self.rounds.append(_Round(last.t + 1, state, last))
        return self.rounds[t]

    def _chosen(self, p: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """One player's strategy: the softmax, or else by Newton's method from that of the round before."""
        regulariser = self.rule.regulariser
        assert regulariser
        p = p - np.maximum.reduce(p)
        if regulariser.is_entropy:
            weights = np.exp(p)
            return weights / np.add.reduce(weights)
        (slope, weight), x = curves_in_floats(regulariser), guess
        for _ in range(NEWTON_STEPS):
            inside = x if regulariser.is_steep else np.maximum(x, LEAST_PROBABILITY)
            w = weight(inside) + 0 * x
            moved = _on_simplex(inside + w * (p - slope(inside)), w, x / 4 if regulariser.is_steep else 0 * x)
            unsettled, x = np.abs(moved - x) > 1e-7 * moved + 1e-300, moved
            if not unsettled.any():
                break
        return np.where(unsettled.any(axis=0), np.nan, x)

    # From formulas to functions

    def _plain(self, values: np.ndarray) -> np.ndarray:
        plain = values.real if np.iscomplexobj(values) else values > 0
        return np.moveaxis(np.broadcast_to(plain, (self.batch, *plain.shape[1:])), 0, -1).copy()

    def _whole(self, template: Template) -> Function:
        """With the full length on every axis."""
        function = self._function(template.body, template.parameters)
        if set(template.parameters) <= set(template.body.free):
            return function
        shape = (*(self.evaluated.sizes[index.domain] for index in template.parameters), self.batch)
        return lambda now, known: np.broadcast_to(function(now, known), shape)

    def _function(self, expr: Expr, axes: tuple[Index, ...]) -> Function:
        """Its values have an axis for each of these indices, which may have length 1 where the index is not used."""
        if expr.is_call("first") or not self.vocabulary.varies(expr) & {"point", "time"}:
            constant = self._plain(self.evaluated.over(expr, axes))
            return lambda now, known: constant
        if expr.op == "name":
            slots = self.vocabulary[expr.name].parameters
            return self._subscripted(self._array(expr.name), expr.indices, slots, axes)
        if expr.is_call("total"):
            indices = tuple(index for index in expr.free if not index.fixed)
            return self._subscripted(self._total(expr.args[0], indices), indices, indices, axes)
        if expr.is_bind(*_FOLDS):
            return self._fold(expr, axes)
        operation = _OPERATIONS.get(expr.name or expr.op)
        if operation is None:
            raise NoShortcut
        parts = [self._function(arg, axes) for arg in expr.args]
        if len(parts) == 2:
            left, right = parts
            return lambda now, known: operation(left(now, known), right(now, known))
        return lambda now, known: operation(*[part(now, known) for part in parts])

    def _fold(self, expr: Expr, axes: tuple[Index, ...]) -> Function:
        if not set(expr.indices) <= set(expr.args[0].free):
            raise NoShortcut
        (operation, neutral), bound = _FOLDS[expr.name], tuple(range(len(expr.indices)))
        hidden = (tree.fresh(index) if index in expr.indices else index for index in axes)
        inner = (*expr.indices, *hidden)
        body = self._function(expr.args[0], inner)
        if len(expr.args) == 1:
            return lambda now, known: operation.reduce(body(now, known), bound)
        condition = self._function(tree.conjunction(expr.args[1:]), inner)
        return lambda now, known: operation.reduce(np.where(condition(now, known), body(now, known), neutral), bound)

    def _subscripted(
        self, array: Function, indices: tuple[Index, ...], slots: tuple[Index, ...], axes: tuple[Index, ...]
    ) -> Function:
        """The evaluator says which entries are meant, by subscripting their places."""
        shape = tuple(self.evaluated.sizes[slot.domain] for slot in slots)
        count = int(np.prod(shape))
        places = self.evaluated.subscripted(np.arange(count).reshape(1, *shape), indices, slots).aligned(axes)[0, ...]
        if np.array_equal(places.ravel(), np.arange(count)):
            spread = (*places.shape, self.batch)
            return lambda now, known: array(now, known).reshape(spread)
        return lambda now, known: array(now, known).reshape(count, -1).take(places, axis=0)

    def _array(self, name: str) -> Function:
        sizes, ones = self.evaluated.sizes, np.ones(self.batch)
        if name == "t":
            return lambda now, known: now.t * ones
        if name in self.names or (name == "z" and self.rule.is_on_simplex):
            return lambda now, known: now.state[name]
        if name in DRAWN:
            listed = range(self.evaluated.leaves["draws"].shape[1])
            draws = [self._plain(self.evaluated.frame(None, t).array(name)) for t in listed]
            return lambda now, known: draws[now.t % len(draws)]
        if name.endswith(BEFORE):
            present = self._array(name.removesuffix(BEFORE))
            return lambda now, known: present(now.before, {})
        if name in ("x", "y") and self.rule.is_on_simplex:
            own = slice(sizes[ROWS]) if name == "x" else slice(-sizes[COLS], None)
            return lambda now, known: now.state["z"][own]
        definition = self.vocabulary[name].definition
        if definition is None:
            raise NoShortcut
        if name not in self._definitions:
            self._definitions[name] = self._whole(definition)
        function = self._definitions[name]

        def once(now: _Round, known: dict[str, np.ndarray]) -> np.ndarray:
            if name not in known:
                known[name] = function(now, known)
            return known[name]

        return once

    def _total(self, body: Expr, indices: tuple[Index, ...]) -> Function:
        if body not in self._totals:
            zero = np.zeros((*(self.evaluated.sizes[index.domain] for index in indices), self.batch))
            self._totals[body] = self._function(body, indices), [zero]
        term, sums = self._totals[body]

        def so_far(now: _Round, known: dict[str, np.ndarray]) -> np.ndarray:
            for t in range(len(sums) - 1, now.t):
                sums.append(sums[-1] + term(self.rounds[t], {}))
            return sums[now.t]

        return so_far


def _on_simplex(target: np.ndarray, w: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """max(floor, target - mu w), with the mu for which it sums to 1."""
    free = np.ones(target.shape, bool)
    while True:
        mu = (np.where(free, target, floor).sum(axis=0) - 1) / (w * free).sum(axis=0)
        x = np.where(free, target - mu * w, floor)
        below = x < floor
        if not below.any():
            return x
        free &= ~below


def with_error(values: np.ndarray, rounds: int, scale: np.ndarray | float = 0.0) -> np.ndarray:
    """As `Floats` hold them: each round may add the rounding of the greatest entry, or of a term of this scale."""
    greatest = np.abs(values).reshape(len(values), -1).max(axis=1).reshape(-1, *[1] * (values.ndim - 1))
    return pair(values, 4 * rounds * (greatest + scale))
