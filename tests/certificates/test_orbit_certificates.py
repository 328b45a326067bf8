"""The checker replays a rule's lines from the start, and agrees with the evaluator."""

import copy
from fractions import Fraction

import numpy as np
import pytest

import verify
from verify import InputError, checker
from verify.certificates.witnesses import witness_certificate
from verify.claims.classes import class_names
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.claims.vocabulary import Setting, builtin
from verify.evaluation.judging import VIOLATES, evaluate, judge

MOMENTUM = {
    "parameters": ["beta"],
    "assume": ["0 <= beta < 1"],
    "memory": ["v[a] = 0", "count = 1"],
    "update": [
        "v[a] = beta * v[a] + u[a]",
        "count = count + sum(x[j] * B[j,k]^2 * y[k] for j in rows for k in cols)",
        "p[a] = p[a] + eps * v[a] / sqrt(count + t)",
    ],
}
RULES = ["mwu", "omwu", "omwu-surrogate", "mirror-prox", "alternating-gda", "ogda", "regret-matching", MOMENTUM]
REGULARISED = ["tsallis:1/3", "optimistic-log-barrier", "surrogate-tsallis", "ftrl:u * log(u) + u^2", "ftrl:u^3"]
CASES = {
    "one-population": {"A": [[1, "1/3"], [-1, "1/2"]], "start": ["1/2", 0]},
    "bimatrix": {
        "A": [[1, 0, "1/4"], [-1, "1/2", 0]],
        "B": [[0, 1, "-1/2"], ["1/3", -1, 1]],
        "start": [["1/2", 0], [0, "1/3", "-1/5"]],
    },
}
QUANTITY = "next(y[2]) + 7 * x_min + sum(z[a] * (2 * first(u[a]) + 3 * regret[a]) + move[a] * p[a] for a in actions)"

#: One step of MWU from the centre gives the first row the probability 1 / (1 + exp(-1/2)), which is above 3/5.
SIMPLE = {
    "format": 1,
    "kind": "orbit",
    "claim": "next(x[1]) <= 3 / 5",
    "assume": ["first(p[1]) == 0"],
    "define": {},
    "game": {"kind": "zero-sum", "A": [["1", "1"], ["0", "0"]], "B": [["-1", "-1"], ["0", "0"]]},
    "rule": {"choice": "softmax", "memory": [], "update": ["p[a] = p[a] + eps * u[a]"], "repeats_start": False},
    "values": {"eps": "1/2", "t": "0"},
    "start": ["0", "0", "0", "0"],
    "equilibrium": None,
}


def read(claim, rule, game):
    players = {"players": 3} if game == "normal-form" else {}
    return statements(from_table({"game": game, "rule": rule, "claim": claim, **players}))[0]


def changed(**changes):
    certificate = copy.deepcopy(SIMPLE)
    for key, value in changes.items():
        (certificate["rule"] if key in certificate["rule"] else certificate)[key] = value
    return certificate


def pinned(quantity, rule, game, case):
    """The certificate of a claim that fails only where the quantity has the evaluator's value, to twelve digits."""
    value = Fraction(f"{float(evaluate(read(f'{quantity} > 0', rule, game), case, quantity)):.14f}")
    statement = read(f"abs({quantity} - ({value})) > 1e-12", rule, game)
    judgement = judge(statement, case)
    assert judgement.status == VIOLATES
    certificate = witness_certificate(statement, judgement)
    assert certificate["kind"] == "orbit" and checker.check(certificate).startswith("This is false")
    return certificate


def assert_invalid(certificate, cause="not shown to be False", **changes):
    with pytest.raises(checker.Invalid, match=cause):
        checker.check(certificate | changes)


@pytest.mark.parametrize("game", CASES)
@pytest.mark.parametrize("rule", RULES)
def test_the_checker_and_the_evaluator_agree_to_twelve_digits(rule, game):
    case = CASES[game] | {"eps": "1/3", "t": 4} | ({"beta": "1/2"} if rule is MOMENTUM else {})
    certificate = pinned(QUANTITY, rule, game, case)
    assert_invalid(certificate, values=certificate["values"] | {"t": "5"})


