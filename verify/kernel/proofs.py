"""A theorem as the proof of a statement, and the tree of rules under it."""

from collections.abc import Iterator
from typing import Any

from verify.claims import elaboration
from verify.claims.statement import Statement
from verify.kernel import theorems
from verify.kernel.arithmetic import question
from verify.kernel.normal import Glossary, Normaliser
from verify.kernel.predictable import is_almost_sure
from verify.kernel.signature import Signature, require, signature_of
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import MOMENTS, Expr, alike, conjuncts, node


def establishes(theorem: Theorem, statement: Statement) -> bool:
    """Whether the theorem is the statement: the one ground for the verdict `proved`."""
    if type(theorem) is not Theorem or theorem.signature is not signature_of(statement.setting):
        return False
    granted = elaboration.hypotheses(statement.with_values_assumed()) + elaboration.ranges(statement.vocabulary)
    for hypothesis in theorem.hypotheses:
        limits_step = statement.claim.small_step and is_step_limit(theorem.signature, hypothesis)
        is_free = limits_step or is_almost_sure(theorem.signature, hypothesis)
        if not is_free and not any(_gives(formula, hypothesis) for formula in granted):
            return False
    shown = conjuncts(theorem.conclusion)
    claimed = conjuncts(node("and", *elaboration.conclusions(statement), *elaboration.conditions(statement)))
    return all(any(alike(formula, part) for formula in shown) for part in claimed)


def _gives(granted: Expr, hypothesis: Expr) -> bool:
    """The same formula; or 5 <= n for 3 <= n, which a mention of the third row assumes."""
    if granted.op == hypothesis.op == "<=" and granted.args[0].op == hypothesis.args[0].op == "num":
        return granted.args[0].value >= hypothesis.args[0].value and alike(granted.args[1], hypothesis.args[1])
    return alike(granted, hypothesis)


def step_limit(bound: Expr) -> Expr:
    return node("implies", node(">", bound, tree.ZERO), node("<=", tree.name("eps"), bound))


def is_step_limit(signature: Signature, formula: Expr) -> bool:
    """Whether it is "K > 0 implies eps <= K" for a constant K of the case, and so true of every small enough step."""
    if formula.op != "implies" or formula.args[0].op != ">":
        return False
    bound = formula.args[0].args[0]
    for part in bound.walk():
        symbol = signature.symbol(part.name) if part.op == "name" else None
        if (symbol and symbol.varies_with_step) or any(index.domain in MOMENTS for index in part.indices):
            return False
    return formula == step_limit(bound) and all(index.fixed for index in bound.free)


def theorems_in(argument: Any) -> Iterator[Theorem]:
    if isinstance(argument, Theorem):
        yield argument
    elif type(argument) is tuple:
        for part in argument:
            yield from theorems_in(part)


def inferences(*roots: Theorem) -> list[Theorem]:
    """Every theorem under these, each once and after its premises."""
    order: dict[Theorem, None] = {}
    pending = list(roots)
    while pending:
        unmet = [premise for premise in theorems_in(pending[-1].arguments) if premise not in order]
        if unmet:
            pending += reversed(unmet)
        else:
            order[pending.pop()] = None
    return list(order)


def facts_under(theorem: Theorem) -> list[str]:
    return list(dict.fromkeys(step.arguments[1] for step in inferences(theorem) if step.rule is theorems.fact))


def replay(*roots: Theorem) -> Iterator[tuple[Theorem, tuple[Any, ...]]]:
    """Applies each rule of the proof anew, with no search. Gives each theorem with the new arguments of its rule."""
    made: dict[Theorem, Theorem] = {}
    normalisers: dict[Glossary, Normaliser] = {}

    def anew(argument: Any) -> Any:
        if isinstance(argument, Theorem):
            return made[argument]
        if isinstance(argument, Glossary):
            if argument not in normalisers:
                normalisers[argument] = Normaliser.with_symbols_of(argument)
            return normalisers[argument]
        return tuple(map(anew, argument)) if type(argument) is tuple else argument

    for old in inferences(*roots):
        arguments = anew(old.arguments)
        new = made[old] = old.rule(*arguments)
        require(alike(new.conclusion, old.conclusion), "the proof does not replay")
        for hypothesis in new.hypotheses - old.hypotheses:
            require(any(alike(hypothesis, other) for other in old.hypotheses), "the proof needs a further hypothesis")
        yield old, arguments


def replayed_scripts(*roots: Theorem) -> Iterator[tuple[Theorem, str]]:
    """Replays the proof, and gives the script that the solver found unsatisfiable for each step of arithmetic."""
    for step, arguments in replay(*roots):
        if step.rule is theorems.arithmetic:
            normal, goal, premises, plan = arguments
            known = tuple(premise.conclusion for premise in premises)
            yield step, question(normal, known, goal, plan.moments).script(plan)
