"""Bounds on det J for any smooth rule without memory, by branch and bound in ball arithmetic.

The strategies of the region are the image of a cube: each action takes a share of what the earlier ones have left.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np
from flint import arb, fmpq, fmpq_mpoly

from verify import checker
from verify.algebra.precision import working_precision
from verify.dynamics import regularisers
from verify.dynamics.rounds import Formulas, PayoffArrays, Round
from verify.dynamics.rules import Rule
from verify.dynamics.unrolling import staged
from verify.errors import InputError
from verify.games.game import Game
from verify.language import tree
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.circuits import INPUT, NUMBER, Circuit, Gate, gradient, slopes, under, values
from verify.methods.bounds.extremum import Extremum
from verify.methods.bounds.polynomials import variables
from verify.methods.bounds.problem import players, strategies
from verify.methods.bounds.rounding import ball_ends, floor_to, point_text

USER = "a bound on det J"
MAX_ACTIONS = 7
PRECISION = 128
#: A side of a box is halved until it is this short, so that its ends and its middle stay exact in floats.
SHORTEST = 2.0**-45

#: The least and the greatest value of each coordinate.
Box = tuple[tuple[float, float], ...]


class _RoundOfGates(Round):
    """One round at the strategies z. Each strategy after a move of p is a mark."""

    def __init__(self, rule: Rule, game: Game, circuit: Circuit, z: Sequence[Gate], eps: Gate) -> None:
        self.circuit, self.z = circuit, np.array(z, dtype=object)
        self.p = np.array(circuit.inputs("p", len(z)), dtype=object)
        table = PayoffArrays(np.array(game.payoffs, dtype=object), game.shape)
        super().__init__(rule, table, circuit, {"p": self.p, "eps": eps})

    def weights(self, z: Any) -> Any:
        assert self.rule.regulariser
        formula = regularisers.at(self.rule.regulariser.curves.weight, tree.name("z"))
        return self.circuit.vector(Formulas(self.circuit, lambda _: z, {}).value(formula, {}), len(z))

    def regularised(self, shift: Any) -> Any:
        if shift is None:
            return self.z
        moved = self.z.copy()
        for own in self.table.players:
            if any(gate.value != 0 for gate in shift[own]):
                tilted = self.z[own] * self.circuit.function("exp", shift[own])
                moved[own] = [self.circuit.gate("mark", gate) for gate in tilted / tilted.sum()]
        return moved

    def _column(self, action: int) -> list[Gate]:
        """Of J."""
        unit = self.circuit.constant(np.eye(len(self.z), dtype=int)[action])
        seeds = dict(zip([*self.p, *self.z], [*unit, *self.along(self.z, unit)], strict=True))
        for stage, shift in enumerate(map(self.over_actions, self.rule.unrolled.shifts), 1):
            moved = self.named(staged("z", stage))
            seeds = dict(zip(moved, self.along(moved, unit + slopes(shift, seeds)), strict=True)) | seeds
        return slopes(self.p + self.move(), seeds)

    def determinant(self) -> Gate:
        return self.circuit.number(checker.laplace(list(map(self._column, range(len(self.z))))))

    def shorter_determinant(self) -> Gate:
        """Where J fixes each player's vector of ones, its last row is subtracted and its last action drops out."""
        if not self.rule.commutes_with_shifts:
            return self.determinant()
        lasts = {j: own.stop - 1 for own in self.table.players for j in range(own.start, own.stop - 1)}
        columns = []
        for column in map(self._column, lasts):
            columns.append([column[j] - column[last] for j, last in lasts.items()])
        return self.circuit.number(checker.laplace(columns))

    def partial_gates(self) -> list[Gate]:
        """Those that may have no value, also where they cancel from the move or from its derivative."""
        self.cancelled()  # adds their gates to the circuit
        return [gate for gate in self.circuit.gates.values() if gate.op in ("reciprocal", "log")]


def require_size(game: Game) -> None:
    if sum(game.shape) > MAX_ACTIONS or min(game.shape) < 2:
        raise InputError(f"for this rule, {USER} is limited to {MAX_ACTIONS} actions in all, at least 2 a player")


