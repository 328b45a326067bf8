"""Claim files as people write them, and the limits on what is read."""

import re
import tomllib
from dataclasses import fields
from fractions import Fraction
from itertools import takewhile
from pathlib import Path

import pytest

import verify
from verify.claims.catalogue import find_claim
from verify.claims.claim import Claim
from verify.claims.files import from_table, read_claim, to_toml
from verify.claims.statement import statements
from verify.claims.vocabulary import Setting, builtin
from verify.dynamics.rules import rule_from
from verify.errors import InputError
from verify.games.game import KINDS

CLEAN = """title = "Growth"
game = "one-population"
assume = ["gap_min >= 0", "x_min >= delta"]
claim = "d1 >= 1/10 * delta^2 * s - 0"
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="claim.toml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return statements(find_claim(str(tmp_path / name)))[0]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "# a comment\n\n\n" + CLEAN.rstrip(),
        CLEAN.replace("assume", "Assume").replace("claim", "CLAIM").replace("one-population", "One Population"),
        CLEAN.replace(">=", "≥").replace("delta", "δ").replace("^", "**").replace(" - ", " − ").replace(" * s", "·s"),
        CLEAN.replace('"gap_min >= 0"', '"", """gap_min\n  >=\u00a00"""'),
        CLEAN + "format = 1\npayoff-bound = 1.0\nrule = 'MWU'",
    ],
)
def test_another_spelling_is_the_same_statement(read, text):
    assert read(text, "other.TOML").formulas == read(CLEAN).formulas


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("assume", "asume"), "unknown key 'asume'; did you mean 'assume'"),
        (CLEAN + 'Claim = "d1 >= 0"', "gives 'claim' twice"),
        ('claim = "n >= 2"\n[define]\nk = "1"\nassume = "n >= 3"', "move it above"),
        ('claim = "n >= 2"\n[define]\nk = "1"\nPayoff_bound = 5', "move it above"),
        ('claim = "n >= 2"\n[[step]]\nshow = "n > 0"\nassume = "n >= 3"', "must stand above the first table"),
        (CLEAN.replace('"Growth"', "“Growth”"), "plain quotes"),
        (f"```toml\n{CLEAN}```", "backticks"),
        (CLEAN.replace("game = ", "game =\u00a0"), "no-break spaces"),
        (CLEAN.replace("delta^2", "\\delta^2"), "without backslashes"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("", "`claim`, which holds the conclusion, is missing"),
        (CLEAN + "format = 2", "has format 2"),
        (CLEAN + "sizes = [4, 2]", "greatest size"),
        (CLEAN.replace("gap_min", "gapmin"), "column 1: unknown name 'gapmin'; did you mean 'gap_min'"),
        (CLEAN.replace("d1 >=", "d1 ="), "equality is written =="),
        (CLEAN.replace("1/10 * delta", "2 delta"), "a product needs *"),
        (CLEAN.replace("d1", "dh"), "dh belongs to a whole density"),
        (CLEAN.replace("d1", "x[3]"), "no fixed index 3"),
        (CLEAN.replace("d1", "rate(d1)"), "rate needs a rule with a flow"),
        (CLEAN.replace("one-population", "zero-sum"), "belongs to one-population games"),
        (CLEAN.replace("d1", "__import__(os)"), "expected a number, a name"),
        (CLEAN + '[define]\na = "b"\nb = "a"', "depends on itself"),
        (CLEAN + '[define]\na = "x[j]"', "leaves the index j free"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        read_claim(tmp_path / "absent.toml")


@pytest.mark.parametrize("kind", KINDS)
def test_the_manual_lists_every_name(kind):
    manual = (Path(__file__).parents[2] / "docs" / "claims.md").read_text(encoding="utf-8")
    rule = rule_from("omwu")
    names = builtin(Setting(kind, rule)).public()
    assert [name for name in names if not re.search(rf"`{re.sub(r'^d[0-9]+', 'd2', name)}[`\[]", manual)] == []


@pytest.mark.parametrize("name", ["density", "start", "regulariser", "eps0"])
def test_a_variable_may_share_its_name_with_a_key_of_witnesses(name):
    outcome = verify.check({"variables": [name], "claim": f"{name}^2 >= {name}"})
    assert outcome.verdict == "refuted" and 0 < outcome.witness[f".{name}"] < 1


def test_the_printed_claim_has_every_part_of_the_statement():
    """A new part of a statement fails this until it is given a value here, and is printed."""
    shared = {"title": "T", "claim": "K > 0", "assume": "K > 1", "rule": "omwu", "sizes": [2, 3], "small_step": True}
    shared |= {"payoff_bound": Fraction(1, 2), "variables": "K", "fields": "f", "sequences": "g", "define": {"L": "K"}}
    claims = [
        from_table(shared | {"game": "bimatrix", "column_payoffs": "2 * A[j,k]"}),
        from_table(shared | {"game": "normal-form", "players": 3, "experiment": {"name": "runs"}}),
    ]
    stated = [field.name for field in takewhile(lambda field: field.name != "let", fields(Claim))]
    blank = Claim("", ())
    for name in set(stated) - {"context", "rule_file", "is_fact"}:  # printed under `assume`, under `rule`, and never
        assert any(getattr(claim, name) != getattr(blank, name) for claim in claims), name
        for claim in claims:
            assert getattr(from_table(tomllib.loads(to_toml(claim))), name) == getattr(claim, name), name


def test_a_dictionary_holds_the_text_of_its_rule_and_not_the_path(tmp_path):
    (tmp_path / "rule.toml").write_text('update = ["p[a] = p[a] + 3 * eps * u[a]"]')
    claim = from_table({"game": "zero-sum", "rule": str(tmp_path / "rule.toml"), "claim": "d2 >= 0"})
    assert "3 * eps" in to_toml(claim)


@pytest.mark.parametrize("name", ["step", "game", "sizes", "witness", "expect", "payoff_bound"])
def test_a_definition_may_have_the_name_of_a_key_that_could_not_have_its_value(name):
    claim = from_table({"claim": f"{name} > 0", "define": {name: "1/(t+1)"}})
    assert claim.define == {name: "1/(t+1)"}
