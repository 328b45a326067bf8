"""Cases in which a witness, a given game or a given rule once seemed to say more than it does."""

from fractions import Fraction

import pytest
import sympy

import verify
from verify.claims.files import from_table, to_toml
from verify.claims.statement import statements
from verify.commands.max_step_of_claim import question
from verify.dynamics.rules import rule_from
from verify.evaluation.judging import judge
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.methods.bounds.problem import FtrlProblem
from verify.methods.search.isolation import as_implication
from verify.methods.sizes.given_values import given_values
from verify.methods.tactics.checking import LIBRARY

CONSTANT_SUM = verify.Game.bimatrix([[1, 0], [0, 1]], [[0, 1], [1, 0]])


def status(claim, witness):
    return judge(statements(from_table(claim))[0], witness).status


def test_phases_that_never_meet_may_share_a_limit():
    claim = {"sequences": ["f"], "assume": ["always(0 <= f <= 1)"], "claim": "converges(f / (t + 1))"}
    witness = {"f": [0, 1], "period": 2, "t": 0}
    assert status(claim, witness) != "violates"
    assert status({**claim, "claim": "converges(f)"}, witness) == "violates"


@pytest.mark.parametrize(
    "claim",
    [
        {"assume": ["always(mass >= 1/2)"], "claim": "infinitely_often(total(mass) >= 1)"},
        {"assume": ["a_max == 0", "E(x_min > 1/4) == 1", "x_min < 1"], "claim": "E(always(x_min > 1/4)) == 1"},
    ],
)
def test_a_true_claim_about_a_trapped_density_is_not_refuted(claim):
    assert verify.check({"game": "one-population", **claim}).verdict != "refuted"


@pytest.mark.parametrize(("theorem", "name"), [("4.7", "s"), ("4.9", "c")])
def test_a_given_rule_cannot_rename_a_theorems_quantity(theorem, name):
    rule = {"parameters": {name: 1}, "update": [f"p[a] = p[a] + {name} * eps * u[a]"]}
    with pytest.raises(verify.InputError, match="would mean something else"):
        verify.theorem(theorem, rule=rule)


@pytest.mark.parametrize(
    ("classes", "claim", "verdict"),
    [
        ("zero-sum", "A[j,k] + B[j,k] == 0", "not-applicable"),
        (["zero-sum", "bimatrix"], "A[j,k] + B[j,k] == 0", "refuted"),
        ("zero-sum", "d1 == 0", "proved"),
        ("zero-sum", "a_max <= 1", "not-applicable"),
        ("polymatrix-zero-sum", "sum(z[a] * u[a] for a in actions) == 0", "not-applicable"),
        ("polymatrix", "sum(z[a] * u[a] for a in actions) == 0", "refuted"),
    ],
)
def test_a_constant_sum_game_is_zero_sum_only_where_that_cannot_show(classes, claim, verdict):
    assert verify.check({"game": classes, "claim": claim}, game=CONSTANT_SUM).verdict == verdict


@pytest.mark.parametrize("text", ["exp(a) != 2 or a > 5", "a > 5 or exp(a) != 2", "not (exp(a) == 2 and a <= 5)"])
def test_an_equation_is_a_premise_however_it_is_spelt(text):
    assert to_text(as_implication(parse(text))).startswith("exp(a) == 2 implies")


def test_samples_that_miss_the_equation_do_not_test_a_claim():
    assert verify.check({"variables": ["a"], "claim": "exp(a) != 2 or a > 5"}).verdict == "undecided"


def test_only_ftrl_has_a_plain_form():
    with pytest.raises(verify.InputError, match="det_plain needs"):
        verify.check({"game": "zero-sum", "rule": "discounted-mwu", "claim": "det_plain == det"})


def test_a_given_flow_cannot_rename_a_quantity_of_flows():
    rule = {"parameters": {"divergence": 1}, "flow": ["rate(p[a]) = divergence * u[a]"]}
    with pytest.raises(verify.InputError, match="would mean something else"):
        verify.check({"game": "coordination", "rule": "replicator", "claim": "divergence == 1"}, rule=rule)