def polynomial_despite_stages(game: Game, rule: Rule) -> fmpq_mpoly | None:
    """det J in the probabilities and the step, where the strategies after a move cancel from it, as in alternation."""
    circuit = Circuit()
    z, (eps,) = circuit.inputs("z", sum(game.shape)), circuit.inputs("eps", 1)
    det = _RoundOfGates(rule, game, circuit, z, eps).determinant()
    marks = [gate for gate in under(det) if gate.op == "mark"]
    gates = under(det, stops=marks)
    if any(gate.op not in (NUMBER, "+", "*", "mark") and gate not in (*z, eps) for gate in gates):
        return None

    def given(point: Sequence[Any], later: Sequence[Any]) -> dict[Gate, Any]:
        return dict(zip([*z, eps, *marks], [*point, *later], strict=True))

    # Two trials in numbers save multiplying out a polynomial from which nothing cancels.
    point = [fmpq(1, place + 2) for place in range(len(z) + 1)]
    trials = ([fmpq(scale, place + 3) for place in range(len(marks))] for scale in (1, 2))
    if len({values(gates, given(point, later), fmpq)[det] for later in trials}) > 1:
        return None
    x, (step, *later) = variables(game.shape, Fraction(0), 1 + len(marks))
    whole = values(gates, given([*x, step], later), step.context().constant)[det]
    if any(degree > 0 for degree in whole.degrees()[len(z) + 1 :]):
        return None
    x, (step,) = variables(game.shape, Fraction(0), 1)
    return whole.compose(*x, step, *[step * 0] * len(marks), ctx=step.context())


def _barycentric(shares: Sequence[Any], shape: Sequence[int]) -> list[Any]:
    t, pending = [], iter(shares)
    for size in shape:
        left: Any = 1
        for _ in range(size - 1):
            share = next(pending)
            t.append(left * share)
            left = left * (1 - share)
        t.append(left)
    return t


@dataclass(frozen=True)
class BallProblem:
    """The region is the whole simplex when delta is 0."""

    game: Game
    dynamics: Rule
    delta: Fraction

    #: As under entropy in an FtrlProblem: det J is continuous up to the boundary.
    power = 1

    @staticmethod
    def of(game: Game, rule: Rule, delta: Fraction) -> "BallProblem":
        require_size(game)
        if rule.unrolled.shifts:
            rule.require(f"for strategies that are read after a move of p, {USER}", "is_softmax")
        if not delta:
            rule.require(f"for this rule, {USER} on the whole simplex", "is_softmax")
        return BallProblem(game, rule, delta)

    @property
    def folds_where_negative(self) -> bool:
        """As for a polynomial: the map is proper, and det J is positive at a pure strategy whatever the step."""
        if not (self.dynamics.is_softmax and self.dynamics.is_proper):
            return False
        cube = _Cube(BallProblem(self.game, self.dynamics, Fraction(0)), Fraction(1), 1)
        return bool(cube.at([1.0] * len(cube.shares)) > 0)

    def enclose(
        self, eps: Fraction, sign: int, tol: Fraction, budget: TimeBudget, against: Fraction | None
    ) -> Extremum:
        with working_precision(PRECISION):
            search = _BoxSearch(_Cube(self, eps, sign))
            try:
                search.run(tol, budget, None if against is None else sign * against)
            except KeyboardInterrupt:
                budget.interrupt()
        if search.least == -math.inf:
            raise InputError(f"det J of {self.dynamics} was not shown to be bounded on this region: {budget.cause}")
        unit = min(tol, Fraction(1, 10**6)) / 1000
        lower, upper = sorted([sign * floor_to(search.least, unit), -sign * floor_to(-search.best, unit)])
        return Extremum(lower, upper, search.cube.point(search.where), "ball arithmetic", search.boxes, None)


