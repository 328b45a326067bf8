"""The Jacobian of any rule and its determinant in powers of eps, by differentiating the rule's update in SymPy."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from verify.algebra.exact import Point
from verify.dynamics import branches, symbols
from verify.dynamics.closed_form import payoff_names, strategy_names, truncated_determinant
from verify.dynamics.model import Dynamics
from verify.dynamics.rounds import Arithmetic, Formulas, PayoffArrays, Round
from verify.dynamics.symbols import eps
from verify.dynamics.unrolling import names_in
from verify.errors import InputError, option
from verify.games.game import ZERO_SUM, Game
from verify.language.symbolic import MAX_POWER, bounded_exp
from verify.language.tree import Expr

MAX_TERMS = 5000


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if any(abs(number) > MAX_POWER for number in exponent.atoms(sympy.Rational)):
        raise InputError(f"the numbers in an exponent are limited to {MAX_POWER} here")
    if base.is_negative and not (exponent.is_integer or exponent.free_symbols):
        return sympy.nan
    return base**exponent


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda a: branches.greater(a, -a),
    "exp": bounded_exp,
    "log": sympy.log,
    "power": _power,
    "min": branches.lesser,
    "max": branches.greater,
}


class _Symbolic(Arithmetic):
    """SymPy expressions, and numpy arrays of them."""

    def constant(self, value: Fraction | np.ndarray) -> Any:
        return np.frompyfunc(sympy.Mul, 1, 1)(value)

    def vector(self, value: Any, size: int) -> Any:
        return np.broadcast_to(np.array(value, dtype=object), size)

    def joined(self, vectors: Sequence[Any]) -> Any:
        return np.concatenate(vectors)

    def times(self, matrix: np.ndarray, vector: Any) -> Any:
        return matrix.astype(object) @ vector

    def power(self, base: Any, exponent: Fraction) -> Any:
        return base ** sympy.Rational(exponent)

    def function(self, name: str, *args: Any) -> Any:
        return np.frompyfunc(_FUNCTIONS.get(name, partial(branches.truth, name)), len(args), 1)(*args)

    def choose(self, truth: Any, if_true: Any, if_false: Any) -> Any:
        return np.frompyfunc(branches.chosen, 3, 1)(truth, if_true, if_false)


def surely_holds(formula: Expr) -> bool:
    """For a formula in numbers alone."""
    nothing: dict[str, Any] = {}
    try:
        return bool(Formulas(_Symbolic(), nothing.__getitem__, nothing).value(formula, {}) == 1)
    except KeyError:  # it sums over actions
        return False


def _symbols(names: Sequence[Any]) -> np.ndarray:
    return np.frompyfunc(sympy.Symbol, 1, 1)(np.array(names, dtype=object))


def action_names(shape: Sequence[int], letters: str = "xy") -> list[list[str]]:
    """x_j and y_k; or with more than two players x1_j, x2_j, x3_j and so on."""
    if len(shape) <= 2:
        return strategy_names(shape, letters)
    return strategy_names(shape, [f"{letters[0]}{player + 1}" for player in range(len(shape))])


class _FirstRound(Round):
    """In the symbols p_j and x_j, and q_k and y_k for a second player. It is exact through eps^order."""

    def __init__(self, rule: Dynamics, table: PayoffArrays, shape: Sequence[int], order: int) -> None:
        self.p, self.z = (_symbols(sum(action_names(shape, letters), [])) for letters in ("pq", "xy"))
        self.order = order
        free = {name: sympy.Dummy(name) for name, value in rule.parameters if value is None}
        state = {"p": self.p, "eps": eps, "t": sympy.Integer(0) if rule.has_memory else sympy.Symbol("t"), **free}
        super().__init__(rule, table, _Symbolic(), state)
        self.begin_memory()

    def weights(self, z: Any) -> Any:
        assert self.rule.regulariser
        weight = self.rule.regulariser.weight
        return np.array([weight.xreplace({symbols.u: entry}) for entry in z])

    def regularised(self, shift: Any) -> Any:
        """By Taylor's formula along the shift, from where that stands at eps = 0."""
        if shift is None:
            return self.z
        at_rest = np.array([entry.subs(eps, 0) for entry in shift])
        base = self.z
        if any(entry != 0 for entry in at_rest):
            self.rule.require("the expansion of strategies that are read after a move of order 1", "is_softmax")
            tilted = self.z * self.arithmetic.function("exp", at_rest)
            base = tilted / self.arithmetic.times(self.table.mates, tilted)
        direction = np.array([sympy.Dummy() for _ in self.z])
        velocity = sympy.Matrix(self.along(self.z, direction))
        term = total = sympy.Matrix(self.z)
        for power in range(1, self.order + 1):
            term = term.jacobian(self.z.tolist()) * velocity / power
            total += term
        places = dict(zip([*self.z, *direction], [*base, *(shift - at_rest)], strict=True))
        return np.array(list(total.xreplace(places)))

    def derivative(self, vector: sympy.Matrix) -> sympy.Matrix:
        """In p, by the chain rule through the strategies."""
        direct = vector.jacobian(self.p.tolist())
        if not self.rule.is_on_simplex:
            return direct
        units = self.arithmetic.constant(np.eye(len(self.z), dtype=int))
        dz_dp = sympy.Matrix([list(self.along(self.z, unit)) for unit in units]).T
        return direct + vector.jacobian(self.z.tolist()) * dz_dp


