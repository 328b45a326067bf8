"""One player's choice map: the strategy x for cumulative payoffs p, and its derivative diag(w) - w w' / sum(w)."""

import math
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import sympy

from verify.dynamics.regularisers import Regulariser
from verify.dynamics.symbols import u
from verify.simulation.compiled.functions import evaluate, exp, power
from verify.simulation.compiled.lanes import Cell, FunctionWriter, Lanes, Mask, Rows

#: Below e^-700 a probability counts as 0. Its cumulative payoff is kept, so the action can come back.
LEAST_LOG = -700
FREE_NEWTON_STEPS, MOST_STEPS = 8, 400
TANGENT_REACH = 1e-8


class Choice(NamedTuple):
    """x, w = 1/h''(x) on the support, v = w / sum(w), and 1 / sum(w)."""

    x: Rows
    w: Rows
    v: Rows
    scale: Lanes


def chooser(code: FunctionWriter, h: Regulariser, n: int) -> Callable[[Rows], Choice]:
    if n == 1 or h.is_entropy:
        return lambda p: _softmax(code, n, p)
    return _Regularised(code, h, n)


def in_s1(code: FunctionWriter, strategies: list[Rows], shape: tuple[int, ...], delta: Lanes) -> Lanes:
    """1 where every probability is at least delta, and 0 elsewhere."""
    least = (code.fold(n, x.__getitem__, Lanes.at_most) for x, n in zip(strategies, shape, strict=True))
    return (reduce(Lanes.at_most, least) >= delta).choose(1, 0)


def _softmax(code: FunctionWriter, n: int, p: Rows) -> Choice:
    top = code.fold(n, p.__getitem__, Lanes.at_least)
    x = code.vector_of(n, lambda j: exp(p[j] - top))
    share = 1 / code.sum(n, x.__getitem__)
    code.vector_of(n, lambda j: x[j] * share, x)
    return Choice(x, x, x, code.lanes(1))


class _Regularised:
    """Solves h'(x_j) = level + p_j - max p for the level at which x sums to 1, starting from the last round's."""

    def __init__(self, code: FunctionWriter, h: Regulariser, n: int) -> None:
        self.code, self.h, self.n = code, h, n
        self.level, self.gaps, self.v = code.carry(1), code.carry(n), code.carry(n)
        self.misses = code.carry(2)  # by how much the last two first-order guesses missed the level
        self.offset, varying = sympy.expand(h.slope).as_independent(u, as_Add=True)
        self.factor, self.exponent = varying.as_coeff_exponent(u)
        self.is_power = self.factor.is_number and self.exponent.is_Rational
        self.logs = code.carry(0 if self.is_power else n)

    def __call__(self, p: Rows) -> Choice:
        code, n = self.code, self.n
        top = code.fold(n, p.__getitem__, Lanes.at_least)
        guess = self.level[0] + code.sum(n, lambda j: self.v[j] * (self.gaps[j] - (p[j] - top)))
        code.vector_of(n, lambda j: p[j] - top, self.gaps)
        x, w, scale, step = code.rows(n), code.rows(n), code.cell(), code.cell()
        # A negative power has no kink, so Newton's last step can move x along its tangent, within rounding.
        is_smooth = self.is_power and self.exponent < 0

        def surplus(level: Lanes) -> tuple[Lanes, Lanes, Mask]:
            for j in code.loop(n):
                t = level + self.gaps[j]
                x[j], w[j] = self._invert_power(t) if self.is_power else self._invert(t, self.logs.after(j))
            excess, mass = code.sum(n, x.__getitem__) - 1, code.sum(n, w.__getitem__)
            scale.value = 1 / mass
            step.value = excess * scale.value
            return excess, step.value, abs(excess) <= (abs(level) * mass + 4) * 1e-15 + TANGENT_REACH * bool(is_smooth)

        # The best action's probability lies between 1/n and 1.
        bracket = self._slope_at(sympy.Rational(1, n)), self._slope_at(sympy.S.One)
        # The misses vary smoothly, so extending them saves a Newton step.
        self.level[0] = _root(code, surplus, guess + self.misses[0] * 2 - self.misses[1], *bracket)
        if is_smooth:
            self.level[0] -= step.value
            code.vector_of(n, lambda j: x[j] - w[j] * step.value, x)
            code.vector_of(n, lambda j: evaluate(code, self.h.weight, {u: x[j]}), w)
            scale.value = 1 / code.sum(n, w.__getitem__)
        self.misses[0], self.misses[1] = self.level[0] - guess, self.misses[0]
        return Choice(x, w, code.vector_of(n, lambda j: w[j] * scale.value, self.v), scale.value)

    def _slope_at(self, probability: sympy.Expr) -> float:
        return float(self.h.slope.evalf(30, subs={u: probability}))

    def _invert_power(self, t: Lanes) -> tuple[Lanes, Lanes]:
        """(x, w) where h'(x) = offset + factor x^exponent = t."""
        y = (t - float(self.offset) if self.offset else t) * float(1 / self.factor)
        ratio = power(y, 1 / self.exponent - 1)
        x, w = y * ratio, ratio * float(1 / (self.factor * self.exponent))
        return (x, w) if self.exponent < 0 else ((y > 0).choose(x, 0), (y > 0).choose(w, 0))

    def _invert(self, t: Lanes, log_x: Rows) -> tuple[Lanes, Lanes]:
        """(x, w) where h'(x) = t, by Newton's method on log x."""
        code, last_step = self.code, self.code.cell()
        unused = t <= self._slope_at(sympy.exp(LEAST_LOG))

        def surplus(s: Lanes) -> tuple[Lanes, Lanes, Mask]:
            at = {u: exp(s), sympy.log(u): s}
            excess = evaluate(code, self.h.slope, at) - t
            step = excess * evaluate(code, self.h.weight / u, at)
            small = abs(step) < 1e-9
            last_step.value = small.choose(step, 0)
            return excess, step, small | unused | (abs(excess) <= abs(t) * 4e-16)

        log_x[0] = s = _root(code, surplus, log_x[0], LEAST_LOG, 0) - last_step.value
        x = exp(s)
        return unused.choose(0, x), unused.choose(0, evaluate(code, self.h.weight, {u: x, sympy.log(u): s}))


def _root(
    code: FunctionWriter, surplus: Callable[[Lanes], tuple[Lanes, Lanes, Mask]], guess: Lanes, least: float, most: float
) -> Lanes:
    """The root of an increasing function, at which it was last evaluated.

    `surplus` gives the value, Newton's step and whether the value is close enough to 0. If Newton's method is slow,
    every fourth step halves the bracket instead.
    """
    at, low, high = code.cell(guess.at_least(least).at_most(most)), code.cell(least), code.cell(most)
    turn = Cell(code.index(0))
    with code.repeat() as leave:
        value, step, close = surplus(at.value)
        leave(close.all())
        above = value > 0
        low.value, high.value = above.choose(low.value, at.value), above.choose(at.value, high.value)
        done = close | (high.value - low.value <= abs(at.value) * (2 * math.ulp(1)))
        leave(done.all() | turn.value.test(">", MOST_STEPS))
        halve = turn.value.test(">=", FREE_NEWTON_STEPS) & (turn.value % 4).test("==", 0)
        newton = (at.value - step).at_least(low.value).at_most(high.value)
        at.value = done.choose(at.value, halve.choose((low.value + high.value) * 0.5, newton))
        turn.value += 1
    return at.value
