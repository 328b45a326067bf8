"""A goal `a >= 0` or `a > 0` without its absolute values, extremes and roots, as simpler goals."""

from collections.abc import Callable, Iterator

from verify.algebra.polynomials import combine
from verify.kernel import theorems
from verify.kernel.normal import over_sets
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ZERO, Expr, Template, node
from verify.methods.tactics import laws, terms
from verify.methods.tactics.analysis.knowledge import QUICK, Knowledge

#: Shows one of the simpler goals.
Prove = Callable[[Expr], Theorem | None]


def by_cases(knowledge: Knowledge, goal: Expr, prove: Prove) -> Theorem | None:
    """A bound on an absolute value or a maximum is a bound on each of its cases."""
    for monomial, scale in sorted(knowledge.normal(goal.args[0]).items()):
        for part in monomial:
            atom = knowledge.writer.component(part)
            if atom.op == "name" or atom.name not in (("abs", "max") if scale < 0 else ("min",)):
                continue
            weight = knowledge.writer.term(terms.without(monomial, (part,)), scale)
            rest = knowledge.writer.plain(node("-", goal.args[0], node("*", weight, atom)))
            cases = []
            for value in _cases(atom):
                case = prove(node(goal.op, node("+", rest, node("*", weight, value)), ZERO))
                if case is None:
                    return None
                cases.append(_for_new_variables(knowledge.links.mark(case), goal))
            return knowledge.solved(goal, cases, QUICK._replace(stages=None))
    return None


def through_extreme(knowledge: Knowledge, goal: Expr, prove: Prove) -> Theorem | None:
    """A known bound puts a maximum in place of one of the goal's terms, and the rest goes by its cases."""
    poly = knowledge.normal(goal.args[0])
    for bound in list(knowledge.bounds):
        shared = [monomial for monomial, scale in bound.poly.items() if poly.get(monomial, 0) * scale > 0]
        if len(bound.poly) != 2 or len(shared) != 1 or not shared[0] or bound.variables:
            continue
        rest = combine([(1, poly), (-poly[shared[0]] / bound.poly[shared[0]], bound.poly)])
        atoms = (atom for monomial in rest.keys() - poly.keys() for atom in knowledge.writer.factors(monomial))
        has_extreme = any(atom.is_bind("min", "max") for atom in atoms)
        if has_extreme and (theorem := by_cases(knowledge, node(goal.op, knowledge.writer.written(rest), ZERO), prove)):
            knowledge.add([knowledge.links.mark(theorem)])
            return knowledge.combiner.prove(goal, knowledge.bounds)
    return None


def by_squaring(knowledge: Knowledge, goal: Expr, prove: Prove, show_radicand: Prove) -> Theorem | None:
    """A term with the root of a sum exceeds all the others if its square exceeds theirs."""
    poly = knowledge.normal(goal.args[0])
    rooted = [monomial for monomial in poly if any(map(_is_root_of_sum, knowledge.writer.factors(monomial)))]
    if len(rooted) != 1 or len(poly) < 2 or poly[rooted[0]] < 0:
        return None
    large = knowledge.writer.term(rooted[0], poly[rooted[0]])
    small = knowledge.writer.plain(node("-", large, goal.args[0]))
    for root in filter(_is_root_of_sum, knowledge.writer.factors(rooted[0])):
        radicand = show_radicand(node(">=", root.args[0], ZERO))
        if radicand is None:
            return None
        knowledge.learn_sign(knowledge.links.mark(radicand))
    sign = knowledge.signs.not_negative(large)
    squares = sign and prove(node(goal.op, node("*", large, large), node("*", small, small)))
    law = f"a >= 0 and a * a {goal.op} b * b implies a - b {goal.op} 0"
    theorem = laws.attempt(knowledge.signature, law, sign, squares and knowledge.links.mark(squares))
    return theorem and laws.respelt(knowledge.normal, theorem, goal.args[0])


def bounds_a_modulus(knowledge: Knowledge, goal: Expr) -> bool:
    """Whether it bounds the absolute value of a polynomial, for each entry of some array."""
    for factor in _factors_to_bound(knowledge, goal):
        is_polynomial = not any(part.is_call("exp", "log") for part in factor.walk())
        if factor.is_call("abs") and is_polynomial and over_sets(factor.free):
            return True
    return False


def maxima_to_bound(knowledge: Knowledge, goal: Expr) -> int:
    """A lemma may bound one as a whole. Several, such as the best payoffs of both players, go by their cases."""
    return sum(factor.is_bind("max") for factor in _factors_to_bound(knowledge, goal))


def bounds_a_modulus_of_logarithms(knowledge: Knowledge, goal: Expr) -> bool:
    """No lemma bounds such an absolute value but by its two cases."""
    moduli = (factor for factor in _factors_to_bound(knowledge, goal) if factor.is_call("abs"))
    return any(part.is_call("log") and part.args[0].is_bind("sum") for each in moduli for part in each.walk())


def _factors_to_bound(knowledge: Knowledge, goal: Expr) -> Iterator[Expr]:
    """Those of the terms that the goal takes away."""
    for monomial, scale in knowledge.normal(goal.args[0]).items():
        if scale < 0:
            yield from knowledge.writer.factors(monomial)


def _for_new_variables(case: Theorem, goal: Expr) -> Theorem:
    variables = tuple(index for index in terms.variables_of(case.conclusion) if index not in goal.free)
    whole = tree.bind("all", variables, case.conclusion)
    return theorems.generalise(case.signature, whole, ((variables, case),)) if variables else case


def _is_root_of_sum(expr: Expr) -> bool:
    is_root = expr.op == "^" and expr.args[1].value.denominator == 2
    return is_root and any(part.is_bind("sum") for part in expr.walk())


def _cases(atom: Expr) -> list[Expr]:
    if atom.op == "bind":
        variables = terms.new_variables(atom.indices, atom.free)
        return [Template(atom.indices, atom.args[0]).at(variables)]
    return [atom.args[0], node("neg", atom.args[0])] if atom.name == "abs" else list(atom.args)
