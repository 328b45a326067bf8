"""Arithmetic with all the solver's patience, and then with built-in claims about the same quantities."""

from verify.claims.statement import Sentence, Statement
from verify.methods.tactics.offers import OfferSearch
from verify.methods.tactics.steps import ReadStep


def rank(statement: Statement) -> int:
    """The built-in claims say little of a claim's own variables."""
    return 40 if statement.vocabulary.variables else 10


def steps(statement: Statement, conclusion: Sentence, prefix: str) -> list[ReadStep] | None:
    return OfferSearch(statement, conclusion, prefix).steps()
