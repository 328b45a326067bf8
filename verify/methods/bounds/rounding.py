"""From floats and long fractions to short exact numbers, and to text that rounds the safe way."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction

import numpy as np
from flint import arb

from verify.algebra.exact import Point
from verify.methods.bounds.landscape import Landscape


def floor_to(value: Fraction, slack: Fraction) -> Fraction:
    """A short decimal in [value - slack, value]."""
    if not slack:
        return value
    quantum = Fraction(10) ** math.floor(math.log10(slack.numerator) - math.log10(slack.denominator) - 1e-9)
    return value // quantum * quantum


def ball_ends(ball: arb) -> tuple[Fraction, Fraction]:
    middle, radius = (int(m) * Fraction(2) ** int(e) for m, e in (ball.mid().man_exp(), ball.rad().man_exp()))
    return middle - radius, middle + radius


def snap(point: np.ndarray, players: list[range], digits: int) -> list[Fraction]:
    """Simple fractions if the point is made of them, and otherwise decimals. Each player's sum to 1."""
    exact = [Fraction(entry).limit_denominator(200) for entry in point.tolist()]
    if abs(np.array(exact, dtype=float) - point).max() > 1e-9:
        exact = [round(Fraction(entry), digits) for entry in point.tolist()]
    for own in players:
        exact[own[point[own].argmax()]] += 1 - sum(exact[j] for j in own)
    return exact


def short_point(land: Landscape, point: np.ndarray, ceiling: float) -> list[Fraction]:
    """The shortest rounding of a point at which the polynomial stays at or below the ceiling."""
    for digits in range(3, 18):
        exact = snap(point, land.players, digits)
        if min(exact) >= 0 and land.values(np.array([exact], dtype=float))[0] <= ceiling:
            break
    return exact


def shown(value: Fraction, up: bool) -> str:
    """A short fraction as it is; a long one as a decimal that errs in the given direction, and still differs from 1."""
    lead = math.log10(value.denominator) - math.log10(abs(value.numerator - value.denominator) or 1)
    context = Context(prec=8 + max(4, math.ceil(lead)), rounding=ROUND_CEILING if up else ROUND_FLOOR)
    decimal = context.divide(Decimal(value.numerator), Decimal(value.denominator))
    if Fraction(decimal) != value and max(abs(value.numerator), value.denominator) < 10**9:
        return f"{value} ({decimal:g})"
    return f"{decimal:g}"


def point_text(point: Point) -> str:
    """A point as --at reads it."""
    return ";".join(",".join(map(str, strategy)) for strategy in point)
