"""By how much the conclusions hold, and where a shrinking slack is heading.

A history has an axis of samples, one of goals, and one of levels. From level to level the size, the round or the
exponent of a scale doubles.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from verify.evaluation.floats import Floats
from verify.evaluation.numbers import Array, Numbers
from verify.evaluation.primitive_values import EvaluatedCases
from verify.language import tree
from verify.language.tree import COMPARISONS, Expr, Index
from verify.methods.search.guide import careful
from verify.methods.search.space import Space

#: How far the greater side of a comparison is above the lesser, in floats.
Measure = Callable[[Numbers, Array, Array], np.ndarray]

#: Losses that fall by less than this factor a level, as those of log n do, add up to any amount.
UNENDING = 0.98
#: A change of less than this share of the slack is rounding.
NOISE = 1e-9


def difference(numbers: Numbers, greater: Array, lesser: Array) -> np.ndarray:
    apart = numbers.floats(numbers.sub(greater, lesser))
    return np.where(numbers.compare("==", greater, lesser) > 0, 0.0, apart)


def log_ratio(numbers: Numbers, greater: Array, lesser: Array) -> np.ndarray:
    return numbers.floats(numbers.function("log", numbers.div(greater, lesser)))


def _slack(evaluated: EvaluatedCases, formula: Expr, indices: tuple[Index, ...], measure: Measure) -> np.ndarray:
    if formula.op in COMPARISONS and formula.op not in ("==", "!="):
        sides = [evaluated.over(side, indices) for side in formula.args]
        return measure(evaluated.numbers, *(sides if ">" in formula.op else sides[::-1]))
    if formula.is_bind("all", "any") and not set(formula.indices) & set(indices):
        inner = _slack(evaluated, formula.args[0], (*indices, *formula.indices), measure)
        bound = tuple(range(-len(formula.indices), 0))
        return inner.min(axis=bound) if formula.name == "all" else inner.max(axis=bound)
    if formula.op in ("and", "or") and formula.args:
        parts = (_slack(evaluated, part, indices, measure) for part in formula.args)
        return reduce(np.minimum if formula.op == "and" else np.maximum, parts)
    if formula.op == "implies":
        premise, conclusion = formula.args
        return np.where(evaluated.over(premise, indices) > 0, _slack(evaluated, conclusion, indices, measure), np.inf)
    return np.clip(evaluated.over(formula, indices), -1, 1)


def slacks(space: Space, evaluated: EvaluatedCases, count: int, measure: Measure = difference) -> np.ndarray:
    """For each sample and goal. It is not finite where the goal's premises fail."""
    columns = []
    for goal in space.goals:
        formula = tree.implication(tree.conjunction(goal.premises), goal.formula)
        formula = careful(formula) if isinstance(evaluated.numbers, Floats) else formula
        columns.append(np.broadcast_to(_slack(evaluated, formula, (), measure), count))
    return np.stack(columns, axis=1)


def _limit(history: np.ndarray) -> np.ndarray:
    """Where the slack ends if its last two losses go on in the same ratio. NaN unless it is shrinking."""
    if history.shape[-1] < 3:
        return np.full(history.shape[:-1], np.nan)
    older, old, now = np.moveaxis(history[..., -3:], -1, 0)
    loss, ratio = old - now, (old - now) / (older - old)
    limit = np.where(ratio < UNENDING, now - loss * ratio / (1 - ratio), -np.inf)
    return np.where((now > 0) & (loss > NOISE * now) & (ratio > 0) & np.isfinite(older), limit, np.nan)


def levels_left(history: np.ndarray) -> np.ndarray:
    """For each sample that heads below 0, the levels that it would need at its present pace. Infinite for the rest."""
    if history.shape[-1] < 3:
        return np.full(len(history), np.inf)
    old, now = history[..., -2], history[..., -1]
    return np.where(_limit(history) < -NOISE * now, now / (old - now), np.inf).min(axis=1)


def share_left(history: np.ndarray) -> np.ndarray:
    """For each sample, the least share of a goal's greatest slack that it still has."""
    greatest = np.where(np.isfinite(history), history, 0).max(axis=-1)
    share = history[..., -1] / greatest
    return np.where(np.isfinite(share) & (greatest > 0), share, np.inf).min(axis=1)


def points_at_failure(history: np.ndarray) -> bool:
    """Whether the sample that has lost the most of its slack still heads for one and the same value below 0.

    The others may only be slower on a way that ends at 0, as with a small step.
    """
    if not history.size:
        return False
    fastest = history[share_left(history).argmin()]
    earlier, later = _limit(fastest[:, :-1]), _limit(fastest)
    steady = (earlier == later) | (np.abs(later - earlier) < np.abs(later) / 4)
    return bool((steady & (later < -NOISE * fastest[:, -1])).any())
