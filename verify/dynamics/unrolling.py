"""One round of a rule with its temporaries written out: the form that claims, SymPy and numpy all read.

Sums and products are collected at a generic action, so that p cancels from the move where it can. Every other part of a
formula is an atom: one factor of a polynomial.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from verify.algebra.polynomials import (
    Polynomial,
    coefficient_of,
    combine,
    constant,
    degree,
    difference,
    factors_in,
    negative,
    times,
    unknown,
)
from verify.dynamics.assignments import ACTION, OF_STRATEGIES, STAGE, Assignment, is_small
from verify.errors import InputError
from verify.language import tree
from verify.language.tree import Expr, Template

MAX_TERMS, MAX_DEGREE, MAX_NODES, MAX_HEIGHT, MAX_STAGES = 64, 16, 2000, 120, 4

#: The step; an action's cumulative payoff; its payoff u; and (du/dp) u: how fast that changes when p moves along u.
EPS, P, PAYOFF, DRIFT = "eps", "p", "payoff", "drift"
#: A polynomial in those and in further atoms.
Change = Polynomial[str]


@dataclass(frozen=True, eq=False)
class Unrolled:
    """All trees are in the index ACTION, and read p and the memory as they were when the round began.

    The names z, u and drift belong to that p. With `staged(name, k)` they belong to p + shifts[k - 1].
    """

    shifts: tuple[Expr, ...]
    #: The change of p, as a polynomial in the keys of `atoms`.
    change: Change
    atoms: Mapping[str, Expr]
    #: The value of each name of the memory after the round.
    memory: Mapping[str, Expr]
    move: Expr
    #: The shifts, as polynomials like the change.
    changes_so_far: tuple[Change, ...]

    def orders(self) -> list[Expr] | None:
        """The coefficients of the move from eps^0 up, if it is a polynomial in eps on its face."""
        others = (self.atoms[factor] for factor in factors_in(self.change) - {EPS})
        if self.shifts or "eps" in names_in(*others):
            return None
        powers = range(degree(self.change, EPS) + 1)
        return [as_tree(coefficient_of(self.change, EPS, power), self.atoms) for power in powers]

    def split(self, change: Change) -> tuple[Change, Expr]:
        """The coefficient of p in one of its changes, and all the other terms."""
        rest = {factors: scale for factors, scale in change.items() if factors.count(P) != 1}
        return coefficient_of(change, P), as_tree(rest, self.atoms)


def as_tree(change: Change, atoms: Mapping[str, Expr]) -> Expr:
    """Low degrees come first, and in each term the step. So equal polynomials give equal trees."""
    terms = []
    for factors in sorted(change, key=lambda factors: (len(factors), factors)):
        powers = []
        for factor, copies in groupby(sorted(factors, key=lambda factor: factor != EPS)):
            count = len(list(copies))
            powers.append(atoms[factor] if count == 1 else tree.node("^", atoms[factor], tree.num(count)))
        terms.append(tree.product(tree.num(change[factors]), *powers))
    return tree.total(terms)


def staged(name: str, stage: int) -> str:
    return f"{name}{STAGE}{stage}" if stage else name


def names_in(*exprs: Expr) -> set[str]:
    return {part.name for expr in exprs for part in expr.walk() if part.op == "name"}


def unroll(memory: Sequence[Assignment], update: Sequence[Assignment]) -> Unrolled:
    machine = _Machine()
    for assignment in update:
        machine.run(assignment)
    after = {target: machine.written_out(tree.name(target, *indices)) for target, indices, _ in memory}
    change = machine.shift()
    shifts = tuple(map(machine.tree, machine.shifts))
    return Unrolled(shifts, change, machine.atoms, after, machine.tree(change), tuple(machine.shifts))


def _too_large() -> InputError:
    return InputError("with its temporaries and products written out, this update is too large")


class _Machine:
    def __init__(self) -> None:
        self.atoms = {EPS: tree.name("eps")}
        for factor, name in ((P, "p"), (PAYOFF, "u"), (DRIFT, "drift")):
            self.atoms[factor] = tree.name(name, ACTION)
        self.values: dict[str, Change] = {"p": unknown(P)}
        self.shifts: list[Change] = []

    def run(self, assignment: Assignment) -> None:
        self.values[assignment.target] = self._polynomial(assignment.value)

    def shift(self) -> Change:
        return difference(self.values["p"], unknown(P))

    def tree(self, polynomial: Change) -> Expr:
        return _limited(as_tree(polynomial, self.atoms))

    def written_out(self, expr: Expr) -> Expr:
        meanings = {}
        for part in (part for part in expr.walk() if part.op == "name"):
            parameters = (ACTION,) if part.indices else ()
            if part.name in self.values:
                meanings[part.name] = Template(parameters, self.tree(self.values[part.name]))
            elif part.name in OF_STRATEGIES:
                meanings[part.name] = Template(parameters, tree.name(staged(part.name, self._stage()), ACTION))
        return _limited(tree.substitute(expr, meanings))

    def _stage(self) -> int:
        shift = self.shift()
        if not shift:
            return 0
        if shift not in self.shifts:
            self.shifts.append(shift)
        if len(self.shifts) > MAX_STAGES:
            raise InputError(f"an update may read the strategies at up to {MAX_STAGES} new values of p")
        return 1 + self.shifts.index(shift)

    def _atom(self, expr: Expr) -> Change:
        meaning = self.written_out(expr)
        for factor, known in self.atoms.items():
            if known == meaning:
                return unknown(factor)
        factor = f"atom{len(self.atoms)}"
        self.atoms[factor] = meaning
        return unknown(factor)

    def _polynomial(self, expr: Expr) -> Change:
        match expr.op, expr.args:
            case "num", _:
                return constant(expr.value)
            case "name", _ if expr.name in self.values:
                return self.values[expr.name]
            case "neg", (a,):
                return negative(self._polynomial(a))
            case "+", (a, b):
                return combine([(1, self._polynomial(a)), (1, self._polynomial(b))])
            case "-", (a, b):
                return difference(self._polynomial(a), self._polynomial(b))
            case "*", (a, b):
                return _product(self._polynomial(a), self._polynomial(b))
            case "/", (a, b) if b.op == "num" and b.value:
                return _product(self._polynomial(a), constant(1 / b.value))
            case "/", (a, b) if a != tree.ONE:
                return _product(self._polynomial(a), self._atom(tree.node("/", tree.ONE, b)))
            case "^", (a, b) if a.op == "name" and b.value in (1, 2, 3, 4):
                power = constant(1)
                for _ in range(int(b.value)):
                    power = _product(power, self._polynomial(a))
                return power
        return self._atom(expr)


def _product(left: Change, right: Change) -> Change:
    if len(left) * len(right) > MAX_TERMS:
        raise _too_large()
    product = times(left, right)
    has_high_power = any(degree(product, factor) > MAX_DEGREE for factor in factors_in(product))
    if has_high_power or not all(map(is_small, product.values())):
        raise _too_large()
    return product


def _limited(expr: Expr) -> Expr:
    if tree.exceeds(expr, MAX_NODES, MAX_HEIGHT, MAX_TERMS):
        raise _too_large()
    return expr
