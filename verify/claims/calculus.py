"""Derivatives in the cumulative payoffs."""

from __future__ import annotations

from verify.claims.lookup import Name, Names
from verify.errors import InputError
from verify.language.printing import to_text
from verify.language.tree import (
    ONE,
    ZERO,
    Expr,
    Index,
    Template,
    bind,
    call,
    fresh,
    name,
    node,
    num,
    product,
    rename,
    total,
)


def derivative(vocabulary: Names, quantity: Name, parameters: tuple[Index, ...]) -> Template:
    """The derivative of a defined quantity in p[last parameter].

    No method looks for a pole inside a name, so this must have a value wherever the quantity has one.
    """
    assert quantity.definition is not None
    return Template(parameters, differentiate(vocabulary, quantity.definition.body, parameters[-1], in_a_name=True))


def _is_share(vocabulary: Names, expr: Expr) -> bool:
    """Whether it is a probability, or a share of the weight. Where one is 0, so is its derivative."""
    return expr.op == "name" and expr.name in ("x", "y", "z", "v") and vocabulary.setting.rule.is_on_simplex


def differentiate(vocabulary: Names, expr: Expr, by: Index, in_a_name: bool = False) -> Expr:
    """d expr / d p[by]. An indicator counts as locally constant."""

    def d(part: Expr) -> Expr:
        if "point" not in vocabulary.varies(part) or part.is_call("indicator"):
            return ZERO
        if part.op == "name" and vocabulary[part.name].entry.is_earlier:
            raise InputError(f"{to_text(part)} has no derivative here: it belongs to the round before")
        if part.op == "name" and part.name == "p":
            return call("indicator", Expr("same", indices=(part.indices[0], by)))
        if part.op == "name" and part.name in ("x", "y") and not vocabulary[part.name].definition:
            return name("H", part.indices[0], by)
        if part.op == "name" and (jacobian := vocabulary[part.name].entry.jacobian):
            return name(jacobian, *part.indices, by)
        if part.op == "name" and (vocabulary[part.name].definition or vocabulary[part.name].entry.initial):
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
            case "^", (a, b) if in_a_name and 0 < b.value < 1 and _is_share(vocabulary, a):
                never_zero = node("+", a, call("indicator", node("==", a, ZERO)))
                return product(b, node("^", never_zero, num(b.value - 1)), d(a))
            case "^", (a, b):
                return product(b, node("^", a, num(b.value - 1)), d(a))
            case "power", (a, b) if "point" not in vocabulary.varies(b):
                return product(b, call("power", a, node("-", b, ONE)), d(a))
            case "power", (a, b):
                return product(part, d(product(b, call("log", a))))
            case "exp", (a,):
                return product(part, d(a))
            case "log", (a,):
                return node("/", d(a), a)
        raise InputError(f"{to_text(part)} has no derivative here")

    return d(expr)
