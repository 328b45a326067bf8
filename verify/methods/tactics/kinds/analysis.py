"""What the automatic prover finds, by the laws of exp and log, the library's inequalities and induction."""

from verify.kernel.theorems import Theorem
from verify.methods.tactics.goals import Context
from verify.methods.tactics.steps import ReadStep

PHRASE = "By the laws of exp and log, standard inequalities and induction"


def apply(context: Context, step: ReadStep) -> Theorem:
    return context.prove(step.goal, close=context.automation)
