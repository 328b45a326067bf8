"""What every command returns: a frozen record that shows itself as JSON, as text and in a notebook."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from html import escape
from typing import Any, NamedTuple, TypeVar

#: Field metadata: `field(metadata=PRIVATE)` stays out of the JSON.
PRIVATE = {"json": False}

Item = TypeVar("Item")


class Formula(NamedTuple):
    """A value of a summary row that is mathematics. Neither form may hold a user's raw text."""

    text: str
    latex: str


@dataclasses.dataclass(frozen=True)
class Typeset:
    """A formula whose LaTeX is made only when a notebook shows it. Where that is empty, it stays text."""

    text: str
    latex: Callable[[], str]


Line = list[str | Formula | Typeset]


@dataclasses.dataclass(frozen=True)
class Lines:
    """A value of a summary row that mixes text and mathematics."""

    lines: Sequence[Line]


class Summary(NamedTuple):
    """A result for people. A value is text, a number, a vector or matrix of numbers, a Formula, or Lines."""

    title: str
    rows: Sequence[tuple[str, Any]]
    notes: tuple[str, ...] = ()

    def text(self) -> str:
        width = max((len(label) for label, _ in self.rows), default=0)
        indent = "\n" + " " * (width + 4)
        lines = [f"  {label:<{width}}  " + as_text(value).replace("\n", indent) for label, value in self.rows]
        return "\n".join([self.title, *lines, *self.notes])

    def html(self) -> str:
        """A table for a notebook."""
        cell = 'style="text-align:left;vertical-align:top;white-space:pre-wrap"'
        rows = [f"<tr><th {cell}>{_html(label)}</th><td {cell}>{_html(value)}</td></tr>" for label, value in self.rows]
        notes = "".join(f"<p>{_html(note)}</p>" for note in self.notes)
        return f"<div><p><strong>{_html(self.title)}</strong></p><table>{''.join(rows)}</table>{notes}</div>"


class Result:
    """Base of the frozen dataclasses that commands return."""

    def summary(self) -> Summary:
        raise NotImplementedError

    def summaries(self) -> list[Summary]:
        """All that is shown, in a terminal and in a notebook alike."""
        return [self.summary()]

    @property
    def exit_status(self) -> int:
        return 0

    def to_json(self) -> Any:
        """The fields as plain data: an exact number is a string and a float is a number."""
        return _record(self)

    def __str__(self) -> str:
        return "\n\n".join(summary.text() for summary in self.summaries())

    def _repr_html_(self) -> str:
        return "".join(summary.html() for summary in self.summaries())


@dataclasses.dataclass(frozen=True)
class Results(Result, Sequence[Item]):
    """A result that is a list, in Python and in JSON."""

    items: tuple[Item, ...]

    def __getitem__(self, position: Any) -> Any:
        return self.items[position]

    def __len__(self) -> int:
        return len(self.items)

    def to_json(self) -> Any:
        return plain(self.items)


def plain(value: Any) -> Any:
    """A value as JSON data."""
    if isinstance(value, Result):
        return value.to_json()
    if dataclasses.is_dataclass(value):
        return _record(value)
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, Fraction):  # Python refuses to print a very long int, but not a Decimal
        return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")
    return value if value is None or isinstance(value, bool | int | float) else str(value)


def _record(value: Any) -> dict[str, Any]:
    fields = [field for field in dataclasses.fields(value) if field.metadata.get("json", True)]
    return {field.name: plain(getattr(value, field.name)) for field in fields}


def as_text(value: Any) -> str:
    if isinstance(value, Lines):
        return "\n".join("".join(map(as_text, line)) for line in value.lines)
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


def _is_mathematics(value: Any) -> bool:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple) and not isinstance(value, Formula):
        return all(map(_is_mathematics, value))
    return isinstance(value, Formula | Fraction | int | float) and not isinstance(value, bool)


def _html(value: Any) -> str:
    if isinstance(value, Lines):
        return "".join(f'<div style="margin-bottom:0.3em">{"".join(map(_html, line))}</div>' for line in value.lines)
    if isinstance(value, Typeset) and (latex := value.latex()):
        return rf"\(\displaystyle {escape(latex)}\)"
    if _is_mathematics(value):
        return rf"\({escape(as_latex(value))}\)"
    # Both classes tell MathJax to leave a user's dollar signs and backslashes alone.
    return '<span class="tex2jax_ignore mathjax_ignore">' + escape(as_text(value)).replace("\n", "<br>") + "</span>"