def degrees_in_step(rule: Dynamics, shape: Sequence[int]) -> tuple[int, int] | None:
    """Bounds on the degrees of J and of det J in eps, if the first update is a polynomial in eps on its face."""
    orders = rule.unrolled.orders()
    hidden = [line.value for line in rule.first_memory] + ([rule.choice_formula] if rule.choice_formula else [])
    if orders is None or "eps" in names_in(*hidden):
        return None
    degree = len(orders) - 1
    return degree, degree * (sum(shape) - len(shape) if rule.commutes_with_shifts else sum(shape))


def _table(kind: str, shape: Sequence[int], game: Game | None) -> PayoffArrays:
    if game:
        return PayoffArrays(_Symbolic().constant(np.array(game.payoffs, dtype=object)), shape)
    if len(shape) > 2:
        places = np.ndindex(len(shape), *shape)
        names = ["U" + "_".join(str(k + 1) for k in place) for place in places]
        return PayoffArrays(_symbols(names).reshape(len(shape), *shape), shape)
    A, *B = _symbols(payoff_names(kind, shape))
    return PayoffArrays(np.array([A] if len(shape) == 1 else [A, *(B or [-A if kind == ZERO_SUM else A])]), shape)


def jacobian(rule: Dynamics, kind: str, shape: Sequence[int], game: Game | None, order: int) -> list[sympy.Matrix]:
    """The matrices of eps^0 up to eps^order in J, on the simplex. With memory, J is that of the first update.

    Without a game the payoffs are the symbols A_j_k and B_j_k, or U1_j_k_l and so on for more players.
    """
    rule.require("the expansion", "is_discrete")
    first = _FirstRound(rule, _table(kind, shape, game), shape, order)
    derivative, matrices = sympy.Matrix(first.p + first.move()), []
    for power in range(order + 1):
        coefficient = derivative.xreplace({eps: sympy.Integer(0)}) / math.factorial(power)
        if not _is_finite(coefficient):
            raise InputError(f"the update of the rule {rule} has no term of order {power} at eps = 0")
        matrices.append(first.derivative(coefficient))
        derivative = derivative.applyfunc(lambda entry: entry.diff(eps)) if power < order else derivative
    return _without_dummies(matrices)


def vector_field(rule: Dynamics, kind: str, shape: Sequence[int], game: Game | None) -> list[sympy.Matrix]:
    """The rate of p under a flow, and its Jacobian."""
    rule.require("the Jacobian of a flow", "is_memoryless")
    now = _FirstRound(rule, _table(kind, shape, game), shape, 0)
    field = sympy.Matrix(now.rates()["p"])
    if not _is_finite(field):
        raise InputError(f"the flow of the rule {rule} has no value")
    return _without_dummies([field, now.derivative(field)])


def _without_dummies(matrices: Sequence[sympy.Matrix]) -> list[sympy.Matrix]:
    plain = {symbol: sympy.Symbol(symbol.name) for matrix in matrices for symbol in matrix.atoms(sympy.Dummy)}
    return [matrix.xreplace(plain) for matrix in matrices]


