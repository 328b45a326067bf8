"""One round of any rule, in any arithmetic: SymPy's for the Jacobian, and floats with derivatives for a simulation.

A value is one number, or a vector over all actions. Truth is 1 or 0.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from itertools import product
from typing import Any

import numpy as np

from verify.dynamics.assignments import ACTION, COLS, RELATIONS, ROWS, STAGE
from verify.dynamics.model import Dynamics
from verify.dynamics.unrolling import staged
from verify.errors import InputError
from verify.language.operators import ARITHMETIC
from verify.language.tree import COMPARISONS, Expr

Value = Any
#: Index -> its position among all actions, or every position at once for the index of the assigned array.
Positions = Mapping[str, Any]


class Arithmetic(ABC):
    """What a round needs beyond + - * / and subscripts."""

    @abstractmethod
    def constant(self, value: Fraction | np.ndarray) -> Value: ...

    @abstractmethod
    def vector(self, value: Value, size: int) -> Value:
        """With a number repeated for every action."""

    @abstractmethod
    def joined(self, vectors: Sequence[Value]) -> Value: ...

    @abstractmethod
    def times(self, matrix: np.ndarray, vector: Value) -> Value: ...

    @abstractmethod
    def power(self, base: Value, exponent: Fraction) -> Value: ...

    @abstractmethod
    def function(self, name: str, *args: Value) -> Value:
        """abs, exp, log, power, min or max of two, or a comparison."""

    @abstractmethod
    def choose(self, truth: Value, if_true: Value, if_false: Value) -> Value: ...


class Formulas:
    """The values of a rule's trees, given those of their names."""

    def __init__(self, arithmetic: Arithmetic, names: Callable[[str], Value], sets: Mapping[str, range]) -> None:
        self.arithmetic, self.names, self.sets = arithmetic, names, sets

    def value(self, expr: Expr, at: Positions) -> Value:
        arithmetic = self.arithmetic
        if expr.op == "num":
            return arithmetic.constant(expr.value)
        if expr.op == "name":
            whole = self.names(expr.name)
            return whole[tuple(at[index.name] for index in expr.indices)] if expr.indices else whole
        if expr.op == "bind":
            return self._binder(expr, at)
        if expr.op in RELATIONS:
            left, right = (at[index.name] for index in expr.indices)
            return arithmetic.constant(np.array(left == right if expr.op == "same" else left < right, dtype=int))
        if expr.op == "^":
            return arithmetic.power(self.value(expr.args[0], at), expr.args[1].value)
        args = [self.value(arg, at) for arg in expr.args]
        if expr.op in ARITHMETIC:
            return ARITHMETIC[expr.op](*args)
        if expr.is_call("min", "max"):
            return reduce(lambda a, b: arithmetic.function(expr.name, a, b), args)
        if expr.op == "call" or expr.op in COMPARISONS:
            return arithmetic.function(expr.name or expr.op, *args)
        return self._connective(expr.op, args)

    def _connective(self, op: str, truths: list[Value]) -> Value:
        """Each guards what follows it, as in claims."""
        choose, (true, false) = self.arithmetic.choose, (self.arithmetic.constant(Fraction(k)) for k in (1, 0))
        if op == "not":
            return true - truths[0]
        if op == "implies":
            return choose(truths[0], truths[1], true)
        return reduce(lambda a, b: choose(a, b, false) if op == "and" else choose(a, true, b), truths)

    def _binder(self, expr: Expr, at: Positions) -> Value:
        arithmetic = self.arithmetic
        zero, one = arithmetic.constant(Fraction(0)), arithmetic.constant(Fraction(1))
        result, any_met = zero, zero
        for positions in product(*(self.sets[index.domain] for index in expr.indices)):
            inner = {**at, **{index.name: k for index, k in zip(expr.indices, positions, strict=True)}}
            term = self.value(expr.args[0], inner)
            met = self.value(expr.args[1], inner) if expr.args[1:] else one
            if expr.name == "sum":
                result = result + arithmetic.choose(met, term, zero)
                continue
            extreme = arithmetic.choose(any_met, arithmetic.function(expr.name, result, term), term)
            result, any_met = arithmetic.choose(met, extreme, result), arithmetic.choose(met, one, any_met)
        return result if expr.name == "sum" else result / any_met


class PayoffArrays:
    """A game's payoffs, one array per player with an axis per player. One population has one array with two axes."""

    def __init__(self, payoffs: np.ndarray, shape: Sequence[int]) -> None:
        self.payoffs, self.size = payoffs, sum(shape)
        ends = np.cumsum(shape)
        self.players = [slice(end - count, end) for end, count in zip(ends, shape, strict=True)]
        owners = np.repeat(np.arange(len(shape)), shape)
        self.mates = (owners[:, None] == owners).astype(int)
        #: The last player's actions are the columns, which for one population are the rows.
        self.sets = {"actions": range(self.size), ROWS: range(shape[0]), COLS: range(ends[-1] - shape[-1], ends[-1])}

    def opponents(self, player: int) -> list[slice]:
        return self.players[:player] + self.players[player + 1 :] or self.players

    def against_profiles(self, player: int) -> np.ndarray:
        """A row for each of the player's actions, and a column for each profile of the opponents."""
        table = np.moveaxis(self.payoffs[player], player, 0)
        return table.reshape(len(table), -1)

    @cached_property
    def U(self) -> np.ndarray:
        if len(self.players) > 2:
            raise InputError("this rule reads A, B or U, which a game of more than two players does not have")
        U = np.zeros((self.size, self.size), self.payoffs.dtype)
        for player, own in enumerate(self.players):
            U[own, self.opponents(player)[0]] = self.against_profiles(player)
        return U


