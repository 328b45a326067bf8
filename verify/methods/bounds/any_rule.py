"""Bounds for a rule other than FTRL, whose det J is a polynomial in the strategies and the step.

SymPy derives the polynomial, the search proposes boxes, and the checker's exact arithmetic confirms them. The checker
cannot derive that polynomial itself, so there is no certificate.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy
from flint import fmpq_mpoly

from verify import checker
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.dynamics import jacobian
from verify.dynamics.closed_form import truncated_determinant
from verify.dynamics.rules import Rule, rule_from
from verify.errors import InputError
from verify.games.game import Game
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.by_balls import USER, BallProblem, polynomial_despite_stages, require_size
from verify.methods.bounds.extremum import GRACE, Extremum
from verify.methods.bounds.polynomials import variables
from verify.methods.bounds.problem import FtrlProblem, margin_of, players, strategies, within_limits
from verify.methods.bounds.rounding import floor_to, short_point
from verify.methods.bounds.search import BranchAndBound
from verify.methods.bounds.sign import MAX_TENSOR, on_simplices

MAX_DEGREE_IN_STEP, MAX_MONOMIALS = 4, 40_000
_POLYNOMIAL = "a bound on det J over a range of steps"


@dataclass(frozen=True)
class PolynomialProblem:
    """`det` is in the probabilities and then the step. The region is the whole simplex when delta is 0."""

    game: Game
    dynamics: Rule
    delta: Fraction
    det: fmpq_mpoly

    #: As under entropy in an FtrlProblem: det J is continuous up to the boundary.
    power = 1

    @staticmethod
    def of(game: Game, rule: Rule, delta: Fraction) -> "PolynomialProblem":
        _require_one_map(game, rule)
        rule.require(_POLYNOMIAL, "is_softmax", "is_always_defined")
        require_size(game)
        if rule.unrolled.shifts and (det := polynomial_despite_stages(game, rule)) is not None:
            return PolynomialProblem(game, rule, delta, det)
        rule.require(_POLYNOMIAL, "is_polynomial_in_step")
        return PolynomialProblem(game, rule, delta, _determinant(game, rule))

    @property
    def folds_where_negative(self) -> bool:
        """Whether det J > 0 everywhere makes the map injective, and det J < 0 somewhere does not.

        By Hadamard's theorem the first needs a proper map. For such a rule det J at a pure strategy does not depend on
        the step, so the second holds if it is positive there.
        """
        vertex = [to_fmpq(Fraction(j == 0)) for size in self.game.shape for j in range(size)]
        return self.dynamics.is_proper and self.det(*vertex, to_fmpq(Fraction(0))) > 0

    def on_region(self) -> fmpq_mpoly:
        """det J in the region's barycentric coordinates and the step."""
        x, (eps,) = variables(self.game.shape, self.delta, 1)
        return self.det.compose(*x, eps)

    def enclose(
        self, eps: Fraction, sign: int, tol: Fraction, budget: TimeBudget, against: Fraction | None
    ) -> Extremum:
        shape = self.game.shape
        F = sign * self.on_region().subs({sum(shape): to_fmpq(eps)})

        def value(t: list[Fraction]) -> Fraction:
            return to_fraction(F(*map(to_fmpq, [*t, eps])))

        t = [Fraction(1, size) for size in shape for _ in range(size)]
        outer = value(t)
        tree: list[Any] = []
        if not F.is_constant():
            level = outer
            line = None if against is None else sign * against - level
            least, t, tree = _least(F - to_fmpq(level), shape, tol, budget, line)
            outer = floor_to(level + least, (value(t) - level - least) / 20)
        lower, upper = sorted([sign * outer, sign * value(t)])
        boxes = sum(isinstance(entry, list) for entry in tree)
        return Extremum(lower, upper, strategies(t, shape, self.delta), "box-tree" if tree else "constant", boxes, None)


def _require_one_map(game: Game, rule: Rule) -> None:
    """Whose Jacobian exists at all strategies."""
    game.require_matrix(USER)
    rule.require(USER, "is_discrete", "is_memoryless", "is_autonomous", "is_on_simplex", "has_no_kink")
    rule.require_values(USER)


def read_inputs(
    game: Any, kind: str | None, rule: Any, parameters: Any, delta: Any, simplex: bool
) -> tuple[Game, Rule, Fraction]:
    loaded = Game.load(game, kind)
    return loaded, rule_from("mwu" if rule is None else rule, parameters), margin_of(loaded, delta, simplex)


