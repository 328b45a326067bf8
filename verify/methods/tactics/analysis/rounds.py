"""Induction on the round, unasked. Where the goal does not pass from one round to the next, a stronger formula may."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from verify.claims.elaboration import NOW, START
from verify.kernel import theorems
from verify.kernel.normal import over_sets
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ZERO, Expr, Index, call, node, rename
from verify.methods.tactics import derived, laws
from verify.methods.tactics.analysis import growth
from verify.methods.tactics.analysis.chain import Link, Links
from verify.methods.tactics.analysis.comparing import Comparison
from verify.methods.tactics.analysis.knowledge import ORDERS, OutOfBudget
from verify.methods.tactics.analysis.logarithms import grows_exponentially
from verify.methods.tactics.analysis.potentials import NEXT, Potentials, rise_of
from verify.methods.tactics.goals import Closer, Context, Open
from verify.methods.tactics.matching import factors_of

#: How many potentials are tried that the linear program has not confirmed.
MAX_GUESSES = 3
ROUND_1 = START.shifted(ahead=1)


def may_help(context: Context, goal: Expr) -> bool:
    """Whether anything ties one round to the next. Along an orbit, something must also tie the goal to its past."""
    given = [theorem.conclusion for theorem in (*context.hypotheses, *context.known)]
    parts = [part for formula in given for part in formula.walk()]
    signature = context.signature
    is_tied = any(index.ahead for part in parts for index in part.indices)
    has_time = any(part.op == "name" and part.name == "t" for part in goal.walk())
    if (is_tied and (has_time or not signature.setting.follows_orbit)) or _has_power(goal):
        return True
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
        start: Index = START,
    ):
        """Both closers work within one round."""
        self._close, self._quickly, self._compare = close, quickly, compare
        self._links, self._start = links, start

    def proves(
        self, context: Context, formula: Expr, local: list[Theorem], close: Closer, rise: Theorem | None = None
    ) -> Theorem | None:
        """The formula in this round. The premises that speak of this round play no part.

        `rise` says that its margin never falls.
        """
        context = context.apart_from(NOW)
        local = [theorem for theorem in local if all(NOW not in each.free for each in theorem.hypotheses)]
        try:
            base = self._at_start(context, rename(formula, {NOW: self._start}), local, close)
            step = theorems.since(self._start, NOW, node("implies", formula, rename(formula, {NOW: NEXT})))
            passes = (
                context.knowing([rise]).prove(step, [], self._quickly) if rise else context.prove(step, local, close)
            )
        except Open:
            return None
        base, passes = (self._links.mark(each, Link(is_side_condition=True)) for each in (base, passes))
        always = theorems.induction(formula, NOW, self._start, base, derived.for_all((NOW,), passes))
        return self._links.mark(theorems.specialise(always, (NOW,)), Link("induction"))

    def _at_start(self, context: Context, goal: Expr, local: list[Theorem], close: Closer) -> Theorem:
        """What must hold in round 1 may limit round 0, as `a >= 0` does where `next(a) <= a - a^2`."""
        try:
            return context.prove(goal, local, close)
        except Open:
            always = [each for each in context.hypotheses if _is_always_within_a_round(each.conclusion)]
            if not always or close == self._quickly:
                raise
        in_round_1 = [self._links.mark(theorems.specialise(each, (ROUND_1,))) for each in always]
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
        if self._start == START and _has_no_value_in_round_0(goal):
            from_round_1 = Induction(self._close, self._quickly, self._compare, self._links, ROUND_1)
            return from_round_1.prove(context, goal, local)
        guard = _guard(local)
        if guard == tree.TRUE and (theorem := self._monotone(context.apart_from(NOW), goal, local)):
            return theorem
        guarded = tree.implication(guard, goal) if self._start == START else goal
        for formula, rises in self._formulas(context, goal, guarded, local):
            if theorem := (self._by_rise if rises else self._by_step)(context, formula, local):
                with suppress(Open):
                    return context.prove(goal, [*local, theorem], None if formula == goal else self._close)
        return None

    def _monotone(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """A comparison of a quantity with its first value, from the same comparison of the next with the present."""
        is_anchored = any(_returns_to_start(each.conclusion) for each in context.hypotheses)
        if goal.op not in ("<=", ">=") or not _is_since_start(goal) or is_anchored:
            return None
        with suppress(Open):
            each_round = self._close(context, rename(rename(goal, {NOW: NEXT}), {START: NOW}), local)
            context = context.knowing([*context.known, self._links.mark(each_round)])
            return self.proves(context, goal, local, self._quickly)
        return None

    def _by_step(self, context: Context, formula: Expr, local: list[Theorem]) -> Theorem | None:
        return self.proves(context, formula, local, self._close)

    def _by_rise(self, context: Context, formula: Expr, local: list[Theorem]) -> Theorem | None:
        """For a margin that never falls. Its rise has no total and no round 0, so it is a much smaller goal."""
        general = context.apart_from(NOW)
        lasting = [theorem for theorem in local if all(NOW not in each.free for each in theorem.hypotheses)]
        with suppress(Open):
            never_falls = theorems.since(self._start, NOW, node(">=", rise_of(laws.gap(formula).args[0]), ZERO))
            rise = general.prove(never_falls, lasting, self._close)
            return self.proves(context, formula, local, self._close, self._links.mark(rise))
        return None

    def _formulas(
        self, context: Context, goal: Expr, guarded: Expr, local: list[Theorem]
    ) -> Iterator[tuple[Expr, bool]]:
        """Each with whether its margin is known never to fall.

        The search for a potential comes first, since it is quick unless a side is an absolute value.
        """
        plain = [(formula, False) for formula in dict.fromkeys([guarded, goal])]
        if goal.op not in ORDERS or goal.op == "==":
            yield from plain
            return
        if any(side.is_call("abs") for side in goal.args):
            yield from plain
            plain = []
        indices = [index for index in over_sets(goal.free) if not index.fixed]
        if grows_exponentially(goal):
            logarithms = goal.map(lambda side: call("log", side))
            if indices:  # the search for a potential would run for each player
                yield logarithms, True
            found = self._potentials(context, logarithms, local).by_program()
            yield from ((formula, True) for formula in _strengthened(logarithms, found))
        if exponentials := _without_logarithm(goal, context):
            yield exponentials, True
        potentials = self._potentials(context, goal, local)
        for guesses in (potentials.by_normaliser, potentials.by_program, potentials.by_discount):
            yield from ((formula, True) for formula in _strengthened(goal, guesses()))
        yield from plain
        if guarded == goal and indices:  # one entry may need the others' earlier values
            yield tree.bind("all", indices, goal), False
        yield from ((formula, False) for formula in islice(_strengthened(goal, potentials.by_factors()), MAX_GUESSES))

    def _potentials(self, context: Context, comparison: Expr, local: list[Theorem]) -> Potentials:
        value = laws.gap(comparison).args[0]
        supposed = [each.conclusion for each in (*local, *context.hypotheses) if NOW in each.conclusion.free]
        of_the_rise = self._compare(context.apart_from(NOW), local, node(">=", rise_of(value), ZERO))
        return Potentials(of_the_rise, value, supposed)

    def auxiliaries(self, context: Context, goal: Expr, local: list[Theorem]) -> list[Theorem]:
        """What holds of the goal's totals and of the claim's sequences in every round, though nothing says so.

        The goal's premises about this round, such as `t <= T`, guard each guess.
        """
        guard = _guard(local)
        supposed = derived.assumed(context.signature, rename(guard, {NOW: NEXT})) if guard != tree.TRUE else []
        comparison = self._compare(context.apart_from(NOW), supposed, node(">=", rise_of(tree.name("t", NOW)), ZERO))
        found: list[Theorem] = []
        for guess in dict.fromkeys(growth.guesses(comparison, tree.implication(guard, goal))):
            known = context.knowing([*context.known, *found])
            is_about_a_total = guess.args[0].is_call("total")
            formula = guess if is_about_a_total else tree.implication(guard, guess)
            found += filter(None, [self.proves(known, formula, local, self._close)])
        return found


def _guard(local: list[Theorem]) -> Expr:
    return tree.conjunction(theorem.conclusion for theorem in local if NOW in theorem.conclusion.free)


def _has_no_value_in_round_0(goal: Expr) -> bool:
    """Whether it takes the logarithm of a multiple of the round."""
    return any(part.is_call("log") and tree.name("t", NOW) in factors_of(part.args[0]) for part in goal.walk())


def _strengthened(comparison: Expr, potentials: Iterator[Expr]) -> Iterator[Expr]:
    gap, seen = laws.gap(comparison), set()
    with suppress(OutOfBudget):
        for potential in potentials:
            if potential not in seen:
                seen.add(potential)
                yield comparison if potential == ZERO else node(gap.op, node("-", gap.args[0], potential), ZERO)


def _without_logarithm(comparison: Expr, context: Context) -> Expr | None:
    """For a sequence against a logarithm, the exponentials of both, if the hypotheses have it in an exponent."""
    powers = (part for each in context.hypotheses for part in each.conclusion.walk() if part.is_call("exp"))
    names = {part for power in powers for part in power.walk() if part.op == "name" and NOW in part.free}
    if names.intersection(comparison.args) and any(side.is_call("log") for side in comparison.args):
        return comparison.map(lambda side: side.args[0] if side.is_call("log") else call("exp", side))
    return None


def _is_always_within_a_round(formula: Expr) -> bool:
    is_always = formula.is_bind("all") and formula.indices == (NOW,)
    return is_always and not any(index.ahead for part in formula.walk() for index in part.indices)


def _returns_to_start(hypothesis: Expr) -> bool:
    """Whether it is a recurrence that reads round 0, under which nothing need be monotone."""
    return START in hypothesis.free and any(NEXT in part.indices for part in hypothesis.walk())


def _is_since_start(comparison: Expr) -> bool:
    left, right = comparison.args
    pairs = ((left, right), (right, left))
    return any(START not in now.free and tree.alike(rename(now, {NOW: START}), first) for now, first in pairs)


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
    if len(indices) == 1 and body.op == "==" and body.args[1].op in ("/", "name"):  # it starts uniform, or at a prior
        yield [node("==", tree.bind("sum", indices, body.args[0]), tree.ONE)]
