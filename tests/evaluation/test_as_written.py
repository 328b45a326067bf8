"""A sample confirms the formula that was written, on any density that a witness can give."""

from fractions import Fraction as F

import pytest

from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.evaluation.judging import evaluate, judge

CASE = {"A": [[0, 0], [0, 0]], "x": ["2/3", "1/3"]}
EITHER = "everywhere(x[1] > 1/3) or everywhere(x[2] > 1/3)"


def statement(claim, game="one-population", **table):
    return statements(from_table({"claim": claim, "game": game, **table}))[0]


@pytest.mark.parametrize(
    ("claim", "table", "more", "status"),
    [
        (EITHER, {}, {}, "unclear"),
        (EITHER, {}, {"points": [[0, 1]]}, "violates"),
        ("everywhere(x[1] >= 0) or everywhere(x[2] > 1/3)", {}, {}, "satisfies"),
        ("any(everywhere(x[j] >= 1/2) for j in rows)", {}, {}, "unclear"),
        ("everywhere(x[1] > 1/3)", {}, {}, "satisfies"),
        ("everywhere(x[1] > 1/3)", {"assume": "x[1] > 1/2"}, {}, "unclear"),
        ("x[1] > 1/2 implies everywhere(x[1] > 1/3)", {}, {}, "unclear"),
        ("everywhere(eps < x[1])", {"small_step": True}, {"eps0": "1/10"}, "unclear"),
        ("always(t < 500)", {}, {"t": 3}, "satisfies"),
        ("always(t < 500)", {"assume": "t < 10"}, {"t": 3}, "unclear"),
        ("always(t < 50) or always(t > 1)", {}, {"t": 3}, "violates"),
    ],
)
def test_one_point_or_round_stands_for_all_only_at_the_top(claim, table, more, status):
    assert judge(statement(claim, **table), CASE | more).status == status


@pytest.mark.parametrize(
    ("claim", "status"),
    [("bounded", "violates"), ("mass >= 0.89", "satisfies"), ("mass == 1", "unclear"), ("radius <= 5", "undefined")],
)
def test_a_gaussian_may_lie_anywhere(claim, status):
    case = {"A": CASE["A"], "density": [{"centre": [0, 0], "half_width": "1/100"}], "eps": 1, "delta": "1/4"}
    assert judge(statement(claim), case).status == "satisfies"
    assert judge(statement(claim), case | {"gaussian": "1/10"}).status == status


@pytest.mark.parametrize(
    ("start", "projection"),
    [([2, 0, 0], [1, 0, 0]), (["1/2", 0, -1], [F(3, 4), F(1, 4), 0]), ([0, 0, "-1/4"], [F(5, 12), F(5, 12), F(1, 6)])],
)
def test_the_euclidean_choice_is_the_projection_on_the_boundary_too(start, projection):
    found = evaluate(statement("p[a] <= 9", rule="euclidean"), {"start": start}, "x[j] + 0 * p[j]")
    for value, expected in zip(found, projection, strict=True):
        assert value == expected if expected in (0, 1) else value.lower <= expected <= value.upper


def test_a_box_across_the_edge_of_the_boundary_decides_nothing():
    about = statement("E(x_min > 0) == 1", rule="euclidean")
    case = {"A": CASE["A"], "eps": 1}
    for centre, status in (("1/2", "satisfies"), ("1", "unclear"), ("1.0005", "unclear"), ("3/2", "violates")):
        assert judge(about, case | {"density": [{"centre": [centre, 0], "half_width": "1/1000"}]}).status == status
