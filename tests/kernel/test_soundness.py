"""Claims that once had a verdict stronger than their evidence."""

import pytest

import verify
from verify.algebra.effort import SECOND, allowance
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.commands.theorem import ask
from verify.errors import InputError
from verify.games.game import Game
from verify.methods.sizes.small_sizes import small_sizes
from verify.methods.tactics.automatic import find_proof
from verify.methods.tactics.checking import check_proof

ONE = {"game": "one-population"}


def read(**table):
    return statements(from_table(table))[0]


def test_a_premise_is_not_proved_only_where_two_indices_of_one_name_agree():
    """j ranges over all actions in a, and over the rows in b."""
    step = {"lemma": "log-monotone", "where": {"a": "1 + is_row[j] * z[j]", "b": "1 + x[j]"}}
    statement = read(game="bimatrix", claim="log(1 + x[j]) <= log(1 + x[k])", step=[step])
    assert not check_proof(statement, statement.claim.steps).steps[0].checked


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            {
                "claim": "M * N == N * M",
                "define": {n: f"matrix({e} for i in rows for j in rows)" for n, e in (("M", "A[i,j]"), ("N", "x[i]"))},
            },
            "a matrix is no number",
        ),
        ({"assume": "A[n,n] == 0", "claim": "A[1,1] == 0"}, "n is a size"),
        ({"claim": "diff(sum(1 for j in rows if x[j] > 1/2), p[1]) == 0"}, "has no derivative"),
    ],
)
def test_a_formula_that_would_be_misread_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        read(**ONE, **table)


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("eigenvalue(k, matrix(A[i,j] for i in rows for j in rows))^2 >= 0", ("A[i,j]", "A[i,j] + A[j,i]")),
        ("diff(log(x[1] - 2), p[1]) * (x[1] - 2) == H[1,1]", ("- 2", "+ 2")),
    ],
)
def test_nothing_is_proved_of_what_has_no_real_value(wrong, right):
    def is_proved(text):
        statement = read(**ONE, claim=text, step=[{"show": text}])
        return check_proof(statement, ()).complete

    assert is_proved(wrong.replace(*right)) and not is_proved(wrong)


def test_a_sequence_named_eps_is_not_the_constant_step():
    assert find_proof(read(variables=["eps"], claim="next(eps) == eps"))
    assert not find_proof(read(sequences=["eps"], claim="next(eps) == eps"))


def test_a_pole_that_a_sum_leaves_out_hides_no_counterexample():
    text = "sum(1 / (7 * K - 3)^2 for j in rows if 7 * K != 3)"
    assert small_sizes(read(variables=["K"], sizes=[2, 2], claim=f"{text} >= 0")).complete
    found = small_sizes(read(variables=["K"], sizes=[2, 2], assume="0 <= K <= 1", claim=f"{text} >= 1/100"))
    assert found.judgement and 7 * found.judgement.witness["K"] == 3


def test_entropy_does_not_stand_in_for_every_regulariser():
    """The weights of u^2 / 100 are 50."""
    for rule, certified in (("mwu", True), ("ftrl", False)):
        statement = read(game="zero-sum", rule=rule, claim="everywhere(w[a] <= 2)")
        assert small_sizes(statement.given(Game.load("matching-pennies", None, None))).complete == certified


def test_steps_that_reach_a_contradiction_prove_nothing():
    step = {"show": "sum(x[j]^2 for j in rows) >= sum(x[j] / 2 for j in rows)", "by": "termwise"}
    table = {"assume": ["x[j]^2 > x[j] / 2", "sum(x[j]^2 for j in rows) < 1/2"], "claim": "d1 >= 100", "step": [step]}
    assert ask(from_table(ONE | table)).verdict == "not-applicable"


def test_a_proof_says_when_no_case_met_the_hypotheses():
    outcome = ask(from_table({"variables": ["a"], "assume": "exp(a) + a == 2", "claim": "a < 2"}))
    assert outcome.verdict_line == "proved (no case that meets the hypotheses is known)"
    outcome = ask(from_table({**ONE, "small_step": True, "assume": "eps >= 1", "claim": "eps >= 1/2"}))
    assert outcome.verdict == "undecided"


def test_an_index_that_hides_the_matrix_s_own_makes_no_gram_matrix():
    claim = "eigenvalue(k, matrix(sum(v[i] * v[j] for j in rows) for i in rows for j in rows))^2 >= 0"
    with allowance(SECOND / 2):
        assert verify.check({"variables": ["v[rows]"], "claim": claim}).undefined_at


@pytest.mark.parametrize(("claim", "named"), [("W[a] == 1", True), ("diff(W[a], p[b]) == 0", True), ("c >= 0", False)])
def test_the_scope_names_the_rule_unless_the_claim_is_about_the_game_alone(claim, named):
    assert ("rule mwu" in verify.check({"game": "one-population", "claim": claim}).scope) == named
