"""Strict and weakly stable Nash equilibria, exactly (Renault, "Equilibria of Games with Algorithms").

A Nash equilibrium is weakly stable when, on its support, no player's payoff depends on their own action. Within one
such support the equilibria are cut out by one inequality for each action outside it.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.algebra import smt
from verify.games.equilibria.polytopes import TooManyVertices, vertices
from verify.games.equilibria.supports import (
    Support,
    Tensors,
    action_names,
    equalising_supports,
    maximal,
    payoff_tensors,
    ranked,
    strict_equilibria,
)
from verify.games.game import Game
from verify.results import PRIVATE, Progress, Result, Summary, as_text

Strategy = tuple[Any, ...]
#: Coefficients g on the profiles of a support, for the condition E g <= 0. An axis of length 1 does not matter to it.
Gain = NDArray


@dataclass(frozen=True)
class WeaklyStableSet:
    """All the weakly stable equilibria within one support. Components may touch, but none lies inside another.

    `support` counts actions from 1, and `point` is one member. Where the set is a product of polytopes, `vertices`
    lists the corners of each player's. Otherwise, or if they are too many, it is None and `inequalities` describe
    the set, with pI_A for the probability that player I plays action A.
    """

    support: Support
    strict: bool
    single_point: bool
    point: tuple[Strategy, ...]
    vertices: tuple[tuple[Strategy, ...], ...] | None
    inequalities: tuple[str, ...] = ()


@dataclass(frozen=True)
class WeaklyStable(Result):
    """`undecided` lists the supports on which the solver gave up. Actions are counted from 1."""

    components: tuple[WeaklyStableSet, ...]
    strict: tuple[tuple[int, ...], ...]
    undecided: tuple[Support, ...]
    convergence_ruled_out: bool
    title: str = field(metadata=PRIVATE)
    names: tuple[tuple[str, ...], ...] = field(metadata=PRIVATE)

    @property
    def exit_status(self) -> int:
        return 3 if self.undecided else 0

    def summary(self) -> Summary:
        rows: list[tuple[str, Any]] = []
        for component in self.components:
            label = "strict" if component.strict else "point" if component.single_point else "set"
            rows.append((label, "\n".join([self._named(component.support), *_description(component)])))
        rows += [("undecided", self._named(support)) for support in self.undecided]
        notes = []
        if self.undecided:
            notes.append("The solver gave up on the undecided supports, so the list may be incomplete.")
        if self.convergence_ruled_out:
            notes.append(
                "There is none, so by the corollary of Renault's Theorem 1 exponential weights almost surely does not "
                "converge, whatever the steps and initial weights."
            )
        return Summary(f"Weakly stable Nash equilibria: {self.title}", rows, tuple(notes))

    def _named(self, support: Support) -> str:
        sets = [", ".join(names[a - 1] for a in actions) for names, actions in zip(self.names, support, strict=True)]
        return " x ".join(f"{{{text}}}" for text in sets)


def _description(component: WeaklyStableSet) -> list[str]:
    if all(len(actions) == 1 for actions in component.support):
        return []
    if component.vertices is None and not component.single_point:
        return [*component.inequalities, f"for example {as_text(component.point)}"]
    corners = component.vertices or [(strategy,) for strategy in component.point]
    return [
        f"player {player}: " + "any mixture of " * (len(own) > 1) + ", ".join(map(as_text, own))
        for player, own in enumerate(corners, start=1)
    ]


def weakly_stable(game: Game, progress: Progress | None = None) -> WeaklyStable:
    """The strict equilibria and the whole set of weakly stable Nash equilibria of a game."""
    payoffs = payoff_tensors(game)
    ranks = [ranked(u) for u in payoffs]
    strict = tuple(tuple(action + 1 for action in profile) for profile in strict_equilibria(ranks))
    found: dict[Support, WeaklyStableSet] = {}
    undecided = []
    supports = equalising_supports(ranks, progress)
    for done, support in enumerate(supports):
        if progress:
            progress("Deciding the supports", done, len(supports))
        decided, component = _component(payoffs, support, strict)
        if not decided:
            undecided.append(_from_one(support))
        if component:
            found[component.support] = component
    # A component is all the equilibria within its support, so one lies in another exactly when its support does.
    components = tuple(found[support] for support in maximal(list(found)))
    title = game.title or "x".join(map(str, payoffs[0].shape)) + " game"
    names = action_names(game, payoffs[0].shape)
    return WeaklyStable(components, strict, tuple(undecided), not components and not undecided, title, names)


def _component(payoffs: Tensors, support: Support, strict: Any) -> tuple[bool, WeaklyStableSet | None]:
    """Whether the support was decided, and the equilibria within it, if any."""
    # The search keeps a single profile only when no action beats it.
    gains = [] if all(len(actions) == 1 for actions in support) else deviation_gains(payoffs, support)
    if all(sum(size > 1 for size in gain.shape) <= 1 for gain in gains):
        with suppress(TooManyVertices):
            return True, _polytopes(gains, support, payoffs[0].shape, strict)
    from verify.games.equilibria.solver import Undecided

    try:
        return True, _semialgebraic(payoffs, support)
    except Undecided:
        return False, None


def deviation_gains(payoffs: Tensors, support: Support) -> list[Gain]:
    """What each action outside an equalising support gains over those inside, unless it never gains."""
    gains = []
    for player, u in enumerate(payoffs):
        part = u[np.ix_(*(range(u.shape[i]) if i == player else actions for i, actions in enumerate(support)))]
        for gain in np.split(part - part.take(support[player][:1], axis=player), u.shape[player], axis=player):
            if (gain > 0).any():
                for axis in range(gain.ndim):
                    if (gain == gain.take([0], axis=axis)).all():
                        gain = gain.take([0], axis=axis)
                gains.append(gain)
    return gains


def _from_one(support: Support) -> Support:
    return tuple(tuple(action + 1 for action in actions) for actions in support)


def _padded(values: Any, actions: tuple[int, ...], size: int) -> Strategy:
    weights = dict(zip(actions, values, strict=True))
    return tuple(weights.get(action, Fraction(0)) for action in range(size))


def _polytopes(gains: list[Gain], support: Support, shape: tuple[int, ...], strict: Any) -> WeaklyStableSet | None:
    """The component when each inequality involves one player's strategy, as it always does with two players."""
    if any((gain > 0).all() for gain in gains):
        return None
    corners = []
    for player, actions in enumerate(support):
        rows = dict.fromkeys(tuple(gain.flat) for gain in gains if gain.shape[player] > 1)
        corners.append(tuple(_padded(vertex, actions, shape[player]) for vertex in vertices(len(actions), rows)))
        if not corners[-1]:
            return None
    used = _from_one(tuple(tuple(np.flatnonzero(np.any(np.array(own) != 0, axis=0)).tolist()) for own in corners))
    single = all(len(own) == 1 for own in corners)
    return WeaklyStableSet(used, sum(used, ()) in strict, single, tuple(own[0] for own in corners), tuple(corners))


