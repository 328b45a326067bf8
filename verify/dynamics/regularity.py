"""Whether a rule's formulas have a value and a derivative everywhere, as far as their form shows it."""

from collections.abc import Iterable, Mapping
from enum import IntEnum

from verify.dynamics.assignments import ACTIONS, RELATIONS, SIZES, Assignment
from verify.dynamics.unrolling import names_in
from verify.language.tree import COMPARISONS, CONNECTIVES, ZERO, Expr, node

#: Names whose values the sizes of the game decide.
_STRUCTURE = {"mates", "is_row", "size"}


class Sign(IntEnum):
    UNKNOWN = 0
    NOT_NEGATIVE = 1
    POSITIVE = 2


def has_kink(expr: Expr) -> bool:
    """Whether it compares, or takes abs, min or max of, anything but the structure of the game."""
    for part in expr.walk():
        branches = part.op in COMPARISONS or (part.op in ("call", "bind") and part.name in ("abs", "min", "max"))
        if branches and not names_in(part) <= _STRUCTURE:
            return True
    return False


def may_spare_a_sign(expr: Expr) -> bool:
    """Whether it may keep its value where a base, a denominator or the argument of a log reaches 0: a power may, and so
    may a term that a condition leaves out.
    """
    for part in expr.walk():
        is_root = part.op == "^" and part.args[1].value.denominator > 1
        if is_root or part.is_call("power") or (part.op == "bind" and len(part.args) > 1):
            return True
    return False


def always_defined(assignments: Iterable[Assignment], on_simplex: bool) -> bool:
    """Whether every denominator is a non-zero number or positive, and so is whatever stands under a root or a log."""
    signs = dict.fromkeys(("eps", "size"), Sign.POSITIVE) | dict.fromkeys(("t", "mates", "is_row"), Sign.NOT_NEGATIVE)
    if on_simplex:
        signs["z"] = signs["played"] = Sign.NOT_NEGATIVE
    for target, _, value in assignments:
        if not all(_has_value(part, signs) for part in value.walk()):
            return False
        signs[target] = _sign(value, signs)
    return True


def _has_value(expr: Expr, signs: Mapping[str, Sign]) -> bool:
    """Given that its arguments have one."""
    if expr.op == "/":
        denominator = expr.args[1]
        return bool(denominator.value) if denominator.op == "num" else _sign(denominator, signs) == Sign.POSITIVE
    if expr.is_call("power"):
        base, exponent = expr.args
        is_safe_factor = (base.op == "num" and base.value != 0) or _sign(exponent, signs) != Sign.UNKNOWN
        return _sign(base, signs) == Sign.POSITIVE or (_is_whole(exponent) and is_safe_factor)
    is_whole_power = expr.op == "^" and expr.args[1].value.denominator == 1 and expr.args[1].value > 0
    if expr.is_call("log") or (expr.op == "^" and not is_whole_power):
        return _sign(expr.args[0], signs) == Sign.POSITIVE
    return not (expr.is_bind("min", "max") and len(expr.args) > 1)  # no index may meet the condition


def _is_whole(expr: Expr) -> bool:
    if expr.op in ("+", "-", "*", "neg"):
        return all(map(_is_whole, expr.args))
    if expr.op == "name":
        return expr.name == "t" or expr.name in _STRUCTURE
    return expr.value.denominator == 1 if expr.op == "num" else expr in SIZES.values()


def _counts_mates(expr: Expr) -> bool:
    """sum(mates[a,b] for b in actions), which counts a itself."""
    if not expr.is_bind("sum") or len(expr.args) > 1 or any(index.domain != ACTIONS for index in expr.indices):
        return False
    (body,) = expr.args
    return body.op == "name" and body.name == "mates" and bool(set(body.indices) & set(expr.indices))


def _sign(expr: Expr, signs: Mapping[str, Sign]) -> Sign:
    if expr.op == "num":
        return Sign.POSITIVE if expr.value > 0 else Sign.NOT_NEGATIVE if expr.value == 0 else Sign.UNKNOWN
    if expr.op == "name":
        return signs.get(expr.name, Sign.UNKNOWN)
    if expr.is_call("exp"):
        return Sign.POSITIVE
    if expr.is_call("log") and expr.args[0].op == "num" and expr.args[0].value > 1:
        return Sign.POSITIVE
    if expr.is_call("power"):
        return _sign(expr.args[0], signs)
    if expr.op in (*COMPARISONS, *CONNECTIVES, *RELATIONS):
        return Sign.NOT_NEGATIVE
    if expr.is_call("abs"):
        return Sign.NOT_NEGATIVE
    inner = [_sign(arg, signs) for arg in expr.args]
    if expr.is_call("max", "min"):
        return max(inner) if expr.name == "max" else min(inner)
    if _counts_mates(expr):
        return Sign.POSITIVE
    if expr.op == "+" and inner[0] >= Sign.NOT_NEGATIVE and expr.args[1] == node("==", expr.args[0], ZERO):
        return Sign.POSITIVE  # f + (f == 0), the way to write "f, or 1 where f is 0"
    if expr.op == "+":
        return Sign.UNKNOWN if Sign.UNKNOWN in inner else max(inner)
    if expr.op in ("*", "/", "bind"):  # no index set is empty
        return min(inner)
    if expr.op == "^":
        return max(inner[0], Sign.NOT_NEGATIVE) if expr.args[1].value % 2 == 0 else inner[0]
    return Sign.UNKNOWN
