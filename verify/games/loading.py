"""From whatever a user passes as a game to a Game."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from verify.errors import InputError, excerpt, suggestion
from verify.games.game import BIMATRIX, COORDINATION, N_PLAYER, ONE_POPULATION, Game, game_kind
from verify.games.named import NAMED
from verify.games.readers import Contents, binary, objects, text

MAX_BYTES = 64_000_000

_BINARY: dict[str, Callable[[bytes], Contents]] = {
    ".xlsx": binary.read_xlsx,
    ".xlsm": binary.read_xlsx,
    ".npy": binary.read_npy,
    ".npz": binary.read_npz,
    ".mat": binary.read_mat,
}


def load(source: Any, kind: str | None = None, default: str | None = None) -> Game:
    """A game from a name, a path ("-" is standard input), a literal, lists, an array, or another library's game.

    `kind` is the class that the user asked for, and a game outside it is an error. `default` is the claim's class: it
    says how to read a lone matrix when the user did not, and any other game is returned as it is.
    """
    kind, default = (game_kind(name) if name else None for name in (kind, default))
    if isinstance(source, Game):
        return _in_class(source, kind)
    if not isinstance(source, str | os.PathLike):
        return _game(objects.read(source), kind, default)
    path = os.fspath(source)
    name = re.sub(r"[ _]", "-", path.strip().lower())
    if isinstance(source, str) and name in NAMED:
        if os.path.isfile(path):
            raise InputError(f"{path} is both a named game and a file; write ./{path} for the file, or rename it")
        return _named(NAMED[name], kind, default)
    if isinstance(source, str) and not os.path.exists(path):
        if re.fullmatch(r"[-+−–0-9.,/eE \t]+(;[-+−–0-9.,/eE \t]*)+", path):
            return _game(text.read(f"[{path}]"), kind, default)
        if "\n" in path or re.match(r"\s*(\w+\s*=\s*|[\w.]*array)?[\[({]", path):
            return _game(text.read(path), kind, default)
    data, file = _contents(path), Path(path)
    try:
        reader = _BINARY.get(file.suffix.lower())
        contents = reader(data) if reader else text.read(data.decode("utf-8-sig", errors="replace"))
        return _game(contents._replace(title=contents.title or file.name), kind, default)
    except InputError as error:
        raise InputError(f"{' '.join(path.split())}: {error}") from None


def _contents(path: str) -> bytes:
    try:
        if path == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with open(os.path.expanduser(path), "rb") as file:
                data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        hint = suggestion(path, NAMED) or ("" if Path(path).suffix else f"; the named games are {', '.join(NAMED)}")
        raise InputError(f"there is no game or file {excerpt(path, 200)}{hint}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {excerpt(path, 200)}: {getattr(error, 'strerror', error)}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{excerpt(path, 200)} is larger than the limit of {MAX_BYTES:,} bytes")
    return data


def _game(contents: Contents, kind: str | None, default: str | None) -> Game:
    payoffs, title, labels, stated = contents
    stated = game_kind(stated) if stated not in (None, N_PLAYER) else None
    if len(payoffs) != 1:
        game = _in_class(Game.from_payoffs(payoffs, title), stated)
    elif wanted := stated or kind or default:
        game = Game.of_kind(wanted, payoffs[0], title)
    else:
        Game.coordination(payoffs[0])  # a fault in the matrix is the first thing to mend
        raise InputError("a lone matrix needs a class: add --as one-population, zero-sum or coordination")
    labels = labels[: len(game.shape)]
    return _in_class(replace(game, labels=labels) if tuple(map(len, labels)) == game.shape else game, kind)


def _named(game: Game, kind: str | None, default: str | None) -> Game:
    """--as reads a named game's matrix in another class. A claim's class does so only if the game stays the same."""
    wanted = kind or default
    misfit = wanted == ONE_POPULATION and game.shape[0] != game.shape[-1] and not kind
    if not wanted or game.is_a(wanted) or game.kind == BIMATRIX or misfit:
        return _in_class(game, kind)
    if wanted == BIMATRIX:
        return Game.bimatrix(game.A, game.B, game.title)
    other = Game.of_kind(wanted, game.A, game.title)
    return other if kind or other.B == game.B else game


def _in_class(game: Game, kind: str | None) -> Game:
    if kind is None:
        return game
    if game.is_a(kind):
        # A constant game is both zero-sum and a coordination game.
        return replace(game, kind=kind) if kind == COORDINATION else game
    if kind == ONE_POPULATION and game.kind != N_PLAYER:
        if tuple(zip(*game.A, strict=True)) == game.B:
            return Game(ONE_POPULATION, (game.A,), game.title, game.labels[:1])
        raise InputError("only a symmetric game, where B is the transpose of A, can be read as one-population")
    raise InputError(f"the game is {game.kind}, so it cannot be read as {kind}")
