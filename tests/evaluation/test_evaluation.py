"""The evaluator against direct computation, and the judge against cases whose answer is known."""

import math
from decimal import Decimal
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
import sympy
from flint import arb, ctx, fmpq

from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.errors import InputError
from verify.evaluation.germs import Germs
from verify.games.game import KINDS, Game
from verify.games.random_games import random_game
from verify.methods.search import Enclosure, evaluate, evaluate_floats, judge

RPS = [[0, 1, -1], [-1, 0, 1], [1, -1, 0]]
MP = [[1, -1], [-1, 1]]
FIGURE_2 = [[F(1, 10) * (j == k) + RPS[j][k] for k in range(3)] for j in range(3)]
THIRDS = ["1/3"] * 3


def statement(claim="1 > 0", **table):
    return statements(from_table({"claim": claim, **table}))[0]


def ends(value):
    return (value.lower, value.upper) if isinstance(value, Enclosure) else (value, value)


def near(value, expected, tolerance):
    return all(abs(end - F(expected)) < tolerance for end in ends(value))


def box(centre, half_width="1e-30", weight=1):
    return {"centre": centre, "half_width": half_width, "weight": weight}


def game_case(kind, seed):
    game = random_game(kind, 3, 2, seed=seed)
    case = {"A": game.A, "B": game.B, "x": [F(1, 2), F(1, 3), F(1, 6)], "eps": F(3, 7)}
    return case if kind == "one-population" else {**case, "y": [F(1, 5), F(4, 5)]}


@pytest.mark.parametrize(("kind", "seed"), list(product(KINDS, range(2))))
def test_determinant_and_coefficients_match_sympy(kind, seed):
    case, eps = game_case(kind, seed), sympy.Symbol("eps")
    A, B, x = (sympy.Matrix(case[key]) for key in "ABx")
    R = A * (sympy.diag(*x) - x * x.T) if kind == "one-population" else None
    if R is None:
        y = sympy.Matrix(case["y"])
        blocks = [[sympy.zeros(3), A * (sympy.diag(*y) - y * y.T)], [B.T * (sympy.diag(*x) - x * x.T), sympy.zeros(2)]]
        R = sympy.BlockMatrix(blocks).as_explicit()
    det = sympy.expand((sympy.eye(R.rows) + eps * R).det(method="berkowitz"))
    about = statement(game=kind)
    assert evaluate(about, case, "det") == det.subs(eps, sympy.Rational(3, 7))
    assert [evaluate(about, case, f"d{k}") for k in range(5)] == [det.coeff(eps, k) for k in range(5)]


M, a = [[1, 2, 0], [-3, 5, 4], [7, 0, -2]], [2, -1, 3]
N3 = range(3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sum(M[i,j] * M[j,k] * a[k] * a[i] for i in rows for j in rows for k in rows)", a @ np.array(M) @ M @ a),
        ("sum(M[i,i] for i in rows for j in rows)", 12),
        ("sum(M[j,i] / M[i,j] for i in rows for j in rows if M[i,j] != 0 and i < j)", F(-3, 2)),
        ("min(M[i,j] for i in rows for j in rows if i != j and M[i,j] > 0)", 2),
        ("max(M[i,j] for i in rows for j in rows if M[i,j] > 9)", None),
        ("M[j,i] * a[j]", tuple(tuple(M[j][i] * a[j] for i in N3) for j in N3)),
        ("M[2,1] + a[1] + sum((i == 2) * M[i,1] for i in rows)", -4),
        ("det(M[j,i] for i in rows for j in rows)", 34),
        ("any(all(M[i,j] >= 0 for j in rows) for i in rows)", True),
        ("a[j] > 0 implies log(a[j]) < 1", (True, True, False)),
        ("sqrt(a[1]^3 / 18) + 8^(-2/3) + exp(0) + log(1)", F(2, 3) + F(1, 4) + 1),
        ("1 / M[1,j]", (1, F(1, 2), None)),
        ("eigenvalue(k, matrix((i == j) * a[i] for i in rows for j in rows))", (-1, 2, 3)),
        ("eigenvalue(k, matrix(M[i,j] for i in rows for j in rows))", (None,) * 3),
    ],
)
def test_indexed_expressions(text, expected):
    about, case = statement(variables=["M[rows,rows]", "a[rows]"]), {"M": M, "a": a}
    assert evaluate(about, case, text) == expected
    np.testing.assert_allclose(evaluate_floats(about, case, text)[0], np.array(expected, dtype=float), rtol=1e-13)


