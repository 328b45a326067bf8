"""What came of a list of steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from verify.claims.claim import Definition, Step, definitions_of
from verify.kernel.theorems import Theorem
from verify.language.tree import TRUE, Expr
from verify.results import PRIVATE

#: The note of the closing steps, which reach the statement's own conclusions.
CONCLUSION = "The conclusion."


@dataclass(frozen=True)
class CheckedStep:
    #: The formula that the step establishes.
    text: str
    #: The kind of step, such as "arithmetic", "fact" or "lemma".
    rule: str
    #: The id of the fact or lemma.
    use: str
    note: str
    #: Whether the kernel made its theorem. It never does for prose.
    checked: bool
    #: The obligation that stayed open.
    open: str
    latex: str = field(metadata=PRIVATE)
    #: The tree of `show`, if the step has one.
    formula: Expr | None = field(default=None, metadata=PRIVATE)
    #: What it establishes, as the kernel reads it.
    goal: Expr = field(default=TRUE, metadata=PRIVATE)
    #: How many questions the solver answered for it.
    questions: int = field(default=0, metadata=PRIVATE)
    #: The step as it was written.
    source: Step = field(default=Step(), metadata=PRIVATE)
    #: The abbreviations in `text`, if the step was found and they are its own.
    let: Mapping[str, str] = field(default_factory=dict)
    #: For an open step, a case at which it is false or has no value, and the values there of what it names.
    false_at: Mapping[str, Any] | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    #: The identities that the search for squares found for it, in the claim's names.
    squares: tuple[Expr, ...] = field(default=(), metadata=PRIVATE)

    @property
    def abbreviations(self) -> list[Definition]:
        return definitions_of(self.let)

    @property
    def is_conclusion(self) -> bool:
        """The checker adds one such step for each conclusion."""
        return self.source == Step(self.text, note=CONCLUSION)


@dataclass(frozen=True)
class Proof:
    #: The last steps are the conclusions themselves.
    steps: tuple[CheckedStep, ...]
    #: The ids of the textbook facts and of the lemmas under it, at any depth.
    facts: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()
    #: The lemmas under it whose own proofs are missing, open or partly prose.
    unproved: tuple[str, ...] = ()
    #: Whether `theorem` is the statement, by `kernel.proofs.establishes`.
    complete: bool = False
    #: The abbreviations that all the steps share.
    let: Mapping[str, str] = field(default_factory=dict, metadata=PRIVATE)
    #: Each of `lemmas` with its proof.
    cited: tuple[tuple[str, "Proof"], ...] = field(default=(), metadata=PRIVATE, compare=False, repr=False)
    #: The units of effort that the check of a claim's own steps took.
    work: float = field(default=0, metadata=PRIVATE, compare=False)
    #: What the steps reached. An open step is among its hypotheses.
    theorem: Theorem | None = field(default=None, metadata=PRIVATE, compare=False, repr=False)
    step_theorems: tuple[Theorem, ...] = field(default=(), metadata=PRIVATE, compare=False, repr=False)

    @property
    def abbreviations(self) -> list[Definition]:
        return definitions_of(self.let)

    @property
    def follows(self) -> bool:
        """Whether every step was accepted, taking the lemmas on trust."""
        return all(step.checked for step in self.steps)

    def __getstate__(self) -> dict[str, Any]:
        """A theorem stays in the process whose kernel made it."""
        return {**self.__dict__, "theorem": None, "step_theorems": (), "cited": ()}
