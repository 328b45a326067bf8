"""at_rest, stable, unstable and regular in claims, and witnesses that start on a cycle."""

import math
import random
from fractions import Fraction
from itertools import chain

import numpy as np
import pytest
from flint import fmpq_mpoly_ctx

import verify
from verify.algebra.smt import negation
from verify.certificates.witnesses import witness_certificate
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.dynamics.local.rest import Rest
from verify.evaluation import at_equilibrium
from verify.evaluation.cases import read_case
from verify.evaluation.judging import evaluate, judge
from verify.evaluation.long_run import LATE, MOST_SINGLE
from verify.language import tree
from verify.methods.search.searching import search
from verify.methods.second_opinion.comparing import second_opinion
from verify.methods.sizes.polynomials import Ratio, constant
from verify.methods.sizes.small_sizes import small_sizes
from verify.methods.sizes.spectra import OnFace, hurwitz_conditions

MOMENTUM = {"memory": ["v[a] = 0"], "update": ["v[a] = v[a] / 3 + u[a]", "p[a] = p[a] + eps * v[a]"]}
DISCOUNTED = {"update": ["p[a] = 3/4 * p[a] + eps * u[a]"]}
HALVES = ["1/2", "1/2"]
PENNIES = {"A": [[1, -1], [-1, 1]], "x_star": HALVES, "y_star": HALVES}
NAMES = ("at_rest", "stable", "unstable")


def statement(claim, rule, game="zero-sum", assume=(), **more):
    return statements(from_table({"game": game, "rule": rule, "assume": list(assume), "claim": claim, **more}))[0]


@pytest.mark.parametrize(
    ("rule", "case", "truths"),
    [
        ("omwu", PENNIES | {"eps": "577/1000"}, (True, True, False)),
        ("omwu", PENNIES | {"eps": "578/1000"}, (True, False, True)),
        ("mirror-prox", PENNIES | {"eps": 1}, (True, False, False)),
        ("replicator", PENNIES, (True, False, False)),
        ("omwu", PENNIES | {"A": [[0, 0], [0, 0]]}, (True, False, False)),
        ("mwu", {"A": [[0, 1], [-1, 0]], "x_star": [1, 0], "y_star": [1, 0]}, (True, True, False)),
        ("mwu", {"A": [[0, 1], [0, 0]], "x_star": [1, 0], "y_star": [1, 0]}, (True, False, False)),
        ("tsallis", {"A": [[0, 1], [-1, 0]], "x_star": [1, 0], "y_star": [1, 0]}, (True, False, False)),
        ("euclidean", {"A": [[0, 1], [0, 0]], "x_star": [1, 0], "y_star": [1, 0]}, (True, None, None)),
        (DISCOUNTED, PENNIES, (True, True, False)),
        (DISCOUNTED, {"A": [[1, 0], [0, "1/2"]], "x_star": ["1/3", "2/3"], "y_star": ["1/3", "2/3"]}, (False,) * 3),
        (DISCOUNTED, {"A": [[0, 1], [-1, 0]], "x_star": [1, 0], "y_star": [1, 0]}, (None,) * 3),
        ({"update": ["p[a] = p[a] + eps * abs(u[a])"]}, PENNIES, (True, None, None)),
    ],
)
def test_the_names_at_known_points(rule, case, truths):
    about = statement("stable", rule)
    assert tuple(evaluate(about, {"eps": "1/10"} | case, name) for name in NAMES) == truths


@pytest.mark.parametrize("rule", ["omwu", "mirror-prox", "linear-mwu", "replicator", MOMENTUM])
def test_claims_agree_with_the_command_and_with_mpmath(rule):
    rng, about = random.Random(1), statement("stable or unstable", rule, "bimatrix")
    for _ in range(2):
        A, B = ([[Fraction(rng.randint(-4, 4), 4) for _ in range(3)] for _ in range(2)] for _ in range(2))
        for point in verify.stability(verify.Game.bimatrix(A, B), rule, "1/2").points:
            case = {"A": A, "B": B, "eps": "1/2", "x_star": point.at[0], "y_star": point.at[1]}
            case |= {"x": point.at[0], "y": point.at[1]}  # where linear-mwu is to have a value
            truths = [evaluate(about, case, name) for name in NAMES]
            assert truths == [True, point.verdict == "stable", point.verdict == "unstable"]
        assert second_opinion(about, [judge(about, case)]).names[:2] == ("stable", "unstable")


