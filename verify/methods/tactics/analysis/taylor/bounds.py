"""Bounds on exp and log of any order, and enclosures of their values, as theorems about numbers.

The facts give only the third order. The others come from halving: if a bound at a / 2 gives the bound at a, it is
enough to know it very near 0, where an error of second order is small even after it has been doubled each time.
"""

from fractions import Fraction
from functools import cache, partial
from math import factorial

from flint import arb, fmpq_poly

from verify.algebra.effort import uncounted
from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.claims.elaboration import NOW, START
from verify.claims.vocabulary import Setting
from verify.kernel import theorems
from verify.kernel.normal import Normaliser
from verify.kernel.signature import signature_of
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, Template, call, node, num
from verify.methods.tactics import derived, laws, terms

_NUMBERS = signature_of(Setting())
_infer = partial(laws.infer, _NUMBERS)
_A, _B = tree.name(".a"), tree.name(".b")
#: The argument after t halvings.
_H = "(a * (1/2)^t)"
_BITS = 1024


def written(polynomial: fmpq_poly, variable: Expr) -> Expr:
    powers = [(k, to_fraction(scale)) for k, scale in enumerate(polynomial.coeffs()) if scale]
    parts = [node("*", num(scale), node("^", variable, num(k))) for k, scale in powers]
    return terms.balanced("+", parts, tree.ZERO)


def taylor(order: int) -> fmpq_poly:
    return fmpq_poly([to_fmpq(Fraction(1, factorial(k))) for k in range(order + 1)])


