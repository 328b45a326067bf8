"""One goal in one round: simplified, and then combined from bounds, compared term by term, or put to the solver."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, permutations, product
from typing import NamedTuple

from verify.algebra.polynomials import combine
from verify.claims.statement import Statement
from verify.kernel import theorems
from verify.kernel.monomials import Monomial, Poly
from verify.kernel.normal import blocks, over_sets
from verify.kernel.signature import SIZE_OF
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, Index, Template, call, node
from verify.methods.tactics import derived, laws, terms
from verify.methods.tactics.analysis import cases, chain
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
)
from verify.methods.tactics.analysis.knowledge import ORDERS, QUICK, Budget, Knowledge
from verify.methods.tactics.analysis.logarithms import logarithms_apart, premises_in_logarithms, suits_logarithms
from verify.methods.tactics.analysis.summands import single_sums, unit_weights
from verify.methods.tactics.analysis.taylor import bounds
from verify.methods.tactics.analysis.taylor.approximating import MAX_EXPONENT
from verify.methods.tactics.analysis.taylor.deciding import decided, exponentiated
from verify.methods.tactics.goals import Context
from verify.methods.tactics.matching import factors_of
from verify.methods.tactics.signs import summed

LINEAR = QUICK._replace(nonlinear=False)
MAX_SPLITS = 3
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
        if goal.op in ORDERS and (suits_logarithms(goal) or any(part.is_call("log") for part in goal.walk())):
            self.knowledge.add(premises_in_logarithms(self.knowledge))
        theorem = self._formula(goal, MAX_SPLITS)
        link = Link(is_step=False, asides=partial(logarithms_apart, self.knowledge, goal))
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
            weights = list(unit_weights(self.knowledge, variables, term))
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

    def _formula(self, goal: Expr, splits: int) -> Theorem | None:
        is_denominator = goal.op == "!=" and goal.args[1] == ZERO and any(part.is_bind("sum") for part in goal.walk())
        if is_denominator and (positive := self._formula(node(">", *goal.args), splits)):
            return laws.infer(self.signature, "a > 0 implies a != 0", positive)
        if goal.op not in ORDERS:
            return self._by_solver(goal, goal)
        if goal.op != "==" and suits_logarithms(goal):
            theorem = self._without_weight(goal, splits) if goal.op in ("<=", ">=") else None
            if theorem := theorem or self._by_logarithms(goal, splits):
                return theorem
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
        ordered = ordered and self._mark(ordered, Link(asides=partial(logarithms_apart, self.knowledge, logarithms)))
        return ordered and laws.infer(self.signature, laws.LOG_REFLECTS[goal.op], first, second, ordered)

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
            theorem = theorem or self._without_evident_terms(goal) or self._by_solver(goal, raw)
            return theorem or knowledge.combiner.prove(goal, knowledge.bounds)
        further, directly = (partial(self._formula, splits=left) for left in (splits - 1, 0))
        if splits and (theorem := cases.by_squaring(knowledge, goal, further, directly)):
            return theorem
        if splits and cases.bounds_a_modulus_of_logarithms(knowledge, goal):
            return cases.by_cases(knowledge, goal, further)
        if cases.bounds_a_modulus(knowledge, goal) and (theorem := self._entrywise(goal)):
            return theorem
        hints, (value, _) = self._hints, goal.args
        knowledge.add(hints.gram_forms(value))
        self._take(hints.squared_means(raw or goal))
        self._take([*hints.stretches(value), *hints.mixtures(value), *hints.softplus(value), *hints.differences(value)])
        if theorem := knowledge.combiner.prove(goal, knowledge.bounds):
            return theorem
        if theorem := self._with_multiples(goal, knowledge.bounds[: self._own_bounds]):
            return theorem
        if theorem := self._with_tangents_nearby(goal):
            return theorem
        if splits and cases.maxima_to_bound(knowledge, goal) > (1 if splits == MAX_SPLITS else 0):
            return cases.by_cases(knowledge, goal, further)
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
        if splits == MAX_SPLITS and (theorem := cases.through_extreme(knowledge, goal, further)):
            return theorem
        if self.extend(COARSE) | self.extend(TAYLOR) and (theorem := knowledge.combiner.prove(goal, knowledge.bounds)):
            return theorem
        if self.means.has_taylor and (theorem := self._under_tangent(self._term_by_taylor, goal)):
            return theorem
        if theorem := self._termwise(self._term_by_solver, goal, raw) or (
            cases.by_cases(knowledge, goal, further) if splits else None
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

    def _without_evident_terms(self, goal: Expr) -> Theorem | None:
        """One variable may then be left."""
        for spare, sign in self._hints.evident_terms(goal.args[0]):
            rest = self.writer.plain(node("-", goal.args[0], spare))
            if shown := self._by_taylor(node(goal.op, rest, ZERO), None):
                law = f"a {goal.op} 0 and b >= 0 implies a + b {goal.op} 0"
                whole = laws.infer(self.signature, law, self._mark(shown), sign)
                return laws.respelt(self.knowledge.normal, whole, goal.args[0])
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
        is_nested = any(atom.is_call("log") and terms.has_exponential(atom) for atom in atoms)
        if is_nested and not spare and any(atom.is_call("abs", "min", "max") for atom in atoms):
            return cases.by_cases(self.knowledge, goal, partial(self._formula, splits=0))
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
        for variables, term in (each for value in values for each in single_sums(knowledge, value)):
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
        weights = list(unit_weights(self.knowledge, variables, term))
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


def _is_worth_bounding(atom: Expr) -> bool:
    return atom.is_call("exp", "log") or (atom.is_bind("sum") and atom.args[0].is_call("abs"))
