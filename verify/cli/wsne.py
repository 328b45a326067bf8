"""verify wsne"""

from verify.cli.common import GameOption, JsonOption, KindOption, emit, progress
from verify.errors import InputError


def wsne_command(
    game: GameOption = None,
    kind: KindOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the strict and all the weakly stable Nash equilibria, exactly."""
    from verify.commands.wsne import wsne

    if game is None:
        raise InputError("name a game, as in: verify wsne --game renault-2x3")
    with progress() as report:
        result = wsne(game, kind, progress=report)
    emit(result, as_json)
