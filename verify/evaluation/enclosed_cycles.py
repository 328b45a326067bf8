"""A start that lies on a periodic orbit, and is known only by an enclosure.

The witness gives a start near it, and the period. Krawczyk's test proves anew that the orbit exists. Every formula is
then evaluated on the whole enclosure, so what is found true or false is so at the exact start.
"""

import numpy as np
from flint import arb

from verify.algebra.precision import working_precision
from verify.dynamics.local import krawczyk, spectra
from verify.dynamics.local.jets import Jet
from verify.evaluation.exact import each
from verify.evaluation.local_states import CaseStates
from verify.evaluation.numbers import Array, UnsupportedError
from verify.evaluation.primitive_values import Scene

MAX_CYCLE, MAX_UNKNOWNS = 16, 64
#: Each cumulative payoff of the exact start is this close to the listed one.
NEAR = "1e-9"


def enclosed_start(scene: Scene, period: int) -> Array:
    """`scene` has the listed start. Each player's last cumulative payoff stays as it is, if only differences count."""
    states = CaseStates(scene.setting, scene.shape, scene.array)
    if period * states.dimension > MAX_UNKNOWNS:
        raise UnsupportedError(f"a cycle is limited to {MAX_UNKNOWNS} for its period times its coordinates")
    listed = scene.leaves["start"][0]
    with working_precision(spectra.BITS), np.errstate(all="ignore"):
        near = each(arb, np.array([scene.frame(None, t).array("z")[0] for t in range(period)]).T)
        memory = states.first_memory(krawczyk.JETS, Jet(krawczyk.JETS.numbers, near[..., None]))
        if orbit := krawczyk.proved(states, np.concatenate([near[states.free], memory])):
            z = Jet(krawczyk.JETS.numbers, orbit.strategies[:, :1, None])
            p = states.cumulative(krawczyk.JETS, z).value[:, 0, 0]
            start = p - p[states.last] + listed[states.last] if scene.setting.rule.is_on_simplex else p
            start = np.where(np.isin(np.arange(len(p)), states.free), start, listed)
            if all(abs(difference) < arb(NEAR) for difference in map(arb, start - listed)):
                return start[None]
    raise UnsupportedError(f"no orbit of least period {period} was shown to start within {NEAR} of the listed start")
