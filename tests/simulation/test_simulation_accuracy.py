"""The loops against published orbits, and against finite differences of the rules in 90-digit arithmetic."""

import math
from fractions import Fraction
from functools import reduce

import mpmath
import numpy as np
import pytest
import sympy
from mpmath import mpf
from pytest import approx

import verify
from verify import Game, Rule
from verify.dynamics.symbols import u
from verify.simulation import batches, motions
from verify.simulation.compiled.functions import _exp_series
from verify.simulation.compiled.layout import SERIES


@pytest.fixture(autouse=True)
def in_the_loops(compiled):
    """These runs are short, and would otherwise be left to numpy."""


precise = np.frompyfunc(lambda value: mpf(Fraction(value).numerator) / Fraction(value).denominator, 1, 1)
exp, log = np.frompyfunc(mpmath.exp, 1, 1), np.frompyfunc(mpmath.log, 1, 1)


def softmax(p):
    weights = exp(p - max(p))
    return weights / sum(weights)


def projection(p):
    level = max((total - 1) / k for k, total in enumerate(np.cumsum(sorted(p, reverse=True)), 1))
    return np.array([max(entry - level, mpf(0)) for entry in p])


def interior(slope, curvature):
    """The choice map of a steep regulariser, by Newton's method on the whole strategy."""

    def choose(p):
        x = softmax(p * 0)
        for _ in range(100):
            w, gap = 1 / curvature(x), p - slope(x)
            step = w * (gap - w @ gap / sum(w))
            x = x + step / max(1, 2 * max(-step / x))
            if max(abs(step)) < 1e-45:
                return x
        raise AssertionError

    return choose


CHOICES = {
    "entropy": softmax,
    "euclidean": projection,
    "log-barrier": interior(lambda x: -1 / x, lambda x: x**-2),
    "tsallis": interior(lambda x: -2 * x**-0.5, lambda x: x**-1.5),
    "-u^(1/4)": interior(lambda x: -(x**-0.75) / 4, lambda x: 3 * x**-1.75 / 16),
    "u*log(u) + u^2": interior(lambda x: log(x) + 2 * x, lambda x: 1 / x + 2),
}


def reference(game, h, optimism, surrogate, eps, steps, start, changes=None):
    """The last state, and log|det| of its derivative by the start."""

    def payoffs(p, tables):
        x = [CHOICES[h](own) for own in np.split(p, np.cumsum(game.shape)[:-1])]
        if len(x) == 1:
            return tables[0] @ x[0]
        others = ([y for j, y in enumerate(x) if j != i][::-1] for i in range(len(x)))
        return np.concatenate([reduce(np.dot, ys, np.moveaxis(tables[i], i, 0)) for i, ys in enumerate(others)])

    def orbit(p):
        previous = None
        for t in range(steps):
            tables = base if changes is None else base + precise(changes[t % len(changes)])
            u = payoffs(p, tables)
            if surrogate:
                previous = u - (payoffs(p + u * tiny, tables) - payoffs(p - u * tiny, tables)) * (step / (2 * tiny))
            p, previous = p + (u + (u - (u if previous is None else previous)) * precise(optimism)) * step, u
        return p

    with mpmath.workdps(90):
        base, step, tiny = precise(np.array(game.payoffs, dtype=object)), precise(eps), mpf(10) ** -25
        start, nudge = precise(np.array(start, dtype=object)), mpf(10) ** -35
        end = orbit(start)
        J = [list((orbit(start + unit * nudge) - end) / nudge) for unit in np.eye(len(start), dtype=int).astype(object)]
        return end.astype(float), float(mpmath.log(abs(mpmath.det(mpmath.matrix(J)))))


def random_game(shape, rng):
    if len(shape) == 1:
        return Game.one_population(rng.uniform(-1, 1, 2 * shape).round(2))
    return Game.from_payoffs(rng.uniform(-1, 1, (len(shape), *shape)).round(2))


def check(game, eps, steps, start, h="entropy", optimism=0, surrogate=False, changes=None):
    eps, rule = Fraction(eps), Rule.of(h, optimism, surrogate)
    state, log_det = reference(game, h, optimism, surrogate, eps, steps, start, changes)
    run = verify.simulate(game, rule, eps, steps, np.tile(start, (5, 1)), perturbations=changes, every=steps)
    assert run.state[-1] == approx(state, rel=1e-11, abs=1e-12)
    assert run.log_det[-1] == approx(log_det, rel=1e-9, abs=1e-33)


