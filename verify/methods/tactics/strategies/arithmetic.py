"""The conclusion follows from the hypotheses by arithmetic, at the solver's first attempt."""

from verify.claims.statement import Sentence, Statement
from verify.methods.tactics.offers import OfferSearch
from verify.methods.tactics.steps import ReadStep


def rank(statement: Statement) -> int:
    return 0


def steps(statement: Statement, conclusion: Sentence, prefix: str) -> list[ReadStep] | None:
    return [] if OfferSearch(statement, conclusion, prefix).follows_directly(patiently=False) else None
