"""The singular value decomposition and the pseudo-inverse as names in claims, and the key `column_payoffs`."""

import numpy as np
import pytest

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.evaluation.exact import Exact, each, to_fmpq
from verify.evaluation.floats import Floats, pair
from verify.evaluation.judging import evaluate

RANK_TWO = [[1, 2, 0, 1], [0, 1, 1, -1], [1, 3, 1, 0]]
DOUBLED = {"game": "bimatrix", "column_payoffs": "2 * A[j,k]", "payoff_bound": "none", "claim": "B[1,2] > A[1,2]"}


def value(text, A):
    (statement,) = statements(from_table({"game": "zero-sum", "payoff_bound": "none", "claim": "n > 0"}))
    return np.array(evaluate(statement, {"A": A}, text), dtype=float)


def test_the_values_are_those_of_numpy():
    assert value("singular_value[j]", RANK_TWO) == pytest.approx(np.linalg.svd(RANK_TWO)[1][::-1])
    assert value("A_plus[k,j]", RANK_TWO) == pytest.approx(np.linalg.pinv(RANK_TWO))


def test_floats_choose_the_signs_that_exact_numbers_do():
    A = np.random.default_rng(0).integers(-9, 10, (20, 3, 4))
    gram = A @ A.swapaxes(1, 2)
    exact = Exact().eigenvectors(each(to_fmpq, gram.astype(object)))
    assert Floats().eigenvectors(pair(gram)).real == pytest.approx(Exact().floats(exact), abs=1e-9)


@pytest.mark.parametrize("claim", ["singular_value[j] <= 1", "abs(A_plus[k,j]) <= 5", "right_singular[k,j] >= 0"])
def test_a_false_claim_is_refuted(claim):
    assert verify.check({"game": "zero-sum", "claim": claim}).verdict == "refuted"


def test_column_payoffs_make_the_game_from_a_zero_sum_one_and_are_assumed_of_any_other():
    A = [[0, 1, 2], [3, 4, 5]]
    outcome = verify.check(DOUBLED, A)
    assert outcome.statement.game.B == ((0, 2, 4), (6, 8, 10)) and outcome.verdict == "certified"
    assert verify.check(DOUBLED, [A, A]).verdict == "not-applicable"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"game": "zero-sum"}, "needs game"),
        ({"column_payoffs": "sqrt(A[j,k])"}, "no matrix of rational"),
        ({"column_payoffs": "A[i,l]"}, "for the row j and the column k"),
        ({"column_payoffs": "c_row[j]"}, "a formula in A alone"),
        ({"column_payoffs": "x[j] * A[j,k]"}, "a formula in A alone"),
        ({"column_payoffs": "c * A[j,k]", "define": {"c": "-1"}}, "has its own c"),
    ],
)
def test_bad_column_payoffs_are_named(changes, message):
    with pytest.raises(verify.InputError, match=message):
        verify.check(DOUBLED | changes, [[1, 2], [3, 4]])


def test_column_payoffs_are_one_number_whatever_their_operator():
    claim = {"game": "bimatrix", "column_payoffs": "A[j,k] > 0", "claim": "B[j,k] == A[j,k]"}
    assert "B[j,k] == (A[j,k] > 0)" in [sentence.text for sentence in statements(from_table(claim))[0].hypotheses]


@pytest.mark.parametrize(
    "claim",
    [
        {"claim": "left_singular[1,2] == 0"},
        {"claim": "abs(c_row[1]) <= 5"},
        {"assume": "left_singular[1,2] != 0", "claim": "0 == 1"},
    ],
)
def test_one_choice_among_several_decides_nothing_for_a_game(claim):
    """Any rotation decomposes the identity, and any constant passes from the row offsets to the column offsets."""
    outcome = verify.check({"game": "zero-sum", **claim}, game=verify.Game.zero_sum([[1, 0], [0, 1]]))
    assert outcome.verdict == "undecided"