def test_mpmath_notices_a_wrong_jacobian(monkeypatch):
    right = at_equilibrium.at_rest
    monkeypatch.setattr(at_equilibrium, "at_rest", lambda *given: Rest._make(0 * part for part in right(*given)))
    about = statement("stable", "mwu")
    assert second_opinion(about, [judge(about, PENNIES | {"eps": "1/10"})]).discrepancy.name == "stable"


def test_hurwitz_conditions_agree_with_the_roots():
    rng, ring, seen = np.random.default_rng(0), fmpq_mpoly_ctx.get(("v", 1)), set()
    for _ in range(400):
        degree = int(rng.integers(1, 8))
        coefficients = [math.comb(degree, k) * int(rng.integers(2, 9)) for k in range(degree + 1)]
        if abs(abscissa := np.roots(coefficients[::-1]).real.max()) > 1e-6:
            conditions = hurwitz_conditions(list(map(ring.constant, coefficients)))
            assert all(condition(0) > 0 for condition in conditions) == (abscissa < 0)
            seen.add((len(coefficients), abscissa < 0))
    assert {(5, True), (5, False), (6, True), (7, True), (7, False)} <= seen


@pytest.mark.parametrize(
    ("rule", "assume", "claim", "holds"),
    [
        ("omwu", ["z_star[a] > 0", "c > 0", "eps < 1/2"], "stable", True),
        ("omwu", ["z_star[a] > 0", "eps < 1/2"], "stable", False),
        ("omwu", ["regular", "eps < 0.5774"], "stable", False),
        ("mirror-prox", ["eps <= 1"], "not unstable", True),
        ("mirror-prox", ["regular", "eps <= 1"], "stable", False),
        ("mwu", ["z_star[a] > 0"], "not unstable", False),
        ("replicator", ["z_star[a] > 0"], "at_rest and not stable and not unstable", True),
        (MOMENTUM, ["z_star[a] > 0", "regular"], "unstable", True),
        (DISCOUNTED, ["z_star[a] == 1/2", "eps < 1/2"], "stable", True),
    ],
)
def test_the_exact_decision_at_2x2(rule, assume, claim, holds):
    found = small_sizes(statement(claim, rule, assume=assume, sizes=[2, 2]))
    assert found.complete if holds else found.judgement.status == "violates"


@pytest.mark.parametrize("claim", ["stable", "not stable"])
def test_nothing_is_certified_where_the_rule_has_no_state(claim):
    assert not small_sizes(statement(claim, DISCOUNTED, assume=["x_star[1] == 0"], sizes=[2, 2])).certified


def test_a_given_game_is_decided_at_each_equilibrium():
    game = verify.Game.bimatrix([[1, 0], [0, 1]], [[1, 0], [0, 1]])
    assert small_sizes(statement("stable or unstable", "omwu", "bimatrix", ["eps < 1/2"]).given(game)).complete
    broken = small_sizes(statement("stable", "mwu", "bimatrix").given(game)).judgement
    assert set(chain(broken.witness["x_star"], broken.witness["y_star"])) == {Fraction(1, 2)}


CYCLE = {"A": [[-1, 1], [1, -1]], "eps": 3, "start": ["-2.57567890992", 0], "t": 0, "cycle": 2}


@pytest.mark.parametrize(
    ("claim", "assume", "changes", "status"),
    [
        ("converges(x[j])", [], {}, "violates"),
        ("infinitely_often(x_min > 1/10)", [], {}, "violates"),
        ("infinitely_often(x[1] > 1/2)", [], {}, "satisfies"),
        ("converges(x[j])", ["always(x[1] < 1/2)"], {}, "outside"),
        ("converges(x[j])", ["first(p[1]) == -2.57567890992"], {}, "outside"),
        ("converges(p[j])", [], {}, "unclear"),
        ("converges(x[j])", [], {"cycle": 4}, "unclear"),
        ("converges(x[j])", [], {"cycle": 1}, "unclear"),
        ("converges(x[j])", [], {"start": ["-2.57", 0]}, "unclear"),
        ("converges(x[j])", [], {"eps": 1}, "unclear"),
        ("limit(x[1]) > 0.6", [], {"start": [0, 0], "cycle": 1}, "violates"),
    ],
)
def test_the_judge_proves_a_cycle_anew(claim, assume, changes, status):
    assert judge(statement(claim, "mwu", "one-population", assume), CYCLE | changes).status == status


def test_a_stored_cycle_refutes_and_says_what_it_is():
    table = {"game": "one-population", "claim": "converges(x[j])", "witness": CYCLE}
    outcome = verify.check(table)
    assert outcome.verdict == "refuted" and "known only by an enclosure" in outcome.reason
    with pytest.raises(verify.InputError, match="enclosure"):
        witness_certificate(outcome.statement, outcome.judgement)


