"""A rule whose choice normalises weights, or exp(c p), as the same rule on log-weights with entropy as its regulariser.

Papers write exponential weights in both ways. In the new form it can be seen that scaling a player's weights changes no
strategy, and a point at which the weights grow together is a fixed one. Wherever it has a value, the new form plays the
same strategies as the old one does from positive weights.
"""

from contextlib import suppress
from dataclasses import fields, replace

from verify.dynamics.assignments import ACTION, ACTIONS, sides_of
from verify.dynamics.local.states import shifts_count_for_nothing
from verify.dynamics.model import Dynamics
from verify.dynamics.regularisers import ENTROPY
from verify.dynamics.rules import Rule
from verify.errors import InputError
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.language.tree import ONE, Expr, call, node

_P = tree.name("p", ACTION)


def _weight(choice: Expr) -> Expr | None:
    """f[a], if the choice is f[a] over the sum of f among the player's actions."""
    if choice.op != "/" or not choice.args[1].is_bind("sum"):
        return None
    weight, total = choice.args
    if len(total.indices) > 1 or len(total.args) > 1 or total.indices[0].domain != ACTIONS:
        return None
    (other,) = total.indices
    of_other = tree.rename(weight, {ACTION: other})
    for mates in (tree.name("mates", ACTION, other), tree.name("mates", other, ACTION)):
        if total.args[0] in (node("*", mates, of_other), node("*", of_other, mates)):
            return weight
    return None


def _is_never_zero(expr: Expr) -> bool:
    if expr.op in ("*", "/", "neg"):
        return all(map(_is_never_zero, expr.args))
    return expr == tree.name("eps") or (expr.op == "num" and expr.value != 0)


def _slope(expr: Expr) -> Expr | None:
    """c, if this is c p[a] for a constant that is not 0."""
    if expr == _P:
        return ONE
    if expr.op == "*" and _is_never_zero(expr.args[0]):
        return (inner := _slope(expr.args[1])) and tree.product(expr.args[0], inner)
    if expr.op in ("*", "/", "neg") and all(map(_is_never_zero, expr.args[1:])):
        return (inner := _slope(expr.args[0])) and node(expr.op, inner, *expr.args[1:])
    return None


def _is_p(expr: Expr) -> bool:
    return expr.op == "name" and expr.name == "p" and bool(expr.indices)


class _Scaled:
    """The new p is c times the old one."""

    def __init__(self, slope: Expr) -> None:
        self.slope = slope

    def old(self, expr: Expr) -> Expr:
        """A formula in the old p, written in the new one."""
        if _is_p(expr):
            return expr if self.slope == ONE else node("/", expr, self.slope)
        return expr.map(self.old)

    def new(self, expr: Expr) -> Expr:
        """The new p, where the old one is this formula."""
        if _is_p(expr):
            return expr
        if expr.op in ("+", "-"):
            return expr.map(self.new)
        if expr.op == "*" and _is_p(expr.args[1]):
            return node("*", self.old(expr.args[0]), expr.args[1])
        return tree.product(self.slope, self.old(expr))

    def rate(self, expr: Expr, p: Expr) -> Expr:
        """That of the new p, where this is the rate of the old one."""
        return self.new(expr)


class OnLogWeights(Rule):
    """Where one of its logarithms has no value, the rule on weights may well have one."""

    needs_every_sign = False


class _Logarithmic:
    """The new p is the logarithm of the old one."""

    def old(self, expr: Expr) -> Expr:
        return call("exp", expr) if _is_p(expr) else expr.map(self.old)

    def new(self, expr: Expr) -> Expr:
        if _is_p(expr):
            return expr
        if expr.op in ("*", "/"):
            return node("+" if expr.op == "*" else "-", *map(self.new, expr.args))
        if expr.op == "^":
            return node("*", self.old(expr.args[1]), self.new(expr.args[0]))
        return self.old(expr.args[0]) if expr.is_call("exp") else call("log", self.old(expr))

    def rate(self, expr: Expr, p: Expr) -> Expr:
        factors = tree.factors(expr)
        if p not in factors:
            return self.old(node("/", expr, p))
        factors.remove(p)
        return self.old(tree.product(*factors))


def _rewritten(text: str, change: _Scaled | _Logarithmic) -> str:
    head, value = map(parse, sides_of(text))
    if head.is_call("rate") and _is_p(head.args[0]):
        return f"{to_text(head)} = {to_text(change.rate(value, head.args[0]))}"
    return f"{to_text(head)} = {to_text(change.new(value) if _is_p(head) else change.old(value))}"


def softmax_form(rule: Dynamics) -> Dynamics | None:
    """None unless the choice is of these kinds, and a shift of the new p is shown to change no later strategy."""
    weight = rule.choice_formula and _weight(rule.choice_formula)
    slope = _slope(weight.args[0]) if weight and weight.is_call("exp") else None
    if weight != _P and slope is None:
        return None
    change = _Logarithmic() if slope is None else _Scaled(slope)
    memory, update, flow = (
        tuple(_rewritten(text, change) for text in texts) for texts in (rule.memory, rule.update, rule.flow)
    )
    new = replace(rule, choice="", regulariser=ENTROPY, memory=memory, update=update, flow=flow)
    if slope is None:
        new = OnLogWeights(**{field.name: getattr(new, field.name) for field in fields(new)})
    with suppress(InputError):  # the new text may pass a limit of size
        new.check()
        return new if shifts_count_for_nothing(new) else None
    return None
