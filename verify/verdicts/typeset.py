"""An outcome's formulas, values and proof, typeset for a notebook."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from verify.claims.statement import CONTEXT, Statement
from verify.claims.typeset import formula, statement_rows
from verify.errors import InputError
from verify.results import Formula, Lines, as_latex
from verify.verdicts.outcome import Outcome, number_text

_MARKS = {True: "holds: ", False: "FAILS: ", None: "unknown: "}


def _written(statement: Statement, text: str) -> Formula | str:
    """Some hypotheses and labels are in words."""
    try:
        return formula(statement, text)
    except InputError:
        return text


def _is_short(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return len(value) <= 10 and all(map(_is_short, value))
    return type(value) in (int, Fraction) and abs(value.numerator) * value.denominator < 10**24


def _equations(statement: Statement, values: Mapping[str, Any]) -> Lines:
    return [
        [
            _written(statement, name),
            " = ",
            Formula("", r"\displaystyle " + as_latex(value)) if _is_short(value) else number_text(value),
        ]
        for name, value in values.items()
    ]


def outcome_rows(outcome: Outcome) -> dict[str, Lines]:
    """By the labels of its summary."""
    statement = outcome.statement
    narrowed = statement.game or statement.fixed or any(h.holds is False for h in outcome.hypotheses)
    values = {
        "quantities": outcome.quantities,
        "witness": outcome.witness,
        "no value at": outcome.undefined_at,
        "values there": outcome.values,
    }
    return {
        **statement_rows(statement),
        **{label: _equations(statement, found or {}) for label, found in values.items()},
        "assume": [
            [
                _MARKS[h.holds] * bool(narrowed),
                _written(statement, h.text),
                " (from context)" * (h.origin == CONTEXT) + f" ({h.note})" * bool(h.note),
            ]
            for h in outcome.hypotheses
        ],
        "breaks": [[_written(statement, outcome.broken or "")]],
        "proof": [
            [
                f"{number}. ",
                Formula(step.text, step.latex) if step.latex else "" if step.use else step.text,
                f" [{f'{step.rule} {step.use}'.strip()}]" + ("" if step.checked else f" OPEN: {step.open}"),
            ]
            for number, step in enumerate(outcome.steps, 1)
        ],
    }
