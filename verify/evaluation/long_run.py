"""What holds in all rounds. The first rounds are evaluated one by one, and all later ones together, in ranges.

A sequence with a law lies in a range that its law maps into itself. A density is known for ever if it is trapped: after
`period` rounds it lies in its own box again. Adding a constant to one player's cumulative payoffs changes no strategy
and no move. So the box counts together with all its shifts, and the enclosures of the first `period` rounds hold for
every later round in turn.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from typing import Any, TypeVar

import numpy as np

from verify.claims.game_class import COLS, ROWS
from verify.claims.statement import Statement
from verify.claims.vocabulary import MODAL, Vocabulary
from verify.evaluation.evaluator import Evaluator, Tensor
from verify.evaluation.exact import each
from verify.evaluation.frames import Frames
from verify.evaluation.numbers import Array
from verify.evaluation.ranges import Range, Ranges, as_ball, as_range, contains, widened
from verify.evaluation.sequences import repeated
from verify.language.tree import OVER_ALL_ROUNDS, Expr, Index

EvaluatedCases = TypeVar("EvaluatedCases", bound=Frames)

#: The rounds that are evaluated one by one: those before the witness's own, but at least and at most so many.
FEWEST_SINGLE, MOST_SINGLE = 3, 64
#: How often a range is widened to the statement's next constant before its end goes to infinity.
WIDENINGS = 6
#: The leaf that encloses z from the round MOST_SINGLE on, for each round of a cycle that the orbit tends to.
LATE = "late strategies"


def trapped_rounds(evaluated: EvaluatedCases) -> list[EvaluatedCases]:
    """The rounds of one period, or none unless there is a single case whose density is surely trapped.

    Let f be the map of one period, T enclose its Jacobian on the box, and c be the centre. A point lies in a shift of
    the box when its offsets from c differ by at most twice the half-width r between any two actions a, b of one
    player. By the mean value theorem, those of its image differ by at most
    |(f(c) - c)[a] - (f(c) - c)[b]| + r sum |T[a,e] - T[b,e]|.
    """
    leaves, numbers = evaluated.leaves, evaluated.numbers
    if not evaluated.is_single or not {"period", "weight"} <= leaves.keys() or "gaussian" in leaves:
        return []
    if not evaluated.setting.rule.repeats_on_shifts or len(evaluated.boxes) > 1:
        return []
    period = evaluated.period
    centre = evaluated.anew(0, {**leaves, "half_width": 0 * leaves["half_width"]})
    drift = np.sum([centre.frame(0, t).array("move")[0] for t in range(period)], axis=0)
    T = evaluated.frame(0, period).jacobian_from_start[0]
    apart = numbers.div(numbers.function("abs", drift[:, None] - drift), leaves["half_width"])
    apart = apart + numbers.function("abs", T[:, None] - T).sum(axis=-1)
    returns = numbers.compare(">=", numbers.constant(2), apart[evaluated.array("mates")[0] == 1])
    # Injective on the box and so on its shifts, the map keeps the entropy finite, and dh is a mean of log |det J|.
    if returns.min() > 0 and evaluated.frame(None, period).one_to_one.min() > 0:
        return [evaluated.frame(None, t) for t in range(period)]
    return []


def _repeats(vocabulary: Vocabulary, expr: Expr) -> bool:
    """Whether the value sees neither the number of the round, nor a shift, nor the density's shape."""
    if expr.is_call("first", *OVER_ALL_ROUNDS):
        return True
    if expr.op != "name":
        looks_back = expr.is_call(*MODAL) and not expr.is_call("next", "E", "integrable", "everywhere")
        return not looks_back and all(_repeats(vocabulary, arg) for arg in expr.args)
    if expr.name in ("dh", "p"):
        return expr.name == "dh"
    quantity = vocabulary[expr.name]
    return _repeats(vocabulary, quantity.definition.body) if quantity.definition else "time" not in quantity.varies


def single_rounds(evaluated: Frames) -> int:
    """How many rounds are evaluated one by one. They reach past those that the statement may single out by number."""
    named = [int(number) + 2 for number in _constants(evaluated.statement) if number < MOST_SINGLE]
    of_the_round = named if "t" in evaluated.statement.names else []
    fewest = MOST_SINGLE if LATE in evaluated.leaves else FEWEST_SINGLE
    return max(fewest, min(evaluated.t, MOST_SINGLE), *of_the_round, *map(evaluated.listed, evaluated.laws))


