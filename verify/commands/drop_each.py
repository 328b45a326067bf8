"""`--drop-each`: the same claim with one hypothesis left out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from verify.claims.claim import CERTIFIED, NOT_APPLICABLE, PROVED, REFUTED
from verify.claims.statement import STANDING, Provenance, Sentence, Statement
from verify.errors import InputError
from verify.evaluation.judging import OUTSIDE, UNCLEAR, VIOLATES, judge
from verify.language import tree
from verify.language.tree import Expr
from verify.methods.stored_witness import without_hypothesis
from verify.verdicts.gathering import Options, weakest
from verify.verdicts.outcome import Outcome
from verify.verdicts.variations import Dropped


def _status(statement: Statement, witness: Mapping[str, Any]) -> str:
    try:
        return judge(statement, witness).status
    except InputError:  # it lacks a value that only the dropped hypothesis speaks of
        return UNCLEAR


def _optional(statement: Statement) -> list[Sentence]:
    """Each hypothesis that the file gives, and the payoff bound. The rest say what the claim is about."""
    written = {each.text: each for each in statement.hypotheses if each.origin != STANDING}
    return [*written.values(), *(each for each in statement.hypotheses if each.provenance is Provenance.PAYOFF_BOUND)]


def _as_read_by(statement: Statement, hypothesis: Sentence) -> Sentence:
    return statement.sentence(hypothesis.text, hypothesis.provenance)


def _parts(formula: Expr) -> set[Expr]:
    """The conjuncts, with each inequality written from the smaller side."""
    turned = {">": "<", ">=": "<="}
    return {
        tree.node(turned[part.op], *part.args[::-1]) if part.op in turned else part for part in tree.conjuncts(formula)
    }


def _unwritten(statement: Statement) -> dict[str, set[Expr]]:
    """All that is assumed though the claim does not write it: each standing hypothesis and range, with its parts."""
    reader = statement.reader({}, internal=True)
    ranges = {text: _parts(reader.read(text, True)) for text in statement.ranges}
    return ranges | {each.text: _parts(each.formula) for each in statement.hypotheses if each.origin == STANDING}


def _still_stands(weaker: Statement, hypothesis: Sentence) -> bool:
    return _parts(hypothesis.formula) <= set().union(*_unwritten(weaker).values())


def _with_remains(weaker: Statement, hypothesis: Sentence) -> Statement:
    """What still assumes a part of the hypothesis has taken its place."""
    remains = (text for text, parts in _unwritten(weaker).items() if parts & _parts(hypothesis.formula))
    return replace(weaker, assumed_instead=tuple(dict.fromkeys((*(weaker.assumed_instead or ()), *remains))))


def _label(statement: Statement, hypothesis: Sentence) -> str:
    hidden = [] if hypothesis.provenance.sees_own_names else statement.hidden_names(hypothesis.formula)
    return f"{hypothesis.text}, for the built-in {' and '.join(hidden)}" if hidden else hypothesis.text


def _entry(label: str, without: Outcome, is_broken: bool) -> Dropped:
    case = without.witness or without.undefined_at
    classes = without.own_classes if case else ()
    return Dropped(label, without.verdict, case, without.assumed_instead, classes, is_broken)


def with_dropped(outcome: Outcome, choices: Sequence[Statement], options: Options) -> Outcome:
    if outcome.verdict in (REFUTED, NOT_APPLICABLE):
        return replace(outcome, notes=(*outcome.notes, f"No hypothesis was dropped: the claim is {outcome.verdict}."))
    found, notes, options = [], list(outcome.notes), replace(options, as_filed=False)
    for hypothesis in _optional(choices[0]):
        label, readings = _label(choices[0], hypothesis), [_as_read_by(statement, hypothesis) for statement in choices]
        weaker = list(map(without_hypothesis, choices, readings))
        if any(map(_still_stands, weaker, readings)):
            notes.append(f"{label} was not dropped, since it is also a standing hypothesis or a range.")
            continue
        without = weakest(list(map(_with_remains, weaker, readings)), options)
        whole = next(statement for statement in choices if statement.setting.kind == without.statement.setting.kind)
        status = _status(whole, without.witness) if without.witness else UNCLEAR
        if without.witness and status == VIOLATES:  # the first search missed a counterexample
            if outcome.verdict == PROVED:
                raise RuntimeError(f"the kernel accepts a proof of {outcome.id}, and the search refutes it")
            refuted = replace(whole, claim=replace(whole.claim, witness=without.witness))
            return weakest([refuted, *(other for other in choices if other is not whole)], options)
        # If the whole claim is established, the witness breaks the hypothesis whatever the values that it lacks.
        found.append(_entry(label, without, status == OUTSIDE or outcome.verdict in (PROVED, CERTIFIED)))
    return replace(outcome, dropped=tuple(found), notes=tuple(notes))
