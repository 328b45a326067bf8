"""`verify bound`: the extremum of det J for one game, and the change of entropy that follows."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from flint import arb

from verify.algebra.exact import Point, positive, probability
from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq
from verify.certificates.files import write_certificate
from verify.claims.quotes import determinant_bound
from verify.dynamics.injectivity import injectivity
from verify.errors import InputError, option
from verify.methods.bounds.any_rule import PolynomialProblem, any_problem, read_inputs
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.by_balls import BallProblem
from verify.methods.bounds.extremum import Extremum, enclose
from verify.methods.bounds.problem import DEFAULT_BUDGET, DEFAULT_TOL, FtrlProblem
from verify.methods.bounds.rounding import ball_ends, floor_to, point_text, shown
from verify.paths import check_paths
from verify.results import PRIVATE, Result, Summary

UNDECIDED = 3


@dataclass(frozen=True)
class TheoremBound:
    """What a built-in claim states for this game: det J >= lower, for eps up to max_eps and bounded payoffs."""

    id: str
    lower: Fraction
    max_eps: Fraction
    applies: bool
    payoff_bound: Fraction | None = field(metadata=PRIVATE)


@dataclass(frozen=True)
class RegionBound(Result):
    """lower <= extremum of det J <= upper, and det J at `at` is the inner bound.

    `entropy_gain` bounds one round's change of entropy from the same side, for every density that gives S1 probability
    at least `lam`. `s2` is the outer bound on the whole simplex that it uses when lam < 1. `injective` is None if
    neither answer was certified.
    """

    lower: Fraction
    upper: Fraction
    at: Point
    extremum: str
    within_tol: bool
    tol: Fraction
    eps: Fraction
    delta: Fraction
    lam: Fraction
    rule: str
    method: str
    boxes: int
    injective: bool | None
    s2: Fraction | None
    entropy_gain: Fraction | None
    theorem: TheoremBound | None
    notes: tuple[str, ...]
    certificate: dict[str, Any] | None = field(metadata=PRIVATE, repr=False)

    @property
    def exit_status(self) -> int:
        return 0 if self.within_tol else UNDECIDED

    def summary(self) -> Summary:
        up, side = self.extremum == "maximum", "at most" if self.extremum == "maximum" else "at least"
        rows: list[tuple[str, Any]] = [
            ("lower", shown(self.lower, False)),
            ("upper", shown(self.upper, True) + " (exact)" * (self.lower == self.upper)),
            ("at", point_text(self.at)),
            (
                "certificate" if self.certificate else "method",
                self.method + (f", {self.boxes:,} boxes" if self.boxes > 1 else ""),
            ),
            ("injective", {True: "yes", False: "no", None: "not certified"}[self.injective]),
        ]
        if self.s2 is not None:
            rows.append(("det J on S2", f"{side} {shown(self.s2, up)}"))
        if self.entropy_gain is not None:
            mass = f", if S1 has probability at least {self.lam}" if self.delta else ""
            rows.append(("entropy gain", f"{side} {shown(self.entropy_gain, up)} a round{mass}"))
        if theorem := self.theorem:
            met = "met" if theorem.applies else "not met"
            most = theorem.payoff_bound
            payoffs = f" and payoffs in [-{most}, {most}]" if most else ""
            scope = f"for eps <= {theorem.max_eps}{payoffs} (conditions {met})"
            rows.append((f"Theorem {theorem.id}", f"prints det J >= {shown(theorem.lower, False)}, {scope}"))
        region = f"S1 (delta = {self.delta})" if self.delta else "the whole simplex"
        title = f"{self.extremum.capitalize()} of det J over {region}, for {self.rule} at eps = {self.eps}"
        return Summary(title, rows, self.notes)


def bound(
    game: Any,
    *,
    eps: Any = None,
    delta: Any = None,
    lam: Any = None,
    kind: str | None = None,
    rule: Any = "mwu",
    parameters: Any = None,
    tol: Any = DEFAULT_TOL,
    max: bool = False,
    simplex: bool = False,
    budget: Any = DEFAULT_BUDGET,
    certificate: Any = None,
) -> RegionBound:
    """Enclose the minimum of det J over S1, or with `max` its maximum, within `tol` and `budget` seconds.

    `certificate` is a path to write the certificate to; the result holds it as data in any case.
    """
    check_paths([game, rule], [certificate])
    problem = any_problem(*read_inputs(game, kind, rule, parameters, delta, simplex))
    if certificate is not None:
        problem.dynamics.require("a certificate", "is_ftrl")
        FtrlProblem.of(problem.game, problem.dynamics, problem.delta)  # it names what the regulariser lacks
    if eps is None:
        raise InputError(f"a bound needs a step size: add {option('eps')}, such as {option('eps', '1/100')}")
    step, width, sign = positive(eps, "eps"), positive(tol, "tol"), -1 if max else 1
    mass = Fraction(1) if lam is None else probability(lam, "lambda")
    clock = TimeBudget.of(budget)
    found = _enclose(problem, step, sign, width, clock)
    if certificate is not None and found.certificate:
        write_certificate(found.certificate, certificate)

    notes = [f"delta defaults to 1/(2 max(n, m)) = {problem.delta}."] if delta is None and not simplex else []
    within = found.upper - found.lower <= width
    if not within:
        notes.append(f"These bounds are valid but wider than asked: {clock.cause}.")
    if isinstance(problem, PolynomialProblem):
        notes.append("The bounds are exact. They have no certificate, since the checker knows only the rules of FTRL.")
    elif isinstance(problem, BallProblem):
        notes.append("The bounds are rigorous. They have no certificate, since det J is no polynomial.")
    elif not found.certificate:
        notes.append("The outer bound comes from the size of the payoffs alone, and has no certificate.")
    injective = s2 = gain = None
    try:
        injective = _injective(problem, step, found if sign == 1 else None, width, clock)
        if injective and mass < 1 and problem.delta and problem.power and not clock.interrupted:
            s2 = _outer(_enclose(replace(problem, delta=Fraction(0)), step, sign, width, clock), sign)
    except KeyboardInterrupt:
        pass
    except InputError as cause:
        notes.append(f"The whole simplex was not searched: {cause}.")
    rest = _outer(found, sign) if mass == 1 or not problem.delta else s2
    if injective and rest is not None:
        gain = _gain(_outer(found, sign), rest, mass, sign)
    if gain is None:
        needs = "a positive bound on det J in S1 and S2" if injective else "the map to be certified injective"
        notes.append(f"No entropy gain is given: it needs {needs}.")

    theorem = None
    if sign == 1 and (paper := determinant_bound(problem.game, problem.dynamics, problem.delta, step)):
        applies = paper.payoffs_fit and step <= paper.max_eps
        theorem = TheoremBound(paper.id, paper.lower, paper.max_eps, applies, paper.payoff_bound)
        if theorem.applies and found.upper < theorem.lower:
            notes.append(f"This game is a counterexample to the bound printed with Theorem {paper.id}.")
    extremum = "maximum" if max else "minimum"
    return RegionBound(
        *(found.lower, found.upper, found.at, extremum, within, width, step, problem.delta, mass),
        *(
            str(problem.dynamics),
            found.method,
            found.boxes,
            injective,
            s2,
            gain,
            theorem,
            tuple(notes),
            found.certificate,
        ),
    )


def _enclose(
    problem: FtrlProblem | PolynomialProblem | BallProblem,
    eps: Fraction,
    sign: int,
    tol: Fraction,
    clock: TimeBudget,
    against: Fraction | None = None,
) -> Extremum:
    if not isinstance(problem, FtrlProblem):
        return problem.enclose(eps, sign, tol, clock, against)
    return enclose(problem, eps, sign, tol, clock, against)


def _outer(found: Extremum, sign: int) -> Fraction:
    return found.lower if sign == 1 else found.upper


def _injective(
    problem: FtrlProblem | PolynomialProblem | BallProblem,
    eps: Fraction,
    least: Extremum | None,
    tol: Fraction,
    clock: TimeBudget,
) -> bool | None:
    """The map moves each point a bounded distance, so by Hadamard's theorem det J > 0 everywhere makes it injective.

    det J is 1 at a pure strategy, and an injective map's determinant never changes sign.
    """
    if not isinstance(problem, FtrlProblem):
        if not problem.folds_where_negative:
            return None
    elif injectivity(problem.game, problem.rule).holds(eps):
        return True
    if least and (least.upper < 0 or (least.lower > 0 and not problem.delta)):
        return least.lower > 0
    if not problem.power or clock.left <= 0:
        return None
    whole = _enclose(replace(problem, delta=Fraction(0)), eps, 1, tol, clock.share(0.25), against=Fraction(0))
    return True if whole.lower > 0 else False if whole.upper < 0 else None


def _gain(inside: Fraction, outside: Fraction, mass: Fraction, sign: int) -> Fraction | None:
    """mass log(inside) + (1 - mass) log(outside), rounded outwards. More mass in S1 only helps."""
    outside = sign * min(sign * inside, sign * outside)
    if min(inside, outside) <= 0:
        return None
    with working_precision(200):
        share, a, b = (arb(to_fmpq(value)) for value in (mass, inside - 1, outside - 1))
        total = sign * (share * a.log1p() + (1 - share) * b.log1p())
        if not total.is_finite():
            return None
    least = ball_ends(total)[0]
    return sign * floor_to(least, abs(least) / 10**10)
