"""The loops that are derived from a rule's text, against numpy and against a second implementation."""

import subprocess
import sys
from fractions import Fraction as F

import numpy as np
import pytest
from pytest import approx

import verify
from tests.simulation import reference
from tests.simulation.test_against_complex_steps import check_orbit, random_rule
from tests.simulation.test_general import general, random_game
from verify import Game, InputError
from verify.dynamics.rules import rule_from
from verify.simulation import batches, ensembles
from verify.simulation.compiled.derived.plan import RulePlan
from verify.simulation.derived_motion import DerivedMotion


def update(*lines, **more):
    return {"update": list(lines), **more}


MOMENTUM = update("v[a] = v[a] / 2 + u[a]", "p[a] = p[a] + eps * v[a]", memory=["v[a] = 0"])
RULES = {
    "momentum": MOMENTUM,
    "steps and schedule": update("p[a] = (t + 1) / (t + 3/2) * p[a] + eps * (1 + is_row[a]) * u[a] / sqrt(t + 1)"),
    "adaptive": update(
        "p[a] = p[a] + eps * u[a] / (1 + sqrt(S)) + eps * (-1)^t * 2^(-z[a]) / 9",
        "S = S + sum(u[b]^2 for b in actions)",
        memory=["S = 0"],
    ),
    "extremes": update(
        "best[a] = max(u[b] for b in actions if mates[a,b] > 0)",
        "low = min(z[j] + z[k] for j in rows for k in rows if j <= k)",
        "p[a] = p[a] + eps * (u[a] * low + max(best[a] - u[a], 1/10) * abs(p[a])^(4/3))",
    ),
    "drift": update("p[a] = 0.99 * p[a] + eps * u[a] + eps^2 * drift[a]", regulariser="tsallis"),
    "projected trial": update(*rule_from("mirror-prox").update, regulariser="euclidean"),
    "matrices": update("p[a] = p[a] + eps * sum(U[b,a] * exp(U[a,b] * z[b]) * z[a] for b in actions if b != a)"),
    "scaled choice": update("p[a] = p[a] + eps * u[a]", choice="z[a] = p[a] / 3"),
    "short memory": update("p[a] = p[a] / 10 + eps * 20 * u[a]"),
}


@pytest.mark.parametrize(
    "rule, shape, beta",
    [
        ("momentum", (3,), None),
        ("momentum", (6, 7), "1/10"),
        ("steps and schedule", (2, 2, 3), None),
        ("adaptive", (3, 1), None),
        ("extremes", (3, 2), None),
        ("drift", (2, 2, 3, 2), None),
        ("projected trial", (14,), None),
        ("matrices", (2, 3), None),
        ("scaled choice", (3,), "1/10"),
        ("short memory", (3, 3), None),
        ("regret-matching", (2, 3), None),
    ],
    ids=str,
)
def test_a_loop_agrees_with_numpy(rule, shape, beta, compiled):
    rule, game = RULES.get(rule, rule), random_game(shape)
    start = np.random.default_rng(0).uniform(-0.5, 0.5, (6, sum(shape)))
    start[:, [0, 1, -2, -1]] += 1  # so that regret matching mixes
    run = verify.simulate(game, rule, "1/20", 12, start, beta=beta, every=12)
    leg, moments = general(game, rule, "1/20", 12, start, beta)
    assert isinstance(run.motion, DerivedMotion)
    assert run.state == approx(leg.state, rel=1e-10)
    assert run.strategies == approx(leg.strategies, abs=1e-11)
    assert run.log_det == approx(leg.log_det, rel=1e-9, abs=1e-30)
    assert run.curve.mass_in_s1 == approx(moments.inside / 6)


@pytest.mark.parametrize("name", ["mirror-prox", "linear-mwu", "discounted-mwu", "ogda"])
def test_a_loop_agrees_with_complex_steps(name, compiled):
    step, parameters = reference.RULES[name]
    check_orbit(name, step, reference.Game((2, 3), 3), F(1, 50), parameters)


