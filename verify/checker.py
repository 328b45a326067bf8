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
12. Orbits
13. Files and the command line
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
from functools import cache, partial
from itertools import combinations, pairwise, product
from math import ceil, comb, factorial, floor, lcm, prod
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


class Refused(Exception):
    """The file was not judged: it is unreadable or past a limit."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Invalid(fault)


def afford(operations: int, bits: int = 0, stored: int = 0) -> None:
    """Refuse a stage before it starts, by its operations, the length of their numbers and how many it stores."""
    work = operations * (1 + (bits // 500) ** 2)
    memory = stored * (bits + 300)
    if work > MAX_WORK or memory > MAX_STORED_BITS:
        raise Refused("the exact check would exceed its limit of work or memory; fewer actions or digits help")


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
            raise Refused("a common denominator is too long")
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


def determinant(rows: Rows) -> int:
    sign = 1
    previous = 1
    while rows:
        pivot_row = rows[0]
        column = first_nonzero(pivot_row)
        if column is None:
            return 0
        rows = eliminate(rows[1:], pivot_row, column, previous)
        previous = pivot_row[column]
        sign *= (-1) ** column
    return sign * previous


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


class Tensor(NamedTuple):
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


def bernstein(terms: dict[tuple[int, ...], Any]) -> Tensor:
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
    return Tensor(values, unit, degrees)


#: A box's corner and sides count in units of 1 / GRID.
GRID = 2**MAX_DEPTH


class Box(NamedTuple):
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

    def halved(self, axis: int) -> list["Box"]:
        exists = 0 <= axis < len(self.width)
        require(exists and self.width[axis] > 1, "a split names no side that can be halved")
        width = self.width[:]
        width[axis] //= 2
        middle = self.low[:]
        middle[axis] += width[axis]
        lower, upper = halves(self.values, self.degrees, axis)
        return [Box(lower, self.low, width, self.degrees), Box(upper, middle, width, self.degrees)]

    def face(self, axes: list[int]) -> "Box":
        """Where t is 0 on these axes, which are whole and of degree 1."""
        values = self.values
        width = self.width[:]
        degrees = list(self.degrees)
        for axis in set(axes):
            step = stride(tuple(degrees), axis)
            values = [value for i, value in enumerate(values) if not i // step & 1]
            width[axis] = 0
            degrees[axis] = 0
        return Box(values, self.low, width, tuple(degrees))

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

    def faces_apart(self, axes: list[int], players: list[range]) -> list["Box"]:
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


def unit_box(F: Tensor, unit: Fraction) -> Box:
    """The root of a tree, with F in whole multiples of the unit, rounded down."""
    greatest = max(map(abs, F.values))
    require(unit * F.divisor * 2**128 > greatest, "the unit is negative or too fine")
    divisor = unit.numerator * F.divisor
    afford(len(F.values), divisor.bit_length())
    factor = unit.denominator
    values = [value * factor // divisor for value in F.values]
    count = len(F.degrees)
    return Box(values, [0] * count, [GRID] * count, F.degrees)


def tree_bound(F: Tensor, players: list[range], unit: Fraction, tree: list[Any], patch: Any = ()) -> list[Fraction]:
    """The least bound on F over the leaves, where each player's t sums to 1; nothing if all lie in the patch.

    `patch` is a pair of corners. The walk is led by the boxes and not by the tree, so no part can be left out.
    """
    entries = listed(tree)[::-1]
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

    def excess(self, delta: Fraction, level: Fraction) -> Tensor:
        """det J - level in t, where x = delta + (1 - n delta) t. For power > 1, times D(w) over its least value."""
        room = [1 - len(own) * delta for own in self.owners()]
        if self.surrogate:
            return self.surrogate_excess(delta, level, room)
        power = self.power
        count = (power + 1) ** self.size
        if count > 2**20:
            raise Refused("box trees stop at 20 actions (log-barrier: 12)")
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
        return Tensor(values, unit, (power,) * self.size)

    def surrogate_excess(self, delta: Fraction, level: Fraction, room: list[Fraction]) -> Tensor:
        if self.size - len(self.players) > 4:
            raise Refused("the surrogate is limited to 5 actions, 3x3 or 2x4")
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

    def outer_bound(self, delta: Fraction, sign: int, evidence: Any, F: Tensor | None = None) -> Fraction:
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
        unit, tree, *_ = fields(evidence, names)

        if F is None:
            F = self.excess(delta, level)
        if sign < 0:
            F = F._replace(values=list(map(operator.neg, F.values)))
        bounds = []
        for least in tree_bound(F, self.players, number(unit), tree, patch[:2]):
            if self.power != 1:  # F is the excess times a factor of at least 1, so only a negative bound carries over
                least = min(least, Fraction(0))
            bounds.append(sign * level + least)
        if patch:
            bounds.append(self.convex_bound(delta, sign, *patch))
        return min(bounds)


# 5. The vertex rule

#: Up to this many vertices are cheaper to evaluate one by one than all vertices at once.
FEW_VERTICES = 3


def least_vertex(f: Map, delta: Fraction, det: Callable[[tuple[Fraction, ...]], Fraction]) -> Fraction:
    """The least det J at a vertex of S1, for MWU in a monotone game. `det` gives det J at a point."""
    if delta == 0:
        return Fraction(1)  # at a pure strategy dx/dp = 0
    vertices = contenders(f, delta)
    if len(vertices) > FEW_VERTICES:
        return least_of_all_vertices(f, delta)
    values = []
    for actions in vertices:
        x = [delta] * f.size
        for j, own in zip(actions, f.players, strict=True):
            x[j] += 1 - len(own) * delta
        values.append(det(tuple(x)))
    return min(values)


def least_of_all_vertices(f: Map, delta: Fraction) -> Fraction:
    """A vertex differs from (delta, ..., delta) in one row per player, so Cramer's rule gives all at once."""
    weights = [[delta, 1 - (len(own) - 1) * delta] for own in f.owners()]
    choices, divisor = f.bordered(weights)
    border = len(f.players)
    base = [options[0] + [0] * f.size for options in choices]
    for j in range(f.size):
        base[border + j][len(choices) + j] = -1
    raised = [options[1] + [0] * f.size for options in choices[border:]]

    # Eliminating the base leaves K / pivot = (raised rows) (base)^-1. The base's determinant is |pivot| > 0.
    K = base + raised
    pivot = 1
    for _ in base:
        pivot_row = K[0]
        column = first_nonzero(pivot_row)
        assert column is not None
        K = eliminate(K[1:], pivot_row, column, pivot)
        pivot = pivot_row[column]
    factor = 1 if f.B else pivot  # which makes a minor of K / pivot one over pivot^2 for one population too
    least = min(factor * principal_minor(K, actions) for actions in product(*f.players))
    return Fraction(least, abs(pivot) * divisor)


