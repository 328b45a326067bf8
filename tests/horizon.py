"""Evaluates a statement about sequences on given ones, up to a horizon, without the proof kernel.

A sequence converges when its last terms are within 1e-9 of one simple fraction, which is then its limit. That is right
for the sequences of the tests, which either settle geometrically or stay far from settling.
"""

from fractions import Fraction

import numpy as np
from flint import ctx

from verify.algebra.rationals import to_fmpq, to_fraction
from verify.claims.statement import statements
from verify.evaluation.evaluator import Tensor
from verify.evaluation.exact import Exact, each, midpoint
from verify.evaluation.primitive_values import EvaluatedCases


def simplest(value):
    return to_fmpq(to_fraction(midpoint(value)).limit_denominator(100))


class Horizon(EvaluatedCases):
    def _compute_array(self, name):
        if name.startswith(".") and "time" in self.vocabulary[name].varies:
            return self.leaves[name][:, self.t]
        return super()._compute_array(name)

    def _compute(self, expr):
        if not expr.is_call("always", "converges", "limit"):
            return super()._compute(expr)
        indices, end = tuple(index for index in expr.free if not index.fixed), self.leaves["end"]
        times = [0, 1, 2, 5, end] if expr.name == "always" else range(end - 2, end + 1)
        values = [self.frame(None, t).over(expr.args[0], indices) for t in times]
        if expr.name == "always":
            return Tensor(np.min(values, axis=0), indices)
        limit = each(simplest, values[-1])
        if expr.name == "limit":
            return Tensor(limit, indices)
        near = [each(lambda gap: abs(midpoint(gap)) * 10**9 < 1, value - limit) for value in values]
        return Tensor(np.where(np.all(near, axis=0), 1.0, -1.0), indices)


def exact(value):
    return each(lambda v: to_fmpq(Fraction(v)) if isinstance(v, int | str | Fraction) else v, np.array([value], object))


def truths(claim, values, n=2, m=2, t=3, extra=()):
    """Of the hypotheses, the conclusions and the extra formulas: 1, -1, or 0 where balls overlap."""
    (statement,) = statements(claim)
    leaves = {"." * (name in statement.own) + name: exact(value) for name, value in values.items()}
    leaves["end"] = min(len(values[name.partition("[")[0]]) for name in claim.sequences) - 3
    evaluated = Horizon(statement, Exact(), n, m, t, leaves)
    groups = statement.hypotheses, statement.conclusions, [statement.sentence(text) for text in extra]
    with ctx.workprec(256):
        return [[int(evaluated.over(sentence.formula)[0]) for sentence in group] for group in groups]
