"""Quantifier-free assertions about real unknowns, and the SMT-LIB script that asks whether they can all hold.

An unknown is named r (a real) or i (the position of an index) and a number. Any other name is a truth value.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from verify.algebra import smt, solver
from verify.algebra.polynomials import Polynomial

Real = Polynomial[str]

#: nlsat does not count all of its work. This limit, far above what any finished call needs, ends those calls.
MILLISECONDS = 10_000


@dataclass(frozen=True, eq=False, init=False)
class Assertion:
    """By `op`:

    < <= == != >= >     `polynomial` compares so with 0
    and or not => =     a connective of SMT-LIB on `parts`
    truth               the unknown `name`
    indicates           the unknown `name` is 1 if the one part holds, and 0 if not
    """

    op: str
    parts: tuple[Assertion, ...]
    polynomial: Real
    name: str
    #: Its own and those of its parts, in order of appearance.
    unknowns: tuple[str, ...]
    products: tuple[tuple[str, ...], ...]

    def __init__(
        self, op: str, parts: tuple[Assertion, ...] = (), polynomial: Real | None = None, name: str = ""
    ) -> None:
        unknowns, products = [name] if name else [], []
        for monomial in sorted(polynomial or ()):
            unknowns += monomial
            if len(monomial) > 1:
                products.append(monomial)
        for part in parts:
            unknowns += part.unknowns
            products += part.products
        own = self.__dict__  # as for Expr, this is far quicker than a frozen class's own way
        own["op"], own["parts"], own["polynomial"], own["name"] = op, parts, polynomial or {}, name
        own["unknowns"], own["products"] = tuple(dict.fromkeys(unknowns)), tuple(dict.fromkeys(products))

    @cached_property
    def text(self) -> str:
        return self._printed([part.text for part in self.parts], linear=False)

    @cached_property
    def linear_text(self) -> str:
        """With each product as an unknown of its own."""
        return self._printed([part.linear_text for part in self.parts], linear=True) if self.products else self.text

    def _printed(self, parts: list[str], linear: bool) -> str:
        match self.op:
            case "truth":
                return self.name
            case "and" | "or":
                return smt.applied(self.op, parts, smt.TRUE if self.op == "and" else smt.FALSE)
            case "not" | "=>" | "=":
                return f"({self.op} {' '.join(parts)})"
            case "indicates":
                return f"(= {self.name} (ite {parts[0]} {smt.ONE} {smt.ZERO}))"
        terms = [
            (coefficient, [_product_name(monomial)] if linear and len(monomial) > 1 else monomial)
            for monomial, coefficient in sorted(self.polynomial.items())
        ]
        return smt.comparison(smt.polynomial(terms), self.op)


def compared(polynomial: Real, relation: str) -> Assertion:
    return Assertion(relation, polynomial=polynomial)


def joined(connective: str, *parts: Assertion) -> Assertion:
    return Assertion(connective, parts)


def truth(name: str) -> Assertion:
    return Assertion("truth", name=name)


def indicates(name: str, formula: Assertion) -> Assertion:
    return Assertion("indicates", (formula,), name=name)


TRUE, FALSE = joined("and"), joined("or")


def _product_name(monomial: tuple[str, ...]) -> str:
    return f"|{'*'.join(monomial)}|"


def distinct(assertions: Iterable[Assertion]) -> list[Assertion]:
    return [assertion for text, assertion in {each.text: each for each in assertions}.items() if text != smt.TRUE]


def script(assertions: Sequence[Assertion], linear: bool) -> str:
    """A linear script asks less: if it is unsatisfiable, so is the other."""
    unknowns = dict.fromkeys(name for assertion in assertions for name in assertion.unknowns)
    products = dict.fromkeys(monomial for assertion in assertions for monomial in assertion.products)
    lines = [f"(set-logic {'QF_LRA' if linear else 'QF_NRA'})"]
    if linear:
        lines += [f"(declare-const {_product_name(monomial)} Real)" for monomial in products]
    lines += [f"(declare-const {name} {'Real' if name[0] in 'ri' else 'Bool'})" for name in unknowns]
    lines += [f"(assert {assertion.linear_text if linear else assertion.text})" for assertion in assertions]
    return "\n".join([*lines, "(check-sat)\n"])


@lru_cache(maxsize=16_384)
def ask(text: str, linear: bool, effort: int, shuffle: int) -> str:
    """ "sat", "unsat" or "unknown". The effort counts work and not time, so that answers repeat."""
    method = solver.Method.LINEAR if linear else solver.Method.NLSAT
    return solver.check(text, method, solver.Limits(effort, MILLISECONDS), shuffle=shuffle).status
