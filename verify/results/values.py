"""A number, a vector, a matrix or a formula, as text and as LaTeX."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from verify.errors import flag, for_caller


class Formula(NamedTuple):
    """A value of a summary row that is mathematics. Neither form may hold a user's raw text."""

    text: str
    latex: str


@dataclass(frozen=True)
class Typeset:
    """A formula whose LaTeX is made only when a notebook shows it. Where that is empty, it stays text."""

    text: str
    latex: Callable[[], str]


def as_text(value: Any) -> str:
    if isinstance(value, Formula | Typeset):
        return value.text
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_text, value)) + "]"
    if isinstance(value, float):
        return f"{value:.10g}"
    return "none" if value is None else str(value)


def as_latex(value: Any) -> str:
    """A number, vector or matrix as LaTeX mathematics."""
    if isinstance(value, Formula):
        return value.latex
    if isinstance(value, Typeset):
        return value.latex()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        if value and isinstance(value[0], list | tuple) and len({len(row) for row in value}) == 1:
            rows = r" \\ ".join(" & ".join(map(as_latex, row)) for row in value)
            return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
        return r"\left(" + ", ".join(map(as_latex, value)) + r"\right)"
    if isinstance(value, Fraction) and value.denominator > 1:
        return rf"{'-' * (value < 0)}\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"
    mantissa, _, exponent = as_text(value).partition("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa


def aligned(equations: Sequence[tuple[Formula, Formula]], comments: Sequence[str]) -> str:
    """An align* environment of amsmath. Each comment is one line."""
    body = " \\\\\n".join(f"{left.latex} &= {right.latex}" for left, right in equations)
    head = "".join(f"% {line}\n" for line in comments)
    return f"{head}{{\\allowdisplaybreaks\n\\begin{{align*}}\n{body}\n\\end{{align*}}}}"


def is_mathematics(value: Any) -> bool:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple) and not isinstance(value, Formula):
        return all(map(is_mathematics, value))
    return isinstance(value, Formula | Typeset | Fraction | int | float) and not isinstance(value, bool)


def left_out(size: str) -> Formula:
    """What stands for a formula that is too long to show."""
    advice = for_caller(f"{flag('full')} writes them out", "the result's fields hold them")
    return Formula(f"({size}; {advice})", rf"\text{{({size})}}")
