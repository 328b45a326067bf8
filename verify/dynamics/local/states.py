"""A rule as a map on strategies and memory, on one face of the players' simplices.

A state's coordinates are the probabilities on the face except each player's last, and then the memory. Under a
choice they are all of p. Cumulative payoffs count only up to a constant for each player, and so does any
array of the memory whose shifts change no strategy: its coordinates are its differences from each player's last entry.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from verify.dynamics.assignments import ACTION
from verify.dynamics.local.jets import Jet, Jets
from verify.dynamics.model import Dynamics
from verify.dynamics.rounds import PayoffArrays, Round
from verify.dynamics.unrolling import names_in
from verify.errors import InputError
from verify.games.game import Game
from verify.language.tree import Expr


def _formulas(rule: Dynamics) -> dict[str, Expr]:
    """What moves p and each name of the memory."""
    if rule.is_discrete:
        return {"p": rule.unrolled.move, **rule.unrolled.memory}
    return {line.target: line.value for line in rule.lines}


def _stages(rule: Dynamics) -> tuple[Expr, ...]:
    return rule.unrolled.shifts if rule.is_discrete else ()


def _assignments(rule: Dynamics) -> list[tuple[str, Expr]]:
    """Each name of the state with what moves it, and each name of the memory with its first value."""
    return [*_formulas(rule).items(), *((line.target, line.value) for line in rule.first_memory)]


def _all_formulas(rule: Dynamics) -> list[Expr]:
    return [*(formula for _, formula in _assignments(rule)), *_stages(rule), *rule.cancelled_parts]


def reads(rule: Dynamics, name: str) -> bool:
    return name in names_in(*_all_formulas(rule))


def _with_readers(rule: Dynamics, names: set[str]) -> set[str] | None:
    """These names and the memory that is made of them, if a shift of any of those only ever shifts the others."""
    assignments = _assignments(rule)
    for _ in rule.state:
        names = names | {name for name, formula in assignments if names_in(formula) & names}
    are_arrays = all(line.indices for line in rule.first_memory if line.target in names)
    passes = all(_passes_shifts(formula, names) for formula in _all_formulas(rule))
    return names if are_arrays and passes else None


def relative_names(rule: Dynamics) -> set[str]:
    """p, and the memory that like p counts only up to a constant for each player. Where a state comes back, these
    may come back shifted. Free vectors have none.
    """
    if not rule.is_on_simplex:
        return set()
    names = _with_readers(rule, {"p"}) or set()
    for line in rule.first_memory:
        names = _with_readers(rule, names | {line.target}) or names
    return names


def _passes_shifts(formula: Expr, relative: set[str]) -> bool:
    """Whether adding a constant to one player's part of these arrays adds a constant to that player's part of this."""
    if not names_in(formula) & relative:
        return True
    if formula.op == "name":
        return formula.indices == (ACTION,)
    if formula.op in ("+", "-", "neg"):
        return all(_passes_shifts(arg, relative) for arg in formula.args)
    if formula.op not in ("*", "/"):
        return False
    orders = [formula.args, formula.args[::-1]] if formula.op == "*" else [formula.args]
    for array, factor in orders:
        varies = any(ACTION in part.indices and part.name != "is_row" for part in factor.walk())
        if not varies and not names_in(factor) & relative and _passes_shifts(array, relative):
            return True
    return False


def shifts_count_for_nothing(rule: Dynamics) -> bool:
    """Whether adding a constant to a player's p changes no later strategy."""
    return _with_readers(rule, {"p"}) is not None


def require_map(rule: Dynamics, user: str) -> None:
    """Refuse a rule that is not one map, or one flow, on strategies and memory."""
    rule.require_values(user)
    rule.require(user, "is_autonomous")
    if rule.is_on_simplex and not shifts_count_for_nothing(rule):
        raise InputError(
            f"{user} needs a rule in which adding a constant to a player's p changes no later strategy; "
            f"that was not shown for the rule {rule}"
        )


class Transition(NamedTuple):
    """One round from a state, in the coordinates of p: its differences on the face, and then the memory."""

    #: For a flow, the rate.
    change: Jet
    #: The change of p over all actions, less that of each player's last action on the face.
    move: Jet


def payoffs_of(game: Game) -> PayoffArrays:
    return PayoffArrays(np.array(game.payoffs, dtype=object), game.shape)


