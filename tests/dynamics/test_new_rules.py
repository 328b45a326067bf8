"""A new rule is one file. What the toolkit makes of it is compared with the same rule typed afresh in mpmath."""

import random
import shutil
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
import sympy
from pytest import approx

import verify
from verify import Game, InputError
from verify.claims.files import from_table, read_claim, to_toml
from verify.claims.statement import statements
from verify.commands.narrowing import with_rule
from verify.dynamics import rules
from verify.evaluation.judging import evaluate

A, B = [[1, F(-1, 2)], [F(-1, 4), F(3, 4)]], [[F(1, 3), 1], [F(1, 2), -1]]
GAME, START, EPS = Game.bimatrix(A, B), [F(1, 2), F(-1, 4), F(1, 3), F(1)], F(1, 5)
ROW = np.array([1, 1, 0, 0])
precise = np.frompyfunc(lambda value: mpmath.mpf(F(value).numerator) / F(value).denominator, 1, 1)
exp, log = np.frompyfunc(mpmath.exp, 1, 1), np.frompyfunc(mpmath.log, 1, 1)


def z(p):
    return np.concatenate([exp(own) / sum(exp(own)) for own in (p[:2], p[2:])])


def u(p):
    return np.concatenate([precise(A) @ z(p)[2:], z(p)[:2] @ precise(B)])


def alternating(p, eps, t):
    half = p + ROW * u(p) * eps
    return half + (1 - ROW) * u(half) * eps


def advantage(p, eps, t):
    means = [z(p)[:2] @ u(p)[:2], z(p)[2:] @ u(p)[2:]]
    return p + z(p) * (u(p) - np.repeat(means, 2)) * eps + ROW * means[0] * eps**2


