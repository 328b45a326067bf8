"""The procedure `general-sum`: the exact fate of OGDA on the game (x'Ay, x'By), one sample a start."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import repeat
from typing import Any

import numpy as np
from flint import arb, fmpq_mat

from verify.algebra.exact import Point, point, positive
from verify.algebra.precision import working_precision
from verify.dynamics import gradient_matrices as matrices
from verify.dynamics.gradient_outcome import OrbitFate, outcome
from verify.errors import InputError, command_name
from verify.games.game import Game
from verify.methods.experiments.procedure import Procedure, Samples, Trial
from verify.results import Result
from verify.simulation.gradient import matrices as payoffs
from verify.simulation.gradient.analysis import GradientRequest, analyse_bilinear
from verify.simulation.gradient.hypotheses import hypotheses
from verify.simulation.work import generator

#: The most rows plus columns, and the longest period that is looked for.
MAX_SIZE, MAX_PERIOD = 12, 24
#: The ratios of B to A along the modes of a random game.
MODES = (-9, -4, -2, -1, 1, 1, 2, 4)


class Orbits(Samples):
    """`starts` holds each sample's first point and the point before it."""

    OF_GAME = ("real", "diagonalisable", "columns_split", "rows_split", "mu_min", "mu_max")
    EXACT = ("eta", "to_equilibrium", "payoffs_grow", "period")
    game: Game

    def __init__(self, game: Game, eta: Fraction, starts: Sequence[tuple[Point, Point]]) -> None:
        if sum(game.shape) > MAX_SIZE:
            raise InputError(
                f"this experiment takes at most {MAX_SIZE} rows plus columns; {command_name('ogda')} takes more"
            )
        self.game, self.eta, self.starts, self.size = game, eta, starts, len(starts)
        self.A, self.B = matrices.exact_matrix(game.A), matrices.exact_matrix(game.B)
        self.J = matrices.field_matrix(self.A, self.B)
        conditions = {hypothesis.name: hypothesis.holds for hypothesis in hypotheses(self.A, self.B, eta)}
        self.real, self.diagonalisable = conditions["real"], conditions["diagonalisable"]
        self.columns_split, self.rows_split = conditions["columns"], conditions["rows"]
        spectrum = _real_spectrum(self.B.transpose() * self.A) if self.real else [None]
        self.mu_min, self.mu_max = spectrum[0], spectrum[-1]

    def case(self, sample: int) -> dict[str, Any]:
        start, previous = self.starts[sample]
        return {"A": self.game.A, "B": self.game.B, "eta": self.eta, "start": start, "previous": previous}

    def illustration(self, sample: int) -> Callable[[], Result]:
        start, previous = self.starts[sample]
        return partial(
            analyse_bilinear, self.game, GradientRequest(eta=self.eta, start=start, previous=previous, steps=60)
        )

    @cached_property
    def _fates(self) -> list[OrbitFate]:
        return [outcome(self.A, self.B, self.eta, sum(start, ()), sum(previous, ())) for start, previous in self.starts]

    @property
    def to_equilibrium(self) -> list[bool]:
        """Payoffs are linear in a player's own vector, so an equilibrium is a zero of the gradient field."""
        return [fate.limit is not None and not any((self.J * _column(fate.limit)).entries()) for fate in self._fates]

    @property
    def payoffs_grow(self) -> list[bool | None]:
        return [fate.payoffs_grow for fate in self._fates]

    @property
    def period(self) -> list[int]:
        M = matrices.transition_matrix(self.J, self.eta)
        states = (_column(sum((*start, *previous), ())) for start, previous in self.starts)
        return [next((k for k in range(1, MAX_PERIOD + 1) if M**k * state == state), 0) for state in states]


def _column(entries: Sequence[Fraction]) -> fmpq_mat:
    return matrices.exact_matrix([entry] for entry in entries)


def _real_spectrum(S: fmpq_mat) -> list[Fraction | arb]:
    """In increasing order. A rational eigenvalue is kept exact, so that a step on the edge of a range is decided."""
    roots: list[Any] = []
    with working_precision(matrices.BITS):
        for factor, _ in S.charpoly().factor()[1]:
            if factor.degree() == 1:
                roots.append(matrices.fraction(-factor[0] / factor[1]))
            else:
                roots += [ball.real for ball, _ in matrices.complex_roots(factor)]
    return sorted(roots, key=lambda root: matrices.fraction(root) if isinstance(root, arb) else root)


def _random_game(rng: np.random.Generator) -> Game:
    """Independent entries seldom give a real spectrum or a lower rank, so most games are built from their modes."""
    n, m = rng.choice([1, 2, 2, 3, 3], 2)
    if rng.random() < 0.3:
        return Game.bimatrix(*rng.integers(-2, 3, (2, n, m)).tolist())
    rank = max(1, min(n, m) - (rng.random() < 0.3))
    left, right = np.eye(n, rank, dtype=int), np.eye(rank, m, dtype=int)
    if rng.random() < 0.5:
        left, right = rng.integers(-1, 2, (n, rank)), rng.integers(-1, 2, (rank, m))
    return Game.bimatrix((left @ right).tolist(), (left * rng.choice(MODES, rank) @ right).tolist())


def _random_orbits(rng: np.random.Generator, game: Game) -> Orbits:
    """The step is on the scale of one eigenvalue, up to a little beyond where its mode becomes unstable."""
    A, B = np.array(game.A, dtype=object), np.array(game.B, dtype=object)
    mus = np.linalg.eigvals((B.T @ A).astype(float))
    scale = rng.choice(abs(mus[abs(mus) > 1e-9 * abs(mus).max()])) if mus.any() else 1
    eta = Fraction(f"{rng.triangular(0.02, 0.5, 0.8) / np.sqrt(scale):.2g}")
    reach = rng.choice([1, 20])
    z = [point(row, game.shape, "") for row in rng.integers(-reach, reach + 1, (5, sum(game.shape))).tolist()]
    # The fastest mode hides all others. Where its eigenvalue nu of J is whole, J - nu takes it out of a start.
    nu, (x, y) = round(np.sqrt(max(mus.real.max(), 0))), map(np.array, z[4])
    slower = tuple(A @ y - nu * x), tuple(B.T @ x - nu * y)
    return Orbits(game, eta, [(z[0], z[0]), (z[1], z[2]), (z[3], z[1]), (slower, slower)])


def run(seed: int, game: Any = None, kind: str | None = None) -> Trial:
    given = None
    if game is not None:
        A, B, _ = payoffs.matrices(game, kind)
        exact = [
            [list(map(matrices.fraction, row)) for row in M.tolist()] for M in (A.exact, B.exact if B else -A.exact)
        ]
        given = Game.from_payoffs(exact)

    def batches() -> Iterator[Orbits]:
        for rng in repeat(generator(seed)):
            yield _random_orbits(rng, given or _random_game(rng))

    games = f"the given {given.shape[0]}x{given.shape[1]} game" if given else "random games of up to 3x3"
    return Trial(f"OGDA on {games}, with random steps and starts", batches(), bool(given))


def stored(A: Any, B: Any, eta: Any, start: Any, previous: Any = None) -> Orbits:
    game = Game.bimatrix(A, B)
    first = point(start, game.shape, "the start")
    before = first if previous is None else point(previous, game.shape, "the previous point")
    return Orbits(game, positive(eta, "eta"), [(first, before)])


PROCEDURES = {"general-sum": Procedure(run, Orbits, stored)}
