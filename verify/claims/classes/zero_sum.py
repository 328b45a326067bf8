"""Two players, of whom one loses what the other wins."""

from verify.claims.classes.bimatrix import Bimatrix
from verify.games.game import ZERO_SUM


class ZeroSum(Bimatrix):
    name = kind = ZERO_SUM
    payoffs = ("A",)
    column_sign = -1


CLASS = ZeroSum
