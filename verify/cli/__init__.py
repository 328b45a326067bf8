"""The command line: arguments in, text or JSON out. Commands import their libraries only when they run."""

import os
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer

from verify import __version__
from verify.cli.statuses import BAD_INPUT, INTERNAL_ERROR
from verify.cli.streams import guard_streams
from verify.cli.supervisor import stop_if_interrupted, supervised
from verify.collector import pace_one_command
from verify.errors import InputError, WorkerError, on_the_command_line

# Command -> its module in this package, which defines a function `NAME_command`.
COMMANDS = {
    "list": "claims",
    "theorem": "claims",
    "check": "claims",
    "all": "claims",
    "show": "claims",
    "game": "game",
    "rules": "rules",
    "expand": "expand",
    "bound": "bound",
    "max-step": "bound",
    "recheck": "recheck",
    "wsne": "wsne",
    "equilibria": "equilibria",
    "stability": "stability",
    "cycles": "stability",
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


def _as_command(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**options: Any) -> None:
        try:
            with on_the_command_line():
                command(**options)
        except (EOFError, BrokenPipeError) as error:
            # typer takes these two for the user's doing, and exits with 1, which here means "refuted".
            raise RuntimeError("a file or a connection ended early") from error

    return run


for _name, _module in COMMANDS.items():
    _command = getattr(import_module(f"verify.cli.{_module}"), f"{_name.replace('-', '_')}_command")
    app.command(_name)(_as_command(_command))


def _fail(line: str, status: int) -> NoReturn:
    stop_if_interrupted()
    print(line, file=sys.stderr)
    sys.exit(status)


def _run() -> NoReturn:
    try:
        app(prog_name="verify")
    except InputError as error:
        _fail(f"error: {error}", BAD_INPUT)
    except WorkerError as error:
        _fail(f"error: {error}", INTERNAL_ERROR)
    except MemoryError:
        _fail("error: memory ran out, which says nothing about the claim", INTERNAL_ERROR)
    except Exception:  # Python's own status for a crash is 1 too
        line = "internal error: this is a fault of the toolkit and says nothing about the claim"
        _fail(traceback.format_exc() + line, INTERNAL_ERROR)
    sys.exit(0)


def main() -> NoReturn:
    sys.set_int_max_str_digits(0)  # exact results may be long; inputs have limits of their own
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # its idle threads would spin for 2^28 cycles, and not 2^4
    pace_one_command()
    guard_streams()
    if {"--help", "--version"} & set(sys.argv):  # too quick to be worth a second process
        _run()
    supervised(_run)
