"""What is known of exponential weights without sampling."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def regret_bound(p0: Any, eta: Any, T: Any, norm: Any, log: Callable[[Any], Any] = math.log) -> Any:
    """The bound on the mean regret over T stages against an action of initial probability p0; norm is max |u|."""
    return -log(p0) / (eta * T) + eta * norm**2 / 2


def escape_risk(terms: Iterable[tuple[Any, Any]], expm1: Callable[[Any], Any] = np.expm1) -> Any:
    """R such that play stays in a closed block for ever with probability at least exp(-R).

    A strict equilibrium is a block of one profile. Each term is an action outside the block: its odds r against the
    player's actions inside, and h = eta times the least that it loses to them. While play stays, r falls by e^-h a
    stage, so it stays with probability at least the product over terms and t of 1/(1 + r e^-ht).
    """
    return sum(r / -expm1(-h) for r, h in terms)


def coordination_lock_in(l: float, eta: float) -> float:
    """The probability of locking into (T, L) in the 2x2 coordination game, both players using eta.

    l is the sum of the initial log-odds of T and of L. It moves only when the players agree, by 2 eta up or down with
    odds e^l, so this is a birth-and-death chain: the probability is the share of k < 0 in exp(-k l - eta k (k + 1)).
    """
    centre, reach = round(-(l + eta) / (2 * eta)), math.ceil(math.sqrt(800 / eta)) + 2
    j = np.arange(-reach, reach + 1.0)  # k - centre
    exponents = -j * l - eta * (j * (2 * centre + 1 + j))  # the whole number first, or a huge eta would swallow l
    w = np.exp(exponents - exponents.max())
    return float(w[j < -centre].sum() / w.sum())


def clopper_pearson(hits: int, runs: int, confidence: float) -> tuple[float, float]:
    from scipy.special import betainccinv, betaincinv

    tail = (1 - confidence) / 2
    lower = betaincinv(hits, runs - hits + 1, tail) if hits else 0.0
    return float(lower), float(betainccinv(hits + 1, runs - hits, tail)) if hits < runs else 1.0


def log_sum_exp(values: NDArray) -> NDArray:
    """Along the first axis."""
    top = values.max(axis=0)
    return top + np.log(np.exp(values - top).sum(axis=0))
