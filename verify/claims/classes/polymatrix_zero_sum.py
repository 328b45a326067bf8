"""Any number of players, each pair of whom plays a zero-sum game."""

from collections.abc import Mapping

import numpy as np

from verify.claims.classes.polymatrix import Polymatrix
from verify.claims.entry import Array


class PolymatrixZeroSum(Polymatrix):
    name = "polymatrix-zero-sum"
    U = "opposes[a,b] * (A[a,b] - A[b,a]) / 2"
    is_zero_sum = True

    def sample(self, raw: Mapping[str, Array]) -> Mapping[str, Array]:
        """The upper triangle decides, so that a symmetric array does not give the game 0."""
        upper = np.triu(raw["A"], 1) + raw["A"] * 0
        return {"A": upper - upper.swapaxes(-2, -1)}


CLASS = PolymatrixZeroSum
