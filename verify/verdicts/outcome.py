"""The answer to "does this claim hold?"."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from verify.claims.claim import CERTIFIED, NOT_APPLICABLE, PROVED, REFUTED, TESTED, UNDECIDED
from verify.evaluation.judging import Enclosure, Judgement
from verify.kernel.proof import CONCLUSION, CheckedStep, Proof
from verify.results import PRIVATE, Result, Summary, as_html, as_text

if TYPE_CHECKING:
    from verify.claims.statement import Statement
    from verify.methods.search import Search

#: The verdicts that say a claim holds, strongest first.
HOLDING = (PROVED, CERTIFIED, TESTED)
WEAKEST_FIRST = (REFUTED, UNDECIDED, TESTED, CERTIFIED, PROVED, NOT_APPLICABLE)


@dataclass(frozen=True)
class HypothesisStatus:
    text: str
    #: False when the given game or parameters break it, and None when that was not decided. One that only narrows
    #: what is left free holds, if it can be met together with the others.
    holds: bool | None
    #: "stated", "context" or "standing".
    origin: str
    #: Why it fails, or why that is not known.
    note: str = ""


@dataclass(frozen=True)
class Check:
    """One thing that was tried, what it covered, and what came of it."""

    method: str
    covers: str
    result: str


@dataclass(frozen=True)
class Finding:
    """A verdict with its grounds, from one source of evidence."""

    verdict: str
    scope: str
    #: Why the verdict is no stronger.
    reason: str = ""
    #: The case that refutes the claim, or at which it has no value.
    judgement: Judgement | None = None
    quantities: Mapping[str, Any] = field(default_factory=dict)
    checks: tuple[Check, ...] = ()
    #: What a certificate or a report needs of the source.
    details: Any = None


@dataclass(frozen=True)
class Best:
    """The range of a constant. Each end was checked on its own, and values between them were not decided."""

    name: str
    #: The best value with a complete proof, and the best at which the search found no counterexample.
    proved: Fraction | None
    unrefuted: Fraction | None
    #: The nearest value with a counterexample, and that counterexample.
    refuted: Fraction | None
    witness: Mapping[str, Any] | None
    #: Whether the claim gets stronger as the constant grows; None if no value was refuted, or all were.
    increasing: bool | None


@dataclass(frozen=True)
class Dropped:
    """The claim without one hypothesis."""

    text: str
    #: True with a witness, False when the claim is proved without it, and None otherwise.
    needed: bool | None
    verdict: str
    witness: Mapping[str, Any] | None


@dataclass(frozen=True)
class Outcome(Result):
    id: str
    title: str
    verdict: str
    scope: str
    #: Why the verdict is no stronger.
    reason: str
    hypotheses: tuple[HypothesisStatus, ...]
    statement: Statement = field(metadata=PRIVATE, repr=False)
    conclusions: tuple[str, ...] = ()
    #: The class of games and the rule of `statement`; None for a claim about numbers.
    kind: str | None = None
    rule: str | None = None
    #: What the game and the parameters determine, by claim-file name, with `eps_max` and `bound`.
    quantities: Mapping[str, Any] = field(default_factory=dict)
    #: A counterexample, the conclusion that it breaks, and the values there. Only `refuted` has one.
    witness: Mapping[str, Any] | None = None
    broken: str | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    #: An admissible case at which a conclusion has no value.
    undefined_at: Mapping[str, Any] | None = None
    steps: tuple[CheckedStep, ...] = ()
    facts: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    #: How many samples surely met the hypotheses and the conclusions, and the least slack among them.
    samples: int = 0
    least_slack: Any = None
    seed: int = 0
    #: The verdict in each class of games that was checked. The other fields are those of the weakest.
    classes: Mapping[str, str] = field(default_factory=dict)
    #: When the payoff bound fails: the game divided by M with the step multiplied by M. That result has `scale` = M.
    rescaled: Outcome | None = None
    scale: Fraction | None = None
    #: When a game breaks hypotheses: the claim for that game without them.
    anyway: Outcome | None = None
    best: Best | None = None
    dropped: tuple[Dropped, ...] = ()
    #: What the claim's file expects, when the claim was checked as the file states it, and what the user requires.
    expected: str | None = None
    required: str | None = None
    notes: tuple[str, ...] = ()
    proof: Proof | None = field(default=None, metadata=PRIVATE, repr=False)
    search: Search | None = field(default=None, metadata=PRIVATE, repr=False)
    judgement: Judgement | None = field(default=None, metadata=PRIVATE, repr=False)
    #: `Finding.details` of the evidence that decided it.
    details: Any = field(default=None, metadata=PRIVATE, repr=False)
    #: The outcome in each class, when there are several.
    parts: tuple[Outcome, ...] = field(default=(), metadata=PRIVATE, repr=False)

    @property
    def holds(self) -> bool:
        return self.verdict in HOLDING

    @property
    def exit_status(self) -> int:
        enough = HOLDING[: HOLDING.index(self.required or TESTED) + 1]
        return 1 if self.verdict == REFUTED else 0 if self.verdict in enough else 3

    def summary(self) -> Summary:
        name = self.title if self.title == self.id else f"{self.title} [{self.id}]"
        return Summary(name, self._rows(), self.notes)

    def _repr_html_(self) -> str:
        from verify.verdicts.typeset import outcome_rows

        return as_html(self.summary(), outcome_rows(self))

    def _rows(self, nested: bool = False) -> list[tuple[str, Any]]:
        marks = {True: "holds  ", False: "FAILS  ", None: "unknown"}
        narrowed = self.statement.game or self.statement.fixed or self.verdict == NOT_APPLICABLE
        hypotheses = [
            f"{marks[h.holds]}  " * bool(narrowed)
            + h.text
            + "  (from context)" * (h.origin == "context")
            + f"  ({h.note})" * bool(h.note)
            for h in self.hypotheses
        ]
        short = self.required and self.holds and self.exit_status
        rows = [
            ("verdict", [self.verdict + f" (weaker than the required {self.required})" * bool(short)]),
            ("scope", [self.scope]),
            ("reason", [self.reason]),
            ("by class", [f"{kind}: {verdict}" for kind, verdict in self.classes.items() if len(self.classes) > 1]),
            ("assume", hypotheses),
            ("claim", [] if nested else self.conclusions),
            ("where", [] if nested else [f"{head} = {body}" for head, body in self.statement.claim.define.items()]),
            ("quantities", [", ".join(equations(self.quantities))] if nested else equations(self.quantities)),
            ("witness", equations(self.witness or {})),
            ("breaks", [self.broken or ""]),
            ("no value at", equations(self.undefined_at or {})),
            ("values there", equations(self.values)),
            ("proof", [] if nested else [_step(number, step) for number, step in enumerate(self.steps, 1)]),
            ("lemmas", [] if nested else [", ".join(self.lemmas)]),
            ("textbook facts", [] if nested else [", ".join(self.facts)]),
            ("checks", [f"{check.method}: {check.result} ({check.covers})" for check in self.checks]),
            ("best", _best(self.best) if self.best else []),
            ("if dropped", [line for dropped in self.dropped for line in _dropped(dropped)]),
        ]
        shown = [(label, "\n".join(lines)) for label, lines in rows if lines and lines[0]]
        for label, other in (("rescaled", self.rescaled), ("anyway", self.anyway)):
            shown += [(f"{label}: {inner}", text) for inner, text in (other._rows(True) if other else [])]
        return shown


def number_text(value: Any) -> str:
    """A number, an array or a box of a density, for reading."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(equations(value)) + "}"
    if isinstance(value, tuple | list):
        return "[" + ", ".join(map(number_text, value)) + "]"
    return as_text(value)


