"""What an outcome shows is the same in all the readings of its claim, or names its classes."""

import random
from fractions import Fraction
from pathlib import Path

import pytest

import verify
from verify.claims.files import from_table
from verify.commands import applicability as listing
from verify.reporting.answers import applicability
from verify.verdicts.readings import labelled

BOTH = {"game": ["zero-sum", "polymatrix"]}
#: Within the payoff bound as a zero-sum game, and six times beyond it as a polymatrix game.
CONSTANT_SUM = verify.Game.bimatrix([["1/2", "-1/2"], ["-1/2", "1/2"]], [[5, 6], [6, 5]])
STEP_LIMIT = BOTH | {"assume": ["eps <= 1/n"], "claim": "eps * n <= 1"}


def page(claim, folder, **options):
    path = folder / "mine.toml"
    path.write_text("".join(f"{key} = {value!r}\n" for key, value in claim.items()))
    verify.report(path, out=folder / "report", format="markdown", **options)
    return "".join(page.read_text() for page in (folder / "report").glob("*.md"))


def test_labels_give_back_what_each_class_said():
    draw = random.Random(0)
    for _ in range(200):
        said = {kind: draw.sample(range(5), draw.randint(0, 5)) for kind in "abc"[: draw.randint(1, 3)]}
        for kind, own in said.items():
            assert sorted(entry for entry, classes in labelled(said) if kind in classes or not classes) == sorted(own)


@pytest.mark.parametrize("claim", ["det <= 1 + 1/20000", "n == 2 or eps >= 1/20", "n * eps <= 1/5"])
def test_no_scope_of_a_rescaled_game_is_worded_without_the_scale(claim):
    outcome = verify.check(BOTH | {"claim": claim}, CONSTANT_SUM, eps="1/100", rescale=True)
    assert (outcome.to_json()["scale"], outcome.quantities["eps"]) == ("6", Fraction(1, 100))
    for scope in (outcome.scope, *(str(part.decision.scope) for part in outcome.parts)):
        assert scope.startswith("rescaled: the payoffs divided by 6")


def test_a_report_gives_the_scale_of_all_readings(tmp_path):
    text = page(BOTH | {"claim": "n == 2 or eps >= 1/20"}, tmp_path, game=CONSTANT_SUM, eps="1/100", rescale=True)
    assert "after rescaling" in text and "divided by 6" in text


def test_a_greatest_step_names_its_reading(tmp_path):
    outcome = verify.check(STEP_LIMIT, "matching-pennies")
    own = {kind: fields["quantities"]["eps_max"] for kind, fields in outcome.to_json()["by_class"].items()}
    assert "eps_max" not in outcome.quantities and own == {"zero-sum": "1/2", "polymatrix": "1/4"}
    assert "eps_max = 1/4  (for polymatrix games)" in str(outcome)
    assert "As it reads for polymatrix games: " in page(STEP_LIMIT, tmp_path, game="matching-pennies")


def test_a_reading_that_does_not_apply_is_not_covered():
    outcome = verify.check(STEP_LIMIT, "matching-pennies", eps="1/3")
    assert outcome.scope.endswith("(for zero-sum games); not-applicable for polymatrix games")
    assert "It does not apply at this step." in str(applicability(outcome))


def test_a_witness_names_its_reading():
    assert verify.check(BOTH | {"claim": "n == 4"}, "matching-pennies").scope.endswith("(for zero-sum games)")
    (dropped, _) = verify.check(BOTH | {"assume": ["m == 2"], "claim": "m == 2"}, drop_each=True).dropped
    assert dropped.classes == ("zero-sum",)
    tuned = verify.check(BOTH | {"variables": ["K"], "claim": "n <= K"}, "matching-pennies", best="K")
    assert tuned.best.classes == ("polymatrix",)


@pytest.mark.parametrize("seed", range(8))
def test_each_reading_can_be_read_back_from_the_outcome(seed):
    draw = random.Random(seed)
    claim = BOTH | {"assume": [f"eps <= {draw.randint(1, 9)}/n"], "claim": f"eps * n <= {draw.randint(3, 12)}"}
    game = draw.choice([CONSTANT_SUM, CONSTANT_SUM.scaled(Fraction(4)), "matching-pennies"])
    first = verify.check(claim, game, eps=draw.choice([None, "1/10", 1]), rescale=draw.random() < 0.5)
    for outcome in filter(None, (first, first.rescaled, first.anyway)):
        assert outcome.verdict == "refuted" or len(outcome.parts) == 2
        for part in outcome.readings:
            assert (part.scale, part.statement.game) == (outcome.scale, outcome.statement.game)
            shown = (entry for entry, classes in outcome.labelled_quantities if part.kind in classes or not classes)
            assert dict(shown) == part.quantities
            assert outcome.quantities.items() <= part.quantities.items()


def test_the_claims_that_a_game_meets_give_the_step_of_each_reading(monkeypatch):
    monkeypatch.setattr(listing, "paths", lambda: {"mine": Path("paper", "mine.toml")})
    monkeypatch.setattr(listing, "builtin_claim", lambda id: from_table(STEP_LIMIT, id))
    rows = listing.applicability_rows(listing.published_claims(verify.Game.load("matching-pennies"), {}))
    assert rows == [("applies", "mine (for zero-sum games): eps up to 1/2\nmine (for polymatrix games): eps up to 1/4")]
