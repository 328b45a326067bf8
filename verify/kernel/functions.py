"""What the kernel knows of each function that is no polynomial. Everything else about them comes from facts."""

from fractions import Fraction

from verify.claims import definedness
from verify.kernel.normal import Normaliser
from verify.kernel.signature import Signature
from verify.language import tree
from verify.language.tree import COMPARISONS, CONNECTIVES, ONE, ZERO, Expr, call, node

#: Equal arguments give these equal values by their laws alone.
FIXED_BY_THEIR_LAWS = ("abs", "min", "max", "reciprocal", "root")
MAX_FACTORS = 8


def is_formula(signature: Signature, expr: Expr) -> bool:
    if expr.op == "name":
        symbol = signature.symbol(expr.name)
        return symbol is not None and symbol.entry.is_formula
    logic = expr.op in (*COMPARISONS, *CONNECTIVES, "same", "before")
    return logic or expr.is_bind("all", "any", "converges") or expr.is_call("whole", "integrable", "predictable")


def laws(normal: Normaliser, value: Expr) -> list[Expr]:
    """Formulas that hold of this value of a function, whatever its arguments are."""
    match value.name if value.op == "call" else "", value.args:
        case "abs", (a,):
            return _greatest(value, [a, node("neg", a)], ">=")
        case "max" | "min", terms:
            return _greatest(value, list(terms), ">=" if value.name == "max" else "<=")
        case "reciprocal", (a,):
            inverse = node("or", node("==", a, ZERO), node("==", node("*", value, a), ONE))
            return [inverse, node("implies", node(">", a, ZERO), node(">", value, ZERO))]
        case "root", (a, degree):
            is_root = node("and", node(">=", value, ZERO), node("==", node("^", value, degree), a))
            return [node("implies", node(">=", a, ZERO), is_root)]
        case "power", (base, exponent):
            return _power(normal, value, base, exponent)
        case "E", (field,) if field.args[0].is_call("indicator"):
            return [node("<=", ZERO, value), node("<=", value, ONE)]
    return []


def _greatest(value: Expr, terms: list[Expr], relation: str) -> list[Expr]:
    bounds = [node(relation, value, term) for term in terms]
    return [*bounds, node("or", *(node("==", value, term) for term in terms))]


def _power(normal: Normaliser, value: Expr, base: Expr, exponent: Expr) -> list[Expr]:
    """An integer exponent means repeated multiplication. With a positive base, any exponent means exp and log."""

    def through_log(positive: Expr) -> Expr:
        return call("exp", node("*", exponent, call("log", positive)))

    positive, negative, whole = node(">", base, ZERO), node("<", base, ZERO), definedness.whole(exponent)
    cases = [
        (positive, node("and", node(">", value, ZERO), node("==", value, through_log(base)))),
        (node("and", node("==", base, ZERO), node(">", exponent, ZERO)), node("==", value, ZERO)),
        (node("==", exponent, ZERO), node("==", value, ONE)),
        (node("and", negative, whole), node("==", call("abs", value), through_log(node("neg", base)))),
    ]
    factors = normal(exponent).get((), Fraction(0))
    if factors.denominator == 1 and 0 < abs(factors) <= MAX_FACTORS:  # a^(b + k) = a^b a^k
        rest = node("-", exponent, tree.num(factors))
        splits = [positive, node("and", negative, whole)]
        if factors > 0:
            splits.append(node("and", whole, node(">=", rest, ZERO)))
        product = node("*", call("power", base, rest), node("^", base, tree.num(factors)))
        cases.append((node("or", *splits), node("==", value, product)))
    return [node("implies", condition, law) for condition, law in cases]