def test_a_claim_about_three_players_takes_another_rule():
    claim = {"game": "normal-form", "players": 3, "claim": "move[a] == eps * u[a]", "rule": "discounted-mwu"}
    assert verify.check(claim, rule="mwu").verdict == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        {"variables": "a", "assume": "log(a) <= 1", "claim": "a^3 > 0"},
        {"game": "one-population", "assume": "p[1] >= 0", "claim": "x[1] > 0"},
        {"game": "one-population", "assume": "next(x[1]) >= 0", "claim": "x[1] > 0"},
    ],
)
def test_a_dropped_hypothesis_takes_along_what_it_brought(claim):
    outcome = verify.check(claim, drop_each=True)
    assert outcome.verdict == "proved" and outcome.dropped[0].needed is True


def test_a_rule_that_merges_starts_may_put_all_the_mass_on_one_point():
    claim = {"game": "one-population", "rule": "euclidean", "assume": "mass >= 1/2", "claim": "t == 0"}
    statement = statements(from_table(claim))[0].given(verify.Game.one_population([[-1, 0], [0, -1]]))
    assert not given_values(statement.given(eps=Fraction(1), delta=Fraction(1, 2))).failed


def test_a_game_in_two_classes_is_read_in_both():
    """n counts the rows of a bimatrix game, and all the actions of a polymatrix game."""
    game = verify.Game.zero_sum([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])
    assert verify.check({"game": "polymatrix", "claim": "n >= 4"}, game).holds
    assert verify.check({"game": ["bimatrix", "polymatrix"], "claim": "n >= 4"}, game).verdict == "refuted"


@pytest.mark.parametrize(("name", "claim"), [("n", "n * x[1] >= 0"), ("a_max", "a_max <= 1")])
def test_a_name_that_is_printed_in_two_meanings_is_pointed_out(name, claim):
    outcome = verify.check({"game": "bimatrix", "variables": name, "claim": claim})
    assert outcome.verdict == "refuted" and f"The claim has its own {name}." in str(outcome)


def test_a_bound_reads_a_regulariser_whose_exponent_is_no_fraction():
    rule = "ftrl:exp(sqrt(2) * log(u))"
    at_centre = verify.expand(game="matching-pennies", rule=rule, at="1/2,1/2;1/2,1/2", eps="1/2").det
    found = verify.bound("matching-pennies", eps="1/2", delta="1/10", rule=rule, max=True, tol="1/100")
    assert found.lower - Fraction(1, 100) <= float(at_centre) <= found.upper


def test_the_region_of_a_largest_step_has_the_built_in_margin():
    claim = {"game": "one-population", "claim": "det >= 1", "define": {"delta": "1/3"}}
    found = verify.max_step([[0, -1, 0], [-1, 0, 0], [0, 0, 0]], claim=claim, delta="1/10", tol="1/100")
    assert found.lower <= Fraction(5, 2) <= found.upper


def test_a_value_of_the_game_counts_once_however_many_runs_share_it():
    claim = {"variables": ["weakly_stable"], "claim": "weakly_stable == 0"}
    assert verify.check(claim | {"experiment": {"procedure": "play", "runs": 1000}}).verdict == "refuted"
    one_game = {"procedure": "play", "runs": 1000, "game": "matching-pennies"}
    assert "only 1 " in verify.check(claim | {"experiment": one_game}).reason


@pytest.mark.parametrize(
    "move",
    ["eps * u[a] + sum(z[b] * log(1 + eps * U[a,b]) for b in actions if b != a)", "eps * (1 + (1 - eps)^size) * u[a]"],
)
def test_stability_does_not_end_where_the_rule_keeps_its_value(move):
    (point,) = verify.stability(
        verify.Game.one_population([[-1, 0], [0, -1]]), {"update": [f"p[a] = p[a] + {move}"]}
    ).points
    assert point.eps_max == "undecided"


def test_a_long_search_keeps_the_limits_of_its_scope():
    claim = {"game": "zero-sum", "rule": "alternating-mwu", "sizes": [2, 2], "claim": "det == 1"}
    claim["step"] = [{"show": "det == 1", "by": "prose"}]
    assert "only in the special cases" in verify.check(claim, samples=1000).scope


def test_a_rule_for_many_players_has_no_rows():
    rule = {"update": ["p[a] = p[a] + eps * u[a] + (size - n) * z[a]"]}
    with pytest.raises(verify.InputError, match="must range over actions"):
        verify.check({"game": "polymatrix", "rule": rule, "claim": "at_rest"})


