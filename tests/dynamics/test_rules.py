"""Learning rules and regularisers."""

import pytest
import sympy

from verify import InputError, Rule
from verify.dynamics import schemes
from verify.dynamics.regularisers import regulariser, u
from verify.dynamics.rules import RULES, rule_from


@pytest.mark.parametrize("name", RULES)
def test_a_rule_knows_its_name(name):
    assert str(rule_from(name.upper())) == name


@pytest.mark.parametrize(
    "source, name",
    [
        ("ftrl:u*ln(u)", "mwu"),
        ("optimistic-entropy", "omwu"),
        ({"regularizer": "entropy", "optimism": 1}, "omwu"),
        ("tsallis:0.5", "tsallis"),
        (-sympy.log(sympy.Symbol("t")), "log-barrier"),
        (0.5 * sympy.Symbol("t") ** 2, "euclidean"),
    ],
)
def test_other_spellings(source, name):
    assert rule_from(source) == rule_from(name)


@pytest.mark.parametrize(
    "h, weight, steep",
    [
        ("entropy", u, True),
        ("euclidean", 1, False),
        ("tsallis", u ** sympy.Rational(3, 2), True),
        ("log-barrier", u**2, True),
        ("exp(u) - u^3/7", 1 / (sympy.exp(u) - 6 * u / 7), False),
    ],
)
def test_weights(h, weight, steep):
    assert sympy.simplify(regulariser(h).weight - weight) == 0
    assert regulariser(h).is_steep == steep


@pytest.mark.parametrize(
    "h", ["u", "log(u)", "(u - 1/2)^3", "(u - 1/2)^4", "-log(1 - u)", "1/(u - 1/3)^2", "sqrt(u - 2)"]
)
def test_a_regulariser_is_strictly_convex(h):
    with pytest.raises(InputError, match="h'' > 0"):
        regulariser(h)


@pytest.mark.parametrize(
    "source, cause",
    [
        ("omw", "did you mean 'omwu'"),
        ("tsallis:2", "between 0 and 1"),
        ("ftrl:x^2", "unknown name 'x'"),
        ("ftrl:3", "one variable"),
        ("ftrl:9^9^9^9*u^2", "exponent"),
        ("ftrl:__import__('os')", "column 1"),
        ({"optimsm": 1}, "did you mean 'optimism'"),
        ({"optimism": -1}, "between 0 and 100"),
    ],
)
def test_bad_rules(source, cause):
    with pytest.raises(InputError, match=cause):
        rule_from(source)


def test_optimism_starts_plain_and_settles_into_its_surrogate():
    real, surrogate = (Rule.of("entropy", "1/3", flag).scheme for flag in (False, True))
    assert real.has_memory and not surrogate.has_memory
    assert (real.first, real.settled) == (schemes.PLAIN.update, surrogate.update)
