"""A formula that a search built, as a person would type it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import count, permutations

from verify.claims.elaboration import elaborate
from verify.claims.statement import Statement
from verify.kernel import signature
from verify.kernel.normal import Normaliser, over_sets
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import COMPARISONS, ONE, ZERO, Expr, Index, Template, node
from verify.methods.tactics import derived
from verify.methods.tactics.display import as_written

_LETTERS = {"rows": "ij", "cols": "kl", "actions": "abe", "players": "ij"}


def _summands(expr: Expr, sign: int = 1) -> Iterator[tuple[int, Expr]]:
    if expr.op in ("+", "-"):
        yield from _summands(expr.args[0], sign)
        yield from _summands(expr.args[1], sign if expr.op == "+" else -sign)
    elif expr.op == "neg":
        yield from _summands(expr.args[0], -sign)
    else:
        yield sign, expr


def _factors(expr: Expr, side: int = 1) -> Iterator[tuple[Expr, int]]:
    """Each with its exponent. A denominator is taken apart only as far as the normal form takes it."""
    if expr.op == "*" or (expr.op == "/" and side > 0):
        yield from _factors(expr.args[0], side)
        yield from _factors(expr.args[1], side if expr.op == "*" else -1)
    elif expr.op == "neg" and side > 0:
        yield from ((tree.num(-1), 1), *_factors(expr.args[0]))
    elif expr.op == "^" and expr.args[1].value.denominator == 1 and expr.args[1].value > 0:
        yield expr.args[0], side * int(expr.args[1].value)
    else:
        yield expr, side


def _term(expr: Expr) -> tuple[Fraction, Expr]:
    """A number, and the other factors with the short ones first."""
    scale, top, bottom = Fraction(1), Counter[Expr](), Counter[Expr]()
    for factor, power in _factors(expr.map(tidied) if expr.op in ("*", "/") else _inside(expr)):
        if factor.op == "num" and (factor.value or power > 0):
            scale *= factor.value**power
        else:
            (top if power > 0 else bottom)[factor] += abs(power)

    def product(number: int, powers: Counter[Expr]) -> Expr:
        ordered = sorted(powers, key=lambda factor: (bool(factor.args), bool(over_sets(factor.free))))
        return tree.product(
            tree.num(number), *(f if powers[f] == 1 else node("^", f, tree.num(powers[f])) for f in ordered)
        )

    above, below = product(abs(scale.numerator), top), product(scale.denominator, bottom)
    return scale, above if below == ONE else node("/", above, below)


def _joined(parts: list[tuple[Fraction, Expr]]) -> Expr:
    """What is added comes before what is taken away."""
    numbers = [part for part in parts if tree.constant(part[1]) == abs(part[0])]
    if len(numbers) > 1:
        number = sum((sign for sign, _ in numbers), Fraction(0))
        parts = [*(part for part in parts if part not in numbers), _term(tree.num(number))]
    ordered = sorted((part for part in parts if part[0]), key=lambda part: part[0] < 0)
    if not ordered:
        return ZERO
    total = ordered[0][1] if ordered[0][0] > 0 else _negated(ordered[0][1])
    for sign, term in ordered[1:]:
        total = node("+" if sign > 0 else "-", total, term)
    return total


def _negated(term: Expr) -> Expr:
    return replace(term, args=(_negated(term.args[0]), term.args[1])) if term.op in ("*", "/") else node("neg", term)


def _signed_terms(expr: Expr) -> list[tuple[Fraction, Expr]]:
    parts = []
    for sign, summand in _summands(expr):
        scale, term = _term(summand)
        if term.op in ("+", "-"):  # all that stood before a bracket was 1 or -1
            parts += [(sign * scale * inner, part) for inner, part in _signed_terms(term)]
        else:
            parts.append((sign * scale, term))
    return parts


def _inside(expr: Expr) -> Expr:
    expr = expr.map(tidied)
    if expr.is_bind("sum") and expr.args == (ONE,):
        return tree.product(*(tree.name(signature.SIZE_OF[index.domain]) for index in expr.indices))
    return ZERO if expr == tree.call("log", ONE) else ONE if expr == tree.call("exp", ZERO) else expr


def tidied(expr: Expr) -> Expr:
    """With no factor 1 and no term 0, powers for equal factors, and no difference where two sides can be compared."""
    if expr.op in COMPARISONS and expr.args[1] == ZERO and expr.op != "!=":
        parts = _signed_terms(expr.args[0])
        sides = [_joined([(abs(sign), term) for sign, term in parts if sign * side > 0]) for side in (1, -1)]
        return node(expr.op, *sides)
    if expr.op in ("+", "-", "*", "/", "neg"):
        return _joined(_signed_terms(expr))
    return _inside(expr)


class Legible:
    def __init__(self, statement: Statement, normal: Normaliser) -> None:
        self.statement, self.normal = statement, normal
        self._sets = statement.reader().sets
        self._folded = cache(self._with_names)

    def set_of(self, domain: str) -> str:
        """The name under which the claim knows this set."""
        return domain if domain in self._sets else next(name for name, own in self._sets.items() if own == domain)

    def plain(self, expr: Expr) -> Expr:
        """Tidied, and with names for what they stand for."""
        tidy = tidied(self._with_totals(expr))
        is_same = any(index.domain == "actions" for index in expr.free) or not self.normal.difference(tidy, expr)
        return self.statement.vocabulary.abbreviated(as_written(self._folded(tidy if is_same else expr)))

    def _with_totals(self, expr: Expr) -> Expr:
        """A sum such as that of a player's probabilities gives way to its value."""
        if (
            expr.is_bind("sum")
            and all(index.domain != "actions" for index in expr.free)
            and self.normal(expr).keys() == {()}
        ):
            return tree.num(self.normal(expr)[()])
        return expr.map(self._with_totals)

    def texts(self, formula: Expr, meanings: Mapping[str, Template]) -> tuple[str, dict[str, str], tuple[str, ...]]:
        """`show`, `where` and `each` for a step."""
        loose = [*derived.loose(formula)]
        loose += [i for own in meanings.values() for i in derived.loose(own.body) if i not in own.parameters]
        free: dict[Index, Index] = {}
        for index in over_sets(dict.fromkeys(loose)):
            free[index] = self._letter(index, free)
        where = {}
        for name, (parameters, body) in meanings.items():
            scope = dict(free)
            for index in parameters:
                scope[index] = self._letter(index, scope)
            where[to_text(tree.name(name, *(scope[index] for index in parameters)))] = self._text(body, scope)
        return self._text(formula, free), where, tuple(f"{index.name} in {index.domain}" for index in free.values())

    def _text(self, expr: Expr, scope: dict[Index, Index]) -> str:
        return to_text(self._spelt(self.plain(expr), scope))

    def _letter(self, index: Index, scope: Mapping[Index, Index]) -> Index:
        domain, taken = self.set_of(index.domain), {each.name for each in scope.values()} | self.statement.own.keys()
        letters = (f"{letter}{number or ''}" for number in count() for letter in _LETTERS[domain])
        return Index(next(letter for letter in letters if letter not in taken), domain)

    def _spelt(self, expr: Expr, scope: Mapping[Index, Index]) -> Expr:
        """With letters for the indices, and the names that a user of this class of games has."""
        if expr.op == "bind":
            scope = dict(scope)
            for index in over_sets(expr.indices):
                scope[index] = self._letter(index, scope)
        expr = replace(
            expr.map(lambda arg: self._spelt(arg, scope)), indices=tuple(scope.get(i, i) for i in expr.indices)
        )
        if expr.op == "^" and expr.args[1].value == Fraction(1, 2):
            return tree.call("sqrt", expr.args[0])
        if expr.op == "name" and "players" in self._sets and expr.name in ("x", "x_star"):
            return replace(expr, name=expr.name.replace("x", "z"))
        return expr

    @cached_property
    def _definitions(self) -> list[tuple[str, Template]]:
        statement, vocabulary = self.statement, self.statement.vocabulary
        found = [(name, own) for name, own in statement.own.items() if own.body.args]
        for name in vocabulary.reach(*statement.formulas):
            quantity = vocabulary[name]
            if (
                quantity.entry.about
                and quantity.definition
                and len(quantity.parameters) == 1
                and name not in statement.own
            ):
                found.append((name, Template(quantity.parameters, tree.name(name, *quantity.parameters))))
        numbers = [(name, own) for name, own in found if own.body.op not in (*COMPARISONS, *tree.CONNECTIVES)]
        return [(name, Template(own.parameters, elaborate(vocabulary, own.body))) for name, own in numbers]

    def _with_names(self, expr: Expr) -> Expr:
        free = [index for index in over_sets(expr.free) if not index.fixed]
        is_number = (
            expr.op in ("+", "-", "*", "/", "^") or expr.is_bind("sum", "min", "max") or expr.is_call("exp", "log")
        )
        if not is_number or tree.constant(expr) is not None or any(index.domain == "actions" for index in free):
            return expr.map(self._folded)
        for name, definition in self._definitions:
            for order in permutations(free) if len(free) == len(definition.parameters) <= 3 else ():
                fits = all(map(signature.fits, order, (own.domain for own in definition.parameters)))
                if fits and not self.normal.difference(expr, definition.at(order)):
                    return tree.name(name, *order)
        return expr.map(self._folded)
