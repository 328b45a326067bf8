"""The built-in claims as seeded property tests, on the public strategies."""

from fractions import Fraction
from functools import cache

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

import verify
from verify import testing
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.files import from_table
from verify.claims.statement import LONG_RUN, statements
from verify.games.measures import distance, strength
from verify.language import tree
from verify.methods.search import judge
from verify.methods.search.space import Space

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow])
#: Examples are drawn in rounds, until enough distinct ones have content.
EXAMPLES, ROUNDS, LEAST_DISTINCT = 10, 8, 6

#: Equalities between irrational numbers, which balls can only confirm to many digits.
IRRATIONAL = ["eq7", "ew-coordination-supermartingale", "ogda-best-step", "ogda-beta", "ogda-roots", "log-product"]
IRRATIONAL += ["log-step", "left-singular-vectors", "scores-in-logarithms"]
#: No single enclosure shows its hypothesis about every point.
OUT_OF_REACH = ["ftrl-entropy"]


def skew_residual(game, shift):
    halves = [row[j] / 2 for j, row in enumerate(game.A)]
    return {"A": game.A, "a": [half + shift for half in halves], "b": [half - shift for half in halves]}


def eigenbasis(slope, first, second):
    cos, sin = (1 - slope**2) / (1 + slope**2), 2 * slope / (1 + slope**2)
    A, mu = [[cos * first, -sin * second], [sin * first, cos * second]], [first**2, second**2]
    return {"A": A, "U": [[cos, -sin], [sin, cos]], "mu": mu, "nu": [value or 1 for value in mu]}


#: Equalities that tie several arrays together are met by construction.
BUILT = {
    "skew-residual": st.builds(skew_residual, testing.games("one-population", "equality-class"), testing.payoffs()),
    "ogda-eigenbasis": st.builds(eigenbasis, testing.payoffs(), testing.payoffs(), testing.payoffs()),
}


@cache
def premises(statement):
    return [tree.closure(tree.conjunction(goal.premises)) for goal in Space(statement).goals]


def has_content(case):
    """Whether the case meets the premises of some conclusion, so that an implication is not met for nothing."""
    return any(premise == tree.TRUE or case.value(premise) for premise in premises(case.statement))


def exercise(strategy, check):
    """Check every example, and fail if too few say anything."""
    seen = set()

    def run(case):
        check(case)
        if has_content(case):
            seen.add(repr({**case, "regulariser": None}))

    for number in range(ROUNDS):
        seed(number)(settings(SEEDED, max_examples=EXAMPLES)(given(strategy)(lambda case: run(case))))()
        if len(seen) >= LEAST_DISTINCT:
            return
    pytest.fail(f"only {len(seen)} distinct cases had content")


TRUE = [name for name in paths() if builtin_claim(name).expect != "refuted" and not builtin_claim(name).experiment]
#: A claim about the long run has a stored example in place of drawn ones, and test_examples.py judges that.
DRAWN = [name for name in TRUE if statements(builtin_claim(name))[0].kind != LONG_RUN]


@pytest.mark.parametrize("name", [name for name in DRAWN if name not in IRRATIONAL + OUT_OF_REACH])
def test_true_claim_holds_on_admissible_cases(name):
    statement = statements(builtin_claim(name))[0]
    cases = BUILT[name].map(lambda case: testing.Example(statement, case)) if name in BUILT else testing.cases(name)
    exercise(cases, lambda case: testing.assert_satisfies(name, case))


@pytest.mark.parametrize("name", IRRATIONAL)
def test_irrational_equality_holds_to_thirty_digits(name):
    def check(case):
        judgement = judge(case.statement, case)
        if judgement.status != "satisfies":
            assert judgement.status == "unclear" and judgement.hypothesis is None
            assert -Fraction(1, 10**30) < judgement.slack.lower <= judgement.slack.upper < Fraction(1, 10**30)

    exercise(testing.cases(name, unclear=True), check)


def test_the_guard_rejects_an_implication_that_is_never_used():
    (statement,) = statements(from_table({"variables": "a", "claim": "a > 2 implies a < 0"}))
    cases = testing.payoffs().map(lambda a: testing.Example(statement, {"a": a}))
    with pytest.raises(pytest.fail.Exception, match="only 0 distinct"):
        exercise(cases, lambda case: testing.assert_satisfies(statement.claim, case))


@pytest.mark.parametrize("name", OUT_OF_REACH)
def test_claim_out_of_reach_is_refused(name):
    with pytest.raises(verify.InputError, match="no sample met the hypotheses"):
        testing.cases(name)


@pytest.mark.parametrize("name", ["4.4", "4.9", "cross-term-general"])
def test_the_same_property_fails_for_a_false_claim(name):
    @settings(SEEDED, max_examples=300, phases=[Phase.generate])
    @given(testing.cases(name))
    def run(case):
        testing.assert_satisfies(name, case)

    with pytest.raises(AssertionError, match="is false at this case"):
        run()


# The properties below compute det J by `expand`, which shares no code with the judge of the tests above.


@settings(SEEDED, max_examples=40)
@given(testing.games("one-population", "sign-condition"), st.data())
def test_first_order_growth_in_s1(game, data):
    delta = data.draw(testing.margins(game))
    at = data.draw(testing.s1_points(game, delta))
    assert verify.expand(game, at=at).coefficients[1] >= 2 * delta**2 * strength(game.A)


@settings(SEEDED, max_examples=15)
@given(testing.games("one-population", "sign-condition").filter(lambda game: strength(game.A) > 0), st.data())
def test_determinant_bounds_of_theorem_4_7(game, data):
    delta, n = data.draw(testing.margins(game)), len(game.A)
    eps = data.draw(testing.steps("4.7", game, delta=delta))
    inside, outside = (data.draw(region(game, delta)) for region in (testing.s1_points, testing.s2_points))
    assert verify.expand(game, at=inside, eps=eps).det >= 1 + delta**2 * strength(game.A) * eps / 2
    assert verify.expand(game, at=outside, eps=eps).det >= 1 - 8 * n**2 * eps**2


@settings(SEEDED, max_examples=40)
@given(testing.games("zero-sum"), testing.steps(at_most=10), st.data())
def test_zero_sum_volume_grows_at_every_step(game, eps, data):
    delta = data.draw(testing.margins(game))
    at = data.draw(testing.s1_points(game, delta))
    assert verify.expand(game, at=at, eps=eps).det >= 1 + (delta * distance(game.A).c * eps) ** 2


@settings(SEEDED, max_examples=40)
@given(testing.games("one-population", "equality-class"), st.data())
def test_optimism_flips_the_second_order_term(game, data):
    at = data.draw(testing.points(game))
    plain, optimistic = ((*verify.expand(game, at=at, rule=rule).coefficients, 0)[2] for rule in ("mwu", "omwu"))
    assert optimistic == -plain <= 0
