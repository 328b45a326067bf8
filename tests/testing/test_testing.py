"""verify.testing, as a user's test suite meets it."""

import subprocess
import sys
from fractions import Fraction as F

import pytest
from hypothesis import HealthCheck, find, given, settings
from hypothesis import strategies as st

from verify import Game, InputError, testing
from verify.games.game import KINDS
from verify.games.measures import gaps

SEEDED = settings(
    derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=[HealthCheck.too_slow]
)
SHAPES = st.lists(st.integers(2, 5), min_size=1, max_size=3)
TRUE = 'variables = ["a"]\nclaim = "a * (1 - a) <= 1/4"\n'
FALSE = 'variables = ["a"]\nclaim = "a * (1 - a) < 1/4"\n'
TESTED = 'variables = ["a"]\nassume = "0 < a < 1"\nclaim = "exp(a) > 1 + a + a^2/2 + a^3/6 + (a^12)^(1/3)/24"\n'


def simplest(strategy, condition=lambda value: True):
    return find(strategy, condition, settings=settings(SEEDED, max_examples=300))


@SEEDED
@given(st.sampled_from(KINDS), st.sampled_from(["general", "semidefinite", "trivial"]), st.data())
def test_games_keep_to_their_class_size_and_bound(kind, family, data):
    game = data.draw(testing.games(kind, family, sizes=(3, 5), payoff_bound="1/2"))
    assert game.is_a(kind) and game.a_max <= F(1, 2) and 3 <= min(game.shape) <= max(game.shape) <= 5
    assert all(type(entry) is F for row in game.A + game.B for entry in row)


@SEEDED
@given(testing.games("one-population", "sign-condition"), testing.games("one-population", "equality-class"))
def test_the_two_classes_of_section_4(signed, equal):
    assert min(gaps(signed.A)) >= 0 and set(gaps(equal.A)) == {0}


@SEEDED
@given(SHAPES, st.data())
def test_points_lie_in_their_regions(shape, data):
    delta = data.draw(testing.margins(shape))
    inside, outside = data.draw(testing.s1_points(shape, delta)), data.draw(testing.s2_points(shape, delta))
    for point in (inside, outside, data.draw(testing.points(shape))):
        assert list(map(len, point)) == shape and set(map(sum, point)) == {1}
    assert 0 <= min(map(min, outside)) < delta <= min(map(min, inside))


def test_values_shrink_to_small_rationals():
    assert simplest(testing.games("zero-sum")) == Game.zero_sum([[0, 0], [0, 0]])
    signed = simplest(testing.games("one-population", "sign-condition"), lambda game: max(gaps(game.A)) > 0)
    assert signed.shape == (2,) and {entry for row in signed.A for entry in row} <= {-1, 0, 1}
    assert simplest(testing.s1_points(3, "1/10")) == ((F(1, 3),) * 3,)
    assert simplest(testing.s2_points(3, "1/10")) == ((0, F(1, 2), F(1, 2)),)


def test_steps_reach_the_limit_of_the_theorem_and_stop_there():
    admissible = testing.steps("4.7", "figure-2", delta="1/10")
    assert simplest(admissible) == F(1, 144000)

    @SEEDED
    @given(admissible)
    def run(eps):
        assert 0 < eps <= F(1, 144000)

    run()
    assert testing.steps("4.7", [[0, 1], [1, 0]], delta="1/10").is_empty


def test_steps_leave_out_a_strict_limit():
    claim = {"game": "zero-sum", "assume": "eps < 1/2", "claim": "det >= 1"}
    assert simplest(testing.steps(claim, "matching-pennies")) == F(1, 4)


def test_a_counterexample_shrinks_to_one_for_a_pencil():
    case = simplest(testing.cases("4.9", largest=3), lambda case: case.value("d2 < delta^2 * c / 8"))
    assert len(case["A"]) == 3 and max(entry.denominator for row in case["A"] for entry in row) <= 100
    with pytest.raises(AssertionError, match=r"(?s)4.9 is false at this case: d2 >=.*witness\n  A = .*slack -"):
        testing.assert_satisfies("4.9", case)


@settings(SEEDED, max_examples=10)
@given(testing.cases("4.7-det", "figure-2", delta="1/10"))
def test_cases_keep_what_is_given(case):
    assert (case["A"], case["delta"]) == (Game.load("figure-2").A, F(1, 10)) and case["eps"] <= F(1, 144000)


