"""Two players with the same payoffs."""

from verify.claims.classes.bimatrix import Bimatrix
from verify.games.game import COORDINATION


class Coordination(Bimatrix):
    name = kind = COORDINATION
    payoffs = ("A",)
    column_sign = 1


CLASS = Coordination
