"""Moves starts through any rule in numpy, with the Jacobian of each round by automatic differentiation.

A flow is integrated, and one round of it is a time of eps.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verify.dynamics.model import Dynamics
from verify.dynamics.rounds import PayoffArrays, Round
from verify.errors import InputError
from verify.games.game import Game
from verify.language.tree import Expr
from verify.simulation import strategies
from verify.simulation.duals import Dual, Duals, constant, times
from verify.simulation.flows import Trajectory
from verify.simulation.legs import Leg, Moments, no_value
from verify.simulation.perturbations import Perturbation
from verify.simulation.work import generator, stop_if_cancelled

MAX_ACTIONS, MAX_PROFILES, MAX_NUMBER = 100, 10**4, 10**30
#: The most derivatives that one array holds.
NUMBERS_AT_ONCE = 2**18
#: Within this distance of I, in the norm of row sums, elimination needs no pivoting.
NEAR_IDENTITY = 0.5
#: The time to find one player's softmax and payoffs, whatever the number of particles; and that for each derivative.
SECONDS_PER_CALL, SECONDS_PER_NUMBER = 1e-4, 2e-8
#: Newton's method for another regulariser's strategy takes so many times as long.
NEWTON_CALLS = 30
#: Sets the random stream of the draws apart from those of starts and of perturbations.
DRAWS = 2**31


def takes(game: Game, eps: Fraction, perturbation: Perturbation | None) -> bool:
    """Whether these are within the limits."""
    return _fits(game.shape) and max(eps, game.a_max, perturbation.beta if perturbation else 0) <= MAX_NUMBER


def _fits(shape: tuple[int, ...]) -> bool:
    return sum(shape) <= MAX_ACTIONS and math.prod(shape) <= MAX_PROFILES


@dataclass(frozen=True, eq=False)
class GeneralMotion:
    rule: Dynamics
    shape: tuple[int, ...]
    eps: float
    #: By player and actions.
    payoffs: np.ndarray
    perturbation: Perturbation | None
    #: Of the draws, for a rule that has them.
    seed: int = 0

    @staticmethod
    def of(game: Game, rule: Dynamics, eps: Fraction, perturbation: Perturbation | None) -> "GeneralMotion":
        if perturbation:
            rule.require("a perturbation, which changes with the round,", "is_discrete")
        rule.require_values("a simulation")
        if not _fits(game.shape):
            raise InputError(
                f"a simulation of a rule other than FTRL is limited to {MAX_ACTIONS} actions in all, "
                f"and {MAX_PROFILES:,} profiles"
            )
        if not takes(game, eps, perturbation):
            raise InputError(f"eps, the payoffs and their perturbations are limited to {MAX_NUMBER:.0e}")
        return GeneralMotion(rule, game.shape, float(eps), np.array(game.payoffs, dtype=float), perturbation)

    @property
    def operations(self) -> int:
        """Roughly, per particle and round, in those of a compiled loop."""
        return 1000 * sum(self.shape) ** 2 * (1 + len(self.rule.change.shifts))

    @property
    def identity(self) -> tuple[list[str], list[np.ndarray]]:
        """The texts and arrays that decide an orbit."""
        return [repr((self.rule.to_table(), self.shape, self.eps))], [self.payoffs]

    def prepare(self) -> None:
        """There is nothing to compile."""

    def batch(self, start: np.ndarray, marks: np.ndarray, delta: float) -> "GeneralBatch":
        return GeneralBatch(self, start, marks, delta)

    def table(self, t: int) -> PayoffArrays:
        assert self.perturbation
        return PayoffArrays(self.payoffs + self.perturbation.rounds(t, t + 1)[0], self.shape)


def seconds(rule: Dynamics, shape: tuple[int, ...], particles: int, steps: int) -> float:
    """Roughly what a run takes in numpy, for a rule in rounds."""
    size = sum(shape)
    stages = 1 + len(rule.unrolled.shifts)
    calls: float = stages * len(shape) * (1 if rule.is_softmax or rule.choice else NEWTON_CALLS)
    formulas = [rule.unrolled.move, *rule.unrolled.shifts, *rule.unrolled.memory.values(), *rule.cancelled_parts]
    formulas += [rule.choice_formula] * stages if rule.choice_formula else []
    calls += sum(_evaluations(formula, size) for formula in formulas) / 10
    numbers = size * (size**2 / 10 + size * calls + len(shape) * math.prod(shape) / size)
    return (steps + 1) * (SECONDS_PER_CALL * (calls + 1) + SECONDS_PER_NUMBER * particles * numbers)


def _evaluations(expr: Expr, size: int) -> int:
    """A sum is evaluated term by term."""
    inner = sum(_evaluations(arg, size) for arg in expr.args)
    return (inner + 3) * size ** len(expr.indices) if expr.op == "bind" else inner + 1


class FloatRound(Round):
    def weights(self, z: Dual) -> Dual:
        assert self.rule.regulariser
        return strategies.weights(self.rule.regulariser, z)

    def regularised(self, shift: Dual | None) -> Dual:
        assert self.rule.regulariser
        p = self.named("p") if shift is None else self.named("p") + shift
        z = np.concatenate([strategies.chosen(self.rule.regulariser, p.value[own]) for own in self.table.players])
        w, mates = self.weights(Dual(z, np.zeros(1))).value, self.table.mates
        v, centred = w / times(mates, w), p.slope
        for _ in range(2):  # near a pure strategy, the second pass finds what rounding took off the mean
            centred = centred - times(mates, v * centred)
        return Dual(z, w * centred)


class _Particles:
    """The memory carries its derivative in the present p, so that a round's J is its factor in dp / d(start)."""

    def __init__(self, motion: GeneralMotion, start: np.ndarray) -> None:
        self.motion, self.t = motion, 0
        # Small moves would vanish beside a huge start, so they are summed apart from it.
        self.start, self.moved = start.T[:, :, None], np.zeros(1)
        self.log_det, self.visits = np.zeros((2, len(start)))
        self._table = PayoffArrays(motion.payoffs, motion.shape)
        self._base = self.start
        if motion.rule.commutes_with_shifts:
            self._base = np.concatenate([self.start[own] - self.start[own].max(axis=0) for own in self._table.players])
        self._chance = generator(motion.seed, DRAWS)
        self._round = self._begun({})
        self._round.begin_memory()

    def _begun(self, memory: dict[str, Dual]) -> FloatRound:
        motion = self.motion
        p = Dual(self._base + self.moved, np.eye(len(self.start))[:, None, :])
        state = {"p": p, "eps": constant(motion.eps), "t": constant(self.t), **memory}
        table = motion.table(self.t) if motion.perturbation else self._table
        if motion.rule.draws:
            state["z"] = FloatRound(motion.rule, table, Duals(), state).named("z")
            state["played"] = Dual(self._drawn(state["z"].value), np.zeros_like(self.start))
        return FloatRound(motion.rule, table, Duals(), state)

    def _drawn(self, z: np.ndarray) -> np.ndarray:
        """Each player's action: the one whose exponential clock, at the rate of its probability, rings first."""
        earliness = z / self._chance.exponential(size=z.shape)
        return np.concatenate([earliness[own] == earliness[own].max(axis=0) for own in self._table.players]) * 1.0

    @property
    def state(self) -> np.ndarray:
        return (self.start + self.moved)[:, :, 0].T

    @property
    def strategies(self) -> np.ndarray:
        return np.broadcast_to(self._round.named("z").value, self.start.shape)[:, :, 0].T

    def inside(self, delta: float) -> np.ndarray:
        return self.strategies.min(axis=1) >= delta

    def advance(self, delta: float) -> None:
        size, particles, _ = self.start.shape
        self.visits += self.inside(delta)
        move, memory = self._round.move(), self._round.next_memory()
        self.moved = self.moved + move.value
        needed = (self.moved, *(part.value for part in self._round.cancelled()))
        if not all(np.isfinite(values).all() for values in needed):
            raise no_value(str(self.motion.rule), self.t)
        X = np.broadcast_to(move.slope, (size, particles, size)).transpose(1, 0, 2)
        change = log_det(X)
        self.log_det += change
        if memory:
            regular = np.isfinite(change)[:, None, None]
            inverse = np.where(regular, np.linalg.inv(np.eye(size) + np.where(regular, X, 0.0)), np.nan)
            memory = {name: Dual(own.value, _pulled_back(own.slope, inverse)) for name, own in memory.items()}
        self.t += 1
        self._round = self._begun(memory)


