"""The ranges of steps on which a fixed point is stable, neutral or unstable, exactly.

The verdict can change only where an eigenvalue meets the unit circle or leaves it, or a formula of the rule changes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any, NamedTuple

import sympy
from flint import arb, arb_poly, fmpq, fmpq_mpoly, fmpq_poly

from verify.algebra import crossings
from verify.algebra.crossings import COMPLEX_PAIR, GUARD, LAM, STEP, THROUGH_ONE, factors_in_lambda, in_one_variable
from verify.algebra.half_planes import NEUTRAL, STABLE, UNDECIDED, UNSTABLE, verdict_of_factor, worst
from verify.dynamics.local import spectra
from verify.dynamics.local.formulas import ball
from verify.dynamics.symbols import eps
from verify.methods.stability.polynomials import Ring, is_rational, real_roots
from verify.methods.stability.records import NO_VALUE, Number, VerdictRange, number

#: For an irreducible factor of the characteristic polynomial: its degree in lambda times its degree in eps.
MAX_DEGREES = 200


@dataclass
class _Critical:
    value: arb
    exact: Any
    reasons: set[str] = field(default_factory=set)


class Spectrum(NamedTuple):
    """The roots of irreducible factors, and the eigenvalues exp(exponent) for exponents that are rational in eps."""

    ring: Ring
    factors: list[fmpq_mpoly]
    exponents: list[Any]


def _positive_roots(irreducible: fmpq_poly) -> list[_Critical]:
    """With their formulas, where those are short."""
    roots = crossings.positive_roots(irreducible)
    if not roots or irreducible.degree() > 2:
        return [_Critical(root, None) for root in roots]
    coefficients = [sympy.Rational(int(c.p), int(c.q)) for c in irreducible.coeffs()[::-1]]
    formulas = sympy.Poly(coefficients, eps).real_roots()
    return [_Critical(ball(root), root if not root.has(sympy.CRootOf) else None) for root in formulas if root > 0]


def _roots(ring: Ring, irreducible: fmpq_mpoly) -> list[_Critical] | None:
    """The positive ones. None if they were not isolated."""
    if is_rational(irreducible):
        return _positive_roots(in_one_variable(irreducible, STEP))
    roots = real_roots(ring.enclosed(irreducible, STEP))
    return None if roots is None else [_Critical(root, None) for root in roots if not root < 0]


def _critical_steps(ring: Ring, conditions: Iterable[tuple[fmpq_mpoly, str]]) -> list[_Critical] | None:
    roots: dict[str, list[_Critical]] = {}
    for polynomial, reason in conditions:
        for factor, _ in polynomial.factor()[1]:
            if str(factor) not in roots:
                if (found := _roots(ring, factor)) is None:
                    return None
                roots[str(factor)] = found
            for root in roots[str(factor)]:
                root.reasons.add(reason)
    steps = sorted(chain(*roots.values()), key=lambda root: root.value.lower())
    for first, second in pairwise(steps):
        if not first.value < second.value:  # either may come first, and nothing is said beyond them
            first.exact, first.reasons = None, first.reasons | second.reasons
    return steps


def _verdict_at(step: fmpq, spectrum: Spectrum) -> str:
    at = sympy.Rational(int(step.p), int(step.q))
    verdicts = [spectra.of_exponent(exponent.subs(eps, at), True).verdict for exponent in spectrum.exponents]
    for factor in spectrum.factors:
        for part, _ in factors_in_lambda(factor.subs({STEP: step})):
            if is_rational(part):
                verdicts.append(verdict_of_factor(in_one_variable(part, LAM), True))
            else:
                verdicts.append(spectrum.ring.extent(part, True).verdict)
    return worst(verdicts)


def _is_unstable_at(step: arb, spectrum: Spectrum) -> bool:
    if any(ball(exponent, {eps: step}) > 0 for exponent in spectrum.exponents):
        return True
    polynomials = (arb_poly(spectrum.ring.enclosed(factor, LAM, step)) for factor in spectrum.factors)
    return any(spectra.root_radius(polynomial) > 1 for polynomial in polynomials)


def step_ranges(spectrum: Spectrum, guards: Iterable[Any], guards_end_values: bool) -> list[VerdictRange]:
    """The formulas hold up to the first root of a guard. With `guards_end_values`, the rule has no value there."""
    ring = spectrum.ring
    conditions = [(ring.from_sympy(guard), GUARD) for guard in guards]
    for exponent in spectrum.exponents:
        top, bottom = exponent.as_numer_denom()
        conditions += [(ring.from_sympy(top), THROUGH_ONE), (ring.from_sympy(bottom), GUARD)]
    for factor in spectrum.factors:
        conditions += crossings.conditions(factor)
    steps = _critical_steps(ring, conditions)
    if steps is None:
        return [VerdictRange(Fraction(0), None, UNDECIDED)]
    ranges: list[VerdictRange] = []
    start = _Critical(arb(0), sympy.Integer(0))
    for end in [*steps, None]:
        lower, sample = number(start.value, start.exact), crossings.between(start.value, end.value if end else None)
        if sample is None or GUARD in start.reasons:
            return [*ranges, VerdictRange(lower, None, UNDECIDED)]
        verdict = _verdict_at(sample, spectrum)
        upper = number(end.value, end.exact) if end else None
        found = VerdictRange(lower, upper, verdict, _how(end, verdict, guards_end_values))
        # Neutral ranges join by continuity. Between stable ones the radius touches 1, and they stay apart.
        is_same = bool(ranges) and ranges[-1].verdict == verdict
        if is_same and (verdict == NEUTRAL or verdict == UNSTABLE and _is_unstable_at(start.value, spectrum)):
            found = replace(found, lower=ranges.pop().lower)
        ranges.append(found)
        start = end or start
    return ranges


def _how(end: _Critical | None, verdict: str, guards_end_values: bool) -> tuple[str, ...]:
    if end is None or verdict not in (STABLE, NEUTRAL):
        return ()
    if GUARD in end.reasons:
        return (NO_VALUE,) if guards_end_values else ()
    # A double root at 1 or -1 meets the condition for a pair too, so a pair is named only when it is alone.
    return tuple(sorted(end.reasons - {COMPLEX_PAIR})) or (COMPLEX_PAIR,)


def greatest_stable_step(ranges: Sequence[VerdictRange]) -> Number | str | None:
    first = ranges[0]
    if first.verdict in (NEUTRAL, UNSTABLE):
        return Fraction(0)
    return first.upper if first.verdict == STABLE and (first.upper is None or first.how) else UNDECIDED
