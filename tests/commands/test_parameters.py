"""The parameters of a rule in each command, and `verify rules`."""

import json
import subprocess
import sys
from fractions import Fraction as F

import pytest
from pytest import approx

import verify
from verify import InputError
from verify.dynamics.rules import built_in, rule_from

TWO = {
    "parameters": ["alpha", "gain"],
    "assume": ["0 <= alpha < 1 and gain > alpha"],
    "update": ["p[a] = (1 - alpha) * p[a] + gain * eps * u[a]"],
}
GAME = "matching-pennies"


def command(*words):
    return subprocess.run([sys.executable, "-m", "verify", *words], capture_output=True, text=True)


@pytest.mark.parametrize("given", [{"alpha": 0.1, "gain": 2}, "alpha=1/10, gain=2", ["gain = 2", "alpha=0.1"]])
def test_the_ways_to_give_values(given):
    assert rule_from(TWO, given).values == {"alpha": F(1, 10), "gain": 2}


def test_a_rule_with_some_values_is_written_and_read_back():
    rule = rule_from(TWO, "gain=2")
    assert rule_from(rule.to_table()) == rule and rule.values == {"gain": 2}
    assert rule_from(rule_from("omwu").to_table()) == rule_from("omwu")


@pytest.mark.parametrize(
    "given, message",
    [
        (None, 'needs a value .* parameters={"alpha": "VALUE"}'),
        ("alpha=1/2", 'parameters={"gain": "VALUE"}'),
        ("alpha=1", r"\(alpha = 1\) do not meet .*0 <= alpha < 1"),
        ("alpha=1/2,gain=1/3", "do not meet"),
        ("alhpa=0", "no parameter 'alhpa'.*alpha"),
        ("alpha=0,alpha=0", "set twice"),
        ("alpha=0,1/2", "one value"),
        ("alpha", "as in alpha=1/10"),
        ("alpha=small", "the parameter 'alpha'"),
    ],
)
def test_bad_values(given, message):
    with pytest.raises(InputError, match=message):
        verify.simulate(GAME, TWO, start="0,0;0,0", parameters=given)


def test_a_value_narrows_a_claim():
    claim = {"game": "zero-sum", "rule": "discounted-mwu", "claim": "sum(J[a,a] for a in actions) >= size / 2"}
    assert verify.check(claim, parameters={"alpha": "1/2"}).verdict == "proved"
    refuted = verify.check(claim, parameters={"alpha": "3/5"})
    assert (refuted.verdict, refuted.rule) == ("refuted", "discounted-mwu, alpha = 3/5")
    with pytest.raises(InputError, match="mwu has no parameter"):
        verify.theorem("4.7", parameters="alpha=1")


def test_an_expansion_takes_values():
    assert verify.expand(size=2, rule="discounted-mwu", parameters="alpha=1/2").coefficients[0] == F(1, 4)


def test_a_sweep_over_a_parameter():
    options = {"square": 1, "particles": 16, "steps": 5}
    table = verify.sweep(GAME, ["discounted-mwu", "mirror-prox"], parameters="alpha=1/10,1/5", **options)
    names = ["discounted-mwu, alpha = 1/10", "discounted-mwu, alpha = 1/5", "mirror-prox"]
    assert [row["rule"] for row in table.rows] == names
    alone = verify.simulate(GAME, "discounted-mwu", parameters={"alpha": "1/5"}, **options)
    assert table.rows[1]["mean_log_det"] == approx(alone.mean_log_det)
    with pytest.raises(InputError, match="no rule of this sweep has the parameter 'T'"):
        verify.sweep(GAME, "discounted-mwu", parameters="alpha=0,T=1", **options)


def test_a_report_names_the_values_in_its_command(tmp_path):
    (tmp_path / "mine.toml").write_text('game = "zero-sum"\nrule = "discounted-mwu"\nclaim = "alpha <= 1/2"')
    report = verify.report(tmp_path / "mine.toml", out=tmp_path / "out", parameters={"alpha": "1/10"})
    assert report.claims[0]["verdict"] == "proved"
    assert "--set alpha=1/10" in (tmp_path / "out" / "mine.html").read_text()


def test_a_rule_file_that_a_dictionary_names_is_not_overwritten(tmp_path):
    rule = tmp_path / "rule.toml"
    rule.write_text(verify.rules("mwu").toml)
    with pytest.raises(InputError):
        verify.check({"game": "zero-sum", "rule": str(rule), "claim": "det < 1"}, certificate=rule)
    assert rule.read_text() == verify.rules("mwu").toml


def test_each_printed_rule_is_the_built_in_one():
    listed = verify.rules()
    assert [rule.name for rule in listed] == list(built_in())
    for rule in listed:
        assert rule.about and str(rule_from(rule.table)) == rule.name
    with pytest.raises(InputError, match="replicator"):
        verify.rules("replicater")


def test_from_the_command_line(tmp_path):
    (tmp_path / "copy.toml").write_text(command("rules", "discounted-mwu").stdout)
    done = command("expand", "--size", "2", "--rule", tmp_path / "copy.toml", "--set", "alpha=1/2", "--json")
    assert json.loads(done.stdout)["rule"] == "discounted-mwu, alpha = 1/2"
