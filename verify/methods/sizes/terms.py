"""Quotients of polynomials in a problem's unknowns, as numbers in which a round of a rule can run."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np

from verify.algebra.smt import joined, negation
from verify.dynamics.local.numbers import Scalars, each
from verify.methods.sizes.polynomials import PolynomialFormulas, Ratio, constant

ZERO, ONE = constant(0), constant(1)


class GuardedRatio:
    """Without a ratio it has no value, and neither has anything that is made of it."""

    def __init__(self, problem: PolynomialFormulas, ratio: Ratio | None) -> None:
        self.problem, self.ratio = problem, ratio

    def __add__(self, other: GuardedRatio) -> GuardedRatio:
        if self.ratio is None or other.ratio is None:
            return GuardedRatio(self.problem, None)
        return GuardedRatio(self.problem, self.problem.add(self.ratio, other.ratio))

    def __mul__(self, other: GuardedRatio) -> GuardedRatio:
        if self.ratio is None or other.ratio is None:
            return GuardedRatio(self.problem, None)
        if self.is_zero or other.is_zero:
            return GuardedRatio(self.problem, ZERO)
        return GuardedRatio(self.problem, self.problem.mul(self.ratio, other.ratio))

    def __neg__(self) -> GuardedRatio:
        return self * GuardedRatio(self.problem, constant(-1))

    def __sub__(self, other: GuardedRatio) -> GuardedRatio:
        return self + -other

    def __truediv__(self, whole: int) -> GuardedRatio:
        return self * GuardedRatio(self.problem, constant(Fraction(1, whole)))

    def __rtruediv__(self, whole: int) -> GuardedRatio:
        inverse = GuardedRatio(self.problem, self.ratio and self.problem.reciprocal(self.ratio))
        return inverse * GuardedRatio(self.problem, constant(whole))

    @property
    def is_zero(self) -> bool:
        return self.ratio is not None and self.ratio.top.is_zero()


class GuardedRatios(Scalars):
    """A sign that the unknowns leave open is taken to be positive, and a divisor not to be 0. A result holds wherever
    the `guards` do.
    """

    def __init__(self, problem: PolynomialFormulas) -> None:
        self.problem, self.nan = problem, GuardedRatio(problem, None)
        self.guards: list[str] = []
        #: The arguments and values so far of exp and log. Of them the solver is told only that they increase.
        self._known = {"exp": [(ZERO, ONE)], "log": [(ONE, ZERO)]}

    def is_algebraic(self, ratio: Ratio) -> bool:
        values = [value.top for known in self._known.values() for _, value in known[1:]]
        return not any(part.degrees()[value.degrees().index(1)] > 0 for value in values for part in ratio)

    def lift(self, rationals: Any) -> np.ndarray:
        return each(
            lambda value: value if isinstance(value, GuardedRatio) else GuardedRatio(self.problem, constant(value)),
            rationals,
        )

    def _sign(self, term: GuardedRatio, relation: str) -> float:
        if term.ratio is None:
            return math.nan
        top, bottom = term.ratio
        if top.is_zero():
            return 0
        if top.is_constant() and bottom.is_constant():
            return 1 if top.leading_coefficient() > 0 else -1
        self.guards.append(self.problem.compare(relation, term.ratio, ZERO))
        return 1

    def sign(self, values: np.ndarray) -> np.ndarray:
        return each(lambda term: self._sign(term, ">"), values).astype(float)

    def is_nonzero(self, values: np.ndarray) -> np.ndarray:
        return np.abs(each(lambda term: self._sign(term, "!="), values).astype(float)) == 1

    def is_zero(self, values: np.ndarray) -> np.ndarray:
        return each(lambda term: term.is_zero, values).astype(bool)

    def exp(self, values: np.ndarray) -> np.ndarray:
        return each(lambda term: GuardedRatio(self.problem, term.ratio and self._increasing("exp", term.ratio)), values)

    def log(self, positives: np.ndarray) -> np.ndarray:
        return each(
            lambda term: GuardedRatio(self.problem, term.ratio and self._increasing("log", term.ratio)), positives
        )

    def _increasing(self, name: str, argument: Ratio) -> Ratio:
        problem, known = self.problem, self._known[name]
        for other, value in known:
            if problem.sub(argument, other).top.is_zero():
                return value
        new = problem.unknown()
        if name == "exp":
            problem.laws.append(problem.compare(">", new, ZERO))
        for other, value in known:
            # Any increasing function would do below 0, where log has no value.
            signs = [problem.compare(">", each_one, ZERO) for each_one in (argument, other) if name == "log"]
            in_step = [
                joined("and", [problem.compare(op, argument, other), problem.compare(op, new, value)])
                for op in ("<", "==", ">")
            ]
            problem.add_law([argument, other], joined("or", [*map(negation, signs), *in_step]))
        known.append((argument, new))
        return new
