"""Fixed points and cycles whose values are known in closed form."""

import json
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy

import verify
from verify.dynamics.rules import rule_from
from verify.dynamics.symbols import eps

PENNIES = "matching-pennies"
CONGESTION = verify.Game.one_population([[-1, 0], [0, -1]])
HALF = Fraction(1, 2)
MOMENTUM = {"memory": ["v[a] = 0"], "update": ["v[a] = v[a] / 2 + u[a]", "p[a] = p[a] + eps * v[a]"]}
HEAVY_BALL = {
    "memory": ["last[a] = p[a]"],
    "update": ["now[a] = p[a]", "p[a] = p[a] + eps * u[a] + (p[a] - last[a]) / 2", "last[a] = now[a]"],
}


def only(*arguments, **options):
    (point,) = verify.stability(*arguments, **options).points
    return point


def verdicts(point):
    return [steps.verdict for steps in point.ranges]


def test_mwu_leaves_matching_pennies_at_every_step():
    point = only(PENNIES, "mwu")
    assert point.at == ((HALF, HALF), (HALF, HALF))
    assert point.radius_formula == sympy.sqrt(1 + eps**2)
    assert (point.eps_max, verdicts(point)) == (0, ["unstable"])
    assert only(PENNIES, "mwu", "3/4").radius == Fraction(5, 4)
    radius = only(PENNIES, "mwu", "1/10").radius
    assert radius.lower**2 < Fraction(101, 100) < radius.upper**2 < radius.lower**2 + Fraction(1, 10**18)
    assert only(PENNIES, "mwu", "1e-40").verdict == "unstable"


def test_omwu_is_stable_below_one_over_root_three():
    point = only(PENNIES, "omwu")
    assert point.eps_max.exact == 1 / sympy.sqrt(3)
    assert point.eps_max.lower**2 < Fraction(1, 3) < point.eps_max.upper**2
    assert point.ranges[0].how == ("as a complex pair",)
    assert only(PENNIES, "omwu", point.eps_max.lower).verdict == "stable"
    assert only(PENNIES, "omwu", point.eps_max.upper).verdict == "unstable"


def test_mirror_prox_is_stable_below_one():
    assert only(PENNIES, "mirror-prox").eps_max == 1
    at_steps = [only(PENNIES, "mirror-prox", step).verdict for step in ("0.999", 1, "1.001")]
    assert at_steps == ["stable", "neutral", "unstable"]


def test_alternating_mwu_is_neutral_below_two():
    point = only(PENNIES, "alternating-mwu")
    assert (point.eps_max, verdicts(point), point.ranges[0].upper) == (0, ["neutral", "unstable"], 2)
    at_step = only(PENNIES, "alternating-mwu", "19/10")
    assert (at_step.verdict, at_step.radius) == ("neutral", 1)


def test_congestion_flips_at_four():
    point = only(CONGESTION, "mwu")
    assert (point.eps_max, point.ranges[0].how) == (4, ("through -1",))
    assert only(CONGESTION, "mwu", 4).verdict == "neutral"
    assert not verify.cycles(CONGESTION, "mwu", "39/10", 2).cycles
    assert not verify.cycles(CONGESTION, "mwu", 4, 2).cycles


@pytest.mark.parametrize("step", ["4.01", "5", "40"])
def test_congestion_has_a_cycle_of_period_two_beyond(step):
    (cycle,) = verify.cycles(CONGESTION, "mwu", step, 2).cycles
    x, mirror = (float(point[0][0]) for point in cycle.points)
    assert x + mirror == pytest.approx(1)
    assert 2 * math.log((1 - x) / x) == pytest.approx(float(step) * (1 - 2 * x))
    assert float(cycle.radius) == pytest.approx((1 - 2 * float(step) * x * (1 - x)) ** 2)
    assert not verify.cycles(CONGESTION, "mwu", step, 4).cycles  # twice round is no least period


