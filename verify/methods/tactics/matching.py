"""Meanings for the variables of a lemma, under which its terms are terms of the goal.

Meanings are compared by their normal forms, and the factors of a product in any order, so names and order play no part.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice, product

from verify.claims.elaboration import elaborate
from verify.claims.statement import Statement
from verify.claims.vocabulary import COLS, ROWS
from verify.kernel.monomials import Poly
from verify.kernel.normal import Normaliser, blocks
from verify.kernel.signature import signature_of
from verify.language import tree
from verify.language.tree import ONE, Expr, Index, Template, call, node
from verify.methods.tactics import terms

MAX_FACTORS = 5
MAX_MATCHES = 480
#: The lemma's index of each sum around a part -> the goal's.
Around = Mapping[Index, Index]


@dataclass(frozen=True)
class Match:
    meanings: Mapping[str, Template] = field(default_factory=dict)
    #: The set that each of the lemma's stands for, as far as the terms show.
    domains: Mapping[str, str] = field(default_factory=dict)
    #: The terms that were found.
    found: tuple[Expr, ...] = ()

    @property
    def sets(self) -> dict[str, str]:
        rows = self.domains.get(ROWS, ROWS)
        return {ROWS: rows, COLS: self.domains.get(COLS, rows)}


def slots(domains: Iterable[str]) -> tuple[Index, ...]:
    """The indices of an array that a match gives."""
    return tuple(Index(f"i{number}", domain) for number, domain in enumerate(domains, 10))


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
    def __init__(self, normal: Callable[[Expr], Poly], targets: Sequence[Expr]) -> None:
        self.normal, self.targets, self._form = normal, targets, cache(self._form_of)

    @staticmethod
    def in_claim(statement: Statement, targets: Sequence[Expr]) -> "Matcher":
        """For terms as a claim has them, where the round and the point go without saying."""
        normal = Normaliser(signature_of(statement.setting))
        return Matcher(lambda expr: normal(elaborate(statement.vocabulary, expr)), targets)

    def extended(self, matches: Iterable[Match], pattern: Expr) -> list[Match]:
        """Each way to find this term too."""
        found = (
            new
            for match in matches
            for target in self.targets
            if (pattern.op, pattern.name) == (target.op, target.name) and target not in match.found
            for new in self._term(pattern, target, replace(match, found=(*match.found, target)))
        )
        return list({self.key(match): match for match in islice(found, MAX_MATCHES)}.values())

    def key(self, match: Match) -> object:
        forms = ((name, self._form(meaning.body)) for name, meaning in match.meanings.items())
        return frozenset(match.domains.items()), frozenset(forms)

    def _form_of(self, expr: Expr) -> object:
        loose = sorted(index for index in expr.free if index.domain == "actions")
        return tuple(frozenset(self.normal(tree.rename(expr, block)).items()) for block in blocks(loose))

    def _term(self, pattern: Expr, target: Expr, match: Match) -> Iterator[Match]:
        if target.is_bind("sum"):  # what does not vary stands before the sum
            factors = [factor for factor in factors_of(target.args[0]) if set(target.indices) & set(factor.free)]
            target = replace(target, args=(terms.multiplied(factors), *target.args[1:]))
        for indices in dict.fromkeys([target.indices, target.indices[::-1]]):
            yield from self._part(pattern, replace(target, indices=indices), {}, match)

    def _part(self, pattern: Expr, value: Expr, around: Around, match: Match) -> Iterator[Match]:
        if _is_variable(pattern):
            yield from self._variable(pattern, value, around, match)
        elif _is_settled(pattern, match):
            yield from [match] if self._form(tree.substitute(pattern, match.meanings)) == self._form(value) else []
        elif pattern.op == "+" and pattern.args[0].op == "num":
            yield from self._part(pattern.args[1], _less(value, pattern.args[0]), around, match)
        elif len(patterns := factors_of(pattern)) > 1:
            yield from self._product(patterns, factors_of(value), around, match)
        elif pattern.is_call("exp") and not value.is_call("exp"):
            yield from self._product([pattern], factors_of(value), around, match) if _are_exponentials(value) else ()
        elif _outline(pattern) == _outline(value):
            yield from self._operands(pattern, value, around, match)

    def _variable(self, pattern: Expr, value: Expr, around: Around, match: Match) -> Iterator[Match]:
        own = [around[index] for index in pattern.indices if index in around]
        if len(set(own)) == len(pattern.indices) and set(value.free) & set(around.values()) <= set(own):
            places = slots(index.domain for index in own)
            meaning = Template(places, Template(tuple(own), value).at(places))
            earlier = match.meanings.get(pattern.name, meaning)
            if earlier is meaning or self._form(earlier.body) == self._form(meaning.body):
                yield replace(match, meanings={**match.meanings, pattern.name: earlier})

    def _operands(self, pattern: Expr, value: Expr, around: Around, match: Match) -> Iterator[Match]:
        pairs = list(zip(pattern.indices, value.indices, strict=True))
        if pattern.op == "bind":
            domains = dict(match.domains)
            if any(domains.setdefault(old.domain, new.domain) != new.domain for old, new in pairs):
                return
            around, match = {**around, **dict(pairs)}, replace(match, domains=domains)
        elif any(around.get(old, old) != new for old, new in pairs):
            return
        is_symmetric = pattern.op == "+" or pattern.is_call("min", "max")
        for args in dict.fromkeys([value.args, value.args[::-1] if is_symmetric else value.args]):
            yield from self._each(pattern.args, args, around, match)

    def _each(self, patterns: Sequence[Expr], values: Sequence[Expr], around: Around, match: Match) -> list[Match]:
        matches = [match]
        for pattern, value in zip(patterns, values, strict=True):
            matches = [new for old in matches for new in self._part(pattern, value, around, old)]
        return matches

    def _product(self, patterns: list[Expr], factors: list[Expr], around: Around, match: Match) -> Iterator[Match]:
        """Each way to share out the factors. Those that leave no pattern with 1 come first."""
        if len(factors) > MAX_FACTORS:
            return
        choices = [[k for k, pattern in enumerate(patterns) if _may_take(pattern, factor)] for factor in factors]
        for owners in sorted(product(*choices), key=lambda owners: -len(set(owners))):
            values = []
            for k, pattern in enumerate(patterns):
                values.append(_joined(pattern, [f for f, owner in zip(factors, owners, strict=True) if owner == k]))
            if all(values):
                yield from self._each(patterns, list(filter(None, values)), around, match)


def _less(value: Expr, number: Expr) -> Expr:
    if value.op == "+" and number in value.args:
        first, second = value.args
        return second if first == number else first
    return node("-", value, number)


def _is_variable(pattern: Expr) -> bool:
    return pattern.op == "name" and pattern.name.startswith(".")


def _is_settled(pattern: Expr, match: Match) -> bool:
    """Whether it is made of numbers, and of single variables that have their meanings."""
    return all(not part.indices and (part.op != "name" or part.name in match.meanings) for part in pattern.walk())


def _outline(expr: Expr) -> object:
    return expr.op, expr.name, len(expr.args), len(expr.indices)


def _exponent(factor: Expr) -> Expr | None:
    inner = terms.denominator_of(factor)
    if inner and inner.is_call("exp"):
        return node("neg", inner.args[0])
    return factor.args[0] if factor.is_call("exp") else None


def _are_exponentials(value: Expr) -> bool:
    return all(map(_exponent, factors_of(value)))


def _may_take(pattern: Expr, factor: Expr) -> bool:
    if pattern.is_call("exp"):
        return _exponent(factor) is not None
    return _is_variable(pattern) or (pattern.op, pattern.name) == (factor.op, factor.name)


def _joined(pattern: Expr, share: list[Expr]) -> Expr | None:
    """The product of these factors, in the pattern's form."""
    if _is_variable(pattern):
        return terms.multiplied(share)
    if pattern.is_call("exp") and share:
        return call("exp", tree.total(filter(None, map(_exponent, share))))
    if terms.denominator_of(pattern) and len(share) > 1:
        return terms.reciprocal(terms.multiplied([factor.args[1] for factor in share]))
    return share[0] if len(share) == 1 else None
