"""Exact sufficient conditions for a rule to map different starts to different states.

Only then is E log|det J| the change of entropy; otherwise it is an upper bound on that change.

Write Dp and Dx for the differences of two orbits' cumulative payoffs and strategies, and W for the greatest sum of a
player's weights 1/h''. Cauchy-Schwarz gives <Dp, Dx> >= |Dx|_1^2 / W, on which every condition rests.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import permutations
from typing import Any

import numpy as np
import sympy
from flint import fmpz_mat

from verify.dynamics.ftrl import Ftrl
from verify.dynamics.regularisers import ENTROPY, Regulariser, regulariser
from verify.dynamics.symbols import u
from verify.errors import InputError
from verify.games.game import N_PLAYER, ONE_POPULATION, Game
from verify.games.measures import distance


@dataclass(frozen=True)
class Injectivity:
    """The map from the start to any later state is injective when eps < `below`.

    None means every step and 0 that no condition applies. A larger step may still be injective.
    """

    below: Fraction | None
    reason: str

    def holds(self, eps: Fraction) -> bool:
        return self.below is None or eps < self.below


@lru_cache(maxsize=64)
def injectivity(game: Game, rule: Ftrl, beta: Fraction = Fraction(0)) -> Injectivity:
    """The guarantee for a game whose payoffs may each move by up to `beta` a round, in a sequence fixed in advance."""
    masses = [weight_mass(rule.regulariser, size) for size in game.shape]
    if rule.optimism or game.kind == N_PLAYER:
        return _by_contraction(game, rule, beta, masses)
    if game.kind == ONE_POPULATION:
        return _one_population(game, beta, masses[0])
    return _two_players(game, beta, masses)


CONTRACTION = "each update moves two orbits by less than their distance"
_NO_MASS = Injectivity(Fraction(0), "no bound on the regulariser's 1/h'' was found")


def _one_population(game: Game, beta: Fraction, mass: Fraction | None) -> Injectivity:
    """Equal images give <Dp, Dx> = -eps Dx' sym(A) Dx <= eps c(sym A) |Dx|_1^2 / 2."""
    (A,), unit = whole_payoffs(game)
    twice = A + A.T
    if not beta and _conditionally_psd(twice):
        return Injectivity(None, "v'Av >= 0 whenever v sums to 0")
    if mass is None:
        return _NO_MASS
    return Injectivity(2 / (mass * (_c(twice) / (2 * unit) + 2 * beta)), "the step is small against c(A + A')")


def _two_players(game: Game, beta: Fraction, masses: list[Any]) -> Injectivity:
    """For t > 0, equal images give <Dp, Dx> + t <Dq, Dy> = -eps Dx'(A + tB) Dy.

    The left side is at least 2 sqrt(t / (W_x W_y)) |Dx|_1 |Dy|_1, the right at most eps c(A + tB) |Dx|_1 |Dy|_1 / 2.
    """
    if not beta and game.is_a("zero-sum"):
        return Injectivity(None, "the game is zero-sum")
    (A, B), unit = whole_payoffs(game)
    c_A, c_B = _c(A), _c(B)
    if not beta and not c_A * c_B:
        return Injectivity(None, "one player's preferences do not depend on the other")
    distances = {
        t: _c(A * t.denominator + B * t.numerator) / (t.denominator * unit) + 2 * beta * (1 + t)
        for t in {Fraction(1), c_A / c_B if c_A * c_B else Fraction(1)}
    }
    if not all(distances.values()):
        return Injectivity(None, "the game is zero-sum after scaling and adding a trivial game")
    if None in masses:
        return _NO_MASS
    below = max(4 * _root_below(t / math.prod(masses)) / c for t, c in distances.items())
    return Injectivity(below, "the step is small against the game's distance from zero-sum")


def payoff_sensitivity(game: Game, h: Regulariser, beta: Fraction) -> Fraction | None:
    """The Lipschitz constant L of the payoffs in p, both measured by their greatest range over one player's actions.

    It is a quarter of the sum over opponents of W times the greatest 2x2 double difference, since a covariance is at
    most a quarter of the product of the ranges.
    """
    masses: list[Any] = [weight_mass(h, size) for size in game.shape]
    if None in masses:
        return None
    tables, unit = whole_payoffs(game)
    players = range(len(tables))
    rates = [Fraction(0)] * len(tables)
    for i, j in list(permutations(players, 2)) or [(0, 1)]:
        rates[i] += masses[j % len(masses)] * (Fraction(_double_difference(tables[i], i, j), 4 * unit) + beta)
    return max(rates)


