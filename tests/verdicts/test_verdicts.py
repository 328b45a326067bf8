import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import pytest

import verify
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.files import from_table, read_claim
from verify.claims.statement import statements
from verify.commands.all import Survey
from verify.commands.best_constant import simplest
from verify.commands.theorem import ask
from verify.evidence.proof import Proof
from verify.methods import proofs
from verify.methods.search import judge
from verify.methods.tactics.checking import LIBRARY

GROWTH = {"game": "one-population", "assume": ["gap_min >= 0", "x_min >= delta"]}
#: True, and beyond both the kernel and polynomials.
#: True, and beyond the prover, which does not see through a cube root.
COSH = {"variables": ["a"], "assume": "abs(a) <= 10", "claim": "exp(a) + exp(-a) <= 2 * exp((a^6)^(1/3) / 2)"}
TENFOLD = [[1, 10, -10], [-10, 1, 10], [10, -10, 1]]


def outcome(table, game=None, **options):
    return ask(from_table(table), game, **options)


def failing(result):
    return [hypothesis.text for hypothesis in result.hypotheses if not hypothesis.holds]


def run(*words, cwd=None):
    return subprocess.run([sys.executable, "-m", "verify", *words], capture_output=True, text=True, cwd=cwd)


def test_the_main_theorem_is_proved_and_sampled():
    result = verify.theorem("4.7")
    assert (result.verdict, result.exit_status, result.witness) == ("proved", 0, None)
    assert "change-of-variables" in result.facts and result.samples > 0 and float(result.least_slack) >= 0


def test_the_export_reads_back_and_a_wrong_constant_is_refuted(tmp_path):
    text = verify.show("4.7-det", toml=True).toml
    file = tmp_path / "mine.toml"
    file.write_text(text)
    assert statements(read_claim(file))[0].formulas == statements(builtin_claim("4.7-det"))[0].formulas
    file.write_text(text.replace("eps / 2", "eps * 3"))
    result = verify.check(file)
    assert result.verdict == "refuted" and judge(result.statement, result.witness).status == "violates"


def test_a_stored_witness_is_judged_anew():
    claim = builtin_claim("4.9")
    assert ask(claim).witness["delta"] == Fraction(1, 3)
    result = ask(replace(claim, claim=("d2 >= delta^2 * c^2 / 8",)))
    assert result.verdict == "proved" and "no counterexample" in result.checks[0].result


def test_figure_2():
    result = verify.theorem("4.7", game="figure-2", delta="1/10")
    quantities = result.to_json()["quantities"]
    assert (result.verdict, quantities["s"], quantities["eps_max"], failing(result)) == (
        "proved",
        "1/10",
        "1/144000",
        [],
    )
    at_limit = verify.theorem("4.7", game="figure-2", delta="1/10", eps="1/144000", lam=1)
    assert at_limit.verdict == "proved" and at_limit.quantities["bound"] == Fraction(1, 288000001)


@pytest.mark.parametrize(
    "options",
    [
        {"game": "figure-2", "delta": "1/10", "eps": "1/143999"},
        {"game": "rock-paper-scissors"},
        {"delta": "1/10", "eps": "0.01"},
    ],
)
def test_the_step_takes_the_blame(options):
    result = verify.theorem("4.7-det", samples=50, **options)
    assert (result.verdict, result.exit_status) == ("not-applicable", 3)
    assert failing(result) == ["eps <= delta^2 * s / (16 * n^2)"]


def test_a_game_may_meet_the_conclusion_anyway_or_not():
    claim = {**GROWTH, "claim": "d1 >= -1/2"}
    mild, strong = (outcome(claim, [[-k, 0], [0, -k]]) for k in (0.5, 1))
    assert (mild.verdict, mild.anyway.verdict, strong.anyway.verdict) == ("not-applicable", "certified", "certified")
    assert outcome(claim, [[-1, 1], [1, -1]]).anyway.verdict == "refuted"


