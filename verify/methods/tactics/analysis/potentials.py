"""Guesses at a potential: a quantity that is not negative, and that a goal's margin may lose and still never fall."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product

from verify.algebra.polynomials import combine
from verify.claims.elaboration import HERE, NOW, START
from verify.claims.game_class import ACTIONS, PLAYERS
from verify.kernel.monomials import Monomial, Poly
from verify.kernel.normal import blocks, over_sets
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, Index, Template, call, node, rename
from verify.methods.tactics import laws, terms
from verify.methods.tactics.analysis import recurrences
from verify.methods.tactics.analysis.combining import Bound
from verify.methods.tactics.analysis.comparing import Comparison
from verify.methods.tactics.analysis.instances import ORDER, is_sum_of_exponentials
from verify.methods.tactics.analysis.knowledge import Knowledge, rounds_in
from verify.methods.tactics.legible import tidied
from verify.methods.tactics.matching import factors_of

NEXT = NOW.shifted(ahead=1)
_COUNT = node("+", tree.name("t", NOW), ONE)
#: A bound with more terms is no part of a potential.
MAX_TERMS = 4


def rise_of(value: Expr) -> Expr:
    return node("-", rename(value, {NOW: NEXT}), value)


def one_round_back(expr: Expr) -> Expr:
    """With the present values in place of the next."""
    indices = tuple(NOW if index == NEXT else index for index in expr.indices)
    return replace(expr.map(one_round_back), indices=indices)


def moving_part(knowledge: Knowledge, term: Monomial) -> Monomial:
    """The factors that change with the round."""
    return tuple(part for part in term if NOW in knowledge.writer.component(part).free)


def summand_of(total: Expr) -> Expr:
    """What a total gains in this round."""
    (summands,) = total.args
    return Template(summands.indices, summands.args[0]).at([NOW])


class Potentials:
    def __init__(self, comparison: Comparison, value: Expr, supposed: list[Expr]) -> None:
        """`value` is the margin, and the comparison is about its rise in one round.

        `supposed` are the hypotheses about this round alone.
        """
        self._comparison, self._knowledge, self._value = comparison, comparison.knowledge, value
        self._supposed = supposed
        self._gain: Poly = {}
        #: The rise in one round of each term that is not negative, as if that rise were not negative -> the term.
        self._rises: dict[Bound, Expr] = {}

    def by_normaliser(self) -> Iterator[Expr]:
        """Where totals weigh by a softmax and the margin has one of its exponents: the soft maximum less that one."""
        summands = (summand_of(part) for part in self._value.walk() if part.is_call("total"))
        denominators = (part.args[1] for term in summands for part in term.walk() if part.op == "/")
        for normaliser in dict.fromkeys(filter(is_sum_of_exponentials, denominators)):
            if over_sets(normaliser.free):
                continue
            entry = Template(normaliser.indices, normaliser.args[0])
            for action in (i for i in over_sets(self._value.free) if i.domain == normaliser.indices[0].domain):
                exponent = call("log", entry.at([action]))
                if scale := self._multiple(self._simple(self._value), self._simple(node("neg", exponent))):
                    yield tree.product(scale, node("-", call("log", normaliser), exponent))

    def by_discount(self) -> Iterator[Expr]:
        """For a total of a function of a sequence that each round discounts: what its present value still adds."""
        knowledge, margin = self._knowledge, self._knowledge.normal(self._value)
        for total in dict.fromkeys(part for part in self._value.walk() if part.is_call("total")):
            cost = knowledge.writer.written(combine([(-1, self._coefficient(margin, total))]))
            summand = summand_of(total)
            later, present = sequences_in(summand, NEXT), sequences_in(summand, NOW)
            if len(later) + len(present) != 1 or NOW in cost.free or not knowledge.signs.positive(cost):
                continue
            for discount in self._discounts(*later, *present):
                first = tree.product(discount, one_round_back(summand)) if later else summand
                yield node("/", tree.product(cost, first), node("-", ONE, discount))

    def _discounts(self, sequence: str) -> Iterator[Expr]:
        """The constant a < 1 of a recurrence next(f) == a * f + g."""
        knowledge = self._knowledge
        for theorem in knowledge.stated:
            match theorem.conclusion:
                case Expr("==", (later, value)) if later.name == sequence and NEXT in later.indices:
                    factor = self._coefficient(knowledge.normal(value), one_round_back(later))
                    discount = knowledge.writer.written(factor)
                    is_constant = factor and not discount.free
                    if is_constant and knowledge.signs.positive(node("-", ONE, discount)):
                        yield discount

    def _multiple(self, whole: Poly, part: Poly) -> Expr | None:
        """The positive constant by which the whole has a term of the part that changes with the round."""
        for (term, scale), (other, size) in product(part.items(), whole.items()):
            subject = moving_part(self._knowledge, term)
            if subject and subject == moving_part(self._knowledge, other) and size * scale > 0:
                ratio = self._ratio(other, term, size / scale)
                return ratio if self._knowledge.signs.positive(ratio) else None
        return None

    def by_program(self) -> Iterator[Expr]:
        """Constant multiples of those terms. The linear program picks among their rises and the known bounds.

        It is 0 if the margin itself never falls.
        """
        comparison, knowledge = self._comparison, self._knowledge
        self._gain = self._simple(rise_of(self._value))
        self._notice_terms()
        for term in _slacks_of_totals(self._supposed):
            self._follow(term)
        for extend in (lambda: False, comparison.extend_by_single_terms, partial(comparison.extend, ORDER)):
            extend()
            for term in _followed(knowledge, rise_of(self._value)):
                for each in (term, *self._means_of(term)):
                    self._follow(each)
            extend()  # the rises bring terms of their own
            chosen = knowledge.combiner.solve(self._gain, ">=", [*knowledge.bounds, *self._rises])
            if chosen is not None:
                parts = [
                    tree.product(tree.num(weight), each.multiplier, rename(self._rises[each.bound], each.places))
                    for each, weight in chosen
                    if each.bound in self._rises
                ]
                if not terms.variables_of(tree.total(parts)):
                    yield tree.total(parts)

    def _follow(self, term: Expr) -> None:
        if term not in self._rises.values():
            self._rises[Bound(self._simple(rise_of(term)), ">=", terms.variables_of(term), None, _is_constant)] = term

    def _means_of(self, term: Expr) -> Iterator[Expr]:
        """A logarithm for each entry, summed with the weights of a comparator that the margin's totals read.

        A margin that reads round 0 names its own potential.
        """
        variables = terms.variables_of(term)
        if len(variables) != 1 or START in self._value.free or not any(part.is_call("log") for part in term.walk()):
            return
        names = (part for part in self._value.walk() if part.op == "name" and len(part.indices) == 1)
        weights = (tree.name(name.name, *variables) for name in names if name.indices[0].domain == variables[0].domain)
        for weight in dict.fromkeys(weights):
            if self._knowledge.signs.not_negative(weight):
                yield tree.bind("sum", variables, node("*", weight, term))

    def _simple(self, expr: Expr) -> Poly:
        return self._knowledge.normal(self._comparison.simple(expr))

    def _notice_terms(self) -> None:
        """What the goal has of round 0 may be such a term in this round, and so may a distance or a logarithm."""
        knowledge = self._knowledge
        apart = self._comparison.simple(self._value) if self._value.args[0].is_call("log") else self._value
        for part in dict.fromkeys([*self._value.walk(), *apart.walk()]):
            is_initial = START in part.free and NOW not in part.free and set(part.free) <= set(self._value.free)
            if is_initial and part.op in ("bind", "^", "call", "name"):
                now = rename(part, {START: NOW})
                sign = knowledge.signs.not_negative(now)
                if sign is None and now.is_call("log"):
                    sign = knowledge.signs.not_negative(node("neg", now))
                is_divergence = now.is_bind("sum") and any(inner.is_call("log") for inner in now.walk())
                if sign is None and is_divergence and not knowledge.signature.setting.follows_orbit:
                    sign = self._comparison.proved_afresh(node(">=", now, ZERO))
                knowledge.add([sign] if sign else [])
                if sign and now.is_bind("sum") and now.indices[0].domain == ACTIONS:  # written out, it is too long
                    self._follow(now)
        candidates = [*self._surprises(), *recurrences.distances(knowledge.stated, self._value, NOW)]
        knowledge.add(filter(None, map(knowledge.signs.not_negative, candidates)))
        for weight in _multiplied_weights(knowledge):
            self._comparison.instances.notice([call("log", tree.bind("sum", terms.variables_of(weight), weight))])

    def _surprises(self) -> Iterator[Expr]:
        """Along an orbit under entropy, -log of the probability of each action that the goal sums payoffs for.

        An action that a premise names counts too, such as one that dominates the goal's.
        """
        signature = self._knowledge.signature
        if signature.setting.follows_orbit and signature.setting.rule.is_softmax:
            totals = [atom for atom in self._knowledge.writer.atoms(self._value) if atom.is_call("total")]
            summed = [index for total in totals for index in over_sets(total.free)]
            summed = [*over_sets(self._value.free), *summed] if summed else []
            named = [i for each in self._knowledge.stated for i in over_sets(each.conclusion.free) if i.fixed]
            for action in dict.fromkeys([*summed, *(index for index in named if index not in self._value.free)]):
                if action.domain != PLAYERS:
                    yield node("neg", call("log", self._knowledge.writer.plain(tree.name("z", action, NOW, HERE))))

    def by_factors(self) -> Iterator[Expr]:
        """After the program: one term times a factor that is read off the goal. Nothing says yet that it serves."""
        for bound, term in self._rises.items():
            for factor in self._changing_factors(bound.poly) if not bound.variables else ():
                yield tree.total([tree.product(factor, term), *self._harmonic_terms()])
            yield from (tree.total([each, *self._harmonic_terms()]) for each in self._as_weighted_in_premises(term))
        yield from self._as_weighted_in_totals()
        at_start = self._simple(rename(self._value, {NOW: START}))
        for share in self._tails():
            yield tree.product(self._knowledge.writer.written(at_start), share)
        for term in self._rises.values():
            placed = _at_indices(term, over_sets(self._value.free))
            if placed and (scale := self._constant_factor(at_start, self._simple(rename(placed, {NOW: START})))):
                yield tree.product(scale, placed)

    def _tails(self) -> Iterator[Expr]:
        """The share of the first margin that later rounds still need, if a total's terms fall with the round alone."""
        for total in (part for part in self._value.walk() if part.is_call("total")):
            factors = factors_of(summand_of(total))
            weight = tree.product(*filter(_changes_with_the_round_alone, factors))
            if NOW in weight.free and self._knowledge.signs.not_negative(weight):
                is_geometric = weight.is_call("power") and NOW not in weight.args[0].free
                share = weight if is_geometric else node("/", weight, rename(weight, {NOW: START}))
                yield from [share] if is_geometric else [share, tree.product(_COUNT, share)]

    def _harmonic_terms(self) -> list[Expr]:
        """log(t + 1) gains less than 1 / (t + 1) in a round, but log(t + 1) - 1 / (t + 1) gains more."""
        weight = self._coefficient(self._knowledge.normal(self._value), call("log", _COUNT))
        return [node("/", self._knowledge.writer.written(weight), _COUNT)] if weight else []

    def _as_weighted_in_premises(self, term: Expr) -> Iterator[Expr]:
        """A premise such as r <= t D - (t + 1) next(D) has the weight of D, up to that of r in the gain."""
        knowledge, writer = self._knowledge, self._knowledge.writer
        later = rename(term, {NOW: NEXT})
        for bound in knowledge.bounds if term.op == "name" else ():
            if not self._coefficient(bound.poly, later):
                continue
            for other in dict.fromkeys(writer.atoms(writer.written(self._gain))):
                wanted, given = self._coefficient(self._gain, other), self._coefficient(bound.poly, other)
                if sequences_in(other, NOW) and other != term and wanted and given:
                    ratio = node("/", writer.written(wanted), writer.written(given))
                    weight = tidied(tree.product(ratio, writer.written(self._coefficient(bound.poly, term))))
                    yield from [tree.product(weight, term)] if NOW in weight.free else []

    def _as_weighted_in_totals(self) -> Iterator[Expr]:
        """A total of (D - next(D)) / eta has the weight of D, as in summation by parts."""
        for term in self._rises.values():
            weight = self._knowledge.writer.written(self._coefficient(self._gain, rename(term, {NOW: NEXT})))
            weight = one_round_back(weight)
            if term.op == "name" and NOW in weight.free and self._knowledge.signs.positive(weight):
                yield tree.product(weight, term)

    def _coefficient(self, poly: Poly, atom: Expr) -> Poly:
        factors = terms.cofactors(poly, self._knowledge.normal(atom))
        return factors[0] if factors else {}

    def _constant_factor(self, whole: Poly, part: Poly) -> Expr | None:
        """The positive factor with which round 0 of the margin holds round 0 of a term."""
        for factor in terms.cofactors(whole, part)[:1]:
            written = self._knowledge.writer.written(factor)
            if self._knowledge.signs.positive(written):
                return written
        return None

    def _changing_factors(self, rise: Poly) -> Iterator[Expr]:
        """With a step size that changes, the factor that takes a term of the rise to one of the gain.

        It may belong to this round or to the one before.
        """
        writer = self._knowledge.writer
        gains = [self._gain, *(gain for gain in in_this_round(self._knowledge, self._gain) if gain != self._gain)]
        for gain, ceiling in product(gains, in_this_round(self._knowledge, combine([(-1, rise)]))):
            for monomial, scale in gain.items():
                subject = tuple(part for part in monomial if sequences_in(writer.component(part), NOW))
                for other, size in ceiling.items():
                    if subject and scale < 0 < size and not Counter(subject) - Counter(other):
                        ratio = self._ratio(monomial, other, -scale / size)
                        is_step = NOW in ratio.free and not any(part.is_bind("sum") for part in ratio.walk())
                        if is_step and self._knowledge.signs.positive(ratio):
                            yield from dict.fromkeys([_one_round_less(ratio), ratio])

    def _ratio(self, top: Monomial, bottom: Monomial, scale: Fraction) -> Expr:
        writer = self._knowledge.writer
        divisors = writer.factors(terms.without(bottom, top))
        inverses = [terms.denominator_of(divisor) or terms.reciprocal(divisor) for divisor in divisors]
        return tree.product(writer.term(terms.without(top, bottom), scale), *inverses)


