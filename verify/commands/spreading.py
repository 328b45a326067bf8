"""Several claims as the work items of the one pool, on local processes or on a Dask cluster."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from verify.algebra.precision import DEFAULT_BITS, working_precision
from verify.claims.claim import Claim
from verify.commands.narrowing import game_for
from verify.dynamics.rule_files import is_file
from verify.errors import is_command_line, on_the_command_line
from verify.simulation import work


def portable(claim: Claim, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `ask` for a worker, which has another working folder and no standard input."""
    own = dict(options)
    if own.get("game") is not None and claim.game and not claim.experiment:
        own["game"] = game_for(claim, own["game"], own.get("kind"))
    if is_file(own.get("rule")):
        own["rule"] = os.path.abspath(os.path.expanduser(own["rule"]))
    return own


def spread(
    function: Callable[[work.Item], work.Produced],
    items: Sequence[work.Item],
    ids: Sequence[str],
    processes: int,
    scheduler: str | None,
    progress: work.Progress | None,
) -> list[work.Produced]:
    """The function's result for each claim's item, in order."""
    one = partial(_in_turn, function, is_command_line())
    where: dict[str, Any] = {"threads": 1, "processes": processes, "scheduler": scheduler}
    return list(work.run(one, items, **where, progress=progress, labels=ids))


def _in_turn(function: Callable[[work.Item], work.Produced], names_flags: bool, item: work.Item) -> work.Produced:
    """The threads of a cluster's worker take turns, and word their notes for the caller."""
    with working_precision(DEFAULT_BITS), on_the_command_line(names_flags):
        return function(item)