def test_rescaling_gives_steps_in_the_users_units():
    result = verify.theorem("4.7-det", game=TENFOLD, delta="1/10", samples=50)
    assert (result.verdict, failing(result), result.rescaled.verdict) == ("not-applicable", ["a_max <= 1"], "proved")
    assert result.rescaled.quantities["eps_max"] == Fraction(1, 1440000) and "eps_max" not in result.quantities
    for eps, verdict in (("1/1440000", "proved"), ("1/1439999", "not-applicable")):
        alone = verify.theorem("4.7-det", game=TENFOLD, delta="1/10", eps=eps, rescale=True)
        assert (alone.verdict, alone.quantities["eps"], alone.scale) == (verdict, Fraction(eps), 10)


def test_a_rule_that_tells_a_rescaled_game_apart_is_not_rescaled():
    claim = {"game": "one-population", "rule": {"update": ["p[a] = p[a] + eps * u[a]^3"]}, "claim": "x[1] <= 1"}
    result = outcome(claim, TENFOLD, samples=10)
    assert (result.verdict, result.rescaled) == ("not-applicable", None)
    with pytest.raises(verify.InputError, match="`rescale`"):
        outcome(claim, TENFOLD, rescale=True)
    assert outcome({**claim, "rule": "ftrl"}, TENFOLD, samples=10).rescaled.scale == 10


def test_a_false_claim_may_hold_for_one_game():
    assert verify.theorem("4.9", game="rock-paper-scissors", delta="1/10").verdict == "certified"
    small = verify.Game.load("rock-paper-scissors").scaled(Fraction(1, 100))
    result = verify.theorem("4.9", game=small)
    assert result.verdict == "refuted" and result.witness["A"] == small.A


def test_classes_of_games():
    claim = {"game": ["zero-sum", "coordination"], "claim": "d2 >= 0"}
    assert outcome(claim).classes == {"zero-sum": "proved", "coordination": "refuted"}
    assert outcome(claim, kind="zero-sum").verdict == outcome(claim, "matching-pennies").verdict == "proved"
    assert failing(outcome(claim, "renault-3x3")) == ["the game is zero-sum or coordination"]
    assert outcome({"game": "bimatrix", "claim": "d1 == 0"}, "matching-pennies").verdict == "proved"
    with pytest.raises(verify.InputError, match="lone matrix"):
        outcome(claim, [[1, 0], [0, 1]])


def test_the_scope_of_several_classes_claims_no_more_than_the_weakest():
    proved = outcome({"game": ["zero-sum", "coordination"], "claim": "d1 == 0"})
    assert proved.scope.startswith("all zero-sum / coordination games, all sizes")
    prose = {"by": "prose", "show": "d1 == 0", "game": "coordination"}
    mixed = outcome({"game": ["zero-sum", "coordination"], "claim": "d1 == 0", "step": [prose]})
    assert mixed.verdict == "tested" and mixed.scope.endswith("proved for zero-sum games") and "all " not in mixed.scope


def test_another_rule_does_not_inherit_the_proof():
    assert verify.theorem("jacobian").verdict == "proved"
    real = verify.theorem("jacobian", rule="omwu")
    assert (real.verdict, real.rule, real.expected) == ("refuted", "omwu", None) and "t" in real.witness


def test_a_proof_from_contradictory_hypotheses_is_not_a_proof():
    table = {"variables": ["a"], "assume": ["a > 1", "a < 0"], "claim": "a == 5", "step": [{"show": "a == 5"}]}
    result = outcome(table)
    assert (result.verdict, failing(result)) == ("not-applicable", ["a < 0"])


def test_an_undefined_conclusion_names_the_point():
    result = outcome({**GROWTH, "claim": "d1 / s >= 0"}, samples=50)
    assert (result.verdict, result.witness, result.values["s"]) == ("undecided", None, 0)
    assert judge(result.statement, result.undefined_at).status == "undefined"


