"""`--drop-each`: the same claim with one hypothesis left out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from verify.claims.claim import NOT_APPLICABLE, PROVED, REFUTED
from verify.claims.statement import STANDING, Statement
from verify.errors import InputError
from verify.evaluation.judging import VIOLATES, judge
from verify.methods.one_game.rescaling import payoff_bounds
from verify.methods.stored_witness import without_hypothesis
from verify.verdicts.gathering import Options, examine, weakest
from verify.verdicts.outcome import Outcome
from verify.verdicts.variations import Dropped


def _refutes(statement: Statement, witness: Mapping[str, Any]) -> bool:
    try:
        return judge(statement, witness).status == VIOLATES
    except InputError:  # it lacks a value that only the dropped hypothesis speaks of
        return False


def with_dropped(outcome: Outcome, choices: Sequence[Statement], options: Options) -> Outcome:
    """Drops each hypothesis that the file gives, and the payoff bound. The rest say what the names mean."""
    if outcome.verdict in (REFUTED, NOT_APPLICABLE):
        return replace(outcome, notes=(*outcome.notes, f"No hypothesis was dropped: the claim is {outcome.verdict}."))
    optional = [h for h in choices[0].hypotheses if h.origin != STANDING or h.text in payoff_bounds(choices[0])]
    found, notes, options = [], list(outcome.notes), replace(options, as_filed=False)
    for hypothesis in {(each.text, each.formula): each for each in optional}.values():
        text, is_standing = hypothesis.text, hypothesis.origin == STANDING
        weaker = [without_hypothesis(statement, text, is_standing) for statement in choices]
        standing = (each.formula for statement in weaker for each in statement.hypotheses if each.origin == STANDING)
        if hypothesis.formula in standing:
            notes.append(f"{text} was not dropped, since it is also a standing hypothesis.")
            continue
        without = weakest(weaker, options)
        whole = next(statement for statement in choices if statement.setting.kind == without.statement.setting.kind)
        if without.witness and _refutes(whole, without.witness):  # the first search missed a counterexample
            if outcome.verdict == PROVED:
                raise RuntimeError(f"the kernel accepts a proof of {outcome.id}, and the search refutes it")
            refuted = examine(replace(whole, claim=replace(whole.claim, witness=without.witness)), options)
            return replace(refuted, scale=outcome.scale)
        needed = {REFUTED: True, PROVED: False}.get(without.verdict)
        has_twin = any(each.text == text and each.formula != hypothesis.formula for each in optional)
        label = f"{text}, the bound on the payoffs" if has_twin and is_standing else text
        found.append(Dropped(label, needed, without.verdict, without.witness or without.undefined_at))
    return replace(outcome, dropped=tuple(found), notes=tuple(notes))
