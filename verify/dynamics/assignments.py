"""The lines of a rule, from text to checked trees. Nothing in them runs as code.

In a tree every index carries its set, and the index of the assigned array is `ACTION`. The names x, y, A and B are
spelt as parts of z and U, n and m as sums, and a power whose exponent is no fraction as the call `power`.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from verify.errors import InputError, excerpt, suggestion
from verify.language import tree
from verify.language.parser import fault, parse
from verify.language.tree import COMPARISONS, CONNECTIVES, Expr, Index

MAX_POWER, MAX_NUMBER, MAX_BITS, MAX_OPEN_INDICES = 64, 10**100, 4096, 3

ROWS, COLS, ACTIONS = "rows", "cols", "actions"
ACTION = Index("a", ACTIONS)
#: Name -> the sets of its indices.
KnownNames = Mapping[str, tuple[str, ...]]
#: What no round changes, and then what follows from p through the strategies.
CONSTANTS: KnownNames = {
    "eps": (),
    "size": (),
    "is_row": (ACTIONS,),
    "mates": (ACTIONS, ACTIONS),
    "U": (ACTIONS, ACTIONS),
    "A": (ROWS, COLS),
    "B": (ROWS, COLS),
}
OF_STRATEGIES: KnownNames = {"z": (ACTIONS,), "x": (ROWS,), "y": (COLS,), "u": (ACTIONS,), "drift": (ACTIONS,)}
#: The actions that are drawn at the start of a round, and the payoffs against them.
OF_THE_DRAW: KnownNames = {"played": (ACTIONS,), "u_played": (ACTIONS,)}
BUILT_IN: KnownNames = {**CONSTANTS, **OF_STRATEGIES, **OF_THE_DRAW, "p": (ACTIONS,), "t": ()}
#: A rule may take these names for its own, as momentum does m.
SIZES = {"n": tree.bind("sum", [Index("j", ROWS)], tree.ONE), "m": tree.bind("sum", [Index("k", COLS)], tree.ONE)}
#: Two indices are equal, or in order.
RELATIONS = ("same", "before")
#: Marks the strategies and payoffs that a round reads after it has changed p.
STAGE = "_stage"

_FUNCTIONS = ("abs", "exp", "log", "sqrt", "indicator", "min", "max", "sum")
_TOO_LARGE = f"the numbers of a rule are limited to {MAX_NUMBER:.0e}, and their denominators to {MAX_BITS} bits"
_EQUALS = re.compile(r"(?<![<>=!])=(?!=)")


class Assignment(NamedTuple):
    """`indices` is (ACTION,) for an array and empty for a number."""

    target: str
    indices: tuple[Index, ...]
    value: Expr


class WrittenLine(NamedTuple):
    left: Expr
    right: Expr


@contextmanager
def located(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def check_new_name(name: str, known: KnownNames) -> None:
    """An expansion writes the entries of p, x and A as p_1, x_1 and A_1_1, or with a player as x3_1."""
    if name in known or name in BUILT_IN or STAGE in name or re.match(r"[pqxyABU][0-9]*_[0-9]", name):
        raise InputError(f"the name {excerpt(name)} is taken")


def sides_of(text: str) -> list[str]:
    """What stands before and after the sign = of an assignment."""
    return [side.strip() for side in _EQUALS.split(text)]


def as_written(text: str) -> WrittenLine:
    """A line that `read_assignment` has accepted."""
    return WrittenLine(*map(parse, sides_of(text)))


def read_assignment(text: str, names: KnownNames, values: Mapping[str, Fraction], is_rate: bool = False) -> Assignment:
    """`name[a] = value`, `name = value` or, for a rate, `rate(name[a]) = value`. `values` replace parameters."""
    sides = sides_of(text)
    head = parse(sides[0]) if len(sides) == 2 else tree.ZERO
    if is_rate:
        head = head.args[0] if head.is_call("rate") and len(head.args) == 1 else tree.ZERO
    if head.op != "name" or len(head.indices) > 1 or any(index.fixed for index in head.indices):
        example = "rate(p[a]) = u[a]" if is_rate else "p[a] = p[a] + eps * u[a]"
        raise InputError(f"{excerpt(text)} is not an assignment such as '{example}'")
    scope = {index.name: Index(index.name, ACTIONS) for index in head.indices}
    value = _LineReader(sides[1], names, values).read(scope)
    value = tree.rename(value, dict.fromkeys(scope.values(), ACTION))
    return Assignment(head.name, (ACTION,) if scope else (), value)


def read_formula(text: str, names: KnownNames, values: Mapping[str, Fraction]) -> Expr:
    formula = _LineReader(text, names, values).read({})
    if not _is_formula(formula):
        raise InputError(f"{excerpt(text)} needs a comparison such as >=")
    return formula


def is_small(value: Fraction) -> bool:
    return abs(value) <= MAX_NUMBER and value.denominator.bit_length() <= MAX_BITS


def _is_formula(expr: Expr) -> bool:
    return expr.op in (*COMPARISONS, *CONNECTIVES, *RELATIONS)


class _LineReader:
    def __init__(self, source: str, names: KnownNames, values: Mapping[str, Fraction]) -> None:
        self.source, self.names, self.values = source, names, values

    def read(self, scope: Mapping[str, Index]) -> Expr:
        return self._visit(parse(self.source), scope)

    def _fault(self, expr: Expr, message: str) -> InputError:
        return fault(self.source, expr.column, message)

    def _visit(self, expr: Expr, scope: Mapping[str, Index]) -> Expr:
        if expr.op == "name":
            return self._name(expr, scope)
        if expr.op == "bind":
            return self._binder(expr, scope)
        if expr.op in COMPARISONS and all(
            arg.op == "name" and arg.name in scope and not arg.indices for arg in expr.args
        ):
            return self._relation(expr, *(scope[arg.name] for arg in expr.args))
        read = expr.map(lambda arg: self._visit(arg, scope))
        if read.op in CONNECTIVES and not all(map(_is_formula, read.args)):
            raise self._fault(expr, f"'{read.op}' joins comparisons")
        if read.op == "call":
            read = self._call(read)
        if read.op == "^":
            read = self._power(read)
        value = tree.constant(read)
        if value is not None and not is_small(value):
            raise self._fault(expr, _TOO_LARGE)
        return read if value is None else tree.num(value)

    def _relation(self, expr: Expr, left: Index, right: Index) -> Expr:
        domains, is_equation = {left.domain, right.domain}, expr.op in ("==", "!=")
        if domains == {ROWS, COLS} or (ACTIONS in domains and not is_equation):
            raise self._fault(expr, f"an index of {left.domain} and one of {right.domain} cannot be compared like this")
        pair = (right, left) if expr.op in (">", "<=") else (left, right)
        relation = Expr("same" if is_equation else "before", indices=pair)
        return tree.node("not", relation) if expr.op in ("!=", "<=", ">=") else relation

    def _name(self, expr: Expr, scope: Mapping[str, Index]) -> Expr:
        if expr.name in scope and not expr.indices:
            raise self._fault(expr, f"the index {expr.name} can only be a subscript or be compared with an index")
        if expr.name in SIZES and expr.name not in self.names and "size" in self.names and not expr.indices:
            return SIZES[expr.name]
        if expr.name not in self.names:
            hint = suggestion(expr.name, self.names) or f"; the names here are {', '.join(self.names) or 'none'}"
            raise self._fault(expr, f"'{expr.name}' is unknown, or is read before it is set{hint}")
        sets = self.names[expr.name]
        if len(expr.indices) != len(sets):
            raise self._fault(expr, f"{expr.name} takes {len(sets)} indices, not {len(expr.indices)}")
        if expr.name in self.values:
            if not is_small(self.values[expr.name]):
                raise self._fault(expr, _TOO_LARGE)
            return tree.num(self.values[expr.name])
        indices = []
        for written, wanted in zip(expr.indices, sets, strict=True):
            index = scope.get(written.name)
            if index is None:
                raise self._fault(expr, f"the index {written.name} is neither assigned nor summed over")
            if wanted not in (ACTIONS, index.domain):
                message = f"{index.name} ranges over {index.domain}, but here it must range over {wanted}"
                raise self._fault(expr, message + ("; z, u and U take any action" if index.domain == ACTIONS else ""))
            indices.append(index)
        whole = {"x": "z", "y": "z", "A": "U", "B": "U"}.get(expr.name, expr.name)
        return tree.name(whole, *(reversed(indices) if expr.name == "B" else indices))

    def _binder(self, expr: Expr, scope: Mapping[str, Index]) -> Expr:
        if expr.name not in ("sum", "min", "max"):
            raise self._fault(expr, "in a rule only sum, min and max range over indices")
        inner = dict(scope)
        for index in expr.indices:
            if index.domain not in (ROWS, COLS, ACTIONS):
                raise self._fault(expr, f"unknown index set '{index.domain}'; use rows, cols or actions")
            if index.name in inner or index.name in self.names:
                raise self._fault(expr, f"the name {index.name} is taken; rename the index")
            inner[index.name] = index
        if len(inner) > MAX_OPEN_INDICES:
            raise self._fault(expr, f"at most {MAX_OPEN_INDICES} indices may be open at once in a rule")
        read = expr.map(lambda arg: self._visit(arg, inner))
        if not all(map(_is_formula, read.args[1:])):
            raise self._fault(expr, "a condition needs a comparison such as >=")
        return read

    def _call(self, expr: Expr) -> Expr:
        match expr.name, expr.args:
            case "sqrt", (a,):
                return replace(expr, op="^", name="", args=(a, tree.num(Fraction(1, 2))))
            case "indicator", (a,) if _is_formula(a):
                return a
            case "log", (a, b):
                return tree.node("/", tree.call("log", a), tree.call("log", b))
            case "sum", (_, _, *_):
                return tree.total(expr.args)
            case ("abs" | "exp" | "log", (_,)) | ("min" | "max", (_, _, *_)):
                return expr
        if expr.name in _FUNCTIONS:
            raise self._fault(expr, f"{expr.name} does not take these arguments")
        raise self._fault(expr, f"a rule has no function '{expr.name}'; it has {', '.join(_FUNCTIONS)}")

    def _power(self, expr: Expr) -> Expr:
        base, exponent = expr.args
        if exponent.op != "num":
            return tree.call("power", base, exponent)
        if max(abs(exponent.value.numerator), exponent.value.denominator) > MAX_POWER:
            raise self._fault(expr, f"an exponent must be a fraction with terms up to {MAX_POWER}")
        return expr