@lru_cache(maxsize=64)
def _constants(statement: Statement) -> frozenset[Fraction]:
    return frozenset(part.value for formula in statement.formulas for part in formula.walk() if part.op == "num")


class Future:
    """The rounds from `start` on. A `Phase` stands for one round and for all that come whole periods after it."""

    def __init__(self, evaluated: Frames) -> None:
        self.evaluated = evaluated
        self._states: dict[tuple[str, int], Array] = {}

    @cached_property
    def start(self) -> int:
        return single_rounds(self.evaluated)

    @cached_property
    def phases(self) -> list[Phase]:
        first = Phase(self, self.start)
        return [first.later(rounds) for rounds in range(self.evaluated.period)]

    def state(self, name: str, t: int) -> Array:
        if (name, t) not in self._states:
            self._states = self._invariant_ranges(self._read_by(name)) | self._states
        return self._states[name, t]

    def _read_by(self, name: str) -> set[str]:
        """The sequence, and all that its law reads, directly or through other laws."""
        names = [name]
        for each_name in names:
            if law := self.evaluated.laws.get(each_name):
                names += [new for new in self.evaluated.vocabulary.reach(law.body) if new not in names]
        return set(names)

    def _invariant_ranges(self, names: set[str]) -> dict[tuple[str, int], Array]:
        """For each of these sequences that has a recurrence, ranges that hold its values in the first rounds of the
        future, and that one period maps into themselves. By induction they hold its values whole periods later too.
        """
        evaluated = self.evaluated
        state = {}
        for name, law in evaluated.laws.items():
            for t in range(self.start, self.start + (law.order if law and name in names else 0)):
                value = evaluated.frame(None, t).array(name)
                state[name, t] = each(lambda entry: widened(entry, entry, ()), value)
        constants = _constants(evaluated.statement)
        stops = [Fraction(0), *constants, *(-value for value in constants)]
        attempt = 0
        while True:
            first = Phase(self, self.start, state)
            for rounds in range(evaluated.period):  # oldest first, which keeps the recursion shallow
                for name, _ in state:
                    first.later(rounds).array(name)
            moved = {(name, t): first.later(t - self.start + evaluated.period).array(name) for name, t in state}
            if all(each(contains, state[key], moved[key]).all() for key in state):
                return state
            attempt += 1
            ends = stops if attempt <= WIDENINGS else [Fraction(0)]
            widen = np.frompyfunc(lambda old, new, ends=ends: widened(old, new, ends), 2, 1)
            state = {key: widen(state[key], moved[key]) for key in state}


