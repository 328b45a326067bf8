"""A start that is given as strategies."""

from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
import sympy

from verify.algebra import exact
from verify.dynamics.model import Dynamics
from verify.dynamics.symbols import u
from verify.errors import InputError, option
from verify.simulation.motions import Motion, strategies_at
from verify.simulation.records import Orbit

#: In place of minus infinity. No run makes up this much, since a round moves p by at most 1e30.
NEVER = -1e150


def payoffs_at(at: Any, shape: tuple[int, ...], rule: Dynamics) -> list[Any]:
    """Cumulative payoffs at which the rule plays these strategies. A rule with a choice is tried at p = z."""
    if rule.regulariser is None:
        return list(chain(*exact.point(at, shape, option("at"))))
    payoffs = []
    for strategy in exact.strategies(at, shape, option("at")):
        slopes = [_slope(rule, share) for share in strategy]
        payoffs += [NEVER if slope is None else float(slope - _slope(rule, max(strategy))) for slope in slopes]
    return payoffs


def _slope(rule: Dynamics, share: Fraction) -> Any:
    """h' there, or None for minus infinity."""
    assert rule.regulariser
    if share or rule.regulariser.is_flat:
        slope = rule.regulariser.slope
        value = (slope.subs(u, sympy.Rational(share)) if share else sympy.limit(slope, u, 0, "+")).evalf(40)
        if value < NEVER / 10**10:
            raise InputError(f"a probability of {option('at')} is too small for this regulariser; give 0")
        return value
    if not (rule.regulariser.is_steep and rule.commutes_with_shifts):
        raise InputError(f"the rule {rule} has no finite p for a probability of 0, and may read p")
    return None


def require_chosen(motion: Motion, rule: Dynamics, start: list[Any]) -> None:
    p = np.array([start], dtype=float)
    if not rule.is_on_simplex and not np.allclose(strategies_at(motion, p), p, rtol=1e-12, atol=0):
        raise InputError(
            f"no p is known at which the rule {rule} plays these strategies; give one with {option('start')}"
        )


def with_zeros(run: Orbit) -> Orbit:
    """With what NEVER stood for."""
    never = run.state_path[0] == NEVER
    payoffs, strategies = np.where(never, -np.inf, run.state_path), np.where(never, 0, run.strategy_path)
    return replace(run, state_path=payoffs, state=payoffs[-1], strategy_path=strategies, strategies=strategies[-1])
