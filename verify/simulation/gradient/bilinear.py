"""Gradient methods on the unconstrained game (x'Ay, x'By)."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.algebra.exact import rational
from verify.dynamics import best_steps, modes
from verify.errors import InputError
from verify.simulation.gradient.matrices import DELICATE, EXACT_SIZE, PayoffMatrix
from verify.simulation.gradient.result import Gradient, Settings
from verify.simulation.gradient.runs import best_step, default_steps, measure, orbit

#: Up to this many rows plus columns an orbit is analysed exactly even where a theorem already gives its limit.
QUICK_SIZE = 24


def zero_sum(A: PayoffMatrix, settings: Settings) -> Gradient:
    """Theorem 1 of the slides: everything follows from the extreme singular values."""
    spectrum, optimistic = A.spectrum, settings.method == "ogda"
    if not spectrum.rank:
        result = settings.result("zero-sum", settings.eta or Fraction(1), rate=0.0, converges=True, rank=0)
        return _from_start(result, A, None, settings, _projection(A, settings))
    best_eta, limit = best_steps.best_eta(spectrum.mu_min, spectrum.mu_max), modes.zero_sum_limit(settings.method)
    eta = settings.eta or rational(best_eta)
    # OGDA's rate has an infinite slope at eta^2 mu = 1/4, where two roots meet.
    s_min, s_max = eta**2 * spectrum.mu_min, eta**2 * spectrum.mu_max
    if settings.eta and A.decidable and min(abs(4 * s_min - 1), abs(4 * s_max - 1)) < DELICATE:
        spectrum = A.exact_spectrum
    mu_min, mu_max = spectrum.mu_min, spectrum.mu_max
    result = settings.result(
        "zero-sum",
        eta,
        rate=_worst_rate(settings.method, eta, mu_min, mu_max),
        converges=_below_limit(A, eta, limit) if settings.eta else limit > 0,
        rank=spectrum.rank,
        mu_min=float(mu_min),
        mu_max=float(mu_max),
        notes=_rank_notes(A),
    )
    if optimistic:
        best_rate = best_steps.best_rate(mu_min / mu_max)
        result = replace(
            result,
            rate=result.rate if settings.eta else best_rate,
            best_eta=best_eta,
            best_rate=best_rate,
            max_eta=1 / math.sqrt(mu_max / limit),
            beta=float(best_steps.beta(mu_min / mu_max)),
        )
        if not settings.eta and A.decidable and s_max / limit > 1 - 1e-12:
            # The best step is within rounding of the threshold; stay on its near side.
            result = replace(result, eta=float(eta) * (1 - 1e-14))
    return _from_start(result, A, None, settings, _projection(A, settings))


def _rank_notes(A: PayoffMatrix) -> tuple[str, ...]:
    spectrum = A.spectrum
    if spectrum.cutoff is not None:
        return (f"The rank is numerical: singular values below {spectrum.cutoff:.2g} count as 0.",)
    if spectrum.mu_min < spectrum.mu_max / 10**15:
        return ("A is very close to a matrix of lower rank, so its slowest mode has a rate within rounding of 1.",)
    return ()


def _worst_rate(method: str, eta: Fraction, mu_min: Fraction, mu_max: Fraction) -> float:
    """Over all starts. A mode's rate at most falls and then rises with mu, so only the extreme modes matter."""
    return modes.zero_sum_radius(method, eta**2 * mu_min, eta**2 * mu_max)


def _below_limit(A: PayoffMatrix, eta: Fraction, limit: Fraction) -> bool | None:
    """Whether eta^2 mu_max is; None if floats cannot tell and the matrix is too large for exact arithmetic."""
    margin = limit / (eta**2 * A.spectrum.mu_max) - 1
    if abs(margin) > 1e-12:
        return margin > 0
    if not A.small:
        return None
    from verify.dynamics.gradient_matrices import roots_below, smaller_product

    return roots_below(smaller_product(A.exact, A.exact).charpoly(), limit / eta**2)


def _projection(A: PayoffMatrix, settings: Settings) -> Any:
    """The equilibrium nearest the start: x on Ker A' and y on Ker A."""
    if settings.start is None:
        return None
    if A.decidable:
        from verify.dynamics.gradient_matrices import null_space_projection

        return null_space_projection(A.exact.transpose(), settings.start[0]) + null_space_projection(
            A.exact, settings.start[1]
        )
    if A.spectrum.rank == max(A.shape):
        return (0.0,) * sum(A.shape)
    x, y = (np.array(part, dtype=float) for part in settings.start)
    return (*(x - A.floats @ (A.pseudo_inverse @ x)).tolist(), *(y - A.pseudo_inverse @ (A.floats @ y)).tolist())


