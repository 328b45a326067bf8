"""The closed form and the fast series against the derivation, and the derivation against the rules themselves."""

import json
import math
import random
import shutil
import subprocess
import sys
from fractions import Fraction as F
from functools import cache
from itertools import product

import mpmath
import pytest
import sympy
from flint import fmpq

import verify
from verify import Game, InputError
from verify.dynamics import closed_form, compact, derivation, jacobian, symbols
from verify.dynamics.rules import rule_from

EPS = sympy.Symbol("eps")
SIZES = [("one-population", (3,)), ("zero-sum", (2, 3)), ("coordination", (3, 2)), ("bimatrix", (2, 2))]
RULES = ["mwu", "omwu", "omwu-surrogate", "euclidean", "surrogate-euclidean", "log-barrier", "surrogate-log-barrier"]
RULES += ["optimistic-ftrl:u*log(u) + u^2", "surrogate-tsallis", "ftrl:exp(u)"]


def matrix(n, m, seed):
    draw = random.Random(seed)
    return [[F(draw.randint(-9, 9), draw.randint(1, 4)) for _ in range(m)] for _ in range(n)]


def example(kind, shape):
    """A game, an interior point, and the value that they give each symbol."""
    A, B = (matrix(shape[0], shape[-1], seed) for seed in (1, 2))
    game = Game.bimatrix(A, B) if kind == "bimatrix" else Game.of_kind(kind, A)
    at = [[F(2 * j + 1, n * n) for j in range(n)] for n in shape]
    values = {f"{x}_{j + 1}": p for x, own in zip("xy", at, strict=False) for j, p in enumerate(own)}
    for name, M in (("A", A), ("B", B)):
        values |= {f"{name}_{j + 1}_{k + 1}": a for j, row in enumerate(M) for k, a in enumerate(row)}
    return game, at, {sympy.Symbol(name): sympy.Rational(value) for name, value in values.items()}


@cache
def derived_at_example(rule, kind, shape):
    """Through eps^2 a two-step rule is its surrogate from the second update on."""
    (game, _, values), ftrl = example(kind, shape), rule_from(rule).ftrl
    one_step = verify.Rule.of(ftrl.regulariser, ftrl.optimism, surrogate=True)
    matrices = jacobian.jacobian(one_step, kind, shape, game, 2)
    J = sum((M.xreplace(values) * EPS**power for power, M in enumerate(matrices)), sympy.zeros(sum(shape)))
    J = J.applyfunc(lambda entry: sympy.expand(entry.evalf(40)))
    return J, sympy.Poly(J.det(method="laplace"), EPS).all_coeffs()[::-1]


def assert_close(found, expected):
    padded = [*expected, *[0] * len(found)][: len(found)]
    assert [float(value) for value in found] == pytest.approx([float(value) for value in padded], rel=1e-13, abs=1e-25)


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "verify", "expand", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("kind, shape", [*SIZES, ("one-population", (2,)), ("one-population", (4,))])
@pytest.mark.parametrize("rule", ["mwu", "euclidean"])
def test_closed_form_equals_the_derivation_as_polynomials_on_the_simplex(rule, kind, shape):
    assert_same_polynomials(rule, kind, shape)


@pytest.mark.parametrize("kind, shape", [("one-population", (2,)), ("zero-sum", (2, 2))])
def test_surrogate_equals_the_derivation_as_polynomials_on_the_simplex(kind, shape):
    assert_same_polynomials("omwu-surrogate", kind, shape)


def assert_same_polynomials(rule, kind, shape):
    players = [sympy.symbols(names) for names in closed_form.strategy_names(shape)]
    simplex = {x[-1]: 1 - sum(x[:-1]) for x in players}
    in_jacobian, in_det = jacobian.degrees_in_step(rule_from(rule), shape)
    matrices = jacobian.jacobian(rule_from(rule), kind, shape, None, in_jacobian)
    slow = jacobian.determinant([M.xreplace(simplex) for M in matrices], in_det)
    fast = verify.expand(size=shape, kind=kind, rule=rule).to_sympy("coefficients")
    assert [sympy.expand(c.xreplace(simplex)) for c in fast] + [0] * (len(slow) - len(fast)) == slow