def test_tested_needs_a_thousand_samples():
    result = outcome(COSH, require="certified")
    assert (result.verdict, result.exit_status) == ("tested", 3) and result.samples >= 1000
    assert outcome(COSH, samples=100).verdict == "undecided"


def test_prose_caps_the_verdict_and_an_open_step_is_named():
    table = {"variables": ["a"], "claim": "a^2 >= 0", "step": [{"by": "prose", "show": "a^2 >= 0"}]}
    assert outcome(table).verdict == "tested"
    assert "step 1 is open" in outcome({**COSH, "step": [{"show": COSH["claim"]}]}, samples=10).reason


def test_a_proof_is_as_weak_as_its_lemmas(monkeypatch):
    lemma = from_table(COSH, "cosh")
    monkeypatch.setattr(LIBRARY, "_find", lambda name: lemma)
    result = outcome({**COSH, "step": [{"lemma": "cosh"}]})
    assert result.verdict == "tested" and "cosh" in result.reason


def test_a_tactics_word_that_a_proof_is_complete_counts_for_nothing(monkeypatch):
    monkeypatch.setattr(LIBRARY, "proof", lambda statement: Proof((), complete=True))
    result = outcome({**COSH, "step": [{"show": COSH["claim"]}]}, samples=10)
    assert result.verdict == "undecided" and "the kernel did not make the claim" in result.reason


def test_a_counterexample_to_a_complete_proof_is_an_internal_error(monkeypatch):
    monkeypatch.setattr(proofs, "confirmed", lambda proof, statement: replace(proof, complete=True))
    with pytest.raises(RuntimeError, match="kernel accepts"):
        outcome({"variables": ["a"], "claim": "a > 0", "step": [{"show": "a > 0"}]})


def test_certified_means_that_every_size_asked_for_is_decided(monkeypatch):
    monkeypatch.setattr(proofs, "find_proof", lambda statement: None)
    claim = {"game": "one-population", "claim": "x_min <= 1/2"}
    assert outcome({**claim, "sizes": [2, 4]}).verdict == "certified"
    assert outcome(claim, samples=100).verdict == "undecided"
    result = outcome(claim)
    assert result.verdict == "tested" and "decided exactly at n = 2, n = 3, n = 4" in result.scope
    assert result.to_json()["reach"]["decided_sizes"] == [[2], [3], [4]]
    assert f"sizes up to {result.reach.greatest_size:,}" in result.scope and "all " not in result.scope
    assert outcome({"game": "one-population", "claim": "d5 == 0"}).verdict == "refuted"


@pytest.mark.parametrize(
    "table",
    [
        {"variables": ["a"], "claim": "abs(a^3 - 5) > 0"},
        {"variables": ["a", "b", "c"], "claim": "(a^2 - 2)^2 + (b^3 - a)^2 + (c^2 - b * a - 1)^2 > 0"},
        {"variables": ["a"], "claim": "1 / (a^2 - 3)^2 >= 0"},
        {"variables": ["a"], "claim": "exp(a) > 0 and a^2 != 3"},
        {"variables": ["a"], "claim": "a^2 != 3", "step": [{"by": "prose", "show": "a^2 != 3"}]},
        {"game": "zero-sum", "rule": "omwu", "claim": "x[1] <= 1 and 2 * eps^2 != 1"},
        {"game": "one-population", "claim": "2 * A[1,1]^2 != 1"},
        {"variables": ["a"], "sequences": ["f"], "claim": "next(f)^2 >= 0 and a^2 != 3"},
    ],
)
def test_a_claim_that_fails_only_at_an_irrational_point_does_not_hold(table):
    result = outcome(table)
    assert result.verdict == "undecided" and "the solver found" in result.reason


def test_a_claim_that_fails_at_an_irrational_point_of_one_game_does_not_hold():
    assert not outcome({"game": "zero-sum", "claim": "2 * x[1]^2 != 1"}, "matching-pennies").holds


