"""Claims about all small enough steps: the kernel's rule for them, and their verdicts."""

import pytest

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.errors import InputError
from verify.methods.search import SAMPLES, judge, search
from verify.methods.tactics.checking import check_proof

S1 = "x_min >= delta"


def accepted(claim, limit, **table):
    table = {"claim": claim, "small_step": True, "step": [{"by": "small", "show": limit}], **table}
    (statement,) = statements(from_table(table))
    return check_proof(statement, statement.claim.steps).complete


def test_a_positive_constant_may_limit_the_step():
    assert accepted("eps^2 < a * eps", "eps <= a / 2", variables=["a"], assume="a > 0")


@pytest.mark.parametrize(
    ("claim", "limit", "table"),
    [
        ("eps <= a", "eps <= a", {"variables": ["a"], "assume": "a >= 0"}),
        ("0 == 1", "eps <= eps / 2", {}),
        ("eps >= 1", "eps >= 1", {}),
        ("eps <= -1", "eps <= 1 and eps <= -1", {}),
        ("always(eps * (t + 1) <= 1)", "eps <= 1 / (t + 1)", {}),
        ("everywhere(eps <= x[1] + (x[1] == 0))", "eps <= x[1] + (x[1] == 0)", {"game": "one-population"}),
    ],
)
def test_no_other_limit_is_accepted(claim, limit, table):
    assert not accepted(claim, limit, **table)


def test_a_claim_about_every_step_may_not_limit_it():
    with pytest.raises(InputError, match="small_step"):
        accepted("eps <= 1", "eps <= 1", small_step=False)


@pytest.mark.parametrize(
    ("rule", "assume", "claim", "verdict"),
    [
        ("omwu-surrogate", ["c > 0", S1], "det < 1", "proved"),
        ("omwu-surrogate", ["c > 0"], "det < 1", "refuted"),
        ("omwu-surrogate", ["c > 0", "lam == 1"], "dh <= -delta^2 * c^2 * eps^2 / 2", "proved"),
        ("omwu", ["c > 0", S1, "t >= 2"], "det < 1", "proved"),
        ("omwu", ["c > 0", S1, "t >= 2"], "det <= 1 - 1.01 * delta^2 * c^2 * eps^2", "refuted"),
    ],
)
def test_optimism_shrinks_volume_in_a_zero_sum_game(rule, assume, claim, verdict):
    table = {"game": "zero-sum", "rule": rule, "assume": assume, "claim": claim, "small_step": True}
    assert verify.check(table).verdict == verdict


def test_a_true_claim_gets_enough_samples():
    table = {"game": "one-population", "assume": ["gap_max < 0", S1], "claim": "det < 1", "small_step": True}
    found = search(statements(from_table(table))[0])
    assert found.counterexample is None and found.confirmed >= SAMPLES


@pytest.mark.parametrize("game", [None, "matching-pennies"])
@pytest.mark.parametrize("steps", [[], [{"by": "small", "show": "eps <= c / 2"}]])
def test_hypotheses_that_no_small_step_meets_prove_nothing(game, steps):
    table = {"game": "zero-sum", "assume": ["0 < c <= eps", S1], "claim": "det < 1", "small_step": True, "step": steps}
    assert verify.check(table, game).verdict in ("undecided", "not-applicable")


def test_a_proof_for_every_step_does_not_excuse_them():
    table = {"game": "zero-sum", "assume": "eps >= 1", "claim": "eps >= 1/2", "small_step": True}
    assert verify.check(table, "matching-pennies").verdict == "undecided"


def test_a_variable_cannot_follow_the_step():
    table = {"game": "zero-sum", "variables": ["g"], "assume": "g == eps * c", "claim": "c == 0", "small_step": True}
    with pytest.raises(InputError, match="define"):
        verify.check(table)


@pytest.mark.parametrize("relation", ["< 0", "== 0"])
def test_a_pivot_of_0_decides_nothing(relation):
    """The matrix is [[0, 1], [1, 1 + eps]]."""
    claim = f"det(min((i != j) + 2 * (i == 2) * (j == 2), 1 + eps) for i in rows for j in rows) {relation}"
    (statement,) = statements(from_table({"claim": claim, "small_step": True}))
    assert judge(statement, {"n": 2, "eps0": "1/10"}).status == "unclear"
