"""The linear program that writes a polynomial as a combination of others. Floats choose, and fractions weigh."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq_mat

from verify.algebra.rationals import to_fmpq, to_fraction
from verify.kernel.monomials import Monomial, Poly

#: A polynomial, and how it compares with 0: ">", ">=" or "==".
Signed = tuple[Poly, str]
#: Coefficients beyond this do not fit the floats of the linear program.
_LARGEST = 10**12
_FEW = 10


def weights(goal: Poly, relation: str, known: Sequence[Signed]) -> dict[int, Fraction] | None:
    """By position in `known`, weights with which those add up to the goal and give it this relation to 0."""
    usable = _usable(goal, known)
    if not goal and relation == ">=":
        return {}
    if not usable:
        return None
    if len(usable) <= _FEW:  # elimination often settles it, and scipy is slow to load
        exact = _exactly(goal, {k: known[k][0] for k in usable}, dict.fromkeys(usable, 0.0))
        if exact is None or _have_their_signs(exact, relation, known):
            return exact
    near = _in_floats(goal, relation, known, usable)
    exact = _exactly(goal, {k: known[k][0] for k in near}, near) if near else None
    return exact if exact is not None and _have_their_signs(exact, relation, known) else None


def _have_their_signs(found: dict[int, Fraction], relation: str, known: Sequence[Signed]) -> bool:
    if any(weight < 0 and known[k][1] != "==" for k, weight in found.items()):
        return False
    return relation == ">=" or any(known[k][1] == ">" for k in found)


def _in_floats(goal: Poly, relation: str, known: Sequence[Signed], usable: list[int]) -> dict[int, float] | None:
    from scipy.optimize import linprog
    from scipy.sparse import csc_array

    # An equation takes part with both signs. The last column is the goal, at a scale of 1 or more.
    columns = [(k, sign) for k in usable for sign in ((1, -1) if known[k][1] == "==" else (1,))]
    rows: dict[Monomial, int] = {}
    entries = []
    for column, (poly, sign) in enumerate([*((known[k][0], sign) for k, sign in columns), (goal, -1)]):
        entries += [(sign * float(scale), rows.setdefault(term, len(rows)), column) for term, scale in poly.items()]
    values, in_rows, in_columns = zip(*entries, strict=True)
    matrix = csc_array((values, (in_rows, in_columns)), shape=(len(rows), len(columns) + 1))
    strict = [-float(known[k][1] == ">") for k, _ in columns]
    result = linprog(
        np.ones(len(columns) + 1),
        A_ub=[[*strict, 0.0]],
        b_ub=[-float(relation == ">")],
        A_eq=matrix,
        b_eq=np.zeros(len(rows)),
        bounds=[(0, None)] * len(columns) + [(1, None)],
        method="highs-ds",
    )
    if result.status != 0:
        return None
    chosen = zip(columns, result.x, strict=False)
    return {k: sign * value / result.x[-1] for (k, sign), value in chosen if value > 1e-10}


def _usable(goal: Poly, known: Sequence[Signed]) -> list[int] | None:
    """Without those that have a term which nothing can cancel. None if the goal has one."""

    def signed_terms(poly: Poly, relation: str) -> list[tuple[Monomial, bool]]:
        return [(term, is_positive) for term, scale in poly.items() for is_positive in _signs(scale, relation)]

    if any(abs(scale) > _LARGEST for scale in goal.values()):
        return None
    kept = [k for k, (poly, _) in enumerate(known) if all(abs(scale) <= _LARGEST for scale in poly.values())]
    while True:
        supply = Counter(entry for k in kept for entry in signed_terms(*known[k]))
        if not all(supply[entry] for entry in signed_terms(goal, ">=")):
            return None
        supply.update((term, scale < 0) for term, scale in goal.items())
        fewer = []
        for k in kept:
            poly, relation = known[k]
            if relation == "==":
                cancels = all(supply[term, True] + supply[term, False] > 2 for term in poly)
            else:
                cancels = all(supply[term, scale < 0] for term, scale in poly.items())
            fewer += [k] if cancels else []
        if len(fewer) == len(kept):
            return kept
        kept = fewer


def _signs(scale: Fraction, relation: str) -> tuple[bool, ...]:
    return (True, False) if relation == "==" else (scale > 0,)


def _exactly(goal: Poly, chosen: dict[int, Poly], near: dict[int, float]) -> dict[int, Fraction] | None:
    """A weight that the equations leave free is rounded."""
    polys, keys = [*chosen.values(), goal], list(chosen)
    rows = list(dict.fromkeys(term for poly in polys for term in poly))
    reduced, rank = fmpq_mat([[to_fmpq(poly.get(term, Fraction(0))) for poly in polys] for term in rows]).rref()
    found = {k: Fraction(value).limit_denominator(10**6) for k, value in near.items()}
    for row in reduced.tolist()[:rank]:
        *scales, total = map(to_fraction, row)
        if not any(scales):
            return None
        (pivot, _), *others = ((k, scale) for k, scale in zip(keys, scales, strict=True) if scale)
        found[pivot] = total - sum(scale * found[k] for k, scale in others)
    return {k: weight for k, weight in found.items() if weight}
