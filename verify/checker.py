"""Recheck a gameproof certificate from its game alone: `python checker.py FILE [--json]`, on plain Python 3.11.

The exit status is 0 for a valid certificate, 1 for an invalid one, and 2 for a file that is unreadable or past a limit.
docs/certificates.md gives the format and the lemmas. A verdict rests on integers and fractions, and on the decimal
module for exp, log and sqrt. A verdict's words are made from what was parsed and checked, not from the file's text.

Each section uses only those above it:

1. Faults, limits and fields
2. Exact linear algebra
3. Polynomials on boxes, and the tree of boxes
4. One round of learning, and its det J
5. The vertex rule
6. The convex patch
7. Games, bounds and the distance c(A)
8. Intervals
9. Formulas
10. The built-in names
11. Witnesses
12. Strategies from cumulative payoffs
13. The games of orbits
14. Moments of an orbit, and derivatives
15. Orbits
16. Files and the command line
"""

import ast
import decimal
import json
import keyword
import operator
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import accumulate, chain, combinations, pairwise, product
from math import ceil, comb, factorial, floor, gcd, lcm, prod
from typing import Any, NamedTuple

FORMAT = 1
#: The lemma that each kind of bound rests on.
LEMMAS = {"vertex": "vertex-rule", "box-tree": "corner-bound", "convexity": "convexity"}

Rows = list[list[Any]]


# 1. Faults, limits and fields

MAX_BYTES = 2**25
#: Of a common denominator.
MAX_BITS = 2**16
#: Operations on short numbers, in one stage.
MAX_WORK = 4 * 10**9
MAX_STORED_BITS = 2**32
#: Halvings of one side of a box.
MAX_DEPTH = 50
MAX_PARTS = 8
MAX_POINTS = 8
#: Characters in all the formulas of a witness.
MAX_FORMULAS = 10**5

NUMBER = re.compile(r"-?[0-9]{1,4000}(/[0-9]{1,4000})?")


class Invalid(Exception):
    """The certificate does not prove what it says."""


class NotJudged(Exception):
    """The file was not judged: it is unreadable or past a limit."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Invalid(fault)


def afford(operations: int, bits: int = 0, stored: int = 0) -> None:
    """Refuse a stage before it starts, by its operations, the length of their numbers and how many it stores."""
    work = operations * (1 + (bits // 500) ** 2)
    memory = stored * (bits + 300)
    if work > MAX_WORK or memory > MAX_STORED_BITS:
        raise NotJudged("the exact check would exceed its limit of work or memory; fewer actions or digits help")


def fields(table: Any, names: str) -> list[Any]:
    """The values of these fields. A further field is a fault, since a reader would take it to be checked."""
    wanted = names.split()
    if not isinstance(table, dict) or set(table) != set(wanted):
        raise Invalid(f"expected exactly the fields [{names}]")
    return [table[name] for name in wanted]


def listed(value: Any, length: int | None = None) -> list[Any]:
    require(isinstance(value, list), "expected a list")
    require(length is None or len(value) == length, "a list has the wrong length")
    return value


def integers(value: Any, length: int | None = None) -> list[int]:
    """Python takes true and 1.0 for 1, so the type is tested exactly."""
    for entry in listed(value, length):
        require(type(entry) is int, "expected a list of integers")
    return value


def number(text: Any) -> Fraction:
    if not isinstance(text, str) or not NUMBER.fullmatch(text):
        raise Invalid(f'expected a number such as "1/3": {text!a:.40}')
    numerator, _, denominator = text.partition("/")
    return Fraction(int(numerator), int(denominator or 1))


def vector(texts: Any, length: int) -> list[Fraction]:
    return list(map(number, listed(texts, length)))


def vectors(table: Any, lengths: list[int]) -> Rows:
    return list(map(vector, listed(table, len(lengths)), lengths))


def shown(value: Any) -> str:
    """A number, or nested lists of numbers."""
    if isinstance(value, list):
        return "[" + ", ".join(map(shown, value)) + "]"
    return str(value)


# 2. Exact linear algebra


def dot(a: Sequence[Any], b: Sequence[Any]) -> Any:
    return sum(map(operator.mul, a, b))


def transposed(rows: Sequence[Sequence[Any]]) -> Rows:
    return list(map(list, zip(*rows, strict=True)))


def longest(rows: Rows) -> int:
    """The bits of the longest integer."""
    greatest = max(max(map(abs, row)) for row in rows)
    return greatest.bit_length()


def whole(rows: Sequence[Sequence[Any]]) -> tuple[Rows, int]:
    """Rows of fractions times their common denominator, and that denominator."""
    unit = 1
    for denominator in {entry.denominator for row in rows for entry in row}:
        unit = lcm(unit, denominator)
        if unit.bit_length() > MAX_BITS:
            raise NotJudged("a common denominator is too long")
    afford(0, unit.bit_length(), stored=sum(map(len, rows)))
    scaled = []
    for row in rows:
        scaled.append([entry.numerator * (unit // entry.denominator) for entry in row])
    return scaled, unit


def first_nonzero(row: list[int]) -> int | None:
    for column, entry in enumerate(row):
        if entry:
            return column
    return None


def eliminate(rows: Rows, pivot_row: list[int], column: int, previous: int) -> Rows:
    """One step of Bareiss's elimination, without the cleared column.

    Each new entry is a minor of the first matrix, so the division by the previous pivot is exact.
    """
    pivot = pivot_row[column]
    reduced = []
    for row in rows:
        factor = row[column]
        new = [(pivot * a - factor * b) // previous for a, b in zip(row, pivot_row, strict=True)]
        del new[column]
        reduced.append(new)
    return reduced


def schur(rows: Rows, count: int) -> tuple[Fraction, Rows, Fraction]:
    """Eliminate the first `count` rows, each at its first entry that is not 0.

    Returns the determinant of those rows and columns, and the Schur complement as integers and their common factor.
    Taking that factor out at each step keeps the numbers short in a matrix with much structure.
    """
    det = scale = Fraction(1)
    previous = 1  # its power k - 1 divides every minor of size k, so `eliminate` divides exactly
    for _ in range(count):
        pivot_row = rows[0]
        column = first_nonzero(pivot_row)
        if column is None:
            return Fraction(0), [], scale
        pivot = pivot_row[column]
        det *= (-1) ** column * scale * pivot
        scale *= Fraction(previous, pivot)
        rows = eliminate(rows[1:], pivot_row, column, previous)
        previous = pivot
        common = gcd(*chain(*rows))
        if common > 1:
            rows = [[entry // common for entry in row] for row in rows]
            scale *= common
            previous //= gcd(previous, common**2)  # a minor of size k >= 2 lost common^k, and k <= 2 (k - 1)
    return det, rows, scale


def determinant(rows: Rows) -> int:
    det, _, _ = schur(rows, len(rows))
    return int(det)


def determinant_around(rows: Rows, block: range) -> int:
    """The determinant of a matrix that is diagonal and positive on the rows and columns in `block`.

    It is that diagonal's product times the determinant of the Schur complement, which for half the size takes an
    eighth of the work.
    """
    others = [i for i in range(len(rows)) if i not in block]
    diagonal = [rows[l][l] for l in block]
    unit = lcm(*diagonal)
    if len(others) * unit.bit_length() > 2 * prod(diagonal).bit_length():
        return determinant(rows)  # clearing the complement's denominators would cost more than it saves
    solved = []
    for k in others:
        solved.append([rows[l][k] * (unit // rows[l][l]) for l in block])
    complement = []
    for j in others:
        across = rows[j][block.start : block.stop]
        complement.append([unit * rows[j][k] - dot(across, column) for k, column in zip(others, solved, strict=True)])
    return prod(diagonal) * determinant(complement) // unit ** len(others)


def determinants(choices: list[Rows], previous: int = 1) -> list[int]:
    """The determinant for every way to choose each row from its list; the last row's choice changes fastest.

    Choices that begin alike share their elimination.
    """
    first, *rest = choices
    if not rest:
        return [row[0] for row in first]
    values: list[int] = []
    for pivot_row in first:
        column = first_nonzero(pivot_row)
        if column is None:
            values += [0] * prod(map(len, rest))
            continue
        reduced = [eliminate(rows, pivot_row, column, previous) for rows in rest]
        minors = determinants(reduced, pivot_row[column])
        values += map(operator.neg, minors) if column % 2 else minors
    return values


def laplace(rows: Rows) -> Any:
    """A determinant without division, for entries that are polynomials. Each minor is expanded once."""
    columns = range(len(rows))
    minors: dict[tuple[int, ...], Any] = {(): 1}
    for last, row in enumerate(rows):
        for chosen in combinations(columns, last + 1):
            minor = 0
            for place, column in enumerate(chosen):
                without = chosen[:place] + chosen[place + 1 :]
                cofactor = (-1) ** (last - place) * minors[without]
                minor += row[column] * cofactor
            minors[chosen] = minor
    return minors[tuple(columns)]


def semidefinite(matrix: Sequence[Sequence[Any]]) -> bool:
    """Whether v'Qv >= 0 whenever the entries of v sum to 0."""
    Q, _ = whole(matrix)
    inner = range(1, len(Q))

    def form(j: int, k: int) -> int:  # in the basis e_j - e_0 of those vectors
        return Q[j][k] - Q[j][0] - Q[0][k] + Q[0][0]

    rows = []
    for j in inner:
        rows.append([form(j, k) + form(k, j) for k in inner])
    afford(len(Q) ** 3, bits=sum(longest([row]) for row in rows))
    previous = 1
    while rows:
        pivot_row, *rows = rows
        if pivot_row[0] > 0:
            rows = eliminate(rows, pivot_row, 0, previous)
            previous = pivot_row[0]
        elif any(pivot_row):
            return False
        else:
            rows = [row[1:] for row in rows]
    return True


# 3. Polynomials on boxes, and the tree of boxes


class Polynomial(dict[int, Any]):
    """Coefficients by monomial. The exponent of variable j is byte j of the key, so a product adds keys."""

    @staticmethod
    def of(value: Any) -> "Polynomial":
        return value if isinstance(value, Polynomial) else Polynomial({0: value})

    def __add__(self, other: Any) -> "Polynomial":
        total = Polynomial(self)
        for key, coefficient in Polynomial.of(other).items():
            total[key] = total.get(key, 0) + coefficient
        return Polynomial({key: coefficient for key, coefficient in total.items() if coefficient})

    def __mul__(self, other: Any) -> "Polynomial":
        total = Polynomial()
        for j, b in Polynomial.of(other).items():
            for i, a in self.items():
                total[i + j] = total.get(i + j, 0) + a * b
        return total

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: Any) -> "Polynomial":
        return self + -other

    def __rsub__(self, other: Any) -> "Polynomial":
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__


class Bernstein(NamedTuple):
    """A polynomial on the unit box, by its Bernstein coefficients. For degree 1 they are its values at the corners."""

    #: The coefficients times the divisor, as a flat array whose last axis changes fastest.
    values: list[int]
    divisor: int
    degrees: tuple[int, ...]


def stride(degrees: tuple[int, ...], axis: int) -> int:
    """How far apart two neighbours along this axis are in the flat array."""
    return prod(degree + 1 for degree in degrees[axis + 1 :])


@cache
def layers(degrees: tuple[int, ...], axis: int) -> list[list[slice]]:
    """Groups of slices that together hold a flat array. A group's slice i has the index i on this axis.

    Either runs or strided slices will do. The longer ones are quicker.
    """
    step = stride(degrees, axis)
    block = step * (degrees[axis] + 1)
    size = stride(degrees, -1)
    groups = []
    if step * block <= size:
        for start in range(step):
            groups.append([slice(i, size, block) for i in range(start, block, step)])
    else:
        for start in range(0, size, block):
            groups.append([slice(i, i + step) for i in range(start, start + block, step)])
    return groups


def halves(values: list[int], degrees: tuple[int, ...], axis: int, shift: int = 1) -> tuple[list[int], list[int]]:
    """De Casteljau's bisection, rounded down so that lower bounds stay true.

    With shift 0 it adds where it would average, and the first list holds the sums over k of C(i, k) values[k].
    """
    low = values[:]
    high = values[:]
    for cuts in layers(degrees, axis):
        rows = [values[cut] for cut in cuts]
        for i in range(1, len(cuts)):
            means = []
            for a, b in pairwise(rows):
                means.append([total >> shift for total in map(operator.add, a, b)])
            rows = means
            low[cuts[i]] = rows[0]
            high[cuts[-1 - i]] = rows[-1]
    return low, high


def bernstein(terms: dict[tuple[int, ...], Any]) -> Bernstein:
    """From coefficients by exponents: t^k has the Bernstein coefficients C(i, k) / C(degree, k)."""
    degrees = tuple(max(1, *exponents) for exponents in zip(*terms, strict=True))
    ranges = [range(degree + 1) for degree in degrees]
    scaled: list[Any] = []
    for exponents in product(*ranges):
        if exponents in terms:
            binomials = prod(map(comb, degrees, exponents))
            scaled.append(Fraction(terms[exponents], binomials))
        else:
            scaled.append(0)
    (values,), unit = whole([scaled])
    for axis in range(len(degrees)):
        values, _ = halves(values, degrees, axis, shift=0)
    return Bernstein(values, unit, degrees)


#: A box's corner and sides count in units of 1 / GRID.
GRID = 2**MAX_DEPTH


