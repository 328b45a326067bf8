"""J and det J in powers of eps on python-flint: over polynomials, exact numbers or balls."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from operator import mul
from typing import Any, NamedTuple

import sympy
from flint import arb, arb_mat, fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from verify.algebra.exact import Point
from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.dynamics import closed_form, derivation
from verify.dynamics.closed_form import balanced_sum, payoff_names, strategy_names
from verify.dynamics.ftrl import Ftrl
from verify.dynamics.regulariser_calculus import enclose
from verify.dynamics.symbols import u
from verify.errors import InputError, option
from verify.games.game import Game
from verify.language.symbolic import from_sympy

Rows = list[list[Any]]

#: Actions of all players together, for a game at a point.
MAX_ACTIONS_AT_POINT = 400
#: Actions of one player, for polynomials in the strategies: under plain updates, and with optimism.
MAX_ACTIONS, MAX_ACTIONS_OPTIMISTIC = 40, 10
MAX_BITS = 2**14
#: About the seconds for one term of the closed form, and for each size^4 times bit of a characteristic polynomial.
TERM_SECONDS, BIT_SECONDS = 2.5e-5, 3.5e-11
#: Balls take about as long as integers of this many bits.
BALL_BITS = 1000

_MATRICES = {fmpq: fmpq_mat, arb: arb_mat}


class WeightedStrategy(NamedTuple):
    """A mixed strategy x, with w = 1/h''(x), dw = dw/dx and rho = 1/sum(w)."""

    x: list[Any]
    w: list[Any]
    dw: list[Any]
    rho: Any


@dataclass(frozen=True)
class Linearisation:
    """J = I + eps R + m eps^2 (R^2 + Rdot) for the payoffs u = G z."""

    G: Rows
    players: list[WeightedStrategy]
    m: fmpq

    def _times_blocks(self, blocks: Sequence[Rows]) -> Rows:
        """G times a block-diagonal matrix."""
        parts = [_product([row[own] for row in self.G], block) for own, block in zip(self._own, blocks, strict=True)]
        return [[entry for part in rows for entry in part] for rows in zip(*parts, strict=True)]

    @cached_property
    def _own(self) -> list[slice]:
        ends = accumulate(len(player.x) for player in self.players)
        return [slice(end - len(player.x), end) for end, player in zip(ends, self.players, strict=True)]

    @cached_property
    def R(self) -> Rows:
        return self._times_blocks([_choice(player) for player in self.players])

    @cached_property
    def _choice_drifts(self) -> list[Rows]:
        payoffs = _product(self.G, [[x] for player in self.players for x in player.x])
        return [_choice_drift(player, payoffs[own]) for player, own in zip(self.players, self._own, strict=True)]

    @cached_property
    def K(self) -> Any:
        """tr Rdot. Only one population has a block of G on the diagonal."""
        if len(self.players) > 1:
            return self.G[0][0]
        return _dot([a for row in self.G for a in row], [b for row in self._choice_drifts[0] for b in row])

    @cached_property
    def J(self) -> list[Rows]:
        """The matrices that multiply eps^0, eps^1 and, with optimism, eps^2."""
        zero, size = self.G[0][0] * 0, len(self.G)
        powers = [[[zero + int(j == k) for k in range(size)] for j in range(size)], self.R]
        if self.m:
            rows = zip(_product(self.R, self.R), self._times_blocks(self._choice_drifts), strict=True)
            powers.append([[(a + b) * self.m for a, b in zip(*pair, strict=True)] for pair in rows])
        return powers

    def reduced(self) -> list[Rows]:
        """J on differences from each player's last action. It has the same determinant, since J 1 = 1."""
        kept = [(j, own.stop - 1) for own in self._own for j in range(own.start, own.stop - 1)]
        return [[[M[j][k] - M[last][k] for k, _ in kept] for j, last in kept] for M in self.J]


def _dot(left: Sequence[Any], right: Sequence[Any]) -> Any:
    return balanced_sum([a * b for a, b in zip(left, right, strict=True)])


def _product(M: Rows, N: Rows) -> Rows:
    if matrix := _MATRICES.get(type(M[0][0])):
        return (matrix(M) * matrix(N)).tolist()
    columns = list(zip(*N, strict=True))
    return [[_dot(row, column) for column in columns] for row in M]


