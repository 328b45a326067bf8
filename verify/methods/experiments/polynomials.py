"""The procedures `polynomial-game` and `polynomial-rates`: a min-max problem g beside its auxiliary game (g, g_2)."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial, reduce
from typing import Any

import sympy
from flint import arb, fmpq_mat

from verify.algebra import exact
from verify.algebra.half_planes import placed_factors
from verify.dynamics.gradient import auxiliary_payoff
from verify.dynamics.gradient_matrices import BITS, exact_matrix, transition_matrix
from verify.errors import InputError, command_name
from verify.methods.experiments.procedure import Procedure, Samples, Trial
from verify.results import Result, as_text
from verify.simulation.gradient.analysis import GradientRequest, analyse_polynomial
from verify.simulation.gradient.polynomial import read
from verify.simulation.gradient.polynomial_arrays import as_polynomial
from verify.simulation.gradient.saddles import FieldZero
from verify.simulation.work import generator

#: The steps of a batch, the number of equal parts of their range, and the most variables whose rates are enclosed.
STEPS, PARTS, MAX_VARIABLES = 250, 10**6, 6


class Games(Samples):
    """The zero-sum game (g, -g) and the auxiliary game, at one point."""

    OF_GAME = ("as_printed", "saddle", "auxiliary_nash", "linear", "regular")

    def __init__(self, polynomial: Any, point: Any, auxiliary: Any) -> None:
        self.polynomial, self.printed = str(polynomial), auxiliary
        self.g, self.xs, self.ys = read(polynomial)
        self.g_2, self.variables = auxiliary_payoff(self.g, self.xs, self.ys), self.xs + self.ys
        self.point = exact.point(point, (len(self.xs), len(self.ys)), "the point")
        self.at = dict(zip(self.variables, map(sympy.Rational, sum(self.point, ())), strict=True))

    def case(self, sample: int) -> dict[str, Any]:
        return {"polynomial": self.polynomial, "point": self.point}

    def illustration(self, sample: int) -> Callable[[], Result]:
        return partial(analyse_polynomial, self.polynomial, GradientRequest())

    def _field(self, second: sympy.Expr) -> sympy.Matrix:
        return sympy.Matrix([self.g.diff(x) for x in self.xs] + [second.diff(y) for y in self.ys])

    @cached_property
    def jacobians(self) -> list[sympy.Matrix]:
        return [self._field(second).jacobian(self.variables) for second in (-self.g, self.g_2)]

    def _is_nash(self, second: sympy.Expr) -> bool | None:
        """A point is an equilibrium of (g, h) exactly when it is a saddle point of g(x, y*) - h(x*, y)."""
        own = self.g.xreplace({y: self.at[y] for y in self.ys}) - second.xreplace({x: self.at[x] for x in self.xs})
        field = self._field(second)
        if any(field.xreplace(self.at)):
            return False
        zero = FieldZero([as_polynomial(entry, self.variables) for entry in field], sum(self.point, ()))
        return zero.is_saddle(as_polynomial(own, self.variables), len(self.xs))

    @property
    def as_printed(self) -> bool | None:
        return None if self.printed is None else sympy.expand(read(self.printed)[0] - self.g_2) == 0

    @cached_property
    def saddle(self) -> bool | None:
        return self._is_nash(-self.g)

    @cached_property
    def auxiliary_nash(self) -> bool | None:
        return self._is_nash(self.g_2)

    @property
    def linear(self) -> bool:
        return not any(J.free_symbols for J in self.jacobians)

    @cached_property
    def slopes(self) -> list[fmpq_mat]:
        return [exact_matrix(J.xreplace(self.at).tolist()) for J in self.jacobians]

    @property
    def regular(self) -> bool:
        return all(J.det() != 0 for J in self.slopes)


class Rates(Samples):
    """The spectral radius of OGDA's linearisation at the point, in each game. One sample is one step."""

    OF_GAME = Games.OF_GAME
    EXACT = ("eta", "rate", "auxiliary_rate")

    def __init__(self, games: Games, steps: Sequence[Fraction]) -> None:
        self.games, self.eta, self.size = games, steps, len(steps)

    def __getattr__(self, name: str) -> Any:
        if name not in self.OF_GAME:
            raise AttributeError(name)
        return getattr(self.games, name)

    def case(self, sample: int) -> dict[str, Any]:
        return {**self.games.case(sample), "eta": self.eta[sample]}

    def illustration(self, sample: int) -> Callable[[], Result]:
        return partial(analyse_polynomial, self.games.polynomial, GradientRequest(eta=self.eta[sample]))

    def _radii(self, J: fmpq_mat) -> list[arb]:
        spectra = (placed_factors(transition_matrix(J, eta).charpoly(), BITS) for eta in self.eta)
        return [reduce(arb.max, (abs(root) for part in parts for root in part.roots)) for parts in spectra]

    @cached_property
    def rate(self) -> list[arb]:
        return self._radii(self.games.slopes[0])

    @cached_property
    def auxiliary_rate(self) -> list[arb]:
        return self._radii(self.games.slopes[1])


def _scope(games: Games) -> str:
    return f"g = {games.polynomial} at {as_text(games.point)}"


def run_game(seed: int, polynomial: Any, point: Any, auxiliary: Any = None) -> Trial:
    games = Games(polynomial, point, auxiliary)
    return Trial(_scope(games), [games], one_game=True, complete=True)


def run_rates(seed: int, polynomial: Any, point: Any, greatest_eta: Any, auxiliary: Any = None) -> Trial:
    games, top = Games(polynomial, point, auxiliary), exact.positive(greatest_eta, "greatest_eta")
    if len(games.variables) > MAX_VARIABLES:
        raise InputError(f"this experiment takes at most {MAX_VARIABLES} variables; {command_name('ogda')} takes more")

    def batches() -> Iterator[Rates]:
        for parts in (1 + generator(seed).permutation(PARTS)).reshape(-1, STEPS):
            # The first sample is the one that a report draws, so it lies in the middle of the range.
            ordered = sorted(parts.tolist(), key=lambda part: abs(2 * part - PARTS))
            yield Rates(games, [top * part / PARTS for part in ordered])

    return Trial(f"OGDA on {_scope(games)}, with random steps up to {top}", batches(), one_game=True)


PROCEDURES = {"polynomial-game": Procedure(run_game, Games), "polynomial-rates": Procedure(run_rates, Rates)}
