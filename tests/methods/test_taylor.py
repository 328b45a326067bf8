"""Inequalities in one variable: true ones are decided, and those that fail by a hair stay open."""

import pytest

from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.kernel.proofs import replay
from verify.methods.tactics.checking import check_proof

#: A true claim, its hypotheses, and a change that makes it false.
CASES = [
    ("exp(a) <= 1 + a + a^2", ["a <= 179/100"], ("179/100", "180/100")),
    ("log(1 + a) >= 3*a*(2 + a)/(6 + 6*a + a^2)", ["a >= 0"], ("a >= 0", "a >= -1/1000")),
    ("exp(-a) <= 1 - a + a^2/2 - a^3/6 + a^4/24", ["a >= 0"], ("<=", "<")),
    ("-a*log(a) - (1 - a)*log(1 - a) >= 4*log(2)*a*(1 - a)", ["0 < a < 1"], ("4*", "4.000001*")),
    ("log(a) < a - 1", ["a > 0", "a != 1"], ("a != 1", "a != 2")),
    ("log(a) + log(b) <= 2*log((a + b)/2)", ["a > 0", "b > 0"], ("/2", "/2.0001")),
    ("exp(a) > 10^400", ["a >= 922"], ("922", "921")),
    ("log(2) > 0.693147180559945", [], ("945", "946")),
]


def checked(claim, assume):
    table = {"variables": ["a", "b"], "assume": assume, "claim": claim, "step": [{"by": "taylor", "show": claim}]}
    (statement,) = statements(from_table(table))
    return check_proof(statement, statement.claim.steps)


@pytest.mark.parametrize(("claim", "assume", "change"), CASES)
def test_the_line_between_true_and_false_is_found(claim, assume, change):
    assert checked(claim, assume).complete
    assert not checked(claim.replace(*change), [text.replace(*change) for text in assume]).complete


def test_a_bound_of_high_order_rests_on_halving_and_replays():
    theorem = checked("exp(a) >= 1 + a + a^2/2 + a^3/6 + a^4/24 + a^5/120", []).theorem
    assert "induction" in {step.rule.__name__ for step, _ in replay(theorem)}
