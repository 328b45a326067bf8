"""Writing a game so that `load` reads back the same payoffs."""

import json
import os
from collections.abc import Callable
from functools import reduce
from itertools import product
from operator import getitem
from pathlib import Path
from typing import Any

from verify import paths
from verify.errors import InputError, excerpt
from verify.games.game import BIMATRIX, ONE_POPULATION, ZERO_SUM, Game
from verify.games.readers.nested import FORMAT
from verify.results import plain


def game_table(game: Game) -> dict[str, Any]:
    """For a certificate. The readers count a constant-sum game as zero-sum, which this says only where B is -A."""
    if game.kind == ONE_POPULATION:
        return plain({"kind": game.kind, "A": game.A})
    kind = game.kind
    if kind == ZERO_SUM and game.A[0][0] + game.B[0][0] != 0:
        kind = BIMATRIX
    return plain({"kind": kind, "A": game.A, "B": game.B})


def as_json(game: Game) -> str:
    return json.dumps({"format": FORMAT, **game.to_json()}) + "\n"


def _quoted(*texts: str) -> str:
    return " ".join('"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"' for text in texts)


def as_nfg(game: Game) -> str:
    """Gambit's payoff layout. One population is written as the symmetric game of two players."""
    shape, labels = game.shape * game.copies, game.labels * game.copies
    players = _quoted(*(f"Player {i + 1}" for i in range(len(shape))))
    strategies = " ".join(f"{{ {_quoted(*own)} }}" for own in labels) or " ".join(map(str, shape))
    # The first player's strategy changes fastest.
    profiles = (profile[::-1] for profile in product(*map(range, reversed(shape))))
    lines = (" ".join(str(reduce(getitem, profile, table)) for table in game.tables) for profile in profiles)
    return "\n".join([f"NFG 1 R {_quoted(game.title)} {{ {players} }} {{ {strategies} }}", "", *lines, ""])


def writer_for(path: str | os.PathLike[str]) -> Callable[[Game], str]:
    writer = {".nfg": as_nfg, ".json": as_json}.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(f"a game is saved as .nfg or .json, not as {excerpt(Path(path).name)}")
    return writer


def save(game: Game, path: str | os.PathLike[str]) -> None:
    """Write a .nfg or .json file, as the name says."""
    paths.write(path, writer_for(path)(game).encode("utf-8", errors="replace"))
