"""A claim assumes what it prints, and nothing else."""

from fractions import Fraction

import pytest

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.evaluation.judging import evaluate


def read(**table):
    return statements(from_table(table))[0]


@pytest.mark.parametrize(
    ("text", "a", "b", "value"),
    [
        ("a^b", -2, 3, -8),
        ("a^b", -2, -2, Fraction(1, 4)),
        ("a^b", 0, 0, 1),
        ("a^b", 0, "1/3", 0),
        ("a^b", "8/27", "2/3", Fraction(4, 9)),
        ("a^b", -8, "1/3", None),
        ("a^b", 0, -1, None),
        ("a^101 + 0 * b", -1, 0, -1),
        ("10^400 * a + b", 1, 1, 10**400 + 1),
        ("whole(a) and not whole(b)", -3, "1/2", True),
    ],
)
def test_an_integer_exponent_is_repeated_multiplication(text, a, b, value):
    assert evaluate(read(variables=["a", "b"], claim="a == b"), {"a": a, "b": b}, text) == value


def test_a_logarithm_takes_a_base():
    value = evaluate(read(variables=["a"], claim="a == a"), {"a": 32}, "log(a, 2)")
    assert value.lower <= 5 <= value.upper and value.upper - value.lower < 1e-15


@pytest.mark.parametrize(
    "table",
    [
        {"game": "zero-sum", "assume": ["y[k]^m <= 1"], "claim": "y[k] > 0"},
        {"variables": ["q"], "assume": ["q^t <= 1"], "claim": "q >= 0"},
        {"variables": ["q", "k"], "assume": ["k == 2", "q^k == 1"], "claim": "q > 0"},
        {"variables": ["lam"], "claim": "lam <= 1"},
        {"variables": ["delta"], "claim": "delta > 0"},
        {"variables": ["eps"], "claim": "eps^3 >= 0"},
        {"variables": ["n"], "claim": "n^2 >= 4"},
        {"game": "one-population", "variables": ["m"], "claim": "m >= x_min"},
    ],
)
def test_no_power_and_no_declared_name_brings_a_bound(table):
    assert verify.check(table).verdict == "refuted"


@pytest.mark.parametrize(
    "table",
    [
        {"variables": ["eps"], "claim": "det >= 1 + 0 * eps"},
        {"sequences": ["eps"], "claim": "always(mass <= 1)"},
        {"define": {"eps": "1 / (t + 1)"}, "claim": "dh >= 0"},
        {"variables": ["delta"], "claim": "mass >= delta"},
        {"variables": ["n"], "claim": "size >= n"},
        {"variables": ["eps"], "small_step": True, "claim": "eps <= 1"},
    ],
)
def test_a_name_that_the_dynamics_use_has_one_meaning(table):
    with pytest.raises(verify.InputError, match="cannot be declared or defined"):
        read(game="zero-sum", **table)


def test_a_value_on_the_command_line_goes_to_the_declared_name():
    table = {"variables": ["lam"], "claim": "lam^2 <= 1/4"}
    assert verify.check(table, lam="1/2").verdict == "proved"
    assert verify.check(table, lam="3/4").verdict == "refuted"


@pytest.mark.parametrize(
    ("assume", "claim", "listed"),
    [
        (["log(a) <= 1"], "a > 0", ["a > 0"]),
        (["a > 0", "log(a) <= 1 / a"], "a < 3", []),
        (["ratio >= 1"], "a != 0", ["gap != 0"]),
        (
            ["limit(E(x[j])) == 0"],
            "a == a",
            ["all(always(integrable(x[j])) for j in rows)", "all(converges(E(x[j])) for j in rows)"],
        ),
        ([], "E(p[b]) == E(p[b])", ["all(integrable(p[b]) for b in actions)"]),
        ([], "always(E(d2) >= 0)", ["always(integrable(d2))"]),
        ([], "E(d2 > 0) <= 1", []),
    ],
)
def test_what_is_taken_to_have_a_value_is_listed(assume, claim, listed):
    define = {"gap": "a - 1", "ratio": "a / gap"}
    statement = read(game="zero-sum", payoff_bound="none", variables=["a"], define=define, assume=assume, claim=claim)
    assert [sentence.text for sentence in statement.hypotheses[len(assume) :]] == listed


def test_a_dropped_hypothesis_takes_its_conditions_along():
    statement = read(variables=["a"], assume=["log(a) <= 1"], claim="a > 0")
    assert statement.without(statement.hypotheses[0]).hypotheses == ()


def test_the_ranges_are_those_of_the_names_in_use():
    assert read(claim="lam^2 <= lam").ranges == ("0 <= lam <= 1",)
    assert read(variables=["lam"], claim="lam^2 <= lam").ranges == ()
    assert read(game="one-population", claim="dh >= 0").ranges == ("n >= 2", "eps > 0", "finite_entropy")


def test_the_round_that_repeats_the_start_has_no_move():
    statement = read(game="zero-sum", rule="omwu", claim="move[a] == 0")
    case = {"A": [[1, 0], [0, 0]], "start": [[0, 0], [0, 0]], "eps": 1}
    assert evaluate(statement, {**case, "t": 0}, "move[a]") == (0, 0, 0, 0)
    assert evaluate(statement, {**case, "t": 1}, "move[a]") == (Fraction(1, 2), 0, Fraction(-1, 2), 0)


@pytest.mark.parametrize(
    ("text", "rule", "is_blind"),
    [
        ("det + d2 + nash_gap + c + A[1,1] >= x_min", "omwu-surrogate", True),
        ("diff(diff(u[a], p[b]), p[e]) <= X_past[a,b] + det_before", "omwu", True),
        ("regret[a] <= K", "euclidean", True),
        ("a_max <= 1", "mwu", False),
        ("B[j,k] <= 1", "mwu", False),
        ("u_before[a] <= 1", "omwu", False),
        ("diff(u[a]^2, p[b]) <= 1", "mwu", False),
        ("next(p[a]) <= 1", "mwu", False),
        ("value_star[a] <= 1", "mwu", False),
        ("det >= 1", "linear-mwu", False),
    ],
)
def test_a_constant_sum_game_is_zero_sum_only_to_a_claim_that_cannot_see_the_constant(text, rule, is_blind):
    statement = read(game="zero-sum", rule=rule, variables=["K"], claim=text)
    assert statement.speaks_of(verify.Game.bimatrix([[1, 0], [0, 1]], [[0, 1], [1, 0]])) == is_blind
