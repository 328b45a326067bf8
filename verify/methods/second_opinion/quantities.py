"""The rule's quantities at one point, each from what it means and none from the formula that defines it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import mpmath

from verify.dynamics.model import Dynamics
from verify.dynamics.rules import ANY_FTRL
from verify.methods.second_opinion.playing import NotRecomputed, PlayedGame, Real, Vector

#: The greatest k for which d_k is recomputed, and the last round to which an orbit is followed.
MAX_ORDER, MAX_ROUNDS = 4, 12

_PLAIN = "_plain"
_COEFFICIENT = re.compile(rf"d([1-{MAX_ORDER}])({_PLAIN})?")
_OF_THE_POINT = ("z", "u", "drift", "H", "R", "Q")
_OF_THE_UPDATE = ("move", "X", "J", "det")


def is_known(name: str) -> bool:
    return name in _OF_THE_POINT or name.removesuffix(_PLAIN) in _OF_THE_UPDATE or order_of(name) > 0


def order_of(name: str) -> int:
    """k for d_k, and 0 for any other name."""
    match = _COEFFICIENT.fullmatch(name)
    return int(match[1]) if match else 0


def determinant(play: PlayedGame, matrix: Sequence[Vector]) -> Real:
    """By elimination. mpmath's own takes a small pivot for 0, and changes the precision while it works."""
    rows, result = [list(row) for row in matrix], play.numbers.one
    while rows:
        position = max(range(len(rows)), key=lambda i: abs(rows[i][0]))
        pivot, *rest = rows.pop(position)
        if not pivot:
            return pivot
        result *= -pivot if position % 2 else pivot
        rows = [[entry - row[0] / pivot * above for entry, above in zip(row[1:], rest, strict=True)] for row in rows]
    return result


@dataclass(frozen=True)
class PlayedPoint:
    """The cumulative payoffs `p` in round t. `start` is that of their orbit, where it is known."""

    play: PlayedGame
    rule: Dynamics
    eps: Real | None
    t: int
    p: Vector
    start: Vector | None
    #: The step size at which the coefficients of det J are read off.
    small_step: Real
    #: The round after the last singular one, whose memory is held fixed; 0 if no round was singular.
    regular_since: int = 0

    @staticmethod
    def on_orbit(play: PlayedGame, rule: Dynamics, eps: Real, t: int, start: Vector, small_step: Real) -> "PlayedPoint":
        _require_early(t)
        return PlayedPoint(play, rule, eps, t, play.after(rule, start, eps, t), start, small_step)

    def entries(self, name: str) -> list[Real]:
        """Row by row."""
        play, p = self.play, self.p
        if name.endswith(_PLAIN):
            return self._plain.entries(name.removesuffix(_PLAIN))
        if order := order_of(name):
            return [self._coefficient(order)]
        functions = {"z": play.strategies, "u": play.payoffs, "drift": play.drift}
        if name in functions:
            return list(functions[name](p))
        if name in _OF_THE_POINT:
            function = functions[{"H": "z", "R": "u", "Q": "drift"}[name]]
            return [entry for row in play.jacobian(function, p) for entry in row]
        if self.eps is None or (self.rule.has_memory and self.start is None):
            raise NotRecomputed("the case has no step or no start")
        if name == "move":
            return [after - before for before, after in zip(p, self._next(), strict=True)]
        if name == "det":
            return [determinant(play, self._jacobian)]
        return [entry - (name == "X" and a == b) for a, row in enumerate(self._jacobian) for b, entry in enumerate(row)]

    def log_det_from_start(self) -> Real:
        assert self.start
        return self.play.numbers.ln(abs(determinant(self.play, self._from_start(self.t))))

    @cached_property
    def _plain(self) -> "PlayedPoint":
        return PlayedPoint(self.play, ANY_FTRL, self.eps, self.t, self.p, None, self.small_step)

    def _updated(self, p: Vector) -> Vector:
        return tuple(self.play.next_state(self.rule, {"p": p}, self.eps, self.t)["p"])

    def _next(self) -> Vector:
        if self.start:
            return self.play.after(self.rule, self.start, self.eps, self.t + 1)
        return self._updated(self.p)

    def _from_start(self, rounds: int) -> list[Vector]:
        assert self.start
        return self.play.jacobian(partial(self.play.after, self.rule, eps=self.eps, rounds=rounds), self.start)

    def _over_regular_rounds(self, until: int) -> list[Vector]:
        """The derivative of that round's p by the p of the round `regular_since`."""
        if not self.regular_since:
            return self._from_start(until)
        assert self.start
        play, rule, eps = self.play, self.rule, self.eps
        held = play.state_after(rule, play.first_state(rule, self.start, eps), eps, range(self.regular_since))

        def reached(p: Vector) -> Vector:
            return tuple(play.state_after(rule, {**held, "p": p}, eps, range(self.regular_since, until))["p"])

        return play.jacobian(reached, tuple(held["p"]))

    @cached_property
    def _jacobian(self) -> list[Vector]:
        """With memory it is this round's factor in the derivative of p by its start."""
        if not self.rule.has_memory:
            return self.play.jacobian(self._updated, self.p)
        numbers = mpmath.MPContext()  # an inverse changes the precision while it works
        numbers.prec = self.play.numbers.prec
        now, later = (numbers.matrix(self._over_regular_rounds(rounds)) for rounds in (self.t, self.t + 1))
        try:
            factor = later * numbers.inverse(now)
        except ZeroDivisionError:
            raise NotRecomputed("an earlier round is nearly singular") from None
        return [tuple(map(self.play.numbers.mpf, row)) for row in factor.tolist()]

    @cached_property
    def _determinants(self) -> list[Real]:
        """det J at this point for the step sizes 0, `small_step`, twice that, and so on, as far as they were needed."""
        return []

    def _coefficient(self, order: int) -> Real:
        """A forward difference in the step size."""
        known = self._determinants
        known += [self._determinant_at(k * self.small_step) for k in range(len(known), order + 1)]
        difference = sum((-1) ** (order - k) * math.comb(order, k) * known[k] for k in range(order + 1))
        return difference / (math.factorial(order) * self.small_step**order)

    def _determinant_at(self, eps: Real) -> Real:
        """With memory, on the orbit that is here in round t. Each correction of its start gains a factor eps."""
        start = self.p
        if self.rule.has_memory:
            _require_early(self.t)
            for _ in range(MAX_ORDER):
                reached = self.play.after(self.rule, start, eps, self.t)
                start = tuple(own + aim - end for own, aim, end in zip(start, self.p, reached, strict=True))
        return PlayedPoint(self.play, self.rule, eps, self.t, self.p, start, self.small_step).entries("det")[0]


def _require_early(t: int) -> None:
    if t > MAX_ROUNDS:
        raise NotRecomputed(f"an orbit is followed for at most {MAX_ROUNDS} rounds")
