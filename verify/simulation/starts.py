"""Where the particles begin. A law lies over the differences p_j - p_n, which alone decide the strategies.

Under a rule with a choice every coordinate of p counts, and a law lies over them all.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from verify.algebra.exact import count, point, positive
from verify.dynamics.model import Dynamics
from verify.errors import InputError
from verify.simulation.arrays import read_array, symmetric_uniforms

SQUARE, GRID, GAUSSIAN = "square", "grid", "gaussian"
DEFAULT_PARTICLES, MAX_PARTICLES = 10_000, 10**9
MAX_WIDTH = 10**100
STREAM = 0


@dataclass(frozen=True)
class SplitPoint:
    """Cumulative payoffs as `common + own`, split exactly, so that (10^20, 10^20 + 1) keeps its difference."""

    common: np.ndarray
    own: np.ndarray


@dataclass(frozen=True)
class GivenStarts:
    """The user's starts, one per row."""

    table: np.ndarray

    @property
    def size(self) -> int:
        return len(self.table)

    def part(self, begin: int, end: int) -> "GivenStarts":
        return GivenStarts(self.table[begin:end])

    def draw(self) -> np.ndarray:
        return self.table

    def __str__(self) -> str:
        return f"{self.size:,} given starts"


@dataclass(frozen=True)
class DrawnStarts:
    """Particles `first` to `first + size` of a law. `widths` are half-widths or standard deviations."""

    kind: str
    shape: tuple[int, ...]
    centre: SplitPoint
    widths: np.ndarray
    seed: int
    size: int
    side: int = 0  # of a grid
    first: int = 0
    is_free: bool = False  # whether it lies over p itself

    def part(self, begin: int, end: int) -> "DrawnStarts":
        size = min(end, self.size) - begin
        return replace(self, size=size, first=self.first + begin)

    def standard(self) -> np.ndarray:
        """The differences, less the centre's, in units of the widths."""
        d, end = len(self.widths), self.first + self.size
        if self.kind == GRID:
            cells = np.unravel_index(np.arange(self.first, end), (self.side,) * d)
            return (2 * np.column_stack(cells) + 1) / self.side - 1
        uniforms = symmetric_uniforms(self.seed, STREAM, self.first, end, (d,))
        if self.kind == SQUARE:
            return uniforms
        from scipy.special import erfinv

        return math.sqrt(2) * erfinv(uniforms + 2.0**-53)  # the shift keeps -1 out

    def draw(self) -> np.ndarray:
        """The starts, less the centre's common part."""
        offsets = self.standard() * self.widths
        if not self.is_free:
            offsets = np.insert(offsets, np.cumsum(self.shape) - np.arange(len(self.shape)) - 1, 0, 1)
        return offsets + self.centre.own

    def log_density(self) -> np.ndarray:
        """At each start."""
        if self.kind == GAUSSIAN:
            return -(self.standard() ** 2 / 2 + np.log(math.sqrt(2 * math.pi) * self.widths)).sum(axis=1)
        return np.full(self.size, -np.log(2 * self.widths).sum())

    def __str__(self) -> str:
        widths = ", ".join(f"{width:g}" for width in (self.widths if np.ptp(self.widths) else self.widths[:1]))
        how = {
            SQUARE: f"uniform within {widths}, seed {self.seed}",
            GRID: f"on a midpoint grid within {widths}",
            GAUSSIAN: f"Gaussian with deviation {widths}, seed {self.seed}",
        }
        return f"{self.size:,}, {how[self.kind]}"


