"""The search for a counterexample and the judge of one, as docs/search.md presents them."""

from verify.evaluation.judging import evaluate, judge
from verify.methods.search.searching import search

__all__ = ["evaluate", "judge", "search"]