@pytest.mark.parametrize("rule", ["omwu", "mirror-prox", "extragradient", MOMENTUM, *REGULARISED])
def test_the_jacobian_along_an_orbit(rule):
    case = CASES["one-population"] | {"eps": "1/3", "t": 2} | ({"beta": "1/2"} if rule is MOMENTUM else {})
    certificate = pinned("det + 5 * J[1,2] - first(det) + next(x[1])", rule, "one-population", case)
    assert_invalid(certificate, values=certificate["values"] | {"t": "1"})


def test_an_orbit_may_reach_the_edge_of_the_simplex():
    case = CASES["bimatrix"] | {"eps": 2, "t": 3}
    assert evaluate(read("next(x_min) > 0", "euclidean", "bimatrix"), case, "x_min") == 0
    pinned(QUANTITY + " + det", "euclidean", "bimatrix", case)


@pytest.mark.parametrize(
    "quantity", ["expected(next(x[1] * y[2]))", "sum(total(played[a]) * u_played[a] for a in actions)"]
)
def test_a_play_follows_its_draws(quantity):
    case = {"A": [[1, 0], [0, "1/2"]], "B": [[0, 1], [-1, 0]], "eps": 1, "start": "0,0;1,0", "t": 3}
    certificate = pinned(quantity, "exponential-weights", "bimatrix", case | {"draws": [[1, 2], [2, 2]]})
    assert_invalid(certificate, draws=[[1, 1], [2, 2]])
    assert_invalid(certificate, "no action of its player", draws=[[3, 1]])
    for claim in ("always(x[1] < 0)", "diff(x[1], p[1]) < 0"):
        assert_invalid(certificate, "always|diff", claim=claim)


def test_a_tampered_regulariser_is_invalid():
    certificate = pinned("next(x[1])", "tsallis", "one-population", CASES["one-population"] | {"eps": 1, "t": 2})
    assert "where h''(x) = 1 x^(-3/2)" in checker.check(certificate)
    for terms, cause in (([["1", "-2"]], "to be False"), ([["1", "-3/2"], ["-1", "0"]], "positive"), ([], "positive")):
        assert_invalid(certificate, cause, rule=certificate["rule"] | {"choice": {"curvature": terms}})


AT_A_POINT = {"A": CASES["bimatrix"]["A"], "B": CASES["bimatrix"]["B"], "x": ["1/3", "2/3"], "y": ["1/2", "1/3", "1/6"]}
SCHEDULE = {"update": ["p[a] = p[a] / 2 + eps * u[a] / sqrt(t + 1)"]}


@pytest.mark.parametrize(
    ("rule", "quantity", "more"),
    [
        ("mirror-prox", "det + c", {}),
        ("tsallis", "det + d2", {}),
        ("alternating-mwu", "sum(J[k,j] * y[k] for j in rows for k in cols) + nash_gap", {"x": [0, 1]}),
        (SCHEDULE, "det", {"t": 7}),
    ],
)
def test_a_point_under_any_rule(rule, quantity, more):
    certificate = pinned(quantity, rule, "bimatrix", AT_A_POINT | {"eps": "1/2"} | more)
    assert_invalid(certificate, at=[["1/2", "1/2"], certificate["at"][1]])
    assert_invalid(certificate, "not a mixed strategy", at=[["1/2", "2/3"], certificate["at"][1]])


def test_a_late_start_reads_no_other_round():
    late = changed(since=3, values={"eps": "1/2", "t": "3"}, assume=[], claim="move[1] < 1 / t")
    assert "p = [0, 0, 0, 0] in round 3" in checker.check(late)
    for claim in ("first(t) > 0", "total(1) < 0", "before(t) < 0", "next(x[1]) <= 3 / 5", "always(x[1] < 0)"):
        assert_invalid(late, "outside the checker's language", claim=claim)
    assert_invalid(late, "before the start", values={"eps": "1/2", "t": "2"})
    assert_invalid(late, "starts in round 0", rule=late["rule"] | {"memory": ["g = 1"]})


