"""One goal in one round: simplified, and then combined from bounds, compared term by term, or put to the solver."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

from verify.algebra.polynomials import combine
from verify.claims.elaboration import NOW
from verify.claims.game_class import COLS, ROWS
from verify.claims.statement import Statement
from verify.kernel import theorems
from verify.kernel.monomials import Monomial, Poly
from verify.kernel.normal import blocks, over_sets
from verify.kernel.signature import SIZE_OF
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, Index, Template, call, node
from verify.methods.tactics import derived, laws, terms
from verify.methods.tactics.analysis import chain
from verify.methods.tactics.analysis.chain import Link, Links
from verify.methods.tactics.analysis.combining import Bound
from verify.methods.tactics.analysis.hints import Hints
from verify.methods.tactics.analysis.instances import (
    COARSE,
    LAYERS,
    MUTUAL,
    ORDER,
    TAYLOR,
    Cite,
    Instance,
    Instances,
    parts_of,
)
from verify.methods.tactics.analysis.knowledge import ORDERS, QUICK, Budget, Knowledge, rounds_in
from verify.methods.tactics.analysis.taylor import bounds
from verify.methods.tactics.analysis.taylor.approximating import MAX_EXPONENT
from verify.methods.tactics.analysis.taylor.deciding import decided, exponentiated
from verify.methods.tactics.goals import Context
from verify.methods.tactics.matching import factors_of
from verify.methods.tactics.signs import summed

LINEAR = QUICK._replace(nonlinear=False)
MAX_SPLITS = 3
MAX_PADDINGS = 4
#: Shows that the term of a sum over these indices is not negative, or positive.
_OnTerm = Callable[[tuple[Index, ...], Expr, str], Theorem | None]


class Means(NamedTuple):
    """What a comparison may use beside its premises, and where it leaves its landmarks."""

    library: Sequence[Statement]
    cite: Cite
    has_taylor: bool
    links: Links


class Comparison:
    def __init__(self, context: Context, local: list[Theorem], goal: Expr, means: Means, budget: Budget) -> None:
        self.knowledge = knowledge = Knowledge(context, local, goal, budget, means.links)
        self.instances, self.means, self._mark = (
            Instances(knowledge, means.library, means.cite),
            means,
            means.links.mark,
        )
        self.signature, self.writer = knowledge.signature, knowledge.writer
        self._hints = Hints(knowledge, self.instances)
        self._afresh = partial(Comparison, context, local, means=means, budget=budget)
        self._layers: set[int] = set()
        self._brought: list[Expr] = []
        self._multiples: set[tuple[Bound, Expr]] = set()
        #: How many bounds there were before the first instance.
        self._own_bounds: int | None = None
        self.instances.notice([goal])
        formulas = [goal, *(theorem.conclusion for theorem in knowledge.stated)]
        has_binder = any(part.op == "bind" for formula in formulas for part in formula.walk())
        self._has_sums = has_binder or bool(self.signature.setting.kind)

    def prove(self, goal: Expr) -> Theorem | None:
        is_about_sign = goal.op in (">", ">=", "!=") and goal.args[1] == ZERO
        if (goal.op == "==" or is_about_sign) and (theorem := self.knowledge.shown(goal)):
            return theorem
        self.knowledge.fill()
        if goal.op in ORDERS and (_suits_logarithms(goal) or any(part.is_call("log") for part in goal.walk())):
            self.knowledge.add(self._premises_in_logarithms())
        theorem = self._formula(goal, MAX_SPLITS)
        link = Link(is_step=False, asides=partial(self._logarithms_apart, goal))
        return theorem and self.instances.justified(self._mark(theorem, link))

    def proved_afresh(self, goal: Expr) -> Theorem | None:
        """Another goal, in a search that the terms of this one do not crowd."""
        return self._afresh(goal).prove(goal)

    def simple(self, expr: Expr) -> Expr:
        """The expression in its simplest form. Its terms are then in play."""
        self.knowledge.fill()
        step = self.knowledge.rewriter.simplified(expr)
        plain = self.writer.plain(laws.right(step) if step else expr)
        self.instances.notice([expr, plain])
        self.knowledge.describe(plain)
        self.knowledge.describe_squares(expr)
        if any(part.is_call("exp", "log") for part in plain.walk()):
            self.knowledge.tie_scores()
        return plain

    def as_polynomial(self, goal: Expr, method: Callable[[Expr], Theorem]) -> Theorem | None:
        """By a method for polynomials, if the goal simplifies to one. A positive factor in front is set aside."""
        knowledge, gap = self.knowledge, laws.gap(goal)
        self._write_logarithms_as_scores(self.simple(gap.args[0]))
        poly = knowledge.normal(self.simple(gap.args[0]))
        weight, rest = self._positive_factor(poly)
        is_new = knowledge.normal.difference(rest, gap.args[0])
        if not is_new or any(atom.is_call("exp", "log", "power") for atom in self.writer.atoms(rest)):
            return None
        law = f"a > 0 and b {gap.op} 0 implies a * b {gap.op} 0"
        theorem = laws.attempt(self.signature, law, knowledge.signs.positive(weight), method(node(gap.op, rest, ZERO)))
        same = theorem and knowledge.rewriter.equal(laws.left(theorem), gap.args[0])
        theorem = theorem and same and laws.from_gap(self.signature, goal, laws.carried(theorem, same))
        return theorem and self.instances.justified(theorem)

    def _write_logarithms_as_scores(self, value: Expr) -> None:
        """Under entropy, log z and p differ by a constant of the player, which a rate does not see."""
        if any(atom.is_call("log") for atom in self.writer.atoms(value)):
            for instance in self.instances.in_play():
                for theorem in self.instances.theorems(instance):
                    if theorem.conclusion.op == "==" and laws.left(theorem).is_call("log"):
                        self.knowledge.rewriter.learn_logarithm(theorem)

    def term_by_term(self, goal: Expr, method: Callable[[Expr], Theorem | None]) -> Theorem | None:
        """As one sum whose term has none. The method gets that term at an index of its own."""

        def on_term(variables: tuple[Index, ...], term: Expr, relation: str) -> Theorem | None:
            if any(part.op == "bind" for part in self.writer.plain(term).walk()):
                return None
            own = tuple(map(tree.fresh, (Index("i", variable.domain) for variable in variables)))
            weights = list(self._weights(variables, term))
            spares = [node("-", *pair) for pair in permutations(weights[:2], 2)]
            for whole in (term, *(node("+", term, spare) for spare in spares)):
                factor, rest = self._positive_factor(self.knowledge.normal(self.simple(whole)))
                if each := method(node(">=", Template(variables, rest).at(own), ZERO)):
                    each = theorems.specialise(derived.for_all(own, each), variables)
                    weight = self.knowledge.signs.not_negative(factor)
                    return laws.attempt(self.signature, "a >= 0 and b >= 0 implies a * b >= 0", weight, each)
            return None

        gap = laws.gap(goal)
        simple = self.simple(gap.args[0])
        theorem = self._termwise(on_term, node(gap.op, simple, ZERO), None)
        same = theorem and self.knowledge.rewriter.equal(simple, gap.args[0])
        return theorem and same and laws.from_gap(self.signature, goal, laws.carried(theorem, same))

    def _positive_factor(self, poly: Poly) -> tuple[Expr, Expr]:
        """The positive components that every term has, and what is left."""
        shared = terms.common_part(poly)
        common = tuple(part for part in shared if self.knowledge.signs.positive(self.writer.component(part)))
        rest = {terms.without(monomial, common): scale for monomial, scale in poly.items()}
        return self.writer.term(common), self.writer.written(rest)

    def payoff_bounds(self) -> list[Theorem]:
        """What the lemmas about games say of the payoffs, if the goal names them."""
        self.knowledge.fill()
        assumed = [theorem for each in self.instances.on_payoffs() for theorem in self.instances.theorems(each)]
        return [terms.closed(theorem) for theorem in map(self.instances.justified, assumed) if theorem]

    def extend(self, layer: int) -> bool:
        """Adds a layer of instances. False if it has none."""
        knowledge = self.knowledge
        if not self._layers:
            self.instances.notice(theorem.conclusion for theorem in knowledge.stated)
            self.instances.notice(self.writer.written(bound.poly) for bound in knowledge.bounds[: self._own_bounds])
            self.instances.notice_limits()
        has_grown = self._take(self.instances.matching(layer))
        self._layers.add(layer)
        return has_grown

    def extend_by_single_terms(self) -> bool:
        """Most goals need only a lemma about one of their own sums."""
        return self._take([] if self._layers else self.instances.of_single_terms())

    def _take(self, instances: list[Instance]) -> bool:
        knowledge, count, before = self.knowledge, len(self.knowledge.raw), len(self.knowledge.bounds)
        self._own_bounds = self._own_bounds or before
        for instance in instances:
            for theorem in self.instances.theorems(instance):
                # The solver can split on a premise, and a combination of bounds cannot.
                is_of_sums = instance.match.domains or terms.variables_of(theorem.conclusion)
                is_for_sums = is_of_sums or (instance.layer != ORDER and self._has_sums)
                knowledge.add(knowledge.detached(theorem) if is_for_sums else [theorem])
        for bound in (
            () if self._layers else knowledge.bounds[before:]
        ):  # others may bound the logarithms that it brings
            atoms = self.writer.atoms(self.writer.written(bound.poly))
            self._brought += [atom for atom in atoms if not terms.variables_of(atom) and _is_worth_bounding(atom)]
        return len(knowledge.raw) > count

    def _logarithms_apart(self, goal: Expr) -> Iterator[Theorem]:
        """For a reader, what became of the goal's logarithms."""
        for part in dict.fromkeys(map(terms.standard, parts_of(goal))):
            if (
                part.is_call("log")
                and _hides_something(part.args[0])
                and (step := self.knowledge.rewriter.simplified(part))
            ):
                yield laws.chained(step, self.writer.equation(laws.right(step), self.writer.plain(laws.right(step))))

    def _formula(self, goal: Expr, splits: int) -> Theorem | None:
        is_denominator = goal.op == "!=" and goal.args[1] == ZERO and any(part.is_bind("sum") for part in goal.walk())
        if is_denominator and (positive := self._formula(node(">", *goal.args), splits)):
            return laws.infer(self.signature, "a > 0 implies a != 0", positive)
        if goal.op not in ORDERS:
            return self._by_solver(goal, goal)
        if goal.op in ("<=", ">=") and _suits_logarithms(goal) and (theorem := self._without_weight(goal, splits)):
            return theorem
        if goal.op != "==" and _suits_logarithms(goal) and (by_logs := self._by_logarithms(goal, splits)):
            return by_logs
        return self._comparison(goal, splits)

    def _comparison(self, goal: Expr, splits: int) -> Theorem | None:
        gap = laws.gap(goal)
        value, simple = gap.args[0], self.simple(gap.args[0])
        self._notice_logarithms(goal)
        self._notice_products(simple)
        theorem: Theorem | None
        if goal.op == "==" and not self.knowledge.normal(simple):
            theorem = self.writer.equation(simple, ZERO)
        elif goal.op == "==":
            theorem = self._equation(simple, splits)
        else:
            theorem = self._inequality(node(gap.op, simple, ZERO), gap, splits)
        if theorem and theorem.conclusion != gap:
            same = self.knowledge.rewriter.equal(simple, value)
            theorem = same and laws.carried(theorem, same)
        return theorem and laws.from_gap(self.signature, goal, theorem)

    def _without_weight(self, goal: Expr, splits: int) -> Theorem | None:
        """A factor of both sides that may be 0 would keep them from having logarithms."""
        signs, sides = self.knowledge.signs, [factors_of(side) for side in goal.args]
        for weight in (factor for factor in sides[0] if factor in sides[1]):
            if not signs.positive(weight) and (sign := signs.not_negative(weight)):
                for factors in sides:
                    factors.remove(weight)
                rest = self._formula(node(goal.op, *(tree.product(*factors) for factors in sides)), splits)
                law = f"a {goal.op} b and c >= 0 implies c * a {goal.op} c * b"
                if (weighted := laws.attempt(self.signature, law, rest and self._mark(rest), sign)) is None:
                    return None
                gap = laws.respelt(self.knowledge.normal, laws.against_zero(weighted), laws.gap(goal).args[0])
                return laws.from_gap(self.signature, goal, gap)
        return None

    def _by_logarithms(self, goal: Expr, splits: int) -> Theorem | None:
        """Between positive products, where a high power becomes a multiple."""
        first, second = map(self.knowledge.signs.positive, goal.args)
        if not first or not second:
            return None
        logarithms = goal.map(lambda side: call("log", side))
        ordered = self._comparison(logarithms, splits)
        ordered = ordered and self._mark(ordered, Link(asides=partial(self._logarithms_apart, logarithms)))
        return ordered and laws.infer(self.signature, laws.LOG_REFLECTS[goal.op], first, second, ordered)

    def _premises_in_logarithms(self) -> Iterator[Theorem]:
        """Those that compare positive products, with an exponential or a next value among the factors."""
        for theorem in self.knowledge.stated:
            formula = theorem.conclusion
            factors = [factor for side in formula.args for factor in factors_of(side)]
            has_exponential = any(factor.is_call("exp", "power") for factor in factors)
            is_product = all(factor.op in ("name", "num", "/") for factor in factors)
            is_recurrence = is_product and len({index.ahead for index in rounds_in(formula)}) > 1
            if formula.op in laws.LOG_KEEPS and (has_exponential or is_recurrence):
                signs = map(self.knowledge.signs.positive, formula.args)
                if ordered := laws.attempt(self.signature, laws.LOG_KEEPS[formula.op], *signs, theorem):
                    yield ordered

    def _notice_logarithms(self, goal: Expr) -> None:
        """Positive sides compare as their logarithms do. That helps with exponents, and with a constant's logarithm."""
        stated = [theorem.conclusion for theorem in self.knowledge.stated]
        has_exponent = any(part.is_call("power") for part in goal.walk())
        has_logarithm = any(part.is_call("log") for formula in stated for part in formula.walk())
        is_plain = not any(part.is_call("log") or part.op == "bind" for part in goal.walk())
        if (has_exponent or (has_logarithm and is_plain)) and all(map(self.knowledge.signs.positive, goal.args)):
            for side in goal.args:
                self.simple(call("log", side))

    def _notice_products(self, value: Expr) -> None:
        """A sum of logarithms, each added or taken away, is a comparison of two products."""
        poly = self.knowledge.normal(value)
        logarithms = {self.writer.term(monomial): scale for monomial, scale in poly.items()}
        if len(poly) > 2 and all(term.is_call("log") and abs(scale) == 1 for term, scale in logarithms.items()):
            for side in (1, -1):
                arguments = [term.args[0] for term, scale in logarithms.items() if scale == side]
                self.instances.notice([call("log", tree.product(*arguments))])

    def _equation(self, value: Expr, splits: int) -> Theorem | None:
        above = self._inequality(node(">=", value, ZERO), None, splits)
        below = above and self._inequality(node(">=", node("neg", value), ZERO), None, splits)
        return above and below and laws.infer(self.signature, "a >= 0 and -a >= 0 implies a == 0", above, below)

    def _inequality(self, goal: Expr, raw: Expr | None, splits: int) -> Theorem | None:
        """Either of the two, which are `a >= 0` or `a > 0` in the simplest form and as written."""
        knowledge = self.knowledge
        if not self._has_sums:
            theorem = self._with_softplus(goal) or self._with_tangents_nearby(goal) or self._at_worst_value(goal)
            knowledge.add(() if theorem else self._hints.half_slopes(goal.args[0]))
            return theorem or self._by_solver(goal, raw) or knowledge.combiner.prove(goal, knowledge.bounds)
        if splits and (theorem := self._by_squaring(goal, splits)):
            return theorem
        if splits and self._bounds_a_modulus_of_logarithms(goal):
            return self._by_cases(goal, splits)
        if self._bounds_a_modulus(goal) and (theorem := self._entrywise(goal)):
            return theorem
        hints, (value, _) = self._hints, goal.args
        knowledge.add(hints.gram_forms(value))
        self._take([*hints.stretches(value), *hints.mixtures(value), *hints.softplus(value), *hints.differences(value)])
        if theorem := knowledge.combiner.prove(goal, knowledge.bounds):
            return theorem
        if theorem := self._with_multiples(goal, knowledge.bounds[: self._own_bounds]):
            return theorem
        if theorem := self._with_tangents_nearby(goal):
            return theorem
        if splits and self._bounds_two_maxima(goal):
            return self._by_cases(goal, splits)
        equations = [bound for bound in knowledge.bounds if bound.relation == "==" and bound.variables]
        self.instances.notice(
            map(self.writer.written, knowledge.combiner.brought(knowledge.normal(goal.args[0]), equations))
        )
        if self.extend_by_single_terms() and (theorem := knowledge.combiner.prove(goal, knowledge.bounds)):
            return theorem
        if self.extend(ORDER) and (theorem := knowledge.combiner.prove(goal, knowledge.bounds)):
            return theorem
        if theorem := self._with_multiples(goal, list(knowledge.bounds)) or self._without_denominator(goal):
            return theorem
        if self.means.has_taylor and (theorem := self._termwise(self._term_by_taylor, goal, raw)):
            return theorem
        if splits == MAX_SPLITS and (theorem := self._through_extreme(goal)):
            return theorem
        if self.extend(COARSE) | self.extend(TAYLOR) and (theorem := knowledge.combiner.prove(goal, knowledge.bounds)):
            return theorem
        if self.means.has_taylor and (theorem := self._under_tangent(self._term_by_taylor, goal)):
            return theorem
        if theorem := self._termwise(self._term_by_solver, goal, raw) or (
            self._by_cases(goal, splits) if splits else None
        ):
            return theorem
        if theorem := self._by_taylor(goal, raw) or self._under_tangent(self._term_by_solver, goal):
            return theorem
        self.instances.notice([*self._brought, *(softmax.args[1] for softmax in knowledge.tie_scores())])
        for layer in LAYERS:
            if self.extend(layer) and (theorem := knowledge.combiner.prove(goal, knowledge.bounds)):
                return theorem
        return self._solved(goal, self._relevant(goal, knowledge.simple))

    def _without_denominator(self, goal: Expr) -> Theorem | None:
        """Times a positive denominator of several terms, which no multiplier of a single bound would cancel."""
        knowledge, poly = self.knowledge, self.knowledge.normal(goal.args[0])
        factors = (factor for term in poly for factor in self.writer.factors(term))
        for denominator in dict.fromkeys(filter(None, map(terms.denominator_of, factors))):
            if len(knowledge.normal(denominator)) < 2 or not (sign := knowledge.signs.positive(denominator)):
                continue
            ((inverse,),) = knowledge.normal(terms.reciprocal(denominator))
            over = self.writer.written({terms.without(t, (inverse,)): s for t, s in poly.items() if inverse in t})
            rest = self.writer.written({term: scale for term, scale in poly.items() if inverse not in term})
            multiple = node("+", node("*", rest, denominator), over)
            if cleared := knowledge.combiner.prove(node(goal.op, multiple, ZERO), knowledge.bounds):
                law = f"a * b + c {goal.op} 0 and b > 0 implies a + c * (1 / b) {goal.op} 0"
                divided = laws.infer(self.signature, law, self._mark(cleared), sign)
                return laws.respelt(knowledge.normal, divided, goal.args[0])
        return None

    def _at_worst_value(self, goal: Expr) -> Theorem | None:
        """An entry that occurs only as b v - c log(v) takes the value c / b, at which that is least."""
        knowledge, poly = self.knowledge, self.knowledge.normal(goal.args[0])
        logarithms = (atom for atom in self.writer.atoms(goal.args[0]) if atom.is_call("log"))
        weights = {atom.args[0]: terms.cofactors(poly, knowledge.normal(atom)) for atom in logarithms}
        for entry, weight in weights.items():
            slopes = terms.cofactors(poly, knowledge.normal(entry)) if entry.op == "name" and weight else []
            if not slopes or len(slopes[0]) < 2:  # a single term is the tangent at another logarithm
                continue
            loss = combine([(-1, weight[0])])
            unit = tree.product(*(other for other in weights if weights[other] == [loss]))
            slope = tree.product(self.writer.written(slopes[0]), unit)
            signs = map(knowledge.signs.positive, (node("/", entry, unit), slope, self.writer.written(loss)))
            if (least := laws.attempt(self.signature, laws.LOG_CONJUGATE, *signs)) is None:
                continue
            rest = node(goal.op, self.simple(node("-", goal.args[0], node("-", *least.conclusion.args))), ZERO)
            if entry not in rest.walk() and (theorem := self.proved_afresh(rest)):
                knowledge.add([self._mark(least), self._mark(theorem)])
                return knowledge.combiner.prove(goal, knowledge.bounds)
        return None

    def _with_tangents_nearby(self, goal: Expr) -> Theorem | None:
        knowledge = self.knowledge
        premises = [self.writer.written(bound.poly) for bound in knowledge.bounds[: self._own_bounds]]
        gains, instances = self._hints.tangents_nearby([goal.args[0], *premises])
        if not instances or not self._take(instances):
            return None
        knowledge.add(gains)
        return knowledge.combiner.prove(goal, knowledge.bounds)

    def _with_softplus(self, goal: Expr) -> Theorem | None:
        instances = self._hints.softplus(goal.args[0])
        return self._solved(goal, list(self.knowledge.simple)) if instances and self._take(instances) else None

    def _with_multiples(self, goal: Expr, known: list[Bound]) -> Theorem | None:
        """With each of these bounds that the goal holds times a polynomial, such as (1 - eta)^2."""
        knowledge, before = self.knowledge, len(self.knowledge.bounds)
        poly = knowledge.normal(goal.args[0])
        for bound in known:
            if not bound.theorem or bound.relation == "==" or bound.variables or len(bound.poly) < 2:
                continue
            about_sums = {term: scale for term, scale in bound.poly.items() if self._reads_a_sum(term)}
            for factor in map(self.writer.written, terms.cofactors(poly, about_sums)):
                is_new = factor.op == "+" and (bound, factor) not in self._multiples
                self._multiples.add((bound, factor))
                if is_new and (sign := knowledge.signs.not_negative(factor)):
                    law = f"a {bound.relation} 0 and b >= 0 implies b * a >= 0"
                    knowledge.add([laws.infer(self.signature, law, bound.theorem, sign)])
        return knowledge.combiner.prove(goal, knowledge.bounds) if len(knowledge.bounds) > before else None

    def _reads_a_sum(self, term: Monomial) -> bool:
        return any(part.is_bind("sum") for part in self.writer.term(term).walk())

    # One variable

    def _by_taylor(self, goal: Expr, raw: Expr | None, spare: Expr | None = None) -> Theorem | None:
        """Either of the two. Taking exp and log apart may hide the variable."""
        if not self.means.has_taylor:
            return None
        atoms = list(self.writer.atoms(goal.args[0]))
        is_nested = any(atom.is_call("log") and any(part.is_call("exp") for part in atom.walk()) for atom in atoms)
        if is_nested and not spare and any(atom.is_call("abs", "min", "max") for atom in atoms):
            return self._by_cases(goal, 1)
        found = exponentiated(self.knowledge, goal) if is_nested and not spare else None
        found = found or decided(self.knowledge, [goal, raw] if raw and not is_nested else [goal], spare)
        if found is None:
            return None
        note = f"The interval of the variable is split at {', '.join(map(str, found.cuts))}." if found.cuts else ""
        return self._mark(found.theorem, Link(chain.TAYLOR, is_step=False, note=note))

    def _enclose_constants(self, goal: Expr) -> bool:
        """Adds bounds on exp and log at rational numbers. False if there are none."""
        known = []
        for atom in self.writer.atoms(goal.args[0]) if self.means.has_taylor else ():
            argument = tree.constant(atom.args[0]) if atom.is_call("exp", "log") else None
            if argument and (-MAX_EXPONENT if atom.name == "exp" else 0) < argument < MAX_EXPONENT:
                for direction in (1, -1):
                    value = bounds.estimate(atom.name, argument, 24, direction)
                    theorem = laws.instance(self.signature, bounds.enclosure(atom.name, argument, value, direction), {})
                    known.append(self._mark(theorem, Link(chain.TAYLOR, is_step=False)))
        self.knowledge.add(known)
        return bool(known)

    # The solver

    def _solved(self, goal: Expr, known: list[Theorem]) -> Theorem | None:
        return self.knowledge.sparing(goal, known, self.instances.is_assumed)

    def _relevant(self, goal: Expr, known: list[Theorem]) -> list[Theorem]:
        """For a goal with no free index, what has none either."""
        if any(index.domain not in tree.MOMENTS for index in goal.free):
            return known
        return [theorem for theorem in known if not theorem.conclusion.is_bind("all")]

    def _by_solver(self, goal: Expr, raw: Expr | None) -> Theorem | None:
        """With ever more instances. Taking exp and log apart may help or hinder, so it sees both forms."""
        knowledge = self.knowledge
        added: dict[int, set[Theorem]] = {}
        is_sign = may_expand = goal.op in (">", ">=") and goal.args[1] == ZERO
        for layer in LAYERS:
            if may_expand and (layer == TAYLOR or knowledge.has_given_up):
                may_expand = False
                if theorem := self._by_taylor(goal, raw):
                    return theorem
            has_enclosures = is_sign and layer == TAYLOR and self._enclose_constants(goal)
            before = {*knowledge.simple, *knowledge.raw}
            if not self.extend(layer) and layer != ORDER and not has_enclosures:
                continue
            added[layer] = {*knowledge.simple, *knowledge.raw} - before
            # Taylor's bounds and mutual tangents seldom serve one proof, and together they are too much for the solver.
            rival = added.get(TAYLOR if layer == MUTUAL else MUTUAL, set())
            for formula, known in ((goal, knowledge.simple), (raw, knowledge.raw)):
                if formula and (theorem := self._solved(formula, [each for each in known if each not in rival])):
                    return theorem
        return self._solved(goal, list(knowledge.simple)) if MUTUAL in added else None

    # Sums

    def _termwise(self, method: _OnTerm, goal: Expr, raw: Expr | None, whole: Expr | None = None) -> Theorem | None:
        """The goal as one sum, whose term is not negative. With what is known, that is to give the whole."""
        knowledge = self.knowledge
        values = dict.fromkeys(formula.args[0] for formula in (raw, goal) if formula)
        for variables, term in (each for value in values for each in self._single_sums(value)):
            if sums := self._for_each_player(method, variables, term, goal.op):
                knowledge.add(sums)
                if theorem := knowledge.combiner.prove(whole or goal, knowledge.bounds):
                    return theorem
        return None

    def _for_each_player(self, method: _OnTerm, indices: tuple[Index, ...], term: Expr, relation: str) -> list[Theorem]:
        """The signs of the sum over the rows and of that over the columns, if it ranges over both. All or none."""
        sums = []
        for block in blocks(indices):
            variables = tuple(block.values())
            if (each := method(variables, tree.rename(term, block), relation)) is None:
                return []
            sums.append(summed(self.knowledge.normal, variables, self._mark(each)))
        return sums

    def _under_tangent(self, method: _OnTerm, goal: Expr) -> Theorem | None:
        """Term by term, once the logarithm of a sum has given way to its tangent at 1."""
        parts = []
        for monomial, scale in self.knowledge.normal(goal.args[0]).items():
            factors = self.writer.factors(monomial)
            for k, factor in enumerate(factors):
                if scale < 0 and factor.is_call("log") and factor.args[0].is_bind("sum"):
                    factors[k] = node("-", factor.args[0], ONE)
            parts.append(tree.product(tree.num(scale), *factors))
        if not self.knowledge.normal.difference(tree.total(parts), goal.args[0]):
            return None
        return self._termwise(method, node(goal.op, self.writer.plain(tree.total(parts)), ZERO), None, goal)

    def _term_by_taylor(self, variables: tuple[Index, ...], term: Expr, relation: str) -> Theorem | None:
        """For the tangent-line argument, a multiple of an array whose sum is 0 may be added."""
        raw, simple = (node(">=", each, ZERO) for each in (term, self.simple(term)))
        if theorem := self._by_taylor(simple, raw):
            return theorem
        weights = list(self._weights(variables, term))
        equal = terms.reciprocal(tree.product(*(tree.name(SIZE_OF[index.domain]) for index in variables)))
        for first, second in combinations(weights if len(weights) > 1 else [*weights, equal], 2):
            if theorem := self._by_taylor(simple, None, node("-", first, second)):
                return theorem
        return None

    def _term_by_solver(self, variables: tuple[Index, ...], term: Expr, relation: str) -> Theorem | None:
        """From what is known of the term's own values, and of the sums in it. A weight in front is set aside."""
        knowledge, simple = self.knowledge, self.simple(term)
        if relation == ">" and (theorem := knowledge.signs.positive(term)):
            return theorem
        factor, rest = self._positive_factor(knowledge.normal(simple))
        self._notice_products(rest)
        for layer in LAYERS:
            if self.extend(layer) or layer == ORDER:
                sums = {atom for atom in self.writer.atoms(simple) if atom.is_bind("sum")}
                local = [each for each in knowledge.simple if self._sums_in(each.conclusion) <= sums]
                if theorem := self._solved(node(">=", rest, ZERO), local):
                    weight = knowledge.signs.not_negative(factor)
                    return laws.attempt(self.signature, "a >= 0 and b >= 0 implies a * b >= 0", weight, theorem)
        return None

    def _sums_in(self, formula: Expr) -> set[Expr]:
        formula = tree.peeled(formula.args[0] if formula.is_bind("all") else formula)[1]
        sides = formula.args if formula.op in ORDERS else ()
        return {atom for side in sides for atom in self.writer.atoms(side) if atom.is_bind("sum")}

    def _single_sums(self, value: Expr) -> Iterator[tuple[tuple[Index, ...], Expr]]:
        """What is outside the sums is left out, or shared among the terms: equally, or by weights that sum to 1."""
        sums = [part for part in _additive_parts(value) if part[1].is_bind("sum")]
        shapes = {tuple(index.domain for index in total.indices) for _, total in sums}
        if (ROWS, COLS) in shapes and len(shapes) > 1 and shapes <= {(ROWS, COLS), (ROWS,), (COLS,)}:
            yield from islice(self._sums_over_pairs(sums, value), MAX_PADDINGS)
        if len(shapes) != 1 or any("actions" in shape and len(shape) > 1 for shape in shapes):
            return
        variables = terms.new_variables(sums[0][1].indices, value.free)
        term = tree.total(tree.product(scale, terms.summand(total).at(variables)) for scale, total in sums)
        rest = node("-", value, tree.bind("sum", variables, term))
        if len(variables) == 2 and variables[0].domain == variables[1].domain:
            yield variables, node("+", term, Template(variables, term).at(variables[::-1]))
        rest = self.writer.plain(rest)
        deficit = self.writer.plain(node("neg", rest))
        if any(part.op == "bind" for part in rest.walk()) or not self.knowledge.signs.positive(deficit):
            yield variables, term
        if variables[0].domain == "actions":  # the number of terms is a sum, which a quotient would not cancel
            parts = terms.cofactors(self.knowledge.normal(rest), self.knowledge.normal(tree.name("size")))
            yield from ((variables, node("+", term, share)) for share in map(self.writer.written, parts))
        elif rest != ZERO:
            weights = list(self._weights(variables, term))
            shares = [*weights, terms.reciprocal(tree.product(*(tree.name(SIZE_OF[i.domain]) for i in variables)))]
            if len(weights) > 1:
                shares.insert(0, node("/", tree.total(weights), tree.num(len(weights))))
            for share in shares:
                yield variables, node("+", term, node("*", rest, share))

    def _sums_over_pairs(self, sums: list[tuple[Expr, Expr]], value: Expr) -> Iterator[tuple[tuple[Index, ...], Expr]]:
        """A sum over one index becomes one over both, by weights over the other that sum to 1."""
        pair = terms.new_variables(next(total.indices for _, total in sums if len(total.indices) == 2), value.free)
        parts = []
        for scale, total in sums:
            own = [variable for variable in pair if variable.domain in (index.domain for index in total.indices)]
            parts.append((tree.product(scale, terms.summand(total).at(own)), tuple(v for v in pair if v not in own)))
        whole = tree.total(term for term, _ in parts)
        choices = [list(self._weights(missing, whole)) if missing else [ONE] for _, missing in parts]
        for weights in product(*choices):
            yield pair, tree.total(tree.product(weight, term) for weight, (term, _) in zip(weights, parts, strict=True))

    def _weights(self, variables: tuple[Index, ...], term: Expr) -> Iterator[Expr]:
        for part in dict.fromkeys(term.walk()):
            is_array = part.op == "name" and set(variables) <= set(part.free) <= set(term.free)
            if is_array and self.knowledge.rewriter.equal(tree.bind("sum", variables, part), ONE):
                yield part

    def _through_extreme(self, goal: Expr) -> Theorem | None:
        """A known bound puts a maximum in place of one of the goal's terms, and the rest goes by its cases."""
        knowledge, poly = self.knowledge, self.knowledge.normal(goal.args[0])
        for bound in list(knowledge.bounds):
            shared = [monomial for monomial, scale in bound.poly.items() if poly.get(monomial, 0) * scale > 0]
            if len(bound.poly) != 2 or len(shared) != 1 or not shared[0] or bound.variables:
                continue
            rest = combine([(1, poly), (-poly[shared[0]] / bound.poly[shared[0]], bound.poly)])
            atoms = (atom for monomial in rest.keys() - poly.keys() for atom in self.writer.factors(monomial))
            has_extreme = any(atom.is_bind("min", "max") for atom in atoms)
            if has_extreme and (theorem := self._by_cases(node(goal.op, self.writer.written(rest), ZERO), MAX_SPLITS)):
                knowledge.add([self._mark(theorem)])
                return knowledge.combiner.prove(goal, knowledge.bounds)
        return None

    def _by_squaring(self, goal: Expr, splits: int) -> Theorem | None:
        """A term with the root of a sum exceeds all the others if its square exceeds theirs."""
        poly = self.knowledge.normal(goal.args[0])
        rooted = [monomial for monomial in poly if any(map(_is_root_of_sum, self.writer.factors(monomial)))]
        if len(rooted) != 1 or len(poly) < 2 or poly[rooted[0]] < 0:
            return None
        large = self.writer.term(rooted[0], poly[rooted[0]])
        small = self.writer.plain(node("-", large, goal.args[0]))
        for root in filter(_is_root_of_sum, self.writer.factors(rooted[0])):
            radicand = self._formula(node(">=", root.args[0], ZERO), 0)
            if radicand is None:
                return None
            self.knowledge.learn_sign(self._mark(radicand))
        sign = self.knowledge.signs.not_negative(large)
        squares = sign and self._formula(node(goal.op, node("*", large, large), node("*", small, small)), splits - 1)
        law = f"a >= 0 and a * a {goal.op} b * b implies a - b {goal.op} 0"
        theorem = laws.attempt(self.signature, law, sign, squares and self._mark(squares))
        return theorem and laws.respelt(self.knowledge.normal, theorem, goal.args[0])

    def _bounds_a_modulus(self, goal: Expr) -> bool:
        """Whether it bounds the absolute value of a polynomial, for each entry of some array."""
        for monomial, scale in self.knowledge.normal(goal.args[0]).items():
            for factor in self.writer.factors(monomial) if scale < 0 else ():
                is_polynomial = not any(part.is_call("exp", "log") for part in factor.walk())
                if factor.is_call("abs") and is_polynomial and over_sets(factor.free):
                    return True
        return False

    def _bounds_two_maxima(self, goal: Expr) -> bool:
        """Such as the best payoffs of both players. No lemma bounds more than one at a time."""
        bounded = (monomial for monomial, scale in self.knowledge.normal(goal.args[0]).items() if scale < 0)
        return sum(factor.is_bind("max") for monomial in bounded for factor in self.writer.factors(monomial)) > 1

    def _bounds_a_modulus_of_logarithms(self, goal: Expr) -> bool:
        """No lemma bounds such an absolute value but by its two cases."""
        bounded = (monomial for monomial, scale in self.knowledge.normal(goal.args[0]).items() if scale < 0)
        moduli = (factor for monomial in bounded for factor in self.writer.factors(monomial) if factor.is_call("abs"))
        return any(part.is_call("log") and part.args[0].is_bind("sum") for each in moduli for part in each.walk())

    def _entrywise(self, goal: Expr) -> Theorem | None:
        """By the solver, from the bounds at the goal's own indices that have no sums but the goal's."""
        self._take(self.instances.on_payoffs())
        there = []
        for bound in self.knowledge.bounds:
            choices = [[i for i in over_sets(goal.free) if i.domain == variable.domain] for variable in bound.variables]
            assert bound.theorem
            for indices in product(*choices):
                there.append(terms.placed(bound.theorem, dict(zip(bound.variables, indices, strict=True))))
        sums = self._sums_in(goal)
        return self._solved(goal, [each for each in there if self._sums_in(each.conclusion) <= sums])

    def _by_cases(self, goal: Expr, splits: int) -> Theorem | None:
        """A bound on an absolute value or a maximum is a bound on each of its cases."""
        for monomial, scale in sorted(self.knowledge.normal(goal.args[0]).items()):
            for part in monomial:
                atom = self.writer.component(part)
                if atom.op == "name" or atom.name not in (("abs", "max") if scale < 0 else ("min",)):
                    continue
                weight = self.writer.term(terms.without(monomial, (part,)), scale)
                rest = self.writer.plain(node("-", goal.args[0], node("*", weight, atom)))
                cases = []
                for value in _cases(atom):
                    case = self._formula(node(goal.op, node("+", rest, node("*", weight, value)), ZERO), splits - 1)
                    if case is None:
                        return None
                    cases.append(_for_new_variables(self._mark(case), goal))
                return self.knowledge.solved(goal, cases, QUICK._replace(stages=None))
        return None


