"""The names that a claim may use, beside those of its class of games and of its rule. A new one is one new file here.

A module has `entries(game)`, which gives its names for a class of games. It sets `NEEDS_NO_GAME` if claims about
numbers alone have them too.
"""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from verify.claims.entry import Entry
from verify.claims.game_class import GameClass


def entries(game: GameClass) -> Iterator[Entry]:
    yield from game.entries()
    for found in pkgutil.iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        if game.name or getattr(module, "NEEDS_NO_GAME", False):
            yield from module.entries(game)