class _FlowingParticles(_Particles):
    """The integrator's array has a column per particle: the change of p, the memory, and last the log volume.

    That volume is in p and the memory together, so its rate is the divergence in all these coordinates.
    """

    def __init__(self, motion: GeneralMotion, start: np.ndarray, steps: int) -> None:
        super().__init__(motion, start)
        #: Name -> its rows. A number has one.
        self._rows: dict[str, slice | int] = {"p": slice(0, len(self.start))}
        first = [np.zeros(self.start.shape)]
        for target, indices, _ in motion.rule.first_memory:
            begin, length = sum(map(len, first)), len(self.start) if indices else 1
            self._rows[target] = slice(begin, begin + length) if indices else begin
            first.append(np.broadcast_to(self._round.named(target).value, (length, len(start), 1)))
        whole = np.concatenate([*first, np.zeros((1, len(start), 1))])
        self._shape, self._units = whole.shape, np.eye(len(whole) - 1)[:, None, :]
        speed = max(1.0, float(np.abs(motion.payoffs).max()))
        self._trajectory = Trajectory(self._rates, whole.ravel(), steps * motion.eps, speed, str(motion.rule))

    def _at(self, time: float, whole: np.ndarray) -> FloatRound:
        state = {name: Dual(whole[rows], self._units[rows]) for name, rows in self._rows.items()}
        state["p"] = Dual(self._base + state["p"].value, state["p"].slope)
        state |= {"eps": constant(self.motion.eps), "t": constant(time)}
        return FloatRound(self.motion.rule, self._table, Duals(), state)

    def _rates(self, time: float, flat: np.ndarray) -> np.ndarray:
        rates = np.zeros(self._shape)
        for name, rate in self._at(time, flat.reshape(self._shape)).rates().items():
            rows = self._rows[name]
            rates[rows] = rate.value
            diagonal = (rate.slope * self._units[rows]).sum(axis=-1, keepdims=True)
            rates[-1] += diagonal.sum(axis=0) if isinstance(rows, slice) else diagonal
        return rates.ravel()

    def advance(self, delta: float) -> None:
        self.visits += self.inside(delta)
        self.t += 1
        time = self.t * self.motion.eps
        whole = self._trajectory.at(time).reshape(self._shape)
        self.moved, self.log_det = whole[self._rows["p"]], whole[-1, :, 0]
        self._round = self._at(time, whole)