class _Cube:
    """sign det J as a function on the unit cube."""

    def __init__(self, problem: BallProblem, eps: Fraction, sign: int) -> None:
        circuit, shape = Circuit(), problem.game.shape
        self.problem = problem
        self.shares = circuit.inputs("share", sum(shape) - len(shape))
        t = _barycentric(self.shares, shape)
        z = [t[j] * (1 - len(own) * problem.delta) + problem.delta for own in players(shape) for j in own]
        # Marks keep apart two probabilities that happen to be one gate.
        z = [circuit.gate("mark", gate, name=f"z{j}") for j, gate in enumerate(z)]
        one_round = _RoundOfGates(problem.dynamics, problem.game, circuit, z, circuit.number(eps))
        self.value = one_round.shorter_determinant() * sign
        self.needed = [self.value, *one_round.partial_gates()]
        self.for_value = under(*self.needed)
        if any(gate.op == INPUT and gate not in self.shares for gate in self.for_value):
            raise InputError(
                f"{USER} needs a Jacobian that follows from the strategies, and no p; "
                f"that was not shown for the rule {problem.dynamics}"
            )
        self.slopes = gradient(self.value, self.shares)
        self.for_slopes = under(*self.needed, *self.slopes)

    def point(self, shares: Sequence[float]) -> Any:
        shape = self.problem.game.shape
        return strategies(_barycentric(list(map(Fraction, shares)), shape), shape, self.problem.delta)

    def at(self, shares: Sequence[float]) -> arb:
        found = values(self.for_value, dict(zip(self.shares, map(arb, shares), strict=True)), arb)
        if not all(found[gate].is_finite() for gate in self.needed):
            where = point_text(self.point(shares))
            raise InputError(f"the rule {self.problem.dynamics} has no value or no derivative at {where}")
        return found[self.value]

    def slopes_over(self, box: Box) -> list[arb] | None:
        """None unless the rule is surely smooth on the box."""
        sides = [arb((low + high) / 2, (high - low) / 2) for low, high in box]
        found = values(self.for_slopes, dict(zip(self.shares, sides, strict=True)), arb)
        if not all(found[gate].is_finite() for gate in (*self.needed, *self.slopes)):
            return None
        return [found[gate] for gate in self.slopes]


class _BoxSearch:
    """The minimum lies between `least` and `best`, and the value at `where` is at most `best`."""

    def __init__(self, cube: _Cube) -> None:
        self.cube, self.boxes, self._order = cube, 0, count()
        self.where: Sequence[float] = [0.5] * len(cube.shares)
        self.best = ball_ends(cube.at(self.where))[1]
        #: For each box that is left: a lower bound, its place in the order, the box, and the side to halve.
        self._queue = [self._bounded(((0.0, 1.0),) * len(cube.shares))]
        self.least: Any = self._queue[0][0]

    def run(self, tol: Fraction, budget: TimeBudget, line: Fraction | None) -> None:
        """With a `line`, it stops once the minimum's side of that is known."""
        while self.best - self.least > tol * Fraction(9, 10) and (line is None or self.least <= line <= self.best):
            _, _, box, side = self._queue[0]
            low, high = box[side]
            if budget.left <= 0 or high - low <= SHORTEST:
                budget.stop("the budget ran out" if budget.left <= 0 else "the boxes can get no smaller")
                return
            heapq.heappop(self._queue)
            for half in ((low, (low + high) / 2), ((low + high) / 2, high)):
                heapq.heappush(self._queue, self._bounded((*box[:side], half, *box[side + 1 :])))
            self.least = max(self.least, self._queue[0][0])

    def _bounded(self, box: Box) -> tuple[Any, int, Box, int]:
        """By the mean value theorem. Along a side on which the slope keeps its sign, the minimum lies at one end."""
        self.boxes += 1
        slopes_there = self.cube.slopes_over(box)
        if slopes_there is not None:
            ends = zip(box, slopes_there, strict=True)
            box = tuple((a, a) if slope >= 0 else (b, b) if slope <= 0 else (a, b) for (a, b), slope in ends)
        centre = [(low + high) / 2 for low, high in box]
        value = self.cube.at(centre)
        if (top := ball_ends(value)[1]) < self.best:
            self.best, self.where = top, centre
        radii = [(high - low) / 2 for low, high in box]
        if slopes_there is None:
            return -math.inf, next(self._order), box, radii.index(max(radii))
        reaches = [slope.abs_upper() * radius for slope, radius in zip(slopes_there, radii, strict=True)]
        lengths = list(map(float, reaches))
        return ball_ends(value - sum(reaches))[0], next(self._order), box, lengths.index(max(lengths))
