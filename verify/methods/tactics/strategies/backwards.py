"""Backwards from a lemma whose conclusion bounds the same quantity. Its premises about every point become the goals.

The lemma's bound is affine in lam, and is one of its variables at each end. That gives the variables their meanings.
"""

from collections.abc import Iterator
from dataclasses import replace

from verify.claims.definedness import defined
from verify.claims.elaboration import elaborate
from verify.claims.statement import Sentence, Statement
from verify.kernel.facts import facts
from verify.kernel.normal import Normaliser
from verify.kernel.signature import signature_of
from verify.language import tree
from verify.language.tree import Expr, Template, node
from verify.methods.tactics import suggestions
from verify.methods.tactics.citations import restated
from verify.methods.tactics.offers import OfferSearch, completed, sentence_of
from verify.methods.tactics.steps import ReadStep, proposed

_OPPOSITE = {"<=": ">=", ">=": "<="}
_ENDS = (tree.ONE, tree.ZERO)


def rank(statement: Statement) -> int:
    return 45 if statement.vocabulary.variables else 15


def steps(statement: Statement, conclusion: Sentence, prefix: str) -> list[ReadStep] | None:
    goals: list[Expr] = []
    closing: list[ReadStep] = []
    for part in tree.conjuncts(conclusion.formula) if statement.setting.kind else [tree.FALSE]:
        for readings in _as_bounds(part):
            uses = (use for bound in readings for use in _matching(statement, bound))
            if (use := next(uses, None)) is None:
                return None
            source, where = use
            _add_premises(statement, source, where, goals, closing)
            where |= suggestions.spare_parameters(statement)
            closing.append(proposed(statement, None, "lemma", where, use=source.claim.id))
    varies = statement.vocabulary.varies
    timeless = tuple(sentence for sentence in statement.hypotheses if "time" not in varies(sentence.formula))
    found: list[ReadStep] = []
    for goal in map(sentence_of, goals):
        pointwise = replace(statement, hypotheses=timeless, conclusions=(goal,))
        if (more := OfferSearch(pointwise, goal, f"{prefix}{len(found)}.").steps()) is None:
            return None
        found += more
    return [*found, *closing]


def _as_bounds(formula: Expr) -> list[list[Expr]]:
    """Weak inequalities that together give the formula, each read from both sides. Another formula has no reading."""
    if formula.op == "==":
        pairs = [formula.args, formula.args[::-1]]
    elif formula.op in _OPPOSITE:
        small, large = formula.args if formula.op == "<=" else formula.args[::-1]
        pairs = [(small, large)]
        if small.is_call("abs"):
            pairs = [(small.args[0], large), (node("neg", large), small.args[0])]
    else:
        return [[]]
    return [[node("<=", small, large), node(">=", large, small)] for small, large in pairs]


def _at(end: Expr, expr: Expr) -> Expr:
    return tree.substitute(expr, {"lam": Template((), end)})


def _matching(statement: Statement, bound: Expr) -> Iterator[tuple[Statement, dict[str, Expr]]]:
    quantity, value = bound.args
    if quantity.op != "name" or "time" in statement.vocabulary.varies(value):
        return
    normal = Normaliser(signature_of(statement.setting))
    for source in suggestions.with_variables(statement.setting):
        pattern, variables = source.conclusions[0].formula, list(source.vocabulary.variables)
        if pattern.op != bound.op or pattern.args[0] != quantity:
            continue
        ends: dict[str, Expr] = {}
        for end in _ENDS:
            there = normal(elaborate(source.vocabulary, _at(end, pattern.args[1])))
            ends |= {name[1:]: end for name in variables if there == normal(tree.name(name))}
        if len(ends) == len(variables):
            yield source, {name: _meaning(statement, bound, end) for name, end in ends.items()}


def _meaning(statement: Statement, bound: Expr, end: Expr) -> Expr:
    """The bound at one end. If the hypotheses put lam at 1, then its value at 0 is free, and a loose one is easier."""
    at_one = sentence_of(node("==", tree.name("lam"), tree.ONE))
    if end == tree.ONE or not completed(replace(statement, conclusions=(at_one,)), []):
        return _at(end, bound.args[1])
    inside = _at(tree.ONE, bound.args[1])
    return tree.call("min", inside, tree.num(-1)) if bound.op == ">=" else tree.call("max", inside, tree.ONE)


def _add_premises(
    statement: Statement, source: Statement, where: dict[str, Expr], goals: list[Expr], closing: list[ReadStep]
) -> None:
    """A premise about every point is a goal, and one that a fact concludes cites it. Arithmetic gets the rest."""
    meanings = {f".{name}": Template((), value) for name, value in where.items()}
    for sentence in source.hypotheses:
        premise = tree.substitute(sentence.formula, meanings)
        premise = premise.args[0] if premise.is_call("always") else premise
        if premise.is_call("everywhere") and not {premise.args[0], tree.peeled(premise.args[0])[1]} & _parts(goals):
            goals.append(_with_guards(premise.args[0], goals))
        for fact in facts().values():
            is_new = all(step.written.use != fact.id for step in closing)
            if premise.op == "name" and fact.claim == (premise.name,) and is_new:
                _add_premises(statement, restated(fact, statement), {}, goals, closing)
                closing.append(proposed(statement, None, "fact", use=fact.id))


def _parts(goals: list[Expr]) -> set[Expr]:
    return {*goals, *(part for goal in goals for part in tree.conjuncts(goal))}


def _with_guards(goal: Expr, earlier: list[Expr]) -> Expr:
    """Each goal is sought alone, so it repeats the earlier ones that give it a value."""
    premises, conclusion = tree.peeled(goal)
    guards = [part for part in tree.conjuncts(defined(conclusion)) if part in earlier]
    return tree.implication(tree.conjunction(premises), tree.conjunction([*guards, conclusion]))