def differences(states: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """p_j - p_n for every player, from rows of cumulative payoffs."""
    return np.hstack([own[:, :-1] - own[:, -1:] for own in np.split(states, np.cumsum(shape)[:-1], axis=1)])


def starts_from(
    shape: tuple[int, ...], rule: Dynamics, start: Any, square: Any, gaussian: Any, particles: Any, grid: Any, seed: int
) -> SplitPoint | GivenStarts | DrawnStarts:
    if square is not None and gaussian is not None:
        raise InputError("give a square or a Gaussian, not both")
    if grid is not None and (square is None or particles is not None):
        raise InputError("a grid needs a square, and sets the number of particles itself")
    if square is None and gaussian is None:
        if start is None or particles is not None:
            raise InputError("give a start, or a square or a Gaussian with a number of particles")
        return _samples(start, shape) if is_table(start, shape) else _point(start, shape, rule)
    if is_table(start, shape):
        raise InputError("with a square or a Gaussian, the start is one point: its centre")
    is_free = not rule.is_on_simplex
    d = sum(shape) if is_free else sum(shape) - len(shape)
    if not d:
        raise InputError("a law of starts needs a player with two actions or more")
    centre = _point([0] * sum(shape) if start is None else start, shape, rule)
    kind, what = (GAUSSIAN, "the deviation") if square is None else (SQUARE, "the square's half-width")
    widths = _widths(
        gaussian if square is None else square, d, what, "entries of p" if is_free else "differences p_j - p_n"
    )
    if grid is None:
        size = count(DEFAULT_PARTICLES if particles is None else particles, "particles", 1, MAX_PARTICLES)
        return DrawnStarts(kind, shape, centre, widths, seed, size, is_free=is_free)
    side = count(grid, "the grid", 2, MAX_PARTICLES)
    if side**d > MAX_PARTICLES:
        raise InputError(f"a grid of {side}^{d} points is past the limit of {MAX_PARTICLES:,} particles")
    return DrawnStarts(GRID, shape, centre, widths, seed, side**d, side, is_free=is_free)


def is_table(start: Any, shape: tuple[int, ...]) -> bool:
    """Whether this is a file or has one row per particle, rather than being one list per player."""
    if isinstance(start, str):
        return start.lower().endswith((".npy", ".csv"))
    if not isinstance(start, Collection) or not getattr(start, "ndim", 1) or not len(start):
        return isinstance(start, Path)
    first = next(iter(start)) if not hasattr(start, "ndim") else np.asarray(start)[0]
    if isinstance(first, str) or not hasattr(first, "__len__"):
        return False
    return len(first) == sum(shape) or len(start) != len(shape)


def _samples(start: Any, shape: tuple[int, ...]) -> GivenStarts:
    table = read_array(start, "the starts")
    if table.shape[1:] != (sum(shape),):
        raise InputError(f"the starts need one row of {sum(shape)} numbers per particle, not the shape {table.shape}")
    return GivenStarts(table)


def _point(start: Any, shape: tuple[int, ...], rule: Dynamics) -> SplitPoint:
    players = point(start if np.iterable(start) else [start], shape, "the start")
    if any(abs(entry) > 10**308 for own in players for entry in own):
        raise InputError("a cumulative payoff is limited to 1e308")
    # An action far behind keeps its digits only if nothing is taken off, so only a shared part is.
    commons = [min(own, key=abs) if min(own) * max(own) > 0 else 0 for own in players]
    if not rule.commutes_with_shifts:  # it would feel the absence of that part
        commons = [0] * len(shape)
    own = [float(entry - common) for own, common in zip(players, commons, strict=True) for entry in own]
    return SplitPoint(np.repeat(np.array(commons, dtype=float), shape), np.array(own))


def _widths(value: Any, d: int, what: str, coordinates: str) -> np.ndarray:
    entries = value.replace(";", ",").split(",") if isinstance(value, str) else value if np.iterable(value) else [value]
    widths = [positive(entry, what) for entry in entries]
    if len(widths) not in (1, d):
        raise InputError(f"{what} is one number, or one for each of the {d} {coordinates}, not {len(widths)}")
    if max(widths) > MAX_WIDTH or min(widths) * MAX_WIDTH < 1:
        raise InputError(f"{what} must lie between 1e-100 and 1e100")
    return np.resize(np.array(widths, dtype=float), d)
