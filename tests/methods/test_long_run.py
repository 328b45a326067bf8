"""A claim about the long run is refuted by one round, or by a density that is surely trapped, and by nothing less."""

import numpy as np
import pytest

import verify
from verify.claims.catalogue import builtin_claim
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.methods.search import judge

ONE, ZERO_SUM = {"game": "one-population"}, {"game": "zero-sum"}
ESCAPE = "infinitely_often(mass < 1)"
ATTRACTING, REPELLING = [[-1, 0], [0, -1]], [[1, 0], [0, 1]]


def box(centre, half_width="1/1000", weight=1):
    return {"centre": centre, "half_width": half_width, "weight": weight}


def status(claim, table=ONE, **case):
    (statement,) = statements(from_table({"claim": claim, **table}))
    return judge(
        statement, {"A": ATTRACTING, "density": [box([0, 0])], "eps": 1, "delta": "1/10", "t": 0, **case}
    ).status


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        (ESCAPE, "violates"),
        ("limit(mass) == 0", "violates"),
        ("not converges(mass)", "violates"),
        ("infinitely_often(dh >= 0)", "violates"),
        ("infinitely_often(next(mass) < 1)", "violates"),
        ("infinitely_often(mass < first(mass))", "violates"),
        ("limit(mass) == 1", "satisfies"),
        # Each of these is true, although it fails in every round of the first period.
        ("infinitely_often(t >= 5)", "satisfies"),
        ("infinitely_often(t >= 500)", "unclear"),
        ("infinitely_often(h <= -100)", "unclear"),
        ("infinitely_often(radius >= 10)", "unclear"),
        ("infinitely_often(E(p[1]) <= -10)", "unclear"),
        ("converges(E(x[1]))", "unclear"),
    ],
)
def test_what_a_trapped_density_decides(claim, expected):
    assert status(claim) == expected


@pytest.mark.parametrize(
    ("table", "case"),
    [
        (ONE, {"A": REPELLING}),
        (ONE, {"A": REPELLING, "eps": "1e-30", "period": 50}),
        (ONE, {"eps": 5}),
        (ONE, {"density": [box([1, 0])]}),
        (ONE, {"A": [[1, 1], [0, 0]], "eps": "1e-30"}),
        (ONE, {"density": [box([0, 0], weight="1/2"), box([1, 0], weight="1/2")]}),
        ({**ONE, "rule": "omwu"}, {"eps": "1/10"}),
        (ZERO_SUM, {"A": REPELLING, "density": [box([[0, 0], [0, 0]])], "eps": "1e-9"}),
    ],
)
def test_a_box_that_is_not_surely_trapped_refutes_nothing(table, case):
    assert status(ESCAPE, table, **case) == "unclear"


def test_a_cycle_needs_its_period_and_every_round_of_it_counts():
    """At this step the fixed point has given way to an attracting cycle of two rounds."""
    cycle = {"eps": 5, "density": [box(["1.7760294587196762", 0], "1e-6")], "period": 2}
    assert status(ESCAPE, **cycle) == "violates"
    assert status(ESCAPE, **{**cycle, "period": 1}) == status(ESCAPE, **{**cycle, "period": 3}) == "unclear"
    assert status("infinitely_often(E(x[1]) < 1/2)", **cycle) == "satisfies"
    assert status("not always(E(x[1]) > 1/2)", **cycle) == "satisfies"
    assert status("converges(E(x[1]))", **cycle) == "violates"


def test_one_round_never_establishes_always():
    table = {**ONE, "assume": "always(mass == 1)"}
    assert status("c == 0", table) == "violates"
    assert status("c == 0", table, A=REPELLING) == "unclear"


def stays_in_s1(witness, steps=3000):
    """By plain iteration in floats, from the centre of the box."""
    A, p = np.array(witness["A"], float), np.array(witness["density"][0]["centre"], float)
    least = 1.0
    for _ in range(steps):
        x = np.exp(p - p.max()) / np.exp(p - p.max()).sum()
        least, p = min(least, x.min()), p + float(witness["eps"]) * A @ x
    return least >= witness["delta"]


def test_theorem_4_8_needs_its_entry_bound():
    (statement,) = statements(builtin_claim("4.8"))
    (needed,) = statement.claim.needed
    (bound,) = [sentence for sentence in statement.hypotheses if sentence.text == needed["hypothesis"]]
    found = judge(statement.without(bound), {key: value for key, value in needed.items() if key != "hypothesis"})
    assert found.status == "violates" and stays_in_s1(found.witness)


@pytest.mark.parametrize("game", [None, [[-1, 0, "1/2"], [0, -1, 0], ["1/3", 0, -1]]])
def test_the_search_finds_a_trap(game):
    claim = {**ONE, "assume": ["c > 0", "eps <= delta^2 / 100"], "claim": ESCAPE}
    outcome = verify.check(claim, game and verify.Game.one_population(game))
    assert outcome.verdict == "refuted" and stays_in_s1(outcome.witness)


@pytest.mark.parametrize(
    ("table", "verdict"),
    [
        ({**ZERO_SUM, "claim": "limit(mass) == 0"}, "refuted"),
        ({**ONE, "rule": "ftrl", "assume": "c > 0", "claim": ESCAPE}, "refuted"),
        ({"game": "coordination", "claim": "always(dh >= 0)"}, "refuted"),
        ({**ZERO_SUM, "assume": "first(mass) == 1", "claim": "always(mass == 1)"}, "refuted"),
        ({**ZERO_SUM, "assume": "first(mass) == 1", "claim": "mass == 1"}, "refuted"),
        ({**ZERO_SUM, "claim": "always(dh >= 0)"}, "proved"),
        # False, but true of every trapped density and of most single rounds.
        ({**ZERO_SUM, "claim": "converges(h)"}, "undecided"),
    ],
)
def test_verdicts(table, verdict):
    assert verify.check(table).verdict == verdict


def test_a_witness_keeps_its_period_only_if_the_box_is_trapped():
    (statement,) = statements(from_table({**ONE, "assume": "not always(mass == 0)", "claim": "always(mass < 1)"}))
    case = {"density": [box([0, 0])], "eps": "1/2", "delta": "1/4"}
    trapped, free = (judge(statement, {"A": A, **case}) for A in (ATTRACTING, REPELLING))
    assert trapped.status == free.status == "violates"
    assert trapped.witness["period"] == 1 and "period" not in free.witness


@pytest.mark.parametrize("game", [None, [[0, 1], [1, 0]]])
def test_a_trap_says_nothing_of_the_cumulative_payoffs(game):
    assert verify.check({**ONE, "claim": "limit(E(p[1])) > 0"}, game).verdict == "undecided"
