"""Formulas as a list of operations in which equal parts are shared, with their derivatives as further operations."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq

from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.dynamics.assignments import MAX_POWER
from verify.dynamics.rounds import Arithmetic
from verify.errors import InputError
from verify.language.operators import COMPARE

NUMBER, INPUT = "number", "input"
ORDER_BITS = 512
#: An operation on balls. A `mark` is its argument, under a name by which it can be given a value or a slope of its own.
_ON_BALLS: dict[str, Callable[..., arb]] = {
    "+": operator.add,
    "*": operator.mul,
    "reciprocal": lambda a: 1 / a,
    "exp": arb.exp,
    "log": arb.log,
    "mark": lambda a: a,
}


class Gate:
    """One operation of a circuit. Gates compare by identity."""

    def __init__(self, circuit: Circuit, op: str, args: tuple[Gate, ...], value: fmpq | None) -> None:
        self.circuit, self.op, self.args, self.value = circuit, op, args, value
        self.place = len(circuit.gates)

    def __add__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        other = self.circuit.number(other)
        if self.value is not None and other.value is not None:
            return self.circuit.number(self.value + other.value)
        if self.value == 0 or other.value == 0:
            return other if self.value == 0 else self
        return self.circuit.gate("+", self, other)

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        other = self.circuit.number(other)
        if self.value is not None and other.value is not None:
            return self.circuit.number(self.value * other.value)
        if self.value == 0 or other.value == 1:
            return self
        if other.value == 0 or self.value == 1:
            return other
        return self.circuit.gate("*", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return NotImplemented if isinstance(other, np.ndarray) else self * self.circuit.number(other).reciprocal()

    def reciprocal(self) -> Gate:
        return self.circuit.number(1 / self.value) if self.value else self.circuit.gate("reciprocal", self)

    def exp(self) -> Gate:
        return self.circuit.gate("exp", self)

    def log(self) -> Gate:
        return self.circuit.gate("log", self)

    def __pow__(self, exponent: Fraction) -> Gate:
        if exponent.denominator > 1 or abs(exponent) > MAX_POWER:
            return (self.log() * exponent).exp()
        result, factor = self.circuit.number(1), self if exponent >= 0 else self.reciprocal()
        for _ in range(abs(exponent.numerator)):
            result *= factor
        return result

    def partials(self) -> Sequence[Gate]:
        """The derivative in each argument."""
        match self.op:
            case "*":
                return self.args[::-1]
            case "reciprocal":
                return [-(self * self)]
            case "exp":
                return [self]
            case "log":
                return [self.args[0].reciprocal()]
        return [self.circuit.number(1)] * len(self.args)


def under(*outputs: Gate, stops: Sequence[Gate] = ()) -> list[Gate]:
    """The gates that these rest on, each after its arguments. The arguments of `stops` are left out."""
    found, pending = set(), list(outputs)
    while pending:
        if (gate := pending.pop()) not in found:
            found.add(gate)
            pending += () if gate in stops else gate.args
    return sorted(found, key=lambda gate: gate.place)


def values(gates: Sequence[Gate], given: Mapping[Gate, Any], number: Callable[[fmpq], Any]) -> dict[Gate, Any]:
    """In balls; or, for sums and products alone, in any ring."""
    found = dict(given)
    for gate in gates:
        if gate in found:
            continue
        if gate.value is None:
            found[gate] = _ON_BALLS[gate.op](*[found[arg] for arg in gate.args])
        else:
            found[gate] = number(gate.value)
    return found


def _order(a: Gate, b: Gate) -> int:
    """The sign of a - b, for two constants."""
    if a.value is not None and b.value is not None:
        return (a.value > b.value) - (a.value < b.value)
    with working_precision(ORDER_BITS):
        found = values(under(a, b), {}, arb)
    if found[a] < found[b] or found[a] > found[b]:
        return 1 if found[a] > found[b] else -1
    if a is b and found[a].is_finite():
        return 0
    raise InputError("the rule compares two constants that have no value, or that enclosures do not tell apart")


def slopes(outputs: Sequence[Gate], seeds: Mapping[Gate, Gate]) -> list[Gate]:
    """The derivatives along one direction, in which the seeds have these slopes."""
    found = dict(seeds)
    for gate in under(*outputs, stops=list(seeds)):
        if gate not in found:
            found[gate] = gate.circuit.number(0)
            for arg, partial in zip(gate.args, gate.partials(), strict=True):
                found[gate] += partial * found[arg]
    return [found[output] for output in outputs]


def gradient(output: Gate, inputs: Sequence[Gate]) -> list[Gate]:
    """Backwards, so that it costs a few times the formula, however many inputs there are."""
    zero = output.circuit.number(0)
    weights = {output: output.circuit.number(1)}
    for gate in reversed(under(output)):
        for arg, partial in zip(gate.args, gate.partials(), strict=True):
            weights[arg] = weights.get(arg, zero) + weights[gate] * partial
    return [weights.get(gate, zero) for gate in inputs]


class Circuit(Arithmetic):
    """Its values are gates, and numpy arrays of them. It compares constants alone, as a rule without a kink does."""

    def __init__(self) -> None:
        self.gates: dict[tuple[Any, ...], Gate] = {}

    def gate(self, op: str, *args: Gate, value: fmpq | None = None, name: str = "") -> Gate:
        key = (op, args, value, name)
        if key not in self.gates:
            self.gates[key] = Gate(self, op, args, value)
        return self.gates[key]

    def number(self, value: Any) -> Gate:
        if isinstance(value, Gate):
            return value
        return self.gate(NUMBER, value=value if isinstance(value, fmpq) else to_fmpq(Fraction(value)))

    def inputs(self, name: str, count: int) -> list[Gate]:
        return [self.gate(INPUT, name=f"{name}{place}") for place in range(count)]

    def constant(self, value: Fraction | np.ndarray) -> Any:
        return np.frompyfunc(self.number, 1, 1)(value)

    def vector(self, value: Any, size: int) -> Any:
        return np.broadcast_to(np.array(value, dtype=object), size)

    def joined(self, vectors: Sequence[Any]) -> Any:
        return np.concatenate(vectors)

    def times(self, matrix: np.ndarray, vector: Any) -> Any:
        return self.constant(matrix) @ vector

    def power(self, base: Any, exponent: Fraction) -> Any:
        return np.frompyfunc(lambda gate: gate**exponent, 1, 1)(base)

    def function(self, name: str, *args: Any) -> Any:
        def apply(a: Gate, *more: Gate) -> Gate:
            if name in ("exp", "log"):
                return self.gate(name, a)
            if name == "power":
                (b,) = more
                return (a.log() * b).exp() if b.value is None else a ** to_fraction(b.value)
            (b,) = more or (-a,)  # abs is the greater of a and -a
            order = _order(a, b)
            if name in COMPARE:
                return self.number(int(COMPARE[name](order, 0)))
            return a if (order < 0) == (name == "min") else b

        return np.frompyfunc(apply, len(args), 1)(*args)

    def choose(self, truth: Any, if_true: Any, if_false: Any) -> Any:
        return np.frompyfunc(lambda met, a, b: a if met.value else b, 3, 1)(truth, if_true, if_false)
