"""The time that a search may take, and why it stopped short."""

import time
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from verify.algebra.exact import positive


@dataclass
class TimeBudget:
    """A deadline in wall time. Ctrl-C spends what is left."""

    deadline: float
    parent: "TimeBudget | None" = None
    interrupted: bool = False
    cause: str = "the search, which runs in floats, can resolve no more"

    @staticmethod
    def of(seconds: Any) -> "TimeBudget":
        return TimeBudget(time.monotonic() + float(min(positive(seconds, "the budget"), Fraction(10**9))))

    @property
    def left(self) -> float:
        return 0.0 if self.interrupted else self.deadline - time.monotonic()

    def share(self, part: float) -> "TimeBudget":
        """A part of the time that is left, for one stage."""
        return TimeBudget(time.monotonic() + part * self.left, self)

    def stop(self, cause: str) -> bool:
        """Record why a search gives up, and return its answer: False."""
        if not self.interrupted:
            self.cause = cause
        if self.parent:
            self.parent.stop(cause)
        return False

    def interrupt(self) -> None:
        self.stop("the search was interrupted")
        self.interrupted = True
        if self.parent:
            self.parent.interrupt()


class Allowance(TimeBudget):
    """A limit of work instead of time, so that an answer repeats: `left` never falls, and each search stops when the
    estimate of its exact check, which counts operations, reaches it.
    """

    @property
    def left(self) -> float:
        return self.deadline

    def share(self, part: float) -> TimeBudget:
        return Allowance(part * self.left, self)

    def interrupt(self) -> None:
        """A verdict must not depend on when Ctrl-C came."""
        raise KeyboardInterrupt
