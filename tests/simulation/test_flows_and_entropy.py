"""Flows, the entropy of ensembles under rules other than FTRL, and their figures."""

import math

import numpy as np
import pytest
from pytest import approx

import verify
from tests.simulation import reference
from verify import Game, InputError

ENSEMBLE = {"square": "1/2", "particles": 32}


def test_the_replicator_keeps_the_distance_from_the_equilibrium():
    run = verify.simulate("matching-pennies", "replicator", "1/2", 60, "1,0;0,1/2")
    distances = np.log(run.strategy_path).sum(axis=1)
    assert distances == approx(distances[0], rel=1e-9)
    assert run.log_det == 0 and np.ptp(run.strategy_path[:, 0]) > 0.4


def test_a_flow_reads_the_time_and_its_memory():
    spring = {"memory": ["v[a] = 0", "s = 1"], "flow": ["rate(p[a]) = v[a]", "rate(v[a]) = -p[a]", "rate(s) = t * s"]}
    run = verify.simulate([[0, 1], [1, 0]], spring, "1/4", 8, "1,2", kind="one-population")
    assert run.state == approx(math.cos(2) * np.array([1, 2]), rel=1e-10)
    assert run.log_det == approx(2**2 / 2)


@pytest.mark.parametrize(
    "rate, message",
    [("log(1 - t)", "at time 1 "), ("p[a]^2", "at time 0.5 "), ("log(-1 - t)", "at time 0 .* has no value")],
)
def test_a_flow_without_a_value_names_the_time(rate, message):
    with pytest.raises(InputError, match=message):
        verify.simulate(
            [[0]], {"flow": [f"rate(p[a]) = {rate}"], "choice": "z[a] = p[a]"}, 1, 3, "2", kind="one-population"
        )


def test_a_flow_takes_no_perturbation():
    with pytest.raises(InputError, match="not a flow"):
        verify.simulate("matching-pennies", "replicator", start="0,0;0,0", beta="1/10")


@pytest.mark.parametrize("name", ["discounted-mwu", "q-learning", "mirror-prox", "alternating-mwu", "replicator"])
@pytest.mark.parametrize("shape", [(3,), (2, 2)])
def test_the_entropy_is_that_of_the_differences(name, shape):
    (step, parameters), game = reference.RULES[name], reference.Game(shape, 1)
    given = Game.one_population(game.payoffs[0]) if len(shape) == 1 else Game.from_payoffs(game.payoffs)
    run = verify.simulate(given, name, "1/50", 20, game.start[None], parameters=parameters)
    J = reference.orbit(step, game, 1 / 50, 20)[1]
    inner = np.delete(np.arange(sum(shape)), np.cumsum(shape) - 1)
    on_differences = (J - np.repeat(J[np.cumsum(shape) - 1], shape, axis=0))[np.ix_(inner, inner)]
    assert run.entropy_change == approx(np.linalg.slogdet(on_differences)[1], rel=1e-7, abs=1e-11)


def test_no_entropy_is_given_from_the_step_at_which_the_map_folds():
    """The difference d goes to d/2 - eps tanh(d/2), whose slope at 0 is (1 - eps) / 2."""
    game, options = Game.one_population([[0, 1], [1, 0]]), {"parameters": "alpha=1/2", "steps": 1, **ENSEMBLE}
    assert verify.simulate(game, "discounted-mwu", "99/100", **options).entropy_change < 0
    folded = verify.simulate(game, "discounted-mwu", "101/100", **options)
    assert (folded.entropy_change, folded.injective_below) == (None, 1)


@pytest.mark.parametrize(
    "rule",
    [
        "linear-mwu",
        "regret-matching",
        {"update": ["p[a] = p[a] + eps * u[a] - p[a]^3"]},
        {"update": ["p[a] = p[a] + eps * u[a]^2"]},
        {"update": ["p[a] = p[a] - is_row[a] * p[a] / 2"]},
        {"update": ["p[a] = p[a] + eps * u[a]"], "choice": "z[a] = p[a]^2"},
        {"flow": ["rate(p[a]) = -p[a]^3"]},
    ],
)
def test_no_entropy_is_given_where_it_was_not_shown(rule):
    assert verify.simulate("matching-pennies", rule, steps=2, **ENSEMBLE).entropy_change is None


def test_free_vectors_are_drawn_in_every_coordinate():
    run = verify.simulate(Game.zero_sum([[1]]), "gda", "1/2", 10, **ENSEMBLE)
    assert run.start.std(axis=0).min() > 0.1
    assert run.entropy_change == approx(10 * math.log(1 + 1 / 4))
    assert "S1" not in str(run)
    assert verify.plot_panels(run).axes[0].get_xlabel() == "$p_{1}$"


@pytest.mark.parametrize(
    "rule, eps, steps",
    [("gda", "1/10", 20), ("regret-matching", "1/10", 5), ("replicator", "1/10", 5), ({"update": "p[a] = 1"}, 1, 2)],
)
def test_figures(rule, eps, steps, tmp_path):
    runs = [
        verify.simulate("rock-paper-scissors", rule, eps, steps, kind="one-population", **starts)
        for starts in (ENSEMBLE, {"start": "1,0,2"})
    ]
    verify.plot_panels(runs[0], tmp_path / "panels.svg")
    for run in runs:
        figure = verify.plot_entropy(run)
        assert figure.axes[-1].get_xlabel() == ("time" if rule == "replicator" else "step")
        assert not any("ceiling" in line.get_label() or "bound (" in line.get_label() for line in figure.axes[0].lines)
        if rule == "gda":
            with pytest.raises(InputError, match="needs probabilities"):
                verify.plot_simplex(run)
        else:
            verify.plot_simplex(run)
