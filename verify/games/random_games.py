"""Seeded random games in every class that a hypothesis names.

A game is drawn in two steps. `entries` gives a raw array: small integers, sparse, padded, structured or generic. A
family then maps any raw array into its class, exactly, so floats and fractions take the same road.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from verify.algebra.exact import rational
from verify.errors import InputError, excerpt, suggestion
from verify.games.game import BIMATRIX, ONE_POPULATION, Game, game_kind

Family = Callable[[Any], Any]


def rounded(values: np.ndarray, digits: Any) -> np.ndarray:
    """To this many significant digits."""
    unit = 10.0 ** (np.floor(np.log10(np.abs(values) + (values == 0))) + 1 - digits)
    return np.round(values / unit) * unit


def _mixed(rng: np.random.Generator, options: list[tuple[float, np.ndarray]], style: Any = None) -> np.ndarray:
    """For each sample one of the options, by their weights. `style` replaces the uniform numbers that pick them."""
    weights, arrays = zip(*options, strict=True)
    picks = np.searchsorted(
        np.cumsum(weights)[:-1] / sum(weights), rng.random(len(arrays[0])) if style is None else style
    )
    return np.stack(arrays)[picks, np.arange(len(picks))]


def scalars(rng: np.random.Generator, count: int) -> np.ndarray:
    """Numbers of all magnitudes, with many at 0, at 1 and just below 1, where a bound is tight."""
    uniform = rng.random(count)
    magnitudes = [
        (1.5, np.zeros(count)),
        (4.0, np.ones(count)),
        (1.5, rng.choice([0.5, 0.5, 0.25, 0.75, 0.1, 2, 2, 3, 4, 10], count)),
        (3.0, rounded(uniform, 2)),
        (2.0, rounded(10 ** (5 * uniform - 3), 2)),
        (2.0, rounded(10 ** (-13 * uniform), 1)),
        (0.5, rounded(10 ** (8 * uniform), 1)),
        (1.0, 1 - 10.0 ** -rng.integers(1, 13, count)),
    ]
    return _mixed(rng, magnitudes) * rng.choice([1, -1], count)


def _blocks(rng: np.random.Generator, count: int, shape: tuple[int, ...], padded: bool) -> np.ndarray:
    """A small array whose actions are repeated, or which is padded with zeros."""
    small = rng.integers(-1, 2, (count, *[5] * len(shape))).astype(float)
    kinds, last = rng.integers(2, 5, (count, 1)), rng.random((count, 1)) < 0.3
    where = [np.arange(count).reshape(-1, *[1] * len(shape))]
    for axis, size in enumerate(shape):
        position = np.arange(size)
        classes = np.where(last, position >= size - 1, position % kinds)
        if padded:
            classes = np.where(position < kinds, position, 4)
            np.moveaxis(small, axis + 1, 0)[4] = 0
        where.append(classes.reshape(count, *[size if other == axis else 1 for other in range(len(shape))]))
    return small[tuple(where)]


def _lone(rng: np.random.Generator, count: int, shape: tuple[int, ...]) -> np.ndarray:
    """One entry of 1 or -1 among the first two actions."""
    array = np.zeros((count, *shape))
    array[np.arange(count), *rng.integers(2, size=(len(shape), count))] = rng.choice([-1, 1], count)
    return array


def _structured(rng: np.random.Generator, count: int, shape: tuple[int, ...]) -> np.ndarray:
    """Small integers that depend on j - k alone: the identity, cycles, triangles, checkerboards and their sums."""
    grid = np.indices(shape)
    step = grid[0] - grid[1:].sum(axis=0)
    cycle = 1.0 * ((step + 1) % shape[0] == 0) - ((step - 1) % shape[0] == 0)
    patterns = np.stack([step == 0, cycle, np.sign(step), (-1.0) ** step, step * 0 + 1, grid.sum(axis=0) == 0])
    weights = rng.choice([-1, 1, 2], (count, len(patterns))) * (rng.random((count, len(patterns))) < 0.15)
    weights[np.arange(count), rng.integers(len(patterns), size=count)] = rng.choice([-1, 1], count)
    return np.tensordot(weights, patterns, 1)


def entries(rng: np.random.Generator, count: int, shape: tuple[int, ...], style: Any = None) -> np.ndarray:
    """`count` raw arrays of short decimals. Large ones are mostly structured. Equal styles give arrays of one sort."""
    full, each = (count, *shape), (count, *[1] * len(shape))
    generic = 1 if max(shape) <= 10 else 0.1
    uniform = np.round(rng.uniform(-1, 1, full), 2)
    signs = rng.integers(-1, 2, full).astype(float)
    blocks = _blocks(rng, count, shape, False)
    return _mixed(
        rng,
        [
            (2 * generic, signs),
            (generic, rng.choice([-1.0, 1.0], full)),
            (generic, rng.integers(-3, 4, full).astype(float)),
            (generic, np.sign(uniform) * (rng.random(full) < 2 / np.prod(shape))),
            (1.5, _lone(rng, count, shape)),
            (2 * generic, uniform),
            (generic, rounded(uniform * 10 ** (-6 * rng.random(full)), 2)),
            (generic / 2, np.where(blocks == 0, uniform * 10.0 ** -rng.integers(1, 7, each), blocks)),
            (1, blocks),
            (1.5, _blocks(rng, count, shape, True)),
            (2, _structured(rng, count, shape)),
        ],
        style,
    )


def weights(rng: np.random.Generator, count: int, size: int) -> np.ndarray:
    """Unnormalised strategies: the centre, corners, midpoints of edges, points of two levels, and generic points."""
    position, few = np.arange(size), rng.integers(1, min(size, 4) + 1, (count, 1))
    level = rng.choice([0, 0, 2, 3, 10, 100, 1e3, 1e6, 0.5, 0.1, 1e-2, 1e-3, 1e-6], (count, 1))
    return _mixed(
        rng,
        [
            (3, np.ones((count, size))),
            (2, np.where(position < few, 1.0, level)),
            (1.5, np.where(position == rng.integers(size, size=(count, 1)), level, 1.0)),
            (1, np.where(rng.random((count, size)) < 0.5, 1.0, level)),
            (1, rng.integers(1, 5, (count, size)).astype(float)),
            (2, rounded(rng.exponential(size=(count, size)), 2)),
            (1, rounded(10 ** (-5 * rng.random((count, size))), 1)),
        ],
    )


def _flipped(raw: Any) -> Any:
    return raw.swapaxes(-2, -1)


def _diagonal(raw: Any) -> Any:
    return raw.diagonal(axis1=-2, axis2=-1)[..., None]


def _skew(raw: Any) -> Any:
    return np.triu(raw, 1) - _flipped(np.triu(raw, 1))


def _below(raw: Any) -> Any:
    return np.tril(raw, -1) + _flipped(np.tril(raw, -1))


def _gapless(raw: Any) -> Any:
    return _skew(raw) + _diagonal(raw) + _flipped(_diagonal(raw))


def _centred(raw: Any, axis: int = -1) -> Any:
    return raw * raw.shape[axis] - raw.sum(axis=axis, keepdims=True)


def normalised(raw: Any) -> Any:
    """A strategy along the last axis; no weight at all gives the centre."""
    sizes = np.where((raw == 0).all(axis=-1, keepdims=True), raw + 1, abs(raw))
    return sizes / sizes.sum(axis=-1, keepdims=True)


_ANY_SHAPE: dict[str, Family] = {"general": lambda raw: raw, "non-negative": abs, "stochastic": normalised}
_RECTANGULAR: dict[str, Family] = {
    "trivial": lambda raw: raw[..., :1] + raw[..., -1:, :],
    "zero-margins": lambda raw: _centred(_centred(raw), -2),
}
_SQUARE: dict[str, Family] = {
    "symmetric": lambda raw: np.triu(raw) + _flipped(np.triu(raw, 1)),
    "skew": _skew,
    "diagonal": lambda raw: np.triu(np.tril(raw)),
    "equality-class": _gapless,
    "sign-condition": lambda raw: _gapless(raw) - _below(abs(raw)),
    "symmetric-sign-condition": lambda raw: -_below(abs(raw)),
    "reversed-sign-condition": lambda raw: _gapless(raw) + _below(abs(raw)),
    "semidefinite": lambda raw: raw @ _flipped(raw),
}


def families(dimensions: int, square: bool) -> dict[str, Family]:
    """The classes of arrays, each as a map from raw arrays into it. The first is the class of all arrays."""
    if dimensions == 1:
        return {**_ANY_SHAPE, "zero-margins": _centred}
    return {**_ANY_SHAPE, **_RECTANGULAR, **(_SQUARE if square else {})}


def random_game(
    kind: str, n: int, m: int | None = None, family: str = "general", seed: int = 0, scale: Any = 1
) -> Game:
    """A game whose matrix A lies in a family, with the greatest absolute payoff `scale` unless all are 0."""
    shape = (n, n if m is None or game_kind(kind) == ONE_POPULATION else m)
    known = families(2, shape[0] == shape[1])
    if family not in known:
        raise InputError(f"no family {excerpt(family)} of {shape[0]}x{shape[1]} games{suggestion(family, known)}")
    raw = entries(np.random.default_rng(seed), 2, shape)
    A, B = np.frompyfunc(lambda entry: Fraction(f"{entry:.12g}"), 1, 1)(raw)
    game = Game.bimatrix(known[family](A), B) if game_kind(kind) == BIMATRIX else Game.of_kind(kind, known[family](A))
    return game.scaled(rational(scale, "the scale") / (game.a_max or 1))