class Phase(Evaluator):
    """`state` is a guess at `Future.state`, while that is being found."""

    def __init__(self, future: Future, t: int, state: dict[tuple[str, int], Array] | None = None) -> None:
        evaluated = future.evaluated
        super().__init__(evaluated.vocabulary, Ranges(), evaluated.sizes[ROWS], evaluated.sizes[COLS], evaluated.leaves)
        self.future, self.evaluated, self.t, self.state = future, evaluated, t, state
        self._family = {t: self}

    def later(self, rounds: int) -> Phase:
        t = self.t + rounds
        if t not in self._family:
            self._family[t] = Phase(self.future, t, self.state)
            self._family[t]._family = self._family
        return self._family[t]

    def _compute(self, expr: Expr) -> Tensor:
        evaluated = self.evaluated
        indices = tuple(index for index in expr.free if not index.fixed)
        if "time" not in self.vocabulary.varies(expr):
            return evaluated.value(expr)
        if expr in evaluated.law_of:
            return Tensor(np.ones(1))
        if "weight" in self.leaves and _repeats(self.vocabulary, expr) and evaluated.cycle:
            return evaluated.cycle[self.t % evaluated.period].value(expr)
        if expr.is_call("next"):
            return self.later(1).value(expr.args[0])
        if expr.is_call("everywhere", "integrable"):
            return Tensor(self._on_the_simplex(expr, indices), indices)
        if expr.is_call("total"):
            return Tensor(self._unknown(indices), indices)
        if expr.is_call("E"):
            return Tensor(self._mean(expr.args[0], indices), indices)
        return super()._compute(expr)

    def _unknown(self, indices: tuple[Index, ...]) -> Array:
        return np.broadcast_to(self.numbers.missing(), (1, *self._shape(indices)))

    def _is_steady(self, expr: Expr) -> bool:
        """Whether the value is the same function of the strategies in every round."""
        return "time" not in self.vocabulary.varies(expr) and not self.evaluated.has_history(expr)

    def _on_the_simplex(self, expr: Expr, indices: tuple[Index, ...]) -> Array:
        """A quantity that is bounded on the simplex is integrable. Nothing else is known."""
        (body,) = expr.args
        if expr.name != "integrable" or not self._is_steady(body):
            return np.zeros((1, *self._shape(indices)))
        values = self.evaluated.simplex.over(body, indices)
        return each(lambda entry: as_range(entry) is not None, values).astype(float)

    def _mean(self, body: Expr, indices: tuple[Index, ...]) -> Array:
        """Whatever the density, a mean lies among the values on the simplex."""
        shape = (1, *self._shape(indices))
        if body.is_call("indicator"):
            steady = self._is_steady(body)
            return self.numbers.indicator(
                self.evaluated.simplex.over(body.args[0], indices) if steady else np.zeros(shape)
            )
        if self._is_steady(body):
            return self.evaluated.simplex.over(body, indices)
        return self._unknown(indices)

    @cached_property
    def _near_cycle(self) -> dict[str, Array]:
        """The strategies by their names, if the orbit tends to a cycle. Free vectors are p."""
        if LATE not in self.leaves or self.t < MOST_SINGLE:
            return {}
        late, setting = self.leaves[LATE], self.evaluated.setting
        z = late[:, (self.t - MOST_SINGLE) % late.shape[1]]
        return dict(setting.game_class.by_side(z, self.evaluated.shape)) if setting.rule.is_on_simplex else {"p": z}

    def _compute_array(self, name: str) -> Array:
        if name == "t":
            return np.array([Range(Fraction(self.t), math.inf, whole=True)], dtype=object)
        if name in self._near_cycle:
            return self._near_cycle[name]
        if name not in self.evaluated.laws:
            quantity = self.vocabulary[name]
            return super()._compute_array(name) if quantity.definition else self._unknown(quantity.parameters)
        law = self.evaluated.laws[name]
        if law is None:
            return self.leaves[name][:, repeated(self.t, self.evaluated.listed(name), self.evaluated.period)]
        if self.t < self.future.start + law.order:
            return self.future.state(name, self.t) if self.state is None else self.state[name, self.t]
        return self.later(-law.order).over(law.body, law.indices)


def _share_a_limit(one: Any, other: Any) -> int:
    """Surely (1) if both are the same one number, and surely not (-1) across a gap. Unequal values may still meet."""
    a, b = as_range(one), as_range(other)
    if a is None or b is None:
        return 0
    return -1 if a.high < b.low or b.high < a.low else int(a.low == a.high == b.low == b.high)


def over_all_rounds(future: Future, expr: Expr, indices: tuple[Index, ...]) -> Array:
    """The truth of always, infinitely_often or converges; for limit, its value if it has one."""
    evaluated, (body,) = future.evaluated, expr.args
    if "time" not in evaluated.vocabulary.varies(body):
        present = evaluated.over(body, indices)
        return np.ones(present.shape) if expr.name == "converges" else present
    values = [phase.over(body, indices) for phase in future.phases]
    if expr.name == "infinitely_often":
        return reduce(np.maximum, values)
    if expr.name == "limit":
        return each(as_ball, values[0])
    if expr.name == "converges":
        return reduce(np.minimum, (each(_share_a_limit, values[0], value).astype(float) for value in values))
    lasting = reduce(np.minimum, values)
    if "weight" in evaluated.leaves and _repeats(evaluated.vocabulary, body) and evaluated.cycle:
        return np.where(evaluated.over(body, indices) < 0, -1.0, lasting)
    for t in range(future.start):
        lasting = np.minimum(lasting, evaluated.frame(None, t).over(body, indices))
    if evaluated.t >= future.start and (lasting == 0).any():
        lasting = np.where(evaluated.over(body, indices) < 0, -1.0, lasting)
    return lasting
