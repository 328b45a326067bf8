"""Hypotheses that give a variable an irrational value, or an array a total, are met by construction."""

import pytest

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.proving.search import judge, search


def statement_of(**table):
    (statement,) = statements(from_table(table))
    return statement


@pytest.mark.parametrize(
    ("case", "status"),
    [
        ({"u": [1, 1], "q": [2, 2]}, "violates"),
        ({"u": [0, 0], "q": [2, 2]}, "satisfies"),
        ({"u": [1, 1], "q": [2, 3]}, "outside"),
        ({"u": [1, 1], "q": [2, 2], "v": "0.3068528194400547"}, "outside"),
        ({"u": [1, 1], "q": [-2, -2]}, "outside"),
        ({"u": [1, 1], "q": [2, f"2.{1:0900}"]}, "unclear"),
    ],
)
def test_a_level_must_be_the_same_at_every_index(case, status):
    table = {"variables": ["u[rows]", "q[rows]", "v"], "assume": ["u[i]^3 - log(q[i]) == v"], "claim": "v <= 0"}
    assert judge(statement_of(**table), case).status == status


def test_two_equations_do_not_define_each_other():
    circular = statement_of(variables=["a", "b"], assume=["a == exp(b)", "b == exp(a)"], claim="a < 0")
    assert judge(circular, {"b": 1}).status == "outside"


def test_a_claim_about_a_softmax_is_refuted_with_no_value_for_its_weights(tmp_path):
    table = {
        "variables": ["g[rows]", "w[rows]", "Z"],
        "assume": ["g[i] >= 1", "Z == sum(exp(g[i]) for i in rows)", "w[i] == exp(g[i]) / Z"],
        "claim": "w[i] <= 9/10",
    }
    outcome = verify.check(table, certificate=tmp_path / "c.json")
    assert outcome.verdict == "refuted" and set(outcome.witness) == {"g"}
    assert "irrational" in outcome.notes[-1]


@pytest.mark.parametrize("total", ["sum(a[i] for i in rows) == 37/10", "sum(a[i] * b[i] for i in rows) == 0"])
def test_samples_meet_an_equation_that_is_affine_in_an_array(total):
    table = {"variables": ["b[rows]", "a[rows]"], "assume": [total], "claim": "abs(a[1] - a[2] * b[2] - 17/7) > 1/100"}
    assert search(statement_of(**table), samples=0, effort=0.5).counterexample
