"""Whether the hypotheses can be met, when no sample meets them: a claim must not hold only because nothing does."""

from dataclasses import replace

from verify.claims.statement import Statement
from verify.errors import own_work
from verify.evidence.proof import Proof
from verify.evidence.records import Contradiction, Satisfiability
from verify.methods.proofs import confirmed
from verify.methods.sizes.fixed_values import blame_order, on_small_steps
from verify.methods.sizes.small_sizes import has_solution
from verify.methods.tactics.automatic import ABSURD, contradiction


@own_work()
def satisfiability(statement: Statement, with_steps: bool) -> Satisfiability:
    """`with_steps` also looks for a contradiction by the claim's own steps."""
    if not on_small_steps(statement) and has_solution(statement):
        return Satisfiability(solved=True)
    proof = _contradiction(statement, with_steps)
    if proof is None:
        return Satisfiability()
    needed = blame_order(statement)
    while len(needed) > 1 and (shorter := _contradiction(replace(statement, hypotheses=tuple(needed[:-1])))):
        needed, proof = needed[:-1], shorter
    return Satisfiability(contradiction=Contradiction(proof, needed[-1] if needed else None))


def _contradiction(statement: Statement, with_steps: bool = False) -> Proof | None:
    proof = contradiction(statement, with_steps=with_steps)
    proof = proof and confirmed(proof, replace(statement, conclusions=(ABSURD,)))
    return proof if proof and proof.complete else None
