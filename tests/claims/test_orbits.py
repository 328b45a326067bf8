"""Claims that follow the point of any rule: what they mean, and what the kernel may assume of it."""

import math
import random
from fractions import Fraction

import pytest

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.evaluation.judging import evaluate, judge
from verify.language import tree
from verify.methods.tactics.checking import check_proof

MOMENTUM = {
    "parameters": ["beta"],
    "assume": ["0 <= beta < 1"],
    "memory": ["v[a] = 0"],
    "update": ["v[a] = beta * v[a] + u[a]", "p[a] = p[a] + eps * v[a]"],
}
OPTIMISTIC = {
    "memory": ["old[a] = u[a]"],
    "update": ["g[a] = u[a]", "p[a] = p[a] + eps * (2 * g[a] - old[a])", "old[a] = g[a]"],
}
CASE = {"A": [[1, 0], [-1, "1/2"]], "start": [[1, 0], [0, 2]], "eps": "1/2"}


def read(claim, rule="mwu", game="zero-sum", **table):
    return statements(from_table({"game": game, "rule": rule, "claim": claim, **table}))[0]


def is_proved(claim, rule="mwu", steps=(), **table):
    statement = read(claim, rule, step=list(steps), **table)
    return check_proof(statement, statement.claim.steps).complete


def softmax(p):
    return [math.exp(entry) / sum(map(math.exp, p)) for entry in p]


def test_an_orbit_with_memory_has_the_values_of_a_plain_loop():
    statement = read("next(v[a]) == v[a] or regret[a] == 0", MOMENTUM)
    A, p, v, regret = [[1, 0], [-1, 0.5]], [1, 0, 0, 2], [0] * 4, [0] * 4
    for t in range(5):
        case = {**CASE, "beta": "1/3", "t": t}
        for text, expected in (("p[a]", p), ("v[a]", v), ("regret[a]", regret), ("first(p[a])", [1, 0, 0, 2])):
            assert list(map(float, evaluate(statement, case, text))) == pytest.approx(expected, abs=1e-12), text
        x, y = softmax(p[:2]), softmax(p[2:])
        u = [row[0] * y[0] + row[1] * y[1] for row in A] + [-A[0][k] * x[0] - A[1][k] * x[1] for k in (0, 1)]
        earned = x[0] * u[0] + x[1] * u[1]
        regret = [old + gain - mean for old, gain, mean in zip(regret, u, [earned] * 2 + [-earned] * 2, strict=True)]
        v = [old / 3 + gain for old, gain in zip(v, u, strict=True)]
        p = [old + step / 2 for old, step in zip(p, v, strict=True)]


@pytest.mark.parametrize("game", ["one-population", "bimatrix"])
@pytest.mark.parametrize(
    "rule", ["mwu", "omwu", "mirror-prox", "tsallis", "extragradient", "ogda", MOMENTUM, OPTIMISTIC]
)
def test_what_the_kernel_assumes_of_an_orbit_holds_on_it(rule, game):
    statement, rng = read("next(p[a]) >= p[a]", rule, game), random.Random(0)
    laws = []
    for name, quantity in list(statement.vocabulary._shared._quantities.items()):
        term = tree.name(name, *quantity.parameters)
        if "point" in quantity.varies:
            laws += tree.conjuncts(quantity.axioms.body) + ([quantity.law.body] if quantity.law else [])
            laws += [tree.node("==", tree.call("next", term), quantity.successor.body)] if quantity.successor else []
    assert any(law.op == "==" for law in laws)
    for t in range(3):
        A, B = ([[Fraction(rng.randint(-4, 4), 4) for _ in range(2)] for _ in range(2)] for _ in "AB")
        start = [[Fraction(rng.randint(-9, 9), 10) for _ in range(2)] for _ in range(2)]
        case = {"A": A, "B": B, "start": start} if game == "bimatrix" else {"A": A, "start": start[0]}
        case |= {"eps": "1/3", "t": t} | ({"beta": "1/2"} if rule is MOMENTUM else {})
        for law in laws:
            gap = tree.node("-", *law.args) if law.op == "==" else None
            measure = tree.bind("max", gap.free, tree.call("abs", gap)) if gap else tree.closure(law)
            value = evaluate(statement, case, measure)
            assert float(value) < 1e-12 if gap else value is True, law


ENERGY = "sum(z[a]^2 for a in actions) + {} * eps * sum(x[j] * A[j,k] * y[k] for j in rows for k in cols)".format
SCORES = "p[a] == first(p[a]) + eps * (total(u[a]) + old[a] - first(u[a]))"


