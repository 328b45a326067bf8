"""One list for what the readings of a claim say. Each entry is the same in all of them, or names its classes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from verify.evidence.records import HypothesisStatus
from verify.evidence.scope import classes_text

Said = TypeVar("Said")
#: An entry with the classes that say it, which are left out if all do.
Labelled = tuple[Said, tuple[str, ...]]


def labelled(by_class: Mapping[str, Sequence[Said]]) -> list[Labelled[Said]]:
    """Each entry once, in the order of the classes."""
    found: list[Labelled[Said]] = []
    for entries in by_class.values():
        for entry in entries:
            classes = tuple(kind for kind, own in by_class.items() if entry in own)
            pair = entry, classes if len(classes) < len(by_class) else ()
            if pair not in found:
                found.append(pair)
    return found


def class_label(classes: Sequence[str]) -> str:
    """What follows an entry."""
    return f" ({classes_text(classes)})" if classes else ""


def with_label(entry: Labelled[str]) -> str:
    text, classes = entry
    return text + class_label(classes)


def as_shown(status: HypothesisStatus) -> Hashable:
    """The formula is left out, since each class resolves one text in its own index sets."""
    return status.text, status.sentence.provenance, status.holds, status.note


def merged_hypotheses(by_class: Mapping[str, Sequence[HypothesisStatus]]) -> tuple[HypothesisStatus, ...]:
    """All those of the first class, in their order, and then what the others add."""
    classes = dict(labelled({kind: list(map(as_shown, statuses)) for kind, statuses in by_class.items()}))
    found: list[HypothesisStatus] = []
    for statuses in by_class.values():
        listed = set(map(as_shown, found))
        found += [status for status in statuses if as_shown(status) not in listed]
    return tuple(replace(status, classes=classes[as_shown(status)]) for status in found)
