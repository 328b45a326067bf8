"""verify wsne"""

from typing import Annotated

import typer

from verify.cli.common import GameOption, JsonOption, KindOption, emit
from verify.errors import InputError


def wsne_command(
    source: Annotated[str | None, typer.Argument(metavar="[GAME]", help="The same as --game.")] = None,
    game: GameOption = None,
    kind: KindOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the strict and all the weakly stable Nash equilibria, exactly."""
    from verify.games.equilibria import wsne

    if (source is None) == (game is None):
        raise InputError("name one game, as in: verify wsne --game renault-2x3")
    emit(wsne(game or source, kind), as_json)
