"""The rules that close a goal, apart from arithmetic and the use of a fact or lemma."""

from collections.abc import Mapping

from verify.kernel.goals import Context, Open
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import Expr, Template, node, rename


def identity(context: Context, goal: Expr, local: list[Expr]) -> None:
    """Both sides have one normal form."""
    if goal.op != "==":
        raise Open(f"an identity is an equation, and this is {to_text(goal)}")
    if left_over := context.normal.difference(*goal.args):
        raise Open(f"{to_text(goal)}: the two sides differ in {len(left_over)} terms")


def termwise(context: Context, goal: Expr, local: list[Expr]) -> None:
    """Sums over the same sets compare as their terms do, and determinants with equal entries are equal.

    One side may be 0, and the smaller side may be the absolute value of a sum.
    """
    if goal.op not in ("<", "<=", "==", ">=", ">"):
        raise Open(f"{to_text(goal)} is no comparison of sums")
    smaller = {"<": 0, "<=": 0, ">": 1, ">=": 1}.get(goal.op)
    absolute = [k == smaller and side.is_call("abs") for k, side in enumerate(goal.args)]
    sides = [side.args[0] if inside else side for side, inside in zip(goal.args, absolute, strict=True)]
    binders = [side for side in sides if side != tree.ZERO]
    sums = bool(binders) and all(side.is_bind("sum") for side in binders)
    determinants = goal.op == "==" and all(side.is_bind("det") for side in sides)
    if not (sums or determinants) or len({tuple(index.domain for index in side.indices) for side in binders}) > 1:
        raise Open(f"{to_text(goal)}: both sides must be sums over the same sets in the same order, or 0")
    indices = [tree.fresh(i) if i.name in (free.name for free in goal.free) else i for i in binders[0].indices]
    terms = []
    for side, inside in zip(sides, absolute, strict=True):
        term = tree.product(*side.args[:1], *(tree.call("indicator", c) for c in side.args[1:])) if side.args else side
        term = rename(term, dict(zip(side.indices, indices, strict=False)))
        terms.append(tree.call("abs", term) if inside else term)
    context.prove(tree.bind("all", indices, node(goal.op, *terms)), local)


def by_instance(context: Context, goal: Expr, premise: Expr, conclusion: Expr) -> None:
    """Arithmetic with "premise implies conclusion". The premise is settled first where it can be, which is cheaper."""
    body = goal.args[0] if goal.is_bind("all") else goal
    local = tree.conjunction(part for part in tree.peeled(body)[0] if not part.free)
    try:
        context.prove(tree.closure(tree.implication(local, premise)))
    except Open:
        local = premise
    context.known.append(tree.closure(tree.implication(local, conclusion)))
    context.prove(goal)


def induction(context: Context, formula: Expr) -> None:
    """A formula that holds in round 0, and passes from each round to the next, holds in this round."""
    if not context.is_general("always") or "point" in context.vocabulary.varies(formula):
        raise Open("induction needs hypotheses that vary neither with the round nor with the point")
    context.prove(context.vocabulary.shifted("first", formula))
    context.prove(node("implies", formula, context.vocabulary.shifted("next", formula)))


def along_orbit(context: Context, formula: Expr) -> None:
    """Induction along one orbit of a rule with memory: the formula, and all that is known, held one round earlier."""
    if not context.is_general("always") or not context.vocabulary.setting.has_memory:
        raise Open("this rule needs memory, and hypotheses that vary neither with the round nor with the point")
    later = node(">=", tree.name("t"), tree.ONE)
    context.known += [node("implies", later, context.vocabulary.earlier(known)) for known in [formula, *context.known]]
    context.prove(formula)


def small_enough(context: Context, goal: Expr) -> None:
    """For a claim about all small enough steps: eps <= K may be assumed, if K is a positive constant of the case."""
    if goal.op != "<=" or goal.args[0] != tree.name("eps"):
        raise Open(f"this rule gives eps <= K, and not {to_text(goal)}")
    if moving := context.vocabulary.varies(goal.args[1]) & {"eps", "point", "time"}:
        raise Open(f"the limit of a small step may not vary with {min(moving)}")
    context.prove(node(">", goal.args[1], tree.ZERO))


def at_point(context: Context, goal: Expr, point: Mapping[str, Template]) -> None:
    """What holds everywhere holds at a given point of the simplex."""
    vocabulary = context.vocabulary

    def unfolded(expr: Expr) -> Expr:
        if "point" not in vocabulary.varies(expr):
            if "point" in (kind for part in expr.walk() if part.op == "name" for kind in vocabulary[part.name].varies):
                raise Open(f"{to_text(expr)} cannot be moved to another point")
            return expr
        if expr.op != "name" or expr.name in point:
            return expr.map(unfolded)
        definition = vocabulary[expr.name].definition
        if definition is None:
            raise Open(f"{expr.name} has no value at the given point")
        return unfolded(definition.at(expr.indices))

    for strategy in point.values():
        total = tree.bind("sum", strategy.parameters, strategy.body)
        context.prove(tree.closure(node("and", node(">=", strategy.body, tree.ZERO), node("==", total, tree.ONE))))
    for part in dict.fromkeys(goal.walk()):
        if part.is_call("everywhere"):
            there = tree.substitute(unfolded(part.args[0]), point)
            context.known.append(tree.closure(node("implies", part, there)))
    context.prove(goal)
