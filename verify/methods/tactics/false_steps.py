"""Values at which a step is false: the search takes the step as a claim, and the judge confirms what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from verify.algebra.effort import SECOND, allowance, scale
from verify.claims.statement import Sentence, Statement
from verify.evaluation.judging import UNDEFINED
from verify.evidence.value_text import equations
from verify.language.tree import COMPARISONS

#: The effort and the work of a glance, which comes before the automatic prover, and of the look that comes after it.
GLANCE, LOOK = (0.02, 0.2 * SECOND), (0.5, 0.8 * SECOND)
#: A longer formula is not shown with its value.
MAX_SHOWN = 50


class Falsehood(NamedTuple):
    #: A case that meets the claim's hypotheses, and the values there of what the step names.
    witness: Mapping[str, Any]
    values: Mapping[str, Any]
    has_value: bool

    def text(self, subject: str) -> str:
        fault = "is false" if self.has_value else "has no value"
        at = f" at {', '.join(equations(self.witness))}" if self.witness else ""
        there = f", where {', '.join(equations(self.values))}" if self.values else ""
        return f"{subject} {fault}{at}{there}"


def falsehood(
    statement: Statement, step: Sentence, granted: Sequence[Sentence], terms: tuple[float, float]
) -> Falsehood | None:
    """`granted` are the limits on a small step that the proof has taken so far."""
    from verify.methods.sampling import sample  # a proof with no open step does without the search
    from verify.methods.search.campaign import Campaign

    effort, work = terms
    claim = replace(statement.claim, small_step=False, witness={}, example=(), steps=())
    asked = replace(statement, claim=claim, hypotheses=(*statement.hypotheses, *granted), conclusions=(step,))
    with allowance(work * scale()):
        found = sample(asked, 0, 0, effort, Campaign(), None)
    case = found.counterexample or found.undefined
    return Falsehood(case.witness, _shown(step, case.values), case.status != UNDEFINED) if case else None


def _shown(step: Sentence, values: Mapping[str, Any]) -> dict[str, Any]:
    """The names that the step has, and its sides. The judge writes those with their definitions unfolded."""
    written = step.written
    names = {part.name for part in written.walk() if part.op == "name"}
    sides = {text: value for text, value in values.items() if not text.isidentifier()}
    shown = {name: value for name, value in values.items() if name in names and value is not None}
    if written.op in COMPARISONS:
        labelled = [
            (label, side) for label, side in zip(("left", "right"), written.args, strict=True) if side.op != "num"
        ]
        if len(labelled) == len(sides):  # a side that is a name has its value already
            pairs = zip(labelled, sides.values(), strict=True)
            return shown | {f"the {label} side": value for (label, side), value in pairs if side.args or side.indices}
    return shown | {text: value for text, value in sides.items() if len(text) <= MAX_SHOWN}
