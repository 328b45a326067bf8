"""A user's own lemmas and folders, and the options that find constants and save proofs."""

import json
from fractions import Fraction

import pytest

import verify
from verify.claims.files import from_table, read_claim
from verify.claims.statement import statements
from verify.methods import proofs
from verify.methods.tactics.uses import uses

LEMMA = """
title = "<b>A bound</b>"
variables = ["f[rows]"]
claim = "sum(f[i] for i in rows)^2 <= {factor} * sum(f[i]^2 for i in rows)"
"""
THEOREM = """
variables = ["g[cols]"]
{use}
claim = "sum(g[k] + 1 for k in cols)^2 <= m * sum((g[k] + 1)^2 for k in cols)"
"""
STEP = """
[[step]]
lemma = "lemmas/means.toml"
where = { rows = "cols", "f[k]" = "g[k] + 1" }
"""
SPREAD = "sum(x[j] * g[j]^2 for j in rows) - sum(x[j] * g[j] for j in rows)^2"
SOFTMAX = {"game": "one-population", "variables": ["g[rows]", "K"]}
SOFTMAX["claim"] = f"{SPREAD} <= K * sum(g[j]^2 for j in rows)"


@pytest.fixture
def paper(tmp_path):
    folder = tmp_path / "paper"
    (folder / "lemmas").mkdir(parents=True)
    (folder / "lemmas/means.toml").write_text(LEMMA.format(factor="n"))
    (folder / "cites.toml").write_text(THEOREM.format(use="") + STEP)
    (folder / "uses.toml").write_text(THEOREM.format(use='use = ["lemmas/means.toml"]'))
    (folder / "rule.toml").write_text('assume = []\nupdate = ["p[a] = p[a] + eps * u[a]"]')
    return folder


def without_search(monkeypatch):
    monkeypatch.setattr(proofs, "find_proof", lambda statement: None)


@pytest.mark.parametrize("name", ["cites.toml", "uses.toml"])
def test_a_lemma_with_no_steps_is_proved_and_used(paper, name):
    outcome = verify.check(paper / name)
    assert (outcome.verdict, outcome.lemmas) == ("proved", ("lemmas/means.toml",))
    assert [step.use for step in outcome.steps if step.use] == ["lemmas/means.toml"]


def test_a_word_under_use_stands_for_a_family_of_built_in_lemmas():
    claim = "exp(sum(x[j] * u[j] for j in rows)) <= sum(x[j] * exp(u[j]) for j in rows)"
    (statement,) = statements(from_table({"game": "one-population", "use": ["jensen"], "claim": claim}))
    assert uses(statement)[0].steps[-1].written.use == "jensen-exp"


def test_an_edit_of_a_lemma_counts_at_once(paper):
    (paper / "cites.toml").write_text(THEOREM.format(use="").replace("<= m *", "<= 1 *") + STEP)
    for factor in ("n", "1"):  # the second would give the false theorem
        (paper / "lemmas/means.toml").write_text(LEMMA.format(factor=factor))
        own = verify.check(paper / "cites.toml").evidence.own_steps
        assert not own.complete
        assert (own.follows, own.unproved) == ((False, ()) if factor == "n" else (True, ("lemmas/means.toml",)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('use = ["../cites.toml"]' + LEMMA.format(factor="n"), "circular: cites.toml uses means.toml uses cites.toml"),
        ('use = ["gone.toml"]' + LEMMA.format(factor="n"), "means cites 'gone.toml', and there is no file"),
        ('use = ["log-tangnet"]' + LEMMA.format(factor="n"), "means uses 'log-tangnet'.*log-tangent"),
        (LEMMA.format(factor="nn"), "means: .*unknown name 'nn'"),
        ("claim = ", "means.toml is not valid TOML"),
    ],
)
def test_a_fault_in_a_lemma_is_named(paper, text, message):
    (paper / "lemmas/means.toml").write_text(text)
    with pytest.raises(verify.InputError, match=message):
        verify.check(paper / "cites.toml")


