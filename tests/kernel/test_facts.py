"""Every textbook fact holds on seeded cases, where a near miss of each of its conclusions fails.

The statements are read from facts.toml. What a witness cannot give, the tests give directly: finite laws, whole
sequences, and maps in floating point.
"""

import math
import random
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from direct import World, strategy
from scipy.optimize import root
from scipy.special import softmax

from tests.kernel import test_facts_plays, test_facts_slides
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.evaluation.judging import evaluate, judge
from verify.kernel.facts import facts
from verify.language import tree
from verify.methods.tactics.checking import check_proof

TOLERANCE = Fraction(1, 10**30)


def number(rng, top=4):
    return Fraction(rng.randint(-top, top), rng.choice([1, 2, 3]))


def matrix(rng, n, m=None):
    return np.array([[number(rng) for _ in range(m or n)] for _ in range(n)])


def square(rng):
    return matrix(rng, rng.randint(2, 4))


def stated(name):
    """A fact about all small enough steps is read at the small steps that its cases give."""
    return replace(facts()[name], small_step=False)


def missed(name, changes):
    """One false statement for each conclusion."""
    fact = stated(name)
    assert all(old in text for text, (old, _) in zip(fact.claim, changes, strict=True))
    return [replace(fact, claim=(text.replace(*change),)) for text, change in zip(fact.claim, changes, strict=True)]


# Facts of which a witness gives every value


def game(rng, kind):
    if kind == "normal-form":
        return {"actions": [2, 2, 2], "payoffs": matrix(rng, 3, 8).reshape(3, 2, 2, 2) / 4}
    if kind == "polymatrix":
        player = np.array([0, 0, 1, 1, 1, 2, 2])
        return {"actions": [2, 3, 2], "U": matrix(rng, 7) * (player[:, None] != player) / 4}
    n = rng.randint(2, 4)
    m = n if kind == "one-population" else rng.randint(2, 4)
    return {name: matrix(rng, n, m) / 4 for name in ("AB" if kind == "bimatrix" else "A")}


def of_any_rank(rng, kind):
    """A product through a narrow middle has a lower rank, and a multiple of the identity has one singular value."""
    case = game(rng, kind)
    (n, m), middle = case["A"].shape, rng.randint(1, 3)
    narrow = matrix(rng, n, middle) @ matrix(rng, middle, m)
    return case | {"A": rng.choice([case["A"], narrow, narrow, np.eye(n, m, dtype=int) * number(rng)])}


def at_a_point(rng, kind):
    return {"A": matrix(rng, 2), "x": strategy(rng, 2), "eps": rng.randint(1, 9)}


def leibniz(rng, kind):
    M = rng.choice([square(rng), np.eye(3, dtype=int) * Fraction(1)]) + Fraction(1, 7)
    M = M / (2 * len(M) * abs(M).max() * rng.choice([1, 1, 10]))
    return {"M": M, "r": abs(M).max()}


def sylvester(rng, kind):
    n, m = rng.randint(2, 4), rng.randint(2, 4)
    return {"M": matrix(rng, n, m), "N": matrix(rng, m, n)}


def skew_part(rng, kind):
    K = square(rng)
    P = matrix(rng, len(K))
    return {"M": P @ P.T + K - K.T - np.eye(len(K), dtype=int) * Fraction(9, 10)}


def regular(rng, kind):
    """An odd diagonal over even entries makes the determinant odd."""
    M = 12 * square(rng)
    return {"M": (M + np.eye(len(M), dtype=int)) / rng.choice([1, 100])}


def determinant_lemma(rng, kind):
    M = square(rng)
    return {"M": M, **dict(zip("uvw", matrix(rng, 3, len(M)), strict=True))}


def singular(rng, kind):
    M = square(rng)
    u = np.array([*matrix(rng, 1, len(M) - 1)[0], Fraction(1)])
    M[:, -1] -= M @ u
    return {"M": M, "u": u}


def spectral(rng, kind):
    M = square(rng) / rng.choice([1, 20])
    return {"S": M + M.T}


def gram(rng, kind):
    """A row of zeros gives the eigenvalue 0 exactly."""
    N = matrix(rng, rng.randint(2, 4), rng.randint(2, 4))
    N[0] *= rng.choice([0, 1])
    return {"N": N}