def principal_minor(K: Rows, actions: tuple[int, ...]) -> Any:
    """On one action or on two."""
    if len(actions) == 1:
        (j,) = actions
        return K[j][j]
    j, l = actions
    return K[j][j] * K[l][l] - K[j][l] * K[l][j]


def contenders(f: Map, delta: Fraction) -> list[tuple[int, ...]]:
    """The vertices that may have the least det J, each as the action that every player favours.

    Let P take each player's mean off a vector. Where a player favours j, dx/dp = delta P (I + gain e_j e_j') P with
    gain = n (1 - n delta). So with S = eps delta P M P and K = (I + S)^-1 S, det J is det(I + S) times the principal
    minor of I + K diag(gain) on the favoured actions. The first factor is the same positive number at every vertex.
    An estimate of K, with a proved error, therefore rules out all vertices but near ties.
    """
    vertices = list(product(*f.players))
    if len(vertices) <= FEW_VERTICES:
        return vertices
    try:
        T, unit = centred_payoffs(f, f.eps * delta)
    except Refused:  # it needs one denominator for the whole game, and the exact method only one for each row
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


class Game(NamedTuple):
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
        x = []
        for strategy in vectors(at, list(map(len, self.players))):
            require(sum(strategy) == 1 and min(strategy) >= 0, "the point is not a mixed strategy")
            x += strategy
        return x


