"""The ranges of steps on which a fixed point is stable, neutral or unstable, exactly.

The verdict can change only where an eigenvalue meets the unit circle or leaves it. Those steps are roots of
polynomials in eps, and one rational step decides the whole range between two of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import sympy
from flint import arb, arb_poly, fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from verify.algebra.rationals import to_fmpq
from verify.dynamics.unrolling import eps
from verify.methods.stability import spectra
from verify.methods.stability.numbers import ball
from verify.methods.stability.records import (
    COMPLEX_PAIR,
    NEUTRAL,
    NO_VALUE,
    STABLE,
    THROUGH_MINUS_ONE,
    THROUGH_ONE,
    UNDECIDED,
    UNSTABLE,
    Number,
    StepRange,
    number,
)

PLANE = fmpq_mpoly_ctx.get(("lam", "eps"))
#: The greatest degree of an irreducible factor of the characteristic polynomial, in either variable.
MAX_DEGREE = 16
_GUARD = "guard"


@dataclass
class _Critical:
    value: arb
    exact: Any
    reasons: set[str] = field(default_factory=set)


def in_step(polynomial: fmpq_mpoly) -> list[fmpq_poly]:
    """Its coefficients from lam^0 up, each a polynomial in eps."""
    height, width = polynomial.degrees()
    rows = [[fmpq(0)] * (width + 1) for _ in range(height + 1)]
    for (row, column), coefficient in polynomial.terms():
        rows[row][column] = coefficient
    return [fmpq_poly(row) for row in rows]


def _from_sympy(polynomial: Any) -> fmpq_poly:
    return fmpq_poly([to_fmpq(c) for c in sympy.Poly(polynomial, eps).all_coeffs()[::-1]])


def _from_rows(rows: Sequence[fmpq_poly]) -> fmpq_mpoly:
    terms: dict[tuple[int, ...], fmpq] = {}
    for k, row in enumerate(rows):
        terms |= {(k, j): c for j, c in enumerate(row.coeffs()) if c}
    return PLANE.from_dict(terms)


def _conditions(factor: fmpq_mpoly) -> Iterator[tuple[fmpq_poly, str]]:
    """Polynomials in eps. One of them vanishes wherever the number of this factor's roots on the circle changes."""
    rows = in_step(factor)
    yield sum(rows, fmpq_poly()), THROUGH_ONE
    yield sum((row * (-1) ** k for k, row in enumerate(rows)), fmpq_poly()), THROUGH_MINUS_ONE
    yield rows[-1], _GUARD
    if len(rows) <= 2:
        return
    mirrored = in_step(spectra.cayley([_from_rows([row]) for row in rows], PLANE.gen(0)))
    even, odd = _from_rows(mirrored[::2]), _from_rows(mirrored[1::2])
    # A pair of imaginary roots is common to both parts. With no odd part, roots leave the axis only by colliding.
    pair = even.discriminant("lam") if odd.is_zero() else even.resultant(odd, "lam")
    yield in_step(pair)[0], COMPLEX_PAIR


def _positive_roots(irreducible: fmpq_poly) -> list[_Critical]:
    coefficients = irreducible.coeffs()
    if all(c >= 0 for c in coefficients):
        return []
    if irreducible.degree() <= 2:
        formulas = sympy.Poly([sympy.Rational(int(c.p), int(c.q)) for c in coefficients[::-1]], eps).real_roots()
        return [_Critical(ball(root), root if not root.has(sympy.CRootOf) else None) for root in formulas if root > 0]
    roots = spectra.roots_of(irreducible)
    return [_Critical(root.real, None) for root in roots if root.imag.is_zero() and not root.real < 0]


def _critical_steps(conditions: Iterable[tuple[fmpq_poly, str]]) -> list[_Critical]:
    roots: dict[str, list[_Critical]] = {}
    for polynomial, reason in conditions:
        if polynomial.degree() < 1:
            continue
        for factor, _ in polynomial.factor()[1]:
            monic = factor / factor.coeffs()[-1]
            if str(monic) not in roots:
                roots[str(monic)] = _positive_roots(monic)
            for root in roots[str(monic)]:
                root.reasons.add(reason)
    return sorted((root for group in roots.values() for root in group), key=lambda root: root.value.mid())


