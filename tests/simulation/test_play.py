import itertools
import json
import math
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from pytest import approx

import verify
from verify import Game, InputError
from verify.simulation.play import batches
from verify.simulation.play.bounds import clopper_pearson, coordination_lock_in, escape_risk, regret_bound
from verify.simulation.work import generator


def reference_run(payoffs, etas, weights, steps, state):
    """The slides' rule, one stage at a time, on numpy's own SFC64."""
    bits = np.random.SFC64()
    bits.state = {**bits.state, "state": {"state": state}}
    totals, earned = [np.zeros(len(w)) for w in weights], np.zeros(len(weights))
    for stage in range(steps + 1):
        logs = [np.log(w) + eta * total for w, eta, total in zip(weights, etas, totals, strict=True)]
        mixed = [np.exp(own - np.logaddexp.reduce(own)) for own in logs]
        if stage == steps:
            return mixed, (np.array([total.max() for total in totals]) - earned) / steps
        profile = [int((p.cumsum()[:-1] <= (bits.random_raw() >> 12) / 2**52).sum()) for p in mixed]
        for i, u in enumerate(payoffs):
            totals[i] += u[(*profile[:i], slice(None), *profile[i + 1 :])]
            earned[i] += u[tuple(profile)]
    raise AssertionError


@pytest.mark.parametrize("scale", [0.05, 3, 400])
@pytest.mark.parametrize("shape", [(2, 2), (1, 3), (3, 7), (2, 2, 2), (3, 2, 4), (2, 3, 2, 2)])
def test_the_loop_follows_the_rule(shape, scale):
    rng = np.random.default_rng(len(shape))
    payoffs = rng.normal(size=(len(shape), *shape))
    etas, weights = scale * rng.uniform(0.5, 1, len(shape)), [rng.uniform(0.1, 3, size) for size in shape]
    result = verify.play(Game.from_payoffs(payoffs), etas, weights=weights, runs=5, steps=150, seed=4, importance=False)
    states = generator(4, 0, 0).integers(2**64, size=(5, 4), dtype=np.uint64)
    mixed, regrets = zip(*(reference_run(payoffs, etas, weights, 150, state) for state in states), strict=True)
    for player, regret in enumerate(result.regret):
        assert result.paths[player][:, -1] == approx(np.array([own[player] for own in mixed]), abs=1e-9)
        own = np.array(regrets)[:, player]
        assert (regret.mean, regret.standard_error) == approx((own.mean(), own.std(ddof=1) / 5**0.5), abs=1e-9)
    assert result.L_paths.mean(axis=0) == approx(result.L)


def test_a_weight_below_the_range_of_floats_recovers():
    result = verify.play([[0], [1]], 1, kind="coordination", weights="1,1e-400;1", runs=3, steps=921, importance=False)
    assert result.paths[0][0, -1, 1] == approx(1 / (1 + math.exp(400 * math.log(10) - 921)))


def test_coordination_meets_its_exact_probability():
    assert coordination_lock_in(0.5, 0.3) == approx(0.74618, abs=1e-5)
    result = verify.play(
        "coordination-2x2", 0.3, weights=[[math.exp(0.5), 1], [1, 1]], runs=50_000, steps=300, confidence=0.999
    )
    assert result.open == 0 and result.L[-1] == approx(1)
    for lock, exact in zip(result.lock_in, (0.74618, 0.25382), strict=True):
        assert lock.lower < exact < lock.upper < lock.lower + 0.015
        assert lock.exact == approx(exact, abs=1e-5)


@pytest.mark.parametrize(("payoff", "eta"), [("1e9", "1e6"), ("1/3", "1e17"), ("1e50", "1e50"), ("1e-30", "7e49")])
def test_huge_moves_do_not_swallow_the_initial_weights(payoff, eta):
    game = Game.coordination([[payoff, 0], [0, payoff]])
    result = verify.play(game, eta, weights="2,1;1,1", runs=20_000, steps=100, confidence=0.999)
    for lock, exact in zip(result.lock_in, (2 / 3, 1 / 3), strict=True):
        assert lock.exact == approx(exact, rel=1e-12) and lock.lower < exact < lock.upper < lock.lower + 0.03


def test_huge_moves_of_several_sizes_cancel_exactly():
    """With whole moves of 1000 or more only ties are random, so every greater step gives the same runs."""
    game = Game.zero_sum([["0.1", "-0.2"], ["-0.2", "0.3"]])
    large, huge = (verify.play(game, eta, weights="3,1;1,2", runs=50, steps=500) for eta in ("1e4", "1e40"))
    assert huge.paths[0] == approx(large.paths[0]) and huge.regret[0].mean == approx(large.regret[0].mean)


def test_payoffs_that_floats_cannot_follow_are_refused():
    with pytest.raises(InputError, match="floats cannot follow"):
        verify.play(Game.coordination([["1e20", 0], [0, 1]]), 1)
    with pytest.raises(InputError, match="at least 1e-50"):
        verify.play(Game.coordination([[1, 0], [0, "1e-400"]]), 1)


