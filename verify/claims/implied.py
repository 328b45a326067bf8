"""What a statement takes to have a value, spelt out as hypotheses.

A condition that plainly follows from the other hypotheses is left out, which keeps the list short. Nothing rests on
that choice: the kernel assumes only what is listed.
"""

from collections.abc import Iterator, Sequence

from verify.claims import definedness
from verify.claims.vocabulary import Vocabulary
from verify.language import tree
from verify.language.tree import TRUE, ZERO, Expr

_POSITIVE_NAMES = ("n", "m", "eps", "delta")
_NEVER_NEGATIVE_NAMES = ("t", "lam", "c", "a_max", "mass")
_PROBABILITIES = ("x_min", "x", "y", "z")


class EvidentSigns:
    """The signs that can be read off some hypotheses with no arithmetic."""

    def __init__(self, vocabulary: Vocabulary, hypotheses: Sequence[Expr]) -> None:
        self.vocabulary = vocabulary
        self.known = [part for formula in hypotheses for part in _asserted(formula)]

    def plain(self, formula: Expr) -> bool:
        if formula in self.known:
            return True
        if formula.op == "or":
            return any(map(self.plain, formula.args))
        if formula.op == "and" or formula.is_bind("all"):
            return all(map(self.plain, formula.args))
        if formula.is_call("always", "everywhere"):
            fixed = [part for part in self.known if not self.vocabulary.varies(part) & {"point", "time"}]
            throughout = [part.args[0] for part in self.known if part.is_call(formula.name)]
            return EvidentSigns(self.vocabulary, [*fixed, *throughout]).plain(formula.args[0])
        if formula.op == "implies":
            return EvidentSigns(self.vocabulary, [*self.known, formula.args[0]]).plain(formula.args[1])
        if formula.op in (">", ">=", "!=") and formula.args[1] == ZERO:
            return self._above_zero(formula.args[0], strictly=formula.op != ">=")
        return False

    def without_plain_premise(self, formula: Expr) -> Expr:
        return formula.args[1] if formula.op == "implies" and self.plain(formula.args[0]) else formula

    def _above_zero(self, expr: Expr, strictly: bool, depth: int = 3) -> bool:
        def inner(part: Expr, strictly: bool = strictly) -> bool:
            return self._above_zero(part, strictly, depth)

        if (value := tree.constant(expr)) is not None:
            return value > 0 if strictly else value >= 0
        if expr.is_call("exp") or _is_one_of(expr, _POSITIVE_NAMES):
            return True
        if not strictly and (expr.is_call("abs", "indicator") or _is_one_of(expr, _NEVER_NEGATIVE_NAMES)):
            return True
        setting = self.vocabulary.setting
        if _is_one_of(expr, _PROBABILITIES) and (setting.is_interior if strictly else setting.rule.is_on_simplex):
            return True
        for small, large, strict in self._orders() if depth else ():
            if large == expr and self._above_zero(small, strictly and not strict, depth - 1):
                return True
        if expr.op in ("*", "/") or expr.is_call("min"):
            return all(map(inner, expr.args))
        if expr.op == "+":
            return all(inner(part, False) for part in expr.args) and any(map(inner, expr.args))
        if expr.is_call("max", "abs"):
            return any(map(inner, expr.args))
        if expr.op == "^" and not strictly and expr.args[1].value % 2 == 0:
            return True
        if expr.op == "^" or expr.is_call("power") or (expr.is_bind("sum") and len(expr.args) == 1):
            return inner(expr.args[0])
        if expr.op == "name" and not expr.indices and (definition := self.vocabulary[expr.name].definition):
            return inner(definition.body)
        return False

    def _orders(self) -> Iterator[tuple[Expr, Expr, bool]]:
        for part in self.known:
            if part.op in ("<", "<="):
                yield part.args[0], part.args[1], part.op == "<"
            elif part.op in (">", ">="):
                yield part.args[1], part.args[0], part.op == ">"


def _is_one_of(expr: Expr, names: Sequence[str]) -> bool:
    return expr.op == "name" and expr.name in names


def _asserted(formula: Expr) -> Iterator[Expr]:
    """The parts that hold whenever the formula does."""
    for part in tree.conjuncts(formula):
        yield part
        if part.is_bind("all"):
            yield from _asserted(part.args[0])


def value_conditions(formula: Expr, signs: EvidentSigns) -> list[Expr]:
    """What a hypothesis needs in order to have a value. Each part of a conjunction holds, so none guards another."""
    conditions = [part for conjunct in tree.conjuncts(formula) for part in _split(definedness.defined(conjunct))]
    return [condition for condition in conditions if not signs.plain(condition)]


def finite_means(formula: Expr) -> list[Expr]:
    """That each mean in a conclusion is finite, in every round that the conclusion speaks of.

    Where the integrand has no value, nothing is assumed. So these exclude no case but for the size of a mean.
    """
    found = []
    if formula.is_call("E") and (finite := definedness.finite(formula)) != TRUE:
        found.append(tree.implication(definedness.defined(finite), finite))
    for arg in formula.args:
        found += finite_means(arg)
    if formula.is_call(*tree.OVER_ALL_ROUNDS, "next", "first"):
        return [_in_its_rounds(formula.name, part) for part in found]
    return [_for_all(formula, part) for part in found] if formula.op == "bind" else found


def _in_its_rounds(operator: str, condition: Expr) -> Expr:
    """No witness can show a condition with a premise for all rounds, so that is kept to the round that is read."""
    if operator in ("next", "first") and any(part.op == "implies" for part in condition.walk()):
        return tree.call(operator, condition)
    return condition if condition.is_call("always") else tree.call("always", condition)


def speaks_of_finite_mean(formula: Expr) -> bool:
    """Whether it has `integrable`, or `has_value` of a mean."""
    questioned = (inner for part in formula.walk() if definedness.asks_for_value(part) for inner in part.walk())
    return any(part.is_call("integrable") for part in formula.walk()) or any(part.is_call("E") for part in questioned)


def _split(formula: Expr) -> Iterator[Expr]:
    """The formula as a conjunction, with the quantifiers moved inside."""
    for part in tree.conjuncts(formula):
        if part.is_bind("all"):
            yield from (_for_all(part, inner) for inner in _split(part.args[0]))
        elif part.is_call("always", "everywhere"):
            yield from (tree.call(part.name, inner) for inner in _split(part.args[0]))
        else:
            yield part


def _for_all(binder: Expr, formula: Expr) -> Expr:
    return tree.bind("all", [index for index in binder.indices if index in formula.free], formula)
