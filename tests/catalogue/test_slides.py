"""The claims of Renault's slides: their verdicts, and their statements read on real orbits."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb, ctx
from horizon import truths

import verify
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.statement import statements
from verify.commands.theorem import ask
from verify.evaluation.judging import evaluate
from verify.methods.tactics.checking import check_proof

SLIDES = [name for name, path in paths().items() if path.parent.name == "renault"]
PROVED = ["ew-regret", "ew-regret-corrected", "ew-coordination-supermartingale", "ew-2-lock-in", "gda", "gda-sharp"]
PROVED += ["ogda-1", "ogda-1-optimal", "ogda-3", "ogda-2-corrected", "ogda-2-sharp", "ogda-polynomial"]
ALMOST_SURE = ["ew-1", "ew-1-corollary", "ew-2", "ew-coordination", "ew-coordination-strong", "ew-3x3"]
ILLUSTRATIONS = [f"{name}-runs" for name in ALMOST_SURE]


def array(rows):
    return np.frompyfunc(Fraction, 1, 1)(np.array(rows, dtype=object))


@pytest.mark.parametrize("name", [*SLIDES, "figure-1", "figure-2"])
def test_each_claim_has_its_verdict_and_explains_itself(name, catalogue):
    claim, outcome = builtin_claim(name), next(outcome for outcome in catalogue if outcome.id == name)
    assert outcome.verdict == claim.expect, outcome.reason
    assert claim.about and (name not in SLIDES or "not the papers behind them" in claim.source)
    assert (outcome.verdict == "refuted") == (len(claim.erratum) == 3)
    assert name not in (*PROVED, *ALMOST_SURE) or (outcome.verdict == "proved" and outcome.proof.complete)
    assert name not in ILLUSTRATIONS or (outcome.verdict == "tested" and outcome.samples >= 1000)


@pytest.mark.parametrize("name", ["ew-regret-general", "ogda-2"])
def test_a_witness_is_found_without_being_stored(name):
    outcome = ask(replace(builtin_claim(name), witness={}))
    assert outcome.verdict == "refuted"
    again = ask(replace(builtin_claim(name), witness=outcome.witness))
    assert again.verdict == "refuted" and again.checks[0].result == "it breaks the claim"


def test_the_witness_of_ogda_2_has_period_6_by_plain_iteration():
    outcome = verify.theorem("ogda-2")
    A, B, start, previous = (array(outcome.witness[key]) for key in ("A", "B", "start", "previous"))
    x, y = orbit(A, B.T, outcome.witness["eta"], start, previous, 8)
    assert (x[6:8] == x[:2]).all() and (y[6:8] == y[:2]).all() and (x[1] != x[0]).any()
    assert outcome.values["period"] == 6 and outcome.values["mu_max"] == 1


@pytest.mark.parametrize(
    ("step", "witness"),
    [
        (
            "eta < 1 / (2 * sqrt(mu_max))",
            {"A": [[1, 0], [0, 1]], "B": [[1, 0], [0, -16]], "eta": "1/4", "start": "0,1;0,1"},
        ),
        ("eta^2 * mu_min >= -1/3 and eta^2 * mu_max < 4/9", builtin_claim("ogda-2").witness),
        ("eta^2 * mu_min > -1/3 and eta^2 * mu_max <= 4/9", {"A": [[1]], "B": [[1]], "eta": "2/3", "start": "1;-1"}),
    ],
)
def test_the_other_witnesses_that_the_files_name(step, witness):
    claim = builtin_claim("ogda-2")
    changes = {"variables": (*claim.variables, "mu_min"), "assume": (*claim.assume[:-1], step), "witness": witness}
    outcome = ask(replace(claim, **changes))
    assert outcome.verdict == "refuted" and outcome.checks[0].result == "it breaks the claim"


def test_the_numbers_in_the_erratum_of_the_regret_bound():
    outcome = verify.theorem("ew-regret-general")
    assert float(outcome.values["earned"]) / 2 == pytest.approx(-0.449, abs=1e-3)
    assert float(outcome.judgement.slack) == pytest.approx(-0.449 - 0.153, abs=2e-3)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("ew-regret-corrected", "norm^2 / 2", "norm^2 / 3"),
        ("ew-2-lock-in", ">= -first(risk)", ">= -first(risk) / 2"),
        ("gda", "first(Ay[i]) != 0", "first(Ay[i]) >= 0"),
        ("ogda-extreme-modes", "3 * high < 1", "3 * high <= 1"),
        ("ogda-mode", "rate2 < r^2 implies", "rate2 <= r^2 implies"),
        ("ogda-3", "r > sqrt(2) / 2", "r >= sqrt(2) / 2"),
        ("ogda-2-sharp", "> -1/3", ">= -1/3"),
        ("ogda-2-sharp", "< 4/9", "<= 4/9"),
        ("ogda-damped-mode", "3 * theta < 2", "3 * theta <= 2"),
    ],
)
def test_the_proof_does_not_reach_a_false_neighbour(name, old, new):
    claim = builtin_claim(name)
    changed = {key: tuple(text.replace(old, new) for text in getattr(claim, key)) for key in ("assume", "claim")}
    assert changed != {"assume": claim.assume, "claim": claim.claim}
    assert not check_proof(statements(replace(claim, **changed))[0], claim.steps, stop_early=True).complete


def orbit(A, Bt, eta, start, previous, steps, optimism=1):
    """From the point before the start on."""
    x, y = [previous[0], start[0]], [previous[1], start[1]]
    for _ in range(steps):
        push_x, push_y = (z[-1] + optimism * (z[-1] - z[-2]) for z in (x, y))
        x.append(x[-1] + eta * A @ push_y)
        y.append(y[-1] + eta * Bt @ push_x)
    return np.array(x), np.array(y)


def sequences(x, y):
    return {"x": x[1:], "y": y[1:], "x_prev": x[:-1], "y_prev": y[:-1]}


#: A 3x4 matrix of rank 2 with the singular values 1 and 3/2, and rational singular vectors.
U = array([[1, 2, 2], [2, 1, -2], [2, -2, 1]]) / 3
V = array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1]]) / 2
SIGMA = array([1, "3/2", 0])
A = U * SIGMA @ V
G = V.T * array([1, "2/3", 0]) @ U.T
START = array([1, 3, -2]), array([2, 0, 1, -1])


@pytest.mark.parametrize("eta", ["3/10", "3/8"])
@pytest.mark.parametrize("factor", [0.95, 1.05])
def test_ogda_1_speaks_of_real_orbits_and_of_the_rate_that_ogda_gives(eta, factor):
    rate = verify.ogda(A.tolist(), eta).rate
    values = {"A": A, "eps": eta, "r": f"{rate * factor:.3f}", "x_dev": START[0], "y_dev": START[1]}
    values |= sequences(*orbit(A, -A.T, Fraction(eta), START, START, 330))
    extra = ["generic", f"abs(sqrt(rate2) - {rate}) < 1e-12", "converges(scaled)"]
    hypotheses, conclusions, seen = truths(builtin_claim("ogda-1-any-previous"), values, 3, 4, extra=extra)
    assert set(hypotheses) == set(conclusions) == {1}
    assert seen == [1, 1, 1 if factor > 1 else -1]


@pytest.mark.parametrize(("r", "truth"), [("4/5", 1), ("7/10", -1)])
def test_ogda_3_speaks_of_real_orbits(r, truth):
    values = {"A": A, "r": r}
    values |= sequences(*orbit(A, -G, Fraction(1, 2), START, (START[0] * 2, START[1] + 1), 150))
    hypotheses, conclusions, _ = truths(builtin_claim("ogda-3-any-previous"), values, 3, 4)
    assert hypotheses.count(1) == len(hypotheses) - (truth < 0) and conclusions == [1, truth]


@pytest.mark.parametrize(("name", "Bt", "optimism"), [("gda", -A.T, 0), ("ogda-1", -A.T, 1), ("ogda-3", -G, 1)])
def test_the_rule_of_a_theorem_is_the_recurrence_of_the_slide(name, Bt, optimism):
    (statement,) = statements(builtin_claim(name))
    case = {"A": A.tolist(), "eps": "1/2", "start": [part.tolist() for part in START], "t": 5}
    case |= {"B": Bt.T.tolist()} if name == "ogda-3" else {}
    x, y = orbit(A, Bt, Fraction(1, 2), START, START, 5, optimism)
    assert list(evaluate(statement, case, "z[a]")) == [*x[-1], *y[-1]]


@pytest.mark.parametrize(("B", "splits"), [([[1, 0, 0], [3, -2, 0]], True), ([[1, 2, 3], [0, 0, 0]], False)])
def test_the_general_sum_hypotheses_can_be_met_where_those_of_the_slide_hold(B, splits):
    A = [[1, 0, 1], [0, 1, 1]]
    assert all(hypothesis.holds for hypothesis in verify.ogda([A, B], "1/10").hypotheses[:4]) == splits
    product = sympy.Matrix(B).T * sympy.Matrix(A)
    V, D = product.diagonalize()
    arrays = {"V": V, "W": V.inv(), "S": product.pinv() * sympy.Matrix(B).T}
    case = {name: [list(map(str, row)) for row in matrix.tolist()] for name, matrix in arrays.items()}
    case |= {"A": A, "B": B, "mu": list(map(str, D.diagonal()))}
    (statement,) = statements(builtin_claim("ogda-2-corrected"))
    assert all(evaluate(statement, case, sentence.formula) for sentence in statement.hypotheses[:5]) == splits


@pytest.mark.parametrize("eta", ["1/20", "3/20"])
def test_the_proved_rates_of_the_polynomial_example_are_those_that_ogda_gives(eta):
    (statement,) = statements(builtin_claim("ogda-polynomial"))
    result = verify.ogda(polynomial="-2*x^2 + y^2/3 + x*y", eta=eta, start="0;0")
    for name, rate in (("rate", result.rate), ("auxiliary_rate", result.auxiliary.rate)):
        assert float(evaluate(statement, {"eta": eta}, name)) == pytest.approx(rate, rel=1e-6)


@pytest.mark.parametrize("name", ["ew-regret", "ew-regret-corrected"])
def test_the_regret_bound_speaks_of_real_runs(name):
    u = np.random.default_rng(0).integers(-2, 3, (20, 3)).astype(object)
    total = np.cumsum(u, axis=0) - u
    with ctx.workprec(256):
        w = np.frompyfunc(lambda value: (arb(value) / 4).exp(), 1, 1)(total)
        means = (w * u).sum(axis=1) / w.sum(axis=1)
        earned = [sum(means[:t], arb(0)) for t in range(len(u))]
    values = {"eta": "1/4", "norm": 2, "u": u, "w": w, "total": total, "earned": earned}
    hypotheses, conclusions, _ = truths(builtin_claim(name), values, 3, t=15)
    assert -1 not in hypotheses and conclusions == [1]


def test_the_lock_in_bound_is_the_one_that_play_uses():
    (lock, _) = verify.play("coordination-2x2", "1/2", weights="3,1;2,1", runs=10, importance=False).lock_in
    with ctx.workprec(256):
        star = [[weight * (arb(t) / 2).exp() for weight in (3, 2)] for t in range(30)]
        stages = [-sum((1 + 1 / own).log() for own in weights) for weights in star]
        log_stay = [sum(stages[:t], arb(0)) for t in range(30)]
    values = {"eta": ["1/2"] * 2, "gap": [1, 1], "u_star": [1, 1], "u": [[0, 0], [0, 0]]}
    values |= {"star": star, "w": [[[1, 1], [0, 0]]] * 30, "log_stay": log_stay}
    extra = [f"abs(first(risk) + {lock.log10_at_least} * log(10)) < 1e-9"]
    hypotheses, conclusions, seen = truths(builtin_claim("ew-2-lock-in"), values, t=25, extra=extra)
    assert -1 not in hypotheses and conclusions == seen == [1]


def test_the_best_step_and_beta_are_those_of_ogda():
    (statement,), result = statements(builtin_claim("ogda-1-optimal")), verify.ogda([[1, 0], [0, 2]])
    for name in ("beta", "best_eta", "best_rate"):
        value = evaluate(statement, {"A": [[1, 0], [0, 2]]}, name)
        assert float(value) == pytest.approx(getattr(result, name), rel=1e-12)


@pytest.mark.parametrize(
    ("name", "game", "eps", "verdict"),
    [
        ("gda", "rock-paper-scissors", None, "proved"),
        ("gda", [[0, 0], [0, 0]], None, "not-applicable"),
        ("ogda-1", [[0, 0], [0, 0]], None, "not-applicable"),
        ("ogda-1", [[1, 2, 0], [0, 1, 3]], "0.177", "not-applicable"),
        ("ogda-1", [[1, 2, 0], [0, 1, 3]], "0.176", "proved"),
        ("ogda-3", [[1, 2, 0], [0, 1, 3]], None, "proved"),
        ("ogda-3", "matching-pennies", None, "proved"),
    ],
)
def test_a_theorem_on_gradient_methods_takes_a_game_and_a_step(name, game, eps, verdict):
    outcome = verify.theorem(name, game, eps=eps)
    assert outcome.verdict == verdict and "mwu" not in outcome.scope
    if eps and verdict == "proved":
        assert float(outcome.quantities["rate2"]) == pytest.approx(verify.ogda(game, eps).rate ** 2, rel=1e-12)
