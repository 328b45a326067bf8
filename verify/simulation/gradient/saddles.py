"""Exact verdicts on a stationary point of a polynomial game: do other dynamics rest there, and is it a saddle point?

An irrational point is enclosed in a box that provably holds one zero of its field. Ball arithmetic and concavity settle
most cases, and the solver gets the rest. None means that nothing settled the question.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq_mpoly

from verify.algebra import smt
from verify.algebra.exact import rational
from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.dynamics.gradient_matrices import BITS
from verify.games.equilibria.solver import Undecided, solve
from verify.simulation.gradient.polynomial_arrays import slopes

#: Half the width of the box, relative to the point.
RADIUS = 1e-10
MILLISECONDS = 1500


class FieldZero:
    """A zero of `field`: exactly `point` if that holds Fractions, and otherwise close to it."""

    def __init__(self, field: Sequence[fmpq_mpoly], point: tuple[Any, ...]) -> None:
        self.field, self.point = field, point
        radius = Fraction(0) if isinstance(point[0], Fraction) else rational(RADIUS * max(1, *map(abs, point)))
        centre = [rational(c) for c in point]
        self.unknowns = [f"{letter}{k}" for letter in "zwd" for k in range(len(centre))]
        self.z = [f"z{k}" if radius else smt.number(c) for k, c in enumerate(centre)]
        self.near = []
        for v, c in zip(self.z, centre, strict=True):
            self.near += [
                smt.comparison(v, ">=", smt.number(c - radius)),
                smt.comparison(v, "<=", smt.number(c + radius)),
            ]
        self.here = self.near + [smt.comparison(self._formula(entry, self.z), "==") for entry in field]
        with working_precision(BITS):
            self.centre = [arb(to_fmpq(c)) for c in centre]
            self.box = [c + arb(0, to_fmpq(radius)) for c in self.centre]
            self.located = not radius or self._krawczyk(arb(to_fmpq(radius)))

    def _terms(self, expr: fmpq_mpoly, values: Sequence[Any]) -> list[tuple[Any, list[Any]]]:
        return [(c, [v for v, power in zip(values, m, strict=True) for _ in range(power)]) for m, c in expr.terms()]

    def _formula(self, expr: fmpq_mpoly, values: Sequence[str]) -> str:
        return smt.polynomial((to_fraction(c), factors) for c, factors in self._terms(expr, values))

    def _ball(self, expr: fmpq_mpoly, values: Sequence[arb]) -> arb:
        with working_precision(BITS):
            return sum((math.prod(fs, start=arb(c)) for c, fs in self._terms(expr, values)), arb(0))

    def _krawczyk(self, radius: arb) -> bool:
        """Krawczyk's test: a Newton step with a fixed matrix maps the box into its interior, so it holds one zero."""
        J = arb_mat([[self._ball(slope, self.box) for slope in slopes(entry)] for entry in self.field])
        inverse = arb_mat(np.linalg.pinv(np.array(J.tolist(), dtype=float)).tolist())
        spread = arb_mat([[arb(0, radius)] for _ in self.box])
        contraction = arb_mat(np.eye(len(self.box)).tolist()) - inverse * J
        moved = contraction * spread - inverse * arb_mat([[self._ball(entry, self.centre)] for entry in self.field])
        return all(abs(entry) < radius for entry in moved.entries())

    def _never(self, failure: str) -> bool | None:
        """Whether the point rules out a condition."""
        try:
            return solve(self.unknowns, [*self.here, failure], MILLISECONDS) is None
        except Undecided:
            return None

    def is_zero_of(self, field: Sequence[fmpq_mpoly]) -> bool | None:
        if not self.located:
            return None
        if not all(self._ball(entry, self.box).contains(0) for entry in field):
            return False
        own = [entry / entry.leading_coefficient() for entry in self.field if entry]
        others = [entry for entry in field if entry and entry / entry.leading_coefficient() not in own]
        if not others:
            return True
        return self._never(smt.joined("or", (smt.comparison(self._formula(entry, self.z), "!=") for entry in others)))

    def is_saddle(self, g: fmpq_mpoly, n: int) -> bool | None:
        """Whether the first n variables maximise g, and the others minimise it, over the whole space."""
        stationary = self.is_zero_of(slopes(g))
        if not stationary:
            return stationary
        sides = (g, range(n)), (-g, range(n, len(self.z)))
        if any(self._gains_on_an_axis(*side) for side in sides):
            return False
        x, y = (self._maximises(*side) for side in sides)
        return False if False in (x, y) else x and y

    def _gains_on_an_axis(self, payoff: fmpq_mpoly, own: range) -> bool:
        value = self._ball(payoff, self.box)
        for k, size, sign in itertools.product(own, (1e-2, 1, 1e2, 1e6, 1e20), (1, -1)):
            if self._ball(payoff, [c + sign * size * (j == k) for j, c in enumerate(self.box)]) > value:
                return True
        return False

    def _maximises(self, payoff: fmpq_mpoly, own: range) -> bool | None:
        moved = [f"w{k}" if k in own else v for k, v in enumerate(self.z)]
        curvature = smt.polynomial(
            (1, [f"d{j}", f"d{k}", self._formula(payoff.derivative(j).derivative(k), moved)])
            for j, k in itertools.product(own, own)
        )
        try:
            if solve(self.unknowns, [*self.near, smt.comparison(curvature, ">")], MILLISECONDS) is None:
                return True  # a stationary point of a concave function
        except Undecided:
            pass
        return self._never(smt.comparison(self._formula(payoff, moved), ">", self._formula(payoff, self.z)))
