"""Standard output and error, such that a reader who leaves early changes no exit status."""

import io
import os
import sys
from typing import Any, TextIO

from verify.errors import InputError


class _Stream(io.FileIO):
    """What nobody reads is dropped. Any other failure to write a result is an error, once."""

    failed = False

    def write(self, data: Any) -> int:
        if not self.failed:
            try:
                return super().write(data)
            except OSError as error:
                self.failed = True
                if self.fileno() == 1 and not isinstance(error, BrokenPipeError):
                    raise InputError(f"cannot write to standard output: {error.strerror}") from None
        return len(data)


def _guarded(stream: TextIO | None, encoding: str | None) -> TextIO:
    """A stream that was closed from the start is None."""
    raw = _Stream(os.devnull, "w") if stream is None else _Stream(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=True)


def guard_streams() -> None:
    sys.stdout, sys.stderr = _guarded(sys.stdout, "utf-8"), _guarded(sys.stderr, None)
