"""Two claims that differ are not printed alike."""

import pytest

from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.exposition.notation import Notation
from verify.exposition.readings import reading
from verify.exposition.statements import sentence_math
from verify.results.blocks import Display


def printed(claim, **keys):
    (statement,) = statements(from_table({"claim": claim, **keys}))
    return sentence_math(statement, statement.conclusions[0]).latex


@pytest.mark.parametrize(
    ("game", "claim", "latex"),
    [
        ("bimatrix", "sum(z[a] for a in rows) == 1", r"\sum_{a \in \text{rows}} z_{a} = 1"),
        ("bimatrix", "sum(z[a] for a in actions) == 1", r"\sum_{a} z_{a} = 1"),
        ("bimatrix", "sum(z[j] for j in actions) == 1", r"\sum_{j \in \text{actions}} z_{j} = 1"),
        ("bimatrix", "all(z[a] > 0 for a in rows)", r"z_{a} > 0\ \text{for all}\ a \in \text{rows}"),
        ("bimatrix", "z[j] > 0", r"z_{j} > 0\quad \text{for all}\ j \in \text{actions}"),
        ("bimatrix", "x[j] > 0", r"x_{j} > 0\quad \text{for all}\ j"),
        ("polymatrix", "sum(1 for a in players) == m", r"\sum_{a \in \text{players}} 1 = m"),
        ("one-population", "sum(x[a] for a in rows) == 1", r"\sum_{a} x_{a} = 1"),
    ],
)
def test_a_set_is_printed_unless_the_letter_tells_it(game, claim, latex):
    assert printed(claim, game=game) == latex


def test_the_notation_says_once_what_the_letters_range_over():
    (statement,) = statements(from_table({"game": "bimatrix", "claim": "sum(x[j] for j in rows) == 1"}))
    notation, blocks = Notation(), [Display(sentence_math(statement, statement.conclusions[0]))]
    assert "where no set is named" in str(notation.of(statement, blocks))
    assert not notation.of(statement, blocks)


@pytest.mark.parametrize(
    ("variables", "first", "second"),
    [
        (["x1"], "x1", "x[1]"),
        (["a1", "a_1"], "a1", "a_1"),
        (["lam", "lambda"], "lam", "lambda"),
        (["lambda"], "lam", "lambda"),
        (["v1", "v[rows]"], "v1", "v[1]"),
        (["d[rows]"], "d1", "d[1]"),
    ],
)
def test_two_names_have_two_symbols(variables, first, second):
    left, right = printed(f"{first} > {second}", game="one-population", variables=variables).split(" > ")
    assert left != right


def test_not_covers_the_words_of_a_quantifier_over_rounds():
    assert printed("not always(a > 0)", sequences=["a"]) == r"\text{not}\ ((a > 0)\ \text{in every round})"


def test_the_column_strategy_is_not_normalised_over_the_rows():
    (statement,) = statements(from_table({"game": "bimatrix", "claim": "y[k] >= 0"}))
    assert reading(statement, "y").latex == r"= \frac{\exp(p_{k})}{\sum_{l} \exp(p_{l})}"
