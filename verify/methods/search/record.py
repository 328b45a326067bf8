"""What a search found, and how far it looked."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction

from verify.algebra.enclosure import Enclosure
from verify.evaluation.judging import Judgement
from verify.methods.search.space import BatchPlan


class GreatestSizes:
    """Of n and of m, each on its own, since a sample of 9 rows and 32 columns says nothing of 32 rows."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = names
        self._greatest: list[int] = []

    def sizes_of(self, plan: BatchPlan) -> list[int]:
        return [max(plan.players)] if plan.players else [getattr(plan, name) for name in self._names]

    def with_sizes(self, plan: BatchPlan) -> int:
        sizes = self.sizes_of(plan)
        self._greatest = list(map(max, sizes, self._greatest or sizes))
        return self.common

    @property
    def common(self) -> int:
        return min(self._greatest, default=0)


@dataclass(frozen=True)
class Search:
    counterexample: Judgement | None = None
    #: An admissible case in which a conclusion has no value.
    undefined: Judgement | None = None
    #: Distinct cases that met the hypotheses and the conclusions as written, in exact or ball arithmetic.
    confirmed: int = 0
    #: The confirmed case whose two sides are closest in ratio.
    tightest: Judgement | None = None
    #: A case that surely meets the hypotheses. Its conclusions may be undecided.
    example: Judgement | None = None
    #: Why no case could be evaluated.
    unsupported: str = ""
    #: All samples drawn, most of them seen in floats only.
    drawn: int = 0
    #: The greatest size that n and m each reached, in samples that met the hypotheses; 0 if the claim has no size.
    greatest_size: int = 0
    #: A hash of each confirmed case, so that several searches count no case twice.
    fingerprints: frozenset[int] = field(default=frozenset(), repr=False)
    #: The greatest round among those samples; None if the claim is the same in every round.
    greatest_round: int | None = None
    #: The greatest size and round among the confirmed cases.
    confirmed_size: int = 0
    confirmed_round: int | None = None
    #: The families that the confirmed cases come from, in words. Each is empty if the claim does not depend on it.
    regularisers: tuple[str, ...] = ()
    densities: tuple[str, ...] = ()
    sequences: tuple[str, ...] = ()
    #: Whether the conclusions are mostly equalities between irrationals, so that only special cases were confirmed.
    only_rational: bool = False
    #: Why the samples do not speak for the claim, however many they are. Each is a clause.
    gaps: tuple[str, ...] = ()
    #: The most players among the drawn samples that met the hypotheses; 0 for a class of one or two.
    greatest_players: int = 0

    @property
    def least_slack(self) -> Fraction | Enclosure | None:
        return self.tightest.slack if self.tightest else None

    def joined(self, other: Search) -> Search:
        """Both searches as one. Where only one case can be kept, it is this search's."""
        example = self.example or other.example
        fingerprints = self.fingerprints | other.fingerprints
        return Search(
            counterexample=self.counterexample or other.counterexample,
            undefined=self.undefined or other.undefined,
            confirmed=len(fingerprints),
            tightest=self.tightest or other.tightest,
            example=example,
            unsupported="" if example else self.unsupported or other.unsupported,
            drawn=self.drawn + other.drawn,
            greatest_size=max(self.greatest_size, other.greatest_size),
            fingerprints=fingerprints,
            greatest_round=_later(self.greatest_round, other.greatest_round),
            confirmed_size=max(self.confirmed_size, other.confirmed_size),
            confirmed_round=_later(self.confirmed_round, other.confirmed_round),
            regularisers=_both(self.regularisers, other.regularisers),
            densities=_both(self.densities, other.densities),
            sequences=_both(self.sequences, other.sequences),
            greatest_players=max(self.greatest_players, other.greatest_players),
            only_rational=self.only_rational or other.only_rational,
            gaps=_both(self.gaps, other.gaps),
        )


def _later(a: int | None, b: int | None) -> int | None:
    return max((t for t in (a, b) if t is not None), default=None)


def _both(a: tuple[str, ...], b: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*a, *b)))