def positive(rng):
    return Fraction(rng.randint(1, 40), rng.choice([1, 10, 1000]))


def payoffs(rng, case, kind, scale=10):
    shape = case.get("actions") or case["A"].shape[: 1 if kind == "one-population" else 2]
    parts = [[number(rng) / scale for _ in range(size)] for size in shape]
    return parts if len(parts) > 1 else parts[0]


def in_boxes(rng, kind):
    """Two boxes that lie apart, or one around 0, which is the case of equality."""
    case = game(rng, kind)
    centre, half = payoffs(rng, case, kind), Fraction(1, 10**6)
    boxes = [{"centre": centre, "half_width": half, "weight": "1/3"}]
    boxes.append({"centre": payoffs(rng, case, kind, 7), "half_width": half, "weight": "2/3"})
    if rng.random() < 0.3 or boxes[1]["centre"] == centre:
        boxes = [{"centre": payoffs(rng, case, kind, 10**12), "half_width": half}]
    return case | {"density": boxes, "eps": Fraction(1, 10**9), "t": rng.randrange(len(boxes))}


def moving(rng, kind):
    """The enclosure of a move over the whole simplex is at most eps times a sum of payoffs."""
    case = in_boxes(rng, kind) | {"eps": Fraction(1, 10), "t": 0}
    totals = [abs(case[name]).sum() for name in ("A", "B", "U", "payoffs") if name in case]
    return case | {"K": Fraction(101, 1000) * max(totals) + TOLERANCE}


def at_scores(rng, kind):
    case = game(rng, kind)
    if "actions" in case:
        return {"start": payoffs(rng, case, kind), "actions": case["actions"]}
    return {"start": payoffs(rng, case, kind), **dict(zip("nm", case["A"].shape, strict=True))}


def with_memory(rng, kind):
    case = game(rng, kind)
    return case | {
        "start": payoffs(rng, case, kind),
        "t": rng.randint(0, 3),
        "eps": Fraction(1, 10 ** rng.randint(5, 12)),
    }


#: Fact -> its cases, how many, and for each conclusion a change that makes it false.
WITNESSED = {
    "determinant-coefficients": (at_a_point, 30, [("eps * d1", "2 * eps * d1")]),
    "leibniz": (leibniz, 40, [("2 * n * r", "n * r"), ("- T1", "+ T1"), ("- T2", "+ T2"), ("2 * T3", "200 * T3")]),
    "sylvester": (sylvester, 30, [("(k == l) +", "(k == l) -")]),
    "skew-minors": (lambda rng, kind: {"K": (M := square(rng)) - M.T}, 40, [("/ 2", "/ 1.99")]),
    "skew-part": (skew_part, 40, [(">=", "<=")]),
    "hadamard-inequality": (regular, 40, [("> 0", "> 1"), ("2 * log", "3 * log")]),
    "determinant-lemma": (determinant_lemma, 30, [("u[i] + v[i]", "u[i] - v[i]")]),
    "determinant-product": (
        lambda rng, kind: {"M": (M := square(rng)), "N": matrix(rng, len(M))},
        30,
        [("M[i,k] * N[k,j]", "M[i,k] * N[k,j] * N[k,k]")],
    ),
    "singular": (singular, 30, [("det(M[i,j]", "det(M[i,j] + (i == j)")]),
    "spectral": (spectral, 40, [("mu[k]", "abs(mu[k])"), ("S[i,j]^2", "S[i,i]^2"), ("1 + mu", "1 + mu[k]^2 + mu")]),
    "gram-matrix": (gram, 40, [(">= 0", "> 0")]),
    "singular-values": (
        of_any_rank,
        6,
        [
            ("singular_value[j] *", "singular_value[j]^2 *"),
            ("(i == j)", "1"),
            ("(i == j)", "0"),
            ("* (singular_value[j] > 0)", ""),
            (">= 0", "> 0"),
            ("^2 ==", " =="),
        ],
    ),
    "penrose": (
        of_any_rank,
        6,
        [
            ("== A[i,k]", "== -A[i,k]"),
            ("== A_plus[k,i]", "== A[i,k]"),
            ("GA[l,k]", "(k == l)"),
            ("AG[j,i]", "(i == j)"),
        ],
    ),
    "log-tangent": (lambda rng, kind: {"a": positive(rng), "b": positive(rng)}, 80, [("b * (", "a * (")]),
    "log-taylor": (
        lambda rng, kind: {"a": positive(rng) - rng.choice([Fraction(1, 2), Fraction(1, 100), 0])},
        120,
        [("a^2", "0.7 * a^2"), ("/ 3", "/ 3.1"), ("a >= 0 implies ", "")],
    ),
    "exp-tangent": (
        lambda rng, kind: {"a": number(rng), "b": number(rng)},
        80,
        [("> 0", "> 1/20"), ("a - b", "b - a")],
    ),
    "exp-taylor": (
        lambda rng, kind: {"a": number(rng) / rng.choice([1, 10])},
        80,
        [("/ 6", "/ 5"), ("a <= 0 implies ", ""), ("/ 8", "/ 24")],
    ),
    "exp-laws": (
        lambda rng, kind: {"a": number(rng), "b": number(rng)},
        40,
        [("* exp", "+ exp"), ("== a", "== abs(a)"), ("== b", "== b^2")],
    ),
    "duality": (game, 12, [("c / 2", "c / 2.01"), ("2 * sum", "sum"), ("<= 1", "< 1")]),
    "chain-rule-with-memory": (with_memory, 12, [("== 0 implies", "<= 1 implies"), ("X_past[a,b]", "-eps * R[a,b]")]),
    "softmax-of-the-scores": (at_scores, 12, [("== exp(p[a])", "== exp(-p[a])")]),
    "softmax-of-a-sum": (with_memory, 12, [("== z[a] * exp(-", "== z[a] * exp(")]),
    "uniform-entropy": (in_boxes, 8, [("2 * radius", "1.99 * radius")]),
    "triangle": (moving, 6, [("+ K", "")]),
}


