"""The strategy that a regulariser chooses for given cumulative payoffs."""

import numpy as np
from flint import arb, ctx, fmpq

from verify.claims.vocabulary import Vocabulary
from verify.evaluation.evaluator import Evaluator
from verify.evaluation.exact import ONE, Exact, each, midpoint
from verify.evaluation.floats import Floats, pair
from verify.evaluation.numbers import Array, Numbers, UnsupportedError

NEWTON_STEPS = 30


def curve(vocabulary: Vocabulary, numbers: Numbers, x: Array, name: str) -> Array:
    """h' (slope_x) or 1/h'' (weight_x) at each probability."""
    return Evaluator(vocabulary, numbers, x.shape[-1], x.shape[-1], {"x": x}).array(name)


def choice(vocabulary: Vocabulary, numbers: Numbers, p: Array) -> Array:
    """One player's strategy. Except for softmax it has a value only where every probability is positive."""
    regulariser = vocabulary.setting.regulariser
    assert regulariser is not None
    if regulariser.is_entropy:
        top = np.take_along_axis(p, numbers.floats(p).argmax(axis=-1)[:, None], axis=-1)
        weights = numbers.function("exp", numbers.sub(p, top))
        return numbers.div(weights, weights.sum(axis=-1, keepdims=True))
    with np.errstate(all="ignore"):
        guess = _guess(vocabulary, numbers.floats(p))
    if isinstance(numbers, Floats):
        return pair(guess, 8 * guess)
    if type(numbers) is not Exact:
        raise UnsupportedError("a small-step claim about an orbit or a density needs the entropy regulariser")
    return _enclosure(vocabulary, numbers, p, guess)


def _newton(x: Array, residual: Array, w: Array) -> Array:
    """The step towards h'(x) = p - mu that keeps the sum of x."""
    return x + w * (residual - (w * residual).sum(axis=-1, keepdims=True) / w.sum(axis=-1, keepdims=True))


def _guess(vocabulary: Vocabulary, p: Array) -> Array:
    x = np.full(p.shape, 1 / p.shape[-1])
    for _ in range(NEWTON_STEPS):
        at = Evaluator(vocabulary, Floats(), x.shape[-1], x.shape[-1], {"x": pair(x)})
        moved = np.maximum(_newton(x, p - at.array("slope_x").real, at.array("weight_x").real), x / 4)
        moved /= moved.sum(axis=-1, keepdims=True)
        settled, x = (np.abs(moved - x) < 1e-9 * x).all(axis=-1, keepdims=True), moved
        if settled.all():
            break
    return np.where(settled, x, np.nan)


def _enclosure(vocabulary: Vocabulary, numbers: Exact, p: Array, guess: Array) -> Array:
    """Take any rational strategy g, and let r = p - h'(g). Both g and the true x sum to 1 and h' increases, so the
    multiplier lies between min r and max r. Hence h'(x) is within max r - min r of h'(g), wherever x is positive.
    """

    def at(x: Array, name: str = "slope_x") -> Array:
        return curve(vocabulary, numbers, x, name)

    g = each(arb, np.where(guess > 0, guess, 1 / p.shape[-1]))
    for _ in range((ctx.prec // 50).bit_length()):
        g = each(lambda entry: arb(entry).mid(), _newton(g, each(midpoint, p) - at(g), at(g, "weight_x")))
    g = each(lambda entry: midpoint(entry) if entry > 0 else ONE, g)
    g = g / g.sum(axis=-1, keepdims=True)
    slope = at(g)
    spread = (numbers.greatest(p - slope) - numbers.least(p - slope))[:, None]
    reach = each(lambda entry: arb(entry).abs_upper(), 2 * spread * at(g, "weight_x")) + g * fmpq(2) ** (20 - ctx.prec)
    low, high = each(midpoint, g - reach), each(numbers.lesser, each(midpoint, g + reach), ONE)
    holds = (numbers.compare(">", slope - spread, at(low)) > 0) & (low > 0)
    holds &= (numbers.compare(">", at(high), slope + spread) > 0) | (high == 1)
    return np.where(holds.all(axis=-1, keepdims=True), each(numbers.either, low, high), numbers.missing())