def read_game(table: Any) -> Game:
    """The kind that is returned is one that the payoffs have.

    A file may call a constant-sum game zero-sum, as the toolkit's readers do. It is then named constant-sum.
    """
    kind = table["kind"]
    n = len(listed(table["A"]))
    require(n, "a player has no action")
    if kind == "one-population":
        fields(table, "kind A")
        return Game(kind, vectors(table["A"], [n] * n), [], [range(n)])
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
    return Game(kind, A, B, [range(n), range(n, n + m)])


class Rule(NamedTuple):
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

    def step(self, game: Game, eps: Fraction | int) -> Map:
        """The weights' scale acts on det J as eps does."""
        return Map(game.A, game.B, self.scale * eps, self.power, self.surrogate, game.players)


def read_rule(table: Any) -> Rule:
    scale, power, surrogate = map(number, fields(table, "scale power surrogate"))
    powers = [1] if surrogate else range(9)
    require(scale > 0 and surrogate >= 0 and power in powers, "the rule is not a known one")
    return Rule(scale, int(power), surrogate)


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
        fields(evidence, "")
        require(sign == 1 and f.is_mwu and f.is_monotone(), "the vertex rule does not apply")
        proved = least_vertex(f, delta, det)
    else:
        proved = f.outer_bound(delta, sign, evidence)
    require(outer <= proved, "the evidence does not reach the outer bound")
    return (
        f"For {rule} in {game}, at eps = {eps}, the {extremum} of det J where every probability is at least {delta} "
        f"lies between {lower} and {upper}. This rests on the lemma {LEMMAS[kind]}."
    )


def read_distance(game: Game, evidence: Any) -> Fraction:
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
        raise Refused("exp, log and sqrt are limited to numbers between 1e-9999 and 1e9999")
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


class Index(NamedTuple):
    """What an index stands for: a position counted from 1, and the set that it was drawn from, if any."""

    value: Any
    domain: str = ""


class Meaning(NamedTuple):
    """What a name stands for."""

    #: The set of each subscript, or "" where any will do.
    slots: tuple[str, ...]
    #: From an Index for each slot to an Interval.
    at: Callable[..., Interval]


class Definition(NamedTuple):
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


def read_definition(head: Any, body: Any) -> Definition:
    """The head is a name, or a name with indices such as gap[i, j]."""
    node = parse(head)
    indices = []
    if isinstance(node, ast.Subscript):
        indices = list(map(plain_name, subscripts(node)))
        node = node.value
    return Definition(plain_name(node), indices, parse(body))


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
        #: Further functions of one argument.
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
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in self.operators:
                parts = [argument]
            case _:
                raise Invalid(f"a formula is outside the checker's language: {ast.unparse(node)!a:.60}")
        for part in parts:
            self.admit(part, bound)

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