def _for_new_variables(case: Theorem, goal: Expr) -> Theorem:
    variables = tuple(index for index in terms.variables_of(case.conclusion) if index not in goal.free)
    whole = tree.bind("all", variables, case.conclusion)
    return theorems.generalise(case.signature, whole, ((variables, case),)) if variables else case


def _is_root_of_sum(expr: Expr) -> bool:
    is_root = expr.op == "^" and expr.args[1].value.denominator == 2
    return is_root and any(part.is_bind("sum") for part in expr.walk())


def is_high_power(expr: Expr) -> bool:
    return expr.op == "^" and abs(expr.args[1].value.numerator) > 8 and expr.args[0].op != "num"


def _suits_logarithms(goal: Expr) -> bool:
    """Whether it has a high power, or compares products with an exp that reads the round or a total.

    An exp beside a sum or a later round counts too. The next value of a probability hides such an exp.
    """
    factors = [factor for side in goal.args for factor in factors_of(side)]
    if any(map(is_high_power, goal.walk())) or any(f.is_call("power") and NOW not in f.free for f in factors):
        return True
    is_quotient = any((terms.denominator_of(f) or ONE).is_bind("sum") or _is_updated(f) for f in factors)
    is_one_step = len(factors) == 2 and all(f.op == "name" and f.name in ("x", "y", "z") for f in factors)
    has_exponential = is_one_step or any(f.is_call("exp") for f in factors)
    exponents = [part for f in factors if f.is_call("exp") for part in f.walk()]
    grows = any(part.name in ("t", "regret", "total") for part in exponents)
    return (grows or (is_quotient and has_exponential)) and not any(f.op in ("+", "-") for f in factors)


