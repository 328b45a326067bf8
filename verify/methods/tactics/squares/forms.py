"""What the search does with the kernel's normal forms: it closes sums, opens them, and writes them as trees again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain, count, product
from math import gcd, lcm

from verify.algebra.polynomials import combine, constant, times
from verify.claims.vocabulary import COLS
from verify.kernel import functions
from verify.kernel.monomials import DELTA, DUMMY, MAX_PRODUCTS, SIGN, Component, Monomial, Poly, indices_of
from verify.kernel.normal import Normaliser
from verify.kernel.signature import Signature
from verify.language import tree
from verify.language.tree import Expr, Index, node
from verify.methods.tactics.products import over
from verify.methods.tactics.squares.budget import SquaresBudget

#: A longer sum is written in brackets of this many terms, which keeps its tree shallow.
MAX_CHAIN = 30
#: The products of two terms that one normal form may take. No program would hold a larger one.
MAX_EXPANSION = 80_000


def is_dummy(index: Index) -> bool:
    return index.name.startswith(DUMMY)


def dummies(component: Component) -> list[Index]:
    return sorted(set(filter(is_dummy, indices_of(component))))


def free_indices(monomials: Iterable[Monomial]) -> list[Index]:
    found = {index for monomial in monomials for part in monomial for index in indices_of(part)}
    return sorted(index for index in found if not is_dummy(index))


def symbols(monomials: Iterable[Monomial]) -> set[str]:
    return {name for monomial in monomials for part in monomial for name, _ in part}


def single(monomial: Monomial) -> Poly:
    return {monomial: Fraction(1)}


def content(poly: Poly) -> Fraction:
    """The positive number by which to divide, for whole coefficients with no common factor."""
    values = poly.values()
    return Fraction(gcd(*(value.numerator for value in values)) or 1, lcm(*(value.denominator for value in values)))


def new_indices(domains: Iterable[str], taken: Iterable[Index]) -> tuple[Index, ...]:
    """Indices with the usual letters."""
    used, found = {index.name for index in taken}, []
    for domain in domains:
        letters = "kl" if domain == COLS else "ij"
        names = (f"{letter}{number or ''}" for number in count() for letter in letters)
        found.append(Index(next(name for name in names if name not in used), domain))
        used.add(found[-1].name)
    return tuple(found)


def added(terms: Sequence[Expr]) -> Expr:
    if len(terms) <= MAX_CHAIN:
        return tree.total(terms)
    return added([tree.total(terms[k : k + MAX_CHAIN]) for k in range(0, len(terms), MAX_CHAIN)])


class Forms:
    """It has a normaliser of its own, so that a search uses up none of the kernel's limit on work."""

    def __init__(self, signature: Signature, budget: SquaresBudget) -> None:
        self.normal, self.budget = Normaliser(signature), budget
        self.algebra = self.normal.algebra
        self._named: dict[str, Expr] = {}
        self._closed: dict[tuple[Monomial, tuple[Index, ...]], Poly] = {}
        self._opened: dict[tuple[Component, tuple[Index | None, ...]], Poly] = {}

    def named(self, expr: Expr) -> Poly:
        """A new symbol for an expression with no indices."""
        name = f"~{len(self._named):03}"
        self._named[name] = expr
        return self.algebra.factor(name)

    def of(self, expr: Expr) -> Poly:
        self.algebra.work = start = MAX_PRODUCTS - MAX_EXPANSION
        poly = self.normal(expr)
        self.budget.spend(10 * (self.algebra.work - start))
        self.algebra.work = 0
        return poly

    def closed(self, monomial: Monomial, indices: tuple[Index, ...]) -> Poly:
        """The normal form of the sum of a sorted product over these indices."""
        key = monomial, indices
        if key not in self._closed:
            self.budget.spend(20 + 70 * len(indices) ** 1.5)
            self.algebra.work = 0
            poly = self.algebra.renamed(single(monomial), {})
            for index in indices:
                poly = self.algebra.summed(poly, index)
            self._closed[key] = poly
        return self._closed[key]

    def summed(self, poly: Poly, indices: tuple[Index, ...]) -> Poly:
        self.budget.spend(8 * len(poly))
        return combine((scale, self.closed(monomial, indices)) for monomial, scale in poly.items())

    def opened(self, component: Component, places: tuple[Index | None, ...]) -> Poly:
        """With free indices for some of its dummies, in their order. None leaves a dummy summed over."""
        if not any(places):
            return single((component,))
        if (component, places) not in self._opened:
            self.budget.spend(60 * len(component))
            names = {}
            for dummy, place in zip(dummies(component), places, strict=True):
                names[dummy] = place or Index(f"${dummy.name[1:]}", dummy.domain)
            poly = constant(1)
            for name, slots in component:
                poly = times(poly, self.algebra.factor(name, *(names.get(slot, slot) for slot in slots)))
            summed = tuple(index for index, place in zip(names.values(), places, strict=True) if place is None)
            self._opened[component, places] = self.summed(poly, summed)
        return self._opened[component, places]

    def quotients(
        self, monomial: Monomial, term: Monomial, parameters: tuple[Index, ...], outer: Sequence[Index]
    ) -> Iterator[tuple[tuple[Index, ...], dict[Index, Index], Monomial]]:
        """Each way to write the monomial, but for its sign, as a sum of term * rest.

        A way is the indices of that sum, the places of the term's parameters, and the rest.
        """
        if not parameters:
            if (rest := over(monomial, term)) is not None:
                yield (), {}, rest
            return
        if not symbols([term]) <= symbols([monomial]):
            return
        spots = [(k, dummy) for k, part in enumerate(monomial) for dummy in dummies(part)]
        spots += [(-1, index) for index in outer]
        for chosen in product(*([spot for spot in spots if spot[1].domain == own.domain] for own in parameters)):
            self.budget.spend(60)
            inner = [spot for spot in dict.fromkeys(chosen) if spot[0] >= 0]
            indices = new_indices((dummy.domain for _, dummy in inner), outer)
            names = dict(zip(inner, indices, strict=True))
            places = {own: names.get(spot, spot[1]) for own, spot in zip(parameters, chosen, strict=True)}
            pieces = [
                self.opened(part, tuple(names.get((k, dummy)) for dummy in dummies(part)))
                for k, part in enumerate(monomial)
            ]
            whole = tuple(sorted(part for piece in pieces for own in piece for part in own))
            for divisor in self.algebra.renamed(single(term), places):
                if (rest := over(whole, divisor)) is not None:
                    yield indices, places, rest

    # Trees

    def meaning(self, name: str, indices: tuple[Index, ...]) -> Expr:
        """A symbol as a number in the language of claims."""
        if name in self._named:
            return self._named[name]
        if name == DELTA:
            return tree.call("indicator", Expr("same", indices=indices))
        if name == SIGN:
            orders = (tree.call("indicator", Expr("before", indices=pair)) for pair in (indices, indices[::-1]))
            return node("-", *orders)
        meaning = self.normal.meaning(name, indices)
        if meaning.is_call("reciprocal"):
            return node("/", tree.ONE, meaning.args[0])
        if meaning.is_call("root"):
            return node("^", meaning.args[0], tree.num(1 / meaning.args[1].value))
        return tree.call("indicator", meaning) if functions.is_formula(self.normal.signature, meaning) else meaning

    def expression(self, poly: Poly, taken: Sequence[Index] = ()) -> Expr:
        """`taken` are indices whose names no sum in it should use."""
        taken = [*taken, *free_indices(poly)]
        terms = sorted(poly.items(), key=lambda term: term[1] < 0)
        chains = []
        for start in range(0, len(terms), MAX_CHAIN):
            result = None
            for monomial, scale in terms[start : start + MAX_CHAIN]:
                parts = [self._component(part, taken) for part in monomial]
                term = tree.product(tree.num(abs(scale)), *_powers(parts))
                if result is None:
                    result = term if scale > 0 else node("neg", term)
                else:
                    result = node("+" if scale > 0 else "-", result, term)
            chains.append(result or tree.ZERO)
        return added(chains)

    def _component(self, component: Component, taken: Sequence[Index]) -> Expr:
        bound = new_indices((dummy.domain for dummy in dummies(component)), taken)
        names: Mapping[Index, Index] = dict(zip(dummies(component), bound, strict=True))
        factors = [self.meaning(name, tuple(names.get(slot, slot) for slot in slots)) for name, slots in component]
        return tree.bind("sum", bound, tree.product(*_powers(factors)))


def _powers(factors: Iterable[Expr]) -> list[Expr]:
    return [factor if power == 1 else node("^", factor, tree.num(power)) for factor, power in Counter(factors).items()]


def merged(*monomials: Monomial) -> Monomial:
    return tuple(sorted(chain(*monomials)))
