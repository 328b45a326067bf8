"""The search along orbits: late rounds, equations between irrationals, and orbits that come back."""

from fractions import Fraction

import numpy as np
import pytest

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.evaluation.cases import read_case
from verify.evaluation.exact import Exact
from verify.evaluation.floats import Floats, pair
from verify.evaluation.judging import evaluate, expression, judge
from verify.evidence.scope import Scope
from verify.methods.search.guide import Guide
from verify.methods.search.searching import search
from verify.verdicts.gathering import Options, examine

MOMENTUM = {
    "parameters": ["beta"],
    "assume": ["0 <= beta < 1"],
    "memory": ["v[a] = 0"],
    "update": ["v[a] = beta * v[a] + u[a]", "p[a] = p[a] + eps * v[a]"],
}
ADAPTIVE = {
    "memory": ["heat = 1 + sum(u[a]^2 for a in actions)"],
    "update": ["heat = heat + sum(u[a]^2 for a in actions)", "p[a] = p[a] + eps * u[a] / sqrt(heat + t)"],
}
CASE = {"A": [[1, 0, "1/4"], [-1, "1/2", 0]], "start": [["1/2", 0], [0, "1/3", "1/5"]], "eps": "1/10"}
PENNIES = {"A": [[1, -1], [-1, 1]], "eps": "1/2", "t": 0}
NORM = "sum(z[a]^2 for a in actions)"


def read(claim, rule="mwu", game="zero-sum", **table):
    return statements(from_table({"game": game, "rule": rule, "claim": claim, **table}))[0]


def case_for(rule, t):
    return {**CASE, "t": t} | ({"beta": "1/2"} if rule is MOMENTUM else {})


@pytest.mark.parametrize(
    "rule",
    [MOMENTUM, ADAPTIVE, "omwu", "mirror-prox", "alternating-gda", "ogda", "regret-matching", "euclidean", "tsallis"],
)
def test_long_orbits_in_floats_agree_with_exact_ones(rule):
    statement, case = read("next(p[a]) >= regret[a]", rule), case_for(rule, 20)
    given = read_case(statement, case)
    leaves = {name: pair(Exact().floats(values)) for name, values in given.leaves.items()}
    guide = Guide(statement, Floats(), given.n, given.m, given.t, leaves)
    assert guide.long_orbits
    for text in ("p[a]", "regret[a]", "total(t * x[j] * total(y[2]))"):
        exact = list(map(float, evaluate(statement, case, text)))
        assert guide.over(*expression(statement, text)).real[0] == pytest.approx(exact, abs=1e-8), text


def test_a_claim_that_first_fails_after_a_thousand_rounds_is_refuted():
    # Each round multiplies the squared norm by at most 1 + 4 eps^2, and 1.0004^1733 < 2.
    statement = read(f"{NORM} <= 2 * first({NORM})", "gda", assume=["eps <= 1/100"], sizes=[2, 2])
    assert search(statement, samples=20, effort=0.25).counterexample.witness["t"] > 1733


def test_a_euclidean_orbit_is_rational_and_crosses_the_edge_of_the_simplex():
    statement, case = read("next(x[j]) > 0", "euclidean"), {**PENNIES, "A": [[1, 1], [0, 0]], "start": [[0, 0], [0, 0]]}
    rows = [evaluate(statement, case | {"t": t}, "x[j]") for t in (1, 2, 3)]
    assert rows == [(Fraction(3, 4), Fraction(1, 4)), (1, 0), (1, 0)]
    # With an irrational move the same choice is enclosed: x[1] is (1 + sqrt(2) / 2) / 2.
    rule = {"regulariser": "euclidean", "update": ["p[a] = p[a] + eps * sqrt(2) * u[a]"]}
    found = evaluate(read("next(x[j]) > 0", rule), case | {"t": 1}, "x[1]")
    assert (4 * found.lower - 2) ** 2 < 2 < (4 * found.upper - 2) ** 2 and found.upper - found.lower < 1e-20


def test_the_precision_grows_with_the_round():
    # p doubles or more in width in each round, and yet stays at 1/3.
    rule = {"choice": "z[a] = p[a]", "update": ["p[a] = 3 * p[a] - 2 * p[a] * exp(p[a]) / exp(p[a])"]}
    case = {**PENNIES, "start": [["1/3"] * 2] * 2, "t": 800}
    assert judge(read("next(p[a]) > 1/2", rule), case).status == "violates"


def test_an_equation_is_counted_only_where_it_is_confirmed():
    statement = read("det == 1", "alternating-mwu")
    found = search(statement, samples=300, effort=0.1)
    assert found.confirmed >= 300 and found.only_rational
    point = {**PENNIES, "x": ["1/3", "2/3"], "y": ["1/4", "3/4"]}
    assert judge(statement, point).status == "unclear"
    assert search(read("det == 1", "mirror-prox"), samples=0).counterexample


