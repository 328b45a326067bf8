"""Arrays of floats: from users' nested lists, arrays and .npy or .csv files, or from a seed."""

import math
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from verify.algebra.exact import rational
from verify.errors import InputError, excerpt
from verify.simulation.work import generator


def symmetric_uniforms(seed: int, stream: int, begin: int, end: int, shape: tuple[int, ...]) -> np.ndarray:
    """Rows `begin` to `end` of an endless table that is uniform on [-1, 1), the same however it is cut."""
    source: Any = generator(seed, stream)
    source.bit_generator.advance(begin * math.prod(shape))
    return source.uniform(-1, 1, (end - begin, *shape))


def read_array(source: Any, what: str) -> np.ndarray:
    try:
        array = _file(Path(os.path.expanduser(source))) if isinstance(source, str | Path) else np.asarray(source)
        if array.dtype.kind in "UO":
            array = np.frompyfunc(lambda entry: rational(entry, f"an entry of {what}"), 1, 1)(array)
        elif array.dtype.kind not in "iuf":
            raise ValueError("they are not real numbers")
        array = np.asarray(array, dtype=float)
    except (OSError, ValueError, OverflowError, EOFError) as error:
        raise InputError(f"cannot read {what}: {excerpt(error, 160)[1:-1]}") from error
    if not array.ndim or not array.size:
        raise InputError(f"{what} must be a non-empty array")
    if not np.isfinite([array.min(), array.max()]).all():
        raise InputError(f"{what} must be finite, and entry {np.argwhere(~np.isfinite(array))[0].tolist()} is not")
    return array


def _file(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        return np.lib.format.open_memmap(path, mode="r")
    if path.suffix.lower() != ".csv":
        raise ValueError(f"{path} is neither a .npy nor a .csv file")
    with warnings.catch_warnings(action="ignore"):  # an empty file gets an error of its own
        return np.loadtxt(path, delimiter=",", ndmin=2, encoding="utf-8-sig")