class Evaluator:
    """Encloses the values of formulas that the grammar has admitted."""

    def __init__(self, sets: dict[str, Sequence[Any]], two_players: bool) -> None:
        self.names: dict[str, Meaning] = {}
        self.sets = sets
        self.two_players = two_players
        self.work = 0

    def defined(self, definition: Definition) -> Callable[..., Interval]:
        """A definition sees its own indices, and none of the formula that uses it."""

        @cache
        def at(*indices: Index) -> Interval:
            scope = dict(zip(definition.indices, indices, strict=True))
            return self.value(definition.body, scope)

        return at

    def value(self, node: Any, scope: dict[str, Index]) -> Interval:
        match node:
            case ast.Name(id=name) if name in scope:
                result = exactly(scope[name].value)
            case ast.Name(id=name):
                result = self.names[name].at()
            case ast.Subscript(value=ast.Name(id=name)):
                meaning = self.names[name]
                indices = []
                for part, slot in zip(subscripts(node), meaning.slots, strict=True):
                    indices.append(self.index(part, slot, scope))
                result = meaning.at(*indices)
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
        self.work += 1000 * (1 + bits // 2000) ** 2
        afford(self.work)

    def connective(self, node: ast.BoolOp, scope: dict[str, Index]) -> Interval:
        """Once a part decides it, the later parts need have no value."""
        name, decisive = ("any", TRUE) if isinstance(node.op, ast.Or) else ("all", FALSE)
        parts = []
        for part in node.values:
            parts.append(self.value(part, scope))
            if parts[-1] == decisive:
                break
        return fold(name, parts)

    def call(self, node: Any, scope: dict[str, Index]) -> Interval:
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

    def scopes(self, loops: list[ast.comprehension], scope: dict[str, Index]) -> Iterator[dict[str, Index]]:
        """The scope at each turn of these loops that meets their conditions."""
        loop, *inner_loops = loops
        name = plain_name(loop.target)
        domain = plain_name(loop.iter)
        for member in self.sets[domain]:
            inner = {**scope, name: Index(member, domain)}
            if not self.meets(loop.ifs, inner):
                continue
            if inner_loops:
                yield from self.scopes(inner_loops, inner)
            else:
                yield inner

    def meets(self, conditions: list[ast.expr], scope: dict[str, Index]) -> bool:
        for condition in conditions:
            outcome = truth(self.value(condition, scope))
            require(outcome.is_exact, "a condition is undecided")
            if outcome == FALSE:
                return False
        return True

    def index(self, node: ast.expr, slot: str, scope: dict[str, Index]) -> Index:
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
        return Index(int(position), slot or domain)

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


def entry_of(array: Any, *indices: Index) -> Interval:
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

#: Names by their formulas, over those that `Setting.primitives` computes. A leading underscore marks a helper, which
#: no certificate can name.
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
    "W[a]": "sum(w[b] for b in actions if mates[a, b])",
    "v[a]": "w[a] / W[a]",
    "H[a, b]": "w[a] * ((a == b) - mates[a, b] * v[b])",
    "G[a, b]": "sqrt(W[a]) * ((a == b) - mates[a, b] * v[a]) * sqrt(v[b])",
    "R[a, b]": "sum(U[a, e] * H[e, b] for e in actions)",
    # The drift is U H u, and (H u)[a] is w[a] * _lead[a]. So Q follows by the product rule, with _dw = dw/dp.
    "drift[a]": "sum(R[a, b] * u[b] for b in actions)",
    "_lead[a]": "u[a] - sum(v[e] * u[e] for e in actions if mates[a, e])",
    "_dw[a, b]": "_scale * _power * z[a] ** max(_power - 1, 0) * H[a, b]",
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
    "smooth": 0,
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

#: The coefficients of det J have names up to d99.
ORDERS = range(100)
#: How far dh on small enough boxes may lie from its limit.
TINY = Fraction(1, 10**190)


@cache
def derived(two_players: bool) -> list[Definition]:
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


class Point(NamedTuple):
    mass: Fraction
    x: list[Fraction]


class Setting:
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
            self.points.append(Point(number(mass), self.game.point(at)))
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

    def det(self, rule: Rule) -> Fraction:
        return rule.step(self.game, self.parameter("eps")).det(self.point())

    def series(self, rule: Rule) -> list[Fraction]:
        """det J in powers of eps. Its degree is below the size, or for a surrogate below twice the size."""
        x = self.point()
        steps = range(2 * self.size if rule.surrogate else self.size)
        afford(len(steps) * self.size**3, self.size * rule.step(self.game, 1).length(x))
        return coefficients([rule.step(self.game, eps).det(x) for eps in steps])

    def require_first_round(self) -> None:
        require(self.values.get("t", 0) == 0, "a density is given for round 0 alone")

    def density(self) -> list[Point]:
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
        evaluator = Evaluator(sets, two_players)
        names = evaluator.names
        names |= self.primitives()
        for definition in derived(two_players):
            slots = tuple(SLOTS[index] for index in definition.indices)
            names[definition.name] = Meaning(slots, evaluator.defined(definition))
        for name, count in UNDERIVED.items():
            names[name] = Meaning(("",) * count, partial(underived, name))
        return {name: meaning for name, meaning in names.items() if not name.startswith("_")}


def underived(name: str, *_: Index) -> Interval:
    raise Invalid(f"{name} is a built-in name that the checker cannot derive")


def is_derived(name: str) -> bool:
    """Whether the checker has the value of this built-in name, given a game. A writer need not define it."""
    if name in PARAMETERS or name in ("U", "is_row", "z"):
        return True
    if RESERVED.fullmatch(name) or re.fullmatch(r"(det|d[0-9]+)_plain", name):
        return True
    return any(definition.name == name for definition in derived(False))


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


def confirm(evaluator: Evaluator, hypotheses: list[ast.expr], claim: ast.expr) -> None:
    for hypothesis in hypotheses:
        if evaluator.value(hypothesis, {}) != TRUE:
            raise Invalid(f"{ast.unparse(hypothesis)!a} is not shown to be True")
    if evaluator.value(claim, {}) != FALSE:
        raise Invalid(f"{ast.unparse(claim)!a} is not shown to be False")


def statement_text(hypotheses: list[ast.expr], claim: ast.expr, definitions: list[Definition]) -> str:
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
            raise Refused(f"the formulas are limited to {MAX_FORMULAS:,} characters")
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
        self.setting: Setting | None = None
        self.built_in: dict[str, Meaning] = {}
        if certificate["game"] is not None:
            require(not self.values.keys() & {"n", "m"}, "the game gives n and m")
            self.setting = Setting(certificate, self.values)
            self.built_in = self.setting.built_in()
            self.evaluator = Evaluator(dict(self.setting.sets), two_players=bool(self.setting.game.B))
            return
        rest = certificate["rule"], certificate["points"], certificate["distance"]
        require(rest == (None, [], None), "a rule, a point or a distance needs a game")
        sets: dict[str, Sequence[Any]] = {}
        for size, domain in (("n", ROWS), ("m", COLS)):
            if size in self.values:
                count = int(self.values[size])
                afford(count)
                sets[domain] = range(1, count + 1)
        self.evaluator = Evaluator(sets, two_players=False)

    def hides(self, name: str, indices: int, body: ast.expr | None) -> bool:
        """Whether a value, or a definition with this body, is the certificate's own although its name is built in."""
        if name not in self.built_in:
            return False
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

    def compared(self, name: str, stated: Callable[..., Interval], *indices: Index) -> Interval:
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
            self.compared(name, partial(entry_of, value), *map(Index, positions, slots))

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


# 12. Orbits

MAX_ROUNDS = 20_000
#: A number of the state stays exact up to the first length. Past it, and for an interval, so many bits are kept.
EXACT_BITS, KEPT_BITS = 4000, 700
#: They read their argument in the next round, in round 0, and summed over the rounds before this one.
OTHER_ROUNDS = ("next", "first", "total")

#: The names in DERIVED that mean the same under every rule: of the game, of a round, and of a round under softmax.
OF_THE_GAME = ("size", "a_max", "mates", "opposes", "gap", "gap_min", "gap_max", "s")
OF_A_ROUND = ("u", "x_min")
OF_SOFTMAX = ("w", "W", "v", "H", "R", "drift")
DERIVED_ON_ORBITS = {
    "x[j]": "z[j]",
    "y[k]": "z[size - m + k]",
    "move[a]": "next(p[a]) - p[a]",
    "x_star[j]": "z_star[j]",
    "y_star[k]": "z_star[size - m + k]",
}

#: p, the strategies z, the memory and the temporaries: each is an Interval, or a list with one for each action.
State = dict[str, Any]


def shortened(a: Interval) -> Interval:
    """Rounded outwards, so that the numbers do not grow longer from round to round."""
    greatest = magnitude(a).high
    above = greatest.numerator.bit_length()
    below = greatest.denominator.bit_length()
    if a.is_exact and above + below <= EXACT_BITS:
        return a
    unit = Fraction(2) ** (above - below - KEPT_BITS)
    return Interval(floor(a.low / unit) * unit, ceil(a.high / unit) * unit)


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


def read_lines(texts: Any) -> list[Definition]:
    """Assignments such as "p[a] = p[a] + eps * u[a]"."""
    lines = []
    for text in listed(texts):
        head, _, body = text.partition(" = ")
        line = read_definition(head, body)
        require(len(line.indices) <= 1, "a line of a rule sets a number, or an array over the actions")
        lines.append(line)
    return lines


def lines_text(lines: list[Definition]) -> str:
    return "{" + "; ".join(str(line).replace(" means ", " = ", 1) for line in lines) + "}"


class Names(dict[str, Meaning]):
    """Each meaning is found when it is first used."""

    def __init__(self, find: Callable[[str], Meaning]) -> None:
        self.find = find

    def __missing__(self, name: str) -> Meaning:
        self[name] = self.find(name)
        return self[name]


class Moment(Evaluator):
    """Evaluates formulas at one state: where round t begins, or between two lines of its update."""

    def __init__(self, orbit: "Orbit", t: int, state: State) -> None:
        super().__init__(orbit.sets, two_players=bool(orbit.game.B))
        self.orbit = orbit
        self.t = t
        self.state = state
        self.names = Names(self.meaning)

    def meaning(self, name: str) -> Meaning:
        if name == "t":
            return Meaning((), lambda: exactly(self.t))
        if name in self.state:
            value = self.state[name]
            if isinstance(value, list):
                return Meaning((ACTIONS,), lambda a: value[a.value - 1])
            return Meaning((), lambda: value)
        if name in self.orbit.constants:
            return self.orbit.constants[name]
        slots, definition = self.orbit.formulas[name]
        return Meaning(slots, self.defined(definition))

    def charge(self, result: Interval) -> None:
        """All rounds share one limit of work."""
        self.orbit.meter.charge(result)

    def call(self, node: Any, scope: dict[str, Index]) -> Interval:
        name = node.func.id
        if name not in OTHER_ROUNDS:
            return super().call(node, scope)
        (body,) = node.args
        if name != "total":
            return self.orbit.round(self.t + 1 if name == "next" else 0).value(body, scope)
        total = FALSE
        for t in range(self.t):
            total = shortened(add(total, self.orbit.round(t).value(body, scope)))
        return total

    def assigned(self, line: Definition) -> Any:
        """What the line gives its target. All entries of an array are set at once."""
        at = self.defined(line)
        if not line.indices:
            return shortened(at())
        return [shortened(at(Index(a, ACTIONS))) for a in self.sets[ACTIONS]]


class Orbit:
    """A statement, and the round of an orbit in which it fails. The orbit is replayed from the rule's own lines."""

    def __init__(self, certificate: Any) -> None:
        fields(certificate, "format kind game rule values start equilibrium define assume claim")
        self.game = read_game(certificate["game"])
        require(self.game.kind != "constant-sum", "the game is not zero-sum: B must be -A")
        n = len(self.game.A)
        m = len(self.game.A[0])
        require(min(n, m) >= 2, "a claim is about games with at least 2 actions for each player")
        size = self.game.players[-1].stop
        self.sets: dict[str, Sequence[Any]] = {
            ROWS: range(1, n + 1),
            COLS: range(1, m + 1),
            ACTIONS: range(1, size + 1),
        }
        self.start = vector(certificate["start"], size)
        self.values = read_values(certificate["values"])
        require("t" in self.values and not self.values.keys() & {"n", "m"}, "values must give t, and the game n and m")
        self.equilibrium = self.read_equilibrium(certificate["equilibrium"])
        self.read_formulas(certificate)
        self.require_own_names()

        self.meter = Evaluator({}, two_players=False)
        self.rounds: list[Moment] = []
        #: The names that no round changes, and those that each round computes from a formula.
        self.constants: dict[str, Meaning] = {}
        self.formulas: dict[str, tuple[tuple[str, ...], Definition]] = {}
        self.give_meanings()
        self.admit_statement(self.admit_rule())

    def read_equilibrium(self, at: Any) -> list[Fraction] | None:
        if at is None:
            return None
        z = self.game.point(at)
        u = [dot(row, z) for row in self.payoffs()]
        for own in self.game.players:
            best = max(u[a] for a in own)
            require(all(u[a] == best or z[a] == 0 for a in own), "the equilibrium is not one of this game")
        return z

    def payoffs(self) -> Rows:
        return Map(self.game.A, self.game.B, 1, 1, Fraction(0), self.game.players).payoffs()

    def read_formulas(self, certificate: Any) -> None:
        choice, memory, update, self.repeats_start = fields(certificate["rule"], "choice memory update repeats_start")
        require(isinstance(self.repeats_start, bool), "repeats_start must be true or false")
        define = certificate["define"]
        require(isinstance(define, dict), "define must be a table")
        texts = [choice, *listed(memory), *listed(update), *define, *define.values(), *listed(certificate["assume"])]
        if sum(map(len, [*texts, certificate["claim"]])) > MAX_FORMULAS:
            raise Refused(f"the formulas are limited to {MAX_FORMULAS:,} characters")
        #: No line for softmax, and else the one that sets z.
        self.choice = [] if choice == "softmax" else read_lines([choice])
        self.memory = read_lines(memory)
        self.update = read_lines(update)
        self.definitions = list(map(read_definition, define, define.values()))
        self.hypotheses = list(map(parse, certificate["assume"]))
        self.claim = parse(certificate["claim"])

    def require_own_names(self) -> None:
        """No name of the certificate is built in, so each built-in name is printed in its true meaning."""
        remembered = [line.name for line in self.memory]
        temporaries = {line.name for line in self.update} - {"p", *remembered}
        variables = self.values.keys() - PARAMETERS.keys()
        own = [*variables, *remembered, *temporaries, *(definition.name for definition in self.definitions)]
        require(len(set(own)) == len(own), "a name is given two meanings")
        for name in own:
            taken = is_derived(name) or name in UNDERIVED or name in OTHER_ROUNDS or name.startswith("_")
            require(not taken, f"the name {name:.60} is already in use")

    def give_meanings(self) -> None:
        game = self.game
        n = len(game.A)
        size = len(self.start)

        def add_constant(name: str, value: Any, *slots: str) -> None:
            self.constants[name] = Meaning(slots, cache(partial(entry_of, value)))

        add_constant("n", n)
        add_constant("m", len(game.A[0]))
        add_constant("A", game.A, ROWS, COLS)
        add_constant("B", game.B or transposed(game.A), ROWS, COLS)
        add_constant("U", self.payoffs(), ACTIONS, ACTIONS)
        add_constant("is_row", [1] * n + [0] * (size - n), ACTIONS)
        add_constant("_scale", 1)
        add_constant("_power", 1)
        if self.equilibrium:
            add_constant("z_star", self.equilibrium, ACTIONS)
        for name, value in self.values.items():
            if name != "t":
                add_constant(name, value, *(ACTIONS if length == size else "" for length in shape_of(value)))

        wanted = {*OF_THE_GAME, *OF_A_ROUND, *(() if self.choice else OF_SOFTMAX)}
        built_in = [definition for definition in derived(bool(game.B)) if definition.name in wanted]
        for head, body in DERIVED_ON_ORBITS.items():
            if self.equilibrium or "_star" not in head:
                built_in.append(read_definition(head, body))
        timeless = Moment(self, 0, {})
        for definition in built_in:
            slots = tuple(SLOTS[index] for index in definition.indices)
            if definition.name in OF_THE_GAME:
                self.constants[definition.name] = Meaning(slots, timeless.defined(definition))
            else:
                self.formulas[definition.name] = slots, definition

    def admit_rule(self) -> dict[str, int]:
        """A line reads neither another round nor a name that is not yet set. Returns the names that a round has."""

        def admit(line: Definition, arity: dict[str, int]) -> None:
            grammar = Grammar(arity, list(self.sets), {})
            grammar.admit_indices(line.indices)
            grammar.admit(line.body, frozenset(line.indices))

        names = {name: len(meaning.slots) for name, meaning in self.constants.items() if not name.startswith("_")}
        names["p"] = 1
        for line in self.choice:
            require(line.name == "z" and line.indices, "a choice must set z")
            admit(line, names)
        names |= {"z": 1, "t": 0}
        names |= {name: len(slots) for name, (slots, _) in self.formulas.items() if name != "move"}
        for line in self.memory:
            admit(line, names)
        names |= {line.name: len(line.indices) for line in self.memory}
        with_temporaries = dict(names)
        for line in self.update:
            admit(line, with_temporaries)
            count = with_temporaries.setdefault(line.name, len(line.indices))
            require(count == len(line.indices), f"{line.name:.60} has the wrong number of indices")
        return names | {"move": 1}

    def admit_statement(self, names: dict[str, int]) -> None:
        for definition in self.definitions:
            names[definition.name] = len(definition.indices)
            self.formulas[definition.name] = ("",) * len(definition.indices), definition
        grammar = Grammar(names, list(self.sets), {}, OTHER_ROUNDS)
        for definition in self.definitions:
            grammar.admit_indices(definition.indices)
            grammar.admit(definition.body, frozenset(definition.indices))
        for formula in (*self.hypotheses, self.claim):
            grammar.admit(formula, frozenset())

    def at(self, p: list[Interval]) -> State:
        """The strategies always belong to the present p."""
        if self.choice:
            return {"p": p, "z": Moment(self, 0, {"p": p}).assigned(self.choice[0])}
        z = []
        for own in self.game.players:
            z += softmax(p[own.start : own.stop])
        self.meter.work += 20_000 * len(z)
        return {"p": p, "z": z}

    def first_state(self) -> State:
        start = Moment(self, 0, self.at(list(map(exactly, self.start))))
        return start.state | {line.name: start.assigned(line) for line in self.memory}

    def next_state(self, moment: Moment) -> State:
        if self.repeats_start and moment.t == 0:
            return moment.state
        kept = list(moment.state)
        for line in self.update:
            value = moment.assigned(line)
            changed = self.at(value) if line.name == "p" else {line.name: value}
            moment = Moment(self, moment.t, moment.state | changed)
        return {name: moment.state[name] for name in kept}

    def round(self, t: int) -> Moment:
        if t > MAX_ROUNDS:
            raise Refused(f"an orbit is followed for at most {MAX_ROUNDS:,} rounds")
        afford(0, stored=20 * t * len(self.start) ** 2)
        while len(self.rounds) <= t:
            state = self.next_state(self.rounds[-1]) if self.rounds else self.first_state()
            self.rounds.append(Moment(self, len(self.rounds), state))
        return self.rounds[t]

    def __str__(self) -> str:
        rule = f"plays {lines_text(self.choice)}" if self.choice else "plays each player's softmax of p"
        if self.memory:
            rule += f", starts with the memory {lines_text(self.memory)}"
        rule += f", and in each round{' but round 0' if self.repeats_start else ''} does {lines_text(self.update)}"
        case = [f"{name} = {shown(value)}" for name, value in self.values.items()]
        case += [f"the start p = {shown(self.start)}", str(self.game)]
        if self.equilibrium:
            case.append(f"its Nash equilibrium z_star = {shown(self.equilibrium)}")
        statement = statement_text(self.hypotheses, self.claim, self.definitions)
        return f"This is false: {statement}. It fails in round t of the rule that {rule}, for {'; '.join(case)}."


def check_orbit(certificate: Any) -> str:
    orbit = Orbit(certificate)
    confirm(orbit.round(int(orbit.values["t"])), orbit.hypotheses, orbit.claim)
    return str(orbit)


# 13. Files and the command line


def check_parts(certificate: Any) -> str:
    _, _, parts = fields(certificate, "format kind parts")
    require(2 <= len(listed(parts)) <= MAX_PARTS, f"there must be 2 to {MAX_PARTS} parts")
    for part in parts:
        require(part["kind"] in LEMMAS, "a part must be a bound")
    return " ".join(map(check, parts))


CHECKS = {"distance": check_distance, "witness": check_witness, "orbit": check_orbit, "bounds": check_parts}
CHECKS |= dict.fromkeys(LEMMAS, check_bound)


def check(certificate: Any) -> str:
    """What the certificate proves, in words. Raises Invalid or Refused."""
    try:
        version = certificate["format"]
        require(type(version) is int and version >= 1, "the format is not a version")
        if version > FORMAT:
            raise Refused(f"this checker reads format {FORMAT}, and no later one")
        require(certificate["kind"] in CHECKS, "the kind is not a known one")
        return CHECKS[certificate["kind"]](certificate)
    except (Invalid, Refused):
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
    """The data of a file. Raises Invalid or Refused."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise Refused("a certificate is limited to 32 MB")
        return json.loads(data, object_pairs_hook=table_of, parse_int=short_integer)
    except (OSError, ValueError, RecursionError) as error:
        raise Refused(f"cannot read {str(path)!a} as JSON: {error}") from error


def main(arguments: list[str]) -> int:
    try:
        if not arguments or arguments[1:] not in ([], ["--json"]):
            raise Refused("usage: checker.py FILE [--json]")
        valid, words = True, check(read(arguments[0]))
    except Invalid as fault:
        valid, words = False, str(fault)
    except Refused as cause:
        print(f"error: {cause}", file=sys.stderr)
        return 2
    if arguments[1:]:
        print(json.dumps({"valid": valid, "message": words}))
    else:
        print(f"{'valid' if valid else 'invalid'}: {words}")
    return 0 if valid else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
