"""A formula of the kernel, written again in the language of claims."""

from verify.claims.elaboration import NOW
from verify.claims.vocabulary import BEFORE
from verify.kernel.normal import over_sets
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import POINTS, ROUNDS, Expr, Index, call, node

_MASS = call("E", call("indicator", node(">=", tree.name("x_min"), tree.name("delta"))))


def shown(formula: Expr) -> str:
    return to_text(as_written(formula))


def as_written(expr: Expr, now: Index = NOW) -> Expr:
    """`now` is the round that goes without saying."""
    rounds = [index for index in expr.indices if index.domain == ROUNDS]
    if expr.op == "name":
        name = tree.name(expr.name, *over_sets(expr.indices))
        return _in_round(rounds[0], now, name) if rounds else name
    if expr.is_call("E", "integrable"):
        mean = call(expr.name, as_written(expr.args[0].args[0], rounds[0]))
        return _in_round(rounds[0], now, tree.name("mass") if mean == _MASS else mean)
    if expr.is_call("predictable"):
        (process,) = expr.args
        return call(expr.name, as_written(process.args[0], process.indices[0]))
    if expr.is_call("total"):
        (terms,) = expr.args
        return _in_round(rounds[0], now, call("total", as_written(terms.args[0], terms.indices[0])))
    if expr.is_bind("all") and expr.indices[0].domain == POINTS:
        return call("everywhere", as_written(expr.args[0], now))
    if expr.op == "bind" and rounds:
        return _over_rounds(expr, now)
    return expr.map(lambda arg: as_written(arg, now))


def _over_rounds(binder: Expr, now: Index) -> Expr:
    (variable,), (body,) = binder.indices, binder.args
    match body:
        case Expr("bind", (Expr("and", (Expr(">=", (_, since)), formula)),), "any", (inner,)) if binder.name == "all":
            if since == tree.name("t", variable) and variable not in formula.free and now not in body.free:
                return call("infinitely_often", as_written(formula, inner))
    if binder.name == "any" or (binder.name == "all" and now in binder.free):
        named = Index(variable.name.replace("'", ""), ROUNDS)
        return tree.bind(binder.name, [named], as_written(tree.rename(body, {variable: named}), now))
    return call("always" if binder.name == "all" else binder.name, as_written(body, variable))


def _in_round(round_: Index, now: Index, expr: Expr) -> Expr:
    if round_ == now:
        return expr
    if round_.ahead:
        earlier = round_._replace(ahead=round_.ahead - 1)
        if expr == tree.name("t"):
            return tree.num(round_.ahead) if round_.fixed else node("+", _in_round(earlier, now, expr), tree.ONE)
        return _in_round(earlier, now, call("next", expr))
    if round_.back:
        later = round_._replace(back=round_.back - 1)
        if expr == tree.name("t"):
            return call("max", node("-", _in_round(later, now, expr), tree.ONE), tree.ZERO)
        before = tree.name(expr.name + BEFORE, *expr.indices) if expr.op == "name" else call("before", expr)
        return _in_round(later, now, before)
    if round_.fixed:
        return tree.ZERO if expr == tree.name("t") else call("first", expr)
    return Expr("call", (expr,), "at", (Index(round_.name.replace("'", ""), ROUNDS),))
