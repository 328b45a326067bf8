"""Recheck a gameproof certificate from its game alone: `python checker.py FILE [--json]`, on plain Python 3.11.
docs/certificates.md gives the format and the lemmas. Exit status: 0 valid, 1 invalid, 2 unreadable or past a limit."""

import ast
import json
import operator
import re
import sys
from decimal import Context
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations, pairwise, product
from math import comb, factorial, lcm, prod
from typing import Any, NamedTuple

FORMAT, LEMMAS = 1, {"vertex": "vertex-rule", "box-tree": "corner-bound", "convexity": "convexity"}
MAX_BYTES, MAX_BITS, MAX_WORK, MAX_DEPTH, TINY = 2**25, 2**16, 4 * 10**9, 50, Fraction(1, 10**190)
OPERATORS = {"Mult": "mul", "Div": "truediv", "LtE": "le", "GtE": "ge", "NotEq": "ne"}
OPERATORS |= {name: name.lower() for name in ("Add", "Sub", "Pow", "Lt", "Gt", "Eq")}
WITNESS, COMPUTED = "format kind game rule values points distance define assume claim", "[ABcxy]|d[0-9]+|det|dh|mass"
FOLDS: dict[str, Any] = {"sum": sum, "min": min, "max": max, "all": all, "any": any}
Rows = list[list[Any]]


class Invalid(Exception):
    """The certificate does not prove what it says."""


class Refused(Exception):
    """The file was not judged: it is unreadable or past a limit."""


def require(condition: object, fault: str, error: type[Exception] = Invalid) -> None:
    if not condition:
        raise error(fault)