@pytest.mark.parametrize(("kind", "rule"), list(product(KINDS, ["mwu", "omwu-surrogate", "tsallis"])))
def test_floats_agree_with_exact_values(kind, rule):
    about, case = statement(game=kind, rule=rule), game_case(kind, 5)
    for text in ("det", "log(det)", "(det - 1) / (1 + eps)", "d2", "c", "c_row[j] + 2 * c_col[k]", "J[a,b]"):
        exact = np.vectorize(float)(np.array(evaluate(about, case, text), dtype=object))
        np.testing.assert_allclose(evaluate_floats(about, case, text)[0], exact, rtol=1e-11, atol=1e-14)


def test_floats_keep_a_tiny_excess_over_many_points():
    points = np.random.default_rng(0).dirichlet(np.ones(3), 50)
    values = evaluate_floats(statement(game="one-population"), {"A": RPS, "eps": "1e-4"}, "det - 1", x=points)
    np.testing.assert_allclose(values, 9e-8 * points.prod(axis=1), rtol=1e-9)
    case = {"A": MP, "x": [0.5, 0.5], "y": [0.5, 0.5]}
    assert evaluate_floats(statement(game="zero-sum"), case, "log(det)", eps=[1e-15]) == pytest.approx(1e-30, abs=1e-43)


@pytest.mark.parametrize("seed", range(8))
def test_the_certificate_of_c_is_two_sided(seed):
    claims = [
        "max(abs(A[j,k] - c_row[j] - c_col[k]) for j in rows for k in cols) == c / 2",
        "c == 2 * sum(c_dual[j,k] * A[j,k] for j in rows for k in cols)",
        "sum(abs(c_dual[j,k]) for j in rows for k in cols) <= 1",
        "sum(c_dual[j,k] for j in rows) == 0 and sum(c_dual[j,l] for l in cols) == 0",
    ]
    case = {"A": random_game("zero-sum", 5, 4, seed=seed).A}
    assert judge(statement(claims, game="zero-sum"), case).status == "satisfies"


@pytest.mark.parametrize(
    ("rule", "A", "rounds", "log_det"),
    [("mwu", FIGURE_2, 100, "0.853682072323073087797015947649"), ("omwu", RPS, 101, "-0.2809228935914363907744782578")],
)
def test_entropy_after_many_rounds_matches_a_reference_orbit(rule, A, rounds, log_det):
    case = {"A": A, "eps": "1/10", "t": rounds, "density": box(["1/2", 0, "-1/3"], "1e-60")}
    assert near(evaluate(statement(game="one-population", rule=rule), case, "h - first(h)"), log_det, 1e-19)


def test_real_omwu_repeats_its_start_and_then_takes_one_plain_step():
    about = statement(game="one-population", rule="omwu")
    dets = [evaluate(about, {"A": RPS, "start": [0, 0, 0], "eps": "1/100", "t": t}, "det") for t in range(3)]
    assert dets[:2] == [1, 1 + F(1, 30000)]
    assert near(dets[2], 1 - F(1, 30000), 1e-7)


@pytest.mark.parametrize("rule", ["log-barrier", "tsallis", "euclidean", "ftrl:u*log(u) + u^2"])
def test_the_choice_map_of_any_regulariser_is_enclosed(rule):
    about = statement(game="one-population", rule=rule)
    x = evaluate(about, {"start": ["1/5", 0, "-1/10"]}, "x[j]")
    slope = sympy.lambdify(sympy.Symbol("u", positive=True), about.rule.regulariser.slope, "math")
    assert sum(map(float, x)) == pytest.approx(1, abs=1e-15)
    assert [slope(float(entry)) - slope(float(x[1])) for entry in x] == pytest.approx([0.2, 0, -0.1], abs=1e-13)


