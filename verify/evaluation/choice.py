"""The strategy that a regulariser chooses for given cumulative payoffs."""

from collections.abc import Callable
from functools import cache, partial
from itertools import accumulate
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from verify.claims.vocabulary import Vocabulary
from verify.dynamics.regularisers import Regulariser
from verify.evaluation.evaluator import Evaluator
from verify.evaluation.exact import NAN, ONE, ZERO, Exact, each, midpoint
from verify.evaluation.floats import Floats, pair
from verify.evaluation.numbers import Array, Numbers, UnsupportedError

NEWTON_STEPS = 30
#: The probabilities at which h' is tabulated, to guess which actions are unused.
_GRID = np.concatenate([[0.0], np.geomspace(1e-9, 1e-2, 200, endpoint=False), np.linspace(1e-2, 1, 400)])


def curve(vocabulary: Vocabulary, numbers: Numbers, x: Array, name: str) -> Array:
    """h' (slope_x) or 1/h'' (weight_x) at each probability."""
    return Evaluator(vocabulary, numbers, x.shape[-1], x.shape[-1], {"x": x}).array(name)


@cache
def curves_in_floats(regulariser: Regulariser) -> tuple[Any, Any]:
    """h' and 1/h'' as functions of plain arrays, for guesses."""
    import sympy

    from verify.dynamics.symbols import u

    return sympy.lambdify(u, regulariser.slope, "numpy"), sympy.lambdify(u, regulariser.weight, "numpy")


def choice(vocabulary: Vocabulary, numbers: Numbers, p: Array) -> Array:
    """One player's strategy. Except for softmax it has a value only where the set of unused actions is sure."""
    regulariser = vocabulary.setting.regulariser
    assert regulariser is not None
    if regulariser.is_entropy:
        best = numbers.floats(p).argmax(axis=-1)[:, None]
        behind = numbers.sub(p, np.take_along_axis(p, best, axis=-1))
        # A ball less itself is not 0, and that error would grow along an orbit.
        np.put_along_axis(behind, best, numbers.constant(0)[:, None], axis=-1)
        weights = numbers.function("exp", behind)
        return numbers.div(weights, weights.sum(axis=-1, keepdims=True))
    # A long orbit needs a choice that is cheap, and that crosses the edge of the simplex.
    if vocabulary.setting.follows_orbit and regulariser.weight.is_Rational and type(numbers) is Exact:
        weight = fmpq(regulariser.weight.p, regulariser.weight.q)
        return np.array([_projection(numbers, row, weight) for row in p.tolist()], dtype=object)
    with np.errstate(all="ignore"):
        guess = guessed_choice(regulariser, numbers.floats(p))
    if isinstance(numbers, Floats):
        return pair(guess, 8 * guess)
    if type(numbers) is not Exact:
        raise UnsupportedError("a small-step claim about an orbit or a density needs the entropy regulariser")
    return enclosed_choice(partial(curve, vocabulary, numbers), numbers, p, guess)


def _multiplier(p: list[fmpq], weight: fmpq) -> fmpq:
    """The mu for which the numbers weight * max(p - mu, 0) sum to 1. It rises with each entry of p."""
    sums = accumulate(sorted(p, reverse=True))
    return max((total - 1 / weight) / count for count, total in enumerate(sums, 1))


def _projection(numbers: Exact, p: list[Any], weight: fmpq) -> list[Any]:
    """The choice where 1/h'' is a constant. It is rational if p is."""
    if not all(type(entry) is fmpq or entry.is_finite() for entry in p):
        return [NAN] * len(p)
    lows = [entry if type(entry) is fmpq else entry.lower().fmpq() for entry in p]
    highs = [entry if type(entry) is fmpq else entry.upper().fmpq() for entry in p]
    least, greatest = _multiplier(lows, weight), _multiplier(highs, weight)
    strategy = []
    for low, high in zip(lows, highs, strict=True):
        ends = weight * max(low - greatest, ZERO), weight * max(high - least, ZERO)
        strategy.append(ends[0] if ends[0] == ends[1] else numbers.either(*ends))
    return strategy


