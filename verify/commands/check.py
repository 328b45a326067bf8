"""`verify all`, and `verify check` on several files: one outcome per claim."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import VERDICTS
from verify.claims.files import from_table, read_claim
from verify.commands.listing import Results
from verify.commands.theorem import ask, check_outputs, read_statements, theorem
from verify.errors import InputError
from verify.results import Summary
from verify.simulation import work
from verify.verdicts.outcome import Outcome


def as_expected(outcome: Outcome) -> bool:
    return outcome.verdict == outcome.expected if outcome.expected else outcome.holds


class Table(Results[Outcome]):
    @property
    def exit_status(self) -> int:
        """0 when each claim has its expected verdict, and 1 only for a refutation that was not expected."""
        statuses = {
            (outcome.exit_status if outcome.holds else 0) if as_expected(outcome) else outcome.exit_status or 3
            for outcome in self
        }
        return min(statuses - {0}, default=0)

    def summary(self) -> Summary:
        width = max((len(outcome.verdict) for outcome in self), default=0)
        rows = []
        for outcome in self:
            verdict = f"{outcome.verdict} ({outcome.caveat})" if outcome.caveat else outcome.verdict
            surprise = "" if as_expected(outcome) else f"\nEXPECTED {outcome.expected}; {outcome.reason}"
            rows.append((outcome.id, f"{verdict:<{width}}  {outcome.title}{surprise}"))
        verdicts = [outcome.verdict for outcome in self]
        tally = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in VERDICTS if verdict in verdicts)
        surprises = ", ".join(outcome.id for outcome in self if not as_expected(outcome))
        note = f"Not as expected: {surprises}." if surprises else "Each has the verdict that its file expects."
        return Summary(f"{len(self)} claims: {tally}", rows, (note,))


def all(
    ids: Sequence[str] | None = None,
    *,
    processes: int | None = 1,
    progress: work.Progress | None = None,
    **options: Any,
) -> Table:
    """Check every built-in claim, or those named. `processes=None` uses every core. The options are `theorem`'s."""
    names = [builtin_claim(name).id for name in ids or paths()]
    if len(names) > 1 and options.get("certificate"):
        raise InputError("a certificate holds one claim, so it takes one id")
    one, workers = partial(theorem, **options), work.process_count(processes)
    return Table(tuple(work.run(one, names, threads=1, processes=workers, progress=progress, labels=names)))


class Checked(Results[Outcome]):
    @property
    def exit_status(self) -> int:
        return min({outcome.exit_status for outcome in self} - {0}, default=0)

    def summary(self) -> Summary:
        return Summary(f"{len(self)} claims", [(outcome.id, outcome.verdict_line) for outcome in self])

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self), super().__str__()])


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
