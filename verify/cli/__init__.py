"""The command line: arguments in, text or JSON out. Commands import their libraries only when they run."""

import io
import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

from verify import __version__
from verify.errors import InputError

BAD_INPUT, INTERNAL_ERROR = 2, 4

# Command -> its module in this package, which defines a function `NAME_command`.
COMMANDS = {
    "list": "claims",
    "theorem": "claims",
    "check": "claims",
    "all": "claims",
    "show": "claims",
    "game": "game",
    "expand": "expand",
    "bound": "bound",
    "max-step": "bound",
    "recheck": "recheck",
    "wsne": "wsne",
    "simulate": "simulate",
    "sweep": "simulate",
    "play": "play",
    "ogda": "ogda",
    "report": "report",
}

app = typer.Typer(
    help="Prove, refute and simulate theorems about learning in games.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback(invoke_without_command=True)
def _group(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        print(f"gameproof {__version__}")
        raise typer.Exit


for _name, _module in COMMANDS.items():
    app.command(_name)(getattr(import_module(f"verify.cli.{_module}"), f"{_name.replace('-', '_')}_command"))


def main() -> None:
    sys.set_int_max_str_digits(0)  # exact results may be long; inputs have limits of their own
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="verify")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception:  # Python's own status for a crash is 1, which here means "refuted"
        traceback.print_exc()
        print("internal error: this is a fault of the toolkit and says nothing about the claim", file=sys.stderr)
        sys.exit(INTERNAL_ERROR)