def test_the_best_value_of_a_variable_that_is_called_like_a_key_of_witnesses():
    assert verify.check({"variables": ["period"], "claim": "period <= 1"}, best="period").best.proved == 1


@pytest.mark.parametrize(
    ("rule", "claim"),
    [
        ("optimistic-tsallis", "diff(v_before[a], p[b]) == diff(v[a], p[b])"),
        ("optimistic-log-barrier", "diff(sum(sqrt(w_before[j]) for j in rows), p[b]) == 0"),
    ],
)
def test_the_round_before_has_no_derivative_in_this_rounds_scores(rule, claim):
    with pytest.raises(verify.InputError, match="belongs to the round before"):
        verify.check({"game": "zero-sum", "rule": rule, "claim": claim})


def test_a_family_has_the_past_of_a_name_that_is_constant_under_entropy():
    assert verify.check({"game": "zero-sum", "rule": "optimistic-ftrl", "claim": "W_before[a] > 0"}).verdict == "proved"


def test_a_property_of_entropy_is_not_certified_for_every_regulariser():
    claim = {"game": "zero-sum", "rule": "surrogate-ftrl", "claim": "bounded_moves"}
    assert verify.check(claim, game="matching-pennies", samples=50).verdict not in ("proved", "certified")


def test_the_orbits_of_a_family_are_drawn_under_several_regularisers():
    claim = {"game": "zero-sum", "rule": "optimistic-ftrl", "claim": "x_before[j] > 0 implies x[j] > 0"}
    outcome = verify.check(claim)
    assert outcome.verdict == "refuted" and outcome.witness["regulariser"] != "entropy"


def test_stability_does_not_end_where_only_a_logarithm_of_the_weights_has_no_value():
    shares = "z[a] = p[a] / sum(mates[a,b] * p[b] for b in actions)"
    rule = {"choice": shares, "update": ["p[a] = p[a] * (1 + eps * u[a])^2"]}
    points = verify.stability(verify.Game.one_population([[0, 0], [-1, -1]]), rule).points
    assert points and all(point.eps_max != 1 for point in points)


def test_a_smooth_update_needs_no_steep_regulariser():
    claim = {"game": "zero-sum", "rule": "ftrl", "claim": "steep implies smooth"}
    assert verify.check(claim).verdict == "proved"
    assert verify.check(claim | {"claim": "smooth implies steep"}, samples=50).verdict not in ("proved", "certified")


def test_a_regulariser_from_sympy_must_be_a_formula_of_the_language():
    u = sympy.Symbol("u")
    with_a_kink = u * sympy.log(u) + sympy.Piecewise((0, 2 * u < 1), (u - sympy.S.Half, True))
    with pytest.raises(verify.InputError, match="outside the language"):
        verify.Rule.of(with_a_kink)


def test_the_margin_of_a_largest_step_is_no_value_of_a_claims_own_delta():
    claim = {"game": "coordination", "variables": ["delta"], "assume": ["0 < delta <= 1"], "claim": "det >= 1 - delta"}
    assert verify.max_step([[1, 0], [0, 1]], claim=claim, delta="1/10", tol="1/100").lower == 0


def test_a_memory_may_be_named_like_a_quantity_of_the_round_before():
    update = ["now[a] = u[a]", "p[a] = p[a] + eps * (now[a] + u_before[a])", "u_before[a] = now[a]"]
    claim = {"game": "zero-sum", "rule": {"memory": ["u_before[a] = u[a]"], "update": update}, "claim": "det <= 1"}
    assert verify.check(claim).verdict == "refuted"


def test_a_guard_in_the_memory_gives_no_value_to_an_earlier_line():
    update = ["s[a] = log(u[a])", "p[a] = p[a] + eps * u[a]", "k = sum(s[a] for a in actions if u[a] > 0)"]
    found = verify.stability(verify.Game.one_population([[-1, 0], [0, -1]]), {"memory": ["k = 0"], "update": update}, 1)
    assert not found.points and "has no value" in str(found)


