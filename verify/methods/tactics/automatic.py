"""Looks for a proof of a claim that has none. It only proposes steps, which are checked like any others."""

from dataclasses import replace

from verify.algebra.effort import attempt
from verify.claims.elaboration import START
from verify.claims.statement import SCALAR, Sentence, Statement
from verify.evidence.proof import Proof
from verify.language import tree
from verify.language.parser import parse
from verify.language.tree import OVER_ALL_ROUNDS, Expr, node
from verify.methods.tactics import suggestions
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.offers import DEEP, SHALLOW, OfferSearch, completed, sentence_of
from verify.methods.tactics.steps import ReadStep, proposed
from verify.methods.tactics.strategies import analysis, strategies
from verify.methods.tactics.uses import Use, uses

#: In the search for a contradiction, what always holds is written out for this many rounds.
UNROLLED = (4, 32)

#: The share of the work that is left which one strategy may take, so that the later ones get their turn.
SHARE = 0.85

ABSURD = Sentence("0 == 1", node("==", tree.ZERO, tree.ONE))


def find_proof(statement: Statement) -> Proof | None:
    """A complete proof from the built-in claims, with the fixed parameters as further hypotheses."""
    statement = _with_fixed(statement)
    for similar in suggestions.similar_claims(statement):
        defined = {head: body for head, body in similar.define.items() if parse(head).name not in statement.own}
        with_names = replace(statement, claim=replace(statement.claim, let={**defined, **similar.let}))
        if proof := completed(with_names, similar.steps):
            return proof
    if proof := _with_uses(statement):
        return proof
    steps = _for_claim(statement)
    return None if steps is None else completed(statement, steps)


def _for_claim(statement: Statement) -> list[ReadStep] | None:
    return _for_small_steps(statement) if statement.claim.small_step else _for_conclusions(statement)


def _with_uses(statement: Statement) -> Proof | None:
    """The lemmas under `use` count as further hypotheses in the search. Those that the proof does without then go."""
    offered = uses(statement)
    assumed = (*statement.hypotheses, *(sentence_of(use.formula) for use in offered))
    found = _for_claim(replace(statement, hypotheses=assumed)) if offered else None
    if found is None:
        return None

    def proof_from(chosen: list[Use]) -> Proof | None:
        names = [use.steps[-1].written.name for use in chosen]
        steps = [step for use in chosen for step in use.steps]
        for step in found:
            using = step.written.using
            steps.append(step if using is None else step.named(step.written.name, [*using, *names]))
        return completed(statement, steps)

    proof = proof_from(offered)
    for use in offered[::-1] if proof else ():
        fewer = [other for other in offered if other is not use]
        if shorter := proof_from(fewer):
            offered, proof = fewer, shorter
    return proof


def found_false(statement: Statement) -> Sentence | None:
    """A conclusion whose negation the solver can satisfy, if the statement is one that it sees with nothing hidden."""
    statement = _with_fixed(statement)
    return next((own for own in statement.conclusions if _is_false(statement, own, patiently=True)), None)


def _is_false(statement: Statement, conclusion: Sentence, patiently: bool) -> bool:
    if all(_is_plain(statement, sentence.formula) for sentence in (*statement.hypotheses, conclusion)):
        search = OfferSearch(statement, conclusion, "")
        with attempt():
            return not search.follows_directly(patiently) and not search.gave_up
    return False


def is_plain(statement: Statement) -> bool:
    """Whether the solver sees all of it, and so is quick to notice if it is false."""
    return all(_is_plain(statement, formula) for formula in statement.formulas)


def _is_plain(statement: Statement, formula: Expr) -> bool:
    """Whether it is arithmetic on single numbers that the claim declares, and that vary with nothing."""
    if statement.kind != SCALAR or statement.vocabulary.varies(formula) & {"point", "time"}:
        return False
    for part in formula.walk():
        is_builtin = part.op == "name" and not part.name.startswith(".")
        is_function = part.op == "call" and not part.is_call("abs", "min", "max")
        is_root = part.op == "^" and part.args[1].value.denominator > 1
        if part.indices or is_builtin or is_function or is_root:
            return False
    return True


def _for_conclusions(statement: Statement) -> list[ReadStep] | None:
    steps: list[ReadStep] = []
    for conclusion in statement.conclusions:
        found = _for_conclusion(statement, conclusion, f"{len(steps)}.")
        if found is None:
            return None
        steps += found
    return steps


def _for_conclusion(statement: Statement, conclusion: Sentence, prefix: str) -> list[ReadStep] | None:
    if _is_false(statement, conclusion, patiently=False):
        return None
    for strategy in strategies(statement):
        with attempt(SHARE):
            if (found := strategy.steps(statement, conclusion, prefix)) is not None:
                return found
    return None


def _for_small_steps(statement: Statement) -> list[ReadStep] | None:
    """Those of the usual limits on a small step that the kernel accepts, and a proof for every step below them."""

    def is_positive(term: Expr) -> bool:
        return OfferSearch(statement, sentence_of(node(">", term, tree.ZERO)), "").follows_directly()

    formulas = [node("<=", tree.name("eps"), bound) for bound in suggestions.step_limits(statement, is_positive)]
    limits = [proposed(statement, formula, "small", name=f"small {k}", using=()) for k, formula in enumerate(formulas)]
    limits = [limit for limit in limits if completed(replace(statement, conclusions=()), [limit])]
    assumed = (*statement.hypotheses, *(sentence_of(limit.show) for limit in limits if limit.show))
    below = replace(statement, claim=replace(statement.claim, small_step=False), hypotheses=assumed)
    if (steps := _for_conclusions(below)) is None:
        return None
    names = [limit.written.name for limit in limits]
    for step in steps:
        using = step.written.using
        limits.append(step if using is None else step.named(step.written.name, [*using, *names]))
    return limits


def contradiction(statement: Statement, with_steps: bool = False) -> Proof | None:
    """A proof that the hypotheses cannot all hold. `with_steps` also tries the claim's own steps."""
    claim, statement = statement.claim, replace(_with_fixed(statement), conclusions=(ABSURD,))
    steps = None
    with attempt():
        steps = _unrolled(statement) or OfferSearch(statement, ABSURD, "").steps()
        if steps is None and any(map(_has_function, statement.hypotheses)):
            steps = analysis.steps(statement, ABSURD, "")
    if steps is None and with_steps and claim.steps:
        return completed(replace(statement, claim=claim), claim.steps)
    return None if steps is None else completed(statement, steps)


def _has_function(sentence: Sentence) -> bool:
    return any(part.is_call("exp", "log", "power") for part in sentence.formula.walk())


def _unrolled(statement: Statement) -> list[ReadStep] | None:
    """A contradiction within the first rounds."""
    parts = [part for sentence in statement.hypotheses for part in sentence.formula.walk()]
    for count in UNROLLED if any(part.is_call(*OVER_ALL_ROUNDS) for part in parts) else ():
        context = Context(statement)
        context.rounds = tuple(START.shifted(ahead=round_) for round_ in range(count))
        context.effort = DEEP if count == UNROLLED[0] else SHALLOW
        try:
            context.prove(ABSURD.formula)
        except Open:
            continue
        step = proposed(statement, ABSURD.formula, note=f"From the hypotheses in the first {count} rounds.")
        return [replace(step, rounds=context.rounds)]
    return None


def _with_fixed(statement: Statement) -> Statement:
    return replace(statement.with_values_assumed(), claim=replace(statement.claim, let={}, steps=()))
