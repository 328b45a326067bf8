"""The body of a loop: takes the particles a few at a time, and runs each group through all the rounds of a call."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from verify.simulation.compiled.arguments import MOMENTS, Arguments
from verify.simulation.compiled.burst import burst
from verify.simulation.compiled.choice import chooser, in_s1
from verify.simulation.compiled.lanes import Cell, Code, Index, Lanes, Mask, Memory, Rows
from verify.simulation.compiled.layout import SERIES, Layout
from verify.simulation.compiled.update import Update

#: An action this far behind stays behind, and differences of such numbers cannot overflow.
FURTHEST_BEHIND = -1e300


def body(layout: Layout) -> Any:
    """A function for numba that takes the tuple of Arguments, and returns the rows of scratch and carry it needs."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        raw: Any = Arguments(
            *(
                context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args[0], cgutils.unpack_tuple(builder, args[0]), strict=True)
            )
        )
        code = Code(builder, layout.width, layout.unrolled, raw.scratch)
        given = Arguments._make(Memory(code, value) if value.type.is_pointer else code.wrap(value) for value in raw)
        carried = _Orbits(code, layout, given).emit()
        sizes = [code.index(size).ir for size in (code.scratch_rows, carried)]
        return context.make_tuple(builder, signature.return_type, sizes)

    return intrinsic(lambda context, arguments: (types.UniTuple(types.int64, 2)(arguments), emit))


class _Orbits:
    def __init__(self, code: Code, layout: Layout, given: Any) -> None:
        """`given` has the fields of Arguments, as an Index, Lanes or Memory each."""
        self.code, self.layout, self.given, self.size = code, layout, given, layout.starts[-1]
        self.choosers = [chooser(code, layout.rule.regulariser, n) for n in layout.shape]
        self.update, self.visits = Update(code, layout), code.carry(1)
        self.buffer = code.scratch(self.size)

    def emit(self) -> int:
        code, given, moved = self.code, self.given, self.update.moved
        carried = sum(count for _, count in code.carried)
        for first in code.rolled(given.particles, step=code.width):
            carry = Rows(given.carry.after(first * carried))
            for rows, j, _ in self._carried():
                rows[j] = 0
            with code.when(given.begin.test(">", 0)):
                for rows, j, place in self._carried():
                    rows[j] = carry[place]
            x = self._rounds(first)
            with code.when(given.end.test("<", given.steps)):
                for rows, j, place in self._carried():
                    carry[place] = rows[j]
            code.vector_of(self.size, lambda j: self.buffer[j] + moved[j], self.buffer)
            self._write(given.state, first, self.size)
            self.buffer[0] = self.update.log_det.value
            self._write(given.log_det, first, 1)
            with code.when(given.wants_strategies.test(">", 0)):
                code.vector_of(self.size, x.__getitem__, self.buffer)
                self._write(given.strategies, first, self.size)
        return carried

    def _carried(self) -> Iterator[tuple[Rows, Any, Any]]:
        """Each carried row: its array, its place there, and its place among them all."""
        offset = 0
        for rows, count in self.code.carried:
            for j in self.code.loop(count):
                yield rows, j, offset + j
            offset += count

    def _rounds(self, first: Index) -> Rows:
        """Leaves the start in the buffer, and returns the last strategies."""
        code, given, players = self.code, self.given, list(zip(self.layout.shape, self.layout.starts, strict=False))
        self._read(first)
        # Small moves would vanish beside a huge start, so they are summed apart from it, and its common part goes.
        base = code.rows(self.size)
        for n, start in players:
            top = code.fold(n, self.buffer.after(start).__getitem__, Lanes.at_least)
            for j in code.loop(start + n, start):
                base[j] = (self.buffer[j] - top).at_least(FURTHEST_BEHIND)
        t, mark, x = Cell(given.begin), Cell(code.index(0)), code.rows(self.size)
        with code.repeat() as leave:
            p = code.vector_of(self.size, lambda j: base[j] + self.update.moved[j])
            choices = [choose(p.after(start)) for choose, (_, start) in zip(self.choosers, players, strict=True)]
            inside = in_s1(code, choices, self.layout.shape, given.delta)
            with code.when(t.value.test("==", given.marks[mark.value])):
                self._record(first, mark.value, [self.update.log_det.value, inside, self.visits[0]])
                mark.value += 1
            leave(t.value.test("==", given.end))
            ahead = given.marks[mark.value].at_most(given.end) - t.value
            with code.when(given.series.test("==", len(SERIES)), rare=False) if self.layout.bursts else nullcontext():
                self.visits[0] += inside
                numbers = given.numbers.after((t.value - given.begin) * given.stride if self.layout.varying else 0)
                self.update(choices, numbers, t.value, ahead.test("==", 1))
                t.value += 1
            for k, series in enumerate(SERIES if self.layout.bursts else []):
                with code.when(given.series.test("==", k), rare=False):
                    rounds = ahead.at_most(given.burst)
                    self.visits[0] += burst(self.update, choices, given.numbers, rounds, series, given.delta)
                    t.value += rounds
        for choice, (n, start) in zip(choices, players, strict=True):
            code.vector_of(n, choice.x.__getitem__, x.after(start))
        return x

    def _record(self, first: Index, mark: Index, values: list[Lanes]) -> None:
        """Per lane: the sums of the values, and Welford's sum of squared deviations of the first."""
        code, moments = self.code, Rows(self.given.moments).after(mark * MOMENTS)
        earlier = code.spread(first // code.width)
        real: Mask = Rows(self.given.lane_numbers)[0] < code.spread(self.given.particles - first)
        deviation = values[0] - moments[0] * (1 / earlier.at_least(1))
        for k, value in enumerate([*values, deviation * deviation * (earlier / (earlier + 1))]):
            moments[k] += real.choose(value, 0)

    def _read(self, first: Index) -> None:
        """Lanes past the last particle repeat it."""
        code, last = self.code, self.given.particles - 1
        for lane in code.rolled(code.width):
            particle = (first + lane).at_most(last)
            for j in code.loop(self.size):
                self.buffer.memory.copy(j * code.width + lane, self.given.start, particle * self.size + j)

    def _write(self, target: Memory, first: Index, count: int) -> None:
        code, left = self.code, self.given.particles - first
        for lane in code.rolled(left.at_most(code.width)):
            for j in code.loop(count):
                target.copy((first + lane) * count + j, self.buffer.memory, j * code.width + lane)
