"""Chooses the reader for whatever a user passes as a game."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from verify.errors import InputError, excerpt, suggestion
from verify.games.readers import Contents, binary, objects, text
from verify.games.readers.named import NAMED
from verify.paths import FileName

MAX_BYTES = 64_000_000

_BINARY: dict[str, Callable[[bytes], Contents]] = {
    ".xlsx": binary.read_xlsx,
    ".xlsm": binary.read_xlsx,
    ".npy": binary.read_npy,
    ".npz": binary.read_npz,
    ".mat": binary.read_mat,
}


@contextmanager
def opened(source: Any) -> Iterator[Contents]:
    """What an object, a literal or a file holds. For a file, every fault found within the block names it."""
    if not isinstance(source, str | os.PathLike):
        yield objects.read(source)
        return
    path = os.fspath(source)
    may_be_literal = isinstance(source, str) and not os.path.exists(path)
    if may_be_literal and re.fullmatch(r"[-+−–0-9.,/eE \t]+(;[-+−–0-9.,/eE \t]*)+", path):
        yield text.read(f"[{path}]")
    elif may_be_literal and ("\n" in path or re.match(r"\s*(\w+\s*=\s*|[\w.]*array)?[\[({]", path)):
        yield text.read(path)
    else:
        data, file = _bytes_of(path), Path(path)
        try:
            reader = _BINARY.get(file.suffix.lower())
            contents = reader(data) if reader else text.read(data.decode("utf-8-sig", errors="replace"))
            yield contents._replace(title=contents.title or FileName(file.name))
        except InputError as error:
            raise InputError(f"{' '.join(path.split())}: {error}") from None


def _bytes_of(path: str) -> bytes:
    try:
        if path == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with open(os.path.expanduser(path), "rb") as file:
                data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        hint = suggestion(path, NAMED) or ("" if Path(path).suffix else f"; the named games are {', '.join(NAMED)}")
        raise InputError(f"there is no game or file {excerpt(path, 200)}{hint}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {excerpt(path, 200)}: {getattr(error, 'strerror', error)}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{excerpt(path, 200)} is larger than the limit of {MAX_BYTES:,} bytes")
    return data
