"""Numbers and prose as mathematics, and line breaks in formulas."""

from fractions import Fraction

import pytest

from verify.algebra.enclosure import Enclosure
from verify.exposition.numbers import equation
from verify.exposition.prose import prose
from verify.language.parser import parse
from verify.language.printing import to_latex
from verify.reporting.line_breaks import clauses
from verify.results.blocks import Hyperlink, Math


def test_breaking_a_formula_loses_nothing():
    whole = to_latex(
        parse("a >= 1 implies abs(a/2 - (b + 2 * c - d * e * f * g + h - i * k + 3 * l + o + q + r)^2 - m) <= -1"), {}
    )
    pieces = [piece.removeprefix("{}") for clause in clauses(whole) for piece in clause]
    assert len(pieces) > 6 and "".join(pieces).replace(r"\Bigl", r"\left").replace(r"\Bigr", r"\right") == whole
    assert all(piece.count(r"\left") == piece.count(r"\right") for piece in pieces)


@pytest.mark.parametrize(
    "value, shown",
    [
        (Fraction(1, 1200), r"v = \frac{1}{1200} \approx 0.0008333"),
        (Fraction(1, 10**400), "v = 10^{-400}"),
        (Fraction(10**40 + 1, 3 * 10**40), r"v \approx 0.3333333333"),
        (Enclosure(Fraction("0.12341"), Fraction("0.12349")), r"v \approx 0.123"),
        (Enclosure(Fraction(1), Fraction(2)), r"v \ \text{is}\ \text{between about } 1 \text{ and } 2"),
    ],
)
def test_a_rounded_number_never_follows_an_equals_sign(value, shown):
    assert equation("v", value) == shown


def test_prose_finds_symbols_and_claims():
    text = "A game has a gain of eps^2 in S1 (4.9), as Appendix A and Lemma 4.9 say of the second-order term."
    parts = prose(text, Hyperlink, {"4.9", "second-order"})
    assert [part for part in parts if not isinstance(part, str)] == [
        Math(r"\varepsilon^{2}"),
        Math("S_{1}"),
        Hyperlink("4.9"),
    ]


# Graphs
