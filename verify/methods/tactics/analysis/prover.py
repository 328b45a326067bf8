"""The way from a goal to its theorem: within one round if that can be done, and else by induction."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from verify.claims.elaboration import NOW
from verify.claims.statement import Statement
from verify.kernel import theorems
from verify.kernel.facts import facts
from verify.kernel.monomials import TooLarge
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, Index, Template, node
from verify.methods.tactics import laws, squares, terms
from verify.methods.tactics.analysis import chain, ranges, rounds
from verify.methods.tactics.analysis.chain import Link, Links
from verify.methods.tactics.analysis.comparing import LINEAR, Comparison, Means
from verify.methods.tactics.analysis.knowledge import Budget, OutOfBudget, rounds_in
from verify.methods.tactics.analysis.logarithms import is_high_power
from verify.methods.tactics.analysis.potentials import NEXT
from verify.methods.tactics.citations import about_games, matchable
from verify.methods.tactics.citing import Sources
from verify.methods.tactics.goals import Closer, Context, Open
from verify.methods.tactics.matching import factors_of
from verify.methods.tactics.solving import Effort

#: The work for one goal, and the most that an attempt within a round may take of it.
BUDGET, SHARE = 800, 400
#: The effort of the sums of squares, as the last resort in a step of induction.
SQUARES = 0.05
#: And as the last resort of all.
LAST_SQUARES = 0.4
MAX_REMEMBERED = 256
INEQUALITIES = ("<", "<=", ">=", ">")


class Found(NamedTuple):
    theorem: Theorem | None
    cited: tuple[Statement, ...]
    links: Links


#: The search for a proof and the check of its steps ask the same questions.
_REMEMBERED: dict[object, Found] = {}


def forget_goals() -> None:
    """Each keeps its whole search alive. Kept from claim to claim, they end in one garbage collection of seconds."""
    _REMEMBERED.clear()


class Prover:
    """It serves the goals of one step. Its budget starts anew whenever it has closed one."""

    def __init__(self, statement: Statement, sources: Sources, is_asked: bool) -> None:
        """A step that did not ask for the search gets half the budget."""
        self._statement, self._sources, self._units = statement, sources, BUDGET if is_asked else SHARE
        self._budget = Budget(self._units)
        self._cited: list[Statement] = []
        #: The landmarks of the present search, and those of all the goals that it has closed.
        self._links, self.links = Links(), Links()

    def close(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
        given = tuple((each.conclusion, each.hypotheses) for each in (*local, *context.known, *context.hypotheses))
        key = context.signature, goal, given, bool(self._statement.claim.match)
        if (found := _REMEMBERED.get(key)) is None:
            self._cited, self._links = [], Links()
            found = Found(self._search(context, goal, local), tuple(self._cited), self._links)
            if len(_REMEMBERED) > MAX_REMEMBERED:
                _REMEMBERED.clear()
            if found.theorem:
                _REMEMBERED[key] = found
        if found.theorem is None:
            raise Open(context.shown(tree.implication(tree.conjunction(each.conclusion for each in local), goal)))
        for source in found.cited:
            self._sources.general(source)
        self.links.update(found.links)
        self._budget = Budget(self._units)
        return found.theorem

    def _cite(self, source: Statement) -> Theorem | None:
        self._cited.append(source)
        return Sources(self._sources.library).general(source)

    @cached_property
    def _library(self) -> Sequence[Statement]:
        """A lemma of the library may use the facts and what it cites, so that none rests on itself."""
        sources = [*matchable(), *about_games(self._statement.setting)]
        return [source for source in sources if source.claim.id in facts() or not self._statement.claim.match]

    def _search(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        context = context.knowing(context.known)
        context.effort, context.is_automatic = LINEAR, False
        has_rounds = NOW in goal.free and rounds.may_help(context, goal)
        if has_rounds and goal.op in ("<=", ">="):
            for simplify in (self._for_each_term, self._times_the_round, self._times_a_constant):
                if theorem := simplify(context, goal, local):
                    return theorem
        ahead = tree.rename(goal, {NOW: NEXT}) if has_rounds else goal
        is_recurrence = has_rounds and goal.op == "=="  # it holds wherever the memory lies
        remembered = ranges.memory_in(context.signature, ahead) if NOW in goal.free and not is_recurrence else []
        conditions = ranges.side_conditions(context.signature, ahead)
        if has_rounds or remembered or conditions:
            with suppress(Open):
                return self._in_one_round(context, goal, local, SHARE / (8 if has_rounds else 16))
        if remembered or conditions:
            with suppress(OutOfBudget, TooLarge, Open):
                context = self._with_ranges(context, remembered, conditions)
                return self._in_one_round(context, goal, local, SHARE / 8 if has_rounds else SHARE)
        has_had_its_share = bool(remembered or conditions) and not has_rounds
        with suppress(OutOfBudget, TooLarge):
            if (has_rounds or remembered) and (theorem := self._over_rounds(context, goal, local)):
                return theorem
        if not has_had_its_share:
            with suppress(Open):
                return self._in_one_round(context, goal, local)
        if goal.op not in INEQUALITIES or any(part.name == "det" for part in goal.walk()):
            return None
        for resort in (self._term_by_term, self._simplified_by_squares, self._for_either_sign):
            with suppress(OutOfBudget, TooLarge, Open):
                if theorem := resort(context, goal, local):
                    return theorem
        return None

    def _for_each_term(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """A bound on the best or the worst total is one on each, since no round need raise the same."""
        margin = laws.gap(goal).args[0]
        for best in dict.fromkeys(part for part in goal.walk() if _is_extreme_total(part)):
            weights = terms.cofactors(context.normal(margin), context.normal(best))
            if len(weights) != 1 or any((scale > 0) == (best.name == "max") for scale in weights[0].values()):
                continue
            (index,) = best.indices
            own = Index(index.name + "'" * (index in goal.free), index.domain)
            each = tree.bind("all", [own], _replaced(goal, best, Template(best.indices, best.args[0]).at([own])))
            with suppress(Open):
                shown = self._links.mark(context.prove(each, local, self._anew))
                return _patient(context).arithmetic(goal, [*local, shown])
        return None

    def _times_the_round(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """A bound on a mean over the rounds is one on their total, which also has a value in round 0."""
        round_, writer = tree.name("t", NOW), terms.Terms(context.normal)
        quotients = (part for part in goal.walk() if part.op == "/" and round_ in factors_of(part.args[1]))
        if not any(part.is_call("total") for quotient in quotients for part in quotient.walk()):
            return None
        with suppress(OutOfBudget, TooLarge, Open):
            whole = self._comparison(context, local, goal, SHARE / 10).simple(node("*", round_, laws.gap(goal).args[0]))
            if terms.reciprocal(round_) not in map(writer.plain, whole.walk()):
                lasting = [theorem for theorem in local if NOW not in theorem.conclusion.free]
                shown = self._links.mark(self._anew(context, node(">=", whole, ZERO), lasting))
                with suppress(Open):
                    return self._briefly(context, goal, [*local, shown])
                return _patient(context).arithmetic(goal, [*local, shown])
        return None

    def _times_a_constant(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """Without a denominator such as 1 - exp(-eta), which every round's lemmas would have to cancel."""
        for own, other in permutations(goal.args):
            if own.op != "/" or NOW in own.args[1].free or not terms.has_exponential(own.args[1]):
                continue
            top, bottom = own.args
            if sign := self._comparison(context, local, goal, SHARE / 10).knowledge.signs.positive(bottom):
                cleared = goal.map({own: top, other: node("*", bottom, other)}.__getitem__)
                with suppress(Open):
                    shown = self._links.mark(self._anew(context, cleared, local))
                    return _patient(context).follows(goal, [shown, sign])
        return None

    def _anew(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
        if (theorem := self._search(context, goal, local)) is None:
            raise Open
        return theorem

    def _term_by_term(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """Each term gets a search of its own, which the sums and their lemmas do not crowd."""
        numbers = context.knowing(filter(_is_about_entries, context.known))
        numbers.hypotheses = list(filter(_is_about_entries, context.hypotheses))
        premises = list(filter(_is_about_entries, local))

        def on_term(term: Expr) -> Theorem | None:
            with suppress(Open):
                return self._in_one_round(numbers, term, premises, SHARE / 3)
            return None

        return self._comparison(context, local, goal).term_by_term(goal, on_term)

    def _simplified_by_squares(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """Rewriting may leave a polynomial where the goal as written has quotients, logarithms or later rounds."""

        def by_squares(simple: Expr) -> Theorem:
            self._budget.spend(BUDGET * SQUARES)
            shares = [part for part in dict.fromkeys(simple.walk()) if _is_share_of_a_round(part)]
            if len(shares) == 1 and not _reads_the_round(_replaced(simple, shares[0], ONE)):
                return self._for_any_value(context, simple, local, shares[0], (ZERO, ONE), in_squares)
            return self._links.mark(in_squares(context, simple, local), Link(chain.SQUARES))

        def in_squares(context: Context, polynomial: Expr, local: list[Theorem]) -> Theorem:
            return squares.prove(context, polynomial, local, LAST_SQUARES)

        return self._comparison(context, local, goal).as_polynomial(goal, by_squares)

    def _for_either_sign(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """A number in an exponent may have either sign, which decides whether it keeps the bounds on its cofactor.

        So may what an absolute value there hides.
        """
        factors = [factor for part in goal.walk() if part.is_call("exp") for factor in factors_of(part.args[0])]
        numbers = [factor for factor in factors if factor.op == "name" and not factor.indices]
        hidden = [factor.args[0] for factor in factors if factor.is_call("abs") and set(factor.free) <= set(goal.free)]
        signs = self._comparison(context, local, goal).knowledge.signs
        for scale in dict.fromkeys([*hidden, *numbers]):
            if not signs.not_negative(scale) and not signs.not_negative(node("neg", scale)):
                cases = []
                for side in (node(">=", scale, ZERO), node("<=", scale, ZERO)):
                    supposed = [*local, theorems.assume(context.signature, side)]
                    cases.append(theorems.discharge(side, self._in_one_round(context, goal, supposed, SHARE / 2)))
                return context.follows(goal, list(map(self._links.mark, cases)))
        return None

    @property
    def _induction(self) -> rounds.Induction:
        return rounds.Induction(self._with_squares, self._quickly, self._comparison, self._links)

    def _with_ranges(self, context: Context, remembered: list[Expr], conditions: list[Expr]) -> Context:
        """With a range for this memory and with these conditions, as far as the bounds on the payoffs give them."""
        general = context.apart_from(NOW)
        about_payoffs = node(">=", ranges.entry_of(context.signature, "u"), ZERO)
        payoffs = self._comparison(general, [], about_payoffs, SHARE / 10).payoff_bounds() if remembered else []
        limits = [theorem.conclusion for theorem in payoffs]
        guesses = (side for name in remembered for side in ranges.guesses(name, limits))
        found = self._induction.lasting(general.knowing([*general.known, *payoffs]), guesses, [])
        for name in remembered:
            if not any(_bounds_above(theorem.conclusion, name) for theorem in found):
                for guess in ranges.steady_range(context.signature, name, limits):
                    found += filter(None, [self._induction.proves(general, guess, [], self._briefly)])
        for condition in conditions:
            with suppress(Open):
                met = general.prove(condition, close=self._briefly)
                found.append(self._links.mark(met))
        return context.knowing([*context.known, *found])

    def _over_rounds(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        induction = self._induction
        if invariants := induction.invariants(context, local):
            context = context.knowing([*context.known, *invariants])
            with suppress(Open):
                return self._quickly(context, goal, local)
        if theorem := induction.prove(context, goal, local):
            return theorem
        if auxiliaries := induction.auxiliaries(context, goal, local):
            context = context.knowing([*context.known, *auxiliaries])
            with suppress(Open):
                return self._in_one_round(context, goal, local, SHARE / 4)
            return induction.proves(context, goal, local, self._with_squares)
        return None

    def _comparison(self, context: Context, local: list[Theorem], goal: Expr, share: float = SHARE) -> Comparison:
        means = Means(self._library, self._cite, True, self._links)
        return Comparison(context, local, goal, means, self._budget.part(share))

    def _quickly(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
        with suppress(Open):
            return context.arithmetic(goal, local)
        with suppress(OutOfBudget, TooLarge):
            comparison = self._comparison(context, local, goal, SHARE / 10)
            if theorem := comparison.prove(goal) if goal.op == "==" else comparison.knowledge.shown(goal):
                return theorem
        raise Open

    def _briefly(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
        return self._in_one_round(context, goal, local, SHARE / 8)

    def _with_squares(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
        with suppress(Open):
            return self._in_one_round(context, goal, local, SHARE / 2)
        if any(part.is_call("exp", "log") for part in goal.walk()):
            raise Open
        self._budget.spend(BUDGET * SQUARES)
        if not any(part.op == "bind" for part in goal.walk()) and not context.signature.setting.kind:
            with suppress(Open):
                return _patient(context).arithmetic(goal, local)
        with suppress(Open):
            return self._links.mark(squares.prove(context, goal, local, SQUARES), Link(chain.SQUARES))
        is_one_round = not any(NOW in theorem.conclusion.free for theorem in local)
        has_shares = any(_is_share_of_a_round(part) for each in context.hypotheses for part in each.conclusion.walk())
        may_simplify = goal.op in INEQUALITIES and NEXT in rounds_in(goal) and (is_one_round or has_shares)
        if may_simplify and (theorem := self._simplified_by_squares(context, goal, local)):
            return theorem
        raise Open

    def _in_one_round(self, context: Context, goal: Expr, local: list[Theorem], share: float = SHARE) -> Theorem:
        bases = [part.args[0] for part in goal.walk() if is_high_power(part) and part.args[0].op != "name"]
        if bases and set(bases[0].free) <= set(goal.free):
            return self._for_any_value(context, goal, local, bases[0], (bases[0], bases[0]), self._in_one_round)
        if not any(map(is_high_power, goal.walk())):
            with suppress(Open):
                return context.arithmetic(goal, local)
        with suppress(OutOfBudget, TooLarge):
            if theorem := self._comparison(context, local, goal, share).prove(goal):
                return theorem
        raise Open

    def _for_any_value(
        self, context: Context, goal: Expr, local: list[Theorem], part: Expr, limits: tuple[Expr, Expr], close: Closer
    ) -> Theorem:
        """The goal for any number within these limits in place of the part, which is then never multiplied out.

        Equal limits are two inequalities, since an equation would be substituted.
        """
        stand_in = tree.name(f".base_{tree.fresh(NOW).name.partition('#')[2]}")
        sides = [node(relation, stand_in, limit) for relation, limit in zip((">=", "<="), limits, strict=True)]
        assumed = [theorems.assume(context.signature, side) for side in sides]
        general = close(context, _replaced(goal, part, stand_in), [*local, *assumed])
        general = theorems.discharge(node("and", *sides), general)
        special = laws.instance(context.signature, general, {stand_in.name: part})
        if limits == (part, part):
            within = laws.infer(context.signature, "a >= a and a <= a", a=part)
        else:
            within = _patient(context).follows(special.conclusion.args[0], [])
        self._links.clear()  # they speak of the stand-in
        return self._links.mark(theorems.detach(special, within), Link(chain.ANALYSIS, is_step=False))


def _replaced(expr: Expr, part: Expr, other: Expr) -> Expr:
    return other if expr == part else expr.map(lambda inner: _replaced(inner, part, other))


def _is_extreme_total(expr: Expr) -> bool:
    is_extreme = expr.is_bind("min", "max") and len(expr.indices) == len(expr.args) == 1
    return is_extreme and NOW in expr.free and not any(part.is_call("abs") for part in expr.walk())


def _reads_the_round(expr: Expr) -> bool:
    return any(part.op == "name" and part.name == "t" for part in expr.walk())


def _is_share_of_a_round(expr: Expr) -> bool:
    """Whether it is a weight such as 1 / (t + 2)."""
    names = {part.name for part in expr.walk() if part.op != "num" and not part.args}
    return terms.denominator_of(expr) is not None and names == {"t"}


def _patient(context: Context) -> Context:
    other = context.knowing(context.known)
    other.effort = Effort(attempts=3)
    return other


def _is_about_entries(theorem: Theorem) -> bool:
    return not any(part.is_bind("sum") for part in theorem.conclusion.walk())


def _bounds_above(formula: Expr, name: Expr) -> bool:
    return any(part.op == "<=" and part.args[0].name == name.name for part in formula.walk())


def by_algebra(context: Context, goal: Expr, local: list[Theorem], with_taylor: bool = False) -> Theorem:
    """Within one round, from the premises alone."""
    linear = context.knowing(context.known)
    linear.effort, linear.is_automatic = LINEAR, False
    if not any(map(is_high_power, goal.walk())):
        with suppress(Open):
            return linear.arithmetic(goal, local)
    with suppress(OutOfBudget, TooLarge):
        means = Means((), lambda source: None, with_taylor, Links())
        if theorem := Comparison(linear, local, goal, means, Budget(BUDGET)).prove(goal):
            return theorem
    raise Open(context.shown(tree.implication(tree.conjunction(each.conclusion for each in local), goal)))