@pytest.mark.parametrize(("right", "is_true"), [("f", True), ("before(f)", False)])
def test_the_round_before_the_next_is_this_one(right, is_true):
    claim = {"sequences": ["f"], "assume": ["always(f == t)"], "claim": "f >= 0"}
    (statement,) = statements(from_table(claim | {"step": [{"show": f"next(before(f)) == {right}"}]}))
    assert LIBRARY.proof(statement).steps[0].checked == is_true


def test_a_fixed_point_of_the_simplex_is_no_sequence():
    step = {"fact": "monotone-convergence", "where": {"f": "x[1]", "a": "0"}}
    with pytest.raises(verify.InputError, match="only if the claim follows an orbit"):
        verify.check({"game": "zero-sum", "claim": "x[j] >= 0", "step": [step]})


def test_a_field_without_a_game_is_a_sequence():
    assert verify.check({"fields": ["f"], "claim": "f^2 >= 0"}).verdict == "proved"
    assert verify.check({"fields": ["f"], "claim": "next(f) == f"}).verdict == "refuted"


@pytest.mark.parametrize(
    "own",
    [
        {"sequences": ["eps"], "assume": ["always(eps == 1 / (t + 1))"], "claim": "eps <= 1/2"},
        {"variables": ["eps[rows]"], "claim": "eps[i] <= 1"},
        {"sequences": ["f"], "define": {"eps": "1/2"}, "claim": "eps >= 1/2 + 0 * next(f)"},
    ],
)
def test_a_given_value_fixes_only_a_free_number(own):
    with pytest.raises(verify.InputError, match="has its own eps"):
        verify.check(own, eps="1/10")


def test_the_scope_has_the_value_of_a_parameter_that_the_claim_reads():
    claim = {"game": "zero-sum", "rule": "discounted-mwu", "claim": "alpha * a_max <= 1/2"}
    outcome = verify.check(claim, parameters={"alpha": "1/10"})
    assert outcome.verdict == "proved" and "alpha = 1/10" in outcome.scope
    assert verify.check(claim).verdict == "refuted"


def test_a_note_says_when_a_players_letter_ranges_over_both_players():
    claim = {"game": "bimatrix", "assume": ["B[j,k] == 0"]}
    both = verify.check(claim | {"claim": "u[k] == 0"})
    assert both.verdict == "refuted" and "all(... for k in cols)" in "".join(both.notes)
    one = verify.check(claim | {"claim": "all(u[k] == 0 for k in cols)"})
    assert one.verdict == "proved" and not one.notes


HALVING = {"game": "zero-sum", "rule": {"update": ["p[a] = p[a] / 2"]}}


@pytest.mark.parametrize(
    ("rule", "claim"),
    [(HALVING["rule"], "det == 1/16"), ({"flow": ["rate(p[a]) = -p[a]"]}, "divergence == -4")],
)
def test_a_value_that_depends_on_the_size_alone_is_not_read_at_the_least(rule, claim):
    entries = {"game": "zero-sum", "rule": rule, "sizes": [3, 3], "variables": ["K"], "assume": ["K^3 == 2"]}
    assert verify.check(entries | {"claim": claim}).verdict in ("undecided", "refuted")


def test_a_hypothesis_that_fails_at_the_least_size_may_hold_at_another():
    outcome = verify.check(HALVING | {"assume": ["det <= 1/32"], "claim": "eps <= 1/4"}, eps="1/2")
    assert outcome.verdict == "refuted" and "det" not in outcome.quantities


def test_stability_is_decided_at_the_given_step():
    omwu = {"game": "zero-sum", "rule": "omwu"}
    assert verify.check(omwu | {"claim": "stable"}, "matching-pennies", eps="1/10").verdict == "certified"
    vacuous = verify.check(omwu | {"assume": ["stable"], "claim": "not unstable"}, "matching-pennies", eps=1)
    assert vacuous.verdict == "not-applicable"


@pytest.mark.parametrize(("B", "kind"), [([[0, 1], [1, 0]], None), ([[-1, 0], [0, -1]], "bimatrix")])
def test_column_payoffs_replace_none_that_the_user_gave(B, kind):
    claim = {"game": "bimatrix", "column_payoffs": "A[j,k]", "claim": "B[j,k] == A[j,k]"}
    assert verify.check(claim, verify.Game.bimatrix([[1, 0], [0, 1]], B), kind=kind).verdict == "not-applicable"


