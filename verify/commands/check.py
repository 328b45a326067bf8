"""`verify check`: the user's own claims, with one outcome for each."""

import os
from collections.abc import Mapping
from typing import Any

from verify.claims.files import from_table, read_claim
from verify.commands.narrowing import read_statements
from verify.commands.theorem import ask, check_outputs
from verify.errors import InputError
from verify.results import Results, Summary
from verify.verdicts.outcome import Outcome


class Checked(Results[Outcome]):
    @property
    def exit_status(self) -> int:
        return min({outcome.exit_status for outcome in self} - {0}, default=0)

    def summary(self) -> Summary:
        return Summary(f"{len(self)} claims", [(outcome.id, outcome.verdict_line) for outcome in self])

    def summaries(self) -> list[Summary]:
        return [*(outcome.summary() for outcome in self), self.summary()]


def check(file: Any, game: Any = None, **options: Any) -> Outcome | Checked:
    """Check a claim file, a list of them, or a dictionary with a file's keys. The options are those of `theorem`."""
    if isinstance(file, Mapping):
        return ask(from_table(file), game, **options)
    if isinstance(file, str | os.PathLike):
        check_outputs([file], **options)
        return ask(read_claim(file), game, **options)
    files = list(file)
    check_outputs(files, **options)
    claims = [read_claim(path) for path in files]
    if len(claims) > 1 and options.get("certificate"):
        raise InputError("a certificate holds one claim, so --certificate takes one file")
    for claim in claims:  # a typo in the last file should not wait for the search on the first
        read_statements(claim)
    return Checked(tuple(ask(claim, game, **options) for claim in claims))
