"""What holds from some round on may be used together, and with one thing that holds infinitely often.

The step takes each `eventually(G)` and `infinitely_often(H)` of its premises and of the earlier steps. An earlier step
is read at the indices of the same names, and its own premises must follow. The goal is `eventually(F)` or
`infinitely_often(F)`, where F follows in each round from those, or a formula that does not depend on the round.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from verify.claims.elaboration import NOW, number_of
from verify.kernel import theorems
from verify.kernel.signature import fits
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import FALSE, ROUNDS, Expr, Index, Template, node
from verify.methods.tactics import derived
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.steps import ReadStep

PHRASE = "In all late rounds"


class Recurring(NamedTuple):
    """The formula "for all s there is a round t >= s with F"."""

    whole: Expr
    #: F, in the present round.
    formula: Expr

    def since(self, start: Index) -> Expr:
        return Template(self.whole.indices, self.whole.args[0]).at([start])


def apply(context: Context, step: ReadStep) -> Theorem:
    return context.prove(step.goal, close=_in_late_rounds)


def _recurring(formula: Expr) -> Recurring | None:
    match formula:
        case Expr("bind", (Expr("bind", (Expr("and", (later, body)),), "any", (round_,)),), "all", (start,)):
            if later == _from(start, round_) and start not in body.free and NOW not in formula.free:
                return Recurring(formula, tree.rename(body, {round_: NOW}))
    return None


def _ceasing(formula: Expr) -> Recurring | None:
    """eventually(G) says that "not G" does not recur."""
    return _recurring(formula.args[0]) if formula.op == "not" else None


def _from(start: Index, round_: Index) -> Expr:
    return node(">=", number_of(round_), number_of(start))


def _not(formula: Expr) -> Expr:
    return formula.args[0] if formula.op == "not" else node("not", formula)


def _available(context: Context, theorem: Theorem, free: dict[str, Index], local: list[Theorem]) -> Iterator[Theorem]:
    """The parts of a theorem that speak of late rounds."""
    formula = theorem.conclusion
    if _recurring(formula) or _ceasing(formula):
        yield theorem
    elif not any(map(_recurring, formula.walk())):
        return
    elif formula.op == "and":
        for part in formula.args:
            yield from _available(context, derived.part_of(theorem, part), free, local)
    elif formula.is_bind("all"):
        terms = tuple(free.get(index.name.partition("#")[0], index) for index in formula.indices)
        if set(terms) <= set(free.values()) and all(map(fits, terms, (index.domain for index in formula.indices))):
            yield from _available(context, theorems.specialise(theorem, terms), free, local)
    elif formula.op == "implies":
        with suppress(Open):
            detached = theorems.detach(theorem, context.prove(formula.args[0], local))
            yield from _available(context, detached, free, local)


def _in_late_rounds(context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
    if not context.is_general(NOW) or any(NOW in formula.free for formula in (goal, *(t.conclusion for t in local))):
        raise Open(
            "this step speaks of all late rounds, so neither its goal nor a premise may depend on the present one"
        )
    for start in derived.loose(goal):
        if _recurring(whole := tree.bind("all", [start], goal)):  # taking the goal apart has opened it
            return theorems.specialise(_in_late_rounds(context, whole, local), (start,))
    formulas = (goal, *(theorem.conclusion for theorem in local))
    free = {index.name: index for formula in formulas for index in formula.free}
    denial = theorems.assume(context.signature, _not(goal))
    given = (denial, *local, *context.known, *context.hypotheses)
    known = [part for theorem in given for part in _available(context, theorem, free, local)]
    lasting = [(theorem, found) for theorem in known if (found := _ceasing(theorem.conclusion))]
    recurring = [(theorem, found) for theorem in known if (found := _recurring(theorem.conclusion))]
    if not recurring:
        recurring = [_rounds_go_on(context)]
    timeless = [*local, *([] if denial in known else [denial])]

    failure = None
    for theorem, recurs in recurring:
        late = tree.conjunction(_not(ceases.formula) for _, ceases in lasting)
        try:
            excluded = context.prove(tree.implication(late, _not(recurs.formula)), timeless)
        except Open as error:
            failure = failure or error
            continue
        absurd = _contradiction(context, theorem, recurs, lasting, excluded)
        return context.follows(goal, [theorems.discharge(denial.conclusion, absurd)])
    assert failure
    raise failure


def _rounds_go_on(context: Context) -> tuple[Theorem, Recurring]:
    start = tree.fresh(NOW)
    some = tree.bind("any", [NOW], node("and", _from(start, NOW), tree.TRUE))
    theorem = derived.for_all((start,), context.follows(some, [], (start,)))
    return theorem, Recurring(theorem.conclusion, tree.TRUE)


def _contradiction(
    context: Context, theorem: Theorem, recurs: Recurring, lasting: list[tuple[Theorem, Recurring]], excluded: Theorem
) -> Theorem:
    """Each lasting formula holds from a round of its own. After the latest of these, the recurring one is excluded."""
    signature = context.signature
    starts = [tree.fresh(Index("s", ROUNDS)) for _ in lasting]
    suppositions = [_none_since(ceases.since(start)) for start, (_, ceases) in zip(starts, lasting, strict=True)]
    holding = [theorems.specialise(theorems.assume(signature, each), (NOW,)) for each in suppositions]

    not_latest = []
    for latest in starts or [tree.fresh(NOW)]:
        is_latest = tree.conjunction(_from(start, latest) for start in starts)
        never = _none_since(recurs.since(latest))
        now = Template(never.indices, never.args[0]).at([NOW])
        shown = context.follows(now, [excluded, *holding, theorems.assume(signature, is_latest)])
        never_again = theorems.generalise(signature, never, (((NOW,), shown),))
        absurd = context.follows(FALSE, [never_again, theorems.specialise(theorem, (latest,))])
        not_latest.append(theorems.discharge(is_latest, absurd))
    absurd = context.follows(FALSE, not_latest)

    for start, supposition, (ceased, ceases) in zip(starts, suppositions, lasting, strict=True):
        again = context.follows(ceases.since(start), [theorems.discharge(supposition, absurd)])
        absurd = context.follows(FALSE, [ceased, theorems.generalise(signature, ceases.whole, (((start,), again),))])
    return absurd


def _none_since(some: Expr) -> Expr:
    return tree.bind("all", some.indices, node("not", some.args[0]))
