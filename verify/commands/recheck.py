"""`verify recheck`: whether a certificate is valid, by the checker alone."""

import os
from dataclasses import dataclass
from typing import Any

from verify import checker
from verify.errors import InputError
from verify.results import Result, Summary


@dataclass(frozen=True)
class Recheck(Result):
    """`message` says what was certified, or why the certificate fails. A valid bound repeats `lower` and `upper`."""

    valid: bool
    message: str
    lower: str | None = None
    upper: str | None = None

    @property
    def exit_status(self) -> int:
        return int(not self.valid)

    def summary(self) -> Summary:
        return Summary("valid" if self.valid else "invalid", [], (self.message,))


def recheck(certificate: Any) -> Recheck:
    """Check a certificate, given as a path or as its data."""
    try:
        data = checker.read(certificate) if isinstance(certificate, str | os.PathLike) else certificate
        return Recheck(True, checker.check(data), data.get("lower"), data.get("upper"))
    except checker.Invalid as fault:
        return Recheck(False, str(fault))
    except checker.NotJudged as cause:
        raise InputError(str(cause)) from None
