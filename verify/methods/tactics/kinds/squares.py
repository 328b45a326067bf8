"""A comparison for which a semidefinite program finds a sum of squares."""

from verify.kernel.theorems import Theorem
from verify.methods.tactics import squares
from verify.methods.tactics.goals import Context
from verify.methods.tactics.steps import ReadStep

PHRASE = "The difference of the two sides is a sum of squares, each with a weight that is not negative"


def apply(context: Context, step: ReadStep) -> Theorem:
    return context.prove(step.goal, close=squares.prove)
