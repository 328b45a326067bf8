"""`verify wsne`: the strict and the weakly stable Nash equilibria of a game."""

from typing import Any

from verify.games.equilibria.weakly_stable import WeaklyStable, weakly_stable
from verify.games.game import Game
from verify.results import Progress


def wsne(game: Any, kind: str | None = None, *, progress: Progress | None = None) -> WeaklyStable:
    """The strict equilibria and the whole set of weakly stable Nash equilibria of a game."""
    return weakly_stable(Game.load(game, kind), progress)
