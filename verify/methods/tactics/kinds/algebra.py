"""The laws of exp and log, and sums of multiples of what is known. No lemma is sought, and no induction."""

from verify.kernel.theorems import Theorem
from verify.methods.tactics.analysis.prover import by_algebra
from verify.methods.tactics.goals import Context
from verify.methods.tactics.steps import ReadStep

PHRASE = "By simplifying, and adding up multiples of what is known"


def apply(context: Context, step: ReadStep) -> Theorem:
    return context.prove(step.goal, close=by_algebra)
