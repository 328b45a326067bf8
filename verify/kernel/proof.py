"""What the kernel says of a list of steps."""

from dataclasses import dataclass, field

from verify.claims.claim import Step
from verify.results import PRIVATE

#: The note of the closing steps, which reach the statement's own conclusions.
CONCLUSION = "The conclusion."


@dataclass(frozen=True)
class CheckedStep:
    #: The formula that the step establishes.
    text: str
    #: "arithmetic", "identity", "termwise", "induction", "fact", "lemma" or "prose".
    rule: str
    #: The id of the fact or lemma.
    use: str
    note: str
    #: Whether the kernel accepted it. It never accepts prose.
    checked: bool
    #: The obligation that stayed open.
    open: str
    latex: str = field(metadata=PRIVATE)
    #: Each question put to the solver, as SMT-LIB; all are unsatisfiable.
    queries: tuple[str, ...] = field(default=(), metadata=PRIVATE)
    #: The step as it was written.
    source: Step = field(default=Step(), metadata=PRIVATE)


@dataclass(frozen=True)
class Proof:
    #: The last step is the conclusion itself.
    steps: tuple[CheckedStep, ...]
    #: The ids of the textbook facts and of the lemmas under it, at any depth.
    facts: tuple[str, ...]
    lemmas: tuple[str, ...]
    #: The lemmas under it whose own proofs are missing, open or partly prose.
    unproved: tuple[str, ...]

    @property
    def follows(self) -> bool:
        """Whether every step was accepted, taking the lemmas on trust."""
        return all(step.checked for step in self.steps)

    @property
    def complete(self) -> bool:
        """The one ground for the verdict `proved`."""
        return self.follows and not self.unproved
