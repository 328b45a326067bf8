"""Separable regularisers. A player picks the x that maximises <p, x> - sum h(x_j) over the simplex.

Differentiating h'(x_j) = p_j - mu and sum x = 1 gives dx/dp = diag(w) - w w' / sum(w), with w = 1/h''(x) on the
support of x and 0 off it.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from verify.errors import InputError
from verify.language import tree
from verify.language.tree import ONE, Expr, Template

if TYPE_CHECKING:
    import sympy

#: One action's probability.
PROBABILITY = tree.name("u")


class Curves(NamedTuple):
    """Trees in PROBABILITY: h', h'', w = 1/h'' and w'."""

    slope: Expr
    curvature: Expr
    weight: Expr
    weight_slope: Expr
    #: Whether the formula of w has the value 0 at 0, and whether that of w' has any value there.
    weight_vanishes_at_zero: bool
    weight_slope_is_defined_at_zero: bool


def at(curve: Expr, probability: Expr) -> Expr:
    return tree.substitute(curve, {PROBABILITY.name: Template((), probability)})


@dataclass(frozen=True)
class Regulariser:
    """Loading SymPy takes as long as a short proof. So entropy, which most claims use, brings its curves along."""

    #: h, in the language of claims.
    text: str
    #: Without it, h is read from the text.
    formula: Any = field(default=None, compare=False, repr=False)

    @cached_property
    def h(self) -> sympy.Expr:
        return _calculus().read(self.text) if self.formula is None else self.formula

    @cached_property
    def slope(self) -> sympy.Expr:
        """h'(u): the cumulative payoff that gives probability u, up to a constant."""
        return _calculus().slope(self.h)

    @cached_property
    def weight(self) -> sympy.Expr:
        """w = 1/h''(u)."""
        return _calculus().weight(self.h)

    @cached_property
    def curves(self) -> Curves:
        return _CURVES_OF_ENTROPY if self == ENTROPY else self.derived_curves()

    def derived_curves(self) -> Curves:
        calculus = _calculus()
        weight_slope = calculus.slope(self.weight)
        trees = map(calculus.as_tree, (self.slope, calculus.slope(self.slope), self.weight, weight_slope))
        return Curves._make([*trees, calculus.vanishes_at_zero(self.weight), calculus.has_value_at_zero(weight_slope)])

    @cached_property
    def is_entropy(self) -> bool:
        """Whether the choice map is softmax."""
        return self == ENTROPY or bool(self.weight == _calculus().u)

    @cached_property
    def is_steep(self) -> bool:
        """Whether h' tends to minus infinity at 0, so that no probability ever reaches 0."""
        return self.is_entropy or _calculus().tends_to_minus_infinity(self.slope)

    @cached_property
    def is_flat(self) -> bool:
        """Whether h' has a finite limit at 0. Where SymPy finds no limit, neither this nor `is_steep` holds."""
        return not self.is_entropy and _calculus().limit_at_zero(self.slope).is_finite is True

    @cached_property
    def has_bounded_weights(self) -> bool:
        """Whether 1/h'' has a finite limit at 0. Then h is strongly convex, and the choice map is Lipschitz."""
        return self.is_entropy or _calculus().limit_at_zero(self.weight).is_finite is True

    @cached_property
    def boundary_rate(self) -> sympy.Expr:
        """The limit c of 1 / (u h''(u)) at 0, or NaN. A lead d in p multiplies a small probability by exp(c d)."""
        return _calculus().boundary_rate(self.weight)

    def __str__(self) -> str:
        return self.text


def _calculus() -> ModuleType:
    from verify.dynamics import regulariser_calculus

    return regulariser_calculus


def _of(h: sympy.Expr) -> Regulariser:
    return Regulariser(_calculus().written(h), h)


def tsallis(q: Fraction) -> Regulariser:
    if not 0 < q < 1 or q.denominator > 100:
        raise InputError(f"the Tsallis exponent must lie between 0 and 1, with a denominator up to 100, not {q}")
    return _of(_calculus().read(f"-u^({q}) / ({q * (1 - q)})"))


ENTROPY = Regulariser("u*log(u)")
_CURVES_OF_ENTROPY = Curves(
    slope=tree.node("+", ONE, tree.call("log", PROBABILITY)),
    curvature=tree.node("^", PROBABILITY, tree.num(-1)),
    weight=PROBABILITY,
    weight_slope=ONE,
    weight_vanishes_at_zero=True,
    weight_slope_is_defined_at_zero=True,
)
REGULARISERS = {
    "entropy": ENTROPY,
    "euclidean": Regulariser("u^2/2"),
    "tsallis": Regulariser("-4*sqrt(u)"),
    "log-barrier": Regulariser("-log(u)"),
}


def regulariser(source: str | sympy.Expr | Regulariser) -> Regulariser:
    """A regulariser from its name, from text in u, or from a SymPy expression in one symbol."""
    if isinstance(source, Regulariser):
        return source
    if isinstance(source, str) and source.strip().lower() in REGULARISERS:
        return REGULARISERS[source.strip().lower()]
    return _of(_calculus().convex_function(source))