def holds(statement, case, formula):
    """Balls cannot confirm an equation between irrational numbers, so its sides must agree to thirty digits."""
    if formula.op == "and":
        return all(holds(statement, case, part) for part in formula.args)
    if formula.is_bind("all") and evaluate(statement, case, formula) is None:
        premises, equation = tree.peeled(formula.args[0])
        gap = tree.bind("max", formula.indices, tree.call("abs", tree.node("-", *equation.args)))
        return holds(statement, case, tree.implication(tree.conjunction(premises), tree.node("==", gap, tree.ZERO)))
    if formula.op == "implies" and evaluate(statement, case, formula.args[0]) is True:
        return holds(statement, case, formula.args[1])
    if formula.op in ("==", ">=", "<=") and evaluate(statement, case, formula) is None:
        return abs(float(evaluate(statement, case, tree.node("-", *formula.args)))) < TOLERANCE
    return evaluate(statement, case, formula) is True


@pytest.mark.parametrize("name", WITNESSED)
def test_a_fact_holds_where_its_near_misses_fail(name):
    (draw, count, changes), rng = WITNESSED[name], random.Random(0)
    misses, caught = [statements(claim) for claim in missed(name, changes)], set()
    for position, statement in enumerate(statements(stated(name))):
        for _ in range(count):
            case = draw(rng, statement.setting.kind)
            case = {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in case.items()}
            if (judgement := judge(statement, case)).status != "satisfies":
                assert judgement.status == "unclear", case
                assert all(holds(statement, case, formula) for formula in statement.formulas), case
            for k, miss in enumerate(misses):
                caught |= {k} if k not in caught and judge(miss[position], case).status == "violates" else set()
    assert caught == set(range(len(changes)))


# Expectations, on a law with finitely many values


class Law(World):
    """A field has a value at each of four points, some of which may have probability 0."""

    def __init__(self, vocabulary, rng):
        super().__init__(vocabulary, rng, 2, 2)
        self.weights, self.point = strategy(rng, 4), None
        self.fields = {name: [rng.choice([0, 1, 1, 1]) for _ in range(4)] for name in (".f", ".g", ".q")}

    def named(self, name, actions):
        return self.fields[name][self.point] if name in self.fields else super().named(name, actions)

    def value(self, expr, place=None):
        if expr.is_call("integrable"):
            return True
        if not expr.is_call("E", "everywhere"):
            return super().value(expr, place)
        values = []
        for self.point in range(4):
            values.append(self.value(expr.args[0], place))
        return all(values) if expr.name == "everywhere" else np.dot(self.weights, values)


