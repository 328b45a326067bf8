"""The answer to "does this claim hold?"."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from verify.claims.statement import Statement
from verify.proving.proof import CheckedStep
from verify.results import PRIVATE, Result


@dataclass(frozen=True)
class HypothesisStatus:
    text: str
    #: False when the given game or parameters break it. One that only narrows what is left free holds.
    holds: bool
    #: "stated", "context" or "standing".
    origin: str


@dataclass(frozen=True)
class Outcome(Result):
    id: str
    title: str
    verdict: str
    scope: str
    #: Why the verdict is no stronger.
    reason: str
    hypotheses: tuple[HypothesisStatus, ...]
    quantities: Mapping[str, Any]
    witness: Mapping[str, Any] | None
    steps: tuple[CheckedStep, ...]
    facts: tuple[str, ...]
    lemmas: tuple[str, ...]
    rescaled: Outcome | None
    statement: Statement = field(metadata=PRIVATE)
