"""det J of one game as a ratio of polynomials in the strategies and the step."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from verify.algebra.rationals import to_fmpq
from verify.dynamics import closed_form, series
from verify.dynamics.regularisers import ENTROPY
from verify.methods.bounds.problem import FtrlProblem, players


def variables(shape: Sequence[int], delta: Fraction, further: int) -> tuple[list[fmpq_mpoly], list[fmpq_mpoly]]:
    """All probabilities on S1, in its barycentric coordinates, and some further variables."""
    count = sum(shape)
    t = fmpq_mpoly_ctx.get(("t", count + further), "lex").gens()
    x = [to_fmpq(delta) + to_fmpq(1 - len(own) * delta) * t[j] for own in players(shape) for j in own]
    return x, list(t[count:])


def orders(problem: FtrlProblem, x: Sequence[fmpq_mpoly], most: int | None = None) -> list[fmpq_mpoly]:
    """N_0, N_1, ... for which det J = (sum of N_k eps^k) / N_0 at the strategies x. N_0 is positive."""
    game, ring = problem.game, x[0].context()
    top = series.degree(problem.rule, game.shape)
    most = top if most is None else min(most, top)
    if problem.rule.optimism:
        rule = replace(problem.rule, regulariser=ENTROPY)
        terms = series.as_polynomials(rule, game.kind, game.shape, game, most)[0]
        images = list(x)
        for own in players(game.shape):  # this lowers the degree
            images[own[-1]] = 1 - sum((x[j] for j in own[:-1]), x[0] * 0)
    else:
        terms, images = closed_form.coefficients(game, most), [entry**problem.power for entry in x]
    sums = (sum(images[j] for j in own) for own in players(game.shape))
    first = ring.constant(1) * (1 if problem.power == 1 else math.prod(sums))
    return [first, *(c.compose(*images, ctx=ring) * to_fmpq(problem.scale**k) for k, c in enumerate(terms) if k)]