def test_optimistic_rules_that_start_differently_have_different_names():
    update = ["now[a] = u[a]", "p[a] = p[a] + eps * (2 * now[a] - old[a])", "old[a] = now[a]"]
    starts = [{"memory": ["old[a] = u[a]"]}, {"memory": ["old[a] = 0"]}]
    starts.append(starts[0] | {"repeats_start": True})
    rules = [{"regulariser": "tsallis", "update": update, **start} for start in starts]
    scopes = {verify.check({"game": "zero-sum", "rule": rule, "claim": "next(x[j]) > 0"}).scope for rule in rules}
    assert len(scopes) == len(rules)


def test_the_payoff_bound_is_dropped_apart_from_a_hypothesis_of_the_same_text():
    claim = {"game": "zero-sum", "variables": ["a_max"], "assume": ["a_max <= 1"], "claim": "A[j,k] <= 1"}
    assert [each.needed for each in verify.check(claim, drop_each=True).dropped] == [False, True]


def test_rescaling_leaves_a_claims_own_eps_alone():
    claim = {"game": "zero-sum", "variables": ["eps"], "claim": "eps >= 1/2"}
    assert 2 * verify.check(claim, [[10, 0], [0, 1]], eps="1/2", rescale=True).quantities["eps"] == 1


def test_the_scope_names_a_rule_that_makes_a_quantity_constant():
    outcome = verify.check({"game": "zero-sum", "rule": "gda", "claim": "H[a,b] == (a == b)"})
    assert outcome.verdict == "proved" and "rule gda" in outcome.scope


def test_the_scope_names_a_rule_whose_choice_is_constant():
    outcome = verify.check({"game": "zero-sum", "rule": {"choice": "z[a] = 1/2"}, "claim": "R[a,b] == 0"})
    assert outcome.verdict == "proved" and "z[a] = 1/2" in outcome.scope


@pytest.mark.parametrize("choice", ["p[a] / (size - 4)", "p[a] + log(eps - 1)"])
def test_a_constant_slope_needs_a_choice_that_has_a_value(choice):
    claim = {"game": "zero-sum", "sizes": [2, 2], "rule": {"choice": f"z[a] = {choice}"}, "claim": "H[a,a] >= 0"}
    assert verify.check(claim).verdict == "undecided"


@pytest.mark.parametrize(
    "own",
    [
        {"variables": ["a_max"], "assume": ["a_max <= 1"]},
        {"rule": {"parameters": ["a_max"], "assume": ["a_max <= 1"], "update": ["p[a] = p[a] + a_max * u[a]"]}},
    ],
)
def test_the_conclusion_without_the_payoff_bound_keeps_a_hypothesis_of_the_same_text(own):
    outcome = verify.check({"game": "zero-sum", "claim": "a_max <= 1"} | own, [[10, 0], [0, 1]])
    assert outcome.anyway.verdict != "refuted"


def test_a_hypothesis_may_divide_by_a_derivative():
    outcome = verify.check({"game": "one-population", "assume": ["1 / diff(u[j], p[j]) > 0"], "claim": "n >= 2"})
    assert outcome.verdict == "proved" and "diff(u[j], p[j]) != 0" in str(outcome)


def test_what_a_further_class_assumes_is_said():
    claim = {"game": ["one-population", "bimatrix"], "assume": ["mass >= 0"], "claim": "delta * m <= 1"}
    outcome = verify.check(claim)
    listed = outcome.to_json()
    classes = {each["text"]: each["classes"] for each in listed["hypotheses"]}
    assert classes == {"mass >= 0": [], "a_max <= 1": [], "delta <= 1/n": [], "delta <= 1/m": ["bimatrix"]}
    assert "m >= 2" in listed["ranges"] and listed["range_classes"] == {"m >= 2": ["bimatrix"]}
    for shown in (str(outcome), outcome._repr_html_()):
        assert shown.count("for bimatrix games") == 2


@pytest.mark.parametrize(
    ("game", "kind"),
    [(["polymatrix", "one-population"], "zero-sum"), ("bimatrix", "polymatrix"), ("zero-sum", "bimatrix")],
)
def test_a_class_that_shares_games_with_the_claims_is_not_called_outside_it(game, kind):
    with pytest.raises(verify.InputError, match="cannot be narrowed"):
        verify.check({"game": game, "claim": "z[a] >= 0"}, kind=kind)


