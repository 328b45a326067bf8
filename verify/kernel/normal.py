"""The normal form of an expression. A formula counts as 1 when true and 0 when false.

What is no polynomial (a quotient, abs, log, a minimum, a determinant, a comparison) becomes a symbol of its own, and
two such parts share a symbol only when their insides have the same normal form. Every function is total here, with
1/0 = 0; that nothing in a claim is undefined is a separate obligation.
"""

from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import permutations, product

from verify.claims.vocabulary import ACTIONS, COLS, ROWS, Vocabulary
from verify.kernel.monomials import DELTA, SIGN, Algebra, Poly, combine, constant
from verify.language import tree
from verify.language.tree import Expr, Index, Template, node, rename

MAX_PERMUTED = 4


def blocks(indices: Sequence[Index], avoid: Sequence[Index] = ()) -> Iterator[dict[Index, Index]]:
    """Each way to make every index over all actions a row or a column. Different indices stay different."""
    sets = [(ROWS, COLS) if index.domain == ACTIONS else (index.domain,) for index in indices]
    for domains in product(*sets):
        placed = [Index(index.name, domain) for index, domain in zip(indices, domains, strict=True)]
        pairs = zip(indices, placed, strict=True)
        yield {old: tree.fresh(new) if new in avoid or placed.count(new) > 1 else new for old, new in pairs}


def _slots(mark: str, indices: Sequence[Index]) -> tuple[Index, ...]:
    return tuple(Index(f"{mark}{k}", index.domain) for k, index in enumerate(indices))


class Normaliser:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.algebra = vocabulary, Algebra()
        #: What each made-up symbol stands for.
        self.meanings: dict[str, Template] = {}
        self._symbols: dict[Hashable, str] = {}
        self._known: dict[Expr, Poly] = {}

    def __call__(self, expr: Expr) -> Poly:
        """No free index may range over the actions of two players: see `blocks`."""
        if expr not in self._known:
            assert all(index.domain != ACTIONS for index in expr.free)
            self._known[expr] = self._normalise(expr)
        return self._known[expr]

    def difference(self, left: Expr, right: Expr) -> Poly:
        return combine([(1, self(left)), (-1, self(right))])

    def _normalise(self, expr: Expr) -> Poly:
        algebra = self.algebra
        match expr.op, expr.args:
            case "num", _:
                return constant(expr.value)
            case "name", _:
                return self._name(expr)
            case "+", (a, b):
                return combine([(1, self(a)), (1, self(b))])
            case "-", (a, b):
                return self.difference(a, b)
            case "neg", (a,):
                return combine([(-1, self(a))])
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
            case "bind", _ if expr.name == "sum":
                return combine((1, self._sum(expr, block)) for block in blocks(expr.indices, expr.free))
        return self._opaque(expr)

    def _sum(self, expr: Expr, block: dict[Index, Index]) -> Poly:
        poly = self.algebra.times(*(self(rename(arg, block)) for arg in expr.args))
        for index in block.values():
            poly = self.algebra.summed(poly, index)
        return poly

    def _name(self, expr: Expr) -> Poly:
        quantity = self.vocabulary[expr.name]
        if quantity.definition is None or quantity.entry.sealed:
            if quantity.entry.margin is not None:
                self.algebra.margins[expr.name] = quantity.entry.margin
            return self.algebra.factor(expr.name, *expr.indices)
        slots = _slots("$", expr.indices)
        return self.algebra.renamed(self(quantity.definition.at(slots)), dict(zip(slots, expr.indices, strict=True)))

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
            case [((((name, slots),),), 1)] if degree == 2 and len(slots) < 2 and not any("%" in i.name for i in slots):
                quantity = self.vocabulary.get(name) if name not in self.meanings else None
                if quantity and quantity.entry.never_negative:
                    root = self._opaque(tree.call("root", tree.name(name, *slots), tree.num(2)))
                    self.algebra.squares[next(iter(root))[0][0][0]] = name
                    return root
        return self._opaque(tree.call("root", base, tree.num(degree)))

    def _opaque(self, expr: Expr) -> Poly:
        """The symbol for a function of the free indices, shared with any that is equal after reordering them."""
        orders = list(permutations(expr.free)) if len(expr.free) <= MAX_PERMUTED else [expr.free]
        spellings = []
        for order in orders:
            slots = _slots("$", order)
            meaning = Template(slots, rename(expr, dict(zip(order, slots, strict=True))))
            key = slots, self._key(meaning.body)
            if key in self._symbols:
                return self.algebra.factor(self._symbols[key], *order)
            spellings.append((order, key, meaning))
        first, key, meaning = spellings[0]
        name = self._symbols[key] = f"?{len(self.meanings):04}"
        self.meanings[name] = meaning
        turns = [(tuple(map(first.index, order)), 1) for order, other, _ in spellings if other == key]
        if len(turns) > 1:
            self.algebra.symmetries[name] = turns
        if expr.op in (">=", "=="):
            self.algebra.squares[name] = name
        return self.algebra.factor(name, *first)

    def _key(self, expr: Expr) -> Hashable:
        if expr.op in (">=", "==") or expr.is_call("abs"):
            poly = self(expr.args[0]) if expr.op == "call" else self.difference(*expr.args)
            unit = abs(poly[min(poly)]) if poly and expr.op != "call" else 1
            scales = [Fraction(sign) / unit for sign in ((1,) if expr.op == ">=" else (1, -1))]
            return expr.op, frozenset(frozenset(combine([(scale, poly)]).items()) for scale in scales)
        if expr.op == "call":
            keys = [frozenset(self(arg).items()) for arg in expr.args]
            return expr.name, expr.indices, frozenset(keys) if expr.name in ("min", "max") else tuple(keys)
        assert expr.op == "bind"
        ordered = expr.name == "matrix" or len(expr.indices) > MAX_PERMUTED
        spellings = set()
        for order in [expr.indices] if ordered else permutations(expr.indices):
            slots = _slots("@", order)
            args = [rename(arg, dict(zip(order, slots, strict=True))) for arg in expr.args]
            entries = [frozenset(self(rename(arg, block)).items()) for block in blocks(slots) for arg in args]
            spellings.add((slots, tuple(entries)))
        return expr.name, frozenset(spellings)
