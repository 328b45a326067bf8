"""The two ways to a proof: the steps in the claim's file, and the search for steps.

Both are tactics, which are not trusted. What they return counts only if its theorem is the statement that was asked.
"""

from contextlib import suppress
from dataclasses import replace

from verify.algebra.effort import SECOND, allowance, left, scale, spend, uncounted
from verify.claims.projects import lemmas_under
from verify.claims.statement import Statement
from verify.errors import InputError, own_work
from verify.evidence.proof import Proof
from verify.evidence.records import ProofAttempt
from verify.evidence.scope import Scope
from verify.kernel.proofs import establishes, facts_under
from verify.methods.tactics.analysis.prover import forget_goals
from verify.methods.tactics.automatic import find_proof, found_false, is_plain
from verify.methods.tactics.checking import LIBRARY, Searched, checked_in_full
from verify.methods.tactics.citations import restated

#: The most work for a proof of one claim or lemma, and what the search has however much its open steps have taken.
PROOF, LEAST_PROOF = 5 * SECOND, 1 * SECOND


def confirmed(proof: Proof, statement: Statement) -> Proof:
    """With the kernel's own word on whether it is complete, and on the facts under it."""
    if not proof.complete or proof.theorem is None or not establishes(proof.theorem, statement):
        return replace(proof, complete=False)
    return replace(proof, facts=tuple(dict.fromkeys([*proof.facts, *facts_under(proof.theorem)])))


def _charge(work: float) -> None:
    """For an attempt that was not counted as it went, and has failed. One that succeeds takes nothing from the rest."""
    spend(min(work, left()))


def _prove_own_lemmas(statement: Statement) -> None:
    """A user's lemma needs steps no more than a claim does. What is wrong with one is reported where it is cited."""
    for claim in lemmas_under(statement.claim):
        with suppress(InputError):
            source = restated(claim, statement)
            if all(step.by != "prose" for step in claim.steps) and not (claim.steps and LIBRARY.proof(source).complete):
                if (claim, source.setting) not in LIBRARY.found:
                    LIBRARY.found[claim, source.setting] = _searched(source)
                if (searched := LIBRARY.found[claim, source.setting]).proof is None:
                    _charge(searched.work)


def _searched(lemma: Statement) -> Searched:
    """With a budget of its own, so that the result is the same whichever claim cites it first."""
    for_steps = LIBRARY.proof(lemma).work if lemma.claim.steps else 0
    with uncounted() as tally, allowance(max(PROOF * scale() - for_steps, LEAST_PROOF * scale())):
        proof = find_proof(lemma)
    return Searched(proof, for_steps + tally.units)


def written_proof(statement: Statement, as_filed: bool) -> ProofAttempt | None:
    """The claim's steps, checked for all games and parameters, and for the values given to its variables.

    `as_filed` says that the statement is the file's own, so that a step which makes no sense in it is bad input.
    """
    forget_goals()
    _prove_own_lemmas(statement)
    variables = {name: value for name, value in statement.fixed.items() if name.startswith(".")}
    general = replace(statement, game=None, fixed=variables)
    try:
        if as_filed and not variables:  # LIBRARY keeps proofs by claim and setting, so it sees only the whole claim
            proof = LIBRARY.proof(statement)
        else:
            proof = checked_in_full(general.with_values_assumed(), LIBRARY, retries=1)
    except InputError:
        if as_filed:
            raise
        return None  # the steps speak of names that this setting lacks
    if not proof.follows:
        _charge(proof.work)
    return ProofAttempt(replace(Scope.of(statement), game=None, fixed=variables), confirmed(proof, general))


def is_for_the_solver(statement: Statement) -> bool:
    """Whether the prover is as quick as a search to notice that it is false."""
    return is_plain(statement)


@own_work()
def automatic_proof(statement: Statement) -> ProofAttempt:
    """For all games, at the given values."""
    forget_goals()
    _prove_own_lemmas(statement)
    scope = replace(Scope.of(statement), game=None)
    if proof := find_proof(statement):
        return ProofAttempt(scope, confirmed(proof, statement))
    false = found_false(statement)
    return ProofAttempt(scope, None, f"{false.text} fails" if false else "")
