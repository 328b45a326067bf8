"""`verify check`: the user's own claims, with one outcome for each."""

import os
from collections.abc import Mapping
from typing import Any

from verify.claims.claim import Claim
from verify.claims.files import from_table, read_claim, with_lemmas
from verify.claims.projects import files_read, is_folder, with_folders_opened
from verify.commands.narrowing import check_lemmas, read_statements
from verify.commands.theorem import ask, check_outputs
from verify.errors import InputError, option
from verify.results import Results, Summary
from verify.results.blocks import Block, Folded
from verify.verdicts.outcome import Outcome


class Checked(Results[Outcome]):
    @property
    def exit_status(self) -> int:
        return min({outcome.exit_status for outcome in self} - {0}, default=0)

    def summary(self) -> Summary:
        return Summary(f"{len(self)} claims", [(outcome.id, outcome.verdict_line) for outcome in self])

    def summaries(self) -> list[Summary]:
        return [*(outcome.summary() for outcome in self), self.summary()]

    def explanation(self) -> list[Block]:
        folds = (Folded([f"{outcome.id}: {outcome.verdict_line}"], outcome.explanation()) for outcome in self)
        return [self.summary().section(), *folds]


def check(file: Any, game: Any = None, **options: Any) -> Outcome | Checked:
    """Check a claim file, a folder or a list of them, or a dictionary with a file's keys.

    The options are those of `theorem`.
    """
    if isinstance(file, Mapping):
        return ask(with_lemmas(from_table(file)), game, **options)
    is_path = isinstance(file, str | os.PathLike)
    if is_path and not is_folder(file):
        check_outputs([file], **options)
        return ask(read_claim(file), game, **options)
    known: dict[str, Claim] = {}
    claims = [read_claim(path, known) for path in with_folders_opened([file] if is_path else file)]
    check_outputs(files_read(claims), **options)
    if len(claims) > 1 and options.get("certificate"):
        raise InputError(f"a certificate holds one claim, so {option('certificate')} takes one file")
    if len(claims) > 1 and options.get("save_proof"):
        raise InputError(f"a saved proof holds one claim, so {option('save_proof')} takes one file")
    for claim in claims:  # a typo in the last file should not wait for the search on the first
        read_statements(claim)
        check_lemmas(claim)
    return Checked(tuple(ask(claim, game, **options) for claim in claims))
