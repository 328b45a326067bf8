"""`bound` and `max-step` under rules other than FTRL."""

from fractions import Fraction as F

import numpy as np
import pytest

import verify
from verify import Game, InputError

HALVED = {"update": ["p[a] = p[a] / 2 + eps * u[a]"]}
DOUBLED = {"update": ["p[a] = p[a] + 2 * eps * u[a]"]}
PER_PLAYER = {"update": ["p[a] = p[a] + eps * (1 + 2 * is_row[a]) * u[a]"]}
ADVANTAGE = {"update": ["p[a] = p[a] + eps * z[a] * (u[a] - sum(mates[a,b] * z[b] * u[b] for b in actions))"]}
MIRROR_PROX = {"update": ["g[a] = p[a]", "p[a] = p[a] + eps * u[a]", "p[a] = g[a] + eps * u[a]"]}
FOLDING = Game.one_population([[0, -1, 0], [-1, 0, 0], [0, 0, 0]])
BIMATRIX = Game.bimatrix([[1, -1, 0], [0, 1, "1/2"]], [[0, 1, -1], [1, "-1/3", 0]])


@pytest.mark.parametrize("game", [FOLDING, BIMATRIX])
@pytest.mark.parametrize("maximum", [False, True])
def test_a_multiple_of_the_payoffs_is_mwu_at_another_step(game, maximum):
    own, plain = verify.bound(game, rule=DOUBLED, eps="1/4", max=maximum), verify.bound(game, eps="1/2", max=maximum)
    assert own.within_tol and max(own.lower, plain.lower) <= min(own.upper, plain.upper)
    assert (own.injective, own.certificate, own.theorem) == (plain.injective, None, None)


def test_discounting():
    """In matching pennies det J = (1/4 + 16 eps^2 x1 x2 y1 y2) / 4."""
    found = verify.bound("matching-pennies", rule=HALVED, eps="1/10", delta="1/4")
    assert found.within_tol and found.lower <= (F(1, 4) + F(16, 100) * F(3, 16) ** 2) / 4 <= found.upper
    assert found.injective and found.entropy_gain < 0
    assert verify.max_step("matching-pennies", rule=HALVED).upper == 0


@pytest.mark.parametrize("rule", [HALVED, PER_PLAYER, ADVANTAGE])
def test_the_bounds_hold_at_simulated_points(rule):
    game = Game.bimatrix([[1, -1], [0, 1]], [[0, 1], [1, "-1/3"]])
    least, most = (verify.bound(game, rule=rule, eps="1/3", delta="1/10", max=side) for side in (False, True))
    shares = np.random.default_rng(0).uniform(0.1, 0.9, (500, 2))
    points = [*([x, 1 - x, y, 1 - y] for x, y in shares), sum(least.at, ()), sum(most.at, ())]
    dets = np.exp(verify.simulate(game, rule, "1/3", 1, np.log(np.array(points, dtype=float))).log_det)
    assert least.lower - 1e-12 <= dets.min() and dets.max() <= most.upper + 1e-12
    assert dets[-2:] == pytest.approx([least.lower, most.upper], abs=2e-6)


def test_the_largest_step():
    """Under MWU the two steps are 5/2 and 8."""
    step = verify.max_step(FOLDING, rule=DOUBLED, delta="1/10")
    assert step.within_tol and step.lower <= F(5, 4) <= step.upper
    assert step.injective.lower <= 4 <= step.injective.upper
    assert verify.max_step("matching-pennies", rule=PER_PLAYER).unlimited


def test_a_map_that_turns_space_over_is_not_said_to_fold():
    assert verify.bound(FOLDING, rule={"update": ["p[a] = -p[a] + eps * u[a]"]}, eps="1/10").injective is None


@pytest.mark.parametrize(
    "rule, missing",
    [
        ("replicator", "not a flow"),
        ("ogda", "without memory"),
        ("gda", "that a regulariser chooses"),
        ("discounted-mwu", 'parameters={"alpha"'),
        ({"update": ["p[a] = p[a] + eps * u[a] / (1 + t)"]}, "does not read t"),
        ({"update": ["p[a] = p[a] + eps * p[a]^2"]}, "and no p"),
        ({"update": ["p[a] = p[a] + eps * abs(u[a])"]}, "without abs"),
        ({"update": ["p[a] = p[a] + log(u[a] - 2)"]}, "no value or no derivative at"),
        ({"update": ["p[a] = p[a] + eps * u[a] + 0 * log(u[a] + 1/3)"]}, "no value or no derivative at"),
        (MIRROR_PROX | {"regulariser": "tsallis"}, "softmax"),
    ],
)
def test_the_missing_property_is_named(rule, missing):
    with pytest.raises(InputError, match=missing):
        verify.bound("matching-pennies", rule=rule, eps="1/10")