@pytest.mark.parametrize("rule", ["mwu", "log-barrier"])
def test_a_box_encloses_the_values_at_its_corners(rule):
    about, case = statement(game="one-population", rule=rule), {"A": MP, "eps": "1/2"}
    mean = evaluate(about, {**case, "density": box([1, 0], "1/100")}, "dh")
    for corner in (["101/100", "-1/100"], ["99/100", "1/100"]):
        assert mean.lower < float(evaluate(about, {**case, "start": corner}, "log(det)"))
        assert mean.upper > float(evaluate(about, {**case, "start": corner}, "log(det)"))


def test_a_mixture_has_its_mass_entropy_and_radius():
    about = statement(game="one-population")
    case = {"A": MP, "eps": 1, "delta": "1/4", "density": [box([0, 0], "1/20", "1/4"), box([5, 0], "1/2", "3/4")]}
    assert (evaluate(about, case, "mass"), evaluate(about, case, "radius")) == (F(1, 4), F(11, 2))
    assert near(evaluate(about, case, "h"), -math.log(25) / 4 - 0.75 * math.log(0.75), 1e-14)
    assert ends(evaluate(about, {**case, "delta": "1/2"}, "mass"))[1] >= F(1, 4)
    assert ends(evaluate(about, {**case, "delta": "1/2"}, "mass"))[0] <= 0


def test_entropy_has_no_value_where_two_boxes_fold_onto_each_other():
    # With A = -MP the difference z = p1 - p2 goes to z - 2 eps tanh(z / 2), which sends 0 and about 3.83 to 0.
    about, case = statement("dh < 9", game="one-population"), {"A": [[-1, 1], [1, -1]], "eps": 2}
    folded = [box([0, 0], "1/100", "1/2"), box(["1.915", "-1.915"], "1/100", "1/2")]
    assert judge(about, {**case, "density": folded}).status == "unclear"
    assert judge(about, {**case, "density": [folded[0], box([9, 0], "1/100", "1/2")]}).status == "satisfies"


@pytest.mark.parametrize("top", [fmpq(1, 4), fmpq(1, 100)])
def test_a_germ_encloses_its_function_at_every_step(top):
    germs = Germs()
    (eps,) = germs.step(np.array([top], dtype=object))
    one = fmpq(1)
    pairs = [
        (germs.log(one + eps) - eps, lambda e: (1 + e).log() - e),
        (germs.exp(eps - one) * germs.reciprocal(eps - eps * eps), lambda e: (e - 1).exp() / (e - e * e)),
        (germs.root(eps * eps * (eps + fmpq(2)), 2), lambda e: e * (e + 2).sqrt()),
        (germs.abs(eps - fmpq(1, 200)), lambda e: abs(e - fmpq(1, 200))),
    ]
    with ctx.workprec(200):
        for (germ, function), step in product(pairs, (top * fmpq(99, 100), top / 3, top / 1000)):
            value = sum(arb(term) * step ** (germ.low + k) for k, term in enumerate(germ.terms))
            assert value.overlaps(function(arb(step)))
            assert value.rad() < 1


LEMMA = {"game": "one-population", "assume": ["gap[i,j] == 0", "x_min >= delta"]}
SMALL_RPS = {"A": [[F(entry, 20) for entry in row] for row in RPS], "x": THIRDS, "delta": "1/3"}


def test_a_violation_shows_its_numbers():
    found = judge(statement("d2 >= bound", **LEMMA, define={"bound": "delta^2 * c / 8"}), SMALL_RPS)
    assert (found.status, found.conclusion.text, found.slack) == ("violates", "d2 >= bound", F(-1, 1800))
    assert [found.values[name] for name in ("d2", "c", "bound")] == [F(1, 1200), F(1, 10), F(1, 720)]
    assert found.witness["x"] == (F(1, 3),) * 3


def test_a_broken_hypothesis_is_named_and_never_a_violation():
    found = judge(statement("d2 >= 1", **LEMMA), {**SMALL_RPS, "delta": Decimal("0.34")})
    assert (found.status, found.hypothesis.text, found.conclusion) == ("outside", "x_min >= delta", None)


