"""The rounds of FTRL: in bursts where the plan and the size of a move allow them, and otherwise one by one."""

from contextlib import nullcontext
from typing import Any

from verify.simulation.compiled.burst import burst
from verify.simulation.compiled.choice import chooser
from verify.simulation.compiled.lanes import Cell, FunctionWriter, Lanes, Rows, SharedInteger
from verify.simulation.compiled.layout import SERIES, Layout
from verify.simulation.compiled.update import Update


class FtrlRound:
    def __init__(self, code: FunctionWriter, layout: Layout, given: Any) -> None:
        self.code, self.layout, self.given = code, layout, given
        self.choosers = [chooser(code, layout.rule.regulariser, n) for n in layout.shape]
        self.update, self.visits = Update(code, layout), code.carry(1)
        self.moved, self.log_det = self.update.moved, self.update.log_det

    def strategies(self, p: Rows, t: SharedInteger) -> list[Rows]:
        self.choices = [
            choose(p.after(start)) for choose, start in zip(self.choosers, self.layout.starts, strict=False)
        ]
        return [choice.x for choice in self.choices]

    def advance(self, t: Cell, ahead: SharedInteger, inside: Lanes) -> None:
        code, layout, given = self.code, self.layout, self.given
        with code.when(given.series.test("==", len(SERIES)), rare=False) if layout.bursts else nullcontext():
            self.visits[0] += inside
            numbers = given.numbers.after((t.value - given.begin) * given.stride if layout.varying else 0)
            self.update(self.choices, numbers, t.value, ahead.test("==", 1))
            t.value += 1
        for k, series in enumerate(SERIES if layout.bursts else []):
            with code.when(given.series.test("==", k), rare=False):
                rounds = ahead.at_most(given.burst)
                self.visits[0] += burst(self.update, self.choices, given.numbers, rounds, series, given.delta)
                t.value += rounds

    def valued(self) -> Lanes:
        return self.code.spread(self.given.end)
