"""The search finds what it should with no hint, and finds nothing where there is nothing."""

import subprocess
import sys
from dataclasses import replace
from fractions import Fraction as F

import pytest

from verify.claims.catalogue import builtin_claim, paths
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.games.game import Game
from verify.games.measures import distance, gaps
from verify.games.random_games import families, random_game
from verify.methods.search import SAMPLES, judge, search
from verify.results import plain


def statement(claim, **table):
    return statements(from_table({"claim": claim, **table}))[0]


ONE, ZERO_SUM = {"game": "one-population"}, {"game": "zero-sum"}
S1 = "x_min >= delta"
PRODUCT = ["abs(a) <= 4", "abs(b) <= 4", "abs(a1 - a) <= 4 * beta", "abs(b1 - b) <= 4 * beta", "0 <= beta <= 2"]
NUMBERS = {"variables": ["a", "b", "a1", "b1", "beta"]}
#: Each is true, and sharp, when {} is 1.
SHARP = [
    ("d1 >= {} * 2 * delta^2 * s", {**ONE, "assume": ["gap_min >= 0", S1]}),
    ("d2 >= {} * delta^2 * c^2", {**ZERO_SUM, "assume": S1}),
    ("d2 >= {} * 3/4 * delta^2 * c^2", {**ONE, "assume": ["gap[i,j] == 0", S1]}),
    ("det >= 1 + {} * delta^2 * c^2 * eps^2", {**ZERO_SUM, "assume": [S1, "eps <= 1e-12"]}),
    ("dh >= lam * log(1 + {} * delta^2 * c^2 * eps^2)", ZERO_SUM),
    ("dh >= lam * log(1 + {} * 3/4 * delta^2 * c^2 * eps^2)", {**ONE, "assume": "gap[i,j] == 0"}),
    ("dh >= {} * 2 * lam * delta^2 * s * eps * (1 - eps * s)", {**ONE, "assume": ["gap_min >= 0", "eps * s <= 1"]}),
    ("a1 * b1 >= a * b - 64 * beta / {}", {**NUMBERS, "assume": PRODUCT}),
    ("a1 * b1 >= a * b - 32 * beta / {}", {**NUMBERS, "assume": [*PRODUCT, "abs(a1) <= 4", "abs(b1) <= 4"]}),
]


def refuted(about, **options):
    """The witness, once it has passed through JSON and the judge."""
    found = search(about, **options).counterexample
    assert found is not None
    assert judge(about, plain(found.witness)).status == "violates"
    return found.witness


@pytest.mark.parametrize(("claim", "table"), SHARP)
def test_a_sharp_constant_stands_and_a_billionth_more_falls(claim, table):
    found = search(statement(claim.format(1), **table), samples=0)
    assert (found.counterexample, found.undefined, found.example.status) == (None, None, "satisfies")
    refuted(statement(claim.format("(1 + 1e-9)"), **table))


@pytest.mark.parametrize("name", [name for name in paths() if builtin_claim(name).expect == "refuted"])
def test_each_false_claim_of_the_catalogue_falls_without_its_witness(name):
    claim = replace(builtin_claim(name), witness={})
    if claim.experiment:
        assert search(statements(claim)[0]).unsupported
    else:
        assert any(search(about).counterexample for about in statements(claim))


def test_the_witness_for_lemma_4_9_is_small_and_interior():
    witness = refuted(statements(builtin_claim("4.9"))[0])
    assert len(witness["A"]) == 3
    assert min(witness["x"]) >= witness["delta"] > 0
    assert max(entry.denominator for row in (*witness["A"], witness["x"]) for entry in row) <= 100


def test_a_true_claim_gets_enough_samples_and_its_equality_case():
    about = statement("d2 >= 3/4 * delta^2 * c^2", **ONE, assume=["gap[i,j] == 0", S1])
    reports = []
    found = search(about, progress=lambda label, done, whole: reports.append(done / whole))
    assert found.counterexample is None
    assert found.greatest_size >= 200
    assert found.confirmed >= SAMPLES
    assert found.least_slack == 0 < found.tightest.values["d2"]
    assert reports == sorted(reports)
    assert reports[-1] == 1


@pytest.mark.parametrize(
    ("claim", "table"),
    [
        ("d1 >= 0", {**ONE, "assume": ["gap_min >= 0", "c == 1/7", "eps == delta^2 * c / 3", "x_min == delta"]}),
        ("a > 0", {"variables": ["a", "b"], "assume": ["a * b + a == 3", "1e6 < b < 1e6 + 1e-3"]}),
        ("S[i,i] >= 0", {"variables": ["S[rows,rows]"], "assume": ["S[i,j] + S[j,i] == 0", "n >= 5"]}),
        ("c == 0", {**ZERO_SUM, "variables": ["a[rows]", "b[cols]"], "assume": "A[j,k] == a[j] + b[k]"}),
    ],
)
def test_narrow_hypotheses_are_met(claim, table):
    found = search(statement(claim, **table), samples=100, effort=0.15)
    assert found.counterexample is None
    assert found.confirmed >= 100