@pytest.mark.parametrize(("eta", "weights"), [(8, "1,1e6;10,1"), (1000, "1,1e6;10,1"), ("1e15", "1,1e7;1,1")])
def test_the_interval_of_a_rare_lock_in_allows_for_long_detours(eta, weights):
    lock = verify.play("coordination-2x2", eta, weights=weights, runs=500, steps=200).lock_in[0]
    assert lock.lower < lock.exact < lock.upper and (lock.probability or lock.exact) == approx(lock.exact, rel=0.25)


def test_the_3x3_example_at_step_one():
    result = verify.play("renault-3x3", 1, runs=100_000, steps=100, confidence=0.999)
    (lock,) = result.lock_in
    assert lock.lower < 0.0398881013 < lock.upper < lock.lower + 0.005
    assert result.open == result.trapped == 100_000 - lock.count


def test_a_rare_lock_in_is_estimated():
    (lock,) = verify.play("renault-3x3", "0.1", runs=1000, confidence=0.999).lock_in
    assert (lock.count, lock.method) == (0, "importance sampling")
    assert 4e-7 < lock.lower < 4.83199e-7 < lock.upper < 6e-7


def test_importance_sampling_meets_an_exact_probability():
    lock = verify.play("coordination-2x2", "0.2", weights="1,8;1,8", runs=500, confidence=0.999).lock_in[0]
    assert lock.exact < 1e-8 and lock.exact / 2 < lock.lower < lock.exact < lock.upper < 2 * lock.exact


def test_without_importance_sampling_a_rare_event_has_a_bracket_and_no_estimate():
    (lock,) = verify.play("renault-3x3", "0.1", runs=1000, importance=False).lock_in
    assert lock.probability is None and 0 < lock.lower < 4.83199e-7 < lock.upper < 0.01


def test_a_run_that_only_looks_settled_is_open():
    result = verify.play("coordination-2x2", "1e-6", weights="1e6,1;1e6,1", runs=200, steps=50, importance=False)
    assert result.L[-1] > 0.9999 and result.open == 200
    assert [(lock.count, lock.upper) for lock in result.lock_in] == [(0, 1), (0, 1)]


def test_the_per_state_bound_is_below_the_probability_of_staying():
    for r, h in itertools.product([1e-3, 0.5, 4], [0.01, 1, 5]):
        staying = -np.log1p(r * np.exp(-h * np.arange(5000))).sum()
        assert (1 + r) * staying <= -escape_risk([(r, h)]) <= staying


def test_regret_stays_below_its_bound_which_knows_the_weights():
    assert regret_bound(1 / 2, 1, 1, 1) == approx(math.log(2) + 1 / 2)
    result = verify.play([[1], [-1]], 1, kind="coordination", weights="1,3;1", steps=1, runs=20_000, importance=False)
    regret = result.regret[0]
    assert regret.mean == approx(3 / 2, abs=0.03) and regret.bound == approx(math.log(4) + 1 / 2)
    pennies = verify.play("matching-pennies", runs=500)
    assert pennies.lock_in == () and not pennies.L.any()
    assert all((own.path <= own.bound_path).all() for own in pennies.regret)


def test_the_interval_is_clopper_pearson():
    assert clopper_pearson(7962, 200_000, 0.95) == approx((0.03896, 0.04068), abs=1e-5)


def test_results_depend_on_the_seed_alone(monkeypatch):
    def run(**options):
        return verify.play("renault-2x3", runs=9000, steps=60, importance=False, **options).to_json()

    assert run(seed=0, threads=1) == run(seed=0, threads=3) != run(seed=1)
    whole = run()["L"]
    monkeypatch.setattr(batches, "UPDATES_PER_CALL", 1000)
    assert run()["L"] == approx(whole)


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        verify.play("matching-pennies", runs=16, steps=steps)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(300_000) < 1.5 * peak(300)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eta": "1,2,3"}, "each of the 2 players"),
        ({"eta": -1}, "positive"),
        ({"eta": "1e99"}, "eta lies between"),
        ({"weights": "1,0;1,1"}, "initial weight must be positive"),
        ({"weights": "1,1"}, "2 and 2 numbers"),
        ({"runs": 0}, "at least 1"),
        ({"seed": -1}, "seed"),
        ({"confidence": 95}, "below 1"),
        ({"confidence": "1e400"}, "below 1"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        verify.play("coordination-2x2", **options)


def test_the_command_prints_intervals_and_draws(tmp_path):
    (tmp_path / "game.nfg").write_text(
        r'NFG 1 R "$\\bad{$" { "a" "b" } { { "$\\x$" "_B" } { "L" "R" } } 1 1 0 0 0 0 1 1'
    )
    command = ["play", "--game", "game.nfg", "--runs", "400", "--json", "--plot", "paths.svg"]
    output = subprocess.run([sys.executable, "-m", "verify", *command], capture_output=True, check=True, cwd=tmp_path)
    first, second = json.loads(output.stdout)["lock_in"]
    assert first["count"] + second["count"] == 400 and first["lower"] < 0.5 < first["upper"]
    assert "_B" in (tmp_path / "paths.svg").read_text()