def in_this_round(knowledge: Knowledge, loss: Poly) -> Iterator[Poly]:
    """Lower bounds on the loss, in each of which one known bound takes the place of a later value."""
    later = [term for term in loss if sequences_in(knowledge.writer.term(term), NEXT)]
    if not later:
        yield loss
        return
    for bound in knowledge.bounds:
        scale = bound.poly.get(later[0], 0)
        if scale * loss[later[0]] > 0 or (scale and bound.relation == "=="):
            yield combine([(1, loss), (-loss[later[0]] / scale, bound.poly)])


def _slacks_of_totals(hypotheses: list[Expr]) -> Iterator[Expr]:
    """The slack of each bound on a total: at any indices, and summed over them, as for the regrets of all players."""
    for formula in hypotheses:
        indices, body = (formula.indices, formula.args[0]) if formula.is_bind("all") else ((), formula)
        if body.op in ("<", "<=", ">=", ">") and any(part.is_call("total") for part in body.walk()):
            slack = Template(indices, laws.gap(body).args[0])
            yield tree.bind("sum", indices, slack.body)
            yield from (slack.at(terms.new_variables(block.values())) for block in blocks(indices) if indices)


def _changes_with_the_round_alone(factor: Expr) -> bool:
    moving = {part.name for part in factor.walk() if part.op == "name" and NOW in part.free}
    return moving == {"t"}


