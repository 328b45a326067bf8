import json
import math
import subprocess
import sys
from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from pytest import approx

import verify
from verify import Game, InputError
from verify.dynamics import best_steps, gradient, gradient_matrices, modes
from verify.dynamics.gradient import alpha, l, r, s

DIAGONAL = [[1, 0], [0, 2]]
RANK_ONE = [[1, 2], [2, 4], ["1/2", 1]]
RANK_TWO = [[1, 2, 0, "1/2"], [0, 1, 1, -1], [1, 3, 1, "-1/2"]]
EXAMPLE = "-2*x^2 + y^2/3 + x*y"
#: Renault's rates of one mode, below and above s = 1/4.
RATE_SMALL_STEP = sympy.sqrt((1 + sympy.sqrt(1 - 4 * s)) / 2)
RATE_LARGE_STEP = sympy.sqrt(2 * s + sympy.sqrt(s) * sympy.sqrt(4 * s - 1))


def close(value):
    return approx(value, rel=1e-13)


def floats(A):
    return np.array([[float(F(entry)) for entry in row] for row in A])


@pytest.mark.parametrize("form", [list, floats])
@pytest.mark.parametrize(
    ("A", "rank", "rates", "beta", "best_eta", "best_rate"),
    [
        (DIAGONAL, 2, {"1/10": 0.994936153005124053, "2/7": 0.984491305346393740},
         2.51619673138257530, 0.280412460236176877, 0.956016323833561667),
        (RANK_ONE, 1, {"1/20": 0.964048287656246867, "1/9": 0.978786101275277412},
         8, 0.0975900072948533179, 0.707106781186547524),
        (RANK_TWO, 2, {"1/10": 0.987815679269509503, "5/36": 0.993745183274538834},
         1.42561388528211718, 0.137297091329934567, 0.976353136783457600),
    ],
)  # fmt: skip
def test_reference_rates(form, A, rank, rates, beta, best_eta, best_rate):
    for eta, rate in rates.items():
        result = verify.ogda(form(A), eta, start="random")
        assert (result.rank, result.converges) == (rank, True)
        assert (result.rate, result.beta, result.best_eta, result.best_rate) == close((rate, beta, best_eta, best_rate))
        assert result.measured_rate == approx(rate, abs=1e-3) and result.run.distance < 1e-9


def test_the_mode_polynomial_and_what_follows_from_it():
    assert gradient.mode_polynomial() == sympy.expand((l**2 - l) ** 2 + s * (2 * l - 1) ** 2)
    assert sympy.expand(gradient.best_rate_polynomial()) == sympy.expand(4 * r**2 - (5 - alpha) * r + 1)
    small, large = (sympy.sqrt(gradient._greater_root(quadratic)) for quadratic in gradient.modulus_polynomials())
    pairs = [
        (small, RATE_SMALL_STEP, s, ["1/100", "1/5", "1/4"]),
        (large, RATE_LARGE_STEP, s, ["1/4", "1/3", 7]),
        (gradient.beta(), best_steps.beta(alpha, sympy.sqrt), alpha, ["1/1000", "1/3", 1]),
        (gradient.best_rate(), best_steps.best_rate(alpha, sympy.sqrt), alpha, ["1/1000", "1/3", 1]),
    ]
    for derived, closed, symbol, values in pairs:
        for value in values:
            assert (
                abs(
                    derived.subs(symbol, sympy.Rational(value)).n(50) - closed.subs(symbol, sympy.Rational(value)).n(50)
                )
                < 1e-40
            )


@pytest.mark.parametrize("value", [F(1, 10**40), F(1, 5), F(1, 4) - F(1, 10**20), F(1, 4), F(1, 3), F(7), F(10**90)])
def test_the_radius_of_a_mode_is_the_published_one(value):
    rate = (RATE_SMALL_STEP if 4 * value <= 1 else RATE_LARGE_STEP).subs(s, sympy.Rational(value))
    assert modes.zero_sum_radius("ogda", value) == approx(float(rate.n(40)), rel=1e-15)
    assert modes.zero_sum_radius("gda", value) == approx(math.sqrt(1 + value), rel=1e-15)


