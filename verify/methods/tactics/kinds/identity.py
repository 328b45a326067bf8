"""Both sides of an equation have one normal form."""

from verify.kernel import theorems
from verify.kernel.theorems import Theorem
from verify.language.tree import Expr
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.steps import ReadStep

PHRASE = "By writing out the definitions and collecting terms"


def apply(context: Context, step: ReadStep) -> Theorem:
    return context.prove(step.goal, close=_identity)


def _identity(context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
    if goal.op != "==":
        raise Open(f"an identity is an equation, and this is {context.shown(goal)}")
    if left_over := context.normal.difference(*goal.args):
        raise Open(f"{context.shown(goal)}: the two sides differ in {len(left_over)} terms")
    return theorems.normal_form(context.normal, goal)