def _choice(player: WeightedStrategy) -> Rows:
    """dx/dp."""
    w = list(enumerate(player.w))
    return [[derivation.choice_entry(int(j == k), a, b, player.rho) for k, b in w] for j, a in w]


def _choice_drift(player: WeightedStrategy, payoffs: Rows) -> Rows:
    """The derivative of dx/dp as p moves along the payoffs, by the product rule."""
    _, w, dw, rho = player
    wdot = [slope * xdot for slope, (xdot,) in zip(dw, _product(_choice(player), payoffs), strict=True)]
    # The probabilities sum to 1, so sum(w) is constant when w is affine in x.
    rhodot = 0 if all(slope == dw[0] for slope in dw) else -rho * rho * balanced_sum(wdot)
    share = [a * rhodot + adot * rho for a, adot in zip(w, wdot, strict=True)]
    actions = range(len(w))
    return [[wdot[j] * (int(j == k) - w[k] * rho) - w[j] * share[k] for k in actions] for j in actions]


def _through_second_order(rule: Ftrl, plain: Sequence[Any], K: Any) -> list[Any]:
    """The rule's coefficients of 1, eps and eps^2, from those of plain updates."""
    one, e1, e2 = [*plain, K * 0, K * 0][:3]
    traces = {derivation.trace_R: e1, derivation.trace_R2: e1 * e1 - 2 * e2, derivation.K: K}

    def value(coefficient: sympy.Expr) -> Any:
        return sum(
            math.prod((t for t, power in zip(traces.values(), powers, strict=True) for _ in range(power)), start=one)
            * to_fmpq(factor)
            for powers, factor in sympy.Poly(coefficient, *traces).terms()
        )

    return list(map(value, derivation.trace_form(rule.settled)))


def degree(rule: Ftrl, shape: Sequence[int]) -> int:
    """The last power of eps that the expansion can give."""
    if rule.exact_through:
        return rule.exact_through
    return 2 * (sum(shape) - len(shape)) if derivation.drift_weight(rule.settled) else closed_form.degree(shape)


