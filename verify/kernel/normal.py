"""The normal form of an expression. A formula counts as 1 when true and 0 when false.

A name, and whatever is no polynomial (a quotient, abs, log, a minimum, a determinant, a comparison, a limit), becomes a
symbol with indices over the sets. Two parts share a symbol only when their insides have the same normal form. No sum
ranges over rounds or points, so those are part of the symbol: h in round t and h in round t + 1 are two symbols.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import count, permutations, product

from verify.algebra.polynomials import combine, constant, difference, negative
from verify.claims.elaboration import HERE, NOW
from verify.claims.game_class import ACTIONS, COLS, ROWS
from verify.kernel.monomials import DELTA, DUMMY, SIGN, Algebra, Poly
from verify.kernel.signature import Signature, require
from verify.language import tree
from verify.language.tree import MOMENTS, ROUNDS, Expr, Index, Template, node, rename

MAX_PERMUTED = 4


def over_sets(indices: Iterable[Index]) -> tuple[Index, ...]:
    return tuple(index for index in indices if index.domain not in MOMENTS)


def blocks(indices: Sequence[Index], avoid: Sequence[Index] = ()) -> Iterator[dict[Index, Index]]:
    """Each way to make every index over all actions a row or a column. Different indices stay different."""
    sets = [(ROWS, COLS) if index.domain == ACTIONS else (index.domain,) for index in indices]
    for domains in product(*sets):
        placed = [Index(index.name, domain) for index, domain in zip(indices, domains, strict=True)]
        pairs = zip(indices, placed, strict=True)
        yield {old: tree.fresh(new) if new in avoid or placed.count(new) > 1 else new for old, new in pairs}


def _slots(mark: str, indices: Sequence[Index]) -> tuple[Index, ...]:
    return tuple(Index(f"{mark}{k}", index.domain) for k, index in enumerate(indices))


class Glossary:
    """What each symbol stands for, in the order of their making. A stored proof keeps it, to ask the same questions."""

    def __init__(self, signature: Signature) -> None:
        self.signature = signature
        #: A name, with the rounds and points among its indices -> its symbol.
        self.names: dict[tuple[str, tuple[Index | None, ...]], str] = {}
        #: The symbol of anything else -> its meaning.
        self.parts: dict[str, Template] = {}


class Normaliser:
    def __init__(self, signature: Signature) -> None:
        self.signature, self.algebra, self.glossary = signature, Algebra(), Glossary(signature)
        self._names: dict[str, tuple[str, tuple[Index | None, ...]]] = {}
        self._symbols: dict[Hashable, str] = {}
        self._known: dict[Expr, Poly] = {}
        # Each question of a proof asks for these again, and a tree that is the same object is quick to look up.
        self.at, self.axioms = cache(Template.at), cache(signature.axioms)

    @staticmethod
    def with_symbols_of(glossary: Glossary) -> Normaliser:
        """A new normaliser, which works each symbol out again and so takes nothing on trust."""
        normal = Normaliser(glossary.signature)
        for name, moments in glossary.names:
            normal._symbol_of(name, moments)
        for meaning in glossary.parts.values():
            normal._opaque(meaning.body)
        normal.algebra.work = 0
        return normal

    def __call__(self, expr: Expr) -> Poly:
        if expr not in self._known:
            require(all(index.domain != ACTIONS for index in expr.free), "a free index is a row or a column")
            self._known[expr] = self._normalise(expr)
        return self._known[expr]

    def difference(self, left: Expr, right: Expr) -> Poly:
        return difference(self(left), self(right))

    def meaning(self, symbol: str, indices: tuple[Index, ...]) -> Expr:
        if symbol in self.glossary.parts:
            return self.at(self.glossary.parts[symbol], indices)
        name, moments = self._names.get(symbol, (symbol, (None,) * len(indices)))
        rest = iter(indices)
        return tree.name(name, *(moment or next(rest) for moment in moments))

    def _normalise(self, expr: Expr) -> Poly:
        algebra = self.algebra
        match expr.op, expr.args:
            case "num", _:
                return constant(expr.value)
            case "name", _:
                return self._round(expr.indices[0]) if expr.name == "t" else self._name(expr)
            case "+", (a, b):
                return combine([(1, self(a)), (1, self(b))])
            case "-", (a, b):
                return self.difference(a, b)
            case "neg", (a,):
                return negative(self(a))
            case "*" | "and", _:
                return algebra.times(*map(self, expr.args))
            case "/", (a, b):
                return algebra.times(self(a), self.reciprocal(b))
            case "^", (a, b) if b.value < 0:
                return self.reciprocal(node("^", a, tree.num(-b.value)))
            case "^", (a, b):
                base = self(a) if b.value.denominator == 1 else self._root(a, b.value.denominator)
                return algebra.times(*[base] * b.value.numerator)
            case "not", (a,):
                return self.difference(tree.ONE, a)
            case "or", _:
                return self(node("not", node("and", *(node("not", arg) for arg in expr.args))))
            case "implies", (a, b):
                return self(node("or", node("not", a), b))
            case "<=", (a, b):
                return self(node(">=", b, a))
            case "<" | ">" | "!=", _:
                return self(node("not", node({"<": ">=", ">": "<=", "!=": "=="}[expr.op], *expr.args)))
            case ">=" | "==", (a, b) if (gap := self.difference(a, b)).keys() <= {()}:
                return constant(int(gap.get((), 0) >= 0 if expr.op == ">=" else not gap))
            case "same", _:
                return algebra.factor(DELTA, *expr.indices) if len({i.domain for i in expr.indices}) == 1 else {}
            case "before", _:
                same, sign = algebra.factor(DELTA, *expr.indices), algebra.factor(SIGN, *expr.indices)
                return combine([(Fraction(1, 2), constant(1)), (Fraction(-1, 2), same), (Fraction(1, 2), sign)])
            case "call", (a,) if expr.name == "indicator":
                return self(a)
            case "call", (a,) if expr.name == "log" and self(a) == constant(1):
                return {}
            case "call", (a,) if expr.name == "exp" and not self(a):
                return constant(1)
            case "call", (a, b) if expr.name == "power" and (self(a) == constant(1) or not self(b)):
                return constant(1)
            case "call", (terms,) if expr.name == "total" and (expr.indices[0].ahead or expr.indices[0].fixed):
                return self._total(terms, expr.indices[0])
            case "bind", _ if expr.name == "sum":
                return combine((1, self._sum(expr, block)) for block in blocks(expr.indices, expr.free))
            case "bind", (body,) if expr.name in ("all", "any") and set(expr.indices).isdisjoint(body.free):
                return self(body)
        return self._opaque(expr)

    def _sum(self, expr: Expr, block: dict[Index, Index]) -> Poly:
        poly = self.algebra.times(*(self(rename(arg, block)) for arg in expr.args))
        for index in block.values():
            poly = self.algebra.summed(poly, index)
        return poly

    def _total(self, terms: Expr, round_: Index) -> Poly:
        """Before round 0 there is nothing, and each round adds its term."""
        if not round_.ahead:
            return {}
        last = round_.shifted(back=1)
        before = Expr("call", (terms,), "total", (last,))
        return self(node("+", before, Template(terms.indices, terms.args[0]).at([last])))

    # Names

    def _round(self, round_: Index) -> Poly:
        """The number of a round."""
        if round_.fixed:
            return constant(round_.ahead)
        if round_ == round_.unshifted:
            return self.algebra.factor(self._symbol_of("t", (round_,)))
        number = tree.name("t", round_.unshifted)
        if round_.back:
            number = tree.call("max", node("-", number, tree.num(round_.back)), tree.ZERO)
        return self(node("+", number, tree.num(round_.ahead)))

    def _symbol_of(self, name: str, moments: tuple[Index | None, ...]) -> str:
        """`moments` has None for each index over a set."""
        if not any(moments):
            return name
        if (name, moments) not in self.glossary.names:
            symbol = self.glossary.names[name, moments] = f"{name}@{len(self.glossary.names):04}"
            self._names[symbol] = name, moments
        return self.glossary.names[name, moments]

    def _name(self, expr: Expr) -> Poly:
        symbol, indices = self.signature.symbol(expr.name), over_sets(expr.indices)
        slots = _slots("$", indices)
        if symbol and not symbol.entry.sealed:
            meaning = self.signature.definition(tree.name(expr.name, *slots, *expr.indices[len(slots) :]))
            if meaning is not None:
                return self.algebra.renamed(self(meaning), dict(zip(slots, indices, strict=True)))
        head = self._symbol_of(expr.name, tuple(index if index.domain in MOMENTS else None for index in expr.indices))
        if symbol and symbol.entry.margin is not None:
            self.algebra.margins[head] = symbol.entry.margin
        if symbol and symbol.entry.is_partition:
            self.algebra.owns = head
        if symbol and symbol.entry.is_profile:
            self.algebra.profiles.add(head)
        return self.algebra.factor(head, *indices)

    # Functions

    def reciprocal(self, expr: Expr) -> Poly:
        if expr.op == "*":
            return self.algebra.times(*map(self.reciprocal, expr.args))
        if expr.op == "^" and expr.args[1].value.denominator == 1 and expr.args[1].value > 0:
            return self.algebra.times(*[self.reciprocal(expr.args[0])] * int(expr.args[1].value))
        if set(self(expr)) == {()}:
            return constant(1 / self(expr)[()])
        return self._opaque(tree.call("reciprocal", expr))

    def _root(self, base: Expr, degree: int) -> Poly:
        radicand = self(base)
        if radicand in ({}, constant(1)):
            return radicand
        match list(radicand.items()):
            case [((((head, slots),),), 1)] if degree == 2 and len(slots) < 2 and head not in self.glossary.parts:
                name = self.meaning(head, slots)
                symbol = self.signature.symbol(name.name)
                if symbol and symbol.entry.never_negative and not any(DUMMY in slot.name for slot in slots):
                    root = self._opaque(tree.call("root", name, tree.num(2)))
                    self.algebra.squares[next(iter(root))[0][0][0]] = head
                    return root
        return self._opaque(tree.call("root", base, tree.num(degree)))

    def _opaque(self, expr: Expr) -> Poly:
        """The symbol for a function of the free indices, shared with any that is equal after reordering them."""
        free = over_sets(expr.free)
        spellings = []
        for order in permutations(free) if len(free) <= MAX_PERMUTED else [free]:
            slots = _slots("$", order)
            meaning = Template(slots, rename(expr, dict(zip(order, slots, strict=True))))
            key = slots, self._key(meaning.body)
            if key in self._symbols:
                return self.algebra.factor(self._symbols[key], *order)
            spellings.append((order, key, meaning))
        first, key, meaning = spellings[0]
        name = self._symbols[key] = f"?{len(self.glossary.parts):04}"
        self.glossary.parts[name] = meaning
        turns = [(tuple(map(first.index, order)), 1) for order, other, _ in spellings if other == key]
        if len(turns) > 1:
            self.algebra.symmetries[name] = turns
        if expr.op in (">=", "=="):
            self.algebra.squares[name] = name
        if expr.op == ">=" and (head := self._said_to_vanish(expr, first)):
            self.algebra.vanishing[name] = head
        return self.algebra.factor(name, *first)

    def _said_to_vanish(self, comparison: Expr, indices: tuple[Index, ...]) -> str:
        """The symbol f, if the comparison is 0 >= f[indices] and f is never negative."""
        match list(self.difference(*comparison.args).items()):
            case [((((head, slots),),), scale)] if scale < 0 and slots == indices and head[0].isalpha():
                symbol = self.signature.symbol(self.meaning(head, slots).name)
                return head if symbol and symbol.entry.never_negative else ""
        return ""

    def _key(self, expr: Expr) -> Hashable:
        """Equal keys mean equal values."""
        if expr.op in (">=", "==") or expr.is_call("abs"):
            poly = self(expr.args[0]) if expr.op == "call" else self.difference(*expr.args)
            unit = abs(poly[min(poly)]) if poly and expr.op != "call" else 1
            scales = [Fraction(sign) / unit for sign in ((1,) if expr.op == ">=" else (1, -1))]
            return expr.op, frozenset(frozenset(combine([(scale, poly)]).items()) for scale in scales)
        if expr.op == "call":
            keys = [frozenset(self(arg).items()) for arg in expr.args]
            return expr.name, expr.indices, frozenset(keys) if expr.name in ("min", "max") else tuple(keys)
        if expr.indices[0].domain in MOMENTS:
            variable = _first_unused(expr.indices[0].domain, expr.free)
            return expr.name, variable, frozenset(self(rename(expr.args[0], {expr.indices[0]: variable})).items())
        ordered = expr.name == "matrix" or len(expr.indices) > MAX_PERMUTED
        spellings = set()
        for order in [expr.indices] if ordered else permutations(expr.indices):
            slots = _slots("@", order)
            args = [rename(arg, dict(zip(order, slots, strict=True))) for arg in expr.args]
            entries = [frozenset(self(rename(arg, block)).items()) for block in blocks(slots) for arg in args]
            spellings.add((slots, tuple(entries)))
        return expr.name, frozenset(spellings)


def _first_unused(sort: str, taken: Sequence[Index]) -> Index:
    """The name under which a bound round or point is compared. The usual one comes first: its forms are known."""
    usual = NOW if sort == ROUNDS else HERE
    candidates = (Index(usual.name + "'" * primes, sort) for primes in count())
    return next(candidate for candidate in candidates if candidate not in taken)
