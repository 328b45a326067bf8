"""What is written down about one built-in name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from verify.language.tree import Expr

#: An array with one leading axis for a batch of cases.
Array = Any


@dataclass(frozen=True)
class Entry:
    """In a head, i and j range over the rows, k and l over the columns, and any other letter over all actions."""

    head: str
    #: A name with nothing here is not for users.
    about: str = ""
    latex: str = ""
    definition: str | Expr = ""
    #: What the value varies with beyond its definition: game, point, time, eps, delta, lam.
    varies: str = ""
    #: What the kernel may assume wherever the name occurs. These are trusted, so each is property-tested.
    axioms: tuple[str, ...] = ()
    #: The sum over any one index, where that is a constant.
    margin: int | None = None
    #: Whether the kernel leaves the definition folded, and knows the axioms alone.
    sealed: bool = False
    #: Whether the square of its square root is itself.
    never_negative: bool = False
    is_formula: bool = False
    #: The name of its Jacobian in p, where the chain rule gives that more simply than its definition does.
    jacobian: str = ""
    #: Along an orbit: its value in round 0, its value in the next round, or a formula that ties the two rounds.
    initial: str | Expr = ""
    successor: str | Expr = ""
    law: str = ""
    #: The textbook facts that the definition rests on.
    rests_on: tuple[str, ...] = ()


class Cases(Protocol):
    """A batch of cases in one round, as the evaluator shows it to a primitive."""

    t: int
    #: The arithmetic of these cases, with the operations of verify/evaluation/numbers.py.
    numbers: Any
    #: What the witnesses give.
    leaves: Mapping[str, Array]

    def array(self, name: str) -> Array: ...
    def strategy(self, name: str) -> Array: ...
    def cumulative_payoffs(self) -> Array: ...
    def jacobian_with_memory(self) -> Array: ...
    def entropy(self) -> Array: ...
    def entropy_change(self) -> Array: ...
    def radius(self) -> Array: ...
    def injective(self) -> Array: ...


@dataclass(frozen=True)
class Primitive(Entry):
    """A name whose value no formula gives. A proof knows its axioms, and the evaluator calls `value`."""

    value: Callable[[Cases], Array] | None = field(default=None, compare=False)
