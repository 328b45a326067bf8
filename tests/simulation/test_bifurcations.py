"""Bifurcation diagrams, starts given as strategies, and what figures are called."""

import math
from fractions import Fraction

import numpy as np
import pytest

import verify
from verify.simulation import bifurcations

CONGESTION = verify.Game.one_population([[-2, 0], [0, -1]])


def exponents(*arguments, **options):
    return [row["lyapunov"] for row in verify.sweep(*arguments, bifurcation=True, threads=1, **options).rows]


@pytest.mark.parametrize(
    ("game", "rule", "steps"),
    [
        (CONGESTION, "mwu", "1,5/2"),
        ("matching-pennies", "omwu", "2/5,9/20"),
        ("coordination-2x2", "mirror-prox", "1,5"),
    ],
)
def test_at_a_stable_point_the_exponent_is_the_logarithm_of_the_radius(game, rule, steps):
    radii = [min(float(point.radius) for point in verify.stability(game, rule, eps).points) for eps in steps.split(",")]
    assert exponents(game, rule, steps, 300) == pytest.approx(np.log(radii), abs=0.01)


def test_a_flow_over_its_parameter():
    assert exponents("matching-pennies", "q-learning", "1/4", 120, parameters="T=1,2") == pytest.approx(
        [-1, -2], abs=0.03
    )


def test_a_cycle_has_its_points_and_its_multiplier():
    (cycle,) = verify.cycles(CONGESTION, "mwu", 4, 2).cycles
    at_four, chaotic = verify.sweep(CONGESTION, "mwu", "4,5.5", 400, bifurcation=True).rows
    assert [at_four["least"], at_four["greatest"]] == pytest.approx([float(point[0][0]) for point in cycle.points])
    assert at_four["lyapunov"] == pytest.approx(math.log(cycle.radius) / 2, abs=1e-3)
    assert chaotic["lyapunov"] > 0.05


def test_processes_give_the_same_bits(monkeypatch):
    monkeypatch.setattr(bifurcations, "ROUNDS_FOR_PROCESSES", 0)
    alone, shared = (verify.sweep(CONGESTION, "omwu", "1:9:130", 30, bifurcation=True, threads=k) for k in (1, 2))
    assert np.array_equal(alone.tails, shared.tails) and alone.rows == shared.rows
    assert [row["eps"] for row in alone.rows][::129] == [1, 9]
    assert verify.plot_bifurcation(alone).axes[1].get_ylabel() == "Lyapunov exponent"


@pytest.mark.parametrize(
    "options",
    [
        {"eps": 1},
        {"eps": "1,2", "steps": "5,6"},
        {"eps": "1:2:1e6"},
        {"rule": "discounted-mwu", "parameters": "alpha=0,2"},
    ],
)
def test_what_is_no_diagram_is_refused(options):
    with pytest.raises(verify.InputError):
        verify.sweep(CONGESTION, bifurcation=True, **options)


@pytest.mark.parametrize("rule", ["mwu", "mirror-prox", "regret-matching"])
def test_a_start_at_strategies(rule):
    run = verify.simulate("rock-paper-scissors", rule, "1/10", 20, at="1/4,3/4,0")
    assert run.strategy_path[0] == pytest.approx([0.25, 0.75, 0])
    assert math.isfinite(run.log_det) or rule == "regret-matching"
    assert (run.strategies[2] == 0 and run.state[2] == -math.inf) == (rule != "regret-matching")


def test_a_rule_that_reads_p_has_no_start_on_the_boundary():
    with pytest.raises(verify.InputError, match="probability of 0"):
        verify.simulate(CONGESTION, "discounted-mwu", at="1,0", parameters={"alpha": Fraction(1, 2)})


def test_a_figure_names_no_file_and_outlines_s1_if_asked(tmp_path):
    (game := tmp_path / "my game.csv").write_text("0,1,-1\n-1,0,1\n1,-1,0\n")
    (rule := tmp_path / "mine.toml").write_text('update = ["p[a] = p[a] / 2 + eps * u[a]"]')
    run = verify.simulate(game, rule, steps=2, at="1/2,1/4,1/4", kind="one-population")
    plain, outlined = verify.plot_simplex(run), verify.plot_simplex(run, s1=True)
    assert "my game.csv" in run.caption and plain.get_suptitle().startswith(
        "Game (one-population, 3 actions): own rule,"
    )
    assert len(outlined.axes[0].patches) == len(plain.axes[0].patches) + 1
