"""A claim in a notebook: the sections of its page that need no figure and no link."""

from collections.abc import Mapping, Sequence

from verify.claims.statement import Sentence, Statement
from verify.evaluation.judging import Judgement
from verify.evidence.proof import Proof
from verify.evidence.records import HypothesisStatus
from verify.exposition.notation import Notation
from verify.exposition.proofs import Unlinked, proof_blocks
from verify.exposition.statements import statement_blocks, symbols
from verify.exposition.witnesses import worked_witness
from verify.results.blocks import Block, folded, section


def account(
    statement: Statement,
    statuses: Sequence[HypothesisStatus] = (),
    checked: bool = False,
    judgement: Judgement | None = None,
    broken: Sentence | None = None,
    proof: Proof | None = None,
    range_classes: Mapping[str, Sequence[str]] | None = None,
) -> list[Block]:
    """A notebook shows many results, so the notation and the proof are folded."""
    stated = statement_blocks(statement, statuses, checked, range_classes)
    witness = worked_witness(statement, judgement, broken)
    steps = proof_blocks(statement, proof, Unlinked())
    return [
        *section("Statement", stated),
        *folded("What the symbols mean", symbols(statement, [*stated, *witness, *steps], Notation())),
        *section("Witness", witness),
        *folded("Proof" if proof and proof.complete else "Attempted proof", steps),
    ]
