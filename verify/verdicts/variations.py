"""What `--best` and `--drop-each` add to an outcome."""

from collections.abc import Mapping
from dataclasses import InitVar, dataclass, field
from fractions import Fraction
from typing import Any

from verify.claims.claim import PROVED, REFUTED
from verify.evidence.scope import classes_text, instead_text
from verify.evidence.value_text import equations

_NEEDED = {True: "needed", False: "not needed", None: "not known to be needed"}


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
    #: The class of the witness, for a claim that is read in several.
    classes: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        ends = {
            PROVED: self.proved,
            "not refuted": self.unrefuted if self.unrefuted != self.proved else None,
            REFUTED: self.refuted,
        }
        reached = [f"{word} at {self.name} = {value}" for word, value in ends.items() if value is not None]
        missed = [f"no value of {self.name} was {word}" for word in (PROVED, REFUTED) if ends[word] is None]
        return [*reached, *_indented(self.witness, self.classes), *missed]


@dataclass(frozen=True)
class Dropped:
    """The claim without one hypothesis."""

    text: str
    #: True with a witness that breaks it, False when the claim is proved with nothing in its place, and None otherwise.
    needed: bool | None = field(init=False)
    verdict: str
    witness: Mapping[str, Any] | None
    #: The standing hypotheses and the ranges that the claim gains by losing this hypothesis.
    assumed_instead: tuple[str, ...]
    #: The class of the witness, for a claim that is read in several.
    classes: tuple[str, ...] = ()
    #: Whether a witness is known to break this hypothesis. If not, it may refute the whole claim.
    is_broken: InitVar[bool] = False

    def __post_init__(self, is_broken: bool) -> None:
        is_needed = self.verdict == REFUTED and is_broken
        is_idle = self.verdict == PROVED and not self.assumed_instead
        object.__setattr__(self, "needed", True if is_needed else False if is_idle else None)

    def lines(self) -> list[str]:
        head = f"{self.text}: {_NEEDED[self.needed]}; without it the claim is {self.verdict}"
        return [head + instead_text(self.assumed_instead), *_indented(self.witness, self.classes)]


def _indented(witness: Mapping[str, Any] | None, classes: tuple[str, ...]) -> list[str]:
    heading = [f"{classes_text(classes)}:"] if classes else []
    return ["  " + line for line in (*heading, *equations(witness or {}))]
