"""The witness in a claim's file. It counts only as the judge finds it now."""

from dataclasses import replace

from verify.claims.statement import Sentence, Statement
from verify.errors import InputError
from verify.evaluation.judging import VIOLATES, Judgement, judge
from verify.evidence.records import StoredWitness


def stored_witness(statement: Statement, as_filed: bool) -> StoredWitness | None:
    """`as_filed` says that the statement is the file's own, so that a witness which does not fit it is bad input."""
    if not statement.claim.witness:
        return None
    in_general = _judged(replace(statement, game=None, fixed={}), as_filed) if statement.game else None
    return StoredWitness(_judged(statement, as_filed), in_general is not None and in_general.status == VIOLATES)


def _judged(statement: Statement, as_filed: bool) -> Judgement | None:
    claim = statement.claim
    try:
        return judge(statement, claim.witness)
    except InputError as error:
        if as_filed and len(claim.game) < 2 and not (statement.game or statement.fixed):
            raise InputError(f"the witness of {claim.id}: {error}") from None
        return None  # it belongs to another class, game, rule or parameter


def without_hypothesis(statement: Statement, hypothesis: Sentence) -> Statement:
    """The witness that the file stores for this hypothesis takes the place of the claim's own."""
    words = hypothesis.text.split()
    stored = (case for case in statement.claim.needed if str(case.get("hypothesis", "")).split() == words)
    witness = {key: value for key, value in next(stored, {}).items() if key != "hypothesis"}
    weaker = statement.without(hypothesis)
    return replace(weaker, claim=replace(weaker.claim, witness=witness))
