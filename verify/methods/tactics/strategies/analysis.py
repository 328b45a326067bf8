"""The laws of exp and log, the library's inequalities, and induction: one step of the kind `analysis`."""

from dataclasses import replace

from verify.claims.statement import Sentence, Statement
from verify.language.tree import Expr
from verify.methods.tactics.analysis.logarithms import is_high_power
from verify.methods.tactics.offers import completed
from verify.methods.tactics.steps import ReadStep, proposed

#: The names that have no index, and stand for sums of logarithms or of maxima.
_SUMS = ("kl", "nash_gap")


def rank(statement: Statement) -> int:
    """The catalogue says little of how a quantity changes along an orbit or a flow."""
    return 8 if statement.setting.follows_orbit or "velocity" in statement.names else 20


def has_more_than_algebra(formula: Expr) -> bool:
    return any(
        part.indices
        or part.is_call("exp", "log", "power", "always", "next", "first", "total")
        or is_high_power(part)
        or part.name in _SUMS
        for part in formula.walk()
    )


def steps(statement: Statement, conclusion: Sentence, prefix: str) -> list[ReadStep] | None:
    formulas = [conclusion.formula, *(sentence.formula for sentence in statement.hypotheses)]
    if not statement.setting.follows_orbit and not any(map(has_more_than_algebra, formulas)):
        return None
    step = proposed(statement, conclusion.formula, "analysis", show=conclusion.text)
    return [step] if completed(replace(statement, conclusions=(conclusion,)), [step]) else None
