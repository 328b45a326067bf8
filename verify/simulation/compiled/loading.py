"""A compiled loop, and how it is called."""

import hashlib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np
import sympy

from verify.simulation.cache import compiled
from verify.simulation.compiled.arguments import Arguments, Floats, Integers
from verify.simulation.compiled.layout import Layout

CACHE_LINE = 64


class CompiledLoop(NamedTuple):
    function: Any
    scratch_rows: int
    carry_rows: int


_body: Any = None  # each loop sees its own


def _advance(*arguments: Any) -> tuple[int, int]:
    return _body(arguments)


@lru_cache(maxsize=256)
def compiled_loop(layout: Layout) -> CompiledLoop:
    """Compiled on first use and read from disk afterwards."""
    from verify.simulation.compiled.loop import body

    h = layout.rule.regulariser
    formulas = sympy.srepr((h.slope, h.weight, layout.move))
    key = repr((layout.shape, layout.varying, layout.width, formulas, _generator_digest()))
    function = compiled(_advance, key, _body=body(layout))
    nothing = {int: 0, float: 0.0, Floats: np.empty(0), Integers: np.empty(0, np.int64)}
    return CompiledLoop(function, *function(*(nothing[kind] for kind in get_type_hints(Arguments).values())))


def aligned(count: int) -> np.ndarray:
    """Room for floats that starts on a cache line, so that no vector straddles two."""
    room = np.empty(count + CACHE_LINE // 8)
    return room[-room.ctypes.data % CACHE_LINE // 8 :][:count]


@cache
def _generator_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