def test_period_three_on_a_line_is_chaos():
    uneven = verify.Game.one_population([[-2, 0], [0, -1]])
    assert verify.cycles(uneven, "mwu", 10, 3).li_yorke
    assert not verify.cycles(uneven, "mwu", 2, 3).li_yorke


def test_period_three_in_the_plane_is_not_called_chaos():
    result = verify.cycles("rock-paper-scissors", "discounted-mwu", 5, 3, parameters={"alpha": "9/10"})
    assert result.cycles and not result.li_yorke


def test_strict_equilibria_attract_at_every_step():
    result = verify.stability("coordination-2x2")
    assert result.complete and [point.eps_max for point in result.points] == [None, 0, None]


@pytest.mark.parametrize(
    "rule, radius", [("mwu", math.exp(-1)), ("linear-mwu", 0.5), ("euclidean", 0), ("tsallis", 1), ("log-barrier", 1)]
)
def test_the_regulariser_sets_the_rate_at_the_boundary(rule, radius):
    assert float(verify.stability("coordination-2x2", rule, 1).points[0].radius) == pytest.approx(radius)


def test_a_continuum_is_not_unstable():
    result = verify.stability(verify.Game.one_population([[-1, 0, 0], [0, -1, -1], [0, -1, -1]]), "mwu", 1)
    assert not result.complete and len(result.points) == 3
    for point in result.points:
        assert (point.on_continuum, point.verdict, point.radius, point.across) == (True, "neutral", 1, "stable")


def test_a_flow_is_decided_by_real_parts():
    assert only(PENNIES, "replicator").verdict == "neutral"
    assert only(PENNIES, "q-learning", parameters={"T": "1/10"}).abscissa == Fraction(-1, 10)
    assert only("figure-2", "replicator").abscissa == Fraction(1, 30)


def test_quantal_response_equilibria_are_enclosed():
    result = verify.stability("coordination-2x2", "discounted-mwu", "1/2", parameters={"alpha": "1/10"})
    assert [point.verdict for point in result.points] == ["unstable", "stable", "stable"] and not result.complete
    x = float(result.points[1].at[0][0])
    assert x < 0.01 and math.log(x / (1 - x)) == pytest.approx(5 * (2 * x - 1))


def test_a_shift_of_p_is_no_eigenvalue():
    """Heavy ball keeps p in its memory, and a common shift of both would be an eigenvalue 1."""
    game = verify.Game.one_population([[-1, 2], [1, 0]])
    assert only(game, HEAVY_BALL).eps_max == only(game, MOMENTUM).eps_max == 3


def test_stability_ends_where_the_rule_has_no_value():
    point = only(verify.Game.one_population([[1, 1], [-1, -1]]), "linear-mwu")
    assert (point.eps_max, verdicts(point)) == (1, ["stable", "undecided"])
    assert not verify.stability(verify.Game.one_population([[1, 1], [-1, -1]]), "linear-mwu", 2).points


def test_a_kink_is_undecided_only_where_it_lies():
    assert only(PENNIES, {"update": ["p[a] = p[a] + eps * max(u[a], 0)"]}, 1).verdict == "undecided"
    assert only(CONGESTION, {"update": ["p[a] = p[a] + eps * max(u[a], -1)"]}, 1).radius == HALF


def test_an_equilibrium_that_the_rule_leaves_is_not_listed():
    biased = {"update": ["p[a] = p[a] + eps * (u[a] - z[a])"]}
    point = only(verify.Game.one_population([[-2, 0], [0, -1]]), biased, 1)
    assert point.at[0][0] == Fraction(2, 5) and not point.is_nash


@pytest.mark.parametrize(
    "rule, missing",
    [
        ("exponential-weights", "draws no actions"),
        ("discounted-mwu", 'parameters={"alpha"'),
        ({"update": ["p[a] = p[a] + eps * u[a] / (t + 1)"]}, "does not read t"),
        ({"update": ["p[a] = p[a] + eps * (u[a] - p[a]^3)"]}, "adding a constant"),
    ],
)
def test_a_missing_property_is_named(rule, missing):
    with pytest.raises(verify.InputError, match=missing):
        verify.stability(PENNIES, rule)


