"""The checker replays a rule's lines from the start, and agrees with the evaluator."""

import copy
from fractions import Fraction

import pytest

import verify
from verify import InputError, checker
from verify.certificates.witnesses import witness_certificate
from verify.claims.files import from_table
from verify.claims.statement import statements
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
    return statements(from_table({"game": game, "rule": rule, "claim": claim}))[0]


def changed(**changes):
    certificate = copy.deepcopy(SIMPLE)
    for key, value in changes.items():
        (certificate["rule"] if key in certificate["rule"] else certificate)[key] = value
    return certificate


@pytest.mark.parametrize("game", CASES)
@pytest.mark.parametrize("rule", RULES)
def test_the_checker_and_the_evaluator_agree_to_twelve_digits(rule, game):
    case = CASES[game] | {"eps": "1/3", "t": 4} | ({"beta": "1/2"} if rule is MOMENTUM else {})
    value = Fraction(f"{float(evaluate(read(f'{QUANTITY} > 0', rule, game), case, QUANTITY)):.14f}")
    statement = read(f"abs({QUANTITY} - ({value})) > 1e-12", rule, game)
    judgement = judge(statement, case)
    assert judgement.status == VIOLATES
    certificate = witness_certificate(statement, judgement)
    assert checker.check(certificate).startswith("This is false")
    certificate["values"]["t"] = "5"
    with pytest.raises(checker.Invalid, match="not shown to be False"):
        checker.check(certificate)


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
        ({"choice": "z[a] = p[a]", "claim": "H[1, 1] > 9"}, "no meaning"),
        ({"define": {"regret[a]": "9"}}, "already in use"),
        ({"values": {"eps": "1", "t": "0", "x_min": "9"}}, "already in use"),
        ({"claim": "det < 0"}, "no meaning"),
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
    with pytest.raises(checker.Refused, match="20,000 rounds"):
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


def test_another_regulariser_gets_no_certificate():
    statement = read("next(x[1]) > 1", "tsallis", "one-population")
    with pytest.raises(InputError, match="softmax"):
        witness_certificate(statement, judge(statement, CASES["one-population"] | {"eps": 1, "t": 0}))
