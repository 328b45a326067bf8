"""A goal as a sum of known bounds, each multiplied by a term that is not negative and summed over some indices.

The multipliers come from matching: a term that the goal or an earlier choice leaves over is a term of a bound times the
multiplier. A linear program then picks among the candidates, and exact arithmetic finds the weights.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from itertools import product

from verify.algebra import effort
from verify.algebra.polynomials import combine, constant
from verify.kernel import theorems
from verify.kernel.monomials import DUMMY, Component, Factor, Monomial, Poly, indices_of
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, Index
from verify.methods.tactics import derived, laws, terms
from verify.methods.tactics.analysis.chain import Link, Links
from verify.methods.tactics.analysis.rewriting import Rewriter
from verify.methods.tactics.analysis.weights import weights
from verify.methods.tactics.signs import summed

GENERATIONS = 4
MAX_CANDIDATES = 1200
#: How many of a bound's positive factors a multiplier may divide away, and how many factors it may have.
MAX_DIVISORS = 2
MAX_DEGREE = 8
#: The units of the claim's effort for trying one term of a bound against one of the goal.
PATTERN_WORK = 8


@dataclass(frozen=True, eq=False)
class Bound:
    """The polynomial compares so with 0, for all values of the variables among its indices."""

    poly: Poly
    relation: str
    variables: tuple[Index, ...]
    #: None for one that is only supposed.
    theorem: Theorem | None
    #: Which multipliers it may take, beyond the rule on their signs.
    admits: Callable[[Expr], bool] | None = None
    #: The comparison before it was simplified.
    origin: Theorem | None = None

    @cached_property
    def patterns(self) -> list["_Pattern"]:
        return [_Pattern(self, monomial, scale > 0) for monomial, scale in self.poly.items()]


@dataclass(frozen=True, eq=False)
class _Pattern:
    """One term of a bound."""

    bound: Bound
    monomial: Monomial
    is_positive: bool


@dataclass(frozen=True, eq=False)
class Candidate:
    """The bound at `places`, times the multiplier, summed over `indices`. That comes to `poly`."""

    bound: Bound
    places: Mapping[Index, Index]
    multiplier: Expr
    indices: tuple[Index, ...]
    poly: Poly
    relation: str


class Combiner:
    def __init__(self, rewriter: Rewriter, spend: Callable[[float], None], links: Links) -> None:
        self._links = links
        self.rewriter, self.writer, self.signs = rewriter, rewriter.writer, rewriter.signs
        self.normal, self.algebra, self._spend = rewriter.normal, rewriter.normal.algebra, spend
        #: For each term, the candidates that a pattern gives it. None stands for the term itself.
        self._made: dict[Monomial, dict[_Pattern | None, list[Candidate]]] = defaultdict(dict)
        self._inverses: dict[Component, Monomial | None] = {}
        self._one = self.bound(rewriter.signs.positive(tree.ONE))

    def bound(self, sign: Theorem | None, origin: Theorem | None = None) -> Bound:
        assert sign
        variables = terms.variables_of(sign.conclusion)
        return Bound(self.normal(laws.left(sign)), laws.relation_of(sign), variables, sign, origin=origin)

    def prove(self, goal: Expr, bounds: Sequence[Bound]) -> Theorem | None:
        """For a goal `a >= 0` or `a > 0`."""
        chosen = self.solve(self.normal(goal.args[0]), goal.op, bounds)
        if chosen is None:
            return None
        signature, total = self.normal.signature, self.signs.not_negative(tree.ZERO)
        assert total
        for candidate, weight in chosen:
            part, so_far = self._theorem(candidate, weight), laws.relation_of(total)
            relation = ">" if ">" in (so_far, laws.relation_of(part)) else ">="
            law = f"a {so_far} 0 and b {laws.relation_of(part)} 0 implies a + b {relation} 0"
            total = laws.infer(signature, law, total, part)
        if laws.relation_of(total) != goal.op:
            total = laws.infer(signature, "a > 0 implies a >= 0", total)
        same = self.rewriter.equal(laws.left(total), goal.args[0])
        return same and laws.carried(total, same)

    def solve(self, goal: Poly, relation: str, bounds: Sequence[Bound]) -> list[tuple[Candidate, Fraction]] | None:
        by_symbol = _by_symbol(bounds)
        given = [bound for bound in (self._one, *bounds) if not bound.variables]
        candidates = {_key(each): each for bound in given for each in self._candidates(bound, {}, constant(1), ())}
        wanted, seen = [(monomial, scale > 0) for monomial, scale in goal.items()], set()
        for _ in range(GENERATIONS):
            new = []
            for monomial, is_positive in wanted:
                if (monomial, is_positive) not in seen and len(candidates) < MAX_CANDIDATES:
                    seen.add((monomial, is_positive))
                    for candidate in self._supplying(monomial, is_positive, by_symbol):
                        new.append(candidates.setdefault(_key(candidate), candidate))
            wanted = [(monomial, scale < 0) for each in new for monomial, scale in each.poly.items()]
            wanted += [
                (monomial, scale > 0) for each in new if each.relation == "==" for monomial, scale in each.poly.items()
            ]
            for monomial, is_positive in wanted:
                for candidate in self._alone(monomial) if is_positive else ():
                    candidates.setdefault(_key(candidate), candidate)
            self._spend(1 + len(candidates) / 100)
            listed = list(candidates.values())
            if (found := weights(goal, relation, [(each.poly, each.relation) for each in listed])) is not None:
                return [(listed[number], weight) for number, weight in found.items()]
            if not new:
                break
        return None

    def brought(self, goal: Poly, equations: Sequence[Bound]) -> Iterator[Poly]:
        """What these equations can put in place of the goal's terms."""
        by_symbol = _by_symbol(equations)
        for monomial in goal:
            yield from (candidate.poly for candidate in self._supplying(monomial, False, by_symbol))

    # Matching

    def _alone(self, monomial: Monomial) -> list[Candidate]:
        """The term itself, if it is not negative."""
        made = self._made[monomial]
        if None not in made:
            made[None] = list(self._candidates(self._one, {}, {monomial: Fraction(1)}, ()))
        return made[None]

    def _supplying(
        self, target: Monomial, is_positive: bool, by_symbol: Mapping[str, list[_Pattern]]
    ) -> Iterator[Candidate]:
        """Candidates that have this term with this sign."""
        yield from self._alone(target) if is_positive else ()
        made, heads = self._made[target], _symbols(target)
        near = dict.fromkeys(pattern for head in heads for pattern in by_symbol.get(head, ()))
        fitting = [pattern for pattern in near if pattern.is_positive == is_positive or pattern.bound.relation == "=="]
        effort.spend(PATTERN_WORK * sum(pattern not in made for pattern in fitting))
        for pattern in fitting:
            if pattern not in made:
                made[pattern] = list(self._matching(pattern.bound, pattern.monomial, target))
            yield from made[pattern]

    def _inverse(self, component: Component) -> Monomial | None:
        """The reciprocal of a positive component, where that is one term."""
        if component not in self._inverses:
            atom = self.writer.component(component)
            inverse = self.normal(terms.denominator_of(atom) or terms.reciprocal(atom))
            is_usable = list(inverse.values()) == [1] and self.signs.positive(atom)
            self._inverses[component] = next(iter(inverse)) if is_usable else None
        return self._inverses[component]

    def _matching(self, bound: Bound, pattern: Monomial, target: Monomial) -> Iterator[Candidate]:
        absent = _absent(pattern, target)
        if len(absent) > MAX_DIVISORS or len(absent) == len(pattern) or not all(map(self._inverse, absent)):
            return
        present = terms.without(pattern, absent) if absent else pattern
        available = _symbols(target)
        if any(times > available[head] for head, times in _symbols(present).items()):
            return
        self._spend(0.005)
        offered, dummies = _offered(target)
        seen = set()
        for binding, used in _embeddings(_wanted(present), [factor for _, factor in offered], {}, ()):
            touched = {offered[position][0] for position in used}
            inner = [factor for k, (number, factor) in enumerate(offered) if number in touched and k not in used]
            consumed = [index for dummy, index in binding.items() if DUMMY in dummy.name]
            places = {variable: index for variable, index in binding.items() if DUMMY not in variable.name}
            bound_here = [index for number in sorted(touched) for index in dummies[number]]
            elsewhere = {*places.values(), *(slot for _, slots in inner for slot in slots)}
            if len(set(consumed) & set(bound_here) - elsewhere) < len(consumed):
                continue
            outer = tuple(part for number, part in enumerate(target) if number not in touched)
            if (key := (tuple(sorted(places.items())), tuple(sorted(inner)), outer)) in seen:
                continue
            seen.add(key)
            indices = tuple(index for index in bound_here if index not in consumed)
            nearby = [*indices, *(index for part in target for index in indices_of(part) if DUMMY not in index.name)]
            unplaced = [variable for variable in bound.variables if variable not in places]
            for chosen in product(*([i for i in dict.fromkeys(nearby) if i.domain == v.domain] for v in unplaced)):
                there = places | dict(zip(unplaced, chosen, strict=True))
                factors = [{outer: Fraction(1)}, *(self.algebra.factor(head, *slots) for head, slots in inner)]
                factors += [self.algebra.renamed({self._inverse(part) or (): Fraction(1)}, there) for part in absent]
                yield from self._candidates(bound, there, self.algebra.times(*factors), indices)

    def _candidates(
        self, bound: Bound, places: Mapping[Index, Index], multiplier: Poly, indices: tuple[Index, ...]
    ) -> Iterator[Candidate]:
        """One, if the multiplier has the sign that the bound needs."""
        if list(multiplier.values()) != [1] or len(monomial := next(iter(multiplier))) > MAX_DEGREE:
            return
        self._spend(0.01)
        written, relation = self.writer.term(monomial), bound.relation
        if bound.admits and (indices or not bound.admits(written)):
            return
        if relation != "==":
            odd = [self.writer.component(part) for part, times in Counter(monomial).items() if times % 2]
            if not all(map(self.signs.not_negative, odd)):
                return
            if relation == ">" and not all(map(self.signs.positive, self.writer.factors(monomial))):
                relation = ">="
        poly = self.algebra.times(multiplier, self.algebra.renamed(bound.poly, places) if places else bound.poly)
        poly = self._cancelled(poly)
        for index in indices:
            poly = self.algebra.summed(poly, index)
        if poly := self._cancelled(poly) if indices else poly:
            yield Candidate(bound, places, written, indices, poly, relation)

    def _cancelled(self, poly: Poly) -> Poly:
        """With each positive component cancelled against its reciprocal."""
        parts = []
        for monomial, scale in poly.items():
            for part in monomial if len(monomial) > 1 else ():
                inverse = self._inverse(part) if terms.denominator_of(self.writer.component(part)) else None
                if inverse and part in monomial and not Counter(inverse) - Counter(monomial):
                    monomial = terms.without(monomial, (part, *inverse))
            parts.append((scale, {monomial: Fraction(1)}))
        return combine(parts)

    def _theorem(self, candidate: Candidate, weight: Fraction) -> Theorem:
        assert candidate.bound.theorem
        signature, own, relation = self.normal.signature, candidate.bound.relation, candidate.relation
        there = terms.placed(candidate.bound.theorem, candidate.places)
        multiplier = tree.node("*", tree.num(weight), candidate.multiplier)
        if own == "==":
            each = laws.infer(signature, "a == 0 implies b * a == 0", there, b=multiplier)
        else:
            sign = self.signs.positive(multiplier) if relation == ">" else self.signs.not_negative(multiplier)
            assert sign
            each = laws.infer(signature, f"a {own} 0 and b {relation} 0 implies b * a {relation} 0", there, sign)
        total = summed(self.normal, candidate.indices, each)
        if candidate.indices and candidate.bound.origin:
            return self._links.mark(
                total, Link(restated=partial(self._between_sums, candidate, candidate.bound.origin))
            )
        return total

    def _between_sums(self, candidate: Candidate, origin: Theorem) -> Theorem:
        """The candidate for a reader: each side of its bound as that was stated, multiplied and summed."""
        there, relation = terms.placed(origin, candidate.places), laws.relation_of(origin)
        if relation == "==":
            each = laws.infer(there.signature, "a == b implies c * a == c * b", there, c=candidate.multiplier)
        else:
            is_strict = candidate.relation == ">"
            sign = self.signs.of(candidate.multiplier, candidate.relation)
            assert sign
            result = relation if is_strict else f"{relation[0]}="
            law = f"a {relation} b and c {candidate.relation} 0 implies c * a {result} c * b"
            each = laws.infer(there.signature, law, there, sign)
        return theorems.termwise("sum", derived.for_all(candidate.indices, each))


