"""A start that lies on a periodic orbit, and is known only by an enclosure.

The witness gives a start near it, and the period. Krawczyk's test proves anew that the orbit exists. Every formula is
then evaluated on the whole enclosure, so what is found true or false is so at the exact start.
"""

import numpy as np
from flint import arb

from verify.algebra.precision import working_precision
from verify.dynamics.local import krawczyk
from verify.dynamics.local.numbers import BITS
from verify.evaluation.exact import each
from verify.evaluation.local_states import CaseStates
from verify.evaluation.numbers import Array, UnsupportedError
from verify.evaluation.primitive_values import EvaluatedCases
from verify.evaluation.rule_map import RuleMap

MAX_CYCLE, MAX_UNKNOWNS = 16, 64
#: Each cumulative payoff of the exact start is this close to the listed one.
NEAR = "1e-9"


def map_of(evaluated: EvaluatedCases, period: int) -> RuleMap:
    play = RuleMap(CaseStates(evaluated.setting, evaluated.shape, evaluated.array))
    if not 0 < period * play.dimension <= MAX_UNKNOWNS:
        raise UnsupportedError(f"a cycle is limited to {MAX_UNKNOWNS} for its period times its coordinates")
    return play


def enclosed_start(evaluated: EvaluatedCases, period: int) -> Array:
    """From the listed start. Each player's last cumulative payoff stays as it is, if only differences count."""
    play, listed = map_of(evaluated, period), evaluated.leaves["start"][0]
    with working_precision(BITS), np.errstate(all="ignore"):
        near = each(arb, np.array([evaluated.frame(None, t).array("p")[0] for t in range(period)]).T)
        if orbit := krawczyk.proved(play.change, play.started(krawczyk.JETS, near)):
            free, start = play.states.free, listed.copy()
            start[free] = orbit.states[: play.count, 0]
            if play.rule.is_on_simplex:
                start[free] += listed[play.states.last[free]]
            if all(abs(difference) < arb(NEAR) for difference in map(arb, start - listed)):
                return start[None]
    raise UnsupportedError(f"no orbit of least period {period} was shown to start within {NEAR} of the listed start")