class States:
    def __init__(
        self, table: PayoffArrays, rule: Dynamics, eps: Fraction | None, support: Sequence[int] | None = None
    ) -> None:
        """Without `eps` the step is a symbol. `support` holds positions among all actions, by default every one."""
        self.table, self.rule, self.eps = table, rule, eps
        size = self.table.size
        self.support = np.arange(size) if support is None else np.array(support)
        self.unused = np.setdiff1d(np.arange(size), self.support)
        #: For each action, its player's last on the face.
        self.last = np.array([max(self.support[mates[self.support] == 1]) for mates in self.table.mates])
        self.free = np.setdiff1d(self.support, self.last) if rule.is_on_simplex else self.support
        self._relative = relative_names(rule)
        self._others = np.setdiff1d(np.arange(size), self.last)
        self._reads_p = reads(rule, "p")
        self.memory: dict[str, slice] = {}
        self.dimension = len(self.free)
        self._arrays = {line.target for line in rule.first_memory if line.indices}
        for name in (line.target for line in rule.first_memory):
            count = len(self._others) if name in self._relative else size if name in self._arrays else 1
            self.memory[name] = slice(self.dimension, self.dimension + count)
            self.dimension += count

    def by_player(self, values: Sequence[Any]) -> tuple[tuple[Any, ...], ...]:
        return tuple(tuple(values[own]) for own in self.table.players)

    def spread(self, jets: Jets, values: Jet, actions: np.ndarray) -> Jet:
        """A vector over all actions that is 0 at the others."""
        positions = np.full(self.table.size, len(actions))
        positions[actions] = np.arange(len(actions))
        return jets.joined([values, jets.constant(np.zeros(1, dtype=int))])[positions]

    def strategies(self, jets: Jets, state: Jet) -> Jet:
        known = self.spread(jets, state[: len(self.free)], self.free)
        if not self.rule.is_on_simplex:
            return known
        is_last = jets.constant((self.last == np.arange(self.table.size)).astype(int))
        return known + is_last * (jets.constant(Fraction(1)) - jets.times(self.table.mates, known))

    def constants(self, jets: Jets) -> dict[str, Jet]:
        """The names that no round changes, and that the rule does not settle."""
        if self.eps is not None:
            return {"eps": jets.constant(self.eps)}
        from verify.dynamics.symbols import eps  # it loads SymPy

        return {"eps": Jet(jets.numbers, np.array([[eps]]))}

    def adjusted(self, payoffs: Jet, player: int) -> Jet:
        """A subclass may write a player's payoffs in another form of the same value."""
        return payoffs

    def round(self, jets: Jets, z: Jet, memory: Mapping[str, Jet]) -> "LocalRound":
        """From these strategies, or under a choice from this p."""
        state = {**self.constants(jets), **memory}
        if self._reads_p or not self.rule.is_on_simplex:
            state["p"] = self.cumulative(jets, z)
        if self.rule.is_on_simplex:
            state["z"] = z
        return LocalRound(self, jets, state)

    def first_memory(self, jets: Jets, z: Jet) -> np.ndarray:
        """The coordinates of the memory in round 0, with a column for each point."""
        memory = self.round(jets, z, {}).first_memory()
        return np.broadcast_to(memory, (len(memory), max(memory.shape[1], z.value.shape[1])))

    def memory_of(self, jets: Jets, state: Jet) -> dict[str, Jet]:
        return {name: self._from_coordinates(jets, name, state[part]) for name, part in self.memory.items()}

    def changes(self, jets: Jets, z: Jet, state: Jet) -> Transition:
        """In the round from these strategies, and the memory of this state."""
        change, move = self.round(jets, z, self.memory_of(jets, state)).transition()
        return Transition(jets.joined([state[:0], change]), move)

    def cumulative(self, jets: Jets, z: Jet) -> Jet:
        """A p that gives these strategies, on the face."""
        if self.rule.regulariser is None:
            return z
        slopes = jets.vector(jets.applied(self.rule.regulariser.curves.slope, z[self.support]), len(self.support))
        return self.spread(jets, slopes, self.support)

    def coordinates(self, name: str, value: Jet) -> Jet:
        if name in self._relative:
            return (value - value[self.last])[self._others]
        return value if name in self._arrays else value[None]

    def _from_coordinates(self, jets: Jets, name: str, coordinates: Jet) -> Jet:
        if name in self._relative:
            return self.spread(jets, coordinates, self._others)
        return coordinates if name in self._arrays else coordinates[0]


class LocalRound(Round):
    def __init__(self, states: States, jets: Jets, state: Mapping[str, Jet]) -> None:
        super().__init__(states.rule, states.table, jets, state)
        self.states, self.jets = states, jets

    def first_memory(self) -> np.ndarray:
        self.begin_memory()
        parts = [self.states.coordinates(name, self.named(name)) for name in self.states.memory]
        return self.jets.joined([self.jets.constant(np.zeros(0, dtype=int)), *parts]).value[..., 0]

    def transition(self) -> Transition:
        states, (move, changes) = self.states, self._changes()
        if self.rule.is_on_simplex:
            move = move - move[states.last]
        parts = [states.coordinates(name, changes[name]) for name in states.memory]
        return Transition(self.jets.joined([move[states.free], *parts]), move)

    def _changes(self) -> tuple[Jet, dict[str, Jet]]:
        """Of p, and of each name of the memory. p has none where any part of the update has no value."""
        if self.rule.is_discrete:
            move = self.move()
            for part in self.cancelled():  # the product keeps a NaN
                move = move + Jet(part.numbers, part.value) * self.jets.constant(Fraction(0))
            return move, {name: after - self.named(name) for name, after in self.next_memory().items()}
        rates = {name: self.named(name) * self.jets.constant(Fraction(0)) for name in self.states.memory}
        rates |= {line.target: self._state(line.value, bool(line.indices)) for line in self.rule.lines}
        return rates.pop("p"), rates

    def _payoffs(self, player: int, z: Jet, moving: slice | None = None, velocity: Jet | None = None) -> Jet:
        payoffs = super()._payoffs(player, z, moving, velocity)
        return payoffs if moving else self.states.adjusted(payoffs, player)

    def regularised(self, shift: Jet | None) -> Jet:
        jets, states, z = self.jets, self.states, self.named("z")
        assert shift is not None
        shift = states.spread(jets, (shift - shift[states.last])[states.support], states.support)
        if self.rule.is_softmax:
            weights = z * jets.function("exp", shift)
            return weights / jets.times(self.table.mates, weights)
        # Other regularisers have no formula. Where the shift is 0, as it is at rest, the derivative suffices.
        moved = z + self.along(Jet(jets.numbers, z.value), shift)
        return Jet(jets.numbers, jets.numbers.only((shift.sign == 0).all(axis=0), moved.value), moved.slope)

    def weights(self, z: Jet) -> Jet:
        assert self.rule.regulariser
        support = self.states.support
        on_face = self.jets.applied(self.rule.regulariser.curves.weight, z[support])
        return self.states.spread(self.jets, self.jets.vector(on_face, len(support)), support)
