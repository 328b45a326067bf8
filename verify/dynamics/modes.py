"""The spectrum of a gradient method, one mode at a time: an accelerator of `stability` for games of any size.

It needs a rule on free vectors whose move is linear in the gradient, with weights that are the same for every action.
The characteristic polynomial then has one factor for each eigenvalue nu of the gradient's Jacobian. In a zero-sum game
those are +-i times the singular values of A, so a mode is known by s = eta^2 mu, for an eigenvalue mu of A'A.
"""

from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from flint import acb, arb, fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from numpy.typing import NDArray

from verify.algebra.crossings import first_crossing
from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.dynamics.linear_moves import weights

#: A double root keeps half of these.
BITS = 160
_ROOT, _STEP = fmpq_mpoly_ctx.get(("x", 2)).gens()


def factor(method: str, root: Any, m: Any) -> Any:
    """Zero just when root^t times an eigenvector follows the method, for m = eta nu. It takes any kind of numbers."""
    now, before = weights(method)
    return root * root - root - m * (now * root + before)


def pair_factor(method: str, root: Any, total: Any, product: Any) -> Any:
    """The product of the factors of two modes, from the sum and the product of their m."""
    still = factor(method, root, 0)
    slope = factor(method, root, 1) - still
    return still * still + total * still * slope + product * slope * slope


def _roots(method: str, m: Any, sqrt: Any) -> tuple[Any, Any]:
    constant = factor(method, 0, m)
    centre = (factor(method, -1, m) - factor(method, 1, m)) / 4
    offset = sqrt(centre * centre - constant)
    return centre + offset, centre - offset


def radius(method: str, eigenvalues: NDArray, eta: NDArray | float) -> NDArray:
    """The spectral radius of these modes in floats, at each step."""
    first, second = _roots(method, np.multiply.outer(eta, np.asarray(eigenvalues, dtype=complex)), np.sqrt)
    return np.maximum(abs(first), abs(second)).max(axis=-1, initial=0.0)


def zero_sum_radius(method: str, *modes: Fraction) -> float:
    """That of the modes with these s, to the last digit of a float even where two roots meet."""
    roots: list[acb] = []
    with working_precision(BITS):
        for s in modes:
            # A ball across the negative axis would have both square roots in it.
            roots += _roots(method, acb(0, arb(to_fmpq(s)).sqrt()), lambda square: square.mid().sqrt())
        return max(float(abs(root)) for root in roots)


def _limit(polynomial: fmpq_mpoly) -> fmpq | arb:
    with working_precision(BITS):
        limit = first_crossing(polynomial)
    assert limit is not None  # a root of an explicit method grows with the step
    return limit


@cache
def zero_sum_limit(method: str) -> Fraction:
    """A mode of a zero-sum game contracts just while its s is below this."""
    limit = _limit(pair_factor(method, _ROOT, 0, _STEP))
    assert isinstance(limit, fmpq)
    return to_fraction(limit)


def greatest_step(method: str, eigenvalues: NDArray) -> float:
    """The step up to which all these modes contract, or 0. There is at least one, and none is 0."""
    steps = []
    for nu in {complex(nu.real, abs(nu.imag)) for nu in eigenvalues}:
        real, imaginary = (to_fmpq(Fraction(part / abs(nu))) for part in (nu.real, nu.imag))
        polynomial = pair_factor(method, _ROOT, 2 * real * _STEP, (real**2 + imaginary**2) * _STEP**2)
        steps.append(float(_limit(polynomial)) / abs(nu))
    return min(steps)
