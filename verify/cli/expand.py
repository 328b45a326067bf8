"""verify expand"""

from typing import Annotated, Any

import typer

from verify.cli.common import EpsOption, GameOption, JsonOption, KindOption, RuleOption, SetOption, emit, progress
from verify.errors import InputError


def expand_command(
    size: Annotated[str | None, typer.Option(help="N, NxM or NxMxK actions, with symbolic payoffs.")] = None,
    game: GameOption = None,
    kind: KindOption = None,
    rule: RuleOption = "mwu",
    against: Annotated[str | None, typer.Option(help="Another rule, to show side by side with this one.")] = None,
    parameters: SetOption = None,
    at: Annotated[str | None, typer.Option(help="Mixed strategies: 1/2,1/3,1/6, or x;y for two players.")] = None,
    eps: EpsOption = None,
    order: Annotated[int | None, typer.Option(help="The last power of eps. By default, all.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Write out the Jacobian and long polynomials.")] = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX instead of text.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Derive the Jacobian of one update, and its determinant in powers of eps."""
    from verify.commands.expand import expand

    if latex and as_json:
        raise InputError("choose one of --latex and --json")
    options: dict[str, Any] = {"size": size, "kind": kind, "rule": rule, "parameters": parameters, "against": against}
    with progress() as report:
        result = expand(game, at=at, eps=eps, order=order, progress=report, **options)
    if as_json:
        emit(result, as_json)
    print(result.latex(full) if latex else result.text(full))
