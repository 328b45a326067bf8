"""Moves a batch of starts through a compiled loop, in calls that are short enough to be interrupted."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from verify.simulation.compiled.arguments import MOMENTS, Arguments, LoopPlan
from verify.simulation.compiled.loading import aligned, compiled_loop
from verify.simulation.legs import Leg, Moments, no_value
from verify.simulation.work import stop_if_cancelled

#: A call returns within a fraction of a second, and reads at most so many perturbed payoffs.
OPERATIONS_PER_CALL, NUMBERS_PER_CALL = 2**30, 2**18


class Course(NamedTuple):
    """All that a loop needs but the starts. `burst` and `series` are those of its Arguments."""

    plan: LoopPlan
    rule: str
    operations: int
    numbers: np.ndarray
    #: In a perturbed game, a row in their place for each round from a first to before a last.
    perturbed: Callable[[int, int], np.ndarray] | None
    #: What each round adds to p beside the loop's move.
    common: np.ndarray | None = None
    burst: int = 1
    series: int = 0


class Batch:
    """Starts on their way. `marks` are the rounds to record, from 0 up to the last."""

    def __init__(self, course: Course, start: np.ndarray, marks: np.ndarray, delta: float) -> None:
        self.course, self.marks, self.delta = course, marks, delta
        self.start = np.require(start, float, ["C", "A"])
        self._moments = np.zeros((len(marks), MOMENTS, course.plan.width))

    def legs(self, detailed: bool = False) -> Iterator[Leg]:
        """Run the rounds. A `detailed` run stops at every mark, and gives the strategies too."""
        course, marks, width = self.course, self.marks, self.course.plan.width
        loop, particles, steps = compiled_loop(course.plan), len(self.start), int(marks[-1])
        padded = -(-particles // width) * width
        longest = self._rounds_per_call(padded)
        state, log_det, valued = np.empty(self.start.shape), np.empty(particles), np.empty(particles)
        strategies = np.empty(self.start.shape if detailed else (0, 0))
        carry = np.empty(padded * loop.carry_rows if detailed or steps > longest else 0)
        scratch, lane_numbers = aligned(loop.scratch_rows * width), np.arange(width, dtype=float)
        begin = recorded = 0
        while recorded < len(marks):
            stop_if_cancelled()
            end = min(begin + longest, int(marks[recorded]) if detailed else steps)
            reached = int(np.searchsorted(marks, end, side="right"))
            arguments = Arguments(
                *(particles, begin, end, steps, self.delta, course.burst, course.series),
                start=self.start,
                numbers=np.ascontiguousarray(
                    course.perturbed(begin, end) if course.perturbed else course.numbers, float
                ),
                stride=len(course.numbers),
                marks=np.append(marks[recorded:reached], end + 1).astype(np.int64),
                moments=self._moments[recorded:],
                state=state,
                log_det=log_det,
                valued=valued,
                wants_strategies=int(detailed),
                strategies=strategies,
                carry=carry,
                scratch=scratch,
                lane_numbers=lane_numbers,
            )
            loop(arguments)
            if valued.min() < end:
                raise no_value(course.rule, int(valued.min()))
            if end == steps or (detailed and reached > recorded):
                if course.common is not None:
                    state += end * course.common
                yield Leg(end, state, log_det, strategies)
            begin, recorded = end, reached

    def _rounds_per_call(self, particles: int) -> int:
        """A call also loads and stores every particle, so it gets 16 rounds unless those take too long."""
        each = self.course.operations * particles
        rounds = max(OPERATIONS_PER_CALL // each, min(4 * OPERATIONS_PER_CALL // each, 16), 1)
        return min(rounds, max(NUMBERS_PER_CALL // len(self.course.numbers), 1)) if self.course.perturbed else rounds

    def moments(self) -> Moments:
        """At each mark, once the legs are run."""
        counts = np.bincount(np.arange(len(self.start)) % self.course.plan.width)
        sums = self._moments[:, :, : len(counts)]
        total, inside, visits, squares = sums.sum(axis=2).T
        with np.errstate(invalid="ignore"):
            between = (sums[:, 0] / counts - total[:, None] / len(self.start)) ** 2 @ counts
        return Moments(len(self.start), total, inside, visits, squares + between)
