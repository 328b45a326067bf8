"""The one box that opens a page: the verdict and, for a given game, whether the claim applies and up to which step."""

from collections.abc import Mapping
from fractions import Fraction

from verify.claims.claim import CERTIFIED, NOT_APPLICABLE, PROVED, REFUTED, TESTED, UNDECIDED, Definition
from verify.claims.statement import Sentence, Statement
from verify.evidence.records import HypothesisStatus
from verify.evidence.scope import classes_text, instead_text
from verify.exposition.rewriting import substituted, worked_out
from verify.exposition.statements import sentence_math
from verify.exposition.typesetting import assignment, quantity, typeset
from verify.language import tree
from verify.language.tree import Expr
from verify.methods.one_game.rescaling import payoff_bounds
from verify.reporting.site import verdict_line
from verify.results.blocks import (
    Block,
    Code,
    Fields,
    Inline,
    Math,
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
_EPS = tree.name("eps")


def _spelt_out(statement: Statement, written: Expr) -> Expr:
    """Without the claim's own abbreviations."""
    longer = substituted(written, statement.definitions)
    return written if longer == written else _spelt_out(statement, longer)


def _known(outcome: Outcome) -> dict[str, Fraction]:
    """The values of the game that was checked, which may be the rescaled one."""
    values = outcome.evidence.given.quantities
    return {name: Fraction(value) for name, value in values.items() if isinstance(value, int | Fraction)}


def _on_the_step(outcome: Outcome) -> list[Expr]:
    """The hypotheses on the step, with the game's values put in and in the units of the game as given."""
    statement, scale = outcome.statement, tree.num(outcome.scale or 1)
    values = {name: value for name, value in _known(outcome).items() if name != "eps"}
    found = []
    for hypothesis in statement.hypotheses:
        varies = statement.vocabulary.varies(hypothesis.formula)
        parts = tree.conjuncts(_spelt_out(statement, hypothesis.written)) if "eps" in varies else []
        for part in parts:
            if part.op in ("<", "<=") and part.args[0] == _EPS and _EPS not in part.args[1].walk():
                limits = part.args[1].args if part.args[1].is_call("min") else part.args[1:]
                found += [tree.node(part.op, _EPS, tree.node("/", limit, scale)) for limit in limits]
            elif _EPS in part.walk():
                found.append(substituted(part, [Definition(_EPS, tree.product(scale, _EPS))]))
            elif not varies & {"time", "point"}:  # such as that the update is injective
                found.append(part)
    there = (worked_out(part, values) for part in found)
    return [part for part in there if any(inner.op == "name" for inner in part.walk())]


def _limits(outcome: Outcome) -> list[Math]:
    """Of several numbers that bound the step from above, only the least is given."""
    bounds, others = list[Expr](), list[Expr]()
    for part in _on_the_step(outcome):
        small, large = part.args if part.op in ("<", "<=") else (tree.ZERO, part)
        factor = worked_out(small, {"eps": Fraction(1)})
        if tree.factors(small).count(_EPS) == 1 and tree.factors(small)[:-1] in ([], [factor]) and factor.value > 0:
            part = worked_out(tree.node(part.op, _EPS, tree.node("/", large, factor)), {})
        is_bound = part.op in ("<", "<=") and part.args[0] == _EPS and part.args[1].op == "num"
        (bounds if is_bound else others).append(part)
    least = sorted(bounds, key=lambda bound: (bound.args[1].value, bound.op == "<="))[:1]
    return [typeset(outcome.statement, part) for part in (*least, *others)]


def _steps(outcome: Outcome) -> list[Inline]:
    statement = outcome.statement
    if statement.claim.small_step:
        return [", for all small enough steps"]
    if not any("eps" in statement.vocabulary.varies(formula) for formula in statement.formulas):
        return []
    limits = _limits(outcome)
    if "eps" in outcome.quantities:
        allowed: list[Inline] = [". The hypotheses allow every step with ", *listed(limits)] if limits else []
        return [", at the step ", assignment(statement, "eps", outcome.quantities["eps"]), *allowed]
    return [", for every step with ", *listed(limits)] if limits else [", for every step"]


def _values_in(statement: Statement, written: Expr, values: Mapping[str, Fraction]) -> list[list[Inline]]:
    """The values that decide a hypothesis, each with its meaning. A 0 that closes every step is the whole story."""
    names = list(dict.fromkeys(part.name for part in written.walk() if part.op == "name" and part.name in values))
    zeros = [name for name in names if values[name] == 0]
    found: list[list[Inline]] = []
    for name in zeros if zeros and _EPS in written.walk() else names:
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
    written = _spelt_out(statement, hypothesis.written)
    deciding = _values_in(statement, written, values)
    if not deciding:
        note: list[Inline] = [": ", Code(status.note)] if status.note else []
        return [*text, "which fails", *note, "."]
    text += ["and here ", *listed(deciding)]
    limit = _step_limit(outcome, hypothesis)
    return [*text, ", so no step is allowed." if limit is not None and limit <= 0 else "."]


def _step_limit(outcome: Outcome, hypothesis: Sentence) -> Fraction | None:
    """For a hypothesis that bounds the step from above by a number."""
    values = {name: value for name, value in _known(outcome).items() if name != "eps"}
    there = worked_out(_spelt_out(outcome.statement, hypothesis.written), values)
    if there.op not in ("<", "<=") or there.args[0] != _EPS:
        return None
    limits = there.args[1].args if there.args[1].is_call("min") else there.args[1:]
    return min((limit.value for limit in limits if limit.op == "num"), default=None)


def _only_the_step_fails(outcome: Outcome) -> bool:
    """Whether a step was given, and another might meet every hypothesis that fails."""
    statement, failed = outcome.statement, {status.sentence for status in outcome.hypotheses if status.holds is False}
    limiting = [h for h in statement.hypotheses if h in failed and "eps" in statement.vocabulary.varies(h.formula)]
    limits = (_step_limit(outcome, hypothesis) for hypothesis in limiting)
    is_open = all(limit is None or limit > 0 for limit in limits)
    return "eps" in statement.fixed and len(limiting) == len(failed) > 0 and is_open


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
    return joined(answers, " ")


def _applicability(decisive: Outcome, page: Outcome) -> list[Inline]:
    scale = decisive.scale or 1
    if decisive.verdict == NOT_APPLICABLE:
        units = [f" With the payoffs divided by {scale}:"] if scale != 1 else []
        if _only_the_step_fails(decisive) and (limits := _limits(decisive)):
            return [
                Strong("It does not apply at this step."),
                " For this game the step must have ",
                *listed(limits),
                ".",
            ]
        given = " with the given values" * bool(decisive.statement.fixed)
        return [Strong(f"It does not apply to this game{given}."), *units, " ", *_failures(decisive, page)]
    undecided = [_number(status, page) or status.text for status in decisive.hypotheses if status.holds is None]
    if decisive.verdict == REFUTED:
        text: list[Inline] = [Strong("This game meets the hypotheses, and the claim is false for it")]
    elif undecided and not decisive.case_known:
        text = [Strong("Whether it applies to this game was not decided"), ": that rests on ", *listed(undecided)]
    else:
        text = [Strong("It applies to this game" + " after rescaling" * (scale != 1)), *_steps(decisive)]
    return [*text, "."]


def is_for_one_game(outcome: Outcome) -> bool:
    return bool(outcome.statement.game or outcome.evidence.given.other_class)


def _rescaling(outcome: Outcome) -> str:
    if outcome.scale in (None, 1) or outcome.verdict == NOT_APPLICABLE:
        return ""
    return (
        f" The payoffs are beyond its bound as they stand. Dividing them by {outcome.scale} and multiplying the step "
        f"by {outcome.scale} gives the same dynamics; the steps here are for the game as given."
    )


def _rows(outcome: Outcome) -> list[tuple[Text, Text]]:
    decisive = outcome.rescaled or outcome
    rows: list[tuple[Text, Text]] = [(["Scope"], [sentence(decisive.scope.partition(". The quantities")[0])])]
    is_explained = decisive.verdict == REFUTED or (decisive.verdict == NOT_APPLICABLE and is_for_one_game(outcome))
    if decisive.reason and not is_explained:
        rows.append((["Reason"], [sentence(decisive.labelled_reason)]))
    if len(set(decisive.classes.values())) > 1:
        rows.append((["By class"], joined([f"{part.kind}: ", *verdict_line(part)] for part in decisive.parts)))
    if outcome.expected not in (None, outcome.verdict):
        rows.append((["Unexpected"], [f"Its file expects the verdict {outcome.expected}."]))
    if outcome.rescaled:
        rows.append((["Not rescaled"], [f"The verdict on the payoffs as they stand is {outcome.verdict}."]))
    elif outcome.anyway:
        without = f"Without the hypotheses that fail{instead_text(outcome.anyway.assumed_instead)}"
        rows.append((["Regardless"], [f"{without}, it is {outcome.anyway.verdict_line}."]))
    return rows + [(["Note"], [note]) for note in outcome.notes]


def verdict_box(outcome: Outcome) -> VerdictBox:
    decisive = outcome.rescaled or outcome
    blocks: list[Block] = [say(*applicability(outcome), _rescaling(decisive))] if is_for_one_game(outcome) else []
    which = ["For the rescaled game: "] if outcome.rescaled else []
    blocks.append(say(*which, *verdict_line(decisive), ". " if decisive.caveat else " ", PROMISES[decisive.verdict]))
    return VerdictBox(decisive.verdict, [*blocks, Fields(_rows(outcome))])
