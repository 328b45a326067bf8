"""Box bounds in floats for two players whose det J is nearly 1 less a variance, as in a coordination game.

Under the product of the strategies, let V be the variance of a matrix C that no row and column offsets explain. It is
at most the mean of (C_jk - r_j - c_k)^2 for any offsets. That mean is linear in each strategy, so vertices give its
greatest value on a box, and det J + V is so flat that corners bound it well.
"""

import math
from fractions import Fraction
from itertools import product

import numpy as np

from verify.checker import Map
from verify.methods.bounds.landscape import Landscape

#: Smaller games are quick without this, and a larger player's part of a box has too many vertices.
LEAST_ACTIONS, MOST_OWN_ACTIONS = 8, 12
#: det J + V is flat enough if the players' payoffs correlate so well, and V is so small at the uniform strategies.
LEAST_CORRELATION, MOST_VARIANCE = 0.95, 0.1
#: The steps in search of a box's offsets. A box that must be halved anyway gets the fewer.
LEAST_STEPS, MOST_STEPS = 5, 40
#: A point within this share of a side's end counts as lying there.
AT_END = 0.02


def _residual_matrix(f: Map, sign: int, unit: Fraction) -> np.ndarray | None:
    """Integers C whose V, in this unit, is the term of order eps^2 in -sign det J; None if it is not near one."""
    shape = list(map(len, f.players))
    if not (f.B and f.is_mwu) or sum(shape) < LEAST_ACTIONS or max(shape) > MOST_OWN_ACTIONS:
        return None
    directions, variance = [], f.eps**2
    for payoffs in (f.A, f.B):
        M = np.array(payoffs, dtype=object)
        M = M - M.mean(axis=0)
        M = M - M.mean(axis=1, keepdims=True)
        if not (greatest := abs(M).max()):
            return None
        scaled = (M / greatest).astype(float)
        deviation = math.sqrt((scaled**2).mean())
        directions.append(scaled / deviation)
        variance *= greatest * Fraction(deviation)
    a, b = directions[0], sign * directions[1]
    if (a * b).mean() < LEAST_CORRELATION or variance > MOST_VARIANCE:
        return None
    return np.rint((a + b) / 2 * math.sqrt(variance / unit))


