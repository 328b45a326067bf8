"""In a claim about all small enough steps, eps <= K may be assumed, if K is a positive constant of the case."""

from verify.errors import InputError
from verify.kernel import theorems
from verify.kernel.proofs import is_step_limit, step_limit
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.steps import ReadStep

PHRASE = "The step may be taken so small that"


def apply(context: Context, step: ReadStep) -> Theorem:
    if not step.statement.claim.small_step:
        raise InputError("the step small belongs to a claim with small_step = true")
    goal = step.goal
    if goal.op != "<=" or goal.args[0] != tree.name("eps"):
        raise Open(f"this step gives eps <= K, and not {context.shown(goal)}")
    limit = step_limit(goal.args[1])
    if not is_step_limit(context.signature, limit):
        raise Open("the limit of a small step may not vary with the step, the point or the round")
    return theorems.detach(theorems.assume(context.signature, limit), context.prove(limit.args[0]))
