"""`verify bound`, against the expansion at a point, which derives det J by another road."""

import json
import math
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import verify
from verify import Game, InputError
from verify.dynamics import series
from verify.dynamics.rules import rule_from
from verify.methods.bounds.landscape import Landscape
from verify.methods.bounds.residuals import ResidualBounds
from verify.methods.bounds.search import BranchAndBound

TENTH = Fraction(1, 10)


def random_game(kind, shape, seed):
    draw = random.Random(seed)
    A, B = ([[Fraction(draw.randint(-9, 9), 9) for _ in range(shape[-1])] for _ in range(shape[0])] for _ in "AB")
    return Game.bimatrix(A, B) if kind == "bimatrix" else Game.of_kind(kind, A)


def det(game, point, eps, rule="mwu"):
    rule = rule_from(rule).ftrl
    return series.at_point(rule, game, point, series.degree(rule, game.shape), eps)[1]


def points(game, delta, count):
    draw = random.Random(0)
    for _ in range(count):
        shares = [[draw.choice([0, 0, 1, 1, 2, 7]) + Fraction(1, 1000) for _ in range(n)] for n in game.shape]
        yield tuple(tuple(delta + (1 - len(w) * delta) * a / sum(w) for a in w) for w in shares)


CASES = [
    *(("one-population", (n,), "mwu") for n in (2, 3, 4, 7)),
    *((kind, shape, "mwu") for kind in ("zero-sum", "coordination", "bimatrix") for shape in ((2, 3), (4, 3))),
    *(("one-population", (3,), rule) for rule in ("omwu-surrogate", "log-barrier", "euclidean", "ftrl:2*u*log(u)")),
    *((kind, (2, 3), rule) for kind in ("coordination", "zero-sum") for rule in ("omwu-surrogate", "log-barrier")),
]


@pytest.mark.parametrize(("kind", "shape", "rule"), CASES)
@pytest.mark.parametrize("greatest", [False, True])
@pytest.mark.parametrize("eps", [TENTH, Fraction(3)])
def test_bounds_enclose_the_extremum(kind, shape, rule, greatest, eps):
    game = random_game(kind, shape, sum(shape))
    found = verify.bound(game, eps=eps, rule=rule, max=greatest)
    assert found.within_tol and 0 <= found.upper - found.lower <= Fraction(1, 10**6)
    assert all(sum(x) == 1 and min(x) >= found.delta for x in found.at)
    assert det(game, found.at, eps, rule) == (found.lower if greatest else found.upper)
    values = [det(game, point, eps, rule) for point in points(game, found.delta, 25)]
    assert max(values) <= found.upper if greatest else min(values) >= found.lower
    assert verify.recheck(found.certificate).valid


@pytest.mark.parametrize("eps", [Fraction(1, 144000), Fraction(1, 100), Fraction(50)])
def test_figure_2_has_its_exact_minimum_at_a_vertex(eps):
    found = verify.bound("figure-2", delta="1/10", eps=eps)
    assert found.lower == found.upper == 1 + Fraction("0.034") * eps + Fraction("0.07224") * eps**2
    assert sorted(found.at[0]) == [TENTH, TENTH, 8 * TENTH]
    assert (found.theorem.id, found.theorem.max_eps) == ("4.7", Fraction(1, 144000))
    assert found.theorem.lower == 1 + Fraction("0.0005") * eps
    assert found.theorem.applies == (eps == Fraction(1, 144000))


def test_an_interior_minimum_is_closed_by_convexity():
    found = verify.bound(Game.one_population(-np.eye(8)), eps=TENTH)
    assert (found.method, found.at) == ("convexity", ((Fraction(1, 8),) * 8,))
    assert found.lower == found.upper == (1 - TENTH / 8) ** 7


def test_a_minimum_inside_a_face_is_closed_by_convexity():
    A = np.diag([-1] * 6 + [3])
    A[6, :6] = -2
    found = verify.bound(Game.one_population(A), eps=TENTH, simplex=True)
    assert found.method == "convexity" and found.within_tol and verify.recheck(found.certificate).valid
    assert found.lower <= (1 - TENTH / 6) ** 5 <= found.upper


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("greatest", [False, True])
def test_faces_and_plain_boxes_enclose_the_same_extremum(seed, greatest, monkeypatch):
    game = random_game("one-population", (7,), seed)
    faces = verify.bound(game, eps="1/5", max=greatest, tol="1e-5")
    monkeypatch.setattr(Landscape, "apart", lambda land: [])
    boxes = verify.bound(game, eps="1/5", max=greatest, tol="1e-5")
    assert "apart" in str(faces.certificate) and "apart" not in str(boxes.certificate)
    assert faces.within_tol and boxes.within_tol and max(faces.lower, boxes.lower) <= min(faces.upper, boxes.upper)


