"""Rules that draw their actions: the conditional expectation, and what may be assumed of almost every play."""

import math
from fractions import Fraction
from itertools import product

import pytest

import verify
from verify.claims import elaboration
from verify.claims.files import from_table, read_claim
from verify.claims.statement import statements
from verify.evaluation.judging import evaluate, judge
from verify.kernel.predictable import is_almost_sure
from verify.kernel.signature import signature_of
from verify.language import tree
from verify.methods.tactics.checking import check_proof

DRAWN = {"game": "bimatrix", "rule": "exponential-weights"}
MOMENTUM = {
    "memory": ["v[a] = 0"],
    "update": ["v[a] = v[a] / 2 + u_played[a] * (1 + played[a])", "p[a] = p[a] + eps * v[a]"],
}
CASE = {
    "A": [[1, 0, "1/2"], [0, "1/3", -1]],
    "B": [[0, 1, -1], ["1/2", 0, 1]],
    "eps": "1/2",
    "start": "1,0;0,1,-1",
    "t": 2,
}


def statement_of(claim, **keys):
    return statements(from_table({**DRAWN, "claim": claim, **keys}))[0]


def test_the_orbit_follows_the_draws():
    statement, draws = statement_of("x[1] > 0"), [[1, 2], [2, 3]]
    assert evaluate(statement, {**CASE, "draws": draws}, "p[a]") == tuple(
        map(Fraction, ["5/4", "-1/3", "1/4", "3/2", "-1"])
    )
    assert evaluate(statement, {**CASE, "draws": draws}, "played[a]") == (1, 0, 0, 1, 0)
    weight = float(evaluate(statement, {**CASE, "draws": draws}, "x[1]"))
    assert weight == pytest.approx(1 / (1 + math.exp(-1 / 3 - 5 / 4)))


@pytest.mark.parametrize("rule", ["exponential-weights", MOMENTUM])
@pytest.mark.parametrize(
    "value",
    [
        "next(log(x[1]) * y[2])",
        "next(nash_gap) + first(x[1]) * t",
        "sum(next(total(played[a] * u_played[a])) * move[a] for a in actions)",
        "next(expected(next(x[2] * y[1])))",
    ],
)
def test_expected_is_the_mean_over_the_draws_of_the_round(rule, value):
    statement, past = statement_of("x[1] > 0", rule=rule), [[1, 2], [2, 3]]

    def at(text, j=1, k=1):
        return float(evaluate(statement, {**CASE, "draws": [*past, [j, k]]}, text))

    x, y = (evaluate(statement, {**CASE, "draws": past}, text) for text in ("x[j]", "y[k]"))
    mean = sum(float(x[j]) * float(y[k]) * at(value, j + 1, k + 1) for j, k in product(range(2), range(3)))
    assert at(f"expected({value})") == at(f"expected({value})", 2, 3) == pytest.approx(mean, rel=1e-12)


def test_a_false_conditional_expectation_is_refuted_and_a_true_one_proved():
    outcome = verify.check({**DRAWN, "claim": "expected(next(x[j])) == x[j]"})
    assert outcome.verdict == "refuted" and outcome.witness["draws"]
    opinion = verify.check({**DRAWN, "claim": "t < 3 or move[a] <= 0"}).evidence.second_opinion
    assert {"z", "move"} <= set(opinion.names)
    unbiased = verify.check({**DRAWN, "claim": "expected(next(p[a])) == p[a] + eps * u[a]"})
    assert unbiased.verdict == "proved" and "almost every play from every start" in unbiased.scope


