"""Moves a batch of starts through the compiled loop of a game, a rule and a step."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from verify.dynamics.closed_form import multi_affine
from verify.dynamics.ftrl import Ftrl
from verify.dynamics.injectivity import whole_payoffs
from verify.dynamics.regularisers import u
from verify.errors import InputError
from verify.games.game import Game
from verify.games.measures import gaps
from verify.language.symbolic import from_sympy
from verify.language.tree import name
from verify.simulation.compiled.arguments import MOMENTS, Arguments
from verify.simulation.compiled.layout import SERIES, Layout, PayoffForm
from verify.simulation.compiled.loading import aligned, compiled_loop
from verify.simulation.legs import Leg, Moments
from verify.simulation.perturbations import Perturbation
from verify.simulation.work import stop_if_cancelled

MAX_ACTIONS, MAX_PLAYERS = 500, 10
#: On eps times a payoff. No power of it in a determinant's closed form overflows.
MAX_MOVE = 10**30
#: A call returns within a fraction of a second, and reads at most so many perturbed payoffs.
OPERATIONS_PER_CALL, NUMBERS_PER_CALL = 2**30, 2**18
#: Over a burst, rounding errors add up to 1e-13 at most, and weights and determinants change by e^8 at most.
BURST_ROUNDS, BURST_REACH = 128, 8


@dataclass(frozen=True)
class CompiledMotion:
    """What the loop needs of a game, a rule and a step.

    `numbers` leaves out a constant of each player's payoffs, which would only cost digits. `common` is what that
    constant adds to each cumulative payoff in a round.
    """

    layout: Layout
    eps: float
    numbers: np.ndarray
    common: np.ndarray
    perturbation: Perturbation | None

    @property
    def relative(self) -> np.ndarray:
        """A row per link: eps times the payoffs, less those of the player's last action."""
        shape = (len(PayoffForm), len(self.layout.links), self.layout.link_size)
        return self.numbers[: np.prod(shape)].reshape(shape)[PayoffForm.RELATIVE]

    @cached_property
    def reach(self) -> float:
        """No p_j - p_n moves further in a plain round."""
        return float(np.abs(self.relative).max())

    @property
    def operations(self) -> int:
        """Roughly, per particle and round."""
        layout = self.layout
        size = min(layout.shape) if layout.is_plain and len(layout.shape) == 2 else layout.dimension
        algebra = size**2 * layout.dimension * (1 if layout.is_plain else 4) // 3
        choices = layout.starts[-1] * (25 if layout.rule.regulariser.is_entropy else 200)
        return algebra + 4 * len(layout.links) * layout.link_size + choices

    @property
    def identity(self) -> tuple[list[str], list[np.ndarray]]:
        """The texts and arrays that decide an orbit."""
        return [self.layout.checkpoint_text()], [self.numbers, self.common]

    def prepare(self) -> None:
        compiled_loop(self.layout)

    def batch(self, start: np.ndarray, marks: np.ndarray, delta: float) -> "Batch":
        return Batch(self, start, marks, delta)


def compiled_motion(
    game: Game, rule: Ftrl, eps: Fraction, perturbation: Perturbation | None, particles: int
) -> CompiledMotion:
    if sum(game.shape) > MAX_ACTIONS or len(game.shape) > MAX_PLAYERS:
        raise InputError(f"a simulation is limited to {MAX_PLAYERS} players with {MAX_ACTIONS} actions in all")
    layout, numbers, common = _tables(game, rule, eps, perturbation is not None, particles <= 4)
    if perturbation and eps * perturbation.beta > MAX_MOVE:
        raise InputError(f"eps times a perturbation is limited to {MAX_MOVE:.0e}")
    return CompiledMotion(layout, float(eps), numbers, common, perturbation)