def _by_symbol(bounds: Sequence[Bound]) -> dict[str, list[_Pattern]]:
    found = defaultdict(list)
    for bound in bounds:
        for pattern in bound.patterns:
            for head in _symbols(pattern.monomial):
                found[head].append(pattern)
    return found


@lru_cache(maxsize=4096)
def _symbols(monomial: Monomial) -> Counter[str]:
    return Counter(head for component in monomial for head, _ in component)


@lru_cache(maxsize=4096)
def _numbers(monomial: Monomial) -> Counter[Component]:
    """Its components that have no index."""
    return Counter(part for part in monomial if not indices_of(part))


def _absent(pattern: Monomial, target: Monomial) -> Monomial:
    """The components of the pattern that the target cannot supply."""
    heads = _symbols(target)
    absent = [part for part in pattern if any(head not in heads for head, _ in part)]
    available = _numbers(target)
    for part, times in _numbers(pattern).items():
        if part not in absent:
            absent += [part] * (times - available[part])
    return tuple(absent)


@lru_cache(maxsize=4096)
def _wanted(pattern: Monomial) -> list[Factor]:
    """Its factors, with the dummies of different sums kept apart."""
    factors: list[Factor] = []
    for number, part in enumerate(pattern):
        factors += terms.opened(part, [Index(f"{i.name}.{number}", i.domain) for i in terms.dummies_of(part)])
    return factors