@pytest.mark.parametrize(
    "rule", [{"flow": ["rate(p[a]) = u[a] - p[a] / 3"]}, {"flow": ["rate(p[a]) = u[a]^2"], "regulariser": "tsallis"}]
)
def test_the_rates_of_a_flow(rule):
    quantity = "rate(log(x[1]) * y[2]^2 / sqrt(3 + x[2])) + divergence + rate(rate(x[1]))"
    quantity += " + rate(sum(exp(p[a]) for a in actions)^x[2])"
    certificate = pinned(quantity, rule, "bimatrix", CASES["bimatrix"])
    assert "rate(log(x[1]) * y[2] ** 2 / sqrt(3 + x[2]))" in checker.check(certificate)
    assert_invalid(certificate, rule=certificate["rule"] | {"flow": "rate(p[a]) = u[a]"})
    assert_invalid(certificate, "read at its start", values={"t": "1"})
    assert_invalid(certificate, "outside the checker's language", claim="next(x[1]) < 0")


@pytest.mark.parametrize("quantity", ["abs(p[1])", "max(p[1], 0)", "p[1] >= 0", "sqrt(p[1] ** 2)", "J[1, 1]"])
def test_a_kink_has_no_derivative(quantity):
    assert_invalid(changed(claim=f"diff({quantity}, p[1]) > 9"), "no derivative|may be 0")


THREE = {"actions": [2, 2, 3], "start": [["1/2", 0], [0, "1/3"], [1, 0, "-1/2"]], "eps": "1/3", "t": 1}
_OWNERS = np.array([0, 0, 1, 1, 2, 2, 2])
_PAIRS = np.random.default_rng(0).integers(-4, 5, (7, 7)) * (_OWNERS[:, None] != _OWNERS) / Fraction(8)
MANY = {
    "polymatrix": {"U": _PAIRS.tolist()},
    "polymatrix-zero-sum": {"U": (_PAIRS - _PAIRS.T).tolist()},
    "normal-form": {"payoffs": (np.random.default_rng(1).integers(-4, 5, (3, 2, 2, 3)) / Fraction(4)).tolist()},
}


@pytest.mark.parametrize(
    ("game", "rule"), [("polymatrix", "mirror-prox"), ("polymatrix-zero-sum", "log-barrier"), ("normal-form", "mwu")]
)
def test_three_players(game, rule):
    quantity = "det + nash_gap + a_max + n / m + sum(next(z[a]) * regret[a] * U[a,b] for a in actions for b in actions)"
    certificate = pinned(quantity, rule, game, THREE | MANY[game])
    (key,) = MANY[game]
    table = copy.deepcopy(certificate["game"])
    table[key][0][3] = "1/7"
    assert_invalid(certificate, "not zero-sum" if game.endswith("zero-sum") else "to be False", game=table)
    table[key][0][1] = "1"
    assert_invalid(certificate, "two actions of one player" if key == "U" else "to be False", game=table)


#: Under the Euclidean regulariser this population swaps its two actions in every round.
SWAPPING = {"A": [[0, 1], [1, 0]], "start": [1, 0], "eps": 2, "t": 0}


@pytest.mark.parametrize(
    "claim",
    ["converges(x[1])", "infinitely_often(x_min > 0)", "always(x_min == 0) implies x[1] < 1", "limit(x_min) > 0"],
)
def test_the_long_run_of_a_periodic_orbit(claim):
    statement = read(claim, "euclidean", "one-population")
    certificate = witness_certificate(statement, judge(statement, SWAPPING))
    assert checker.check(certificate).startswith("This is false")
    assert_invalid(certificate, "come back", values={"eps": "1/10", "t": "0"})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"claim": "infinitely_often(p[1] > 9)"}, "need not repeat"),
        ({"claim": "infinitely_often(g > 9)", "define": {"g": "t"}}, "need not repeat"),
        ({"claim": "infinitely_often(total(1) > 9)"}, "need not repeat"),
        ({"update": ["p[a] = p[a] + 1 + (t > 20) * is_row[a] * u[a]"]}, "without t"),
        ({"update": ["p[a] = p[a] + 1 + (p[a] > 20) * u[a]"]}, "come back"),
        ({"update": ["g[a] = p[a]", "p[a] = p[a] + 1 + (g[a] > 20) * u[a]"]}, "come back"),
        ({"memory": ["g = 0"], "update": ["g = g + 1", "p[a] = p[a] + (g > 20) * u[a]"]}, "come back"),
        ({"choice": "z[a] = p[a] / 100"}, "come back"),
    ],
)
def test_an_orbit_that_only_seems_periodic_proves_nothing(changes, cause):
    resting = {"update": ["p[a] = p[a] + 1"], "claim": "infinitely_often(x[1] > 3 / 5)"}
    assert checker.check(changed(**resting))
    assert_invalid(changed(**resting | changes), cause)


