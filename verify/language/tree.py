"""The tree of an expression or formula, and the operations that need no knowledge of what its names mean."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, reduce
from itertools import count
from operator import is_
from typing import ClassVar, NamedTuple

from verify.language.operators import ARITHMETIC, COMPARE

COMPARISONS = tuple(COMPARE)
CONNECTIVES = ("and", "or", "not", "implies")
OVER_ALL_ROUNDS = ("always", "infinitely_often", "limit", "converges")
#: The sorts of index beside the sets of actions. A claim leaves them implicit, and its elaboration does not.
MOMENTS = ROUNDS, POINTS = "rounds", "points"


class Index(NamedTuple):
    """An index and the set it ranges over. A name made of digits is a fixed position, counted from 1, or round 0.

    A round may be shifted. It then stands for max(name - back, 0) + ahead.
    """

    name: str
    domain: str = ""
    back: int = 0
    ahead: int = 0

    @property
    def fixed(self) -> bool:
        return self.name.isdigit()

    @property
    def unshifted(self) -> "Index":
        return Index(self.name, self.domain) if self.back or self.ahead else self

    def shifted(self, back: int = 0, ahead: int = 0) -> "Index":
        """The round max(self - back, 0) + ahead."""
        if not back and not ahead:
            return self
        undone = min(back, self.ahead)
        further = 0 if self.fixed else self.back + back - undone
        return Index(self.name, self.domain, further, self.ahead - undone + ahead)


_NO_VALUE = Fraction(0)


@dataclass(frozen=True, eq=False, init=False)
class Expr:
    """One node. By `op`:

    num                     `value`
    name                    `name[indices]`
    + - * / ^ neg           arithmetic on `args`
    < <= == != >= >         a comparison of two `args`
    and or not implies      logic on `args`; an "and" of nothing is true
    same, before            the two `indices` are equal, or in order
    call                    `name(args)`
    bind                    `name(args[0] for indices)`; `args[1:]` hold a condition
    """

    op: str
    args: tuple["Expr", ...] = ()
    name: str = ""
    indices: tuple[Index, ...] = ()
    value: Fraction = _NO_VALUE
    column: int = field(default=0, repr=False)
    _hash: ClassVar[int]

    def __init__(
        self,
        op: str,
        args: tuple["Expr", ...] = (),
        name: str = "",
        indices: tuple[Index, ...] = (),
        value: Fraction = _NO_VALUE,
        column: int = 0,
    ) -> None:
        # A proof makes nodes by the hundred thousand, and this is three times as quick as a frozen class's own way.
        own = self.__dict__
        own["op"], own["args"], own["name"] = op, args, name
        own["indices"], own["value"], own["column"] = indices, value, column
        own["_hash"] = hash((op, args, name, indices, value.as_integer_ratio() if op == "num" else 0))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Expr) or self._hash != other._hash:
            return False
        own = self.op, self.name, self.indices, self.value, self.args
        return own == (other.op, other.name, other.indices, other.value, other.args)

    def __reduce__(self) -> tuple[object, ...]:
        # The cached hash of a string is valid in one process only.
        return Expr, (self.op, self.args, self.name, self.indices, self.value, self.column)

    @cached_property
    def free(self) -> tuple[Index, ...]:
        """The indices that no binder inside holds, in order of appearance, fixed positions included."""
        inner = [index for arg in self.args for index in arg.free]
        if self.op == "bind":
            return tuple(index for index in dict.fromkeys(inner) if index not in self.indices)
        return tuple(dict.fromkeys([*(index.unshifted for index in self.indices), *inner]))

    def walk(self) -> Iterator["Expr"]:
        """Each node before its arguments, from left to right."""
        pending = [self]
        while pending:
            part = pending.pop()
            yield part
            pending += part.args[::-1]

    def map(self, function: Callable[["Expr"], "Expr"]) -> "Expr":
        args = tuple(map(function, self.args))
        if all(map(is_, args, self.args)):  # what was worked out of this node is kept
            return self
        return Expr(self.op, args, self.name, self.indices, self.value, self.column)

    def is_call(self, *names: str) -> bool:
        return self.op == "call" and self.name in names

    def is_bind(self, *names: str) -> bool:
        return self.op == "bind" and self.name in names


def num(value: int | Fraction) -> Expr:
    return Expr("num", value=Fraction(value))


def name(text: str, *indices: Index) -> Expr:
    return Expr("name", name=text, indices=indices)


def node(op: str, *args: Expr) -> Expr:
    return Expr(op, args)


def call(function: str, *args: Expr) -> Expr:
    return Expr("call", args, function)


def bind(binder: str, indices: Iterable[Index], *args: Expr) -> Expr:
    bound = tuple(indices)
    return Expr("bind", args, binder, bound) if bound else args[0]


ZERO, ONE, TRUE, FALSE = num(0), num(1), node("and"), node("or")


def total(terms: Iterable[Expr]) -> Expr:
    kept = [term for term in terms if term != ZERO]
    return reduce(lambda a, b: node("+", a, b), kept) if kept else ZERO


def product(*factors: Expr) -> Expr:
    kept = [factor for factor in factors if factor != ONE]
    return ZERO if ZERO in kept else reduce(lambda a, b: node("*", a, b), kept) if kept else ONE


def conjunction(formulas: Iterable[Expr]) -> Expr:
    kept = tuple(dict.fromkeys(formula for formula in formulas if formula != TRUE))
    return kept[0] if len(kept) == 1 else Expr("and", kept)


def conjuncts(formula: Expr) -> list[Expr]:
    return [part for arg in formula.args for part in conjuncts(arg)] if formula.op == "and" else [formula]


def implication(premise: Expr, conclusion: Expr) -> Expr:
    return conclusion if TRUE in (premise, conclusion) else node("implies", premise, conclusion)


def closure(formula: Expr) -> Expr:
    """The formula with "for every" in front of each free index."""
    return bind("all", [index for index in formula.free if not index.fixed], formula)


def constant(expr: Expr) -> Fraction | None:
    """The value of an expression in rational numbers alone, else None."""
    if expr.op not in ARITHMETIC:
        return expr.value if expr.op == "num" else None
    values = [value for arg in expr.args if (value := constant(arg)) is not None]
    if len(values) < len(expr.args):
        return None
    if expr.op == "^" and values[1].denominator > 1:
        return None
    try:
        return Fraction(ARITHMETIC[expr.op](*values))
    except ZeroDivisionError:
        return None


def exceeds(expr: Expr, most_nodes: int, most_height: int, most_degree: int) -> bool:
    """Nested powers count by the product of their exponents, which is what they cost in exact arithmetic."""
    pending, nodes = [(expr, 1, 1)], 0
    while pending:
        part, height, degree = pending.pop()
        nodes += 1
        if part.op == "^":
            degree *= max(abs(part.args[1].value.numerator), 1)
        if nodes > most_nodes or height > most_height or degree > most_degree:
            return True
        pending += [(arg, height + 1, degree) for arg in part.args]
    return False


def factors(expr: Expr) -> list[Expr]:
    return [factor for arg in expr.args for factor in factors(arg)] if expr.op == "*" else [expr]


def peeled(formula: Expr) -> tuple[list[Expr], Expr]:
    """The premises and the conclusion of `P implies Q implies R`."""
    if formula.op != "implies":
        return [], formula
    premises, conclusion = peeled(formula.args[1])
    return [*conjuncts(formula.args[0]), *premises], conclusion


# Trees travel between processes, so each process counts from a place of its own. All the numbers are equally long.
_serial = count(10**19 + int.from_bytes(os.urandom(7)))


def fresh(index: Index) -> Index:
    """An index like this one that no other expression holds: no user can type the mark in its name."""
    return Index(f"{index.name.partition('#')[0]}#{next(_serial)}", index.domain)


def rename(expr: Expr, mapping: Mapping[Index, Index]) -> Expr:
    """Replace free indices, renaming any binder that would capture a replacement."""
    return _renamed(expr, {old: new for old, new in mapping.items() if old != new})


def _renamed(expr: Expr, mapping: dict[Index, Index]) -> Expr:
    if mapping.keys().isdisjoint(expr.free):
        return expr
    if expr.op == "bind":
        mapping = {old: new for old, new in mapping.items() if old in expr.free}
        taken = {index.name for index in mapping.values()}
        mapping |= {index: fresh(index) for index in expr.indices if index.name in taken}
    indices = []
    for index in expr.indices:
        new = mapping.get(index.unshifted)
        indices.append(index if new is None else new.shifted(index.back, index.ahead))
    args = [_renamed(arg, mapping) for arg in expr.args]
    return Expr(expr.op, tuple(args), expr.name, tuple(indices), expr.value, expr.column)


def alike(left: Expr, right: Expr, bound: tuple[tuple[Index, Index], ...] = ()) -> bool:
    """Whether the two differ in the names of bound indices alone. `bound` pairs those, the innermost first."""
    if all(a == b for a, b in bound) and left == right:
        return True
    if (left.op, left.name, left.value) != (right.op, right.name, right.value):
        return False
    if len(left.args) != len(right.args) or len(left.indices) != len(right.indices):
        return False
    pairs = tuple(zip(left.indices, right.indices, strict=True))
    for a, b in pairs:
        if (a.domain, a.back, a.ahead) != (b.domain, b.back, b.ahead):
            return False
        if left.op != "bind":
            binder = next((pair for pair in bound if pair[0] == a.unshifted or pair[1] == b.unshifted), None)
            if a != b if binder is None else binder != (a.unshifted, b.unshifted):
                return False
    inner = (*pairs, *bound) if left.op == "bind" else bound
    return all(alike(a, b, inner) for a, b in zip(left.args, right.args, strict=True))


class Template(NamedTuple):
    """An expression with index parameters: the meaning of `name[parameters]`."""

    parameters: tuple[Index, ...]
    body: Expr

    def at(self, indices: Iterable[Index]) -> Expr:
        return rename(self.body, dict(zip(self.parameters, indices, strict=True)))


def substitute(expr: Expr, meanings: Mapping[str, Template]) -> Expr:
    """Replace names by their meanings, all at once and without capturing an index."""
    loose = {index.name for t in meanings.values() for index in t.body.free if index not in t.parameters}

    def visit(part: Expr) -> Expr:
        if part.op == "name" and part.name in meanings:
            return meanings[part.name].at(part.indices)
        if part.op == "bind" and any(index.name in loose for index in part.indices):
            moved = {index: fresh(index) for index in part.indices}
            part = replace(part, args=tuple(rename(arg, moved) for arg in part.args), indices=tuple(moved.values()))
        return part.map(visit)

    return visit(expr)
