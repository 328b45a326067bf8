"""`verify max-step`."""

from fractions import Fraction

import numpy as np
import pytest

import verify
from verify import Game, InputError
from verify.methods.bounds import thresholds

#: det J = 1 + eps x1 x2 (2 - eps x3)
W = Game.one_population([[0, -1, 0], [-1, 0, 0], [0, 0, 0]])
TOL = Fraction(1, 10**6)


def brackets(step, value):
    return step.lower <= value <= step.upper and step.upper - step.lower <= TOL and step.within_tol


@pytest.mark.parametrize("game", ["figure-2", "matching-pennies", Game.bimatrix([[1, 0], [0, 1]], [[0, 2], [3, 0]])])
def test_some_games_have_no_largest_step(game):
    found = verify.max_step(game, delta="1/10")
    assert (found.lower, found.upper, found.unlimited, found.injective.unlimited) == (None, None, True, True)


@pytest.mark.parametrize(("delta", "step"), [("1/10", Fraction(5, 2)), ("1/3", 6), (0, 2)])
def test_the_step_ends_where_the_second_order_wins(delta, step):
    found = verify.max_step(W, delta=delta)
    assert brackets(found, step) and not found.unlimited
    assert brackets(found.injective, 8)  # det J = 0 at (1/4, 1/4, 1/2)


@pytest.mark.parametrize(
    ("game", "injective"), [(Game.one_population([[-1, 1], [1, -1]]), 1), (Game.coordination(np.eye(3)), 2)]
)
def test_volume_may_shrink_at_every_step(game, injective):
    found = verify.max_step(game)
    assert found.lower == found.upper == 0 and brackets(found.injective, injective)


def test_a_large_game_whose_volume_shrinks_needs_no_search():
    found = verify.max_step(Game.one_population(np.random.default_rng(0).integers(-9, 10, (30, 30))))
    assert found.lower == found.upper == 0 and 0 < found.injective.lower <= found.injective.upper


@pytest.mark.parametrize(("game", "rule"), [("figure-2", "omwu-surrogate"), (W, "log-barrier"), (W, "euclidean")])
def test_the_step_agrees_with_bound(game, rule):
    found = verify.max_step(game, rule=rule)
    assert found.within_tol and found.upper > 0
    assert verify.bound(game, rule=rule, eps=found.lower * Fraction(99, 100), tol="1e-9").lower > 1
    assert verify.bound(game, rule=rule, eps=found.upper * Fraction(101, 100), tol="1e-9").upper < 1


def test_ctrl_c_keeps_what_was_reached(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(thresholds, "keeps_sign", interrupt)
    found = verify.max_step(W, delta="1/10")
    assert found.lower <= Fraction(5, 2) <= found.upper and found.exit_status == 3 and "interrupted" in str(found)


def test_real_omwu_is_refused():
    with pytest.raises(InputError, match="omwu-surrogate"):
        verify.max_step("figure-2", rule="omwu")


def test_a_claim_about_every_regulariser_keeps_its_own_update():
    claim = {"game": "zero-sum", "rule": "surrogate-ftrl", "claim": "det <= 1"}
    found = verify.max_step("matching-pennies", claim=claim, delta="1/10", tol="1/100")
    under_entropy = verify.max_step("matching-pennies", rule="omwu-surrogate", claim=claim, delta="1/10", tol="1/100")
    assert found.lower == under_entropy.lower > 0
