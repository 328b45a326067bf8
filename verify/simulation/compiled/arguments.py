"""What a loop is compiled for, and what one call of it is given."""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

#: At each mark and lane: the sums of log det, of being in S1 and of earlier rounds in S1; log det's squared deviations.
MOMENTS = 4

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class LoopPlan(Hashable, Protocol):
    """Plans with one `key` have the same code, so it holds no payoff and no step: those are data."""

    @property
    def key(self) -> str: ...

    @property
    def shape(self) -> tuple[int, ...]:
        """It has one entry for one population."""

    @property
    def width(self) -> int:
        """Particles that move together: enough to hide each instruction's latency, few enough for the registers."""

    @property
    def unrolled(self) -> bool:
        """Whether every loop within a round is spelt out."""

    @property
    def tunes_loops(self) -> bool:
        """Whether LLVM may unroll the others, which takes seconds if they are many."""

    @property
    def commutes_with_shifts(self) -> bool: ...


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
    numbers: Floats  # one row, or one per round at a distance of `stride`
    stride: int
    marks: Integers  # the rounds to record, and then one past the end
    moments: Floats
    state: Floats
    log_det: Floats
    valued: Floats  # how many rounds have had a value
    wants_strategies: int
    strategies: Floats
    carry: Floats
    scratch: Floats
    lane_numbers: Floats
