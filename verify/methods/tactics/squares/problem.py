"""A quantity whose sign is sought, with its premises, after the equations that remove a symbol have done so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from flint import fmpz_mat

from verify.kernel.monomials import DELTA, SIGN, SIZES, Component, Monomial, Poly
from verify.language import tree
from verify.language.tree import Expr, Index, node
from verify.methods.tactics.squares.forms import Forms, dummies, free_indices, is_dummy, symbols
from verify.methods.tactics.squares.premises import Evident, Premise, premises
from verify.methods.tactics.squares.rewriting import Multiple, Rewriting, cleared
from verify.methods.tactics.symmetry import Permutation, permuted, symmetries

Grade = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Problem:
    forms: Forms
    #: `multiplier` times the quantity, less the `multiples` and what `rewriting` takes away.
    goal: Poly
    inequalities: tuple[Premise, ...]
    equations: tuple[Premise, ...]
    #: The indices that are free in the goal.
    outer: tuple[Index, ...]
    #: The arrays of probabilities, each with the premise that it is not negative. They weigh the indices of sums.
    weights: dict[str, Premise]
    rewriting: Rewriting
    multiplier: Expr = tree.ONE
    multiples: tuple[Multiple, ...] = ()
    #: With these, the squares need only add up to the goal when they are averaged over them and the identity.
    averaged_over: tuple[Permutation, ...] = ()

    @cached_property
    def polys(self) -> list[Poly]:
        return [self.goal, *(premise.poly for premise in (*self.inequalities, *self.equations))]

    @cached_property
    def components(self) -> list[Component]:
        return sorted({part for poly in self.polys for monomial in poly for part in monomial})

    @cached_property
    def has_sums(self) -> bool:
        return any(map(dummies, self.components))

    @cached_property
    def ones(self) -> frozenset[Component]:
        """The sums that a premise puts at 1."""
        return frozenset(head[0] for head, _ in self.rewriting.rules if dummies(head[0]))

    # Degrees

    @cached_property
    def _degrees(self) -> dict[Component, int]:
        return {}

    def degree(self, monomial: Monomial) -> int:
        """The number of factors, but for indicators, and for one weight on each index that is summed over."""
        for part in monomial:
            if part not in self._degrees:
                weighed = {slots[0] for name, slots in part if name in self.weights and is_dummy(slots[0])}
                self._degrees[part] = sum(not self.is_switch(name) for name, _ in part) - len(weighed)
        return sum(self._degrees[part] for part in monomial)

    def is_switch(self, name: str) -> bool:
        """Whether the symbol is 0 or 1."""
        return name == DELTA or self.forms.algebra.squares.get(name) == name

    def top_degree(self, poly: Poly) -> int:
        return max(map(self.degree, poly), default=0)

    def leading(self, equation: Premise) -> Monomial:
        """The term that the equation gives in terms of its others."""

        def rank(monomial: Monomial) -> tuple[object, ...]:
            own = sum(name == equation.law_of for part in monomial for name, _ in part)
            return self.degree(monomial), own, len(free_indices([monomial])), -len(monomial), monomial

        return max(equation.poly, key=rank)

    # Symmetries

    @cached_property
    def _variables(self) -> list[str]:
        names = symbols([tuple(self.components)]) - {SIGN, *SIZES.values(), *self.weights}
        return sorted(name for name in names if not self.is_switch(name))

    @cached_property
    def _exponents(self) -> dict[Monomial, list[int]]:
        return {}

    def exponents(self, monomial: Monomial) -> list[int]:
        if monomial not in self._exponents:
            names = [name for part in monomial for name, _ in part]
            self._exponents[monomial] = [names.count(name) for name in self._variables]
        return self._exponents[monomial]

    def top_powers(self, poly: Poly) -> Grade:
        return tuple(map(max, zip(*map(self.exponents, [(), *poly]), strict=True)))

    @cached_property
    def _gradings(self) -> list[list[int]]:
        """The ways to give the symbols degrees under which the goal and each premise are homogeneous."""
        differences = {(0,) * len(self._variables)}
        for poly in filter(None, self.polys):
            first, *others = map(self.exponents, poly)
            differences |= {tuple(a - b for a, b in zip(first, other, strict=True)) for other in others}
        if not self._variables:
            return []
        kernel, count = fmpz_mat([list(row) for row in sorted(differences)]).nullspace()
        return [list(map(int, column)) for column in kernel.transpose().tolist()[:count]]

    def grade(self, monomial: Monomial) -> Grade:
        exponents = self.exponents(monomial)
        return tuple(sum(a * b for a, b in zip(grading, exponents, strict=True)) for grading in self._gradings)

    @cached_property
    def scales(self) -> bool:
        """Whether some scaling of the symbols keeps the premises and changes the goal by a factor."""
        return any(self.grade(next(iter(self.goal), ())))

    @cached_property
    def _odd(self) -> list[int]:
        """A basis, over the field of two elements, for the sets of symbols that have an odd power in some term."""
        basis: list[int] = []
        for poly in self.polys:
            if poly is self.goal or len(poly) > 1 or not self.has_sums:
                for monomial in poly:
                    if bits := _reduced(self._bits(monomial), basis):
                        basis.append(bits)
        return basis

    def _bits(self, monomial: Monomial) -> int:
        return sum((power % 2) << place for place, power in enumerate(self.exponents(monomial)))

    @cached_property
    def _pairs_indices(self) -> bool:
        """Whether every index stands in an even number of factors, as in norms and inner products."""
        for part in self.components:
            if any(name != DELTA and self.is_switch(name) for name, _ in part):
                return False
            counts = Counter(slot for name, slots in part if name not in self.weights for slot in slots)
            if any(count % 2 for count in counts.values()):
                return False
        return True

    def parity(self, monomial: Monomial) -> tuple[int, frozenset[Index]]:
        """How it answers the changes of sign that keep the problem. A square needs no terms that answer differently."""
        odd: set[Index] = set()
        for name, slots in (factor for part in monomial for factor in part) if self._pairs_indices else ():
            for slot in slots:
                if name not in self.weights and not is_dummy(slot):
                    odd ^= {slot}
        return _reduced(self._bits(monomial), self._odd), frozenset(odd)

    @property
    def is_unbounded(self) -> bool:
        """Whether the goal has an odd degree in a symbol of which nothing is known, and so takes either sign."""
        bound = symbols(monomial for poly in self.polys[1:] for monomial in poly)
        powers = zip(self._variables, self.top_powers(self.goal), strict=True)
        return any(power % 2 and name not in bound for name, power in powers)

    def homogeneous(self) -> Problem:
        """Without the premises that fix a scale, if the goal has none."""
        kept = replace(self, inequalities=(), equations=())
        if self.scales or not kept.scales:
            return self
        for premise in sorted((*self.inequalities, *self.equations), key=lambda premise: not premise.law_of):
            wider = kept.with_premises([*kept.inequalities, *kept.equations, premise])
            kept = wider if wider.scales else kept
        return kept

    def averaged(self) -> Problem | None:
        """Under the permutations of its variables that keep it, if it has any and is as it was posed."""
        if self.has_sums or self.outer or self.rewriting.rules or self.multiplier != tree.ONE or self.multiples:
            return None
        groups = [[premise.poly for premise in group] for group in (self.inequalities, self.equations)]
        keeping = tuple(
            permutation
            for permutation in symmetries(self.goal)
            if all(permuted(poly, permutation) in group for group in groups for poly in group)
        )
        return replace(self, averaged_over=keeping) if keeping else None

    def with_premises(self, chosen: Sequence[Premise]) -> Problem:
        inequalities = tuple(premise for premise in chosen if premise.relation != "==")
        return replace(self, inequalities=inequalities, equations=tuple(p for p in chosen if p.relation == "=="))


def _reduced(bits: int, basis: Iterable[int]) -> int:
    for vector in basis:
        bits = min(bits, bits ^ vector)
    return bits


def problem(forms: Forms, quantity: Expr, known: Sequence[Expr], evident: Evident, by_cases: bool) -> Problem:
    given = premises(forms, quantity, known, evident, by_cases)
    goal = forms.of(quantity)
    outer = tuple(free_indices([*goal, *(term for p in given if not p.parameters for term in p.poly)]))
    goal, given, multiplier, multiples = _without_denominators(forms, goal, given)
    rewriting = Rewriting(forms, outer)
    given = [premise for premise in given if premise.relation != "==" or not rewriting.adopt(premise)]
    reduced = []
    for premise in given:
        local = Rewriting(forms, (*outer, *premise.parameters))
        local.rules = rewriting.rules
        poly = local.reduced(premise.poly)[0]
        if poly.keys() - {()} or poly.get((), 0) < 0 or (poly and premise.relation == "=="):
            reduced.append(replace(premise, poly=poly))
    weights = _weights(forms, reduced, rewriting)
    bare = Problem(forms, rewriting.reduced(goal)[0], (), (), outer, weights, rewriting, multiplier, multiples)
    return bare.with_premises(reduced)


def _weights(forms: Forms, given: Sequence[Premise], rewriting: Rewriting) -> dict[str, Premise]:
    summing_to_one = {name for name, margin in forms.algebra.margins.items() if margin == 1}
    summing_to_one |= {head[0][0][0] for head, _ in rewriting.rules if dummies(head[0])}
    weights = {}
    for premise in given:
        for name in sorted(summing_to_one) if premise.relation != "==" and len(premise.parameters) == 1 else ():
            if premise.poly == forms.algebra.factor(name, *premise.parameters):
                weights[name] = premise
    return weights


def _without_denominators(
    forms: Forms, goal: Poly, given: list[Premise]
) -> tuple[Poly, list[Premise], Expr, tuple[Multiple, ...]]:
    """Multiplies the goal by each denominator that has no index and stands in no other premise."""
    factors: list[Expr] = []
    multiples: list[Multiple] = []
    for inverse in sorted(given, key=lambda premise: premise.law_of, reverse=True):
        name = inverse.law_of
        if not name or inverse.relation != "==" or inverse.parameters or forms.meaning(name, ()).op != "/":
            continue
        others = [premise for premise in given if premise.law_of != name]
        if any(name in symbols(premise.poly) for premise in others):
            continue
        power = max((monomial.count(((name, ()),)) for monomial in goal), default=0)
        is_positive = len(given) - len(others) > 1
        power += 0 if is_positive else power % 2
        denominator = forms.meaning(name, ()).args[1]
        factor = denominator if power == 1 else node("^", denominator, tree.num(power))
        if power:
            scaled = [own._replace(factor=forms.algebra.times(own.factor, forms.of(factor))) for own in multiples]
            goal, multiple = cleared(forms, goal, inverse, forms.of(denominator), power)
            factors, multiples = [*factors, factor], [*scaled, multiple]
        given = others
    return goal, given, tree.product(*factors), tuple(multiples)
