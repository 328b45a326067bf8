"""Sums of squares with free indices, and the signs that check them."""

import re
import subprocess
import sys

import pytest

from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.kernel.proofs import replay
from verify.methods.tactics import squares, steps
from verify.methods.tactics.checking import check_proof
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.kinds import kind


def S(term):
    return f"sum({term} for i in rows)"


def statement(variables, assume, claim, **keys):
    return statements(from_table({"variables": variables.split(), "assume": assume, "claim": claim, **keys}))[0]


def found(posed, effort=1):
    proposed = squares.steps(posed, posed.conclusions[0].formula, effort=effort)
    return None if proposed is None else check_proof(posed, proposed)


MIXED = ["w[i] >= 0", f"{S('w[i]')} == 1"]
TRUE = {
    "means": ("f[rows]", [], f"{S('f[i]')}^2 <= n * {S('f[i]^2')}"),
    "weighted": ("w[rows] f[rows]", MIXED, f"{S('w[i] * f[i]')}^2 <= {S('w[i] * f[i]^2')}"),
    "range": ("w[rows] f[rows]", [*MIXED, "0 <= f[i] <= 3"], f"{S('w[i] * f[i]^2')} - {S('w[i] * f[i]')}^2 <= 9/4"),
    "distinct indices": ("f[rows]", ["f[i] >= 0"], f"{S('f[i]^2')} <= {S('f[i]')}^2"),
    "one term": ("f[rows]", [], f"f[j]^2 <= {S('f[i]^2')}"),
    "denominator": ("w[rows]", MIXED, f"{S('w[i]^2')} >= 1 / n"),
    "reciprocals": ("f[rows]", ["f[i] > 0"], f"{S('f[i]')} * {S('1 / f[i]')} >= n^2"),
    "abs and max": ("f[rows]", [], f"{S('f[i]^2')} <= {S('abs(f[i])')} * max(abs(f[i]) for i in rows)"),
    "positive part": ("f[rows] g[rows]", [], f"{S('(max(f[i], 0) - max(g[i], 0))^2')} <= {S('(f[i] - g[i])^2')}"),
    "strict": ("f[rows]", [], f"{S('f[i]^2')} + n > {S('f[i]')}"),
    "two indices": ("f[rows]", ["f[i] * f[j] >= 1"], f"{S('f[i]')}^2 >= n^2"),
    "equation": ("f[rows] g[rows] K", ["f[i] + g[i] == K"], f"{S('f[i]^2 - g[i]^2')} == K * {S('f[i] - g[i]')}"),
    "both directions": ("f[rows]", ["0 <= f[i] <= 0"], f"{S('f[i]^2')} == 0"),
    "premise": ("f[rows] K", [], f"K >= 1 implies K * {S('f[i]^2')} >= {S('f[i]^2')}"),
    "sum below": ("f[rows]", ["f[i] > 0"], f"{S('f[i]^2')} / {S('f[i]')} >= {S('f[i]')} / n"),
    "triangle": ("f[rows]", [], f"abs({S('f[i]')}) <= {S('abs(f[i])')}"),
    "norms": ("f[rows] g[rows]", [], f"sqrt({S('(f[i] - g[i])^2')}) <= sqrt({S('f[i]^2')}) + sqrt({S('g[i]^2')})"),
    "cases": ("w[rows] f[rows]", [*MIXED, "f[i] >= 0"], f"{S('abs(w[i] - f[i])')} <= 1 + {S('f[i]')}"),
    "indicator": ("w[rows] f[rows]", [*MIXED, "f[i] >= 0"], f"2 * {S('w[i] * (f[i] >= 2)')} <= {S('w[i] * f[i]')}"),
    "attained": ("f[rows]", [], f"max(f[i] for i in rows)^2 <= {S('f[i]^2')}"),
    "vanishing": ("f[rows]", [f"{S('f[i]^2')} <= 0"], "f[j] == 0"),
    "simplex": ("a b c", ["a >= b", "b >= c", "c >= 0", "a + b + c == 1"], "b * c * (a - c) <= a^3"),
    "Nesbitt": ("a b c", ["a > 0", "b > 0", "c > 0"], "a / (b + c) + b / (a + c) + c / (a + b) >= 3/2"),
    "Schur": ("a b c", ["a >= 0", "b >= 0", "c >= 0"], "a*(a-b)*(a-c) + b*(b-a)*(b-c) + c*(c-a)*(c-b) >= 0"),
    "Motzkin": ("a b", [], "a^4 * b^2 + a^2 * b^4 + 1 >= 3 * a^2 * b^2"),
    "root": ("a b", ["a >= 0", "b >= 0"], "sqrt(a) + sqrt(b) <= 1/2 + a + b"),
}
NEARLY_TRUE = {
    "constant": ("f[rows]", [], f"{S('f[i]')}^2 <= 0.999999999 * n * {S('f[i]^2')}"),
    "strict": ("f[rows]", [], f"{S('f[i]')}^2 < n * {S('f[i]^2')}"),
    "sign": ("f[rows]", [], f"{S('f[i]^2')} <= {S('f[i]')}^2"),
    "denominator": ("a b", ["b != 0"], "a^2 / b >= 0"),
    "equation": ("f[rows]", ["f[i] >= 0"], f"{S('f[i]')} == 0"),
    "origin": ("a b", [], "(a^2 + b^2)^2 > a^2 * b^2"),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_claim_is_proved_and_its_proof_replays(name):
    proof = found(statement(*TRUE[name]))
    assert proof.complete and not proof.facts
    assert {"identity", "signs"} <= {step.rule for step in proof.steps}
    assert list(replay(proof.theorem))[-1][0] is proof.theorem


@pytest.mark.parametrize("name", NEARLY_TRUE)
def test_a_false_claim_is_not(name):
    assert found(statement(*NEARLY_TRUE[name]), effort=0.1) is None


def test_the_square_of_lagranges_identity_is_found():
    proof = found(statement("f[rows] g[rows]", [], f"{S('f[i] * g[i]')}^2 <= {S('f[i]^2')} * {S('g[i]^2')}"))
    assert proof.steps[0].text.endswith("== sum(1/2 * (f[i] * g[j] - f[j] * g[i])^2 for i in rows for j in rows)")


def test_the_fourth_order_term_of_a_zero_sum_game_takes_one_square_for_each_bound():
    proof = found(statement("", [], "0 <= d4 <= d2^2 / 2", game="zero-sum"))
    assert proof.complete
    assert [step.rule for step in proof.steps] == ["identity", "signs"] * 2 + ["arithmetic"] * 2
    for identity in proof.steps[0], proof.steps[2]:  # both are short in the centred payoffs
        assert len(identity.let) == 1 and identity.text.count("T1[") in (2, 4) and "A[" not in identity.text


ORTHANT = ["a >= 0", "b >= 0", "c >= 0"]


def test_an_inequality_that_is_sharp_at_an_irrational_point_is_rounded():
    assert found(
        statement("a b c", [*ORTHANT, "a^2 + b^2 + c^2 + a*b*c == 4"], "a*b + b*c + c*a - a*b*c <= 2")
    ).complete


def test_a_box_needs_no_power_above_the_claims():
    box = [f"0 <= {name} <= 1" for name in "abcd"]
    proof = found(statement("a b c d", box, "(1 - a) * (1 - b) * (1 - c) * (1 - d) + a + b + c + d >= 1"))
    assert proof.complete and "^" not in proof.steps[0].text


def test_the_numbers_of_a_long_identity_stay_small():
    proof = found(statement("a b c", [*ORTHANT, "a + b + c == 2"], "(a^2 + b*c) * (b^2 + c*a) * (c^2 + a*b) <= 1"))
    numbers = re.findall(r"\d+", " ".join([proof.steps[0].text, *proof.steps[0].let.values()]))
    assert proof.complete and max(map(len, numbers)) < 20


def test_a_symmetric_claim_is_the_mean_of_one_part(monkeypatch):
    monkeypatch.setattr("verify.methods.tactics.squares.search.FEW_ENTRIES", 0)
    proof = found(statement("a b c", ORTHANT, "a^3 + b^3 + c^3 >= a^2 * b + b^2 * c + c^2 * a"))
    assert proof.complete and [step.rule for step in proof.steps[:3]] == ["identity", "signs", "symmetry"]
    replay(proof.theorem)


@pytest.mark.parametrize(("assume", "holds"), [(ORTHANT, True), (["c >= 0"], False)])
def test_an_order_of_the_variables_may_be_assumed_only_if_the_hypotheses_are_symmetric_too(assume, holds):
    schur = "a * (a - b) * (a - c) + b * (b - a) * (b - c) + c * (c - a) * (c - b) >= 0"
    step = [{"show": f"a >= b >= c implies {schur}", "by": "squares"}, {"show": schur, "by": "symmetry"}]
    posed = statement("a b c", assume, schur, step=step)
    assert [own.checked for own in check_proof(posed, posed.claim.steps).steps[:2]] == [True, holds]


def test_a_game_of_many_players_has_squares_too():
    claim = f"{S('z[i] * f[i]')}^2 <= {S('z[i]')} * {S('z[i] * f[i]^2')}"
    assert found(statement("f[actions]", [], claim.replace("rows", "actions"), game="polymatrix")).complete


def test_an_update_is_used_inside_sums():
    turn = ["always(next(f[i]) == (3 * f[i] + 4 * g[i]) / 5)", "always(next(g[i]) == (4 * f[i] - 3 * g[i]) / 5)"]
    norm = S("f[i]^2 + g[i]^2")
    assert found(statement("", turn, f"next({norm}) == {norm}", sequences=["f[rows]", "g[rows]"])).complete


def test_the_budget_ends_the_search():
    assert found(statement(*TRUE["means"]), effort=1e-5) is None


@pytest.mark.parametrize(
    ("by", "show", "holds"),
    [
        ("squares", f"{S('f[i]')}^2 <= n * {S('f[i]^2')}", True),
        ("signs", f"{S('f[i]')}^2 <= n * {S('f[i]^2')}", False),
        ("signs", f"K * {S('w[i] * (f[i] - K)^4 / (1 + f[i]^2)')} + K^3 > 0", True),
        ("signs", "sum(w[i] * w[j] for i in rows for j in rows if i != j) >= 0", True),
        ("signs", f"{S('w[i] * f[i]^2')} > 0", False),
        ("signs", f"{S('w[i] * f[i]^3')} >= 0", False),
    ],
)
def test_the_kinds_of_step(by, show, holds):
    posed = statement("w[rows] f[rows] K", ["w[i] >= 0", "K > 0"], "K >= 0")
    step = from_table({"claim": "0 == 0", "step": [{"by": by, "show": show}]}).steps[0]
    read = steps.read(posed, step)
    if holds:
        assert kind(by).apply(Context(posed), read).conclusion == read.goal
    else:
        with pytest.raises(Open):
            kind(by).apply(Context(posed), read)


def test_the_solver_is_loaded_only_for_a_search():
    code = "import sys, verify.methods.tactics.squares; sys.exit('clarabel' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
