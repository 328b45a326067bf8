"""Closed forms for the rates of gradient methods, so that a number needs no SymPy.

verify.dynamics.gradient derives each from the rule's file, and the tests compare them with `verify stability`.
They take any numbers, and SymPy symbols with `sqrt` given.
Throughout, mu is an eigenvalue of A'A, s = eta^2 mu and alpha = mu_min / mu_max.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

Sqrt = Callable[[Any], Any]

#: OGDA is stable in a zero-sum game just while every s is below this.
STABLE_BELOW = Fraction(1, 3)


def gda_growth(s: Any, sqrt: Sqrt = math.sqrt) -> Any:
    return sqrt(1 + s)


def rate_small_step(s: Any, sqrt: Sqrt = math.sqrt) -> Any:
    """The greatest modulus of a root of the mode polynomial, for s <= 1/4."""
    return sqrt((1 + sqrt(1 - 4 * s)) / 2)


def rate_large_step(s: Any, sqrt: Sqrt = math.sqrt) -> Any:
    """The same for s >= 1/4. It reaches 1 at s = 1/3."""
    return sqrt(2 * s + sqrt(s) * sqrt(4 * s - 1))


def mode_rate(s: Any) -> float:
    return rate_small_step(s) if 4 * s <= 1 else rate_large_step(s)


def rate(eta: Any, mu_min: Any, mu_max: Any) -> float:
    """OGDA's worst rate over all starts. A mode's rate falls and then rises, so only the extreme modes matter."""
    return max(mode_rate(eta**2 * mu_min), mode_rate(eta**2 * mu_max))


def _conjugate(alpha: Any, sqrt: Sqrt) -> Any:
    """64 alpha / beta, which unlike beta's own formula does not cancel when alpha is small."""
    return 3 + 6 * alpha - alpha**2 + (1 - alpha) * sqrt((1 - alpha) * (9 - alpha))


def beta(alpha: Any, sqrt: Sqrt = math.sqrt) -> Any:
    """The beta of Renault's best rate sqrt((1 + sqrt(1 - beta/8)) / 2)."""
    return 64 * alpha / _conjugate(alpha, sqrt)


def best_eta(mu_min: Any, mu_max: Any, sqrt: Sqrt = math.sqrt) -> Any:
    return sqrt(2 / (mu_max * _conjugate(mu_min / mu_max, sqrt)))


def best_rate(alpha: Any, sqrt: Sqrt = math.sqrt) -> Any:
    return sqrt((5 - alpha + sqrt((1 - alpha) * (9 - alpha))) / 8)
