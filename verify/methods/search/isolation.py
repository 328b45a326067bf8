"""Bounds on one name, read off the hypotheses, so that samples can be put between them and on them.

The bounds only steer the search. A factor of unknown sign is taken as positive, and a wrong guess wastes a sample.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from verify.language import tree
from verify.language.tree import COMPARISONS, ONE, ZERO, Expr, Index, Template, call, node, num

LOWER, EQUAL, UPPER = -1, 0, 1
_SIDES = {"<": UPPER, "<=": UPPER, "==": EQUAL, ">=": LOWER, ">": LOWER}
_OPPOSITES = dict(zip(COMPARISONS, (">=", ">", "!=", "==", "<", "<="), strict=True))


class IsolatedBound(NamedTuple):
    side: int
    expr: Expr
    #: The indices of the bounded array, which are the only free ones in `expr`.
    indices: tuple[Index, ...] = ()


def negation(formula: Expr) -> Expr:
    return Expr(_OPPOSITES[formula.op], formula.args) if formula.op in COMPARISONS else node("not", formula)


def _atoms(formula: Expr) -> Iterator[Expr]:
    if formula.op == "and" or formula.is_bind("all") or formula.is_call("always"):
        for arg in formula.args:
            yield from _atoms(arg)
    elif formula.op == "not" and formula.args[0].op in COMPARISONS:
        yield from _atoms(negation(formula.args[0]))
    elif formula.op in _SIDES:
        yield formula


def _sign(expr: Expr) -> int:
    if expr.op in ("*", "/"):
        return _sign(expr.args[0]) * _sign(expr.args[1])
    return -_sign(expr.args[0]) if expr.op == "neg" else -1 if (tree.constant(expr) or 0) < 0 else 1


def _solved(left: Expr, side: int, right: Expr, name: str, holds: Callable[[Expr], bool]) -> Iterator[IsolatedBound]:
    """From `left <= right` (or another side), where only `left` holds the name, by undoing its outermost operation."""
    if left.op == "name":
        if left.name == name and len(set(left.indices)) == len(left.indices) and not any(i.fixed for i in left.indices):
            extra = [index for index in right.free if not index.fixed and index not in left.indices]
            yield IsolatedBound(side, tree.bind("min" if side == UPPER else "max", extra, right), left.indices)
        return
    operation, steps = left.name or left.op, []
    if (operation, side) in (("max", UPPER), ("min", LOWER)):
        steps = [(arg, side, right) for arg in (left.args[:1] if left.op == "bind" else left.args)]
    elif sum(map(holds, left.args)) == 1 and left.op != "bind":
        first = holds(left.args[0])
        inner, other = (left.args[0], left.args[-1]) if first else left.args[::-1][:2]
        match operation:
            case "+":
                steps = [(inner, side, node("-", right, other))]
            case "-":
                steps = [(inner, side, node("+", right, other)) if first else (inner, -side, node("-", other, right))]
            case "*":
                steps = [(inner, side * _sign(other), node("/", right, other))]
            case "/" if first:
                steps = [(inner, side * _sign(other), node("*", right, other))]
            case "/":
                steps = [(inner, -side, node("/", other, right))]
            case "first":
                steps = [(inner, side, right)]
            case "neg":
                steps = [(inner, -side, node("neg", right))]
            case "exp" | "log":
                steps = [(inner, side, call("log" if operation == "exp" else "exp", right))]
            case "abs":
                steps = [(inner, side, right)] + [(inner, LOWER, node("neg", right))] * (side == UPPER)
            case "^" if other.value:
                root = node("^", right, num(1 / other.value))
                even = other.value > 0 and other.value % 2 == 0
                steps = [(call("abs", inner) if even else inner, side * _sign(other), root)]
    for step in steps:
        yield from _solved(*step, name, holds)


def _degree(expr: Expr, name: str, holds: Callable[[Expr], bool]) -> Fraction:
    """The degree in a name, where anything but a polynomial counts as 2."""
    if not holds(expr) or (expr.op == "name" and expr.name == name):
        return Fraction(holds(expr))
    degrees = [_degree(arg, name, holds) for arg in expr.args]
    if expr.op in ("+", "-", "neg") or (expr.is_bind("sum") and len(degrees) == 1):
        return max(degrees)
    return sum(degrees, Fraction(0)) if expr.op == "*" or (expr.op == "/" and not degrees[1]) else Fraction(2)


def bounds(formula: Expr, name: str, holds: Callable[[Expr], bool]) -> Iterator[IsolatedBound]:
    """`holds` says whether an expression depends on the name."""
    for atom in _atoms(formula):
        left, right = atom.args
        side, found = _SIDES[atom.op], []
        if holds(left) != holds(right):
            found = list(_solved(*((left, side, right) if holds(left) else (right, -side, left)), name, holds))
        difference = node("-", left, right)
        is_number = all(not part.indices for part in atom.walk() if part.op == "name" and part.name == name)
        if not found and not atom.free and is_number and _degree(difference, name, holds) == 1:
            at_0, at_1 = (tree.substitute(difference, {name: Template((), value)}) for value in (ZERO, ONE))
            root, slope = node("/", at_0, node("-", at_0, at_1)), node("-", at_1, at_0)
            found = [IsolatedBound(EQUAL, root)] if side == EQUAL else list(_by_slope(root, slope, side))
        yield from found


def totals(formula: Expr, name: str, holds: Callable[[Expr], bool]) -> Iterator[Expr]:
    """The differences of the sides of each single equation that is affine in an array."""
    for atom in _atoms(formula):
        if atom.op == "==" and not atom.free and _degree(difference := node("-", *atom.args), name, holds) == 1:
            yield difference


def _by_slope(root: Expr, slope: Expr, side: int) -> Iterator[IsolatedBound]:
    """The root bounds from one side or the other; on the wrong one it is divided by 0, and so ignored."""
    for sign, op in ((1, ">"), (-1, "<")):
        yield IsolatedBound(side * sign, node("/", root, call("indicator", node(op, slope, ZERO))))


def as_implication(formula: Expr) -> Expr:
    """Nearly every sample meets `a != b or c`. Only those with a == b bear on it, so that becomes a premise."""

    def alternatives(part: Expr) -> list[Expr]:
        if part.op == "not" and part.args[0].op == "and":
            return [tree.node("not", inner) for inner in tree.conjuncts(part.args[0])]
        return [inner for arg in part.args for inner in alternatives(arg)] if part.op == "or" else [part]

    def is_unequal(part: Expr) -> bool:
        return part.op == "!=" or (part.op == "not" and part.args[0].op == "==")

    if formula.is_bind("all"):
        return formula.map(as_implication)
    parts = alternatives(formula)
    kept = [part for part in parts if not is_unequal(part)] or parts[-1:]
    premises = [part.args[0] if part.op == "not" else tree.node("==", *part.args) for part in parts if part not in kept]
    if not premises:
        return formula
    return tree.node("implies", tree.conjunction(premises), tree.node("or", *kept) if kept[1:] else kept[0])
