"""Witnesses: the judge of one case, which is trusted, and the search for one, which is not."""

from verify.algebra.enclosure import Enclosure
from verify.evaluation.judging import Judgement, evaluate, judge
from verify.methods.search.guide import evaluate_floats
from verify.methods.search.record import Search
from verify.methods.search.run import SAMPLES
from verify.methods.search.searching import search

__all__ = ["SAMPLES", "Enclosure", "Judgement", "Search", "evaluate", "evaluate_floats", "judge", "search"]
