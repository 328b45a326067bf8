"""A problem about the stability of z_star, split by the face of the simplices on which z_star lies."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np

from verify.claims.quantities import stability
from verify.claims.quantities.equilibrium import NASH
from verify.claims.statement import Provenance, Statement
from verify.evaluation.numbers import TooLargeError
from verify.games.players import blocks
from verify.language.tree import Expr
from verify.methods.sizes.polynomials import PolynomialFormulas

#: The most unknown probabilities on a face: with unknown payoffs, and in a given game.
MAX_FREE, MAX_FREE_IN_GAME = 2, 3

#: For each action a probability, or None for a positive unknown.
Face = tuple[Fraction | None, ...]


def problems(statement: Statement, n: int, m: int, known: Callable[[Expr], Any]) -> list[PolynomialFormulas]:
    """Together they hold every case of this size that meets the hypotheses."""
    whole = PolynomialFormulas(statement, n, m, known)
    if not {*stability.NAMES, stability.REGULAR} & set(statement.names):
        return [whole]
    from verify.methods.sizes.spectra import OnFace  # it loads SymPy

    return [OnFace(statement, n, m, known, face) for face in dict.fromkeys(_faces(statement, whole.shape))]


def _faces(statement: Statement, shape: Sequence[int]) -> Iterator[Face]:
    spans: list[Sequence[int]] = [range(sum(shape))]
    game, game_class = statement.game, statement.setting.game_class
    assumed = {sentence.formula for sentence in statement.hypotheses}
    is_nash = all(statement.sentence(text, Provenance.SETTING).formula in assumed for text in NASH)
    # Only where payoffs are linear is a complete list of faces one of all equilibria.
    if game and is_nash and stability.payoff_array(game_class) == "U":
        listed, is_complete = game_class.equilibria(game)
        if is_complete:
            yield from (vertices[0] for vertices in listed if len(vertices) == 1)
            spans = [
                np.flatnonzero(np.array(vertices).sum(axis=0)).tolist() for vertices in listed if len(vertices) > 1
            ]
    most = MAX_FREE_IN_GAME if game else MAX_FREE
    for span in spans:
        if len(span) - len(shape) > most:
            raise TooLargeError(f"stability is written out for at most {most} unknown probabilities")
        players = [[action for action in span if own.start <= action < own.stop] for own in blocks(shape)]
        subsets = [[part for count in range(len(own), 0, -1) for part in combinations(own, count)] for own in players]
        for parts in product(*subsets):
            yield tuple(None if action in sum(parts, ()) else Fraction(0) for action in range(sum(shape)))
