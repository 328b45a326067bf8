"""No built-in claim is true of nothing: each comes with a case that meets its hypotheses."""

import pytest

from verify.claims.catalogue import builtin_claim, paths
from verify.claims.files import from_table
from verify.claims.statement import LONG_RUN, statements
from verify.methods.search import search
from verify.methods.search.searching import stored_example

STATED = [name for name in paths() if not builtin_claim(name).experiment]


@pytest.fixture(scope="module")
def found(catalogue):
    """The cases that the catalogue's own searches met, by claim and setting."""
    parts = [part for outcome in catalogue for part in outcome.by_class if part.evidence.sampling]
    return {(part.id, part.statement.setting): part.evidence.sampling.example for part in parts}


@pytest.mark.parametrize("name", STATED)
def test_a_case_meets_the_hypotheses(name, found):
    for statement in statements(builtin_claim(name)):
        case = stored_example(statement)
        if not statement.claim.example and statement.kind != LONG_RUN:
            case = found.get((name, statement.setting)) or search(statement, samples=0, effort=0.02).example
        assert case is not None and case.admissible


@pytest.mark.parametrize(("a", "counts"), [("3/7", True), ("1/2", False)])
def test_a_stored_example_is_judged_anew(a, counts):
    table = {"variables": ["a"], "assume": "49 * a^3 + 7 * a^2 == 12 * a != 0", "claim": "a > 0", "example": {"a": a}}
    (statement,) = statements(from_table(table))
    assert (search(statement, samples=0).example is not None) == counts


def test_a_definition_may_still_be_called_example():
    (statement,) = statements(from_table({"claim": "example > 0", "define": {"example": "2"}}))
    assert search(statement, samples=0).example.status == "satisfies"
