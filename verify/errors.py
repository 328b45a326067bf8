"""The exceptions that users get as one line. Every other exception is a fault of the toolkit."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message is one line that names the cause."""


class WorkerError(RuntimeError):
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
