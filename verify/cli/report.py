"""`verify report`."""

import sys
from typing import Annotated

import typer

from verify.cli.claims import Rescale, Samples, Scheduler
from verify.cli.common import (
    DeltaOption,
    EpsOption,
    GameOption,
    JsonOption,
    KindOption,
    LambdaOption,
    ProcessesOption,
    RuleOption,
    SeedOption,
    SetOption,
    emit,
)


def _counter(what: str, done: int, total: int) -> None:
    if sys.stderr.isatty():
        print("\r\033[K" + f"[{done}/{total}] {what}" * (done < total), end="", file=sys.stderr, flush=True)


def report_command(
    claims: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID or FILE]...", help="A folder too. By default, every built-in claim."),
    ] = None,
    out: Annotated[str, typer.Option(help="The folder to write into.")] = "reports",
    format: Annotated[str, typer.Option(help="html, latex, pdf or markdown.")] = "html",
    game: GameOption = None,
    kind: KindOption = None,
    rule: RuleOption = None,
    parameters: SetOption = None,
    delta: DeltaOption = None,
    eps: EpsOption = None,
    lam: LambdaOption = None,
    samples: Samples = None,
    seed: SeedOption = 0,
    rescale: Rescale = False,
    processes: ProcessesOption = None,
    scheduler: Scheduler = None,
    as_json: JsonOption = False,
) -> None:
    """Check claims, and write a report on each."""
    options = {name: value for name, value in locals().items() if name != "as_json"}
    from verify.commands.report import report

    emit(report(progress=_counter, **options), as_json)
