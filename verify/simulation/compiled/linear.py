"""Products, determinants and solves of one small matrix per lane, in tiles that stay in registers."""

from collections.abc import Callable
from typing import Any, NamedTuple

from verify.simulation.compiled.functions import log, log1p
from verify.simulation.compiled.lanes import FunctionWriter, Lanes, Matrix, Position, Rows, Tile

Entries = Callable[[Position, Position], Lanes]

#: Elimination goes without pivoting while every pivot is this close to 1.
SAFE_DEVIATION = 0.75
#: A product of so many Jacobians, within this Frobenius distance of I, loses under two digits of its log det.
ROUNDS_PER_DETERMINANT, FURTHEST_FROM_IDENTITY = 32, 0.5


class LogSum:
    """The sum of log|det| over the rounds, as `total + log1p(g)`.

    A round multiplies 1 + g by det without forming either, so a det of 1 + 1e-18 counts and no round needs a log.
    """

    def __init__(self, code: FunctionWriter) -> None:
        self.code, self.total, self.g = code, code.carry(1), code.carry(1)

    def multiply(self, excess: Lanes, det: Lanes) -> None:
        """Take in one round's det = 1 + excess."""
        old = self.g[0]
        self.g[0] = new = excess * (old + 1) + old
        moderate = abs(new - 499) < 499.999
        with self.code.when(~moderate.all()):
            self.total[0] += moderate.choose(0, log(abs((old + 1) * det)))
            self.g[0] = moderate.choose(new, 0)

    @property
    def value(self) -> Lanes:
        return self.total[0] + log1p(self.g[0])


class Division(NamedTuple):
    """Asks for `quotient` = `dividend` (I + E)^-1."""

    dividend: Entries
    quotient: Matrix
    rows: int


def zero(i: Position, j: Position) -> Any:
    return 0


def less_product(
    code: FunctionWriter,
    sizes: tuple[int, int, int],
    source: Entries,
    left: Entries,
    right: Entries,
    into: Matrix | None = None,
) -> Matrix:
    """source - left right. `sizes` are the rows of left, the rows of right and its columns."""
    rows, depth, columns = sizes
    result = into or code.matrix(rows, columns)
    for I in code.tiles(rows, code.tile_size):
        for J in code.tiles(columns, code.tile_size):
            tile = _tile(code, [[source(i, j) for j in J.positions] for i in I.positions], left, right, I, J, depth)
            _store(result, I, J, tile)
    return result


def take_determinant(
    code: FunctionWriter, d: int, E: Entries, trace: Lanes, into: LogSum, also: Division | None = None
) -> None:
    """Add log|det(I + E)| to a sum.

    `trace` stands in for the sum of E's diagonal, which may cancel to far less than its entries' rounding errors.
    """
    factors, inverses = code.matrix(d, d), code.rows(d)
    # Over the pivots so far: their product, that product less 1, and the part of the latter beyond E's trace.
    det, excess, higher, worst = code.cell(1), code.cell(), code.cell(), code.cell()
    for K in code.tiles(d, code.tile_size):
        at = K.positions
        first = [[code.lanes(0) if i is j else E(i, j) for j in at] for i in at]
        tile = _tile(code, first, factors, factors, K, K, K.start)
        for a, k in enumerate(at):
            deviation = E(k, k) + tile[a][a]
            higher.value += excess.value * deviation + tile[a][a]
            excess.value += det.value * deviation
            det.value *= deviation + 1
            worst.value = abs(deviation).at_least(worst.value)
            inverses[k] = inverse = 1 / (deviation + 1)
            for b in range(a + 1, K.size):
                tile[b][a] *= inverse
                for c in range(a + 1, K.size):
                    tile[b][c] -= tile[b][a] * tile[a][c]
        _store(factors, K, K, tile)
        for start in code.loop(d, K.start + K.size, code.tile_size):
            _substitute(code, factors, E, factors, inverses, Tile(start, code.tile_size), K)
            _substitute(code, factors.T, lambda i, j: E(j, i), factors.T, None, Tile(start, code.tile_size), K)
    if also:
        # Mirroring its rows and columns turns the lower factor into an upper one.
        lower, mirrored = factors.mirrored(d).T.mirrored(d).T, also.quotient.mirrored(d)
        for I in code.tiles(also.rows, code.tile_size):
            for K in code.tiles(d, code.tile_size):
                _substitute(code, also.quotient, also.dividend, factors, inverses, I, K)
            for K in code.tiles(d, code.tile_size):
                _substitute(code, mirrored, mirrored, lower, None, I, K)

    excess.value = trace + higher.value
    safe = worst.value < SAFE_DEVIATION
    with code.when(~safe.all()):
        height = d + (also.rows if also else 0)
        stack = Matrix(code.scratch(height * d), d)
        code.fill(stack, d, d, E)
        if also:
            code.fill(stack.corner(d, 0), also.rows, d, also.dividend)
        into.total[0] += safe.choose(0, _eliminate_with_pivoting(code, d, stack, height))
        excess.value, det.value = safe.choose(excess.value, 0), safe.choose(det.value, 1)
        if also:
            code.fill(also.quotient, also.rows, d, lambda i, j: safe.choose(also.quotient(i, j), stack(d + i, j)))
    into.multiply(excess.value, det.value)


