"""The exceptions that users get as one line, in their own terms. Every other exception is a fault of the toolkit."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

#: The flags that are not spelt as their Python keywords are.
_FLAGS = {"kind": "--as", "lam": "--lambda", "parameters": "--set"}
_is_command_line = False


class _OneLine(Exception):
    def _render_traceback_(self) -> list[str]:
        """What IPython and Jupyter show in place of the frames."""
        return [f"{type(self).__name__}: {self}"]


class InputError(_OneLine, ValueError):
    """Bad input. The message is one line that names the cause."""


class WorkerError(_OneLine, RuntimeError):
    """A worker died before it answered, which says nothing about the job. The message is one line."""


@contextmanager
def own_work() -> Iterator[None]:
    """For work that follows the reading of all input, where bad input can only be the toolkit's own."""
    try:
        yield
    except InputError as error:
        raise RuntimeError(f"a search built something malformed: {error}") from error


def suggestion(word: str, known: Iterable[str]) -> str:
    """A "did you mean" clause for a misspelt word, or nothing when no known word is close."""
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower, n=1, cutoff=0.6)
    return f"; did you mean '{by_lower[close[0]]}'?" if close else ""


def excerpt(value: object, width: int = 40) -> str:
    """A user's text, quoted and short enough for a one-line message."""
    text = " ".join(str(value).split())
    return repr(text if len(text) <= width else text[: width - 3] + "...")


@contextmanager
def on_the_command_line(is_so: bool = True) -> Iterator[None]:
    """Messages name flags and commands meanwhile, in this process's threads and forks too. Else they speak Python."""
    global _is_command_line
    before, _is_command_line = _is_command_line, is_so
    try:
        yield
    finally:
        _is_command_line = before


def is_command_line() -> bool:
    return _is_command_line


def for_caller(command_line: str, python: str) -> str:
    return command_line if _is_command_line else python


def flag(keyword: str) -> str:
    return _FLAGS.get(keyword, "--" + keyword.replace("_", "-"))


def option(keyword: str, *values: str | int) -> str:
    """An option as the caller types it, with some values to choose from: --as zero-sum, or kind="zero-sum"."""
    if not values:
        return for_caller(flag(keyword), f"`{keyword}`")
    return for_caller(f"{flag(keyword)} {_one_of(map(str, values))}", f"{keyword}={_one_of(map(json.dumps, values))}")


def parameter_option(name: str, value: str) -> str:
    """How the caller gives a value to a parameter of the rule."""
    return for_caller(f"{flag('parameters')} {name}={value}", f"parameters={json.dumps({name: value})}")


def command_name(function: str) -> str:
    return for_caller(f"`verify {function.replace('_', '-')}`", f"`verify.{function}()`")


def _one_of(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last
