"""A long search as seeded work items, which run on local processes or a cluster, and resume from a checkpoint."""

import hashlib
import json
import os
from contextlib import closing
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from verify.algebra.effort import scaled_by
from verify.algebra.precision import DEFAULT_BITS, working_precision
from verify.claims.files import to_toml
from verify.claims.statement import Provenance, Statement
from verify.evaluation.judging import SATISFIES, UNCLEAR, UNDEFINED, VIOLATES, Judgement
from verify.methods.search import Search, judge, search
from verify.results import plain
from verify.simulation import work

SAMPLES_PER_ITEM = 5000

_ROLES = {
    "counterexample": (VIOLATES,),
    "undefined": (UNDEFINED,),
    "tightest": (SATISFIES,),
    "example": (SATISFIES, UNCLEAR),
}
#: Whatever else a search records says how far it looked, and passes from an item to the whole as it is.
_APART = (*_ROLES, "confirmed", "fingerprints", "drawn", "greatest_size", "unsupported")
_REACH = tuple(field.name for field in fields(Search) if field.name not in _APART)


@dataclass(frozen=True)
class Campaign:
    """Where the items run. The items, and so the result, depend on the seed and the number of samples alone."""

    scheduler: str | None = None
    checkpoint: str | os.PathLike[str] | None = None
    #: A search holds the interpreter's lock, so threads would gain nothing.
    processes: int = 1

    def search(self, statement: Statement, seed: int, samples: int, progress: work.Progress | None = None) -> Search:
        shares = [min(SAMPLES_PER_ITEM, samples - start) for start in range(0, samples, SAMPLES_PER_ITEM)]
        seeds = [seed, *(int(work.generator(seed, k).integers(2**62)) for k in range(1, len(shares)))]
        items = [(statement, *pair) for pair in zip(seeds, shares, strict=True)]
        saved = self._saved(statement, seed, samples)
        where: dict[str, Any] = {"threads": 1, "processes": self.processes, "scheduler": self.scheduler}
        done = work.run(_item, items, **where, progress=progress, checkpoint=saved, what="Sampling")
        cases: dict[str, list[Judgement]] = {role: [] for role in _ROLES}
        confirmed: set[int] = set()
        reach, unsupported = Search(), ""
        with closing(done):
            for outcome in done:
                # A case from another machine or from disk counts only as this one judges it.
                for role, witness in json.loads(str(outcome["cases"])).items():
                    if (case := judge(statement, witness)).admissible and case.status in _ROLES[role]:
                        cases[role].append(case)
                confirmed |= set(outcome["confirmed"].tolist())
                facts = json.loads(str(outcome["reach"])) if "reach" in outcome else {}  # format 1 may lack it
                facts = {key: tuple(value) if isinstance(value, list) else value for key, value in facts.items()}
                reach = reach.joined(Search(drawn=int(outcome["drawn"]), greatest_size=int(outcome["size"]), **facts))
                unsupported = str(outcome["unsupported"])
                if cases["counterexample"] or unsupported:
                    break
        broken, undefined = (next(iter(cases[role]), None) for role in ("counterexample", "undefined"))
        tightest = min(cases["tightest"], key=_slack, default=None)
        example = broken or tightest or undefined or next(iter(cases["example"]), None)
        found = Search(broken, undefined, len(confirmed), tightest, example, unsupported)
        return replace(found, fingerprints=frozenset(confirmed)).joined(reach)

    def _saved(self, statement: Statement, seed: int, samples: int) -> work.Checkpoint | None:
        """One claim may need several searches, so each has a folder of its own."""
        if self.checkpoint is None:
            return None
        hypotheses = [each.text for each in statement.hypotheses if each.provenance is not Provenance.VALUE]
        job = [work.KEY_PREFIX, to_toml(statement.claim), statement.setting.kind, hypotheses, seed, samples]
        text = json.dumps([*job, plain(statement.game), plain(statement.fixed)])
        key = hashlib.sha256(text.encode()).hexdigest()
        return work.Checkpoint(Path(self.checkpoint) / f"search-{key[:16]}", key)


def _slack(case: Judgement) -> Any:
    return float("inf") if case.slack is None else getattr(case.slack, "upper", case.slack)


def _item(item: tuple[Statement, int, int]) -> dict[str, Any]:
    statement, seed, samples = item
    with working_precision(DEFAULT_BITS), scaled_by(1):  # the threads of a cluster's worker take turns
        found = search(statement, seed=seed, samples=samples)
    cases = {role: plain(case.witness) for role in _ROLES if (case := getattr(found, role))}
    return {
        "cases": json.dumps(cases),
        "confirmed": np.array(sorted(found.fingerprints), dtype=np.uint64),
        "drawn": found.drawn,
        "size": found.greatest_size,
        "reach": json.dumps({key: getattr(found, key) for key in _REACH}),
        "unsupported": found.unsupported,
    }