A = [[1, -0.5, 0], [-1, 0.5, 0.25]]
PUBLISHED = [
    (
        *(Game.zero_sum(A), "mwu", "1/2,-1/4;1/3,0,-1/5", 0.297094868666484474),
        [
            0.586367871663691405,
            0.117197537170046668,
            0.526999532768595017,
            -0.0968330997176308417,
            -1.47420827492940771,
        ],
    ),
    (
        *("figure-2", "mwu", "1/2,0,-1/3", 0.853682072323073088),
        [0.668655913218130380, 0.923176967651407559, -0.425166214202871271],
    ),
    (
        *("rock-paper-scissors", "omwu", "1/2,0,-1/3", -0.280922893591436391),
        [0.268961730040559031, 0.280497582865436916, -0.382792646239329280],
    ),
    (
        *(Game.coordination(A), "omwu", "1/2,-1/4;1/3,0,-1/5", 0.0551694971742879798),
        [9.24597228357439289, -8.84994680448966120, 9.51690595634540801, -4.59178631150603734, -0.0979465778765093351],
    ),
]


@pytest.mark.parametrize("every", [1, 100])
@pytest.mark.parametrize(("game", "rule", "start", "log_det", "state"), PUBLISHED)
def test_the_four_reference_orbits(game, rule, start, log_det, state, every):
    run = verify.simulate(game, rule, "1/10", 100, start, every=every)
    assert run.state == approx(state, abs=1e-13) and run.log_det == approx(log_det, rel=1e-12)


#: shape, regulariser, optimism, surrogate. Between them they take every branch of the generator.
LOOPS = [
    *((shape, "entropy", 0, False) for shape in [(3,), (2, 2), (6,), (9,), (5, 8), (1, 3), (2, 3, 2)]),
    *((shape, "entropy", 1, False) for shape in [(3,), (9,), (4, 6), (3, 1), (2, 2, 2)]),
    *((shape, "entropy", 1, True) for shape in [(3,), (2, 2, 2), (2, 1, 2, 3, 2)]),
    ((2, 3), "euclidean", 0, False),
    ((8,), "euclidean", 1, False),
    ((3,), "log-barrier", 0, False),
    ((2, 3), "tsallis", Fraction(1, 2), True),
    ((3,), "-u^(1/4)", 1, False),
    ((2, 3), "u*log(u) + u^2", 0, False),
]


@pytest.mark.parametrize(("eps", "steps"), [("1e-9", 3), ("1/20", 8), ("3", 4)])
@pytest.mark.parametrize(("shape", "h", "optimism", "surrogate"), LOOPS, ids=str)
def test_every_rule_in_every_class(shape, h, optimism, surrogate, eps, steps):
    rng = np.random.default_rng(sum(shape))
    check(random_game(shape, rng), eps, steps, rng.uniform(-0.4, 0.4, sum(shape)), h, optimism, surrogate)


@pytest.mark.parametrize("optimism", [0, 1])
@pytest.mark.parametrize("eps", ["1e-9", "1/110", "1/25", "1/3"])
def test_many_rounds_between_two_records(eps, optimism):
    check(Game.load("figure-2"), eps, 150, [0.5, 0, -0.25], optimism=optimism)


@pytest.mark.parametrize("optimism", [0, 1])
@pytest.mark.parametrize("n", [3, 9])
def test_a_tiny_step_where_the_first_order_cancels(n, optimism):
    rng = np.random.default_rng(n)
    M = rng.integers(-9, 9, (n, n))
    check(Game.one_population(M - M.T + M[0]), "1e-9", 5, rng.uniform(-1, 1, n), optimism=optimism)


@pytest.mark.parametrize(("shape", "optimism"), [((3,), 0), ((2, 3), 1)])
def test_a_sequence_of_perturbations(shape, optimism):
    rng = np.random.default_rng(1)
    game = random_game(shape, rng)
    changes = rng.uniform(-0.2, 0.2, (3, *np.shape(game.payoffs)))
    check(game, "1/10", 7, rng.uniform(-1, 1, sum(shape)), optimism=optimism, changes=changes)


@pytest.mark.parametrize("n", [3, 9])
def test_near_a_pure_strategy_the_log_det_keeps_its_digits(n):
    check(random_game((n,), np.random.default_rng(2)), "1/10", 5, [35.0] + [0.0] * (n - 1))