def _between(lower: arb, upper: arb | None) -> fmpq | None:
    """A short rational, unless the balls are too wide to hold one apart."""
    if upper is None:
        return fmpq(lower.upper().fmpq().floor() + 1)
    if not lower < upper:
        return None
    low, high, scale = lower.upper().fmpq(), upper.lower().fmpq(), 1
    while low < high:
        if (candidate := fmpq((low * scale).floor() + 1, scale)) < high:
            return candidate
        scale *= 2
    return None


def _verdict_at(step: fmpq, factors: Sequence[fmpq_mpoly], exponents: Sequence[Any]) -> str:
    at = sympy.Rational(int(step.p), int(step.q))
    verdicts = [spectra.of_exponent(exponent.subs(eps, at), True).verdict for exponent in exponents]
    for factor in factors:
        there = fmpq_poly([row(step) for row in in_step(factor)])
        verdicts += [spectra.verdict_of_factor(part, True) for part, _ in there.factor()[1]]
    return spectra.worst(verdicts)


def _is_unstable_at(step: arb, factors: Sequence[fmpq_mpoly], exponents: Sequence[Any]) -> bool:
    if any(ball(exponent, {eps: step}) > 0 for exponent in exponents):
        return True
    polynomials = (arb_poly([arb_poly(row)(step) for row in in_step(factor)]) for factor in factors)
    return any(spectra.root_radius(polynomial) > 1 for polynomial in polynomials)


def step_ranges(
    factors: Sequence[fmpq_mpoly], exponents: Sequence[Any], guards: Iterable[Any], guards_end_values: bool
) -> list[StepRange]:
    """For the roots of these irreducible factors, and the eigenvalues exp(exponent), with exponents rational in eps.

    The formulas hold up to the first root of a guard. With `guards_end_values`, the rule has no value there.
    """
    conditions = [(_from_sympy(guard), _GUARD) for guard in guards]
    for exponent in exponents:
        top, bottom = exponent.as_numer_denom()
        conditions += [(_from_sympy(top), THROUGH_ONE), (_from_sympy(bottom), _GUARD)]
    for factor in factors:
        conditions += _conditions(factor)
    ranges: list[StepRange] = []
    start = _Critical(arb(0), sympy.Integer(0))
    for end in [*_critical_steps(conditions), None]:
        lower, sample = number(start.value, start.exact), _between(start.value, end.value if end else None)
        if sample is None or _GUARD in start.reasons:
            return [*ranges, StepRange(lower, None, UNDECIDED)]
        verdict = _verdict_at(sample, factors, exponents)
        upper = number(end.value, end.exact) if end else None
        found = StepRange(lower, upper, verdict, _how(end, verdict, guards_end_values))
        # Neutral ranges join by continuity. Between stable ones the radius touches 1, and they stay apart.
        is_same = bool(ranges) and ranges[-1].verdict == verdict
        if is_same and (verdict == NEUTRAL or verdict == UNSTABLE and _is_unstable_at(start.value, factors, exponents)):
            found = replace(found, lower=ranges.pop().lower)
        ranges.append(found)
        start = end or start
    return ranges


def _how(end: _Critical | None, verdict: str, guards_end_values: bool) -> tuple[str, ...]:
    if end is None or verdict not in (STABLE, NEUTRAL):
        return ()
    if _GUARD in end.reasons:
        return (NO_VALUE,) if guards_end_values else ()
    # A double root at 1 or -1 meets the condition for a pair too, so a pair is named only when it is alone.
    return tuple(sorted(end.reasons - {COMPLEX_PAIR})) or (COMPLEX_PAIR,)


def greatest_stable_step(ranges: Sequence[StepRange]) -> Number | str | None:
    first = ranges[0]
    if first.verdict in (NEUTRAL, UNSTABLE):
        return Fraction(0)
    return first.upper if first.verdict == STABLE and (first.upper is None or first.how) else UNDECIDED
