"""`verify rules`."""

from typing import Annotated

import typer

from verify.cli.common import JsonOption, emit


def rules_command(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Print this rule's file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the built-in learning rules, or print one to copy."""
    from verify.commands.rules import rules

    emit(rules(name), as_json)
