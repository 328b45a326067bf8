"""The form to which both sides of an identity come, when their definitions are written out."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from verify.claims.statement import Statement
from verify.errors import InputError
from verify.evidence.proof import CheckedStep
from verify.kernel.monomials import TooLarge
from verify.kernel.normal import blocks
from verify.kernel.signature import Refused, signature_of
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import Expr
from verify.methods.tactics.display import as_written
from verify.methods.tactics.squares.budget import Spent, SquaresBudget
from verify.methods.tactics.squares.forms import Forms

#: Of a longer form, only the first terms are shown.
MAX_TERMS, FIRST_TERMS = 12, 4


@lru_cache(maxsize=16)
def _with_abbreviations(statement: Statement, let: tuple[tuple[str, str], ...]) -> Statement:
    return statement.with_definitions(dict(let), internal=True)


def _equation(goal: Expr) -> Expr | None:
    """The first that the goal asserts."""
    if goal.op == "implies" or goal.is_bind("all") or goal.op == "and":
        return _equation(goal.args[-1 if goal.op == "implies" else 0])
    return goal if goal.op == "==" else None


class CommonForm(NamedTuple):
    #: All of it, or its first terms.
    form: Expr
    terms: int
    #: For each index over the actions of two players, whether it is taken to be among the rows or the columns.
    sets: dict[str, str]


def common_form(statement: Statement, step: CheckedStep, let: dict[str, str]) -> CommonForm | None:
    """None if one side is in that form already."""
    with suppress(InputError, TooLarge, Spent, Refused):
        whole = _with_abbreviations(statement, tuple(let.items()))
        equation = _equation(step.goal)
        if equation is None:
            return None
        forms = Forms(signature_of(statement.setting), SquaresBudget())
        placed = ((forms.of(tree.rename(equation.args[0], block)), block) for block in blocks(equation.free))
        terms, block = max(placed, key=lambda pair: len(pair[0]))
        shown = terms if len(terms) <= MAX_TERMS else dict(list(terms.items())[:FIRST_TERMS])
        form = whole.folded(as_written(forms.expression(shown, equation.free)))
        if to_text(form) not in {to_text(whole.folded(as_written(side))) for side in equation.args}:
            return CommonForm(form, len(terms), {old.name: new.domain for old, new in block.items() if old != new})
    return None