def test_a_hypothesis_that_also_stands_is_called_neither_needed_nor_idle():
    claim = {"game": "one-population", "sizes": [3, 4], "assume": ["3 <= n <= 4"], "claim": "n >= 3"}
    outcome = verify.check(claim, drop_each=True)
    assert [each.text for each in outcome.dropped] == ["a_max <= 1"] and "was not dropped" in str(outcome)


def test_two_hypotheses_that_agree_in_one_class_are_dropped_apart():
    every, rows = (f"all(u[a] >= 0 for a in {actions})" for actions in ("actions", "rows"))
    claim = {"game": ["bimatrix", "one-population"], "assume": [every, rows], "claim": every}
    assert [each.needed for each in verify.check(claim, drop_each=True).dropped] == [True, False, False]


def test_a_constant_that_is_sought_may_be_called_game():
    assert verify.check({"variables": ["a", "game"], "claim": "a * (1 - a) <= game"}, find="game").verdict == "proved"


def test_a_stated_payoff_bound_stays_when_another_spelling_of_it_is_dropped():
    claim = {"game": "one-population", "assume": ["a_max<=1", "a_max <= 1"], "claim": "a_max <= 1"}
    assert [each.needed for each in verify.check(claim, drop_each=True).dropped] == [False, False]


OWN_BOUND = {"game": "zero-sum", "variables": ["a_max"], "context": ["a_max <= 1"], "claim": "a_max <= 1"}
RULES_BOUND = {"parameters": ["a_max"], "assume": ["a_max <= 1"], "update": ["p[a] = p[a] + a_max * u[a]"]}


def test_what_a_rule_assumes_is_not_dropped_as_the_payoff_bound():
    outcome = verify.check({"game": "zero-sum", "rule": RULES_BOUND, "claim": "A[j,k] <= 1"}, drop_each=True)
    assert [(each.text, each.needed) for each in outcome.dropped] == [("a_max <= 1, for the built-in a_max", True)]


def test_a_contradiction_blames_one_of_two_hypotheses_of_one_text():
    outcome = verify.check(OWN_BOUND | {"assume": ["a_max >= 2"]})
    assert [(each.origin, each.holds) for each in outcome.hypotheses if each.text == "a_max <= 1"] == [
        ("context", False),
        ("standing", True),
    ]


def test_a_printed_claim_keeps_a_hypothesis_that_only_reads_like_the_payoff_bound():
    assert 'assume = ["a_max <= 1"]' in to_toml(from_table(OWN_BOUND))


def test_the_largest_step_keeps_a_hypothesis_that_reads_like_one_that_fails():
    claim = from_table(OWN_BOUND | {"claim": "eps * a_max <= 1"})
    problem = FtrlProblem.of(verify.Game.zero_sum([[10, 0], [0, 1]]), rule_from("mwu"), Fraction(0))
    statement, _ = question(claim, problem, None)
    assert [each.origin for each in statement.hypotheses] == ["context"]


@pytest.mark.parametrize(
    ("about", "kind"),
    [
        ({"game": "zero-sum"}, "coordination"),
        ({"game": "polymatrix"}, "one-population"),
        ({"game": "normal-form", "players": 3}, "bimatrix"),
    ],
)
def test_a_class_that_shares_no_game_with_the_claims_is_outside_it(about, kind):
    assert verify.check(about | {"claim": "z[a] >= 0"}, kind=kind).verdict == "not-applicable"


#: True of two players, where n counts the rows, and false of a polymatrix game, where it counts all actions.
TWO_READINGS = {"game": ["bimatrix", "polymatrix"], "claim": "size > n"}


def test_the_scope_names_a_reading_that_the_named_class_leaves_out():
    outcome = verify.check(TWO_READINGS, kind="zero-sum")
    assert outcome.verdict == "proved" and "not checked as it reads for polymatrix games" in outcome.scope
    assert "not checked" not in verify.check(TWO_READINGS | {"game": ["bimatrix", "zero-sum"]}, kind="bimatrix").scope


