"""A semidefinite program finds an identity that shows the conclusion."""

from verify.claims.statement import Sentence, Statement
from verify.language.tree import Expr
from verify.methods.tactics import squares
from verify.methods.tactics.steps import ReadStep

MAX_DEGREE = 12


def rank(statement: Statement) -> int:
    """A polynomial that follows no rounds needs none of the catalogue's measures, and no analysis."""
    return 5 if _is_polynomial(statement) else 30


def _is_polynomial(statement: Statement) -> bool:
    formulas = [sentence.formula for sentence in statement.conclusions]
    if any("time" in statement.vocabulary.varies(formula) for formula in formulas):
        return False
    definitions: list[Expr] = []
    for name in statement.vocabulary.reach(*formulas):
        quantity = statement.vocabulary[name]
        if quantity.definition:
            definitions.append(quantity.definition.body)
        elif not quantity.parameters and name not in ("n", "m", "eps") and not name.startswith("."):
            return False
    if any(part.is_bind("min", "max") for definition in definitions for part in definition.walk()):
        return False
    parts = [part for formula in (*formulas, *definitions) for part in formula.walk()]
    if any(part.op == "^" and abs(part.args[1].value) > MAX_DEGREE for part in parts):
        return False
    return not any(part.is_bind("det", "matrix") or part.is_call("exp", "log", "power", "E") for part in parts)


def steps(statement: Statement, conclusion: Sentence, prefix: str) -> list[ReadStep] | None:
    return squares.steps(statement, conclusion.formula, prefix)
