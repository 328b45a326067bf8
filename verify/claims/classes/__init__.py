"""The classes of games, one module each. A new class is one new file here, whose `CLASS` is a subclass of GameClass."""

import pkgutil
from functools import cache
from importlib import import_module

from verify.claims.game_class import NO_GAME, GameClass
from verify.errors import InputError, excerpt, suggestion


@cache
def classes() -> dict[str, type[GameClass]]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return {module.CLASS.name: module.CLASS for module in modules}


def class_name(text: str) -> str:
    """The name of a class, however it is capitalised or hyphenated."""
    name, known = str(text).strip().lower().replace("_", "-").replace(" ", "-"), classes()
    if name not in known:
        raise InputError(f"unknown class {excerpt(text)}{suggestion(name, known) or '; use ' + ', '.join(known)}")
    return name


@cache
def game_class(name: str, players: int = 0) -> GameClass:
    return GameClass() if name == NO_GAME else classes()[name](players)


def stated_players(name: str, players: int | None) -> int:
    """The number of players, if the class needs one."""
    counts = classes()[name].player_counts
    if counts and players not in counts:
        raise InputError(f"a claim about {name} games needs the key `players`, from {counts[0]} to {counts[-1]}")
    return players if counts and players else 0
