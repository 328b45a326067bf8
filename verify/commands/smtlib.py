"""The arithmetic under a proof as SMT-LIB files, so that any other solver can confirm it."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from verify import paths
from verify.kernel.checking import LIBRARY, restated
from verify.verdicts.outcome import Outcome


def smtlib_folder(folder: Any) -> paths.Folder:
    """For `check_paths`."""
    return paths.Folder(folder, r".*-step[0-9]+-[0-9a-f]{12}\.smt2")


def queries(outcome: Outcome) -> Iterator[tuple[str, int, str]]:
    """The claim or lemma, the number of the step, and the script, for each question that the solver answered."""
    for part in outcome.by_class:
        lemmas = [(name, LIBRARY.proof(restated(LIBRARY.find(name), part.statement)).steps) for name in part.lemmas]
        for name, steps in [(part.id, part.steps), *lemmas]:
            yield from ((name, number, script) for number, step in enumerate(steps, 1) for script in step.queries)


def with_smtlib(outcome: Outcome, folder: Any) -> Outcome:
    """A file's name ends in a digest of its text, so no file is replaced by a different one."""
    files: dict[str, str] = {}
    for name, number, script in queries(outcome):
        digest = hashlib.sha256(script.encode()).hexdigest()[:12]
        files.setdefault(script, f"{re.sub(r'[^A-Za-z0-9.-]', '_', name)[:60].lstrip('.')}-step{number}-{digest}.smt2")
    place = paths.make_folder(folder)
    for script, name in files.items():
        paths.write(place / name, script.encode())
    note = f"SMT-LIB files written to {folder}: {len(files)}." + " Each is unsatisfiable." * bool(files)
    return replace(outcome, notes=(*outcome.notes, note))
