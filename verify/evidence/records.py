"""One record for each method, and `Evidence`, which holds those that were made for one statement."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from verify.claims.statement import Sentence
from verify.evaluation.judging import UNDEFINED, VIOLATES, Judgement
from verify.evidence.proof import Proof
from verify.evidence.scope import Reach, Scope, Size
from verify.results import PRIVATE, Result

#: The confirmed samples that `tested` promises.
ENOUGH_SAMPLES = 1000


@dataclass(frozen=True)
class HypothesisStatus:
    sentence: Sentence = field(metadata=PRIVATE, repr=False)
    text: str = field(init=False)
    #: False when the given game or parameters break it, and None when that was not decided. One that only narrows
    #: what is left free holds, if it can be met together with the others.
    holds: bool | None = None
    #: "stated", "context" or "standing".
    origin: str = field(init=False)
    #: Why it fails.
    note: str = ""
    #: In an outcome that covers several classes of games, those that assume it; empty if all do.
    classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", self.sentence.text)
        object.__setattr__(self, "origin", self.sentence.origin)


@dataclass(frozen=True)
class GivenValues:
    """What the user's game and parameters determine."""

    hypotheses: tuple[HypothesisStatus, ...] = ()
    #: By claim-file name, with `eps_max` and `bound`.
    quantities: Mapping[str, Any] = field(default_factory=dict)
    #: The hypotheses that the given game makes true or false, where it was not found which.
    undetermined: tuple[Sentence, ...] = ()
    #: If the claim is about small steps, the hypotheses that speak of the step. One such as c <= eps fails at every
    #: small enough step, and then a limit on the step proves anything.
    on_small_steps: tuple[Sentence, ...] = ()
    #: Whether the game is not of the claim's class. The one hypothesis then says so, in words.
    other_class: bool = False

    @property
    def failed(self) -> list[Sentence]:
        return [hypothesis.sentence for hypothesis in self.hypotheses if hypothesis.holds is False]


@dataclass(frozen=True)
class StoredWitness:
    """The witness in the claim's file, judged anew."""

    #: None if it belongs to another class, game, rule or parameter.
    case: Judgement | None = None
    #: Whether it refutes the claim when the given game and parameters are left free.
    refutes_in_general: bool = False


@dataclass(frozen=True)
class Sampling:
    """The search for a counterexample."""

    reach: Reach = Reach()
    #: All cases drawn, most of them seen in floats only.
    drawn: int = 0
    counterexample: Judgement | None = None
    #: An admissible case in which a conclusion has no value.
    undefined: Judgement | None = None
    #: A case that meets the hypotheses, and the confirmed one whose two sides are closest.
    example: Judgement | None = None
    tightest: Judgement | None = None
    #: Why no case could be confirmed.
    unsupported: str = ""
    #: What the search knows that it left open: a family that it cannot draw, or a trend that it could not settle.
    gaps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Contradiction:
    """A proof that the hypotheses cannot all hold."""

    proof: Proof
    #: The first hypothesis that contradicts those before it; None if the given values break their own ranges.
    blamed: Sentence | None


@dataclass(frozen=True)
class Satisfiability:
    """The hypotheses alone, when no sample met them."""

    #: Whether the solver found values that meet them all.
    solved: bool = False
    contradiction: Contradiction | None = None


@dataclass(frozen=True)
class ProofAttempt:
    """The claim's own steps, or the search for a proof."""

    #: What a complete proof covers.
    scope: Scope
    #: None if the search found none.
    proof: Proof | None
    #: What the solver found instead: that a conclusion fails, at values that it was not asked for.
    unconfirmed: str = ""

    @property
    def complete(self) -> bool:
        return self.proof is not None and self.proof.complete


@dataclass(frozen=True)
class GameBounds:
    """Exact bounds for the given game, on its whole region."""

    holds: bool = False
    #: What it holds by, in words.
    grounds: str = ""
    #: The bounds on det J, if all that the claim needs of the strategies is in them.
    certificates: tuple[dict[str, Any], ...] = ()
    #: A case that the judge found to violate the claim, or at which it has no value.
    judgement: Judgement | None = None
    #: Why neither was reached.
    stopped: str = ""


@dataclass(frozen=True)
class ExactSizes:
    """The statement written out as polynomials, and put to the solver size by size."""

    #: Every size that the statement speaks of; None if they are too many, or have no end.
    asked: tuple[Size, ...] | None = None
    #: The sizes at which the hypotheses can be met and the conclusions follow, and those at which they cannot be met.
    certified: tuple[Size, ...] = ()
    vacuous: tuple[Size, ...] = ()
    #: A case that the judge found to violate the claim, or at which it has no value.
    judgement: Judgement | None = None
    #: Where the solver found that a conclusion fails or has no value, though the judge confirmed no such case.
    unconfirmed: str = ""
    #: Why the next size was not decided.
    stopped: str = ""

    @property
    def complete(self) -> bool:
        return self.asked is not None and set(self.asked) <= {*self.certified, *self.vacuous}