class Round(ABC):
    """`state` holds p, eps, t, the memory, any parameter without a value, and `played` if the rule draws.

    The strategies that a regulariser chooses have no formula, so each arithmetic finds them in its own way.
    """

    def __init__(self, rule: Dynamics, table: PayoffArrays, arithmetic: Arithmetic, state: Mapping[str, Value]) -> None:
        self.rule, self.table, self.arithmetic = rule, table, arithmetic
        self._known = dict(state)
        self._formulas = Formulas(arithmetic, self.named, table.sets)

    @abstractmethod
    def regularised(self, shift: Value | None) -> Value:
        """The regulariser's strategies at p + shift."""

    @abstractmethod
    def weights(self, z: Value) -> Value:
        """1/h''(z)."""

    def begin_memory(self) -> None:
        """Give the memory its value of round 0."""
        self._known |= {line.target: self._state(line.value, bool(line.indices)) for line in self.rule.first_memory}

    def move(self) -> Value:
        return self.over_actions(self.rule.unrolled.move)

    def cancelled(self) -> list[Value]:
        """The round has a value only where these have one too."""
        return [self.over_actions(part) for part in self.rule.cancelled_parts]

    def next_memory(self) -> dict[str, Value]:
        after = self.rule.unrolled.memory
        return {line.target: self._state(after[line.target], bool(line.indices)) for line in self.rule.first_memory}

    def rates(self) -> dict[str, Value]:
        """Of a flow: those of p, and of the memory that has one."""
        return {line.target: self._state(line.value, bool(line.indices)) for line in self.rule.lines}

    def _state(self, expr: Expr, is_array: bool) -> Value:
        return self.over_actions(expr) if is_array else self._formulas.value(expr, {})

    def over_actions(self, expr: Expr, formulas: Formulas | None = None) -> Value:
        value = (formulas or self._formulas).value(expr, {ACTION.name: np.arange(self.table.size)})
        return self.arithmetic.vector(value, self.table.size)

    def named(self, name: str) -> Value:
        if name not in self._known:
            self._known[name] = self._compute(name)
        return self._known[name]

    def _compute(self, name: str) -> Value:
        table, (base, _, number) = self.table, name.partition(STAGE)
        stage = int(number or 0)
        match base:
            case "z":
                return self._strategies(self.over_actions(self.rule.unrolled.shifts[stage - 1]) if stage else None)
            case "u":
                z = self.named(staged("z", stage))
                return self.arithmetic.joined([self._payoffs(i, z) for i in range(len(table.players))])
            case "u_played":
                return self.arithmetic.joined(
                    [self._payoffs(i, self.named("played")) for i in range(len(table.players))]
                )
            case "drift":
                return self._drift(self.named(staged("z", stage)), self.named(staged("u", stage)))
            case "size":
                return self.arithmetic.constant(Fraction(table.size))
            case "is_row":
                return self.arithmetic.constant(table.mates[0])
        return self.arithmetic.constant({"mates": lambda: table.mates, "U": lambda: table.U}[name]())

    def _strategies(self, shift: Value | None) -> Value:
        if self.rule.choice_formula is None:
            return self.regularised(shift)
        p = self.named("p") if shift is None else self.named("p") + shift
        there = Formulas(self.arithmetic, lambda name: p if name == "p" else self.named(name), self.table.sets)
        return self.over_actions(self.rule.choice_formula, there)

    def _payoffs(self, player: int, z: Value, moving: slice | None = None, velocity: Value = None) -> Value:
        """They are linear in each opponent's strategy, so `velocity` in the place of one gives a partial derivative."""
        factors = [(velocity if own == moving else z)[own] for own in self.table.opponents(player)]
        profiles = factors[0]
        for factor in factors[1:]:
            earlier, own = np.divmod(np.arange(len(profiles) * len(factor)), len(factor))
            profiles = profiles[earlier] * factor[own]
        return self.arithmetic.times(self.table.against_profiles(player), profiles)

    def along(self, z: Value, direction: Value) -> Value:
        """dz/dp times a direction. For each player dz/dp is diag(w) - w w' / sum(w), and under softmax sum(w) is 1."""
        w, times = self.weights(z), self.arithmetic.times
        mean = times(self.table.mates, w * direction)
        return w * (direction - (mean if self.rule.is_softmax else mean / times(self.table.mates, w)))

    def _drift(self, z: Value, u: Value) -> Value:
        velocity, parts = self.along(z, u), []
        for player in range(len(self.table.players)):
            partials = (self._payoffs(player, z, moving, velocity) for moving in self.table.opponents(player))
            parts.append(reduce(operator.add, partials))
        return self.arithmetic.joined(parts)
