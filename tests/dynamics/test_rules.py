"""Learning rules and regularisers."""

import pytest
import sympy

from verify import InputError, Rule
from verify.dynamics.ftrl import PLAIN
from verify.dynamics.regularisers import ENTROPY, REGULARISERS, regulariser
from verify.dynamics.rules import built_in, rule_from
from verify.dynamics.symbols import u


@pytest.mark.parametrize("name", built_in())
def test_a_rule_knows_its_name(name):
    assert str(rule_from(name.upper())) == name


@pytest.mark.parametrize(
    "source, name",
    [
        ("ftrl:u*ln(u)", "mwu"),
        ("optimistic-entropy", "omwu"),
        ({"regularizer": "entropy", "optimism": 1}, "omwu"),
        ({"update": "p[i] = eps * sum(u[i], 0) / 2 + p[i] + u[i] * eps / 2"}, "mwu"),
        (
            {
                "memory": ["old[b] = u[b]"],
                "update": ["g[b] = u[b] - old[b] / 2", "old[b] = u[b]", "p[b] = p[b] + 2 * eps * g[b]"],
                "repeats_start": True,
            },
            "omwu",
        ),
        ("tsallis:0.5", "tsallis"),
        (-sympy.log(sympy.Symbol("t")), "log-barrier"),
        (0.5 * sympy.Symbol("t") ** 2, "euclidean"),
    ],
)
def test_other_spellings(source, name):
    assert rule_from(source) == rule_from(name)
    assert str(rule_from(source)) == name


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
        ("optimistic-gda", "needs the update of FTRL"),
        ("missing.toml", "cannot read 'missing.toml'"),
        ({"update": []}, "no line of the rule sets p"),
        ({"update": [1]}, "texts in quotes"),
        ({"update": "p[a] == u[a]"}, "not an assignment"),
        ({"update": "p[a] = p[a] + ep * u[a]"}, r"line 1: .*column 8: 'ep' is unknown.*did you mean 'eps'"),
        ({"update": ["p[a] = p[a] + g[a]", "g[a] = u[a]"]}, "read before it is set"),
        ({"update": "p[a] = x[a]"}, "must range over rows"),
        ({"update": "p[a] = u[b]"}, "neither assigned nor summed"),
        ({"update": "p = 1"}, "p takes 1 ind"),
        ({"update": ["u[a] = 1", "p[a] = u[a]"]}, "'u' is taken"),
        ({"update": "p[a] = E(u[a])"}, "no function 'E'"),
        ({"update": "p[a] = ((9^64)^64)^64"}, "limited to 1e.100"),
        ({"update": "p[a] = T * u[a]", "parameters": {"T": "1e400"}}, "limited to 1e.100"),
        ({"update": ["p[a] = p[a] * p[a] + u[a]"] * 20}, "too large"),
        ({"update": ["p[a] = exp(p[a]) + log(p[a])"] * 20}, "too large"),
        ({"update": ["p[a] = p[a] + u[a]"] * 6}, "up to 4 new values"),
        ({"update": "p[a] = u[a]", "optimism": 1}, "cannot stand beside"),
        ({"choice": "z[a] = p[a]", "regulariser": "entropy"}, "either a regulariser or a choice"),
        ({"choice": "z[a] = u[a]"}, "'u' is unknown"),
        ({"flow": "p[a] = u[a]"}, "not an assignment such as 'rate"),
        ({"parameters": ["eps"]}, "'eps' is taken"),
        ({"parameters": {"alpha": 1}, "assume": "0 <= alpha < 1"}, "do not meet"),
        ({"parameters": {"alpha": 0}, "assume": "not 1 / alpha > 1"}, "do not meet"),
    ],
)
def test_bad_rules(source, cause):
    with pytest.raises(InputError, match=cause):
        rule_from(source)


def test_optimism_starts_plain_and_settles_into_its_surrogate():
    real, surrogate = (Rule.of("entropy", "1/3", flag).ftrl for flag in (False, True))
    assert real.has_memory and not surrogate.has_memory
    assert (real.first, real.settled) == (PLAIN.next_p, surrogate.next_p)


PROPERTIES = "is_ftrl is_smooth has_bounded_moves is_proper is_quadratic_in_step commutes_with_shifts is_autonomous"
OPTIMISM = ["now[a] = u[a]", "p[a] = p[a] + eps * (2 * now[a] - old[a])"]


@pytest.mark.parametrize(
    "rule, shown",
    [
        ("mwu", "1111111"),
        ("omwu", "1111011"),
        ("euclidean", "1010111"),
        ("surrogate-ftrl:u^3", "1000111"),
        ("gda", "0100101"),
        ({"update": "p[a] = p[a] / 2 + eps * u[a]"}, "0101001"),
        ({"update": "p[a] = eps * u[a]"}, "0100001"),
        ({"update": "p[a] = p[a] + eps * p[a] * u[a]"}, "0100101"),
        ({"update": "p[a] = p[a] + eps * sum(p[b] for b in actions)"}, "0100101"),
        ({"update": "p[a] = p[a] + eps * u[a] - eps^2 * drift[a]"}, "0111111"),
        ({"update": "p[a] = p[a] + eps * u[a] + eps^3 * drift[a]"}, "0111011"),
        ({"update": "p[a] = p[a] + eps * u[a] / sqrt(t + 1)"}, "0101110"),
        ({"update": "p[a] = p[a] + eps * u[a] / t"}, "0000110"),
        ({"update": "p[a] = p[a] + eps * u[a] / z[a]"}, "0000111"),
        ({"update": "p[a] = p[a] + eps * u[a] + 0 * log(u[a])"}, "0000111"),
        ({"update": "p[a] = p[a] + log(1 + eps * u[a])"}, "0000011"),
        ({"update": "p[a] = p[a] + eps * max(u[a], 0)"}, "0000111"),
        ({"update": ["p[a] = p[a] + eps * u[a] / 2"] * 2}, "0111011"),
        # The memory is of the payoffs after the move, starts at 0, or never changes.
        ({"memory": "old[a] = u[a]", "update": [*OPTIMISM, "old[a] = u[a]"]}, "0100011"),
        ({"memory": "old[a] = 0", "update": [*OPTIMISM, "old[a] = now[a]"]}, "0100011"),
        ({"memory": "old[a] = u[a]", "update": OPTIMISM}, "0100011"),
    ],
)
def test_a_property_is_true_only_where_the_text_shows_it(rule, shown):
    assert "".join(str(int(getattr(rule_from(rule), name))) for name in PROPERTIES.split()) == shown


def test_the_curves_that_entropy_brings_are_those_that_sympy_derives():
    assert ENTROPY.curves == ENTROPY.derived_curves()


@pytest.mark.parametrize("name", REGULARISERS)
def test_a_named_regulariser_is_convex_and_equals_its_formula(name):
    assert regulariser(REGULARISERS[name].h) == REGULARISERS[name]


@pytest.mark.parametrize("h", ["u*log(u) + exp(1)*u^2", "exp(sqrt(2) * log(u))", "-u^(1/3)"])
def test_a_regulariser_is_read_back_from_its_text(h):
    own = regulariser(h)
    assert regulariser(str(own)) == own and regulariser(str(own)).h == own.h


def test_convexity_that_rests_on_an_essential_singularity_is_not_shown():
    with pytest.raises(InputError, match="that was not shown"):
        regulariser("u*log(u) + exp(-1/u)/100")
