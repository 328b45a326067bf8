"""Separable regularisers. A player picks the x that maximises <p, x> - sum h(x_j) over the simplex.

Differentiating h'(x_j) = p_j - mu and sum x = 1 gives dx/dp = diag(w) - w w' / sum(w), with w = 1/h''(x) on the
support of x and 0 off it.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import sympy
from flint import arb, fmpq

from verify.algebra.rationals import to_fmpq
from verify.errors import InputError, excerpt
from verify.language.symbolic import from_sympy, to_sympy
from verify.language.tree import Expr, name

#: One action's probability.
u = sympy.Symbol("u", positive=True)

MAX_OPERATIONS = 60


@dataclass(frozen=True)
class Regulariser:
    h: sympy.Expr

    @cached_property
    def slope(self) -> sympy.Expr:
        """h'(u): the cumulative payoff that gives probability u, up to a constant."""
        return sympy.diff(self.h, u)

    @cached_property
    def weight(self) -> sympy.Expr:
        """w = 1/h''(u)."""
        return 1 / sympy.together(sympy.diff(self.h, u, 2))

    @property
    def is_entropy(self) -> bool:
        """Whether the choice map is softmax."""
        return bool(self.weight == u)

    @cached_property
    def is_steep(self) -> bool:
        """Whether h' tends to minus infinity at 0, so that no probability ever reaches 0."""
        return self.is_entropy or sympy.limit(self.slope, u, 0, "+") == -sympy.oo

    @cached_property
    def is_flat(self) -> bool:
        """Whether h' has a finite limit at 0. Where SymPy finds no limit, neither this nor `is_steep` holds."""
        return not self.is_entropy and sympy.limit(self.slope, u, 0, "+").is_finite is True

    def __str__(self) -> str:
        return str(self.h).replace("**", "^")


def tsallis(q: Fraction) -> Regulariser:
    if not 0 < q < 1 or q.denominator > 100:
        raise InputError(f"the Tsallis exponent must lie between 0 and 1, with a denominator up to 100, not {q}")
    power = sympy.Rational(q.numerator, q.denominator)
    return Regulariser(-(u**power) / (power * (1 - power)))


ENTROPY = Regulariser(u * sympy.log(u))
REGULARISERS = {
    "entropy": ENTROPY,
    "euclidean": Regulariser(u**2 / 2),
    "tsallis": tsallis(Fraction(1, 2)),
    "log-barrier": Regulariser(-sympy.log(u)),
}


def regulariser(source: "str | sympy.Expr | Regulariser") -> Regulariser:
    """A regulariser from its name, from text in u, or from a SymPy expression in one symbol."""
    if isinstance(source, Regulariser):
        return source
    if isinstance(source, str) and source.strip().lower() in REGULARISERS:
        return REGULARISERS[source.strip().lower()]
    h = to_sympy(source, {"u": u}) if isinstance(source, str) else source
    if not isinstance(h, sympy.Expr) or len(h.free_symbols) != 1:
        raise InputError(f"a regulariser is a function of one variable, such as '-log(u)', not {excerpt(source)}")
    h = h.xreplace({**dict.fromkeys(h.free_symbols, u), **{f: sympy.Rational(str(f)) for f in h.atoms(sympy.Float)}})
    if sympy.count_ops(h) > MAX_OPERATIONS:
        raise InputError(f"a regulariser may have at most {MAX_OPERATIONS} operations")
    if not _strictly_convex(h):
        raise InputError(f"the regulariser {excerpt(source)} must be real with h'' > 0 on (0, 1]; that was not shown")
    return Regulariser(h)


def _strictly_convex(h: sympy.Expr) -> bool:
    """By signs alone, or else in ball arithmetic on pieces of [2^-20, 1], and by signs or one ball below that."""
    curvature = sympy.together(sympy.diff(h, u, 2))
    r = sympy.Dummy(positive=True)
    if h.subs(u, sympy.Rational(1, 2)).is_real is not True or curvature.subs(u, 1).is_positive is not True:
        return False
    if curvature.is_positive or sympy.factor(curvature.subs(u, 1 / (1 + r))).is_positive:
        return True
    top, bottom = curvature.as_numer_denom()
    near_zero = bottom.is_positive and enclose(from_sympy(top, {u: name("u")}), arb(0, 2.0**-20)) > 0
    if not near_zero and not sympy.factor(curvature.subs(u, 1 / (2**20 + r))).is_positive:
        return False
    formula = from_sympy(curvature, {u: name("u")})
    pieces = [(fmpq(1, 2 ** (k + 1)), fmpq(1, 2**k)) for k in range(20)]
    for _ in range(2000):
        if not pieces:
            return True
        low, high = pieces.pop()
        if not enclose(formula, arb(low).union(arb(high))) > 0:
            pieces += [(low, (low + high) / 2), ((low + high) / 2, high)]
    return False


def enclose(formula: Expr, at: arb) -> arb:
    """A ball around the values that a function of one variable, as from_sympy writes it, takes on a ball."""
    if formula.op == "num":
        return arb(to_fmpq(formula.value))
    args = [enclose(arg, at) for arg in formula.args]
    match formula.op:
        case "+":
            return args[0] + args[1]
        case "*":
            return args[0] * args[1]
        case "^":
            return args[0] ** args[1]
        case "call":
            return args[0].exp() if formula.name == "exp" else args[0].log()
    return at
