"""Sums over the same sets compare as their terms do, and determinants with equal entries are equal.

One side may be 0, and the smaller side may be the absolute value of a sum.
"""

from verify.kernel import theorems
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, Index, alike, node
from verify.methods.tactics import derived
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.steps import ReadStep
from verify.methods.tactics.terms import summand

PHRASE = "Comparing the two sides term by term"
_SMALLER_SIDE = {"<": 0, "<=": 0, "==": None, ">=": 1, ">": 1}


def apply(context: Context, step: ReadStep) -> Theorem:
    return context.prove(step.goal, close=_termwise)


def _termwise(context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
    if goal.op not in _SMALLER_SIDE:
        raise Open(f"{context.shown(goal)} is no comparison of sums")
    sides, smaller = list(goal.args), _SMALLER_SIDE[goal.op]
    absolute = smaller is not None and sides[smaller].is_call("abs")
    if smaller is not None and absolute:
        sides[smaller] = sides[smaller].args[0]
    binder, indices = _common_binder(context, goal, sides)
    terms = [_term(side, indices) for side in sides]

    def compared(small: Expr | None = None) -> Expr:
        """For all indices, with another term on the smaller side."""
        pair = [small if small and position == smaller else term for position, term in enumerate(terms)]
        return tree.bind("all", indices, node(goal.op, *pair))

    if smaller is not None and absolute:
        size = context.prove(compared(tree.call("abs", terms[smaller])), local)
        alone = context.knowing([size])
        alone.hypotheses = []
        each = [alone.prove(compared(term)) for term in (terms[smaller], node("neg", terms[smaller]))]
    else:
        each = [context.prove(compared(), local)]
    sums = [theorems.termwise(binder, theorem) for theorem in each]
    if alike(sums[0].conclusion, goal):
        return derived.part_of(sums[0], goal)
    return context.follows(goal, sums)


def _common_binder(context: Context, goal: Expr, sides: list[Expr]) -> tuple[str, list[Index]]:
    """Its name, and indices for it that capture nothing."""
    binders = [side for side in sides if side != tree.ZERO]
    sums = bool(binders) and all(side.is_bind("sum") for side in binders)
    determinants = goal.op == "==" and all(side.is_bind("det") for side in sides)
    sets = {tuple(index.domain for index in side.indices) for side in binders}
    if not (sums or determinants) or len(sets) > 1:
        raise Open(f"{context.shown(goal)}: both sides must be sums over the same sets in the same order, or 0")
    taken = {index.name for index in goal.free}
    return binders[0].name, [tree.fresh(index) if index.name in taken else index for index in binders[0].indices]


def _term(side: Expr, indices: list[Index]) -> Expr:
    return side if side == tree.ZERO else summand(side).at(indices)
