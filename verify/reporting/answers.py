"""The one box that opens a page: the verdict and, for a given game, whether the claim applies and up to which step."""

from collections.abc import Mapping
from fractions import Fraction

from verify.claims.claim import CERTIFIED, NOT_APPLICABLE, PROVED, REFUTED, TESTED, UNDECIDED
from verify.claims.statement import Statement
from verify.evidence.records import HypothesisStatus
from verify.evidence.scope import classes_text, instead_text
from verify.exposition.statements import sentence_math
from verify.exposition.typesetting import assignment, quantity, typeset
from verify.language.tree import Expr
from verify.methods.one_game.rescaling import payoff_bounds
from verify.reporting.site import verdict_line
from verify.reporting.step_limits import EPS, StepLimits, is_closed_to_every_step, spelt_out, step_limits
from verify.results.blocks import (
    Block,
    Code,
    Fields,
    Inline,
    Strong,
    Text,
    VerdictBox,
    joined,
    listed,
    say,
    sentence,
)
from verify.verdicts.outcome import Outcome
from verify.verdicts.readings import as_shown

PROMISES = {
    PROVED: "It holds on the whole scope. Every step was machine-checked or is a listed textbook fact.",
    CERTIFIED: "Exact arithmetic decided all that was asked, which is the stated scope.",
    TESTED: "The search for a counterexample failed. This is evidence, not proof.",
    REFUTED: "A witness meets every hypothesis and breaks a conclusion.",
    NOT_APPLICABLE: "A hypothesis fails, so the claim says nothing here.",
    UNDECIDED: "It was neither established nor refuted.",
}


def _known(outcome: Outcome) -> dict[str, Fraction]:
    """The values of the game that was checked, which may be the rescaled one."""
    values = outcome.evidence.given.quantities
    return {name: Fraction(value) for name, value in values.items() if isinstance(value, int | Fraction)}


def _comparisons(statement: Statement, limits: StepLimits) -> list[Inline]:
    return listed(typeset(statement, part) for part in limits.comparisons) if limits.comparisons else []


def _wherever(outcome: Outcome, limits: StepLimits, page: Outcome) -> list[Inline]:
    """The hypotheses on the step that are not spelt out."""
    if not limits.others:
        return []
    statuses = [status for status in outcome.hypotheses if status.sentence in limits.others]
    labels: list[Inline] = [_number(status, page) or Code(status.text) for status in statuses]
    verb = " hold" if labels[1:] else " holds"
    game = " for the rescaled game and step" if outcome.evidence.asked.rescaling else ""
    return [", wherever ", *listed(labels), verb + game]


def _steps(outcome: Outcome, page: Outcome) -> list[Inline]:
    statement = outcome.statement
    if not statement.has_step:
        return []
    limits = step_limits(statement, statement.hypotheses)
    comparisons, wherever = _comparisons(statement, limits), _wherever(outcome, limits, page)
    if "eps" in outcome.quantities and not statement.claim.small_step:
        at: list[Inline] = [", at the step ", assignment(statement, "eps", outcome.quantities["eps"])]
        if comparisons:
            at += [". The hypotheses allow every step with ", *comparisons]
        return [*at, *wherever]
    steps = ", for all small enough steps" if statement.claim.small_step else ", for every step"
    if comparisons:
        return [steps, " with ", *comparisons, *wherever]
    return wherever if wherever and not statement.claim.small_step else [steps, *wherever]


def _values_in(statement: Statement, written: Expr, values: Mapping[str, Fraction]) -> list[list[Inline]]:
    """The values that decide a hypothesis, each with its meaning. A 0 that closes every step is the whole story."""
    names = list(dict.fromkeys(part.name for part in written.walk() if part.op == "name" and part.name in values))
    zeros = [name for name in names if values[name] == 0]
    found: list[list[Inline]] = []
    for name in zeros if zeros and EPS in written.walk() else names:
        known = None if name in statement.own else quantity(statement, name)
        meaning = [f" ({known.entry.about})"] if known and known.entry.about and (zeros or len(names) == 1) else []
        found.append([assignment(statement, name, values[name]), *meaning])
    return found


def _number(status: HypothesisStatus, page: Outcome) -> str:
    """The label that the page gives a hypothesis of one reading; empty if the page does not list it."""
    shown = list(map(as_shown, page.hypotheses))
    return f"(H{1 + shown.index(as_shown(status))})" if as_shown(status) in shown else ""


def _failure(outcome: Outcome, status: HypothesisStatus, page: Outcome) -> list[Inline]:
    statement, values = outcome.statement, _known(outcome)
    hypothesis = status.sentence
    if hypothesis not in statement.hypotheses:
        return [f"It needs that {status.text}, and {status.note}."]
    number = _number(status, page)
    text: list[Inline] = [f"It needs {number}, " if number else "It needs ", sentence_math(statement, hypothesis), ", "]
    written = spelt_out(statement, hypothesis)
    deciding = _values_in(statement, written, values)
    if not deciding:
        note: list[Inline] = [": ", Code(status.note)] if status.note else []
        return [*text, "which fails", *note, "."]
    text += ["and here ", *listed(deciding)]
    return [*text, ", so no step is allowed." if step_limits(statement, (hypothesis,)).allows_none else "."]


