"""What the primitives of the point and the round ask for: a sequence, an orbit, and a density's entropy.

The first density is a mixture of uniform boxes of cumulative payoffs. In ball arithmetic one orbit encloses a whole
box, and the mean of a quantity over the box lies in its ball. A standard Gaussian may be mixed in, of which no more is
used than that its strategies lie in the simplex.
"""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache, partial

import numpy as np

from verify.claims.calculus import differentiate
from verify.claims.entry import Primitive
from verify.claims.game_class import COLS, ROWS
from verify.claims.orbit_quantities import MEMORY
from verify.claims.vocabulary import BEFORE, MODAL, Earlier
from verify.dynamics.ftrl import Ftrl
from verify.errors import InputError
from verify.evaluation.choice import choice
from verify.evaluation.evaluator import Tensor
from verify.evaluation.exact import Exact
from verify.evaluation.frames import MAX_ROUNDS, SIMPLEX, Frames
from verify.evaluation.long_run import Future, over_all_rounds, trapped_rounds
from verify.evaluation.numbers import Array, UnsupportedError
from verify.evaluation.periodic import if_periodic
from verify.evaluation.ranges import Ranges
from verify.evaluation.sequences import repeated
from verify.evaluation.solved import is_surely_constant
from verify.games.players import by_player
from verify.language.tree import OVER_ALL_ROUNDS, Expr, Index, call, node, num

_derivative = lru_cache(maxsize=64)(differentiate)


