"""The one printer of SMT-LIB, for real arithmetic. Terms and formulas are text."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

TRUE, FALSE = "true", "false"
ZERO, ONE = "0.0", "1.0"

_RELATIONS = {"==": "=", "!=": "distinct"}


def number(value: Any) -> str:
    """Any rational with a numerator and a denominator: an int, a Fraction, or one of flint or SymPy."""
    size = f"{abs(value.numerator)}.0"
    if value.denominator != 1:
        size = f"(/ {size} {value.denominator}.0)"
    return f"(- {size})" if value < 0 else size


def applied(operator: str, parts: Sequence[str], empty: str) -> str:
    """An operator that takes any number of parts, and whose value for none is `empty`."""
    if len(parts) > 1:
        return f"({operator} {' '.join(parts)})"
    return parts[0] if parts else empty


def polynomial(terms: Iterable[tuple[Fraction | int, Sequence[str]]]) -> str:
    """The sum of terms, each a rational coefficient and its factors. A power is a repeated factor."""
    products = []
    for coefficient, factors in terms:
        parts = factors if coefficient == 1 else [number(coefficient), *factors]
        products.append(applied("*", parts, ONE))
    return applied("+", products, ZERO)


def comparison(left: str, relation: str, right: str = ZERO) -> str:
    """The relation is written as in Python."""
    return f"({_RELATIONS.get(relation, relation)} {left} {right})"


def negation(formula: str) -> str:
    return {TRUE: FALSE, FALSE: TRUE}.get(formula, f"(not {formula})")


def joined(operator: str, formulas: Iterable[str]) -> str:
    """An "and" or an "or", which stops at the first part that decides it."""
    neutral = TRUE if operator == "and" else FALSE
    deciding = negation(neutral)
    kept: dict[str, None] = {}
    for formula in formulas:
        if formula == deciding:
            return formula
        if formula != neutral:
            kept[formula] = None
    return applied(operator, list(kept), neutral)


def script(unknowns: Iterable[str], formulas: Iterable[str]) -> str:
    """Asks whether some real values of the unknowns make every formula true."""
    declarations = [f"(declare-const {name} Real)" for name in unknowns]
    assertions = [f"(assert {formula})" for formula in formulas]
    return "\n".join([*declarations, *assertions])
