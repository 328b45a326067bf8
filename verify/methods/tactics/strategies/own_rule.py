"""A short look at the built-in claims before any long search, if some are about this rule and these quantities."""

from verify.algebra.effort import attempt
from verify.claims.statement import Sentence, Statement
from verify.methods.tactics import suggestions
from verify.methods.tactics.offers import OfferSearch
from verify.methods.tactics.steps import ReadStep

#: Of the work that is left.
SHARE = 0.3


def rank(statement: Statement) -> int:
    return 6


def steps(statement: Statement, conclusion: Sentence, prefix: str) -> list[ReadStep] | None:
    if statement.setting.follows_orbit and suggestions.knows_the_rule(statement, conclusion):
        with attempt(SHARE):
            return OfferSearch(statement, conclusion, prefix).steps()
    return None
