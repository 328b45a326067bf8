"""A compiled loop, and how it is called."""

import hashlib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np
import sympy
from numpy.typing import NDArray

from verify.simulation.cache import compiled
from verify.simulation.compiled.layout import Layout

#: At each mark and lane: the sums of log det, of being in S1 and of earlier rounds in S1; log det's squared deviations.
MOMENTS = 4
CACHE_LINE = 64

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class Arguments(NamedTuple):
    """One call moves `particles` from round `begin` to round `end` of `steps`. Arrays have one row per particle."""

    particles: int
    begin: int
    end: int
    steps: int
    delta: float
    burst: int  # the most rounds from one softmax to the next
    series: int  # the first of SERIES whose radius bounds every move, or their number
    start: Floats
    numbers: Floats  # one row of the Layout, or one per round
    stride: int
    marks: Integers  # the rounds to record, and then one past the end
    moments: Floats
    state: Floats
    log_det: Floats
    wants_strategies: int
    strategies: Floats
    carry: Floats
    scratch: Floats
    lane_numbers: Floats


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
