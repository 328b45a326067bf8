"""The landmarks of a search, from which a proof that was found is written as steps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from verify.claims.statement import Statement
from verify.kernel import theorems
from verify.kernel.theorems import Theorem
from verify.language.tree import Expr
from verify.methods.tactics.matching import Match

#: The kinds of step, from the weakest means to the strongest.
MEANS = ALGEBRA, TAYLOR, SQUARES, ANALYSIS = "algebra", "taylor", "squares", "analysis"


class Cited(NamedTuple):
    source: Statement
    match: Match
    #: The instance, which the search assumes until it has a proof.
    assumption: Expr


@dataclass(frozen=True, eq=False)
class Link:
    by: str = ALGEBRA
    #: If not, it only says which kind the step above it needs.
    is_step: bool = True
    #: Whether it is a step only if arithmetic alone does not give it.
    is_side_condition: bool = False
    cites: Cited | None = None
    #: The theorem as a reader should see it, and some that make it easier to follow. They are made only on demand.
    restated: Callable[[], Theorem] | None = None
    asides: Callable[[], Iterable[Theorem]] = tuple
    note: str = ""


class Links(dict[Theorem, Link]):
    def mark(self, theorem: Theorem, link: Link | None = None) -> Theorem:
        """A copy of the theorem, so that its other uses are no landmarks."""
        marked = theorems.conjunction(theorem.signature, theorem.conclusion, (theorem,))
        self[marked] = link or Link()
        return marked
