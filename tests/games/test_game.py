"""Games and the exact numbers in them."""

from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pytest

from verify import Game, InputError
from verify.algebra import exact


@pytest.mark.parametrize("value", ["1/10", "0.1", ".1", "1e-1", " 2 / 20 ", 0.1, np.float32(0.1), Decimal("0.1")])
def test_one_tenth(value):
    assert exact.rational(value) == F(1, 10)


def test_signs_and_exponents():
    texts = ("2.5e+2", "4E-3", "7e2", "−3", "–3", "+3.")
    assert list(map(exact.rational, texts)) == [250, F(1, 250), 700, -3, -3, 3]


@pytest.mark.parametrize(
    "value", [True, np.True_, None, 1j, float("nan"), float("inf"), "", "1/0", "1,5", "1_0", "1e999999999", "9" * 1001]
)
def test_not_numbers(value):
    with pytest.raises(InputError):
        exact.rational(value)


@pytest.mark.parametrize("value", ["1,2;3,4,5", [[1, 2], [3, 4, 5]], [1, 2, 3, 4, 5], np.arange(1, 6)])
def test_points(value):
    assert exact.point(value, (2, 3), "the start") == ((1, 2), (3, 4, 5))


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: exact.point(5, (2,), "x"), "needs 2 numbers"),
        (lambda: exact.point(["12", [3, 4]], (2, 2), "x"), "has 1 and 2"),
        (lambda: exact.strategies("0.33,0.33,0.33", (3,), "x"), "sum to 99/100"),
        (lambda: exact.strategies("2,-1", (2,), "x"), "negative"),
        (lambda: exact.margin("0.4", (2, 3)), "above 1/3"),
        (lambda: exact.count("2.5", "n"), "whole number"),
        (lambda: exact.count(11, "n", most=10), "limited to 10"),
        (lambda: exact.positive(0, "eps"), "positive"),
        (lambda: exact.probability("1.1", "lambda"), "between 0 and 1"),
        (lambda: Game.zero_sum([[1, 2], [3]]), "ragged payoffs: row 2"),
        (lambda: Game.zero_sum([[1, 2], [3, float("nan")]]), r"payoff at \(2, 2\)"),
        (lambda: Game.zero_sum([1, 2]), "2 dimensions"),
        (lambda: Game.zero_sum([[]]), "non-empty"),
        (lambda: Game.zero_sum(np.ma.masked_equal([[1, 2]], 2)), "masked"),
        (lambda: Game.zero_sum(np.broadcast_to(0, (10**5, 10**5))), "at most"),
        (lambda: Game.one_population([[1, 2]]), "square"),
        (lambda: Game.bimatrix([[1, 2]], [[1], [2]]), "1x2 and 2x1"),
        (lambda: Game.of_kind("zerosum", [[1]]), "did you mean 'zero-sum'"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_fixed_width_integers_do_not_wrap():
    assert Game.zero_sum(np.array([[3, 0], [1, 2]], dtype=np.uint8)).B[0][0] == -3
    assert Game.zero_sum(np.array([[-128]], dtype=np.int8)).B[0][0] == 128


def test_column_payoffs_of_a_rectangular_game():
    game = Game.zero_sum([[2, -1, 0], [-3, 1, 4]])
    assert game.shape == (2, 3)
    assert [F(1, 4) * top + F(3, 4) * bottom for top, bottom in zip(*game.B, strict=True)] == [F(7, 4), F(-1, 2), -3]


def test_the_narrowest_class():
    kinds = [Game.bimatrix([[1, 2]], B).kind for B in ([[9, 8]], [[1, 2]], [[1, 3]])]
    assert kinds == ["zero-sum", "coordination", "bimatrix"]
    assert Game.bimatrix([[1, 2]], [[9, 8]]).a_max == 2
    assert Game.from_payoffs(np.zeros((3, 2, 3, 4))).shape == (2, 3, 4)


def test_one_population_plays_against_itself():
    game = Game.one_population([[1, 2], [3, 4]])
    assert (game.shape, game.B, game.is_a("bimatrix")) == ((2,), ((1, 3), (2, 4)), False)
    assert game.scaled(F(1, 4)).a_max == 1