@pytest.mark.parametrize(
    ("kind", "shape", "options"),
    [
        ("coordination", (4, 4), {}),
        ("coordination", (6, 2), {"simplex": True}),
        ("coordination", (2, 6), {"delta": "1/6"}),
        ("zero-sum", (3, 5), {"max": True}),
    ],
)
def test_residuals_and_plain_boxes_enclose_the_same_extremum(kind, shape, options, monkeypatch):
    game = random_game(kind, shape, 1)
    found = verify.bound(game, eps=TENTH, **options)
    monkeypatch.setattr(ResidualBounds, "of", lambda *_: None)
    plain = verify.bound(game, eps=TENTH, **options)
    assert "residuals" in found.certificate["evidence"] and "residuals" not in plain.certificate["evidence"]
    assert found.within_tol and max(found.lower, plain.lower) <= min(found.upper, plain.upper)
    assert verify.recheck(json.loads(json.dumps(found.certificate))).valid


@pytest.mark.parametrize("scale", [Fraction(1), Fraction(10) ** 400, Fraction(10) ** -400])
def test_a_coordination_game_needs_few_boxes(scale):
    found = verify.bound(random_game("coordination", (6, 6), 0).scaled(scale), eps=TENTH / scale)
    assert found.within_tol and found.boxes < 500


def test_the_vertex_rule_finds_the_least_of_all_vertices():
    game, delta = random_game("zero-sum", (5, 7), 1), Fraction(1, 9)
    rows, cols = ([tuple(delta + (1 - n * delta) * (j == k) for j in range(n)) for k in range(n)] for n in game.shape)
    found = verify.bound(game, eps=2, delta=delta)
    assert found.lower == found.upper == min(det(game, (x, y), Fraction(2)) for x in rows for y in cols)


@pytest.mark.parametrize(
    ("game", "delta", "value"),
    [
        (Game.bimatrix([[1, 2, 5]], [[3, 0, 1]]), None, 1),
        (Game.one_population([[4]]), None, 1),
        (Game.one_population(-np.eye(3)), "1/3", (1 - TENTH / 3) ** 2),
        (Game.coordination(np.zeros((3, 2))), None, 1),
        (Game.coordination([[1, 0, 0], [0, 1, 0]]), "1/3", 1 - TENTH**2 / 6),
    ],
)
def test_degenerate_games_and_regions(game, delta, value):
    found = verify.bound(game, eps=TENTH, delta=delta)
    assert found.lower <= value <= found.upper and found.within_tol and verify.recheck(found.certificate).valid


@pytest.mark.parametrize(("size", "eps"), [(1, "1e-12"), (10**40, "1e-41"), (Fraction(1, 10**200), "1e-150")])
def test_a_tiny_change_of_volume_keeps_its_digits(size, eps):
    found = verify.bound(random_game("one-population", (4,), 3).scaled(Fraction(size)), eps=eps)
    assert found.upper < 1 and found.upper - found.lower <= (1 - found.upper) / 500


def test_the_entropy_gain_weighs_s1_against_s2():
    game = Game.one_population([[0, -1, 0], [-1, 0, 0], [0, 0, 0]])
    inside, mixed = (verify.bound(game, eps=3, delta="1/4", lam=lam) for lam in (None, "3/4"))
    assert inside.injective and inside.s2 is None  # by det J > 0 on the whole simplex: eps c(sym A) = 3 is past 2
    assert 0 <= math.log(inside.lower) - inside.entropy_gain < 1e-9
    assert mixed.s2 < 1 < mixed.lower
    assert 0 <= 0.75 * math.log(mixed.lower) + 0.25 * math.log(mixed.s2) - mixed.entropy_gain < 1e-9


def test_no_entropy_gain_without_injectivity():
    found = verify.bound(Game.one_population([[0, -1, 0], [-1, 0, 0], [0, 0, 0]]), eps=9, delta="1/3")
    assert found.injective is False and found.entropy_gain is None


def test_a_printed_bound_that_fails_is_named():
    found = verify.bound(Game.load("rock-paper-scissors").scaled(Fraction(1, 100)), eps="1e-7", delta="0.33")
    assert found.theorem.applies and found.upper < found.theorem.lower and "counterexample" in str(found)


def test_a_spent_budget_returns_valid_wider_bounds():
    game = random_game("one-population", (9,), 5)
    rough, fine = verify.bound(game, eps=1, budget="1e-9"), verify.bound(game, eps=1)
    assert not rough.within_tol and rough.exit_status == 3 and "budget ran out" in str(rough)
    assert rough.lower <= fine.lower and fine.lower <= rough.upper and verify.recheck(rough.certificate).valid