@pytest.mark.parametrize("option", ["certificate", "save_proof"])
@pytest.mark.parametrize("name", ["cites.toml", "lemmas/means.toml"])
def test_no_output_replaces_a_claim_or_its_lemma(paper, option, name):
    before = (paper / name).read_text()
    with pytest.raises(verify.InputError):
        verify.check(paper / "cites.toml", **{option: paper / name})
    assert (paper / name).read_text() == before


def test_a_folder_is_checked_and_reported_as_one_project(paper, tmp_path):
    verify.report(paper, out=paper / "report")
    assert 'href="means.html"' in (paper / "report/cites.html").read_text()
    assert 'href="uses.html"' in (paper / "report/means.html").read_text()
    assert [(each.id, each.verdict) for each in verify.check(paper)] == [
        (name, "proved") for name in ("cites", "means", "uses")
    ]
    (tmp_path / "empty").mkdir()
    with pytest.raises(verify.InputError, match="holds no claim file"):
        verify.check(tmp_path / "empty")


def test_a_lemma_with_no_page_is_stated_as_text(paper, tmp_path):
    verify.report(paper / "uses.toml", out=tmp_path / "out")
    page = (tmp_path / "out/uses.html").read_text()
    assert "&lt;b&gt;A bound" in page and "<b>A bound" not in page


def test_the_questions_of_a_lemma_are_written_under_its_name(paper, tmp_path):
    verify.check(paper / "cites.toml", smtlib=tmp_path / "smt")
    assert any(file.name.startswith("lemmas_means.toml-step") for file in (tmp_path / "smt").iterdir())


@pytest.mark.parametrize(
    "table",
    [
        {"game": "zero-sum", "claim": ["0 <= d4", "d4 <= d2^2 / 2"]},
        {"game": ["zero-sum", "coordination"], "claim": "abs(sum(x[j] * u[j] for j in rows)) <= 1"},
        {"variables": ["a"], "claim": "a^2 >= 0"},
        {"variables": ["a"], "assume": "a > 0", "claim": "log(a) <= a - 1"},
        {"variables": ["f[rows]"], "assume": "f[i] > 0", "claim": "f[j] / sum(f[i] for i in rows) <= 1"},
    ],
)
def test_a_saved_proof_needs_no_search(table, tmp_path, monkeypatch):
    first = verify.check(table, save_proof=tmp_path / "saved.toml")
    assert first.verdict == "proved"
    without_search(monkeypatch)
    again = verify.check(tmp_path / "saved.toml")
    assert again.verdict == "proved" and again.statement.formulas == first.statement.formulas


def test_a_saved_proof_finds_its_lemma_from_another_folder(paper, tmp_path):
    verify.check(paper / "uses.toml", save_proof=tmp_path / "saved.toml")
    assert list(read_claim(tmp_path / "saved.toml").cited) == ["paper/lemmas/means.toml"]
    assert verify.check(tmp_path / "saved.toml").evidence.own_steps.complete


def test_nothing_is_saved_without_a_proof(tmp_path):
    outcome = verify.check({"variables": ["a"], "claim": "a >= 0"}, save_proof=tmp_path / "saved.toml")
    assert not (tmp_path / "saved.toml").exists() and "none was saved" in outcome.notes[-1]


def test_the_best_constant_is_the_sharp_one_and_is_saved_as_a_hypothesis(tmp_path):
    outcome = verify.check(SOFTMAX, best="K", save_proof=tmp_path / "saved.toml")
    assert (outcome.verdict, outcome.best.proved) == ("proved", Fraction(1, 2))
    assert read_claim(tmp_path / "saved.toml").assume == ("K == 1/2",)


@pytest.mark.parametrize("first", ["sum(f[i]^2 for i in rows)", "K0 * sum(f[i]^2 for i in rows)"])
def test_a_conserved_energy_is_found_from_its_shape(first):
    table = {
        "variables": ["K0", "K1", "K2", "eta"],
        "sequences": ["f[rows]", "g[rows]"],
        "assume": ["always(next(f[i]) == f[i] + 3 * eta * g[i])", "always(next(g[i]) == g[i] - 7 * eta * next(f[i]))"],
        "define": {"V": f"{first} + sum(K1 * g[i]^2 + K2 * eta * f[i] * g[i] for i in rows)"},
        "claim": "next(V) == V",
    }
    outcome = verify.check(table, find="K0, K1, K2" if "K0" in first else ["K1", "K2"])
    found = json.loads(json.dumps(outcome.to_json()))["found"]
    assert (outcome.verdict, found.pop("K0", "1"), found) == ("proved", "1", {"K1": "3/7", "K2": "3"})


