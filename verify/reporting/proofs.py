"""A proof step by step, with what checked each step, and the derivation of det J."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from verify.claims.catalogue import builtin_claim
from verify.claims.claim import Claim, Step
from verify.claims.projects import lemma
from verify.claims.statement import Statement, definitions_of
from verify.dynamics import compact
from verify.dynamics.ftrl import Ftrl
from verify.evidence.proof import CONCLUSION, CheckedStep
from verify.games.game import ONE_POPULATION
from verify.kernel.facts import facts
from verify.methods.tactics import kinds
from verify.methods.tactics.citations import restated
from verify.reporting.document import Block, Code, Display, Inline, Math, Numbered, Strong, aside, joined, say
from verify.reporting.statements import definitions, quantified
from verify.verdicts.outcome import Outcome

_ABOUT_DET = re.compile(r"(det|dh|J|X|d[0-9]+)(_plain)?")

#: (kind of step, id) -> a link to that fact or lemma.
Cite = Callable[[str, str], Inline]
Prose = Callable[[str], list[Inline]]


def is_conclusion(step: CheckedStep) -> bool:
    """The kernel adds one such step for each conclusion."""
    return step.source == Step(step.text, note=CONCLUSION)


def cited(step: Step, user: Statement) -> Statement:
    return restated(facts()[step.use] if step.by == "fact" else lemma(step.use, user.claim), user)


def _substitutions(statement: Statement, step: Step, source: Statement) -> list[Inline]:
    pairs: list[Inline | list[Inline]] = [
        f"{head} ranging over the {body}"
        if head in ("rows", "cols")
        else Math(f"{source.latex(head)} := {statement.latex(body)}")
        for head, body in step.where.items()
    ]
    return [", with ", *joined(pairs)] if pairs else []


def _step(statement: Statement, step: CheckedStep, numbers: dict[str, int], cite: Cite, prose: Prose) -> list[Block]:
    written, blocks, final = step.source, list[Block](), is_conclusion(step)
    source = cited(written, statement) if step.use else statement
    text: list[Inline] = [f"By the {'textbook fact' if step.rule == 'fact' else 'lemma'} "] if step.use else []
    text += [cite(step.rule, _name(step, statement.claim))] if step.use else [kinds.kind(step.rule).PHRASE]
    text += _substitutions(statement, written, source)
    if written.using:
        used = [str(numbers[name]) for name in written.using if name in numbers]
        text += [f", from step{'s' * (len(used) > 1)} {', '.join(used)}"] if used else []
    text += [", the conclusion follows" if step.checked else ", the conclusion should follow"] * final
    if step.formula:
        blocks += [say(*text, ":"), Display(quantified(statement, step.formula))]
        blocks += [say("where"), *definitions(statement, definitions_of(step.let))] if step.let else []
    else:
        blocks += [say(*text, ", whose hypotheses hold here:" if source.hypotheses and step.checked else ":")]
        blocks += [Display(quantified(source, conclusion.written)) for conclusion in source.conclusions]
        written_names = {part.name for conclusion in source.conclusions for part in conclusion.written.walk()}
        own = [definition for definition in source.definitions if definition.head.name in written_names]
        if own:
            blocks += [say("where, in its own notation,"), *definitions(source, own)]
    blocks += [say(*prose(step.note))] if step.note and not final else []
    if not step.checked:
        return [*blocks, say(Strong("Not checked: "), Code(step.open))]
    asked = step.questions
    solver = f"; Z3 found {asked} {'queries' if asked > 1 else 'query'} unsatisfiable" if asked else ""
    return [*blocks, aside(f"Checked by the kernel{solver}.")]


def proof_blocks(outcome: Outcome, cite: Cite, prose: Prose) -> list[Block]:
    if not outcome.proof or not outcome.steps:
        return []
    let = outcome.proof.let
    statement = outcome.statement.with_definitions(let, internal=True)
    numbers = {step.source.name: k for k, step in enumerate(outcome.steps, 1)}
    blocks: list[Block] = [say("Write"), *definitions(statement, definitions_of(let))] if let else []
    return [*blocks, Numbered([_step(statement, step, numbers, cite, prose) for step in outcome.steps])]


def distinct_proofs(outcome: Outcome) -> list[tuple[list[str], Outcome]]:
    """The classes of games that share each list of steps."""
    groups: dict[tuple[tuple[str, str, bool], ...], tuple[list[str], Outcome]] = {}
    for part in outcome.by_class:
        key = tuple((step.source.show, step.use, step.checked) for step in part.steps)
        groups.setdefault(key, ([], part))[0].append(str(part.kind))
    return [group for key, group in groups.items() if key]


def direct_lemmas(outcome: Outcome) -> list[str]:
    steps: Sequence[CheckedStep] = [step for part in outcome.by_class for step in part.steps]
    return list(dict.fromkeys(_name(step, outcome.statement.claim) for step in steps if step.rule == "lemma"))


def _name(step: CheckedStep, citing: Claim) -> str:
    """The id of the fact or built-in claim that the step cites, or the path of the user's own lemma."""
    return step.use if step.rule == "fact" or step.use in citing.cited else builtin_claim(step.use).id


@cache
def _equations(rule: Ftrl, kind: str) -> list[Display]:
    rows = (f"{left.latex} = {right.latex}" for left, right in compact.equations(rule, kind))
    return [Display(row.replace(r"\epsilon", r"\varepsilon").replace("'", r"^{\top}")) for row in rows]


def derivation(statement: Statement) -> list[Block]:
    """For a claim about det J: what `verify expand` derives from the rule, for every size."""
    kind, rule = statement.setting.kind, statement.setting.rule.ftrl
    if rule is None or not any(map(_ABOUT_DET.fullmatch, statement.names)):
        return []
    payoffs = "u = A x" if kind == ONE_POPULATION else r"u = (A y,\, B^{\top} x)"
    text: list[Inline] = [
        f"In a {kind} game the cumulative payoffs ",
        Math("p"),
        " determine the strategies, and these",
    ]
    text += [" the payoffs ", Math(payoffs), ". Differentiating the update in ", Math("p"), ", with "]
    text += [Math(r"R = \partial u / \partial p"), ", gives its Jacobian ", Math("J"), " and the expansion "]
    text += [Math(r"\det J = 1 + d_1 \varepsilon + d_2 \varepsilon^2 + \cdots"), "."]
    text += [" These hold from the second update on."] * (rule.first != rule.settled)
    equations = _equations(rule, kind)
    if any("w_{ST}" in display.latex for display in equations):
        sets: list[Inline] = [
            " In the closed form, ",
            Math("A_{ST}"),
            " has the rows in ",
            Math("S"),
            " and the columns in ",
        ]
        text += [*sets, Math("T"), ", the sets are not empty, and a vector's subscript ", Math("S")]
        text += [" stands for the product of its entries over ", Math("S"), "."]
    return [say(*text), *equations]
