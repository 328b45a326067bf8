"""An expression as a polynomial in one variable and in the values of functions, which are its atoms."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from flint import arb, fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from verify.algebra.effort import spend
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.kernel.monomials import Component
from verify.language import tree
from verify.language.tree import Expr, node
from verify.methods.tactics import terms
from verify.methods.tactics.terms import Terms

MAX_ATOMS = 32
#: The units of effort for the value of one term.
TERM_WORK = 10
RING = fmpq_mpoly_ctx.get(("v", MAX_ATOMS), "lex")
#: The kinds of atom beside exp, log, abs, min and max. A parameter is any other number, such as a name or a sum.
VARIABLE, PARAMETER, RECIPROCAL, ROOT = "variable", "parameter", "reciprocal", "root"
_VALUES: dict[str, Callable[..., arb]] = {
    "exp": arb.exp,
    "log": arb.log,
    "abs": abs,
    "min": arb.min,
    "max": arb.max,
    RECIPROCAL: lambda value: 1 / value,
    ROOT: arb.sqrt,
}


class Unsuitable(Exception):
    """The method does not apply, or the goal is false at a sample."""


@dataclass(frozen=True, eq=False)
class Atom:
    number: int
    kind: str
    expr: Expr
    #: The arguments as trees, and as polynomials in earlier atoms.
    operands: tuple[Expr, ...] = ()
    arguments: tuple[fmpq_mpoly, ...] = ()

    @property
    def poly(self) -> fmpq_mpoly:
        return RING.gen(self.number)


def coefficients(poly: fmpq_mpoly, atom: Atom) -> list[fmpq_mpoly]:
    """Those of the powers of the atom, from the 0th."""
    parts: dict[int, dict[tuple[int, ...], fmpq]] = defaultdict(dict)
    for powers, scale in poly.terms():
        parts[int(powers[atom.number])][(*powers[: atom.number], 0, *powers[atom.number + 1 :])] = scale
    return [RING.from_dict(parts.get(k, {})) for k in range(max(parts, default=0) + 1)]


def divided(poly: fmpq_mpoly, divisor: fmpq_mpoly, atom: Atom) -> tuple[fmpq_mpoly, fmpq_mpoly, fmpq_mpoly]:
    """M, Q and R with M * poly = divisor * Q + R. In the atom, R has a lower degree than the divisor, and M none."""
    own = coefficients(divisor, atom)
    multiplier, quotient = RING.constant(1), RING.constant(0)
    while len(parts := coefficients(poly, atom)) >= len(own):
        common = parts[-1].gcd(own[-1])
        scale, term = own[-1] / common, parts[-1] / common * atom.poly ** (len(parts) - len(own))
        multiplier, quotient, poly = multiplier * scale, quotient * scale + term, poly * scale - term * divisor
    return multiplier, quotient, poly


class Atoms:
    """Atom 0 is the variable. It is an expression that is affine in one parameter, and so gives that its value."""

    def __init__(self, writer: Terms, variable: Expr, replaced: Expr | None) -> None:
        self.writer, self.variable = writer, Atom(0, VARIABLE, variable)
        self.all = [self.variable]
        self._of: dict[Component, Atom] = {}
        self._value = cache(self._value_of)
        #: The parameter that the variable replaces, and what the variable is in terms of that one.
        self.replaced: Atom | None = None
        if replaced == variable:
            ((component,),) = writer.normal(variable)
            self._of[component] = self.variable
        elif replaced:
            (self.replaced,) = self.present(self.read(replaced))
            self.meaning = self.read(variable)

    def read(self, expr: Expr) -> fmpq_mpoly:
        total = RING.constant(0)
        for monomial, scale in self.writer.normal(expr).items():
            term = RING.constant(to_fmpq(scale))
            for component in monomial:
                term *= self._atom(component).poly
            total += term
        return total

    def written(self, poly: fmpq_mpoly) -> Expr:
        parts = []
        for powers, scale in poly.terms():
            factors = [node("^", self.all[k].expr, tree.num(int(power))) for k, power in enumerate(powers) if power]
            parts.append(node("*", tree.num(to_fraction(scale)), terms.multiplied(factors)))
        return terms.balanced("+", parts, tree.ZERO)

    def _atom(self, component: Component) -> Atom:
        if component not in self._of:
            expr = self.writer.component(component)
            kind, operands = _parts(expr)
            arguments = tuple(map(self.read, operands))
            if len(self.all) == MAX_ATOMS:
                raise Unsuitable
            self._of[component] = Atom(len(self.all), kind, expr, operands, arguments)
            self.all.append(self._of[component])
        return self._of[component]

    def present(self, poly: fmpq_mpoly) -> list[Atom]:
        return [atom for atom, degree in zip(self.all, poly.degrees(), strict=False) if degree > 0]

    def inside(self, atom: Atom) -> set[Atom]:
        """The atoms on which this one depends, at any depth."""
        if atom is self.replaced:
            direct = {self.variable, *self.present(self.meaning)} - {atom}
        else:
            direct = {inner for argument in atom.arguments for inner in self.present(argument)}
        return direct.union(*map(self.inside, direct))

    def varies(self, atom: Atom) -> bool:
        return atom is self.variable or self.variable in self.inside(atom)

    def is_constant(self, atom: Atom) -> bool:
        return all(each.kind not in (VARIABLE, PARAMETER) for each in (atom, *self.inside(atom)))

    def value(self, poly: fmpq_mpoly, point: Fraction, sample: int = 0) -> arb:
        """Near the true one, at this value of the variable. Each sample gives the parameters other positive values."""
        spend(TERM_WORK * len(poly))
        total = arb(0)
        for powers, scale in poly.terms():
            term = arb(scale)
            for number, power in enumerate(powers[: len(self.all)]):
                if power:
                    term *= self._value(self.all[number], point, sample) ** int(power)
            total += term
        return total.mid() if total.is_finite() else total

    def _value_of(self, atom: Atom, point: Fraction, sample: int) -> arb:
        if atom is self.variable:
            value = arb(to_fmpq(point))
        elif atom is self.replaced:
            offset, slope = (self.value(part, point, sample) for part in coefficients(self.meaning, atom))
            value = (to_fmpq(point) - offset) / slope
        elif atom.kind == PARAMETER:
            value = arb(2 + atom.number + 7 * sample).sqrt() / 3
        else:
            value = _VALUES[atom.kind](*(self.value(argument, point, sample) for argument in atom.arguments))
        return value.mid() if value.is_finite() else value


def _parts(expr: Expr) -> tuple[str, tuple[Expr, ...]]:
    if denominator := terms.denominator_of(expr):
        return RECIPROCAL, (denominator,)
    if expr.op == "^" and expr.args[1].value == Fraction(1, 2):
        return ROOT, expr.args[:1]
    if expr.is_call("exp", "log", "abs") or (expr.is_call("min", "max") and len(expr.args) == 2):
        return expr.name, expr.args
    return PARAMETER, ()
