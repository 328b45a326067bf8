"""Renault's closed forms for the best step of OGDA in a zero-sum game, and its rate there.

verify.dynamics.gradient derives them from the modes, and the claim `ogda-1-optimal` proves them. They take any numbers,
and SymPy symbols with `sqrt` given. mu is an eigenvalue of A'A, and alpha = mu_min / mu_max.
"""

import math
from collections.abc import Callable
from typing import Any

Sqrt = Callable[[Any], Any]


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
