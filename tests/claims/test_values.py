"""Names and rules that have no value somewhere: no proof may take that value for granted."""

import numpy as np
import pytest

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.errors import InputError
from verify.evaluation.judging import evaluate
from verify.kernel import theorems
from verify.kernel.arithmetic import Plan
from verify.kernel.normal import Normaliser
from verify.kernel.signature import NUMBER, Refused, signature_of
from verify.language.tree import ZERO, Expr, Index, bind, node
from verify.methods.tactics.checking import check_proof

KINK = {"update": ["p[a] = p[a] + eps * sqrt(p[a]^2)"]}
POLE = {"update": ["p[a] = p[a] + eps / z[a]"]}


def read(claim, game="one-population", **keys):
    return statements(from_table({"game": game, "claim": claim, **keys}))[0]


def is_proved(statement):
    return check_proof(statement, statement.claim.steps).complete


def assumed(statement):
    return [sentence.text for sentence in statement.hypotheses]


def optimism(memory, **keys):
    update = ["now[a] = u[a]", f"p[a] = p[a] + eps * (2 * now[a] - {memory}[a])", f"{memory}[a] = now[a]"]
    return {"memory": [f"{memory}[a] = u[a]"], "update": update, **keys}


def test_an_action_is_not_told_apart_from_a_row():
    normal = Normaliser(signature_of(read("1 == 0", "zero-sum").setting))
    differ = node("not", Expr("same", indices=(Index("a", "actions"), Index("j", "rows"))))
    with pytest.raises(Refused, match="a row or a column"):
        theorems.arithmetic(normal, differ, (), Plan())


def test_an_extreme_has_one_condition():
    i, j = Index("i", "rows"), Index("j", "rows")
    over_nothing = bind("min", [i, j], ZERO, Expr("before", indices=(i, j)), Expr("before", indices=(j, i)))
    with pytest.raises(Refused, match="too many conditions"):
        signature_of(read("1 == 0").setting).check(over_nothing, NUMBER)


def test_a_choice_that_reads_the_step_has_no_coefficients():
    rule = {"choice": "z[a] = eps * p[a]", "update": ["p[a] = p[a] + eps * u[a]"]}
    with pytest.raises(InputError, match="d1 needs"):
        read("d1 == eps * sum(A[j,j] for j in rows)", rule=rule)


def test_memory_keeps_its_name_after_the_same_update_under_another():
    assert is_proved(read("first(old[a]) == first(u[a])", "zero-sum", rule=optimism("old")))
    assert verify.check({"game": "zero-sum", "rule": optimism("w"), "claim": "w[a] >= 0"}).verdict == "refuted"


def test_memory_that_claims_cannot_read_takes_no_built_in_name():
    with pytest.raises(InputError, match="must be called old"):
        read("w[a] >= 0", "zero-sum", rule=optimism("w", repeats_start=True))


def test_everywhere_is_refused_for_a_rule_with_a_pole():
    with pytest.raises(InputError, match="a value at every point"):
        read("everywhere(x[j] == 0 implies move[j] * x[j] == 0)", rule=POLE, assume=["x[j] > 0"])


def test_a_rule_needs_a_value_in_every_round_that_is_read():
    rule = {"update": ["p[a] = p[a] + eps / t"]}
    assert is_proved(read("move[a] * t == eps", rule=rule, assume=["t >= 1"]))
    assert not is_proved(read("first(move[a]) < first(move[a]) + 1", rule=rule, assume=["t >= 1"]))


@pytest.mark.parametrize("name", ["d1", "det", "X[a,a]", "diff(move[a], p[a])"])
def test_a_derivative_has_no_value_at_the_zero_of_a_root(name):
    try:
        assert not is_proved(read(f"{name} + 1 > {name}", rule=KINK))
    except InputError as error:
        assert "no derivative" in str(error)


def test_only_a_bounded_support_has_a_radius():
    assert not is_proved(read("radius + 1 > radius"))
    assert is_proved(read("radius + 1 > radius", assume=["bounded"]))


@pytest.mark.parametrize("template", ["{}", "always({})"])
def test_a_mean_is_not_assumed_finite_where_that_is_claimed(template):
    statement = read([template.format("integrable(p[a])"), template.format("E(p[a]) == E(p[a])")])
    assert not any("integrable" in text for text in assumed(statement))
    assert not is_proved(statement)


