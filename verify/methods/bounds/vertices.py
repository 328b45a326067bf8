"""The vertex rule: where det J is concave along every edge direction, a vertex of S1 attains its minimum."""

from fractions import Fraction
from itertools import product

from flint import fmpq_mat, fmpz, fmpz_mat

from verify import checker


def least_vertex(f: checker.Map, delta: Fraction) -> tuple[Fraction, list[Fraction]]:
    """The exact minimum, and the barycentric coordinates of a vertex that attains it.

    A vertex differs from (delta, ..., delta) in one row of the bordered matrix per player, so one solve serves all.
    """
    count, k = f.players[-1].stop, len(f.players)
    value, vertex = Fraction(1), tuple(own[0] for own in f.players)
    if delta:
        choices, divisor = f.bordered([[delta, 1 - (len(own) - 1) * delta] for own in f.players for _ in own])
        base, raised = fmpz_mat([rows[0] for rows in choices]), fmpz_mat([rows[1] for rows in choices[k:]])
        K, unit = fmpq_mat(base.transpose()).solve(fmpq_mat(raised.transpose())).numer_denom()

        def minor(j: int, l: int | None = None) -> fmpz:
            return K[k + j, j] if l is None else K[k + j, j] * K[k + l, l] - K[k + j, l] * K[k + l, j]

        vertex = min(product(*f.players), key=lambda actions: minor(*actions))
        value = Fraction(int(base.det() * minor(*vertex)), int(unit**k * divisor))
    return value, [Fraction(j in vertex) for j in range(count)]
