"""Meanings for the variables of a lemma, under which the terms of its key `match` are terms of the goal.

Terms are compared by their normal forms, and the factors of a product in any order, so names and order play no part.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product

from verify.claims.statement import Statement
from verify.claims.vocabulary import COLS, ROWS
from verify.kernel.normal import Normaliser
from verify.language import tree
from verify.language.tree import ONE, Expr, Index, Template, call, node
from verify.methods.tactics.analysis import terms
from verify.methods.tactics.citations import terms_to_match

MAX_FACTORS = 5
MAX_MATCHES = 24
#: The index of each array that a match gives.
_SLOT = "slot'"


@dataclass(frozen=True)
class Match:
    meanings: dict[str, Template] = field(default_factory=dict)
    #: The set that the lemma's rows stand for, if it has arrays.
    domain: str = ""
    #: The terms that were found.
    found: tuple[Expr, ...] = ()

    @property
    def sets(self) -> dict[str, str]:
        return {ROWS: self.domain or ROWS, COLS: self.domain or ROWS}


def factors_of(expr: Expr) -> list[Expr]:
    """A quotient gives reciprocals, a small power equal factors, and a sign the factor -1."""
    match expr.op, expr.args:
        case "*", (a, b):
            return [*factors_of(a), *factors_of(b)]
        case "/", (a, b):
            return [*factors_of(a), *(terms.denominator_of(part) or terms.reciprocal(part) for part in factors_of(b))]
        case "neg", (a,):
            return [tree.num(-1), *factors_of(a)]
        case "^", (a, b) if b.value in (2, 3, 4):
            return factors_of(a) * int(b.value)
    return [] if expr == ONE else [expr]


class Matcher:
    def __init__(self, normal: Normaliser, targets: Sequence[Expr]) -> None:
        self.normal, self.targets = normal, targets

    def matches(self, lemma: Statement) -> list[Match]:
        found = [Match()]
        for pattern in terms_to_match(lemma):
            extended = (
                new
                for match in found
                for target in self.targets
                if target not in match.found
                for new in self._term(pattern, target, match)
            )
            found = list({self._key(match): match for match in islice(extended, 20 * MAX_MATCHES)}.values())
        return found

    def _form(self, meaning: Template) -> object:
        return frozenset(self.normal(meaning.body).items())

    def _key(self, match: Match) -> object:
        return match.domain, frozenset((name, self._form(meaning)) for name, meaning in match.meanings.items())

    def _term(self, pattern: Expr, target: Expr, match: Match) -> Iterator[Match]:
        if pattern.op != target.op or pattern.name != target.name or len(pattern.indices) != len(target.indices):
            return
        match = Match(match.meanings, match.domain, (*match.found, target))
        if pattern.op != "bind":
            yield from self._part(pattern, target, match)
        elif len(target.args) == 1 and match.domain in ("", domain := target.indices[0].domain):
            slot = Index(_SLOT, domain)
            body = Template(target.indices, target.args[0]).at([slot])
            factors = factors_of(body)
            if target.name == "sum":  # what does not vary stands before the sum
                factors = [factor for factor in factors if slot in factor.free]
            yield from self._product(factors_of(pattern.args[0]), factors, Match(match.meanings, domain, match.found))

    def _product(self, patterns: list[Expr], factors: list[Expr], match: Match) -> Iterator[Match]:
        """Each way to share out the factors."""
        if len(factors) > MAX_FACTORS:
            return
        choices = [[k for k, pattern in enumerate(patterns) if _may_take(pattern, factor)] for factor in factors]
        for owners in product(*choices):
            matches = [match]
            for k, pattern in enumerate(patterns):
                share = [factor for factor, owner in zip(factors, owners, strict=True) if owner == k]
                value = _joined(pattern, share)
                matches = [new for old in matches for new in self._part(pattern, value, old)] if value else []
            yield from matches

    def _part(self, pattern: Expr, value: Expr, match: Match) -> Iterator[Match]:
        if pattern.op == "name":
            meaning = Template((Index(_SLOT, match.domain),) if pattern.indices else (), value)
            if self._form(match.meanings.get(pattern.name, meaning)) == self._form(meaning):
                yield Match({pattern.name: meaning, **match.meanings}, match.domain, match.found)
        elif pattern.op == "num":
            yield from [] if self.normal.difference(pattern, value) else [match]
        elif pattern.op == "+" and pattern.args[0].op == "num":
            yield from self._part(pattern.args[1], node("-", value, pattern.args[0]), match)
        elif (pattern.op, pattern.name, len(pattern.args)) == (value.op, value.name, len(value.args)):
            for args in dict.fromkeys([value.args, value.args[::-1] if value.op == "call" else value.args]):
                matches = [match]
                for inner, arg in zip(pattern.args, args, strict=True):
                    matches = [new for old in matches for new in self._part(inner, arg, old)]
                yield from matches


def _exponent(factor: Expr) -> Expr | None:
    inner = terms.denominator_of(factor)
    if inner and inner.is_call("exp"):
        return node("neg", inner.args[0])
    return factor.args[0] if factor.is_call("exp") else None


def _may_take(pattern: Expr, factor: Expr) -> bool:
    if pattern.is_call("exp"):
        return _exponent(factor) is not None
    return pattern.op == "name" or (pattern.op, pattern.name) == (factor.op, factor.name)


def _joined(pattern: Expr, share: list[Expr]) -> Expr | None:
    """The product of these factors, in the pattern's form."""
    if pattern.op == "name":
        return terms.multiplied(share)
    if pattern.is_call("exp") and share:
        return call("exp", tree.total(filter(None, map(_exponent, share))))
    return share[0] if len(share) == 1 else None
