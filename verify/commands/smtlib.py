"""The arithmetic under a proof as SMT-LIB files, so that any other solver can confirm it."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from verify import paths
from verify.evidence.proof import Proof
from verify.kernel.proofs import inferences, replayed_scripts
from verify.kernel.theorems import Theorem
from verify.verdicts.outcome import Outcome


def smtlib_folder(folder: Any) -> paths.Folder:
    """For `check_paths`."""
    return paths.Folder(folder, r".*-step[0-9]+-[0-9a-f]{12}\.smt2")


def queries(outcome: Outcome) -> Iterator[tuple[str, int, str]]:
    """The claim or lemma, the number of the step, and the script, for each question on which the proof rests."""
    for part in outcome.by_class:
        if part.proof and part.proof.theorem:
            # A lemma's tree lies within that of any proof which cites it, so the smaller one names a question.
            proofs = sorted(part.proof.cited, key=lambda named: len(named[1].lemmas))
            places = _places([*proofs, (part.id, part.proof)])
            for theorem, script in replayed_scripts(part.proof.theorem):
                yield *places[theorem], script


def _places(proofs: list[tuple[str, Proof]]) -> dict[Theorem, tuple[str, int]]:
    """The first step that rests on each theorem. That a conclusion has a value belongs to the last step."""
    places: dict[Theorem, tuple[str, int]] = {}
    for name, proof in proofs:
        for number, theorem in enumerate(filter(None, [*proof.step_theorems, proof.theorem]), 1):
            for under in inferences(theorem):
                places.setdefault(under, (name, min(number, len(proof.steps))))
    return places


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
