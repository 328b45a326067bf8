"""What `bound`, `max-step` and `simulate` quote comes from the claim files, and says no more than they do."""

from dataclasses import replace
from fractions import Fraction

import pytest

import verify
from verify.claims import quotes
from verify.claims.catalogue import ROOT, builtin_claim
from verify.claims.files import from_table, read_claim
from verify.claims.statement import statements
from verify.dynamics.rules import rule_from
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.language.symbolic import to_sympy
from verify.proving.search import evaluate, search
from verify.simulation.play.bounds import regret_bound

DELTA, EPS = Fraction(1, 10), Fraction(1, 100)
RUN = {"square": "1/10", "particles": 16, "steps": 10, "delta": DELTA}


@pytest.fixture
def catalogue(monkeypatch):
    return lambda *claims: monkeypatch.setattr(quotes, "quoted_claims", lambda: claims)


def test_a_changed_file_changes_the_bound_and_the_step(catalogue):
    claim = builtin_claim("4.7")
    catalogue(replace(claim, id="mine", context=("gap_min >= 0", "eps <= s / 7"), define={"gain": "eps / n"}))
    theorem = verify.bound("figure-2", eps=EPS).theorem
    assert (theorem.id, theorem.lower, theorem.max_eps, theorem.applies) == ("mine", 1 + EPS / 3, Fraction(1, 70), True)
    assert verify.max_step("figure-2", budget=1).theorem == {"id": "mine", "max_eps": Fraction(1, 70)}


def new_claim(**changes):
    table = {"game": "one-population", "claim": "dh >= lam - 1/4", "expect": "proved", "quote": {"growth": "Mine"}}
    return from_table(table | changes)


def test_a_new_file_gives_a_lower_bound(catalogue):
    catalogue(new_claim())
    run = verify.simulate("figure-2", eps="1/123", **RUN)
    assert (run.lower_bound, run.lower_bound_source) == (7.5, "Mine")


@pytest.mark.parametrize(
    "changes",
    [
        {"expect": "refuted"},
        {"game": "zero-sum"},
        {"rule": "omwu"},
        {"sizes": [2, 2]},
        {"small_step": True},
        {"payoff_bound": "1/2"},
        {"assume": ["eps <= 1/1000"]},
        {"assume": ["gap[i,j] > 0"]},
        {"assume": ["x_min >= delta"]},
        {"assume": ["t >= 5"]},
        {"assume": ["A[j,k] >= 0"]},
        {"claim": "dh <= lam"},
    ],
    ids=str,
)
def test_a_claim_that_does_not_cover_the_run_is_not_quoted(catalogue, changes):
    catalogue(new_claim(**changes))
    assert quotes.growth(verify.Game.load("figure-2"), rule_from("mwu"), DELTA, EPS) is None


def test_a_bound_with_no_proof_says_so():
    found = quotes.growth(verify.Game.load("figure-2"), rule_from("omwu"), DELTA, EPS)
    assert found.source.endswith("tested, not proved")


@pytest.mark.parametrize("name", ["n", "m", "size", "a_max", "c", "s", "gap_min"])
def test_each_measure_has_the_value_that_the_evaluator_gives(name):
    game = verify.Game.one_population([[3, 0, -5], [1, 2, 4], [0, 7, "1/2"]])
    (statement,) = statements(builtin_claim("4.7"))
    measures = quotes.Measures(game, rule_from("mwu"), DELTA, EPS)
    assert getattr(measures, name) == evaluate(statement.given(game), {}, name)


@pytest.mark.parametrize("path", sorted(ROOT.glob("*/slow/*.toml")), ids=lambda path: path.stem)
def test_a_quoted_claim_outside_the_catalogue_survives_a_short_search(path):
    (statement,) = statements(read_claim(path))
    found = search(statement, seed=1, samples=0)
    assert found.confirmed and not found.counterexample and not found.undefined


@pytest.mark.parametrize(
    "name, id", [("printed", "ogda-2"), ("corrected", "ogda-2-corrected"), ("sharp", "ogda-2-sharp")]
)
def test_the_ranges_of_the_step_that_ogda_decides_are_those_of_the_claims(name, id):
    claim = builtin_claim(id)
    (statement,) = statements(replace(claim, experiment={}))
    on_step = [sentence for sentence in statement.hypotheses if "eta" in sentence.text and "next" not in sentence.text]
    seen = set()
    for least, greatest in [(-4, 1), (-3, 1), (-1, 1), (1, 4)]:
        game = verify.Game.bimatrix([[1, 0], [0, 1]], [[least, 0], [0, greatest]])
        for eta in (Fraction(k, 24) for k in (5, 6, 7, 8, 11, 12, 13, 14, 16)):
            case = {"eta": eta, "mu_max": greatest}
            if claim.game:
                case = {"A": game.A, "B": game.B, "eps": eta, "mu": [least, greatest]}
            claimed = all(evaluate(statement, case, sentence.formula) for sentence in on_step)
            decided = {hypothesis.name: hypothesis.holds for hypothesis in verify.ogda(game, eta).hypotheses}
            assert decided[f"step-{name}"] == claimed, case
            seen.add(claimed)
    assert seen == {True, False}


def test_the_regret_bound_that_play_shows_is_that_of_the_claim():
    bound = parse(builtin_claim("ew-regret-corrected").claim[0]).args[1].args[1]
    names = {"total[a]": 0, "first(p[a])": Fraction(1, 7), "eta": Fraction(1, 3), "t": 5, "norm": 2}
    values = {parse(text): tree.num(value) for text, value in names.items()}

    def with_values(part):
        return values[part] if part in values else part.map(with_values)

    claimed = -to_sympy(to_text(with_values(bound)), {})
    assert regret_bound(1 / 7, 1 / 3, 5, 2) == pytest.approx(float(claimed), rel=1e-12)
