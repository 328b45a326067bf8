"""`--drop-each`: the same claim with one hypothesis left out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from verify.claims.claim import NOT_APPLICABLE, PROVED, REFUTED
from verify.claims.statement import STANDING, Provenance, Sentence, Statement
from verify.errors import InputError
from verify.evaluation.judging import VIOLATES, judge
from verify.methods.stored_witness import without_hypothesis
from verify.verdicts.gathering import Options, weakest
from verify.verdicts.outcome import Outcome
from verify.verdicts.variations import Dropped


def _refutes(statement: Statement, witness: Mapping[str, Any]) -> bool:
    try:
        return judge(statement, witness).status == VIOLATES
    except InputError:  # it lacks a value that only the dropped hypothesis speaks of
        return False


def _optional(statement: Statement) -> list[Sentence]:
    """Each hypothesis that the file gives, and the payoff bound. The rest say what the claim is about."""
    written = {each.text: each for each in statement.hypotheses if each.origin != STANDING}
    return [*written.values(), *(each for each in statement.hypotheses if each.provenance is Provenance.PAYOFF_BOUND)]


def _as_read_by(statement: Statement, hypothesis: Sentence) -> Sentence:
    return statement.sentence(hypothesis.text, hypothesis.provenance)


def _still_stands(weaker: Statement, hypothesis: Sentence) -> bool:
    return any(each.origin == STANDING and each.formula == hypothesis.formula for each in weaker.hypotheses)


def _label(statement: Statement, hypothesis: Sentence) -> str:
    hidden = [] if hypothesis.provenance.sees_own_names else statement.hidden_names(hypothesis.formula)
    return f"{hypothesis.text}, for the built-in {' and '.join(hidden)}" if hidden else hypothesis.text


def _entry(label: str, without: Outcome) -> Dropped:
    case = without.witness or without.undefined_at
    return Dropped(label, without.verdict, case, without.assumed_instead, without.own_classes if case else ())


def with_dropped(outcome: Outcome, choices: Sequence[Statement], options: Options) -> Outcome:
    if outcome.verdict in (REFUTED, NOT_APPLICABLE):
        return replace(outcome, notes=(*outcome.notes, f"No hypothesis was dropped: the claim is {outcome.verdict}."))
    found, notes, options = [], list(outcome.notes), replace(options, as_filed=False)
    for hypothesis in _optional(choices[0]):
        label, readings = _label(choices[0], hypothesis), [_as_read_by(statement, hypothesis) for statement in choices]
        weaker = list(map(without_hypothesis, choices, readings))
        if any(map(_still_stands, weaker, readings)):
            notes.append(f"{label} was not dropped, since it is also a standing hypothesis.")
            continue
        without = weakest(weaker, options)
        whole = next(statement for statement in choices if statement.setting.kind == without.statement.setting.kind)
        if without.witness and _refutes(whole, without.witness):  # the first search missed a counterexample
            if outcome.verdict == PROVED:
                raise RuntimeError(f"the kernel accepts a proof of {outcome.id}, and the search refutes it")
            refuted = replace(whole, claim=replace(whole.claim, witness=without.witness))
            return weakest([refuted, *(other for other in choices if other is not whole)], options)
        found.append(_entry(label, without))
    return replace(outcome, dropped=tuple(found), notes=tuple(notes))
