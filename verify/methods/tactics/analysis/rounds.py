"""Induction on the round, unasked. Where the goal does not pass from one round to the next, a stronger formula may."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from verify.claims.elaboration import NOW, START
from verify.kernel import theorems
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ZERO, Expr, Index, call, node, rename
from verify.methods.tactics import derived, laws, terms
from verify.methods.tactics.analysis.chain import Link, Links
from verify.methods.tactics.analysis.combining import Bound
from verify.methods.tactics.analysis.comparing import Comparison
from verify.methods.tactics.analysis.instances import ORDER
from verify.methods.tactics.analysis.knowledge import ORDERS, Knowledge, OutOfBudget, rounds_in
from verify.methods.tactics.goals import Closer, Context, Open
from verify.methods.tactics.matching import factors_of

NEXT = NOW.shifted(ahead=1)
#: A bound with more terms is no part of a potential.
MAX_TERMS = 4


def may_help(context: Context, goal: Expr) -> bool:
    """Whether anything ties one round to the next. Along an orbit, something must also tie the goal to its past."""
    given = [theorem.conclusion for theorem in (*context.hypotheses, *context.known)]
    parts = [part for formula in given for part in formula.walk()]
    if any(index.ahead for part in parts for index in part.indices) or _has_power(goal):
        return True
    signature = context.signature
    parts += goal.walk()
    parts += [part for name in parts if name.op == "name" for part in (signature.definition(name) or name).walk()]
    looks_back = any(index == START or index.back for part in parts for index in part.indices)
    return (signature.setting.follows_orbit and looks_back) or any(part.is_call("total") for part in parts)


def _has_power(goal: Expr) -> bool:
    return any(part.is_call("power") and NOW in part.args[1].free for part in goal.walk())


class Induction:
    def __init__(
        self,
        close: Closer,
        quickly: Closer,
        compare: Callable[[Context, list[Theorem], Expr], Comparison],
        links: Links,
    ):
        """Both closers work within one round."""
        self._close, self._quickly, self._compare = close, quickly, compare
        self._links = links

    def proves(self, context: Context, formula: Expr, local: list[Theorem], close: Closer) -> Theorem | None:
        """The formula in this round. The premises that speak of this round play no part."""
        context = context.apart_from(NOW)
        local = [theorem for theorem in local if all(NOW not in each.free for each in theorem.hypotheses)]
        try:
            base = self._at_start(context, rename(formula, {NOW: START}), local, close)
            passes = context.prove(node("implies", formula, rename(formula, {NOW: NEXT})), local, close)
        except Open:
            return None
        base, passes = (self._links.mark(each, Link(is_side_condition=True)) for each in (base, passes))
        always = theorems.induction(formula, NOW, START, base, derived.for_all((NOW,), passes))
        return self._links.mark(theorems.specialise(always, (NOW,)), Link("induction"))

    def _at_start(self, context: Context, goal: Expr, local: list[Theorem], close: Closer) -> Theorem:
        """What must hold in round 1 may limit round 0, as `a >= 0` does where `next(a) <= a - a^2`."""
        try:
            return context.prove(goal, local, close)
        except Open:
            always = [each for each in context.hypotheses if _is_always_within_a_round(each.conclusion)]
            if not always or close == self._quickly:
                raise
        in_round_1 = [self._links.mark(theorems.specialise(each, (START.shifted(ahead=1),))) for each in always]
        return context.prove(goal, [*local, *in_round_1], self._quickly)

    def invariants(self, context: Context, local: list[Theorem]) -> list[Theorem]:
        """What the hypotheses say of round 0, where that or its sign lasts."""
        guesses = (each for hypothesis in context.hypotheses for each in _lasting(hypothesis.conclusion))
        return self.lasting(context, guesses, local)

    def lasting(self, context: Context, choices: Iterable[list[Expr]], local: list[Theorem]) -> list[Theorem]:
        """From each list of guesses, the first that a quick induction shows."""
        found: list[Theorem] = []
        for guesses in choices:
            known = context.knowing([*context.known, *found])
            if theorem := next(filter(None, (self.proves(known, g, local, self._quickly) for g in guesses)), None):
                found.append(theorem)
        return found

    def prove(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        premises = [theorem for theorem in local if NOW in theorem.conclusion.free]
        if not premises and (theorem := self._monotone(context.apart_from(NOW), goal, local)):
            return theorem
        guarded = tree.implication(tree.conjunction(theorem.conclusion for theorem in premises), goal)
        for formula in self._formulas(context, goal, guarded, local):
            if theorem := self.proves(context, formula, local, self._close):
                with suppress(Open):
                    return context.prove(goal, [*local, theorem], None if formula == goal else self._close)
        return None

    def _monotone(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """A comparison of a quantity with its first value, from the same comparison of the next with the present."""
        if goal.op not in ("<=", ">=") or not _is_since_start(goal):
            return None
        with suppress(Open):
            each_round = self._close(context, rename(rename(goal, {NOW: NEXT}), {START: NOW}), local)
            context = context.knowing([*context.known, self._links.mark(each_round)])
            return self.proves(context, goal, local, self._quickly)
        return None

    def _formulas(self, context: Context, goal: Expr, guarded: Expr, local: list[Theorem]) -> Iterator[Expr]:
        """The search for a potential comes first, since it is quick unless a side is an absolute value."""
        plain = list(dict.fromkeys([guarded, goal]))
        if any(side.is_call("abs") for side in goal.args):
            yield from plain
            plain = []
        if goal.op in ORDERS and goal.op != "==":
            yield from self._strengthened(context, goal, local)
        yield from plain
        if goal.op in ORDERS and goal.op != "==" and _grows_exponentially(goal):
            yield from self._strengthened(context, goal.map(lambda side: call("log", side)), local)

    def _strengthened(self, context: Context, comparison: Expr, local: list[Theorem]) -> Iterator[Expr]:
        gap = laws.gap(comparison)
        with suppress(OutOfBudget):
            for potential in self._potentials(context.apart_from(NOW), gap.args[0], local):
                yield node(gap.op, node("-", gap.args[0], potential), ZERO)

    def _potentials(self, context: Context, value: Expr, local: list[Theorem]) -> Iterator[Expr]:
        """Combinations P of terms that are not negative, such that the value less P never falls.

        The rise of each such term in a round is offered to the linear program, as if it were known not to be negative.
        """
        gain = node("-", rename(value, {NOW: NEXT}), value)
        comparison = self._compare(context, local, node(">=", gain, ZERO))
        knowledge, target = comparison.knowledge, comparison.simple(gain)
        for part in dict.fromkeys(value.walk()):  # what the goal has of round 0 may be such a term in this round
            if START in part.free and NOW not in part.free and part.op in ("bind", "^", "call", "name"):
                now = rename(part, {START: NOW})
                if set(part.free) <= set(value.free) and (sign := knowledge.signs.not_negative(now)):
                    knowledge.add([sign])
        for weight in _multiplied_weights(knowledge):
            comparison.instances.notice([call("log", tree.bind("sum", terms.variables_of(weight), weight))])
        rises: dict[Bound, Expr] = {}
        for layer in (None, ORDER):
            if layer is not None:
                comparison.extend(layer)
            for bound, term in _followed(knowledge):
                if term not in rises.values():
                    rise = knowledge.normal(comparison.simple(node("-", rename(term, {NOW: NEXT}), term)))
                    rises[Bound(rise, ">=", bound.variables, None, _is_constant)] = term
            if layer is not None:
                comparison.extend(layer)
            chosen = knowledge.combiner.solve(knowledge.normal(target), ">=", [*knowledge.bounds, *rises])
            if chosen is not None:
                used = [(each, weight) for each, weight in chosen if each.bound in rises]
                parts = [
                    tree.product(tree.num(w), each.multiplier, rename(rises[each.bound], each.places))
                    for each, w in used
                ]
                if not parts:
                    return
                if not terms.variables_of(tree.total(parts)):
                    yield tree.total(parts)


def _grows_exponentially(comparison: Expr) -> bool:
    """Whether a side has an exponential in the round as a factor."""
    factors = (factor for side in comparison.args for factor in factors_of(side))
    return any(factor.is_call("exp", "power") and NOW in factor.free for factor in factors)


def _is_always_within_a_round(formula: Expr) -> bool:
    is_always = formula.is_bind("all") and formula.indices == (NOW,)
    return is_always and not any(index.ahead for part in formula.walk() for index in part.indices)


def _is_since_start(comparison: Expr) -> bool:
    left, right = comparison.args
    pairs = ((left, right), (right, left))
    return any(START not in now.free and tree.alike(rename(now, {NOW: START}), first) for now, first in pairs)


def _multiplied_weights(knowledge: Knowledge) -> Iterator[Expr]:
    """The positive arrays that a recurrence multiplies by a factor in each round."""
    for theorem in knowledge.stated:
        match theorem.conclusion:
            case Expr("==", (later, value)) if later.op == "name" and NEXT in later.indices:
                for factor in factors_of(value):
                    is_array = factor.name == later.name and len(terms.variables_of(factor)) == 1
                    if is_array and knowledge.signs.positive(factor):
                        yield factor


def _followed(knowledge: Knowledge) -> list[tuple[Bound, Expr]]:
    """The short bounds about this round, all of whose sequences the premises follow into the next."""
    followed: set[str] = set()
    for theorem in knowledge.stated:
        if NOW in rounds_in(theorem.conclusion):
            followed |= _sequences(theorem.conclusion, NEXT)
    found = []
    for bound in knowledge.bounds:
        term = knowledge.writer.written(bound.poly)
        is_present = NOW in term.free and set(rounds_in(term)) <= {NOW, START}
        if bound.relation != "==" and len(bound.poly) <= MAX_TERMS and is_present and _sequences(term, NOW) <= followed:
            found.append((bound, term))
    return found


def _sequences(expr: Expr, round_: Index) -> set[str]:
    """The claim's own sequences that it reads in this round."""
    return {part.name for part in expr.walk() if part.name.startswith(".") and round_ in part.indices}


def _is_constant(multiplier: Expr) -> bool:
    return NOW not in multiplier.free


def _lasting(hypothesis: Expr) -> Iterator[list[Expr]]:
    """For a comparison about round 0, guesses at what holds in every round: the strongest first."""
    if START not in hypothesis.free or NOW in hypothesis.free:
        return
    now = rename(hypothesis, {START: NOW})
    indices, body = (now.indices, now.args[0]) if now.is_bind("all") else ((), now)
    if body.op not in ORDERS or any(index.domain in tree.MOMENTS for index in indices):
        return
    guesses = [body]
    if body.args[0].op == "name":
        guesses = [] if body.op == "==" else [body]
        guesses += [node(relation, body.args[0], ZERO) for relation in (">", ">=")]
    yield [tree.bind("all", indices, guess) for guess in dict.fromkeys(guesses)]
    if len(indices) == 1 and body.op == "==" and body.args[1].op == "/":  # it starts uniform
        yield [node("==", tree.bind("sum", indices, body.args[0]), tree.ONE)]
