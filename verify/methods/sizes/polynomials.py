"""Formulas written out at one size, as exact polynomials, and put to z3.

A number is a quotient of polynomials. A minimum, root or indicator is a new unknown with a law that fixes it where it
has a value and leaves it free elsewhere, so a formula means something only beside `definedness.defined` of it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import permutations, product
from operator import getitem
from typing import Any, NamedTuple

from flint import fmpq_mpoly_ctx

from verify.algebra import effort, smt, solver
from verify.algebra.rationals import to_fmpq
from verify.algebra.smt import FALSE, TRUE, joined, negation
from verify.claims.game_class import ACTIONS, COLS, PLAYERS, ROWS
from verify.claims.statement import Statement
from verify.evaluation.cases import PARAMETERS
from verify.evaluation.numbers import TooLargeError, UnsupportedError
from verify.games.players import blocks
from verify.language import tree
from verify.language.tree import COMPARISONS, Expr, Index

MAX_UNKNOWNS = 96
#: Nodes visited, and products of two terms, for one size.
MAX_VISITS, MAX_PRODUCTS = 60_000, 30_000_000
#: The terms of one polynomial that the solver is shown.
MAX_TERMS = 600
#: The solver's limit counts work and not time, so that verdicts repeat. The clock ends what nlsat does not count.
EFFORT, MILLISECONDS = 150_000, 2_000

_RING = fmpq_mpoly_ctx.get(("v", MAX_UNKNOWNS))
_ONE = _RING.constant(1)
_SIGNS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}

#: The position of each free index, counted from 0.
Place = Mapping[Index, int]


class _Parts(NamedTuple):
    top: Any
    bottom: Any


class Ratio(_Parts):
    """The denominator is monic, so a constant one is 1, and `top` is then the whole value."""

    __slots__ = ()

    def __new__(cls, top: Any, bottom: Any = _ONE) -> "Ratio":
        if bottom is not _ONE and (leading := bottom.leading_coefficient()) != 1:
            top, bottom = top / leading, bottom / leading
        return super().__new__(cls, top, bottom)


def constant(value: Fraction | int) -> Ratio:
    return Ratio(_RING.constant(to_fmpq(value)))


def as_smt(poly: Any) -> str:
    if len(poly) > MAX_TERMS:
        raise TooLargeError(f"it has a polynomial of {len(poly):,} terms")
    terms = []
    for powers, scale in poly.terms():
        terms.append((scale, [f"v{i}" for i, power in enumerate(powers) for _ in range(power)]))
    return smt.polynomial(terms)


class PolynomialFormulas:
    """`known` gives the value of a part without free indices that the user's game or parameters fix, or None."""

    attempts: tuple[tuple[solver.Method, int], ...] = ((solver.Method.SMT, EFFORT), (solver.Method.NLSAT, EFFORT))

    def __init__(self, statement: Statement, n: int, m: int, known: Callable[[Expr], Any] = lambda expr: None) -> None:
        self.vocabulary, self.game, self.known = statement.vocabulary, statement.game, known
        self.game_class = statement.setting.game_class
        #: The number of actions of each player. With any number of players n and m do not tell, and are not used.
        self.shape = self.game_class.shape_of(n, m, self.game.shape if self.game else ())
        n, m = self.game_class.counts(self.shape)
        self.sizes = {ROWS: n, COLS: m, ACTIONS: n + m, PLAYERS: m}
        known_values = self.game_class.values_of(self.game) if self.game and self.game_class.name else {}
        #: The arrays that the game and its shape settle.
        self._settled = self.game_class.in_one_set(known_values, self.shape)
        #: What holds of the unknowns whatever the hypotheses.
        self.laws: list[str] = []
        #: (name, positions) -> its value.
        self.entries: dict[tuple[str, tuple[int, ...]], Ratio] = {("n", ()): constant(n), ("m", ()): constant(m)}
        self._parts: dict[tuple[Expr, tuple[int, ...]], Ratio] = {}
        self._unknowns = self._visits = self._products = 0

    # Arithmetic

    def unknown(self) -> Ratio:
        if self._unknowns == MAX_UNKNOWNS:
            raise TooLargeError(f"it has more than {MAX_UNKNOWNS} unknowns")
        self._unknowns += 1
        return Ratio(_RING.gen(self._unknowns - 1))

    def _times(self, a: Any, b: Any) -> Any:
        self._products += len(a) * len(b)
        if self._products > MAX_PRODUCTS:
            raise TooLargeError("its polynomials are too long")
        return a * b

    def _ratio(self, top: Any, bottom: Any) -> Ratio:
        if bottom.is_zero():  # it has no value anywhere, so any will do
            return constant(0)
        common = bottom if bottom.is_constant() else top.gcd(bottom)
        return Ratio(top / common, bottom / common)

    def add(self, a: Ratio, b: Ratio) -> Ratio:
        if a.bottom == b.bottom:
            return Ratio(a.top + b.top, a.bottom)
        return self._ratio(self._times(a.top, b.bottom) + self._times(b.top, a.bottom), self._times(a.bottom, b.bottom))

    def sub(self, a: Ratio, b: Ratio) -> Ratio:
        return self.add(a, Ratio(-b.top, b.bottom))

    def mul(self, a: Ratio, b: Ratio) -> Ratio:
        return self._ratio(self._times(a.top, b.top), self._times(a.bottom, b.bottom))

    def reciprocal(self, a: Ratio) -> Ratio:
        return self._ratio(a.bottom, a.top)

    def _total(self, terms: Iterable[Ratio]) -> Ratio:
        return reduce(self.add, terms, constant(0))

    def compare(self, op: str, a: Ratio, b: Ratio) -> str:
        top, bottom = self.sub(a, b)
        poly = top if op in ("==", "!=") else self._times(top, bottom)
        if poly.is_constant():
            sign = 0 if poly.is_zero() else 1 if poly.leading_coefficient() > 0 else -1
            return TRUE if sign in _SIGNS[op] else FALSE
        return smt.comparison(as_smt(poly), op)

    def add_law(self, parts: Sequence[Ratio], law: str) -> None:
        """It holds where these parts have no pole."""
        poles = (self.compare("==", Ratio(part.bottom), constant(0)) for part in parts)
        self.laws.append(joined("or", [*poles, law]))

    def _extreme(self, name: str, parts: Sequence[Ratio]) -> Ratio:
        op, kept = "<=" if name == "min" else ">=", list(parts[:1])

        def beats(a: Ratio, b: Ratio) -> bool:
            self._visit()
            return self.sub(a, b).top.is_constant() and self.compare(op, a, b) == TRUE

        for part in parts[1:]:
            if not any(beats(other, part) for other in kept):
                kept = [*(other for other in kept if not beats(part, other)), part]
        if len(kept) < 2:
            return kept[0] if kept else constant(0)
        new = self.unknown()
        attained = joined("or", (self.compare("==", new, part) for part in kept))
        self.add_law(kept, joined("and", [*(self.compare(op, new, part) for part in kept), attained]))
        return new

    def _indicator(self, formula: str) -> Ratio:
        if formula in (TRUE, FALSE):
            return constant(int(formula == TRUE))
        new = self.unknown()
        self.laws.append(f"(= {as_smt(new.top)} (ite {formula} 1.0 0.0))")
        return new

    def _only_if(self, condition: str, term: Ratio) -> Ratio:
        """The term, or 0 where the condition fails. A pole of the term must not spread to those places."""
        if condition == TRUE or term.bottom.is_constant():
            return self.mul(self._indicator(condition), term)
        new = self.unknown()
        self.laws.append(joined("or", [condition, self.compare("==", new, constant(0))]))
        self.add_law([term], joined("or", [negation(condition), self.compare("==", new, term)]))
        return new

    def _power(self, base: Ratio, exponent: Fraction) -> Ratio:
        if exponent.denominator > 1:
            root, zero = self.unknown(), constant(0)
            is_root = self.compare("==", self._power(root, Fraction(exponent.denominator)), base)
            law = joined("and", [self.compare(">=", root, zero), is_root])
            self.add_law([base], joined("or", [self.compare("<", base, zero), law]))
            base = root
        if abs(exponent.numerator) > MAX_UNKNOWNS:
            raise TooLargeError("its powers are too high")
        whole = reduce(self.mul, [base] * abs(exponent.numerator), constant(1))
        return whole if exponent >= 0 else self.reciprocal(whole)

    def _det(self, entries: list[Ratio], size: int) -> Ratio:
        """Laplace's expansion, row by row, with each minor computed once."""
        minors = {frozenset[int](): constant(1)}
        for row in range(size):
            wider: dict[frozenset[int], Ratio] = {}
            for (used, minor), col in product(minors.items(), range(size)):
                self._visit()
                if col not in used and not entries[row * size + col].top.is_zero():
                    combine = self.sub if sum(other > col for other in used) % 2 else self.add
                    term = self.mul(minor, entries[row * size + col])
                    wider[used | {col}] = combine(wider.get(used | {col}, constant(0)), term)
            minors = wider
        return self._total(minors.values())

    def _distance(self) -> Ratio:
        """c is the greatest mean of a cycle of rows, as in games/measures.py."""
        rows, cols = range(self.sizes[ROWS]), range(self.sizes[COLS])
        if len(rows) > 4:
            raise TooLargeError("c has too many cycles")
        arcs = {
            (j, i): self._extreme("max", [self.sub(self.entry("A", j, k), self.entry("A", i, k)) for k in cols])
            for j, i in permutations(rows, 2)
        }
        cycles = [path for length in rows[1:] for path in permutations(rows, length + 1) if path[0] == min(path)]
        totals = [self._total(arcs[path[i - 1], path[i]] for i in range(len(path))) for path in cycles]
        return self._extreme(
            "max", [self.mul(t, constant(Fraction(1, len(p)))) for t, p in zip(totals, cycles, strict=True)]
        )

    # Names and indices

    def _visit(self) -> None:
        self._visits += 1
        if self._visits > MAX_VISITS:
            raise TooLargeError("it has too many terms")

    def _position(self, index: Index, place: Place, within: str = ACTIONS) -> int:
        """Among all actions the columns come after the rows."""
        if index.fixed and int(index.name) > self.sizes[index.domain]:
            raise UnsupportedError(f"there is no position {index.name} at this size")
        offset = self.sizes[ROWS] if (index.domain, within) == (COLS, ACTIONS) else 0
        return offset + (int(index.name) - 1 if index.fixed else place[index])

    def _places(self, binder: Expr, place: Place) -> Iterator[Place]:
        for positions in product(*(range(self.sizes[index.domain]) for index in binder.indices)):
            yield {**place, **dict(zip(binder.indices, positions, strict=True))}

    def entry(self, name: str, *positions: int) -> Ratio:
        if (name, positions) in self.entries:
            return self.entries[name, positions]
        quantity = self.vocabulary[name]
        place = dict(zip(quantity.parameters, positions, strict=True))
        is_strategy = name in (side.strategy for side in self.game_class.sides)
        is_mixed = quantity.entry.is_profile or quantity.entry.margin == 1
        own = self._own_actions(quantity.parameters[0], *positions) if is_mixed else range(0)
        if quantity.definition:
            value = self.number(quantity.definition.body, place)
        elif not positions and isinstance(given := self.known(tree.name(name)), Fraction):
            value = constant(given)
        elif name in self._settled:
            value = constant(reduce(getitem, positions, self._settled[name]))
        elif (is_strategy or quantity.sampler) and own and positions[0] == own[-1]:
            value = self.sub(constant(1), self._total(self.entry(name, j) for j in own[:-1]))
        elif is_strategy or quantity.sampler or name in (*self.game_class.payoffs, *PARAMETERS) or name[0] == ".":
            value = self.unknown()
        elif name == "c":
            value = self._distance()
        else:
            raise UnsupportedError(f"{name} is not a polynomial in the game and the point")
        self.entries[name, positions] = value
        if not quantity.definition and name not in self._settled:
            self.laws.append(self.formula(quantity.axioms.body, place))
            if own:  # the last probability's law bounds the sum of the others
                self.entry(name, own[-1])
        return value

    def _own_actions(self, index: Index, position: int) -> range:
        """The positions in the set of this index that belong to the same player."""
        players = self.game_class.players_within(self.sizes[index.domain], self.shape)
        return next(range(own.start, own.stop) for own in blocks(players) if position < own.stop)

    # Expressions

    def number(self, expr: Expr, place: Place) -> Ratio:
        self._visit()
        key = expr, tuple(place[index] for index in expr.free if not index.fixed)
        if key not in self._parts:
            value = expr.value if expr.op == "num" else None if key[1] else self.known(expr)
            self._parts[key] = constant(value) if isinstance(value, Fraction) else self._number(expr, place)
        return self._parts[key]

    def _number(self, expr: Expr, place: Place) -> Ratio:
        if expr.op == "name":
            slots = zip(expr.indices, self.vocabulary[expr.name].parameters, strict=True)
            return self.entry(expr.name, *(self._position(index, place, slot.domain) for index, slot in slots))
        if expr.is_call("indicator"):
            return self._indicator(self.formula(expr.args[0], place))
        if expr.is_bind("sum", "min", "max", "det"):
            return self._bound(expr, place)
        if expr.op == "bind" or (expr.op == "call" and expr.name not in ("abs", "min", "max")):
            raise UnsupportedError(f"{expr.name}(...) is not a polynomial")
        a = self.number(expr.args[0], place)
        if expr.op == "*" and a.top.is_zero():
            return a
        rest = [self.number(arg, place) for arg in expr.args[1:]]
        match expr.name or expr.op:
            case "+" | "-" | "*":
                return {"+": self.add, "-": self.sub, "*": self.mul}[expr.op](a, *rest)
            case "/":
                return self.mul(a, self.reciprocal(rest[0]))
            case "^":
                return self._power(a, expr.args[1].value)
            case "neg":
                return Ratio(-a.top, a.bottom)
            case "abs":
                return self._extreme("max", [a, Ratio(-a.top, a.bottom)])
        return self._extreme(expr.name, [a, *rest])

    def _bound(self, expr: Expr, place: Place) -> Ratio:
        terms = []
        for inner in self._places(expr, place):
            condition = joined("and", (self.formula(part, inner) for part in expr.args[1:]))
            if condition not in (TRUE, FALSE) and expr.name != "sum":
                raise UnsupportedError(f"the condition of {expr.name}(...) depends on unknowns")
            if condition != FALSE:
                terms.append(self._only_if(condition, self.number(expr.args[0], inner)))
        if expr.name == "det":
            return self._det(terms, self.sizes[expr.indices[0].domain])
        return self._total(terms) if expr.name == "sum" else self._extreme(expr.name, terms)

    def formula(self, expr: Expr, place: Place) -> str:
        self._visit()
        if all(index.fixed for index in expr.free) and isinstance(value := self.known(expr), bool):
            return TRUE if value else FALSE
        match expr.op, expr.args:
            case op, (a, b) if op in COMPARISONS:
                return self.compare(op, self.number(a, place), self.number(b, place))
            case "and" | "or", _:
                return joined(expr.op, (self.formula(arg, place) for arg in expr.args))
            case "not", (a,):
                return negation(self.formula(a, place))
            case "implies", (a, b):
                premise = self.formula(a, place)
                return TRUE if premise == FALSE else joined("or", [negation(premise), self.formula(b, place)])
            case "same" | "before", _:
                i, j = (self._position(index, place) for index in expr.indices)
                return TRUE if (i == j if expr.op == "same" else i < j) else FALSE
            case "bind", (body,):
                cases = (self.formula(body, inner) for inner in self._places(expr, place))
                return joined("and" if expr.name == "all" else "or", cases)
            case "name", _ if definition := self.vocabulary[expr.name].definition:
                return self.formula(definition.at(expr.indices), place)
        raise UnsupportedError(f"{expr.name} is not a statement about polynomials")

    # The solver

    def solve(self, *formulas: str) -> tuple[bool | None, Callable[[Ratio], Fraction]]:
        """Whether the formulas can hold together, or None; and if so, each entry of one solution, rounded."""
        if FALSE in formulas:
            return False, lambda entry: Fraction(0)
        names = [f"v{i}" for i in range(self._unknowns)]
        script = smt.script(names, [*self.laws, *formulas])
        for method, work in self.attempts:
            limits = solver.Limits(int(work * effort.scale()), int(MILLISECONDS * effort.scale()))
            status, found = solver.check(script, method, limits, values=names)
            if status != solver.UNKNOWN:
                break
        effort.spend(solver.work(script, status, 2 * limits.effort))

        def value(entry: Ratio) -> Fraction:
            values = [found.get(f"v{i}", 0) for i in range(MAX_UNKNOWNS)]
            point = [to_fmpq(v.approximation if isinstance(v, solver.Root) else v) for v in values]
            return Fraction(str(entry.top(*point)))

        return None if status == solver.UNKNOWN else status == solver.SAT, value
