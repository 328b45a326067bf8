"""Changes to formulas as they were written, for print. Indices are told apart by their names alone."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import count

from verify.claims.claim import Definition
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, node


def index_names(expr: Expr) -> list[str]:
    return [index.name for index in expr.indices]


def loose_indices(expr: Expr) -> list[str]:
    """Those that no binder holds."""
    inner = [name for arg in expr.args for name in loose_indices(arg)]
    if expr.op == "bind":
        return [name for name in dict.fromkeys(inner) if name not in index_names(expr)]
    return list(dict.fromkeys([*(index.name for index in expr.indices if not index.fixed), *inner]))


def _words_in(expr: Expr) -> set[str]:
    return {name for part in expr.walk() for name in (part.name, *index_names(part))}


def _rebound(binder: Expr, avoid: set[str]) -> Expr:
    """With other letters for those of its indices that are to be avoided."""
    taken = avoid | _words_in(binder)
    letters = {}
    for name in index_names(binder):
        if name in avoid:
            letters[name] = next(new for k in count(1) if (new := f"{name[0]}{k}") not in taken)
            taken.add(letters[name])
    indices = tuple(index._replace(name=letters.get(index.name, index.name)) for index in binder.indices)
    return replace(binder.map(lambda part: renamed(part, letters)), indices=indices)


def renamed(expr: Expr, names: Mapping[str, str]) -> Expr:
    """An index that stands alone, as in j == k, is written as a name."""
    if expr.op == "name" and not expr.indices and expr.name in names:
        new = names[expr.name]
        return tree.num(int(new)) if new.isdigit() else tree.name(new)
    if expr.op == "bind":
        outer = {old: new for old, new in names.items() if old not in index_names(expr) and old in _words_in(expr)}
        return _rebound(expr, set(outer.values())).map(lambda part: renamed(part, outer))
    indices = tuple(index._replace(name=names.get(index.name, index.name)) for index in expr.indices)
    return replace(expr.map(lambda part: renamed(part, names)), indices=indices)


def applied(definition: Definition, use: Expr) -> Expr:
    """The body, at the indices of this use of its name."""
    return renamed(definition.body, dict(zip(index_names(definition.head), index_names(use), strict=False)))


def substituted(expr: Expr, definitions: Iterable[Definition]) -> Expr:
    """Each of these names is replaced by its meaning, all at once."""
    by_name = {definition.head.name: definition for definition in definitions}

    def visit(part: Expr, bound: frozenset[str]) -> Expr:
        if part.op == "name" and part.name in by_name and (part.indices or part.name not in bound):
            return applied(by_name[part.name], part)
        if part.op == "bind":
            used = (by_name[name] for name in _words_in(part) & by_name.keys())
            loose = {name for head, body in used for name in _outer_words(body) if name not in index_names(head)}
            part = _rebound(part, loose)
            bound |= set(index_names(part))
        return part.map(lambda arg: visit(arg, bound))

    return visit(expr, frozenset())


def _outer_words(expr: Expr) -> set[str]:
    """What a binder around it could capture."""
    bound = {name for part in expr.walk() if part.op == "bind" for name in index_names(part)}
    alone = {part.name for part in expr.walk() if part.op == "name" and not part.indices}
    return {*loose_indices(expr), *(alone - bound)}


def abbreviated(expr: Expr, definitions: Iterable[Definition]) -> Expr:
    """With these names in place of the parts that spell them out."""
    known = [
        definition for definition in definitions if definition.body.args and tree.constant(definition.body) is None
    ]

    def name_for(part: Expr) -> Expr | None:
        for head, body in known:
            if (body.op, body.name) == (part.op, part.name):
                places = dict(zip(loose_indices(body), loose_indices(part), strict=False))
                if places.keys() == set(index_names(head)) and renamed(body, places) == part:
                    return renamed(head, places)
        return None

    def visit(part: Expr) -> Expr:
        if name := name_for(part):
            return name
        shorter = part.map(visit)
        return name_for(shorter) or shorter

    return visit(expr)


def _negated(expr: Expr) -> Expr | None:
    """What it is minus, if it opens with a sign."""
    if expr.op == "neg":
        return expr.args[0]
    if expr.op == "num" and expr.value < 0:
        return tree.num(-expr.value)
    return None


def tidied(expr: Expr) -> Expr:
    """Without the factors 1, terms 0 and double signs that a substitution leaves behind."""
    expr = expr.map(tidied)
    if expr.op == "neg":
        return ZERO if expr.args[0] == ZERO else _negated(expr.args[0]) or expr
    if expr.is_call("abs"):
        return tree.call("abs", _negated(expr.args[0]) or expr.args[0])
    if expr.op in ("+", "-"):
        return _tidied_sum(expr)
    if expr.op in ("*", "/"):
        return _tidied_product(expr)
    if expr.op == "^":
        base, power = expr.args
        if power == ONE or base == ONE or (base == ZERO and power.op == "num" and power.value > 0):
            return base
        if power.op == "num" and power.value % 2 == 0:
            return node("^", _negated(base) or base, power)
    return expr


def _tidied_sum(expr: Expr) -> Expr:
    a, b = expr.args
    if a.op == b.op == "num":
        return tree.num(a.value + b.value if expr.op == "+" else a.value - b.value)
    if b == ZERO:
        return a
    if a == ZERO:
        return b if expr.op == "+" else tidied(node("neg", b))
    positive = _negated(b)
    return node("-" if expr.op == "+" else "+", a, positive) if positive else expr


def _tidied_product(expr: Expr) -> Expr:
    a, b = expr.args
    if _negated(a) or _negated(b):
        size = _tidied_product(node(expr.op, _negated(a) or a, _negated(b) or b))
        return size if _negated(a) and _negated(b) else tidied(node("neg", size))
    if b == ONE or (a == ZERO and b != ZERO):
        return a
    if expr.op == "*" and (a == ONE or b == ZERO):
        return b
    if expr.op == "*" and b.op == "*":
        return node("*", _tidied_product(node("*", a, b.args[0])), b.args[1])
    return expr


def worked_out(expr: Expr, values: Mapping[str, Fraction]) -> Expr:
    """With these values for their names, and the numbers of each product multiplied together."""
    if expr.op == "name" and not expr.indices and expr.name in values:
        return tree.num(values[expr.name])
    expr = expr.map(lambda part: worked_out(part, values))
    if (value := tree.constant(expr)) is not None:
        return tree.num(value)
    if expr.is_call("min", "max") and all(arg.op == "num" for arg in expr.args):
        return tree.num((min if expr.name == "min" else max)(arg.value for arg in expr.args))
    if expr.op not in ("*", "/") or (expr.op == "/" and (expr.args[1].op != "num" or expr.args[1] == ZERO)):
        return expr
    scale, rest = Fraction(1), list[Expr]()
    for factor, divides in _factors(expr):
        if factor.op == "num":
            scale *= 1 / factor.value if divides else factor.value
        else:
            rest.append(factor)
    return tidied(node("/", tree.product(tree.num(scale.numerator), *rest), tree.num(scale.denominator)))


def _factors(expr: Expr) -> list[tuple[Expr, bool]]:
    """Each with whether it divides. Only numbers do."""
    if expr.op == "*":
        return [factor for arg in expr.args for factor in _factors(arg)]
    if expr.op == "/" and expr.args[1].op == "num" and expr.args[1] != ZERO:
        return [*_factors(expr.args[0]), (expr.args[1], True)]
    return [(expr, False)]
