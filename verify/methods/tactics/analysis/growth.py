"""Guesses at what a goal needs first: the values or signs of its totals, and how fast the claim's vectors grow."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from verify.algebra.polynomials import combine, constant
from verify.claims.elaboration import NOW, START
from verify.kernel.monomials import Monomial, Poly
from verify.kernel.normal import over_sets
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, Index, node, rename
from verify.methods.tactics import terms
from verify.methods.tactics.analysis import recurrences
from verify.methods.tactics.analysis.comparing import Comparison
from verify.methods.tactics.analysis.knowledge import Knowledge, rounds_in
from verify.methods.tactics.analysis.potentials import NEXT, moving_part, one_round_back, rise_of, summand_of

MAX_MEASURES = 4


def guesses(comparison: Comparison, goal: Expr) -> Iterator[Expr]:
    knowledge = comparison.knowledge
    knowledge.fill()
    for part in dict.fromkeys(goal.walk()):
        if part.is_call("total") and part.free == (NOW,):
            term = summand_of(part)
            yield from _closed_forms(comparison, part, term)
            if knowledge.signs.not_negative(term):
                yield node(">=", part, ZERO)
    yield from _telescoped(knowledge, goal)
    yield from _unrolled(knowledge, goal)
    yield from _of_clipped(knowledge, goal)
    for measure in list(dict.fromkeys(_measures(knowledge, goal)))[:MAX_MEASURES]:
        rise = knowledge.normal(comparison.simple(rise_of(measure)))
        for relation, is_upper in (("<=", True), (">=", False)):
            if (pace := _constant_limit(knowledge, rise, is_upper)) is not None:
                gained = tree.product(tree.name("t", NOW), knowledge.writer.written(pace))
                yield node(relation, measure, node("+", rename(measure, {NOW: START}), gained))
        # Where the rise is no polynomial, or counts only some rounds, each limit of the premises is tried.
        is_clipped = any(part.is_call("max") for part in measure.walk())
        is_guarded = goal.op == "implies"
        for clock in [tree.name("t", NOW)] if is_clipped or is_guarded else _counts(goal):
            relation = "<=" if knowledge.signs.not_negative(measure) else ">="
            for limit in _limits_of_sums(knowledge, relation):
                gained = tree.product(_gain_of(clock), limit)
                yield node(relation, measure, node("+", rename(measure, {NOW: START}), gained))


def _telescoped(knowledge: Knowledge, goal: Expr) -> Iterator[Expr]:
    """Each bound on the change of a single number, added up over the rounds, if that needs no totals but the goal's."""
    writer = knowledge.writer
    added_up = {ONE: tree.name("t", NOW)}
    for total in (part for part in goal.walk() if part.is_call("total") and part.free == (NOW,)):
        added_up[writer.plain(summand_of(total))] = total
    for bound in knowledge.bounds:
        parts = []
        for monomial, scale in bound.poly.items():
            moving = moving_part(knowledge, monomial)
            factor, subject = writer.term(terms.without(monomial, moving), scale), writer.term(moving)
            if recurrences.is_ahead(subject):
                parts.append(tree.product(factor, _gain_of(one_round_back(subject))))
            elif subject in added_up:
                parts.append(tree.product(factor, added_up[subject]))
        whole = tree.total(parts)
        if START in whole.free and not bound.variables and knowledge.normal(rise_of(whole)) == bound.poly:
            yield node("==" if bound.relation == "==" else ">=", whole, ZERO)


def _unrolled(knowledge: Knowledge, goal: Expr) -> Iterator[Expr]:
    """For a number of the goal with next(d) <= a d + b, that its distance from b / (1 - a) goes as a^t."""
    writer = knowledge.writer
    for number in dict.fromkeys(part for part in goal.walk() if part.name[:1] == "." and part.indices == (NOW,)):
        ahead = knowledge.normal(rename(number, {NOW: NEXT}))
        later = max(ahead)
        for bound in (bound for bound in knowledge.bounds if later in bound.poly and bound.relation != "=="):
            scale = bound.poly[later]
            limit = combine([(-1 / scale, bound.poly), (Fraction(1), ahead)])
            for factor in map(writer.written, terms.cofactors(limit, knowledge.normal(number))):
                rest = writer.plain(node("-", writer.written(limit), node("*", factor, number)))
                if NOW not in (*factor.free, *rest.free) and factor != ONE and knowledge.signs.positive(factor):
                    rest_point = node("/", rest, writer.plain(node("-", ONE, factor)))
                    distance = node("-", number, rest_point)
                    power = tree.call("power", factor, tree.name("t", NOW))
                    yield node("<=" if scale < 0 else ">=", distance, node("*", power, rename(distance, {NOW: START})))


def _of_clipped(knowledge: Knowledge, goal: Expr) -> Iterator[Expr]:
    """A number or vector that is clipped at 0 stays above the total of its changes.

    Its square gains no more than it would unclipped: a constant in each round, or a total of squares.
    """
    totals = [part for part in dict.fromkeys(goal.walk()) if part.is_call("total")]
    for later, clipped in (each.conclusion.args for each in knowledge.stated if _is_clipping(each.conclusion)):
        entry, variables = one_round_back(later), terms.variables_of(later)
        square, unclipped = (_squared_length(variables, each) for each in (entry, tree.total(clipped.args)))
        for total in totals:
            own = over_sets(total.free)
            if [index.domain for index in own] == [variable.domain for variable in variables]:
                there = rename(total, dict(zip(own, variables, strict=True)))
                yield tree.bind("all", variables, node(">=", _gain_of(entry), there))
            elif not own and knowledge.signs.not_negative(summand_of(total)):
                yield node("<=", _gain_of(square), total)
        if (pace := _constant_limit(knowledge, knowledge.normal.difference(unclipped, square), True)) is not None:
            yield node("<=", _gain_of(square), tree.product(tree.name("t", NOW), knowledge.writer.written(pace)))