@pytest.mark.parametrize("kind, shape", SIZES)
@pytest.mark.parametrize("rule", RULES)
def test_every_path_agrees_with_the_derivation(rule, kind, shape):
    game, at, values = example(kind, shape)
    J, expected = derived_at_example(rule, kind, shape)
    numeric = verify.expand(game, rule=rule, at=at)
    assert numeric.complete == (not rule_from(rule).has_memory)
    assert_close(numeric.coefficients, expected)
    assert not numeric.complete or all(abs(c) < 1e-25 for c in expected[len(numeric.coefficients) :])
    for symbolic in (verify.expand(game, rule=rule, order=2), verify.expand(size=shape, kind=kind, rule=rule, order=2)):
        assert_close([c.xreplace(values) for c in symbolic.to_sympy("coefficients")], expected)
    for result in (numeric, verify.expand(game, rule=rule, order=1)):
        assert_close(result.to_sympy("jacobian").xreplace(values | {EPS: 3}), J.subs(EPS, 3))


@pytest.mark.parametrize("kind, shape", [("one-population", (3,)), ("bimatrix", (2, 2))])
@pytest.mark.parametrize("rule", ["omwu-surrogate", "surrogate-log-barrier"])
def test_high_orders_of_the_surrogate_for_a_given_game(rule, kind, shape):
    game, at, values = example(kind, shape)
    found = [c.xreplace(values) for c in verify.expand(game, rule=rule).to_sympy("coefficients")]
    assert found == list(verify.expand(game, rule=rule, at=at).coefficients)


@pytest.mark.parametrize("kind, shape", [("one-population", (9,)), ("bimatrix", (5, 6)), ("zero-sum", (6, 4))])
def test_closed_form_of_larger_games_equals_the_characteristic_polynomial(kind, shape):
    game, at, _ = example(kind, shape)
    z = [fmpq(*p.as_integer_ratio()) for own in at for p in own]
    numeric = verify.expand(game, at=at, eps="1/7")
    assert [str(c(*z)) for c in closed_form.coefficients(game)] == list(map(str, numeric.coefficients))
    terms = closed_form.multi_affine(game, F(1, 7)).items()
    total = sum(c * math.prod(z[j] for j in S) * math.prod(z[shape[0] + k] for k in T) for (S, T), c in terms)
    assert str(total) == str(numeric.det)


@pytest.mark.parametrize("optimism", [0, 1, F(1, 4), 3])
def test_second_order_matches_differences_of_the_real_update(optimism):
    """Softmax and the two-step rule are typed afresh here, so nothing is shared with the derivation."""
    game, (x,), _ = example("one-population", (3,))
    expected = verify.expand(game, rule=verify.Rule.of("entropy", optimism), at=[x]).coefficients
    with mpmath.workdps(120):
        A, eps, h = mpmath.matrix([[mpmath.mpf(1) * a for a in row] for row in game.A]), mpmath.mpf(10) ** -15, 1e-50

        def orbit(p):
            path, previous = [p], None
            for _ in range(4):
                now = A * p.apply(mpmath.exp) / sum(p.apply(mpmath.exp))
                p, previous = p + eps * (now + (now - (now if previous is None else previous)) * float(optimism)), now
                path.append(p)
            return path

        def strategy(p):
            return [F(str(w / sum(p.apply(mpmath.exp)))) for w in p.apply(mpmath.exp)][:2]

        start = mpmath.matrix([mpmath.log(mpmath.mpf(1) * p) for p in x])
        base, moved = orbit(start), [orbit(start + mpmath.eye(3)[:, k] * h) for k in range(3)]
        before, after = (mpmath.det([list((path[t] - base[t]) / h) for path in moved]) for t in (3, 4))
        now = strategy(base[3])
        d1 = verify.expand(game, at=[*now, 1 - sum(now)]).coefficients[1]
        assert float((after / before - 1 - eps * d1) / eps**2) == pytest.approx(float(expected[2]), rel=1e-9)