@pytest.mark.parametrize(
    "table",
    [
        {"assume": ["a >= K1", "a <= K2"], "claim": "a^2 < 0"},
        {"claim": "K1 * a^2 > K2^2 implies a < 0"},
        {"claim": "K1 * a + K2 * a^2 == 0"},
    ],
    ids=["contradictory hypotheses", "a premise that never holds", "all zero"],
)
def test_values_at_which_the_claim_says_nothing_are_not_found(table):
    assert verify.check({"variables": ["a", "K1", "K2"], **table}, find="K1,K2").found is None


def test_a_lyapunov_function_is_found_on_the_boundary_of_its_program():
    table = {
        "variables": ["K1", "K2", "K3"],
        "sequences": ["a", "b"],
        "assume": ["always(next(a) == a / 2 + 3 * b)", "always(next(b) == b / 2)"],
        "define": {"V": "K1 * a^2 + K2 * a * b + K3 * b^2"},
        "claim": ["V >= a^2 + b^2", "next(V) <= 9/10 * V"],
    }
    assert verify.check(table, find="K1,K2,K3").verdict == "proved"


def test_found_values_meet_the_hypotheses():
    outcome = verify.check({**SOFTMAX, "assume": "K < 3/5"}, find="K")
    assert outcome.verdict == "proved" and Fraction(1, 2) <= outcome.found["K"] < Fraction(3, 5)
    none = verify.check({**SOFTMAX, "assume": "K < 1/3"}, find="K")
    assert (none.verdict, none.found) == ("refuted", None) and "No values of K" in none.notes[0]


@pytest.mark.parametrize("options", [{"find": "L"}, {"find": " "}, {"find": "g"}, {"find": "K", "best": "K"}])
def test_what_cannot_be_found_is_refused(options):
    with pytest.raises(verify.InputError, match="`find`"):
        verify.check(SOFTMAX, **options)


@pytest.mark.parametrize(
    ("assumed", "claim"),
    [("x_min >= K", "det >= 2"), ("a_max <= K", "x[1] >= 2"), ("K >= 0", "x[j] >= K implies u[j] >= 5")],
)
def test_a_value_that_no_case_meets_is_not_the_best(assumed, claim):
    outcome = verify.check({"game": "zero-sum", "variables": ["K"], "assume": [assumed], "claim": claim}, best="K")
    assert (outcome.verdict, outcome.best.proved, outcome.best.unrefuted) == ("refuted", None, None)


@pytest.mark.parametrize("keyword", ["best", "find"])
def test_a_constant_that_is_sought_cannot_be_given(keyword):
    claim = {"variables": ["delta", "b"], "assume": ["b <= 1"], "claim": "b <= delta"}
    with pytest.raises(verify.InputError, match="give it none"):
        verify.check(claim, delta="1/4", **{keyword: "delta"})


@pytest.mark.parametrize(
    "claim",
    [
        {"claim": "everywhere(x_min >= K implies x[1] >= 2)"},
        {"claim": "always(b >= K implies b < 0)", "sequences": ["b"], "assume": ["always(0 <= b <= 1)"]},
        {"claim": "eps >= K implies det >= 2", "small_step": True},
    ],
)
def test_a_premise_that_nothing_meets_gives_no_constant(claim):
    assert verify.check({"game": "one-population", "variables": ["K"]} | claim, find="K").found is None


def test_a_value_at_which_the_claim_has_none_is_not_called_unrefuted():
    claim = {"variables": ["b", "K"], "assume": ["b > 0"], "claim": "b / K <= b"}
    assert verify.check(claim, best="K").best.unrefuted != 0
