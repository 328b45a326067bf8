"""The determinant of a round, as formulas: the factors of det J without memory, and the chain rule with it.

Where J takes the shifts of each player's p to multiples of themselves, those multiples are factors of det J. The rest
is then the determinant in the differences p_j - p_n, which has a row and a column fewer for each player.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from verify.simulation.compiled.derived.graph import COLUMN, Array, Axis, LoopTerm
from verify.simulation.compiled.derived.quantities import Quantities
from verify.simulation.compiled.derived.slopes import Slopes

#: A block of J that is a multiple of I is eliminated first if the multiple is at least this.
LEAST_PIVOT = 0.25

#: The blocks of a matrix E, transposed, for the factor det(I + E).
FactorBlocks = list[list[Array]]


class Remembered(NamedTuple):
    """One part of an array of the memory, or a number, or the derivative of either: in round 0, and after a round.

    The formulas are in the part's own axis, and those of a derivative in the column too.
    """

    state: Array
    part: int | None
    first: LoopTerm
    following: LoopTerm


class Jacobian:
    """det J is exp(`constant`) times the `factors`, and with memory times the change of the determinant of T."""

    def __init__(self, quantities: Quantities, moves: Sequence[LoopTerm], memory: Sequence[Remembered]) -> None:
        self._quantities, self._graph, self._moves = quantities, quantities.graph, moves
        self._p = [quantities.state("p", own.part) for own in quantities.own]
        self.constant = 0.0
        self.factors: list[FactorBlocks] = []
        #: By part: T, the derivative of p by its value at the last determinant, and what a round adds to it.
        self.T: list[Array] = []
        self.changes: list[LoopTerm] = []
        self.tangents: list[Remembered] = []

        multiples = self._along_shifts(memory)
        self._in_differences = bool(multiples)
        #: How many coordinates of each part count.
        self.counts = [size - 1 if multiples else size for size in quantities.parts.sizes]
        self.column = Axis(COLUMN, sum(self.counts))
        for multiple in multiples:
            self._take_number(multiple, 1)
        if memory and self.column.size:
            self._chain(memory)
        elif not self._take_in_turns():
            self._take_blocks([part for part, count in enumerate(self.counts) if count])

    def _along_shifts(self, memory: Sequence[Remembered]) -> list[LoopTerm]:
        """For each player the c such that a shift s of their p adds c s to their move, and changes nothing else."""
        quantities, multiples = self._quantities, []
        if quantities.parts.is_shared:
            return []
        remembered = [formula for own in memory for formula in (own.first, own.following)]
        for part, p in enumerate(self._p):
            slopes = quantities.slopes({p: self._graph.one})
            multiples.append(slopes(self._moves[part]))
            others = [*self._moves[:part], *self._moves[part + 1 :], *remembered]
            if multiples[-1].free or not all(slopes(other).is_zero for other in others):
                return []
        return multiples

    def _reduced(self, slope: LoopTerm, part: int) -> LoopTerm:
        if not self._in_differences:
            return slope
        graph = self._graph
        last = graph.replaced(slope, {self._quantities.own[part].axis: self.counts[part]})
        return slope if last.is_zero else slope - graph.table(last, *last.free)(*last.free)

    # Without memory

    def _by_part(self, part: int, held: Mapping[Array, LoopTerm] | None = None) -> Slopes:
        delta = self._graph.same(self._quantities.own[part].axis, self._column(part))
        return self._quantities.slopes({self._p[part]: delta, **(held or {})})

    def _row(self, part: int) -> Axis:
        return Axis("row", self.counts[part])

    def _column(self, part: int) -> Axis:
        return Axis(COLUMN, self.counts[part])

    def _block(self, part: int, slopes: Slopes) -> LoopTerm:
        """Of J - I, in a row and the column."""
        slope = self._reduced(slopes(self._moves[part]), part)
        return self._graph.replaced(slope, {self._quantities.own[part].axis: self._row(part)})

    def _take_in_turns(self) -> bool:
        """If the second of two players reads only the first one's new p, then J is a product of triangular matrices."""
        if len(self._p) != 2:
            return False
        for first, second in permutations(range(2)):
            new = self._quantities.moved(self._moves[first], first)
            held = {new: self._graph.zero}
            if new is not self._p[first] and self._by_part(first, held)(self._moves[second]).is_zero:
                self._take_square(self._block(first, self._by_part(first)), first)
                self._take_square(self._block(second, self._by_part(second, held)), second)
                return True
        return False

    def _take_blocks(self, parts: list[int]) -> None:
        graph, slopes = self._graph, {part: self._by_part(part) for part in parts}
        E = {(i, j): self._block(i, slopes[j]) for i in parts for j in parts}
        if len(parts) == 1:
            self._take_square(E[parts[0], parts[0]], parts[0])
            return
        for i, j in permutations(sorted(parts, key=lambda part: -self.counts[part])) if len(parts) == 2 else []:
            multiple = self._as_multiple(E[i, i], i)
            if multiple is not None and abs(1 + multiple) >= LEAST_PIVOT:  # Schur's complement
                inner = Axis("between", self.counts[i])
                there = graph.replaced(E[j, i], {self._column(i): inner})
                back = graph.replaced(E[i, j], {self._row(i): inner})
                self._take_square(E[i, i], i)
                self._take_square(E[j, j] - graph.total(inner, there * back) * graph.number(1 / (1 + multiple)), j)
                return
        if parts:
            self.factors.append([[graph.table(E[i, j], self._column(j), self._row(i)) for i in parts] for j in parts])

    def _as_multiple(self, block: LoopTerm, part: int) -> float | None:
        """The number c, if a block on the diagonal is c I."""
        (core, weight), *others = block.summands
        is_multiple = block.is_zero or (not others and core is self._graph.same(self._row(part), self._column(part)))
        return weight if is_multiple else None

    def _take_square(self, block: LoopTerm, part: int) -> None:
        if not self.counts[part]:
            return
        multiple = self._as_multiple(block, part)
        if multiple is None:
            self.factors.append([[self._graph.table(block, self._column(part), self._row(part))]])
        else:
            self._take_number(self._graph.number(multiple), self.counts[part])

    def _take_number(self, c: LoopTerm, times: int) -> None:
        """The factor (1 + c)^times."""
        if c.op != "number":
            self.factors += [[[self._graph.table(c, Axis(COLUMN, 1), Axis("row", 1))]]] * times
        elif c.data == -1:
            self.constant = -math.inf
        else:
            self.constant += times * (math.log1p(c.data) if c.data > -1 else math.log(-1 - c.data))

    # With memory

    def _chain(self, memory: Sequence[Remembered]) -> None:
        graph, column = self._graph, self.column

        def tangent_of(state: Array) -> Array:
            return graph.array("given", (column.size, *state.sizes), data=("tangent", *state.data[1:]))

        states = [*self._p, *(own.state for own in memory)]
        slopes = self._quantities.slopes({state: tangent_of(state)(column, *state.axes) for state in states})
        self.T = [tangent_of(p) for p in self._p]
        self.changes = [graph.hoisted(self._reduced(slopes(move), part)) for part, move in enumerate(self._moves)]
        for own in memory:
            first, following = (graph.hoisted(slopes(formula)) for formula in (own.first, own.following))
            if own.part is None:  # arrays may read its old derivative, so the new one is kept apart at first
                following = graph.table(following, column)(column)
            self.tangents.append(Remembered(tangent_of(own.state), own.part, first, following))
