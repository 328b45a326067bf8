"""A rule as an explicit map on p and the memory, in floats or in balls, with its derivatives.

A state has the coordinates of `States`, but in the place of a probability stands its p, less that of the player's last
action. So the map needs no inverse, and a state on the boundary of a flat regulariser is a state like any other.
Arrays of states have a column for each.
"""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np
from flint import arb

from verify.dynamics.local.jets import Jet, Jets
from verify.dynamics.local.numbers import Balls, FloatScalars, Scalars, each
from verify.dynamics.local.states import LocalRound, States, Transition
from verify.dynamics.regularisers import Regulariser
from verify.evaluation.choice import enclosed_choice, guessed_choice
from verify.evaluation.exact import Exact


class RuleMap:
    def __init__(self, states: States) -> None:
        self.states, self.rule, self.dimension = states, states.rule, states.dimension
        #: How many coordinates belong to p. Those of the memory follow.
        self.count = len(states.free)

    def _round(self, jets: Jets, state: Jet, memory: Mapping[str, Jet]) -> "_RoundAtP":
        p = self.states.spread(jets, state[: self.count], self.states.free)
        return _RoundAtP(self.states, jets, {**self.states.constants(jets), **memory, "p": p})

    def step(self, jets: Jets, state: Jet) -> Transition:
        change, move = self._round(jets, state, self.states.memory_of(jets, state)).transition()
        return Transition(jets.joined([state[:0], change]), move)

    def change(self, jets: Jets, state: Jet) -> Jet:
        """It has no value where any p has none, be it that of a player with one action."""
        change, move = self.step(jets, state)
        return change + jets.times(np.zeros((1, len(move)), dtype=int), Jet(move.numbers, move.value))

    def strategies(self, jets: Jets, state: Jet) -> Jet:
        return self._round(jets, state, {}).named("z")

    def started(self, jets: Jets, p: np.ndarray) -> np.ndarray:
        """The states of round 0, from p over all actions."""
        differences = (p - p[self.states.last] if self.rule.is_on_simplex else p)[self.states.free]
        memory = self._round(jets, jets.of(differences), {}).first_memory()
        return np.concatenate([differences, np.broadcast_to(memory, (len(memory), p.shape[1]))])

    def arrays(self, jets: Jets, state: Jet) -> dict[str, Jet]:
        """p and the memory. Where only differences count, each player's last entry is 0."""
        return {"p": self._round(jets, state, {}).named("p"), **self.states.memory_of(jets, state)}


class _RoundAtP(LocalRound):
    def regularised(self, shift: Jet | None) -> Jet:
        assert self.rule.regulariser
        states, numbers = self.states, self.jets.numbers
        p = self.named("p") if shift is None else self.named("p") + shift
        shares = numbers.lift(np.zeros(p.value.shape, dtype=int))
        for own in self.table.players:
            played = states.support[(own.start <= states.support) & (states.support < own.stop)]
            shares[played, :, 0] = _chosen(self.rule.regulariser, numbers, p.value[played, :, 0].T).T
        z = Jet(numbers, shares)
        return z if p.slope is None else Jet(numbers, shares, self.along(z, p).slope)

    def weights(self, z: Jet) -> Jet:
        """A flat regulariser gives none to an action that it drops."""
        is_dropped = Jet(z.numbers, z.numbers.lift(z.numbers.is_zero(z.value).astype(int)))
        return self.jets.choose(is_dropped, self.jets.constant(Fraction(0)), super().weights(z))


def _chosen(regulariser: Regulariser, numbers: Scalars, p: np.ndarray) -> np.ndarray:
    """One player's strategies, a row for each row of p. Balls give one only if they have one support throughout."""
    in_floats = isinstance(numbers, FloatScalars)
    if regulariser.is_entropy:
        weights = numbers.exp(p - p.max(axis=1, keepdims=True) if in_floats else p)
        return weights / weights.sum(axis=1, keepdims=True)
    guess = guessed_choice(regulariser, p.astype(float))
    if in_floats:
        return guess
    jets, curves = Jets(Balls()), {"slope_x": regulariser.curves.slope, "weight_x": regulariser.curves.weight}

    def curve(x: np.ndarray, name: str) -> np.ndarray:
        return np.broadcast_to(jets.applied(curves[name], jets.of(each(arb, x))).value[..., 0], x.shape)

    return each(arb, enclosed_choice(curve, Exact(), p, guess))
