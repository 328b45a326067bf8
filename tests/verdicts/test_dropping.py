"""A statement without a hypothesis assumes a part of what it did, or says what it assumes instead."""

import random
from fractions import Fraction

import pytest

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.commands.max_step_of_claim import question
from verify.dynamics.rules import rule_from
from verify.methods.bounds.problem import FtrlProblem

KINKS = "derivatives_keep_to_the_support"
SYMMETRY = {"game": "zero-sum", "rule": "ftrl", "assume": ["steep"], "claim": "H[a,b] == H[b,a]"}


@pytest.mark.parametrize(
    ("claim", "instead"),
    [
        ({"game": "zero-sum", "assume": ["always(mass >= lam)"], "claim": ["dh >= 0", "mass >= lam"]}, "mass >= lam"),
        (SYMMETRY, KINKS),
    ],
)
def test_a_hypothesis_whose_place_another_takes_is_not_called_idle(claim, instead):
    outcome = verify.check(claim, drop_each=True)
    entry = outcome.to_json()["dropped"][0]
    assert (entry["verdict"], entry["needed"], entry["assumed_instead"]) == ("proved", None, [instead])
    assert f"assuming instead {instead}" in str(outcome)


def test_the_outcome_without_failed_hypotheses_names_a_range_that_it_gains():
    outcome = verify.check(SYMMETRY | {"rule": "euclidean"}, "matching-pennies")
    assert outcome.anyway.scope.startswith(f"without the hypotheses that fail, assuming instead {KINKS}: ")


def test_the_largest_step_names_a_range_that_it_gains():
    claim = from_table(SYMMETRY | {"claim": "eps * H[a,a] <= 1"})
    problem = FtrlProblem.of(verify.Game.load("matching-pennies"), rule_from("euclidean"), Fraction(1, 10))
    assert f"Assumed instead: {KINKS}." in question(claim, problem, None)[1]


def assumed(statement):
    return {sentence.text for sentence in statement.hypotheses} | set(statement.ranges)


@pytest.mark.parametrize("seed", range(30))
def test_all_that_a_weaker_statement_assumes_was_assumed_or_is_named(seed):
    draw = random.Random(seed)
    hypotheses, conclusions = draw.choice(
        [
            (["always(mass >= lam)", "always(t >= 0)", "mass >= 1/2", "steep"], ["dh >= 0", "dh >= lam", "h >= 0"]),
            (["steep", "p[a] >= 0", "eps >= 2", "log(eps - 1) <= 1", "x_min >= delta"], ["det >= 1", "H[a,a] >= 0"]),
        ]
    )
    table = {"assume": draw.sample(hypotheses, 3), "claim": draw.choice(conclusions)}
    (statement,) = statements(from_table(table | {"game": "zero-sum", "rule": draw.choice(["mwu", "ftrl"])}))
    for hypothesis in statement.hypotheses:
        for weaker in (statement.without(hypothesis), statement.leaving_out([hypothesis])):
            assert assumed(weaker) <= (assumed(statement) - {hypothesis.text}) | set(weaker.assumed_instead)


def test_a_witness_that_may_refute_the_whole_claim_shows_no_need():
    outcome = verify.check({"game": "polymatrix", "assume": ["n >= 30"], "claim": "m >= 3"}, drop_each=True)
    assert [(entry.text, entry.needed) for entry in outcome.dropped] == [("n >= 30", True), ("a_max <= 1", None)]


def test_a_proof_shows_that_a_witness_breaks_a_hypothesis_on_a_value_that_it_lacks():
    outcome = verify.check({"variables": ["a", "b"], "assume": ["b >= a^2"], "claim": "b >= 0"}, drop_each=True)
    assert outcome.dropped[0].needed


@pytest.mark.parametrize("assumed", ["x_min > 0", "eps > 0", "0 < eps", "0 <= lam <= 1", "lam <= 1"])
def test_a_hypothesis_that_a_range_repeats_is_not_dropped(assumed):
    claim = {"game": "one-population", "payoff_bound": "none", "assume": [assumed], "claim": "next(x[j]) + lam > 0"}
    outcome = verify.check(claim, drop_each=True)
    assert not outcome.dropped and f"{assumed} was not dropped" in outcome.notes[0]


def test_a_range_that_repeats_a_part_of_a_hypothesis_is_named():
    (entry,) = verify.check({"assume": ["0 < eps <= 1"], "claim": "eps + 1 > 1"}, drop_each=True).dropped
    assert (entry.needed, entry.assumed_instead) == (None, ("eps > 0",))
