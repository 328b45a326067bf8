"""An inequality in one variable, or a sum of such, by bounds on exp and log over pieces of its interval."""

from functools import partial

from verify.kernel.theorems import Theorem
from verify.methods.tactics.analysis.prover import by_algebra
from verify.methods.tactics.goals import Context
from verify.methods.tactics.steps import ReadStep

PHRASE = "By Taylor's and Pade's bounds on exp and log"


def apply(context: Context, step: ReadStep) -> Theorem:
    return context.prove(step.goal, close=partial(by_algebra, with_taylor=True))
