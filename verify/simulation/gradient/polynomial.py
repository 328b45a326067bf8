"""A polynomial min-max problem beside its auxiliary general-sum game (Renault, "Equilibria of Games with Algorithms").

The runs are floats. Whether a point is stationary for both games, or a saddle point, is decided exactly.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from flint import fmpq_mat, fmpq_mpoly
from numpy.typing import NDArray

from verify.algebra.exact import rational
from verify.algebra.rationals import to_fmpq
from verify.dynamics import modes
from verify.dynamics.gradient import auxiliary_payoff
from verify.dynamics.gradient_matrices import nonzero_eigenvalues
from verify.errors import InputError, excerpt
from verify.language.parser import parse
from verify.language.symbolic import to_sympy
from verify.results import Progress
from verify.simulation.gradient.matrices import RANGE
from verify.simulation.gradient.polynomial_arrays import as_polynomial, in_floats, slopes
from verify.simulation.gradient.result import Gradient, Settings, Stationary
from verify.simulation.gradient.runs import best_step, default_steps, measure, orbit
from verify.simulation.gradient.saddles import FieldZero

MAX_TERMS = 500
MAX_VARIABLES = 40
#: Points this close, relative to their size, are the same point.
NEAR = 1e-7
#: A smaller slope counts as 0, since its reciprocal would come too near the end of the floats.
FLAT = 1e-280
#: The steps of the first run, which looks for the stationary point.
SEARCH_STEPS = 2000

Variables = tuple[sympy.Symbol, ...]


def read(source: Any) -> tuple[sympy.Expr, Variables, Variables]:
    """g and its variables: x or x1, x2, ... maximise, and y or y1, y2, ... minimise."""
    text = str(source)
    names = sorted({part.name for part in parse(text).walk() if part.op == "name"}, key=lambda n: (len(n), n))
    symbols = {name: sympy.Symbol(name) for name in names if re.fullmatch(r"[xy]_?[0-9]*", name)}
    xs, ys = (tuple(symbol for name, symbol in symbols.items() if name[0] == side) for side in "xy")
    if len(symbols) < len(names) or not xs or not ys or len(symbols) > MAX_VARIABLES:
        raise InputError(
            f"{excerpt(text)} must be in x and y, or in x1, x2, ... and y1, y2, ..., {MAX_VARIABLES} variables at most"
        )
    g = to_sympy(text, symbols)
    if _size(g, text)[0] > MAX_TERMS:
        raise InputError(f"{excerpt(text)} may expand to more than {MAX_TERMS} terms")
    g = sympy.expand(g)
    if not all(1 / RANGE <= abs(c) <= RANGE for c in sympy.Poly(g, *xs, *ys).coeffs()):
        raise InputError(f"{excerpt(text)} needs coefficients between {1 / RANGE:g} and {RANGE:g} in size")
    return g, xs, ys


def _size(expr: sympy.Expr, text: str) -> tuple[int, int]:
    """Bounds on the number of terms and the degree, without expanding."""
    if expr.is_Rational or expr.is_Symbol:
        return 1, int(expr.is_Symbol)
    if expr.is_Add or expr.is_Mul:
        counts, degrees = zip(*(_size(arg, text) for arg in expr.args), strict=True)
        terms, degree = (sum(counts), max(degrees)) if expr.is_Add else (math.prod(counts), sum(degrees))
    elif expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        (terms, degree), power = _size(expr.base, text), int(expr.exp)
        terms, degree = math.comb(terms + power - 1, power), degree * power
    else:
        raise InputError(f"{excerpt(text)} is not a polynomial with rational coefficients")
    return min(terms, math.comb(len(expr.free_symbols) + degree, degree)), degree


@dataclass(frozen=True)
class _Dynamics:
    """Each player's gradient of their own payoff."""

    field: list[fmpq_mpoly]

    @cached_property
    def jacobian(self) -> list[list[fmpq_mpoly]]:
        return list(map(slopes, self.field))

    @cached_property
    def gradient(self) -> Callable[[NDArray], NDArray]:
        return in_floats(self.field)

    @cached_property
    def slope(self) -> Callable[[NDArray], NDArray]:
        entries = in_floats([entry for row in self.jacobian for entry in row])

        def matrix(z: NDArray) -> NDArray:
            J = entries(z).reshape(len(z), len(z))
            return np.where(abs(J) < FLAT, 0.0, J)

        return matrix

    def newton(self, z: NDArray) -> NDArray | None:
        with np.errstate(all="ignore"):
            for _ in range(1000):
                slope, value = self.slope(z), self.gradient(z)
                if not (np.isfinite(slope).all() and np.isfinite(value).all()):
                    return None
                change = np.linalg.lstsq(slope, value)[0]
                if abs(change).max() <= 1e-14 * max(1, abs(z).max()):
                    return z - change if abs(value).max() <= NEAR * max(1, abs(slope).max() * abs(z).max()) else None
                z = z - change
        return None

    def rests_at(self, point: tuple[Fraction, ...]) -> bool:
        return not any(entry(*map(to_fmpq, point)) for entry in self.field)

    def stationary(self, guesses: list[NDArray]) -> tuple[Any, ...] | None:
        """The first stationary point that Newton's method reaches from a guess, in Fractions if it is rational."""
        z = next((found for found in map(self.newton, guesses) if found is not None), None)
        if z is None:
            return None
        for denominator in (10**3, 10**6, 10**12):
            guess = tuple(Fraction(c).limit_denominator(denominator) for c in z)
            if _same(guess, z) and self.rests_at(guess):
                return guess
        return tuple(z.tolist())

    def eigenvalues(self, point: tuple[Any, ...]) -> NDArray:
        """Those of the Jacobian. A zero is left out only for a linear field, where it means a line of equilibria."""
        is_linear = all(entry.total_degree() <= 1 for entry in self.field)
        if not isinstance(point[0], Fraction) and not is_linear:
            return np.linalg.eigvals(self.slope(np.array(point))).astype(complex)
        at = [to_fmpq(Fraction(c)) for c in point]
        J = fmpq_mat([[entry(*at) for entry in row] for row in self.jacobian])
        balls = nonzero_eigenvalues(J)
        harmless = is_linear and J.rank() == len(balls)
        return np.array([complex(ball) for ball in balls] + [0j] * (len(balls) < len(point) and not harmless))