@pytest.mark.parametrize(
    ("claim", "rule", "change", "status"),
    [
        ("limit(x[1]) > 1/2", "mwu", {}, "violates"),
        ("converges(x[j])", "omwu", {}, "satisfies"),
        ("converges(x[j])", "mwu", {"start": [[1, 0], [0, 0]]}, "unclear"),
        ("limit(x[1]) > 1/2", "mwu", {"A": [[1, 1], [1, 1]]}, "violates"),
        # The strategies rest, and p and the totals do not.
        ("converges(p[a])", "mwu", {"A": [[1, 1], [1, 1]]}, "unclear"),
        ("converges(total(x[j]))", "mwu", {}, "unclear"),
        ("converges(x[j])", {"update": ["p[a] = p[a] + (t > 99) * u[a]"]}, {"A": [[1, 1], [0, 0]]}, "unclear"),
        # In each round p stays, while the memory counts.
        (
            "converges(x[j])",
            {"memory": ["k = 0"], "update": ["k = k + 1", "p[a] = p[a] + (k > 99) * u[a]"]},
            {},
            "unclear",
        ),
        # A rotation by a sixth of a turn.
        ("converges(x[j])", "alternating-gda", {"start": [[1, 0], [0, 0]]}, "violates"),
        ("infinitely_often(x[1] == 1)", "alternating-gda", {"start": [[1, 0], [0, 0]]}, "satisfies"),
    ],
)
def test_the_long_run_is_known_only_for_an_orbit_that_comes_back(claim, rule, change, status):
    assert judge(read(claim, rule), {**PENNIES, "start": [[0, 0], [0, 0]], **change}).status == status


def test_resting_orbits_refute_and_are_no_fair_sample():
    assert search(read("limit(x[1]) == 1/n"), samples=0).counterexample
    assert search(read("x[j] <= 1", assume=["always(x_min >= 1/10)"]), samples=0).gaps


@pytest.mark.parametrize("rule", [MOMENTUM, ADAPTIVE, "ogda"])
def test_with_memory_the_jacobians_multiply_to_the_derivative_by_the_start(rule):
    statement, step = read("det > p[a]", rule), Fraction(1, 10**9)
    product = np.eye(5)
    for t in range(4):
        product = np.array(evaluate(statement, case_for(rule, t), "J[a,b]"), dtype=float) @ product
    start = np.array([Fraction(entry) for part in CASE["start"] for entry in part])

    def end(moved):
        found = evaluate(statement, case_for(rule, 4) | {"start": list(moved)}, "p[a]")
        return np.array([getattr(entry, "lower", entry) for entry in found])

    columns = [(end(start + step * unit) - end(start - step * unit)) / (2 * step) for unit in np.eye(5, dtype=object)]
    assert product == pytest.approx(np.array(columns, dtype=float).T, abs=1e-8)


def test_a_rule_without_a_value_is_named_with_the_point():
    rule = {"parameters": ["g"], "update": ["p[a] = p[a] + eps * u[a] / g"]}
    outcome = examine(read("next(x[j]) <= 1", rule, assume=["t >= 1"]), Options(samples=0, prove=False))
    assert outcome.verdict == "undecided" and outcome.undefined_at["g"] == 0
    assert outcome.reason.startswith("the rule's formula 1 / g is undefined at")


def test_regret_matching_always_has_a_value():
    assert len(read("next(x[j]) <= 1", "regret-matching").conclusions) == 1
    for denominator in ("p[a] + (p[a] == 0) - 1", "abs(p[a]) + (u[a] == 0)", "sum(mates[a,b] for b in rows)"):
        assert len(read("next(x[j]) <= 1", {"update": [f"p[a] = 1 / ({denominator})"]}).conclusions) > 1


def test_the_scope_names_the_orbits_and_the_parameters():
    scope = str(Scope.of(read("next(x[j]) <= 1", "discounted-mwu")))
    assert "rule discounted-mwu with any alpha that it allows, the orbit of every start" in scope


def test_free_vectors_may_all_be_large_in_a_given_game():
    claim = {"game": "zero-sum", "rule": "gda", "assume": ["x_min >= 2"], "claim": "x[j] >= 3"}
    assert verify.check(claim, game="matching-pennies").verdict == "refuted"


def test_one_population_is_run_on_with_enough_actions_to_turn_in_circles():
    """With two actions play settles, and the regret stays bounded."""
    claim = {
        "game": "one-population",
        "assume": ["first(p[j]) == 0", "eps <= 1"],
        "claim": "regret[j] <= log(n) / eps + 1",
    }
    (statement,) = statements(from_table(claim))
    assert len(search(statement, seed=0, samples=10).counterexample.witness["A"]) >= 3
