"""What is said of a given game is true of that game, in its own units."""

from fractions import Fraction

import pytest

import verify
from verify.reporting.answers import applicability, verdict_box
from verify.results.blocks import Math

LARGE = [[10, 0], [0, 1]]
CONSTANT_SUM = verify.Game.bimatrix([[1, 0], [0, 1]], [[99, 100], [100, 99]])


def check(game, options=None, **claim):
    return verify.check({"game": "zero-sum"} | claim, game, **options or {})


def answer(outcome):
    parts = applicability(outcome)
    return "".join(part.latex if isinstance(part, Math) else getattr(part, "text", part) for part in parts)


def test_a_variable_called_eps_is_not_said_to_be_multiplied():
    outcome = check(LARGE, {"eps": "1/10", "rescale": True}, variables=["eps"], claim="eps * A[1,1] <= 1/2")
    assert outcome.scope.startswith("rescaled: the payoffs divided by 10; ")
    assert "step" not in outcome.scope and "as given" not in outcome.scope


@pytest.mark.parametrize("name", ["scale", "eps_max", "eps_rescaled"])
def test_a_definition_keeps_its_value_after_rescaling(name):
    claim = {"assume": ["eps <= 2"], "claim": f"{name} == 3", "define": {name: "3 * a_max"}}
    outcome = check(LARGE, {"eps": "1/10", "rescale": True}, **claim)
    assert (outcome.quantities[name], outcome.quantities["eps"], outcome.scale) == (3, Fraction(1, 10), 10)
    assert ("eps_max" in outcome.scope) == (name != "eps_max")


@pytest.mark.parametrize(
    ("assumed", "steps"),
    [
        ("eps <= A[1,1]/10", r"for every step with \varepsilon \le \frac{1}{100}."),
        ("eps * A[1,1] * A[1,1] >= 1", r"for every step with 10\, \varepsilon \ge 1."),
        ("eps <= max(A[j,1] for j in rows)", r"for every step with \varepsilon \le \frac{1}{10}."),
        ("eps * A[j,k] <= 1", "wherever (H1) holds for the rescaled game and step."),
    ],
)
def test_a_limit_on_the_step_is_for_the_game_as_given(assumed, steps):
    assert answer(check(LARGE, assume=[assumed], claim="eps > 0")).endswith(f"after rescaling, {steps}")


@pytest.mark.parametrize(
    "assumed", ["abs(move[a]) <= 1/100", "always(abs(move[a]) <= 1/100)", "c > 5 implies eps <= 1/(c - 2)"]
)
def test_every_step_is_not_promised_past_a_hypothesis_that_depends_on_it(assumed):
    outcome = check("matching-pennies", assume=[assumed], claim="eps > 0")
    assert answer(outcome) == "It applies to this game, wherever (H1) holds."


def test_every_step_is_promised_if_no_hypothesis_depends_on_it():
    assert answer(check("matching-pennies", assume=["x_min >= delta"], claim="eps > 0")).endswith(", for every step.")


@pytest.mark.parametrize("claim", ["A[1,1] <= 1", "det <= 1"])
def test_no_value_of_a_constant_sum_game_is_that_of_the_zero_sum_one(claim):
    outcome = check(CONSTANT_SUM, claim=claim, define={"b": "B[1,1]", "corner": "A[1,1]"})
    assert outcome.quantities["corner"] == 1
    assert not {"b", "B", "a_max"} & {*outcome.quantities, *outcome.values}
    assert [status.note for status in outcome.hypotheses] == ["in the zero-sum game (A, -A)"]


def test_the_page_of_a_constant_sum_game_says_whose_values_it_shows(tmp_path):
    (tmp_path / "corner.toml").write_text('game = "zero-sum"\nclaim = "A[1,1] <= 1/2"')
    verify.report(tmp_path / "corner.toml", CONSTANT_SUM, format="markdown", out=tmp_path)
    assert any("It is a constant-sum game" in page.read_text() for page in tmp_path.glob("*.md"))


@pytest.mark.parametrize(
    ("assumed", "ending"),
    [
        (["eps <= K"], r"\varepsilon \le K."),
        (["eps <= K", "K <= 1/10"], r"\varepsilon \le K, wherever (H2) holds."),
        (["eps <= K <= 1/10"], r"\varepsilon \le K, wherever (H1) holds."),
        (["eps <= lam", "lam <= K"], r"\varepsilon \le \lambda, wherever (H2) holds."),
    ],
)
def test_a_parameter_that_a_hypothesis_limits_is_not_shown_as_free(assumed, ending):
    assert answer(check("matching-pennies", variables=["K"], assume=assumed, claim="eps > 0")).endswith(ending)


def test_no_other_step_is_suggested_where_none_would_do():
    outcome = check("matching-pennies", {"eps": "3/4"}, assume=["eps <= 1/2", "eps >= 1"], claim="det >= 1")
    assert "at this step" not in answer(outcome)


def test_what_is_false_after_rescaling_is_not_called_false_for_the_given_game():
    outcome = check([[4, -4], [-4, 4]], assume=["x_min >= 1/2"], claim="d2 >= 3")
    assert answer(outcome) == "The rescaled game meets the hypotheses, and the claim is false for it."
    assert "it is certified" in str(verdict_box(outcome))


@pytest.mark.parametrize("assumed", ["eps >= 1/10", "det >= 2"])
def test_a_hypothesis_that_only_large_steps_meet_does_not_hold_for_small_ones(assumed):
    outcome = check("matching-pennies", small_step=True, assume=[assumed], claim="det >= 1")
    assert answer(outcome) == "Whether it applies to this game was not decided: that rests on (H1)."


@pytest.mark.parametrize(
    ("assumed", "cited"),
    [(["eps <= K * x_min", "K <= 1/10"], "(H1) and (H2)"), (["eps <= K", "K <= L", "L <= 1/10"], "(H2) and (H3)")],
)
def test_each_hypothesis_behind_a_limit_on_the_step_is_cited(assumed, cited):
    outcome = check("matching-pennies", variables=["K", "L"], assume=assumed, claim="eps > 0")
    assert answer(outcome).endswith(f"wherever {cited} hold.")


@pytest.mark.parametrize(
    ("assumed", "greatest"),
    [
        (["eps <= 1/2", "1 - 8*eps + 8*eps^2 >= 0"], None),
        (["eps <= 1/10", "1 - 8*eps + 8*eps^2 >= 0"], Fraction(1, 10)),
        (["eps <= 1", "eps <= x_min"], None),
        (["eps <= 1/4", "eps <= x_min"], Fraction(1, 4)),
        (["eps <= 1/4", "eps <= x_min", "x_min <= 1/8"], None),
        (["eps <= 1", "eps * (t + 10) <= 1"], None),
        (["eps <= 1", "eps >= 1/2"], 1),
        (["eps <= 1/4", "delta >= 2/5", "x_min >= delta + eps"], None),
        (["(eps - 1)^2 * (eps - 1/2) < 0"], None),
        (["(eps - 1) * (eps - 2) * (eps - 3) < 0"], 3),
        (["eps <= -1"], 0),
    ],
)
def test_the_greatest_step_is_given_only_if_all_the_hypotheses_allow_it(assumed, greatest):
    assert check("matching-pennies", assume=assumed, claim="eps > 0").quantities.get("eps_max") == greatest


def test_without_a_game_too_a_hypothesis_is_not_said_to_hold_for_small_steps():
    outcome = check(None, small_step=True, assume=["eps >= 1/2"], claim="det >= 1")
    assert [status.holds for status in outcome.hypotheses if status.text == "eps >= 1/2"] == [None]
