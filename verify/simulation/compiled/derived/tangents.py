"""The derivatives of p and of the memory by an earlier p, carried from round to round by products alone.

A determinant is taken only when it is due, or when p's derivative T has moved far from I. The memory's derivatives are
then divided by T, and T starts again from I.
"""

import math

from verify.simulation.compiled.derived.emitter import Emitter, View
from verify.simulation.compiled.lanes import Lanes, Mask, Matrix, Position, SharedInteger
from verify.simulation.compiled.linear import (
    FURTHEST_FROM_IDENTITY,
    ROUNDS_PER_DETERMINANT,
    Division,
    LogSum,
    take_determinant,
)


class Tangents:
    """Each matrix has a row for each column of the derivative."""

    def __init__(self, emitter: Emitter, log_det: LogSum) -> None:
        self.emitter, self.log_det, self.code, self.plan = emitter, log_det, emitter.code, emitter.plan
        self.jacobian = jacobian = self.plan.jacobian
        self.d = d = jacobian.column.size
        self._remembered = sum(math.prod(own.state.sizes[1:]) for own in jacobian.tangents)
        size = sum(self.plan.shape)
        self._T = Matrix(self.code.carry(d * size), size)
        self._G = Matrix(self.code.carry(d * self._remembered), self._remembered)
        #: The diagonal of T less 1, with the digits that T rounds away.
        self._excess = self.code.carry(d)
        self.views = {}
        for whole, arrays in ((self._T, jacobian.T), (self._G, [own.state for own in jacobian.tangents])):
            start = 0
            for array in arrays:
                self.views[array] = View(whole.entries.after(start), (whole.down, 1)[: len(array.sizes)])
                start += math.prod(array.sizes[1:])
        #: For each part: where it starts in p and among the columns, and its number of columns.
        self._spans = [
            (self.plan.parts.start(part), sum(jacobian.counts[:part]), count)
            for part, count in enumerate(jacobian.counts)
        ]

    def reset(self) -> None:
        code = self.code
        code.vector_of(self.d * self._T.down, lambda _: 0, self._T.entries)
        code.vector_of(self.d, lambda _: 0, self._excess)
        for start, corner, count in self._spans:
            for a in code.loop(count):
                self._T[corner + a, start + a] = 1

    def begin(self) -> None:
        """Give the memory its derivative of round 0."""
        for own in self.jacobian.tangents:
            axes = [self.jacobian.column] + ([] if own.part is None else [self.plan.axes[own.part]])
            for at in self.emitter.nest(axes):
                self.views[own.state].write(at.values(), self.emitter.value(own.first, at))

    def advance(self, t: SharedInteger, is_read: Mask) -> None:
        code, emitter, column = self.code, self.emitter, self.jacobian.column
        squares = code.cell()
        for part, (_, corner, count) in enumerate(self._spans):
            change, axis = self.jacobian.changes[part], self.plan.axes[part]
            for a in code.loop(count):
                self._excess[corner + a] += emitter.value(change, {column: corner + a, axis: a})
            for k in code.loop(self.d):
                squares.value += code.sum(count, lambda a: self._move_entry(part, k, a, in_T=True))  # noqa: B023
                for a in range(count, axis.size):
                    self._move_entry(part, k, a, in_T=False)
        for own in (own for own in self.jacobian.tangents if own.part is None):
            for k in code.loop(self.d):
                self.views[own.state].write([k], emitter.value(own.following, {column: k}))
        trace = code.sum(self.d, self._excess.__getitem__)
        is_near = squares.value - trace * 2 < self.d + FURTHEST_FROM_IDENTITY**2
        is_due = is_read | ((t + 1) % ROUNDS_PER_DETERMINANT).test("==", 0)
        with code.when(is_due | ~is_near.all()):
            self._take_determinant(trace)

    def _move_entry(self, part: int, k: Position, a: Position, in_T: bool) -> Lanes:
        """In place, since the formulas read no other entry of these arrays. Returns the square of T's new entry."""
        jacobian = self.jacobian
        tangents = [own for own in jacobian.tangents if own.part == part]
        formulas = [jacobian.changes[part], *(own.following for own in tangents)]
        change, *following = self.emitter.values(formulas, {jacobian.column: k, self.plan.axes[part]: a})
        for own, value in zip(tangents, following, strict=True):
            self.views[own.state].write((k, a), value)
        T = self.views[jacobian.T[part]]
        entry = T.read(k, a) + change
        if in_T:
            T.write((k, a), entry)
        return entry * entry

    def _take_determinant(self, trace: Lanes) -> None:
        code, d, G = self.code, self.d, self._G.T
        E = code.matrix(d, d)
        for start, corner, count in self._spans:
            code.fill(E.corner(corner, 0), count, d, self._T.T.corner(start, 0))
        for k in code.loop(d):
            E[k, k] = self._excess[k]
        dividend = code.fill(code.matrix(self._remembered, d), self._remembered, d, G)
        take_determinant(code, d, E, trace, self.log_det, Division(dividend, G, self._remembered))
        self.reset()
