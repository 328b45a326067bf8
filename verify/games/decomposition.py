"""How near a bimatrix game is to a zero-sum or a coordination game."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verify.games.game import Game, Matrix


@dataclass(frozen=True)
class Decomposition:
    """(A, B) = (Z, -Z) + (C, C)."""

    zero_sum: Matrix
    coordination: Matrix


@dataclass(frozen=True)
class DifferenceProducts:
    """The products of the two players' opposite 2x2 differences, in Appendix C.3 of Cheung, Piliouras and Tao."""

    greatest: Fraction
    least: Fraction
    condition_11: bool
    condition_12: bool


def decomposition(game: Game) -> Decomposition:
    A, B = np.array(game.payoffs, dtype=object)
    return Decomposition(*(tuple(map(tuple, part / 2)) for part in (A - B, A + B)))


def conditions(game: Game) -> DifferenceProducts:
    payoffs = np.array(game.payoffs, dtype=object)
    unit = math.lcm(*(entry.denominator for entry in payoffs.flat))
    whole = np.frompyfunc(int, 1, 1)(payoffs * unit)
    least = greatest = 0
    for j in range(1, game.shape[0]):
        across = whole[:, :j] - whole[:, j : j + 1]
        a, b = across[..., :, None] - across[..., None, :]
        products = -a * b
        least, greatest = min(least, products.min()), max(greatest, products.max())
    return DifferenceProducts(Fraction(greatest, unit**2), Fraction(least, unit**2), greatest > 0, least >= 0)