def test_the_words_hold_the_rule_the_game_and_the_case():
    words = checker.check(SIMPLE)
    assert "if first(p[1]) == 0, then next(x[1]) <= 3 / 5" in words
    assert "softmax of p, and in each round does {p[a] = p[a] + eps * u[a]}" in words
    assert "eps = 1/2; t = 0; the start p = [0, 0, 0, 0]; this 2x2 zero-sum game, A = [[1, 1], [0, 0]]" in words


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"values": {"eps": "1/3", "t": "0"}}, "not shown to be False"),
        ({"start": ["1", "0", "0", "0"]}, "not shown to be True"),
        ({"start": ["0", "0", "0"]}, "wrong length"),
        ({"update": ["p[a] = p[a] - eps * u[a]"]}, "not shown to be False"),
        ({"repeats_start": True}, "not shown to be False"),
        ({"values": {"eps": "-1", "t": "0"}}, "eps must be"),
        ({"values": {"eps": "1"}}, "must give t"),
        ({"update": ["p[a] = p[a] + eps * u[a] + 0 * log(u[a])"]}, "logarithm"),
        ({"update": ["p[a] = next(p[a])"]}, "outside the checker's language"),
        ({"update": ["p[a] = move[a]"]}, "no meaning"),
        ({"update": ["p[a] = g[a]", "g[a] = u[a]"]}, "no meaning"),
        ({"update": ["p = 1"]}, "wrong number of indices"),
        ({"update": ["z[a] = 1"]}, "already in use"),
        ({"update": ["g = 1"], "claim": "g == 0"}, "no meaning"),
        ({"memory": ["u[a] = 9"]}, "already in use"),
        ({"memory": ["eps = 9"]}, "already in use"),
        ({"memory": ["g = 1", "g = 2"]}, "two meanings"),
        ({"choice": "z[a] = u[a]"}, "no meaning"),
        ({"choice": "z[a] = p[a]", "claim": "w[1] > 9"}, "no meaning"),
        ({"define": {"regret[a]": "9"}}, "already in use"),
        ({"values": {"eps": "1", "t": "0", "x_min": "9"}}, "already in use"),
        ({"claim": "det > 0"}, "not shown to be False"),
        ({"claim": "x_star[1] < 0"}, "no meaning"),
        ({"claim": "x_star[1] > 0", "equilibrium": [["0", "1"], ["1", "0"]]}, "not one of this game"),
        ({"game": SIMPLE["game"] | {"B": SIMPLE["game"]["A"]}}, "not zero-sum"),
        ({"note": "checked"}, "exactly the fields"),
    ],
)
def test_a_tampered_orbit_is_invalid(changes, cause):
    with pytest.raises(checker.Invalid, match=cause):
        checker.check(changed(**changes))


def test_an_equilibrium_is_checked_and_printed():
    words = checker.check(changed(claim="x_star[1] < 1", equilibrium=[["1", "0"], ["1/2", "1/2"]]))
    assert "its Nash equilibrium z_star = [1, 0, 1/2, 1/2]" in words


def test_an_orbit_past_the_limit_is_refused():
    with pytest.raises(checker.NotJudged, match="20,000 rounds"):
        checker.check(changed(values={"eps": "1", "t": "1000000000"}))


