"""The classes of games, one module each. A new class is one new file here, whose `CLASS` is a subclass of GameClass.

The file has the name of its class, so a claim file is read without loading any of them.
"""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from verify.errors import InputError, excerpt, suggestion

if TYPE_CHECKING:
    from verify.claims.game_class import GameClass


@cache
def class_names() -> tuple[str, ...]:
    return tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))


def class_name(text: str) -> str:
    """The name of a class, however it is capitalised or hyphenated."""
    name, known = str(text).strip().lower().replace("_", "-").replace(" ", "-"), class_names()
    if name not in known:
        raise InputError(f"unknown class {excerpt(text)}{suggestion(name, known) or '; use ' + ', '.join(known)}")
    return name


@cache
def game_class(name: str, players: int = 0) -> GameClass:
    """With no name, the setting of claims about numbers alone."""
    from verify.claims.game_class import GameClass

    found: type[GameClass] = import_module(f"{__name__}.{name.replace('-', '_')}").CLASS if name else GameClass
    assert found.name == name, "a class has the name of its file"
    return found(players)


def stated_players(name: str, players: int | None) -> int:
    """The number of players, if the class needs one."""
    counts = game_class(name).player_counts
    if counts and players not in counts:
        raise InputError(f"a claim about {name} games needs the key `players`, from {counts[0]} to {counts[-1]}")
    return players if counts and players else 0