def test_the_loop_of_a_random_rule(compiled):
    check_orbit(*random_rule(0), reference.Game((3,), 0), F(1, 50))


def test_a_tiny_step_keeps_its_digits_with_memory(compiled):
    game, start = random_game((6, 7)), np.random.default_rng(0).uniform(-0.5, 0.5, (6, 13))
    run = verify.simulate(game, MOMENTUM, "1e-9", 40, start, beta="1/10")
    assert run.log_det == approx(general(game, MOMENTUM, "1e-9", 40, start, "1/10")[0].log_det, rel=1e-9, abs=0)


@pytest.mark.parametrize("term", ["log(5 - t + z[a])", "(1 - is_row[a]) * sqrt(5 - t)", "max(1 / (6 - t), 0)"])
def test_a_round_with_no_value_is_named(term, compiled):
    with pytest.raises(InputError, match="in round 6 the update"):
        verify.simulate("figure-2", update(f"p[a] = p[a] + eps * u[a] * {term}"), steps=50, square=1, particles=3)


def test_a_trial_step_with_no_value_is_named(compiled):
    rule = update("s[a] = p[a]", "p[a] = p[a] + log(z[a] - 1/10)", "p[a] = s[a] + eps * u[a]")
    with pytest.raises(InputError, match="in round 0 the update"):
        verify.simulate("figure-2", rule, start="0,0,-3")


def test_structure_is_used():
    def plan(rule, shape, eps=0.01, **values):
        return RulePlan(rule_from(rule, values), shape, eps, varying=False, few=False)

    def products(plan):
        return sum(array.kind == "sum" and len(array.sizes) == 2 for array in plan.arrays)

    assert not plan("alternating-mwu", (20, 30)).jacobian.factors
    assert [products(plan(rule, (30,))) for rule in ("linear-mwu", "regret-matching", "mirror-prox")] == [0, 0, 1]
    discounted = plan("discounted-mwu", (20, 30), alpha="1/10")
    assert [block.sizes for block in discounted.blocks] == [(19, 19)]
    assert discounted.key == plan("discounted-mwu", (20, 30), 0.3, alpha="1/7").key != plan("gda", (20, 30)).key


def test_workers_and_checkpoints_change_no_bit(compiled, monkeypatch, tmp_path):
    def run(**more):
        return verify.simulate("figure-2", MOMENTUM, steps=100, square=1, particles=200, **more).log_det.tobytes()

    monkeypatch.setattr(ensembles, "MOST_NUMBERS_PER_ITEM", 3 * 48)
    whole = run(threads=1)
    assert run(threads=3) == run(checkpoint=tmp_path) == run(checkpoint=tmp_path) == whole
    monkeypatch.setattr(batches, "OPERATIONS_PER_CALL", 1)
    assert np.frombuffer(run()) == approx(np.frombuffer(whole), rel=1e-12)


def test_a_long_run_is_compiled():
    run = verify.simulate(Game.load("figure-2"), MOMENTUM, steps=1000, square=1, particles=10_000)
    assert isinstance(run.motion, DerivedMotion)


def test_a_short_run_loads_no_compiler():
    script = """
import sys, verify
verify.simulate("figure-2", "mirror-prox", steps=100, start="1,0,0")
verify.simulate("figure-2", steps=100, square=1, particles=100).strategies
print({"numba", "llvmlite"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("line", ["idle = 1 / (t - 3)", "idle[a] = log(5/2 - t + z[a] / 4)"])
def test_a_line_that_nothing_uses_needs_a_value(line, is_compiled, request):
    if is_compiled:
        request.getfixturevalue("compiled")
    rule = update(line, "p[a] = p[a] + eps * u[a]")
    assert verify.simulate("matching-pennies", rule, "1/10", 3, "1,0;0,0").state == approx(
        verify.simulate("matching-pennies", "mwu", "1/10", 3, "1,0;0,0").state
    )
    with pytest.raises(InputError, match="round 3"):
        verify.simulate("matching-pennies", rule, "1/10", 5, "1,0;0,0")
