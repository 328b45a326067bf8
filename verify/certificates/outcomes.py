"""The certificate behind an outcome, for `--certificate` and for reports."""

from dataclasses import replace
from typing import Any

from verify import checker
from verify.certificates.files import write_certificate
from verify.certificates.witnesses import witness_certificate
from verify.claims.claim import NOT_APPLICABLE, REFUTED
from verify.errors import InputError, option
from verify.methods.one_game.certifying import certify_for_game
from verify.verdicts.outcome import Outcome
from verify.verdicts.readings import class_label


def _certificate(outcome: Outcome) -> dict[str, Any]:
    """An InputError says why there is none."""
    if outcome.verdict == REFUTED and outcome.judgement:
        return witness_certificate(outcome.statement, outcome.judgement)
    if not outcome.holds or not outcome.statement.game:
        raise InputError("only a counterexample has one, or a bound on det J for one game")
    found = outcome.evidence.bounds or certify_for_game(outcome.statement)
    parts = found.certificates
    if not 1 <= len(parts) <= checker.MAX_PARTS:
        raise InputError(
            f"this verdict does not come from bounds on det J at one {option('eps')} and {option('delta')}"
        )
    if len(parts) == 1:
        return parts[0]
    return {"format": checker.FORMAT, "kind": "bounds", "parts": parts}


def certificate_of(outcome: Outcome) -> dict[str, Any] | None:
    """The JSON of the certificate of this outcome's counterexample, or of the bounds on det J that give its verdict."""
    try:
        return _certificate(outcome)
    except InputError:
        return None


def with_certificate(outcome: Outcome, path: Any) -> Outcome:
    """Write the certificate, and note what it holds or why there is none."""
    other = outcome.anyway if outcome.verdict == NOT_APPLICABLE else None
    try:
        certificate = _certificate(other or outcome)
    except InputError as cause:
        return replace(outcome, notes=(*outcome.notes, f"No certificate was written: {cause}."))
    write_certificate(certificate, path)
    holds = "the bounds on det J that the claim follows from"
    if certificate["kind"] in ("witness", "orbit"):
        holds = "a counterexample"
    holds += class_label((other or outcome).own_classes)
    if other:
        holds += ", without the hypotheses that fail"
    note = f"The certificate holds {holds}."
    return replace(outcome, notes=(*outcome.notes, note))
