"""What holds everywhere holds at the point of the simplex that `where` gives."""

from verify.errors import InputError
from verify.kernel import theorems
from verify.kernel.substitution import are_mixed
from verify.kernel.theorems import Theorem
from verify.language.parser import parse
from verify.language.tree import POINTS
from verify.methods.tactics import derived
from verify.methods.tactics.goals import Context
from verify.methods.tactics.steps import ReadStep

PHRASE = "What holds everywhere holds at one point"
TAKES_WHERE = True


def apply(context: Context, step: ReadStep) -> Theorem:
    strategies = {}
    for head, body in step.where.items():
        name = parse(head).name
        symbol = context.signature.symbol(name) if name in ("x", "y") and context.signature.setting.kind else None
        if symbol is None or symbol.definition:
            raise InputError("a point gives x[j], and y[k] for two players")
        strategies[name] = step.meaning(head, body, [symbol.parameters[0].domain])
    mixed = are_mixed(strategies.values())
    is_mixed = derived.opened(context.prove(derived.closed(mixed)), mixed)
    goal, instances = step.goal, []
    for part in dict.fromkeys(goal.walk()):
        if part.is_bind("all") and part.indices[0].domain == POINTS:
            there = theorems.at_strategy(theorems.assume(context.signature, part), strategies, is_mixed)
            instances.append(derived.close(theorems.discharge(part, there)))
    return context.knowing([*context.known, *instances]).prove(goal)