def pade(order: int) -> tuple[fmpq_poly, fmpq_poly]:
    """The numerator and the denominator of a convergent of the continued fraction of log a."""
    shift = fmpq_poly([-1, 1])
    tops, bottoms = [fmpq_poly([0]), shift], [fmpq_poly([1]), fmpq_poly([1])]
    for k in range(2, order + 1):
        for parts in (tops, bottoms):
            parts.append(k * parts[-1] + (k // 2) ** 2 * shift * parts[-2])
    return tops[-1], bottoms[-1]


def _at(theorem: Theorem, **meanings: Expr | str) -> Theorem:
    """The sequence f may vary with the round."""
    values = {name: laws.read(value) if isinstance(value, str) else value for name, value in meanings.items()}
    templates = {f".{name}": Template((NOW,) if name == "f" else (), value) for name, value in values.items()}
    return theorems.instance(_NUMBERS, theorem, templates, {"rows": "rows", "cols": "cols"})


def _always(theorem: Theorem) -> Theorem:
    return derived.for_all((NOW,), theorem)


def _given(law: Theorem, *premises: Theorem) -> Theorem:
    return theorems.detach(law, theorems.conjunction(_NUMBERS, law.conclusion.args[0], premises))


def _by_induction(text: str, *known: Theorem) -> Theorem:
    formula = laws.read(text)
    base = laws.follows(tree.rename(formula, {NOW: START}))
    passes = laws.follows(node("implies", formula, tree.rename(formula, {NOW: NOW.shifted(ahead=1)})), *known)
    return theorems.specialise(theorems.induction(formula, NOW, START, base, _always(passes)), (NOW,))


def _next_h() -> Expr:
    return tree.rename(laws.read(_H), {NOW: NOW.shifted(ahead=1)})


@cache
@uncounted()
def _halved() -> Theorem:
    return laws.follows(node("==", _next_h(), laws.read(f"{_H} / 2")))


@cache
@uncounted()
def _halving() -> Theorem:
    """If f at least halves in each round, and is at least h - h^2 once h is small, then it starts at a or above."""
    halves, near = (
        laws.read("always(f >= 2 * next(f))"),
        laws.read(f"always(abs({_H}) <= 1 implies f >= {_H} - {_H}^2)"),
    )
    now_halves, now_near = (theorems.specialise(theorems.assume(_NUMBERS, each), (NOW,)) for each in (halves, near))
    falls = _by_induction("f <= (1/2)^t * first(f)", now_halves)
    scale = _by_induction("(1/2)^t * (t + 1) <= 1")
    late = "abs(a) + a^2 / (a - first(f))"
    small = laws.follows(f"first(f) < a and t >= {late} implies abs({_H}) <= 1 and a * {_H} < a - first(f)", scale)
    early = laws.follows(f"first(f) < a implies t < {late}", small, falls, now_near)
    passing = _at(theorems.fact(_NUMBERS, "archimedes"), K=late)
    return theorems.discharge(node("and", halves, near), laws.follows("first(f) >= a", _always(early), passing))


@cache
@uncounted()
def _squaring() -> Theorem:
    """The same for products: then f starts at exp(a) or below."""
    squares = laws.read("always(f > 0 implies next(f) > 0 and f <= next(f) * next(f))")
    near = laws.read(f"always(abs({_H}) <= 1 implies f <= 1 + {_H} + {_H}^2)")
    now_squares, now_near = (theorems.specialise(theorems.assume(_NUMBERS, each), (NOW,)) for each in (squares, near))
    starts = laws.read("first(f) > 0")
    lasts = _by_induction("first(f) > 0 implies f > 0", now_squares)
    positive = theorems.detach(lasts, theorems.assume(_NUMBERS, starts))
    law, tangent = _at(_halving(), a="-a", f="-log(f)"), theorems.fact(_NUMBERS, "log-tangent")
    halves, bounded = (premise.args[0] for premise in law.conclusion.args[0].args)
    doubled = _at(laws.proved(laws.LOG_OF_PRODUCT), a="next(f)", b="next(f)")
    halving = laws.follows(halves, positive, now_squares, doubled, _at(tangent, a="f", b="next(f) * next(f)"))
    bounding = laws.follows(bounded, positive, now_near, _at(tangent, a="f", b="1"))
    below = theorems.discharge(starts, _given(law, _always(halving), _always(bounding)))
    order = _at(theorems.fact(_NUMBERS, "exp-tangent"), b="log(first(f))")
    signs = _infer(laws.EXP_POSITIVE, a=_A), _at(laws.proved(laws.EXP_OF_LOG), a="first(f)")
    return theorems.discharge(node("and", squares, near), laws.follows("first(f) <= exp(a)", below, order, *signs))


@cache
@uncounted()
def exp_bound(order: int) -> Theorem:
    """exp(a) >= exp(b) * T(a - b), for Taylor's polynomial T of an odd order."""
    at_a, at_b = (written(taylor(order), variable) for variable in (_A, _B))
    goal = node(">=", call("exp", _A), at_a)
    if order <= 3:
        plain = laws.follows(
            goal, theorems.fact(_NUMBERS, "exp-taylor"), _at(theorems.fact(_NUMBERS, "exp-tangent"), b="0")
        )
    else:
        passes = node("and", node(">", at_b, tree.ZERO), node("<=", at_a, node("*", at_b, at_b)))
        step = laws.follows(
            node("implies", laws.read("b == a / 2"), node("implies", node(">", at_a, tree.ZERO), passes))
        )
        near = laws.follows(node("implies", laws.read("abs(a) <= 1"), node("<=", at_a, laws.read("1 + a + a^2"))))
        squares = theorems.detach(_at(step, a=_H, b=_next_h()), _halved())
        law = _at(_squaring(), f=written(taylor(order), laws.read(_H)))
        plain = laws.follows(goal, _given(law, _always(squares), _always(_at(near, a=_H))))
    difference = laws.read("a - b")
    parts = _infer(laws.EXP_OF_DIFFERENCE, a=_A, b=_B), _infer(laws.EXP_POSITIVE, a=_B), _at(plain, a=difference)
    return _infer("a == b * c and b > 0 and c >= d implies a >= b * d", *parts)


@cache
@uncounted()
def log_bound(order: int) -> Theorem:
    """For a > 0, that D(a) > 0 and log(a) <= N(a) / D(a), for Pade's approximant N / D of an odd order."""
    (top_a, bottom_a), (top_b, bottom_b) = ([written(part, each) for part in pade(order)] for each in (_A, _B))
    positive = laws.read("a > 0")
    sign = laws.follows(node("implies", positive, node(">", bottom_a, tree.ZERO)))
    goal = node("implies", positive, node("<=", call("log", _A), node("/", top_a, bottom_a)))
    if order == 1:
        bound = laws.follows(goal, _at(theorems.fact(_NUMBERS, "log-tangent"), b="1"))
    else:
        crossed = node(">=", node("*", top_a, bottom_b), node("*", num(2), node("*", top_b, bottom_a)))
        step = laws.follows(node("implies", laws.read("a == b * b and b > 0"), crossed))
        least = laws.follows(
            node("implies", positive, node(">=", node("*", top_a, _A), node("*", bottom_a, laws.read("a - 1"))))
        )
        now, later = (_infer(laws.EXP_POSITIVE, a=h) for h in (laws.read(_H), _next_h()))
        bottoms = [theorems.detach(_at(sign, a=laws.left(each)), each) for each in (now, later)]
        crossing = _given(_at(step, a=laws.left(now), b=laws.left(later)), _infer(laws.EXP_OF_HALF, _halved()), later)
        halves = _infer("a * d >= 2 * (b * c) and c > 0 and d > 0 implies a / c >= 2 * (b / d)", crossing, *bottoms)
        above = theorems.detach(_at(least, a=laws.left(now)), now)
        above = _infer("b * a >= c * (a - 1) and c > 0 implies b / c * a >= a - 1", above, bottoms[0])
        near = _infer(laws.NEAR_ZERO, above)
        start = _given(_at(_halving(), f=laws.left(halves)), _always(halves), _always(near))
        bound = _at_logarithm(start, sign, order)
    parts = tuple(theorems.detach(each, theorems.assume(_NUMBERS, positive)) for each in (sign, bound))
    both = theorems.conjunction(_NUMBERS, node("and", *(part.conclusion for part in parts)), parts)
    return theorems.discharge(positive, both)


def _at_logarithm(bound: Theorem, sign: Theorem, order: int) -> Theorem:
    """From N / D at exp(a) >= a, the same with log(a) for a."""
    positive = theorems.assume(_NUMBERS, sign.conclusion.args[0])
    inverse, there = _infer(laws.EXP_OF_LOG, positive), _at(bound, a="log(a)")
    equations = []
    for polynomial, part in zip(pade(order), laws.left(there).args, strict=True):
        equations.append(laws.follows(node("==", part, written(polynomial, _A)), inverse))
    law = "a / b >= c and a == d and b == e and e > 0 implies c <= d / e"
    return theorems.discharge(positive.conclusion, _infer(law, there, *equations, theorems.detach(sign, positive)))


# Enclosures


def rounded(value: arb, bits: int, direction: int = 0) -> Fraction:
    """To so many significant bits: the nearest, or clearly above (1) or below (-1)."""
    mantissa, exponent = map(int, value.mid().man_exp())
    shift = mantissa.bit_length() - bits
    return (round(mantissa / Fraction(2) ** shift) + direction) * Fraction(2) ** (exponent + shift)


def estimate(function: str, argument: Fraction, bits: int, direction: int) -> Fraction:
    with working_precision(_BITS):
        return rounded(getattr(arb(to_fmpq(argument)), function)(), bits, direction)


@cache
@uncounted()
def enclosure(function: str, argument: Fraction, bound: Fraction, direction: int) -> Theorem:
    """That exp or log at a rational number is at most (1) or at least (-1) the bound."""
    normal, a, b = Normaliser(_NUMBERS), num(argument), num(bound)
    if function == "exp" and direction < 0:
        return _exp_at_least(argument, bound)
    if function == "exp":
        known, law = _exp_at_least(-argument, 1 / bound), laws.EXP_AT_MOST
    elif direction > 0:
        known, law = _exp_at_least(bound, argument), laws.LOG_AT_MOST
    else:
        known, law = _exp_at_least(-bound, 1 / argument), laws.LOG_AT_LEAST
    special = _at(laws.proved(law), a=a, b=b)
    first, *others = special.conclusion.args[0].args
    return _given(special, laws.follows(first, known), *(theorems.normal_form(normal, each) for each in others))


def _exp_at_least(argument: Fraction, bound: Fraction) -> Theorem:
    """Taylor's bound after enough halvings, squared again and again."""
    normal = Normaliser(_NUMBERS)

    def evident(relation: str, a: Expr, b: Expr) -> Theorem:
        return theorems.normal_form(normal, node(relation, a, b))

    with working_precision(_BITS):
        room = arb(to_fmpq(argument)).exp() / to_fmpq(bound) - 1
        bits = 4 + max(-int(float(room.log()) * 1.45), 0)
        halvings = 2 + (bits + 4 * (int(abs(argument)) + 1).bit_length()) // 3
        share = argument / 2**halvings
        facts = _given(_at(theorems.fact(_NUMBERS, "exp-taylor"), a=num(share)))
        cubic = derived.part_of(facts, tree.conjuncts(facts.conclusion)[0])
        value = rounded(arb(taylor(3)(to_fmpq(share))), bits + halvings + 4, -1)
        theorem = _infer("a >= b and b >= c implies a >= c", cubic, evident(">=", laws.right(cubic), num(value)))
        for left in reversed(range(halvings)):
            square = rounded(arb(to_fmpq(value**2)), bits + halvings + 4, -1) if left else bound
            split = _infer(laws.EXP_OF_HALF, evident("==", num(share), node("/", num(2 * share), num(2))))
            signs = evident(">=", num(value), tree.ZERO), evident(">=", node("*", num(value), num(value)), num(square))
            theorem = _infer("a == b * b and b >= c and c >= 0 and c * c >= d implies a >= d", split, theorem, *signs)
            share, value = 2 * share, square
    return theorem
