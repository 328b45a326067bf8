"""An exact start whose orbit, from the rule's first memory, is caught by a cycle and stays close to it for ever.

The orbit is followed in balls, and Krawczyk's test proves a cycle near its end. Put a box around each state of the
cycle. While the orbit is in those boxes, by the mean value theorem each round multiplies its offset from the cycle by a
matrix in the enclosure of the Jacobian there. If no product of such matrices can take the present offset out of a box,
then by induction the orbit never leaves them. If some power of them also contracts, the offset tends to 0.
"""

from functools import reduce

import numpy as np
from flint import arb, arb_mat

from verify.algebra.precision import working_precision
from verify.dynamics.local import krawczyk
from verify.dynamics.local.krawczyk import JETS
from verify.evaluation.enclosed_cycles import map_of
from verify.evaluation.exact import each
from verify.evaluation.long_run import MOST_SINGLE
from verify.evaluation.numbers import Array, UnsupportedError
from verify.evaluation.primitive_values import EvaluatedCases
from verify.evaluation.rule_map import RuleMap

#: The rounds at which the orbit may be found caught. A ball loses a few bits in each.
CHECKS, BITS = (MOST_SINGLE, 2 * MOST_SINGLE, 4 * MOST_SINGLE), 2048
#: A period must contract after at most 2 to this many repetitions.
SQUARINGS = 8


def _norm(matrix: arb_mat) -> arb:
    """An upper bound on the greatest sum of absolute values in a row."""
    if not all(entry.is_finite() for entry in matrix.entries()):
        return arb("inf")
    return max(sum(map(abs, row), arb(0)).upper() for row in matrix.tolist())


def _greatest_growth(slopes: list[arb_mat]) -> arb | None:
    """A bound on the norm of the Jacobian over any number of rounds. None unless some number of periods contracts.

    Any number of periods is a multiple of that power of 2, plus some of the smaller powers.
    """
    *within, periods = krawczyk.from_start(slopes)
    growth = max(map(_norm, within))
    for _ in range(SQUARINGS + 1):
        if _norm(periods) < 1:
            return growth
        growth, periods = growth * _norm(periods), periods * periods
    return None


def _trap(play: RuleMap, states: np.ndarray) -> np.ndarray | None:
    """From the states of one period, boxes that hold them and those of all later periods. A column for each round."""
    cycle = krawczyk.proved(play.change, states)
    if cycle is None or (on_cycle := _greatest_growth(cycle.slopes)) is None:
        return None
    offset = _norm(arb_mat((states - cycle.states)[:, :1].tolist()))
    reach = (2 * on_cycle * offset).upper()
    boxes = cycle.states + arb(0, reach)
    slopes = krawczyk.slopes_on(play.change, boxes)
    growth = None if slopes is None else _greatest_growth(slopes)
    return boxes if growth is not None and growth * offset < reach else None


def _enclosures(play: RuleMap, columns: np.ndarray, period: int) -> np.ndarray:
    """Of the strategies of consecutive rounds, a row for those that lie whole periods apart."""
    z = play.strategies(JETS, JETS.of(columns)).value[..., 0].T
    return np.array([reduce(lambda a, b: each(arb.union, a, b), z[phase::period]) for phase in range(period)])


def late_strategies(evaluated: EvaluatedCases, period: int) -> Array:
    """Row k encloses z in the rounds MOST_SINGLE + k, and all that come whole periods later."""
    play = map_of(evaluated, period)
    with working_precision(BITS), np.errstate(all="ignore"):
        start = play.started(JETS, each(arb, evaluated.leaves["start"]).T)
        orbit = [start] * (1 + play.rule.repeats_start)
        for check in CHECKS:
            first = check + (MOST_SINGLE - check) % period
            while len(orbit) < first + period:
                orbit.append(orbit[-1] + play.change(JETS, JETS.of(orbit[-1])).value[..., 0])
            if not all(entry.is_finite() for entry in orbit[-1].flat):
                break
            if (boxes := _trap(play, np.hstack(orbit[first:]))) is not None:
                return _enclosures(play, np.hstack([*orbit[MOST_SINGLE:first], boxes]), period)[None]
    raise UnsupportedError(f"the orbit was not shown to tend to a cycle of least period {period}")
