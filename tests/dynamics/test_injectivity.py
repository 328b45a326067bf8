from fractions import Fraction

import numpy as np
import pytest

import verify
from verify import Game
from verify.dynamics.injectivity import injectivity, weight_mass
from verify.dynamics.regularisers import regulariser
from verify.dynamics.rules import rule_from

MWU = rule_from("mwu").ftrl
PENNIES = np.array([[1, -1], [-1, 1]])


@pytest.mark.parametrize(
    "game",
    [
        Game.zero_sum([[2, -1, 0], [-3, 1, 4]]),
        Game.bimatrix(PENNIES, -3 * PENNIES + [[1, 5], [1, 5]]),
        Game.load("figure-2"),
        Game.load("rock-paper-scissors"),
    ],
)
def test_monotone_games_are_injective_for_every_step_until_they_are_perturbed(game):
    assert injectivity(game, MWU).below is None
    assert 0 < injectivity(game, MWU, Fraction(1, 10)).below < 100


@pytest.mark.parametrize(
    ("game", "start", "limit"),
    [(Game.one_population([[0, 1], [1, 0]]), "0,0", 2), (Game.coordination(PENNIES), "0,0;0,0", 1)],
)
def test_the_limit_is_sharp(game, start, limit):
    """At the limit det J is 0 at the centre, and past it the map folds."""
    found = injectivity(game, MWU)
    assert found.below == limit and not found.holds(Fraction(limit))
    run = verify.simulate(game, eps=limit, steps=1, start=start)
    assert run.log_det == -np.inf and run.to_json()["log_det"] is None and "singular" in run.notes[0]


@pytest.mark.parametrize("rule", ["mwu", "omwu", "omwu-surrogate", "log-barrier", "optimistic-ftrl:-u^(1/4)"])
def test_below_the_limit_the_map_keeps_its_orientation(rule):
    """A fold would turn some small triangle over."""
    rng = np.random.default_rng(0)
    corners = np.repeat(rng.normal(size=(300, 3)), 3, axis=0) + np.tile(1e-6 * np.eye(3), (300, 1))

    def folds(game, eps):
        ends = verify.simulate(game, rule, eps, 3, corners).state.reshape(300, 3, 3)
        sides = ends[:, :2] - ends[:, 2:]
        return (np.linalg.det(sides[:, :, :2] - sides[:, :, 2:]) <= 0).any()

    for _ in range(10):
        game = Game.one_population(rng.integers(-3, 4, (3, 3)) - 4 * np.eye(3, dtype=int))
        below = injectivity(game, rule_from(rule).ftrl).below
        assert not folds(game, 100 if below is None else below * Fraction(99, 100))
    assert any(folds(Game.one_population(-np.eye(3)), eps) for eps in (5, 20))


@pytest.mark.parametrize(("h", "greatest"), [("entropy", 1), ("euclidean", 4), ("u*log(u) + u^2", Fraction(2, 3))])
def test_the_weights_are_bounded(h, greatest):
    assert greatest <= weight_mass(regulariser(h), 4) <= 2 * greatest