def accelerated(A: PayoffMatrix, settings: Settings) -> Gradient:
    """Theorem 3 of the slides: B = -(A^+)' makes every non-zero eigenvalue of B'A equal to -1."""
    baseline = zero_sum(A, replace(settings, eta=None))
    if not A.spectrum.rank:
        return baseline
    one, eta, limit = Fraction(1), settings.eta or Fraction(1, 2), modes.zero_sum_limit(settings.method)
    result = settings.result(
        "accelerated", eta, rate=modes.zero_sum_radius(settings.method, eta**2), converges=eta**2 < limit,
        rank=A.spectrum.rank,
        best_eta=best_steps.best_eta(one, one), best_rate=best_steps.best_rate(one),
        max_eta=1 / math.sqrt(1 / limit), baseline=baseline,
        notes=(*_rank_notes(A), "The gain is in iterations: computing A^+ already gives the limit."),
    )  # fmt: skip
    if settings.start is None:
        return result
    if A.decidable and (not result.converges or sum(A.shape) <= QUICK_SIZE):
        from verify.dynamics.gradient_matrices import fraction, pseudo_inverse

        B = PayoffMatrix([list(map(fraction, row)) for row in (-pseudo_inverse(A.exact)).transpose().tolist()])
    else:
        B = PayoffMatrix(-A.pseudo_inverse.T)
    return _from_start(result, A, B, settings, _projection(A, settings))


def general_sum(A: PayoffMatrix, B: PayoffMatrix, settings: Settings) -> Gradient:
    from verify.dynamics.gradient_matrices import field_matrix, fraction, nonzero_eigenvalues, smaller_product
    from verify.dynamics.gradient_outcome import converges_from_every_start
    from verify.simulation.gradient.hypotheses import hypotheses

    method, optimistic = settings.method, settings.method == "ogda"
    opposed: list[Fraction] = []  # the -mu, when all are positive: each mode then moves as in a zero-sum game
    if A.small:
        balls = nonzero_eigenvalues(smaller_product(A.exact, B.exact))
        mus = np.array([complex(ball) for ball in balls])
        if optimistic and all(ball.imag.is_zero() and ball.real < 0 for ball in balls):
            opposed = sorted(-fraction(ball.real) for ball in balls)
        J = field_matrix(A.exact, B.exact)
        drifts = J.rank() > (J * J).rank()  # a Jordan block at 0 makes some orbits grow like a power of t
    else:
        mus, drifts = np.linalg.eigvals(B.floats.T @ A.floats).astype(complex), False
        mus = mus[abs(mus) > max(A.shape) * np.finfo(float).eps * abs(mus).max()]
    nus = np.concatenate([np.sqrt(mus), -np.sqrt(mus)])
    best_eta, best_rate = (None, None) if drifts else best_step(nus, method)
    if opposed and not drifts:
        best_eta, best_rate = (
            best_steps.best_eta(opposed[0], opposed[-1]),
            best_steps.best_rate(opposed[0] / opposed[-1]),
        )
    radius = float(abs(nus).max(initial=0)) or 1.0
    eta = settings.eta or rational(best_eta or f"{1 / (4 * radius):.2g}")
    rate = (
        _worst_rate(method, eta, opposed[0], opposed[-1]) if opposed else float(modes.radius(method, nus, float(eta)))
    )
    result = settings.result("general-sum", eta, rate=max(rate, float(drifts)), best_eta=best_eta, best_rate=best_rate)
    if not A.small:
        note = f"Beyond {EXACT_SIZE} rows plus columns the rates are floats and nothing is decided exactly."
        return _from_start(replace(result, notes=(note,)), A, B, settings)
    converges = not drifts and (converges_from_every_start(J, eta, method) if abs(rate - 1) < DELICATE else rate < 1)
    result = replace(result, converges=converges, hypotheses=hypotheses(A.exact, B.exact, eta) if optimistic else ())
    return _from_start(result, A, B, settings)


def _from_start(
    result: Gradient, A: PayoffMatrix, B: PayoffMatrix | None, settings: Settings, nearest: Any = None
) -> Gradient:
    """Add the fate of the start and a measured run. `nearest` is the limit that a theorem gives to convergent runs."""
    n = A.shape[0]
    if settings.start is None or settings.previous is None:
        unique = result.converges and result.rank == max(A.shape)
        return replace(result, limit=((0,) * n, (0,) * n)) if unique else result
    start, previous = sum(settings.start, ()), sum(settings.previous, ())
    eta = settings.eta or rational(result.eta)
    limit, kind, grow, start_rate = None, None, None, None
    if nearest is not None and result.converges:
        limit, kind, grow = nearest, "converges", False
    if A.decidable if nearest is not None else A.small:
        from verify.dynamics.gradient_outcome import outcome

        if limit is None or sum(A.shape) <= QUICK_SIZE:
            for matrix in filter(None, (A, B)):
                matrix.require_no_tiny_payoff()
            fate = outcome(A.exact, -A.exact if B is None else B.exact, eta, start, previous, settings.method)
            limit, kind, grow, start_rate = fate.limit, fate.kind, fate.payoffs_grow, fate.rate

    Bt = -A.floats.T if B is None else B.floats.T

    def gradient(z: NDArray) -> NDArray:
        return np.concatenate([A.floats @ z[n:], Bt @ z[:n]])

    steps = default_steps(start_rate or result.rate) if settings.steps is None else settings.steps
    z, before = np.array(start, dtype=float), np.array(previous, dtype=float)
    try:
        reference = np.array(limit or nearest or 0 * z, dtype=float)
    except OverflowError:
        raise InputError("the limit is too large for floats") from None
    run = measure(*orbit(gradient, z, before, eta, steps, settings.method, linear=True), reference)
    return replace(
        result,
        limit=None if limit is None else (limit[:n], limit[n:]),
        outcome=kind,
        payoffs_grow=grow,
        start_rate=start_rate,
        run=run,
    )