@lru_cache(maxsize=16)
def _tables(game: Game, rule: Ftrl, eps: Fraction, varying: bool, few: bool) -> tuple[Layout, np.ndarray, np.ndarray]:
    from_sympy(rule.regulariser.h, {u: name("u")})  # refuses functions that a loop cannot evaluate
    layout = Layout(game.shape, rule, varying, few)
    whole, unit = whole_payoffs(game)
    if eps * max(Fraction(abs(whole).max(), unit), Fraction(1)) > MAX_MOVE:
        raise InputError(f"eps, and eps times a payoff, are limited to {MAX_MOVE:.0e}")

    def scaled(integers: Any) -> np.ndarray:
        """Rounded only after every subtraction."""
        return np.array(np.array(integers, dtype=object) * eps.numerator / (unit * eps.denominator), dtype=float)

    middles = [sorted(table.flat)[table.size // 2] for table in whole]
    centred = np.array([table - middle for table, middle in zip(whole, middles, strict=True)])
    extras = np.empty(0)
    if layout.monomials is not None:
        terms = multi_affine(game, eps)
        extras = np.array([float(terms.get(monomial, 0)) for monomial in layout.monomials])
    elif len(game.shape) == 1:
        extras = np.zeros(2 * game.shape)
        extras[np.tril_indices(len(extras), -1)] = scaled(gaps(whole[0].tolist()))
    numbers = np.concatenate([scaled(_by_link(layout, centred[None])[0]), extras.ravel()])
    return layout, numbers, np.repeat(scaled(middles), game.shape)


def _by_link(layout: Layout, payoffs: np.ndarray) -> np.ndarray:
    """Games, indexed by round, player and actions, in the order of the Layout."""
    tables = [payoffs[:, i] if i == j else np.moveaxis(payoffs[:, i], (i + 1, j + 1), (1, 2)) for i, j in layout.links]
    relative = [table - table[:, -1:] for table in tables]
    tables += relative + [table - table[:, :, -1:] for table in relative]
    return np.concatenate([table.reshape(len(payoffs), layout.link_size) for table in tables], axis=1)


def _numbers(motion: CompiledMotion, begin: int, end: int) -> np.ndarray:
    if motion.perturbation is None:
        return motion.numbers
    layout, changes = motion.layout, motion.perturbation.rounds(begin, end)
    rows = _by_link(layout, changes)
    if len(layout.shape) == 1:
        A = changes[:, 0]
        drop = np.diagonal(A, axis1=1, axis2=2)[:, :, None] - A
        rows = np.hstack([rows, np.tril(drop + drop.transpose(0, 2, 1)).reshape(len(A), layout.link_size)])
    return motion.numbers + motion.eps * rows


class Batch:
    """Starts on their way. `marks` are the rounds to record, from 0 up to the last."""

    def __init__(self, motion: CompiledMotion, start: np.ndarray, marks: np.ndarray, delta: float) -> None:
        self.motion, self.marks, self.delta = motion, marks, delta
        self.start = np.require(start, float, ["C", "A", "W"])
        self._moments = np.zeros((len(marks), MOMENTS, motion.layout.width))

    def legs(self, detailed: bool = False) -> Iterator[Leg]:
        """Run the rounds. A `detailed` run stops at every mark, and gives the strategies too."""
        motion, marks, width = self.motion, self.marks, self.motion.layout.width
        function, scratch_rows, carry_rows = compiled_loop(motion.layout)
        particles, steps = len(self.start), int(marks[-1])
        padded = -(-particles // width) * width
        each = motion.operations * padded
        # A call also loads and stores every particle, so it gets 16 rounds unless those take too long.
        longest = max(OPERATIONS_PER_CALL // each, min(4 * OPERATIONS_PER_CALL // each, 16), 1)
        if motion.perturbation:
            longest = min(longest, max(NUMBERS_PER_CALL // len(motion.numbers), 1))
        state, log_det = np.empty_like(self.start), np.empty(particles)
        strategies = np.empty_like(self.start[: particles * detailed])
        carry = np.empty(padded * carry_rows if detailed or steps > longest else 0)
        scratch, lane_numbers = aligned(scratch_rows * width), np.arange(width, dtype=float)
        series = sum(radius < motion.reach for radius, _ in SERIES)
        burst = BURST_ROUNDS if motion.reach * BURST_ROUNDS < BURST_REACH else int(BURST_REACH / motion.reach)
        begin = recorded = 0
        while recorded < len(marks):
            stop_if_cancelled()
            end = min(begin + longest, int(marks[recorded]) if detailed else steps)
            reached = int(np.searchsorted(marks, end, side="right"))
            arguments = Arguments(
                *(particles, begin, end, steps, self.delta, burst, series),
                start=self.start.ravel(),
                numbers=np.require(_numbers(motion, begin, end), float, ["C", "A", "W"]).ravel(),
                stride=len(motion.numbers),
                marks=np.append(marks[recorded:reached], end + 1).astype(np.int64),
                moments=self._moments[recorded:].ravel(),
                state=state.ravel(),
                log_det=log_det,
                wants_strategies=int(detailed),
                strategies=strategies.ravel(),
                carry=carry,
                scratch=scratch,
                lane_numbers=lane_numbers,
            )
            function(*arguments)
            if end == steps or (detailed and reached > recorded):
                if motion.common.any():
                    state += end * motion.common
                yield Leg(end, state, log_det, strategies)
            begin, recorded = end, reached

    def moments(self) -> Moments:
        """At each mark, once the legs are run."""
        width = self.motion.layout.width
        counts = np.bincount(np.arange(len(self.start)) % width)
        sums = self._moments[:, :, : len(counts)]
        total, inside, visits, squares = sums.sum(axis=2).T
        with np.errstate(invalid="ignore"):
            between = (sums[:, 0] / counts - total[:, None] / len(self.start)) ** 2 @ counts
        return Moments(len(self.start), total, inside, visits, squares + between)
