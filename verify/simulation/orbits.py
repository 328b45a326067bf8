"""A game, an FTRL rule and a step, as the numbers of their compiled loop."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from verify.dynamics.closed_form import multi_affine
from verify.dynamics.ftrl import Ftrl
from verify.dynamics.injectivity import whole_payoffs
from verify.dynamics.symbols import u
from verify.errors import InputError
from verify.games.game import Game
from verify.games.measures import gaps
from verify.language.symbolic import from_sympy
from verify.language.tree import name
from verify.simulation.batches import Batch, Course
from verify.simulation.compiled.layout import SERIES, Layout, PayoffForm
from verify.simulation.compiled.loading import compiled_loop
from verify.simulation.compiled.profiles import by_link
from verify.simulation.general import GeneralBatch, GeneralMotion
from verify.simulation.perturbations import Perturbation

MAX_ACTIONS, MAX_PLAYERS = 500, 10
#: On eps times a payoff. No power of it in a determinant's closed form overflows.
MAX_MOVE = 10**30
#: numpy rounds each entry of J - I, while log det may be of second order. It needs that to be this share of the first.
LEAST_SECOND_ORDER = 1e-3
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
    #: What moves the starts in the loop's place, in a short run.
    in_numpy: GeneralMotion | None = None

    @property
    def relative(self) -> np.ndarray:
        """A row per link: eps times the payoffs, less those of the player's last action."""
        return self._tables[PayoffForm.RELATIVE]

    @property
    def _tables(self) -> np.ndarray:
        shape = (len(PayoffForm), len(self.layout.links), self.layout.link_size)
        return self.numbers[: np.prod(shape)].reshape(shape)

    @property
    def is_well_scaled(self) -> bool:
        """Whether plain floats keep nine digits of log det: the step is moderate, and the game far from trivial."""
        move = np.abs(self._tables[PayoffForm.PAYOFFS]).max() + np.abs(self.common).max()
        interaction = np.abs(self._tables[PayoffForm.INTERACTION]).max(axis=1).min()
        return bool(0 < move <= 1 and interaction**2 >= LEAST_SECOND_ORDER * move)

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
        if not self.in_numpy:
            compiled_loop(self.layout)

    def batch(self, start: np.ndarray, marks: np.ndarray, delta: float) -> Batch | GeneralBatch:
        if self.in_numpy:
            return self.in_numpy.batch(start, marks, delta)
        course = Course(
            self.layout,
            str(self.layout.rule),
            self.operations,
            self.numbers,
            self._perturbed if self.perturbation else None,
            self.common if self.common.any() else None,
            burst=BURST_ROUNDS if self.reach * BURST_ROUNDS < BURST_REACH else int(BURST_REACH / self.reach),
            series=sum(radius < self.reach for radius, _ in SERIES),
        )
        return Batch(course, start, marks, delta)

    def _perturbed(self, begin: int, end: int) -> np.ndarray:
        assert self.perturbation
        layout, changes = self.layout, self.perturbation.rounds(begin, end)
        rows = _in_each_form(layout, changes)
        if len(layout.shape) == 1:
            A = changes[:, 0]
            drop = np.diagonal(A, axis1=1, axis2=2)[:, :, None] - A
            rows = np.hstack([rows, np.tril(drop + drop.transpose(0, 2, 1)).reshape(len(A), layout.link_size)])
        return self.numbers + self.eps * rows


def compiled_motion(
    game: Game, rule: Ftrl, eps: Fraction, perturbation: Perturbation | None, few: bool
) -> CompiledMotion:
    if sum(game.shape) > MAX_ACTIONS or len(game.shape) > MAX_PLAYERS:
        raise InputError(f"a simulation is limited to {MAX_PLAYERS} players with {MAX_ACTIONS} actions in all")
    layout, numbers, common = _numbers(game, rule, eps, perturbation is not None, few)
    if perturbation and eps * perturbation.beta > MAX_MOVE:
        raise InputError(f"eps times a perturbation is limited to {MAX_MOVE:.0e}")
    return CompiledMotion(layout, float(eps), numbers, common, perturbation)


@lru_cache(maxsize=16)
def _numbers(game: Game, rule: Ftrl, eps: Fraction, varying: bool, few: bool) -> tuple[Layout, np.ndarray, np.ndarray]:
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
    numbers = np.concatenate([scaled(_in_each_form(layout, centred[None])[0]), extras.ravel()])
    return layout, numbers, np.repeat(scaled(middles), game.shape)


def _in_each_form(layout: Layout, payoffs: np.ndarray) -> np.ndarray:
    """Games, indexed by round, player and actions, in the order of the Layout."""
    tables = by_link(layout.shape, payoffs)
    relative = [table - table[:, -1:] for table in tables]
    tables += relative + [table - table[:, :, -1:] for table in relative]
    return np.concatenate([table.reshape(len(payoffs), layout.link_size) for table in tables], axis=1)
