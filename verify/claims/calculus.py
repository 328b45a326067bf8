"""Derivatives in the cumulative payoffs, and the conditions under which an expression has a value."""

from __future__ import annotations

from typing import TYPE_CHECKING

from verify.errors import InputError
from verify.language.printing import to_text
from verify.language.tree import (
    ONE,
    TRUE,
    ZERO,
    Expr,
    Index,
    Template,
    bind,
    call,
    conjunction,
    fresh,
    implication,
    name,
    node,
    num,
    product,
    rename,
    total,
)

if TYPE_CHECKING:
    from verify.claims.vocabulary import Quantity, Vocabulary


def derivative(vocabulary: Vocabulary, quantity: Quantity, parameters: tuple[Index, ...]) -> Template:
    """The derivative of a defined quantity in p[last parameter]."""
    assert quantity.definition is not None
    return Template(parameters, differentiate(vocabulary, quantity.definition.body, parameters[-1]))


def differentiate(vocabulary: Vocabulary, expr: Expr, by: Index) -> Expr:
    """d expr / d p[by]. An indicator counts as locally constant."""

    def d(part: Expr) -> Expr:
        if "point" not in vocabulary.varies(part) or part.is_call("indicator"):
            return ZERO
        if part.op == "name" and part.name == "p":
            return call("indicator", Expr("same", indices=(part.indices[0], by)))
        if part.op == "name" and part.name in ("x", "y"):
            return name("H", part.indices[0], by)
        if part.op == "name" and vocabulary[part.name].definition:
            return name(part.name + "'", *part.indices, by)
        if part.is_bind("sum"):
            moved = {index: fresh(index) if index.name == by.name else index for index in part.indices}
            body, *condition = (rename(arg, moved) for arg in part.args)
            return bind("sum", moved.values(), d(body), *condition)
        match part.name or part.op, part.args:
            case "+", (a, b):
                return total([d(a), d(b)])
            case "-", (a, b):
                return node("-", d(a), d(b))
            case "neg", (a,):
                return node("neg", d(a))
            case "*", (a, b):
                return total([product(d(a), b), product(a, d(b))])
            case "/", (a, b):
                return node("-", node("/", d(a), b), node("/", product(a, d(b)), product(b, b)))
            case "^", (a, b):
                return product(b, node("^", a, num(b.value - 1)), d(a))
            case "exp", (a,):
                return product(part, d(a))
            case "log", (a,):
                return node("/", d(a), a)
        raise InputError(f"{to_text(part)} has no derivative here")

    return d(expr)


def inhabited(binder: Expr) -> Expr:
    """The formula that some index meets the condition of a binder."""
    for condition in binder.args[1:]:
        pair = condition.args[0] if condition.op == "not" else condition
        bound = len(set(pair.indices) & set(binder.indices))
        # Every index set has at least two members.
        unequal = condition.op == "not" and pair.op == "same" and len(set(pair.indices)) == 2 and bound >= 1
        if not unequal and not (pair.op == "before" and bound == 2):
            return bind("any", binder.indices, condition)
    return TRUE


def _is_gram(entry: Expr, i: Index, j: Index) -> bool:
    """Whether the entry is a sum of f[i] * f[j], and so symmetric on its face."""
    match entry:
        case Expr("bind", (Expr("*", (left, right)),), "sum", indices) if not {i, j} & set(indices):
            return j not in left.free and rename(left, {i: j}) == right
    return False


def defined(expr: Expr) -> Expr:
    """The formula that no denominator is 0 and no root, logarithm, minimum, maximum or eigenvalue lacks a value.

    Connectives guard from left to right, so `s > 0 implies 1/s > 0` is always defined.
    """
    inner = [defined(arg) for arg in expr.args]
    if expr.op in ("and", "or", "implies"):
        result = TRUE
        for arg, own in zip(expr.args[::-1], inner[::-1], strict=True):
            result = conjunction([own, implication(node("not", arg) if expr.op == "or" else arg, result)])
        return result
    if expr.op == "bind":
        each = conjunction([*inner[1:], implication(conjunction(expr.args[1:]), inner[0])])
        some = inhabited(expr) if expr.name in ("min", "max") else TRUE
        return conjunction([TRUE if each == TRUE else bind("all", expr.indices, each), some])
    own = TRUE
    match expr.name or expr.op, expr.args:
        case "/", (_, b) if b.op != "num" or b == ZERO:
            own = node("!=", b, ZERO)
        case "log", (a,) if a != ONE:
            own = node(">", a, ZERO)
        case "^", (a, b) if b.value.denominator > 1:
            own = node(">=" if b.value > 0 else ">", a, ZERO)
        case "^", (a, b) if b.value < 0:
            own = node("!=", a, ZERO)
        case "eigenvalue", (Expr(args=(entry,), indices=(i, j)),) if not _is_gram(entry, i, j):
            # Only a symmetric matrix is sure to have real ones.
            own = bind("all", (i, j), node("==", entry, rename(entry, {i: j, j: i})))
        case "everywhere" | "E", (_,) if inner != [TRUE]:
            return call("everywhere", *inner)
        case "limit", (a,):
            return conjunction([TRUE if inner == [TRUE] else call("always", *inner), call("converges", a)])
        case "always" | "infinitely_often" | "converges" | "next" | "first", (_,) if inner != [TRUE]:
            return call("always", *inner)
    return conjunction([*inner, own])
