"""The statements that a test means by a claim, a game and parameters."""

from typing import Any

from verify.claims.catalogue import ClaimSource, find_claim
from verify.claims.statement import Statement
from verify.commands.narrowing import for_game, game_for, parameters_of, read_statements, with_parameters
from verify.errors import InputError
from verify.games.game import game_kind


def narrowed(
    source: ClaimSource,
    game: Any = None,
    kind: str | None = None,
    delta: Any = None,
    eps: Any = None,
    lam: Any = None,
) -> list[Statement]:
    """The claim in each of its classes, or in that of `game` or `kind`, with the given parameters fixed."""
    claim = find_claim(source)
    choices, about = read_statements(claim), " or ".join(claim.game) + " games" if claim.game else "numbers alone"
    if game is not None:
        game = game_for(claim, game, kind)
        choices = for_game(choices, game) if claim.game else []
    elif kind:
        choices = [statement for statement in choices if statement.setting.kind == game_kind(kind)]
    if not choices:
        given = f"{kind} games" if game is None else f"this {'x'.join(map(str, game.shape))} {game.kind} game"
        raise InputError(f"{claim.id} is about {about}, not {given}")
    parameters = parameters_of(game.shape if game else (2,) * bool(claim.game), delta, eps, lam)
    return [with_parameters(statement, parameters) for statement in choices]
