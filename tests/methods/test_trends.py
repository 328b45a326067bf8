"""A claim that fails only at a great size, round or scale, or in a wider family, is refuted or leaves a gap."""

from fractions import Fraction as F
from types import SimpleNamespace

import pytest

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.methods.search import SAMPLES, judge, search
from verify.methods.search.record import GreatestSizes
from verify.results import plain

ONE, ZERO_SUM = {"game": "one-population"}, {"game": "zero-sum"}
DISTRIBUTION = {"variables": ["q[rows]"], "assume": ["q[i] > 0", "sum(q[i] for i in rows) == 1"]}
ENTROPY = "-sum(q[i] * log(q[i]) for i in rows)"
HARMONIC = {"sequences": ["f"], "assume": ["first(f) == 0", "always(next(f) == f + 1 / (t + 1))"]}
POSITIVE = {"variables": ["a"], "assume": "a > 0"}


def searched(claim, table, effort=0.25):
    (statement,) = statements(from_table({"claim": claim, **table}))
    return statement, search(statement, effort=effort, samples=20)


def refuted(claim, table, **options):
    """The witness, once it has passed through JSON and the judge."""
    statement, found = searched(claim, table, **options)
    assert judge(statement, plain(found.counterexample.witness)).status == "violates"
    return found.counterexample.witness


@pytest.mark.parametrize(
    ("claim", "table", "key", "least"),
    [
        ("d1 <= 1.95", ONE, "A", 41),
        (f"{ENTROPY} <= 6.9", DISTRIBUTION, "q", 993),
    ],
)
def test_the_least_size_that_fails(claim, table, key, least):
    assert len(refuted(claim, table)[key]) == least


def test_two_players_grow_too():
    assert 200 < len(refuted("sum(x[j]^2 for j in rows) <= 200 * sum(y[k]^2 for k in cols)", ZERO_SUM)["y"]) <= 256


def test_the_first_round_that_fails():
    assert refuted("f <= 8", HARMONIC)["t"] == 1674
    assert refuted("radius <= first(radius) + 100 * eps", {**ZERO_SUM, "assume": "bounded"})["t"] == 101


def test_entropy_grows_past_a_bound_only_from_a_good_start():
    assert refuted("h <= first(h) + 1/2", {**ZERO_SUM, "assume": "eps <= 1/10"})["t"] > 50


def test_scales_past_the_range_of_floats():
    assert 10**500 <= refuted("a < 10^500", {"variables": ["a"], "assume": ["a > 0", "log(a) < 1160"]})["a"] < 10**504
    assert refuted("log(a) > -900", POSITIVE)["a"] < F(1, 10**390)


@pytest.mark.parametrize("assume", [["a > 0", "log(a) < 2000"], ["a > 10^400"]])
def test_a_bound_past_the_range_of_floats_is_met(assume):
    assert searched("a > 0", {"variables": ["a"], "assume": assume})[1].example.status == "satisfies"


@pytest.mark.parametrize(
    ("claim", "table", "gap"),
    [
        (f"{ENTROPY} <= 40", DISTRIBUTION, "32,768 actions"),
        ("sum(q[i]^2 for i in rows) >= 1e-6", DISTRIBUTION, "32,768 actions"),
        ("f <= 40", HARMONIC, "round 10,240"),
        ("log(a) < 9000", POSITIVE, "scale"),
        ("radius > 0", ZERO_SUM | {"assume": "t == 0"}, "unbounded"),
        ("converges(f)", {"sequences": ["f"], "variables": ["r"], "assume": "always(next(f) == r^2 * f)"}, "long run"),
    ],
)
def test_a_failure_out_of_reach_is_a_gap(claim, table, gap):
    found = searched(claim, table)[1]
    assert found.counterexample is None
    assert any(gap in text for text in found.gaps)


@pytest.mark.parametrize(
    ("claim", "table"),
    [("sum(q[i]^2 for i in rows) > 0", DISTRIBUTION), (f"{ENTROPY} <= log(n)", DISTRIBUTION), ("1 / a > 0", POSITIVE)],
)
def test_a_slack_that_only_tends_to_0_is_no_gap(claim, table):
    found = searched(claim, table)[1]
    assert (found.counterexample, found.gaps) == (None, ())
    assert found.greatest_size >= 1000 or table is POSITIVE


def test_a_true_claim_about_one_sequence_is_confirmed_round_after_round():
    (statement,) = statements(from_table({"claim": "f <= t", **HARMONIC}))
    found = search(statement, effort=0.25)
    assert (found.counterexample, found.gaps) == (None, ())
    assert found.confirmed >= SAMPLES and found.confirmed_round >= SAMPLES - 1


def test_regret_against_a_sequence_of_payoffs():
    """Following the leader is beaten by payoffs that alternate."""
    table = {
        "sequences": ["g", "lead", "got"],
        "assume": [
            "always(abs(g) <= 1)",
            "first(lead) == 0 and first(got) == 0",
            "always(next(lead) == lead + g and next(got) == got + g * (lead > 0))",
        ],
    }
    assert len(refuted("got >= min(lead, 0) - 2", table)["g"]) > 1


@pytest.mark.parametrize(
    ("claim", "table", "key"),
    [
        ("everywhere(x[1] >= y[1]) or everywhere(x[1] <= y[1])", ZERO_SUM, "points"),
        ("any(everywhere(x[j] < 9/10) for j in rows)", {**ONE, "sizes": [3, 3]}, "points"),
        ("c > 0 implies bounded", ONE, "gaussian"),
        ("E(x[1] < 1) >= 1/2", {**ONE, "rule": "euclidean"}, "density"),
    ],
)
def test_wider_families_of_witnesses(claim, table, key):
    assert key in refuted(claim, table)


def test_a_regulariser_beyond_the_built_in_ones():
    witness = refuted("w[a] <= 1000", {**ONE, "rule": "ftrl"})
    assert witness["regulariser"] not in ("entropy", "euclidean", "tsallis", "log-barrier")


def test_a_gap_leaves_the_claim_undecided():
    outcome = verify.check({"claim": f"{ENTROPY} <= 40", **DISTRIBUTION})
    assert outcome.verdict == "undecided" and "heading below 0" in outcome.reason


@pytest.mark.parametrize("claim", ["det > 1/100 + 5 * (m >= 30)", "det > 1/100 + t / 20"])
def test_the_end_of_the_budget_loses_no_failure_within_the_scope(claim):
    """Both are dear, so the work runs out: the first as a large game is seen to fail, the second before any trend."""
    outcome = verify.check({"game": "zero-sum", "rule": "omwu", "assume": "eps <= 1/10", "claim": claim})
    assert outcome.verdict == "refuted"


def test_a_size_counts_only_as_far_as_rows_and_columns_each_reached_it():
    sizes, plan = GreatestSizes(("n", "m")), SimpleNamespace(players=())
    reached = []
    for plan.n, plan.m in ((9, 32), (16, 6), (2, 2)):
        reached.append(sizes.with_sizes(plan))
    assert reached == [9, 16, 16]