@pytest.mark.parametrize(("rule", "name"), [("mwu", "p[1]"), ("omwu", "p[1]"), ("discounted-mwu", "move[1]")])
def test_a_claim_that_reads_p_says_that_it_is_about_the_interior(rule, name):
    assert "x_min > 0" in assumed(read(f"{name} < {name} + 1", rule=rule))


def test_p_reaches_the_boundary_under_a_flat_regulariser():
    assert "x_min > 0" not in assumed(read("p[1] < p[1] + 1", rule="euclidean"))


def test_a_rule_with_a_partial_choice_can_be_claimed_about():
    rule = {"choice": "z[a] = p[a]", "update": ["p[a] = p[a] + eps / p[a]"]}
    assert is_proved(read("move[a] * p[a] == eps", rule=rule, assume=["p[a] > 0"]))


def test_a_rate_has_no_value_where_a_strategy_may_leave_its_face():
    rule = {"regulariser": "euclidean", "flow": ["rate(p[a]) = u[a]"]}
    assert not is_proved(read("rate(x[1]) == 0", rule=rule, assume=["x[1] == 0"]))


def test_kl_is_not_assumed_to_have_a_value_where_that_is_claimed():
    assert "z_star[a] > 0 implies z[a] > 0" in assumed(read("kl >= 0", "zero-sum"))
    assert not is_proved(read("has_value(kl)", "zero-sum"))
    assert not is_proved(read("V", "zero-sum", define={"V": "has_value(kl)"}))


def test_a_rule_cannot_take_the_payoffs_of_three_players_as_a_fixed_matrix():
    row = "sum(U[a,b] * is_row[b] for b in actions)"
    rule = {"update": [f"g[a] = {row}", "p[a] = p[a] + eps * u[a]", f"p[a] = p[a] + {row} - g[a]"]}
    with pytest.raises(InputError, match="takes U as fixed"):
        read("move[a] == move[a]", "normal-form", players=3, rule=rule)


def test_a_memory_called_m_is_never_read_as_the_size():
    rule = {"memory": ["m = 0", "g = m"], "update": ["p[a] = p[a] + eps * u[a]"]}
    with pytest.raises(InputError, match="m is read before it is set"):
        read("first(g) > first(m)", "zero-sum", rule=rule)


@pytest.mark.parametrize("h", ["(27*u^3 - 1)/(3*u - 1)", "u^2 + (1 - u)^(5/2)", "u^2 + (u^2 - 1/4)/(2*u - 1)"])
def test_a_regulariser_has_no_pole_that_could_be_cancelled(h):
    with pytest.raises(InputError, match="no denominator"):
        read("w[1] >= 0", rule=f"ftrl:{h}")


@pytest.mark.parametrize(
    "rule", ["mwu", "tsallis", "log-barrier", "euclidean", "surrogate-ftrl:u^(3/2)", "ftrl:u * log(u) + 1/(u - 2)^2"]
)
def test_built_in_names_and_their_derivatives_have_a_value_on_the_boundary(rule):
    """No method looks for a pole inside a name."""
    statement = read("0 == 0", rule=rule)
    case = {"A": [[0, 1, -1], [1, 0, "1/2"], [-1, 1, 0]], "x": [0, "1/4", "3/4"], "eps": "1/3"}
    for name in ("v[a]", "W[a]", "w[a]", "w_slope[a]", "H[a,b]", "G[a,b]", "drift[a]", "Q[a,b]", "move[a]", "J[a,b]"):
        for formula in (name, f"diff({name}, p[1])", f"diff(diff({name}, p[1]), p[2])"):
            assert None not in np.ravel(evaluate(statement, case, formula)), formula


@pytest.mark.parametrize(("rule", "claim"), [("mwu", "diff(G[1,1], p[1]) == 5"), ("ftrl:u^(3/2)", "Q[1,1] >= 5")])
def test_a_root_of_a_probability_hides_no_pole(rule, claim):
    table = {"game": "one-population", "rule": rule, "sizes": [2, 2], "assume": "x[1] == 0", "claim": claim}
    assert verify.check(table).verdict == "refuted"