@pytest.mark.parametrize("kind, shape", SIZES)
@pytest.mark.parametrize("rule", ["mwu", "log-barrier"])
def test_compact_sums_give_the_traces_of_the_derived_jacobian(rule, kind, shape):
    game, at, _ = example(kind, shape)
    weight = rule_from(rule).regulariser.weight
    w, v = ([weight.subs(symbols.u, p) for p in own] for own in (at[0], at[-1]))
    A, B, sums = sympy.Matrix(game.A), sympy.Matrix(game.B), compact.sums(rule_from(rule), kind)
    trace = trace_of_square = 0
    for j, k in product(range(shape[0]), range(shape[-1])):
        named = {"rho": 1 / sum(w), "sigma": 1 / sum(v), "A_jk": A[j, k], "B_jk": B[j, k]}
        for a, b in ("xy", "wv"):
            named |= {f"{a}_j": w[j], f"{b}_k": v[k], f"[A{b}]_j": A.row(j).dot(v)}
            named |= {f"[A'{a}]_k": A.col(k).dot(w), f"[B'{a}]_k": B.col(k).dot(w)}
            if kind == "one-population":
                named |= {f"{a}_k": w[k], f"[A{a}]_j": A.row(j).dot(w), f"[A{a}]_k": A.row(k).dot(w)}
                named |= {"A_kj": A[k, j], "A_jj": A[j, j], "A_kk": A[k, k]}
        values = {sympy.Symbol(name): value for name, value in named.items()}
        trace, trace_of_square = (
            trace + sums.trace.xreplace(values),
            trace_of_square + sums.trace_of_square.xreplace(values),
        )
    R = derived_at_example(rule, kind, shape)[0].diff(EPS)
    assert_close([trace, trace_of_square], [R.trace(), (R * R).trace()])


def test_compact_form_is_the_papers():
    found = verify.expand(size=3).compact
    assert found["R_jk"] == "x_k*(A_jk - [Ax]_j)"
    assert found["d1"] == "1/2 sum_jk x_j*x_k*(A_jj - A_jk - A_kj + A_kk)"
    assert verify.expand(size="2x3").compact["d2"] == "-sum_jk x_j*y_k*(A_jk - [Ay]_j)*(B_jk - [B'x]_k)"


def test_sign_flip_follows_the_optimism():
    assert [derivation.flip(verify.Rule.of("entropy", m).ftrl) for m in (0, "1/2", 1, 2)] == [1, 0, -1, -3]
    plain, optimistic = (verify.expand("rock-paper-scissors", rule=r, at="1/2,1/3,1/6") for r in ("mwu", "omwu"))
    assert (plain.coefficients, optimistic.coefficients) == ((1, 0, F(1, 4)), (1, 0, F(-1, 4)))


def test_cross_term_of_the_surrogate_is_not_zero():
    result = verify.expand([[1, 0], [0, 0]], kind="one-population", rule="omwu-surrogate", at="1/3,2/3")
    assert result.coefficients[2] == F(2, 27)


def test_known_expansions():
    thirds = "1/3,1/3,1/3"
    result = verify.expand([[0, -1, 2], [3, 0, -1], [-1, 1, 0]], kind="zero-sum", at=f"{thirds};{thirds}")
    assert result.coefficients == (1, 0, F(44, 27), 0, F(400, 729))
    assert verify.expand("matching-pennies", at="1/2,1/2;1/2,1/2", eps="1e-9").det == 1 + F(1, 10**18)
    assert str(verify.expand("figure-2").coefficients[2]) == "903/100*x_1*x_2*x_3"


@pytest.mark.parametrize("rule", ["mwu", "omwu-surrogate", "euclidean", "log-barrier", "tsallis"])
def test_an_unplayed_action_changes_nothing(rule):
    A = matrix(3, 3, 5)
    whole = verify.expand(A, kind="one-population", rule=rule, at="1/3,2/3,0").coefficients
    part = verify.expand([row[:2] for row in A[:2]], kind="one-population", rule=rule, at="1/3,2/3").coefficients
    assert_close(whole, part)


