"""`verify recheck`."""

from typing import Annotated

import typer

from verify.cli.common import JsonOption, emit


def recheck_command(
    file: Annotated[str, typer.Argument(help="A file written by --certificate.")], as_json: JsonOption = False
) -> None:
    """Check a certificate, from the game alone."""
    from verify.commands.recheck import recheck

    emit(recheck(file), as_json)
