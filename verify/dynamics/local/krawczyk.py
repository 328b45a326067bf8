"""Proof that a periodic orbit exists near one found in floats, by Krawczyk's test in ball arithmetic.

The unknowns are the states of all its rounds, and F says how far each one's image is from the next. If
c - Y F(c) + (I - Y F'(X)) (X - c) lies in the interior of the box X around c, then F has exactly one zero in X.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat

from verify.dynamics.local.jets import Jet, Jets
from verify.dynamics.local.numbers import Balls, each
from verify.dynamics.local.states import States, Transition

JETS = Jets(Balls())
NEWTON_STEPS = 10
#: The radius of the box is 2 to the minus this.
BOX_BITS = 320


class EnclosedOrbit(NamedTuple):
    #: Balls, with a column for each round.
    states: np.ndarray
    #: The same, with a row for every action.
    strategies: np.ndarray
    #: The Jacobian of one whole period, on strategies and memory. For a flow, that of its rate.
    jacobian: arb_mat
    #: What the p of each unplayed action gains in the first round, over the played ones.
    leads: tuple[arb, ...]

    def may_be(self, other: "EnclosedOrbit") -> bool:
        return any(_may_be_equal(self.states[:, 0], state) for state in other.states.T)


def _may_be_equal(first: np.ndarray, second: np.ndarray) -> bool:
    return all(a.overlaps(b) for a, b in zip(first, second, strict=True))


def _system(states: States, columns: np.ndarray) -> tuple[arb_mat, arb_mat, Transition]:
    dimension, period = columns.shape
    state = JETS.variables(columns)
    step = states.step(JETS, states.strategies(JETS, state), state)
    here, change = step.here.slopes(dimension), step.change.slopes(dimension)
    residual = step.change.value[..., 0] + step.here.value[..., 0] - np.roll(step.here.value[..., 0], -1, axis=1)
    jacobian = np.full((dimension, period, dimension, period), arb(0))
    for now in range(period):
        following = (now + 1) % period
        jacobian[:, now, :, now] += here[:, now] + change[:, now]
        jacobian[:, now, :, following] -= here[:, following]
    size = columns.size
    return arb_mat(size, 1, list(residual.flat)), arb_mat(size, size, list(jacobian.flat)), step


def _columns(vector: arb_mat, shape: tuple[int, ...]) -> np.ndarray:
    return np.array(vector.entries(), dtype=object).reshape(shape)


def _box(states: States, centre: np.ndarray) -> np.ndarray | None:
    radius, size = arb(2) ** -BOX_BITS, centre.size
    for _ in range(NEWTON_STEPS):
        residual, jacobian, _ = _system(states, centre)
        correction = jacobian.mid().solve(residual.mid(), nonstop=True, algorithm="approx")
        if not all(entry.is_finite() for entry in correction.entries()):
            return None
        if all(abs(entry) < radius / 16 for entry in correction.entries()):
            break
        centre = each(arb.mid, centre - _columns(correction, centre.shape))
    else:
        return None
    identity = arb_mat(np.eye(size, dtype=int).tolist())
    inverse = jacobian.mid().solve(identity, nonstop=True, algorithm="approx").mid()
    offset = arb(0, radius)
    box = centre + offset
    contraction = identity - inverse * _system(states, box)[1]
    image = contraction * arb_mat(size, 1, [offset] * size) - inverse * residual
    return box if all(abs(entry) < radius for entry in image.entries()) else None


def proved(states: States, columns: np.ndarray) -> EnclosedOrbit | None:
    """An orbit inside the face, near these states, whose least period is their number. None if that was not shown."""
    with np.errstate(all="ignore"):
        box = _box(states, each(arb.mid, columns))
        if box is None or any(_may_be_equal(*pair) for pair in combinations(box.T, 2)):
            return None
        z = states.strategies(JETS, Jet(JETS.numbers, box[..., None])).value[..., 0]
        step = _system(states, box)[2]
    if not all(entry.is_finite() for entry in [*step.change.value.flat, *step.move.value.flat]):
        return None
    if states.rule.is_on_simplex and not all(share > 0 for share in z.flat):
        return None
    dimension, period = box.shape
    here, change = step.here.slopes(dimension), step.change.slopes(dimension)
    product = arb_mat(np.eye(dimension, dtype=int).tolist())
    for now in range(period):
        image = here[:, now] + change[:, now] if states.rule.is_discrete else change[:, now]
        following = arb_mat(here[:, (now + 1) % period].tolist())
        product = following.solve(arb_mat(image.tolist()), nonstop=True) * product
    if not all(entry.is_finite() for entry in product.entries()):
        return None
    return EnclosedOrbit(box, z, product, tuple(step.move.value[states.unused, 0, 0]))
