"""`verify recheck`."""

from typing import Annotated

import typer

from verify.cli.common import JsonOption, emit, working


def recheck_command(
    file: Annotated[str, typer.Argument(help="A file written by --certificate.")], as_json: JsonOption = False
) -> None:
    """Check a certificate, from the game alone."""
    from verify.commands.recheck import recheck

    with working("Checking the certificate"):
        result = recheck(file)
    emit(result, as_json)