@lru_cache(maxsize=4096)
def _offered(target: Monomial) -> tuple[list[tuple[int, Factor]], list[tuple[Index, ...]]]:
    """Its factors, each with the position of its component, and the variables that replace each one's dummies."""
    taken = [index for part in target for index in indices_of(part)]
    factors: list[tuple[int, Factor]] = []
    dummies = []
    for number, part in enumerate(target):
        dummies.append(terms.new_variables(terms.dummies_of(part), taken))
        taken += dummies[-1]
        factors += [(number, factor) for factor in terms.opened(part, dummies[-1])]
    return factors, dummies


def _key(candidate: Candidate) -> object:
    return frozenset(candidate.poly.items()), candidate.relation, candidate.bound.theorem is None


def _embeddings(
    wanted: Sequence[Factor], offered: Sequence[Factor], binding: dict[Index, Index], used: tuple[int, ...]
) -> Iterator[tuple[dict[Index, Index], tuple[int, ...]]]:
    """Each way to find the wanted factors among the offered: values of their variables and dummies, and positions."""
    if not wanted:
        yield binding, used
        return
    (head, slots), tried = wanted[0], set()
    for position, factor in enumerate(offered):
        if factor[0] != head or position in used or factor in tried:
            continue
        tried.add(factor)
        extended = dict(binding)
        for slot, index in zip(slots, factor[1], strict=True):
            is_open = DUMMY in slot.name or terms.is_variable(slot)
            if slot.domain != index.domain or (extended.setdefault(slot, index) if is_open else slot) != index:
                break
        else:
            yield from _embeddings(wanted[1:], offered, extended, (*used, position))
