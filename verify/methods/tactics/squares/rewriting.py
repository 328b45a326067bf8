"""Equations that remove a symbol from a problem: definitions, sums of probabilities, and denominators."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from verify.algebra.polynomials import combine, constant, times
from verify.kernel.monomials import DELTA, SIGN, SIZES, Monomial, Poly
from verify.language.tree import ROUNDS, Index
from verify.methods.tactics.squares.forms import Forms, dummies, single, symbols
from verify.methods.tactics.squares.premises import Premise


class Multiple(NamedTuple):
    """The sum over the indices of equation * factor, which is 0."""

    indices: tuple[Index, ...]
    equation: Premise
    factor: Poly


class Rewriting:
    def __init__(self, forms: Forms, outer: Sequence[Index]) -> None:
        self.forms, self.outer = forms, outer
        #: Each equation, with the term that it replaces.
        self.rules: list[tuple[Monomial, Premise]] = []

    def adopt(self, equation: Premise) -> bool:
        """Makes it a rule, if it gives a symbol in terms of others or the sum of an array as 1."""
        heads = [term for term in equation.poly if self._is_defined(term, equation)]
        if not heads:
            return False
        self.rules.append((max(heads, key=self._lateness), equation))
        return True

    def _is_defined(self, term: Monomial, equation: Premise) -> bool:
        if len(term) != 1 or len(term[0]) != 1 or any(term == head for head, _ in self.rules):
            return False
        (name, slots), rest = term[0][0], equation.poly.keys() - {term}
        if dummies(term[0]):
            return len(slots) == 1 and rest == {()} and equation.poly[()] == -equation.poly[term]
        if name in (DELTA, SIGN, *SIZES.values()) or sorted(slots) != sorted(equation.parameters):
            return False
        reached = symbols(rest)
        for _ in self.rules:
            for head, rule in self.rules:
                if not dummies(head[0]) and head[0][0][0] in reached:
                    reached |= symbols(rule.poly)
        return name not in reached and not equation.law_of

    def _lateness(self, term: Monomial) -> tuple[int, Monomial]:
        """The next round is given in terms of this one."""
        meaning = self.forms.meaning(*term[0][0])
        return max((index.ahead for index in meaning.indices if index.domain == ROUNDS), default=0), term

    def reduced(self, poly: Poly) -> tuple[Poly, list[Multiple]]:
        """What is left, and the multiples of the equations that were taken away."""
        multiples: list[Multiple] = []
        while True:
            before = len(multiples)
            for head, rule in self.rules:
                taken = []
                for monomial, scale in poly.items():
                    for indices, places, rest in self.forms.quotients(monomial, head, rule.parameters, self.outer):
                        equation = rule.at(self.forms, places)
                        product = self.forms.summed(times(equation.poly, single(rest)), indices)
                        if monomial in product:
                            multiples.append(Multiple(indices, equation, {rest: scale / product[monomial]}))
                            taken.append((-scale / product[monomial], product))
                            break
                poly = combine([(1, poly), *taken])
            if len(multiples) == before:
                return poly, multiples


def cleared(forms: Forms, poly: Poly, inverse: Premise, denominator: Poly, power: int) -> tuple[Poly, Multiple]:
    """denominator^power * poly, as a form without the reciprocal plus a multiple of reciprocal * denominator - 1."""
    reciprocal = ((inverse.law_of, ()),)
    one = times(single((reciprocal,)), denominator)
    by_degree: dict[int, Poly] = {}
    for monomial, scale in poly.items():
        rest = tuple(part for part in monomial if part != reciprocal)
        by_degree.setdefault(len(monomial) - len(rest), {})[rest] = scale
    parts: list[tuple[int | Fraction, Poly]] = []
    factor: list[tuple[int | Fraction, Poly]] = []
    for degree, part in by_degree.items():
        for _ in range(power - degree):
            forms.budget.spend(10 * len(part) * len(denominator))
            part = times(part, denominator)
        parts.append((1, part))
        geometric = constant(1)
        for _ in range(degree):
            forms.budget.spend(10 * len(part) * len(geometric))
            factor.append((1, times(part, geometric)))
            geometric = times(geometric, one)
    return forms.summed(combine(parts), ()), Multiple((), inverse, combine(factor))
