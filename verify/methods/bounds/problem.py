"""A game, a rule and a region, as `bound` and `max-step` read them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from verify import checker
from verify.algebra.exact import Point, margin, rational
from verify.dynamics.ftrl import Ftrl
from verify.dynamics.injectivity import power_law
from verify.dynamics.rules import Rule
from verify.errors import InputError, option
from verify.games.game import Game

DEFAULT_TOL = Fraction(1, 10**6)
DEFAULT_BUDGET = 60


@dataclass(frozen=True)
class FtrlProblem:
    """The rule's weights are 1/h''(x) = scale * x^power. The region is the whole simplex when delta is 0."""

    game: Game
    dynamics: Rule
    delta: Fraction
    scale: Fraction
    power: int

    @staticmethod
    def of(game: Game, dynamics: Rule, delta: Fraction) -> "FtrlProblem":
        game.require_matrix("a bound on det J")
        rule = dynamics.as_ftrl("a bound on det J")
        if not dynamics.is_decided_by_p:
            raise InputError(
                f"under the two-step rule {rule}, a round's determinant depends on the history, so it has no bound "
                f"over strategies alone; {option('rule', 'omwu-surrogate')} is the one-step map of equation 10"
            )
        scale, power = power_law(rule.regulariser.weight) or (Fraction(1), Fraction(-1))
        if power not in range(9):
            raise InputError(
                f"a bound needs a regulariser with 1/h''(u) = c u^k for a whole k from 0 to 8, such as mwu, euclidean "
                f"or log-barrier; under {rule}, det J is not of that form"
            )
        if rule.optimism and power != 1:
            raise InputError(
                f"a bound for a surrogate needs the entropy as its regulariser: {option('rule', 'omwu-surrogate')}"
            )
        if not delta and not power:
            raise InputError(f"under {rule}, det J jumps where a probability reaches 0; bound it on S1, with delta > 0")
        return FtrlProblem(game, dynamics, delta, scale, int(power))

    @property
    def rule(self) -> Ftrl:
        return self.dynamics.as_ftrl("a bound on det J")

    @property
    def region(self) -> str:
        return "S1" if self.delta else "the whole simplex"

    def step(self, eps: Any) -> checker.Map:
        """One round at this step size. Scaling the weights does to det J what scaling the step does."""
        B = self.game.B if len(self.game.shape) == 2 else ()
        return checker.Map(self.game.A, B, eps * self.scale, self.power, self.rule.optimism, players(self.game.shape))


def margin_of(game: Game, delta: Any, simplex: bool) -> Fraction:
    if delta is None:
        return Fraction(not simplex, 2 * max(game.shape))
    if not rational(delta, "delta"):
        return Fraction(0)
    if simplex:
        raise InputError(f"the whole simplex has no margin; give {option('simplex')} or {option('delta')}, not both")
    return margin(delta, game.shape)


def players(shape: Sequence[int]) -> list[range]:
    return [range(sum(shape[:g]), sum(shape[: g + 1])) for g in range(len(shape))]


def strategies(t: Sequence[Fraction], shape: Sequence[int], delta: Fraction) -> Point:
    """The point of S1 with the barycentric coordinates t."""
    return tuple(tuple(delta + (1 - len(own) * delta) * t[j] for j in own) for own in players(shape))


@contextmanager
def within_limits() -> Iterator[None]:
    """What the checker would refuse to confirm is past the limits of the search too."""
    try:
        yield
    except checker.NotJudged as cause:
        raise InputError(str(cause)) from None


def rule_table(problem: FtrlProblem) -> dict[str, str]:
    """The rule as a certificate holds it."""
    return {"scale": str(problem.scale), "power": str(problem.power), "surrogate": str(problem.rule.optimism)}
