"""A comparison that follows from earlier steps with the variables permuted."""

from verify.kernel.theorems import Theorem
from verify.methods.tactics import symmetry
from verify.methods.tactics.goals import Context
from verify.methods.tactics.steps import ReadStep

PHRASE = "By the same for each order of the variables"


def apply(context: Context, step: ReadStep) -> Theorem:
    return context.prove(step.goal, close=symmetry.prove)
