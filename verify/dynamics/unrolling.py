"""One round of a rule with its temporaries written out: the form that claims, SymPy and numpy all read.

SymPy collects sums and products at a generic action, so that p cancels from the move where it can. Every other part of
a formula is an atom, which SymPy sees as a symbol.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import sympy

from verify.dynamics.assignments import ACTION, OF_STRATEGIES, STAGE, Assignment, is_small
from verify.errors import InputError
from verify.language import tree
from verify.language.symbolic import from_sympy
from verify.language.tree import Expr, Template

MAX_TERMS, MAX_DEGREE, MAX_NODES, MAX_HEIGHT, MAX_STAGES = 64, 16, 2000, 120, 4

eps = sympy.Symbol("eps", positive=True)
#: An action's cumulative payoff, its payoff u, and (du/dp) u: how fast that changes when p moves along u.
p, payoff, drift = sympy.symbols("p payoff drift", real=True)


@dataclass(frozen=True, eq=False)
class Unrolled:
    """All trees are in the index ACTION, and read p and the memory as they were when the round began.

    The names z, u and drift belong to that p. With `staged(name, k)` they belong to p + shifts[k - 1].
    """

    shifts: tuple[Expr, ...]
    #: The change of p, as a polynomial in the keys of `atoms`.
    change: sympy.Expr
    atoms: Mapping[sympy.Symbol, Expr]
    #: The value of each name of the memory after the round.
    memory: Mapping[str, Expr]
    move: Expr
    #: The shifts, as polynomials like the change.
    changes_so_far: tuple[sympy.Expr, ...]

    def orders(self) -> list[Expr] | None:
        """The coefficients of the move from eps^0 up, if it is a polynomial in eps on its face."""
        others = (self.atoms[symbol] for symbol in self.change.free_symbols - {eps})
        if self.shifts or "eps" in names_in(*others):
            return None
        coefficients = sympy.Poly(self.change, eps).all_coeffs()[::-1]
        return [from_sympy(sympy.expand(coefficient), self.atoms) for coefficient in coefficients]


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
        self.atoms = {eps: tree.name("eps")}
        for symbol, name in ((p, "p"), (payoff, "u"), (drift, "drift")):
            self.atoms[symbol] = tree.name(name, ACTION)
        self.values: dict[str, sympy.Expr] = {"p": p}
        self.shifts: list[sympy.Expr] = []

    def run(self, assignment: Assignment) -> None:
        self.values[assignment.target] = self._polynomial(assignment.value)

    def shift(self) -> sympy.Expr:
        return self.values["p"] - p

    def tree(self, polynomial: sympy.Expr) -> Expr:
        return _limited(from_sympy(polynomial, self.atoms))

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
        if shift == 0:
            return 0
        if shift not in self.shifts:
            self.shifts.append(shift)
        if len(self.shifts) > MAX_STAGES:
            raise InputError(f"an update may read the strategies at up to {MAX_STAGES} new values of p")
        return 1 + self.shifts.index(shift)

    def _atom(self, expr: Expr) -> sympy.Symbol:
        meaning = self.written_out(expr)
        for symbol, known in self.atoms.items():
            if known == meaning:
                return symbol
        symbol = sympy.Symbol(f"atom{len(self.atoms)}")
        self.atoms[symbol] = meaning
        return symbol

    def _polynomial(self, expr: Expr) -> sympy.Expr:
        match expr.op, expr.args:
            case "num", _:
                return sympy.Rational(expr.value)
            case "name", _ if expr.name in self.values:
                return self.values[expr.name]
            case "neg", (a,):
                return -self._polynomial(a)
            case "+", (a, b):
                return self._polynomial(a) + self._polynomial(b)
            case "-", (a, b):
                return self._polynomial(a) - self._polynomial(b)
            case "*", (a, b):
                return _product(self._polynomial(a), self._polynomial(b))
            case "/", (a, b) if b.op == "num" and b.value:
                return _product(self._polynomial(a), sympy.Rational(1 / b.value))
            case "/", (a, b) if a != tree.ONE:
                return _product(self._polynomial(a), self._atom(tree.node("/", tree.ONE, b)))
            case "^", (a, b) if a.op == "name" and b.value in (1, 2, 3, 4):
                power = sympy.Integer(1)
                for _ in range(int(b.value)):
                    power = _product(power, self._polynomial(a))
                return power
        return self._atom(expr)


def _product(left: sympy.Expr, right: sympy.Expr) -> sympy.Expr:
    if len(sympy.Add.make_args(left)) * len(sympy.Add.make_args(right)) > MAX_TERMS:
        raise _too_large()
    product = sympy.expand(left * right)
    degree = max((power.exp for power in product.atoms(sympy.Pow)), default=1)
    if degree > MAX_DEGREE or not all(is_small(Fraction(c.p, c.q)) for c in product.atoms(sympy.Rational)):
        raise _too_large()
    return product


def _limited(expr: Expr) -> Expr:
    if tree.exceeds(expr, MAX_NODES, MAX_HEIGHT, MAX_TERMS):
        raise _too_large()
    return expr
