"""The conditions under which an expression has a value."""

from functools import lru_cache

from verify.language.tree import (
    ONE,
    TRUE,
    ZERO,
    Expr,
    Index,
    bind,
    call,
    conjunction,
    implication,
    name,
    node,
    rename,
)

#: The names whose values are among 0, 1, 2, ...
_COUNTS = ("t", "n", "m", "size")


def is_count(expr: Expr) -> bool:
    """Whether the value is among 0, 1, 2, ... on its face."""
    if expr.op == "num":
        return expr.value.denominator == 1 and expr.value >= 0
    if expr.op == "name":
        return expr.name in _COUNTS
    if expr.op in ("+", "*", "^") or expr.is_call("min", "max", "power"):
        return all(map(is_count, expr.args))
    return expr.is_call("indicator") or (expr.is_bind("sum") and is_count(expr.args[0]))


def whole(expr: Expr) -> Expr:
    """The formula that the value is an integer."""
    if is_count(expr) or (expr.op == "num" and expr.value.denominator == 1):
        return TRUE
    closed = expr.op in ("+", "-", "*", "neg") or expr.is_call("min", "max", "abs")
    if closed and all(whole(arg) == TRUE for arg in expr.args):
        return TRUE
    return call("whole", expr)


def inhabited(binder: Expr) -> Expr:
    """The formula that some index meets the condition of a binder."""
    condition = conjunction(binder.args[1:])
    pair = condition.args[0] if condition.op == "not" else condition
    bound = len(set(pair.indices) & set(binder.indices))
    # Every index set has at least two members.
    unequal = condition.op == "not" and pair.op == "same" and len(set(pair.indices)) == 2 and bound >= 1
    if condition == TRUE or unequal or (pair.op == "before" and bound == 2):
        return TRUE
    return bind("any", binder.indices, condition)


def _is_gram(entry: Expr, i: Index, j: Index) -> bool:
    """Whether the entry is a sum of f[i] * f[j], and so symmetric on its face."""
    match entry:
        case Expr("bind", (Expr("*", (left, right)),), "sum", indices) if not {i, j} & set(indices):
            return j not in left.free and rename(left, {i: j}) == right
    return False


def _power_has_value(base: Expr, exponent: Expr) -> Expr:
    """An integer exponent means repeated multiplication, so only another one needs a base that is not negative."""
    if is_count(exponent):
        return TRUE
    no_pole = node("or", node("!=", base, ZERO), node(">=", exponent, ZERO))
    if whole(exponent) == TRUE:
        return no_pole
    return conjunction([node("or", node(">=", base, ZERO), whole(exponent)), no_pole])


def finite(mean: Expr) -> Expr:
    """The formula that E(f) is finite. A probability always is."""
    (integrand,) = mean.args
    return TRUE if integrand.is_call("indicator") else call("integrable", integrand)


@lru_cache(maxsize=4096)
def defined(expr: Expr) -> Expr:
    """The formula that no denominator is 0, and no root, logarithm, extreme, eigenvalue, mean, limit or radius lacks a
    value.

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
        case "power", (a, b):
            own = _power_has_value(a, b)
        case "radius", ():
            own = name("bounded")
        case "eigenvalue", (Expr(args=(entry,), indices=(i, j)),) if not _is_gram(entry, i, j):
            # Only a symmetric matrix is sure to have real ones.
            own = bind("all", (i, j), node("==", entry, rename(entry, {i: j, j: i})))
        case "E", (_,):
            return conjunction([_almost_surely(*inner), finite(expr)])
        case "integrable", (_,):
            return _almost_surely(*inner)
        case "next" | "first", (_,):
            return _throughout(expr.name, *inner)
        case "total", (_,) if inner != [TRUE]:  # a proof shows the first way, and a witness the second
            lapses = call("total", call("indicator", node("not", *inner)))
            return node("or", call("always", *inner), node("==", lapses, ZERO))
        case "at", (_,) if inner != [TRUE]:
            return Expr("call", tuple(inner), "at", expr.indices)
        case "predictable", (_,):
            return _throughout("always", *inner)
        case "everywhere", (_,):
            return _throughout("everywhere", *inner)
        case "limit", (a,):
            return conjunction([_throughout("always", *inner), call("converges", a)])
        case "always" | "infinitely_often" | "converges", (_,):
            return _throughout("always", *inner)
    return conjunction([*inner, own])


def _throughout(operator: str, formula: Expr) -> Expr:
    return TRUE if formula == TRUE else call(operator, formula)


def _almost_surely(formula: Expr) -> Expr:
    """A proof shows the first way, and a witness the second."""
    if formula == TRUE:
        return TRUE
    return node("or", call("everywhere", formula), node("==", call("E", call("indicator", formula)), ONE))


def has_value(expr: Expr) -> Expr:
    """A formula that is true wherever the expression has a value, and has none elsewhere."""
    return node("==", node("*", ZERO, expr), ZERO)


def asks_for_value(formula: Expr) -> bool:
    """Whether `has_value` made it."""
    is_product = formula.op == "==" and formula.args[0].op == "*"
    return is_product and formula == has_value(formula.args[0].args[1])
