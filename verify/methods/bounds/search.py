"""Branch and bound in floats. It proposes a point and a tree of boxes; nothing here is trusted."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, count
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from verify.checker import MAX_DEPTH, MAX_WORK, Bernstein, Map
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.landscape import Landscape
from verify.methods.bounds.residuals import ResidualBounds

#: The matrices here are small, and BLAS's threads slow them down many times over on a busy machine.
_one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")

GRID = 2**MAX_DEPTH
#: Floats cannot tell values apart that are closer than this share of the greatest coefficient.
NOISE = 2e-15
#: The exact check counts in this share of the greatest coefficient.
UNIT_BITS = 58
#: These keep the search under 1 GB and its certificate within the checker's limits.
MAX_SPLITS, MAX_OPERATIONS = 200_000, MAX_WORK // 2
#: What the checker counts for an entry of the tree, beyond its coefficients, and about the seconds for one operation.
OVERHEAD, SECONDS = 500, 1e-7
#: A face with no more coefficients than this is not divided further: small ones would only break up the batches.
SMALL_FACE = 32


@dataclass(slots=True)
class SearchBox:
    """`trimmed` lists the sides that were halved on arrival, since the other half missed the region."""

    land: Landscape  # of the face that the box lies in
    low: list[int]
    width: list[int]
    trimmed: list[int]
    bound: float = -math.inf
    multipliers: list[float] | None = None
    side: int = 0
    apart: list[int] | None = None  # if it was divided into two faces and not halved
    children: tuple["SearchBox", ...] = ()
    split: int = 0  # when it was split, counted from 1
    in_patch: bool = False


class BranchAndBound:
    """Always halves the boxes of least bound, so every prefix of the run is a tree that covers the region."""

    @_one_thread
    def __init__(self, F: Bernstein, players: list[range], det: tuple[Map, Fraction, int] | None = None) -> None:
        """`det` gives the map, delta and the sign, if F is sign * (det J - 1) on S1."""
        self.land = land = Landscape(F, players)
        bits = land.scale.numerator.bit_length() - land.scale.denominator.bit_length()
        self.unit = Fraction(2) ** (bits - UNIT_BITS)
        self.factor = float(land.scale / self.unit)
        self.residuals = ResidualBounds.of(land, self.unit, *det) if det else None
        self.players, self.splits, self.operations = players, 0, 0
        self.serial = count()
        self.patch: list[tuple[int, int]] = []
        self.root = SearchBox(land, [0] * len(F.degrees), [GRID] * len(F.degrees), [])
        self.open: list[tuple[float, int, SearchBox]] = []
        starts = land.project(np.random.default_rng(0).random((64, len(F.degrees))) ** 4)
        starts[0] = land.project(np.full(len(F.degrees), 0.5))
        self.value, self.point = land.descend(starts[land.values(starts).argmin()])
        self._assess([self.root], math.inf)

    @property
    def bound(self) -> float:
        return min(self.open[0][0], self.value) if self.open else self.value

    def checking_time(self) -> float:
        """An estimate of the seconds that the exact check of the tree will take."""
        return (self.operations + len(self.land.root)) * SECONDS

    @_one_thread
    def run(self, target: Callable[[float], float], budget: TimeBudget, operations: float = math.inf) -> bool:
        """Whether the bound reached target(least value found), within the budget and this size of the exact check."""
        while self.bound < (enough := min(target(self.value), self.value - NOISE)):
            if budget.left <= self.checking_time():
                return budget.stop("the budget ran out")
            if self.splits >= MAX_SPLITS or self.operations > MAX_OPERATIONS:
                return budget.stop("the tree of boxes reached its greatest size")
            if self.operations >= operations:
                return False
            chosen: list[SearchBox] = []
            room = 2**17
            while self.open and self.open[0][0] < enough and len(chosen) < min(1024, 8 + self.splits // 4) and room > 0:
                chosen.append(heapq.heappop(self.open)[2])
                room -= len(chosen[-1].land.root)
            chosen = [box for box in chosen if not self._enter_patch(box) and box.width[box.side] > 2]
            parts = [self._faces(box) or self._halves(box) for box in chosen]
            by_face: dict[Landscape, list[SearchBox]] = {}
            for part in chain(*parts):
                by_face.setdefault(part.land, []).append(part)
            for boxes in by_face.values():
                self._assess(boxes, enough)
            # The tree grows last, so that Ctrl-C leaves it whole.
            for box, pair in zip(chosen, parts, strict=True):
                self.splits += 1
                box.children, box.split = pair, self.splits
        return self.bound >= target(self.value)

    def cost(self, land: Landscape | None = None) -> int:
        """The checker's operations for one entry of the tree, on a face or on the whole region."""
        land = land or self.land
        return len(land.root) * int(land.degrees.max()) + OVERHEAD

    def _enter_patch(self, box: SearchBox) -> bool:
        sides = zip(self.patch, box.low, box.width, strict=False)
        box.in_patch = bool(self.patch) and all(a <= low and low + width <= b for (a, b), low, width in sides)
        return box.in_patch

    def close(self, low: list[Fraction], high: list[Fraction]) -> None:
        """Boxes between these corners need no bound of their own."""
        self.patch = [(math.ceil(a * GRID), math.floor(b * GRID)) for a, b in zip(low, high, strict=True)]
        if self._enter_patch(self.root):
            self.open, self.root.split = [], 0

    def _faces(self, box: SearchBox) -> tuple[SearchBox, ...]:
        """Two faces of which one holds a minimum, if the box is a whole face and concave between some actions."""
        land = box.land
        is_large_face = len(land.root) > SMALL_FACE and set(box.width) <= {0, GRID}
        if self.residuals or not is_large_face or not (apart := land.apart()):
            return ()
        box.apart = land.axes[apart].tolist()
        self.operations += 10 * len(apart) * self.cost(land)
        faces = land.face(apart[:1]), land.face(apart[1:])
        widths = ([GRID * (j in face.axes) for j in range(len(box.low))] for face in faces)
        return tuple(SearchBox(f, box.low, w, []) for f, w in zip(faces, widths, strict=True))

    def _halves(self, box: SearchBox) -> tuple[SearchBox, ...]:
        halves = []
        for upper in (0, 1):
            half = SearchBox(box.land, box.low[:], box.width[:], [])
            half.width[box.side] //= 2
            half.low[box.side] += upper * half.width[box.side]
            if all(_trim(half, own) for own in self.players if box.side in own):
                halves.append(half)
                self.operations += (1 + len(half.trimmed)) * self.cost(box.land)
        return tuple(halves)

    def _assess(self, boxes: list[SearchBox], enough: float) -> None:
        """Bound some boxes of one face, and look in them for a better point."""
        land = boxes[0].land
        low, width = np.array([(box.low, box.width) for box in boxes]).transpose(1, 0, 2)[:, :, land.axes] / GRID
        bounds, multipliers, points, sides = (self.residuals or land).relax(low, width, enough)
        sides = land.axes[sides]
        for box, bound, mu, side in zip(boxes, bounds.tolist(), multipliers.tolist(), sides.tolist(), strict=True):
            box.bound, box.multipliers, box.side = bound, mu, side
            heapq.heappush(self.open, (box.bound, next(self.serial), box))
        points = land.project(points)
        found = land.values(points)
        if found.min() < self.value - NOISE:
            value, best = land.descend(points[found.argmin()])
            point = np.zeros(len(self.point))
            point[land.axes] = best
            self.value, self.point = value, point

    def evidence(self, seconds: float = math.inf) -> tuple[Fraction, list[Any]]:
        """The unit and the tree for the checker: of the longest prefix of the run that it can check in this time."""
        stack = [self.root]
        tree: list[Any] = []
        last = self.splits * min(1.0, seconds / self.checking_time())
        while stack:
            box = stack.pop()
            tree += box.trimmed
            if 0 < box.split <= last:
                tree.append({"apart": box.apart} if box.apart else box.side)
                stack += reversed(box.children)
            else:
                tree.append("patch" if box.in_patch else [round(mu * self.factor) for mu in box.multipliers or []])
        return self.unit, tree


def _trim(box: SearchBox, own: range) -> bool:
    """Halve one player's sides while one half misses the simplex. False if the whole box does."""
    low, width = box.low, box.width
    below = GRID - sum(low[own.start : own.stop])
    above = sum(width[own.start : own.stop]) - below
    if below <= 0 or above <= 0:
        return False
    while True:
        j = max(own, key=width.__getitem__)
        half = width[j] // 2
        if half < min(below, above) or half == 0:
            return True
        width[j] = half
        box.trimmed.append(j)
        if half >= below:
            above -= half
        else:
            low[j] += half
            below -= half