class BernsteinBox(NamedTuple):
    """A box in t, with the polynomial's coefficients on it. On a face where t_j = 0, side j has width and degree 0."""

    values: list[int]
    low: list[int]
    width: list[int]
    degrees: tuple[int, ...]

    def meets(self, players: list[range]) -> bool:
        """Whether the simplices pass through the inside. Where they only touch the rim, other boxes cover them."""
        for own in players:
            missing = GRID - sum(self.low[own.start : own.stop])
            if not 0 < missing < sum(self.width[own.start : own.stop]):
                return False
        return True

    def lies_in(self, low: Sequence[Fraction], high: Sequence[Fraction]) -> bool:
        for start, width, least, greatest in zip(self.low, self.width, low, high, strict=True):
            if start < least * GRID or start + width > greatest * GRID:
                return False
        return True

    def halved(self, axis: int) -> list["BernsteinBox"]:
        exists = 0 <= axis < len(self.width)
        require(exists and self.width[axis] > 1, "a split names no side that can be halved")
        width = self.width[:]
        width[axis] //= 2
        middle = self.low[:]
        middle[axis] += width[axis]
        lower, upper = halves(self.values, self.degrees, axis)
        return [BernsteinBox(lower, self.low, width, self.degrees), BernsteinBox(upper, middle, width, self.degrees)]

    def face(self, axes: list[int]) -> "BernsteinBox":
        """Where t is 0 on these axes, which are whole and of degree 1."""
        values = self.values
        width = self.width[:]
        degrees = list(self.degrees)
        for axis in set(axes):
            step = stride(tuple(degrees), axis)
            values = [value for i, value in enumerate(values) if not i // step & 1]
            width[axis] = 0
            degrees[axis] = 0
        return BernsteinBox(values, self.low, width, tuple(degrees))

    def is_concave_between(self, j: int, k: int) -> bool:
        """Along e_j - e_k the second derivative is -2 times the mixed one, whose coefficients are these twists.

        The values were rounded down once, which adds less than 2 to a twist.
        """
        values = self.values
        s = stride(self.degrees, j)
        t = stride(self.degrees, k)
        corners = [i for i in range(len(values)) if not (i // s | i // t) & 1]
        twists = [values[i + s + t] - values[i + s] - values[i + t] + values[i] for i in corners]
        return min(twists) >= 2

    def faces_apart(self, axes: list[int], players: list[range]) -> list["BernsteinBox"]:
        """If the polynomial is concave along e_j - e_k for each listed k, a minimum has t_j = 0 or every t_k = 0."""
        j, *rest = axes
        affine: set[int] = set()
        for own in players:
            if j in own:
                affine = {axis for axis in own if self.degrees[axis] == 1}
        # With no action to spare, a face could be a single point, which `meets` would take for a rim.
        spares_an_action = set(axes) < affine
        is_unhalved = set(self.width) <= {0, GRID}
        require(rest and j not in rest and spares_an_action and is_unhalved, "a face is ill-formed")
        for k in rest:
            require(self.is_concave_between(j, k), "det J is not shown to be concave between two actions")
        return [self.face([j]), self.face(rest)]

    def multiplier_term(self, own: range, mu: int, nu: int) -> list[int]:
        """The coefficients, rounded down, of mu s + nu (s^2 - sum (t_j - centre_j)^2), where s = sum t - 1.

        This is at most 0 on the player's simplex. The squares cancel, so it is affine in each t_j, and at a corner
        (t_j - centre_j)^2 is width_j^2 / 4.
        """
        degrees = self.degrees[own.start : own.stop]
        require(nu == 0 or (nu > 0 and max(degrees) <= 1), "a multiplier of s^2 is not allowed")
        finer = lcm(*filter(None, degrees))
        one = GRID * finer  # s counts in units of 1 / one, so that it is whole at every node
        sums = [(sum(self.low[own.start : own.stop]) - GRID) * finer]
        squares = 0
        for j, degree in zip(own, degrees, strict=True):
            if degree:
                width = self.width[j] * finer
                nodes = range(0, width + 1, width // degree)
                sums = [s + node for s in sums for node in nodes]
                squares += width**2
        quadratic = 4 * nu
        linear = 4 * mu * one
        constant = nu * squares
        divisor = 4 * one**2
        return [((quadratic * s + linear) * s - constant) // divisor for s in sums]

    def least(self, multipliers: list[int], players: list[range]) -> int:
        """A lower bound on the polynomial where the box meets the simplices."""
        added = [0]
        for own, mu, nu in zip(players, multipliers[::2], multipliers[1::2], strict=True):
            term = self.multiplier_term(own, mu, nu)
            added = [a + b for a in added for b in term]
        further = len(self.values) // len(added)  # above 1 if the polynomial has variables beside t
        bounds = []
        for start in range(further):
            bounds.append(min(map(operator.add, self.values[start::further], added)))
        return min(bounds)


def simplex_vertices(missing: int, widths: list[int]) -> set[tuple[int, ...]]:
    """The vertices of the set of all d with 0 <= d_j <= width_j and sum d = missing, for a box that `meets` it.

    At a vertex, every coordinate but one is at an end of its side.
    """
    vertices = set()
    for corner in product(*((0, width) for width in widths)):
        rest = missing - sum(corner)
        for j, width in enumerate(widths):
            if corner[j] == 0 and 0 <= rest <= width:
                vertices.add((*corner[:j], rest, *corner[j + 1 :]))
    return vertices


def cheapest(prices: list[int], missing: int, widths: list[int]) -> int:
    """The least sum of price_j d_j over the same set: the cheapest sides are filled first."""
    total = 0
    for price, width in sorted(zip(prices, widths, strict=True)):
        taken = min(width, missing)
        total += price * taken
        missing -= taken
    return total


class Residuals(NamedTuple):
    """A second kind of leaf, for two players and degree 1. It bounds F = (F + V) - V, where for any matrix C

        V = sum over j < l and k < m of x_j x_l y_k y_m (C_jk - C_jm - C_lk + C_lm)^2.

    For mixed strategies V is the least value, over all offsets r and c, of sum x_j y_k (C_jk - r_j - c_k)^2.
    """

    #: Integers. V counts in the unit of the tree.
    C: Rows
    delta: Fraction
    players: list[range]

    def room(self, own: range) -> int:
        """1 - n delta, times the denominator of delta."""
        return self.delta.denominator - len(own) * self.delta.numerator

    def strategy(self, own: range, t: Sequence[int], grid: int) -> list[int]:
        """x at the point t / grid, times the grid and the denominator of delta."""
        room = self.room(own)
        return [self.delta.numerator * grid + room * entry for entry in t]

    def afford_tree(self, entries: int) -> None:
        n, m = map(len, self.players)
        bits = 2 * longest(self.C) + 4 * self.delta.denominator.bit_length()
        afford(2 ** (n + m) * m**2 + 2**n * (n * m) ** 2, bits, stored=2 ** (n + m) + 2**n * n**2 + 2**m * m**2)
        afford(entries * 2**n * n * m, bits)

    def added_to(self, F: Bernstein, unit: Fraction) -> Bernstein:
        """F + V, at the corners of the unit box."""
        products = []
        for own in self.players:
            strategies = [self.strategy(own, t, 1) for t in product((0, 1), repeat=len(own))]
            products.append([list(map(prod, combinations(x, 2))) for x in strategies])
        twists = []
        for left, right in combinations(transposed(self.C), 2):
            differences = map(operator.sub, left, right)
            twists.append([(a - b) ** 2 for a, b in combinations(differences, 2)])
        V = []
        for of_x in products[0]:
            weights = [dot(of_x, squares) for squares in twists]
            V += [dot(weights, of_y) for of_y in products[1]]
        ((a, b),), divisor = whole([[Fraction(1, F.divisor), unit / self.delta.denominator**4]])
        return Bernstein([a * value + b * v for value, v in zip(F.values, V, strict=True)], divisor, F.degrees)

    def least(self, box: BernsteinBox, leaf: Any) -> int:
        """A lower bound on F, from a box of F + V. The leaf gives a plane by its rise along each side, then r and c.

        F is at least (F + V - plane) + (plane - mean square). The first part is least at a corner.
        """
        size = len(box.width)
        rises = integers(leaf, 2 * size)[:size]
        require(longest([leaf]) <= 256, "a leaf's number is too long")
        plane = [0]
        for rise in reversed(rises):
            plane += [height + rise for height in plane]
        slopes = [rise * (GRID // width) for rise, width in zip(rises, box.width, strict=True)]
        return min(map(operator.sub, box.values, plane)) + self.least_on_simplices(box, slopes, leaf[size:])

    def least_on_simplices(self, box: BernsteinBox, slopes: list[int], offsets: list[int]) -> int:
        """Of plane - mean square, rounded down. It is affine in each player's t, so it is least at a vertex of the
        row player's part of the box, and the column player answers with the cheapest point of theirs.
        """
        rows, columns = self.players
        n = len(rows)
        squares = []
        for column, c in zip(transposed(self.C), offsets[n:], strict=True):
            squares.append([(entry - r - c) ** 2 for entry, r in zip(column, offsets[:n], strict=True)])
        one = (self.delta.denominator * GRID) ** 2
        slopes = [slope * (one // GRID) for slope in slopes]
        lowest_y = self.strategy(columns, box.low[n:], GRID)
        room = self.room(columns)
        values = []
        for move in simplex_vertices(GRID - sum(box.low[:n]), box.width[:n]):
            x = self.strategy(rows, list(map(operator.add, box.low[:n], move)), GRID)
            means = [dot(x, column) for column in squares]
            prices = [slope - room * mean for slope, mean in zip(slopes[n:], means, strict=True)]
            answer = cheapest(prices, GRID - sum(box.low[n:]), box.width[n:])
            values.append(dot(slopes[:n], move) - dot(means, lowest_y) + answer)
        return min(values) // one


def unit_box(F: Bernstein, unit: Fraction) -> BernsteinBox:
    """The root of a tree, with F in whole multiples of the unit, rounded down."""
    greatest = max(map(abs, F.values))
    require(unit * F.divisor * 2**128 > greatest, "the unit is negative or too fine")
    divisor = unit.numerator * F.divisor
    afford(len(F.values), divisor.bit_length())
    factor = unit.denominator
    values = [value * factor // divisor for value in F.values]
    count = len(F.degrees)
    return BernsteinBox(values, [0] * count, [GRID] * count, F.degrees)


def tree_bound(
    F: Bernstein,
    players: list[range],
    unit: Fraction,
    tree: list[Any],
    patch: Any = (),
    residuals: Residuals | None = None,
) -> list[Fraction]:
    """The least bound on F over the leaves, where each player's t sums to 1; nothing if all lie in the patch.

    `patch` is a pair of corners. The walk is led by the boxes and not by the tree, so no part can be left out.
    """
    entries = listed(tree)[::-1]
    if residuals:
        residuals.afford_tree(len(entries))
        F = residuals.added_to(F, unit)
    pending = [unit_box(F, unit)]
    bounds = []
    work = 0
    while pending:
        box = pending.pop()
        if not box.meets(players):
            continue
        size = len(box.values)
        work += size * max(box.degrees) + 500
        afford(work, stored=size * len(pending) // 2)
        require(entries, "the boxes do not cover the region")
        entry = entries.pop()
        if type(entry) is int:
            pending += reversed(box.halved(entry))
        elif residuals:  # the boxes hold F + V, so no other entry would speak of F
            bounds.append(residuals.least(box, entry))
        elif isinstance(entry, dict):
            (axes,) = fields(entry, "apart")
            work += 10 * size * (len(integers(axes)) - 1)
            afford(work)
            pending += reversed(box.faces_apart(axes, players))
        elif entry == "patch":
            require(patch and box.lies_in(*patch), "a box is not inside the convex patch")
        else:
            multipliers = integers(entry, 2 * len(players))
            bounds.append(box.least(multipliers, players))
    require(not entries, "the tree has entries left over")
    return [min(bounds) * unit] if bounds else []


# 4. One round of learning, and its det J


def payoff_sums(A: Rows, B: Rows) -> set[Fraction]:
    sums: set[Fraction] = set()
    for a, b in zip(A, B, strict=True):
        sums.update(map(operator.add, a, b))
    return sums


class Map(NamedTuple):
    """One round: p -> p + eps u + surrogate eps^2 (du/dp) u, where the regulariser has 1/h''(x) = x^power.

    A point x is the list of all probabilities, the row player's first. S1 is where each is at least delta.
    """

    A: Any
    #: Empty for one population.
    B: Any
    eps: Any
    power: int
    surrogate: Fraction
    #: Each player's positions in a point.
    players: list[range]

    @property
    def size(self) -> int:
        return self.players[-1].stop

    @property
    def is_mwu(self) -> bool:
        return self.power == 1 and not self.surrogate

    def owners(self) -> list[range]:
        """For each action, the positions of its player."""
        return [own for own in self.players for _ in own]

    def payoffs(self) -> Rows:
        """M, for which the payoffs of all actions are u = M x."""
        if not self.B:
            return list(map(list, self.A))
        n, m = map(len, self.players)
        upper = [[0] * n + list(row) for row in self.A]
        lower = [column + [0] * m for column in transposed(self.B)]
        return upper + lower

    def length(self, x: list[Any]) -> int:
        """The bits of the game, the rule and a point over one denominator, to estimate work by."""
        rule = [self.eps, self.power, self.surrogate, 1]
        rows, _ = whole([*self.payoffs(), rule, x])
        return longest(rows)

    def is_constant(self, delta: Fraction) -> bool:
        """Whether det J is constant on S1: the weights are, or a player has one action, or S1 is one point."""
        fewest = min(map(len, self.players))
        return self.power == 0 or fewest == 1 or delta * fewest == 1

    def is_monotone(self) -> bool:
        """Whether v'Mv >= 0 whenever each player's part of v sums to 0. For two players a constant sum is asked."""
        if not self.B:
            return semidefinite(self.A)
        return len(payoff_sums(self.A, self.B)) == 1

    def bordered(self, weights: Rows, ones: Sequence[int] = (1, 1), count: int = 1) -> tuple[list[Rows], int]:
        """The integer rows of [[0, -1'], [w, I + eps diag(w) M]] for each listed w_j, and the determinant's divisor.

        The border has a row and a column for each player. The determinant N(w) is affine in each w_j, and
        det J = N(w) / D(w), where D is the product of the players' sums of w. For the choice i of a row, `ones[i]`
        stands for the 1 of I. So a weight of 1 with a 0 there gives the row's slope in w_j. `count` is the number of
        determinants that the caller will take.
        """
        size = self.size
        afford(size**3, 10 * size)
        border = len(self.players)
        choices = []
        for own in self.players:
            row = [0] * (border + size)
            for j in own:
                row[border + j] = -1
            choices.append([row])
        divisor = 1
        for j, payoffs in enumerate(self.payoffs()):
            slope = [int(j in own) for own in self.players]
            slope += [payoff and self.eps * payoff for payoff in payoffs]
            options = []
            for i, weight in enumerate(weights[j]):
                option = [entry and weight * entry for entry in slope]
                option[border + j] += ones[i]
                options.append(option)
            rows, unit = whole(options)
            choices.append(rows)
            divisor *= unit
            afford(size**3, divisor.bit_length())
        bits = sum(map(longest, choices))
        afford(size**3 + 30 * count, bits, stored=4 * count + 3 * size**2)
        return choices, divisor

    def det(self, x: list[Fraction]) -> Fraction:
        """det J at a point. An action that is not played has no weight, even for power 0."""
        if self.surrogate:
            afford(2 ** len(x) * 1000, 4 * len(x) * self.length(x))
            return Fraction(self.surrogate_det(x))
        w = [probability**self.power if probability else 0 for probability in x]
        choices, divisor = self.bordered([[weight] for weight in w])
        rows = [row for (row,) in choices]
        if self.B:  # a player's actions do not meet each other, so their block is diagonal
            own = max(self.players, key=len)
            N = determinant_around(rows, range(2 + own.start, 2 + own.stop))
        else:
            N = determinant(rows)
        D = prod(sum(w[own.start : own.stop]) for own in self.players)
        return Fraction(N, divisor) / D

    def surrogate_det(self, x: list[Any]) -> Any:
        """det J for numbers or polynomials x. J = I + G H, where H = dx/dp and G is the move's derivative in x."""
        M = self.payoffs()
        columns = transposed(M)
        owners = self.owners()
        u = [dot(row, x) for row in M]

        def means(v: list[Any]) -> list[Any]:  # for each action, the mean of v under its player's strategy
            found = []
            for own in self.players:
                part = slice(own.start, own.stop)
                found += [dot(v[part], x[part])] * len(own)
            return found

        def times_H(v: list[Any]) -> list[Any]:  # H is diag(x) - x x' for each player
            centred = map(operator.sub, v, means(v))
            return list(map(operator.mul, x, centred))

        def gradient(v: list[Any]) -> list[Any]:  # of eps v'x + surrogate eps^2 v'Hu, in x
            Hv = times_H(v)
            mean_v = means(v)
            slopes = []
            for k, column in enumerate(columns):
                through_H = v[k] * (u[k] - mean_u[k]) - mean_v[k] * u[k]
                through_u = dot(Hv, column)
                slopes.append(self.eps * v[k] + second_order * (through_H + through_u))
            return slopes

        mean_u = means(u)
        second_order = self.surrogate * self.eps**2
        # J fixes each player's vector of ones, so the last action's row is subtracted and that action drops out.
        kept = [j for j, own in enumerate(owners) if j != own[-1]]
        reduced = []
        for j in kept:
            last = owners[j][-1]
            row = times_H(gradient(list(map(operator.sub, M[j], M[last]))))
            row[j] += 1
            reduced.append([row[k] for k in kept])
        return laplace(reduced)

    def excess(self, delta: Fraction, level: Fraction) -> Bernstein:
        """det J - level in t, where x = delta + (1 - n delta) t. For power > 1, times D(w) over its least value."""
        room = [1 - len(own) * delta for own in self.owners()]
        if self.surrogate:
            return self.surrogate_excess(delta, level, room)
        power = self.power
        count = (power + 1) ** self.size
        if count > 2**20:
            raise NotJudged("box trees stop at 20 actions (log-barrier: 12)")
        # N and D are affine in each w_j = x_j^power, so their coefficients are their values at those of the w_j.
        weights = []
        for spare in room:
            top = delta + spare
            weights.append([delta ** (power - i) * top**i for i in range(power + 1)])
        choices, divisor = self.bordered(weights, [1] * (power + 1), count)
        w, w_unit = whole(weights)
        totals = []
        for own in self.players:
            totals.append(list(map(sum, product(*w[own.start : own.stop]))))
        Ds = map(prod, product(*totals))

        # This is (N - multiple D) / (least D) - (level - multiple). For power 1, D = 1 on S1, and taking it off all
        # the same leaves no curvature of order 0 in eps.
        multiple = 1 if power == 1 else level
        least_D = Fraction(1, prod(map(len, self.players)) ** (power - 1))
        of_N = 1 / (least_D * divisor)
        of_D = multiple / (least_D * w_unit ** len(self.players))
        ((a, b, c),), unit = whole([[of_N, of_D, level - multiple]])
        values = [a * N - b * D - c for N, D in zip(determinants(choices), Ds, strict=True)]
        return Bernstein(values, unit, (power,) * self.size)

    def surrogate_excess(self, delta: Fraction, level: Fraction, room: list[Fraction]) -> Bernstein:
        if self.size - len(self.players) > 4:
            raise NotJudged("the surrogate is limited to 5 actions, 3x3 or 2x4")
        afford(10**8, 20 * self.length(room))
        x: list[Any] = []
        for own in self.players:
            free = [Polynomial({256**j: room[j]}) + delta for j in own[:-1]]
            x += [*free, 1 - sum(free)]
        excess = Polynomial.of(self.surrogate_det(x)) - level
        terms = {(0,) * self.size: 0}
        for key, coefficient in excess.items():
            exponents = tuple(key.to_bytes(self.size, "little"))
            terms[exponents] = coefficient
        return bernstein(terms)

    def convex_bound(self, delta: Fraction, sign: int, low: Any, high: Any, at: Any, bend: Any) -> Fraction:
        """A lower bound on sign det J where low <= t <= high, by a tangent plane of a convex function below it.

        That function is sign det J - sum of bend_j z_j (span_j - z_j), with z = x - x(low) and span = x(high) - x(low).
        """
        require(self.is_mwu and not self.B, "a convex patch needs MWU in one population")
        actions = range(self.size)
        room = 1 - self.size * delta
        z = [room * (at[j] - low[j]) for j in actions]
        span = [room * (high[j] - low[j]) for j in actions]
        require(sum(at) == 1 and min(z) >= 0, "the patch's point is outside it")
        require(min(bend) >= 0, "a bend is negative")
        corner = [delta + room * t for t in low]
        require(is_convex(self, sign, corner, sum(z), bend), "det J is not shown to be convex on the patch")

        value, slopes = tangent(self, sign, [delta + room * t for t in at])
        for j in actions:
            value -= bend[j] * z[j] * (span[j] - z[j])
            slopes[j] -= bend[j] * (span[j] - 2 * z[j])
        # The plane is least where all of z lies on the action with the least slope.
        return value + min(slopes) * sum(z) - dot(slopes, z)

    def outer_bound(self, delta: Fraction, sign: int, evidence: Any, F: Bernstein | None = None) -> Fraction:
        """The lower bound on sign det J over S1 that a tree proves. A caller that holds `excess` may pass it."""
        names = "unit tree"
        level = Fraction(1)
        patch = []
        if self.power != 1:
            names += " level"
            level = number(evidence["level"])
        if "patch" in evidence:
            names += " patch"
            patch = vectors(fields(evidence["patch"], "low high at bend"), [len(self.A)] * 4)
        residuals = None
        if "residuals" in evidence:
            names += " residuals"
            require(self.is_mwu and self.B, "residuals need MWU and two players")
            n, m = map(len, self.players)
            C = [integers(row, m) for row in listed(evidence["residuals"], n)]
            residuals = Residuals(C, delta, self.players)
        unit, tree, *_ = fields(evidence, names)

        if F is None:
            F = self.excess(delta, level)
        if sign < 0:
            F = F._replace(values=list(map(operator.neg, F.values)))
        bounds = []
        for least in tree_bound(F, self.players, number(unit), tree, patch[:2], residuals):
            if self.power != 1:  # F is the excess times a factor of at least 1, so only a negative bound carries over
                least = min(least, Fraction(0))
            bounds.append(sign * level + least)
        if patch:
            bounds.append(self.convex_bound(delta, sign, *patch))
        return min(bounds)


# 5. The vertex rule

#: Up to this many vertices are cheaper to evaluate one by one than all at once.
FEW_VERTICES = 3

#: The action that each player favours.
Vertex = tuple[int, ...]


def read_symmetries(f: Map, table: Any) -> Rows:
    """Permutations of each player's actions that change no payoff. Renaming actions so does not change det J."""
    afford(len(listed(table)) * 10 * f.size**2)
    M = f.payoffs()
    for image in table:
        integers(image, f.size)
        for own in f.players:
            require(sorted(image[own.start : own.stop]) == list(own), "a symmetry does not permute a player's actions")
        for j, row in enumerate(M):
            require([M[image[j]][k] for k in image] == row, "a symmetry changes a payoff")
    return table


def representatives(f: Map, symmetries: Rows) -> list[Vertex]:
    """Vertices from which the symmetries lead to all others."""
    chosen = []
    reached = set()
    for vertex in product(*f.players):
        if vertex not in reached:
            chosen.append(vertex)
        pending = [vertex]
        while pending:
            actions = pending.pop()
            if actions not in reached:
                reached.add(actions)
                for image in symmetries:
                    pending.append(tuple(image[j] for j in actions))
    return chosen


def least_vertex(
    f: Map, delta: Fraction, det: Callable[[tuple[Fraction, ...]], Fraction], symmetries: Rows
) -> Fraction:
    """The least det J at a vertex of S1, for MWU in a monotone game. `det` gives det J at a point."""
    if delta == 0:
        return Fraction(1)  # at a pure strategy dx/dp = 0
    vertices = contenders(f, delta, representatives(f, symmetries))
    if len(vertices) > FEW_VERTICES:
        return least_by_cramer(f, delta, vertices)
    values = []
    for actions in vertices:
        x = [delta] * f.size
        for j, own in zip(actions, f.players, strict=True):
            x[j] += 1 - len(own) * delta
        values.append(det(tuple(x)))
    return min(values)


def least_by_cramer(f: Map, delta: Fraction, vertices: list[Vertex]) -> Fraction:
    """A vertex differs from (delta, ..., delta) in one row per player, so Cramer's rule gives all at once."""
    weights = [[delta, 1 - (len(own) - 1) * delta] for own in f.owners()]
    choices, divisor = f.bordered(weights)
    border = len(f.players)
    favoured = sorted(set(chain(*vertices)))
    base = [options[0] + [0] * len(favoured) for options in choices]
    raised = []
    for place, j in enumerate(favoured):
        base[border + j][len(choices) + place] = -1
        raised.append(choices[border + j][1] + [0] * len(favoured))

    # Eliminating the base, whose determinant is positive, leaves (raised rows) (base)^-1 on the favoured actions.
    det, K, scale = schur(base + raised, len(base))
    minors = [principal_minor(K, tuple(map(favoured.index, actions))) for actions in vertices]
    factor = abs(det) * scale**border / divisor
    return min(factor * min(minors), factor * max(minors))


def principal_minor(K: Rows, actions: Vertex) -> Any:
    """On one action or on two."""
    if len(actions) == 1:
        (j,) = actions
        return K[j][j]
    j, l = actions
    return K[j][j] * K[l][l] - K[j][l] * K[l][j]


def contenders(f: Map, delta: Fraction, vertices: list[Vertex]) -> list[Vertex]:
    """Those of the vertices that may have the least det J among them.

    Let P take each player's mean off a vector. Where a player favours j, dx/dp = delta P (I + gain e_j e_j') P with
    gain = n (1 - n delta). So with S = eps delta P M P and K = (I + S)^-1 S, det J is det(I + S) times the principal
    minor of I + K diag(gain) on the favoured actions. The first factor is the same positive number at every vertex.
    An estimate of K, with a proved error, therefore rules out all vertices but near ties.
    """
    if len(vertices) <= FEW_VERTICES:
        return vertices
    try:
        T, unit = centred_payoffs(f, f.eps * delta)
    except NotJudged:  # it needs one denominator for the whole game, and the exact method only one for each row
        return vertices
    if longest(T) > unit.bit_length() + 20:  # floats would give no useful guess
        return vertices
    K, scale, error = estimate_quotient(T, unit)

    (gains,), gain_unit = whole([[len(own) * (1 - len(own) * delta) for own in f.owners()]])
    one = scale * gain_unit
    factors = [list(map(operator.mul, row, gains)) for row in K]
    for j in range(f.size):
        factors[j][j] += one
    minors = [principal_minor(factors, actions) for actions in vertices]

    slack = error * max(gains)  # of an entry of `factors`
    if f.B:  # and now of a difference of two products of entries
        greatest = 2 ** longest(factors)
        slack = 2 * (2 * greatest * slack + slack**2)
    ceiling = min(minors) + 2 * slack
    return [actions for actions, minor in zip(vertices, minors, strict=True) if minor <= ceiling]


def centred_payoffs(f: Map, factor: Fraction) -> tuple[Rows, int]:
    """Integers T and a unit, with T / unit = factor P M P."""
    T, unit = whole(f.payoffs())
    afford(f.size**3, longest(T) + factor.numerator.bit_length())
    common = lcm(*map(len, f.players))
    for _ in ("rows", "columns"):
        centred = []
        for row in T:
            new = []
            for own in f.players:
                part = row[own.start : own.stop]
                mean = sum(part) * (common // len(own))
                new += [common * entry - mean for entry in part]
            centred.append(new)
        T = transposed(centred)
    for row in T:
        row[:] = [factor.numerator * entry for entry in row]
    return T, unit * common**2 * factor.denominator


def estimate_quotient(T: Rows, unit: int) -> tuple[Rows, int, int]:
    """Integers K, scale and error, such that each entry of K is within error of scale (I + S)^-1 S, for S = T / unit.

    Floats make the guess, and nothing rests on them. Since v'Sv >= 0, I + S shortens no vector. So a column's error
    is no longer than its residual, which is computed exactly.
    """
    size = len(T)
    scale = 2**90
    rows = []
    for j, row in enumerate(T):
        S = [entry / unit for entry in row]
        rows.append(S + S)
        rows[j][j] += 1
    for j in range(size):  # Gauss and Jordan's elimination on [I + S, S], dropping each finished column
        pivot = max(rows[j][0], 1.0)
        pivot_row = [entry / pivot for entry in rows[j][1:]]
        for i, (first, *rest) in enumerate(rows):
            rows[i] = [a - first * b for a, b in zip(rest, pivot_row, strict=True)] if first else rest
        rows[j] = pivot_row
    K = []
    for row in rows:
        K.append([round(entry * scale) if abs(entry) <= 2 else 0 for entry in row])

    error = 0
    for k, column in enumerate(transposed(K)):
        residual = 0
        for j, row in enumerate(T):
            residual += abs(scale * row[k] - unit * column[j] - dot(row, column))
        error = max(error, residual // unit + 1)
    return K, scale, error


# 6. The convex patch

#: For `Map.bordered`: a row at the point, and then its slope in that action's probability.
VALUE_THEN_SLOPE = (1, 0)


def is_convex(f: Map, sign: int, corner: list[Fraction], reach: Any, bend: list[Fraction]) -> bool:
    """Whether sign det J + sum bend_j z_j^2 is shown to be convex on the simplex of all corner + z, with sum z = reach.

    The Hessian is an affine part, which is tested at the vertices, and higher terms, which are charged to its diagonal.
    """
    n = f.size
    choices, divisor = f.bordered([[x, 1] for x in corner], VALUE_THEN_SLOPE, 2**n)
    # det J is affine in each z_j. The coefficient of a product of z's stands at the sum of their bits.
    taylor = [sign * coefficient for coefficient in determinants(choices)]
    bits = [2 ** (n - 1 - j) for j in range(n)]

    diagonal = [2 * entry * divisor for entry in bend]
    for j, k in combinations(range(n), 2):
        pair = bits[j] + bits[k]
        others = [bit for bit in bits if not bit & pair]
        for degree in range(2, n - 1):
            greatest = max(abs(taylor[sum(chosen, pair)]) for chosen in combinations(others, degree))
            # The products of `degree` different z's total at most reach^degree / degree!.
            charge = greatest * reach**degree / factorial(degree)
            diagonal[j] -= charge
            diagonal[k] -= charge

    for vertex in bits:
        hessian = [[entry] * n for entry in diagonal]
        for j, k in combinations(range(n), 2):
            pair = bits[j] + bits[k]
            mixed: Any = taylor[pair]
            if not vertex & pair:
                mixed += reach * taylor[pair + vertex]
            hessian[j][k] = mixed
            hessian[k][j] = mixed
        if not semidefinite(hessian):
            return False
    return True


def tangent(f: Map, sign: int, x: list[Fraction]) -> tuple[Fraction, list[Fraction]]:
    """The value of sign det J at a point, and its slope in each probability."""
    choices, divisor = f.bordered([[probability, 1] for probability in x], VALUE_THEN_SLOPE)
    rows = [options[0] for options in choices]
    slopes = []
    for j in range(1, len(rows)):
        changed = rows[:]
        changed[j] = choices[j][1]
        slopes.append(Fraction(sign * determinant(changed), divisor))
    return Fraction(sign * determinant(rows), divisor), slopes


# 7. Games, bounds and the distance c(A)


def read_point(at: Any, players: list[range]) -> list[Fraction]:
    x = []
    for strategy in vectors(at, list(map(len, players))):
        require(sum(strategy) == 1 and min(strategy) >= 0, "the point is not a mixed strategy")
        x += strategy
    return x


class StatedGame(NamedTuple):
    kind: str
    A: Rows
    #: Empty for one population.
    B: Rows
    players: list[range]

    def __str__(self) -> str:
        words = f"this {len(self.A)}x{len(self.A[0])} {self.kind} game, A = {shown(self.A)}"
        if self.kind in ("bimatrix", "constant-sum"):
            words += f" and B = {shown(self.B)}"
        return words

    def point(self, at: Any) -> list[Fraction]:
        return read_point(at, self.players)


def read_game(table: Any) -> StatedGame:
    """The kind that is returned is one that the payoffs have.

    A file may call a constant-sum game zero-sum, as the toolkit's readers do. It is then named constant-sum.
    """
    kind = table["kind"]
    n = len(listed(table["A"]))
    require(n, "a player has no action")
    if kind == "one-population":
        fields(table, "kind A")
        return StatedGame(kind, vectors(table["A"], [n] * n), [], [range(n)])
    fields(table, "kind A B")
    m = len(listed(table["A"][0]))
    require(m, "a player has no action")
    A = vectors(table["A"], [m] * n)
    B = vectors(table["B"], [m] * n)
    if kind == "zero-sum":
        sums = payoff_sums(A, B)
        require(len(sums) == 1, "the game is not zero-sum: B must be -A")
        if sums != {0}:
            kind = "constant-sum"
    elif kind == "coordination":
        require(A == B, "the game is not a coordination game: B must be A")
    else:
        require(kind == "bimatrix", "the game's kind is not a known one")
    return StatedGame(kind, A, B, [range(n), range(n, n + m)])


class StatedRule(NamedTuple):
    """FTRL with 1/h''(x) = scale x^power, or its one-step surrogate of this optimism."""

    scale: Fraction
    power: int
    surrogate: Fraction

    def __str__(self) -> str:
        words = f"FTRL with 1/h''(x) = {self.scale} x^{self.power}"
        if self.scale == self.power == 1:
            words = "MWU"
        if self.surrogate:
            words += f"'s surrogate of optimism {self.surrogate}"
        return words

    def step(self, game: StatedGame, eps: Fraction | int) -> Map:
        """The weights' scale acts on det J as eps does."""
        return Map(game.A, game.B, self.scale * eps, self.power, self.surrogate, game.players)


def read_rule(table: Any) -> StatedRule:
    scale, power, surrogate = map(number, fields(table, "scale power surrogate"))
    powers = [1] if surrogate else range(9)
    require(scale > 0 and surrogate >= 0 and power in powers, "the rule is not a known one")
    return StatedRule(scale, int(power), surrogate)


def check_bound(certificate: Any) -> str:
    """A maximum is the minimum of -det J. A point proves the inner end of the interval, and the evidence the outer."""
    fields(certificate, "format kind lemma game rule eps delta extremum lower upper at evidence")
    kind = certificate["kind"]
    evidence = certificate["evidence"]
    require(certificate["lemma"] == LEMMAS[kind], "the lemma is not that of the kind")
    require(("patch" in evidence) == (kind == "convexity"), "a patch belongs to the kind convexity, and to no other")
    game = read_game(certificate["game"])
    rule = read_rule(certificate["rule"])
    eps = number(certificate["eps"])
    delta = number(certificate["delta"])
    lower = number(certificate["lower"])
    upper = number(certificate["upper"])
    require(eps > 0, "eps is not positive")
    if certificate["extremum"] == "minimum":
        extremum, sign, outer, inner = "minimum", 1, lower, upper
    else:
        require(certificate["extremum"] == "maximum", "the extremum is neither minimum nor maximum")
        extremum, sign, outer, inner = "maximum", -1, -upper, -lower

    f = rule.step(game, eps)
    det = cache(lambda x: f.det(list(x)))
    x = game.point(certificate["at"])
    require(0 <= delta <= min(x), "the point is not in the region")
    require(delta > 0 or rule.power > 0, "for power 0, det J jumps where a probability is 0, so delta must be positive")
    attained = sign * det(tuple(x))
    require(attained <= inner, "det J at the point does not reach the inner bound")

    if f.is_constant(delta):
        require(kind == "vertex", "det J is constant on this region, so the kind must be vertex")
        fields(evidence, "")
        proved = attained
    elif kind == "vertex":
        fields(evidence, "symmetries" if "symmetries" in evidence else "")
        require(sign == 1 and f.is_mwu and f.is_monotone(), "the vertex rule does not apply")
        proved = least_vertex(f, delta, det, read_symmetries(f, evidence.get("symmetries", [])))
    else:
        proved = f.outer_bound(delta, sign, evidence)
    require(outer <= proved, "the evidence does not reach the outer bound")
    return (
        f"For {rule} in {game}, at eps = {eps}, the {extremum} of det J where every probability is at least {delta} "
        f"lies between {lower} and {upper}. This rests on the lemma {LEMMAS[kind]}."
    )


def read_distance(game: StatedGame, evidence: Any) -> Fraction:
    """c(A): twice the least distance, entry by entry, of A from a matrix row_j + col_k."""
    c, row, col, cycle = fields(evidence, "c row col cycle")
    n = len(game.A)
    m = len(game.A[0])
    distance = number(c)
    scaled, _ = whole([*game.A, vector(row, n), vector(col, m), [distance]])
    *A, row, col, (c,) = scaled

    for j, k in product(range(n), range(m)):
        require(2 * abs(A[j][k] - row[j] - col[k]) <= c, "A is not within c/2 of row + col")

    # Along a cycle every row_j + col_k cancels. So no such matrix is nearer than half the mean of these differences.
    require(listed(cycle), "the cycle is empty")
    for cell in cycle:
        j, k = integers(cell, 2)
        require(0 <= j < n and 0 <= k < m, "the cycle must list cells of A, counted from 0")
    total = 0
    for (j, k), (following, _) in pairwise(cycle + cycle[:1]):
        total += A[j][k] - A[following][k]
    require(total == c * len(cycle), "the cycle misses c")
    return distance


def check_distance(certificate: Any) -> str:
    _, _, table, evidence = fields(certificate, "format kind game distance")
    game = read_game(table)
    c = read_distance(game, evidence)
    return f"The matrix A has distance c(A) = {c} from trivial games, in {game}."


# 8. Intervals

#: Of exp, log and sqrt.
DIGITS = 200


class Interval(NamedTuple):
    """The least and the greatest value that a number may have. True is 1 and false is 0, so (0, 1) is undecided."""

    low: Fraction
    high: Fraction

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    def meets(self, other: "Interval") -> bool:
        return self.low <= other.high and other.low <= self.high


def exactly(value: Any) -> Interval:
    value = Fraction(value)
    return Interval(value, value)


TRUE = exactly(1)
FALSE = exactly(0)
UNDECIDED = Interval(FALSE.low, TRUE.high)


def truth(a: Interval) -> Interval:
    require(a in (TRUE, FALSE, UNDECIDED), "a number stands where a comparison is needed")
    return a


def negative(a: Interval) -> Interval:
    return Interval(-a.high, -a.low)


def magnitude(a: Interval) -> Interval:
    return Interval(max(a.low, -a.high, FALSE.low), max(a.high, -a.low))


def add(a: Interval, b: Interval) -> Interval:
    low = a.low + b.low
    if a.is_exact and b.is_exact:
        return Interval(low, low)
    return Interval(low, a.high + b.high)


def subtract(a: Interval, b: Interval) -> Interval:
    return add(a, negative(b))


def multiply(a: Interval, b: Interval) -> Interval:
    if a.is_exact and b.is_exact:
        return exactly(a.low * b.low)
    corners = [p * q for p, q in product(a, b)]
    return Interval(min(corners), max(corners))


def divide(a: Interval, b: Interval) -> Interval:
    require(not b.meets(FALSE), "a denominator may be 0")
    return multiply(a, Interval(1 / b.high, 1 / b.low))


def power(base: Interval, exponent: Interval) -> Interval:
    """A whole exponent means repeated multiplication, with 0 ** 0 = 1. Any other needs a base that is not negative."""
    if not exponent.is_exact or exponent.low.denominator != 1:
        if base == FALSE and exponent.low > 0:
            return base
        require(base.low > 0, "an exponent that is not whole needs a positive base")
        return exp(multiply(exponent, log(base)))
    count = int(exponent.low)
    if count < 0:
        return divide(TRUE, power(base, exactly(-count)))
    for end in base:
        if end not in (-1, 0, 1):
            afford(10**4, bits=count * (end.numerator * end.denominator).bit_length())
    if count % 2 == 0:
        base = magnitude(base)
    return Interval(base.low**count, base.high**count)


def rounded(function: str, value: Fraction, up: bool) -> Fraction:
    """A bound on exp, ln or sqrt. The decimal module rounds each to the nearest, so this steps one place further."""
    rounding = decimal.ROUND_CEILING if up else decimal.ROUND_FLOOR
    context = decimal.Context(DIGITS, rounding, Emin=-9999, Emax=9999, flags=[], traps=[])
    argument = context.divide(value.numerator, value.denominator)
    result = getattr(context, function)(argument)
    if context.flags[decimal.Overflow] or not result.is_finite():
        raise NotJudged("exp, log and sqrt are limited to numbers between 1e-9999 and 1e9999")
    if context.flags[decimal.Inexact]:
        result = context.next_plus(result) if up else context.next_minus(result)
    return Fraction(result)


def increasing(function: str, a: Interval) -> Interval:
    return Interval(rounded(function, a.low, up=False), rounded(function, a.high, up=True))


def exp(a: Interval) -> Interval:
    return increasing("exp", a)


def log(a: Interval, base: Interval | None = None) -> Interval:
    require(a.low > 0, "a logarithm's argument is not shown to be positive")
    natural = increasing("ln", a)
    return natural if base is None else divide(natural, log(base))


def sqrt(a: Interval) -> Interval:
    require(a.low >= 0, "a root's argument may be negative")
    return increasing("sqrt", a)


def is_whole(a: Interval) -> Interval:
    if floor(a.high) < a.low:
        return FALSE
    return TRUE if a.is_exact else UNDECIDED


def compare(relation: Callable[[Any, Any], bool], a: Interval, b: Interval) -> Interval:
    """The outcome depends only on the sign of a - b, so every sign that is possible is tried."""
    outcomes = set()
    if a.low < b.high:
        outcomes.add(relation(0, 1))
    if a.high > b.low:
        outcomes.add(relation(1, 0))
    if a.meets(b):
        outcomes.add(relation(0, 0))
    if len(outcomes) > 1:
        return UNDECIDED
    return TRUE if True in outcomes else FALSE


def fold(name: str, parts: list[Interval]) -> Interval:
    """Each of the FOLDS rises with every part, so it may be taken at both ends."""
    if name in ("all", "any"):
        parts = list(map(truth, parts))
    if name in ("min", "max"):
        require(parts, "a minimum or maximum is taken over nothing")
    low = FOLDS[name](part.low for part in parts)
    high = FOLDS[name](part.high for part in parts)
    return Interval(Fraction(low), Fraction(high))


FOLDS: dict[str, Any] = {"sum": sum, "min": min, "max": max, "all": all, "any": any}
FUNCTIONS: dict[str, Callable[..., Interval]] = {
    "exp": exp,
    "log": log,
    "sqrt": sqrt,
    "abs": magnitude,
    "whole": is_whole,
}
ARITHMETIC = {ast.Add: add, ast.Sub: subtract, ast.Mult: multiply, ast.Div: divide, ast.Pow: power}
RELATIONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.GtE: operator.ge,
    ast.Gt: operator.gt,
}


# 9. Formulas

ROWS, COLS, ACTIONS = "rows", "cols", "actions"
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
#: Python would read a look-alike letter as the plain one, and skip a comment.
FORMULA = re.compile(r"[A-Za-z0-9_ \n+\-*/<>=!,()\[\]]+")


class IndexValue(NamedTuple):
    """What an index stands for: a position counted from 1, and the set that it was drawn from, if any."""

    value: Any
    domain: str = ""


class Meaning(NamedTuple):
    """What a name stands for."""

    #: The set of each subscript, or "" where any will do.
    slots: tuple[str, ...]
    #: From an IndexValue for each slot to an Interval.
    at: Callable[..., Interval]


class StatedDefinition(NamedTuple):
    name: str
    indices: list[str]
    body: ast.expr

    def __str__(self) -> str:
        head = self.name
        if self.indices:
            head += f"[{', '.join(self.indices)}]"
        return f"{head} means {ast.unparse(self.body)}"


def parse(text: Any) -> ast.expr:
    if not isinstance(text, str) or not FORMULA.fullmatch(text):
        raise Invalid(f"a formula is outside the checker's language: {text!a:.60}")
    return ast.parse(text, mode="eval").body


def subscripts(node: ast.Subscript) -> list[ast.expr]:
    if isinstance(node.slice, ast.Tuple):
        require(node.slice.elts, "a subscript is empty")
        return node.slice.elts
    return [node.slice]


def plain_name(node: ast.expr) -> str:
    if not isinstance(node, ast.Name):
        raise Invalid(f"expected a name: {ast.unparse(node)!a:.60}")
    return node.id


def read_definition(head: Any, body: Any) -> StatedDefinition:
    """The head is a name, or a name with indices such as gap[i, j]."""
    node = parse(head)
    indices = []
    if isinstance(node, ast.Subscript):
        indices = list(map(plain_name, subscripts(node)))
        node = node.value
    return StatedDefinition(plain_name(node), indices, parse(body))


class Grammar:
    """Admits a formula only if every part of it is in the language, whether or not that part is ever evaluated."""

    def __init__(
        self, arity: dict[str, int], sets: Sequence[str], renamed: dict[str, str], operators: Sequence[str] = ()
    ) -> None:
        #: The number of subscripts of each name.
        self.arity = arity
        self.sets = sets
        #: These names are replaced in the tree itself, which is then both evaluated and printed.
        self.renamed = renamed
        #: Further functions. `det` takes loops, `diff` a formula and an entry of p, and the others one formula.
        self.operators = operators

    def admit(self, node: ast.expr, bound: frozenset[str]) -> None:
        """`bound` holds the indices that are in scope."""
        parts: list[ast.expr] = []
        match node:
            case ast.Constant(value=value) if type(value) is int:
                pass
            case ast.Name(id=name) if name in bound:
                # In a claim, the n of all(n >= 2 for n in rows) would be the size.
                require(self.arity.get(name) != 0, f"{name} is both an index and a number")
            case ast.Name():
                self.admit_name(node, 0)
            case ast.Subscript(value=ast.Name() as array):
                self.admit_name(array, len(subscripts(node)))
                parts = [part for part in subscripts(node) if not is_position(part, bound)]
            case ast.UnaryOp(op=ast.USub() | ast.Not()):
                parts = [node.operand]
            case ast.BoolOp():
                parts = node.values
            case ast.BinOp(op=op) if type(op) in ARITHMETIC:
                parts = [node.left, node.right]
            case ast.Compare(left=left, ops=[relation], comparators=[right]) if type(relation) in RELATIONS:
                if not (is_position(left, bound) and is_position(right, bound)):
                    parts = [left, right]
            case ast.Call(func=ast.Name(id=name), args=[ast.GeneratorExp() as loops], keywords=[]) if name in FOLDS:
                self.admit_loops(loops, bound)
            case ast.Call(func=ast.Name(id=name), args=[_, *_], keywords=[]) if name in FOLDS or name in FUNCTIONS:
                most = 2 if name == "log" else 1
                require(name in FOLDS or len(node.args) <= most, f"{name} has too many arguments")
                parts = node.args
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in self.operators:
                self.admit_operator(name, node.args, bound)
            case _:
                raise Invalid(f"a formula is outside the checker's language: {ast.unparse(node)!a:.60}")
        for part in parts:
            self.admit(part, bound)

    def admit_operator(self, name: str, arguments: list[ast.expr], bound: frozenset[str]) -> None:
        match name, arguments:
            case "det", [ast.GeneratorExp() as loops]:
                self.admit_loops(loops, bound)
            case "diff", [body, ast.Subscript(value=ast.Name(id="p")) as entry]:
                self.admit(body, bound)
                self.admit(entry, bound)
            case _, [body] if name not in ("det", "diff"):
                self.admit(body, bound)
            case _:
                raise Invalid(f"{name} does not take these arguments")

    def admit_name(self, node: ast.Name, count: int) -> None:
        node.id = self.renamed.get(node.id, node.id)
        require(node.id in self.arity, f"the name {node.id:.60} has no meaning here")
        require(self.arity[node.id] == count, f"{node.id:.60} has the wrong number of indices")

    def admit_loops(self, node: ast.GeneratorExp, bound: frozenset[str]) -> None:
        self.admit_indices([plain_name(loop.target) for loop in node.generators])
        for loop in node.generators:
            members = plain_name(loop.iter)
            require(members not in bound and not loop.is_async, "a loop must range over a set")
            members = self.renamed.get(members, members)
            require(members in self.sets, f"there is no set {members:.60} here")
            loop.iter = ast.Name(members)
            bound |= {plain_name(loop.target)}
            for condition in loop.ifs:
                self.admit(condition, bound)
        self.admit(node.elt, bound)

    def admit_indices(self, indices: list[str]) -> None:
        require(len(set(indices)) == len(indices), "an index is bound twice")
        require("n" not in indices, "n is a size, and cannot be an index")


def is_position(node: ast.expr, bound: frozenset[str]) -> bool:
    """Whether this is an index j, or n + k, which is the place of column k among all actions."""
    match node:
        case ast.Name(id=name) | ast.BinOp(left=ast.Name(id="n"), op=ast.Add(), right=ast.Name(id=name)):
            return name in bound
    return False


class Encloser:
    """Encloses the values of formulas that the grammar has admitted."""

    def __init__(self, sets: dict[str, Sequence[Any]], two_players: bool) -> None:
        self.names: dict[str, Meaning] = {}
        self.sets = sets
        self.two_players = two_players
        self.work = 0

    def defined(self, definition: StatedDefinition) -> Callable[..., Interval]:
        """A definition sees its own indices, and none of the formula that uses it."""

        @cache
        def at(*indices: IndexValue) -> Interval:
            scope = dict(zip(definition.indices, indices, strict=True))
            return self.value(definition.body, scope)

        return at

    def value(self, node: Any, scope: dict[str, IndexValue]) -> Interval:
        match node:
            case ast.Name(id=name) if name in scope:
                result = exactly(scope[name].value)
            case ast.Name(id=name):
                result = self.names[name].at()
            case ast.Subscript(value=ast.Name(id=name)):
                result = self.names[name].at(*self.indices(node, scope))
            case ast.BinOp():
                left = self.value(node.left, scope)
                right = self.value(node.right, scope)
                result = ARITHMETIC[type(node.op)](left, right)
            case ast.Constant():
                result = exactly(node.value)
            case ast.Compare(left=a, ops=[relation], comparators=[b]):
                if isinstance(a, ast.Name) and isinstance(b, ast.Name) and a.id in scope and b.id in scope:
                    self.require_one_count(scope[a.id].domain, scope[b.id].domain)
                result = compare(RELATIONS[type(relation)], self.value(a, scope), self.value(b, scope))
            case ast.UnaryOp(op=ast.Not()):
                result = subtract(TRUE, truth(self.value(node.operand, scope)))
            case ast.UnaryOp():
                result = negative(self.value(node.operand, scope))
            case ast.BoolOp():
                result = self.connective(node, scope)
            case _:
                result = self.call(node, scope)
        self.charge(result)
        return result

    def charge(self, result: Interval) -> None:
        bits = 0
        for end in result:
            bits = max(bits, end.numerator.bit_length() + end.denominator.bit_length())
        self.spend((1 + bits // 2000) ** 2)

    def spend(self, operations: int) -> None:
        """Operations on short intervals."""
        self.work += 1000 * operations
        afford(self.work)

    def connective(self, node: ast.BoolOp, scope: dict[str, IndexValue]) -> Interval:
        """Once a part decides it, the later parts need have no value."""
        name, decisive = ("any", TRUE) if isinstance(node.op, ast.Or) else ("all", FALSE)
        parts = []
        for part in node.values:
            parts.append(self.value(part, scope))
            if parts[-1] == decisive:
                break
        return fold(name, parts)

    def call(self, node: Any, scope: dict[str, IndexValue]) -> Interval:
        name = node.func.id
        first = node.args[0]
        parts = []
        if isinstance(first, ast.GeneratorExp):
            sizes = [len(self.sets[plain_name(loop.iter)]) for loop in first.generators]
            afford(1000 * prod(sizes))
            for inner in self.scopes(first.generators, scope):
                parts.append(self.value(first.elt, inner))
        else:
            for argument in node.args:
                parts.append(self.value(argument, scope))
        return fold(name, parts) if name in FOLDS else FUNCTIONS[name](*parts)

    def scopes(self, loops: list[ast.comprehension], scope: dict[str, IndexValue]) -> Iterator[dict[str, IndexValue]]:
        """The scope at each turn of these loops that meets their conditions."""
        loop, *inner_loops = loops
        name = plain_name(loop.target)
        domain = plain_name(loop.iter)
        for member in self.sets[domain]:
            inner = {**scope, name: IndexValue(member, domain)}
            if not self.meets(loop.ifs, inner):
                continue
            if inner_loops:
                yield from self.scopes(inner_loops, inner)
            else:
                yield inner

    def meets(self, conditions: list[ast.expr], scope: dict[str, IndexValue]) -> bool:
        for condition in conditions:
            outcome = truth(self.value(condition, scope))
            require(outcome.is_exact, "a condition is undecided")
            if outcome == FALSE:
                return False
        return True

    def indices(self, node: ast.Subscript, scope: dict[str, IndexValue]) -> list[IndexValue]:
        slots = self.names[plain_name(node.value)].slots
        return [self.index(part, slot, scope) for part, slot in zip(subscripts(node), slots, strict=True)]

    def index(self, node: ast.expr, slot: str, scope: dict[str, IndexValue]) -> IndexValue:
        if isinstance(node, ast.Name) and node.id in scope:
            position, domain = scope[node.id]
        else:
            enclosure = self.value(node, scope)
            require(enclosure.is_exact, "an index is not a whole number")
            position, domain = enclosure.low, ""
        require(position.denominator == 1, "an index is not a whole number")
        if slot == ACTIONS:
            self.require_one_count(domain, slot)
        if slot:
            require(1 <= position <= len(self.sets[slot]), "an index is out of range; positions count from 1")
        return IndexValue(int(position), slot or domain)

    def require_one_count(self, first: str, second: str) -> None:
        """In a claim, z[k] for k in cols is the column player's probability. Here it would be the row player's."""
        if self.two_players and {first, second} in ({COLS, ACTIONS}, {COLS, ROWS}):
            raise Invalid("among all actions, column k must be written n + k")


def shape_of(array: Any) -> tuple[int, ...]:
    if not isinstance(array, list):
        return ()
    shapes = set(map(shape_of, array))
    require(len(shapes) == 1, "an array is empty, or its rows differ in length")
    return len(array), *shapes.pop()


def entry_of(array: Any, *indices: IndexValue) -> Interval:
    for index in indices:
        require(1 <= index.value <= len(array), "an index is out of range; positions count from 1")
        array = array[index.value - 1]
    return exactly(array)


# 10. The built-in names

# Each has the meaning that docs/claims.md gives it.

#: The set of each index in a head.
SLOTS = {"i": ROWS, "j": ROWS, "k": COLS, "a": ACTIONS, "b": ACTIONS}

#: With or without a game, a certificate gives these their values, within the bounds that every claim assumes.
PARAMETERS: dict[str, tuple[str, Callable[[Fraction], bool]]] = {
    "n": ("a whole number of at least 2", lambda n: n.denominator == 1 and n >= 2),
    "m": ("a whole number of at least 2", lambda m: m.denominator == 1 and m >= 2),
    "t": ("a whole number of at least 0", lambda t: t.denominator == 1 and t >= 0),
    "eps": ("positive", lambda eps: eps > 0),
    "delta": ("positive", lambda delta: delta > 0),
    "lam": ("between 0 and 1", lambda lam: 0 <= lam <= 1),
}

#: A certificate never gives these a value or a definition, not even the right one.
RESERVED = re.compile(r"[ABcxy]|d[0-9]+|det|dh|mass|rows|cols|actions|exp|log|sqrt|sum|min|max|all|any")

#: Names by their formulas, over those that `WitnessSetting.primitives` computes. A leading underscore marks a
#: helper, which no certificate can name.
DERIVED = {
    "size": "sum(1 for a in actions)",
    "a_max": "max(max(abs(A[j, k]), abs(B[j, k])) for j in rows for k in cols)",
    "x_min": "min(z[a] for a in actions)",
    "mates[a, b]": "is_row[a] == is_row[b]",
    "opposes[a, b]": "size == n or not mates[a, b]",
    "u[a]": "sum(U[a, b] * z[b] for b in actions)",
    # The regulariser, and the choice map's Jacobian
    "steep": "_power > 0",
    "w[a]": "(z[a] > 0) * _scale * z[a] ** _power",
    "w_slope[a]": "_scale * _power * z[a] ** max(_power - 1, 0)",
    "W[a]": "sum(w[b] for b in actions if mates[a, b])",
    "v[a]": "w[a] / W[a]",
    "H[a, b]": "w[a] * ((a == b) - mates[a, b] * v[b])",
    "G[a, b]": "sqrt(W[a]) * ((a == b) - mates[a, b] * v[a]) * sqrt(v[b])",
    "R[a, b]": "sum(U[a, e] * H[e, b] for e in actions)",
    # The drift is U H u, and (H u)[a] is w[a] * _lead[a]. So Q follows by the product rule, with _dw = dw/dp.
    "drift[a]": "sum(R[a, b] * u[b] for b in actions)",
    "_lead[a]": "u[a] - sum(v[e] * u[e] for e in actions if mates[a, e])",
    "_dw[a, b]": "w_slope[a] * H[a, b]",
    "_dHu[a, b]": "_dw[a, b] * _lead[a] + w[a] * R[a, b]"
    " - v[a] * sum(_dw[e, b] * _lead[e] + w[e] * R[e, b] for e in actions if mates[a, e])",
    "Q[a, b]": "sum(U[a, e] * _dHu[e, b] for e in actions)",
    # The update, without optimism and with it
    "move_plain[a]": "eps * u[a]",
    "X_plain[a, b]": "eps * R[a, b]",
    "J_plain[a, b]": "(a == b) + X_plain[a, b]",
    "move[a]": "move_plain[a] + sum(_optimism * eps ** 2 * drift[a] for _ in _surrogate)",
    "X[a, b]": "X_plain[a, b] + sum(_optimism * eps ** 2 * Q[a, b] for _ in _surrogate)",
    "J[a, b]": "(a == b) + X[a, b]",
    # The density
    "bounded": "0 == 0",
    "finite_entropy": "0 == 0",
    "h": "size * log(2 * _half_width)",
    "radius": "max(abs(_centre[a]) for a in actions) + _half_width",
}
DERIVED_FOR_ONE_POPULATION = {
    "gap[i, j]": "A[i, i] + A[j, j] - A[i, j] - A[j, i]",
    "gap_min": "min(gap[i, j] for i in rows for j in rows if i != j)",
    "gap_max": "max(gap[i, j] for i in rows for j in rows if i != j)",
    "s": "max(gap_max, 0) / 2",
}

#: Names that a game and a point do not determine, or that the checker cannot decide, with their numbers of indices.
UNDERIVED = {
    "p": 1,
    "c_row": 1,
    "c_col": 1,
    "c_dual": 2,
    "injective": 0,
    "almost_injective": 0,
    "smooth": 0,
    "lipschitz": 0,
    "bounded_moves": 0,
    "softmax": 0,
    "X_now": 2,
    "X_past": 2,
    "x_star": 1,
    "y_star": 1,
    "z_star": 1,
    "u_star": 1,
    "regret": 1,
    "kl": 0,
    "nash_gap": 0,
}

#: Further names of claims. Version 0.1.0 had none of them, so a witness that has one has it as a name of its own.
NEWER_NAMES = {
    *("velocity", "divergence", "played", "u_played", "owns", "payoff", "value_star"),
    *("at_rest", "stable", "unstable", "regular", "has_weakly_stable"),
    *("A_plus", "singular_value", "left_singular", "right_singular"),
    *("derivatives_keep_to_the_support", "memory_is_held_after_a_singular_round"),
}

#: The coefficients of det J have names up to d99.
ORDERS = range(100)
#: How far dh on small enough boxes may lie from its limit.
TINY = Fraction(1, 10**190)


@cache
def derived(two_players: bool) -> list[StatedDefinition]:
    formulas = DERIVED if two_players else DERIVED | DERIVED_FOR_ONE_POPULATION
    return list(map(read_definition, formulas, formulas.values()))


def coefficients(values: list[Fraction]) -> list[Fraction]:
    """Of the polynomial with these values at 0, 1, 2, ..., by Newton's forward differences and Horner's rule."""
    differences = []
    while values:
        differences.append(values[0])
        values = [b - a for a, b in pairwise(values)]
    found: list[Fraction] = []
    for k in reversed(range(len(differences))):
        # Multiply by (eps - k), and add the next term.
        raised = [differences[k] / factorial(k), *found]
        for order, coefficient in enumerate(found):
            raised[order] -= k * coefficient
        found = raised
    return found


class WeightedPoint(NamedTuple):
    mass: Fraction
    x: list[Fraction]


class WitnessSetting:
    """The game of a witness, with its rule, points and distance. A name that they leave open is a fault when used."""

    def __init__(self, certificate: Any, values: dict[str, Any]) -> None:
        self.values = values
        self.game = read_game(certificate["game"])
        # A constant changes no bound on det J and no distance, but a formula can see it.
        require(self.game.kind != "constant-sum", "the game is not zero-sum: B must be -A")
        self.rule = read_rule(certificate["rule"])
        self.n = len(self.game.A)
        self.m = len(self.game.A[0])
        require(min(self.n, self.m) >= 2, "a claim is about games with at least 2 actions for each player")
        self.size = self.game.players[-1].stop
        self.sets: dict[str, Sequence[Any]] = {
            ROWS: range(1, self.n + 1),
            COLS: range(1, self.m + 1),
            ACTIONS: range(1, self.size + 1),
        }

        self.points = []
        require(len(listed(certificate["points"])) <= MAX_POINTS, f"there are more than {MAX_POINTS} points")
        for point in certificate["points"]:
            mass, at = fields(point, "mass at")
            self.points.append(WeightedPoint(number(mass), self.game.point(at)))
        masses = [point.mass for point in self.points]
        require(not masses or (min(masses) > 0 and sum(masses) == 1), "the masses must be positive and sum to 1")

        self.c = None
        if certificate["distance"] is not None:
            self.c = read_distance(self.game, certificate["distance"])

    def described(self) -> list[str]:
        words = [f"{self.rule} in {self.game}"]
        if self.c is not None:
            words.append(f"c = {self.c}")
        for mass, x in self.points:
            strategies = [x[own.start : own.stop] for own in self.game.players]
            words.append(f"mass {mass} at {shown(strategies)}")
        return words

    def parameter(self, name: str) -> Fraction:
        require(name in self.values, f"the certificate gives no value of {name}")
        return self.values[name]

    def point(self) -> list[Fraction]:
        require(len(self.points) == 1, "a quantity of the point needs exactly one point")
        return self.points[0].x

    def distance(self) -> Fraction | None:
        require(self.c is not None, "c needs the evidence under distance")
        return self.c

    def det(self, rule: StatedRule) -> Fraction:
        return rule.step(self.game, self.parameter("eps")).det(self.point())

    def series(self, rule: StatedRule) -> list[Fraction]:
        """det J in powers of eps. Its degree is below the size, or for a surrogate below twice the size."""
        x = self.point()
        steps = range(2 * self.size if rule.surrogate else self.size)
        afford(len(steps) * self.size**3, self.size * rule.step(self.game, 1).length(x))
        return coefficients([rule.step(self.game, eps).det(x) for eps in steps])

    def require_first_round(self) -> None:
        require(self.values.get("t", 0) == 0, "a density is given for round 0 alone")

    def density(self) -> list[WeightedPoint]:
        """For dh and mass, the density lies on small enough boxes beside the points."""
        self.require_first_round()
        require(self.points, "dh and mass need points")
        for point in self.points:
            require(min(point.x) > 0, "no density lies where a probability is 0")
        return self.points

    def mass(self) -> Fraction | int:
        points = self.density()
        delta = self.parameter("delta")
        if delta * max(self.n, self.m) >= 1:
            return 0  # S1 has no volume
        return sum(point.mass for point in points if min(point.x) >= delta)

    def dh(self) -> Interval:
        """The mean of log |det J|, since the boxes can be so placed that their images lie apart."""
        f = self.rule.step(self.game, self.parameter("eps"))
        change = Interval(-TINY, TINY)
        for mass, x in self.density():
            growth = log(exactly(abs(f.det(x))))
            change = add(change, multiply(exactly(mass), growth))
        return change

    def box(self, name: str) -> Any:
        """For h and radius, the density is uniform on one box of cumulative payoffs."""
        self.require_first_round()
        require(not self.points, "h and radius are those of one box, and cannot stand beside points")
        require(shape_of(self.parameter("centre")) == (self.size,), "the centre needs an entry for each action")
        require(self.parameter("half_width") > 0, "half_width must be positive")
        return self.values[name]

    def primitives(self) -> dict[str, Meaning]:
        """The names that have no formula. Each is computed when it is first used."""
        game = self.game
        n = self.n
        names = {"dh": Meaning((), cache(self.dh))}

        def add_name(name: str, compute: Callable[[], Any], *slots: str) -> None:
            array = cache(compute)
            names[name] = Meaning(slots, lambda *indices: entry_of(array(), *indices))

        def coefficient(series: Callable[[], list[Fraction]], order: int) -> Interval:
            return exactly(series()[order]) if order < len(series()) else FALSE

        add_name("n", lambda: n)
        add_name("m", lambda: self.m)
        add_name("A", lambda: game.A, ROWS, COLS)
        add_name("B", lambda: game.B or transposed(game.A), ROWS, COLS)
        add_name("U", self.rule.step(game, 1).payoffs, ACTIONS, ACTIONS)
        add_name("is_row", lambda: [1] * n + [0] * (self.size - n), ACTIONS)
        add_name("c", self.distance)
        add_name("x", lambda: self.point()[:n], ROWS)
        add_name("y", lambda: self.point()[-self.m :], COLS)
        add_name("z", self.point, ACTIONS)
        add_name("mass", self.mass)
        add_name("_centre", partial(self.box, "centre"), ACTIONS)
        add_name("_half_width", partial(self.box, "half_width"))
        add_name("_scale", lambda: self.rule.scale)
        add_name("_power", lambda: self.rule.power)
        add_name("_optimism", lambda: self.rule.surrogate)
        for name in ("eps", "delta", "lam", "t"):
            add_name(name, partial(self.parameter, name))
        plain = self.rule._replace(surrogate=Fraction(0))
        for suffix, rule in (("", self.rule), ("_plain", plain)):
            add_name("det" + suffix, partial(self.det, rule))
            series = cache(partial(self.series, rule))
            for order in ORDERS:
                names[f"d{order}{suffix}"] = Meaning((), partial(coefficient, series, order))
        return names

    def built_in(self) -> dict[str, Meaning]:
        """Every built-in name. They have an evaluator of their own, in which no name of the certificate exists."""
        two_players = bool(self.game.B)
        # A sum over _surrogate is a term that only a surrogate has, and that costs nothing otherwise.
        sets = {**self.sets, "_surrogate": [1] if self.rule.surrogate else []}
        evaluator = Encloser(sets, two_players)
        names = evaluator.names
        names |= self.primitives()
        for definition in derived(two_players):
            slots = tuple(SLOTS[index] for index in definition.indices)
            names[definition.name] = Meaning(slots, evaluator.defined(definition))
        for name, count in UNDERIVED.items():
            names[name] = Meaning(("",) * count, partial(underived, name))
        return {name: meaning for name, meaning in names.items() if not name.startswith("_")}


def underived(name: str, *_: IndexValue) -> Interval:
    raise Invalid(f"{name} is a built-in name that the checker cannot derive")


def is_derived(name: str) -> bool:
    """Whether the checker has the value of this built-in name, given a game. A writer need not define it."""
    if name in PARAMETERS or name in ("U", "is_row", "z"):
        return True
    if RESERVED.fullmatch(name) or re.fullmatch(r"(det|d[0-9]+)_plain", name):
        return True
    return any(definition.name == name for definition in derived(False))


def is_built_in(name: str) -> bool:
    """Whether a claim about some game and rule may use this name without defining it."""
    return is_derived(name) or name in UNDERIVED or name in NEWER_NAMES


# 11. Witnesses

#: Built-in names that a certificate of version 0.1.0 may use as its own: letters that are common in any formula, and
#: the names that the checker gives no value.
ONCE_HIDDEN = {*"uvwzhUWHGRQXJ", *UNDERIVED, "finite_entropy"}


def read_array(texts: Any) -> Any:
    if isinstance(texts, list):
        return list(map(read_array, texts))
    return number(texts)


def read_values(table: Any) -> dict[str, Any]:
    require(isinstance(table, dict), "values must be a table")
    values = {}
    for name, texts in table.items():
        require(NAME.fullmatch(name) and not keyword.iskeyword(name), f"{name!a:.60} is not a name")
        values[name] = read_array(texts)
        if name in PARAMETERS:
            wanted, holds = PARAMETERS[name]
            require(isinstance(texts, str) and holds(values[name]), f"{name} must be {wanted}")
    return values


def confirm(evaluator: Encloser, hypotheses: list[ast.expr], claim: ast.expr) -> None:
    for hypothesis in hypotheses:
        if evaluator.value(hypothesis, {}) != TRUE:
            raise Invalid(f"{ast.unparse(hypothesis)!a} is not shown to be True")
    if evaluator.value(claim, {}) != FALSE:
        raise Invalid(f"{ast.unparse(claim)!a} is not shown to be False")


def statement_text(hypotheses: list[ast.expr], claim: ast.expr, definitions: list[StatedDefinition]) -> str:
    statement = ""
    for hypothesis in hypotheses:
        statement += f"if {ast.unparse(hypothesis)}, "
    if hypotheses:
        statement += "then "
    statement += ast.unparse(claim)
    for definition in definitions:
        statement += f"; {definition}"
    return statement


class Witness:
    """A statement and the case in which it fails, with every name resolved.

    A value or definition under a built-in name may only repeat it, and is compared with what the checker derives. The
    exceptions are in `hides`. They are renamed, so the printed statement has each built-in name in its true meaning.
    """

    def __init__(self, certificate: Any) -> None:
        fields(certificate, "format kind game rule values points distance define assume claim")
        self.values = read_values(certificate["values"])
        self.read_formulas(certificate["define"], certificate["assume"], certificate["claim"])
        self.read_setting(certificate)
        self.renamed = self.new_names()
        self.values = {self.renamed.get(name, name): value for name, value in self.values.items()}
        self.give_meanings()
        self.admit_formulas()

    def read_formulas(self, define: Any, assume: Any, claim: Any) -> None:
        require(isinstance(define, dict), "define must be a table")
        texts = [*define, *define.values(), *listed(assume), claim]
        if sum(map(len, texts)) > MAX_FORMULAS:
            raise NotJudged(f"the formulas are limited to {MAX_FORMULAS:,} characters")
        self.definitions = list(map(read_definition, define, define.values()))
        self.hypotheses = list(map(parse, assume))
        self.claim = parse(claim)
        self.words = {*self.values, *NAME.findall(" ".join(texts))}

        defined = [definition.name for definition in self.definitions]
        own = [*self.values, *defined]
        require(len(set(own)) == len(own), "a name is given two meanings")
        for name in own:
            require(not RESERVED.fullmatch(name), f"the name {name:.60} is already in use")
        for name in defined:
            require(name not in PARAMETERS, f"{name} takes a value, and no definition")

    def read_setting(self, certificate: Any) -> None:
        self.setting: WitnessSetting | None = None
        self.built_in: dict[str, Meaning] = {}
        if certificate["game"] is not None:
            require(not self.values.keys() & {"n", "m"}, "the game gives n and m")
            self.setting = WitnessSetting(certificate, self.values)
            self.built_in = self.setting.built_in()
            self.evaluator = Encloser(dict(self.setting.sets), two_players=bool(self.setting.game.B))
            return
        rest = certificate["rule"], certificate["points"], certificate["distance"]
        require(rest == (None, [], None), "a rule, a point or a distance needs a game")
        sets: dict[str, Sequence[Any]] = {}
        for size, domain in (("n", ROWS), ("m", COLS)):
            if size in self.values:
                count = int(self.values[size])
                afford(count)
                sets[domain] = range(1, count + 1)
        self.evaluator = Encloser(sets, two_players=False)

    def hides(self, name: str, indices: int, body: ast.expr | None) -> bool:
        """Whether a value, or a definition with this body, is the certificate's own although its name is built in."""
        if name not in self.built_in:
            is_newer = name in NEWER_NAMES or (is_built_in_along_orbits(name) and not is_built_in(name))
            return self.setting is not None and is_newer
        if indices != len(self.built_in[name].slots):
            return True  # no formula can be read both ways
        # Version 0.1.0 spelt out every derived name, a_max among them, and left a claim's own names as they were.
        if not any(definition.name == "a_max" for definition in self.definitions):
            return False
        if body is None:
            return name in ONCE_HIDDEN
        # Of a claim's own definitions it kept those without indices that are more than a number or a name.
        if indices or not isinstance(body, ast.BinOp | ast.UnaryOp | ast.Call | ast.Compare | ast.BoolOp):
            return False
        text = ast.unparse(body)
        spells_out = text in (DERIVED_FOR_ONE_POPULATION["s"], "size * log(2 * half_width)")
        return name in {"s", *ONCE_HIDDEN} and bool(NAME.search(text)) and not spells_out

    def new_names(self) -> dict[str, str]:
        hidden = []
        for name, value in self.values.items():
            if self.hides(name, len(shape_of(value)), None):
                hidden.append(name)
        for name, indices, body in self.definitions:
            if self.hides(name, len(indices), body):
                hidden.append(name)
        renamed = {}
        for name in hidden:
            new = "own_" + name
            while new in self.words:
                new += "_"
            renamed[name] = new
        return renamed

    def give_meanings(self) -> None:
        evaluator = self.evaluator
        evaluator.names |= self.built_in
        actions = len(evaluator.sets.get(ACTIONS, ()))
        for name, value in self.values.items():
            shape = shape_of(value)
            if name in self.built_in:
                self.compare_value(name, value)
                continue
            slots = tuple(ACTIONS if length == actions else "" for length in shape)
            evaluator.names[name] = Meaning(slots, partial(entry_of, value))
            if len(shape) == 1:
                evaluator.sets[name] = value

        for place, definition in enumerate(self.definitions):
            name = self.renamed.get(definition.name, definition.name)
            self.definitions[place] = definition._replace(name=name)
            at = evaluator.defined(definition)
            if name in self.built_in:
                evaluator.names[name] = Meaning(self.built_in[name].slots, partial(self.compared, name, at))
            else:
                evaluator.names[name] = Meaning(("",) * len(definition.indices), at)

    def compared(self, name: str, stated: Callable[..., Interval], *indices: IndexValue) -> Interval:
        """The derived value, which is the one that counts, provided that the stated one does not contradict it."""
        value = self.built_in[name].at(*indices)
        if not value.meets(stated(*indices)):
            raise Invalid(f"the certificate gives the built-in name {name} another meaning than it has in this game")
        return value

    def compare_value(self, name: str, value: Any) -> None:
        slots = self.built_in[name].slots
        require(name not in UNDERIVED, f"{name} is a built-in name that the checker cannot derive")
        ranges = [self.evaluator.sets[slot] for slot in slots]
        require(shape_of(value) == tuple(map(len, ranges)), f"the built-in name {name} has another size in this game")
        for positions in product(*ranges):
            self.compared(name, partial(entry_of, value), *map(IndexValue, positions, slots))

    def admit_formulas(self) -> None:
        arity = {name: len(meaning.slots) for name, meaning in self.evaluator.names.items()}
        grammar = Grammar(arity, list(self.evaluator.sets), self.renamed)
        for definition in self.definitions:
            grammar.admit_indices(definition.indices)
            grammar.admit(definition.body, frozenset(definition.indices))
        for formula in (*self.hypotheses, self.claim):
            grammar.admit(formula, frozenset())

    def __str__(self) -> str:
        own = [definition for definition in self.definitions if definition.name not in self.built_in]
        statement = statement_text(self.hypotheses, self.claim, own)
        case = []
        for name, value in self.values.items():
            if name in PARAMETERS or name not in self.built_in:
                case.append(f"{name} = {shown(value)}")
        if self.setting:
            case += self.setting.described()
        words = f"This is false: {statement}."
        if case:
            words += f" It fails for {'; '.join(case)}."
        for name, new in self.renamed.items():
            words += f" Here {new} is what the file calls {name}, which is not the built-in {name}."
        return words


def check_witness(certificate: Any) -> str:
    witness = Witness(certificate)
    confirm(witness.evaluator, witness.hypotheses, witness.claim)
    return str(witness)


# 12. Strategies from cumulative payoffs

#: A number of the state stays exact up to the first length. Past it, and for an interval, so many bits are kept.
EXACT_BITS, KEPT_BITS = 4000, 700
NEWTON_STEPS = 400
#: Newton's method doubles the digits, so a step below this share of a probability leaves an error below DIGITS.
SETTLED = Fraction(1, 10 ** (DIGITS // 2))


def shortened(a: Interval, exact_bits: int = EXACT_BITS) -> Interval:
    """Rounded outwards, so that the numbers do not grow longer from round to round."""
    greatest = magnitude(a).high
    above = greatest.numerator.bit_length()
    below = greatest.denominator.bit_length()
    if a.is_exact and above + below <= exact_bits:
        return a
    unit = Fraction(2) ** (above - below - KEPT_BITS)
    return Interval(floor(a.low / unit) * unit, ceil(a.high / unit) * unit)


def roughly(value: Fraction) -> Fraction:
    """For a search, which needs no enclosure."""
    return shortened(exactly(value), KEPT_BITS).low


def softmax(p: list[Interval]) -> list[Interval]:
    """A probability rises with its own weight and falls with the others, so each end comes from one corner."""
    top = exactly(max(entry.high for entry in p))
    weights = [exp(subtract(entry, top)) for entry in p]
    lows = [max(weight.low, FALSE.low) for weight in weights]
    highs = [weight.high for weight in weights]
    all_low = sum(lows)
    all_high = sum(highs)
    strategy = []
    for low, high in zip(lows, highs, strict=True):
        strategy.append(shortened(Interval(low / (low + all_high - high), high / (high + all_low - low))))
    return strategy


def raised(x: Fraction, exponent: Fraction) -> Interval:
    """By sqrt where that serves, since it is quicker than exp and log, and exact where it can be."""
    if exponent.denominator == 2:
        return power(sqrt(exactly(x)), exactly(exponent.numerator))
    return power(exactly(x), exactly(exponent))


class PowerSum:
    """A regulariser whose h''(x) is a sum of terms c x^q with c > 0, so that it is strictly convex.

    A player picks the x that maximises <p, x> - sum h(x_j). So for one multiplier mu, h'(x_j) = p_j - mu wherever x_j
    is positive, and h'(0) >= p_j - mu elsewhere.
    """

    def __init__(self, terms: Any, meter: Encloser) -> None:
        self.terms = [vector(term, 2) for term in listed(terms)]
        require(self.terms and min(c for c, _ in self.terms) > 0, "h'' needs terms with positive coefficients")
        self.meter = meter
        self.is_entropy = self.terms == [[1, -1]]
        #: Then h' falls without bound near 0. Otherwise h'(0) is 0.
        self.is_steep = min(q for _, q in self.terms) <= -1

    def __str__(self) -> str:
        if self.is_entropy:
            return "each player's softmax of p"
        curvature = " + ".join(f"{c} x^({q})" for c, q in self.terms)
        return f"each player's x that maximises <p, x> - sum h(x_j), where h''(x) = {curvature}"

    def weight_formula(self) -> str:
        """For w[a], which is 1/h''(z[a]) for an action that is played, and else 0."""
        if self.is_entropy:
            return "z[a]"
        played, base = ("1", "z[a]") if self.is_steep else ("(z[a] > 0)", "(z[a] + (z[a] == 0))")
        curvature = " + ".join(f"{c} * {base} ** ({q})" for c, q in self.terms)
        return f"{played} / ({curvature})"

    def slope(self, x: Fraction) -> Interval:
        """h'(x)."""
        total = FALSE
        for c, q in self.terms:
            self.meter.spend(20)
            integral = log(exactly(x)) if q == -1 else divide(raised(x, q + 1), exactly(q + 1))
            total = add(total, multiply(exactly(c), integral))
        return shortened(total, KEPT_BITS)

    def rough_weight(self, x: Fraction) -> Fraction:
        """About 1/h''(x). It only steers a search."""
        inside = x or SETTLED
        return roughly(Fraction(1) / sum(c * roughly(raised(inside, q).high) for c, q in self.terms))

    def newton_step(self, p: list[Fraction], x: list[Fraction]) -> list[Fraction]:
        """A strategy nearer to the choice. Under a steep regulariser a probability keeps a quarter of its value."""
        w = list(map(self.rough_weight, x))
        targets = [roughly(x[j] + w[j] * (p[j] - roughly(self.slope(x[j]).low))) for j in range(len(x))]
        moved = [entry / 4 if self.is_steep else FALSE.low for entry in x]
        free = list(range(len(x)))
        while True:
            held = sum(moved) - sum(moved[j] for j in free)
            mu = roughly(Fraction(held + sum(targets[j] for j in free) - 1) / sum(w[j] for j in free))
            above = [j for j in free if targets[j] - mu * w[j] >= moved[j]]
            if above == free:
                break
            free = above
        for j in free:
            moved[j] = targets[j] - mu * w[j]
        moved = list(map(roughly, moved))
        moved[moved.index(max(moved))] += 1 - sum(moved)
        return moved

    def choice(self, p: list[Interval], guess: list[Fraction]) -> list[Interval]:
        """Take any strategy g, and let r = p - h'(g). Both g and the choice x sum to 1, so some x_j > 0 is at least
        g_j, and some g_j > 0 is at least x_j. As h' rises, mu lies between those two r_j. A good g only makes that
        bracket narrow.
        """
        if self.is_entropy:
            return softmax(p)
        g = [roughly(entry / sum(guess)) for entry in guess]
        for _ in range(NEWTON_STEPS):
            before, g = g, self.newton_step([entry.low for entry in p], g)
            if all(abs(new - old) <= SETTLED * new for new, old in zip(g, before, strict=True)):
                break
        require(sum(g) == 1 and min(g) >= 0, "no strategy was found")
        r = [subtract(entry, self.slope(near)) for entry, near in zip(p, g, strict=True)]
        least = min(entry.low for entry, near in zip(r, g, strict=True) if near > 0)
        mu = Interval(least, max(entry.high for entry in r))
        return [self.inverse(subtract(entry, mu), near) for entry, near in zip(p, g, strict=True)]

    def inverse(self, level: Interval, near: Fraction) -> Interval:
        """Encloses the probability at which h' has this level. It is 0 if h'(0) is above the level."""
        if not self.is_steep and level.high <= 0:
            return FALSE
        distance = magnitude(subtract(level, self.slope(near))).high
        reach = roughly(distance * self.rough_weight(near) * Fraction(101, 100))
        while True:
            low, high = shortened(Interval(max(near - reach, FALSE.low), min(near + reach, TRUE.low)))
            is_above_low = low == 0 or self.slope(low).high <= level.low
            is_below_high = high >= 1 or self.slope(high).low >= level.high
            if is_above_low and is_below_high:
                return Interval(low, high)
            reach = 2 * reach + (near or 1) * SETTLED**2


# 13. The games of orbits

PLAYERS = "players"
MAX_PLAYERS = 5
#: The names in DERIVED that no rule changes, for one population or two players.
OF_THE_GAME = ("size", "a_max", "mates", "opposes", "gap", "gap_min", "gap_max", "s")
LINEAR_PAYOFFS = {"u[a]": DERIVED["u[a]"]}


def constant(value: Any, *slots: str) -> Meaning:
    return Meaning(slots, cache(partial(entry_of, value)))


class Arena:
    """A game with its index sets and its built-in names. This one has one population or two players."""

    def __init__(self, table: Any) -> None:
        game = read_game(table)
        require(game.kind != "constant-sum", "the game is not zero-sum: B must be -A")
        n = len(game.A)
        m = len(game.A[0])
        size = game.players[-1].stop
        self.words = str(game)
        self.players = game.players
        self.sets = {ROWS: range(1, n + 1), COLS: range(1, m + 1), ACTIONS: range(1, size + 1)}
        self.constants = {
            "n": constant(n),
            "m": constant(m),
            "A": constant(game.A, ROWS, COLS),
            "B": constant(game.B or transposed(game.A), ROWS, COLS),
            "U": constant(Map(game.A, game.B, 1, 1, Fraction(0), game.players).payoffs(), ACTIONS, ACTIONS),
            "is_row": constant([1] * n + [0] * (size - n), ACTIONS),
        }
        formulas = DERIVED if game.B else DERIVED | DERIVED_FOR_ONE_POPULATION
        #: Formulas by their heads: those of the game alone, those of the point, and those of an equilibrium.
        self.timeless = {head: body for head, body in formulas.items() if head.partition("[")[0] in OF_THE_GAME}
        self.of_the_point = LINEAR_PAYOFFS | {"x[j]": "z[j]", "y[k]": "z[size - m + k]"}
        self.of_an_equilibrium = {"x_star[j]": "z_star[j]", "y_star[k]": "z_star[size - m + k]"}


class ManyPlayersArena(Arena):
    """As in claims, n counts all actions and m the players."""

    def __init__(self, table: Any) -> None:
        shape = integers(table["actions"])
        require(len(shape) >= 2 and min(shape) >= 2, "a game needs two or more players with two or more actions")
        size = sum(shape)
        afford(1000 * size**2)
        self.players = [range(start, stop) for start, stop in pairwise(accumulate(shape, initial=0))]
        owns = [[int(a in own) for a in range(size)] for own in self.players]
        self.sets = {ACTIONS: range(1, size + 1), PLAYERS: range(1, len(shape) + 1)}
        self.constants = {
            "n": constant(size),
            "m": constant(len(shape)),
            "owns": constant(owns, PLAYERS, ACTIONS),
            "is_row": constant(owns[0], ACTIONS),
        }
        self.timeless = {
            "size": "n",
            "mates[a, b]": "sum(owns[i, a] * owns[i, b] for i in players)",
            "opposes[a, b]": "1 - mates[a, b]",
        }
        self.of_an_equilibrium = {}
        self.words = f"this {'x'.join(map(str, shape))} {table['kind']} game, "
        if table["kind"] == "normal-form":
            self.read_tables(fields(table, "kind actions payoffs")[-1])
        else:
            self.read_matrix(fields(table, "kind actions U")[-1], is_zero_sum=table["kind"] != "polymatrix")

    def read_matrix(self, texts: Any, is_zero_sum: bool) -> None:
        size = self.players[-1].stop
        U = vectors(texts, [size] * size)
        for own in self.players:
            require(not any(U[a][b] for a in own for b in own), "U must be 0 for two actions of one player")
        if is_zero_sum:
            require(payoff_sums(U, transposed(U)) == {0}, "the game is not zero-sum: U must be minus its transpose")
        self.words += f"U = {shown(U)}"
        self.constants["U"] = constant(U, ACTIONS, ACTIONS)
        self.timeless["a_max"] = "max(abs(U[a, b]) for a in actions for b in actions)"
        self.of_the_point = LINEAR_PAYOFFS

    def read_tables(self, texts: Any) -> None:
        """Each player's table lists the profiles, and the last player's action changes fastest."""
        count = len(self.players)
        require(count <= MAX_PLAYERS, f"a normal-form game has at most {MAX_PLAYERS} players")
        tables = vectors(texts, [prod(map(len, self.players))] * count)
        payoffs = {}
        for player, table in enumerate(tables):
            for profile, value in zip(product(*self.players), table, strict=True):
                payoffs[profile[player], *profile[:player], *profile[player + 1 :]] = value

        def payoff(*actions: IndexValue) -> Interval:  # of the first action against the others, in increasing order
            return exactly(payoffs.get(tuple(action.value - 1 for action in actions), 0))

        self.words += f"whose players earn {shown(tables)} in the profiles in lexicographic order"
        self.constants["payoff"] = Meaning((ACTIONS,) * count, payoff)
        self.constants["a_max"] = constant(max(map(abs, payoffs.values())))

        others = [f"e{place}" for place in range(1, count)]
        loops = "for e1 in actions if opposes[a, e1]"
        for earlier, later in pairwise(others):
            loops += f" for {later} in actions if {earlier} < {later} and opposes[{earlier}, {later}]"
        entry = f"payoff[a, {', '.join(others)}]"
        chances = [f"z[{other}]" for other in others]
        slopes = []
        for place, other in enumerate(others):
            slopes.append(" * ".join([f"({other} == b)", *chances[:place], *chances[place + 1 :]]))
        self.of_the_point = {
            "u[a]": f"sum({entry} * {' * '.join(chances)} {loops})",
            "U[a, b]": f"sum({entry} * ({' + '.join(slopes)}) {loops})",
        }


def read_arena(table: Any) -> Arena:
    many = table["kind"] in ("polymatrix", "polymatrix-zero-sum", "normal-form")
    arena = ManyPlayersArena(table) if many else Arena(table)
    require(min(map(len, arena.players)) >= 2, "a claim is about games with at least 2 actions for each player")
    return arena


# 14. Moments of an orbit, and derivatives

#: They read their argument in the next round, the one before, round 0, and summed over the rounds before this one.
OTHER_ROUNDS = ("next", "before", "first", "total")
LONG_RUN = ("always", "infinitely_often", "converges", "limit")

#: The entries of p, z, the memory and the temporaries, under keys such as ("p", 1) and ("count",).
State = dict[tuple[Any, ...], Interval]


def entries(name: str, values: Sequence[Interval]) -> State:
    return {(name, a): value for a, value in enumerate(values, 1)}


def solved(rows: list[State], name: str) -> tuple[Interval, list[State]]:
    """Gauss and Jordan's elimination on the columns (name, 1), (name, 2), ... It gives their determinant and, unless
    that is 0, the combinations of the rows in which those columns form the identity.
    """
    rows = rows[:]
    det = TRUE
    for place in range(len(rows)):
        column = (name, place + 1)
        sizes = [magnitude(row[column]) for row in rows[place:]]
        if set(sizes) == {FALSE}:
            return FALSE, []
        best = place + sizes.index(max(sizes))
        pivot = rows[best][column]
        require(not pivot.meets(FALSE), "a matrix may be singular")
        det = shortened(multiply(det, pivot if best == place else negative(pivot)))
        pivot_row = {key: shortened(divide(value, pivot)) for key, value in rows[best].items()} | {column: TRUE}
        rows[best] = rows[place]
        for other, row in enumerate(rows):
            cleared = {key: shortened(subtract(row[key], multiply(row[column], pivot_row[key]))) for key in row}
            rows[other] = cleared | {column: FALSE}
        rows[place] = pivot_row
    return det, rows


class LazyMeanings(dict[str, Meaning]):
    """Each meaning is found when it is first used."""

    def __init__(self, find: Callable[[str], Meaning]) -> None:
        self.find = find

    def __missing__(self, name: str) -> Meaning:
        self[name] = self.find(name)
        return self[name]


class Moment(Encloser):
    """Evaluates formulas at one state: where round t begins, or between two lines of its update."""

    def __init__(self, orbit: "OrbitWitness", t: int, state: State) -> None:
        super().__init__(dict(orbit.arena.sets), two_players=len(orbit.arena.players) == 2)
        self.orbit = orbit
        self.t = t
        self.state = state
        self.names = LazyMeanings(self.meaning)

    def meaning(self, name: str) -> Meaning:
        if name == "t":
            return Meaning((), lambda: exactly(self.t))
        if name in self.orbit.stored:
            return Meaning(self.orbit.stored[name], lambda *at: self.state[name, *(index.value for index in at)])
        if name in self.orbit.constants:
            return self.orbit.constants[name]
        slots, definition = self.orbit.formulas[name]
        return Meaning(slots, self.defined(definition))

    def charge(self, result: Interval) -> None:
        """All rounds share one limit of work."""
        self.orbit.meter.charge(result)

    def call(self, node: Any, scope: dict[str, IndexValue]) -> Interval:
        orbit = self.orbit
        name = node.func.id
        body = node.args[0]
        if name in ("next", "before", "first"):
            t = {"next": self.t + 1, "before": max(self.t - 1, 0), "first": 0}[name]
            return orbit.round(t).value(body, scope)
        if name == "total":
            total = FALSE
            for t in range(self.t):
                total = shortened(add(total, orbit.round(t).value(body, scope)))
            return total
        if name in LONG_RUN:
            return self.long_run(name, body, scope)
        if name in ("diff", "rate"):
            self.value(body, scope)  # what has no value has no derivative, even if it is a constant
        if name == "diff":
            (position,) = subscripts(node.args[1])
            return self.directions[self.index(position, ACTIONS, scope).value - 1].slope(body, scope)
        if name == "rate":
            require("t" not in orbit.reach(body), "a rate follows p alone, so its formula must not read t")
            if orbit.rule.regulariser and not orbit.rule.regulariser.is_steep:  # a strategy may leave its face
                is_interior = all(self.state["z", a].low > 0 for a in self.sets[ACTIONS])
                require(is_interior, "under this regulariser a rate has no value on the boundary")
            velocity = [self.names["velocity"].at(IndexValue(a, ACTIONS)) for a in self.sets[ACTIONS]]
            return Motion(self, entries("p", velocity)).slope(body, scope)
        if name == "det":
            return self.determinant(body, scope)
        return super().call(node, scope)

    def long_run(self, name: str, body: ast.expr, scope: dict[str, IndexValue]) -> Interval:
        cycle = self.orbit.cycle_for(body)
        rounds = range(cycle.stop) if name == "always" else cycle
        values = [self.orbit.round(t).value(body, scope) for t in rounds]
        if name in ("always", "infinitely_often"):
            return fold("all" if name == "always" else "any", values)
        settles = fold("all", [compare(operator.eq, a, b) for a, b in pairwise(values)])
        if name == "converges":
            return settles
        require(settles == TRUE, "a limit is not shown to exist")
        return values[0]

    def determinant(self, matrix: Any, scope: dict[str, IndexValue]) -> Interval:
        lengths = [len(self.sets[plain_name(loop.iter)]) for loop in matrix.generators]
        size = lengths[0]
        is_square = lengths == [size, size] and not any(loop.ifs for loop in matrix.generators)
        require(is_square, "a determinant needs two loops of one length, without conditions")
        self.orbit.meter.spend(4 * size**3)
        values = [self.value(matrix.elt, inner) for inner in self.scopes(matrix.generators, scope)]
        rows = [entries("column", values[start : start + size]) for start in range(0, size**2, size)]
        return solved(rows, "column")[0]

    def assigned(self, line: StatedDefinition, compute: Callable[[Any, dict[str, IndexValue]], Interval]) -> State:
        """The value or the slope that the line gives its target. All entries of an array are set at once."""
        found = {}
        for place in product(self.sets[ACTIONS], repeat=len(line.indices)):
            scope = {index: IndexValue(a, ACTIONS) for index, a in zip(line.indices, place, strict=True)}
            found[line.name, *place] = shortened(compute(line.body, scope))
        return found

    def stages(self) -> list["Moment"]:
        """This moment, and the one after each line of the round's update."""
        found = [self]
        for line in self.orbit.lines_of(self.t):
            last = found[-1]
            changed = last.assigned(line, last.value)
            if line.name == "p":
                changed |= self.orbit.strategies(changed, last.state)
            found.append(Moment(self.orbit, self.t, last.state | changed))
        return found

    kept_stages = cached_property(stages)

    @cached_property
    def directions(self) -> list["Motion"]:
        """For each action, the motion in which its p alone rises. The memory follows as if the start had moved."""
        if not self.orbit.rule.memory:
            return self.unit_motions()
        return self.orbit.directions_in(self.t)

    def directions_from(self, motions: list["Motion"]) -> list["Motion"]:
        """The combinations of these motions in which one action's p alone rises. After a round with det J = 0 there
        are none, and the memory is held fixed.
        """
        self.orbit.meter.spend(4 * len(self.sets[ACTIONS]) ** 2 * len(self.state))
        _, rows = solved([motion.slopes for motion in motions], "p")
        if not rows:
            at_rest = dict.fromkeys(motions[0].slopes, FALSE)
            rows = [at_rest | unit.slopes for unit in self.unit_motions()]
        return [Motion(self, row) for row in rows]

    def unit_motions(self) -> list["Motion"]:
        actions = self.sets[ACTIONS]
        return [Motion(self, entries("p", [exactly(a == b) for a in actions])) for b in actions]


class Motion:
    """The derivatives of formulas at a moment by the chain rule, when p and the memory move with these slopes."""

    def __init__(self, moment: Moment, slopes: State) -> None:
        self.moment = moment
        self.slopes = slopes
        self.named = cache(self.slope_of_name)

    def slope_of_name(self, name: str, *at: IndexValue) -> Interval:
        orbit = self.moment.orbit
        if name == "z" and orbit.rule.regulariser:
            terms = []
            for b in self.moment.sets[ACTIONS]:
                terms.append(multiply(self.moment.names["H"].at(*at, IndexValue(b, ACTIONS)), self.slopes["p", b]))
            return shortened(fold("sum", terms))
        if name != "z" and name in orbit.stored:
            return self.slopes[name, *(index.value for index in at)]
        definition = orbit.rule.choice[0] if name == "z" else orbit.formulas[name][1]
        return self.slope(definition.body, dict(zip(definition.indices, at, strict=True)))

    @cached_property
    def following(self) -> "Motion":
        """The motion that this one causes in the next round."""
        moment = self.moment
        slopes = self.slopes
        for line, stage in zip(moment.orbit.lines_of(moment.t), moment.kept_stages, strict=False):
            slopes = slopes | stage.assigned(line, Motion(stage, slopes).slope)
        return Motion(moment.orbit.round(moment.t + 1), {key: slopes[key] for key in self.slopes})

    def slope(self, node: Any, scope: dict[str, IndexValue]) -> Interval:
        if not self.moment.orbit.may_move(node) or is_position(node, frozenset(scope)):
            return FALSE
        result = self.chain_rule(node, scope)
        self.moment.charge(result)
        return result

    def chain_rule(self, node: Any, scope: dict[str, IndexValue]) -> Interval:
        moment = self.moment
        value = partial(moment.value, scope=scope)
        slope = partial(self.slope, scope=scope)
        match node:
            case ast.Name(id=name):
                return self.named(name)
            case ast.Subscript(value=ast.Name(id=name)) if not any(map(moment.orbit.may_move, subscripts(node))):
                return self.named(name, *moment.indices(node, scope))
            case ast.UnaryOp(op=ast.USub(), operand=a):
                return negative(slope(a))
            case ast.BinOp(left=a, op=ast.Add() | ast.Sub(), right=b):
                return ARITHMETIC[type(node.op)](slope(a), slope(b))
            case ast.BinOp(left=a, op=ast.Mult(), right=b):
                return add(multiply(slope(a), value(b)), multiply(value(a), slope(b)))
            case ast.BinOp(left=a, op=ast.Div(), right=b):
                return divide(subtract(slope(a), multiply(value(node), slope(b))), value(b))
            case ast.BinOp(left=a, op=ast.Pow(), right=b):
                by_base = multiply(multiply(value(b), power(value(a), subtract(value(b), TRUE))), slope(a))
                if not moment.orbit.may_move(b):
                    return by_base
                return add(by_base, multiply(multiply(value(node), log(value(a))), slope(b)))
            case ast.Compare(left=a, comparators=[b]) if not value(a).meets(value(b)):
                slope(a), slope(b)  # sides that have derivatives stay apart nearby
                return FALSE
            case ast.Call(func=ast.Name(id="exp"), args=[a]):
                return multiply(value(node), slope(a))
            case ast.Call(func=ast.Name(id="log"), args=[a]) if value(a).low > 0:
                return divide(slope(a), value(a))
            case ast.Call(func=ast.Name(id="sqrt"), args=[a]):
                return divide(slope(a), multiply(exactly(2), value(node)))
            case ast.Call(func=ast.Name(id="next"), args=[a]):
                return self.following.slope(a, scope)
            case ast.Call(func=ast.Name(id="sum"), args=[ast.GeneratorExp(elt=term, generators=loops)]):
                conditions = [condition for loop in loops for condition in loop.ifs]
                if not any(map(moment.orbit.may_move, conditions)):
                    return fold("sum", [self.slope(term, inner) for inner in moment.scopes(loops, scope)])
        raise Invalid(f"{ast.unparse(node)!a:.60} has no derivative here")


# 15. Orbits

MAX_ROUNDS = 20_000
MAX_PERIOD = 12

#: Formulas by their heads, beside those of the game. The weight w comes from the regulariser.
OF_ANY_RULE = {head: DERIVED[head] for head in ("x_min", "R[a, b]")}
OF_A_REGULARISER = {head: DERIVED[head] for head in ("W[a]", "v[a]", "H[a, b]", "drift[a]")}
OF_A_CHOICE = {"H[a, b]": "diff(z[a], p[b])"}
OF_AN_UPDATE = {
    "move[a]": "next(p[a]) - p[a]",
    "J[a, b]": "diff(next(p[a]), p[b])",
    "X[a, b]": "J[a, b] - (a == b)",
    "det": "det(J[a, b] for a in actions for b in actions)",
}
OF_A_DRAW = {"u_played[a]": "sum(U[a, b] * played[b] for b in actions)"}
OF_A_FLOW = {"divergence": "sum(diff(velocity[a], p[a]) for a in actions)"}
FLOW = re.compile(r"rate\(p\[(\w+)\]\) = (.*)")
#: Further built-in names, which no certificate derives. A witness that has one has it as a name of its own.
RESERVED_IN_ORBITS = re.compile(
    r"[xy]_played|normaliser|[XY][0-9]+(_plain)?|(W|v|slope|weight)_[xy]|slope_star|share_gain|(W|v)_jacobian"
    r"|smooth_otherwise"
)


def is_built_in_along_orbits(name: str) -> bool:
    """Whether a claim about some game and rule has this name. The ending _before reads it in the round before."""
    present = name
    while present.endswith("_before"):
        present = present.removesuffix("_before")
    return is_built_in(present) or bool(RESERVED_IN_ORBITS.fullmatch(present))


def read_lines(texts: Any) -> list[StatedDefinition]:
    """Assignments such as "p[a] = p[a] + eps * u[a]"."""
    lines = []
    for text in listed(texts):
        head, _, body = text.partition(" = ")
        line = read_definition(head, body)
        require(len(line.indices) <= 1, "a line of a rule sets a number, or an array over the actions")
        lines.append(line)
    return lines


def lines_text(lines: list[StatedDefinition]) -> str:
    return "{" + "; ".join(str(line).replace(" means ", " = ", 1) for line in lines) + "}"


def words_in(node: ast.AST) -> set[str]:
    """The names, functions, indices and sets of a formula."""
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


class WrittenRule:
    """A rule by its lines. It has a regulariser or one line of `choice`, and an update or one line of `flow`."""

    def __init__(self, table: Any, meter: Encloser) -> None:
        self.flow = []
        if "flow" in table:
            choice, text = fields(table, "choice flow")
            rate = FLOW.fullmatch(text)
            if rate is None:
                raise Invalid('a flow is a line such as "rate(p[a]) = u[a]"')
            self.flow = read_lines([f"velocity[{rate[1]}] = {rate[2]}"])
            memory, update, self.repeats_start = [], [], False
        else:
            choice, memory, update, self.repeats_start = fields(table, "choice memory update repeats_start")
        require(isinstance(self.repeats_start, bool), "repeats_start must be true or false")
        self.memory = read_lines(memory)
        self.update = read_lines(update)
        self.choice = []
        self.regulariser = None
        if choice == "softmax":
            self.regulariser = PowerSum([["1", "-1"]], meter)
        elif isinstance(choice, dict):
            self.regulariser = PowerSum(fields(choice, "curvature")[0], meter)
        else:
            self.choice = read_lines([choice])

    def __str__(self) -> str:
        words = f"plays {self.regulariser or lines_text(self.choice)}"
        if self.flow:
            return f"{words}, and moves p in continuous time with {lines_text(self.flow)}"
        if self.memory:
            words += f", starts with the memory {lines_text(self.memory)}"
        return (
            f"{words}, and in each round{' but round 0' if self.repeats_start else ''} does {lines_text(self.update)}"
        )

    def formulas(self) -> dict[str, str]:
        """Those of the names that the rule's own lines may read."""
        if self.regulariser is None:
            return OF_ANY_RULE
        return OF_ANY_RULE | OF_A_REGULARISER | {"w[a]": self.regulariser.weight_formula()}

    def commutes_with_shifts(self) -> bool:
        """Whether a constant that is added to one player's p passes to the next p, and changes nothing else."""
        #: How many times the constant is in each name.
        counts = {"p": 1}

        def count(node: ast.expr, own: list[str]) -> int | None:
            match node:
                case ast.Subscript(value=ast.Name(id=name), slice=ast.Name(id=index)) if [index] == own:
                    return counts.get(name, 0)
                case ast.BinOp(left=a, op=ast.Add() | ast.Sub(), right=b):
                    left, right = count(a, own), count(b, own)
                    if left is None or right is None:
                        return None
                    return left + right if isinstance(node.op, ast.Add) else left - right
            return None if any(counts.get(name) for name in words_in(node)) else 0

        needed = {"p": 1} | {line.name: 0 for line in self.memory}
        for line in (*self.memory, *self.update):
            found = count(line.body, line.indices)
            if found is None or found != needed.get(line.name, found):
                return False
            counts[line.name] = found
        return self.regulariser is not None


class OrbitWitness:
    """A statement, and the round of an orbit in which it fails. The orbit is replayed from the rule's own lines."""

    def __init__(self, certificate: Any) -> None:
        optional = [name for name in ("since", "distance", "draws") if name in certificate]
        start = "at" if "at" in certificate else "start"
        fields(
            certificate, f"format kind game rule values {start} equilibrium define assume claim {' '.join(optional)}"
        )
        self.meter = Encloser({}, two_players=False)
        self.arena = read_arena(certificate["game"])
        self.values = read_values(certificate["values"])
        require("t" in self.values and not self.values.keys() & {"n", "m"}, "values must give t, and the game n and m")
        self.read_formulas(certificate)
        self.equilibrium = None if certificate["equilibrium"] is None else self.point(certificate["equilibrium"])

        #: The names that the state holds, those that no round changes, and those that each moment computes.
        self.stored: dict[str, tuple[str, ...]] = {"p": (ACTIONS,), "z": (ACTIONS,)}
        self.constants = dict(self.arena.constants)
        self.formulas: dict[str, tuple[tuple[str, ...], StatedDefinition]] = {}
        self.may_move = cache(self.reads_state)
        if "distance" in optional:
            self.constants["c"] = constant(read_distance(read_game(certificate["game"]), certificate["distance"]))
        self.draws = self.read_draws(certificate["draws"]) if "draws" in optional else []
        self.give_meanings()
        self.admit_rule()
        (self.since,) = integers([certificate.get("since", 0)])
        self.admit_statement()

        self.require_equilibrium()
        self.read_start(certificate)
        self.from_start: list[list[Motion]] = []

    def read_formulas(self, certificate: Any) -> None:
        define = certificate["define"]
        require(isinstance(define, dict), "define must be a table")
        if len(json.dumps([certificate[name] for name in ("rule", "define", "assume", "claim")])) > MAX_FORMULAS:
            raise NotJudged(f"the formulas are limited to {MAX_FORMULAS:,} characters")
        self.rule = WrittenRule(certificate["rule"], self.meter)
        self.definitions = list(map(read_definition, define, define.values()))
        self.hypotheses = list(map(parse, listed(certificate["assume"])))
        self.claim = parse(certificate["claim"])

    def point(self, at: Any) -> list[Fraction]:
        return read_point(at, self.arena.players)

    def read_draws(self, profiles: Any) -> list[list[int]]:
        """Each player's action in the first rounds, which then repeat. Under a softmax each has a positive chance."""
        players = self.arena.players
        is_softmax = self.rule.regulariser is not None and self.rule.regulariser.is_entropy
        require(
            is_softmax and self.rule.update and len(players) <= 2, "draws need a softmax, an update and two players"
        )
        draws = list(map(integers, listed(profiles)))
        require(draws, "draws lists no round")
        for profile in draws:
            are_actions = (1 <= action <= len(own) for action, own in zip(profile, players, strict=True))
            require(all(are_actions), "a draw is no action of its player")
        self.stored["played"] = (ACTIONS,)
        self.add_formulas(OF_A_DRAW)
        return draws

    def played(self, t: int) -> State:
        if not self.draws:
            return {}
        profile = zip(self.draws[t % len(self.draws)], self.arena.players, strict=True)
        drawn = {own[action - 1] for action, own in profile}
        return entries("played", [exactly(int(a - 1 in drawn)) for a in self.arena.sets[ACTIONS]])

    # Names

    def add_formulas(self, formulas: dict[str, str]) -> None:
        for definition in map(read_definition, formulas, formulas.values()):
            self.formulas[definition.name] = tuple(SLOTS[index] for index in definition.indices), definition

    def give_meanings(self) -> None:
        """To the names that the rule's lines may read."""
        arena = self.arena
        timeless = Moment(self, 0, {})
        for definition in map(read_definition, arena.timeless, arena.timeless.values()):
            slots = tuple(SLOTS[index] for index in definition.indices)
            self.constants[definition.name] = Meaning(slots, timeless.defined(definition))
        self.add_formulas(arena.of_the_point | self.rule.formulas())
        if self.equilibrium:
            self.constants["z_star"] = constant(self.equilibrium, ACTIONS)
            self.add_formulas(arena.of_an_equilibrium)
        self.require_own_names()
        size = len(arena.sets[ACTIONS])
        for name, value in self.values.items():
            if name != "t":
                self.constants[name] = constant(value, *(ACTIONS if each == size else "" for each in shape_of(value)))

    def require_own_names(self) -> None:
        """No name of the certificate is built in, so each built-in name is printed in its true meaning."""
        remembered = [line.name for line in self.rule.memory]
        temporaries = {line.name for line in self.rule.update} - {"p", *remembered}
        variables = self.values.keys() - PARAMETERS.keys()
        own = [*variables, *remembered, *temporaries, *(definition.name for definition in self.definitions)]
        require(len(set(own)) == len(own), "a name is given two meanings")
        for name in own:
            taken = is_built_in_along_orbits(name) or name in self.constants or name.startswith("_")
            require(not taken, f"the name {name:.60} is already in use")

    def arities(self) -> dict[str, int]:
        slots = {name: meaning[0] for name, meaning in (self.constants | self.formulas).items()} | self.stored
        return {"t": 0} | {name: len(sets) for name, sets in slots.items()}

    def admit(self, line: StatedDefinition, arity: dict[str, int], operators: Sequence[str] = ()) -> None:
        grammar = Grammar(arity, list(self.arena.sets), {}, operators)
        grammar.admit_indices(line.indices)
        grammar.admit(line.body, frozenset(line.indices))

    def admit_rule(self) -> None:
        """A line reads neither another round nor a name that is not yet set."""
        rule = self.rule
        for line in rule.choice:
            require(line.name == "z" and line.indices, "a choice must set z")
            self.admit(line, {"p": 1} | {name: len(meaning.slots) for name, meaning in self.constants.items()})
        names = self.arities()
        if rule.choice:
            del names["R"]  # it is then a derivative, which a line cannot take
        if rule.flow:
            del names["t"]  # a rate follows p alone
        for line in (*rule.memory, *rule.flow):
            self.admit(line, names)
        names |= {line.name: len(line.indices) for line in rule.memory}
        for line in rule.update:
            self.admit(line, names)
            count = names.setdefault(line.name, len(line.indices))
            require(count == len(line.indices), f"{line.name:.60} has the wrong number of indices")

    def admit_statement(self) -> None:
        """It reads the memory, and no temporary."""
        rule = self.rule
        of_an_update = {"move[a]": OF_AN_UPDATE["move[a]"]} if self.draws else OF_AN_UPDATE
        self.add_formulas((OF_A_FLOW if rule.flow else of_an_update) | (OF_A_CHOICE if rule.choice else {}))
        for line in rule.flow:
            self.formulas[line.name] = (ACTIONS,), line
        for definition in self.definitions:
            self.formulas[definition.name] = ("",) * len(definition.indices), definition
        self.stored |= {line.name: (ACTIONS,) * len(line.indices) for line in rule.memory}
        names = self.arities()
        self.stored |= {line.name: (ACTIONS,) * len(line.indices) for line in rule.update}

        operators = ("diff", "det", *(("rate",) if rule.flow else (*OTHER_ROUNDS, *LONG_RUN)))
        if self.draws:  # a draw has no derivative, and only finitely many have a positive chance
            operators = ("det", *OTHER_ROUNDS)
        if self.since:  # no orbit need reach a late start, so it can refute only what is claimed of every point
            operators = tuple(name for name in operators if name not in (*OTHER_ROUNDS, *LONG_RUN))
        for definition in self.definitions:
            self.admit(definition, names, operators)
        for formula in (*self.hypotheses, self.claim):
            self.admit(StatedDefinition("", [], formula), names, operators)

    def reads_state(self, node: ast.AST) -> bool:
        """False only if the formula has one value at all states of a round."""
        return any(name in self.stored or name in self.formulas for name in words_in(node))

    def require_equilibrium(self) -> None:
        if self.equilibrium is None:
            return
        there = Moment(self, 0, entries("z", list(map(exactly, self.equilibrium))))
        for own in self.arena.players:
            u = {a: there.names["u"].at(IndexValue(a + 1, ACTIONS)).low for a in own}
            is_best_reply = all(u[a] == max(u.values()) or self.equilibrium[a] == 0 for a in own)
            require(is_best_reply, "the equilibrium is not one of this game")

    # Rounds

    def read_start(self, certificate: Any) -> None:
        require(self.since == 0 or (self.since > 0 and not self.rule.memory), "a rule with memory starts in round 0")
        require(not self.rule.flow or self.values["t"] == self.since, "a flow is read at its start")
        regulariser = self.rule.regulariser
        if "start" in certificate:
            p = vector(certificate["start"], len(self.arena.sets[ACTIONS]))
            self.start_words = f"p = {shown(p)}"
            state = entries("p", list(map(exactly, p)))
            state |= self.strategies(state, entries("z", [TRUE] * len(p)))
        elif regulariser is None:
            raise Invalid("strategies give a start only under a regulariser")
        else:
            z = self.point(certificate["at"])
            self.start_words = f"p = h'(z) for z = {shown(z)}"
            state = entries("p", list(map(regulariser.slope, z))) | entries("z", list(map(exactly, z)))
        require(self.since == 0 or not self.draws, "draws start in round 0")
        state |= self.played(0)
        start = Moment(self, self.since, state)
        for line in self.rule.memory:
            state = state | start.assigned(line, start.value)
        self.rounds = [Moment(self, self.since, state)]

    def strategies(self, p: State, earlier: State) -> State:
        """They always belong to the present p. The earlier ones are only a first guess."""
        if self.rule.regulariser is None:
            there = Moment(self, 0, p)
            return there.assigned(self.rule.choice[0], there.value)
        z = []
        for own in self.arena.players:
            self.meter.spend(20 * len(own))
            z += self.rule.regulariser.choice([p["p", a + 1] for a in own], [earlier["z", a + 1].high for a in own])
        return entries("z", z)

    def lines_of(self, t: int) -> list[StatedDefinition]:
        return [] if self.rule.repeats_start and t == 0 else self.rule.update

    def round(self, t: int) -> Moment:
        count = t - self.since
        require(count >= 0, "a round before the start is read")
        if count > MAX_ROUNDS:
            raise NotJudged(f"an orbit is followed for at most {MAX_ROUNDS:,} rounds")
        afford(0, stored=20 * count * len(self.arena.sets[ACTIONS]) ** 2)
        while len(self.rounds) <= count:
            last = self.rounds[-1]
            after = last.stages()[-1].state
            state = {key: after[key] for key in last.state} | self.played(last.t + 1)
            self.rounds.append(Moment(self, last.t + 1, state))
        return self.rounds[count]

    def directions_in(self, t: int) -> list[Motion]:
        """How the memory of round t moves with each entry of that round's p, as the start is moved."""
        if not self.from_start:
            start = self.round(0)
            motions = []
            for unit in start.unit_motions():
                slopes = dict(unit.slopes)
                for line in self.rule.memory:
                    slopes |= start.assigned(line, unit.slope)
                motions.append(Motion(start, slopes))
            self.from_start.append(motions)
        while len(self.from_start) <= t:
            moved = [motion.following for motion in self.from_start[-1]]
            self.from_start.append(self.round(len(self.from_start)).directions_from(moved))
        return self.from_start[t]

    # The long run

    def shifts_between(self, earlier: State, later: State) -> set[Interval] | None:
        """The constant by which each player's p has moved, or None unless nothing else has changed."""
        moved = {key: subtract(later[key], earlier[key]) for key in earlier if key[0] != "z"}
        shifts = [{moved.pop(("p", a + 1)) for a in own} for own in self.arena.players]
        if any(len(own) > 1 for own in shifts) or set(moved.values()) - {FALSE}:
            return None
        found = set().union(*shifts)
        return found if all(shift.is_exact for shift in found) else None

    def reach(self, node: ast.AST) -> set[str]:
        """The words on which the value in a round rests, through the certificate's definitions too."""
        match node:
            case ast.Call(func=ast.Name(id=name)) if name == "first" or name in LONG_RUN:
                return set()
            case ast.Name(id=name):
                parts: list[ast.AST] = [each.body for each in self.definitions if each.name == name]
                found = {name}
            case _:
                parts = list(ast.iter_child_nodes(node))
                found = set()
        self.meter.spend(1)
        return found.union(*map(self.reach, parts))

    def cycle_for(self, body: ast.expr) -> range:
        """Rounds whose values of this formula repeat for ever, since the state comes back and decides the value."""
        rule = self.rule
        hidden = {"t", "total", "before", *(("diff", "J", "X", "det") if rule.memory else ())}
        reads_t = any("t" in words_in(line.body) for line in rule.update)
        require(self.since == 0 and not reads_t, "the long run needs a start in round 0, and a rule without t")
        begin = int(rule.repeats_start)
        for end in range(begin + 1, begin + MAX_PERIOD + 1):
            shifts = self.shifts_between(self.round(begin).state, self.round(end).state)
            if shifts == {FALSE} or (shifts and rule.commutes_with_shifts()):
                if shifts != {FALSE}:
                    hidden.add("p")
                require(not hidden & self.reach(body), f"{ast.unparse(body)!a:.60} need not repeat with the orbit")
                return range(begin, end)
        raise Invalid(f"the orbit is not shown to come back to its start within {MAX_PERIOD} rounds")

    def __str__(self) -> str:
        case = [f"{name} = {shown(value)}" for name, value in self.values.items()]
        case += [f"the start {self.start_words}" + (f" in round {self.since}" if self.since else ""), self.arena.words]
        if self.equilibrium:
            case.append(f"its Nash equilibrium z_star = {shown(self.equilibrium)}")
        if self.draws:
            case.append(f"the actions {self.draws} drawn in turn, as has a positive chance in the rounds that are read")
        statement = statement_text(self.hypotheses, self.claim, self.definitions)
        when = "at the start" if self.rule.flow else "in round t"
        words = f"This is false: {statement}. It fails {when} of the rule that {self.rule}, for {'; '.join(case)}."
        return " ".join([words, *self.conventions()])

    def conventions(self) -> list[str]:
        """What a derivative means where calculus gives it none."""
        found = []
        if self.rule.regulariser and not self.rule.regulariser.is_steep:
            found.append("Derivatives in p keep to the present support.")
        if self.from_start:
            found.append("After a singular round, derivatives in p hold the memory fixed.")
        return found


def check_orbit(certificate: Any) -> str:
    orbit = OrbitWitness(certificate)
    confirm(orbit.round(int(orbit.values["t"])), orbit.hypotheses, orbit.claim)
    return str(orbit)


# 16. Files and the command line


def check_parts(certificate: Any) -> str:
    _, _, parts = fields(certificate, "format kind parts")
    require(2 <= len(listed(parts)) <= MAX_PARTS, f"there must be 2 to {MAX_PARTS} parts")
    for part in parts:
        require(part["kind"] in LEMMAS, "a part must be a bound")
    return " ".join(map(check, parts))


CHECKS = {"distance": check_distance, "witness": check_witness, "orbit": check_orbit, "bounds": check_parts}
CHECKS |= dict.fromkeys(LEMMAS, check_bound)


def check(certificate: Any) -> str:
    """What the certificate proves, in words. Raises Invalid or NotJudged."""
    try:
        version = certificate["format"]
        require(type(version) is int and version >= 1, "the format is not a version")
        if version > FORMAT:
            raise NotJudged(f"this checker reads format {FORMAT}, and no later one")
        require(certificate["kind"] in CHECKS, "the kind is not a known one")
        return CHECKS[certificate["kind"]](certificate)
    except (Invalid, NotJudged):
        raise
    except RecursionError:
        raise Invalid("a definition depends on itself, or something is nested too deeply") from None
    except Exception as error:  # whatever a malformed field raises, the certificate has proved nothing
        raise Invalid(f"malformed: {error!a:.90}") from None


def table_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two equal keys, a reader might see the first while JSON keeps the last."""
    table = {}
    for key, value in pairs:
        if key in table:
            raise Invalid(f"the key {key!a:.60} appears twice")
        table[key] = value
    return table


def short_integer(text: str) -> int | float:
    """No field takes a long integer, which is slow to read. As a float it is rejected wherever it stands."""
    return int(text) if len(text) < 50 else float("inf")


def read(path: Any) -> Any:
    """The data of a file. Raises Invalid or NotJudged."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise NotJudged("a certificate is limited to 32 MB")
        return json.loads(data, object_pairs_hook=table_of, parse_int=short_integer)
    except (OSError, ValueError, RecursionError) as error:
        raise NotJudged(f"cannot read {str(path)!a} as JSON: {error}") from error


def main(arguments: list[str]) -> int:
    try:
        if not arguments or arguments[1:] not in ([], ["--json"]):
            raise NotJudged("usage: checker.py FILE [--json]")
        valid, words = True, check(read(arguments[0]))
    except Invalid as fault:
        valid, words = False, str(fault)
    except NotJudged as cause:
        print(f"error: {cause}", file=sys.stderr)
        return 2
    if arguments[1:]:
        print(json.dumps({"valid": valid, "message": words}))
    else:
        print(f"{'valid' if valid else 'invalid'}: {words}")
    return 0 if valid else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