EXPECTATIONS = {
    "expectation": [("E(f) >= mean", "E(f) > mean"), ("E(f) <= mean", "E(f) <= inside")],
    "monotone-expectation": [("E(f) <= E(g)", "E(f) >= E(g)"), ("f == g", "f <= g")],
}


@pytest.mark.parametrize("name", EXPECTATIONS)
def test_a_fact_about_expectations_holds_on_finite_laws(name):
    statement, rng = statements(facts()[name])[0], random.Random(0)
    laws = [Law(statement.vocabulary, rng) for _ in range(300)]
    for sentence, miss in zip(statement.conclusions, missed(name, EXPECTATIONS[name]), strict=True):
        assert all(law.value(sentence.formula) for law in laws)
        assert sum(law.value(sentence.formula.args[0]) for law in laws) > 15
        assert not all(law.value(statements(miss)[0].conclusions[0].formula) for law in laws)


def test_a_bounded_function_has_a_finite_mean():
    """On the law with probabilities 2^-k, a function within K has partial sums within K, and 2^k has no bound."""
    statement, rng = statements(facts()["bounded-mean"])[0], random.Random(0)
    points = range(1, 200)
    operators = {
        "everywhere": lambda world, expr: all(world.over(expr, points)),
        "integrable": lambda world, expr: sum(abs(f) / 2**k for k, f in enumerate(world.over(expr, points), 1)) < 100,
    }
    seen = set()
    for ratio in [-2, -1, 0.5, 1, 2] * 4:
        world = Given(statement, {"f": lambda k, ratio=ratio: ratio**k, "K": rng.randint(0, 50)}, **operators)
        seen.add((all(world.assumed()), world.value(statement.conclusions[0].formula)))
    assert seen - {(False, True)} == {(True, True), (False, False)}


# Sequences and maps, in floating point


class Given(World):
    """The names have the values that a test computed, and each operator has the meaning that the test gives it."""

    def __init__(self, statement, values, **operators):
        super().__init__(statement.vocabulary, random.Random(0), 2, 2)
        self.statement, self.given, self.operators, self.at_place = statement, values, operators, None

    def named(self, name, actions):
        value = self.given[name.lstrip(".")]
        return value(self.at_place) if callable(value) else value

    def over(self, expr, places):
        outer, values = self.at_place, []
        for self.at_place in places:
            values.append(self.value(expr))
        self.at_place = outer
        return values

    def value(self, expr, place=None):
        if expr.is_call(*self.operators):
            return self.operators[expr.name](self, expr.args[0])
        return math.log(self.value(expr.args[0])) if expr.is_call("log") else super().value(expr, place)

    def assumed(self):
        return [self.value(sentence.formula) for sentence in self.statement.hypotheses]


def test_the_rounds_pass_every_number():
    """The last rounds before the horizon stand for the long run, so K stays below it."""
    fact, rng = facts()["archimedes"], random.Random(0)
    (statement,), (turned,) = statements(fact), statements(replace(fact, claim=("infinitely_often(t <= K)",)))
    operators = {"infinitely_often": lambda world, expr: any(world.over(expr, range(994, 1000)))}
    for _ in range(40):
        values = {"K": rng.uniform(-900, 900), "t": lambda t: t}
        truths = [Given(each, values, **operators).value(each.conclusions[0].formula) for each in (statement, turned)]
        assert truths == [True, False]