def test_the_search_finds_a_cycle():
    found = search(statement("converges(x[j])", "mwu", "one-population", ["A[i,j] == A[j,i]"]), effort=0.25)
    assert found.counterexample.cycle == 2


def test_with_memory_a_witness_starts_at_a_fixed_point_alone():
    at_rest = {"A": [[-1, 0], [0, "-1/2"]], "eps": 1, "start": ["-0.69314718056", 0], "t": 0, "cycle": 1}
    assert judge(statement("limit(x[1]) > 1/2", "omwu", "one-population"), at_rest).status == "violates"
    assert judge(statement("limit(x[1]) > 1/2", MOMENTUM, "one-population"), at_rest).status == "unclear"
    with pytest.raises(verify.InputError, match="cycle"):
        judge(statement("converges(x[1])", "omwu", "one-population"), CYCLE)


TOWARDS = {"A": [[-1, 1], [1, -1]], "eps": 1, "start": [1, 0], "t": 0, "limit_cycle": 2}


@pytest.mark.parametrize(
    ("claim", "changes", "status"),
    [
        ("converges(x[j])", {}, "violates"),
        ("infinitely_often(x_min > 0.4)", {}, "violates"),
        ("infinitely_often(x[1] > 1/2 and next(x[1]) < 1/2)", {}, "satisfies"),
        ("converges(p[j])", {}, "unclear"),
        ("converges(x[j])", {"limit_cycle": 4}, "unclear"),
        ("converges(x[j])", {"limit_cycle": 1}, "unclear"),
        ("converges(x[j])", {"eps": "1/2"}, "unclear"),
        # The same cycle exists, but this start rests at the unstable equilibrium.
        ("converges(x[j])", {"start": [0, 0]}, "unclear"),
        ("infinitely_often(x[1] > 0.51)", {"eps": "1/2", "limit_cycle": 1}, "violates"),
    ],
)
def test_with_memory_the_judge_proves_that_the_orbit_reaches_the_cycle(claim, changes, status):
    assert judge(statement(claim, "omwu", "one-population"), TOWARDS | changes).status == status


def test_a_cycle_that_the_first_memory_misses_refutes_nothing():
    """s stays 0 from the first memory, and is drawn to 1 from near 1, where the step is large."""
    rule = {"memory": ["s = 0"], "update": ["p[a] = p[a] + eps * (1/2 + 3 * s) * u[a]", "s = 3 * s^2 - 2 * s^3"]}
    found = verify.cycles(verify.Game.one_population(TOWARDS["A"]), rule, 1, 2).cycles
    assert any(cycle.verdict == "stable" for cycle in found)
    assert judge(statement("converges(x[j])", rule, "one-population"), TOWARDS).status == "unclear"


@pytest.mark.parametrize(("rule", "eps"), [("omwu", 1), (MOMENTUM, 3)])
def test_the_late_rounds_lie_in_their_enclosures(rule, eps):
    about = statement("converges(x[j])", rule, "one-population")
    case = TOWARDS | {"eps": eps}
    late = read_case(about, case).leaves[LATE][0]
    for t in (MOST_SINGLE, MOST_SINGLE + 1, 101):
        x = evaluate(about, {key: case[key] for key in ("A", "eps", "start")} | {"t": t}, "x[1]")
        assert abs(late[(t - MOST_SINGLE) % 2, 0] - float(x)).lower() < 1e-15


def test_the_search_refutes_convergence_with_memory():
    about = statement("converges(x[j])", "omwu", "one-population", ["A[i,j] == A[j,i]"])
    found = search(about, effort=0.25).counterexample
    assert found.limit_cycle == 2
    with pytest.raises(verify.InputError, match="only tends to a cycle"):
        witness_certificate(about, found)


def test_a_denominator_is_monic():
    assert Ratio(constant(3).top, constant(-6).top) == constant(Fraction(-1, 2))