def test_ctrl_c_returns_valid_wider_bounds(monkeypatch):
    game, assess = random_game("one-population", (9,), 5), BranchAndBound._assess
    fine = verify.bound(game, eps=1)

    def interrupted(search, *arguments):
        assess(search, *arguments)
        if search.splits >= 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(BranchAndBound, "_assess", interrupted)
    rough = verify.bound(game, eps=1)
    assert not rough.within_tol and "interrupted" in str(rough) and rough.boxes > 1
    assert rough.lower <= fine.lower <= rough.upper and verify.recheck(rough.certificate).valid


@pytest.mark.parametrize(("scale", "eps"), [(1, "1e400"), (10**400, "1/10")], ids=["step", "payoff"])
def test_numbers_beyond_the_floats_get_a_valid_certificate(scale, eps):
    game = Game.one_population([[scale, 0, 1], [0, 1, 3], [2, 1, 0]])
    for maximum in (False, True):
        found = verify.bound(game, eps=eps, max=maximum, budget=0.3)
        assert found.lower <= found.upper and verify.recheck(found.certificate).valid


def test_ctrl_c_during_a_claims_bound_gives_no_verdict(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(BranchAndBound, "run", interrupted)
    game = Game.coordination([[1, 0, 0], [0, 1, "1/2"], ["1/3", 0, 1]])
    with pytest.raises(KeyboardInterrupt):
        verify.check({"game": "coordination", "claim": "det >= 9/10"}, game, eps="1/2", delta="1/10")


def test_a_tolerance_below_float_precision_is_reported_as_missed():
    found = verify.bound(Game.coordination([[1, 0], [0, 2], [1, 1]]), eps=1, tol="1e-40")
    assert not found.within_tol and found.upper - found.lower < 1e-12 and verify.recheck(found.certificate).valid


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "omwu"}, "omwu-surrogate"),
        ({"rule": "tsallis", "delta": 0}, "whole k"),
        ({"rule": "surrogate-log-barrier", "delta": 0}, "entropy"),
        ({"rule": "euclidean", "simplex": True}, "jumps"),
        ({"eps": None}, "step size"),
        ({"eps": 0}, "positive"),
        ({"delta": "1/2"}, "above 1/3"),
        ({"delta": "1/9", "simplex": True}, "not both"),
        ({"tol": 0}, "positive"),
        ({"certificate": "/no/such/folder/c.json"}, "cannot write"),
        ({"game": random_game("one-population", (21,), 0)}, "20 actions"),
        ({"game": Game.from_payoffs(np.zeros((3, 2, 2, 2)))}, "two players"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        verify.bound(**{"game": "figure-2", "eps": 1} | options)


def test_the_commands_write_and_recheck_a_certificate(tmp_path):
    def run(*words):
        done = subprocess.run([sys.executable, "-m", "verify", *words, "--json"], capture_output=True, cwd=tmp_path)
        return done.returncode, json.loads(done.stdout)

    status, found = run("bound", "--game", "renault-2x3", "--eps", "0.1", "--certificate", "c.json")
    assert (status, found["delta"]) == (0, "1/6")
    status, again = run("recheck", "c.json")
    assert (status, again["valid"], again["lower"], again["upper"]) == (0, True, found["lower"], found["upper"])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("maximum", [False, True])
def test_ctrl_c_before_the_first_box_gives_a_crude_valid_bound(seed, maximum, monkeypatch, tmp_path):
    tables = np.random.default_rng(seed).integers(-4, 5, (2, 3, 3))
    game = Game.bimatrix(*tables) if seed % 2 else Game.one_population(tables[0] - 9 * np.eye(3))
    options = {"eps": Fraction(1, 100) * 8 ** (seed // 2), "max": maximum, "simplex": True}
    true = verify.bound(game, **options)

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("verify.checker.Map.excess", interrupted)
    crude = verify.bound(game, **options, certificate=tmp_path / "c.json")
    assert crude.lower <= true.upper and true.lower <= crude.upper and (crude.method, crude.exit_status) == ("norm", 3)
    assert crude.certificate is None and not (tmp_path / "c.json").exists()


def test_a_budget_too_small_for_the_corners_is_kept():
    game = Game.one_population(np.random.default_rng(0).integers(-4, 5, (20, 20)))
    found = verify.bound(game, eps="1/1000", budget=1)
    assert found.method == "norm" and 0.8 < found.lower < found.upper and "1,048,576 corners" in str(found)
