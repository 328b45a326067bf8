"""at_rest, stable, unstable and regular in claims, and witnesses that start on a cycle."""

import math
import random
from fractions import Fraction
from itertools import chain

import numpy as np
import pytest
from flint import fmpq_mpoly_ctx

import verify
from verify.certificates.witnesses import witness_certificate
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.dynamics.local.rest import Rest
from verify.evaluation import at_equilibrium
from verify.evaluation.judging import evaluate, judge
from verify.methods.search.searching import search
from verify.methods.second_opinion.comparing import second_opinion
from verify.methods.sizes.small_sizes import small_sizes
from verify.methods.sizes.spectra import hurwitz_conditions

MOMENTUM = {"memory": ["v[a] = 0"], "update": ["v[a] = v[a] / 3 + u[a]", "p[a] = p[a] + eps * v[a]"]}
DISCOUNTED = {"update": ["p[a] = 3/4 * p[a] + eps * u[a]"]}
HALVES = ["1/2", "1/2"]
PENNIES = {"A": [[1, -1], [-1, 1]], "x_star": HALVES, "y_star": HALVES}
NAMES = ("at_rest", "stable", "unstable")


def statement(claim, rule, game="zero-sum", assume=(), **more):
    return statements(from_table({"game": game, "rule": rule, "assume": list(assume), "claim": claim, **more}))[0]


@pytest.mark.parametrize(
    ("rule", "case", "truths"),
    [
        ("omwu", PENNIES | {"eps": "577/1000"}, (True, True, False)),
        ("omwu", PENNIES | {"eps": "578/1000"}, (True, False, True)),
        ("mirror-prox", PENNIES | {"eps": 1}, (True, False, False)),
        ("replicator", PENNIES, (True, False, False)),
        ("omwu", PENNIES | {"A": [[0, 0], [0, 0]]}, (True, False, False)),
        ("mwu", {"A": [[0, 1], [-1, 0]], "x_star": [1, 0], "y_star": [1, 0]}, (True, True, False)),
        ("mwu", {"A": [[0, 1], [0, 0]], "x_star": [1, 0], "y_star": [1, 0]}, (True, False, False)),
        ("tsallis", {"A": [[0, 1], [-1, 0]], "x_star": [1, 0], "y_star": [1, 0]}, (True, False, False)),
        ("euclidean", {"A": [[0, 1], [0, 0]], "x_star": [1, 0], "y_star": [1, 0]}, (True, None, None)),
        (DISCOUNTED, PENNIES, (True, True, False)),
        (DISCOUNTED, {"A": [[1, 0], [0, "1/2"]], "x_star": ["1/3", "2/3"], "y_star": ["1/3", "2/3"]}, (False,) * 3),
        (DISCOUNTED, {"A": [[0, 1], [-1, 0]], "x_star": [1, 0], "y_star": [1, 0]}, (None,) * 3),
        ({"update": ["p[a] = p[a] + eps * abs(u[a])"]}, PENNIES, (True, None, None)),
    ],
)
def test_the_names_at_known_points(rule, case, truths):
    about = statement("stable", rule)
    assert tuple(evaluate(about, {"eps": "1/10"} | case, name) for name in NAMES) == truths


@pytest.mark.parametrize("rule", ["omwu", "mirror-prox", "linear-mwu", "replicator", MOMENTUM])
def test_claims_agree_with_the_command_and_with_mpmath(rule):
    rng, about = random.Random(1), statement("stable or unstable", rule, "bimatrix")
    for _ in range(2):
        A, B = ([[Fraction(rng.randint(-4, 4), 4) for _ in range(3)] for _ in range(2)] for _ in range(2))
        for point in verify.stability(verify.Game.bimatrix(A, B), rule, "1/2").points:
            case = {"A": A, "B": B, "eps": "1/2", "x_star": point.at[0], "y_star": point.at[1]}
            case |= {"x": point.at[0], "y": point.at[1]}  # where linear-mwu is to have a value
            truths = [evaluate(about, case, name) for name in NAMES]
            assert truths == [True, point.verdict == "stable", point.verdict == "unstable"]
        assert second_opinion(about, [judge(about, case)]).names[:2] == ("stable", "unstable")


def test_mpmath_notices_a_wrong_jacobian(monkeypatch):
    right = at_equilibrium.at_rest
    monkeypatch.setattr(at_equilibrium, "at_rest", lambda *given: Rest._make(0 * part for part in right(*given)))
    about = statement("stable", "mwu")
    assert second_opinion(about, [judge(about, PENNIES | {"eps": "1/10"})]).discrepancy.name == "stable"


