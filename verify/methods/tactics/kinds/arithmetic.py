"""What follows in real arithmetic."""

from verify.kernel.theorems import Theorem
from verify.methods.tactics.goals import Context
from verify.methods.tactics.steps import ReadStep

PHRASE = "By arithmetic"


def apply(context: Context, step: ReadStep) -> Theorem:
    return context.prove(step.goal)