def _one_round_less(expr: Expr) -> Expr:
    return node("-", expr, ONE) if expr.op == "name" and expr.name == "t" else expr.map(_one_round_less)


def _at_indices(term: Expr, indices: tuple[Index, ...]) -> Expr | None:
    """With the first of these indices over the same set in place of each variable."""
    places = {}
    for variable in terms.variables_of(term):
        fitting = [index for index in indices if index.domain == variable.domain]
        if not fitting:
            return None
        places[variable] = fitting[0]
    return rename(term, places)


def _multiplied_weights(knowledge: Knowledge) -> Iterator[Expr]:
    """The positive arrays that a recurrence multiplies by a factor in each round."""
    for theorem in knowledge.stated:
        match theorem.conclusion:
            case Expr("==", (later, value)) if later.op == "name" and NEXT in later.indices:
                for factor in factors_of(value):
                    is_array = factor.name == later.name and len(terms.variables_of(factor)) == 1
                    if is_array and knowledge.signs.positive(factor):
                        yield factor


def _followed(knowledge: Knowledge, gain: Expr) -> list[Expr]:
    """The short bounds about this round, all of whose sequences the premises or the gain follow into the next."""
    followed = sequences_in(knowledge.writer.plain(gain), NEXT)
    for theorem in knowledge.stated:
        if NOW in rounds_in(theorem.conclusion):
            followed |= sequences_in(theorem.conclusion, NEXT)
    found = []
    for bound in knowledge.bounds:
        term = knowledge.writer.written(bound.poly)
        is_present = NOW in term.free and set(rounds_in(term)) <= {NOW, START}
        is_short = bound.relation != "==" and len(bound.poly) <= MAX_TERMS
        if is_short and is_present and not _weighs_by_the_move(term) and sequences_in(term, NOW) <= followed:
            found.append(term)
    return found


def _weighs_by_the_move(term: Expr) -> bool:
    """Such a term belongs to the next round, and its rise to the one after."""
    exponents = (part for power in term.walk() if power.is_call("exp") for part in power.walk())
    return any(part.op == "name" and part.name in ("move", "eps") for part in exponents)


def sequences_in(expr: Expr, round_: Index) -> set[str]:
    """The claim's own sequences that it reads in this round. A total reads only earlier ones."""
    if expr.is_call("total"):
        return set()
    own = {expr.name} if expr.name.startswith(".") and round_ in expr.indices else set()
    return own.union(*(sequences_in(arg, round_) for arg in expr.args))


def _is_constant(multiplier: Expr) -> bool:
    return NOW not in multiplier.free
