"""A rule's lines, run one after the other in mpmath. Nothing here knows a derivative of the update."""

import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from typing import Any

import mpmath

from verify.dynamics.assignments import ACTION, OF_THE_DRAW, Assignment
from verify.dynamics.model import Dynamics
from verify.dynamics.regularisers import Regulariser
from verify.language.tree import Expr

Real = Any
Vector = tuple[Real, ...]
#: The cumulative payoffs under "p", and the memory.
RealState = dict[str, Any]

NEWTON_STEPS = 200
#: A steep regulariser has huge slopes near 0.
MAX_SLOPE_BITS = 100_000

_OPERATIONS: dict[str, Callable[..., Real]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "neg": operator.neg,
}


class NotRecomputed(Exception):
    """There is no second opinion on this. The message is a clause that says why."""


@cache
def context(digits: int) -> Any:
    """Its precision never changes, so threads can share it."""
    numbers = mpmath.MPContext()
    numbers.dps = digits
    return numbers


def real(numbers: Any, rational: Any) -> Real:
    return numbers.mpf(int(rational.numerator)) / int(rational.denominator)


class PreciseFormulas:
    """The values of a rule's trees. A rule with a kink or a comparison is not recomputed."""

    def __init__(self, numbers: Any, names: Callable[[str], Any], sets: Mapping[str, range], most_bits: int) -> None:
        self.numbers, self.names, self.sets = numbers, names, sets
        #: Beside a larger number, the step of a difference would be lost.
        self.most_bits = most_bits

    def value(self, expr: Expr, at: Mapping[str, int]) -> Real:
        if expr.op == "num":
            return real(self.numbers, expr.value)
        if expr.op == "name":
            found = self.names(expr.name)
            for index in expr.indices:
                found = found[at[index.name]]
            return found
        if expr.is_bind("sum") and len(expr.args) == 1:
            bound = [index.name for index in expr.indices]
            places = product(*(self.sets[index.domain] for index in expr.indices))
            terms = (self.value(expr.args[0], {**at, **dict(zip(bound, place, strict=True))}) for place in places)
            return self.numbers.fsum(terms)
        if expr.op not in _OPERATIONS and not expr.is_call("exp", "log"):
            raise NotRecomputed(f"the rule uses {expr.name or expr.op}")
        operation = _OPERATIONS.get(expr.op) or getattr(self.numbers, expr.name)
        operands = [self.value(arg, at) for arg in expr.args]
        if max(map(self.numbers.mag, operands)) > self.most_bits:
            raise NotRecomputed("the numbers are too extreme")
        with suppress(ZeroDivisionError):
            if isinstance(result := operation(*operands), self.numbers.mpf):
                return result
        raise NotRecomputed("a formula of the rule has no value nearby")


