"""The lines of an outcome's summary that hold mathematics. Each is text, which a notebook typesets."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import partial
from typing import Any

from verify.claims.statement import CONTEXT, Statement
from verify.errors import InputError
from verify.evidence.proof import CheckedStep, Proof
from verify.evidence.records import HypothesisStatus
from verify.evidence.scope import classes_text
from verify.evidence.value_text import value_text
from verify.exposition.instances import instance
from verify.language.printing import to_text
from verify.results import Line, Typeset, as_latex
from verify.verdicts.readings import Labelled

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


def range_lines(statement: Statement, ranges: Mapping[str, tuple[str, ...]]) -> list[Line]:
    """One line for those that every class assumes, and one for each set of classes that adds some."""
    lines: list[Line] = []
    for classes in sorted(dict.fromkeys(ranges.values()), key=bool):
        line: Line = []
        for text in (text for text, own in ranges.items() if own == classes):
            line += [", ", formula(statement, text)]
        lines.append([*line[1:], f"  ({classes_text(classes)})"] if classes else line[1:])
    return lines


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
        if status.classes:
            line.append(f"  ({classes_text(status.classes)})")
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


def quantity_lines(statement: Statement, quantities: Iterable[Labelled[tuple[str, Any]]]) -> list[Line]:
    lines: list[Line] = []
    for (name, value), classes in quantities:
        (line,) = value_lines(statement, {name: value})
        lines.append([*line, f"  ({classes_text(classes)})"] if classes else line)
    return lines


def step_lines(statement: Statement, proof: Proof | None) -> list[Line]:
    """The conclusions stand above the proof, so they come again only where they were not reached."""
    if proof is None:
        return []
    lines: list[Line] = []
    for number, step in enumerate(proof.steps, 1):
        if step.is_conclusion and step.checked:
            continue
        grounds = "the conclusion" if step.is_conclusion else f"{step.rule} {step.use}".strip()
        formulas, where = _established(statement, step, proof)
        lines.append([f"{number}. {formulas[0]}  [{grounds}]"])
        lines += [[f"   {text}"] for text in formulas[1:]]
        lines += [[f"   where {head} = {body}"] for head, body in where.items()]
        if not step.checked:
            lines.append([f"   OPEN: {step.open}"])
    if proof.follows:
        lines.append([f"The conclusion follows from {'these' if lines else 'the hypotheses and the definitions'}."])
    shared: list[Line] = [[f"write {head} = {body}"] for head, body in proof.let.items()]
    return [*shared, *lines] if proof.steps else []


def _established(statement: Statement, step: CheckedStep, proof: Proof) -> tuple[list[str], Mapping[str, str]]:
    """The formulas, and the abbreviations that only they use."""
    if step.formula or not step.use:
        return [step.text], step.let
    said = instance(step.source, statement, [*proof.abbreviations, *step.abbreviations])
    where = {to_text(head): to_text(body) for head, body in said.definitions}
    return list(map(to_text, said.conclusions)), {**step.let, **where}
