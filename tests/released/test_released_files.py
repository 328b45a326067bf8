"""Claim files, certificates and games that the release stored open whole."""

import json
import tomllib
from pathlib import Path

import pytest

import verify

STORED = Path(__file__).parent / "stored"


def files(folder):
    return pytest.mark.parametrize("path", sorted((STORED / folder).iterdir()), ids=lambda path: path.stem)


@files("claims")
def test_a_claim_keeps_its_verdict_by_its_own_steps(path, run):
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    outcome = json.loads(run(f"check '{path}' --json", int(table["expect"] == "refuted")))
    assert outcome["verdict"] == table["expect"], outcome["reason"]

    # An automatic proof must not hide that a written step has stopped working.
    written = table.get("step", [])
    assert len(outcome["steps"]) >= len(written)
    for step, result in zip(written, outcome["steps"], strict=False):
        assert result["checked"] == (step.get("by") != "prose"), result
        if "by" in step:
            assert result["rule"] == step["by"]
        else:
            assert result["use"] == step.get("fact", step.get("lemma"))


def test_a_stored_witness_is_the_one_reported():
    outcome = verify.check(STORED / "claims" / "witness.toml")
    assert [str(probability) for probability in outcome.witness["x"]] == ["2/5", "3/5"]


def test_a_report_shows_a_stored_erratum_and_a_needed_hypothesis(run, stored):
    run("report claims/witness.toml claims/small.toml --out site")
    assert "The claim for games with no negative gap." in Path("site/witness.html").read_text(encoding="utf-8")
    assert "Hypotheses that are needed" in Path("site/small.html").read_text(encoding="utf-8")


@files("certificates")
def test_a_certificate_is_valid(path, run):
    certificate = json.loads(path.read_text(encoding="utf-8"))
    result = json.loads(run(f"recheck '{path}' --json"))
    assert result["valid"] is True
    if "lower" in certificate:
        assert (result["lower"], result["upper"]) == (certificate["lower"], certificate["upper"])


@files("games")
def test_a_saved_game_is_read(path):
    saved, named = verify.Game.load(path), verify.Game.load(path.stem)
    assert (saved.kind, saved.payoffs) == (named.kind, named.payoffs)
