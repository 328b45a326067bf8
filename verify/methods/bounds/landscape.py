"""A polynomial in floats, on a product of simplices and unit intervals: its values, local minima and box bounds."""

import copy
import math
from fractions import Fraction

import numpy as np

from verify.checker import Bernstein

#: Axes are transformed together in blocks of about this many coefficients, which suits a matrix product.
BLOCK = 24


class Landscape:
    """The polynomial divided by `scale`, its greatest Bernstein coefficient. Each player's coordinates sum to 1."""

    def __init__(self, F: Bernstein, players: list[range]) -> None:
        top = max(map(abs, F.values)) or 1
        self.scale = Fraction(top, F.divisor)
        cube = np.array([value / top for value in F.values]).reshape([degree + 1 for degree in F.degrees])
        self._lay_out(cube, players, np.arange(cube.ndim))

    def _lay_out(self, cube: np.ndarray, players: list[range], axes: np.ndarray) -> None:
        """`axes` says which of the polynomial's variables these are: on a face, the others are 0."""
        self.degrees, self.players, self.axes = np.array(cube.shape) - 1, players, axes
        self.cube, self.root = cube, cube.ravel()
        self.strides = np.array([math.prod(cube.shape[j + 1 :]) for j in range(cube.ndim)])
        self.member = np.array([[j in own for j in range(cube.ndim)] for own in players], dtype=float)
        self.varies = np.array([np.diff(cube, axis=j).any() for j in range(cube.ndim)])
        self.blocks: list[list[int]] = [[]]
        for j, degree in enumerate(self.degrees):
            if self.blocks[-1] and math.prod(self.degrees[self.blocks[-1]] + 1) * (degree + 1) > BLOCK:
                self.blocks.append([])
            self.blocks[-1].append(j)

    def face(self, dead: list[int]) -> "Landscape":
        """The polynomial where these of its axes are 0."""
        live, face = [j for j in range(self.cube.ndim) if j not in dead], copy.copy(self)
        players = [range(*np.searchsorted(live, [own.start, own.stop])) for own in self.players]
        cube = self.cube[tuple(slice(None) if j in live else 0 for j in range(self.cube.ndim))]
        face._lay_out(cube, players, self.axes[live])
        return face

    def with_coefficients(self, values: np.ndarray) -> "Landscape":
        """Another polynomial in the same variables and degrees."""
        other = copy.copy(self)
        other._lay_out(values.reshape(self.cube.shape), self.players, self.axes)
        return other

    def apart(self) -> list[int]:
        """The axis j with the most axes k for which the polynomial is concave along e_j - e_k, and then those k.

        Some minimum has t_j = 0 or all these t_k = 0. One further axis is left out, so that neither face is a point.
        """
        best: list[int] = []
        for own in self.players:
            affine = [j for j in own if self.degrees[j] == 1]
            partners: dict[int, list[int]] = {j: [] for j in affine}
            for place, j in enumerate(affine):
                slope = np.diff(self.cube, axis=j)
                for k in affine[place + 1 :]:
                    if np.diff(slope, axis=k).min() > 1e-12:
                        partners[j].append(k)
                        partners[k].append(j)
            best = max([best, *([j, *others][: len(affine) - 1] for j, others in partners.items())], key=len)
        return best if len(best) > 1 else []

    def _transformed(self, matrices: list[np.ndarray]) -> np.ndarray:
        """The coefficients after one matrix per axis, for a batch of such lists."""
        values, batch = self.root[None], len(matrices[0])
        for first, *others in self.blocks:
            M = matrices[first]
            for j in others:
                M = (M[:, :, None, :, None] * matrices[j][:, None, :, None, :]).reshape(
                    batch, M.shape[1] * matrices[j].shape[1], -1
                )
            # The block moves from the front to the back, so the last one restores the order.
            values = values.reshape(len(values), M.shape[2], -1).transpose(0, 2, 1) @ M.transpose(0, 2, 1)
        return values.reshape(batch, -1)

    def values(self, points: np.ndarray) -> np.ndarray:
        return self._transformed([_basis(t, d)[:, None] for t, d in zip(points.T, self.degrees, strict=True)])[:, 0]

    def on_boxes(self, low: np.ndarray, width: np.ndarray) -> np.ndarray:
        """The Bernstein coefficients on each box."""
        sides = zip(low.T, (low + width).T, self.degrees, strict=True)
        return self._transformed([_restriction(a, b, d) for a, b, d in sides])

    def _digits(self, corners: np.ndarray) -> np.ndarray:
        return corners[..., None] // self.strides % (self.degrees + 1)

    def relax(self, low: np.ndarray, width: np.ndarray, enough: float) -> tuple[np.ndarray, ...]:
        """For each box: the best corner bound, its multipliers, the point that it suggests, and the side to halve.

        Each player has one multiplier for s = sum t - 1, and one, not negative, for q = s^2 - sum width^2 / 4. The best
        solve a linear program, whose dual mixes corners so that s is 0 and q at most 0 on average. All the boxes take
        their simplex steps together, and a box stops once its bound is `enough`.
        """
        values, k, every = self.on_boxes(low, width), len(self.players), np.arange(len(low))
        spans = width @ self.member.T
        terms = [self._terms(own, low, width) for own in self.players]
        corners, costs, inverse = self._first_basis(values, terms, low, width)
        bound, best, active = np.full(len(low), -np.inf), np.zeros((len(low), 2 * k)), every
        for remaining in reversed(range(60)):
            prices = np.einsum("bc,bcr->br", costs[active], inverse[active])
            wanted = -prices[:, 1:]
            slack = wanted[:, 1::2].argmin(axis=1)
            negative = wanted[:, 1::2].min(axis=1) < -1e-18
            wanted[:, 1::2] = wanted[:, 1::2].clip(0)
            tilted = values[active]
            for g, own in enumerate(self.players):
                view = tilted.reshape(len(active), -1, terms[g].shape[2], self.strides[own[-1]])
                view += (wanted[:, None, 2 * g : 2 * g + 2] @ terms[g][active])[..., None]
            entering = tilted.argmin(axis=1)
            reached = tilted[every[: len(active)], entering]
            better = reached > bound[active]
            bound[active[better]], best[active[better]] = reached[better], wanted[better]
            going = (reached < enough) & (negative | (reached < prices[:, 0] - 1e-15 * abs(prices).sum(axis=1)))
            active, entering, slack, negative = active[going], entering[going], slack[going], negative[going]
            if not len(active) or not remaining:
                break
            columns = self._columns(terms, active, entering)
            columns[negative] = np.eye(2 * k + 1)[2 * slack[negative] + 2]
            leaving = _pivot(inverse, active, columns)
            corners[active, leaving] = np.where(negative, -1, entering)
            costs[active, leaving] = np.where(negative, 0, values[active, entering])
        best /= np.stack([spans, spans**2], axis=2).reshape(len(low), -1)
        mixture = np.where(corners < 0, 0, inverse[:, :, 0])
        inside, side = self._side(values, corners.clip(0), mixture, width)
        return bound, best, low + width * inside, side

    def _terms(self, own: range, low: np.ndarray, width: np.ndarray) -> np.ndarray:
        """s and q at each of one player's corners, in units of the sum of the widths. q needs degree 1, or is -1."""
        span = width[:, own].sum(axis=1, keepdims=True)
        s = (low[:, own].sum(axis=1, keepdims=True) - 1) / span
        for j in reversed(own):
            steps = width[:, j, None] / span * (np.arange(self.degrees[j] + 1) / self.degrees[j])
            s = (steps[:, :, None] + s[:, None]).reshape(len(low), -1)
        q = s**2 - ((width[:, own] / span) ** 2).sum(axis=1, keepdims=True) / 4
        return np.stack([s, q if self.degrees[own].max() == 1 else np.full_like(q, -1)], axis=1)

    def _columns(self, terms: list[np.ndarray], boxes: np.ndarray, corners: np.ndarray) -> np.ndarray:
        """1, and then each player's s and q, at one corner of each of these boxes."""
        places = [corners // self.strides[own[-1]] % T.shape[2] for own, T in zip(self.players, terms, strict=True)]
        return np.hstack([np.ones((len(boxes), 1)), *(T[boxes, :, i] for T, i in zip(terms, places, strict=True))])

    def _first_basis(
        self, values: np.ndarray, terms: list[np.ndarray], low: np.ndarray, width: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """The corners (-1 for a slack), costs and inverse of a basis. A mixture pays dearly for any q above 0."""
        corners, k, every = self._first_corners(low, width), len(self.players), np.arange(len(low))
        mixed = np.stack([self._columns(terms, every, column) for column in corners.T], axis=2)
        slacks = np.broadcast_to(np.eye(2 * k + 1)[:, 2::2], (len(low), 2 * k + 1, k))
        inverse = np.linalg.inv(np.concatenate([mixed, slacks], axis=2))
        over = inverse[:, k + 1 :, 0] < 0
        inverse[:, k + 1 :][over] *= -1
        costs = np.hstack([values[every[:, None], corners], over * 20 * np.ptp(values, axis=1, keepdims=True)])
        return np.hstack([corners, np.full((len(low), k), -1)]), costs, inverse

    def _first_corners(self, low: np.ndarray, width: np.ndarray) -> np.ndarray:
        """From the lowest corner, the players move to their highest in turn: the one that needs it most first."""
        need = (1 - low @ self.member.T) / (width @ self.member.T)
        moves = (self.member @ (self.strides * self.degrees)).astype(int)[np.argsort(-need, axis=1)]
        return np.concatenate([np.zeros((len(low), 1), dtype=int), moves.cumsum(axis=1)], axis=1)

    def _side(
        self, values: np.ndarray, corners: np.ndarray, mixture: np.ndarray, width: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where in the box the mixture of corners lies, and the side along which it is furthest off the polynomial."""
        digits = self._digits(corners)
        inside = np.einsum("bc,bcj->bj", mixture, digits / self.degrees).clip(0, 1)
        rows, scores = np.arange(len(values))[:, None, None], np.zeros(width.shape)
        here = values[rows[:, 0], corners]
        for degree in set(self.degrees.tolist()):
            axes = np.flatnonzero(self.degrees == degree)
            moves = (np.arange(degree + 1) - digits[:, :, axes, None]) * self.strides[axes, None]
            lines = values[rows[..., None], corners[:, :, None, None] + moves]
            exact = np.einsum("bcji,bji->bcj", lines, _basis(inside[:, axes], degree))
            scores[:, axes] = abs(np.einsum("bc,bcj->bj", mixture, exact - here[:, :, None]))
        # The floor and the weight on width see to it that no side stays long for ever.
        scores = (scores + 0.05 * scores.max(axis=1, keepdims=True) + 1e-300) * np.sqrt(width)
        return inside, np.where(self.varies, scores, -1).argmax(axis=1)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Nearby points of the region."""
        points = points.clip(0, 1)
        for own in self.players:
            points[..., own] /= points[..., own].sum(axis=-1, keepdims=True)
        return points

    def slopes(self, point: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """Derivatives by a complex step, which cancels no digits."""
        return self.values(point + 1e-30j * directions).imag * 1e30

    def descend(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """A local minimum by projected Newton steps, in which each player's largest coordinate takes up the slack."""
        value, lengths = self.values(point[None])[0], 0.5 ** np.arange(0, 30, 2)[:, None]
        for _ in range(40):
            directions = np.eye(len(point))
            for own in self.players:
                directions[own, own[point[own].argmax()]] -= 1
            slope = self.slopes(point, directions)
            free = directions.any(axis=1) & np.where(slope > 0, point > 0, point < 1) & (slope != 0)
            if not free.any():
                break
            directions, slope = directions[free], slope[free]
            nudged = np.repeat(point + 1e-6 * directions, len(slope), axis=0)
            hessian = (self.slopes(nudged, np.tile(directions, (len(slope), 1))).reshape(len(slope), -1) - slope) * 1e6
            curvatures, axes = np.linalg.eigh(hessian)
            newton = axes @ (slope @ axes / np.maximum(abs(curvatures), 1e-3 * abs(slope).max()))
            moves = np.concatenate([lengths * newton, lengths * slope / abs(slope).max()]) @ directions
            trials = point - moves
            for own in self.players:  # a coordinate that stops at 0 gives the rest of its move back
                trials[:, own] = trials[:, own].clip(0)
                trials[:, own[point[own].argmax()]] -= trials[:, own].sum(axis=1) - 1
            trials = self.project(trials)
            found = self.values(trials)
            if abs(moves[0]).max() < 1e-6 and found[0] <= value + 1e-15:
                return found[0], trials[0]  # values no longer tell points apart, but Newton's last step is accurate
            if found.min() >= value:
                break
            value, point = found.min(), trials[found.argmin()]
        return value, point


def _pivot(inverse: np.ndarray, boxes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Bring one column into each of these boxes' bases, in place. Returns where it went."""
    old, rows = inverse[boxes], np.arange(len(boxes))
    step = np.einsum("bcr,br->bc", old, columns)
    leaving = np.where(step > 1e-9, old[:, :, 0].clip(0) / step.clip(1e-9), np.inf).argmin(axis=1)
    row = old[rows, leaving] / step[rows, leaving, None].clip(1e-9)
    new = old - step[:, :, None] * row[:, None]
    new[rows, leaving] = row
    inverse[boxes] = new
    return leaving


def _basis(t: np.ndarray, degree: int) -> np.ndarray:
    """The Bernstein polynomials at t, along a new last axis."""
    if degree == 1:
        return np.stack([1 - t, t], axis=-1)
    i = np.arange(degree + 1)
    return [math.comb(degree, k) for k in i] * t[..., None] ** i * (1 - t[..., None]) ** (degree - i)


def _restriction(a: np.ndarray, b: np.ndarray, degree: int) -> np.ndarray:
    """The matrices that take Bernstein coefficients on [0, 1] to those on [a, b]: row i blossoms i ends b."""
    rows = np.zeros((len(a), degree + 1, degree + 1))
    rows[:, :, 0] = 1
    for step in range(degree):
        t = np.where(np.arange(degree + 1) > step, b[:, None], a[:, None])[:, :, None]
        moved = rows[:, :, :-1] * t
        rows *= 1 - t
        rows[:, :, 1:] += moved
    return rows
