"""The rounds of a plan that was derived from a rule."""

import math
from typing import Any

from verify.simulation.compiled.derived.emitter import Emitter, View
from verify.simulation.compiled.derived.graph import Array, LoopTerm, in_order
from verify.simulation.compiled.derived.jacobians import FactorBlocks, Remembered
from verify.simulation.compiled.derived.plan import RulePlan
from verify.simulation.compiled.derived.tangents import Tangents
from verify.simulation.compiled.lanes import Cell, FunctionWriter, Lanes, Rows, SharedInteger
from verify.simulation.compiled.linear import LogSum, take_determinant
from verify.simulation.compiled.profiles import link_size, links_of


class RuleRound:
    def __init__(self, code: FunctionWriter, plan: RulePlan, given: Any) -> None:
        self.code, self.plan, self.given, self.emitter = code, plan, given, Emitter(code, plan)
        self.moved, self.log_det = code.carry(sum(plan.shape)), LogSum(code)
        self.visits, self._valued = code.carry(1), code.carry(1)
        self._memory = {
            own.state: View.of(code.carry(math.prod(own.state.sizes)), own.state.sizes) for own in plan.memory
        }
        self._tangents = Tangents(self.emitter, self.log_det) if plan.jacobian.tangents else None

    def strategies(self, p: Rows, t: SharedInteger) -> list[Rows]:
        code, plan, given = self.code, self.plan, self.given
        numbers = given.numbers.after((t - given.begin) * given.stride if plan.varying else 0)
        views = self._memory | (self._tangents.views if self._tangents else {})
        for array in (array for array in plan.arrays if array.kind == "given"):
            match array.data:
                case ("t",):
                    views[array] = View(code.vector_of(1, lambda _: code.spread(t)), ())
                case ("state", "p", part):
                    views[array] = View(p.after(plan.parts.start(part)), (1,))
                case ("payoffs", i, j):
                    table = numbers.after(links_of(plan.shape).index((i, j)) * link_size(plan.shape))
                    views[array] = View.of(table, array.sizes)
        self.emitter.begin(numbers, views)
        self.emitter.compute(plan.strategies)
        strategies = []
        for array, players in zip(plan.strategies, plan.parts.players, strict=True):
            strategies += [self.emitter.views[array].entries.after(sum(players[:k])) for k in range(len(players))]
        return strategies

    def advance(self, t: Cell, ahead: SharedInteger, inside: Lanes) -> None:
        code, plan, emitter = self.code, self.plan, self.emitter
        self.visits[0] += inside
        if plan.memory:
            self._begin_memory(t.value)
        emitter.compute(_read_by(plan.each_round))
        for factor in plan.jacobian.factors:
            self._take(factor)
        if not plan.log_factor.is_zero:
            self.log_det.total[0] += emitter.value(plan.log_factor, {})
        if self._tangents:
            self._tangents.advance(t.value, ahead.test("==", 1))
        for part, (move, axis) in enumerate(zip(plan.moves, plan.axes, strict=True)):
            moved = self.moved.after(plan.parts.start(part))
            for a in code.loop(axis.size):
                moved[a] += emitter.value(move, {axis: a})
                for formula in plan.cancelled[part]:  # the product keeps a NaN, and makes one of an infinity
                    moved[a] += emitter.value(formula, {axis: a}) * 0.0
        for own in plan.memory:
            self._remember(own, own.following)
        self._valued[0] += (abs(code.sum(sum(plan.shape), self.moved.__getitem__)) < math.inf).choose(1, 0)
        t.value += 1

    def valued(self) -> Lanes:
        return self._valued[0]

    def _begin_memory(self, t: SharedInteger) -> None:
        """What other rounds need too is computed outside the branch of round 0, and so is written once."""
        plan, emitter, is_first = self.plan, self.emitter, t.test("==", 0)
        if self._tangents:
            with self.code.when(is_first):
                self._tangents.reset()
        always = set(in_order([*_read_by(plan.each_round), *plan.blocks]))
        emitter.compute(array for array in in_order(_read_by(plan.at_first)) if array in always)
        outside = dict(emitter.views)
        with self.code.when(is_first):
            emitter.compute(_read_by(plan.at_first))
            for own in plan.memory:
                self._remember(own, own.first)
            if self._tangents:
                self._tangents.begin()
        emitter.views = outside

    def _remember(self, own: Remembered, formula: LoopTerm) -> None:
        for at in self.emitter.nest(own.state.axes):
            self._memory[own.state].write(at.values(), self.emitter.value(formula, at))

    def _take(self, factor: FactorBlocks) -> None:
        code, sizes = self.code, [block.sizes[1] for block in factor[0]]
        d = sum(sizes)
        E = code.matrix(d, d)
        for i, row in enumerate(factor):
            for j, block in enumerate(row):
                self.emitter.fill(block, View(E.corner(sum(sizes[:i]), sum(sizes[:j])).entries, (d, 1)))
        take_determinant(code, d, E, code.sum(d, lambda a: E(a, a)), self.log_det)


def _read_by(formulas: list[LoopTerm]) -> list[Array]:
    return [array for formula in formulas for array in formula.arrays]