def test_the_verdicts_own_line_says_when_no_case_is_known(tmp_path):
    """The one solution is irrational, so no sample meets the hypothesis."""
    file = tmp_path / "empty.toml"
    file.write_text('variables = ["a"]\nassume = "exp(a) + a == 2"\nclaim = "a^2 >= 0"')
    result, line = verify.check(file), "proved (no case that meets the hypotheses is known)"
    assert (result.verdict, result.to_json()["case_known"]) == ("proved", False)
    for text in (str(result), result._repr_html_(), str(Survey((result,))), str(verify.check([file, file]))):
        assert line in text
    verify.report(file, out=tmp_path / "site", format="markdown")
    assert "**proved** (no case that" in (tmp_path / "site" / "verdicts.md").read_text()


def test_the_ranges_that_a_claim_relies_on_are_shown():
    result = outcome({"game": "zero-sum", "claim": "lam * eps <= eps"})
    assert {"eps > 0", "0 <= lam <= 1"} <= set(result.to_json()["ranges"]) and "0 <= lam <= 1" in str(result)
    assert outcome({"variables": ["lam"], "claim": "lam^2 >= 0"}).ranges == ()


def test_the_solver_may_know_a_case_that_no_sample_meets():
    result = outcome({"variables": ["a"], "assume": "a^2 == 2", "claim": "a^4 == 4"})
    assert (result.verdict_line, result.case_known, result.samples) == ("proved", True, 0)


@pytest.mark.parametrize(
    ("table", "best", "increasing"),
    [
        ({**GROWTH, "variables": ["K"], "claim": "d1 >= K * delta^2 * s"}, 2, True),
        ({"variables": ["a", "K"], "assume": "K > 0", "claim": "a * (1 - a) <= K / 3"}, Fraction(3, 4), False),
        ({"variables": ["a"], "assume": "0 <= a <= K", "claim": "a^2 <= 49", "define": {"K": "1"}}, 7, True),
    ],
)
def test_best(table, best, increasing):
    result = outcome(table, best="K")
    assert (result.verdict, result.best.proved, result.best.increasing) == ("proved", best, increasing)
    assert 0 < (result.best.refuted - best) * (1 if increasing else -1) < 1e-4
    assert judge(replace(result.statement, fixed={}), result.best.witness).status == "violates"


def test_simplest():
    assert (
        simplest(Fraction(31, 100), Fraction(35, 100)) == Fraction(1, 3) == -simplest(Fraction(-1, 3), Fraction(-3, 10))
    )


def test_drop_each():
    table = {"variables": ["a"], "assume": ["a >= 1", "a <= 9"], "claim": "a^3 >= a"}
    first, second = outcome({**table, "needed": [{"hypothesis": "a >= 1", "a": "17/19"}]}, drop_each=True).dropped
    assert (first.needed, first.witness, second.needed) == (True, {"a": Fraction(17, 19)}, False)
    assert outcome(table, drop_each=True).dropped[0].witness["a"] < 1