@pytest.mark.parametrize(
    ("rule", "right", "wrong"),
    [
        ("alternating-gda", f"{ENERGY(1)} == first({ENERGY(1)})", f"{ENERGY(2)} == first({ENERGY(2)})"),
        (OPTIMISTIC, SCORES, SCORES.replace("+ old[a]", "+ u[a]")),
        ("mwu", "p[a] == first(p[a]) + eps * total(u[a])", "p[a] == eps * total(u[a])"),
        ("omwu", "t <= 1 implies p[a] == first(p[a])", "t <= 2 implies p[a] == first(p[a])"),
        (MOMENTUM, "beta * v[a] == next(v[a]) - u[a]", "v[a] == next(v[a]) - u[a]"),
    ],
)
def test_induction_follows_the_rule(rule, right, wrong):
    assert is_proved(right, rule, [{"by": "induction", "show": right}])
    assert not is_proved(wrong, rule, [{"by": "induction", "show": wrong}])
    assert verify.check({"game": "zero-sum", "rule": rule, "claim": wrong}).verdict == "refuted"


def test_free_vectors_lie_in_no_simplex():
    for claim in ("x[j] >= 0", "sum(x[j] for j in rows) == 1", "x_min >= 0"):
        assert not is_proved(claim, "gda")
        assert verify.check({"game": "zero-sum", "rule": "gda", "claim": claim}).verdict == "refuted"


def test_a_start_is_finite_only_along_an_orbit():
    assert is_proved("next(x[j]) > 0") and "x_min > 0" in read("next(x[j]) > 0").ranges
    assert not is_proved("x[j] > 0") and not is_proved("next(x[j]) > 0", "euclidean")
    step = {"by": "point", "where": {"x[j]": "(j == 1)", "y[k]": "(k == 1)"}, "show": "not everywhere(x[2] > 0)"}
    assert not is_proved("next(x[j]) < 0", steps=[step])


def test_a_parameter_of_the_rule_is_no_variable_of_a_lemma():
    step = {"lemma": "payoff-bounds", "where": {"alpha": "0"}}
    with pytest.raises(verify.InputError, match="has no variable alpha"):
        is_proved("det >= 1", "discounted-mwu", [step])
    outcome = verify.check({"game": "zero-sum", "rule": "discounted-mwu", "claim": "det >= 1"})
    assert outcome.verdict == "refuted" and 0 < outcome.witness["alpha"] < 1
    assert "0 <= alpha < 1" in [hypothesis.text for hypothesis in outcome.hypotheses]


def test_an_update_without_a_value_names_the_point():
    claim = {"game": "zero-sum", "rule": "linear-mwu", "claim": "next(x[j]) <= 1"}
    outcome = verify.check(claim)
    assert outcome.verdict == "undecided" and outcome.undefined_at["eps"] >= 1
    steps = [{"lemma": "payoff-bounds"}]
    assert is_proved(claim["claim"], "linear-mwu", steps, assume=["eps < 1"])
    assert not is_proved(claim["claim"], "linear-mwu", steps, assume=["eps <= 1"])


def test_a_rate_is_the_derivative_along_the_flow():
    assert is_proved("rate(x[j]) == x[j] * (u[j] - sum(x[i] * u[i] for i in rows))", "replicator")
    assert is_proved("divergence == -T * size", "q-learning", game="bimatrix")
    assert not is_proved("divergence == 0", "replicator", game="one-population")
    statement = read("rate(x[1]) >= 0", "replicator")
    assert judge(statement, {"A": [[0, 0], [1, 1]], "x": ["1/2", "1/2"], "y": [1, 0]}).slack == Fraction(-1, 4)


@pytest.mark.parametrize(
    ("claim", "rule", "message"),
    [
        ("next(x[j]) >= 0", "replicator", "a flow has none"),
        ("rate(x[j]) >= 0", "mwu", "rate needs a rule with a flow"),
        ("next(x[j]) >= 0 and everywhere(x[j] > 0)", "mwu", "about every start already"),
        ("E(x[j]) >= 0", "gda", "strategies in the simplex"),
        ("w[a] >= 0", "gda", "strategies that a regulariser chooses"),
        ("det > 0", "regret-matching", "without abs"),
        ("x_before[j] >= 0", OPTIMISTIC, "unknown name"),
    ],
)
def test_what_a_rule_cannot_mean_is_refused(claim, rule, message):
    with pytest.raises(verify.InputError, match=message):
        read(claim, rule)


def test_a_claim_that_reads_an_earlier_p_follows_the_orbit():
    claim = {"game": "coordination", "rule": "omwu", "claim": "t >= 1 implies p[a] - p_before[a] == move_before[a]"}
    assert verify.check(claim).verdict == "proved"
