"""Pure strategies that a choice keeps for ever although p runs off, as regret matching keeps a strict equilibrium.

One round is run on symbols, from every p that is positive at the played actions and negative at the others. If all of
them choose these strategies, and the next p has the same signs, then by induction the strategies never change.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import sympy

from verify.algebra.half_planes import STABLE
from verify.dynamics.local.formulas import FormulasInStep
from verify.dynamics.local.jets import Jets
from verify.dynamics.local.numbers import each
from verify.dynamics.local.states import States
from verify.methods.stability.records import FixedPoint, VerdictRange


def absorbing_point(states: States, z: Sequence[Fraction]) -> FixedPoint | None:
    """None unless that is shown, and the p of each unplayed action falls. Without a step, it must be so for all."""
    if states.rule.has_memory or not set(z) <= {0, 1}:
        return None
    exact, signs = FormulasInStep(), [1 if share else -1 for share in z]
    jets = Jets(exact)
    p = np.array([[sign * sympy.Dummy(positive=True)] for sign in signs])
    one_round = states.round(jets, jets.of(p), {})
    chosen, moves = (
        each(exact.value_of, jet.value[:, 0, 0]) for jet in (one_round.named("z"), one_round.transition().move)
    )
    keeps_signs = all(move.is_nonnegative if share else move.is_negative for share, move in zip(z, moves, strict=True))
    if exact.guards or list(chosen) != list(z) or not keeps_signs:
        return None
    at, state = states.by_player(z), {"p": tuple(map(Fraction, signs))}
    note = "the strategies stay exactly here from every p with these signs, while the negative entries fall"
    if states.eps is None:
        return FixedPoint(at, state=state, note=note, eps_max=None, ranges=(VerdictRange(Fraction(0), None, STABLE),))
    return FixedPoint(at, state=state, note=note, verdict=STABLE, radius=Fraction(0))
