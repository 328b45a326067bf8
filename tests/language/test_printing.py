"""Trees as text and as LaTeX."""

import pytest

from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import to_latex, to_text


@pytest.mark.parametrize(
    "text, printed",
    [
        ("2 * (1/2)", r"2 \cdot \frac{1}{2}"),
        ("a - -b * c + -(-d)", r"a - (-b\, c) + (-(-d))"),
        ("a - (b - c)", "a - (b - c)"),
        ("(a^b)^c", "(a^{b})^{c}"),
        ("0 < a <= 1 and b > 0", r"0 < a \le 1 \ \text{and}\  b > 0"),
        ("not (0 < a < 1)", r"\text{not}\ (0 < a < 1)"),
        ("sum(a[j] for j in rows) * b", r"\left(\sum_{j} a_{j}\right)\, b"),
        ("limit(a + b) * c", r"\left(\lim_{t \to \infty} (a + b)\right)\, c"),
        ("diff(u[j], p[k]) * b", r"\frac{\partial u_{j}}{\partial p_{k}}\, b"),
        ("a[j,k] == (j == k)", "a_{jk} = [j = k]"),
        ("x_inf[j]^2", r"x_{\mathrm{inf},j}^{2}"),
    ],
)
def test_a_formula_is_printed_without_ambiguity(text, printed):
    assert to_latex(parse(text), {}) == printed


def test_fresh_indices_print_the_same_at_any_time():
    j = tree.Index("j")
    prints = {to_text(tree.name("A", j, tree.fresh(j), tree.fresh(j))) for _ in range(2)}
    assert prints == {"A[j,j1,j2]"}
