"""Which comparisons are better made between the logarithms of their sides."""

from collections.abc import Iterator

from verify.claims.elaboration import NOW
from verify.kernel.theorems import Theorem
from verify.language.tree import ONE, Expr
from verify.methods.tactics import laws, terms
from verify.methods.tactics.analysis.instances import is_sum_of_exponentials, parts_of
from verify.methods.tactics.analysis.knowledge import Knowledge, rounds_in
from verify.methods.tactics.matching import factors_of


def is_high_power(expr: Expr) -> bool:
    return expr.op == "^" and abs(expr.args[1].value.numerator) > 8 and expr.args[0].op != "num"


def grows_exponentially(comparison: Expr) -> bool:
    """Whether a side has an exponential in the round as a factor."""
    factors = (factor for side in comparison.args for factor in factors_of(side))
    return any(factor.is_call("exp", "power") and NOW in factor.free for factor in factors)


def suits_logarithms(goal: Expr) -> bool:
    """Whether it has a high power, or compares products with an exp that reads the round or a total.

    An exp beside a sum or a later round counts too, and so does one with a logarithm in it. The next value of a
    probability hides such an exp.
    """
    factors = [factor for side in goal.args for factor in factors_of(side)]
    if any(map(is_high_power, goal.walk())) or any(f.is_call("power") and NOW not in f.free for f in factors):
        return True
    if any(side.is_call("exp") and any(part.is_call("log") for part in side.walk()) for side in goal.args):
        return True
    if any(f.op in ("+", "-") for f in factors):
        return False
    exponentials = [f for f in factors if f.is_call("exp")]
    if any(part.name in ("t", "regret", "total") for f in exponentials for part in f.walk()):
        return True
    is_quotient = any((terms.denominator_of(f) or ONE).is_bind("sum") or _is_updated(f) for f in factors)
    is_one_step = len(factors) == 2 and all(f.op == "name" and f.name in ("x", "y", "z") for f in factors)
    if exponentials:
        return is_quotient or is_sum_of_exponentials(laws.gap(goal).args[0].args[1])
    return is_quotient and is_one_step


def premises_in_logarithms(knowledge: Knowledge) -> Iterator[Theorem]:
    """Those that compare positive products, with an exponential or a next value among the factors."""
    for theorem in knowledge.stated:
        formula = theorem.conclusion
        factors = [factor for side in formula.args for factor in factors_of(side)]
        has_exponential = any(factor.is_call("exp", "power") for factor in factors)
        is_product = all(factor.op in ("name", "num", "/") for factor in factors)
        is_recurrence = is_product and len({index.ahead for index in rounds_in(formula)}) > 1
        if formula.op in laws.LOG_KEEPS and (has_exponential or is_recurrence):
            signs = map(knowledge.signs.positive, formula.args)
            if ordered := laws.attempt(knowledge.signature, laws.LOG_KEEPS[formula.op], *signs, theorem):
                yield ordered


def logarithms_apart(knowledge: Knowledge, goal: Expr) -> Iterator[Theorem]:
    """For a reader, what became of the goal's logarithms."""
    for part in dict.fromkeys(map(terms.standard, parts_of(goal))):
        if part.is_call("log") and _hides_something(part.args[0]) and (step := knowledge.rewriter.simplified(part)):
            value = laws.right(step)
            yield laws.chained(step, knowledge.writer.equation(value, knowledge.writer.plain(value)))


def _is_updated(factor: Expr) -> bool:
    """Whether it is the next value of a built-in name."""
    return factor.op == "name" and not factor.name.startswith(".") and any(index.ahead for index in factor.indices)


def _hides_something(argument: Expr) -> bool:
    """The logarithm of a product of names needs no explanation."""
    parts = argument.args[0].walk() if argument.is_call("exp") else argument.walk()
    return any(part.is_call("exp", "power") or any(index.ahead for index in part.indices) for part in parts)