def _is_clipping(formula: Expr) -> bool:
    is_recurrence = formula.op == "==" and NEXT in formula.args[0].indices and recurrences.is_ahead(formula.args[0])
    return is_recurrence and formula.args[1].is_call("max") and ZERO in formula.args[1].args


def _gain_of(value: Expr) -> Expr:
    """Since round 0."""
    return node("-", value, rename(value, {NOW: START}))


def _squared_length(indices: Sequence[Index], entry: Expr) -> Expr:
    return tree.bind("sum", indices, node("^", entry, tree.num(2)))


def _counts(goal: Expr) -> list[Expr]:
    """The one number that it follows, such as a count of mistakes, if it speaks of no vector and of no round."""
    moving = [part for part in goal.walk() if part.is_call("total")]
    moving = moving or [part for part in goal.walk() if part.op == "name" and NOW in part.free]
    is_single = len(set(moving)) == 1 and not any(over_sets(part.indices) or part.name == "t" for part in goal.walk())
    return moving[:1] if is_single else []


def _limits_of_sums(knowledge: Knowledge, relation: str) -> list[Expr]:
    """The constants that the premises put above a sum of squares, or below another sum, in each round."""
    found = []
    for formula in (theorem.conclusion for theorem in knowledge.stated):
        if formula.op == relation and formula.args[0].is_bind("sum") and NOW not in formula.args[1].free:
            is_square = bool(knowledge.signs.not_negative(formula.args[0]))
            found += [formula.args[1]] if relation == ">=" or is_square else []
    return list(dict.fromkeys(found))


def _closed_forms(comparison: Comparison, total: Expr, term: Expr) -> Iterator[Expr]:
    """For terms that telescope, and for terms that each round multiplies by a constant."""
    knowledge = comparison.knowledge
    writer, poly = knowledge.writer, knowledge.normal(term)
    later = writer.written({key: scale for key, scale in poly.items() if _is_ahead(writer.term(key))})
    if later != ZERO and NOW not in rounds_in(later):
        present = one_round_back(later)
        if not knowledge.normal.difference(rise_of(present), term):
            yield node("==", total, _gain_of(present))
    if any(part.is_call("exp", "power") for part in term.walk()):
        now, then = (knowledge.normal(comparison.simple(each)) for each in (term, rename(term, {NOW: NEXT})))
        for ratio in map(writer.written, terms.cofactors(then, now) if len(now) == 1 else []):
            if NOW not in ratio.free:
                yield node("==", node("*", node("-", ONE, ratio), total), node("-", rename(term, {NOW: START}), term))


def _is_ahead(expr: Expr) -> bool:
    return any(index.ahead for index in rounds_in(expr))


def _measures(knowledge: Knowledge, goal: Expr) -> Iterator[Expr]:
    """For each vector with a recurrence, its squared length and its products with the constant vectors.

    The length is that of the positive part, if a premise speaks of that.
    """
    stated = [part for theorem in knowledge.stated for part in theorem.conclusion.walk()]
    clipped = {part.args[0].name for part in stated if part.is_call("max") and part.args[1:] == (ZERO,)}
    for index, entry, others in recurrences.vectors(knowledge.stated, goal, NOW):
        length = tree.call("max", entry, ZERO) if entry.name in clipped else entry
        yield _squared_length([index], length)
        for other in others:
            yield tree.bind("sum", [index], node("*", other, entry))


def _constant_limit(knowledge: Knowledge, poly: Poly, is_upper: bool) -> Poly | None:
    """A bound that is the same in every round, from one on each term."""
    limits = []
    for monomial, scale in poly.items():
        moving = moving_part(knowledge, monomial)
        factor = terms.without(monomial, moving)
        limit = _stated_limit(knowledge, moving, is_upper == (scale > 0)) if moving else constant(1)
        if limit is None:
            return None
        limits.append((1, knowledge.normal.algebra.times({factor: scale}, limit)))
    return combine(limits)


def _stated_limit(knowledge: Knowledge, term: Monomial, is_upper: bool) -> Poly | None:
    whole = knowledge.writer.term(term)
    for bound in (bound for bound in knowledge.bounds if set(bound.variables) <= set(whole.free)):
        scale = bound.poly.get(term)
        if scale and (bound.relation == "==" or (scale < 0) == is_upper):
            limit = {other: -size / scale for other, size in bound.poly.items() if other != term}
            if NOW not in knowledge.writer.written(limit).free:
                return limit
    if whole.is_bind("sum") and len(whole.indices) == 1:  # from a limit on each of its terms
        for each in knowledge.normal(whole.args[0]):
            if (per_term := _stated_limit(knowledge, each, is_upper)) is not None:
                return knowledge.normal.algebra.summed(per_term, whole.indices[0])
    return None