#: Name -> its file, and its update.
NEW = {
    "discounted": (
        """parameters = { alpha = "1/2" }
        assume = ["0 < alpha < 1"]
        update = ["p[a] = (1 - alpha) * p[a] + eps * u[a]"]""",
        lambda p, eps, t: p / 2 + u(p) * eps,
    ),
    "alternating": (
        'update = ["p[a] = p[a] + eps * is_row[a] * u[a]", "p[a] = p[a] + eps * (1 - is_row[a]) * u[a]"]',
        alternating,
    ),
    "extra": (
        'update = ["base[i] = p[i]", "p[i] = p[i] + eps * u[i]", "p[i] = base[i] + eps * u[i]"]',
        lambda p, eps, t: p + u(p + u(p) * eps) * eps,
    ),
    "advantage": (
        """update = [
            "value = sum(x[j] * A[j,k] * y[k] for j in rows for k in cols)",
            "mean[b] = sum(z[a] * u[a] for a in actions if mates[a,b] == 1)",
            "p[a] = p[a] + eps * z[a] * (u[a] - mean[a]) + eps^2 * is_row[a] * value",
        ]""",
        advantage,
    ),
    "scheduled": (
        'update = ["p[a] = p[a] + eps * u[a] / sqrt(t + 1)"]',
        lambda p, eps, t: p + u(p) * (eps / mpmath.sqrt(t + 1)),
    ),
    "linear": ('update = ["p[a] = p[a] + log(1 + eps * u[a])"]', lambda p, eps, t: p + log(1 + u(p) * eps)),
    "clipped": (
        'update = ["p[a] = p[a] + eps * (max(u[a], 0) - min(abs(u[b]) for b in actions if mates[a,b] == 0))"]',
        lambda p, eps, t: p + (np.maximum(u(p), 0) - np.repeat([min(abs(u(p)[2:])), min(abs(u(p)[:2]))], 2)) * eps,
    ),
}
IN_CLAIMS = ["discounted", "alternating", "extra", "advantage", "scheduled"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copy = shutil.copytree(rules.FOLDER, tmp_path_factory.mktemp("dropped") / "rules")
    for name, (text, _) in NEW.items():
        (copy / f"{name}.toml").write_text(text)
    return copy


@pytest.fixture(autouse=True)
def dropped_in(folder, monkeypatch):
    monkeypatch.setattr(rules, "FOLDER", folder)
    with mpmath.workdps(130):
        yield


def derivative(function, p):
    nudge = mpmath.mpf(10) ** -40
    columns = [(function(p + unit * nudge) - function(p - unit * nudge)) / (2 * nudge) for unit in precise(np.eye(4))]
    return mpmath.matrix(np.array(columns).T.tolist())


def orbit(name, steps, eps=EPS):
    def end(p):
        for t in range(steps):
            p = NEW[name][1](p, precise(eps), t)
        return p

    return end


def statement(rule, claim="det > 0"):
    return statements(from_table({"game": "bimatrix", "rule": rule, "claim": claim}))[0]


def floats(exact):
    if isinstance(exact, tuple):
        return [floats(entry) for entry in exact]
    return float(exact)


@pytest.mark.parametrize("name", NEW)
def test_its_simulation(name):
    run, end = verify.simulate(GAME, name, EPS, 20, START), orbit(name, 20)
    assert run.rule == name
    assert run.state == approx(end(precise(START)).astype(float), rel=1e-12)
    assert run.log_det == approx(float(mpmath.log(abs(mpmath.det(derivative(end, precise(START)))))), rel=1e-10)


@pytest.mark.parametrize("name", ["discounted", "alternating", "extra", "advantage", "linear"])
def test_its_expansion(name):
    at = [[F(1, 3), F(2, 3)], [F(1, 5), F(4, 5)]]
    p = log(precise(sum(at, [])))

    def det(eps):
        return mpmath.det(derivative(lambda q: NEW[name][1](q, eps, 0), p))

    expected = [float(c) for c in mpmath.taylor(det, 0, 3, h=mpmath.mpf(10) ** -15)]
    numbers = verify.expand(GAME, rule=name, at=at, order=3).coefficients
    assert [float(c) for c in numbers] == approx(expected, abs=1e-12)
    values = dict(zip(["x_1", "x_2", "y_1", "y_2"], sum(at, []), strict=True))
    values |= {f"{M}_{j + 1}_{k + 1}": T[j][k] for M, T in (("A", A), ("B", B)) for j in (0, 1) for k in (0, 1)}
    symbolic = verify.expand(size="2x2", rule=name, order=2)
    places = {sympy.Symbol(symbol): sympy.Rational(value) for symbol, value in values.items()}
    assert [c.xreplace(places) for c in symbolic.to_sympy("coefficients")] == list(numbers[:3])
    assert symbolic.to_json()["rule"] == name and "det J" in symbolic.text(full=True) and symbolic.latex()


def test_the_constant_term_of_a_discounted_rule_is_not_one():
    result = verify.expand([[1, 0], [0, 0]], kind="one-population", rule="discounted", at="1/3,2/3", eps="1/10")
    assert (result.coefficients, result.complete) == ((F(1, 4), F(1, 9), 0), True)
    assert result.det == F(1, 4) + F(1, 90)
    assert "eps^0 in J" in str(result)


@pytest.mark.parametrize("name", IN_CLAIMS)
def test_its_names_in_claims_and_its_exact_orbit(name):
    case = {"A": A, "B": B, "eps": EPS, "t": 3, "start": [START[:2], START[2:]]}
    read, p = statement(name), precise(START)

    def step(q):
        return NEW[name][1](q, precise(EPS), 3)

    assert floats(evaluate(read, case, "p[a] + move[a]")) == approx(step(p).astype(float), rel=1e-12)
    assert floats(evaluate(read, case, "det + 0 * sum(p[a] for a in actions)")) == approx(
        float(mpmath.det(derivative(step, p))), rel=1e-12
    )
    case["density"] = [{"centre": case.pop("start"), "half_width": F(1, 10**18)}]
    assert floats(evaluate(read, case, "E(p[a])")) == approx(orbit(name, 3)(p).astype(float), rel=1e-12)


def test_its_coefficients_in_claims():
    case = {"A": A, "B": B, "x": [F(1, 3), F(2, 3)], "y": [F(1, 5), F(4, 5)]}
    expected = verify.expand(GAME, rule="advantage", at=[case["x"], case["y"]], order=3).coefficients
    assert tuple(F(evaluate(statement("advantage"), case, f"d{k}")) for k in range(4)) == expected


@pytest.mark.parametrize(
    "rule, claim, verdict",
    [
        ("discounted", "det >= 1", "refuted"),
        ("discounted", "J[a,b] == (1 - alpha) * (a == b) + eps * R[a,b]", "proved"),
        ("alternating", "det > 1", "refuted"),
        ("alternating", "smooth and bounded_moves and softmax", "proved"),
    ],
)
def test_its_verdicts(rule, claim, verdict, tmp_path):
    (tmp_path / "own.toml").write_text(NEW[rule][0])
    (tmp_path / "claim.toml").write_text(f'game = "zero-sum"\nrule = "own.toml"\nclaim = "{claim}"')
    assert verify.check(tmp_path / "claim.toml").verdict == verdict


def test_a_property_that_was_not_shown_is_unknown_in_claims():
    vocabulary = statement("discounted").vocabulary
    assert vocabulary["smooth"].definition and not vocabulary["bounded_moves"].definition


MOMENTUM = {"memory": ["v[a] = 0"], "update": ["v[a] = v[a] / 2 + u[a]", "p[a] = p[a] + eps * v[a]"]}


@pytest.mark.parametrize(
    "rule, claim, missing",
    [
        ("discounted", "d2 >= 0", r"d2 needs a Jacobian of the form I \+ eps X1"),
        ("alternating", "d1 == 0", "d1 needs a Jacobian"),
        ({"update": ["p[a] = eps * u[a]"]}, "dh >= 0", "dh needs a smooth update"),
        ({"update": ["p[a] = 0"]}, "radius > 0", "radius needs a smooth update"),
        ({"update": ["p[a] = p[a] + abs(u[a])"]}, "det > 0", "without abs"),
        ("gda", "w[a] >= 0", "that a regulariser chooses"),
        (MOMENTUM, "d2 > 0", "d2 needs a Jacobian"),
        ({"update": ["p[a] = p[a] + eps * u[a]"] * 2, "regulariser": "tsallis"}, "det > 0", "softmax"),
        ({"flow": ["rate(p[a]) = u[a]"]}, "det > 0", "not a flow"),
    ],
)
def test_a_claim_inherits_nothing_that_its_rule_lacks(rule, claim, missing):
    with pytest.raises(InputError, match=missing):
        statement(rule, claim)


def test_an_accelerator_names_the_property_that_it_needs():
    with pytest.raises(InputError, match="needs a move that is a polynomial in eps.*rule extra"):
        verify.max_step(GAME, rule="extra")


def test_an_ensemble_gets_no_theorem_of_another_rule():
    options = {"eps": EPS, "steps": 5, "start": "3,4;5,6", "square": "1/2", "particles": 40}
    run = verify.simulate("matching-pennies", "discounted", **options)
    assert (run.lower_bound, run.ceiling) == (None, None)
    alone = verify.simulate("matching-pennies", "discounted", EPS, 5, run.start[7])
    assert (run.state[7], run.strategies[7]) == (approx(alone.state), approx(alone.strategies))
    assert (run.mean_log_det, run.mean_log_det_error) == approx((run.log_det.mean(), run.log_det.std(ddof=1) / 40**0.5))


def test_memory_of_any_kind_is_simulated():
    def end(p):
        v = 0 * p
        for _ in range(30):
            v = v / 2 + u(p)
            p = p + v * precise(EPS)
        return p

    run = verify.simulate(GAME, MOMENTUM, EPS, 30, START)
    assert run.log_det == approx(float(mpmath.log(abs(mpmath.det(derivative(end, precise(START)))))), rel=1e-10)


def test_an_update_without_a_value_names_the_round():
    with pytest.raises(InputError, match="in round 3 "):
        verify.simulate(GAME, {"update": ["p[a] = p[a] + log(3 - t)"]}, EPS, 9, START)


def random_formula(draw, depth, index="a"):
    if not depth:
        return draw.choice(
            [*(f"{name}[{index}]" for name in ("u", "u", "z", "p", "g", "drift", "is_row")), "eps", "2/3"]
        )
    left, right = (random_formula(draw, depth - 1, index) for _ in range(2))
    forms = [f"({left} - {right})", f"{left} * {right}", f"{left} / (1 + ({right})^2)", f"exp(-({left})^2)"]
    if index == "a":
        forms.append(f"sum(U[a,b] * {random_formula(draw, depth - 1, 'b')} for b in actions)")
    return draw.choice(forms)


@pytest.mark.parametrize("seed", range(12))
def test_claims_and_simulations_agree_on_a_random_rule(seed):
    draw = random.Random(seed)
    first, second, third = (random_formula(draw, 2) for _ in range(3))
    lines = ["g[a] = u[a]", f"p[a] = p[a] + eps * {first}", f"g[a] = {second}", f"p[a] = p[a] + eps * (g[a] + {third})"]
    run = verify.simulate(GAME, {"update": lines}, EPS, 1, START)
    read, case = statement({"update": lines}), {"A": A, "B": B, "eps": EPS, "start": [START[:2], START[2:]]}
    assert floats(evaluate(read, case, "p[a] + move[a]")) == approx(run.state, rel=1e-12)
    exact = evaluate(read, case, "log(abs(det)) + 0 * sum(p[a] for a in actions)")
    assert float(exact) == approx(run.log_det, rel=1e-10, abs=1e-15)


def test_a_given_rule_is_part_of_the_claim_and_is_not_overwritten(tmp_path):
    rule, claim = tmp_path / "own.toml", tmp_path / "claim.toml"
    rule.write_text(NEW["discounted"][0])
    claim.write_text('game = "zero-sum"\nrule = "own.toml"\nclaim = "det >= 1"')
    with pytest.raises(InputError, match="own.toml"):
        verify.check(claim, certificate=rule)
    claim.write_text(to_toml(with_rule(from_table({"game": "zero-sum", "claim": "det >= 1"}), str(rule))))
    rule.unlink()
    assert rules.rule_from(read_claim(claim).rule) == rules.rule_from("discounted")


def test_an_irrational_expansion_is_rounded():
    surrogate = {"regulariser": "tsallis", "update": ["p[a] = p[a] + eps * u[a] + eps^2 * drift[a]"]}
    # Moving every p by 1 changes no derivative, but the update is no longer FTRL.
    shifted = {**surrogate, "update": [surrogate["update"][0] + " + 1"]}
    series, general = (verify.expand(GAME, rule=rule, at="1/3,2/3;1/5,4/5", eps="1/7") for rule in (surrogate, shifted))
    assert (*general.coefficients, general.det) == approx((*series.coefficients, series.det), rel=1e-15, abs=0)
