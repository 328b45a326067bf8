"""`verify equilibria`: all the Nash equilibria of a game."""

from typing import Any

from verify.games.equilibria.listing import Equilibria, equilibria_of
from verify.games.game import Game


def equilibria(game: Any, kind: str | None = None) -> Equilibria:
    """The Nash equilibria of a game, exactly, in connected components."""
    return equilibria_of(Game.load(game, kind))
