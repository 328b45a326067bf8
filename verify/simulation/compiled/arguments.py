"""What one call of a compiled loop is given."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

#: At each mark and lane: the sums of log det, of being in S1 and of earlier rounds in S1; log det's squared deviations.
MOMENTS = 4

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