@pytest.mark.parametrize(
    ("claim", "assume", "a", "status"),
    [
        ("a >= 1", [], 1, "satisfies"),
        ("a > 1", [], 1, "violates"),
        ("1 / a > 5", [], 0, "undefined"),
        ("0 * log(a) > 5", [], -1, "undefined"),
        ("a > 0 implies 1 / a > 5", [], 0, "satisfies"),
        ("a > 5", "1 / a > 0 or a == 0", 0, "outside"),
        ("log(exp(a)) >= a", [], 1, "unclear"),
        ("log(exp(a)) != a", [], 1, "unclear"),
        ("a > 5", "sqrt(a)^2 == a", 2, "unclear"),
        ("(sqrt(a)^2 == a) > 1/2", [], 2, "unclear"),
        ("(sqrt(a)^2 - a)^2 > 1", [], 2, "violates"),
        ("log(1 + a) >= a", [], "1e-200", "violates"),
    ],
)
def test_statuses(claim, assume, a, status):
    assert judge(statement(claim, assume=assume, variables=["a"]), {"a": a}).status == status


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"c": 100}, "no key 'c'"),
        ({"x": ["1/2", "1/2", "1/2"]}, "sum to 3/2"),
        ({"x": [2, -1, 0]}, "negative"),
        ({"x": ["1/2", "1/2"]}, "3 entries"),
        ({"A": [[0, 1, 2], [1, 0], [0, 0, 0]]}, "3 entries"),
        ({"A": [[0]], "x": [1]}, "at least 2"),
        ({"B": RPS}, "not one-population"),
        ({"y": [1, 0, 0]}, "y = x"),
        ({"n": 4}, "4 entries"),
        ({"delta": 0}, "positive"),
        ({"delta": None}, "finite number"),
        ({"regulariser": "tsallis"}, "another regulariser"),
    ],
)
def test_a_malformed_case_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        judge(statement("d2 >= 1", **LEMMA), {**SMALL_RPS, **change})


def test_what_the_user_fixed_is_filled_in_and_cannot_be_changed():
    about = statement("d2 >= 1", **LEMMA).given(Game.one_population(RPS), delta=F(1, 4))
    assert judge(about, {"x": THIRDS}).witness["delta"] == F(1, 4)
    for change in ({"delta": "1/5"}, {"A": SMALL_RPS["A"]}):
        with pytest.raises(InputError, match="differs from the given"):
            judge(about, {"x": THIRDS, **change})


@pytest.mark.parametrize(
    ("claim", "A", "status"),
    [
        ("det <= 1", RPS, "violates"),
        ("det >= 1 + eps^2 / 3 + eps^3", RPS, "violates"),
        ("log(det) >= eps^2 / 3 - eps^3", RPS, "satisfies"),
        ("det >= 1 + 1000 * eps^2", FIGURE_2, "satisfies"),
    ],
)
def test_a_small_step_claim_is_judged_on_a_whole_interval(claim, A, status):
    about = statement(claim, game="one-population", small_step=True)
    found = judge(about, {"A": A, "x": THIRDS})
    assert found.status == status
    for eps in (found.witness["eps0"], found.witness["eps0"] / 777):
        assert evaluate(about, {"A": A, "x": THIRDS, "eps": eps}, claim) == (status == "satisfies")


def test_failing_at_one_step_does_not_refute_a_small_step_claim():
    about = statement("det >= 1 + 1000 * eps^2", game="one-population", small_step=True)
    assert judge(about, {"A": FIGURE_2, "x": THIRDS, "eps0": "1/10"}).status == "unclear"


@pytest.mark.parametrize(("eps", "status"), [("1/10", "satisfies"), (10, "violates"), (3, "unclear")])
def test_injective_is_decided_only_with_a_reason(eps, status):
    case = {"A": [[0, -1, 0], [-1, 0, 0], [0, 0, 0]], "x": THIRDS, "eps": eps}
    assert judge(statement("injective", game="one-population"), case).status == status


@pytest.mark.parametrize(("bound", "status"), [("-1", "violates"), ("1/100", "unclear"), ("1", "outside")])
def test_one_point_never_establishes_everywhere(bound, status):
    about = statement("x[1] > 1", game="one-population", assume=f"everywhere(x[1] >= {bound})")
    assert judge(about, {"A": MP, "x": ["1/2", "1/2"]}).status == status


def test_a_claim_about_a_whole_field_is_unclear_with_a_reason():
    found = judge(statement("everywhere(f < 0)", game="zero-sum", fields=["f"]), {"f": 1})
    assert found.status == "unclear"
    assert "gives f one value" in found.reason
