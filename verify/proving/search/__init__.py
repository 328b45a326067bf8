"""Witnesses: the judge of one case, which is trusted, and the search for one, which is not."""

from verify.proving.search.guide import evaluate_floats
from verify.proving.search.judging import Enclosure, Judgement, evaluate, judge
from verify.proving.search.searching import SAMPLES, Search, search

__all__ = ["SAMPLES", "Enclosure", "Judgement", "Search", "evaluate", "evaluate_floats", "judge", "search"]
