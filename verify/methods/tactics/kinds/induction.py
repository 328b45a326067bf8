"""A formula that holds in round 0, and passes from each round to the next, holds in this round.

One that begins with `t >= s implies`, for an index s over the rounds, starts from round s.
"""

from verify.claims.elaboration import NOW, START
from verify.kernel import theorems
from verify.kernel.theorems import Theorem
from verify.language.tree import ROUNDS, Expr, node, rename
from verify.methods.tactics import derived
from verify.methods.tactics.goals import Context
from verify.methods.tactics.steps import ReadStep

PHRASE = "By induction on the round"


def apply(context: Context, step: ReadStep) -> Theorem:
    return _induction(context.apart_from(NOW), step.goal)


def _induction(context: Context, goal: Expr) -> Theorem:
    if goal.is_bind("all") and goal.indices[0].domain == ROUNDS and goal.indices != (NOW,):
        return derived.for_all(goal.indices, _induction(context, goal.args[0]))
    start, formula = START, goal
    for index in derived.loose(goal):
        if goal.op == "implies" and goal == theorems.since(index, NOW, goal.args[1]):
            start, formula = index, goal.args[1]
    base = context.prove(rename(formula, {NOW: start}))
    passes = node("implies", formula, rename(formula, {NOW: NOW.shifted(ahead=1)}))
    step = derived.for_all((NOW,), context.prove(theorems.since(start, NOW, passes)))
    return theorems.specialise(theorems.induction(formula, NOW, start, base, step), (NOW,))
