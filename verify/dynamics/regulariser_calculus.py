"""What SymPy finds out about a regulariser h: that it is one, its derivatives, and their behaviour at 0."""

from collections.abc import Iterator
from typing import Any

import sympy
from flint import arb, fmpq

from verify.algebra.rationals import to_fmpq
from verify.dynamics.symbols import u
from verify.errors import InputError, excerpt
from verify.language.printing import to_text
from verify.language.symbolic import from_sympy, to_sympy
from verify.language.tree import Expr, name

MAX_OPERATIONS = 60


def read(text: str) -> sympy.Expr:
    return to_sympy(text, {"u": u})


def written(h: sympy.Expr) -> str:
    """SymPy's text, which is the shorter, unless it has what `read` refuses: E, or an exponent that is no fraction."""
    if h.has(sympy.E) or not all(power.exp.is_Rational for power in h.atoms(sympy.Pow)):
        return to_text(as_tree(h))
    return str(h).replace("**", "^")


def convex_function(source: Any) -> sympy.Expr:
    """From text in u, or from a SymPy expression in one symbol."""
    h = read(source) if isinstance(source, str) else source
    if not isinstance(h, sympy.Expr) or len(h.free_symbols) != 1:
        raise InputError(f"a regulariser is a function of one variable, such as '-log(u)', not {excerpt(source)}")
    h = h.xreplace({**dict.fromkeys(h.free_symbols, u), **{f: sympy.Rational(str(f)) for f in h.atoms(sympy.Float)}})
    as_tree(h)  # refuses all but formulas of the language, for which alone the tests below are right
    if sympy.count_ops(h) > MAX_OPERATIONS:
        raise InputError(f"a regulariser may have at most {MAX_OPERATIONS} operations")
    if not _is_analytic(h) or not _is_positive(sympy.diff(h, u, 2)):
        raise InputError(
            f"the regulariser {excerpt(source)} must be real with h'' > 0 on (0, 1], where no denominator in it and "
            "nothing under a root may be 0; that was not shown"
        )
    return h


def slope(h: sympy.Expr) -> sympy.Expr:
    return sympy.diff(h, u)


def weight(h: sympy.Expr) -> sympy.Expr:
    return 1 / sympy.together(sympy.diff(h, u, 2))


def as_tree(formula: sympy.Expr) -> Expr:
    return from_sympy(formula, {u: name("u")})


def limit_at_zero(formula: sympy.Expr) -> sympy.Expr:
    return sympy.limit(formula, u, 0, "+")


def boundary_rate(weight: sympy.Expr) -> sympy.Expr:
    rate = limit_at_zero(weight / u)
    return rate if rate.is_Rational else sympy.nan


def tends_to_minus_infinity(formula: sympy.Expr) -> bool:
    return bool(limit_at_zero(formula) == -sympy.oo)


def vanishes_at_zero(formula: sympy.Expr) -> bool:
    return has_value_at_zero(formula) and bool(formula.subs(u, 0) == 0)


def has_value_at_zero(formula: sympy.Expr) -> bool:
    """Whether its form shows that it has no pole there, and no root but those of u."""
    if formula.has(sympy.log, sympy.exp):
        return False
    for power in formula.atoms(sympy.Pow):
        if not power.exp.is_Rational:
            return False
        is_polynomial_or_root = power.exp > 0 and (power.exp.is_Integer or power.base == u)
        if not (is_polynomial_or_root or power.base.subs(u, 0).is_nonzero):
            return False
    return True


def _partial_operations(expr: sympy.Expr) -> Iterator[tuple[sympy.Expr, bool]]:
    """What must not be 0 if the formula is to have a derivative, and whether it must be positive. Inner parts first."""
    for part in sympy.postorder_traversal(expr):
        if isinstance(part, sympy.log):
            yield part.args[0], True
        elif part.is_Pow and not (part.exp.is_Integer and part.exp > 0):
            yield part.base, not part.exp.is_Integer


def _is_analytic(h: sympy.Expr) -> bool:
    """On (0, 1], as it is written. Claims read this very formula, so a pole that could be cancelled counts too."""
    if h.subs(u, sympy.Rational(1, 2)).is_real is not True:
        return False
    return all(
        _is_positive(part) or (not needs_sign and _is_positive(-part)) for part, needs_sign in _partial_operations(h)
    )


def _is_positive(function: sympy.Expr) -> bool:
    """Of one that is analytic on (0, 1]: by signs alone, or else in ball arithmetic on pieces of [2^-20, 1], and by
    signs or one ball below that.
    """
    function = sympy.together(function)
    if function.subs(u, 1).is_positive is not True:
        return False
    if function.is_positive or _has_positive_factors(function, sympy.Integer(1)):
        return True
    top, bottom = function.as_numer_denom()
    near_zero = bottom.is_positive and enclose(as_tree(top), arb(0, 2.0**-20)) > 0
    if not near_zero and not _has_positive_factors(function, sympy.Rational(1, 2**20)):
        return False
    formula = as_tree(function)
    pieces = [(fmpq(1, 2 ** (k + 1)), fmpq(1, 2**k)) for k in range(20)]
    for _ in range(2000):
        if not pieces:
            return True
        low, high = pieces.pop()
        if not enclose(formula, arb(low).union(arb(high))) > 0:
            pieces += [(low, (low + high) / 2), ((low + high) / 2, high)]
    return False


def _has_positive_factors(function: sympy.Expr, end: sympy.Rational) -> bool:
    """On (0, end). Each exp counts as some positive number, since SymPy would expand exp(-2^20) as a power."""
    exponentials = [part for part in function.atoms(sympy.exp) if part.has(u)]
    function = function.xreplace({part: sympy.Dummy(positive=True) for part in exponentials})
    return bool(sympy.factor(function.subs(u, 1 / (1 / end + sympy.Dummy(positive=True)))).is_positive)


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
