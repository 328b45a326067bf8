"""Exact answers about a general-sum bilinear game: the fate of one start, and of all."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import acb, acb_mat, acb_poly, fmpq_mat, fmpq_poly

from verify.algebra.half_planes import NEUTRAL, STABLE, placed_factors
from verify.algebra.precision import working_precision
from verify.dynamics.gradient_matrices import (
    BITS,
    exact_matrix,
    field_matrix,
    fraction,
    transition_matrix,
)

CONVERGES, PAYOFFS_GROW, BOUNDED, UNBOUNDED = "converges", "payoffs-to-infinity", "oscillates", "diverges"


@dataclass(frozen=True)
class OrbitFate:
    """What one orbit does.

    `rate` is the greatest modulus among the modes that the start excites, the limit aside. `payoffs_grow` says whether
    both payoffs tend to +infinity, and is None when the leading modes do not settle it.
    """

    kind: str
    rate: float
    payoffs_grow: bool | None
    limit: tuple[Fraction, ...] | None = None


def outcome(
    A: fmpq_mat,
    B: fmpq_mat,
    eta: Fraction,
    start: Sequence[Fraction],
    previous: Sequence[Fraction],
    method: str = "ogda",
) -> OrbitFate:
    """The fate of the orbit from z_0 = start and z_{-1} = previous, read off the least recurrence that it satisfies."""
    M = transition_matrix(field_matrix(A, B), eta, method)
    states = [exact_matrix([entry] for entry in (*start, *previous))]
    whole = M.minpoly()
    for _ in range(whole.degree()):
        states.append(M * states[-1])
    orbit = fmpq_mat([state.entries() for state in states])

    def applied(P: fmpq_poly) -> list:
        """P(M) times the first state."""
        return (fmpq_mat([[P[k] for k in range(len(states))]]) * orbit).entries()

    least = whole
    for factor, times in whole.factor()[1]:
        for _ in range(times):
            least = least if any(applied(least // factor)) else least // factor
    moving = least // fmpq_poly([-1, 1]) if least(1) == 0 else least
    factors = placed_factors(moving, BITS)
    roots = [root for factor in factors for root in factor.roots]
    rate = max((float(abs(root)) for root in roots), default=0.0)
    if all(factor.verdict == STABLE for factor in factors):
        return OrbitFate(CONVERGES, rate, False, tuple(fraction(c / moving(1)) for c in applied(moving)[: len(start)]))
    if moving(1) != 0 and all(
        verdict == STABLE or (verdict == NEUTRAL and times == 1) for _, times, verdict in factors
    ):
        return OrbitFate(BOUNDED, rate, False)
    grow = False if A == -B or not A.rank() or not B.rank() else _payoffs_grow(A, B, least, roots, orbit)
    return OrbitFate(PAYOFFS_GROW if grow else UNBOUNDED, rate, grow)


def _payoffs_grow(A: fmpq_mat, B: fmpq_mat, least: fmpq_poly, roots: list[acb], orbit: fmpq_mat) -> bool | None:
    """Decide from the leading term of an unbounded orbit, when one root or conjugate pair outgrows the rest."""
    with working_precision(BITS):
        upper = [root for root in roots if not root.imag < 0]
        l = max(upper, key=lambda root: abs(root).mid())
        if not (l.abs_lower() > 1 and all(root is l or abs(root) < abs(l) for root in upper)):
            return None
        if l.imag.is_zero():
            # The term is l^t (x, y) with Ay = nu x and B'x = nu y, so the payoffs go as nu |x|^2 and nu |y|^2. Here
            # eta nu is l (l - 1) / (2l - 1) for OGDA and l - 1 for GDA, and both have the sign of l.
            return bool(l.real > 0)
        quotient = acb_poly(least) // acb_poly([-l, 1])
        weights = quotient.coeffs() + [acb(0)] * (orbit.nrows() - len(quotient.coeffs()))
        z = (acb_mat([weights]) * acb_mat(orbit)).entries()
        x, y = acb_mat([z[: A.nrows()]]), acb_mat([[entry] for entry in z[A.nrows() : A.nrows() + A.ncols()]])
        # Each payoff goes as |l|^2t (mean + swing cos(2t arg l + phase)). Unless l^2 is real, the cosine is at most
        # -1/2 infinitely often.
        parts = [((x.conjugate() * acb_mat(U) * y)[0, 0].real, abs((x * acb_mat(U) * y)[0, 0])) for U in (A, B)]
        if all(mean > swing for mean, swing in parts):
            return True
        turning = not l.real.contains(0) and not l.imag.contains(0)
        return False if any(mean < swing / 2 if turning else mean < 0 for mean, swing in parts) else None


def converges_from_every_start(J: fmpq_mat, eta: Fraction, method: str = "ogda") -> bool:
    least = transition_matrix(J, eta, method).minpoly()
    moving = least // fmpq_poly([-1, 1]) if least(1) == 0 else least
    return all(factor.verdict == STABLE for factor in placed_factors(moving, BITS))
