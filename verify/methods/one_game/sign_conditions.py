"""A formula about one game as a goal: signs of polynomials, joined by "every" and "some".

A goal is sufficient for its formula wherever the formula has a value. What has no such form becomes the goal that
never holds. det, its coefficients, dh and mass stay single unknowns, so that the size of the game plays no part here.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb

from verify.algebra.enclosure import Enclosure
from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.claims.statement import Statement
from verify.evaluation.numbers import UnsupportedError
from verify.language import tree
from verify.language.tree import COMPARISONS, Expr
from verify.methods.bounds.rounding import ball_ends
from verify.methods.sizes.fixed_values import FixedValues
from verify.methods.sizes.polynomials import MAX_UNKNOWNS, Place, PolynomialFormulas, Ratio, constant

#: In the order in which a later one may be bounded by the earlier ones. The claim's variables come before eps.
PARAMETERS = ("delta", "x_min", "lam", "mass", "eps")
#: More probabilities would leave too few unknowns for the rest of a formula.
MOST_ACTIONS_WRITTEN = MAX_UNKNOWNS - 16
_OPPOSITE = {"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<="}


@dataclass(frozen=True)
class SignCondition:
    """F >= 0, or F > 0."""

    F: Any
    strict: bool = False

    def negated(self) -> "SignCondition":
        return SignCondition(-self.F, not self.strict)

    def holds(self) -> bool:
        """For a constant F."""
        return value_of(self.F) > 0 or (self.F.is_zero() and not self.strict)


@dataclass(frozen=True)
class Every:
    parts: tuple["Goal", ...]


@dataclass(frozen=True)
class Some:
    parts: tuple["Goal", ...]


@dataclass(frozen=True)
class Everywhere:
    """The goal at every point, whatever is assumed of the present one."""

    goal: "Goal"


Goal = SignCondition | Every | Some | Everywhere
ALWAYS, NEVER = Every(()), Some(())


def joined(kind: type[Every] | type[Some], goals: Iterable[Goal]) -> Goal:
    parts: list[Goal] = []
    for goal in goals:
        if goal == (NEVER if kind is Every else ALWAYS):
            return goal
        parts += goal.parts if isinstance(goal, kind) else [goal]
    return parts[0] if len(parts) == 1 else kind(tuple(parts))


def used(F: Any) -> set[int]:
    """The positions of the unknowns that occur in a polynomial."""
    return {i for i, degree in enumerate(F.degrees()) if degree > 0}


def value_of(F: Any) -> Fraction:
    """Of a constant polynomial."""
    return Fraction(0) if F.is_zero() else to_fraction(F.leading_coefficient())


def line(F: Any, i: int) -> tuple[Any, Any] | None:
    """(slope, rest) if F = slope * unknown i + rest."""
    return (F.derivative(i), F.subs({i: 0})) if F.degrees()[i] == 1 else None


def order_of(name: str) -> int | None:
    """k for the coefficient dk."""
    return int(name[1:]) if re.fullmatch(r"d[1-9][0-9]*", name) else None


class Conditions(PolynomialFormulas):
    def __init__(self, statement: Statement) -> None:
        assert statement.game and statement.rule
        super().__init__(statement, statement.game.shape[0], statement.game.shape[-1], FixedValues(statement).value)
        self.is_proper = statement.rule.is_smooth and statement.rule.has_bounded_moves
        #: Whether x_min is one unknown, and not the least of an unknown for each action.
        self.has_many_actions = sum(statement.game.shape) > MOST_ACTIONS_WRITTEN
        #: The position of an unknown -> the name and the indices that it stands for.
        self.names: dict[int, tuple[str, tuple[int, ...]]] = {}
        #: The position of an unknown -> "min", "max", "log" or "between", and the arguments.
        self.functions: dict[int, tuple[str, Sequence[Ratio]]] = {}

    def named(self, name: str) -> Any:
        """A number of the vocabulary: a constant if the user fixed it, and otherwise its unknown."""
        return self.number(tree.name(name), {}).top

    def position(self, name: str, *positions: int) -> int | None:
        return next((i for i, key in self.names.items() if key == (name, positions)), None)

    @property
    def log_det(self) -> Any:
        return self.number(tree.call("log", tree.name("det")), {}).top

    # Numbers

    def entry(self, name: str, *positions: int) -> Ratio:
        quantity = self.vocabulary[name]
        if (name, positions) not in self.entries and (
            name in ("delta", "lam", "mass", "eps", "det", "dh")
            or order_of(name)
            or (name == "x_min" and self.has_many_actions)
            or (name in ("x", "y") and not quantity.definition)
            or (name.startswith(".") and not quantity.varies)
        ):
            new = self.entries[name, positions] = self.unknown()
            self.names[min(used(new.top))] = name, positions
        return super().entry(name, *positions)

    def function(self, name: str, *parts: Ratio) -> Ratio:
        new = self.unknown()
        self.functions[min(used(new.top))] = name, parts
        return new

    def _extreme(self, name: str, parts: Sequence[Ratio]) -> Ratio:
        if all(part.top.is_constant() and part.bottom.is_constant() for part in parts):
            return super()._extreme(name, parts)
        return self.function(name, *parts)

    def _number(self, expr: Expr, place: Place) -> Ratio:
        if all(index.fixed for index in expr.free) and isinstance(value := self.known(expr), Enclosure):
            return self.function("between", constant(value.lower), constant(value.upper))
        if expr.is_call("log"):
            return self.function("log", self.number(expr.args[0], place))
        return super()._number(expr, place)

    # Signs

    def _is_one_of(self, F: Any, *names: str) -> bool:
        return all(i in self.names and self.names[i][0] in names for i in used(F))

    def is_pointwise(self, F: Any) -> bool:
        names = (self.names[i][0] for i in used(F) & self.names.keys())
        return any(name in ("x", "y", "x_min", "det") or order_of(name) for name in names)

    def reduced(self, F: Any) -> Any:
        """F without its factors eps and delta, which are positive."""
        for i in used(F):
            if i in self.names and self.names[i][0] in ("eps", "delta"):
                F = F / F.context().gen(i) ** min(powers[i] for powers in F.monoms())
        return F

    def sign(self, value: Ratio, strict: bool = False) -> Goal:
        """That the value is at least 0, or above it."""
        self._visit()
        F = value.top
        scale, factors = value.bottom.factor()
        for factor, power in factors:
            if power % 2 and not (min(factor.coeffs()) > 0 and self._is_one_of(factor, *PARAMETERS, "x", "y")):
                F = self._times(F, factor)
        F = self.reduced(F if scale > 0 else -F)
        if F.is_constant():
            return ALWAYS if SignCondition(F, strict).holds() else NEVER
        if inner := used(F) & self.functions.keys():
            return self._without(F, strict, max(inner, key=lambda i: (self.functions[i][0] == "between", i)))
        return SignCondition(F, strict) if used(F) <= self.names.keys() else NEVER

    def _without(self, F: Any, strict: bool, i: int) -> Goal:
        """The same sign, with the function that unknown i stands for taken apart."""
        (name, parts), straight = self.functions[i], line(F, i)
        if name in ("min", "max"):
            # The sign at one argument suffices where F moves the right way from there to the extreme.
            one = straight and straight[0].is_constant() and (value_of(straight[0]) > 0) == (name == "max")
            goal = joined(Some if one else Every, (self.sign(self._at(F, i, part), strict) for part in parts))
            if self.entries.get(("x_min", ())) != Ratio(F.context().gen(i)) or not self.is_pointwise(F):
                return goal
            # As a parameter, x_min is the floor of a region, and no case for each action is needed.
            if (least := self.position("x_min")) is None:
                self.names[least := min(used(self.unknown().top))] = "x_min", ()
            return joined(Some, [goal, self.sign(self._at(F, i, Ratio(F.context().gen(least))), strict)])
        if not straight:
            return NEVER
        if name == "between":
            return joined(Every, (self.sign(self._at(F, i, end), strict) for end in parts))
        return joined(Some, self._logarithm(*straight, parts[0], strict))

    def _at(self, F: Any, i: int, value: Ratio) -> Ratio:
        """F with a value for unknown i."""
        rest = F.subs({i: 0})
        if rest == F:
            return Ratio(F)
        return self.add(Ratio(rest), self.mul(value, self._at((F - rest) / F.context().gen(i), i, value)))

    def _logarithm(self, slope: Any, rest: Any, a: Ratio, strict: bool) -> Iterator[Goal]:
        """Goals that each give slope * log(a) + rest its sign, the cheapest last."""
        if slope.is_constant() and rest.is_constant() and abs(level := -value_of(rest) / value_of(slope)) < 1000:
            with working_precision(256):
                edge = ball_ends(arb(to_fmpq(level)).exp())[value_of(slope) > 0]
            yield self.sign(self.mul(Ratio(slope), self.sub(a, constant(edge))), strict)
            return
        one, half = constant(1), constant(Fraction(1, 2))
        less, mean = self.sub(a, one), self.mul(self.add(a, one), half)
        # log(a) lies between the two quotients of each pair, whose denominators are positive.
        for pair in (((less, mean), (self.mul(less, mean), a)), ((less, a), (less, one))):
            values = (self.add(self.mul(Ratio(slope), top), self.mul(Ratio(rest), bottom)) for top, bottom in pair)
            yield joined(Every, (self.sign(value, strict) for value in values))

    # Formulas

    def goal(self, expr: Expr, place: Place, true: bool = True) -> Goal:
        """That the formula is true, or that it is false."""
        try:
            return self._goal(expr, place, true)
        except UnsupportedError:
            return NEVER

    def _goal(self, expr: Expr, place: Place, true: bool) -> Goal:
        self._visit()
        if all(index.fixed for index in expr.free) and isinstance(value := self.known(expr), bool):
            return ALWAYS if value == true else NEVER
        both, either = (Every, Some) if true else (Some, Every)
        match expr.op, expr.args:
            case op, (a, b) if op in COMPARISONS:
                op = op if true else _OPPOSITE[op]
                sides = self.number(a, place), self.number(b, place)
                orders = [sides[::-1]] * (">" not in op) + [sides] * ("<" not in op)
                signs = (self.sign(self.sub(*order), op in ("<", ">", "!=")) for order in orders)
                return joined(Some if op == "!=" else Every, signs)
            case "and" | "or", _:
                return joined(both if expr.op == "and" else either, (self.goal(a, place, true) for a in expr.args))
            case "not", (a,):
                return self.goal(a, place, not true)
            case "implies", (a, b):
                return joined(either, (self.goal(part, place, wanted) for part, wanted in ((a, not true), (b, true))))
            case "same" | "before", _:
                return ALWAYS if (self.formula(expr, place) == "true") == true else NEVER
            case "bind", (body,) if expr.name in ("all", "any"):
                cases = (self.goal(body, inner, true) for inner in self._places(expr, place))
                return joined(both if expr.name == "all" else either, cases)
            case "call", (body,) if true and expr.name == "everywhere":
                return Everywhere(self.goal(body, place))
            case "name", _ if true and expr.name == "injective":
                return self.injective()
            case "name", _ if definition := self.vocabulary[expr.name].definition:
                return self.goal(definition.at(expr.indices), place, true)
        return NEVER

    def injective(self) -> Goal:
        """Hadamard's theorem."""
        return Everywhere(self.sign(Ratio(self.named("det")), strict=True)) if self.is_proper else NEVER