def test_a_long_orbit_that_cycles_keeps_its_digits():
    game = {"kind": "zero-sum", "A": [["1", "-1"], ["-1", "1"]], "B": [["-1", "1"], ["1", "-1"]]}
    values = {"eps": "1/10", "t": "300"}
    case = {"A": game["A"], "start": [0, 1, 0, 0], "eps": "1/10", "t": 300}
    value = Fraction(f"{float(evaluate(read('next(x[1]) > 0', 'mwu', 'zero-sum'), case, 'x[1]')):.14f}")
    claim = f"abs(x[1] - {value}) > 1 / 10 ** 12"
    assert checker.check(changed(game=game, values=values, start=["0", "1", "0", "0"], claim=claim))


def test_a_refutation_along_an_orbit_writes_its_certificate(tmp_path):
    claim = {"game": "coordination", "claim": "next(x[1]) >= x[1]"}
    assert verify.check(claim, certificate=tmp_path / "orbit.json").verdict == "refuted"
    assert "next(x[1]) >= x[1]" in verify.recheck(tmp_path / "orbit.json").message


def test_a_regulariser_that_is_no_sum_of_powers_gets_no_certificate():
    statement = read("next(x[1]) > 1", "ftrl:u * log(u) + exp(u)", "one-population")
    with pytest.raises(InputError, match="a sum of powers"):
        witness_certificate(statement, judge(statement, CASES["one-population"] | {"eps": 1, "t": 0}))


def flow(line, claim, **changes):
    return SIMPLE | {"rule": {"choice": "softmax", "flow": line}, "assume": [], "claim": claim} | changes


def test_no_rate_reads_the_time():
    assert verify.recheck(flow("rate(p[a]) = u[a]", "rate(p[1]) == t")).valid
    assert not verify.recheck(flow("rate(p[a]) = t * u[a]", "rate(velocity[1]) > 0")).valid
    assert not verify.recheck(flow("rate(p[a]) = u[a]", "rate(t) == 1")).valid
    assert not verify.recheck(flow("rate(p[a]) = u[a]", "rate(now) == 1", define={"now": "t"})).valid


def test_every_name_of_every_vocabulary_is_reserved():
    draws = {"update": ["p[a] = p[a] + eps * u_played[a]"]}
    rules = [read("eps > 0", rule, "bimatrix").rule for rule in ("mwu", "omwu", "replicator", "gda", "tsallis", draws)]
    names = {"x_before", "u_before_before", "X7", "d7_plain"}
    for game in class_names():
        for rule in rules[:-1] if game.startswith(("polymatrix", "normal-form")) else rules:
            for follows_orbit in {False, rule.is_discrete}:
                setting = Setting(game, rule, follows_orbit, players=3 if game == "normal-form" else 0)
                names |= {name for name in builtin(setting)._quantities if name.isidentifier()}
    assert {"value_star", "normaliser", "velocity", "u_played"} <= names
    assert [name for name in sorted(names) if not checker.is_built_in_along_orbits(name)] == []


@pytest.mark.parametrize(("name", "is_valid"), [("value_star", False), ("x_before", False), ("gain_before", True)])
def test_a_value_cannot_pose_as_a_built_in_name(name, is_valid):
    certificate = changed(values=SIMPLE["values"] | {name: "-1"}, claim=f"{name} >= 0")
    assert verify.recheck(certificate).valid == is_valid


def test_the_words_say_what_a_derivative_means():
    at_a_kink = changed(choice={"curvature": [["1", "0"]]}, start=["1", "0", "0", "0"], assume=[])
    assert "keep to the present support" in checker.check_orbit(at_a_kink | {"claim": "diff(z[2], p[2]) != 0"})
    assert "hold the memory fixed" in checker.check_orbit(changed(memory=["old[a] = 0"], claim="J[1, 1] != 1"))
    assert "erivatives" not in checker.check_orbit(SIMPLE)


def test_a_flat_regulariser_has_no_rate_on_the_boundary():
    rule = {"choice": {"curvature": [["1", "0"]]}, "flow": "rate(p[a]) = u[a]"}
    inside = changed(rule=rule, values={"t": "0"}, assume=[], claim="rate(x[2]) > 0")
    assert checker.check(inside)
    assert_invalid(inside, "no value on the boundary", start=["2", "0", "0", "0"])