def _same(a: Any, b: Any) -> bool:
    a, b = np.array(a, dtype=float), np.array(b, dtype=float)
    return bool(abs(a - b).max() <= NEAR * max(1, abs(a).max()))


def compare(g: sympy.Expr, xs: Variables, ys: Variables, settings: Settings, progress: Progress | None) -> Gradient:
    """Run the zero-sum game (g, -g) and the auxiliary game (g, g_2) from the same start."""
    g_2, n = auxiliary_payoff(g, xs, ys), len(xs)
    own_payoff = as_polynomial(g, xs + ys)
    plain, auxiliary = (
        _Dynamics(slopes(own_payoff)[:n] + slopes(second)[n:]) for second in (-own_payoff, as_polynomial(g_2, xs + ys))
    )
    start, previous = (np.array(sum(z or (), ()), dtype=float) for z in (settings.start, settings.previous))

    def study(own: _Dynamics, other: _Dynamics, payoff: sympy.Expr, guesses: list[NDArray]) -> Gradient:
        def run(eta: Fraction, steps: int) -> tuple[NDArray, NDArray]:
            return orbit(own.gradient, start, previous, eta, steps, settings.method)

        if progress:
            progress(f"Studying the {'zero-sum' if own is plain else 'auxiliary'} game", int(own is auxiliary), 2)
        point, eta = own.stationary(guesses), settings.eta
        if eta is None:
            best = best_step(own.eigenvalues(point), settings.method)[0] if point else None
            eta = rational(best or f"{1 / (4 * (np.linalg.norm(own.slope(start), 2) or 1)):.2g}")
        # If the run settles, the point that matters is the one where it does.
        times, points = run(eta, SEARCH_STEPS)
        if (
            times[-1] == SEARCH_STEPS
            and np.linalg.norm(points[-1] - points[-2]) < np.linalg.norm(points[1] - start) / 100
        ):
            point = own.stationary([points[-1]]) or point
        result = settings.result("polynomial", eta, payoff=payoff)
        if point is None:
            return replace(result, run=measure(*run(eta, settings.steps or 1000), 0 * start))
        nus, exact = own.eigenvalues(point), FieldZero(own.field, point)
        rate = float(modes.radius(settings.method, nus, float(eta)))
        best_eta, best_rate = best_step(nus, settings.method)
        steps = default_steps(rate) if settings.steps is None else settings.steps
        return replace(
            result,
            rate=rate,
            best_eta=best_eta,
            best_rate=best_rate,
            max_eta=(modes.greatest_step(settings.method, nus) or None) if best_eta else None,
            stationary=Stationary(
                (point[:n], point[n:]), exact.is_zero_of(other.field), exact.is_saddle(own_payoff, n)
            ),
            run=measure(*run(eta, steps), np.array(point, dtype=float)),
        )

    first = study(plain, auxiliary, g, [start, 0 * start])
    known = (
        [np.array(sum(first.stationary.point, ()), dtype=float)] if first.stationary and first.stationary.shared else []
    )
    second = study(auxiliary, plain, g_2, [*known, start, 0 * start])
    shared = [result.stationary.shared if result.stationary else None for result in (first, second)]
    kept = False if False in shared else True if all(shared) else None
    first, second = (replace(result, limit=_solution(result)) for result in (first, second))
    return replace(first, auxiliary=second, equilibrium_kept=kept, notes=_notes(first, second, kept))


def _solution(result: Gradient) -> Any:
    """The stationary point, only if the run reached it and it is a saddle point of g."""
    if (
        result.stationary
        and result.stationary.saddle
        and result.run
        and _same(sum(result.stationary.point, ()), result.run.end)
    ):
        return result.stationary.point
    return None


def _notes(first: Gradient, second: Gradient, kept: bool | None) -> tuple[str, ...]:
    if not first.stationary or not second.stationary:
        game = "auxiliary" if first.stationary else "zero-sum"
        return (f"No stationary point of the {game} game was found; its distance is from the origin.",)
    notes = ["Rates are those of the linearisation at each stationary point."]
    if second.stationary.shared is False:
        notes.append(
            "The auxiliary game moves the equilibrium: its stationary point does not solve the min-max problem."
        )
    elif kept is False:
        notes.append("The zero-sum run's stationary point is not stationary in the auxiliary game.")
    elif kept is None:
        notes.append("A stationary point could not be checked exactly, so the auxiliary run's is not known to solve g.")
    elif not _same(sum(first.stationary.point, ()), sum(second.stationary.point, ())):
        notes.append("The two runs have different stationary points, so their rates do not compare.")
    elif kept and first.rate is not None and second.rate is not None and min(first.rate, second.rate) < 1:
        relation = (
            "as fast as"
            if math.isclose(first.rate, second.rate)
            else "faster than"
            if second.rate < first.rate
            else "slower than"
        )
        notes.append(
            "The auxiliary run does not contract."
            if second.rate >= 1
            else f"The auxiliary run is {relation} the zero-sum run."
        )
    return tuple(notes)
