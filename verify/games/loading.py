"""From whatever a user passes as a game to a Game."""

from typing import Any

from verify.errors import InputError
from verify.games.game import Game
from verify.games.named import NAMED


def load(source: Any, kind: str | None = None, default: str | None = None) -> Game:
    """`kind` is the class that the user asked for; `default` is the claim's class, used when they did not."""
    wanted = kind or default
    if isinstance(source, Game):
        return source
    if isinstance(source, str) and source in NAMED:
        game = NAMED[source]
        return game if wanted is None or game.is_a(wanted) else Game.of_kind(wanted, game.A, game.title)
    if wanted is None:
        raise InputError("a lone matrix needs a class: add --as one-population, zero-sum or coordination")
    return Game.of_kind(wanted, source)
