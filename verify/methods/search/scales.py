"""Following one number of a sample past the range of floats, in exact arithmetic."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from flint import fmpq

from verify.algebra.precision import working_precision
from verify.evaluation.judging import OUTSIDE, PRECISIONS, SATISFIES, VIOLATES
from verify.methods.search.sampling import joined
from verify.methods.search.shrinking import checked_in
from verify.methods.search.slack import difference, log_ratio, points_at_failure, slacks
from verify.methods.search.space import BatchPlan, Genes, Space, to_exact

#: A witness may have numbers of up to 1,000 digits.
EXPONENTS = (7, 14, 28, 56, 112, 224, 448, 896)
TEN = fmpq(10)

_LARGE: Callable[[int], fmpq] = TEN.__pow__
_SIZES: list[Callable[[int], fmpq]] = [_LARGE, lambda k: TEN**-k]
_NUMBERS: list[Callable[[int], fmpq]] = [*_SIZES, lambda k: -(TEN**k), lambda k: -(TEN**-k), lambda k: 1 - TEN**-k]


class _Move(NamedTuple):
    """The first entry of each of these genes becomes a function of an exponent."""

    keys: tuple[str, ...]
    value: Callable[[int], fmpq]

    def applied(self, genes: Genes, exponent: int) -> Genes:
        moved = {key: gene.copy() for key, gene in genes.items()}
        for key in self.keys:
            moved[key].flat[0] = self.value(exponent)
        return moved


class Scaled(NamedTuple):
    #: A sample that breaks the claim, and one that satisfies it.
    violating: Genes | None
    satisfying: Genes | None
    #: Whether a slack was still heading below 0 at the greatest exponent.
    unfinished: bool


def _moves(space: Space, genes: Genes) -> list[_Move]:
    """A density and a start keep their size: so far out, every strategy is pure to more digits than a ball has."""
    numbers = tuple(name for name in space.unknowns if name in genes and not space.domains(name))
    scales = tuple(f"{name}:scale" for name in space.unknowns if space.domains(name) and f"{name}:scale" in genes)
    entries = tuple(name for name in genes if name in space.needs.domains and name not in numbers)
    moves = [_Move((key,), value) for key in numbers for value in _NUMBERS]
    groups: list[tuple[str, ...]] = [(key,) for key in (*scales, *entries)]
    groups += [numbers + scales] * (len(numbers + scales) > 1)
    return moves + [_Move(keys, value) for keys in groups for value in _SIZES]


def scaled(space: Space, plan: BatchPlan, sample: Genes) -> Scaled:
    """Each move is tried at doubling exponents, and bisected where the status changes: a claim that fails only near
    the end of its hypotheses' range is found there.
    """
    genes = {key: gene if key.endswith(":family") else to_exact(gene) for key, gene in sample.items()}
    moves = _moves(space, genes)
    if not moves:
        return Scaled(None, None, False)
    seen: dict[tuple[int, int], str] = {}

    def look(places: list[tuple[int, int]]) -> list[np.ndarray]:
        evaluated = space.decode(plan, joined(*(moves[move].applied(genes, k) for move, k in places)), True)
        status = checked_in(space, evaluated, len(places)).status
        seen.update(zip(places, status, strict=True))
        measured = (slacks(space, evaluated, len(places), measure) for measure in (difference, log_ratio))
        return [np.where((status == SATISFIES)[:, None], slack, np.nan) for slack in measured]

    with working_precision(PRECISIONS[-1]):
        histories = look([(move, k) for move in range(len(moves)) for k in EXPONENTS])
        while middles := _middles(seen):
            look(middles)

    def first(status: str) -> Genes | None:
        place = min((place for place in seen if seen[place] == status), key=lambda place: place[1], default=None)
        return place and moves[place[0]].applied(genes, place[1])

    by_move = np.concatenate([history.reshape(len(moves), len(EXPONENTS), -1) for history in histories])
    unfinished = any(points_at_failure(history.T[None]) for history in by_move)
    return Scaled(first(VIOLATES), first(SATISFIES), unfinished)


def _middles(seen: dict[tuple[int, int], str]) -> list[tuple[int, int]]:
    places = sorted(seen)
    middles = []
    for low, high in zip(places, places[1:], strict=False):
        ends = {seen[low], seen[high]}
        if low[0] == high[0] and high[1] - low[1] > 1 and len(ends) == 2 and ends <= {SATISFIES, OUTSIDE, VIOLATES}:
            middles.append((low[0], (low[1] + high[1]) // 2))
    return middles
