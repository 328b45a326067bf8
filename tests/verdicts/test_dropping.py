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
