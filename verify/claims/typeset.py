"""A statement's formulas, typeset for a notebook."""

from verify.claims.statement import CONTEXT, Statement
from verify.results import Formula, Lines


def formula(statement: Statement, text: str) -> Formula:
    return Formula(text, r"\displaystyle " + statement.latex(text))


def statement_rows(statement: Statement) -> dict[str, Lines]:
    """By the labels of a summary."""
    claim = statement.claim
    conclusions: Lines = [[formula(statement, text)] for text in claim.claim]
    return {
        "assume": [
            [formula(statement, h.text), " (from context)" * (h.origin == CONTEXT)] for h in statement.hypotheses
        ],
        "claim": conclusions + ([["for all small enough eps"]] if claim.small_step else []),
        "where": [[formula(statement, head), " = ", formula(statement, body)] for head, body in claim.define.items()],
    }