def rounded(value: Any) -> str:
    """A number to three digits, however small."""
    if isinstance(value, Enclosure):
        value = (value.lower + value.upper) / 2
    number = Decimal(value.numerator) / value.denominator
    return f"{number:.3g}" if number.adjusted() > -5 or not number else f"{number:.2e}"


def equations(values: Mapping[str, Any]) -> list[str]:
    return [
        f"{name} = {number_text(value)}"
        + (f"  (about {rounded(value)})" if isinstance(value, Fraction) and value.denominator > 10**6 else "")
        for name, value in values.items()
    ]


def _step(number: int, step: CheckedStep) -> str:
    rule = f"{step.rule} {step.use}".strip()
    # A lemma used whole has the lemma's own text, which would bury the outline.
    where = ", ".join(map(" = ".join, step.source.where.items())) if step.source else ""
    text = step.text if step.latex or not step.use else f"its conclusions{' for ' * bool(where)}{where}"
    text = f"{text}  [{'conclusion, by ' * (step.note == CONCLUSION)}{rule}]"
    return f"{number}. {text}" + ("" if step.checked else f"\n   OPEN: {step.open}")


def _best(best: Best) -> list[str]:
    ends = {
        PROVED: best.proved,
        "not refuted": best.unrefuted if best.unrefuted != best.proved else None,
        REFUTED: best.refuted,
    }
    lines = [f"{verdict} at {best.name} = {value}" for verdict, value in ends.items() if value is not None]
    lines += ["  " + line for line in equations(best.witness or {})]
    return lines + [f"no value of {best.name} was {v}" for v in (PROVED, REFUTED) if ends[v] is None]


def _dropped(dropped: Dropped) -> list[str]:
    word = {True: "needed", False: "not needed", None: "not known to be needed"}[dropped.needed]
    head = f"{dropped.text}: {word}; without it the claim is {dropped.verdict}"
    return [head, *("  " + line for line in equations(dropped.witness or {}))]
