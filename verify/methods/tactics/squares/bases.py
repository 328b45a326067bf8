"""The blocks of a program: for which sums and factors a square is sought, and in which terms.

A block stands for the sum over some indices of g * (b' Q b). The factor g is a product of premises at those indices.
The terms b are products of pieces of the problem's own sums, whose degrees let g b^2 be a term of the goal.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations, product
from typing import NamedTuple

from verify.algebra.polynomials import combine, constant, times
from verify.kernel.monomials import DELTA, SIGN, SIZES, Component, Monomial, Poly
from verify.language import tree
from verify.language.tree import Expr, Index, node
from verify.methods.tactics.products import over
from verify.methods.tactics.squares.forms import dummies, free_indices, merged, new_indices, single, symbols
from verify.methods.tactics.squares.premises import Premise
from verify.methods.tactics.squares.problem import Grade, Problem
from verify.methods.tactics.symmetry import permuted

MAX_PRODUCTS = 4000
MAX_FACTORS = 300
MAX_SWITCHES = 2
MAX_BASIS = 60

#: The set of an index, and the array of probabilities that weighs it, if any.
Kind = tuple[str, str]
Swap = dict[Index, Index]


class Level(NamedTuple):
    """How large a program may be."""

    #: The most indices that a square is summed over.
    indices: int
    #: By how much the degree may pass that of the goal and the premises.
    excess: int
    #: Whether a square may be summed over three or more indices that no two factors of a term of the goal share.
    loose: bool = False
    #: Whether the degree is that in each symbol alone, which suits a product of factors in one variable, or a box.
    each: bool = False


class Block(NamedTuple):
    indices: tuple[Index, ...]
    #: The premises whose product is g.
    factors: tuple[Premise, ...]
    poly: Poly
    basis: list[Poly]


class TooMany(Exception):
    """The level needs more terms than a program may have."""


class Bases:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.forms = problem, problem.forms
        self._shapes: dict[tuple[Kind, ...], _Shape] = {}

    def degree(self, level: Level) -> int:
        if level.each:
            return sum(self.limits(level))
        return max(map(self.problem.top_degree, self.problem.polys)) + level.excess

    def limits(self, level: Level) -> Grade:
        """The greatest power of each symbol, if the level has such limits."""
        powers = zip(*map(self.problem.top_powers, self.problem.polys), strict=True) if level.each else ()
        return tuple(max(own) + level.excess for own in powers)

    def blocks(self, level: Level) -> list[Block]:
        found: list[Block] = []
        for kinds in self._kinds(level):
            if kinds not in self._shapes:
                self._shapes[kinds] = _Shape(self.problem, kinds)
            distinct = level.excess > 0 or bool(self.problem.outer)
            found += self._shapes[kinds].blocks(self.degree(level), self.limits(level), distinct)
        return found

    def _kinds(self, level: Level) -> list[tuple[Kind, ...]]:
        """Any two kinds of index that the problem sums over, and more if one term of the goal has them all."""
        problem, kinds, terms = self.problem, set(), set()
        for poly in problem.polys:
            for monomial in poly:
                own = [found for part in monomial for found in self._indices(part)]
                kinds |= {kind for kind, _ in own}
                if poly is problem.goal:
                    terms.add(tuple(sorted(kind for kind, shared in own if shared or level.loose)))
        kinds |= {(domain, "") for domain, size in SIZES.items() if size in symbols(problem.goal)}
        found = set()
        for count in range(level.indices + 1):
            if count <= 2:
                found |= set(combinations_with_replacement(sorted(kinds), count))
            else:
                found |= {chosen for term in terms for chosen in combinations(term, count)}
        return sorted(found, key=lambda chosen: (len(chosen), chosen))

    def _indices(self, component: Component) -> Iterator[tuple[Kind, bool]]:
        """The kinds that each dummy can have, and whether two other factors share it."""
        for dummy in dummies(component):
            holders = [name for name, slots in component for slot in slots if slot == dummy]
            weights = [name for name in holders if name in self.problem.weights]
            for weight in dict.fromkeys(weights if len(weights) == 1 else [*weights, ""]):
                yield (dummy.domain, weight), len(holders) - bool(weight) > 1


class _Shape:
    """The blocks that are summed over indices of these kinds."""

    def __init__(self, problem: Problem, kinds: tuple[Kind, ...]) -> None:
        self.problem, self.forms = problem, problem.forms
        self.indices = new_indices((domain for domain, _ in kinds), problem.outer)
        self.places = (*self.indices, *problem.outer)
        self.kinds = dict(zip(self.indices, kinds, strict=True))
        weights = [(index, problem.weights[name]) for index, (_, name) in self.kinds.items() if name]
        self.weights = tuple(weight.at(self.forms, {weight.parameters[0]: index}) for index, weight in weights)
        self.orders = [
            dict(zip(self.indices, order, strict=True))
            for order in permutations(self.indices)
            if [self.kinds[index] for index in order] == list(kinds)
        ]
        self.leading = [problem.leading(equation) for equation in self._instances(problem.equations)]
        self.pieces = self._pieces()
        #: For each degree so far, the products of pieces, each with the position of its last piece.
        self._products: list[list[tuple[Monomial, int, Grade]]] = [[((), 0, problem.grade(()))]]

    def _instances(self, premises: Sequence[Premise]) -> list[Premise]:
        found: dict[object, Premise] = {}
        for premise in premises:
            choices = [[place for place in self.places if place.domain == own.domain] for own in premise.parameters]
            for chosen in product(*choices):
                if len(chosen) <= 2 or len(set(chosen)) == len(chosen):
                    self.forms.budget.spend(30 * len(premise.poly))
                    instance = premise.at(self.forms, dict(zip(premise.parameters, chosen, strict=True)))
                    found.setdefault(frozenset(instance.poly.items()), instance)
        return [instance for instance in found.values() if instance.poly]

    def _pieces(self) -> list[tuple[Component, int, Grade]]:
        """What the problem's sums fall into when some of their indices are held at these places."""
        problem, found = self.problem, set()
        wholes = [*(part for term in problem.goal for part in term)]
        for premise in self._instances([*problem.inequalities, *problem.equations]):
            wholes += [part for term in premise.poly for part in term]
        for whole in dict.fromkeys(wholes):
            choices = [[None, *(p for p in self.places if p.domain == dummy.domain)] for dummy in dummies(whole)]
            for places in product(*choices):
                held = list(filter(None, places))
                if len(set(held)) == len(held):
                    found |= {part for term in self.forms.opened(whole, places) for part in term}
        pieces = []
        for piece in sorted(found - problem.ones):
            if piece[0][0] not in (DELTA, SIGN) and problem.degree((piece,)) > 0:
                pieces.append((piece, problem.degree((piece,)), problem.grade((piece,))))
        return pieces

    def _of_degree(self, degree: int) -> list[tuple[Monomial, int, Grade]]:
        while len(self._products) <= degree:
            found = []
            for position, (piece, own, grade) in enumerate(self.pieces):
                for monomial, last, other in self._products[-own] if own <= len(self._products) else ():
                    if last <= position:
                        longer = merged(monomial, (piece,))
                        if all(over(longer, leading) is None for leading in self.leading):
                            found.append((longer, position, tuple(a + b for a, b in zip(grade, other, strict=True))))
                if len(found) > MAX_PRODUCTS:
                    break
            self.forms.budget.spend(8 * len(found))
            if len(found) > MAX_PRODUCTS:
                raise TooMany
            self._products.append(found)
        return self._products[degree]

    def blocks(self, degree: int, limits: Grade, distinct: bool) -> Iterator[Block]:
        problem = self.problem
        goal = problem.grade(next(iter(problem.goal), ()))
        for factors, poly in self._factors(degree, limits, distinct):
            own = problem.grade(next(iter(poly)))
            wanted = tuple(a - b for a, b in zip(goal, own, strict=True))
            room = self._room(limits, poly)
            classes: dict[object, list[Monomial]] = {}
            for half in range((degree - problem.top_degree(poly)) // 2, -1, -1):
                self.forms.budget.spend(len(self._of_degree(half)))
                for monomial, _, grade in self._of_degree(half):
                    fits = not limits or all(2 * a <= b for a, b in zip(problem.exponents(monomial), room, strict=True))
                    if fits and all(2 * a == b for a, b in zip(grade, wanted, strict=True)):
                        classes.setdefault(problem.parity(monomial), []).append(monomial)
            for weight in self.weights:
                poly = times(poly, weight.poly)
            for monomials in classes.values():
                for basis in self._by_symmetry(monomials, poly):
                    if len(basis) > MAX_BASIS:
                        raise TooMany
                    yield Block(self.indices, (*self.weights, *factors), poly, basis)

    def _room(self, limits: Grade, factor: Poly) -> Grade:
        """What the factor leaves of each limit."""
        used = self.problem.top_powers(factor) if limits else ()
        return tuple(limit - own for limit, own in zip(limits, used, strict=True))

    def _factors(self, degree: int, limits: Grade, distinct: bool) -> Iterator[tuple[tuple[Premise, ...], Poly]]:
        """Products of different premises, the short ones first. Of those that a renaming relates, one is enough."""
        problem = self.problem
        weighed = [weight.poly for weight in self.weights]
        usable = [premise for premise in self._instances(problem.inequalities) if premise.poly not in weighed]
        usable += self._distinct() if distinct else []
        degrees = [problem.top_degree(premise.poly) for premise in usable]
        powers = [problem.top_powers(premise.poly) for premise in usable]
        position = {frozenset(premise.poly.items()): k for k, premise in enumerate(usable)}
        images = []
        for order in self.orders:
            moved = (self.forms.algebra.renamed(premise.poly, order) for premise in usable)
            images.append([position.get(frozenset(poly.items()), k) for k, poly in enumerate(moved)])
        for permutation in problem.averaged_over:
            images.append([position[frozenset(permuted(premise.poly, permutation).items())] for premise in usable])
        layer: list[tuple[tuple[int, ...], Poly]] = [((), constant(1))]
        count, most = 0, 3 if len(self.indices) < 2 else 2
        while layer and (count := count + len(layer)) <= MAX_FACTORS:
            yield from ((tuple(usable[k] for k in chosen), poly) for chosen, poly in layer)
            longer: list[tuple[tuple[int, ...], Poly]] = []
            for chosen, poly in layer:
                room = self._room(limits, poly)
                for k in range(chosen[-1] + 1 if chosen else 0, len(usable)):
                    wider = (*chosen, k)
                    fits = sum(degrees[k] for k in wider) <= degree and count + len(longer) <= MAX_FACTORS
                    fits &= sum(degrees[k] == 0 for k in wider) <= MAX_SWITCHES
                    fits &= not problem.has_sums or sum(degrees[k] > 0 for k in wider) <= most
                    fits &= all(power <= most_left for power, most_left in zip(powers[k], room, strict=False))
                    if fits and all(wider <= tuple(sorted(image[k] for k in wider)) for image in images):
                        self.forms.budget.spend(10 * len(poly) * len(usable[k].poly))
                        if both := self.forms.summed(times(poly, usable[k].poly), ()):
                            longer.append((wider, both))
            layer = longer

    def _distinct(self) -> list[Premise]:
        """That two indices differ, as a factor of 0 or 1."""
        found = []
        for first, second in combinations(self.places, 2):
            if first in self.indices and first.domain == second.domain:
                quantity = tree.call("indicator", node("not", Expr("same", indices=(first, second))))
                found.append(Premise((), quantity, ">=", self.forms.of(quantity)))
        return found

    def _by_symmetry(self, monomials: list[Monomial], factor: Poly) -> list[list[Poly]]:
        """If a swap of two indices keeps the factor, symmetric and antisymmetric terms are in different squares."""
        renamed, present = self.forms.algebra.renamed, set(monomials)
        if len(self.indices) > 2 and not set(self.indices) <= set(free_indices([*monomials, *factor])):
            return []
        bases = [[single(monomial) for monomial in monomials]]
        swapped: Counter[Index] = Counter()
        for first, second in combinations(self.indices, 2):
            swap = {first: second, second: first}
            if self.kinds[first] != self.kinds[second] or swapped[first] or swapped[second]:
                continue
            self.forms.budget.spend(60 * len(monomials))
            images = {monomial: renamed(single(monomial), swap) for monomial in monomials}
            if renamed(factor, swap) != renamed(factor, {}) or not all(
                own.keys() <= present for own in images.values()
            ):
                continue
            swapped.update(swap.keys())
            bases = [_projected(basis, images, sign) for basis in bases for sign in (-1, 1)]
        return list(filter(None, bases))


def _projected(basis: list[Poly], images: dict[Monomial, Poly], sign: int) -> list[Poly]:
    found: dict[frozenset[Monomial], Poly] = {}
    for poly in basis:
        both = combine([(1, poly), *((sign * scale, images[monomial]) for monomial, scale in poly.items())])
        if both:
            found.setdefault(frozenset(both), combine([(Fraction(1) / both[min(both)], both)]))
    return list(found.values())
