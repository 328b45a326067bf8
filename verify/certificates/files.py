"""Certificates as data and as files. docs/certificates.md gives the format."""

import json
from collections.abc import Mapping
from typing import Any

from verify import checker, paths
from verify.games.game import Game
from verify.games.saving import game_table
from verify.results import plain as texts


def distance_certificate(game: Game) -> dict[str, Any]:
    """c(A) from both sides: a trivial game within c/2 of A, and a cycle of cells that none can come closer to."""
    from verify.games.measures import distance

    return {"format": checker.FORMAT, "kind": "distance", "game": game_table(game), "distance": texts(distance(game.A))}


def write_certificate(certificate: Mapping[str, Any], path: Any) -> None:
    """One field a line, so that a person can read the claim above the evidence."""
    lines = (f" {json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in certificate.items())
    paths.write(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
