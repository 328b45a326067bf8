"""exp, log and SymPy expressions on lanes, without calls to the scalar maths library."""

import math
import struct
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce

import mpmath
import sympy

from verify.simulation.compiled.lanes import FunctionWriter, Lanes

_BIAS, _MANTISSA = 1023, 52
_ONE, _ROOT_HALF, _TWO_TO_52 = (struct.unpack("q", struct.pack("d", v))[0] for v in (1, math.sqrt(0.5), 2.0**52))


def polynomial(coefficients: Sequence[float], at: Lanes) -> Lanes:
    """From the highest power down, by Horner's rule on pairs of terms, which halves the wait for the result."""
    odd, square = len(coefficients) % 2, at * at
    pairs = [at * high + low for high, low in zip(coefficients[odd::2], coefficients[odd + 1 :: 2], strict=True)]
    return reduce(lambda value, pair: value * square + pair, [at.like(coefficients[0])] * odd + pairs)


@cache
def _exp_series(radius: float, degree: int) -> list[float]:
    """A polynomial close to exp within a radius, and exactly 1 at 0."""
    with mpmath.workdps(30):
        slope = mpmath.chebyfit(lambda r: mpmath.expm1(r) / r if r else 1, [-radius, radius], degree)
        return [*map(float, slope), 1.0]


def small_exp(t: Lanes, radius: float, degree: int) -> Lanes:
    """e^t for |t| <= radius."""
    return polynomial(_exp_series(radius, degree), t)


def exp(t: Lanes) -> Lanes:
    """e^t for t <= 709, and exactly 0 from -709 down."""
    t = t.at_least(-709)
    shifter = 1.5 * 2**_MANTISSA + _BIAS  # adding it rounds to a whole number, left in the low bits with the bias
    whole = t * math.log2(math.e) + shifter
    return small_exp(t - (whole - shifter) * math.log(2), math.log(2) / 2, 10) * whole.bits(("shl", _MANTISSA))


def log(v: Lanes) -> Lanes:
    """log v for v >= 0, as k log 2 + 2 atanh((m - 1)/(m + 1)) with v = 2^k m and m within sqrt 2 of 1."""
    centred = ("add", _ONE - _ROOT_HALF)
    k = v.bits(centred, ("lshr", _MANTISSA), ("or_", _TWO_TO_52)) - (2**_MANTISSA + _BIAS)
    m = v.bits(centred, ("and_", 2**_MANTISSA - 1), ("add", _ROOT_HALF))
    s = (m - 1) / (m + 1)
    value = k * math.log(2) + s * polynomial([2 / odd for odd in range(19, 0, -2)], s * s)
    return (v < 2.0**-1022).choose(-math.inf, (v < math.inf).choose(value, v))


def log1p(g: Lanes) -> Lanes:
    rounded = g + 1
    return log(rounded) + (g - (rounded - 1)) / rounded


def power(base: Lanes, exponent: sympy.Rational) -> Lanes:
    if exponent.q > 2:
        return exp((log(base) * float(exponent)).at_most(709))
    if exponent < 0:
        return power(1 / base, -exponent)
    if exponent.q == 2:
        return power(base, exponent - sympy.S.Half) * base.sqrt()
    if exponent < 2:
        return base if exponent else base.like(1)
    root = power(base, exponent // 2)
    return root * root * base if exponent % 2 else root * root


def evaluate(code: FunctionWriter, expr: sympy.Expr, values: Mapping[sympy.Expr, Lanes]) -> Lanes:
    """Emit an expression built from arithmetic, powers, exp and log."""
    if expr in values:
        return values[expr]
    if expr.is_number:
        return code.lanes(float(expr))
    args = [evaluate(code, arg, values) for arg in expr.args]
    if expr.is_Add or expr.is_Mul:
        return reduce(Lanes.__add__ if expr.is_Add else Lanes.__mul__, args)
    if expr.is_Pow:
        return power(args[0], expr.exp) if expr.exp.is_Rational else exp((log(args[0]) * args[1]).at_most(709))
    return {sympy.exp: lambda t: exp(t.at_most(709)), sympy.log: log}[type(expr)](args[0])


# As in a rule's text: for any argument, with NaN where there is no value.


def any_exp(t: Lanes) -> Lanes:
    return (t <= 709).choose(exp(t), t * math.inf)


def rational_power(base: Lanes, exponent: Fraction) -> Lanes:
    if exponent.denominator > 2:
        return real_power(base, base.like(float(exponent)))
    value = power(base, sympy.Rational(exponent))
    return base.equals(0).choose(math.nan, value) if exponent < 0 else value


def real_power(base: Lanes, exponent: Lanes) -> Lanes:
    """A negative base needs a whole exponent, and 0 one that is not negative."""
    size = any_exp(log(abs(base)) * exponent)
    is_whole, is_even = exponent.floor().equals(exponent), (exponent * 0.5).floor().equals(exponent * 0.5)
    of_negative = is_even.choose(size, is_whole.choose(-size, math.nan))
    of_zero = (exponent > 0).choose(0, exponent.equals(0).choose(1, math.nan))
    return base.equals(0).choose(of_zero, (base < 0).choose(of_negative, size))
