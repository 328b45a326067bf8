"""Where calculus gives a derivative no value, claims give it one, and print which."""

from fractions import Fraction

import pytest

import verify
from verify import checker
from verify.certificates.witnesses import witness_certificate
from verify.claims.files import from_table
from verify.claims.quantities.conventions import AFTER_A_SINGULAR_ROUND, AT_A_KINK
from verify.claims.statement import statements
from verify.evaluation.judging import VIOLATES, evaluate, judge
from verify.methods.second_opinion.comparing import second_opinion

OPTIMISTIC = {"regulariser": "euclidean", "optimism": 1}
WITH_OWN_MEMORY = {
    "regulariser": "euclidean",
    "memory": ["old[a] = u[a]"],
    "update": ["now[a] = u[a]", "p[a] = p[a] + eps * (2 * now[a] - old[a])", "old[a] = now[a]"],
}
#: R has the eigenvalues 0 and -1 on this orbit, so the first update is singular.
COLLAPSING = {"A": [[-1, 0], [0, -1]], "start": [0, 0], "eps": 1}


def read(claim, rule, **table):
    return statements(from_table({"game": "one-population", "rule": rule, "claim": claim, **table}))[0]


@pytest.mark.parametrize(("rule", "first_update"), [(OPTIMISTIC, 1), (WITH_OWN_MEMORY, 0)])
def test_det_has_one_value_after_a_singular_round(rule, first_update):
    """With the memory held, det = 1 - 2 eps. From then on it is 1 - 2 eps + eps / (the det before)."""
    for later, det in enumerate([0, -1, -2, Fraction(-3, 2)]):
        statement, case = read(f"det != {det}", rule), COLLAPSING | {"t": first_update + later}
        assert evaluate(statement, case, "det") == det
        judgement = judge(statement, case)
        assert judgement.status == VIOLATES
        assert "det" in second_opinion(statement, [judgement]).names
        checker.check(witness_certificate(statement, judgement))


def test_the_chain_rule_holds_after_a_singular_round():
    chain = "sum((X[a,e] - X_now[a,e]) * J_before[e,b] for e in actions) == X_past[a,b]"
    assert evaluate(read(chain, OPTIMISTIC), COLLAPSING | {"t": 3}, chain) == ((True, True), (True, True))


@pytest.mark.parametrize(
    ("claim", "rule", "assume", "printed"),
    [
        ("det == det", "omwu", [], [AFTER_A_SINGULAR_ROUND]),
        ("det_before == 1", OPTIMISTIC, [], [AT_A_KINK, AFTER_A_SINGULAR_ROUND]),
        ("diff(old[a], p[b]) == 0", WITH_OWN_MEMORY, [], [AT_A_KINK, AFTER_A_SINGULAR_ROUND]),
        ("diff(x[1], p[a]) == 0", "euclidean", ["x[1] == 0"], [AT_A_KINK]),
        ("R_before[a,b] == 0", OPTIMISTIC, [], [AT_A_KINK]),
        ("always(d1 >= 0)", "euclidean", [], [AT_A_KINK]),
        ("det >= 1", "ftrl", [], [AT_A_KINK]),
        ("det >= 1", "ftrl", ["steep"], []),
        ("det >= 1", "log-barrier", [], []),
        ("det >= 1", "gda", [], []),
        ("move[a] >= 0", OPTIMISTIC, [], []),
    ],
)
def test_a_statement_prints_the_conventions_that_it_rests_on(claim, rule, assume, printed):
    ranges = read(claim, rule, assume=assume).ranges
    assert [text for text in ranges if text in (AT_A_KINK, AFTER_A_SINGULAR_ROUND)] == printed


def test_a_verdict_about_a_kink_shows_its_meaning(tmp_path):
    file = tmp_path / "kink.toml"
    file.write_text(
        'game = "one-population"\nrule = "euclidean"\nassume = ["x[1] == 0"]\nclaim = "diff(x[1], p[1]) > 0"'
    )
    outcome = verify.check(file)
    assert outcome.verdict == "refuted" and AT_A_KINK in str(outcome) and AT_A_KINK in outcome.to_json()["ranges"]
    assert "keep to the present support" in outcome.statement.latex(AT_A_KINK)