@pytest.mark.parametrize("method", ["gda", "ogda"])
def test_the_modes_are_those_of_stability(method):
    """One population with this A has the gradient's eigenvalues -1 +- 2i."""
    (origin,) = verify.stability(Game.one_population([[-1, 2], [-2, -1]]), method).points
    step, root = sorted(origin.polynomial.free_symbols, key=str)
    from_modes = modes.pair_factor(method, root, -2 * step, 5 * step**2)
    assert sympy.cancel(from_modes / origin.polynomial) in (1, root**2)  # without memory, the round before counts as 0
    assert modes.greatest_step(method, np.array([-1 + 2j, -1 - 2j])) == close(float(origin.eps_max))
    assert modes.zero_sum_limit(method) == {"gda": 0, "ogda": F(1, 3)}[method]


def test_the_exact_transition_matrix_is_the_update_rule():
    A, B = [[1, 2, 3], [4, 5, 7]], [[0, -1, 2], [3, 1, 1]]
    symbolic = gradient.transition_matrix(gradient.field_matrix(sympy.Matrix(A), sympy.Matrix(B)), sympy.Rational(1, 7))
    J = gradient_matrices.field_matrix(*map(gradient_matrices.exact_matrix, (A, B)))
    assert list(map(str, gradient_matrices.transition_matrix(J, F(1, 7)).entries())) == list(map(str, symbolic))


@pytest.mark.parametrize("seed", range(12))
def test_the_rate_is_the_spectral_radius_away_from_the_limit(seed):
    rng = np.random.default_rng(seed)
    n, p, rank = rng.integers(1, 5, 3)
    A = rng.normal(size=(n, rank)) @ rng.normal(size=(rank, p))
    eta = rng.uniform(0.2, 0.8) / np.linalg.norm(A, 2)
    J, one = np.block([[np.zeros((n, n)), A], [-A.T, np.zeros((p, p))]]), np.eye(n + p)
    roots = np.linalg.eigvals(np.block([[one + 2 * eta * J, -eta * J], [one, 0 * one]]))
    result = verify.ogda(A, eta)
    assert result.rank == min(n, p, rank)
    assert result.rate == approx(abs(roots[abs(roots - 1) > 1e-9]).max(), rel=1e-9)
    assert result.converges == (result.rate < 1)


@pytest.mark.parametrize("previous", [None, "5,-7,1;2,9"])
def test_the_limit_is_the_projection_whatever_came_before(previous):
    result = verify.ogda(RANK_ONE, "1/20", start="1,0,0;0,1", previous=previous)
    assert result.limit == ((F(17, 21), F(-8, 21), F(-2, 21)), (F(-2, 5), F(1, 5)))
    assert result.run.end == approx([17 / 21, -8 / 21, -2 / 21, -0.4, 0.2], abs=1e-9)


def test_the_threshold_is_sharp():
    column = [[1], [1], [1]]
    result = verify.ogda(column, "1/3", start="1/2,1/2,1/2;-3/2", previous="1,1,1;0", steps=6)
    assert (result.converges, result.outcome, result.limit) == (False, "oscillates", None)
    assert result.run.end == approx([0.5, 0.5, 0.5, -1.5])
    assert verify.ogda(column, F(1, 3) - F(1, 10**30)).converges


def test_a_start_that_avoids_the_unstable_mode_converges():
    result = verify.ogda(DIAGONAL, "1/2", start="1,0;1,0")
    assert (result.converges, result.outcome, result.start_rate) == (False, "converges", close(0.5**0.5))