def test_regret_matching_keeps_strict_equilibria_and_leaves_the_mixed_one():
    points = verify.stability("coordination-2x2", "regret-matching").points
    assert [point.eps_max for point in points] == [None, 0, None]
    assert [point.state["p"] for point in points] == [(1, -1, 1, -1), (HALF,) * 4, (-1, 1, -1, 1)]
    assert float(only(PENNIES, "regret-matching", 1).radius) == pytest.approx(5**0.5)
    tied = verify.stability(verify.Game.one_population([[0, 1], [0, 0]]), "regret-matching", 1).points
    assert [point.verdict for point in tied] == ["undecided"]


def test_signs_that_the_update_does_not_keep_absorb_nothing():
    table = rule_from("regret-matching").to_table()
    leaking = table | {"update": [f"{table['update'][0]} - eps / 10"]}
    assert not verify.stability("coordination-2x2", leaking, 1).points


def test_a_cycle_may_touch_the_boundary_of_a_flat_regulariser():
    (cycle,) = verify.cycles(verify.Game.one_population([[-2, 0], [0, -1]]), "euclidean", 2, 2).cycles
    assert [float(point[0][0]) for point in cycle.points] == pytest.approx([0, 2 / 3])
    assert [float(state["p"][0]) for state in cycle.states] == pytest.approx([-5 / 3, 1 / 3])
    assert float(cycle.radius) == pytest.approx(2)


def test_a_period_that_only_the_memory_has_is_told_apart():
    rule = {"memory": ["s = 1/2"], "update": ["p[a] = p[a] + eps * u[a]", "s = 1 - s^2"]}
    (cycle,) = verify.cycles(CONGESTION, rule, 1, 2).cycles
    assert not cycle.shows_in_strategies and "may repeat sooner" in str(cycle)
    assert sorted(float(state["s"]) for state in cycle.states) == pytest.approx([0, 1])
    assert not verify.cycles(CONGESTION, "omwu", 3, 4).cycles  # twice round is no least period


def test_a_quantal_response_is_told_from_an_equilibrium():
    dilemma = verify.Game.bimatrix([[3, 0], [5, 1]], [[3, 5], [0, 1]])
    assert only(dilemma, "q-learning", parameters={"T": HALF}).is_nash is False
    flat = {"regulariser": "euclidean", "update": ["p[a] = p[a] / 2 + eps * u[a]"]}
    point = only(dilemma, flat, 1)
    assert (point.at, point.verdict, point.is_nash) == (((0, 1), (0, 1)), "stable", None)


def test_an_irrational_equilibrium_on_a_face_has_a_radius():
    three = np.array(
        [
            [[[0, -1], [3, -2]], [[3, -3], [1, 1]]],
            [[[3, -1], [3, 1]], [[3, -2], [2, 3]]],
            [[[-3, -1], [1, -3]], [[0, 1], [2, 3]]],
        ]
    )
    four = np.concatenate([three, three[:, :1] - 9], axis=1)  # a third action of the first player, which loses
    points = verify.stability(verify.Game.from_payoffs(four.tolist()), "mwu", "1/10").points
    enclosed = [point for point in points if not isinstance(point.at[0][0], Fraction)]
    assert enclosed and all(point.verdict == "unstable" and len(point.off_face) == 1 for point in enclosed)


def test_limits():
    with pytest.raises(verify.InputError, match="limited to 16"):
        verify.cycles(PENNIES, "mwu", 1, 17)
    with pytest.raises(verify.InputError, match="limited to 20 actions"):
        verify.stability(verify.Game.zero_sum([[1] * 11] * 10))
    with pytest.raises(verify.InputError, match="not a flow"):
        verify.cycles(PENNIES, "replicator", 1, 2)


