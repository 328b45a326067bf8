"""Formulas as quantifier-free assertions about real unknowns.

Every assertion made here is true when each unknown has its intended value, so if they contradict the negated goal,
the goal holds. A quantifier gives only instances at the indices in play, or one new index as its witness.
"""

from collections.abc import Hashable, Iterable
from functools import reduce
from itertools import combinations, product
from typing import NamedTuple

from verify.algebra.polynomials import combine, constant, difference, negative, times, unknown
from verify.claims import definedness
from verify.claims.game_class import ACTIONS
from verify.kernel import functions
from verify.kernel.monomials import DELTA, DUMMY, MAX_PRODUCTS, SIGN, Component, Monomial, Poly, TooLarge, indices_of
from verify.kernel.normal import Normaliser, blocks
from verify.kernel.scripts import FALSE, TRUE, Assertion, Real, compared, indicates, joined, truth
from verify.kernel.signature import fits, require
from verify.language import tree
from verify.language.tree import COMPARISONS, MOMENTS, Expr, Index, Template, node, rename

MAX_INSTANCES = 1500
MAX_INDICES = 8
MAX_WITNESSED_MOMENTS = 4


class FunctionValue(NamedTuple):
    """An unknown as the value of a function at some indices."""

    function: Hashable
    indices: tuple[Index, ...]


class Universal(NamedTuple):
    """If `guard` is true, `body` holds for all `indices`. `done` holds the places at which that was asserted."""

    guard: Assertion
    indices: tuple[Index, ...]
    body: Expr
    done: set[tuple[Index, ...]]


