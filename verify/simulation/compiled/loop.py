"""The body of a loop: takes the particles a few at a time, and runs each group through all the rounds of a call."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Protocol, get_type_hints

from llvmlite import ir

from verify.simulation.compiled.arguments import MOMENTS, Arguments, Floats, Integers, LoopPlan
from verify.simulation.compiled.choice import in_s1
from verify.simulation.compiled.derived.rule_round import RuleRound
from verify.simulation.compiled.ftrl_round import FtrlRound
from verify.simulation.compiled.lanes import (
    DOUBLE,
    INTEGER,
    Cell,
    FunctionWriter,
    Lanes,
    Mask,
    Memory,
    Rows,
    SharedInteger,
)
from verify.simulation.compiled.layout import Layout
from verify.simulation.compiled.linear import LogSum
from verify.simulation.compiled.machine import ENTRY

#: An action this far behind stays behind, and differences of such numbers cannot overflow.
FURTHEST_BEHIND = -1e300
_TYPES = {int: INTEGER, float: DOUBLE, Floats: DOUBLE.as_pointer(), Integers: INTEGER.as_pointer()}


class RoundEmitter(Protocol):
    """Emits the rounds of a plan, and owns what lasts from one to the next."""

    #: How far p is from its start.
    moved: Rows
    log_det: LogSum
    #: How many rounds began in S1.
    visits: Rows

    def strategies(self, p: Rows, t: SharedInteger) -> list[Rows]:
        """Those of each player. This begins a round."""

    def advance(self, t: Cell, ahead: SharedInteger, inside: Lanes) -> None:
        """Finish it, and perhaps run more, and count them in `t`. The log det is next read `ahead` rounds from now."""

    def valued(self) -> Lanes:
        """How many rounds had a value, wherever one had none."""


def source(plan: LoopPlan) -> tuple[str, int, int]:
    """LLVM's text of a function that takes the Arguments, and the rows of scratch and of carry that it needs."""
    module, types = ir.Module(), [_TYPES[kind] for kind in get_type_hints(Arguments).values()]
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), types), ENTRY)
    function.attributes.add("nounwind")
    builder = ir.IRBuilder(function.append_basic_block())
    builder.branch(body := function.append_basic_block())
    builder.position_at_end(body)
    code = FunctionWriter(builder, plan.width, plan.unrolled, Arguments._make(function.args).scratch)
    given = []
    for value in function.args:
        if value.type.is_pointer:
            value.add_attribute("noalias")
        given.append(Memory(code, value) if value.type.is_pointer else code.wrap(value))
    carried = _LoopWriter(code, plan, Arguments._make(given)).emit()
    builder.ret_void()
    return str(module), code.scratch_rows, carried


class _LoopWriter:
    def __init__(self, code: FunctionWriter, plan: Any, given: Any) -> None:
        """`given` has the fields of Arguments, as an Index, Lanes or Memory each."""
        self.code, self.plan, self.given, self.size = code, plan, given, sum(plan.shape)
        self.round: RoundEmitter = (
            FtrlRound(code, plan, given) if isinstance(plan, Layout) else RuleRound(code, plan, given)
        )
        self.buffer = code.scratch(self.size)

    def emit(self) -> int:
        code, given, moved = self.code, self.given, self.round.moved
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
            self.buffer[0] = self.round.log_det.value
            self._write(given.log_det, first, 1)
            self.buffer[0] = self.round.valued()
            self._write(given.valued, first, 1)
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

    def _rounds(self, first: SharedInteger) -> Rows:
        """Leaves the start in the buffer, and returns the last strategies."""
        code, given, shape = self.code, self.given, self.plan.shape
        players = list(zip(shape, accumulate(shape, initial=0), strict=False))
        self._read(first)
        # Small moves would vanish beside a huge start, so they are summed apart from it, and its common part goes.
        base = code.vector_of(self.size, self.buffer.__getitem__)
        for n, start in players if self.plan.commutes_with_shifts else []:
            top = code.fold(n, self.buffer.after(start).__getitem__, Lanes.at_least)
            for j in code.loop(start + n, start):
                base[j] = (self.buffer[j] - top).at_least(FURTHEST_BEHIND)
        t, mark, x = Cell(given.begin), Cell(code.index(0)), code.rows(self.size)
        with code.repeat() as leave:
            p = code.vector_of(self.size, lambda j: base[j] + self.round.moved[j])
            strategies = self.round.strategies(p, t.value)
            inside = in_s1(code, strategies, shape, given.delta)
            with code.when(t.value.test("==", given.marks[mark.value])):
                self._record(first, mark.value, [self.round.log_det.value, inside, self.round.visits[0]])
                mark.value += 1
            leave(t.value.test("==", given.end))
            self.round.advance(t, given.marks[mark.value].at_most(given.end) - t.value, inside)
        for own, (n, start) in zip(strategies, players, strict=True):
            code.vector_of(n, own.__getitem__, x.after(start))
        return x

    def _record(self, first: SharedInteger, mark: SharedInteger, values: list[Lanes]) -> None:
        """Per lane: the sums of the values, and Welford's sum of squared deviations of the first."""
        code, moments = self.code, Rows(self.given.moments).after(mark * MOMENTS)
        earlier = code.spread(first // code.width)
        real: Mask = Rows(self.given.lane_numbers)[0] < code.spread(self.given.particles - first)
        deviation = values[0] - moments[0] * (1 / earlier.at_least(1))
        for k, value in enumerate([*values, deviation * deviation * (earlier / (earlier + 1))]):
            moments[k] += real.choose(value, 0)

    def _read(self, first: SharedInteger) -> None:
        """Lanes past the last particle repeat it."""
        code, last = self.code, self.given.particles - 1
        for lane in code.rolled(code.width):
            particle = (first + lane).at_most(last)
            for j in code.loop(self.size):
                self.buffer.memory.copy(j * code.width + lane, self.given.start, particle * self.size + j)

    def _write(self, target: Memory, first: SharedInteger, count: int) -> None:
        code, left = self.code, self.given.particles - first
        for lane in code.rolled(left.at_most(code.width)):
            for j in code.loop(count):
                target.copy((first + lane) * count + j, self.buffer.memory, j * code.width + lane)
