"""Whether a game of two players has a weakly stable equilibrium. A fact gives the definition to proofs."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from verify.algebra.effort import spend
from verify.claims.entry import Array, Cases, Entry, Primitive
from verify.claims.game_class import GameClass
from verify.games.game import BIMATRIX, Game

#: In units of effort.
WORK_PER_PAYOFF = 200


def _exists(cases: Cases) -> Array:
    from verify.games.equilibria.weakly_stable import weakly_stable  # few claims need it

    truths = []
    for A, B in zip(*np.broadcast_arrays(cases.array("A"), cases.array("B")), strict=True):
        spend(WORK_PER_PAYOFF * A.size)
        found = weakly_stable(Game.bimatrix(_fractions(A), _fractions(B)))
        truths.append(1.0 if found.components else 0.0 if found.undecided else -1.0)
    return np.array(truths)


def _fractions(matrix: Array) -> list[list[Fraction]]:
    """Payoffs are exact numbers, or the floats of the search."""
    entries = matrix if matrix.dtype == object else np.nan_to_num(matrix.real)
    return [[Fraction(str(entry)) for entry in row] for row in entries]


def entries(game: GameClass) -> Iterator[Entry]:
    if game.is_within(BIMATRIX):
        about = "the game has a weakly stable Nash equilibrium"
        words = "some equilibrium is weakly stable"
        yield Primitive("has_weakly_stable", about, words=words, is_formula=True, value=_exists, reads=("A", "B"))
