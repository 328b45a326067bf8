"""`verify stability` and `verify cycles`: where a rule rests or repeats itself, and whether play goes there."""

from typing import Any

from verify.algebra import exact
from verify.dynamics.rules import rule_from
from verify.errors import InputError, option
from verify.games.game import Game
from verify.methods.stability.fixed_points import fixed_points
from verify.methods.stability.periodic import MAX_PERIOD, cycles_of
from verify.methods.stability.records import Cycles, Stability
from verify.simulation.work import Progress


def stability(
    game: Any,
    rule: Any = "mwu",
    eps: Any = None,
    *,
    kind: str | None = None,
    parameters: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Stability:
    """The fixed points of a rule, and whether each attracts: at the step `eps`, or without one at every step."""
    step = None if eps is None else exact.positive(eps, "eps")
    return fixed_points(
        Game.load(game, kind), rule_from(rule, parameters), step, exact.count(seed, "the seed"), progress
    )


def cycles(
    game: Any,
    rule: Any = "mwu",
    eps: Any = None,
    period: Any = 2,
    *,
    kind: str | None = None,
    parameters: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Cycles:
    """Periodic orbits of this least period, each proved to exist. The list may be incomplete."""
    if eps is None:
        raise InputError(f"cycles needs a step: add {option('eps')}")
    step, length = exact.positive(eps, "eps"), exact.count(period, "the period", 1, MAX_PERIOD)
    return cycles_of(
        Game.load(game, kind), rule_from(rule, parameters), step, length, exact.count(seed, "the seed"), progress
    )