def test_what_is_said_beyond_the_payoff_bound_holds_in_each_reading():
    outcome = verify.check(TWO_READINGS, verify.Game.bimatrix([[10, 0], [0, 1]], [[1, 2], [3, 5]]))
    assert (outcome.verdict, outcome.rescaled.verdict, outcome.anyway.verdict) == (
        "not-applicable",
        "refuted",
        "refuted",
    )


def test_a_game_must_lie_in_a_named_class_of_many_players():
    with pytest.raises(verify.InputError, match="is not polymatrix-zero-sum"):
        verify.check(TWO_READINGS, verify.Game.coordination([[1, 0], [0, 1]]), kind="polymatrix-zero-sum")


def test_all_readings_have_the_scale_that_the_scope_gives():
    constant_sum = verify.Game.bimatrix([[2, 0], [0, 2]], [[8, 10], [10, 8]])
    outcome = verify.check({"game": ["zero-sum", "polymatrix"], "claim": "z[a] >= 0"}, constant_sum, rescale=True)
    assert [part.scale for part in outcome.parts] == [10, 10] and "the payoffs divided by 10" in outcome.scope


def test_a_mean_is_not_assumed_finite_where_its_value_is_claimed():
    outcome = verify.check({"game": "one-population", "claim": "has_value(E(exp(p[1]^4)))"})
    assert outcome.verdict == "undecided" and not any("integrable" in status.text for status in outcome.hypotheses)


@pytest.mark.parametrize("name", ["v_plain", "v_before", "u_before"])
def test_the_name_of_a_memory_may_end_as_a_built_in_one_does(name):
    update = [f"{name}[a] = {name}[a] / 2 + u[a]", f"p[a] = p[a] + eps * {name}[a]"]
    claim = {"game": "one-population", "rule": {"memory": [f"{name}[a] = 0"], "update": update}}
    assert verify.check(claim | {"claim": f"next({name}[a]) == {name}[a] / 2 + u[a]"}).verdict == "proved"
    assert verify.check(claim | {"claim": f"t <= 100 or abs({name}[a]) <= 1.9"}).verdict == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        ["t > 0 implies E(1/t) > 0", "t >= 1"],
        ["t == 0 or E(1/t) > 0", "t >= 1"],
        "t <= 1 implies total(E(1/(1 - t))) == 0",
        "next(E(1/t)) < 0",
        "first(E(1/(1 - t))) == 2",
        "exp(b) > 1 and E(log(exp(b) - 1)) <= b",
        "all(E(1/(i != j)) >= 2 for i in rows for j in rows if i != j)",
    ],
)
def test_assuming_a_mean_finite_hides_no_counterexample(claim):
    assert verify.check({"game": "one-population", "variables": ["b"], "claim": claim}).verdict == "refuted"


@pytest.mark.parametrize(
    ("assumed", "claim"),
    [
        ([], ["E(p[1]) <= abs(E(p[1]))", "integrable(1 * p[1])"]),
        (["bounded"], "integrable(1 / (p[1]^2))"),
        ([], "E(p[1]^2) >= 0 and bounded"),
        ([], "E(1 / (t - 1)^2) > 0"),
    ],
)
def test_what_no_box_can_show_of_a_mean_is_left_undecided(assumed, claim):
    assert verify.check({"game": "one-population", "assume": assumed, "claim": claim}).verdict == "undecided"


@pytest.mark.parametrize(
    ("assumed", "claim"),
    [
        (["integrable(p[1])"], "bounded"),
        (["bounded implies b > 0"], ["b > 0", "E(p[1]^2) >= 0"]),
        (["integrable(p[1]) implies b > 0"], "b > 0"),
    ],
)
def test_a_hypothesis_that_boxes_meet_in_one_way_only_leaves_a_gap(assumed, claim):
    table = {"game": "one-population", "variables": ["b"], "assume": assumed, "claim": claim}
    assert verify.check(table).verdict == "undecided"


def test_a_mean_with_no_value_is_not_said_to_be_finite():
    outcome = verify.check({"game": "one-population", "assume": ["E(1/s) > 0"], "claim": "s >= 0"}, [[0, 0], [0, 0]])
    assert [status.holds for status in outcome.hypotheses if "integrable" in status.text] == [None]