def afford(operations: int, bits: int = 0, stored: int = 0) -> None:
    """Refuse a stage before it starts, by its arithmetic operations, the length of their numbers and its memory."""
    fits = operations * (1 + (bits // 500) ** 2) <= MAX_WORK and stored * (bits + 300) <= 2**32
    require(fits, "the exact check would exceed its limit of work or memory; fewer actions or digits help", Refused)


def fields(table: Any, names: str) -> list[Any]:
    require(isinstance(table, dict) and set(table) == set(names.split()), f"expected exactly the fields [{names}]")
    return [table[name] for name in names.split()]


def number(text: Any) -> Fraction:
    require(re.fullmatch(r"-?[0-9]{1,4000}(/[0-9]{1,4000})?", text), f'expected a number such as "1/3": {text!a:.40}')
    return Fraction(text)


def vectors(table: Any, sizes: list[int]) -> Rows:
    require([isinstance(row, list) and len(row) for row in table] == sizes, "a list has the wrong length")
    return [[number(entry) for entry in row] for row in table]


def whole(rows: Any, unit: int = 1) -> tuple[Rows, int]:
    """Rows of fractions times their common denominator, and that denominator."""
    for denominator in {entry.denominator for row in rows for entry in row}:
        require((unit := lcm(unit, denominator)).bit_length() <= MAX_BITS, "a common denominator is too long", Refused)
    afford(0, unit.bit_length(), sum(map(len, rows)))
    return [[entry.numerator * (unit // entry.denominator) for entry in row] for row in rows], unit


def eliminate(row: list[int], pivot: list[int], column: int, previous: int) -> list[int]:
    """One step of Bareiss's elimination: the division is exact, and the cleared column is dropped."""
    p, q, pairs = pivot[column], row[column], zip(row, pivot, strict=True)
    return [(p * a - q * b) // previous for c, (a, b) in enumerate(pairs) if c != column]


def determinants(choices: list[Rows], previous: int = 1) -> list[int]:
    """The determinant for every way to choose each row from its list; the last row's choice changes fastest."""
    first, *rest = choices
    values = [] if rest else [row[0] for row in first]
    for pivot in first if rest else []:
        c = next((c for c, entry in enumerate(pivot) if entry), 0)
        minors = pivot[c] and determinants([[eliminate(r, pivot, c, previous) for r in rs] for rs in rest], pivot[c])
        values += [-minor if c % 2 else minor for minor in minors or [0] * prod(map(len, rest))]
    return values


def semidefinite(Q: Any, previous: int = 1) -> bool:
    """Whether v'Qv >= 0 whenever the entries of v sum to 0."""
    Q, inner = whole(Q)[0], range(1, len(Q))
    rows = [[sum(Q[a][b] - Q[a][0] - Q[0][b] + Q[0][0] for a, b in ((j, k), (k, j))) for k in inner] for j in inner]
    afford(len(Q) ** 3, sum(max(map(abs, row)).bit_length() for row in rows))
    while rows and ((p := rows[0][0]) > 0 or not any(rows[0])):
        rows, previous = [eliminate(r, rows[0], 0, previous) if p else r[1:] for r in rows[1:]], p or previous
    return not rows


class Polynomial(dict[int, Any]):
    """Coefficients by monomial; the exponent of variable j is byte j of the key."""

    def __add__(self, other: Any) -> "Polynomial":
        other = other if isinstance(other, dict) else {0: other}
        return Polynomial({key: c for key in {*self, *other} if (c := self.get(key, 0) + other.get(key, 0))})

    def __mul__(self, other: Any) -> "Polynomial":
        total = Polynomial()
        for (i, a), (j, b) in product(self.items(), (other if isinstance(other, dict) else {0: other}).items()):
            total[i + j] = total.get(i + j, 0) + a * b
        return total

    __radd__, __rmul__ = __add__, __mul__


class Tensor(NamedTuple):
    values: list[int]  # over the divisor: Bernstein coefficients on the unit box, for degree 1 the values at corners
    divisor: int
    degrees: tuple[int, ...]


@cache
def layers(degrees: tuple[int, ...], axis: int) -> list[list[slice]]:
    """Slices that cut a flat array, last axis fastest, into its layers across one axis."""
    size, block, stride = (prod(d + 1 for d in degrees[first:]) for first in (0, axis, axis + 1))
    starts, span, step = (range(stride), size, block) if stride * block <= size else (range(0, size, block), stride, 1)
    return [[slice(i, i + span, step) for i in range(start, start + block, stride)] for start in starts]


def halves(values: list[int], degrees: tuple[int, ...], axis: int, shift: int = 1) -> tuple[list[int], list[int]]:
    """De Casteljau's bisection, rounded down. With shift 0 the first list holds sum over k of C(i, k) values[k]."""
    low, high = values[:], values[:]
    for cuts in layers(degrees, axis):
        rows = [values[cut] for cut in cuts]
        for i in range(1, len(cuts)):
            rows = [[v >> shift for v in map(operator.add, a, b)] for a, b in pairwise(rows)]
            low[cuts[i]], high[cuts[-1 - i]] = rows[0], rows[-1]
    return low, high


def bernstein(terms: dict[tuple[int, ...], Any]) -> Tensor:
    degrees = tuple(max(1, *exponents) for exponents in zip(*terms, strict=True))
    keys = product(*(range(d + 1) for d in degrees))
    (values,), unit = whole([[Fraction(terms[k], prod(map(comb, degrees, k))) if k in terms else 0 for k in keys]])
    for axis in range(len(degrees)):
        values = halves(values, degrees, axis, 0)[0]
    return Tensor(values, unit, degrees)


def tree_bound(F: Tensor, players: list[range], unit: Fraction, tree: list[Any], patch: Any = ()) -> list[Fraction]:
    """The least bound on F over the leaves, where each player's t sums to 1; nothing if all lie in the patch."""
    grid, entries, bounds, work, axes = 2**MAX_DEPTH, iter(tree), [], 0, range(len(F.degrees))
    require(0 < unit * F.divisor * 2**128 > max(map(abs, F.values)), "the unit is negative or too fine")
    afford(len(F.values), (bottom := unit.numerator * F.divisor).bit_length())
    stack: Any = [([v * unit.denominator // bottom for v in F.values], [0] * len(axes), [grid] * len(axes), F.degrees)]
    while stack:
        values, low, width, degrees = stack.pop()
        if not all(0 < grid - sum(low[j] for j in own) < sum(width[j] for j in own) for own in players):
            continue  # the box meets the region in its rim at most, which other boxes cover
        afford(work := work + len(values) * max(degrees) + 500, 0, len(values) * len(stack) // 2)
        if type(entry := next(entries, None)) is int:
            require(entry in axes and width[entry] > 1, "a split names no side that can be halved")
            width, (first, second) = [w >> (j == entry) for j, w in enumerate(width)], halves(values, degrees, entry)
            middle = [a + width[j] * (j == entry) for j, a in enumerate(low)]
            stack += [(second, middle, width, degrees), (first, low, width, degrees)]
        elif type(entry) is dict:  # F is concave along each e_j - e_k, so a minimum has t_j = 0 or every t_k = 0
            (j, *rest), strides = fields(entry, "apart")[0], [prod(d + 1 for d in degrees[a + 1 :]) for a in axes]
            affine = {a for own in players if j in own for a in own if degrees[a] == 1}
            require(rest and j not in rest and {j, *rest} < affine and {*width} <= {0, grid}, "a face is ill-formed")
            afford(work := work + 10 * len(values) * len(rest))
            for s, t, v in ((strides[j], strides[k], values) for k in rest):  # rounding may have added less than 2
                twists = (v[i + s + t] - v[i + s] - v[i + t] + v[i] for i in range(len(v)) if not (i // s | i // t) & 1)
                require(min(twists) >= 2, "det J is not shown to be concave between two actions")
            for dead in (rest, [j]):
                kept = [v for i, v in enumerate(values) if not any(i // strides[a] & 1 for a in dead)]
                stack.append((kept, low, *(tuple(old[a] * (a not in dead) for a in axes) for old in (width, degrees))))
        elif entry == "patch" and patch:
            inside = (a * grid <= l and l + w <= b * grid for a, b, l, w in zip(*patch, low, width, strict=True))
            require(all(inside), "a box is not inside the convex patch")
        else:
            require(type(entry) is list and all(type(mu) is int for mu in entry), "the boxes do not cover the region")
            added, fine = [0], lcm(*filter(None, degrees))  # mu s + nu (s^2 - sum of width^2 / 4), with s = sum t - 1
            for own, mu, nu in zip(players, entry[::2], entry[1::2], strict=True):  # type: ignore[index]
                require(nu == 0 or (nu > 0 and all(degrees[j] <= 1 for j in own)), "a multiplier of s^2 is not allowed")
                sums, one = [(sum(low[j] for j in own) - grid) * fine], grid * fine  # s counts in units of 1 / one
                for steps in (range(0, width[j] * fine + 1, width[j] * fine // degrees[j]) for j in own if degrees[j]):
                    sums = [s + step for s in sums for step in steps]
                a, b, c = 4 * mu * one, nu * sum((width[j] * fine) ** 2 for j in own), 4 * one * one
                added = [p + q for p, q in product(added, [((a + 4 * nu * s) * s - b) // c for s in sums])]
            stride = len(values) // len(added)  # above 1 if F has further variables
            bounds += [min(map(operator.add, values[i::stride], added)) for i in range(stride)]
    require(next(entries, entries) is entries, "the tree has entries left over")
    return [min(bounds) * unit] if bounds else []


class Map(NamedTuple):
    """One round: p -> p + eps u + surrogate eps^2 (du/dp) u, where the regulariser has 1/h''(x) = x^power."""

    A: Any
    B: Any  # empty for one population
    eps: Any
    power: int
    surrogate: Fraction
    players: list[range]  # each player's positions in the list of all probabilities

    def payoffs(self) -> Rows:
        """M, for which the payoffs of all actions are u = M x."""
        n, columns = len(self.A), zip(*self.B, strict=True)
        return [[0] * n * bool(self.B) + [*row] for row in self.A] + [[*c] + [0] * len(self.A[0]) for c in columns]

    def point(self, at: Any) -> list[Fraction]:
        strategies = vectors(at, list(map(len, self.players)))
        require(all(sum(x) == 1 and min(x) >= 0 for x in strategies), "the point is not a mixed strategy")
        return sum(strategies, [])

    def length(self, x: list[Any]) -> int:
        return max(abs(entry).bit_length() for row in whole([*self.payoffs(), self[2:5], x, [1]])[0] for entry in row)

    def bordered(self, weights: Rows, ones: Any = (1, 1), count: int = 1) -> tuple[list[Rows], int]:
        """Integer rows of [[0, -1'], [w, I + eps diag(w) M]] for each given w_j, and the divisor of its determinant
        N(w). N is affine in each w_j, and det J = N(w) / D(w), with D the product of the players' sums of w."""
        afford(len(weights) ** 3, 10 * len(weights))
        M, k, divisor = self.payoffs(), len(self.players), 1
        choices = [[[0] * k + [-(j in own) for j in range(len(M))]] for own in self.players]
        for j, options in enumerate(weights):
            slope = list(enumerate([int(j in own) for own in self.players] + [self.eps * entry for entry in M[j]]))
            rows, unit = whole([[w * a + ones[i] * (c == k + j) for c, a in slope] for i, w in enumerate(options)])
            choices, divisor = [*choices, rows], divisor * unit
            afford(len(M) ** 3, divisor.bit_length())
        bits = sum(max(abs(entry) for row in rows for entry in row).bit_length() for rows in choices)
        afford(len(M) ** 3 + 30 * count, bits, 4 * count + 3 * len(M) ** 2)
        return choices, divisor

    def surrogate_det(self, x: list[Any]) -> Any:
        """det J over any ring. J = I + G H, where H = diag(x) - x x' and G is the update's derivative in x."""
        M, every, own = self.payoffs(), range(len(x)), [player for player in self.players for _ in player]

        def times_H(row: Any) -> list[Any]:
            return [x[k] * (row[k] + -1 * sum(row[l] * x[l] for l in own[k])) for k in every]

        def drift(row: Any) -> list[Any]:  # the derivative of row' H u in x
            a, b = ([-1 * sum(v[l] * x[l] for l in own[k]) for k in every] for v in (row, u))
            through_u = [sum(map(operator.mul, times_H(row), column)) for column in zip(*M, strict=True)]
            return [row[k] * (u[k] + b[k]) + a[k] * u[k] + through_u[k] for k in every]

        u, second = [sum(map(operator.mul, row, x)) for row in M], self.surrogate * self.eps**2
        # J fixes each player's vector of ones, so the last action's row is subtracted and the action drops out.
        kept = {j: list(map(operator.sub, M[j], M[own[j][-1]])) for j in every if j != own[j][-1]}
        GH = [times_H([self.eps * a + second * b for a, b in zip(r, drift(r), strict=True)]) for r in kept.values()]
        minors: dict[Any, Any] = {(): 1}
        for size, (j, row) in enumerate(zip(kept, GH, strict=True), 1):  # Laplace's expansion, with shared minors
            for S in combinations(kept, size):
                cofactors = ((-1) ** (size - 1 - i) * minors[S[:i] + S[i + 1 :]] for i in range(size))
                minors[S] = sum((row[k] + int(j == k)) * C for k, C in zip(S, cofactors, strict=True))
        return minors[tuple(kept)]

    def det(self, x: list[Fraction]) -> Fraction:
        if self.surrogate:
            afford(2 ** len(x) * 1000, 4 * len(x) * self.length(x))
            return Fraction(self.surrogate_det(x))
        choices, divisor = self.bordered(w := [[entry and entry**self.power] for entry in x])
        return Fraction(determinants(choices)[0], divisor) / prod(sum(w[j][0] for j in own) for own in self.players)

    def is_constant(self, delta: Fraction) -> bool:
        return self.power == 0 or (n := min(map(len, self.players))) == 1 or delta * n == 1

    def is_monotone(self) -> bool:
        """Whether the game is zero-sum, or for one population v'Av >= 0 whenever v sums to 0."""
        sums = {a + b for rows in zip(self.A, self.B, strict=False) for a, b in zip(*rows, strict=True)}
        return len(sums) == 1 if self.B else semidefinite(self.A)

    def least_vertex(self, delta: Fraction) -> Fraction:
        """A vertex differs from (delta, ..., delta) in one row per player, so Cramer's rule gives all at once."""
        choices, divisor = self.bordered([[delta, 1 - (len(own) - 1) * delta] for own in self.players for _ in own])
        size, k, base = len(choices), len(self.players), 1
        K = [options[0] + [-(i == j) for j in range(k, size)] for i, options in enumerate(choices)]
        K += [options[1] + [0] * (size - k) for options in choices[k:]]
        for _ in range(size):  # ends with K / base = (raised rows) (base matrix)^-1, whose determinant is |base| > 0
            column = next(c for c, entry in enumerate(K[0]) if entry)
            K, base = [eliminate(row, K[0], column, base) for row in K[1:]], K[0][column]
        pairs = (K[j][j] * K[l][l] - K[j][l] * K[l][j] for j, l in product(*self.players))
        return Fraction(min(pairs if self.B else (K[j][j] * base for j in range(len(K)))), abs(base) * divisor)

    def excess(self, delta: Fraction, level: Fraction) -> Tensor:
        """det J - level in t, where x = delta + (1 - n delta) t. For power > 1, times D(w) over its least value."""
        k, room = self.power, [1 - len(own) * delta for own in self.players for _ in own]
        if self.surrogate:
            require(len(room) - len(self.players) <= 4, "the surrogate is limited to 5 actions, 3x3 or 2x4", Refused)
            afford(10**8, 20 * self.length(room))
            x: list[Any] = [Polynomial({1 << 8 * j: r}) + delta for j, r in enumerate(room)]
            for own in self.players:
                x[own[-1]] = 1 + -1 * sum(x[j] for j in own[:-1])
            terms = {0: 0} | (Polynomial() + self.surrogate_det(x) + -level)
            return bernstein({tuple(key.to_bytes(len(x), "little")): value for key, value in terms.items()})
        require((size := (k + 1) ** len(room)) <= 2**20, "box trees stop at 20 actions (log-barrier: 12)", Refused)
        weights = [[delta ** (k - i) * (delta + r) ** i for i in range(k + 1)] for r in room]
        (choices, divisor), (w, unit) = self.bordered(weights, [1] * (k + 1), size), whole(weights)
        Ds = map(prod, product(*(map(sum, product(*w[own.start : own.stop])) for own in self.players)))
        # For power 1, D = 1 on S1; taking it off all the same leaves no curvature of order 0 in eps.
        factor, times_D = Fraction(prod(len(own) ** (k - 1) for own in self.players)), 1 if k == 1 else level
        ((a, b, c),), unit = whole([[factor / divisor, factor * times_D / unit ** len(self.players), level - times_D]])
        values = [a * N - b * D - c for N, D in zip(determinants(choices), Ds, strict=True)]
        return Tensor(values, unit, (k,) * len(room))

    def convex_bound(self, delta: Fraction, sign: int, low: Any, high: Any, at: Any, bend: Any) -> Fraction:
        """A lower bound on sign det J where low <= t <= high, by a tangent plane of the convex function below it,
        sign det J - sum of bend_j z_j (span_j - z_j), where z = x - x(low) and span = x(high) - x(low)."""
        n, room, every = len(low), 1 - len(low) * delta, range(len(low))
        require(not self.B and self.power == 1 and not self.surrogate, "a convex patch needs MWU in one population")
        z, span = ([room * (end[j] - low[j]) for j in every] for end in (at, high))
        require(sum(at) == 1 and min(z + bend) >= 0, "the patch's point is outside it, or a bend is negative")
        # A row's slope in x_j, in place of the row, gives the Taylor coefficients at the lower corner.
        choices, divisor = self.bordered([[delta + room * t, 1] for t in low], (1, 0), 2**n)
        taylor, bit, r = [sign * c for c in determinants(choices)], [1 << n - 1 - j for j in every], sum(z)
        diagonal = {bit[j]: 2 * bend[j] * divisor for j in every}
        for (a, b), d in product(combinations(bit, 2), range(2, n - 1)):  # the Hessian's terms of degree d >= 2
            most = max(abs(taylor[sum(S, a + b)]) for S in combinations({*bit} - {a, b}, d)) * r**d / factorial(d)
            diagonal[a], diagonal[b] = diagonal[a] - most, diagonal[b] - most
        for v in bit:  # its affine part, at each vertex of the simplex z >= 0
            Q = [[taylor[a | b] + (v not in (a, b)) * r * taylor[a | b | v] for b in bit] for a in bit]
            Q = [[diagonal[bit[j]] if j == k else Q[j][k] for k in every] for j in every]
            require(semidefinite(Q), "det J is not shown to be convex on the patch")
        choices, divisor = self.bordered([[delta + room * t, 1] for t in at], (1, 0))
        minors = (determinants([[rows[-(i == j)]] for i, rows in enumerate(choices)]) for j in range(n + 1))
        value, *slopes = (Fraction(sign * minor, divisor) for (minor,) in minors)
        slopes = [slopes[j] - bend[j] * (span[j] - 2 * z[j]) for j in every]
        return value + sum(z[j] * (min(slopes) - slopes[j] - bend[j] * (span[j] - z[j])) for j in every)

    def outer_bound(self, delta: Fraction, sign: int, evidence: Any, F: Tensor | None = None) -> Fraction:
        """The lower bound on sign det J over S1 that a tree proves. A caller that holds `excess` may pass it."""
        fields(evidence, "unit tree" + " level" * (self.power != 1) + " patch" * ("patch" in evidence))
        patch = vectors(fields(evidence["patch"], "low high at bend"), [len(self.A)] * 4) if "patch" in evidence else []
        level, unit = number(evidence.get("level", "1")), number(evidence["unit"])
        F = (F := F or self.excess(delta, level))._replace(values=[sign * value for value in F.values])
        least = tree_bound(F, self.players, unit, evidence["tree"], patch[:2])
        bounds = [sign * level + (b if self.power == 1 else min(b, Fraction(0))) for b in least]
        return min(bounds + ([self.convex_bound(delta, sign, *patch)] if patch else []))


def read_map(game: Any, rule: Any, eps: Any) -> tuple[Map, str]:
    """The round that a certificate speaks of, and its description. The weights' scale acts on det J as eps does."""
    kind, A, *B = fields(game, "kind A" if game["kind"] == "one-population" else "kind A B")
    n, m, (scale, power, surrogate) = len(A), len(A[0] if B else A), map(number, fields(rule, "scale power surrogate"))
    require(scale > 0 <= surrogate and power in ([1] if surrogate else range(9)), "the rule is not a known one")
    players = [range(n), range(n, n + m)][: 1 + len(B)]
    f = Map(vectors(A, [m] * n), B and vectors(B[0], [m] * n), scale * number(eps), int(power), surrogate, players)
    fits = not B or {"bimatrix": True, "zero-sum": f.is_monotone(), "coordination": f.A == f.B}[kind]
    require(m and fits and f.eps > 0, "the game is not of the class that it names, or eps is not positive")
    name = "MWU" if scale == power == 1 else f"FTRL with 1/h''(x) = {scale} x^{power}"
    return f, name + f"'s surrogate of optimism {surrogate}" * (surrogate > 0) + f" in this {n}x{m} {kind} game"


def check_bound(certificate: Any) -> str:
    names = "format kind lemma game rule eps delta extremum lower upper at evidence"
    _, kind, lemma, game, rule, eps, delta, extremum, lower, upper, at, evidence = fields(certificate, names)
    (f, name), delta, sign = read_map(game, rule, eps), number(delta), {"minimum": 1, "maximum": -1}[extremum]
    x, (outer, inner) = f.point(at), [sign * number(lower), sign * number(upper)][::sign]
    require(lemma == LEMMAS[kind] and ("patch" in evidence) == (kind == "convexity"), "the kind or lemma is wrong")
    require(0 <= delta <= min(x) and (delta or f.power), "the point is not in the region")
    require((proved := sign * f.det(x)) <= inner, "det J at the point does not reach the inner bound")
    if kind != "vertex":
        require(not f.is_constant(delta), "det J is constant on this region, so the kind must be vertex")
        proved = f.outer_bound(delta, sign, evidence)
    elif not fields(evidence, "") and not f.is_constant(delta):
        require(sign == f.power == 1 and not f.surrogate and f.is_monotone(), "the vertex rule does not apply")
        proved = f.least_vertex(delta) if delta else Fraction(1)  # H = 0 at a pure strategy
    require(outer <= proved, "the evidence does not reach the outer bound")
    claim = f"the {extremum} of det J where every probability is at least {delta} lies between {lower} and {upper}"
    return f"For {name} at eps = {eps}, {claim}. This rests on the lemma {lemma}."


def read_distance(A: Rows, evidence: Any) -> Fraction:
    c, row, col, cycle = fields(evidence, "c row col cycle")
    (*A, row, col, (top,)), _ = whole([*A, *vectors([row, col, [c]], [len(A), len(A[0]), 1])])
    cells = set(product(range(len(row)), range(len(col))))
    require(all(2 * abs(A[j][k] - row[j] - col[k]) <= top for j, k in cells), "A is not within c/2 of row + col")
    require(cycle and set(map(tuple, cycle)) <= cells, "the cycle must list cells of A, counted from 0")
    require(not sum(A[j][k] - A[i][k] - top for (j, k), (i, _) in pairwise(cycle + cycle[:1])), "the cycle misses c")
    return number(c)


def around(function: str, value: Fraction, up: int) -> Fraction:
    """A bound on exp, log or sqrt. The decimal module rounds each to the nearest, and this steps one place further."""
    context = Context(200, "ROUND_CEILING" if up else "ROUND_FLOOR", -9999, 9999)
    y = getattr(context, function.replace("log", "ln"))(context.divide(value.numerator, value.denominator))
    return Fraction((context.next_plus if up else context.next_minus)(y) if any(context.flags.values()) else y)


def enclose(node: Any, names: dict[str, Any], work: list[int]) -> Any:
    """The least and greatest value of a formula. True is 1 and false is 0, so (0, 1) is undecided."""
    match node:
        case ast.Constant(value=int(k)):
            ends = [Fraction(k)]
        case ast.Name(id=name) | ast.Subscript(value=ast.Name(id=name)):
            index = getattr(node.slice, "elts", [node.slice]) if isinstance(node, ast.Subscript) else []
            at, M = [i for (i,) in ({*enclose(i, names, work)} for i in index)], names[name]
            ends = M(*at) if callable(M) else [number(str(reduce(lambda part, i: dict(enumerate(part, 1))[i], at, M)))]
        case ast.UnaryOp(op=ast.USub() | ast.Not(), operand=a):
            ends = [isinstance(node.op, ast.Not) - end for end in enclose(a, names, work)]
        case ast.BoolOp(op=op, values=[a, b]):  # where a decides it, b need not have a value
            P, either = enclose(a, names, work), isinstance(op, ast.Or)
            ends = P if (either, either) == P else list(map(max if either else min, P, enclose(b, names, work)))
        case ast.BinOp(left=a, op=op, right=b) | ast.Compare(left=a, ops=[op], comparators=[b]):
            P, Q, name = enclose(a, names, work), enclose(b, names, work), type(op).__name__
            require(name != "Pow" or Q[0] == Q[1] == int(Q[0]) >= 0, "an exponent must be a whole number")
            afford(10**4, name == "Pow" and int(Q[0]) * max(abs(p.numerator * p.denominator) for p in P).bit_length())
            require(name != "Div" or Q[0] * Q[1] > 0, "a denominator may be 0")
            pairs = [*product(P, Q), *[(0, Q[0])] * (name == "Pow" and P[0] < 0 < P[1])]
            pairs += [(0, 0)] * (isinstance(node, ast.Compare) and P[0] <= Q[1] and Q[0] <= P[1])
            ends = [Fraction(getattr(operator, OPERATORS[name])(p, q)) for p, q in pairs]
        case ast.Call(func=ast.Name(id="exp" | "log" | "sqrt" as name), args=[a], keywords=[]):
            ends = [around(name, end, side) for side, end in enumerate(enclose(a, names, work))]
        case ast.Call(func=ast.Name(id=name), args=[ast.GeneratorExp(elt=a, generators=loops)], keywords=[]):
            sets, parts = [(loop.target.id, names[loop.iter.id]) for loop in loops], []  # type: ignore[attr-defined]
            afford(1000 * prod(len(members) or 1 for _, members in sets))
            for scope in (names | dict(at) for at in product(*(product([i], members) for i, members in sets))):
                tests = {enclose(test, scope, work) for loop in loops for test in loop.ifs}
                require(tests <= {(0, 0), (1, 1)}, "a condition is undecided")
                parts += [] if (0, 0) in tests else [enclose(a, scope, work)]
            ends = [Fraction(FOLDS[name](part[side] for part in parts)) for side in (0, 1)]
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
            ends = [Fraction(FOLDS[name](end)) for end in zip(*(enclose(a, names, work) for a in args), strict=True)]
        case _:
            raise Invalid("a formula is outside the checker's language")
    work[0] += 1000 * (1 + max(end.numerator.bit_length() + end.denominator.bit_length() for end in ends) // 2000) ** 2
    afford(work[0])
    return min(ends), max(ends)


def check_witness(certificate: Any) -> str:
    _, _, game, rule, values, points, distance, define, assume, claim = fields(certificate, WITNESS)
    names, where = {**values}, [f"{name} = {value}" for name, value in values.items()]
    if (game, rule, points, distance) != (None, None, [], None):
        f, name = read_map(game, rule, values.get("eps", "1"))
        where += [name, *(f"mass {mass} at {at}" for mass, at in (fields(point, "mass at") for point in points))]
        names |= quantities(f, [(number(point["mass"]), f.point(point["at"])) for point in points], values)
        names |= {} if distance is None else {"c": read_distance(f.A, distance)}
    n, m, work, texts = int(names.get("n", 0)), int(names.get("m", 0)), [0], [*define.values(), *assume, claim]
    require(type(assume) is list and sum(map(len, texts)) < 10**5, "the formulas are no list, or too long")
    trees, heads = {t: ast.parse(t, mode="eval").body for t in texts}, [re.findall(r"\w+", head) for head in define]
    own, computed = [*values, *(name for name, *_ in heads)], COMPUTED + "|n|m" * bool(game)
    require(len({name for name in own if not re.fullmatch(computed, name)}) == len(own), "a name is already in use")
    names |= {"rows": range(1, n + 1), "cols": range(1, m + 1), "actions": range(1, n + m + 1)}
    for (name, *slots), body in zip(heads, map(trees.get, define.values()), strict=True):
        names[name] = cache(lambda *at, s=slots, a=body: enclose(a, names | dict(zip(s, at, strict=True)), work))
    for text, true in [*((text, 1) for text in assume), (claim, 0)]:
        require(enclose(trees[text], names, work) == (true, true), f"{text!a} is not shown to be {bool(true)}")
    words = "".join(f"if {ast.unparse(trees[text])}, " for text in assume) + "then " * bool(assume)
    words += ast.unparse(trees[claim]) + "".join(f"; {h} means {ast.unparse(trees[t])}" for h, t in define.items())
    return ascii(re.sub("'([-0-9/]+)'", r"\1", f"This is false: {words}. It fails for {'; '.join(where)}."))[1:-1]


def quantities(f: Map, masses: list[Any], values: dict[str, Any]) -> dict[str, Any]:
    """What a formula may name. dh and mass are those of a density on small enough boxes beside the points."""

    def series() -> Any:  # det J in powers of eps, by Lagrange's interpolation
        afford(len(steps := range(2 * len(x))) * len(x) ** 3, len(x) * f.length(x))
        roots = [[Polynomial({0: -j, 1: 1}) * Fraction(1, i - j) for j in steps if j != i] for i in steps]
        return sum(prod(roots[i]) * f._replace(eps=i * f.eps / number(values.get("eps", "1"))).det(x) for i in steps)

    n, m, centre, series = len(f.A), len(f.A[0]), Fraction(1, max(map(len, f.players))), cache(series)
    require(len(ws := [w for w, _ in masses] or [1]) < 9 and min(ws) > 0 and sum(ws) == 1, "the masses are wrong")
    names: dict[str, Any] = {"n": n, "m": m, "A": f.A, "B": f.B or list(zip(*f.A, strict=True))}
    if masses and all(min(x) > 0 for _, x in masses):  # S1 has no volume once delta reaches 1 / n
        names["mass"] = lambda: [sum(w for w, x in masses if min(x) >= number(values["delta"]) < centre)]
        ends = (sum(w * around("log", abs(f.det(x)), i) for w, x in masses) + (2 * i - 1) * TINY for i in (0, 1))
        names["dh"] = cache(lambda: list(ends))
    for _, x in masses[: len(masses) == 1]:
        names |= {f"d{k}": lambda k=k: [Fraction(series().get(k, 0))] for k in range(100)}
        names |= {"x": x[:n], "y": x[-m:], "det": cache(lambda x=x: [f.det(x)])}
    return {name: value for name, value in names.items() if "eps" in values or name not in ("det", "dh")}


def check(certificate: Any) -> str:
    """What the certificate proves, in words. Raises Invalid or Refused."""
    try:
        require(type(certificate["format"]) is int and certificate["format"] >= 1, "the format is not a version")
        require(certificate["format"] <= FORMAT, f"this checker reads format {FORMAT}, and no later one", Refused)
        if (kind := certificate["kind"]) == "distance" and fields(certificate, "format kind game distance"):
            f, _ = read_map(certificate["game"], {"scale": "1", "power": "1", "surrogate": "0"}, "1")
            return f"The matrix A has distance c(A) = {read_distance(f.A, certificate['distance'])} from trivial games."
        if kind == "bounds" and 1 < len(parts := fields(certificate, "format kind parts")[2]) <= 8:
            return " ".join(check(part) for part in parts if LEMMAS[part["kind"]])
        return check_witness(certificate) if kind == "witness" else check_bound(certificate)
    except Exception as error:  # whatever a malformed field raises, the certificate has proved nothing
        raise (error if isinstance(error, Invalid | Refused) else Invalid(f"malformed: {error!a:.90}")) from None


def read(path: Any) -> Any:
    try:
        with open(path, "rb") as file:
            require(len(data := file.read(MAX_BYTES + 1)) <= MAX_BYTES, "a certificate is limited to 32 MB", Refused)
        return json.loads(data, parse_int=lambda text: int(text) if len(text) < 50 else None)
    except (OSError, ValueError, RecursionError) as error:
        raise Refused(f"cannot read {str(path)!a} as JSON: {error}") from error


if __name__ == "__main__":
    try:
        require(len(sys.argv) > 1 and sys.argv[2:] in ([], ["--json"]), "usage: checker.py FILE [--json]", Refused)
        status, words = 0, check(read(sys.argv[1]))
    except (Invalid, Refused) as fault:
        status, words = 1 + isinstance(fault, Refused), str(fault)
    forms = f"{('valid', 'invalid', 'error')[status]}: {words}", json.dumps({"valid": not status, "message": words})
    print(forms[status < 2 and "--json" in sys.argv], file=sys.stderr if status == 2 else sys.stdout)
    sys.exit(status)