def test_typed_numbers_keep_their_rank_and_payoffs_their_scale():
    result = verify.ogda([[1, 0], [0, "1e-20"]])
    assert (result.rank, result.mu_min) == (2, close(1e-40))
    assert verify.ogda([[1000, 0], [0, 2000]]).best_eta == close(0.280412460236176877e-3)
    assert verify.ogda(np.array([[3, 4], [4, -3]]) / 5).best_rate == close(0.5**0.5)
    assert verify.ogda(np.array([[3, 0], [1, 2]], dtype=np.uint8), "1/10", start="1,1;1,1").run.distance < 1e-9
    assert verify.ogda([[0, 0]], start="1;2,3").limit == ((1,), (2, 3))


def test_a_large_array_is_never_made_exact(monkeypatch):
    monkeypatch.setattr(gradient_matrices, "exact_matrix", None)
    monkeypatch.setattr(Game, "of_kind", None)
    A = np.random.default_rng(0).normal(size=(150, 20))
    result = verify.ogda(A @ A.T, start="random", steps=3000)
    assert result.rank == 20 and result.measured_rate == approx(result.rate, abs=2e-3)


def test_gda_is_unbounded_except_from_an_equilibrium():
    result = verify.ogda("matching-pennies", "1/10", method="gda", start="1,0;0,0")
    assert (result.outcome, result.best_eta) == ("diverges", None)
    assert (result.rate, result.measured_rate) == approx((1.04**0.5,) * 2)
    assert verify.ogda("matching-pennies", "1/10", method="gda", start="1,1;2,2").limit == ((1, 1), (2, 2))


@pytest.mark.parametrize("start", ["0,1;0,1", "1,1;1,1"])
def test_the_printed_general_sum_theorem_fails(start):
    result = verify.ogda(Game.bimatrix([[1, 0], [0, 1]], [[1, 0], [0, -16]]), "1/4", start=start)
    assert (result.outcome, result.payoffs_grow) == ("diverges", False)
    assert result.start_rate == close((2 + 3**0.5) ** 0.5)
    assert result.theorem == {"printed": "refuted", "corrected": "not-applicable", "sharp": "not-applicable"}


def test_the_first_points_of_that_orbit():
    run = verify.ogda(Game.bimatrix([[1, 0], [0, 1]], [[1, 0], [0, -16]]), "1/4", start="0,1;0,1", steps=4).run
    assert run.points[1:, 1::2].tolist() == [[1.25, -3], [-0.5, -9], [-4.25, 0], [-2, 32]]


def test_the_bounded_witness():
    game = Game.bimatrix([[1, 0], [0, 1]], [[1, 0], [0, -3]])
    result = verify.ogda(game, "1/3", start="0,1/2;0,-3/2", previous="0,1;0,0")
    assert (result.outcome, result.theorem["printed"]) == ("oscillates", "refuted")


def test_the_sharp_range_and_the_direct_sums_are_needed():
    one = Game.coordination([[1]])
    assert verify.ogda(one, "2/3", start="1;-1").outcome == "oscillates"
    assert verify.ogda(one, "2/3").theorem["sharp"] == "not-applicable"
    assert verify.ogda(one, "0.66", start="1;-1").limit == ((0,), (0,))
    assert verify.ogda(one, "0.66", start="1;0").outcome == "payoffs-to-infinity"
    drift = verify.ogda(Game.bimatrix([[1]], [[0]]), "1/10", start="0;1", steps=50)
    assert (drift.outcome, drift.converges, drift.run.end[0]) == ("diverges", False, approx(5))
    assert [h.holds for h in drift.hypotheses[:4]] == [True, True, False, False]


def test_each_hypothesis_can_fail():
    def holds(B):
        return [h.holds for h in verify.ogda(Game.bimatrix([[1, 0], [0, 1]], B), "1/10").hypotheses]

    assert holds([[0, 1], [-1, 0]]) == [False, True, True, True, None, None, None]
    assert holds([[1, 1], [0, 1]]) == [True, False, True, True, True, True, True]
    assert holds([[-1, 0], [0, -25]]) == [True, True, True, True, False, False, True]


def test_the_recurrence_uses_the_transpose():
    A = np.array([[0, 1], [-1, 0]])
    assert verify.ogda(Game.bimatrix(A, -A), "1/4").rate == approx(0.965926, abs=1e-6)
    assert verify.ogda(Game.bimatrix(A, -A.T), "1/4").rate == approx(1.309017, abs=1e-6)