def _pulled_back(slope: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    rows = np.broadcast_to(slope, (*slope.shape[:-2], *inverse.shape[:2]))
    return (rows[..., None, :] @ inverse)[..., 0, :]


def log_det(X: np.ndarray) -> np.ndarray:
    """log |det(I + X)| for a stack of matrices. Near I the sum is never formed, which would round X away."""
    near = np.abs(X).sum(axis=2).max(axis=1) < NEAR_IDENTITY
    result, rest = np.zeros(len(X)), X[near]
    if not near.all():
        result[~near] = np.linalg.slogdet(np.eye(X.shape[1]) + X[~near])[1]
    while rest.size:
        result[near] += np.log1p(rest[:, 0, 0])
        rest = rest[:, 1:, 1:] - rest[:, 1:, :1] * rest[:, :1, 1:] / (1 + rest[:, :1, :1])
    return result


class GeneralBatch:
    """Starts on their way. `marks` are the rounds to record, from 0 up to the last."""

    def __init__(self, motion: GeneralMotion, start: np.ndarray, marks: np.ndarray, delta: float) -> None:
        self.motion, self.start, self.marks, self.delta = motion, np.asarray(start, float), marks, delta
        self._records: list[tuple[float, ...]] = []

    def legs(self, detailed: bool = False) -> Iterator[Leg]:
        """Run the rounds. A `detailed` run stops at every mark."""
        shape = self.motion.shape
        rows = max(NUMBERS_AT_ONCE // (sum(shape) * max(sum(shape), int(np.prod(shape)) // min(shape))), 1)
        with np.errstate(all="ignore"):
            groups = [self._group(self.start[k : k + rows]) for k in range(0, len(self.start), rows)]
        for mark in map(int, self.marks):
            with np.errstate(all="ignore"):
                leg = self._reach(groups, mark)
            if detailed or mark == self.marks[-1]:
                yield leg

    def _group(self, start: np.ndarray) -> _Particles:
        if self.motion.rule.is_discrete:
            return _Particles(self.motion, start)
        return _FlowingParticles(self.motion, start, int(self.marks[-1]))

    def _reach(self, groups: list[_Particles], mark: int) -> Leg:
        parts = []
        for group in groups:
            while group.t < mark:
                stop_if_cancelled()
                group.advance(self.delta)
            parts.append((group.state, group.log_det, group.strategies, group.inside(self.delta), group.visits))
        state, summed, chosen, inside, visits = map(np.concatenate, zip(*parts, strict=True))
        self._records.append((summed.sum(), inside.sum(), visits.sum(), ((summed - summed.mean()) ** 2).sum()))
        return Leg(mark, state, summed, chosen)

    def moments(self) -> Moments:
        """At each mark, once the legs are run."""
        return Moments(len(self.start), *np.array(self._records).T)
