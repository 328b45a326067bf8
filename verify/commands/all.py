"""`verify all`: the verdict of each built-in claim, beside the one that its file expects."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from verify.claims.catalogue import builtin_claim, paths, role_of
from verify.claims.claim import ROLES, VERDICTS
from verify.commands.theorem import theorem
from verify.errors import InputError
from verify.results import Results, Summary
from verify.simulation import work
from verify.verdicts.outcome import Outcome


class Survey(Results[Outcome]):
    @property
    def exit_status(self) -> int:
        """0 when each claim has its expected verdict, and 1 only for a refutation that was not expected."""
        statuses = set()
        for outcome in self:
            if not outcome.is_as_expected:
                statuses.add(outcome.exit_status or 3)
            elif outcome.holds:
                statuses.add(outcome.exit_status)
        return min(statuses - {0}, default=0)

    def tally(self) -> str:
        verdicts = [outcome.verdict for outcome in self]
        return ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in VERDICTS if verdict in verdicts)

    def summary(self) -> Summary:
        width = max((len(outcome.verdict) for outcome in self), default=0)
        by_role = {role: [o for o in self if role_of(o.statement.claim) == role] for role in ROLES}
        by_role = {role: outcomes for role, outcomes in by_role.items() if outcomes}
        rows = []
        for role, outcomes in by_role.items():
            if len(by_role) > 1:
                rows += [("", ""), (f"[{role}]", f"{ROLES[role].upper()}: {Survey(tuple(outcomes)).tally()}")]
            for outcome in outcomes:
                verdict = f"{outcome.verdict} ({outcome.caveat})" if outcome.caveat else outcome.verdict
                surprise = "" if outcome.is_as_expected else f"\nEXPECTED {outcome.expected}; {outcome.reason}"
                rows.append((outcome.id, f"{verdict:<{width}}  {outcome.title}{surprise}"))
        surprises = ", ".join(outcome.id for outcome in self if not outcome.is_as_expected)
        note = f"Not as expected: {surprises}." if surprises else "Each has the verdict that its file expects."
        return Summary(f"{len(self)} claims: {self.tally()}", rows, (note,))


def all(
    ids: Sequence[str] | None = None,
    *,
    processes: int | None = 1,
    progress: work.Progress | None = None,
    **options: Any,
) -> Survey:
    """Check every built-in claim, or those named. `processes=None` uses every core. The options are `theorem`'s."""
    names = [builtin_claim(name).id for name in ids or paths()]
    if len(names) > 1 and options.get("certificate"):
        raise InputError("a certificate holds one claim, so it takes one id")
    if len(names) > 1 and options.get("save_proof"):
        raise InputError("a saved proof holds one claim, so it takes one id")
    one, workers = partial(theorem, **options), work.process_count(processes)
    return Survey(tuple(work.run(one, names, threads=1, processes=workers, progress=progress, labels=names)))
