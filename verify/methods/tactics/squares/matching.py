"""The equations of a program: one for each term of the normal form, which both sides must have equally often."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from scipy import sparse

from verify.algebra.polynomials import combine, times
from verify.kernel.monomials import Monomial, Poly
from verify.language.tree import Index
from verify.methods.tactics.squares.bases import Block, TooMany
from verify.methods.tactics.squares.forms import content, dummies, free_indices, merged, single
from verify.methods.tactics.squares.problem import Problem
from verify.methods.tactics.squares.rewriting import Multiple
from verify.methods.tactics.squares.semidefinite import LARGEST, Face, Program
from verify.methods.tactics.symmetry import permuted_term

MAX_MULTIPLES = 1500
#: An equation such as q P == q lengthens a sum without end, and the labelling of its indices grows as a factorial.
MAX_DUMMIES = 6
MAX_CELLS = 6_000_000


class Matching:
    """`parts`, if given, are a form in place of the goal, and forms of which any multiple may be added to the squares.

    The numbers of those multiples come first among the free ones.
    """

    def __init__(self, problem: Problem, blocks: Sequence[Block], degree: int, parts: Sequence[Poly] = ()) -> None:
        self.problem, self.forms, self.blocks = problem, problem.forms, blocks
        #: Terms that an average makes equal have one row.
        self.rows: dict[Monomial, int] = {}
        self._height = 0
        self._sums: dict[tuple[Monomial, tuple[Index, ...]], list[tuple[int, int]]] = {}
        wanted, *unknowns = parts or [problem.goal]
        target = self._column(wanted)
        columns = [self._column(unknown) for unknown in unknowns]
        entries = [self._entries(block) for block in blocks]
        self.multiples: list[Multiple] = []
        polys = list(unknowns)
        for multiple, poly in self._multiples(degree):
            column = self._column(poly)
            if not (problem.averaged_over and column in columns):
                self.multiples.append(multiple)
                polys.append(poly)
                columns.append(column)
        #: Each form enters with whole coefficients. These turn the program's numbers into the problem's.
        self.block_units = [content(wanted) / content(block.poly) for block in blocks]
        self.free_units = [content(wanted) / content(poly) for poly in polys]

        height = self._height
        free = sparse.lil_array((height, len(columns)))
        for position, column in enumerate(columns):
            free[list(column), position] = list(column.values())
        goal = np.zeros(height)
        goal[list(target)] = list(target.values())
        kept = _pruned(entries, [len(block.basis) for block in blocks], (goal != 0) | (abs(free).sum(axis=1) > 0))
        matrices = []
        used = (goal != 0) | (abs(free).sum(axis=1) > 0)
        for (rows, first, second, values), own in zip(entries, kept, strict=True):
            alive = own[first] & own[second]
            used[rows[alive]] = True
            places = first[alive] * len(own) + second[alive]
            matrices.append(sparse.csr_array((values[alive], (rows[alive], places)), (height, len(own) ** 2)))
        if used.sum() * (len(columns) + sum(own.sum() ** 2 / 2 for own in kept)) > MAX_CELLS:
            raise TooMany
        rows = np.flatnonzero(used)
        self.program = Program([matrix[rows] for matrix in matrices], free.tocsr()[rows].tocsc(), goal[rows])
        self.face: Face = [np.eye(len(own))[:, own] for own in kept]

    def _row(self, monomial: Monomial) -> int:
        if self.problem.ones:
            monomial = tuple(part for part in monomial if part not in self.problem.ones)
        if monomial not in self.rows:
            images = (permuted_term(monomial, permutation) for permutation in self.problem.averaged_over)
            self.rows |= dict.fromkeys([monomial, *images], self._height)
            self._height += 1
        return self.rows[monomial]

    def _column(self, poly: Poly) -> dict[int, int]:
        column: dict[int, int] = {}
        for monomial, value in _whole(poly):
            row = self._row(monomial)
            column[row] = column.get(row, 0) + value
        return column

    def _summed(self, monomial: Monomial, indices: tuple[Index, ...]) -> list[tuple[int, int]]:
        found = self._sums.get((monomial, indices))
        if found is None:
            poly = self.forms.closed(monomial, indices)
            found = self._sums[monomial, indices] = [(self._row(term), int(value)) for term, value in poly.items()]
        return found

    def _entries(self, block: Block) -> tuple[np.ndarray, ...]:
        """The rows, the two positions in the basis, and the coefficients of all products of two terms of the basis."""
        factor = _whole(block.poly)
        basis = [[(term, int(value)) for term, value in poly.items()] for poly in block.basis]
        by_product: dict[Monomial, list[tuple[int, int]]] = {}
        found = []
        for first, left in enumerate(basis):
            # The terms of one element are images of each other under swaps that keep the sum, so one stands for all.
            (one, sign), count = left[0], len(left)
            self.forms.budget.spend((3 + len(factor)) * count * (first + 1))
            for second, right in enumerate(basis[: first + 1]):
                for other, scale in right:
                    both = merged(one, other)
                    if both not in by_product:
                        by_product[both] = [
                            (row, value * own)
                            for term, own in factor
                            for row, value in self._summed(merged(both, term), block.indices)
                        ]
                    found += [(row, first, second, value * scale * sign * count) for row, value in by_product[both]]
        table = np.array(found, dtype=float).reshape(-1, 4)
        mirrored = table[table[:, 1] != table[:, 2]][:, [0, 2, 1, 3]]
        table, size = np.vstack([table, mirrored]), len(basis)
        keys, positions = np.unique((table[:, 0] * size + table[:, 1]) * size + table[:, 2], return_inverse=True)
        values = np.bincount(positions, table[:, 3], len(keys))
        keys = keys[values != 0].astype(int)
        return keys // size**2, keys // size % size, keys % size, values[values != 0]

    def _multiples(self, degree: int) -> Iterator[tuple[Multiple, Poly]]:
        """The multiples of the equations that have a term in play, which may bring more terms into play."""
        problem, forms, seen = self.problem, self.forms, set()
        divisors = [
            (equation, term, problem.top_degree(equation.poly) - problem.degree(term))
            for equation in problem.equations
            for term in equation.poly
            if set(equation.parameters) <= set(free_indices([term]))
            and (term == problem.leading(equation) or (term and len(problem.equations) > 1 and not self.blocks))
        ]
        done = 0
        while divisors and done < len(self.rows):
            pending, done = list(self.rows)[done:], len(self.rows)
            forms.budget.spend(3 * len(pending) * len(divisors))
            for monomial in pending:
                if any(len(dummies(part)) > MAX_DUMMIES for part in monomial):
                    continue
                for equation, term, rise in divisors:
                    if rise and problem.degree(monomial) + rise > degree:
                        continue
                    for indices, places, rest in forms.quotients(monomial, term, equation.parameters, problem.outer):
                        instance = equation.at(forms, places)
                        poly = forms.summed(times(instance.poly, single(rest)), indices)
                        if poly and (key := frozenset(combine([(1 / poly[min(poly)], poly)]).items())) not in seen:
                            seen.add(key)
                            if len(seen) > MAX_MULTIPLES:
                                raise TooMany
                            yield Multiple(indices, instance, {rest: Fraction(1)}), poly


def _whole(poly: Poly) -> list[tuple[Monomial, int]]:
    unit = content(poly)
    terms = [(monomial, int(value / unit)) for monomial, value in poly.items()]
    if any(abs(value) > LARGEST for _, value in terms):
        raise TooMany
    return terms


def _pruned(entries: list[tuple[np.ndarray, ...]], sizes: list[int], wanted: np.ndarray) -> list[np.ndarray]:
    """Which terms of each basis can stay. A term goes if its square has a part that nothing could cancel."""
    if not entries:
        return []
    starts = np.cumsum([0, *sizes])
    rows, values = (np.concatenate([own[k] for own in entries]) for k in (0, 3))
    first, second = (
        np.concatenate([own[k] + start for own, start in zip(entries, starts, strict=False)]) for k in (1, 2)
    )
    kept = np.zeros(starts[-1], dtype=bool)
    kept[first] = True
    while True:
        alive = kept[first] & kept[second]
        up, down = wanted.copy(), wanted.copy()
        up[rows[alive & ((values > 0) | (first != second))]] = True
        down[rows[alive & ((values < 0) | (first != second))]] = True
        lost = first[alive & ~(up & down)[rows]]
        if not len(lost):
            return np.split(kept, starts[1:-1])
        kept[lost] = False