class EvaluatedCases(Frames):
    """The frames with a value for every name, and for what speaks of other rounds and points."""

    def _compute(self, expr: Expr) -> Tensor:
        if (law := self.law_of.get(expr)) and self.t + law.order >= self.listed(law.name):
            return Tensor(np.ones(1))
        for equation in self.solved.values():
            if expr == equation.comparison and isinstance(self.numbers, Exact):
                truth, indices = super()._compute(expr)
                is_met = is_surely_constant(self, equation.body, equation.further)
                return Tensor(np.where(is_met.reshape(-1, *[1] * len(indices)), 1.0, truth), indices)
        if expr.is_call("next", "first"):
            return self.frame(self.box, self.t + 1 if expr.name == "next" else 0).value(expr.args[0])
        if expr.is_call("total"):
            return self._total(expr)
        if expr.is_call("integrable"):  # a comparison is decided only if the enclosure of the mean is finite
            return self.value(node(">", call("E", call("abs", *expr.args)), num(-1)))
        if not expr.is_call("E", "everywhere", *OVER_ALL_ROUNDS):
            return super()._compute(expr)
        indices = tuple(index for index in expr.free if not index.fixed)
        if expr.name == "E":
            return Tensor(self._expectation(expr.args[0], indices), indices)
        if expr.name == "everywhere":
            return Tensor(self.everywhere(expr.args[0], indices), indices)
        return Tensor(self.over_all_rounds(expr, indices), indices)

    def over_all_rounds(self, expr: Expr, indices: tuple[Index, ...]) -> Array:
        if self.box is not None and "point" in self.vocabulary.varies(expr):  # the future is that of one start
            shape = (1, *self._shape(indices))
            return np.broadcast_to(self.numbers.missing(), shape) if expr.name == "limit" else np.zeros(shape)
        return if_periodic(self, expr, indices, over_all_rounds(self.root.future, expr, indices))

    @cached_property
    def future(self) -> Future:
        return Future(self)

    @cached_property
    def cycle(self) -> list[EvaluatedCases]:
        return trapped_rounds(self)

    @cached_property
    def at_equilibrium(self) -> dict[str, Array]:
        from verify.evaluation.at_equilibrium import exact_truths  # it loads SymPy

        return exact_truths(self)

    def everywhere(self, formula: Expr, indices: tuple[Index, ...]) -> Array:
        """True if one enclosure of the whole simplex shows it, and false if it fails where the witness looks."""
        truth: Array = np.zeros((1, *self._shape(indices)))
        if not self.has_history(formula):
            truth = self.simplex.over(formula, indices)
            # A ball reaches a little beyond 0 and 1. A range does not, but is too slow for a batch.
            if (truth == 0).any() and self.is_single and self._fits_ranges(formula):
                ranges = EvaluatedCases(
                    self.statement, Ranges(), self.sizes[ROWS], self.sizes[COLS], self.t, self.leaves
                )
                truth = np.where(truth == 0, ranges.simplex.over(formula, indices), truth)
        for point in self.points() + self.more_points(formula):
            truth = np.where(point.over(formula, indices) < 0, -1.0, truth)
        return truth

    def _fits_ranges(self, formula: Expr) -> bool:
        """Whether the formula speaks of one point alone, at one step."""
        return (
            type(self.numbers) is Exact
            and "time" not in self.vocabulary.varies(formula)
            and not any(part.is_call(*MODAL) for part in formula.walk())
        )

    def _compute_array(self, name: str) -> Array:
        quantity = self.vocabulary[name]
        if self is not self.root and not quantity.varies & {"point", "time"}:
            return self.root.array(name)
        if name in self.solved:
            parameters, body = self.solved[name].meaning
            return self.over(body, parameters)
        if name in self.laws:
            return self._sequence(name) if self.box is None else self.frame(None, self.t).array(name)
        if isinstance(quantity, Earlier) and not quantity.definition:
            return (self._before("p") if self.t else self).array(name.removesuffix(BEFORE))
        if quantity.initial and quantity.successor:
            law = quantity.successor if self.t else quantity.initial
            return self.numbers.shortened((self._before(name) if self.t else self).over(law.body, law.parameters))
        if name.startswith(MEMORY) and name.endswith("'"):
            return self._memory_slope(name)
        if isinstance(quantity.entry, Primitive) and quantity.entry.value:
            return quantity.entry.value(self)
        return super()._compute_array(name)

    # Sequences

    def _sequence(self, name: str) -> Array:
        law, listed = self.laws[name], self.listed(name)
        if law is None or self.t < max(listed, law.order):
            return super()._compute_array(name)[:, repeated(self.t, listed, self.period)]
        if law.order:
            self._before(name)
        return self.numbers.shortened(self.frame(None, self.t - law.order).over(law.body, law.indices))

    # Orbits

    def strategy(self, name: str) -> Array:
        numbers, domain = self.numbers, self.vocabulary[name].parameters[0].domain
        if self.box == SIMPLEX:
            half = np.tile(numbers.constant(Fraction(1, 2)), (1, self.sizes[domain]))
            return numbers.around(half, half)
        if self.box is None and "start" not in self.leaves:
            return super()._compute_array(name)
        game_class = self.setting.game_class
        p = game_class.by_side(self.array("p"), self.shape)[name]
        return by_player(
            partial(choice, self.vocabulary, numbers), p, game_class.players_within(p.shape[-1], self.shape)
        )

    def played(self, strategy: str) -> Array:
        """The witness lists the draws of the first rounds, and these repeat."""
        draws, sides = self.leaves["draws"], [side.strategy for side in self.setting.game_class.sides]
        player = sides.index(strategy)
        action = self.numbers.floats(draws[:, self.t % draws.shape[1], player])
        return self.numbers.indicator(np.where(action[:, None] == 1 + np.arange(self.shape[player]), 1.0, -1.0))

    def cumulative_payoffs(self) -> Array:
        if self.t > self.setting.rule.repeats_start and (self.setting.on_orbit or self.box is not None):
            before = self._before("p")
            return self.numbers.shortened(before.array("p") + before.array("move"))
        if self.box is None:
            return self.leaves["start"]
        return self.numbers.around(self.leaves["centre"][:, self.box], self.leaves["half_width"][:, self.box, None])

    def _total(self, expr: Expr) -> Tensor:
        """From the latest round that knows its total."""
        if self.t > MAX_ROUNDS:
            raise UnsupportedError(f"a total runs over at most {MAX_ROUNDS} rounds")
        indices = tuple(index for index in expr.free if not index.fixed)
        known = next((t for t in range(self.t - 1, 0, -1) if expr in self.frame(self.box, t)._values), 0)
        total = self.frame(self.box, known).over(expr, indices) if known else self.over(num(0), indices)
        for t in range(known, self.t):
            total = self.numbers.shortened(total + self.frame(self.box, t).over(expr.args[0], indices))
        return Tensor(total, indices)

    @cached_property
    def _backwards(self) -> Array:
        """How this round's p changes with the next one's: the inverse of J. If J is singular, the next p does not
        determine this one, which is then held fixed, and with it the memory that it leaves.
        """
        numbers, zero = self.numbers, self.numbers.constant(0)
        inverse = numbers.inverse(self.array("J"))
        failed = ~np.isfinite(numbers.floats(inverse)).all(axis=(-2, -1))
        if not failed.any():
            return inverse
        is_singular = failed & (numbers.compare("==", self.array("det"), zero) > 0)
        return np.where(is_singular[:, None, None], zero, inverse)

    def _memory_slope(self, name: str) -> Array:
        """How the memory changes with this round's p, as the start is moved. By the chain rule it is the change with
        the p of the round before, times the inverse of that round's J.
        """
        memory, (*own, by) = self.vocabulary[name[:-1]], self.vocabulary[name].parameters
        law = memory.successor if self.t else memory.initial
        assert law
        source = self._before(name) if self.t else self
        slope = source.over(_derivative(self.vocabulary, law.body, by), (*own, by))
        if not self.t:
            return slope
        product = self.numbers.matmul(slope if own else slope[:, None], source._backwards)
        return self.numbers.shortened(product if own else product[:, 0])

    def jacobian_with_memory(self) -> Array:
        """M_t - I, where M_t takes dp^t to dp^(t+1). So dp^(t-1) is the inverse of M_(t-1) applied to dp^t."""
        numbers = self.numbers
        if not self.setting.rule.repeats_start:
            return self.array("move'")
        if not self.t:
            return numbers.mul(numbers.constant(0), self.array("R"))
        before = self._before("X")
        terms = self.array("R"), numbers.matmul(before.array("R"), before._backwards)
        optimism = self.setting.rule.as_ftrl("the Jacobian of a rule with memory").optimism
        now, then = map(numbers.mul, map(numbers.constant, (1 + optimism, -optimism)), terms)
        return numbers.mul(self.array("eps")[:, None, None], now + then)

    def injective(self) -> Array:
        """True by a sufficient condition. False if det J is not positive at an interior point, since the map is within
        a bounded distance of the identity and so has a positive determinant somewhere else.
        """
        numbers, rule = self.numbers, self.setting.rule
        if not rule.is_smooth or not rule.has_bounded_moves:
            return np.zeros(1)
        truth = self._surely_injective(rule.ftrl) if rule.ftrl and "owns" not in self.leaves else np.zeros(1)
        for point in self.points() if rule.is_decided_by_p else []:
            positive = (numbers.compare(">", point.array(name), numbers.constant(0)) for name in ("x_min", "det"))
            truth = np.where((next(positive) > 0) & (next(positive) < 0), -1.0, truth)
        return truth

    def _surely_injective(self, rule: Ftrl) -> Array:
        from verify.dynamics.injectivity import injectivity  # it loads SymPy

        eps0, game_class = self.leaves.get("eps0", self.leaves["eps"]), self.setting.game_class
        arrays = np.broadcast_arrays(*map(self.array, game_class.payoffs), eps0[:, None, None])
        truth = np.zeros(len(arrays[0]))
        for case, (*payoffs, eps) in enumerate(zip(*(np.frompyfunc(str, 1, 1)(part) for part in arrays), strict=True)):
            with suppress(InputError):  # a payoff has more digits than a game may, so nothing is known
                game = game_class.game_of(dict(zip(game_class.payoffs, payoffs, strict=True)))
                truth[case] = injectivity(game, rule).holds(Fraction(eps[0, 0]))
        return truth

    def points(self) -> list[EvaluatedCases]:
        """The frames in which the witness gives a point or a box."""
        own = [self.frame(None, self.t)] if self.leaves.keys() & {"x", "start"} else []
        return own + (self.boxes if "weight" in self.leaves else [])

    def more_points(self, formula: Expr) -> list[EvaluatedCases]:
        """The witness's further points. They are strategies alone, so they say nothing of a formula with a history."""
        if "more_x" not in self.leaves or self.has_history(formula):
            return []
        shared = {name: values for name, values in self.leaves.items() if name != "start"}
        at_each_point = []
        for k in range(self.leaves["more_x"].shape[1]):
            point = {name: self.leaves[f"more_{name}"][:, k] for name in "xy" if f"more_{name}" in self.leaves}
            at_each_point.append(self.anew(self.t, shared | point))
        return at_each_point

    # Densities

    def _expectation(self, body: Expr, indices: tuple[Index, ...]) -> Array:
        numbers = self.numbers
        mean = self._mean([box.over(body, indices) for box in self.boxes])
        if "gaussian" not in self.leaves:
            return mean
        anywhere = numbers.missing() if self.has_history(body) else self.simplex.over(body, indices)
        share = self.leaves["gaussian"].reshape(-1, *[1] * len(indices))
        return numbers.mul(numbers.sub(numbers.constant(1), share), mean) + numbers.mul(share, anywhere)

    def _if(self, truth: Array, value: Array) -> Array:
        return np.where(truth > 0, value, self.numbers.missing())

    def _mean(self, values: list[Array]) -> Array:
        weights = self.leaves["weight"].T.reshape(len(values), -1, *[1] * (values[0].ndim - 1))
        terms = list(map(self.numbers.mul, weights, values))
        return sum(terms[1:], terms[0])

    def entropy_change(self) -> Array:
        if "gaussian" in self.leaves:
            return self.numbers.missing()
        change = self._mean([self.numbers.log_det(box.array("X")) for box in self.boxes])
        return self._if(np.minimum(self.one_to_one, self.frame(self.box, self.t + 1).one_to_one), change)

    def entropy(self) -> Array:
        if "gaussian" in self.leaves:
            return self.numbers.missing()
        numbers, parts = self.numbers, []
        for box, (weight, half) in enumerate(zip(self.leaves["weight"].T, self.leaves["half_width"].T, strict=True)):
            volume = numbers.mul(self.array("size"), numbers.function("log", half + half))
            first = numbers.sub(volume, numbers.function("log", weight))
            parts.append(sum((numbers.log_det(self.frame(box, t).array("X")) for t in range(self.t)), first))
        return self._if(self.one_to_one, self._mean(parts))

    def radius(self) -> Array:
        return self.numbers.missing() if "gaussian" in self.leaves else self._radius()

    def _radius(self) -> Array:
        """It is attained at a corner of a box in round 0. Later it lies in the enclosure of the boxes' images."""
        numbers = self.numbers
        if self.t > self.setting.rule.repeats_start:
            reach = np.stack(np.broadcast_arrays(*(numbers.function("abs", b.array("p")) for b in self.boxes)), axis=1)
        else:
            reach = numbers.function("abs", self.leaves["centre"]) + self.leaves["half_width"][..., None]
        return numbers.greatest(numbers.greatest(reach))