class ResidualBounds:
    """Stands in for `Landscape.relax`. It counts in the checker's unit, of which `factor` make the landscape's."""

    def __init__(self, land: Landscape, C: np.ndarray, delta: Fraction, factor: float) -> None:
        self.C, self.factor, self.players, self.delta = C, factor, land.players, float(delta)
        self.rooms = [float(1 - len(own) * delta) for own in land.players]
        self.corners = [np.array(list(product((0.0, 1.0), repeat=len(own)))) for own in land.players]
        self.varies = land.varies
        self.rest = land.with_coefficients(land.root * factor + self._variance_at_corners().ravel())

    @staticmethod
    def of(land: Landscape, unit: Fraction, f: Map, delta: Fraction, sign: int) -> "ResidualBounds | None":
        """For the landscape of sign * (det J - 1), if the game suits this method."""
        C = _residual_matrix(f, sign, unit)
        return None if C is None else ResidualBounds(land, C, delta, float(land.scale / unit))

    def _probabilities(self, player: int, t: np.ndarray) -> np.ndarray:
        return self.delta + self.rooms[player] * t

    def _variance_at_corners(self) -> np.ndarray:
        pairs = [np.triu_indices(size, 1) for size in self.C.shape]
        weights = []
        for player, (first, second) in enumerate(pairs):
            x = self._probabilities(player, self.corners[player])
            weights.append(x[:, first] * x[:, second])
        across = self.C[pairs[0][0]] - self.C[pairs[0][1]]
        twists = across[:, pairs[1][0]] - across[:, pairs[1][1]]
        return weights[0] @ twists**2 @ weights[1].T

    def relax(self, low: np.ndarray, width: np.ndarray, enough: float) -> tuple[np.ndarray, ...]:
        """For each box: its bound, its leaf, the point that it suggests, and the side to halve.

        A plane is taken off det J + V and handed to the mean square. A first look finds the point where it should fit.
        """
        values = self.rest.on_boxes(low, width)
        mixture = _Mixture(self.C, *self._vertices(low, width))
        mixture.least_loss(self._slopes(values, np.full(low.shape, 0.5)), np.full(len(low), -np.inf))
        rises = self._plane(values, mixture.point())
        rest, bends = self._least_above(values, rises)
        loss, offsets = mixture.least_loss(rises, rest - enough * self.factor)

        scores = mixture.errors(offsets) + bends
        scores = (scores + 0.05 * scores.max(axis=1, keepdims=True) + 1e-300) * np.sqrt(width)
        sides = np.where(self.varies, scores, -1).argmax(axis=1)
        leaves = np.hstack([rises, offsets])
        return (rest - loss) / self.factor, leaves / self.factor, low + width * mixture.point(), sides

    def _vertices(self, low: np.ndarray, width: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Each player's, as shares of the sides and as strategies."""
        shares, strategies = [], []
        for player, own in enumerate(self.players):
            moves = _crossings(self.corners[player], low[:, own], width[:, own])
            shares.append(moves / width[:, None, own])
            strategies.append(self._probabilities(player, low[:, None, own] + moves))
        return shares, strategies

    def _slopes(self, values: np.ndarray, point: np.ndarray) -> np.ndarray:
        """The rise along each side, through a point that is given by its shares of the sides."""
        table, inside = values.reshape(len(values), *map(len, self.corners)), point.clip(AT_END, 1 - AT_END)
        weights, slopes = [], []
        for own, corners in zip(self.players, self.corners, strict=True):
            factors = np.where(corners, inside[:, None, own], 1 - inside[:, None, own])
            weights.append(factors.prod(axis=2))
            slopes.append(weights[-1][:, :, None] * (2 * corners - 1) / factors)
        means = (table @ weights[1][:, :, None])[..., 0], (weights[0][:, None] @ table)[:, 0]
        return np.hstack([np.einsum("bc,bcj->bj", *pair) for pair in zip(means, slopes, strict=True)])

    def _plane(self, values: np.ndarray, point: np.ndarray) -> np.ndarray:
        """The tangent's rises. Where the point is at an end of a side, one that keeps the least corner at that end."""
        rises = self._slopes(values, point)
        for j, stride in enumerate(self.rest.strides):
            steps = np.diff(values.reshape(len(values), -1, 2, stride), axis=2).reshape(len(values), -1)
            ends = point[:, j] <= AT_END, point[:, j] >= 1 - AT_END
            rises[:, j] = np.select(ends, [steps.min(axis=1), steps.max(axis=1)], rises[:, j])
        return rises

    def _least_above(self, values: np.ndarray, rises: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least corner of det J + V less the plane, and about what each side's length takes off it."""
        heights = [rises[:, own] @ corners.T for own, corners in zip(self.players, self.corners, strict=True)]
        above = values - (heights[0][:, :, None] + heights[1][:, None]).reshape(values.shape)
        every, lowest = np.arange(len(values)), above.argmin(axis=1)
        least = above[every, lowest]
        neighbours = above[every[:, None], lowest[:, None] ^ self.rest.strides]
        return least, (neighbours - least[:, None]) / 4


def _crossings(corners: np.ndarray, low: np.ndarray, width: np.ndarray) -> np.ndarray:
    """Where each box's edges cross the simplex, from its lowest corner. The first fills up a shorter list."""
    missing = (1 - low.sum(axis=1, keepdims=True) - width @ corners.T)[:, :, None]
    crosses = (corners == 0) & (missing > 0) & (missing < width[:, None])
    crosses[:, :, 0] |= missing[:, :, 0] == 0
    crosses = crosses.reshape(len(low), -1)
    counts = crosses.sum(axis=1, keepdims=True)
    edges = np.argsort(~crosses, axis=1, kind="stable")[:, : counts.max()]
    edges = np.where(np.arange(counts.max()) < counts, edges, edges[:, :1])
    corner, side = np.divmod(edges, low.shape[1])
    along = np.take_along_axis(missing, corner[:, :, None], axis=1)
    return corners[corner] * width[:, None] + along * np.eye(low.shape[1])[side]


class _Mixture:
    """The offsets for which the greatest loss, mean square less plane, over the pairs of vertices is least.

    The dual mixes the pairs, and takes the offsets of least squares. It is solved as by Frank and Wolfe, in steps
    that move weight to the pair of greatest loss. All the boxes step together.
    """

    def __init__(self, C: np.ndarray, shares: list[np.ndarray], strategies: list[np.ndarray]) -> None:
        self.C, self.shares = C, shares
        self.X, self.Y = strategies
        (count, rows, _), columns = self.X.shape, self.Y.shape[1]
        self.weights = np.full((count, rows, columns), 1 / (rows * columns))

    def point(self) -> np.ndarray:
        """The mean of the mixture, as shares of the sides."""
        margins = self.weights.sum(axis=2), self.weights.sum(axis=1)
        return np.hstack([np.einsum("bv,bvj->bj", *pair) for pair in zip(margins, self.shares, strict=True)])

    def _joint(self, boxes: np.ndarray | slice) -> np.ndarray:
        return self.X[boxes].transpose(0, 2, 1) @ self.weights[boxes] @ self.Y[boxes]

    def _residuals(self, offsets: np.ndarray) -> np.ndarray:
        return self.C - offsets[:, : len(self.C), None] - offsets[:, None, len(self.C) :]

    def least_loss(self, rises: np.ndarray, enough: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss and the offsets. A box stops when its loss is small `enough`, or cannot become so."""
        best, offsets = np.full(len(enough), np.inf), np.zeros((len(enough), sum(self.C.shape)))
        active, n = np.arange(len(enough)), len(self.C)
        planes = self.shares[0] @ rises[:, :n, None] + rises[:, None, n:] @ self.shares[1].transpose(0, 2, 1)
        for step in range(MOST_STEPS):
            joint = self._joint(active)
            inverse = np.linalg.inv(_normal_matrix(joint))
            fitted = offsets[active]
            fitted = np.rint(fitted + (inverse @ _margins(joint * self._residuals(fitted))[..., None])[..., 0])
            residuals = self._residuals(fitted)
            losses = self.X[active] @ residuals**2 @ self.Y[active].transpose(0, 2, 1) - planes[active]
            worst = losses.max(axis=(1, 2))
            better = worst < best[active]
            best[active[better]], offsets[active[better]] = worst[better], fitted[better]
            may_suffice = (self.weights[active] * losses).sum(axis=(1, 2)) < enough[active]
            going = (worst > enough[active]) & (may_suffice | (step < LEAST_STEPS))
            active = active[going]
            if not len(active):
                break
            self._shift(active, losses[going], residuals[going], inverse[going])
        return best, offsets

    def _shift(self, boxes: np.ndarray, losses: np.ndarray, residuals: np.ndarray, inverse: np.ndarray) -> None:
        """Weight leaves the pairs whose loss is below the mean, by Newton's step along that line."""
        weights, every = self.weights[boxes], np.arange(len(boxes))
        mean = (weights * losses).sum(axis=(1, 2), keepdims=True)
        move = -weights * (losses <= mean)
        row, column = np.divmod(losses.reshape(len(boxes), -1).argmax(axis=1), losses.shape[2])
        move[every, row, column] -= move.sum(axis=(1, 2))
        pull = _margins(self.X[boxes].transpose(0, 2, 1) @ move @ self.Y[boxes] * residuals)
        curvature = 2 * np.einsum("bi,bij,bj->b", pull, inverse, pull)
        slope = (move * losses).sum(axis=(1, 2)).clip(0)
        length = slope / np.maximum(curvature, slope).clip(1e-300)
        self.weights[boxes] = weights + length[:, None, None] * move

    def errors(self, offsets: np.ndarray) -> np.ndarray:
        """For each action, about how much the mixture gains by tying it to the other player's actions."""
        joint, squares = self._joint(slice(None)), self._residuals(offsets) ** 2
        x, y = joint.sum(axis=2, keepdims=True), joint.sum(axis=1, keepdims=True)
        return _margins(abs(joint - x * y)) * (joint * squares).sum(axis=(1, 2))[:, None]


def _margins(tables: np.ndarray) -> np.ndarray:
    """The sums of the rows, and then those of the columns."""
    return np.hstack([tables.sum(axis=2), tables.sum(axis=1)])


def _normal_matrix(joint: np.ndarray) -> np.ndarray:
    """Of least squares with these weights. The ridge settles the constant that rows and columns may trade."""
    count, n, m = joint.shape
    matrix = np.zeros((count, n + m, n + m))
    matrix[:, :n, n:], matrix[:, n:, :n] = joint, joint.transpose(0, 2, 1)
    matrix[:, range(n + m), range(n + m)] = _margins(joint) + 1e-7
    return matrix