def test_hurwitz_conditions_agree_with_the_roots():
    rng, ring, seen = np.random.default_rng(0), fmpq_mpoly_ctx.get(("v", 1)), set()
    for _ in range(400):
        degree = int(rng.integers(1, 8))
        coefficients = [math.comb(degree, k) * int(rng.integers(2, 9)) for k in range(degree + 1)]
        if abs(abscissa := np.roots(coefficients[::-1]).real.max()) > 1e-6:
            conditions = hurwitz_conditions(list(map(ring.constant, coefficients)))
            assert all(condition(0) > 0 for condition in conditions) == (abscissa < 0)
            seen.add((len(coefficients), abscissa < 0))
    assert {(5, True), (5, False), (6, True), (7, True), (7, False)} <= seen


@pytest.mark.parametrize(
    ("rule", "assume", "claim", "holds"),
    [
        ("omwu", ["z_star[a] > 0", "c > 0", "eps < 1/2"], "stable", True),
        ("omwu", ["z_star[a] > 0", "eps < 1/2"], "stable", False),
        ("omwu", ["regular", "eps < 0.5774"], "stable", False),
        ("mirror-prox", ["eps <= 1"], "not unstable", True),
        ("mirror-prox", ["regular", "eps <= 1"], "stable", False),
        ("mwu", ["z_star[a] > 0"], "not unstable", False),
        ("replicator", ["z_star[a] > 0"], "at_rest and not stable and not unstable", True),
        (MOMENTUM, ["z_star[a] > 0", "regular"], "unstable", True),
        (DISCOUNTED, ["z_star[a] == 1/2", "eps < 1/2"], "stable", True),
    ],
)
def test_the_exact_decision_at_2x2(rule, assume, claim, holds):
    found = small_sizes(statement(claim, rule, assume=assume, sizes=[2, 2]))
    assert found.complete if holds else found.judgement.status == "violates"


@pytest.mark.parametrize("claim", ["stable", "not stable"])
def test_nothing_is_certified_where_the_rule_has_no_state(claim):
    assert not small_sizes(statement(claim, DISCOUNTED, assume=["x_star[1] == 0"], sizes=[2, 2])).certified


def test_a_given_game_is_decided_at_each_equilibrium():
    game = verify.Game.bimatrix([[1, 0], [0, 1]], [[1, 0], [0, 1]])
    assert small_sizes(statement("stable or unstable", "omwu", "bimatrix", ["eps < 1/2"]).given(game)).complete
    broken = small_sizes(statement("stable", "mwu", "bimatrix").given(game)).judgement
    assert set(chain(broken.witness["x_star"], broken.witness["y_star"])) == {Fraction(1, 2)}


CYCLE = {"A": [[-1, 1], [1, -1]], "eps": 3, "start": ["-2.57567890992", 0], "t": 0, "cycle": 2}


@pytest.mark.parametrize(
    ("claim", "assume", "changes", "status"),
    [
        ("converges(x[j])", [], {}, "violates"),
        ("infinitely_often(x_min > 1/10)", [], {}, "violates"),
        ("infinitely_often(x[1] > 1/2)", [], {}, "satisfies"),
        ("converges(x[j])", ["always(x[1] < 1/2)"], {}, "outside"),
        ("converges(x[j])", ["first(p[1]) == -2.57567890992"], {}, "outside"),
        ("converges(p[j])", [], {}, "unclear"),
        ("converges(x[j])", [], {"cycle": 4}, "unclear"),
        ("converges(x[j])", [], {"cycle": 1}, "unclear"),
        ("converges(x[j])", [], {"start": ["-2.57", 0]}, "unclear"),
        ("converges(x[j])", [], {"eps": 1}, "unclear"),
        ("limit(x[1]) > 0.6", [], {"start": [0, 0], "cycle": 1}, "violates"),
    ],
)
def test_the_judge_proves_a_cycle_anew(claim, assume, changes, status):
    assert judge(statement(claim, "mwu", "one-population", assume), CYCLE | changes).status == status


def test_a_stored_cycle_refutes_and_says_what_it_is():
    table = {"game": "one-population", "claim": "converges(x[j])", "witness": CYCLE}
    outcome = verify.check(table)
    assert outcome.verdict == "refuted" and "known only by an enclosure" in outcome.reason
    with pytest.raises(verify.InputError, match="enclosure"):
        witness_certificate(outcome.statement, outcome.judgement)


def test_the_search_finds_a_cycle():
    found = search(statement("converges(x[j])", "mwu", "one-population", ["A[i,j] == A[j,i]"]), effort=0.25)
    assert found.counterexample.cycle == 2


def test_with_memory_a_witness_starts_at_a_fixed_point_alone():
    at_rest = {"A": [[-1, 0], [0, "-1/2"]], "eps": 1, "start": ["-0.69314718056", 0], "t": 0, "cycle": 1}
    assert judge(statement("limit(x[1]) > 1/2", "omwu", "one-population"), at_rest).status == "violates"
    assert judge(statement("limit(x[1]) > 1/2", MOMENTUM, "one-population"), at_rest).status == "unclear"
    with pytest.raises(verify.InputError, match="cycle"):
        judge(statement("converges(x[1])", "omwu", "one-population"), CYCLE)
