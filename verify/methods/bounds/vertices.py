"""The vertex rule: where det J is concave along every edge direction, a vertex of S1 attains its minimum."""

from fractions import Fraction
from itertools import product
from typing import Any

from flint import fmpq_mat, fmpz, fmpz_mat

from verify import checker
from verify.methods.bounds.symmetries import symmetries_among

#: With fewer actions the checker settles ties in milliseconds, and needs no symmetries.
MANY_ACTIONS = 16


def least_vertex(f: checker.Map, delta: Fraction) -> tuple[Fraction, list[Fraction], dict[str, Any]]:
    """The exact minimum, the barycentric coordinates of a vertex that attains it, and the certificate's evidence.

    A vertex differs from (delta, ..., delta) in one row of the bordered matrix per player, so one solve serves all.
    """
    count, k = f.players[-1].stop, len(f.players)
    value, vertex = Fraction(1), tuple(own[0] for own in f.players)
    evidence = {}
    if delta:
        choices, divisor = f.bordered([[delta, 1 - (len(own) - 1) * delta] for own in f.players for _ in own])
        base, raised = fmpz_mat([rows[0] for rows in choices]), fmpz_mat([rows[1] for rows in choices[k:]])
        K, unit = fmpq_mat(base.transpose()).solve(fmpq_mat(raised.transpose())).numer_denom()

        def minor(j: int, l: int | None = None) -> fmpz:
            return K[k + j, j] if l is None else K[k + j, j] * K[k + l, l] - K[k + j, l] * K[k + l, j]

        minors = {actions: minor(*actions) for actions in product(*f.players)}
        least = min(minors.values())
        tied = [actions for actions in minors if minors[actions] == least]
        value, vertex = Fraction(int(base.det() * least), int(unit**k * divisor)), tied[0]
        if (
            count >= MANY_ACTIONS
            and len(tied) > checker.FEW_VERTICES
            and (found := symmetries_among(f, tied, K.tolist()[k:]))
        ):
            evidence["symmetries"] = found
    return value, [Fraction(j in vertex) for j in range(count)], evidence
