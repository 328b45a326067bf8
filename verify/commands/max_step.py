"""`verify max-step`: the largest step up to which volume does not shrink, and up to which the map is injective."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
from flint import fmpq_mpoly, fmpq_poly

from verify.algebra.exact import Point, positive
from verify.algebra.rationals import to_fmpq
from verify.claims.quotes import determinant_bound
from verify.commands.bound import UNDECIDED
from verify.dynamics import series
from verify.dynamics.injectivity import injectivity
from verify.errors import InputError, option
from verify.games.game import Game
from verify.methods.bounds.any_rule import PolynomialProblem, exact_problem, read_inputs
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.polynomials import orders, variables
from verify.methods.bounds.problem import DEFAULT_BUDGET, DEFAULT_TOL, FtrlProblem, strategies, within_limits
from verify.methods.bounds.rounding import point_text, shown
from verify.methods.bounds.thresholds import Threshold, along, narrow
from verify.results import Result, Summary

#: The most actions in all for which det J is searched as a polynomial in the strategies and the step.
MAX_ACTIONS = 16


@dataclass(frozen=True)
class StepRange:
    """The property holds for every eps < lower, and fails at the point `at` for some eps at or just above upper.

    Both None: there is no limit. `upper` alone None: no failure was found, and none was ruled out.
    """

    lower: Fraction | None
    upper: Fraction | None
    at: Point | None
    unlimited: bool
    within_tol: bool

    def text(self) -> str:
        if self.lower is None:
            return "no limit"
        if self.upper is None:
            return f"at least {shown(self.lower, False)}"
        if self.lower == self.upper:
            return f"{shown(self.lower, False)} (exact)" if self.lower else "0: it fails for arbitrarily small steps"
        return f"between {shown(self.lower, False)} and {shown(self.upper, True)}"


@dataclass(frozen=True)
class MaxStep(StepRange, Result):
    """The largest step for `conclusion` on the region, and as `injective` that for the map's injectivity.

    For a `claim`, `witness` breaks the conclusion, or leaves it without a value, at the step `upper`.
    """

    conclusion: str
    claim: str | None
    witness: dict[str, Any] | None
    delta: Fraction
    rule: str
    injective: StepRange
    theorem: dict[str, Any] | None
    notes: tuple[str, ...]

    @property
    def exit_status(self) -> int:
        return 0 if self.within_tol else UNDECIDED

    def summary(self) -> Summary:
        rows: list[tuple[str, Any]] = [(self.conclusion, self.text())]
        if self.claim:
            rows = [(f"claim {self.claim}", self.conclusion), ("largest step", self.text())]
        if self.at:
            rows.append(("fails first at", point_text(self.at)))
        rows.append(("injective", self.injective.text()))
        if self.theorem:
            rows.append((f"Theorem {self.theorem['id']}", f"allows eps <= {self.theorem['max_eps']}"))
        region = f"S1 (delta = {self.delta})" if self.delta else "the whole simplex"
        return Summary(f"Largest step on {region}, for {self.rule}", rows, self.notes)


def max_step(
    game: Any,
    *,
    delta: Any = None,
    kind: str | None = None,
    rule: Any = None,
    parameters: Any = None,
    claim: Any = None,
    lam: Any = None,
    tol: Any = DEFAULT_TOL,
    simplex: bool = False,
    budget: Any = DEFAULT_BUDGET,
) -> MaxStep:
    """The largest eps up to which det J >= 1 holds on S1, and up to which the map is injective.

    With `claim`, an id or a file, its conclusion takes the place of det J >= 1, and its rule is the default.
    """
    width, clock = positive(tol, "tol"), TimeBudget.of(budget)
    if claim is not None:
        from verify.commands import max_step_of_claim

        claim, game, rule = max_step_of_claim.read_inputs(claim, game, kind, rule)
    elif lam is not None:
        raise InputError(f"det J >= 1 does not depend on lambda; {option('lam')} goes with {option('claim')}")
    problem = exact_problem(*read_inputs(game, kind, rule, parameters, delta, simplex))
    notes = [f"delta defaults to 1/(2 max(n, m)) = {problem.delta}."] if delta is None and not simplex else []
    main, whole = Threshold(), replace(problem, delta=Fraction(0))
    paper = determinant_bound(problem.game, problem.dynamics, problem.delta, Fraction(0))
    theorem = {"id": paper.id, "max_eps": paper.max_eps} if paper and paper.payoffs_fit else None
    witness = None
    if claim is None:
        with _so_far(clock):
            _volume(main, problem, 1, width, clock.share(0.7))
    else:
        problem.dynamics.require("the largest step of a claim", "is_ftrl")
        assert isinstance(problem, FtrlProblem)
        statement, read = max_step_of_claim.question(claim, problem, lam)
        search = max_step_of_claim.ClaimThreshold(statement, width)
        with _so_far(clock):
            search.narrow(clock.share(0.7))
        main, witness, notes = search.found, search.witness, notes + read
        theorem = theorem if theorem and theorem["id"] == claim.id else None
    if not main.within(width):
        notes.append(f"These bounds are valid but wider than asked: {clock.cause}.")
    if isinstance(problem, FtrlProblem):
        one_to_one, det_decides = Threshold(injectivity(problem.game, problem.rule).below), bool(problem.power)
    else:
        one_to_one, det_decides = Threshold(), problem.folds_where_negative
    with _so_far(clock):
        if one_to_one.lower is not None and det_decides and clock.left > 0:
            _volume(one_to_one, whole, 0, width, clock.share(0.15))
    step = _step(main, problem, width)
    if witness and "x" in witness:
        step = replace(step, at=tuple(witness[name] for name in "xy" if name in witness))
    return MaxStep(
        **vars(step),
        conclusion="det J >= 1" if claim is None else "; ".join(claim.claim),
        claim=claim and claim.id,
        witness=witness,
        delta=problem.delta,
        rule=str(problem.dynamics),
        injective=_step(one_to_one, whole, width),
        theorem=theorem,
        notes=tuple(notes),
    )


@contextmanager
def _so_far(clock: TimeBudget) -> Iterator[None]:
    """Ctrl-C ends a stage, and keeps what it has reached."""
    try:
        yield
    except KeyboardInterrupt:
        clock.interrupt()


def _step(found: Threshold, problem: FtrlProblem | PolynomialProblem, tol: Fraction) -> StepRange:
    at = strategies(found.t, problem.game.shape, problem.delta) if found.t else None
    return StepRange(found.lower, found.upper, at, found.lower is None, found.within(tol))


def _probes(game: Game) -> Iterator[list[Fraction]]:
    """Points to try first: the middle of the 2x2 subgame that shrinks volume most, and the centre."""
    A, B, (n, *_), m = np.array(game.A, dtype=object), np.array(game.B, dtype=object), game.shape, game.shape[-1]
    if len(game.shape) == 1:
        gaps = A.diagonal()[:, None] + A.diagonal() - A - A.T
        chosen: list[Any] = [min(combinations(range(n), 2), key=lambda pair: gaps[pair])]
    else:
        A, B = ((M / (abs(M).max() or 1)).astype(float) for M in (A, B))
        best = []
        for i, j in combinations(range(n), 2):
            a, b = A[i] - A[j], B[i] - B[j]
            alignment = (a[:, None] - a) * (b[:, None] - b) - np.diag([np.inf] * m)
            best.append((alignment.max(), (i, j), np.unravel_index(alignment.argmax(), alignment.shape)))
        chosen = list(max(best)[1:])
    yield [Fraction(j in pair, 2) for size, pair in zip(game.shape, chosen, strict=True) for j in range(size)]
    yield [Fraction(1, size) for size in game.shape for _ in range(size)]


def _volume(
    found: Threshold, problem: FtrlProblem | PolynomialProblem, level: int, tol: Fraction, budget: TimeBudget
) -> None:
    """Narrow the largest step for det J >= 1, or with level 0 for injectivity.

    By Hadamard's theorem det J > 0 on the closed simplex suffices for that, and det J < 0 at one point rules it out.
    """
    if isinstance(problem, PolynomialProblem):
        excess = problem.on_region() - level
        for t in _probes(problem.game):
            found.lower_to(along(excess, t), t, tol)
        narrow(found, [(excess, not level)], [(excess, False)], problem.game.shape, tol, budget)
        return
    game, shape, f = problem.game, problem.game.shape, problem.step(Fraction(1))
    with within_limits():
        # Then no term of det J is negative, whatever the weights 1/h'' are.
        if min(shape) == 1 or (not f.surrogate and f.is_monotone()):
            found.lower = None
            return
    for t in _probes(game):
        point = strategies(t, shape, problem.delta)
        line = series.at_point(problem.rule, game, point, series.degree(problem.rule, shape), None)[0]
        found.lower_to(fmpq_poly(list(map(to_fmpq, line))) - level, t, tol)
        if found.upper == found.lower or budget.left <= 0:
            budget.stop("the budget ran out")
            return
    if sum(shape) > MAX_ACTIONS or (problem.rule.optimism and sum(shape) - len(shape) > 4):
        budget.stop("this game has too many actions for a search over the strategies")
        return
    x, (eps,) = variables(shape, problem.delta, 1)
    terms = orders(problem, x)
    F: fmpq_mpoly = sum(term * eps**k for k, term in enumerate(terms)) - level * terms[0]
    narrow(found, [(F, not level)], [(F, False)], shape, tol, budget)
