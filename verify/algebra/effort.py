"""The work that one claim may take. It is counted and never timed, so that verdicts repeat.

A unit is about a microsecond on the machine of docs/benchmarks.md. Whatever does work reports it with `spend`. That can
only end a search early. What a search has seen against a claim is examined `uninterrupted`, so it is never lost.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

SECOND = 1e6


class _UsedUp(Exception):
    pass


@dataclass
class WorkDone:
    units: float = 0


@dataclass(frozen=True)
class _Terms:
    scale: float = 1
    spent: WorkDone = field(default_factory=WorkDone)
    #: The tally at which the allowance is used up, and that at which the work is interrupted.
    end: float = math.inf
    stop: float = math.inf


_terms: ContextVar[_Terms | None] = ContextVar("effort", default=None)


def _present() -> _Terms:
    return _terms.get() or _Terms()


@contextmanager
def _under(terms: _Terms) -> Iterator[None]:
    token = _terms.set(terms)
    try:
        yield
    finally:
        _terms.reset(token)


def spend(units: float) -> None:
    if terms := _terms.get():
        if terms.spent.units + units > terms.stop:  # work that is announced, and then never done, counts for no more
            terms.spent.units = max(terms.spent.units, terms.stop)
            raise _UsedUp
        terms.spent.units += units


def scale() -> float:
    """The factor on every budget, which `--effort` sets."""
    return _present().scale


def left() -> float:
    terms = _present()
    return max(terms.end - terms.spent.units, 0)


@contextmanager
def scaled_by(factor: float) -> Iterator[None]:
    with _under(replace(_present(), scale=factor)):
        yield


@contextmanager
def allowance(units: float) -> Iterator[None]:
    """At most so much of what is left, for the attempts within to share. It interrupts nothing by itself."""
    terms = _present()
    with _under(replace(terms, end=terms.spent.units + min(units, left()))):
        yield


@contextmanager
def attempt(share: float = 1) -> Iterator[None]:
    """A block that ends where it is, once it has used this share of what is left."""
    terms = _present()
    end = terms.spent.units + share * left()
    with _under(replace(terms, end=end, stop=end)), suppress(_UsedUp):
        yield


@contextmanager
def uncounted() -> Iterator[WorkDone]:
    """For the check of what has been found, and for work that is remembered and so is not done for every claim.

    The block has no limit, and a tally of its own.
    """
    terms = _Terms(scale())
    with _under(terms):
        yield terms.spent


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A block with no limit, whose work is then missing for what follows."""
    with uncounted() as tally:
        yield
    _present().spent.units += tally.units
