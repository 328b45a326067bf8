"""`verify check`: the user's own claims, with one outcome for each."""

import os
from collections.abc import Mapping
from typing import Any

from verify.algebra.exact import count
from verify.claims.claim import Claim
from verify.claims.files import from_table, read_claim, with_lemmas
from verify.claims.projects import files_read, is_folder, with_folders_opened
from verify.commands.narrowing import check_lemmas, read_statements
from verify.commands.smtlib import with_smtlib
from verify.commands.spreading import portable, spread
from verify.commands.theorem import ask, check_outputs
from verify.errors import InputError, option
from verify.methods.search.campaign import SAMPLES_PER_ITEM
from verify.methods.search.searching import MAX_SAMPLES
from verify.results import Results, Summary
from verify.results.blocks import Block, Folded
from verify.simulation.work import Progress, process_count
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

    The options are those of `theorem`. Several claims share the `processes`, or the cluster of a `scheduler`.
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
    if not _is_spread(len(claims), options):
        return Checked(tuple(ask(claim, game, **options) for claim in claims))
    return Checked(tuple(_spread(claims, game, **options)))


def _is_spread(claims: int, options: Mapping[str, Any]) -> bool:
    """Whether the workers take whole claims. A long search, or one with a checkpoint, gives them its own items."""
    samples = options.get("samples")
    is_long = samples is not None and count(samples, "samples", 1, MAX_SAMPLES) > SAMPLES_PER_ITEM
    if is_long or any(options.get(name) is not None for name in ("checkpoint", "certificate", "save_proof")):
        return False
    return options.get("scheduler") is not None or min(claims, process_count(options.get("processes", 1))) > 1


def _spread(
    claims: list[Claim],
    game: Any,
    *,
    processes: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    smtlib: Any = None,
    **options: Any,
) -> list[Outcome]:
    check_outputs([game, options.get("rule")], smtlib=smtlib)
    items = [(claim, portable(claim, options | {"game": game})) for claim in claims]
    outcomes = spread(_asked, items, [claim.id for claim in claims], process_count(processes), scheduler, progress)
    return outcomes if smtlib is None else [with_smtlib(outcome, smtlib) for outcome in outcomes]


def _asked(item: tuple[Claim, dict[str, Any]]) -> Outcome:
    claim, options = item
    return ask(claim, **options)