class TwoActions:
    """MWU in one population with two actions. It moves q = p1 - p2 by a function of q, and shears the rest."""

    def __init__(self, rng):
        self.A = np.array(matrix(rng, 2), dtype=float)
        self.eps = rng.choice([0.1, 0.5, 3, 6])
        self.grid = np.linspace(-12, 12, 481)

    def step(self, p):
        return p + self.eps * softmax(p, axis=-1) @ self.A.T

    def det(self, q):
        x = 1 / (1 + math.exp(-q))
        return 1 + self.eps * (self.A[0, 0] + self.A[1, 1] - self.A[0, 1] - self.A[1, 0]) * x * (1 - x)

    def moved(self, q):
        return self.step(np.stack([q, 0 * q], axis=-1)) @ [1, -1]

    def world(self, statement, **values):
        values |= {
            "smooth": True,
            "bounded_moves": True,
            "det": self.det,
            "injective": bool((np.diff(self.moved(self.grid)) > 0).all()),
        }
        return Given(
            statement,
            values,
            always=lambda world, expr: world.value(expr),
            everywhere=lambda world, expr: all(world.over(expr, self.grid)),
            E=lambda world, expr: np.mean(world.over(expr, np.linspace(-1, 1, 401)[1::2])),
        )


def test_hadamard_in_two_actions():
    statement, rng = statements(facts()["hadamard"])[0], random.Random(0)
    worlds = [TwoActions(rng).world(statement) for _ in range(40)]
    seen = {(all(world.assumed()), world.value(statement.conclusions[0].formula)) for world in worlds}
    assert seen - {(False, True)} == {(True, True), (False, False)}


def test_hadamard_gives_each_point_one_preimage_in_more_actions():
    """Rock-paper-scissors has det J >= 1 at every step, though a large step is far from the identity."""
    A, rng = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]), np.random.default_rng(0)
    for p in rng.normal(size=(10, 3)):
        image = p + 5 * A @ softmax(p)
        found = [root(lambda q, y=image: q + 5 * A @ softmax(q) - y, start) for start in rng.normal(size=(8, 3))]
        preimages = [result.x for result in found if np.abs(result.fun).max() < 1e-9]
        assert preimages and np.allclose(preimages, p, atol=1e-6)


def test_change_of_variables():
    """q is uniform on [-1, 1]. Its entropy after the step comes from the widths of its cells, with no Jacobian."""
    statement, rng, met = statements(facts()["change-of-variables"])[0], random.Random(1), 0
    for _ in range(30):
        dynamics = TwoActions(rng)
        widths = np.abs(np.diff(dynamics.moved(np.linspace(-1, 1, 201))))
        world = dynamics.world(statement, dh=np.mean(np.log(widths * 100)))
        if all(world.assumed()):
            assert (formula := statement.conclusions[1].formula).op == "=="
            left, right = map(world.value, formula.args)
            assert left == pytest.approx(right, abs=1e-4)
            met += abs(left) > 0.01
    assert met > 10


class TwoActionsWithKinks(TwoActions):
    """Lazy gradient ascent, under which x = (1 + q) / 2 until it meets the boundary."""

    def step(self, p):
        x = np.clip((1 + p[..., 0] - p[..., 1]) / 2, 0, 1)
        return p + self.eps * np.stack([x, 1 - x], axis=-1) @ self.A.T

    def det(self, q):
        return 1 + self.eps * (self.A[0, 0] + self.A[1, 1] - self.A[0, 1] - self.A[1, 0]) * (abs(q) < 1) / 2

    def world(self, statement, **values):
        is_increasing = bool((np.diff(self.moved(self.grid)) > 1e-9).all())
        return super().world(statement, lipschitz=True, almost_injective=is_increasing, **values)


def test_the_degree_formula_in_two_actions():
    statement, rng = statements(facts()["degree"])[0], random.Random(0)
    worlds = [TwoActionsWithKinks(rng).world(statement) for _ in range(40)]
    seen = {(all(world.assumed()), world.value(statement.conclusions[0].formula)) for world in worlds}
    assert seen == {(True, True), (False, False)}


def test_the_degree_formula_in_more_actions():
    """Gradient ascent is affine on each support, so all the preimages of a value come from one linear system each."""
    rng, counts = np.random.default_rng(0), {True: set(), False: set()}
    supports = [np.array(used, dtype=float) for used in product((0, 1), repeat=3) if any(used)]
    for _ in range(60):
        A, value, found, dets = 2 * rng.normal(size=(3, 3)), rng.normal(size=3), [], []
        for used in supports:
            H = np.diag(used) - np.outer(used, used) / used.sum()
            J = np.eye(3) + A @ H
            p = np.linalg.solve(J, value - A @ used / used.sum())
            multiplier = (p @ used - 1) / used.sum()
            found.append(((p > multiplier) == used).all())
            dets.append(np.linalg.det(J))
        assert np.sign(dets) @ found == 1
        counts[min(dets) > 0].add(sum(found))
    assert counts[True] == {1} and max(counts[False]) > 1


