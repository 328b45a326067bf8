"""Normal forms written as trees again, and the indices that stand for every member of a set."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count

from verify.kernel import functions, theorems
from verify.kernel.monomials import DELTA, DUMMY, SIGN, Component, Factor, Monomial, Poly, indices_of
from verify.kernel.normal import Normaliser, blocks
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ONE, Expr, Index, call, node
from verify.methods.tactics import derived

#: No user can type such a name and no hypothesis holds one, so a theorem holds for all values of those in it.
_VARIABLE = re.compile(r"i'[0-9]+")


def is_variable(index: Index) -> bool:
    return _VARIABLE.fullmatch(index.name) is not None


def variables_of(expr: Expr) -> tuple[Index, ...]:
    return tuple(filter(is_variable, expr.free))


def new_variables(like: Iterable[Index], avoid: Iterable[Index] = ()) -> tuple[Index, ...]:
    """The first variables that are not to be avoided, over the sets of these indices."""
    taken = {index.name for index in avoid}
    names = (name for name in (f"i'{number}" for number in count(1)) if name not in taken)
    return tuple(Index(next(names), index.domain) for index in like)


def standard(expr: Expr) -> Expr:
    """With the first variables in place of its own."""
    variables = variables_of(expr)
    return tree.rename(expr, dict(zip(variables, new_variables(variables), strict=True)))


def closed(theorem: Theorem) -> Theorem:
    return derived.for_all(variables_of(theorem.conclusion), theorem)


def placed(theorem: Theorem, places: Mapping[Index, Index]) -> Theorem:
    """With other indices for some of its variables."""
    variables = variables_of(theorem.conclusion)
    there = tuple(places.get(variable, variable) for variable in variables)
    return theorem if there == variables else theorems.specialise(closed(theorem), there)


def dummies_of(component: Component) -> tuple[Index, ...]:
    return tuple(dict.fromkeys(index for index in indices_of(component) if DUMMY in index.name))


def is_sum(component: Component) -> bool:
    return bool(dummies_of(component))


def opened(component: Component, places: Sequence[Index]) -> list[Factor]:
    """The factors of a sum's term, at these indices."""
    there = dict(zip(dummies_of(component), places, strict=True))
    return [(head, tuple(there.get(slot, slot) for slot in slots)) for head, slots in component]


def balanced(op: str, parts: Sequence[Expr], empty: Expr) -> Expr:
    """A long sum or product as a shallow tree."""
    if len(parts) < 2:
        return parts[0] if parts else empty
    half = len(parts) // 2
    return node(op, balanced(op, parts[:half], empty), balanced(op, parts[half:], empty))


def multiplied(factors: Sequence[Expr]) -> Expr:
    return balanced("*", factors, ONE)


def summand(total: Expr) -> tree.Template:
    """The term of a sum, with its condition as a factor."""
    term = tree.product(total.args[0], *(call("indicator", condition) for condition in total.args[1:]))
    return tree.Template(total.indices, term)


def reciprocal(expr: Expr) -> Expr:
    return node("/", ONE, expr)


def has_exponential(expr: Expr) -> bool:
    return any(part.is_call("exp") for part in expr.walk())


def denominator_of(expr: Expr) -> Expr | None:
    return expr.args[1] if expr.op == "/" and expr.args[0] == ONE else None


class Terms:
    """Each tree that it returns has the normal form from which it was made."""

    def __init__(self, normal: Normaliser) -> None:
        self.normal = normal
        self._components: dict[Component, Expr] = {}

    def factor(self, factor: Factor) -> Expr:
        head, slots = factor
        if head == DELTA:
            return call("indicator", Expr("same", indices=slots))
        if head == SIGN:
            return node("-", *(call("indicator", Expr("before", indices=pair)) for pair in (slots, slots[::-1])))
        meaning = self.normal.meaning(head, slots)
        if meaning.is_call("reciprocal"):
            return reciprocal(meaning.args[0])
        if meaning.is_call("root"):
            return node("^", meaning.args[0], tree.num(1 / meaning.args[1].value))
        return call("indicator", meaning) if functions.is_formula(self.normal.signature, meaning) else meaning

    def component(self, component: Component) -> Expr:
        if component not in self._components:
            variables = new_variables(dummies_of(component), indices_of(component))
            term = multiplied([self.factor(factor) for factor in opened(component, variables)])
            self._components[component] = tree.bind("sum", variables, term)
        return self._components[component]

    def factors(self, monomial: Monomial) -> list[Expr]:
        return [self.component(component) for component in monomial]

    def term(self, monomial: Monomial, scale: Fraction = Fraction(1)) -> Expr:
        return multiplied([*([tree.num(scale)] if scale != 1 else []), *self.factors(monomial)])

    def written(self, poly: Poly) -> Expr:
        return balanced("+", [self.term(monomial, scale) for monomial, scale in sorted(poly.items())], tree.ZERO)

    def plain(self, expr: Expr) -> Expr:
        return self.written(self.normal(expr))

    def atoms(self, expr: Expr) -> Iterator[Expr]:
        """The sums and the values of functions in the normal form, at any depth."""
        for component in dict.fromkeys(component for monomial in self.normal(expr) for component in monomial):
            atom = self.component(component)
            yield atom
            if atom.is_bind("sum", "min", "max"):
                for block in blocks(atom.indices):
                    variables = new_variables(block.values(), atom.free)
                    yield from self.atoms(tree.Template(atom.indices, atom.args[0]).at(variables))
            elif atom.op in ("/", "^") or atom.is_call(*FUNCTIONS):
                for arg in atom.args:
                    yield from self.atoms(arg)

    def equation(self, left: Expr, right: Expr) -> Theorem:
        """For two trees with one normal form."""
        return theorems.normal_form(self.normal, node("==", left, right))


FUNCTIONS = ("exp", "log", "abs", "min", "max", "power")


def common_part(poly: Poly) -> Monomial:
    """The components that every term has."""
    shared = Counter(next(iter(poly), ()))
    for monomial in poly:
        shared &= Counter(monomial)
    return tuple(sorted(shared.elements()))


def without(monomial: Monomial, part: Monomial) -> Monomial:
    return tuple(sorted((Counter(monomial) - Counter(part)).elements()))


def cofactors(whole: Poly, part: Poly) -> list[Poly]:
    """The polynomials, free of sums, by which the whole multiplies each term of the part that is not constant."""
    factors = []
    for term, scale in part.items():
        multiples = [monomial for monomial in whole if not Counter(term) - Counter(monomial)]
        factor = {without(monomial, term): whole[monomial] / scale for monomial in multiples}
        factor = {rest: value for rest, value in factor.items() if not any(map(is_sum, rest))}
        if term and factor and factor not in factors:
            factors.append(factor)
    return factors