class Encoding:
    def __init__(self, normal: Normaliser, moments: Iterable[Index]) -> None:
        self.normal, self.signature = normal, normal.signature
        #: Unknown -> what is known of it.
        self.laws: dict[str, list[Assertion]] = {}
        #: An unknown that stands for a whole polynomial -> that polynomial.
        self.wholes: dict[str, Poly] = {}
        self._links: dict[str, Assertion] = {}
        self.values: dict[str, FunctionValue] = {}
        #: Each minimum or maximum in play.
        self.extremes: dict[str, Expr] = {}
        self._indices: list[Index] = []
        self._moments = list(moments)
        self._over_sets: list[Universal] = []
        #: By their unknowns, the quantifiers over a round or a point that may be true, and those that may be false.
        self._affirmed: dict[str, Universal] = {}
        self._denied: dict[str, Expr] = {}
        self._names: dict[Hashable, str] = {}
        #: Each vector with its greatest monomial, and its value.
        self._basis: list[tuple[Poly, Monomial, Real]] = []
        self._terms: dict[Expr, Real] = {}
        #: An unknown for exp or log -> which, and its argument.
        self._arguments: dict[str, tuple[str, Real]] = {}
        #: Two unknowns -> that they are equal if their indices are. Each fuller stage asks for these again.
        self._congruent: dict[tuple[str, str], Assertion] = {}
        self._orders: dict[tuple[Index, str, Index], Assertion] = {}
        self._closed = False
        self._products = 0

    def _unknown(self, sort: str, key: Hashable = None) -> tuple[str, bool]:
        """The unknown for a key, and whether it is new. No key gives a new one."""
        if key is not None and key in self._names:
            return self._names[key], False
        name = self._names[key] = f"{sort}{len(self.laws)}"
        self.laws[name] = []
        return name, True

    # Formulas

    def formula(self, expr: Expr, sign: int = 1) -> Assertion:
        """With sign 1 the assertion follows from the formula, with -1 it implies it, and with 0 they are equivalent."""
        match expr.op, expr.args:
            case op, (a, b) if op in COMPARISONS:
                return compared(difference(self.term(a), self.term(b)), op)
            case "and" | "or", _:
                return joined(expr.op, *(self.formula(arg, sign) for arg in expr.args))
            case "not", (a,):
                return joined("not", self.formula(a, -sign))
            case "implies", (a, b):
                return joined("=>", self.formula(a, -sign), self.formula(b, sign))
            case "same" | "before", _:
                i, j = expr.indices
                require(ACTIONS not in (i.domain, j.domain), "an action is compared only as a row or as a column")
                return self._ordered(i, "==" if expr.op == "same" else "<", j) if i.domain == j.domain else FALSE
            case "bind", (body,) if expr.name == "any":
                return joined("not", self.formula(tree.bind("all", expr.indices, node("not", body)), -sign))
            case "bind", _ if expr.name == "all":
                over_moment = expr.indices[0].domain in MOMENTS
                return self._for_every_moment(expr, sign) if over_moment else self._for_every_index(expr, sign)
            case "name", _ if definition := self.signature.definition(expr):
                return self.formula(definition, sign)
            case "call", (a,) if expr.name == "whole" and definedness.whole(a) == tree.TRUE:
                return TRUE
        return truth(self._atom(expr))

    def _atom(self, formula: Expr) -> str:
        return self._unknown("b", frozenset(self.normal(formula).items()))[0]

    def _position(self, index: Index) -> Real:
        return constant(int(index.name)) if index.fixed else unknown(self._unknown("i", index)[0])

    def _ordered(self, i: Index, relation: str, j: Index) -> Assertion:
        if (i, relation, j) not in self._orders:
            self._orders[i, relation, j] = compared(difference(self._position(i), self._position(j)), relation)
        return self._orders[i, relation, j]

    # Quantifiers over actions

    def use(self, indices: Iterable[Index]) -> None:
        self._indices = list(dict.fromkeys([*self._indices, *indices]))[:MAX_INDICES]

    def use_every_set(self) -> None:
        """No set is empty."""
        in_play = {index.domain for index in self._indices} | {ACTIONS}
        self.use(Index("1", domain) for domain in self.signature.sets if domain not in in_play)

    def _witnesses(self, binder: Expr) -> list[dict[Index, Index]]:
        """New indices for a binder; for an index over two players' actions, one for each player."""
        mark = self._unknown("b")[0]
        found = []
        for block in blocks(binder.indices):
            found.append({old: Index(f"{new.name}!{mark}", new.domain) for old, new in block.items()})
            if not self._closed:
                self.use(found[-1].values())
        return found

    def _body_at(self, binder: Expr, indices: Iterable[Index]) -> Expr:
        return self.normal.at(Template(binder.indices, binder.args[0]), tuple(indices))

    def _for_every_index(self, expr: Expr, sign: int) -> Assertion:
        slots = tuple(Index(f"@{k}", index.domain) for k, index in enumerate(expr.indices))
        name, _ = self._unknown("b", tree.bind("all", slots, self._body_at(expr, slots)))
        if sign >= 0:
            self._over_sets.append(Universal(truth(name), expr.indices, expr.args[0], set()))
        if sign <= 0:
            cases = [self.formula(self._body_at(expr, block.values()), -1) for block in self._witnesses(expr)]
            self.laws[name].append(joined("=>", joined("and", *cases), truth(name)))
        return truth(name)

    def _instances(self, universal: Universal, terms: list[Index]) -> list[Assertion]:
        found: list[Assertion] = []
        choices = [[term for term in terms if fits(term, index.domain)] for index in universal.indices]
        for chosen in product(*choices):
            if len(found) > MAX_INSTANCES:
                raise TooLarge
            if chosen not in universal.done:
                universal.done.add(chosen)
                instance = self.normal.at(Template(universal.indices, universal.body), chosen)
                found.append(joined("=>", universal.guard, self.formula(instance)))
        return found

    def instances(self) -> list[Assertion]:
        """Each "for every" at the indices in play. Witnesses that these bring are not instantiated in turn."""
        found: list[Assertion] = []
        self._closed = True
        for universal in self._over_sets:
            found += self._instances(universal, self._indices)
            if len(found) > MAX_INSTANCES:
                raise TooLarge
        self._closed = False
        return found

    def attained(self, name: str) -> Assertion:
        """That a minimum or maximum over a set that is not empty is one of its terms."""
        expr = self.extremes[name]
        body = tree.conjunction([*expr.args[1:], node("==", expr, expr.args[0])])
        cases = [self.formula(rename(body, block)) for block in self._witnesses(expr)]
        return joined("=>", self.formula(definedness.inhabited(expr), -1), joined("or", *cases))

    # Quantifiers over rounds and points

    def _for_every_moment(self, expr: Expr, sign: int) -> Assertion:
        (body,) = expr.args
        if expr.indices[0] not in body.free:
            return self.formula(body, sign)
        name = self._atom(expr)
        if sign >= 0 and name not in self._affirmed:
            universal = self._affirmed[name] = Universal(truth(name), expr.indices, body, set())
            self.laws[name] += self._instances(universal, self._moments)
        if sign <= 0:
            self._denied.setdefault(name, expr)
        return truth(name)

    def witness_moments(self) -> bool:
        """Names a round or a point at which each false "for every" fails, and uses the others there. False if none."""
        denied = list(self._denied.items())[:MAX_WITNESSED_MOMENTS]
        witnesses = [Index(f"witness!{name}", expr.indices[0].domain) for name, expr in denied]
        self._moments += witnesses
        for (name, expr), witness in zip(denied, witnesses, strict=True):
            there = self.formula(rename(expr.args[0], {expr.indices[0]: witness}), -1)
            self.laws[name].append(joined("=>", there, truth(name)))
        for name, universal in list(self._affirmed.items()):
            self.laws[name] += self._instances(universal, self._moments)
        return bool(denied)

    # Numbers

    def _times(self, *factors: Real) -> Real:
        def multiplied(left: Real, right: Real) -> Real:
            self._products += len(left) * len(right)
            if self._products > MAX_PRODUCTS:
                raise TooLarge
            return times(left, right)

        return reduce(multiplied, factors) if factors else constant(1)

    def term(self, expr: Expr) -> Real:
        if expr not in self._terms:
            value = self._terms[expr] = self._term(expr)
            symbol = self.signature.symbol(expr.name) if expr.op == "name" else None
            if symbol and symbol.definition and not symbol.entry.sealed:
                axioms = self.formula(self.normal.axioms(expr))
                for name in (name for monomial in value for name in monomial):
                    self.laws[name].append(axioms)
        return self._terms[expr]

    def _term(self, expr: Expr) -> Real:
        match expr.op, expr.args:
            case "+", (a, b):
                return combine([(1, self.term(a)), (1, self.term(b))])
            case "-", (a, b):
                return difference(self.term(a), self.term(b))
            case "neg", (a,):
                return negative(self.term(a))
            case "*", (a, b):
                return self._times(self.term(a), self.term(b))
            case "/", (a, b):
                return self._times(self.term(a), self._polynomial(self.normal.reciprocal(b)))
            case "^", (a, b) if b.value.denominator == 1 and b.value >= 0:
                return self._times(*[self.term(a)] * int(b.value))
        return self._polynomial(self.normal(expr))

    def _polynomial(self, poly: Poly) -> Real:
        """Plain numbers such as eps stay factors. What multiplies them is one unknown, unless it is simple."""
        groups: dict[tuple[Component, ...], Poly] = {}
        for monomial, scale in sorted(poly.items()):
            plain = tuple(part for part in monomial if not indices_of(part))
            groups.setdefault(plain, {})[tuple(part for part in monomial if indices_of(part))] = scale
        terms = []
        for plain, rest in groups.items():
            summed = any(DUMMY in index.name for index in _indices_in(rest))
            simple = not summed and (len(rest) == 1 or all(len(monomial) <= 1 for monomial in rest))
            value = self._spelt_out(rest) if simple else self._whole(rest)
            terms.append((1, self._times(value, *map(self._component, plain))))
        return combine(terms)

    def _spelt_out(self, poly: Poly) -> Real:
        return combine(
            (scale, self._times(*map(self._component, monomial))) for monomial, scale in sorted(poly.items())
        )

    def _whole(self, poly: Poly) -> Real:
        """Gaussian elimination, so that every linear relation between such polynomials holds of their unknowns."""
        rest, value = poly, constant(0)
        for vector, pivot, meaning in self._basis:
            if pivot in rest:
                scale = rest[pivot] / vector[pivot]
                rest, value = combine([(1, rest), (-scale, vector)]), combine([(1, value), (scale, meaning)])
        if not rest:
            return value
        name, _ = self._unknown("r")
        self._basis.append((rest, max(rest), difference(unknown(name), value)))
        self.wholes[name] = poly
        self.values[name] = FunctionValue(name, tuple(sorted({i for i in _indices_in(poly) if DUMMY not in i.name})))
        return unknown(name)

    def link(self, name: str) -> Assertion:
        """That one of the `wholes` equals its polynomial."""
        if name not in self._links:
            self._links[name] = compared(difference(unknown(name), self._spelt_out(self.wholes[name])), "==")
        return self._links[name]

    def _component(self, component: Component) -> Real:
        name, new = self._unknown("r", component)
        if not new:
            return unknown(name)
        head, slots = component[0]
        free = tuple(index for index in indices_of(component) if DUMMY not in index.name)
        shape = tuple((part, tuple(i if DUMMY in i.name else i.domain for i in indices)) for part, indices in component)
        self.values[name] = FunctionValue(shape, free)
        if len(free) < len(indices_of(component)):  # a sum, of which nothing is known
            return unknown(name)
        if head in (DELTA, SIGN):
            del self.values[name]
            self.laws[name] += self._of_two_indices(name, head, *slots)
        else:
            self.laws[name] += self._meaning(name, self.normal.meaning(head, slots))
        return unknown(name)

    def _of_two_indices(self, name: str, head: str, i: Index, j: Index) -> list[Assertion]:
        if head == DELTA:
            return [indicates(name, self._ordered(i, "==", j))]
        return [
            joined("=>", self._ordered(i, relation, j), compared(difference(unknown(name), constant(sign)), "=="))
            for relation, sign in (("<", 1), ("==", 0), (">", -1))
        ]

    def _meaning(self, name: str, expr: Expr) -> list[Assertion]:
        """The laws of the unknown that stands for this expression."""
        if functions.is_formula(self.signature, expr):
            del self.values[name]  # its laws fix it
            return [indicates(name, self.formula(expr, 0))]
        if expr.op == "name":
            return [self.formula(self.normal.axioms(expr))]
        self._terms[expr] = unknown(name)
        if expr.is_bind("min", "max"):
            self.extremes[name] = expr
            bound = node("<=" if expr.name == "min" else ">=", expr, expr.args[0])
            # The binder stands inside its own bound, so the bound's indices must be new ones.
            apart = {index: Index(f"{index.name}!{name}", index.domain) for index in expr.indices}
            body = rename(tree.implication(tree.conjunction(expr.args[1:]), bound), apart)
            self._over_sets.append(Universal(TRUE, tuple(apart.values()), body, set()))
        if expr.is_call("log", "exp"):
            self._arguments[name] = expr.name, self.term(expr.args[0])
        if expr.is_call(*functions.FIXED_BY_THEIR_LAWS):
            del self.values[name]
        return [self.formula(law) for law in functions.laws(self.normal, expr)]

    def congruences(self, names: list[str]) -> list[Assertion]:
        """Equal arguments give equal values, and so do equal indices, where any index is compared."""

        def equal(a: str, b: str) -> Assertion:
            return compared(difference(unknown(a), unknown(b)), "==")

        laws = []
        for a, b in combinations([name for name in names if name in self._arguments], 2):
            (f, left), (g, right) = self._arguments[a], self._arguments[b]
            if f == g:
                laws.append(joined("=>", compared(difference(left, right), "=="), equal(a, b)))
        if not any(name[0] == "i" for name in names):
            return laws
        for a, b in combinations([name for name in names if name in self.values], 2):
            first, second = self.values[a], self.values[b]
            if first.function != second.function:
                continue
            if (a, b) not in self._congruent:
                pairs = zip(first.indices, second.indices, strict=True)
                same = [self._ordered(i, "==", j) for i, j in pairs if i != j]
                self._congruent[a, b] = joined("=>", joined("and", *same), equal(a, b))
            laws.append(self._congruent[a, b])
        return laws


def _indices_in(poly: Poly) -> list[Index]:
    return [index for monomial in poly for part in monomial for index in indices_of(part)]