def test_a_case_that_shows_nothing_does_not_pass():
    with pytest.raises(AssertionError, match="breaks a hypothesis: gap"):
        testing.assert_satisfies("4.9", {"A": [[1, 0], [0, 1]], "x": ["1/2", "1/2"], "delta": "1/2"})
    with pytest.raises(AssertionError, match="has no value"):
        testing.assert_satisfies({"variables": "a", "claim": "1 / a != 0"}, {"a": 0})
    with pytest.raises(AssertionError, match="could not be decided"):
        testing.assert_satisfies("log-product", {"a": 2, "b": 3})


def test_assert_holds():
    assert testing.assert_holds("4.6", require="proved").verdict == "proved"
    with pytest.raises(AssertionError, match=r"(?s)4.9 is refuted.*witness +A = "):
        testing.assert_holds("4.9")
    with pytest.raises(AssertionError, match="4.6-sharp is not-applicable"):
        testing.assert_holds("4.6-sharp", [[0, 1], [1, 0]])


def test_a_claim_about_the_long_run_has_cases():
    case = find(testing.cases("4.8"), lambda case: True, settings=settings(derandomize=True, database=None))
    assert testing.assert_satisfies("4.8", case).status == "satisfies"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: testing.games("zerosum"), "did you mean 'zero-sum'"),
        (lambda: testing.games(family="sign"), "no family 'sign'"),
        (lambda: testing.games(sizes=(3, 2)), "the greatest size"),
        (lambda: testing.s1_points(3, "1/2"), "above 1/3"),
        (lambda: testing.steps("4.7"), "both a claim and a game"),
        (lambda: testing.cases("ew-1-runs"), "results of an experiment"),
        (lambda: testing.cases("4.7", Game.load("matching-pennies")), "about one-population games"),
        (lambda: testing.cases({"variables": "a", "assume": "a^2 < 0", "claim": "a > 1"}), "no sample met"),
        (lambda: testing.assert_satisfies("c-bound", {"A": [[1, 0], [0, 1]]}), "say which with kind="),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def run_pytest(folder, files, *arguments):
    for name, text in files.items():
        (folder / name).write_text(text)
    command = [sys.executable, "-m", "pytest", "-rA", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def outcomes(run):
    words = (line.split() for line in run.stdout.splitlines() if line.startswith(("PASSED ", "FAILED ")))
    return {name.partition("::")[2]: outcome for outcome, name, *_ in words}


def test_claim_files_are_tests(tmp_path):
    files = {
        "true.claim.toml": TRUE,
        "tested.claim.toml": TESTED,
        "false.claim.toml": FALSE,
        "erratum.claim.toml": FALSE + 'expect = "refuted"',
        "mended.claim.toml": TRUE + 'expect = "refuted"',
        "typo.claim.toml": TRUE + 'asume = "a > 0"',
        "ruff.toml": "line-length = 120",
    }
    run = run_pytest(tmp_path, files)
    passed, failed = ("true", "tested", "erratum"), ("false", "mended", "typo")
    assert outcomes(run) == dict.fromkeys(passed, "PASSED") | dict.fromkeys(failed, "FAILED")
    assert "a = 1/2" in run.stdout and "did you mean 'assume'" in run.stdout and "Traceback" not in run.stdout


def test_least_verdict_and_own_patterns(tmp_path):
    settings = '[tool.pytest.ini_options]\nclaim_files = "*.toml"\nclaims_require = "tested"'
    files = {"pyproject.toml": settings, "a.toml": TRUE, "b.toml": TESTED, "c.toml": FALSE + 'expect = "refuted"'}
    run = run_pytest(tmp_path, files, "--claims-require", "proved")
    assert outcomes(run) == {"a": "PASSED", "b": "FAILED", "c": "PASSED"}
    assert "the claim is tested; proved is required" in run.stdout


def test_only_the_named_file_is_collected(tmp_path):
    assert outcomes(run_pytest(tmp_path, {"a.toml": TRUE, "b.toml": FALSE}, "a.toml")) == {"a": "PASSED"}


def test_other_projects_pay_for_no_imports(tmp_path):
    test = """import sys
def test_light():
    loaded = {name for name in sys.modules if name.split(".")[0] in ("verify", "numpy", "sympy", "flint", "z3")}
    assert loaded == {"verify", "verify.testing", "verify.testing.plugin"}"""
    assert outcomes(run_pytest(tmp_path, {"test_light.py": test, "settings.toml": FALSE})) == {"test_light": "PASSED"}