@dataclass(frozen=True)
class Experiment:
    """The claim's formulas, evaluated on each sample of a procedure."""

    procedure: str
    seed: int = 0
    #: Each variable -> whether its value is exact.
    exact: Mapping[str, bool] = field(default_factory=dict)
    #: Whether the values under the broken conclusion are exact, or under all conclusions if none broke.
    decided_exactly: bool = False
    #: Whether the samples are every case of the scope.
    exhaustive: bool = False
    #: All samples, those that met the hypotheses and the conclusions, those on which a formula was not decided, and
    #: those that were followed further.
    drawn: int = 0
    confirmed: int = 0
    unclear: int = 0
    followed: int = 0
    #: The sample that broke a conclusion.
    breach: Judgement | None = None
    #: Whether the stored witness is that sample; None if the file has none.
    witness_breaks: bool | None = None
    #: A call of a command that shows the sample that broke a conclusion, or else the first that met the hypotheses.
    illustration: Callable[[], Result] | None = None


@dataclass(frozen=True)
class Discrepancy:
    """A name that has one value by its definition, and another by mpmath. Both are rounded."""

    name: str
    evaluated: str
    recomputed: str
    witness: Mapping[str, Any]


@dataclass(frozen=True)
class SecondOpinion:
    """The rule's quantities at some cases, recomputed by numerical differentiation. It never strengthens a verdict."""

    #: The names on which mpmath and the evaluator agree, and the number of cases.
    names: tuple[str, ...] = ()
    cases: int = 0
    #: Why nothing was recomputed.
    obstacle: str = ""
    discrepancy: Discrepancy | None = None


@dataclass(frozen=True)
class Evidence:
    """All that is known of one statement. A method that did not run has None."""

    #: The claim's id, and all that was asked of it.
    claim: str
    asked: Scope
    given: GivenValues
    stored_witness: StoredWitness | None = None
    sampling: Sampling | None = None
    satisfiability: Satisfiability | None = None
    written_proof: ProofAttempt | None = None
    automatic_proof: ProofAttempt | None = None
    bounds: GameBounds | None = None
    sizes: ExactSizes | None = None
    experiment: Experiment | None = None
    second_opinion: SecondOpinion | None = None

    def _cases(self) -> list[Judgement]:
        """All that were judged in exact or ball arithmetic."""
        cases = []
        if self.stored_witness:
            cases.append(self.stored_witness.case)
        if self.sampling:
            cases += [self.sampling.counterexample, self.sampling.undefined, self.sampling.example]
        if self.bounds:
            cases.append(self.bounds.judgement)
        if self.sizes:
            cases.append(self.sizes.judgement)
        if self.experiment and self.experiment.decided_exactly:
            cases.append(self.experiment.breach)
        return [case for case in cases if case]

    @property
    def counterexample(self) -> Judgement | None:
        return next((case for case in self._cases() if case.status == VIOLATES), None)

    @property
    def undefined(self) -> Judgement | None:
        """A case that meets the hypotheses, and at which a conclusion has no value."""
        return next((case for case in self._cases() if case.status == UNDEFINED), None)

    @property
    def example(self) -> Judgement | None:
        """A case that meets the hypotheses."""
        return next((case for case in self._cases() if case.admissible), None)

    @property
    def may_lack_small_steps(self) -> bool:
        return bool(self.given.on_small_steps) and not self.example

    @property
    def can_be_met(self) -> bool:
        """Whether some case is known to meet all the hypotheses."""
        if self.example:
            return True
        if self.may_lack_small_steps:
            return False
        solved = self.satisfiability is not None and self.satisfiability.solved
        at_some_size = self.sizes is not None and bool(self.sizes.certified)
        return solved or at_some_size or all(hypothesis.holds for hypothesis in self.given.hypotheses)

    @property
    def complete_proof(self) -> Proof | None:
        attempts = (self.written_proof, self.automatic_proof)
        return next((attempt.proof for attempt in attempts if attempt and attempt.complete), None)

    @property
    def own_steps(self) -> Proof | None:
        """The steps in the claim's file, as the kernel found them."""
        return self.written_proof.proof if self.written_proof else None

    @property
    def contradiction(self) -> Contradiction | None:
        return self.satisfiability.contradiction if self.satisfiability else None

    @property
    def has_prose(self) -> bool:
        proof = self.own_steps
        return proof is not None and any(step.rule == "prose" for step in proof.steps)

    @property
    def false_in_general(self) -> bool:
        return self.stored_witness is not None and self.stored_witness.refutes_in_general
