"""The compiled loops, the gradient methods and `play` against the general path, which reads only a rule's text."""

from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from pytest import approx

import verify
from verify import Game
from verify.dynamics.linear_moves import METHODS
from verify.dynamics.rules import built_in, rule_from
from verify.simulation.general import GeneralMotion
from verify.simulation.perturbations import perturbation_from

FTRL = [name for name in built_in() if rule_from(name).is_ftrl]


def random_game(shape):
    rng = np.random.default_rng(sum(shape))
    if len(shape) == 1:
        return Game.one_population(rng.uniform(-1, 1, 2 * shape).round(2))
    return Game.from_payoffs(rng.uniform(-1, 1, (len(shape), *shape)).round(2))


def general(game, rule, eps, steps, start, beta=None):
    motion = GeneralMotion.of(game, rule_from(rule), F(eps), perturbation_from(game, beta, None, 0))
    batch = motion.batch(start, np.array([0, steps]), 1 / (2 * max(game.shape)))
    (leg,) = batch.legs()
    return leg, batch.moments()


@pytest.mark.parametrize(
    "rule, shape, eps, beta",
    [
        *((rule, shape, "1/20", None) for rule in FTRL for shape in [(3,), (2, 3)]),
        ("mwu", (2, 3), "1e-9", None),
        ("omwu", (2, 3), "1/20", "1/10"),
        ("omwu-surrogate", (2, 2, 2), "1/20", None),
        ("surrogate-tsallis", (3,), "1/20", None),
        ("optimistic-ftrl:u*log(u) + u^2", (3,), "1/20", None),
    ],
)
def test_a_compiled_loop(rule, shape, eps, beta, compiled):
    game, start = random_game(shape), np.random.default_rng(0).uniform(-0.5, 0.5, (6, sum(shape)))
    run = verify.simulate(game, rule, eps, 100, start, beta=beta, every=100)
    leg, moments = general(game, rule, eps, 100, start, beta)
    assert run.state == approx(leg.state, rel=1e-10)
    assert run.strategies == approx(leg.strategies, abs=1e-11)
    assert run.log_det == approx(leg.log_det, rel=1e-9, abs=1e-30)
    assert run.curve.mass_in_s1 == approx(moments.inside / 6)


@pytest.mark.parametrize("method", METHODS)
def test_a_gradient_method(method):
    A = [[1, 2, 0], [-1, "1/2", 1]]
    run = verify.ogda(A, eta="1/10", start="1,2;0,-1,3", steps=50, method=method).run
    assert run.end == approx(verify.simulate(Game.zero_sum(A), method, "1/10", 50, "1,2;0,-1,3").state, rel=1e-12)


def test_each_stage_of_play_is_a_round_of_mwu_against_the_actions_played():
    game = random_game((2, 3))
    A, B = np.array(game.payoffs, dtype=object)
    path = np.hstack([own[0] for own in verify.play(game, "1/2", runs=1, steps=12, importance=False).paths])
    assert len(path) == 13
    rounds = [
        general(Game.bimatrix(A[:, [k] * 3], B[[j] * 2]), "mwu", "1/2", 1, np.log(path[:-1]))[0].strategies
        for j, k in product(range(2), range(3))
    ]
    assert np.abs(np.array(rounds) - path[1:]).max(axis=2).min(axis=0).max() < 1e-14
