"""The margins of at_rest, stable and unstable, in floats."""

import numpy as np

from verify.claims.quantities.stability import AT_REST, NAMES, STABLE, UNSTABLE
from verify.dynamics.local.numbers import FloatScalars
from verify.dynamics.local.rest import Rest, keeps_face, off_face_signs
from verify.dynamics.local.states import States
from verify.evaluation.at_equilibrium import CasesAtEquilibrium
from verify.evaluation.floats import TIE
from verify.evaluation.frames import Frames

#: A change below the first is rounding. So is an excess below the second, since a double eigenvalue loses digits.
STILL, NEUTRAL = 1e-11, 1e-7


class _Rounded(FloatScalars):
    def is_zero(self, values: np.ndarray) -> np.ndarray:
        return np.abs(values) < STILL


def margins(evaluated: Frames) -> dict[str, np.ndarray]:
    equilibria = CasesAtEquilibrium(evaluated, lambda values: values.real)
    found = {name: np.zeros(equilibria.count) for name in NAMES}
    for cases in equilibria.faces():
        states, rest = equilibria.at_rest(cases, _Rounded())
        rests = _rests(states, rest)
        excess = np.tanh(_excess(states, rest))
        for name, margin in ((AT_REST, rests), (STABLE, -excess), (UNSTABLE, excess)):
            if name != AT_REST:
                margin = np.where(rests > 0, np.where(np.abs(excess) < NEUTRAL, -TIE, margin), rests)
            found[name][cases] = np.nan_to_num(margin)
    return found


def _rests(states: States, rest: Rest) -> np.ndarray:
    """The lead of an action that comes into play counts as a change."""
    kept = keeps_face(states.rule, np.where(np.abs(rest.leads) < STILL, 0, np.sign(rest.leads)))
    change = np.abs(np.concatenate([rest.change, np.where(kept < 0, rest.leads, 0)])).max(axis=0, initial=0)
    return np.where(change < STILL, TIE * (kept > 0).all(axis=0), -np.tanh(change))


def _excess(states: States, rest: Rest) -> np.ndarray:
    """The spectral radius less 1, or the greatest real part. For an unplayed action only the sign is right."""
    matrices = rest.jacobian.transpose(1, 0, 2)
    is_finite = np.isfinite(matrices).all(axis=(1, 2))
    values = np.linalg.eigvals(np.where(is_finite[:, None, None], matrices, 0))
    on_face = (np.abs(values) - 1 if states.rule.is_discrete else values.real).max(axis=1, initial=-1)
    off_face = np.abs(rest.leads) * off_face_signs(states.rule, np.sign(rest.leads))
    return np.where(is_finite, np.maximum(on_face, off_face.max(axis=0, initial=-1)), np.nan)
