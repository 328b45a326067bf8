"""The supremum of the steps that the hypotheses allow."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb, fmpq_poly

from verify.evaluation.judging import plain
from verify.evaluation.numbers import UnsupportedError
from verify.language import tree
from verify.language.tree import Expr
from verify.methods.sizes.fixed_values import FixedValues, only_narrows_density

_EPS = tree.name("eps")
_MOVING = {"point", "time"}
_JUST_BELOW = 1 - Fraction(1, 10**30)


class _Ceiling(NamedTuple):
    """A part of a hypothesis allows no step above this value. None stands for no such limit."""

    part: Expr
    value: Any
    #: Whether the part allows every step below it.
    is_all: bool


def greatest_step(given: FixedValues) -> Any:
    """None where the game and the other parameters do not fix it, or it was not found.

    It is the least ceiling, provided that whatever else is asked of the step can be met there and just below.
    """
    open_step = given.with_step(None)
    parts = [part for sentence in given.statement.hypotheses for part in tree.conjuncts(sentence.formula)]
    try:
        ceilings = [each for part in parts if "eps" in open_step.free(part) for each in _ceilings(open_step, part)]
    except UnsupportedError:
        return None
    limited = [ceiling for ceiling in ceilings if ceiling.value is not None]
    if not limited:
        return None
    least = min(limited, key=lambda ceiling: getattr(ceiling.value, "lower", ceiling.value))
    lower, upper = (Fraction(getattr(least.value, end, least.value)) for end in ("lower", "upper"))
    if upper <= 0:
        return Fraction(0)
    further = [ceiling.part for ceiling in ceilings if not ceiling.is_all]
    below = _with_their_bearings(open_step, further)
    at_limit = [part for part in below if part != least.part]  # that one may be strict
    for step, formulas in ((lower * _JUST_BELOW, below), (upper, at_limit)):
        if formulas and not open_step.with_step(step).can_hold(formulas):
            return None
    return least.value


def _ceilings(given: FixedValues, part: Expr) -> Iterator[_Ceiling]:
    if given.free(part) & _MOVING:
        yield _Ceiling(part, None, False)
        return
    if part.op not in ("<", "<=", ">", ">="):
        raise UnsupportedError("the limit is not a comparison")
    small, large = part.args if "<" in part.op else part.args[::-1]
    if small == _EPS and not given.free(large):
        if (value := given.value(large)) is None:
            raise UnsupportedError("the limit has no value")
        yield _Ceiling(part, value, True)
    elif small == _EPS and large.is_call("min"):
        for arg in large.args:
            yield from _ceilings(given, tree.node("<=", small, arg))
    elif given.free(part) == {"eps"}:
        slack = _slack(given, small, large)
        is_positive = [coefficient > 0 for coefficient in slack.coeffs() if coefficient]
        # By Descartes' rule it has at most one positive root, if its signs only go from + to -.
        is_all = bool(is_positive) and all(lower >= higher for lower, higher in pairwise(is_positive))
        yield _Ceiling(part, _last_root(slack) if slack.leading_coefficient() < 0 else None, is_all)
    else:
        raise UnsupportedError("the limit depends on what is left free")


def _slack(given: FixedValues, small: Expr, large: Expr) -> fmpq_poly:
    problem = given.written_out()
    step = problem.number(_EPS, {}).top
    top, bottom = problem.sub(problem.number(large, {}), problem.number(small, {}))
    terms = {int(sum(powers)): scale for powers, scale in top.terms()}
    if bottom != 1 or top != sum(scale * step**power for power, scale in terms.items()):
        raise UnsupportedError("the limit is not a polynomial in eps")
    return fmpq_poly([terms.get(power, 0) for power in range(max(terms, default=0) + 1)])


def _last_root(slack: fmpq_poly) -> Any:
    """0 if it has no real one."""
    balls: Any = slack.complex_roots()
    real = [root for root, _ in slack.roots()] + [z.real for z, _ in balls if z.imag == 0]
    last = max(real, key=lambda root: arb(root).mid(), default=0)
    return next((plain(root) for root in real if arb(root).overlaps(arb(last))), Fraction(0))


def _with_their_bearings(given: FixedValues, parts: list[Expr]) -> list[Expr]:
    """With all that the hypotheses say of whatever else is free in these parts, and so on."""
    sentences = [sentence for sentence in given.statement.hypotheses if not only_narrows_density(sentence)]
    others = [part for sentence in sentences for part in tree.conjuncts(sentence.formula)]
    found = list(dict.fromkeys(parts))
    for part in found:
        free = given.free(part) - {"eps"}
        found += dict.fromkeys(other for other in others if other not in found and free & given.free(other))
    return found
