"""A rule at strategies that it may keep: the memory at rest, the Jacobian, and the actions that are not played.

On a face that the rule keeps the Jacobian is block triangular. Its eigenvalues are those on the face, and one
for each action that is not played.
"""

from typing import NamedTuple

import numpy as np

from verify.dynamics.local.jets import Jet, Jets
from verify.dynamics.local.states import States
from verify.dynamics.model import Dynamics


class Rest(NamedTuple):
    """The second axis of each array is that of the points."""

    #: What one round changes: first the differences of p on the face, and then the memory.
    change: np.ndarray
    #: On the face, if the change is 0. For a flow, that of the rate.
    jacobian: np.ndarray
    #: What the p of each unplayed action gains over the played ones.
    leads: np.ndarray
    #: The slopes of the move on the face, which are NaN at a kink even where the face is one point.
    slopes: np.ndarray


def _solved(jets: Jets, matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """By elimination, at each point. A pivot of 0 takes a later row's, and is NaN if there is none."""
    numbers = jets.numbers
    rows = list(np.concatenate([matrix, vector[..., None]], axis=-1))
    for k in range(len(rows)):
        for later in rows[k + 1 :]:
            is_usable = numbers.is_nonzero(rows[k][:, k, None])
            if is_usable.all():
                break
            rows[k] = np.where(is_usable, rows[k], rows[k] + later)
        pivot = rows[k] * (1 / numbers.only(numbers.is_nonzero(rows[k][:, k, None]), rows[k][:, k, None]))
        rows = [pivot if j == k else row - row[:, k, None] * pivot for j, row in enumerate(rows)]
    return np.array([row[:, -1] for row in rows])


def at_rest(states: States, jets: Jets, z: Jet) -> Rest:
    """The memory has its first value if a round keeps that, and else the value after one step of Newton's method.
    So an affine memory comes to rest, if it can.
    """
    count = len(states.free)

    def changes(memory: np.ndarray) -> tuple[Jet, Jet]:
        state = jets.variables(np.concatenate([z.value[states.free, :, 0], memory]))
        return states.changes(jets, states.strategies(jets, state), state)

    memory = states.first_memory(jets, z)
    change, move = changes(memory)
    residual = change.value[count:, :, 0]
    stays = jets.numbers.is_zero(residual).all(axis=0)
    if not stays.all():
        correction = _solved(jets, change.slopes(states.dimension)[count:, :, count:], residual)
        change, move = changes(np.where(stays, memory, memory - correction))
    return linearised(states, jets, z, change, move)


def linearised(states: States, jets: Jets, z: Jet, change: Jet, move: Jet) -> Rest:
    dimension, of_state = states.dimension, change
    if states.rule.is_on_simplex:
        on_face = states.spread(jets, move[states.support], states.support)
        of_strategies = states.round(jets, z, {}).along(z, on_face)
        of_state = jets.joined([of_strategies[states.free], change[len(states.free) :]])
    jacobian = of_state.slopes(max(1, dimension))[..., :dimension]
    if states.rule.is_discrete:
        jacobian = jacobian + jets.numbers.lift(np.eye(dimension, dtype=int))[:, None]
    slopes = move[states.support].slopes(max(1, dimension))
    return Rest(change.value[..., 0], jacobian, move.value[states.unused, :, 0], slopes)


def drops_losers(rule: Dynamics) -> bool:
    """Whether an action that falls behind on a face does so next to it too, and reaches exactly 0.

    A flat regulariser allows that. But its weights jump at the face, and so do the drift and the later stages.
    """
    has_stages = rule.is_discrete and bool(rule.unrolled.shifts)
    return rule.regulariser is not None and rule.regulariser.is_flat and not has_stages and not rule.reads("drift")


def has_reachable_boundary(rule: Dynamics) -> bool:
    """Whether a finite p may give an action the probability 0, so that a finite gain may bring it back."""
    return rule.regulariser is not None and not rule.regulariser.is_steep


def keeps_face(rule: Dynamics, leads: np.ndarray) -> np.ndarray:
    """From the signs of the unplayed actions' leads: 1 if the action stays unplayed, -1 if it comes into play, and 0 if
    that is not known. A point is at rest just if nothing changes on its face, and all of these are 1.
    """
    if not has_reachable_boundary(rule):
        return np.ones(leads.shape)
    return np.where(leads <= 0, 1.0, np.where((leads > 0) & drops_losers(rule), -1.0, 0.0))


def off_face_signs(rule: Dynamics, leads: np.ndarray) -> np.ndarray:
    """From the signs of the unplayed actions' leads: -1 if the eigenvalue attracts, 1 if it repels, 0 if it does
    neither, and NaN if that is not known. Under a flat regulariser a tie is a kink.
    """
    assert rule.regulariser
    if rule.regulariser.is_steep:
        return leads * np.sign(float(rule.regulariser.boundary_rate))
    return np.where((leads < 0) & drops_losers(rule), -1.0, np.nan)
