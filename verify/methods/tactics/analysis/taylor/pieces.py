"""A piece of the real line, and the sign of a polynomial on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from flint import fmpq_poly

from verify.algebra.effort import spend
from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq
from verify.kernel import theorems
from verify.kernel.signature import Signature
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, node
from verify.methods.tactics import laws
from verify.methods.tactics.analysis.taylor import bounds

#: The search makes no theorem. What it finds is a way to make one, which is called once every piece has succeeded.
Later = Callable[[], Theorem]
#: How far a sample is from an end that it stands for, or how far out if there is none.
NEAR = Fraction(1, 2**40)
#: The units of effort for isolating the roots of a polynomial, by the cube of its degree.
ROOT_WORK = 0.7


class End(NamedTuple):
    value: Fraction
    #: That the variable compares so with the value.
    theorem: Theorem
    #: Whether the goal is an equation there, or has no value. Bounds must then be exact at this end.
    is_tight: bool = False

    @property
    def is_open(self) -> bool:
        return self.theorem.conclusion.op in ("<", ">")


@dataclass(frozen=True)
class Piece:
    #: None where it has no end.
    lower: End | None
    upper: End | None

    @property
    def ends(self) -> list[End]:
        return [end for end in (self.lower, self.upper) if end]

    @cached_property
    def extremes(self) -> tuple[Fraction, Fraction]:
        """A point near each end, or far out."""
        width = self.upper.value - self.lower.value if self.lower and self.upper else 1
        lowest = self.lower.value + NEAR * width if self.lower else self.middle - 1 / NEAR
        return lowest, self.upper.value - NEAR * width if self.upper else self.middle + 1 / NEAR

    @cached_property
    def middle(self) -> Fraction:
        """Where to split it: a simple number."""
        if self.lower and self.upper:
            lower, upper = self.lower.value, self.upper.value
            for bits in range(200):
                if (
                    abs((point := ((lower + upper) / 2).limit_denominator(2**bits)) * 2 - lower - upper) * 4
                    <= upper - lower
                ):
                    return point
        if end := self.lower or self.upper:
            return Fraction(round(end.value + (1 + abs(end.value)) * (1 if self.lower else -1)))
        return Fraction(0)

    @cached_property
    def samples(self) -> list[Fraction]:
        """The first is in no special place."""
        ends = [end.value for end in self.ends] or [Fraction(1)]
        return [*((self.middle * 62 + end * 39) / 101 for end in ends), self.middle, *self.extremes]

    def contains(self, point: Fraction) -> bool:
        above = not self.lower or point > self.lower.value or (point == self.lower.value and not self.lower.is_open)
        below = not self.upper or point < self.upper.value or (point == self.upper.value and not self.upper.is_open)
        return above and below

    def surrounds(self, point: Fraction) -> bool:
        return self.contains(point) and all(end.value != point for end in self.ends)

    def split(
        self, signature: Signature, variable: Expr, cut: Fraction, is_open: bool, is_tight: bool
    ) -> list["Piece"]:
        """Each part assumes its new end."""
        upper, lower = (
            End(
                cut,
                theorems.assume(signature, node(sign if is_open else f"{sign}=", variable, tree.num(cut))),
                is_tight,
            )
            for sign in "<>"
        )
        return [replace(self, upper=upper), replace(self, lower=lower)]

    def has_no_root(self, polynomial: fmpq_poly, relation: str) -> bool:
        """None that could break the relation to 0."""
        for factor, times in polynomial.factor()[1]:
            if relation == ">=" and times % 2 == 0:
                continue
            if factor.degree() == 1:
                root = Fraction(str(-factor[0] / factor[1]))
                if self.contains(root) if relation == ">" else self.surrounds(root):
                    return False
                continue
            if self._has_no_change_of_sign(factor):
                continue
            spend(ROOT_WORK * factor.degree() ** 3)
            with working_precision(64):
                found: list[Any] = factor.numer().complex_roots()  # pairs of a root and its multiplicity
            roots = [root.real for root, _ in found if root.imag == 0]
            for ball in roots:
                if not (
                    self.lower and ball < to_fmpq(self.lower.value) or self.upper and ball > to_fmpq(self.upper.value)
                ):
                    return False
        return True

    def _has_no_change_of_sign(self, polynomial: fmpq_poly) -> bool:
        """By Descartes' rule it then has no root within the piece, which is mapped onto the positive numbers."""
        if not self.ends:
            return False
        start, *others = (to_fmpq(end.value) for end in self.ends)
        direction = others[0] - start if others else 1 if self.lower else -1
        moved = polynomial(fmpq_poly([start, direction]))
        if others:
            moved = fmpq_poly(moved.coeffs()[::-1])(fmpq_poly([1, 1]))
        return len({coefficient > 0 for coefficient in moved.coeffs() if coefficient}) == 1

    def theorem(self, signature: Signature, variable: Expr, polynomial: fmpq_poly, relation: str) -> Theorem:
        """The solver sees one variable, whatever this one stands for."""
        a = tree.name(".a")
        limits = node("and", *(node(end.theorem.conclusion.op, a, tree.num(end.value)) for end in self.ends))
        general = laws.follows(node("implies", limits, node(relation, bounds.written(polynomial, a), tree.ZERO)))
        law = laws.instance(signature, general, {".a": variable})
        premises = tuple(end.theorem for end in self.ends)
        return theorems.detach(law, theorems.conjunction(signature, law.conclusion.args[0], premises))
