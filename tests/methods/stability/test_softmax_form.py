"""Exponential weights, written with weights or with a choice, have the fixed points and cycles of the built-in rule."""

import numpy as np
import pytest

import verify
from verify.dynamics.rules import rule_from
from verify.dynamics.softmax_form import softmax_form

CONGESTION = verify.Game.one_population([[-2, 0], [0, -1]])


def normalised(weight):
    return f"z[a] = {weight.format('a')} / sum(mates[a,b] * {weight.format('b')} for b in actions)"


WEIGHTS, SOFTMAX = normalised("p[{}]"), normalised("exp(p[{}])")
OPTIMISTIC = ["now[a] = u[a]", "p[a] = p[a] * exp(eps * (2 * now[a] - old[a]))", "old[a] = now[a]"]
SPELLINGS = [
    ("mwu", {"choice": WEIGHTS, "update": ["p[a] = exp(eps * u[a]) * p[a]"]}),
    ("mwu", {"choice": normalised("exp(-eps * p[{}])"), "update": ["p[a] = p[a] - u[a]"]}),
    ("mwu", {"choice": normalised("exp(p[{}] / 3)"), "update": ["p[a] = p[a] + 3 * eps * u[a]"]}),
    ("omwu", {"choice": WEIGHTS, "memory": ["old[a] = u[a]"], "update": OPTIMISTIC}),
    ("linear-mwu", {"choice": WEIGHTS, "update": ["p[a] = p[a] * (1 + eps * u[a])"]}),
    ("replicator", {"choice": WEIGHTS, "flow": ["rate(p[a]) = p[a] * u[a]"]}),
]


@pytest.mark.parametrize("game", ["matching-pennies", CONGESTION])
@pytest.mark.parametrize(("name", "rule"), SPELLINGS)
def test_another_spelling_has_the_same_fixed_points(name, rule, game):
    def found(rule):
        return [(point.at, point.verdict, point.polynomial) for point in verify.stability(game, rule, "1/4").points]

    assert found(rule) == found(name) != []


def test_and_the_same_cycles():
    own, built_in = (verify.cycles(CONGESTION, rule, 10, 3) for rule in (SPELLINGS[0][1], "mwu"))
    assert [cycle.points for cycle in own.cycles] == [cycle.points for cycle in built_in.cycles] != []


@pytest.mark.parametrize(
    ("choice", "update", "old_p"),
    [
        (WEIGHTS, "p[a] = p[a]^(9/10) * (1 + eps)^u[a] / (2 + z[a])", np.exp),
        (normalised("exp(-2 * p[{}])"), "p[a] = 9/10 * p[a] - eps * u[a] + p[a] / 20", lambda p: p / -2),
    ],
)
def test_the_new_form_plays_the_same_strategies(choice, update, old_p):
    rule, start = rule_from({"choice": choice, "update": [update]}), np.array([[0.3, -0.2]])
    old, new = (
        verify.simulate(CONGESTION, own, eps="1/2", steps=7, start=p).strategies
        for own, p in ((rule, old_p(start)), (softmax_form(rule), start))
    )
    np.testing.assert_allclose(old, new, rtol=1e-12)


@pytest.mark.parametrize(
    "rule",
    [
        {"choice": WEIGHTS, "update": ["p[a] = p[a] + eps * u[a]"]},  # the total weight changes the play
        {"choice": normalised("exp(0 * p[{}])"), "update": ["p[a] = p[a] + eps * u[a]"]},
        {"choice": normalised("exp(p[{}]^2)"), "update": ["p[a] = p[a] + eps * u[a]"]},
        {"choice": "z[a] = p[a] / sum(p[b] for b in actions)", "update": ["p[a] = p[a] * exp(u[a])"]},
        "regret-matching",
    ],
)
def test_no_other_rule_is_rewritten(rule):
    assert softmax_form(rule_from(rule)) is None
