"""The two ways to a proof: the steps in the claim's file, and the search for steps."""

from dataclasses import replace

from verify.claims.statement import Statement
from verify.errors import InputError, own_work
from verify.evidence.records import ProofAttempt
from verify.evidence.scope import Scope
from verify.kernel.checking import LIBRARY, check_proof
from verify.methods.tactics.automatic import find_proof


def written_proof(statement: Statement, as_filed: bool) -> ProofAttempt | None:
    """The claim's steps, checked for all games and parameters, and for the values given to its variables.

    `as_filed` says that the statement is the file's own, so that a step which makes no sense in it is bad input.
    """
    variables = {name: value for name, value in statement.fixed.items() if name.startswith(".")}
    scope = replace(Scope.of(statement), game=None, fixed=variables)
    try:
        # LIBRARY keeps proofs by claim and setting, so it must see only the whole claim.
        if as_filed and not variables:
            return ProofAttempt(scope, LIBRARY.proof(statement))
        values = [statement.sentence(f"{name[1:]} == {value}") for name, value in variables.items()]
        narrowed = replace(statement, hypotheses=(*statement.hypotheses, *values))
        return ProofAttempt(scope, check_proof(narrowed, statement.claim.steps))
    except InputError:
        if as_filed:
            raise
        return None  # the steps speak of names that this setting lacks


@own_work()
def automatic_proof(statement: Statement) -> ProofAttempt:
    """For all games, at the given values."""
    return ProofAttempt(replace(Scope.of(statement), game=None), find_proof(statement))