@pytest.mark.parametrize(
    "rule, missing",
    [
        ("linear-mwu", "a value at every point"),
        ("mirror-prox", "at one p"),
        ({"update": ["p[a] = p[a] + eps * exp(u[a])"]}, "polynomial in the strategies"),
        ({"update": ["p[a] = p[a] + eps * sqrt(2) * u[a]"]}, "rational coefficients"),
    ],
)
def test_the_largest_step_needs_a_polynomial(rule, missing):
    with pytest.raises(InputError, match=f"over a range of steps needs .*{missing}"):
        verify.max_step("matching-pennies", rule=rule)


def test_alternation_keeps_volume_at_every_step():
    found = verify.bound(BIMATRIX, rule="alternating-mwu", eps=5)
    assert found.lower == found.upper == 1 and found.injective
    assert verify.max_step(BIMATRIX, rule="alternating-mwu").unlimited


@pytest.mark.parametrize(
    "rule",
    [
        MIRROR_PROX,
        "linear-mwu",
        {"update": ["p[a] = p[a] / 2 + eps * exp(u[a])"]},
        {"update": ["p[a] = p[a] + eps * u[a] / sqrt(1 + u[a]^2)"], "regulariser": "log-barrier"},
    ],
)
def test_bounds_in_balls_hold_at_simulated_points(rule):
    game = Game.bimatrix([[1, -1], [0, 1]], [[0, 1], [1, "-1/3"]])
    least, most = (verify.bound(game, rule=rule, eps="1/3", delta="1/10", max=up, tol="1e-3") for up in (False, True))
    assert least.within_tol and most.within_tol and least.method == "ball arithmetic"
    shares = np.random.default_rng(0).uniform(0.1, 0.9, (500, 2))
    points = np.array([*([x, 1 - x, y, 1 - y] for x, y in shares), sum(least.at, ()), sum(most.at, ())], dtype=float)
    starts = -1 / points if "regulariser" in rule else np.log(points)
    dets = np.exp(verify.simulate(game, rule, "1/3", 1, starts).log_det)
    assert least.lower <= dets.min() and dets.max() <= most.upper
    assert dets[-2:] == pytest.approx([least.upper, most.lower], abs=2e-9)


def test_a_regulariser_without_a_polynomial():
    """In matching pennies det J = 1 + 16 eps^2 g^2, where g = w1 w2 / (w1 + w2) is least at the margin."""
    found = verify.bound("matching-pennies", rule="tsallis", eps="1/10", delta="1/4")
    g = 1 / (0.25**-1.5 + 0.75**-1.5)
    assert found.within_tol and found.lower <= 1 + 0.16 * g**2 <= found.upper


def test_no_certificate_is_promised(tmp_path):
    with pytest.raises(InputError, match="a certificate needs the update of FTRL"):
        verify.bound("matching-pennies", rule=HALVED, eps=1, certificate=tmp_path / "bound.json")


@pytest.mark.parametrize("factor", ["max(2, log(2))", "2 * (sqrt(size + 1) > 1)", "min(abs(-2), abs(log(1/9)))"])
def test_irrational_constants_are_compared_in_balls(factor):
    rule = {"update": [f"p[a] = p[a] + eps * {factor} * u[a] + exp(is_row[a])"]}
    own, plain = verify.bound("matching-pennies", rule=rule, eps="1/4", max=True), 1 + F(1, 2) ** 2
    assert own.lower <= plain <= own.upper


def test_constants_that_balls_do_not_separate_are_refused():
    rule = {"update": ["p[a] = p[a] + eps * max(log(4), 2 * log(2)) * exp(u[a])"]}
    with pytest.raises(InputError, match="two constants"):
        verify.bound("matching-pennies", rule=rule, eps="1/4")