def _is_finite(matrix: sympy.Matrix) -> bool:
    return not matrix.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I)


def with_strategies(rule: Dynamics, matrices: Sequence[sympy.Matrix], point: Point) -> list[sympy.Matrix]:
    rule.require("the expansion at a point", "is_on_simplex", "has_no_kink")
    if not min(map(min, point)):
        rule.require("the expansion at a point with a probability of 0", "is_softmax")
    names = sum(action_names(list(map(len, point))), [])
    values = {sympy.Symbol(name): sympy.Rational(x) for name, x in zip(names, sum(point, ()), strict=True)}
    there = [matrix.xreplace(values) for matrix in matrices]
    if not all(map(_is_finite, there)):
        raise InputError("the rule's Jacobian has no value at this point")
    return there


def at_point(rule: Dynamics, matrices: Sequence[sympy.Matrix], point: Point) -> list[sympy.Matrix]:
    """As numbers."""
    rule.require_values("the expansion at a point")
    there = with_strategies(rule, matrices, point)
    if left := sorted(str(symbol) for matrix in there for symbol in matrix.free_symbols):
        raise InputError(
            f"the Jacobian of this rule depends on {left[0]}, which a point ({option('at')}) does not give"
        )
    return there


def determinant(matrices: Sequence[sympy.Matrix], order: int) -> list[sympy.Expr]:
    """The coefficients of eps^0 up to eps^order, for the sum of matrices[k] eps^k."""
    ring = _Polynomials([entry for matrix in matrices for entry in matrix])
    tables = [[list(map(ring.polynomial, row)) for row in matrix.tolist()] for matrix in matrices]
    for table in tables:
        _limit(max(len(entry) for row in table for entry in row), MAX_TERMS)
    return list(map(ring.expression, truncated_determinant(tables, order, _product)))


def multiplied_out(matrix: sympy.Matrix) -> sympy.Matrix:
    ring = _Polynomials(list(matrix))
    return matrix.applyfunc(lambda entry: ring.expression(ring.polynomial(entry)))


def _is_arithmetic(expr: sympy.Expr) -> bool:
    return bool(expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 0))


class _Polynomials:
    """Multiplies out on python-flint, far sooner than SymPy would. Whatever is no sum or product is a variable."""

    def __init__(self, exprs: Sequence[sympy.Expr]) -> None:
        seen, pending = set(), list(exprs)
        while pending:
            if (expr := pending.pop()) not in seen:
                seen.add(expr)
                pending += expr.args if _is_arithmetic(expr) else ()
        self.variables = [expr for expr in seen if not expr.is_Rational and not _is_arithmetic(expr)]
        self.ring = fmpq_mpoly_ctx.get(("v", len(self.variables) or 1), "lex")
        self._known = dict(zip(self.variables, self.ring.gens(), strict=False))

    def polynomial(self, expr: sympy.Expr) -> fmpq_mpoly:
        if expr not in self._known:
            if expr.is_Rational:
                self._known[expr] = self.ring.constant(fmpq(expr.p, expr.q))
            elif expr.is_Pow:
                self._known[expr] = reduce(_product, [self.polynomial(expr.base)] * int(expr.exp))
            else:
                self._known[expr] = reduce(operator.add if expr.is_Add else _product, map(self.polynomial, expr.args))
        return self._known[expr]

    def expression(self, polynomial: fmpq_mpoly) -> sympy.Expr:
        _limit(len(polynomial), MAX_TERMS)
        terms = []
        for powers, coefficient in polynomial.terms():
            factors = (base ** int(power) for base, power in zip(self.variables, powers, strict=False) if power)
            terms.append(sympy.Mul(sympy.Rational(int(coefficient.p), int(coefficient.q)), *factors))
        return sympy.Add(*terms)


def _product(left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
    _limit(len(left) * len(right), 100 * MAX_TERMS)
    return left * right


def _limit(terms: int, most: int) -> None:
    if terms > most:
        raise InputError(
            f"this expansion has more than {MAX_TERMS:,} terms; lower {option('order')}, or give a game or a point"
        )