class Player:
    """One player's choice: the strategy x that maximises <p, x> - sum h(x[j])."""

    def __init__(self, numbers: Any, regulariser: Regulariser, actions: range, reach: Real) -> None:
        self.numbers, self.regulariser, self.actions = numbers, regulariser, actions
        #: No difference looks further than this. The choice has a kink where an action joins the support.
        self.reach = reach
        #: The actions that are played, where a point is given by its strategies. The others are infinitely far behind.
        self._support: tuple[int, ...] | None = None
        self._guesses: dict[tuple[int, ...], list[Real]] = {}
        self._choices: dict[Vector, Vector] = {}

    def _derivative(self, order: int, probability: Real) -> Real:
        formula = self.regulariser.curves.slope if order == 1 else self.regulariser.curves.curvature
        return PreciseFormulas(self.numbers, lambda _: probability, {}, MAX_SLOPE_BITS).value(formula, {})

    def held_at(self, x: Sequence[Real]) -> Vector:
        """Cumulative payoffs at which x is chosen. From now on the player keeps to the support of x."""
        self._support = tuple(j for j, probability in enumerate(x) if probability)
        self._guesses[self._support] = [x[j] for j in self._support]
        return tuple(self._derivative(1, probability) if probability else self.numbers.zero for probability in x)

    def choice(self, p: Vector) -> Vector:
        if p not in self._choices:
            played = self._softmax(p) if self.regulariser.is_entropy else self._maximiser(p)
            self._choices[p] = tuple(played.get(j, self.numbers.zero) for j in range(len(p)))
        return self._choices[p]

    def _softmax(self, p: Vector) -> dict[int, Real]:
        weights = {j: self.numbers.exp(p[j]) for j in self._support or range(len(p))}
        total = sum(weights.values())
        return {j: weight / total for j, weight in weights.items()}

    def _maximiser(self, p: Vector) -> dict[int, Real]:
        """The best actions are played. The next one joins them if it gains more than the multiplier costs."""
        if self._support:
            return self._among(p, self._support)
        order = sorted(range(len(p)), key=p.__getitem__, reverse=True)
        played = {order[0]: self.numbers.one}
        for joining in order[1:]:
            multiplier = p[order[0]] - self._derivative(1, played[order[0]])
            gain = p[joining] - multiplier - self._derivative(1, +self.numbers.eps)
            if abs(gain) < self.reach:
                raise NotRecomputed("an action is just joining the support")
            if gain < 0:
                break
            played = self._among(p, tuple(sorted([*played, joining])))
        return played

    def _among(self, p: Vector, support: tuple[int, ...]) -> dict[int, Real]:
        """Newton's method for h'(x[j]) = p[j] - multiplier. It is damped so that no probability reaches 0."""
        x = self._guesses.get(support) or [self.numbers.one / len(support)] * len(support)
        settled = self.numbers.sqrt(self.numbers.eps)
        for _ in range(NEWTON_STEPS):
            gains = [p[j] - self._derivative(1, own) for j, own in zip(support, x, strict=True)]
            weights = [1 / self._derivative(2, own) for own in x]
            multiplier = (self.numbers.fdot(weights, gains) + sum(x) - 1) / sum(weights)
            changes = [weight * (gain - multiplier) / own for weight, gain, own in zip(weights, gains, x, strict=True)]
            x = [min(own * max(1 + change, 1 / 16), self.numbers.one) for own, change in zip(x, changes, strict=True)]
            if max(map(abs, changes)) < settled:
                self._guesses[support] = x
                return dict(zip(support, x, strict=True))
        raise NotRecomputed("the strategies were not found")


