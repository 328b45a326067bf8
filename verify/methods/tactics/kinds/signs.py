"""A comparison whose two sides differ by sums and products of squares and of what is known not to be negative."""

from verify.kernel.theorems import Theorem
from verify.methods.tactics import signs
from verify.methods.tactics.goals import Context
from verify.methods.tactics.steps import ReadStep

PHRASE = "Each term has a known sign, so"


def apply(context: Context, step: ReadStep) -> Theorem:
    return context.prove(step.goal, close=signs.prove)
