"""The ways in which a test may name a claim."""

import os
from collections.abc import Mapping
from typing import Any

from verify.claims.catalogue import builtin_claim
from verify.claims.claim import Claim
from verify.claims.files import from_table, read_claim
from verify.claims.statement import Statement
from verify.errors import InputError
from verify.games.game import game_kind
from verify.games.loading import load
from verify.proving.asking import for_game, parameters_of, read_statements, with_parameters

ClaimSource = Claim | Mapping[str, Any] | str | os.PathLike[str]


def claim_from(source: ClaimSource) -> Claim:
    """A claim from a built-in id, the path of a .toml file, or a dictionary with a claim file's keys."""
    if isinstance(source, Claim):
        return source
    if isinstance(source, Mapping):
        return from_table(source)
    is_file = isinstance(source, os.PathLike) or str(source).endswith(".toml")
    return read_claim(source) if is_file else builtin_claim(str(source))


def narrowed(
    source: ClaimSource,
    game: Any = None,
    kind: str | None = None,
    delta: Any = None,
    eps: Any = None,
    lam: Any = None,
) -> list[Statement]:
    """The claim in each of its classes, or in that of `game` or `kind`, with the given parameters fixed."""
    claim = claim_from(source)
    choices, about = read_statements(claim), " or ".join(claim.game) + " games" if claim.game else "numbers alone"
    if game is not None:
        game = load(game, kind, claim.game[0] if len(claim.game) == 1 else None)
        chosen = for_game(choices, game) if claim.game else None
        choices = [chosen] if chosen else []
    elif kind:
        choices = [statement for statement in choices if statement.setting.kind == game_kind(kind)]
    if not choices:
        given = f"{kind} games" if game is None else f"this {'x'.join(map(str, game.shape))} {game.kind} game"
        raise InputError(f"{claim.id} is about {about}, not {given}")
    parameters = parameters_of(game.shape if game else (2,) * bool(claim.game), delta, eps, lam)
    return [with_parameters(statement, parameters) for statement in choices]
