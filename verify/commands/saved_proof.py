"""`--save-proof`: the claim with the steps that were found, as a claim file."""

import os
import re
from dataclasses import replace
from decimal import Decimal
from itertools import count
from pathlib import Path
from typing import Any

import tomli

from verify import paths
from verify.claims.claim import PROVED, Claim, Step
from verify.claims.files import MAX_BYTES, from_table, to_toml_with_proof
from verify.claims.statement import Statement, statements
from verify.errors import InputError
from verify.evidence.proof import CONCLUSION, Proof
from verify.methods.proofs import written_proof
from verify.verdicts.outcome import Outcome


def with_saved_proof(outcome: Outcome, path: Any) -> Outcome:
    """The file is read again and checked before it is written."""
    if not all(part.verdict == PROVED and part.proof for part in outcome.by_class):
        return replace(outcome, notes=(*outcome.notes, "There is no complete proof, so none was saved."))
    claim = _with_steps(outcome, Path(os.path.expanduser(path)).absolute().parent)
    text = to_toml_with_proof(claim)
    if fault := _fault(text, claim):
        return replace(outcome, notes=(*outcome.notes, f"The proof was not saved, since as a file {fault}."))
    paths.write(path, text.encode())
    return replace(outcome, notes=(*outcome.notes, f"The proof is saved in {path}."))


def _fault(text: str, claim: Claim) -> str:
    if len(text) > MAX_BYTES:
        return "it would be too long"
    try:
        again = replace(from_table(tomli.loads(text, parse_float=Decimal), claim.id), cited=claim.cited)
        attempts = [written_proof(statement, as_filed=True) for statement in statements(again)]
    except InputError as error:
        return f"it could not be read: {error}"
    return "" if all(own and own.proof and own.proof.complete for own in attempts) else "it would have an open step"


def _with_steps(outcome: Outcome, folder: Path) -> Claim:
    """Values that were given or found become hypotheses, and a lemma's path starts from the new folder."""
    statement = outcome.statement
    claim, let = statement.claim, dict[str, str]()
    values = statement.with_values_assumed().hypotheses[len(statement.hypotheses) :]
    moved = {name: Path(os.path.relpath(lemma.file or name, folder)).as_posix() for name, lemma in claim.cited.items()}
    by_class = {}
    for part in outcome.by_class:
        assert part.proof
        own = _steps(part.proof, part.statement, let)
        by_class[part.statement.setting.kind] = [replace(step, use=moved.get(step.use, step.use)) for step in own]
    steps = next(iter(by_class.values()))
    if any(own != steps for own in by_class.values()):
        steps = [replace(step, game=(kind,)) for kind, own in by_class.items() for step in own]
    return replace(
        claim.for_classes(by_class),
        assume=(*claim.assume, *(sentence.text for sentence in values)),
        let=let,
        steps=tuple(steps),
        cited={moved[name]: lemma for name, lemma in claim.cited.items()},
    )


def _steps(proof: Proof, statement: Statement, let: dict[str, str]) -> list[Step]:
    """Adds their abbreviations to `let`, under other names where those are taken."""
    let |= proof.let
    written = [step for step in proof.steps if step.note != CONCLUSION]
    found = []
    for step in written or proof.steps:  # a claim with no step at all would be left to the search
        taken = {head.partition("[")[0] for head in let} | statement.own.keys()
        unused = (name for number in count(1) if (name := f"T{number}") not in taken)
        names = {head.partition("[")[0]: next(unused) for head in step.let}
        let |= {_renamed(head, names): _renamed(body, names) for head, body in step.let.items()}
        note = step.note if written else ""
        found.append(replace(step.source, show=_renamed(step.source.show, names), note=note, game=()))
    return found


def _renamed(text: str, names: dict[str, str]) -> str:
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)
