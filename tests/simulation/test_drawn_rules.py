"""One play of a rule that draws its actions, on the general path; and the compiled loop of `play` against it."""

from itertools import product

import numpy as np
import pytest

import verify

A, B = np.array([[1, 0, 1], [0, 2, 1]]), np.array([[0, 1, 3], [2, 0, 1]])
GAME = verify.Game.bimatrix(A.tolist(), B.tolist())


def softmax(p):
    return np.exp(p) / np.exp(p).sum()


def drawn_profiles(x, y, eps):
    """From each strategy to the next, the one profile whose payoffs explain the step."""
    for t in range(len(x) - 1):
        (profile,) = (
            (j, k)
            for j, k in product(range(2), range(3))
            if np.allclose(softmax(np.log(x[t]) + eps * A[:, k]), x[t + 1], rtol=0, atol=1e-10)
            and np.allclose(softmax(np.log(y[t]) + eps * B[j]), y[t + 1], rtol=0, atol=1e-10)
        )
        yield profile


def test_a_play_draws_from_its_strategies_and_learns_from_the_draws():
    orbit = verify.simulate(GAME, "exponential-weights", eps="1/10000", steps=600, at="3/4,1/4;1/10,3/10,3/5", every=1)
    rows, columns = zip(*drawn_profiles(orbit.strategy_path[:, :2], orbit.strategy_path[:, 2:], 1e-4), strict=True)
    assert np.bincount(rows) / 600 == pytest.approx([0.75, 0.25], abs=0.06)
    assert np.bincount(columns) / 600 == pytest.approx([0.1, 0.3, 0.6], abs=0.06)


def test_the_loop_of_play_makes_the_moves_of_the_rule():
    result = verify.play(GAME, eta="1/20", runs=4, steps=30, importance=False)
    assert list(result.times) == list(range(31))
    assert len({profile for x, y in zip(*result.paths, strict=True) for profile in drawn_profiles(x, y, 1 / 20)}) == 6


def test_the_seed_decides_the_play_of_a_users_rule():
    """Each player sees the payoff of its own drawn action alone, and weighs it by the inverse of its chance."""
    bandit = {"update": "p[a] = p[a] + eps * played[a] * u_played[a] / z[a]"}
    first, again, other = (
        verify.simulate(GAME, bandit, "1/100", 20, "0,0;0,0,0", seed=seed).state for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()
    with pytest.raises(verify.InputError, match="many starts needs a rule that draws no actions"):
        verify.simulate(GAME, bandit, square=1, particles=10)
