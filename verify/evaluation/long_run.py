"""What holds in all rounds, for a density that is trapped: after `period` rounds it lies in its own box again.

Adding a constant to one player's cumulative payoffs changes no strategy and no move. So the box counts together with
all its shifts, and the enclosures of the first `period` rounds hold for every later round in turn.
"""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from verify.claims.vocabulary import Vocabulary
from verify.evaluation.numbers import Array
from verify.language.tree import OVER_ALL_ROUNDS, Expr, Index

if TYPE_CHECKING:
    from verify.evaluation.primitive_values import Scene


def trapped_rounds(scene: Scene) -> list[Scene]:
    """The rounds of one period, or none if the density is not surely trapped.

    Let f be the map of one period, T enclose its Jacobian on the box, and c be the centre. A point lies in a shift of
    the box when its offsets from c differ by at most twice the half-width r between any two actions a, b of one
    player. By the mean value theorem, those of its image differ by at most
    |(f(c) - c)[a] - (f(c) - c)[b]| + r sum |T[a,e] - T[b,e]|.
    """
    leaves, numbers = scene.leaves, scene.numbers
    if "period" not in leaves or scene.setting.scheme.has_memory or len(scene.boxes) > 1:
        return []
    period = int(leaves["period"][0])
    centre = scene.anew(0, {**leaves, "half_width": 0 * leaves["half_width"]})
    drift = np.sum([centre.frame(0, t).array("move")[0] for t in range(period)], axis=0)
    T = scene.frame(0, period).jacobian_from_start[0]
    apart = numbers.div(numbers.function("abs", drift[:, None] - drift), leaves["half_width"])
    apart = apart + numbers.function("abs", T[:, None] - T).sum(axis=-1)
    returns = numbers.compare(">=", numbers.constant(2), apart[scene.array("mates")[0] == 1])
    # Injective on the box and so on its shifts, the map keeps the entropy finite, and dh is a mean of log |det J|.
    if returns.min() > 0 and scene.frame(None, period).one_to_one.min() > 0:
        return [scene.frame(None, t) for t in range(period)]
    return []


def _repeats(vocabulary: Vocabulary, expr: Expr) -> bool:
    """Whether the value sees neither the number of the round, nor a shift, nor the density's shape."""
    if expr.op != "name":
        return expr.is_call("first", *OVER_ALL_ROUNDS) or all(_repeats(vocabulary, arg) for arg in expr.args)
    if expr.name in ("dh", "p"):
        return expr.name == "dh"
    quantity = vocabulary[expr.name]
    return _repeats(vocabulary, quantity.definition.body) if quantity.definition else "time" not in quantity.varies


def over_all_rounds(scene: Scene, expr: Expr, indices: tuple[Index, ...]) -> Array:
    """The truth of always, infinitely_often or converges; for limit, its value if it has one."""
    (body,), numbers = expr.args, scene.numbers
    present = scene.over(body, indices)
    if "time" not in scene.vocabulary.varies(body):
        return np.ones(present.shape) if expr.name == "converges" else present
    rounds = scene.cycle if _repeats(scene.vocabulary, body) else []
    values = [frame.over(body, indices) for frame in rounds]
    if expr.name == "always":
        return np.where(present < 0, -1.0, reduce(np.minimum, values) if values else 0.0)
    if not values:
        return np.broadcast_to(numbers.missing() if expr.name == "limit" else 0.0, present.shape)
    if expr.name == "limit":
        return values[0]
    if expr.name == "converges":  # an enclosure is surely equal to itself only if it is one number
        return reduce(np.minimum, (numbers.compare("==", values[0], value) for value in values))
    return reduce(np.maximum, values)