@pytest.mark.parametrize("assume", [["a > 1", "a < 1"], ["eps <= 0"], ["lam > 1"]])
def test_contradictory_hypotheses_confirm_nothing(assume):
    found = search(statement("a * eps * lam > 9", variables=["a"], assume=assume), samples=0)
    assert (found.confirmed, found.example, found.counterexample) == (0, None, None)


def test_samples_are_counted_once():
    assert search(statement("a^2 == 4", variables=["a"], assume="a == 2"), effort=0.1).confirmed == 1
    assert search(statement("log(2) < 1"), effort=0.1).confirmed == 1


def test_an_undefined_conclusion_is_reported():
    found = search(statement("d1 / s >= 0", **ONE, assume="gap_min >= 0"), samples=0)
    assert found.counterexample is None
    assert found.undefined.values["s"] == 0


def test_a_narrow_dip_is_found_by_descent():
    witness = refuted(statement("(a - 0.31416)^2 + (b + 2.7183)^2 + 1 >= 1 + 1e-7", variables=["a", "b"]))
    assert abs(witness["a"] - F("0.31416")) < F(1, 1000)


def test_a_claim_that_fails_only_for_large_games():
    witness = refuted(statement("x_min * sum(A[j,k]^2 for j in rows for k in cols) <= 40", **ONE), effort=0.5)
    assert len(witness["A"]) > 40


def test_the_given_game_and_parameters_are_held():
    game = Game.zero_sum([[1, 0, "1/2"], [0, 1, "1/3"]])
    witness = refuted(statement("d2 >= 4 * delta^2", **ZERO_SUM, assume=S1).given(game, delta=F(1, 7)))
    assert (witness["A"], witness["delta"]) == (game.A, F(1, 7))


def test_every_regulariser_and_a_users_own():
    assert refuted(statement("d2 >= delta^2 * c^2", **ZERO_SUM, rule="ftrl", assume=S1))["regulariser"] != "entropy"
    assert "density" in refuted(statement("dh <= 0", **ZERO_SUM, rule="ftrl:u*log(u) + u^2"))


def test_real_omwu_fails_in_its_first_update_alone():
    table = {"game": "coordination", "rule": "omwu"}
    assert refuted(statement("det >= 1 - eps^3 * 200", **table, assume=["n + m <= 5", "eps <= 1/10"]))["t"] == 1
    found = search(
        statement("det >= 1 - eps^3 * 200", **table, assume=["n + m <= 5", "eps <= 1/10", "t >= 2"]), samples=0
    )
    assert (found.counterexample, found.example.status) == (None, "satisfies")


def test_one_point_refutes_everywhere_and_injective():
    assert "x" in refuted(statement("everywhere(det >= 1)", game="coordination"))
    assert "x" in refuted(statement("injective", **ONE, assume="gap_min >= 0"))


@pytest.mark.parametrize(
    ("claim", "table"),
    [
        ("E(f) > 0", {**ZERO_SUM, "fields": ["f"]}),
        ("a > 0", {"variables": ["a"], "assume": "log(exp(a)) == a > 0"}),
        ("A[i,j] * A[k,l] * A[e,f] < 9", {**ONE, "sizes": [500, 600]}),
    ],
)
def test_what_cannot_be_evaluated_says_so(claim, table):
    found = search(statement(claim, **table), samples=0)
    assert found.unsupported
    assert (found.confirmed, found.counterexample) == (0, None)


def test_a_seed_gives_one_answer_in_every_process_without_heavy_libraries():
    code = """import sys
from verify.claims.catalogue import builtin_claim
from verify.claims.statement import statements
from verify.methods.search import search
found = search(statements(builtin_claim("4.7"))[0], seed=3, samples=0)
print(found.confirmed, found.tightest.witness, {"numba", "scipy"} & sys.modules.keys())"""
    first, second = (subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2))
    assert first == second
    assert first.strip().endswith("set()")


IN_FAMILY = {
    "trivial": lambda A: distance(A).c == 0,
    "equality-class": lambda A: not any(gaps(A)),
    "skew": lambda A: all(A[j][k] == -A[k][j] for j in range(len(A)) for k in range(len(A))),
    "sign-condition": lambda A: min(gaps(A)) >= 0,
    "symmetric-sign-condition": lambda A: min(gaps(A)) >= 0,
    "semidefinite": lambda A: min(gaps(A)) >= 0,
    "reversed-sign-condition": lambda A: max(gaps(A)) <= 0,
    "zero-margins": lambda A: not any(map(sum, (*A, *zip(*A, strict=True)))),
}


@pytest.mark.parametrize("family", families(2, True))
def test_random_games_lie_in_their_family(family):
    games = [random_game("one-population", n, family=family, seed=n, scale="1e-9") for n in (2, 3, 4, 5, 6, 7, 12)]
    assert all(IN_FAMILY.get(family, len)(game.A) for game in games)
    assert {game.a_max for game in games} - {0} == {F(1, 10**9)}
    assert games[-1] == random_game("one-population", 12, family=family, seed=12, scale="1e-9")