def test_irrational_weights_keep_exact_zeros_and_tiny_values():
    small = Game.load("rock-paper-scissors").scaled(F(1, 10**60))
    _, d1, d2 = verify.expand(small, rule="tsallis", at="1/3,1/3,1/3").coefficients
    assert d1 == 0 and d2 == pytest.approx(1e-120 / 9, rel=1e-14, abs=0)


@pytest.mark.parametrize("rule", ["mwu", "omwu", "omwu-surrogate", "tsallis"])
def test_a_single_action_has_determinant_one(rule):
    for result in (
        verify.expand(size="1x2", rule=rule),
        verify.expand([[5]], kind="one-population", rule=rule, at="1"),
    ):
        assert float(result.to_sympy()) == 1


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ({}, "either a size"),
        ({"size": 3, "game": "figure-2"}, "either a size"),
        ({"size": 30}, "limited to 12 actions"),
        ({"size": 10**9}, "limited to 12 actions"),
        ({"size": 9}, "monomials"),
        ({"size": 5, "rule": "omwu-surrogate"}, "order=2"),
        ({"size": "2x3", "kind": "one-population"}, "square"),
        ({"size": "2x3x4", "kind": "zero-sum"}, "N or NxM"),
        ({"size": 0}, "at least 1"),
        ({"size": 2, "at": "1/2,1/2"}, "needs a game"),
        ({"game": "figure-2", "at": "1/2,1/2"}, "needs 3 numbers"),
        ({"game": "figure-2", "at": "1,0,0", "eps": 1, "rule": "omwu"}, "without memory"),
        ({"game": [[0] * 25] * 25, "kind": "one-population"}, "at a point"),
    ],
)
def test_bad_requests_name_the_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        verify.expand(**arguments)


def test_command():
    printed = json.loads(command("--game", "figure-2", "--at", "1/2,1/3,1/6", "--json").stdout)
    assert printed["coefficients"] == ["1", "11/180", "301/1200"]
    assert printed["jacobian"][1][0][0] == "-7/120"
    refused = command("--size", "30")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)


def test_long_polynomials_are_counted_unless_asked_for():
    result = verify.expand(size=6)
    assert "4,320 monomials" in str(result) and "monomials" not in result.text(full=True)
    assert r"\begin{aligned} J &amp;= I + \epsilon R" in result._repr_html_()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    results = [verify.expand(size=size, rule=rule) for size in (3, "2x2") for rule in ("mwu", "omwu", "tsallis:1/3")]
    results.append(verify.expand(size=2, rule="omwu", against="mwu"))
    results += [verify.expand("figure-2", rule="surrogate-tsallis", at="1/2,1/3,1/6", eps="1/10")]
    body = "\n".join(result.latex() for result in results)
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a"], cwd=tmp_path, capture_output=True
    )
    assert run.returncode == 0, run.stdout.decode()


def test_a_coefficient_past_the_last_is_zero_unless_orders_were_left_out():
    whole = verify.expand("figure-2", at="1/2,1/3,1/6").coefficients
    assert whole[7] == 0 and len(whole) == 3 and whole[-1] == whole[2] and verify.expand(size=2).coefficients[2] == 0
    with pytest.raises(IndexError, match="stops at eps\\^2"):
        verify.expand(size=2, rule="omwu").coefficients[3]


@pytest.mark.parametrize(
    ("rule", "against", "first"),
    [
        ("omwu", "mwu", 2),
        ("mirror-prox", "omwu-surrogate", None),
        ("tsallis", "mwu", 1),
        ("replicator", "mwu", None),
        ("discounted-mwu", "mwu", 0),
    ],
)
def test_two_rules_are_compared_on_the_simplex(rule, against, first):
    result = verify.expand(size=2, rule=rule, against=against)
    assert result.first_difference == result.to_json()["first_difference"] == first
    assert "difference" in str(result) and r"\(" in result._repr_html_()


def test_the_sign_flips_in_the_comparison_at_a_point():
    result = verify.expand("rock-paper-scissors", at="1/3,1/3,1/3", rule="omwu", against="mwu")
    assert [str(each.coefficients[2]) for each in result.expansions] == ["1/3", "-1/3"]
    assert result.to_json()["differences"] == ["0", "0", "-2/3"]