def _is_updated(factor: Expr) -> bool:
    """Whether it is the next value of a built-in name."""
    return factor.op == "name" and not factor.name.startswith(".") and any(index.ahead for index in factor.indices)


def _hides_something(argument: Expr) -> bool:
    """The logarithm of a product of names needs no explanation."""
    parts = argument.args[0].walk() if argument.is_call("exp") else argument.walk()
    return any(part.is_call("exp", "power") or any(index.ahead for index in part.indices) for part in parts)


def _is_worth_bounding(atom: Expr) -> bool:
    return atom.is_call("exp", "log") or (atom.is_bind("sum") and atom.args[0].is_call("abs"))


def _cases(atom: Expr) -> list[Expr]:
    if atom.op == "bind":
        variables = terms.new_variables(atom.indices, atom.free)
        return [Template(atom.indices, atom.args[0]).at(variables)]
    return [atom.args[0], node("neg", atom.args[0])] if atom.name == "abs" else list(atom.args)


def _additive_parts(expr: Expr, scale: Expr = ONE) -> Iterator[tuple[Expr, Expr]]:
    """Pairs of a factor and a part whose products add up to the expression. A sum is a part wherever it can be."""
    match expr.op, expr.args:
        case "+" | "-", (a, b):
            yield from _additive_parts(a, scale)
            yield from _additive_parts(b, scale if expr.op == "+" else node("neg", scale))
        case "neg", (a,):
            yield from _additive_parts(a, node("neg", scale))
        case "/", (a, b):
            yield from _additive_parts(a, node("/", scale, b))
        case "*", (a, b):
            has_sum = any(part.is_bind("sum") for _, part in _additive_parts(a))
            inner, outer = (a, b) if has_sum else (b, a)
            yield from _additive_parts(inner, tree.product(scale, outer))
        case _:
            yield scale, expr