def test_json_keys():
    (point,) = verify.stability(PENNIES, "mwu", "3/4").to_json()["points"]
    assert (point["at"], point["radius"], point["verdict"]) == ([["1/2", "1/2"]] * 2, "5/4", "unstable")
    assert "eps_max" not in point
    assert [point["eps_max"] for point in verify.stability("coordination-2x2").to_json()["points"]] == [None, "0", None]


def test_command(tmp_path):
    words = ["cycles", "--game", "[[-1,0],[0,-1]]", "--as", "one-population", "--eps", "5", "--period", "2", "--json"]
    plot = tmp_path / "cycle.svg"
    done = subprocess.run([sys.executable, "-m", "verify", *words, "--plot", plot], capture_output=True, check=True)
    (cycle,) = json.loads(done.stdout)["cycles"]
    assert len(cycle["points"]) == 2 and Fraction(cycle["radius"]["upper"]) < 1
    assert b"<svg" in plot.read_bytes()


def test_irrational_weights_are_decided_too():
    game = verify.Game.zero_sum([[2, -1], [-1, 1]])
    assert verdicts(only(game, "tsallis")) == ["unstable"]
    assert only(game, {"regulariser": "tsallis", "flow": ["rate(p[a]) = u[a]"]}).verdict == "neutral"
    # The Jacobian of the flow has the eigenvalues +-i mu, and optimism is stable for eps mu < 1/sqrt(3).
    mu = 5 / (0.4**-1.5 + 0.6**-1.5)
    assert float(only(game, "optimistic-tsallis").eps_max) == pytest.approx(1 / (mu * 3**0.5), abs=1e-14)


def test_ogda_is_stable_across_its_line_of_equilibria():
    point = only(PENNIES, "ogda")
    assert verdicts(point) == ["neutral", "unstable"] and point.ranges_across[0].verdict == "stable"
    assert point.ranges_across[0].upper.exact == 1 / (2 * sympy.sqrt(3))


def test_a_shift_of_the_memory_is_no_eigenvalue():
    """OMWU, with the sum of the payoffs as its memory."""
    by_sums = {"memory": ["sums[a] = 0"], "update": ["sums[a] = sums[a] + u[a]", "now[a] = u[a]"]}
    by_sums["update"].append("p[a] = eps * (sums[a] + now[a])")
    assert only(PENNIES, by_sums).eps_max == only(PENNIES, "omwu").eps_max


def test_memory_whose_level_matters_keeps_it():
    scaled = {"memory": ["v[a] = 1"], "update": ["v[a] = 2 * v[a] - 1", "p[a] = p[a] + eps * v[a]^2 * u[a]"]}
    point = only(CONGESTION, scaled, 1)
    assert (len(point.jacobian), point.radius) == (3, 2)


def test_a_drift_that_jumps_at_a_face_gives_no_verdict():
    rule = {"regulariser": "euclidean", "update": ["p[a] = p[a] + eps * u[a] + eps^2 * drift[a]"]}
    found = verify.stability(verify.Game.one_population([[0, 0], [-1, -5]]), rule, 1)
    assert [point.verdict for point in found.points if point.at == ((1, 0),)] == ["undecided"]


def test_a_pole_of_the_first_round_does_not_end_stability():
    rule = {"memory": ["g = 1"], "update": ["p[a] = p[a] + eps * u[a] / (1 - eps * g)", "g = 0"]}
    found = verify.stability(verify.Game.one_population([[-1, 0], [0, -1]]), rule)
    assert [point.eps_max for point in found.points] == [4]


def test_an_unknown_eps_max_is_left_out_with_its_reason():
    kinked = {"update": ["p[a] = p[a] + min(eps, 1) * u[a]"]}
    (point,) = verify.stability(verify.Game.one_population([[-1, 0], [0, -1]]), kinked).to_json()["points"]
    assert "eps_max" not in point and "where the stable range ends" in point["why_no_eps_max"]