def _semialgebraic(payoffs: Tensors, support: Support) -> WeaklyStableSet | None:
    """The component when an inequality multiplies several players' probabilities, or the vertices are too many."""
    from verify.algebra.solver import term
    from verify.games.equilibria.solver import exact, solve

    p = {(i, a): f"p{i + 1}_{a + 1}" for i, actions in enumerate(support) for a in actions}
    unknowns = list(p.values())
    conditions = [smt.comparison(weight, ">=") for weight in unknowns]
    for i, actions in enumerate(support):
        conditions.append(smt.comparison(smt.polynomial((1, [p[i, a]]) for a in actions), "==", smt.ONE))
    for gain in deviation_gains(payoffs, support):
        expected = smt.polynomial((c, [p[key] for key in keys]) for c, keys in _terms(gain, support))
        conditions.append(smt.comparison(expected, "<="))
    values = solve(unknowns, conditions)
    if values is None:
        return None

    def possible(condition: str) -> bool:
        return solve(unknowns, [*conditions, condition]) is not None

    single = not possible(smt.joined("or", (smt.comparison(name, "!=", term(values[name])) for name in unknowns)))
    numbers = {key: exact(values[name]) for key, name in p.items()}
    used = tuple(
        tuple(a for a in actions if numbers[i, a] != 0 or (not single and possible(smt.comparison(p[i, a], ">"))))
        for i, actions in enumerate(support)
    )
    point = tuple(
        _padded([numbers[i, a] for a in actions], actions, payoffs[0].shape[i]) for i, actions in enumerate(support)
    )
    texts = dict.fromkeys(_inequality(gain, used) for gain in deviation_gains(payoffs, used))
    corners = tuple((strategy,) for strategy in point) if single else None
    return WeaklyStableSet(_from_one(used), False, single, point, corners, tuple(texts))


def _terms(gain: Gain, support: Support) -> list[tuple[Fraction, list[tuple[int, int]]]]:
    return [
        (c, [(i, support[i][k]) for i, k in enumerate(position) if gain.shape[i] > 1])
        for position, c in np.ndenumerate(gain)
        if c
    ]


def _inequality(gain: Gain, support: Support) -> str:
    terms = [
        f"{'-' if c < 0 else '+'} " + "*".join([str(abs(c))] * (abs(c) != 1) + [f"p{i + 1}_{a + 1}" for i, a in keys])
        for c, keys in _terms(gain, support)
    ]
    return " ".join(terms).removeprefix("+ ") + " <= 0"