def exact_problem(game: Game, rule: Rule, delta: Fraction) -> FtrlProblem | PolynomialProblem:
    return (FtrlProblem if rule.is_ftrl else PolynomialProblem).of(game, rule, delta)


def any_problem(game: Game, rule: Rule, delta: Fraction) -> FtrlProblem | PolynomialProblem | BallProblem:
    """For one step size, ball arithmetic serves where det J is no polynomial."""
    try:
        return exact_problem(game, rule, delta)
    except InputError:
        if rule.is_ftrl and (rule.has_memory or not delta):  # its refusal says what to ask instead
            raise
    _require_one_map(game, rule)
    return BallProblem.of(game, rule, delta)


def _determinant(game: Game, rule: Rule) -> fmpq_mpoly:
    shape, size = game.shape, sum(game.shape)
    in_update, in_det = jacobian.degrees_in_step(rule, shape) or (0, 0)
    if in_update > MAX_DEGREE_IN_STEP:
        raise InputError(f"{_POLYNOMIAL} is limited to the power {MAX_DEGREE_IN_STEP} of eps in the update")
    x, (eps,) = variables(shape, Fraction(0), 1)
    symbols = [sympy.Symbol(name) for own in jacobian.action_names(shape) for name in own]

    def polynomial(entry: sympy.Expr) -> fmpq_mpoly:
        terms = sympy.Poly(entry, *symbols) if entry.is_polynomial(*symbols) else None
        if terms is None or not all(coefficient.is_Rational for coefficient in terms.coeffs()):
            raise InputError(
                f"{_POLYNOMIAL} needs a Jacobian that is a polynomial in the strategies, with rational "
                f"coefficients and no p; that was not shown for the rule {rule}"
            )
        whole = eps.context().from_dict({(*powers, 0): to_fmpq(number) for powers, number in terms.terms()})
        return on_simplices(whole, shape)

    matrices = jacobian.jacobian(rule, game.kind, shape, game, in_update)
    J = [[list(map(polynomial, row)) for row in jacobian.multiplied_out(matrix).tolist()] for matrix in matrices]
    degree = max(int(entry.total_degree()) for matrix in J for row in matrix for entry in row)
    dimension = size - len(shape)
    if math.comb(dimension + size * max(degree, 0), dimension) > MAX_MONOMIALS:
        raise InputError(f"det J of {rule} may have more than {MAX_MONOMIALS:,} monomials in a game of this size")
    return sum((term * eps**power for power, term in enumerate(truncated_determinant(J, in_det))), eps * 0)


def _least(
    F: fmpq_mpoly, shape: tuple[int, ...], tol: Fraction, budget: TimeBudget, line: Fraction | None
) -> tuple[Fraction, list[Fraction], list[Any]]:
    """A lower bound on F, the best point, and the tree. With a `line`, it stops once F's side of that is known."""
    terms = {tuple(map(int, powers[:-1])): to_fraction(number) for powers, number in F.to_dict().items()}
    if math.prod(max(2, int(degree) + 1) for degree in F.degrees()[:-1]) > MAX_TENSOR:
        raise InputError("det J is too large a polynomial for a tree of boxes")
    tensor, groups = checker.bernstein(terms), players(shape)
    search, seconds = BranchAndBound(tensor, groups), math.inf
    gap = 0.9 * float(min(tol / search.land.scale, Fraction(1000)))

    def target(value: float) -> float:
        if line is None:
            return value - gap
        mark = float(max(Fraction(-2), min(line / search.land.scale, Fraction(2))))
        return mark + (value - mark) / 100 if value > mark else -math.inf

    try:
        # At a small step det J itself varies by less than the tolerance, so take three digits if they come cheaply.
        if search.run(target, budget) and line is None:
            search.run(lambda value: value - abs(value) / 1000, budget, 2 * search.operations + 600 * search.cost())
    except KeyboardInterrupt:
        budget.interrupt()
        seconds = GRACE
    unit, tree = search.evidence(seconds)
    with within_limits():
        (least,) = checker.tree_bound(tensor, groups, unit, tree)
    point = short_point(search.land, search.point, search.value + min(gap, abs(search.value) / 1000) / 100)
    return least, point, tree
