"""Options and output that several commands share."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, NoReturn

import typer

from verify.cli.supervisor import stop_if_interrupted
from verify.results import Notice, Result

GameOption = Annotated[str | None, typer.Option("--game", help="A game's name, a file, or a literal [[1,-1],[-1,1]].")]
KindOption = Annotated[str | None, typer.Option("--as", help="one-population, zero-sum, coordination or bimatrix.")]
RuleOption = Annotated[
    str | None,
    typer.Option(help="A name that `verify rules` lists, such as mwu or omwu; tsallis:Q, ftrl:EXPRESSION or a file."),
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A parameter of the rule; may be repeated.")
]
DeltaOption = Annotated[str | None, typer.Option(help="The margin of S1: every probability is at least this.")]
EpsOption = Annotated[str | None, typer.Option(help="The step size.")]
LambdaOption = Annotated[str | None, typer.Option("--lambda", help="A lower bound on the probability of S1.")]
ProcessesOption = Annotated[int | None, typer.Option(help="How many processes; by default one per core.")]
SeedOption = Annotated[int, typer.Option(help="The seed of every random choice.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def emit(result: Result, as_json: bool, after_interrupt: bool = False) -> NoReturn:
    """Print a result and exit with its status. Only a result that allows for Ctrl-C is printed after one."""
    if not after_interrupt:
        stop_if_interrupted()
    print(json.dumps(result.to_json(), indent=2, allow_nan=False) if as_json else result)
    raise typer.Exit(result.exit_status)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A callback (what, done, total) that draws a bar on standard error, when that is a terminal.

    A notice is printed there in any case.
    """

    def announce(what: str, done: int, total: int) -> None:
        if isinstance(what, Notice):
            print(what, file=sys.stderr, flush=True)

    if not sys.stderr.isatty():
        yield announce
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        bar.console.show_cursor()  # a killed process could not bring it back
        task = bar.add_task("", total=None)

        def update(what: str, done: int, total: int) -> None:
            if isinstance(what, Notice):
                announce(what, done, total)
            else:
                bar.update(task, description=escape(what), completed=done, total=total or None)

        yield update


@contextmanager
def working(what: str) -> Iterator[None]:
    """A bar that pulses, for work whose length is not known."""
    with progress() as update:
        update(what, 0, 0)
        yield