@pytest.mark.parametrize(
    "line",
    [
        "p[a] = p[a] + 2 * eps * u[a] / (1 + 2 * eps) - k * eps * z[a]",
        "p[a] = p[a] + eps * u[a] / (2 + 3 * k) - (k * eps - g) * z[a]",
        "p[a] = p[a] + (3 * eps * u[a] - g * z[a]) / (5 * k + 2 * eps) - k * g * z[a]",
    ],
)
def test_the_written_out_truths_are_the_exact_ones(line):
    rng, seen = random.Random(6), set()
    about = statement("stable", {"parameters": ["k", "g"], "assume": ["k > 0", "g > 0"], "update": [line]})
    problem = OnFace(about, 2, 2, lambda expr: None, [Fraction(1, 2)] * 4)
    formulas = {name: problem.formula(tree.name(name), {}) for name in NAMES}
    for _ in range(8):
        eps, k, g, payoff = (Fraction(rng.randint(1, 12), rng.randint(2, 5)) for _ in range(4))
        A = [[payoff / 6, -payoff / 6], [-payoff / 6, payoff / 6]]
        values = {("eps",): eps, (".k",): k, (".g",): g} | {("A", j, i): A[j][i] for j in (0, 1) for i in (0, 1)}
        pinned = [problem.compare("==", problem.entry(*key), constant(value)) for key, value in values.items()]
        for name, formula in formulas.items():
            truth = evaluate(about, PENNIES | {"A": A, "eps": eps, "k": k, "g": g}, name)
            assert problem.solve(*pinned, negation(formula) if truth else formula)[0] is False
            assert problem.solve(*pinned, formula if truth else negation(formula))[0] is True
            seen.add((name, truth))
    assert {("stable", True), ("unstable", True)} <= seen


@pytest.mark.parametrize(
    ("body", "status"), [("old[1] > 100", "unclear"), ("p[1] > 100", "unclear"), ("x[1] > 3/4", "violates")]
)
def test_a_proved_fixed_point_says_nothing_of_a_memory_that_drifts(body, status):
    update = ["q[a] = p[a]", "p[a] = p[a] + eps * u[a] + (p[a] - old[a]) / 2", "old[a] = q[a]"]
    about = statement(f"infinitely_often({body})", {"memory": ["old[a] = p[a]"], "update": update}, "one-population")
    case = {"A": [["1/2", 1], [1, "1/2"]], "eps": 1, "start": [0, 0], "t": 0, "cycle": 1}
    assert judge(about, case).status == status


def test_a_first_memory_that_sees_a_shift_of_p_is_no_map_on_strategies():
    rule = {"memory": ["size_of[a] = p[a]^2"], "update": ["p[a] = p[a] + eps * (1 + size_of[a]) * u[a]"]}
    with pytest.raises(verify.InputError, match="adding a constant"):
        verify.stability("matching-pennies", rule, 1)


FLAT = {"regulariser": "u^2/2", "update": ["p[a] = p[a] + eps * (u[a] - z[a])"]}


@pytest.mark.parametrize(
    ("payoff", "truths"), [("1/2", (False,) * 3), (1, (True, None, None)), (2, (True, True, False))]
)
def test_a_flat_regulariser_keeps_a_face_only_if_no_unplayed_action_gains(payoff, truths):
    A = [[Fraction(payoff) / 2] * 2, [-Fraction(payoff) / 2] * 2]
    about, case = statement("at_rest", FLAT, "one-population"), {"A": A, "eps": "1/10", "x_star": [1, 0]}
    assert tuple(evaluate(about, case, name) for name in NAMES) == truths
    opinion = second_opinion(about, [judge(about, case)])
    assert "at_rest" in opinion.names and not opinion.discrepancy
    for eps in ("1/10", None):
        listed = [point.at for point in verify.stability(verify.Game.one_population(A), FLAT, eps).points]
        assert (((1, 0),) in listed) == truths[0]


def test_the_search_and_the_solver_know_that_a_face_is_left():
    def at_the_corner(claim):
        return statement(claim, FLAT, "one-population", ["x_star[1] == 1"], sizes=[2, 2])

    assert search(at_the_corner("at_rest"), effort=0.1).counterexample
    assert small_sizes(at_the_corner("not at_rest or u_star[1] - u_star[2] >= 1")).certified


def test_a_gain_off_the_face_is_not_decided_with_drift():
    rule = FLAT | {"update": ["p[a] = p[a] + eps * (u[a] - z[a] + drift[a])"]}
    case = {"A": [["1/2", "1/2"], [0, 0]], "eps": "1/10", "x_star": [1, 0]}
    assert evaluate(statement("at_rest", rule, "one-population"), case, "at_rest") is None


@pytest.mark.parametrize(("part", "has_value"), [("log(z[a] - 2)", False), ("log(z[a] - 1/4)", True)])
def test_a_part_that_cancels_must_have_a_value(part, has_value):
    rule, A = {"update": [f"p[a] = p[a] + eps * u[a] + {part} - {part}"]}, [[0, 1], [1, 0]]
    assert bool(verify.stability(verify.Game.one_population(A), rule, 1).points) == has_value
    about = statement("stable", rule, "one-population")
    assert evaluate(about, {"A": A, "eps": 1, "x_star": HALVES}, "stable") is (has_value or None)