@pytest.mark.parametrize("eps", ["1e-9", "1/1000", "1/10", "3"])
@pytest.mark.parametrize("lead", [1, 35])
@pytest.mark.parametrize("optimism", [0, 1])
def test_a_short_run_keeps_its_digits_whichever_way_it_takes(eps, lead, optimism, monkeypatch):
    monkeypatch.setattr(motions, "SHORT_SECONDS", 1)
    check(Game.load("figure-2"), eps, 5, [float(lead), 0.25, 0.0], optimism=optimism)


def test_a_tiny_step_is_not_rounded_away():
    run = verify.simulate("matching-pennies", eps="1e-9", steps=1, start="0,0;0,0")
    assert run.log_det == approx(1e-18, rel=1e-14, abs=0)


@pytest.mark.parametrize("start", ["900,901;0,0", f"{10**30},{10**30 + 1};0,0", "-1e300,-1e300;0,0"])
def test_large_payoffs_do_not_overflow(start):
    run = verify.simulate("matching-pennies", steps=0, start=start)
    assert run.strategies[0] == approx(0.5 if start[0] == "-" else 1 / (1 + math.e), rel=1e-14)


@pytest.mark.parametrize("rule", ["mwu", "omwu"])
@pytest.mark.parametrize(("eps", "steps"), [(1, 800), (800, 1), ("1/64", 51_200)])
def test_an_action_far_behind_comes_back(rule, eps, steps):
    run = verify.simulate(Game.one_population([[0, 0], [1, 1]]), rule, eps, steps, "0,-800", every=steps)
    assert run.strategies == approx([0.5, 0.5], abs=1e-9) and run.log_det == 0


@pytest.mark.parametrize(("rule", "beta"), [("mwu", None), ("omwu", None), ("log-barrier", None), ("mwu", "1/10")])
def test_cutting_a_run_into_calls_changes_nothing(rule, beta, monkeypatch):
    def run():
        return verify.simulate("figure-2", rule, steps=300, square=1, particles=37, beta=beta, every=70)

    whole = run()
    monkeypatch.setattr(batches, "OPERATIONS_PER_CALL", 1)
    cut = run()
    assert cut.state == approx(whole.state, abs=1e-12)
    assert cut.curve.mean_log_det == approx(whole.curve.mean_log_det, rel=1e-12)
    assert (cut.curve.mass_in_s1 == whole.curve.mass_in_s1).all()


@pytest.mark.parametrize(("radius", "degree"), SERIES)
def test_the_short_series_of_exp(radius, degree):
    t = np.linspace(-radius, radius, 1001)
    assert np.polyval(_exp_series(radius, degree), t) == approx(np.exp(t), rel=1e-14, abs=0)


@pytest.mark.parametrize(("shape", "optimism"), [((5, 8), 0), ((4, 6), 1)])
def test_a_game_that_is_all_but_trivial_keeps_its_digits(shape, optimism):
    rng = np.random.default_rng(3)
    trivial = rng.integers(-3, 3, (2, shape[0], 1)) + rng.integers(-3, 3, (2, 1, shape[1]))
    payoffs = trivial + np.array(random_game(shape, rng).payoffs) / 10**9
    check(Game.from_payoffs(payoffs), "1/10", 4, rng.uniform(-1, 1, sum(shape)), optimism=optimism)


@pytest.mark.parametrize("h", ["log-barrier", "euclidean", "-u^(1/4)", "u*log(u) + u^2", "u^3", "exp(u)"])
def test_the_choice_is_optimal_at_any_payoffs(h):
    """h'(x_j) - p_j is the same for every action in use, and no less for the others."""
    rng, rule = np.random.default_rng(4), Rule.of(h)
    game, slope = random_game((2, 3), rng), sympy.lambdify(u, rule.regulariser.slope)
    starts = rng.normal(size=(400, 5)) * 10.0 ** rng.integers(-2, 12, (400, 1))
    run = verify.simulate(game, rule, "1/2", 20, starts)
    x, p = run.strategies[:, 2:], run.state[:, 2:] - run.state[:, 2:].max(axis=1, keepdims=True)
    assert x.sum(axis=1) == approx(1, abs=1e-12) and x.min() >= 0 and np.isfinite(run.log_det).all()
    surplus = (slope(np.maximum(x, 1e-300)) - p - slope(x.max(axis=1, keepdims=True))) / (1 - p)
    assert np.abs(surplus[x > 0]).max() < 1e-10 and surplus.min() > -1e-10
