"""The facts that hold almost surely, on long plays that are drawn here in plain numpy; and two definitions."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

from verify.claims.statement import statements
from verify.evaluation.judging import expression, judge
from verify.kernel.facts import facts
from verify.methods.search.guide import along_orbit

ROUNDS = 2000
PENNIES, COORDINATION = ((1, -1), (-1, 1)), ((1, 0), (0, 1))


@cache
def play(A, sign, eps, seed):
    rng, payoffs, p, draws = np.random.default_rng(seed), np.array(A), np.zeros((2, 2)), []
    for _ in range(ROUNDS + 1):
        j, k = (int(rng.random() < 1 / (1 + np.exp(own[0] - own[1]))) for own in p)
        p += float(eps) * np.array([payoffs[:, k], sign * payoffs[j]])
        draws.append([j + 1, k + 1])
    return {"A": A, "B": (sign * payoffs).tolist(), "eps": eps, "start": "0,0;0,0", "draws": draws, "t": 0}


def values(name, fields, case, text, rounds):
    """Of a formula in the fact's own definitions, with these in place of its fields."""
    fact = facts()[name]
    claim = replace(fact, fields=(), variables=(), assume=(), claim=("x[1] > 0",), define={**fact.define, **fields})
    (statement,) = statements(claim)
    return along_orbit(statement, case, *expression(statement, text), rounds)


@pytest.mark.parametrize("seed", range(2))
def test_the_noise_of_a_predictable_process_averages_out(seed):
    case, name = play(PENNIES, -1, Fraction(1, 100), seed), "martingale-large-numbers"
    (fair,) = values(name, {"g[j,k]": "A[j,k] + x[j]"}, case, "noise / (t + 1)", [ROUNDS])
    (peeking,) = values(name, {"g[j,k]": "played[j] * y[k]"}, case, "noise / (t + 1)", [ROUNDS])
    assert abs(fair) < 3 / np.sqrt(ROUNDS) and peeking > 0.2


@pytest.mark.parametrize(("game", "recurs"), [((PENNIES, -1, Fraction(1, 100)), True), ((COORDINATION, 1, 1), False)])
def test_an_event_recurs_just_when_its_chances_have_an_infinite_sum(game, recurs):
    case, fields = play(*game, 0), {"g[j,k]": "A[j,k] < 1"}
    count, chances = (
        np.diff(values("conditional-borel-cantelli", fields, case, f"total({name})", [ROUNDS // 10, ROUNDS // 5]))[0]
        for name in ("occurs", "chance")
    )
    assert (count > 50 and chances > 50) if recurs else (count == 0 and chances < 1e-9)


@pytest.mark.parametrize(("factor", "settles"), [("1 + A[j,k] / 2", True), ("1 + A[j,k] / 2 + 1/2", False)])
def test_a_positive_process_settles_if_it_does_not_rise_in_the_mean(factor, settles):
    """A gambler stakes half of a fortune f on each round of matching pennies, in which nobody learns."""
    case = play(PENNIES, -1, Fraction(1, 10**30), 0)
    drawn = f"sum(played[j] * played[k] * ({factor}) for j in rows for k in cols)"
    fields = {"f": f"exp(total(log({drawn})))", "after[j,k]": f"f * ({factor})"}
    rounds = range(150, 156)
    ratios, late = (values("martingale-convergence", fields, case, text, rounds) for text in ("mean / f", "f"))
    assert (ratios < 1 + 1e-9).all() == (np.ptp(late) < 1e-3) == settles


@pytest.mark.parametrize(
    ("q", "B", "status"),
    [
        ([1, 0, 1, 0], [[1, 0], [0, 1]], "satisfies"),
        (["1/2"] * 4, [[1, 0], [0, 1]], "outside"),  # a Nash equilibrium, but the actions in use pay differently
        ([1, 0, 0, 1], [[1, 0], [0, 1]], "outside"),
        (["1/2"] * 4, [[0, 1], [1, 0]], "outside"),
        ([1, 0, 1, 0], [[0, 1], [1, 0]], "outside"),
    ],
)
def test_the_definition_agrees_with_the_enumeration(q, B, status):
    (statement,) = statements(facts()["weakly-stable-definition"])
    assert judge(statement, {"A": COORDINATION, "B": B, "q": q}).status == status
    (bare,) = statements(replace(statement.claim, assume=(), variables=()))
    assert (judge(bare, {"A": COORDINATION, "B": B}).status == "satisfies") == (B[0][0] == 1)


TESTS = {
    "martingale-large-numbers": test_the_noise_of_a_predictable_process_averages_out,
    "conditional-borel-cantelli": test_an_event_recurs_just_when_its_chances_have_an_infinite_sum,
    "martingale-convergence": test_a_positive_process_settles_if_it_does_not_rise_in_the_mean,
    "weakly-stable-definition": test_the_definition_agrees_with_the_enumeration,
}
