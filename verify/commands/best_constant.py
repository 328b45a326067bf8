"""`--best`: the same claim with one constant moved."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from verify.claims.statement import Statement
from verify.commands.constants import leaves_a_case, require_free
from verify.evaluation.judging import VIOLATES, Judgement, judge
from verify.methods.sizes.fixed_values import FixedValues, met
from verify.verdicts.gathering import Options, is_provable
from verify.verdicts.variations import Best

#: The relative distance at which a value that holds and one that fails are close enough.
TOLERANCE = Fraction(1, 10**6)
SEARCHES, HALVINGS = 16, 4
#: How far to step back from a value that fails, as multiples of that value.
_RETREATS = (
    Fraction(1, 20),
    Fraction(1, 2),
    Fraction(9, 10),
    Fraction(1),
    Fraction(10),
    *map(Fraction, (10**3, 10**6)),
)


def simplest(a: Fraction, b: Fraction) -> Fraction:
    """The fraction with the least denominator, and then the least size, in a closed interval."""
    low, high = min(a, b), max(a, b)
    if low <= 0:
        return Fraction(0) if high >= 0 else -simplest(-high, -low)
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    whole = math.floor(low)
    return whole + 1 / simplest(1 / (high - whole), 1 / (low - whole))


def _between(a: Fraction, b: Fraction) -> Fraction:
    return simplest((3 * a + b) / 4, (a + 3 * b) / 4)


class _Tuner:
    """Takes the claim to be monotone in the constant. That guides the choice of values, and no result rests on it."""

    def __init__(self, choices: Sequence[Statement], name: str, options: Options) -> None:
        self.choices, self.name, self.options = choices, name, options
        #: 1 if the claim gets stronger as the constant grows, and -1 if weaker.
        self.sign = 1

    def at(self, statement: Statement, value: Fraction | None) -> Statement:
        return statement if value is None else statement.given(None, **{"." + self.name: value})

    def key(self, case: Judgement) -> str:
        """A witness has the variable under its name, or with a dot before it if the name is taken."""
        return "." + self.name if "." + self.name in case.witness else self.name

    def value_in(self, case: Judgement) -> Fraction:
        return case.witness[self.key(case)]

    def admissible(self, value: Fraction) -> bool:
        given = FixedValues(self.at(self.choices[0], value))
        return all(given.value(met(sentence)) is not False for sentence in self.choices[0].hypotheses)

    def says_something(self, value: Fraction) -> bool:
        """A value at which nothing meets the hypotheses is no answer, though the claim holds there."""
        at_value = (self.at(statement, value) for statement in self.choices)
        return self.admissible(value) and any(leaves_a_case(each, ["." + self.name], self.options) for each in at_value)

    def counterexample(self, value: Fraction | None, samples: int | None = 0) -> tuple[Statement, Judgement] | None:
        for statement in self.choices:
            if case := self.options.sample(self.at(statement, value), samples).counterexample:
                return statement, case
        return None

    def _moved(self, statement: Statement, case: Judgement, value: Fraction) -> Judgement | None:
        """The same case with another value of the constant, if it is still a counterexample."""
        moved = judge(statement, {**case.witness, self.key(case): value})
        return moved if moved.status == VIOLATES else None

    def pushed(self, statement: Statement, case: Judgement) -> tuple[Judgement, Fraction | None]:
        """The case at about the last value that it refutes, and a value just past that; None if it refutes them all."""
        bad = self.value_in(case)
        steps = (sign * (abs(bad) or 1) * Fraction(2) ** power for power in range(-1, 64, 2) for sign in (-1, 1))
        ends = [end for step in steps if not self._moved(statement, case, end := bad + step)][:8]
        if not ends:
            return case, None
        # An end at which a hypothesis on the constant alone stops holding is the last resort.
        edges = [
            self._edge(statement, case, side[0])
            for side in ([e for e in ends if e < bad], [e for e in ends if e > bad])
            if side
        ]
        bad, good = max(edges, key=lambda edge: self.admissible(edge[1]))
        self.sign = 1 if good < bad else -1
        reach = (abs(simplest(bad, good)) or 1) * TOLERANCE
        neat = self._moved(statement, case, simplest(bad + self.sign * reach / 2, bad + self.sign * reach))
        return neat or case, good if self.admissible(good) else None

    def _edge(self, statement: Statement, case: Judgement, good: Fraction) -> tuple[Fraction, Fraction]:
        bad = self.value_in(case)
        for _ in range(120):
            if abs(bad - good) <= max(abs(bad) * TOLERANCE**2, TOLERANCE**4):
                break
            middle = _between(bad, good)
            bad, good = (middle, good) if self._moved(statement, case, middle) else (bad, middle)
        return bad, good

    def _retreats(self, value: Fraction) -> Iterator[Fraction]:
        near = Fraction(0)
        for share in _RETREATS[1:5]:  # a proof that fails is slow, so few values are tried
            far = share * (abs(value) or 1)
            yield simplest(value - self.sign * near, value - self.sign * far) if near or value else -self.sign * far
            near = far * (1 + TOLERANCE)

    def bracket(self, statement: Statement, case: Judgement) -> tuple[Fraction | None, Statement, Judgement]:
        """The best value that the search does not refute, and the counterexample nearest to it, with its reading."""
        good, statement, case = self._narrowed(statement, case)
        is_answer = good is not None and self.says_something(good) and not self._is_undefined(good)
        return good if is_answer else None, statement, case

    def _is_undefined(self, value: Fraction) -> bool:
        return any(self.options.sample(self.at(statement, value), 0).undefined for statement in self.choices)

    def _narrowed(self, statement: Statement, case: Judgement) -> tuple[Fraction | None, Statement, Judgement]:
        case, edge = self.pushed(statement, case)
        good, misses, settled = None, 0, False
        for _ in range(SEARCHES):
            if edge is None:
                return None, statement, case
            if good is not None and (good - edge) * self.sign > 0:
                good = None
            if good is not None and abs(edge - good) <= (abs(good) or 1) * TOLERANCE * 2:
                break
            if good is None:
                back = (abs(edge) or 1) * _RETREATS[min(misses // 2, len(_RETREATS) - 1)]
                value = simplest(edge, edge - self.sign * back)
                value, misses = value if self.admissible(value) else edge - self.sign * back / 2, misses + 1
            elif settled:
                value = _between(good, edge)
            else:  # a simple value that holds is often the sharp one
                value = good + self.sign * (abs(good) or 1) * TOLERANCE
            if not self.admissible(value):
                return good, statement, case
            if found := self.counterexample(value):
                statement, case = found
                case, edge = self.pushed(statement, case)
            elif good is None or settled:
                good, settled = value, False
            else:
                settled = True
        return good, statement, case

    def provable(self, value: Fraction) -> bool:
        at_value = (self.at(statement, value) for statement in self.choices)
        return self.says_something(value) and all(is_provable(statement, self.options) for statement in at_value)

    def best_proved(self, start: Fraction, refuted: Fraction) -> Fraction | None:
        """`start` is the best value that is not refuted."""
        proved = start if self.provable(start) else None
        if proved is not None and abs(refuted - start) <= (abs(start) or 1) * TOLERANCE * 4:
            return proved
        from verify.methods.tactics.squares.constants import extreme  # it loads the solver

        tried = {start}
        for value in extreme(self.choices, "." + self.name, self.sign):
            is_better = proved is None or (value - proved) * self.sign > 0
            if value not in tried and is_better and (refuted - value) * self.sign > 0 and self.provable(value):
                proved = value
            tried.add(value)
        return self._retreated(start) if proved is None else proved

    def _retreated(self, start: Fraction) -> Fraction | None:
        failed = start
        for value in dict.fromkeys(value for value in self._retreats(start) if value != start):
            if self.provable(value):
                break
            failed = value
        else:
            return None
        for _ in range(HALVINGS):
            middle = _between(value, failed)
            value, failed = (middle, failed) if self.provable(middle) else (value, middle)
        return value


def tuned(choices: Sequence[Statement], name: str, options: Options) -> tuple[Best, dict[str, Fraction]]:
    """The range of a constant, and the value at which to give the claim's verdict: the best that was not refuted."""
    require_free(choices, name, "best")
    tuner = _Tuner(choices, name, replace(options, samples=None))
    first = tuner.counterexample(None) or tuner.counterexample(None, options.samples)
    if not first:
        return Best(name, None, None, None, None, None), {}
    good, statement, case = tuner.bracket(*first)
    proved = None if good is None else tuner.best_proved(good, tuner.value_in(case))
    if proved is not None and good is not None and (proved - good) * tuner.sign > 0:
        good = proved
    if good is not None and proved != good and (found := tuner.counterexample(good, options.samples)):
        good, statement, case = tuner.bracket(*found)  # the full search sees what the quick ones missed
    refuted = tuner.value_in(case)
    value = next(value for value in (proved, good, refuted) if value is not None)
    increasing = None if good is None else tuner.sign > 0
    classes = (statement.setting.kind,) if len(choices) > 1 else ()
    return Best(name, proved, good, refuted, case.witness, increasing, classes), {"." + name: value}