def test_the_table_is_the_same_in_processes():
    ids = ["4.9", "jacobian", "4.6"]
    table = verify.all(ids, processes=2)
    assert table.to_json() == [verify.theorem(name).to_json() for name in ids] and table.exit_status == 0
    assert Survey((replace(table[0], expected="proved"),)).exit_status == 1
    assert Survey((replace(table[1], expected="refuted"),)).exit_status == 3
    assert [entry.id for entry in verify.list()] == list(paths())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "figure-2", "delta": "1/2"}, "above 1/3"),
        ({"delta": "0.6"}, "above 1/2"),
        ({"game": [[1, 2, 3], [4, 5, 6]]}, "square"),
        ({"eps": 0}, "positive"),
        ({"lam": 2}, "between 0 and 1"),
        ({"require": "sure"}, "`require`"),
        ({"rescale": True}, "needs a game"),
        ({"best": "K"}, "variable"),
        ({"rule": "mwuu"}, "did you mean"),
        ({"samples": -1}, "samples"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.theorem("4.7", **options)


def test_the_command_line(tmp_path):
    (tmp_path / "true.toml").write_text('variables = ["a"]\nclaim = "a^2 >= 0"\n')
    (tmp_path / "false.toml").write_text('variables = ["a"]\nclaim = "a^2 > 0"\n')
    done = run("check", "true.toml", "false.toml", "--json", cwd=tmp_path)
    results = json.loads(done.stdout)
    assert (done.returncode, [r["verdict"] for r in results]) == (1, ["proved", "refuted"])
    assert results[1]["witness"] == {"a": "0"}
    assert {"id", "verdict", "scope", "hypotheses", "quantities", "witness", "steps", "facts"} <= results[0].keys()
    done = run("theorem", "4.77")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_a_description_reads_back_as_the_game(tmp_path):
    described = verify.game("figure-2", delta="1/10", save=tmp_path / "saved.nfg", certificate=tmp_path / "c.json")
    (tmp_path / "game.json").write_text(json.dumps(described.to_json()))
    game = verify.Game.load("figure-2")
    assert (
        verify.Game.load(tmp_path / "game.json") == game == verify.Game.load(tmp_path / "saved.nfg", "one-population")
    )
    assert (described.c, described.s, described.trivial) == (2, Fraction(1, 10), False)
    assert verify.recheck(tmp_path / "c.json").valid
    theorems = {theorem.id: theorem for theorem in described.theorems}
    assert (theorems["4.7"].applies, theorems["4.7"].eps_max) == (True, Fraction(1, 144000))
    assert theorems["4.9"].applies is False and "4.2" not in theorems


def test_two_and_three_players():
    described = verify.game(verify.Game.bimatrix([[3, 0], [0, 0]], [[0, 0], [0, -1]]))
    assert described.s is None and described.decomposition.zero_sum == ((1.5, 0), (0, 0.5))
    assert (described.conditions.greatest, described.conditions.least, described.conditions.condition_12) == (
        3,
        0,
        True,
    )
    three = verify.game(verify.Game.from_payoffs([[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]] * 3))
    assert (three.c, three.s, three.theorems) == (None, None, ())


@pytest.mark.parametrize(
    ("table", "true", "false"),
    [
        ({"game": "zero-sum"}, "dh <= eps^2", "dh <= eps^2 * 0.999"),
        ({"game": "one-population", "assume": "eps <= 1/2"}, "abs(dh) <= 3 * eps", "abs(dh) <= eps"),
        ({"game": "zero-sum", "rule": "omwu-surrogate"}, "d2 <= -x_min^2 * c^2", "d2 <= -1.001 * x_min^2 * c^2"),
        ({"variables": ["u"], "assume": "u <= 1"}, "exp(u) <= 1 + u + u^2", "exp(u) <= 1 + u + 0.7 * u^2"),
        (
            {"game": "one-population", "assume": ["gap_min > 0", "bounded", "eps <= 1/4"]},
            "infinitely_often(mass <= 1/2)",
            "always(mass <= 1/2)",
        ),
    ],
)
def test_a_claim_without_steps_is_proved_and_its_false_neighbour_refuted(table, true, false):
    assert [verify.check({**table, "claim": claim}).verdict for claim in (true, false)] == ["proved", "refuted"]


@pytest.mark.parametrize("small_step", [False, True])
def test_a_claim_may_hide_a_name_that_the_automatic_prover_would_write(small_step):
    table = {"game": "zero-sum", "define": {"x_min[j]": "A[j,1]", "size[j]": "A[j,2]"}, "claim": "dh >= -1 - lam"}
    assert verify.check({**table, "small_step": small_step}, samples=10).verdict in ("proved", "undecided")


def test_a_mean_in_every_round_is_searched_like_any_other():
    assert verify.check({"game": "one-population", "claim": "always(E(x[1]) >= 1/2)"}).verdict == "refuted"
