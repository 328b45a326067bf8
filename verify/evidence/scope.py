"""The cases that a statement, a piece of evidence or a verdict covers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from fractions import Fraction

from verify.claims.game_class import PLAYERS
from verify.claims.statement import Statement
from verify.games.game import Game

#: The numbers of actions: (n,), (n, m), or () for a claim about numbers that has no size.
Size = tuple[int, ...]


class Extent(Enum):
    """How much of a setting a scope covers. A `Reach` stands for samples."""

    #: Every case that meets the hypotheses.
    WHOLE = "whole"
    #: One case.
    WITNESS = "witness"
    #: No case: a hypothesis fails.
    NONE = "none"


@dataclass(frozen=True)
class Reach:
    """How far the samples went. None, or nothing listed, means that the claim has no such thing to vary."""

    #: Distinct cases that met the hypotheses and the conclusions, in exact or ball arithmetic.
    samples: int = 0
    seed: int = 0
    #: The greatest size and round that the search tried, if only in floats, and the greatest among those samples.
    greatest_size: int | None = None
    greatest_round: int | None = None
    confirmed_size: int | None = None
    confirmed_round: int | None = None
    #: The most players that it tried, in a class that leaves their number open.
    greatest_players: int = 0
    #: The families that the samples come from, in words.
    regularisers: tuple[str, ...] = ()
    densities: tuple[str, ...] = ()
    sequences: tuple[str, ...] = ()
    #: Whether most cases were equalities that balls neither break nor confirm, so that special ones were counted.
    only_rational: bool = False
    #: The sizes at which exact arithmetic showed that the claim holds.
    decided_sizes: tuple[Size, ...] = ()

    def limits(self) -> list[str]:
        phrases = [f"up to {self.greatest_players} players"] if self.greatest_players else []
        ranges = {
            "sizes": (self.greatest_size, self.confirmed_size),
            "rounds": (self.greatest_round, self.confirmed_round),
        }
        for name, (tried, confirmed) in ranges.items():
            if tried is not None and confirmed is not None and confirmed < tried:
                phrases.append(f"{name} up to {tried:,} (in floats beyond {confirmed:,})")
            elif tried is not None:
                phrases.append(f"{name} up to {tried:,}")
        families = {"regularisers": self.regularisers, "densities": self.densities, "sequences": self.sequences}
        return phrases + [f"{name} ({', '.join(family)})" for name, family in families.items() if family]


@dataclass(frozen=True)
class Scope:
    #: The classes of games; none for a claim about numbers.
    kinds: tuple[str, ...] = ()
    game: Game | None = None
    #: The least and the greatest size that the claim lists.
    sizes: tuple[int, int] | None = None
    #: None if the statement says nothing of a learning rule.
    rule: str | None = None
    #: The rule's parameters that have no value, and whether the statement is about the orbit of every start.
    parameters: tuple[str, ...] = ()
    orbit: bool = False
    #: Whether the rule draws its actions, so that the statement holds almost surely.
    draws: bool = False
    #: The values that the user gave, by their names in formulas.
    fixed: Mapping[str, Fraction] = field(default_factory=dict)
    #: What the user's payoffs were divided by to give `game`, and the user's step multiplied by.
    scale: Fraction | None = None
    #: Whether there is a scale, and a step for it to multiply.
    scales_step: bool = False
    #: If hypotheses were left out, what is assumed in their place.
    assumed_instead: tuple[str, ...] | None = None
    small_step: bool = False
    #: Whether the classes leave the number of players open.
    any_players: bool = False
    #: For an experiment, what its procedure draws from. It takes the place of all the above.
    population: str = ""
    extent: Extent | Reach = Extent.WHOLE

    @classmethod
    def of(cls, statement: Statement) -> "Scope":
        """All that the statement speaks of."""
        claim, kind = statement.claim, statement.setting.kind
        names_a_rule = bool(kind and statement.names_a_rule)
        return cls(
            kinds=(statement.setting.game_class.label,) if kind else (),
            any_players=PLAYERS in statement.setting.game_class.sets and not statement.setting.players,
            game=statement.game,
            sizes=claim.sizes,
            rule=rule_name(statement) if names_a_rule else None,
            parameters=tuple(statement.setting.parameters) if names_a_rule else (),
            orbit=statement.setting.follows_orbit,
            draws=statement.setting.rule.draws,
            fixed=statement.fixed,
            scale=statement.scale,
            scales_step=statement.scale is not None and statement.has_step,
            assumed_instead=statement.assumed_instead,
            small_step=claim.small_step,
        )

    @property
    def rescaling(self) -> str:
        """What was done to the user's game and step; empty if nothing was."""
        if not self.game or self.scale in (None, 1):
            return ""
        payoffs = f"the payoffs divided by {self.scale}"
        if not self.scales_step:
            return payoffs
        return f"{payoffs} and the step multiplied by {self.scale}, which is the same dynamics"

    def __str__(self) -> str:
        text = self._cases()
        if self.rescaling:
            text = f"rescaled: {self.rescaling}; {text}"
        if self.assumed_instead is not None:
            text = f"without the hypotheses that fail{instead_text(self.assumed_instead)}: {text}"
        return text

    def _cases(self) -> str:
        if self.extent is Extent.WITNESS:
            return "the witness, in exact or ball arithmetic"
        if isinstance(self.extent, Reach):
            return self._sampled(self.extent)
        if self.population:
            return self.population
        if self.extent is Extent.NONE:
            return ", ".join([self._games(), *self._listed_sizes(), *self._given_values()])
        return self._whole()

    def _games(self) -> str:
        if self.game:
            return game_text(self.game)
        return f"{' / '.join(self.kinds)} games" if self.kinds else "real numbers"

    def _listed_sizes(self) -> list[str]:
        return ["sizes {} to {}".format(*self.sizes)] if self.sizes and not self.game else []

    def _given_values(self) -> list[str]:
        phrases = [f"rule {self.rule}"] if self.rule else []
        if free := [name.lstrip(".") for name in self.parameters if name not in self.fixed]:
            phrases[0] += f" with any {' and '.join(free)} that it allows"
        return phrases + [f"{name.lstrip('.')} = {value}" for name, value in self.fixed.items()]

    def _whole(self) -> str:
        games, sizes = self._games(), self._listed_sizes()
        if self.kinds and not self.game:
            games, sizes = f"all {games}" + " of any number of players" * self.any_players, sizes or ["all sizes"]
        rest = "all other values" if self.fixed else "all values"
        rest += ", fixed before the play," * self.draws
        when = " at every small enough step" if self.small_step else ""
        starts = [f"{'almost every play from' if self.draws else 'the orbit of'} every start"] if self.orbit else []
        return ", ".join([games, *sizes, *self._given_values(), *starts, f"{rest} that meet the hypotheses{when}"])

    def _sampled(self, reach: Reach) -> str:
        starts = ["the orbit of any start"] if self.orbit else []
        source = self.population or ", ".join([self._games(), *self._given_values(), *starts, *reach.limits()])
        text = f"{reach.samples:,} samples (seed {reach.seed}) from {source}"
        if self.small_step:
            text += ", each at every small enough step"
        if reach.only_rational:
            text += "; equality is confirmed only in the special cases whose values are rational"
        if reach.decided_sizes:
            text += f"; decided exactly at {sizes_text(reach.decided_sizes)}"
        return text


def merged(scopes: Sequence[Scope]) -> list[Scope]:
    """Scopes that differ only in their classes of games become one."""
    found: list[Scope] = []
    for scope in scopes:
        for position, other in enumerate(found):
            if replace(other, kinds=scope.kinds) == scope:
                found[position] = replace(other, kinds=other.kinds + scope.kinds)
                break
        else:
            found.append(scope)
    return found


def rule_name(statement: Statement) -> str | None:
    return str(statement.rule or f"{statement.setting.rule} with any regulariser") if statement.setting.kind else None


def classes_text(kinds: Sequence[str]) -> str:
    return f"for {' and '.join(kinds)} games"


def instead_text(assumed: Sequence[str]) -> str:
    return f", assuming instead {' and '.join(assumed)}" if assumed else ""


def game_text(game: Game) -> str:
    shape = game.shape * 2 if len(game.shape) == 1 else game.shape
    text = f"the given {size_text(shape)} {game.kind} game"
    return f"{text} ({game.title})" if game.title else text


def size_text(size: Size) -> str:
    if len(size) == 1:
        return f"n = {size[0]}"
    return "x".join(map(str, size)) or "all values"


def sizes_text(sizes: Sequence[Size]) -> str:
    return ", ".join(map(size_text, sizes))
