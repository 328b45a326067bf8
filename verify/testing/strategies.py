"""Hypothesis strategies for exact games, points, margins and steps. All shrink to few actions and small rationals."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

from verify.algebra import exact
from verify.claims.catalogue import ClaimSource
from verify.errors import InputError, excerpt, suggestion
from verify.games.game import BIMATRIX, KINDS, ONE_POPULATION, Game, game_kind
from verify.games.random_games import families, normalised
from verify.methods.sizes.fixed_values import FixedValues
from verify.methods.sizes.greatest_step import greatest_step
from verify.testing.reading import narrowed

MAX_ACTIONS = 30
DENOMINATORS = (1, 2, 3, 4, 5, 6, 10, 12, 20, 100, 1000)
#: Rationals in (0, 1], the simplest first, and then every magnitude down to 1e-9.
_SHARES = st.sampled_from(
    list(dict.fromkeys(Fraction(p, q) for q in range(1, 11) for p in range(1, q + 1)))
    + [Fraction(p, 10**digits) for digits in range(2, 10) for p in (1, 3)]
)

Shape = Game | Sequence[int] | int


def payoffs(bound: Any = 1) -> st.SearchStrategy[Fraction]:
    """Rationals from -bound to bound."""
    limit = exact.positive(bound, "the bound")
    return st.sampled_from(DENOMINATORS).flatmap(lambda q: st.integers(-q, q).map(lambda p: limit * Fraction(p, q)))


def games(
    kind: str | None = None, family: str = "general", *, sizes: tuple[int, int] = (2, 4), payoff_bound: Any = 1
) -> st.SearchStrategy[Game]:
    """Games of a class, or of all four, whose matrix A lies in a family, with no payoff beyond the bound.

    Among the families are "sign-condition" (no gap is negative) and "equality-class" (every gap is 0).
    """
    known = families(2, square=True)
    if family not in known:
        raise InputError(f"no family {excerpt(family)}{suggestion(family, known) or '; use ' + ', '.join(known)}")
    kinds, bound = (game_kind(kind),) if kind else KINDS, exact.positive(payoff_bound, "payoff_bound")
    least = exact.count(sizes[0], "the least size", 2, MAX_ACTIONS)
    size = st.integers(least, exact.count(sizes[1], "the greatest size", least, MAX_ACTIONS))
    if family == "stochastic" and bound < 1:
        raise InputError("a stochastic matrix needs a payoff_bound of at least 1")

    @st.composite
    def game(draw: st.DrawFn) -> Game:
        chosen, n = draw(st.sampled_from(kinds)), draw(size)
        m = n if chosen == ONE_POPULATION or family not in families(2, square=False) else draw(size)
        matrix = st.lists(payoffs(bound), min_size=n * m, max_size=n * m).map(lambda flat: np.array(flat).reshape(n, m))
        A = known[family](draw(matrix))
        A = A * (bound / max(bound, abs(A).max()))
        return Game.bimatrix(A, draw(matrix)) if chosen == BIMATRIX else Game.of_kind(chosen, A)

    return game()


def _shape(shape: Shape) -> tuple[int, ...]:
    sizes = shape.shape if isinstance(shape, Game) else shape if isinstance(shape, Sequence) else (shape,)
    if not sizes:
        raise InputError("a point needs at least one player")
    return tuple(exact.count(size, "the number of actions", 2, 1000) for size in sizes)


def _mixed(n: int, floor: Fraction = Fraction(0)) -> st.SearchStrategy[tuple[Fraction, ...]]:
    """Probabilities of at least `floor`. A weight of 0 puts one on the floor, and no weight at all is the centre."""
    weight = st.one_of(st.integers(0, 4), st.integers(0, 1000)).map(Fraction)
    weights = st.lists(weight, min_size=n, max_size=n)
    return weights.map(lambda drawn: tuple(floor + (1 - n * floor) * normalised(np.array(drawn))))


def points(shape: Shape) -> st.SearchStrategy[exact.Point]:
    """One mixed strategy per player, in the closed simplex. `shape` is a game, or the players' numbers of actions."""
    return st.tuples(*map(_mixed, _shape(shape)))


def s1_points(shape: Shape, delta: Any) -> st.SearchStrategy[exact.Point]:
    """Points at which every probability is at least delta."""
    sizes = _shape(shape)
    return st.tuples(*(_mixed(n, exact.margin(delta, sizes)) for n in sizes))


def s2_points(shape: Shape, delta: Any) -> st.SearchStrategy[exact.Point]:
    """Points of the closed simplex at which some probability is below delta."""
    sizes = _shape(shape)
    margin = exact.margin(delta, sizes)

    @st.composite
    def point(draw: st.DrawFn) -> exact.Point:
        player, low = draw(st.integers(0, len(sizes) - 1)), margin * (1 - draw(_SHARES))
        mixed = [list(draw(_mixed(n - (i == player)))) for i, n in enumerate(sizes)]
        mixed[player] = [(1 - low) * share for share in mixed[player]]
        mixed[player].insert(draw(st.integers(0, sizes[player] - 1)), low)
        return tuple(map(tuple, mixed))

    return point()


def margins(shape: Shape) -> st.SearchStrategy[Fraction]:
    """Values of delta at which S1 is not empty."""
    most = max(_shape(shape))
    return _SHARES.map(lambda share: share / most)


def steps(
    claim: ClaimSource | None = None, game: Any = None, *, at_most: Any = 1, delta: Any = None, lam: Any = None
) -> st.SearchStrategy[Fraction]:
    """Positive steps up to `at_most`; with a claim and a game, only those that the claim's hypotheses admit.

    A game that admits no step gives no value, so Hypothesis discards the example that drew that game.
    """
    limit = exact.positive(at_most, "at_most")
    if claim is None and game is None and delta is None and lam is None:
        return _SHARES.map(limit.__mul__)
    if claim is None or game is None:
        raise InputError("admissible steps need both a claim and a game")
    (statement,) = narrowed(claim, game, delta=delta, lam=lam)
    if statement.claim.small_step:
        raise InputError(f"{statement.claim.id} is about all small enough steps, and does not say which those are")

    def admits(**step: Fraction) -> bool:
        return all(hypothesis.holds for hypothesis in FixedValues(statement.given(None, **step)).hypotheses())

    if not admits():
        return st.nothing()
    if (greatest := greatest_step(FixedValues(statement))) is not None:
        limit = min(limit, getattr(greatest, "lower", greatest))
    return _SHARES.map(limit.__mul__).filter(lambda eps: admits(eps=eps))
