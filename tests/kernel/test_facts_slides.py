"""The textbook facts under the proofs of Renault's slides."""

import random
from dataclasses import replace
from fractions import Fraction

import pytest
from horizon import truths
from models import TRUE, Model, array

from verify.claims.statement import statements
from verify.evaluation.judging import judge
from verify.kernel.facts import facts
from verify.methods.search import search

LENGTH = 90


def small(rng, denominator=2):
    return Fraction(rng.randint(-3, 3), denominator)


def sequence(rng, limit=None):
    """It settles, oscillates or grows."""
    limit, size = small(rng) if limit is None else limit, small(rng)
    ratio = Fraction(rng.choice(["0", "1/2", "-1/2", "1/3", "-1", "3/2"]))
    return [limit + size * ratio**t for t in range(LENGTH)]


def limit_laws(rng):
    return {"f": sequence(rng), "g": sequence(rng), "a": small(rng), "b": small(rng)}


def limit_of_sum(rng):
    return {"f": list(zip(sequence(rng), sequence(rng), strict=True))}


def limit_order(rng):
    f = sequence(rng)
    return {"f": f, "a": min(*f, round(2 * f[-1]) / Fraction(2))}


def squeeze(rng):
    g = list(map(abs, sequence(rng, rng.choice([0, 0, 1]))))
    return {"g": g, "f": [value * Fraction(rng.randint(0, 4), 4) for value in g]}


#: Fact -> its cases, and for each conclusion a change that makes it false.
TEMPORAL = {
    "limit-laws": (
        limit_laws,
        [("+ b * limit(g)", "- b * limit(g)"), (" and converges(g)", ""), ("== limit", "> limit")],
    ),
    "limit-of-sum": (limit_of_sum, [("all(", "any(")]),
    "limit-order": (limit_order, [(">= a", "> a")]),
    "squeeze": (squeeze, [(" and limit(g) == 0", "")]),
}


@pytest.mark.parametrize("name", TEMPORAL)
def test_a_fact_about_sequences_holds_where_its_near_misses_fail(name):
    fact, (draw, changes), rng = facts()[name], TEMPORAL[name], random.Random(1)
    misses = [text.replace(*change) for text, change in zip(fact.claim, changes, strict=True)]
    caught = set()
    for _ in range(80):
        hypotheses, conclusions, wrong = truths(fact, draw(rng), extra=misses)
        assert set(hypotheses) <= {1} and set(conclusions) == {1}
        caught |= {text for text, truth in zip(misses, wrong, strict=True) if truth < 0}
    assert caught == set(misses)


def test_monotone_convergence_needs_both_premises():
    fact, rng, seen = facts()["monotone-convergence"], random.Random(1), set()
    for _ in range(200):
        values = {"f": sequence(rng), "a": small(rng)}
        (assumed,), (converges,), parts = truths(fact, values, extra=["always(a <= f)", "always(next(f) <= f)"])
        assert converges == 1 or assumed == -1
        seen.add((assumed, converges, *parts))
    assert {(1, 1, 1, 1), (-1, -1, 1, -1), (-1, -1, -1, 1)} <= seen


def test_hoeffding_holds_and_its_constant_is_sharp():
    fact = facts()["hoeffding"]
    (statement,), rng = statements(fact), random.Random(0)
    for _ in range(150):
        weights = [rng.randint(1, 9) for _ in range(rng.randint(2, 5))]
        X = [Fraction(rng.randint(-30, 30), rng.choice([10, 1000])) for _ in weights]
        case = {
            "p": [Fraction(w, sum(weights)) for w in weights],
            "X": X,
            "low": min(X),
            "high": max(X) + Fraction(1, 999),
        }
        assert judge(statement, case).status == "satisfies"
    (stronger,) = statements(replace(fact, claim=(fact.claim[0].replace("/ 8", "/ 8.1"),)))
    coin = {"p": ["1/2", "1/2"], "X": ["1/10", "-1/10"], "low": "-1/10", "high": "1/10"}
    assert [judge(one, coin).status for one in (statement, stronger)] == ["satisfies", "violates"]


def test_the_search_breaks_no_law_of_exp_but_a_wrong_one():
    """Balls cannot confirm an equation between irrational numbers, but they can refute one."""
    fact = facts()["exp-laws"]
    assert search(statements(fact)[0], samples=0).counterexample is None
    wrong = replace(fact, claim=("exp(a + b) == exp(a) + exp(b)",))
    assert search(statements(wrong)[0], samples=0).counterexample


@pytest.mark.parametrize("f", [[5, 1], [0, "1/2"], [3, 2, 0], [1, 2, 1]])
@pytest.mark.parametrize("a", [0, 1, 2])
def test_the_definition_of_a_limit(f, a):
    """On sequences that end in a constant or in a period of two."""
    (statement,) = statements(facts()["limit-definition"])
    leaves = {".f": array(f), ".a": array(a), "period": array(len(f) - 1)}
    model = Model(statement, 2, 2, 0, leaves)
    assert all(model.truth(sentence.formula) == TRUE for sentence in statement.conclusions)
    near = statement.conclusions[-1].formula.args[0]
    assert (model.truth(near) == TRUE) == (len(f) == 2 and f[-1] == a)
