"""What the summed log det J says of entropy, under a rule other than FTRL.

With a regulariser, entropy is that of the differences p_j - p_n. With a choice it is that of p itself.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from verify.algebra.polynomials import combine, constant, factors_in, substituted, unknown
from verify.dynamics.assignments import ACTION, OF_STRATEGIES
from verify.dynamics.injectivity import CONTRACTION, Injectivity, payoff_sensitivity
from verify.dynamics.model import Dynamics
from verify.dynamics.unrolling import EPS, Change, P, Unrolled, names_in, staged
from verify.games.game import Game
from verify.language import tree
from verify.language.tree import Expr

_UNKNOWN = Injectivity(Fraction(0), "its conditions need a move that is linear in p and the payoffs, and no memory")
LARGEST_STEP, HALVINGS = 2**40, 80


class Volumes(NamedTuple):
    injective: Injectivity
    #: Whether the mean log det J is at least the change of entropy, also where the map folds.
    bounds_entropy: bool = False
    #: The part of one step's log det J that belongs to the shifts of p, which change no strategy.
    along_shifts: float = 0.0


def volumes(game: Game, rule: Dynamics, eps: Fraction, beta: Fraction) -> Volumes:
    if not rule.is_discrete and rule.has_memory:
        return Volumes(_UNKNOWN)
    if not rule.is_on_simplex:
        if len(game.shape) <= 2 and _is_affine(rule):
            return Volumes(Injectivity(None, "the map is affine"), True)
        return Volumes(_UNKNOWN, rule.is_discrete and rule.is_smooth)
    slope = None if rule.has_memory else _slope_along_shifts(rule.change)
    if slope is None:
        return Volumes(_UNKNOWN, rule.commutes_with_shifts and rule.is_proper)
    rate = substituted(slope, EPS, constant(eps)).get((), Fraction(0))
    if not rule.is_discrete:  # the field is smooth, and grows no faster than p, so orbits go on for ever and never meet
        injective = Injectivity(None, "the flow is smooth") if rule.is_smooth else _UNKNOWN
        return Volumes(injective, False, len(game.shape) * float(rate) * float(eps))
    injective = _by_contraction(game, rule, beta)
    along_shifts = len(game.shape) * math.log(abs(1 + rate)) if injective.holds(eps) else 0.0
    return Volumes(injective, not slope and rule.is_proper, along_shifts)


def _slope_along_shifts(unrolled: Unrolled) -> Change | None:
    """The c, a polynomial in eps, for which p changes by c p plus a function of its differences."""
    for change in (unrolled.change, *unrolled.changes_so_far):
        slope, rest = unrolled.split(change)
        if not factors_in(slope) <= {EPS} or "p" in names_in(rest):
            return None
    return unrolled.split(unrolled.change)[0]


def _is_affine(rule: Dynamics) -> bool:
    """In the start, for a game whose payoffs are linear in the strategies."""
    assert rule.choice_formula
    degrees = {"p": 1}
    degrees |= dict.fromkeys(OF_STRATEGIES, _degree(rule.choice_formula, degrees))
    degrees |= dict.fromkeys((line.target for line in rule.first_memory), 1)
    for target, _, value in (*rule.first_memory, *rule.lines):
        degree = _degree(value, degrees)
        if degree > 1:
            return False
        degrees[target] = max(degree, degrees.get(target, 0))
    return True


def _degree(expr: Expr, degrees: Mapping[str, int]) -> int:
    """2 stands for anything but an affine function."""
    if expr.op == "name":
        return degrees.get(expr.name, 0)
    inner = [_degree(arg, degrees) for arg in expr.args]
    if expr.op in ("+", "-", "neg"):
        return max(inner)
    if expr.op == "*":
        return sum(inner)
    if (expr.op == "/" or expr.is_bind("sum")) and not any(inner[1:]):
        return inner[0]
    return 2 if any(inner) else 0


class _Term(NamedTuple):
    """size * eps^power times the payoffs of a stage, or times p if that is None."""

    size: Fraction
    power: int
    stage: int | None


def _terms(polynomial: Change, unrolled: Unrolled) -> list[list[_Term]] | None:
    """For the first player and for the others, if the polynomial is linear in p and the payoffs."""
    factor_of = {atom: factor for factor, atom in unrolled.atoms.items()}
    stages: dict[str | None, int | None] = {P: None}
    for stage in range(len(unrolled.shifts) + 1):
        stages[factor_of.get(tree.name(staged("u", stage), ACTION))] = stage
    is_row, players = factor_of.get(tree.name("is_row", ACTION)), []
    for truth in (1, 0):
        terms = []
        for factors, number in (substituted(polynomial, is_row, constant(truth)) if is_row else polynomial).items():
            others = [factor for factor in factors if factor != EPS]
            if len(others) == 1 and others[0] in stages:
                terms.append(_Term(abs(number), factors.count(EPS), stages[others[0]]))
            elif others:
                return None
        players.append(terms)
    return players


def _by_contraction(game: Game, rule: Dynamics, beta: Fraction) -> Injectivity:
    """The next p is c p plus a rest, and the rest moves two orbits by less than |c| times their distance."""
    assert rule.regulariser
    unrolled, p = rule.unrolled, unknown(P)
    kept = 1 + unrolled.change.get((P,), Fraction(0))
    polynomials = [combine([(1, p), (1, change)]) for change in unrolled.changes_so_far]
    polynomials.append(combine([(1 - kept, p), (1, unrolled.change)]))
    forms = [terms for polynomial in polynomials if (terms := _terms(polynomial, unrolled))]
    sensitivity = payoff_sensitivity(game, rule.regulariser, beta)
    if len(forms) < len(polynomials) or sensitivity is None:
        return _UNKNOWN

    def slack(step: Fraction) -> Fraction:
        """It is concave in the step. `stretches` holds the Lipschitz constant of p at each stage, and of the rest."""
        stretches = [Fraction(1)]

        def stretch(term: _Term) -> Fraction:
            inner = 1 if term.stage is None else sensitivity * stretches[term.stage]
            return term.size * step**term.power * inner

        for players in forms:
            stretches.append(max(sum(map(stretch, terms), Fraction(0)) for terms in players))
        return abs(kept) - stretches[-1]

    low, high = Fraction(0), Fraction(LARGEST_STEP)
    if slack(low) <= 0:
        return Injectivity(Fraction(0), "the update may cancel the distance of two orbits")
    if slack(high) == slack(low):
        return Injectivity(None, CONTRACTION)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if slack(middle) >= 0 else (low, middle)
    short = low.limit_denominator(1000)
    return Injectivity(short if short and slack(short) >= 0 else low, CONTRACTION)
