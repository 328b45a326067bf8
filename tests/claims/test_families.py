"""Claims about one update under every regulariser, and the derivatives of the weights on which they rest."""

from fractions import Fraction

import pytest
import sympy

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.dynamics.regularisers import regulariser
from verify.dynamics.rules import rule_from
from verify.dynamics.symbols import u
from verify.evaluation.cases import specialisations
from verify.evaluation.judging import evaluate


def statement_of(rule, claim):
    return statements(from_table({"game": "one-population", "rule": rule, "claim": claim}))[0]


@pytest.mark.parametrize(
    ("family", "members"),
    [
        ("ftrl", ["mwu", "tsallis"]),
        ("optimistic-ftrl", ["omwu", "optimistic-tsallis"]),
        ("surrogate-ftrl", ["omwu-surrogate", "surrogate-tsallis"]),
    ],
)
def test_a_family_keeps_its_update_under_each_regulariser(family, members):
    versions = specialisations(statement_of(family, "d2 >= 0"))
    assert [versions[name].rule for name in ("entropy", "tsallis")] == list(map(rule_from, members))


@pytest.mark.parametrize(
    ("rule", "claim", "verdict"),
    [
        ("surrogate-ftrl", "d2 == -d2_plain", "proved"),
        ("optimistic-ftrl", "t >= 2 implies d2 == -d2_plain", "proved"),
        ("surrogate-ftrl", "d2 == d2_plain", "refuted"),
        ("optimistic-ftrl", "d2 == d2_plain", "refuted"),
        ("ftrl", "w_slope[a] <= 1", "refuted"),
    ],
)
def test_verdicts_about_a_family(rule, claim, verdict):
    assert verify.check({"game": "coordination", "rule": rule, "claim": claim}).verdict == verdict


@pytest.mark.parametrize("h", ["-log(u)", "-sqrt(u)", "u * log(u) + u^2", "u^2 / 2", "u^3"])
def test_the_derivatives_of_the_weights_are_those_of_calculus(h):
    """SymPy differentiates W and v in the strategy, and H takes that to p."""
    x, at = sympy.symbols("x:3", positive=True), [Fraction(1, 6), Fraction(1, 3), Fraction(1, 2)]
    w = sympy.Matrix([regulariser(h).weight.subs(u, each) for each in x])
    H = sympy.diag(*w) - w * w.T / sum(w)
    statement = statement_of(f"ftrl:{h}", "z[a] >= 0")
    for name, array in (("W", sympy.ones(3, 1) * sum(w)), ("v", w / sum(w))):
        expected = (array.jacobian(x) * H).subs(dict(zip(x, at, strict=True)))
        found = evaluate(statement, {"A": [[0] * 3] * 3, "x": at}, f"diff({name}[a], p[b])")
        assert [float(entry) for row in found for entry in row] == pytest.approx(list(map(float, expected)))