@pytest.mark.parametrize("claim", ["infinitely_often(played[a] == 1)", "not always(played[j] * x[j] > 0)"])
def test_one_endless_play_refutes_nothing(claim):
    """In the zero game both hold almost surely, and fail if one draw repeats for ever."""
    zero = [[0, 0], [0, 0]]
    case = {"A": zero, "B": zero, "eps": 1, "start": "0,0;0,0", "draws": [[1, 1]], "t": 0}
    assert judge(statement_of(claim), case).status != "violates"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"claim": "expected(next(next(x[1]))) > 0"}, "for a later round"),
        ({"claim": "expected(first(played[j])) > 0"}, "what this round's draw settles"),
        ({"claim": "expected(limit(x[1])) > 0"}, "what this round's draw settles"),
        ({"claim": "expected(f) > 0", "fields": "f"}, "what this round's draw settles"),
        ({"claim": "expected(x[1]) > 0", "rule": "mwu"}, "needs a rule that draws"),
        ({"claim": "played[a] >= 0", "rule": "mwu"}, "belongs to a rule that draws"),
        ({"claim": "S >= 0", "sequences": "S", "assume": "always(next(S) >= S + x[1])"}, "fixed before the play"),
        ({"claim": "K == x[1] implies expected(K) == 1", "variables": "K"}, "fixed before the play"),
        ({"claim": "det > 0"}, "drawn actions"),
        ({"claim": "z[a] > 0", "game": "polymatrix"}, "two players or one population"),
        ({"claim": "z[a] > 0", "rule": {**MOMENTUM, "regulariser": "euclidean"}}, "entropy as its regulariser"),
        ({"claim": "z[a] > 0", "rule": {**MOMENTUM, "memory": "v[a] = played[a]"}}, "nothing was drawn before"),
    ],
)
def test_what_has_no_meaning_is_refused(keys, message):
    with pytest.raises(verify.InputError, match=message):
        verify.check({**DRAWN, **keys})


def test_the_last_draw_is_not_taken_for_this_one():
    with pytest.raises(verify.InputError, match="what this round's draw settles"):
        statement_of("x[1] > 0").reader(internal=True).read("expected(before(played[a]))", False)


@pytest.mark.parametrize(
    ("process", "is_known"),
    [
        ("x[j] * t + first(y[k]) + K + next(w)", True),
        ("total(played[j] * next(x[j]))", True),
        ("expected(next(x[j]))", True),
        ("played[j]", False),
        ("move[j]", False),
        ("next(x[j])", False),
        ("first(played[j])", False),
        ("first(next(x[j]))", False),
        ("next(total(played[j]))", False),
        ("total(next(played[j]))", False),
        ("limit(x[j])", False),
        ("indicator(always(x[j] > 1/4))", False),
        ("at(s, x[j])", False),
        ("f", False),
    ],
)
def test_only_what_is_known_before_the_draw_is_predictable(process, is_known):
    statement = statement_of("K > 0", variables="K", sequences="w", fields="f")
    written = statement.reader(internal=True).read(f"all(predictable({process}) for s in rounds)", True)
    formula = elaboration.elaborate(statement.vocabulary, tree.closure(written))
    assert is_almost_sure(signature_of(statement.setting), formula) == is_known


@pytest.mark.parametrize(("g", "is_proved"), [("x[j]", True), ("played[j]", False)])
def test_a_process_that_sees_its_draw_obeys_no_law_of_large_numbers(g, is_proved):
    noise = f"total(sum((played[j] * played[k] - x[j] * y[k]) * {g} for j in rows for k in cols))"
    step = {"fact": "martingale-large-numbers", "where": {"g[j,k]": g, "K": "1"}}
    statement = statement_of(f"limit({noise} / (t + 1)) == 0", step=[step])
    assert check_proof(statement, statement.claim.steps).complete == is_proved


def test_a_lemma_about_a_constant_does_not_hold_of_a_random_one(tmp_path):
    """The lemma's process is predictable. With a later strategy in place of its constant, it is not."""
    noise = "total(sum((played[j] * played[k] - x[j] * y[k]) * %s for j in rows for k in cols))"
    head = 'game = "bimatrix"\nrule = "exponential-weights"\n'
    (tmp_path / "lemma.toml").write_text(
        f'{head}variables = "w"\nassume = "abs(w) <= 1"\nclaim = "converges({noise % "w * x[j]"} / (t + 1))"\n'
        '[[step]]\nfact = "martingale-large-numbers"\nwhere = { "g[j,k]" = "w * x[j]", K = "1" }\n'
    )
    for w, is_proved in (("first(x[1])", True), ("first(next(x[1]))", False)):
        (tmp_path / "claim.toml").write_text(
            f'{head}claim = "converges({noise % f"{w} * x[j]"} / (t + 1))"\n'
            f'[[step]]\nlemma = "lemma.toml"\nwhere = {{ w = "{w}" }}\n'
        )
        (statement,) = statements(read_claim(tmp_path / "claim.toml"))
        assert check_proof(statement, statement.claim.steps).complete == is_proved