def _by_contraction(game: Game, rule: Ftrl, beta: Fraction, masses: list[Any]) -> Injectivity:
    """No update cancels the difference Dp, measured by its greatest range max - min over one player's actions."""
    L, a = payoff_sensitivity(game, rule.regulariser, beta), rule.optimism
    if L is None:
        return _NO_MASS
    if not L:
        return Injectivity(None, "no player's preferences depend on the others")
    if not a:
        return Injectivity(1 / L, CONTRACTION)
    if rule.past_weight:
        # If a round keeps the share r of the distance, the next keeps 1 - eps L (1 + a + a / r), which must be >= r.
        shares = (Fraction(k, 16) for k in range(1, 16))
        return Injectivity(max(r * (1 - r) / ((1 + a) * r + a) for r in shares) / L, CONTRACTION)
    law = power_law(rule.regulariser.weight)
    if law is None or law[1] < 1:
        return Injectivity(Fraction(0), "no bound on the second derivative of the choice map was found")
    # The drift's derivative is R^2 + u''[u, .]. The latter is at most L times the range of u, times max |w'| for an
    # opponent's own curvature, plus W / 2 for each further opponent.
    tables, unit = whole_payoffs(game)
    spread = max(Fraction(np.ptp(table, axis=i).max(), unit) for i, table in enumerate(tables)) + 2 * beta
    second = a * L * (L + spread * (law[0] * law[1] + max(len(tables) - 2, 0) * max(masses) / 2))
    discriminant = L * L + 4 * second  # of eps L + eps^2 second = 1
    return Injectivity(2 / (L + 1 / _root_below(1 / discriminant)), CONTRACTION)


def power_law(expr: sympy.Expr) -> tuple[Fraction, Fraction] | None:
    """(c, k) if the expression is c u^k with both rational."""
    c, k = expr.as_coeff_exponent(u)
    return (Fraction(c.p, c.q), Fraction(k.p, k.q)) if c.is_Rational and k.is_Rational else None


@lru_cache(maxsize=64)
def weight_mass(h: Regulariser, size: int) -> Fraction | None:
    """An upper bound on the sum of 1/h''(x_j) over the simplex, or None if none was found."""
    law = power_law(h.weight)
    if law is not None:
        return law[0] if law[1] >= 1 else law[0] * size if law[1] >= 0 else None
    # Samples suggest M with w <= M u, or else w <= M. The proof is that h less a known regulariser over M is convex.
    samples = [sympy.Rational(k, 16) for k in range(1, 17)] + [sympy.Rational(1, 4**k) for k in range(3, 21)]
    bounds = []
    for known, envelope, total in ((ENTROPY.h, u, 1), (u**2 / 2, 1, size)):
        peak = max((h.weight / envelope).evalf(subs={u: at}) for at in samples)
        M = sympy.Rational(str((peak * 1.1).evalf(2)))
        try:
            regulariser(h.h - known / M)
        except InputError:
            continue
        bounds.append(Fraction(M.p, M.q) * total)
    return min(bounds, default=None)


def whole_payoffs(game: Game) -> tuple[Any, int]:
    """The payoffs as Python integers, and their common denominator."""
    tables = np.array(game.payoffs, dtype=object)
    unit = math.lcm(*{entry.denominator for entry in tables.flat})
    return np.frompyfunc(lambda entry: entry.numerator * (unit // entry.denominator), 1, 1)(tables), unit


def _c(whole: Any) -> Fraction:
    return distance((whole if len(whole) <= len(whole.T) else whole.T).tolist()).c


def _double_difference(table: Any, i: int, j: int) -> int:
    """The greatest change, with j's action, of the difference between two of i's payoffs."""
    table = np.moveaxis(table, (i, j), (0, 1))
    return max((np.ptp(table[a + 1 :] - table[a], axis=1).max() for a in range(len(table) - 1)), default=0)


def _conditionally_psd(S: Any) -> bool:
    """On the basis e_j - e_n, a symmetric matrix has no negative eigenvalue iff det(t + S) has no negative term."""
    if (S.diagonal()[:, None] + S.diagonal() < 2 * S).any():
        return False
    reduced = S[:-1, :-1] - S[:-1, -1:] - S[-1:, :-1] + S[-1, -1]
    return not reduced.any() or all(term >= 0 for term in fmpz_mat((-reduced).tolist()).charpoly().coeffs())


def _root_below(square: Fraction) -> Fraction:
    """The square root if it is rational, and otherwise a fraction less than a millionth below it."""
    top, bottom = square.as_integer_ratio()
    return Fraction(math.isqrt(top * bottom * 10**12), bottom * 10**6)
