"""The lines of an outcome's summary that hold mathematics. Each is text, which a notebook typesets."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import partial
from typing import Any

from verify.claims.statement import CONTEXT, Statement
from verify.errors import InputError
from verify.evidence.proof import CONCLUSION, CheckedStep
from verify.evidence.records import HypothesisStatus
from verify.evidence.value_text import value_text
from verify.results import Formula, Line, Typeset, as_latex

_MARKS = {True: "holds    ", False: "FAILS    ", None: "unknown  "}


def formula(statement: Statement, text: str) -> Typeset:
    def latex() -> str:
        try:
            return statement.latex(text)
        except InputError:  # some hypotheses and labels are in words
            return ""

    return Typeset(text, latex)


def formula_lines(statement: Statement, texts: Iterable[str]) -> list[Line]:
    return [[formula(statement, text)] for text in texts]


def formula_list(statement: Statement, texts: Iterable[str]) -> list[Line]:
    """On one line, or on none."""
    line: Line = []
    for text in texts:
        line += [", ", formula(statement, text)]
    return [line[1:]] if line else []


def definition_lines(statement: Statement) -> list[Line]:
    definitions = statement.claim.define.items()
    return [[formula(statement, head), " = ", formula(statement, body)] for head, body in definitions]


def hypothesis_lines(statement: Statement, statuses: Iterable[HypothesisStatus], marked: bool) -> list[Line]:
    lines = []
    for status in statuses:
        line: Line = [_MARKS[status.holds]] if marked else []
        line.append(formula(statement, status.text))
        if status.origin == CONTEXT:
            line.append("  (from context)")
        if status.note:
            line.append(f"  ({status.note})")
        lines.append(line)
    return lines


def _is_short(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return len(value) <= 10 and all(map(_is_short, value))
    return type(value) in (int, Fraction) and abs(value.numerator) * value.denominator < 10**24


def value_lines(statement: Statement, values: Mapping[str, Any] | None) -> list[Line]:
    lines: list[Line] = []
    for name, value in (values or {}).items():
        text = value_text(value)
        shown = Typeset(text, partial(as_latex, value)) if _is_short(value) else text
        lines.append([formula(statement, name), " = ", shown])
    return lines


def step_lines(steps: Iterable[CheckedStep]) -> list[Line]:
    lines: list[Line] = []
    for number, step in enumerate(steps, 1):
        grounds = f"{step.rule} {step.use}".strip()
        if step.note == CONCLUSION:
            grounds = f"conclusion, by {grounds}"
        lines.append([f"{number}. ", _shown_by(step), f"  [{grounds}]"])
        lines += [[f"   where {head} = {body}"] for head, body in step.let.items()]
        if not step.checked:
            lines.append([f"   OPEN: {step.open}"])
    return lines


def _shown_by(step: CheckedStep) -> Formula | str:
    if step.latex:
        return Formula(step.text, step.latex)
    if not step.use:
        return step.text
    # A lemma used whole has the lemma's own text, which would bury the outline.
    where = ", ".join(f"{name} = {meaning}" for name, meaning in step.source.where.items())
    return f"its conclusions for {where}" if where else "its conclusions"