def test_exact_outcomes_agree_with_runs_and_with_the_corrected_theorem():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(150):
        A, B = rng.integers(-3, 4, (2, *rng.integers(1, 4, 2)))
        result = verify.ogda(Game.bimatrix(A, B), "1/8", start="random")
        x, y = np.split(result.run.points, [len(A)], axis=1)
        late = np.einsum("tj,ijk,tk->it", x, np.array([A, B]), y)[:, -len(x) // 2 :]
        if result.outcome == "converges":
            assert result.run.distance < 1e-6
        elif result.payoffs_grow is not None:
            assert result.payoffs_grow == (late[:, -len(x) // 4 :].min() > 1e3)
        assert result.theorem.get("sharp") not in ("refuted", "undecided")
        seen.add((result.outcome, result.theorem.get("sharp")))
    assert {("converges", "holds"), ("payoffs-to-infinity", "holds"), ("diverges", "not-applicable")} <= seen


@pytest.mark.parametrize("A", [DIAGONAL, RANK_ONE, RANK_TWO, floats(RANK_TWO)])
def test_acceleration_keeps_the_limit(A):
    result = verify.ogda(A, accelerate=True, start="random")
    assert (result.eta, result.rate, result.limit) == (0.5, close(0.5**0.5), result.baseline.limit)
    assert result.run.distance < 1e-9 and result.measured_rate == approx(0.5**0.5, abs=0.02)


def test_the_accelerated_error_has_a_factor_t():
    run = verify.ogda([[1]], accelerate=True, start="1;1", steps=40).run
    assert run.distances**2 == approx([(t * t + 2 * t + 2) / 2**t for t in range(41)], rel=1e-9)


@pytest.mark.parametrize(
    ("eta", "plain", "auxiliary"),
    [
        ("0.05", 0.952494, 0.809017),
        ("0.1", 0.909902, 0.707107),
        ("0.15", 0.872015, 1.151388),
        ("0.5", 3.233626, 4.549510),
    ],
)
def test_the_polynomial_example(eta, plain, auxiliary):
    result = verify.ogda(polynomial=EXAMPLE, eta=eta, start="1;1")
    other, (x, y) = result.auxiliary, sympy.symbols("x y")
    assert other.payoff == x**2 / 2 - 3 * y**2 - x * y and result.equilibrium_kept
    assert (result.rate, other.rate) == approx((plain, auxiliary), abs=1e-6)
    assert (result.measured_rate, other.measured_rate) == approx((plain, auxiliary), rel=0.03)
    assert (result.limit, other.limit) == tuple(((0,), (0,)) if rate < 1 else None for rate in (plain, auxiliary))
    assert (result.best_eta, result.best_rate, result.max_eta) == approx(
        (45 / 154 - 102**0.5 / 77, (2 + 102**0.5) / 14, 2 / 11), rel=1e-10
    )
    assert (other.best_eta, other.best_rate, other.max_eta) == approx((0.1, 0.5**0.5, 2 / 15), rel=1e-10)


def test_the_step_at_which_both_runs_are_equally_fast():
    result = verify.ogda(polynomial=EXAMPLE, eta=(8 - math.sqrt(19)) / 30)
    assert result.rate == close(result.auxiliary.rate)


def test_a_moved_equilibrium_is_not_given_as_a_solution():
    result = verify.ogda(polynomial=EXAMPLE + " + y", eta="1/10", start="0.2;0.2")
    x, y = sympy.symbols("x y")
    assert result.limit == ((F(-3, 11),), (F(-12, 11),))
    assert result.auxiliary.payoff == x**2 / 2 - x * y - 3 * y**2 + 3 * x * y**2
    assert result.auxiliary.stationary.point == ((0,), (0,)) and result.auxiliary.run.distance < 1e-9
    assert (result.equilibrium_kept, result.auxiliary.limit) == (False, None)
    assert verify.ogda(polynomial=EXAMPLE + " + y/10^12", eta="1/10").equilibrium_kept is False


def test_irrational_points_and_points_that_are_no_saddle():
    result = verify.ogda(polynomial="-x^4 + 8*x + y^2", eta="1/50")
    assert result.stationary.saddle and result.limit[0] == approx((2 ** (1 / 3),))
    local = verify.ogda(polynomial="x^3 - x^2 + y^2", eta="1/10", start="0.1;0.1")
    assert (local.stationary.point, local.stationary.saddle, local.limit) == (((0,), (0,)), False, None)


def test_an_irrational_equilibrium_can_move_and_an_unconfirmed_point_gets_no_verdict():
    result = verify.ogda(polynomial="-x^2 + y^2 + x^3*y/10 + x*y^3/7 + x/5")
    assert (result.equilibrium_kept, result.stationary.saddle, result.limit) == (False, False, None)
    flat = verify.ogda(polynomial="x^100 * y^100")
    assert (flat.equilibrium_kept, flat.limit) == (None, None)


def test_a_bilinear_polynomial_agrees_with_its_matrix():
    result = verify.ogda(polynomial="x1*y1 + 2*x2*y2")
    assert (result.best_eta, result.best_rate) == approx((0.280412460236176877, 0.956016323833561667), rel=1e-9)
    assert result.auxiliary.best_rate == approx(0.5**0.5, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "a game or a polynomial"),
        ({"game": DIAGONAL, "eta": 0}, "positive"),
        ({"game": DIAGONAL, "start": "1,2;3"}, "2 and 2 numbers"),
        ({"game": DIAGONAL, "method": "adam"}, "unknown method"),
        ({"game": np.array([[np.nan]])}, "finite"),
        ({"game": [["1e400"]]}, "finite"),
        ({"game": "renault-3x3", "accelerate": True}, "zero-sum"),
        ({"polynomial": "x*z"}, "must be in x and y"),
        ({"polynomial": "exp(x)*y"}, "not a polynomial"),
        ({"polynomial": "(x+x1+x2+y+y1)^90"}, "terms"),
        ({"polynomial": "__import__('os')"}, "column 1"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        verify.ogda(**arguments)


def test_the_command_prints_floats_and_draws(tmp_path):
    command = ["ogda", "--game", "[[1,0],[0,2]]", "--eta", "1/10", "--json", "--plot", tmp_path / "decay.png"]
    output = subprocess.run([sys.executable, "-m", "verify", *command], capture_output=True, check=True).stdout
    assert json.loads(output)["rate"] == close(0.994936153005124053)
    assert (tmp_path / "decay.png").read_bytes().startswith(b"\x89PNG")


def test_the_plot_has_both_runs_and_both_predictions():
    figure = verify.plot_ogda(verify.ogda(polynomial=EXAMPLE, eta="1/10"))
    labels = [line.get_label() for line in figure.axes[0].lines]
    assert labels[1::2] == ["predicted 0.909902", "predicted 0.707107"]


def test_a_payoff_too_small_for_the_exact_outcome_is_refused():
    with pytest.raises(InputError, match="at least 1e-200"):
        verify.ogda("[[1,0],[0,1e-400]]", steps=5)


@pytest.mark.parametrize("method", ["gda", "ogda"])
@pytest.mark.parametrize("B", [[[-1, -2], [0, 3]], [[-2, -1], [1, 1]], [[1, 0], [0, -1]]])
def test_the_rates_are_those_of_stability(method, B):
    game = verify.Game.bimatrix([[1, 2], [0, -3]], B)
    for eta in ("1/20", "1/7", "1/3"):
        (origin,) = verify.stability(game, method, eta).points
        result = verify.ogda(game, eta, method=method)
        assert result.rate == pytest.approx(float(origin.radius), rel=1e-9)
        assert result.converges == (origin.verdict == "stable")
    if result.max_eta:
        assert result.max_eta == pytest.approx(float(verify.stability(game, method).points[0].eps_max), rel=1e-12)
