"""`verify game`."""

from typing import Annotated

import typer

from verify.cli.common import DeltaOption, EpsOption, GameOption, JsonOption, KindOption, LambdaOption, emit
from verify.errors import InputError


def game_command(
    source: Annotated[str | None, typer.Argument(metavar="GAME", help="A game's name, a file, or a literal.")] = None,
    option: GameOption = None,
    kind: KindOption = None,
    delta: DeltaOption = None,
    eps: EpsOption = None,
    lam: LambdaOption = None,
    save: Annotated[str | None, typer.Option(help="Write the game to this .nfg or .json file.")] = None,
    certificate: Annotated[str | None, typer.Option(help="Write a certificate of c for `verify recheck` here.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Describe a game, and say which theorems apply to it."""
    if (source is None) == (option is None):
        raise InputError("name one game, as in: verify game figure-2")
    from verify.commands.game import game

    emit(game(source or option or "", kind, delta=delta, eps=eps, lam=lam, save=save, certificate=certificate), as_json)