class PlayedGame:
    """A game between players with these actions, under the choice of one rule.

    `given` holds the rule's parameters, and U[a][b], which is what action a earns against action b. Where no U gives
    the payoffs it is None, and `tables` holds each player's payoff at each profile.
    """

    def __init__(
        self, numbers: Any, rule: Dynamics, actions: Sequence[range], given: RealState, step: Real, reach: Real
    ) -> None:
        self.numbers, self.U, self.choice_formula = numbers, given["U"], rule.choice_formula
        self.players = [Player(numbers, rule.regulariser, own, reach) for own in actions] if rule.regulariser else []
        #: Of the central differences.
        self.step = step
        everyone, self._actions, self._tables = range(actions[-1].stop), actions, given.get("tables", ())
        self._sets = {"actions": everyone, "rows": actions[0], "cols": actions[-1]}
        mates = [[numbers.mpf(b in own) for b in everyone] for own in actions for _ in own]
        self._constants = {**given, "size": numbers.mpf(len(everyone)), "mates": mates, "is_row": mates[0]}
        self._payoffs: dict[Vector, Vector] = {}
        self._drifts: dict[Vector, Vector] = {}

    def strategies(self, p: Vector) -> Vector:
        if self.choice_formula:
            line = Assignment("chosen", (ACTION,), self.choice_formula)
            return tuple(self._run([line], {"p": p}, None, 0)["chosen"])
        return tuple(x for player in self.players for x in player.choice(tuple(p[a] for a in player.actions)))

    def payoffs(self, p: Vector) -> Vector:
        if p not in self._payoffs:
            z = self.strategies(p)
            self._payoffs[p] = tuple(self.numbers.fdot(row, z) for row in self.U) if self.U else self._expected(z)
        return self._payoffs[p]

    def _expected(self, z: Vector) -> Vector:
        u = [self.numbers.zero] * len(z)
        for profile in product(*self._actions):
            place = tuple(a - own.start for a, own in zip(profile, self._actions, strict=True))
            for table, a in zip(self._tables, profile, strict=True):
                u[a] += table[place] * self.numbers.fprod(z[b] for b in profile if b != a)
        return tuple(u)

    def drift(self, p: Vector) -> Vector:
        if p not in self._drifts:
            self._drifts[p] = self.derivative(self.payoffs, p, self.payoffs(p))
        return self._drifts[p]

    def derivative(self, function: Callable[[Vector], Vector], p: Vector, direction: Sequence[Real]) -> Vector:
        """A central difference."""
        behind, ahead = (
            function(tuple(own + distance * along for own, along in zip(p, direction, strict=True)))
            for distance in (-self.step, self.step)
        )
        return tuple((high - low) / (2 * self.step) for low, high in zip(behind, ahead, strict=True))

    def jacobian(self, function: Callable[[Vector], Vector], p: Vector) -> list[Vector]:
        columns = [self.derivative(function, p, [int(a == b) for a in range(len(p))]) for b in range(len(p))]
        return list(zip(*columns, strict=True))

    def first_state(self, rule: Dynamics, p: Vector, eps: Real) -> RealState:
        return self._run(rule.first_memory, {"p": p}, eps, 0)

    def next_state(self, rule: Dynamics, state: RealState, eps: Real, t: int) -> RealState:
        """A flow moves at its present rates for one unit of time."""
        if not rule.flow:
            return state if rule.repeats_start and t == 0 else self._run(rule.lines, state, eps, t)
        after = dict(state)
        for line in rule.lines:
            before, rate = state[line.target], self._run([line], state, eps, t)[line.target]
            after[line.target] = tuple(map(operator.add, before, rate)) if line.indices else before + rate
        return after

    def state_after(self, rule: Dynamics, state: RealState, eps: Real, rounds: range) -> RealState:
        for t in rounds:
            state = self.next_state(rule, state, eps, t)
        return state

    def after(self, rule: Dynamics, start: Vector, eps: Real, rounds: int) -> Vector:
        return tuple(self.state_after(rule, self.first_state(rule, start, eps), eps, range(rounds))["p"])

    def _played(self, t: int) -> Vector:
        draws = self._constants["draws"]
        drawn = [own[int(action) - 1] for own, action in zip(self._actions, draws[t % len(draws)], strict=True)]
        return tuple(self.numbers.mpf(a in drawn) for a in self._sets["actions"])

    def _run(self, lines: Sequence[Assignment], before: RealState, eps: Real, t: int) -> RealState:
        state = {**before, **self._constants, "eps": eps, "t": self.numbers.mpf(t)}
        of_p = {"z": self.strategies, "u": self.payoffs, "drift": self.drift}

        def named(name: str) -> Any:
            if name in OF_THE_DRAW:
                played = self._played(t)
                return played if name == "played" else tuple(self.numbers.fdot(row, played) for row in self.U)
            if name in of_p:
                return of_p[name](state["p"])
            if state.get(name) is None:
                raise NotRecomputed(f"{name} has no value here")
            return state[name]

        formulas = PreciseFormulas(self.numbers, named, self._sets, self.numbers.prec // 3)
        for target, indices, formula in lines:
            if indices:
                state[target] = tuple(formulas.value(formula, {ACTION.name: a}) for a in self._sets["actions"])
            else:
                state[target] = formulas.value(formula, {})
        return state
