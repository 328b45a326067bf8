"""A witness gives a whole sequence, and the judge takes nothing for ever that it has not shown for ever."""

import math
from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verify.algebra.rationals import to_fmpq
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.errors import InputError
from verify.evaluation.judging import evaluate, judge
from verify.evaluation.ranges import Range, Ranges, as_range

COUNTER = "always(next(f) == f + 1)"


def statement(claim, *assume, sequences=("f",), **table):
    return statements(from_table({"claim": claim, "assume": list(assume), "sequences": list(sequences), **table}))[0]


@pytest.mark.parametrize(
    ("law", "case", "value"),
    [
        (COUNTER, {"f": [3], "t": 500}, 503),
        ("always(next(f) - f == t)", {"f": 0, "t": 10}, 45),
        ("always(next(next(f)) == next(f) + f)", {"f": [0, 1], "t": 30}, 832040),
        ("always(f == (-2)^t)", {"t": 5}, -32),
        ("always(next(f) <= f / 2)", {"f": [64, 8], "t": 3}, 2),
        ("always(f >= 0)", {"f": [9, 1, 2, 3], "period": 3, "t": 3002}, 2),
    ],
)
def test_later_values(law, case, value):
    about = statement("f >= 0", law)
    assert evaluate(about, case, "f") == value
    assert judge(about, case).status == ("satisfies" if value >= 0 else "violates")


@pytest.mark.parametrize(
    ("assume", "first", "status"),
    [
        ([COUNTER, "always(f >= 0)"], [0], "violates"),
        ([COUNTER, "always(f <= 1)"], [0], "outside"),
        ([COUNTER, "always(f <= 5000)"], [0], "unclear"),
        ([COUNTER, "always(next(f) == f + 2)"], [0], "outside"),
        ([COUNTER], [0, 5], "outside"),
        (["always(next(f) == f / 2 + 1)", "always(f <= 2)"], [0], "violates"),
        (["always(next(f) == 1 / (1 + f))"], [1], "violates"),
        # These have no value in round 501 and in round 700.
        (["always(next(f) == f + 1 + 0 / (f - 500))"], [0], "unclear"),
        (["always(next(f) == f + 1 / (t - 700))"], [0], "unclear"),
        (["always(next(f) > f)"], [0, 1, 2, 3, 4, 5], "outside"),
        (["converges(f)", COUNTER], [0], "unclear"),
        (["converges(f)"], [5, 1], "violates"),
    ],
)
def test_a_hypothesis_must_hold_in_every_round(assume, first, status):
    assert judge(statement("f < 0", *assume), {"f": first, "t": 1}).status == status


def test_sequences_that_define_each_other_have_one_law_between_them():
    about = statement("f < 0", "always(f == g + 1)", "always(g == f + 1)", sequences=["f", "g"])
    assert judge(about, {"g": [0]}).status == "outside"


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("converges(f)", "violates"),
        ("infinitely_often(f == 1)", "satisfies"),
        ("infinitely_often(f == 7)", "violates"),
        ("always(f < 7) or always(f > 0)", "violates"),
    ],
)
def test_a_periodic_sequence_is_known_for_ever(claim, status):
    assert judge(statement(claim), {"f": [7, 0, 1], "period": 2}).status == status


def test_a_recurrence_that_squares_does_not_fill_the_memory():
    assert judge(statement("f >= 2", "always(next(f) == f^2)"), {"f": [3], "t": 200}).status == "satisfies"


@pytest.mark.parametrize(
    ("law", "case", "message"),
    [
        ("always(next(next(f)) == f)", {"f": [1]}, "first 2 values"),
        ("always(f >= 0)", {"f": [1, 2], "period": 3}, "whole period"),
        (COUNTER, {"f": []}, "first rounds"),
    ],
)
def test_a_malformed_sequence_is_refused(law, case, message):
    with pytest.raises(InputError, match=message):
        judge(statement("f > 0", law), case)


@st.composite
def members(draw):
    """A range, and a number in it."""
    low, member, high = sorted(draw(st.fractions(-3, 3, max_denominator=2)) for _ in range(3))
    ends = draw(st.sampled_from([low, -math.inf])), draw(st.sampled_from([high, math.inf]))
    return Range(*ends, nonzero=bool(member) and draw(st.booleans())), to_fmpq(member)


NUMBERS = Ranges()
OPERATIONS = [
    lambda a, b: a - b,
    lambda a, b: a * b + a,
    lambda a, b: a * NUMBERS.reciprocal(b),
    lambda a, b: NUMBERS.whole_power(a, 3) + NUMBERS.whole_power(b, 2),
    lambda a, b: NUMBERS.lesser(NUMBERS.abs(a), b),
    lambda a, b: NUMBERS.exp(a) * NUMBERS.log(b),
    lambda a, b: NUMBERS.root(a, 2) + b,
    NUMBERS.any_power,
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(members(), members())
def test_a_range_holds_the_value_at_each_of_its_members(a, b):
    for operation in OPERATIONS:
        if outer := as_range(operation(a[0], b[0])):
            inner = as_range(operation(a[1], b[1]))
            assert outer.low <= inner.high and inner.low <= outer.high
            assert not (outer.nonzero and inner.low == inner.high == F(0))