def _tile(
    code: FunctionWriter, first: list[list[Lanes]], left: Entries, right: Entries, I: Tile, J: Tile, depth: Position
) -> list[list[Lanes]]:
    """first - the sum over l < depth of left(i, l) right(l, j), for i in I and j in J."""
    sums = [[code.cell(entry) for entry in row] for row in first]
    for l in code.loop(depth):
        factors = [right(l, j) for j in J.positions]
        for row, i in zip(sums, I.positions, strict=True):
            multiplier = left(i, l)
            for cell, factor in zip(row, factors, strict=True):
                cell.value -= multiplier * factor
    return [[cell.value for cell in row] for row in sums]


def _store(matrix: Matrix, I: Tile, J: Tile, tile: list[list[Lanes]]) -> None:
    for i, row in zip(I.positions, tile, strict=True):
        for j, entry in zip(J.positions, row, strict=True):
            matrix[i, j] = entry


def _substitute(
    code: FunctionWriter, X: Matrix, B: Entries, U: Matrix, inverses: Rows | None, I: Tile, K: Tile
) -> None:
    """One tile of the solution of X U = B, given those to its left. U's diagonal is 1, or 1 / inverses."""
    at = K.positions
    tile = _tile(code, [[B(i, k) for k in at] for i in I.positions], X, U, I, K, K.start)
    for b, k in enumerate(at):
        for row in tile:
            for a in range(b):
                row[b] -= row[a] * U(at[a], k)
            if inverses:
                row[b] *= inverses[k]
    _store(X, I, K, tile)


def _eliminate_with_pivoting(code: FunctionWriter, d: int, stack: Matrix, height: int) -> Lanes:
    """log|det(I + E)| for E on top of the stack. The same column operations divide any rows below it."""
    divide, total = height > d, code.cell()
    for k in code.rolled(d):
        stack[k, k] = stack(k, k) + 1
    for k in code.rolled(d):
        for j in code.rolled(d, k + 1):
            larger = abs(stack(k, j)) > abs(stack(k, k))
            with code.when(~(~larger).all()):
                for i in code.rolled(height, k):
                    mine, other = stack(i, k), stack(i, j)
                    stack[i, k], stack[i, j] = larger.choose(other, mine), larger.choose(mine, other)
        pivot = stack(k, k)
        total.value += log(abs(pivot))
        inverse = (abs(pivot) > 0).choose(1 / pivot, float("nan") if divide else 0)
        for i in code.rolled(height, k + 1):
            multiplier = stack(i, k) * inverse
            for j in code.rolled(d, 0 if divide else k + 1):
                stack[i, j] = stack(i, j) - multiplier * stack(k, j)
            stack[i, k] = multiplier
    return total.value
