"""What a rule's lines may say, alike in a simulation and in a claim, and what a slip in them gets."""

import random
from fractions import Fraction as F

import numpy as np
import pytest
from pytest import approx

import verify
from tests.dynamics.garbling import garbled, use
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.dynamics.rules import rule_from
from verify.evaluation.judging import evaluate

A, START = [[1, 0, 2], [0, -1, 1]], [[1, -2], [3, 0, 5]]


@pytest.mark.parametrize(
    "formula, move",
    [
        ("sum(p[b] * (a == b) for b in actions)", [1, -2, 3, 0, 5]),
        ("sum(p[b] for b in actions if b != a)", [6, 9, 4, 7, 2]),
        ("sum(p[i] - p[k] for i in cols for k in cols if i < k)", [-4] * 5),
        ("sum(p[i] for i in cols for k in cols if i >= k)", [18] * 5),
        ("10 * n + m", [23] * 5),
        ("log(8, 2)", [3] * 5),
        ("(-1)^(t + 1) + p[a]^n", [0, 3, 8, -1, 24]),
        ("(p[a] - 2)^t", [1] * 5),
        ("2^p[a]", [2, 1 / 4, 8, 1, 32]),
    ],
)
def test_a_formula_means_the_same_everywhere(formula, move):
    rule = {"update": [f"p[a] = p[a] + {formula}"]}
    run = verify.simulate(verify.Game.zero_sum(A), rule, 1, 1, START)
    assert run.state - np.hstack(START) == approx(move)
    (read,) = statements(from_table({"game": "zero-sum", "rule": rule, "claim": "next(p[a]) > 0"}))
    case = {"A": A, "eps": F(1), "start": START, "t": 0}
    assert list(map(float, evaluate(read, case, "move[a]"))) == approx(move)
    assert float(evaluate(read, case, "abs(det)")) == approx(np.exp(run.log_det))


def test_a_rule_may_call_its_memory_m():
    rule = {"memory": ["m[a] = 1"], "update": ["m[a] = m[a] * n", "p[a] = p[a] + m[a]"]}
    assert verify.simulate(verify.Game.zero_sum(A), rule, 1, 2, START).state[0] == 1 + 2 + 4


@pytest.mark.parametrize(
    "formula, is_shown",
    [("(-1)^t", True), ("u[a]^t", True), ("(1 + t)^u[a]", True), ("u[a]^(t - 1)", False), ("(-1)^(t / 2)", False)],
)
def test_a_power_has_a_value_only_where_that_is_shown(formula, is_shown):
    assert rule_from({"update": [f"p[a] = p[a] + {formula}"]}).is_always_defined == is_shown


@pytest.mark.parametrize(
    "lines, message",
    [
        (["p[a] = p[a] + esp * u[a]"], "update, line 1: .*column 8: 'esp' is unknown"),
        (["p[a] = p[a] + eps * x[a]"], "line 1: .*column 14: a ranges over actions, but here it must range over rows"),
        (["p[a] = p[a] + g[a]", "g[a] = u[a]"], "line 1: .*column 8: 'g' is unknown, or is read before it is set"),
        (["p[a] = p[a] + m", "m = 2"], "m is read before it is set"),
        (["p[a] = sum(p[b] for b in actions if b < a)"], "cannot be compared like this"),
        (["p[a] = p[a] + a"], "only be a subscript"),
        (["p[a] = p[a] + (-1)^(t / 2)"], "in round 1 "),
    ],
)
def test_a_slip_gets_its_place(lines, message):
    with pytest.raises(verify.InputError, match=message):
        verify.simulate(verify.Game.zero_sum(A), {"update": lines}, 1, 3, START)


def test_a_garbled_rule_is_used_or_refused():
    draw = random.Random(0)
    read = [use(garbled(draw.choice)) for _ in range(80)]
    assert 20 < sum(read) < 80


@pytest.mark.parametrize(
    "text, message",
    [
        ("# to be written", "holds no rule"),
        ('parameters = ["alpha"]', "no update or flow"),
        ("update = “p[a] = u[a]”", "plain quotes"),
        ('flow = ["rate(p[a]) = u[a]", "rate(p[a]) = 1"]', "line 2: p has a rate already"),
    ],
)
def test_a_file_that_holds_no_rule(text, message, tmp_path):
    (tmp_path / "rule.toml").write_text(text, encoding="utf-8")
    with pytest.raises(verify.InputError, match=message):
        rule_from(tmp_path / "rule.toml")
