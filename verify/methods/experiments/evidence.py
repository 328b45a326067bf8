"""What a procedure hands to the judge, and what the judge hands to a report."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from verify.results import Result
from verify.verdicts.outcome import HypothesisStatus


class Batch(ABC):
    """Samples that share a game. Each value is an attribute: one number for all samples, or a sequence of `size`.

    A number is rational, a ball, a float or a truth value (1 or 0). None stands for one that was not decided.
    """

    #: Exact values that depend on the game alone, other exact values, and those of a simulation in floats.
    OF_GAME: ClassVar[tuple[str, ...]] = ()
    EXACT: ClassVar[tuple[str, ...]] = ()
    STATISTICAL: ClassVar[tuple[str, ...]] = ()

    size: int = 1

    @abstractmethod
    def case(self, sample: int) -> dict[str, Any]:
        """The inputs of one sample, as a witness gives them."""

    @abstractmethod
    def illustration(self, sample: int) -> Callable[[], Result]:
        """A call of a command, whose result shows the sample."""

    def longer(self) -> "Batch | None":
        """The same samples, followed further, if the claim speaks of their limit and allows that."""
        return None


class Trial(NamedTuple):
    #: What the samples are drawn from, in words.
    scope: str
    batches: Iterable[Batch]
    #: Whether all batches have the same game, and whether they are the whole scope and not a sample of it.
    one_game: bool
    complete: bool = False


class Procedure(NamedTuple):
    """`run` takes the seed, and the entries of the claim's [experiment] table by name."""

    run: Callable[..., Trial]
    batch: type[Batch]
    #: The batch of a stored witness, from its entries by name.
    stored: Callable[..., Batch] | None = None


@dataclass(frozen=True)
class Evidence:
    """`Outcome.details` of a claim with an experiment."""

    procedure: str
    #: Each variable -> whether its value is exact.
    exact: Mapping[str, bool]
    hypotheses: tuple[HypothesisStatus, ...]
    #: All samples, those that met the hypotheses and the conclusions, and those on which a formula was not decided.
    drawn: int
    confirmed: int
    unclear: int
    #: For the sample that broke a conclusion, or else the first that met the hypotheses.
    illustration: Callable[[], Result] | None
