"""Two players, of whom one loses what the other wins."""

from fractions import Fraction

from verify.claims.classes.bimatrix import Bimatrix
from verify.games.game import ZERO_SUM, Game


class ZeroSum(Bimatrix):
    name = kind = ZERO_SUM
    payoffs = ("A",)
    column_sign = -1

    def offset(self, game: Game) -> Fraction:
        return game.A[0][0] + game.B[0][0]


CLASS = ZeroSum
