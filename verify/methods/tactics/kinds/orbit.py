"""Induction along one orbit of a rule with memory: the formula, and all that is known, held one round earlier."""

from verify.claims.elaboration import NOW, START, number_of
from verify.kernel import theorems
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, node, rename
from verify.methods.tactics import derived
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.steps import ReadStep

PHRASE = "By induction along the orbit"
_BEFORE, _NEXT = NOW.shifted(back=1), NOW.shifted(ahead=1)


def apply(context: Context, step: ReadStep) -> Theorem:
    if not context.signature.setting.on_orbit:
        raise Open("this step needs a rule with memory")
    context, formula = context.apart_from(NOW), step.goal
    later = node(">=", number_of(NOW), tree.ONE)
    earlier = [theorems.discharge(later, derived.in_round(_BEFORE, theorem)) for theorem in context.known]
    # The induction hypothesis is a premise about this round, so the kernel keeps it out of any "always".
    held = node("implies", later, rename(formula, {NOW: _BEFORE}))
    now = context.knowing([*context.known, *earlier]).prove(formula, derived.assumed(context.signature, held))
    return _by_induction(context, formula, theorems.discharge(held, now))


def _by_induction(context: Context, formula: Expr, passes: Theorem) -> Theorem:
    """From "(t >= 1 implies F(t - 1)) implies F(t)" to F(t)."""
    signature = context.signature
    at_start, at_next = derived.in_round(START, passes), derived.in_round(_NEXT, passes)

    is_later, held = at_start.conclusion.args[0].args
    never = theorems.normal_form(context.normal, node("implies", is_later, tree.FALSE))
    absurd = theorems.detach(never, theorems.assume(signature, is_later))
    base = theorems.detach(at_start, theorems.discharge(is_later, derived.part_of(absurd, held)))

    is_later = at_next.conclusion.args[0].args[0]
    held_before = theorems.discharge(is_later, theorems.assume(signature, formula))
    step = theorems.discharge(formula, theorems.detach(at_next, held_before))
    induced = theorems.induction(formula, NOW, START, base, derived.for_all((NOW,), step))
    return theorems.specialise(induced, (NOW,))