def _limits_of_another_step(outcome: Outcome) -> StepLimits | None:
    """If a step was given, and all that fails is spelt out and might be met by another."""
    statement = outcome.statement
    failed = tuple(status.sentence for status in outcome.hypotheses if status.holds is False)
    if "eps" not in statement.fixed or not failed or is_closed_to_every_step(statement):
        return None
    for limits in (step_limits(statement, (hypothesis,)) for hypothesis in failed):
        if limits.others or not limits.comparisons or limits.allows_none:
            return None
    return step_limits(statement, statement.hypotheses)


def _failures(outcome: Outcome, page: Outcome) -> list[Inline]:
    """The bound on payoffs comes last, since it is a matter of units."""
    statement = outcome.statement
    failed = [status for status in outcome.hypotheses if status.holds is False]
    failed.sort(key=lambda status: status.sentence in payoff_bounds(statement))
    reasons = [_failure(outcome, status, page) for status in failed]
    return joined(reasons, " ") or [sentence(outcome.reason)]


def applicability(outcome: Outcome) -> list[Inline]:
    """For a given game. Its readings may differ in whether the claim applies, and at which steps."""
    decisive = outcome.rescaled or outcome
    answers: list[list[Inline]] = []
    for answer, classes in decisive.labelled(lambda part: [_applicability(part, decisive)]):
        if decisive.verdict == REFUTED:
            classes = decisive.own_classes
        answers.append([f"As it reads {classes_text(classes)}: ", *answer] if classes else answer)
    if decisive.statement.has_offset:
        answers.append(["It is a constant-sum game. The hypotheses, symbols and values shown are those of (A, -A)."])
    return joined(answers, " ")


def _applicability(decisive: Outcome, page: Outcome) -> list[Inline]:
    rescaling = decisive.evidence.asked.rescaling
    if decisive.verdict == NOT_APPLICABLE:
        units = [f" With {rescaling}:"] if rescaling else []
        if limits := _limits_of_another_step(decisive):
            needed = _comparisons(decisive.statement, limits)
            return [Strong("It does not apply at this step."), " For this game the step must have ", *needed, "."]
        given = " with the given values" * bool(decisive.statement.fixed)
        return [Strong(f"It does not apply to this game{given}."), *units, " ", *_failures(decisive, page)]
    undecided = [_number(status, page) or status.text for status in decisive.hypotheses if status.holds is None]
    if decisive.verdict == REFUTED:
        game = "The rescaled game" if rescaling else "This game"
        text: list[Inline] = [Strong(f"{game} meets the hypotheses, and the claim is false for it")]
    elif undecided and not decisive.case_known:
        text = [Strong("Whether it applies to this game was not decided"), ": that rests on ", *listed(undecided)]
    else:
        text = [Strong("It applies to this game" + " after rescaling" * bool(rescaling)), *_steps(decisive, page)]
    return [*text, "."]


def is_for_one_game(outcome: Outcome) -> bool:
    return bool(outcome.statement.game or outcome.evidence.given.other_class)


def _rescaling(outcome: Outcome) -> str:
    asked = outcome.evidence.asked
    if not asked.rescaling or outcome.verdict == NOT_APPLICABLE:
        return ""
    steps = "; the steps here are for the game as given" if asked.scales_step else ""
    return f" The payoffs are beyond its bound as they stand. It was checked with {asked.rescaling}{steps}."


def _rows(outcome: Outcome) -> list[tuple[Text, Text]]:
    decisive = outcome.rescaled or outcome
    rows: list[tuple[Text, Text]] = [(["Scope"], [sentence(decisive.cases_covered)])]
    is_explained = decisive.verdict == REFUTED or (decisive.verdict == NOT_APPLICABLE and is_for_one_game(outcome))
    if decisive.reason and not is_explained:
        rows.append((["Reason"], [sentence(decisive.labelled_reason)]))
    if len(set(decisive.classes.values())) > 1:
        rows.append((["By class"], joined([f"{part.kind}: ", *verdict_line(part)] for part in decisive.parts)))
    if outcome.expected not in (None, outcome.verdict):
        rows.append((["Unexpected"], [f"Its file expects the verdict {outcome.expected}."]))
    if outcome.rescaled:
        rows.append((["Not rescaled"], [f"The verdict on the payoffs as they stand is {outcome.verdict}."]))
    if outcome.anyway:
        start = "For the payoffs as they stand, and without" if outcome.rescaled else "Without"
        without = f"{start} the hypotheses that fail{instead_text(outcome.anyway.assumed_instead)}"
        rows.append((["Regardless"], [f"{without}, it is {outcome.anyway.verdict_line}."]))
    return rows + [(["Note"], [note]) for note in outcome.notes]


def verdict_box(outcome: Outcome) -> VerdictBox:
    decisive = outcome.rescaled or outcome
    blocks: list[Block] = [say(*applicability(outcome), _rescaling(decisive))] if is_for_one_game(outcome) else []
    which = ["For the rescaled game: "] if outcome.rescaled else []
    blocks.append(say(*which, *verdict_line(decisive), ". " if decisive.caveat else " ", PROMISES[decisive.verdict]))
    return VerdictBox(decisive.verdict, [*blocks, Fields(_rows(outcome))])
