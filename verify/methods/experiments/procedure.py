"""What a procedure of an experiment hands to the judge."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

from verify.games.game import Game
from verify.results import Result


class Samples(ABC):
    """Samples that share a game. Each value is an attribute: one number for all samples, or a sequence of `size`.

    A number is rational, a ball, a float or a truth value (1 or 0). None stands for one that was not decided.
    """

    #: Exact values that depend on the game alone, other exact values, and those of a simulation in floats.
    OF_GAME: ClassVar[tuple[str, ...]] = ()
    EXACT: ClassVar[tuple[str, ...]] = ()
    STATISTICAL: ClassVar[tuple[str, ...]] = ()

    #: Those among the last that are one number, which all the samples of a batch make together.
    POOLED: ClassVar[tuple[str, ...]] = ()

    size: int = 1
    #: Where the batches of a trial may differ in it.
    game: Game | None = None

    @abstractmethod
    def case(self, sample: int) -> dict[str, Any]:
        """The inputs of one sample, as a witness gives them."""

    @abstractmethod
    def illustration(self, sample: int) -> Callable[[], Result]:
        """A call of a command, whose result shows the sample."""

    def longer(self) -> "Samples | None":
        """The same samples, followed further, if the claim speaks of their limit and allows that."""
        return None


class Trial(NamedTuple):
    #: What the samples are drawn from, in words.
    scope: str
    batches: Iterable[Samples]
    #: Whether all batches have the same game, and whether they are the whole scope and not a sample of it.
    one_game: bool
    complete: bool = False


class Procedure(NamedTuple):
    """`run` takes the seed, and the entries of the claim's [experiment] table by name."""

    run: Callable[..., Trial]
    batch: type[Samples]
    #: The batch of a stored witness, from its entries by name.
    stored: Callable[..., Samples] | None = None
