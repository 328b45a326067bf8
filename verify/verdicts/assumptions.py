"""What a claim assumes in each of its classes of games, as one list."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from verify.evidence.records import HypothesisStatus

Assumed = TypeVar("Assumed", bound=Hashable)


def assumed_by(by_class: Mapping[str, Sequence[Assumed]]) -> dict[Assumed, tuple[str, ...]]:
    """Each assumption -> the classes that make it, which is left empty if they all do."""
    found: dict[Assumed, tuple[str, ...]] = {}
    for assumptions in by_class.values():
        for assumption in assumptions:
            classes = tuple(kind for kind, own in by_class.items() if assumption in own)
            found[assumption] = classes if len(classes) < len(by_class) else ()
    return found


def _as_shown(status: HypothesisStatus) -> Hashable:
    """The formula is left out, since each class resolves one text in its own index sets."""
    return status.text, status.sentence.provenance, status.holds, status.note


def merged_hypotheses(by_class: Mapping[str, Sequence[HypothesisStatus]]) -> tuple[HypothesisStatus, ...]:
    """All those of the first class, in their order, and then what the others add."""
    classes = assumed_by({kind: list(map(_as_shown, statuses)) for kind, statuses in by_class.items()})
    found: list[HypothesisStatus] = []
    for statuses in by_class.values():
        listed = set(map(_as_shown, found))
        found += [status for status in statuses if _as_shown(status) not in listed]
    return tuple(replace(status, classes=classes[_as_shown(status)]) for status in found)