def _minor_sums(M: Rows, order: int) -> list[Any]:
    """det(I + t M) from t^0 up to t^order."""
    matrix, order = _MATRICES[type(M[0][0])], min(order, len(M))
    if matrix is fmpq_mat and order > max(2, math.isqrt(len(M)) // 2):
        return [(-1) ** power * c for power, c in enumerate(reversed(matrix(M).charpoly().coeffs()))][: order + 1]
    # Newton's identities. With tr M^(a + b) = <M^a, (M^b)'>, about 2 sqrt(order) products give every trace.
    step = math.isqrt(order) + 1
    small = list(accumulate([matrix(M)] * (step - 1), mul, initial=matrix(M) ** 0))
    large = accumulate([small[-1] * matrix(M)] * (order // step), mul, initial=small[0])
    columns = matrix([power.transpose().entries() for power in small]).transpose()
    traces = (matrix([power.entries() for power in large]) * columns).entries()
    sums = [M[0][0] * 0 + 1]
    for k in range(1, order + 1):
        sums.append(sum((-1) ** (i - 1) * sums[k - i] * traces[i] for i in range(1, k + 1)) / k)
    return sums


def _numeric_coefficients(rule: Ftrl, linear: Linearisation, order: int) -> list[Any]:
    R, n, zero = linear.R, len(linear.players[0].x), linear.G[0][0] * 0
    if linear.m and order > 2:
        # det(I + eps R + eps^2 Q) = det(I + eps [[R, Q], [-I, 0]]), by Schur's complement.
        I, R, Q = linear.reduced()
        upper = [left + right for left, right in zip(R, Q, strict=True)]
        return _minor_sums(upper + [[-a for a in row] + [zero] * len(row) for row in I], order)
    if len(linear.players) == 1:
        plain = _minor_sums(R, order)
    else:
        # det [[I, eps P], [eps Q, I]] = det(I - eps^2 P Q), and Q P serves as well as P Q.
        M = _product(*sorted(([row[n:] for row in R[:n]], [row[:n] for row in R[n:]]), key=len))
        even = _minor_sums(M, order // 2)
        plain = [term for power, c in enumerate(even) for term in ((-1) ** power * c, zero)]
    return (_through_second_order(rule, plain, linear.K) if linear.m else plain)[: order + 1]


def estimated_seconds(rule: Ftrl, game: Game, point: Point | None, order: int) -> float:
    """For det J through this order. 0 past a limit of size, where the expansion itself refuses."""
    shape, is_surrogate = game.shape, bool(derivation.drift_weight(rule.settled))
    if point is None:
        terms = closed_form.term_count(shape, min(order, 2) if is_surrogate else order)
        return terms * TERM_SECONDS if terms <= closed_form.MAX_TERMS and max(shape) <= MAX_ACTIONS else 0
    if sum(shape) > MAX_ACTIONS_AT_POINT:
        return 0
    weights = [rule.regulariser.weight.xreplace({u: sympy.Rational(x)}) for x in set(sum(point, ())) if x]
    bits = BALL_BITS
    if all(weight.is_Rational for weight in weights):
        payoffs = [a for M in game.payoffs for row in M for a in row]
        unit = math.lcm(*{a.denominator for a in payoffs})
        greatest = max(abs(a.numerator) * (unit // a.denominator) for a in payoffs)
        bits = greatest.bit_length() + math.lcm(*(weight.q for weight in weights)).bit_length()
    # The sizes of the matrix of `_numeric_coefficients`, and of its entries.
    if is_surrogate and order > 2:
        size, bits = 2 * sum(shape), 2 * bits
    else:
        size, bits = min(shape), len(shape) * bits
    return size**3 * min(size, order**2) * bits * BIT_SECONDS


def at_point(
    rule: Ftrl, game: Game, point: Point, order: int, eps: Fraction | None
) -> tuple[list[Any], Any, list[Rows]]:
    """The coefficients of det J, their sum at `eps`, and the matrices of J.

    They are fractions where the weights 1/h''(x) are rational, and otherwise floats.
    """
    if sum(game.shape) > MAX_ACTIONS_AT_POINT:
        raise InputError(f"the expansion at a point is limited to {MAX_ACTIONS_AT_POINT} actions in all")
    m = to_fmpq(derivation.drift_weight(rule.settled))
    weight = rule.regulariser.weight
    functions = (weight, sympy.diff(weight, u) if m else sympy.Integer(0))
    # An action of probability 0 stays unplayed nearby, so its weight is 0.
    values = {
        x: [f.xreplace({u: sympy.Rational(x)}) if x else sympy.Integer(0) for f in functions]
        for x in set(sum(point, ()))
    }
    G = derivation.payoff_map(game.kind, [[[to_fmpq(a) for a in row] for row in M] for M in game.payoffs])

    def expansion(number: Any, of_sympy: Any) -> tuple[list[Any], Any, list[Rows]]:
        players = []
        for strategy in point:
            w, dw = ([of_sympy(values[x][which]) for x in strategy] for which in (0, 1))
            players.append(WeightedStrategy([number(to_fmpq(x)) for x in strategy], w, dw, 1 / balanced_sum(w)))
        linear = Linearisation([[number(a) for a in row] for row in G], players, m)
        coefficients = _numeric_coefficients(rule, linear, order)
        return coefficients, _dot(coefficients, [to_fmpq(eps or 0) ** i for i in range(order + 1)]), linear.J

    return in_numbers(expansion, [value for pair in values.values() for value in pair])


def in_numbers(compute: Callable[[Any, Any], Any], inputs: Sequence[sympy.Expr]) -> Any:
    """Nested lists of fractions if these inputs are rational, and otherwise of floats rounded from ball arithmetic.

    `compute` gets the type of its numbers, and the function that makes one of an input.
    """

    def converted(result: Any, function: Any) -> Any:
        return [converted(part, function) for part in result] if isinstance(result, list | tuple) else function(result)

    if all(value.is_Rational for value in inputs):
        return converted(compute(fmpq, to_fmpq), to_fraction)
    bits = 128
    while bits <= MAX_BITS:
        with working_precision(bits):
            balls = compute(arb, lambda value: enclose(from_sympy(value, {}), arb(0)))
            try:
                return converted(balls, _rounded)
            except ArithmeticError:
                bits *= 4
    raise InputError("the expansion at this point is irrational and lies outside the range of floats")


def _rounded(ball: arb) -> float:
    """The float that a ball has settled on. A ball around 0 has settled once it is narrower than any float."""
    if float(abs(ball).upper()) == 0:
        return 0.0
    if ball.rel_accuracy_bits() < 60 or abs(float(ball)) == float("inf"):
        raise ArithmeticError
    return float(ball)


def auxiliary_names(shape: Sequence[int]) -> list[WeightedStrategy]:
    """The variables of each player under a regulariser whose weight is not affine in x."""
    x, w, dw = (strategy_names(shape, letters) for letters in ("xy", "wv", ("dw", "dv")))
    return [WeightedStrategy(*names) for names in zip(x, w, dw, ("rho", "sigma"), strict=False)]


def has_affine_weight(rule: Ftrl) -> bool:
    """Whether sum(w) is constant on the simplex, so that det J is a polynomial in the strategies themselves."""
    weight = rule.regulariser.weight
    return bool(sympy.diff(weight, u).is_Rational and weight.subs(u, 0).is_Rational)


def as_polynomials(
    rule: Ftrl, kind: str, shape: Sequence[int], game: Game | None, order: int
) -> tuple[list[fmpq_mpoly], Linearisation]:
    """det J from eps^0 up for a given game, or for symbolic payoffs when there is none."""
    m, affine = to_fmpq(derivation.drift_weight(rule.settled)), has_affine_weight(rule)
    _refuse_large(shape, bool(m), order, game is None, affine)
    top = min(order, 2) if m else order
    plain = closed_form.coefficients(game, top) if game else closed_form.symbolic_coefficients(kind, shape, top)
    names, extra = plain[0].context().names(), auxiliary_names(shape)
    added = [] if affine else [name for p in extra for name in (*p.w, *(p.dw if m else ()), p.rho)]
    ring = fmpq_mpoly_ctx.get([*added, *names], "lex")
    variable, one = dict(zip(ring.names(), ring.gens(), strict=True)), ring.constant(1)

    players = []
    for own in extra:
        x = [variable[name] for name in own.x]
        if affine:
            base, slope = (to_fmpq(f.subs(u, 0)) for f in (rule.regulariser.weight, rule.regulariser.weight.diff(u)))
            players.append(
                WeightedStrategy(x, [base + slope * a for a in x], [one * slope] * len(x), 1 / (len(x) * base + slope))
            )
        else:
            w, dw = ([variable[name] for name in group if name in variable] for group in (own.w, own.dw))
            players.append(WeightedStrategy(x, w, dw, variable[own.rho]))
    if game:
        matrices = [[[one * to_fmpq(a) for a in row] for row in M] for M in game.payoffs]
    else:
        matrices = [[[variable[name] for name in row] for row in M] for M in payoff_names(kind, shape)]
    linear = Linearisation(derivation.payoff_map(kind, matrices), players, m)

    if not rule.regulariser.is_entropy:
        # dx/dp is sum(w) times that of entropy at the strategy rho w, and the closed form is homogeneous in each order.
        images = [w for player in players for w in player.w] + [variable[name] for name in names[sum(shape) :]]
        scale = players[0].rho * (players[1].rho if len(players) > 1 else 1)
        plain = [one, *(c.compose(*images, ctx=ring) * scale for c in plain[1:])]
    if not m:
        return plain, linear
    higher = closed_form.truncated_determinant(linear.reduced(), order)[3:] if order > 2 else []
    return [*_through_second_order(rule, plain, linear.K), *higher][: order + 1], linear


def _refuse_large(shape: Sequence[int], optimistic: bool, order: int, symbolic: bool, affine: bool) -> None:
    most = MAX_ACTIONS_OPTIMISTIC if optimistic else closed_form.MAX_SYMBOLIC_ACTIONS if symbolic else MAX_ACTIONS
    if max(shape) > most:
        instead = f"a given game at a point ({option('at')}) may be larger"
        raise InputError(f"this expansion as polynomials is limited to {most} actions per player; {instead}")
    # Past eps^2 the surrogate has no closed form, and its determinant grows tenfold or more with each action.
    most = len(shape) + ((3 if affine else 2) if symbolic else (6 if affine else 3))
    if optimistic and order > 2 and sum(shape) > most:
        raise InputError(
            f"the surrogate's orders past eps^2 are limited to {most} actions in all as polynomials; "
            f"add {option('order', 2)}, or give a game and a point"
        )
