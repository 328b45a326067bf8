"""Certificates as data and as files, and `recheck`. docs/certificates.md gives the format."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from verify import checker, paths
from verify.errors import InputError
from verify.games.game import Game
from verify.games.saving import game_table
from verify.results import Result, Summary
from verify.results import plain as texts


def distance_certificate(game: Game) -> dict[str, Any]:
    """c(A) from both sides: a trivial game within c/2 of A, and a cycle of cells that none can come closer to."""
    from verify.games.measures import distance

    return {"format": checker.FORMAT, "kind": "distance", "game": game_table(game), "distance": texts(distance(game.A))}


def write_certificate(certificate: Mapping[str, Any], path: Any) -> None:
    """One field a line, so that a person can read the claim above the evidence."""
    lines = (f" {json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in certificate.items())
    paths.write(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


@dataclass(frozen=True)
class Recheck(Result):
    """`message` says what was certified, or why the certificate fails. A valid bound repeats `lower` and `upper`."""

    valid: bool
    message: str
    lower: str | None = None
    upper: str | None = None

    @property
    def exit_status(self) -> int:
        return int(not self.valid)

    def summary(self) -> Summary:
        return Summary("valid" if self.valid else "invalid", [], (self.message,))


def recheck(certificate: Any) -> Recheck:
    """Check a certificate, given as a path or as its data."""
    try:
        data = checker.read(certificate) if isinstance(certificate, str | os.PathLike) else certificate
        return Recheck(True, checker.check(data), data.get("lower"), data.get("upper"))
    except checker.Invalid as fault:
        return Recheck(False, str(fault))
    except checker.Refused as cause:
        raise InputError(str(cause)) from None
