"""Proof that a periodic orbit exists near one found in floats, by Krawczyk's test in ball arithmetic.

The unknowns are the states of all its rounds, and F says how far each one's image is from the next. If
c - Y F(c) + (I - Y F'(X)) (X - c) lies in the interior of the box X around c, then F has exactly one zero in X.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat

from verify.dynamics.local.jets import Jet, Jets
from verify.dynamics.local.numbers import Balls, each

JETS = Jets(Balls())
NEWTON_STEPS = 10
#: The radius of the box is 2 to the minus this.
BOX_BITS = 320

#: What one round adds to a state. A rest point of a flow is a fixed point with its rate in this place.
Change = Callable[[Jets, Jet], Jet]


class EnclosedOrbit(NamedTuple):
    #: Balls, with a column for each round.
    states: np.ndarray
    #: For each round, the Jacobian of the change.
    slopes: list[arb_mat]

    def may_be(self, other: "EnclosedOrbit") -> bool:
        return any(may_be_equal(self.states[:, 0], state) for state in other.states.T)


def may_be_equal(first: np.ndarray, second: np.ndarray) -> bool:
    return all(a.overlaps(b) for a, b in zip(first.flat, second.flat, strict=True))


def identity(size: int) -> arb_mat:
    return arb_mat(np.eye(size, dtype=int).tolist())


def slopes_on(change: Change, boxes: np.ndarray) -> list[arb_mat] | None:
    """The Jacobian of the change on each column of balls. None unless it is shown to be smooth on all of them."""
    jet = change(JETS, JETS.variables(boxes))
    slopes = jet.slopes(len(boxes))
    if not all(entry.is_finite() for entry in [*jet.value.flat, *slopes.flat]):
        return None
    return [arb_mat(slopes[:, now].tolist()) for now in range(boxes.shape[1])]


def from_start(slopes: list[arb_mat]) -> list[arb_mat]:
    """The Jacobians of the maps from round 0 to each round, from round 0 itself to the end of the period."""
    products = [identity(slopes[0].nrows())]
    for slope in slopes:
        products.append((products[0] + slope) * products[-1])
    return products


def _system(change: Change, columns: np.ndarray) -> tuple[arb_mat, arb_mat]:
    dimension, period = columns.shape
    jet = change(JETS, JETS.variables(columns))
    slopes, one = jet.slopes(dimension), np.eye(dimension, dtype=int).astype(object)
    residual = jet.value[..., 0] + columns - np.roll(columns, -1, axis=1)
    jacobian = np.full((dimension, period, dimension, period), arb(0))
    for now in range(period):
        jacobian[:, now, :, now] += one + slopes[:, now]
        jacobian[:, now, :, (now + 1) % period] -= one
    size = columns.size
    return arb_mat(size, 1, list(residual.flat)), arb_mat(size, size, list(jacobian.flat))


def _columns(vector: arb_mat, shape: tuple[int, ...]) -> np.ndarray:
    return np.array(vector.entries(), dtype=object).reshape(shape)


def _box(change: Change, centre: np.ndarray) -> np.ndarray | None:
    radius, size = arb(2) ** -BOX_BITS, centre.size
    for _ in range(NEWTON_STEPS):
        residual, jacobian = _system(change, centre)
        correction = jacobian.mid().solve(residual.mid(), nonstop=True, algorithm="approx")
        if not all(entry.is_finite() for entry in correction.entries()):
            return None
        if all(abs(entry) < radius / 16 for entry in correction.entries()):
            break
        centre = each(arb.mid, centre - _columns(correction, centre.shape))
    else:
        return None
    inverse = jacobian.mid().solve(identity(size), nonstop=True, algorithm="approx").mid()
    offset = arb(0, radius)
    box = centre + offset
    contraction = identity(size) - inverse * _system(change, box)[1]
    image = contraction * arb_mat(size, 1, [offset] * size) - inverse * residual
    return box if all(abs(entry) < radius for entry in image.entries()) else None


def proved(change: Change, columns: np.ndarray) -> EnclosedOrbit | None:
    """An orbit near these states, in floats or balls, whose least period is their number. None if not shown."""
    with np.errstate(all="ignore"):
        box = _box(change, each(lambda entry: arb(entry).mid(), columns))
        if box is None or any(may_be_equal(*pair) for pair in combinations(box.T, 2)):
            return None
        slopes = slopes_on(change, box)
    return None if slopes is None else EnclosedOrbit(box, slopes)
