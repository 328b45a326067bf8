"""An argument in words, which is shown and not checked."""

from verify.kernel.theorems import Theorem
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.steps import ReadStep

PHRASE = "In prose"


def apply(context: Context, step: ReadStep) -> Theorem:
    raise Open("a step in prose is not checked")
