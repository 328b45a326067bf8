"""verify equilibria"""

from verify.cli.common import GameOption, JsonOption, KindOption, emit, working
from verify.errors import InputError


def equilibria_command(
    game: GameOption = None,
    kind: KindOption = None,
    as_json: JsonOption = False,
) -> None:
    """List all the Nash equilibria, exactly."""
    from verify.commands.equilibria import equilibria

    if game is None:
        raise InputError("name a game, as in: verify equilibria --game renault-2x3")
    with working("Listing the equilibria"):
        result = equilibria(game, kind)
    emit(result, as_json)
