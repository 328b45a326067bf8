"""The long run of an orbit that comes back to its start exactly: a fixed point, a short cycle of rationals, or a cycle
whose start the judge has enclosed.
"""

from functools import reduce

import numpy as np

from verify.claims.orbit_quantities import MEMORY
from verify.claims.vocabulary import Vocabulary
from verify.dynamics.local.states import relative_names
from verify.dynamics.model import Dynamics
from verify.evaluation.frames import Frames
from verify.evaluation.numbers import Array
from verify.language.tree import OVER_ALL_ROUNDS, Expr, Index

LONGEST_PERIOD = 6


def _follows_from_the_state(vocabulary: Vocabulary, expr: Expr, shifted: set[str]) -> bool:
    """Whether two rounds with the same state, up to shifts of these arrays of the rule, give the same value."""
    if expr.is_call("first", *OVER_ALL_ROUNDS) or "time" not in vocabulary.varies(expr):
        return True
    if expr.op != "name":
        reads_more = expr.is_call("total", "E", "integrable", "everywhere")
        return not reads_more and all(_follows_from_the_state(vocabulary, arg, shifted) for arg in expr.args)
    if definition := vocabulary[expr.name].definition:
        return _follows_from_the_state(vocabulary, definition.body, shifted)
    if expr.name == "p" or (expr.name.startswith(MEMORY) and not expr.name.endswith("'")):
        return expr.name.removeprefix(MEMORY) not in shifted
    return expr.name in ("x", "y")


def _shifted(rule: Dynamics, is_enclosed: bool) -> set[str]:
    """The arrays that come back only up to a constant for each player. An enclosed cycle is one of `States`."""
    if is_enclosed:
        return relative_names(rule)
    return {"p"} if rule.commutes_with_shifts else set()


def _is_same_state(earlier: Frames, later: Frames) -> Array:
    """Surely, for each case. A constant that is added to a player's p counts only if the rule sees it."""
    numbers, rule = earlier.numbers, earlier.setting.rule
    moved = numbers.sub(later.array("p"), earlier.array("p"))
    if "p" in _shifted(rule, is_enclosed=False):
        firsts = np.cumsum([0, *earlier.shape[:-1]])
        moved = numbers.sub(moved, moved[:, np.repeat(firsts, earlier.shape)])
    changes = [moved]
    for line in rule.own_memory:
        changes.append(numbers.sub(later.array(MEMORY + line.target), earlier.array(MEMORY + line.target)))
    truths = (numbers.compare("==", change, numbers.constant(0)).reshape(len(change), -1) for change in changes)
    return reduce(np.logical_and, (truth.min(axis=1) > 0 for truth in truths))


def _returns(evaluated: Frames, period: int) -> Array:
    """A rule that repeats its start remembers the round before, so two rounds in a row must come back."""
    rounds = range(1 + evaluated.setting.rule.repeats_start)
    return reduce(
        np.logical_and, (_is_same_state(evaluated.frame(None, t), evaluated.frame(None, t + period)) for t in rounds)
    )


def if_periodic(evaluated: Frames, expr: Expr, indices: tuple[Index, ...], otherwise: Array) -> Array:
    """The value of always, infinitely_often, converges or limit, in the cases whose orbit is surely periodic."""
    (body,), setting = expr.args, evaluated.setting
    if not (
        setting.follows_orbit and setting.rule.is_autonomous and evaluated.box is None and "start" in evaluated.leaves
    ):
        return otherwise
    cycle = round(evaluated.numbers.floats(evaluated.leaves["cycle"])[0]) if "cycle" in evaluated.leaves else 0
    if not _follows_from_the_state(evaluated.vocabulary, body, _shifted(setting.rule, is_enclosed=cycle > 0)):
        return otherwise
    periods = range(1, (cycle or LONGEST_PERIOD) + 1)
    returns = [np.array([period == cycle]) if cycle else _returns(evaluated, period) for period in periods]
    rests, periodic = (truth.reshape(-1, *[1] * len(indices)) for truth in (returns[0], reduce(np.logical_or, returns)))
    if not periodic.any():
        return otherwise
    values = [evaluated.frame(None, t).over(body, indices) for t in range(len(periods))]
    if expr.name == "limit":
        found = values[0]
    elif expr.name == "converges":
        constant = reduce(np.minimum, (evaluated.numbers.compare("==", values[0], value) for value in values))
        found = np.where(rests, 1.0, constant)
    else:
        found = reduce(np.minimum if expr.name == "always" else np.maximum, values)
    return np.where(periodic, found, otherwise)