def test_the_area_formula():
    """q is uniform on [-2, 2], across both kinks. Its entropy after the step comes from the widths of its cells."""
    statement, rng, met = statements(facts()["area-formula"])[0], random.Random(1), 0
    edges = np.linspace(-2, 2, 201)
    for _ in range(30):
        dynamics = TwoActionsWithKinks(rng)
        world = dynamics.world(statement, least=1e-6)
        if all(world.assumed()):
            world.given["dh"] = np.mean(np.log(np.diff(dynamics.moved(edges)) / np.diff(edges)))
            world.operators["E"] = lambda world, expr: np.mean(world.over(expr, (edges[1:] + edges[:-1]) / 2))
            left, right = map(world.value, statement.conclusions[1].formula.args)
            assert left == pytest.approx(right, abs=1e-9)
            met += abs(left) > 0.01
    assert met > 10


@pytest.mark.parametrize(
    ("rule", "applies"),
    [
        *((rule, True) for rule in ("euclidean", "mwu", "tsallis", "log-barrier", "ftrl:u^(3/2)")),
        *((rule, False) for rule in ("ftrl:u^3", "surrogate-euclidean", "optimistic-euclidean", "ftrl")),
    ],
)
def test_the_facts_for_lipschitz_maps_serve_no_other_rule(rule, applies):
    """The choice of u^3 has an unbounded slope, and the drift of gradient ascent jumps."""
    table = {"game": "zero-sum", "rule": rule, "claim": "always(everywhere(det > 0)) implies almost_injective"}
    (statement,) = statements(from_table(table | {"step": [{"fact": "degree", "show": table["claim"]}]}))
    assert bool(statement.vocabulary["lipschitz"].definition) == applies
    assert check_proof(statement, statement.claim.steps).complete == applies


def test_the_mean_value_theorem():
    """With two actions R depends on x[1] alone, so a grid finds its greatest slope. The bound is nearly attained."""
    fact, rng, ratios = facts()["mean-value"], random.Random(0), []
    statement = statements(fact)[0]
    slope, change = "abs(diff(R[a,b], p[e]))", "abs(R[a,b] - R_before[a,b])"
    assert fact.assume[2:] == (f"everywhere({slope} <= K)", "abs(move_before[e]) <= D")
    assert fact.claim == (f"{change} <= size * K * D",)
    for _ in range(12):
        case = {"A": [[1, -1], [-1, rng.choice([1, 0])]], "eps": Fraction(1, 100), "K": 0, "D": 0}

        def greatest(text, case=case, **more):
            return max(map(float, np.ravel(evaluate(statement, case | more, text))))

        K = max(greatest(slope, start=[Fraction(q, 3), 0], t=0) for q in range(-6, 7))
        at = {"start": [number(rng), 0], "t": rng.randint(2, 3)}
        if D := greatest("abs(move_before[e])", **at):
            ratios.append(greatest(change, **at) / (2 * K * D))
    assert 0.75 < max(ratios) <= 1


def test_every_fact_has_a_test():
    by_name = {
        "archimedes": test_the_rounds_pass_every_number,
        "monotone-convergence": test_facts_slides.test_monotone_convergence_needs_both_premises,
        "bounded-mean": test_a_bounded_function_has_a_finite_mean,
        "hadamard": test_hadamard_in_two_actions,
        "change-of-variables": test_change_of_variables,
        "degree": test_the_degree_formula_in_two_actions,
        "area-formula": test_the_area_formula,
        "mean-value": test_the_mean_value_theorem,
        "limit-definition": test_facts_slides.test_the_definition_of_a_limit,
        **test_facts_plays.TESTS,
        "hoeffding": test_facts_slides.test_hoeffding_holds_and_its_constant_is_sharp,
    }
    assert {*WITNESSED, *EXPECTATIONS, *by_name, *test_facts_slides.TEMPORAL} == facts().keys()