def _newton(x: Array, residual: Array, w: Array) -> Array:
    """The step towards h'(x) = p - mu that keeps the sum of x."""
    return x + w * (residual - (w * residual).sum(axis=-1, keepdims=True) / w.sum(axis=-1, keepdims=True))


def _support(regulariser: Regulariser, p: Array) -> Array:
    """A guess. An action is used if the better ones take less than all at the multiplier that would leave it at 0."""
    if regulariser.is_steep:
        return np.ones(p.shape, bool)
    slopes = curves_in_floats(regulariser)[0](_GRID)
    known = np.isfinite(slopes)
    ahead = p[:, None, :] - p[:, :, None]
    taken = np.interp(slopes[known][0] + ahead, slopes[known], _GRID[known]).sum(axis=-1)
    return ~(taken >= 1)


def guessed_choice(regulariser: Regulariser, p: Array) -> Array:
    """In floats, for each row of p. NaN where Newton's method does not settle."""
    used = _support(regulariser, p)
    x = used / used.sum(axis=-1, keepdims=True)
    slope, weight = curves_in_floats(regulariser)
    for _ in range(NEWTON_STEPS):
        residual = np.where(used, p - slope(x), 0)
        moved = np.maximum(_newton(x, residual, np.where(used, weight(x), 0)), x / 4)
        moved /= moved.sum(axis=-1, keepdims=True)
        settled, x = (np.abs(moved - x) <= 1e-9 * x).all(axis=-1, keepdims=True), moved
        if settled.all():
            break
    return np.where(settled, x, np.nan)


def enclosed_choice(curves: Callable[[Array, str], Array], numbers: Exact, p: Array, guess: Array) -> Array:
    """First choose among the actions that the guess uses. Take any rational strategy g on them, and let r = p - h'(g).
    Both g and the true x sum to 1 and h' increases, so the multiplier lies between min r and max r. Hence h'(x) is
    within max r - min r of h'(g), wherever x is positive.

    That x is also the choice among all actions if every other action has p - min r <= h'(0).
    `curves` gives h' and 1/h'' as `curve` does.
    """

    def at(x: Array, name: str = "slope_x") -> Array:
        return curves(x, name)

    used, zero = guess != 0, numbers.constant(0)
    g: Array = each(arb, np.where(guess >= 0, guess, 1 / p.shape[-1]))
    g = g / g.sum(axis=-1, keepdims=True)  # Newton's method keeps the sum, with any error that floats left in it
    for _ in range((ctx.prec // 50).bit_length()):
        residual, w = np.where(used, each(midpoint, p) - at(g), zero), np.where(used, at(g, "weight_x"), zero)
        g = each(lambda entry: arb(entry).mid(), _newton(g, residual, w))
    g = np.where(used, each(lambda entry: midpoint(entry) if entry > 0 else ONE, g), zero)
    g = g / g.sum(axis=-1, keepdims=True)
    slope = at(g)
    r = p - slope
    r = np.where(used, r, np.take_along_axis(r, used.argmax(axis=-1)[:, None], axis=-1))
    least = numbers.least(r)[:, None]
    spread = numbers.greatest(r)[:, None] - least
    reach = each(lambda entry: arb(entry).abs_upper(), 2 * spread * at(g, "weight_x")) + g * fmpq(2) ** (20 - ctx.prec)
    low, high = each(midpoint, g - reach), each(numbers.lesser, each(midpoint, g + reach), ONE)
    holds = (numbers.compare(">", slope - spread, at(low)) > 0) & (low > 0)
    holds &= (numbers.compare(">", at(high), slope + spread) > 0) | (high == 1)
    x = each(numbers.either, low, high)
    if not used.all():
        alone = used.sum(axis=-1, keepdims=True) == 1
        holds = np.where(used, holds | alone, numbers.compare(">=", slope + least, p) > 0)
        x = np.where(used & ~alone, x, g)
    return np.where(holds.all(axis=-1, keepdims=True), x, numbers.missing())
