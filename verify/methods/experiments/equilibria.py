"""The procedure `weakly-stable`: every component of a game's weakly stable equilibria, one sample a component."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from verify.errors import InputError, command_name
from verify.evidence.scope import game_text
from verify.games.equilibria.weakly_stable import weakly_stable
from verify.games.game import Game
from verify.methods.experiments.procedure import Procedure, Samples, Trial
from verify.results import Result

#: The players and the actions that have a name.
NAMED = range(1, 5)
_ENDS = {"low": min, "high": max}


class Components(Samples):
    """low_I_A and high_I_A are the least and the greatest probability of player I's action A in a component."""

    OF_GAME = ("components", "strict_equilibria")
    EXACT = ("strict", *(f"{end}_{player}_{action}" for player in NAMED for action in NAMED for end in _ENDS))
    game: Game

    def __init__(self, game: Game) -> None:
        self.game, self.found = game, weakly_stable(game)
        if self.found.undecided:
            raise InputError(f"the solver gave up on a support of this game; {command_name('wsne')} names it")
        self.size = max(len(self.found.components), 1)
        self.components, self.strict_equilibria = len(self.found.components), len(self.found.strict)
        self.strict = [component.strict for component in self.found.components] or None

    def __getattr__(self, name: str) -> Any:
        if name not in self.EXACT:
            raise AttributeError(name)
        end, player, action = name.split("_")
        return [self._end(own.vertices, _ENDS[end], int(player), int(action)) for own in self.found.components] or None

    @staticmethod
    def _end(vertices: Any, end: Callable[[Any], Any], player: int, action: int) -> Any:
        """None for an action that the game lacks, and for a component that is no product of rational polytopes."""
        if not vertices or player > len(vertices) or action > len(vertices[player - 1][0]):
            return None
        values = [vertex[action - 1] for vertex in vertices[player - 1]]
        return end(values) if all(isinstance(value, int | Fraction) for value in values) else None

    def case(self, sample: int) -> dict[str, Any]:
        supports = {"support": self.found.components[sample].support} if self.found.components else {}
        return {"payoffs": self.game.payoffs, **supports}

    def illustration(self, sample: int) -> Callable[[], Result]:
        return partial(weakly_stable, self.game)


def run(seed: int, game: Any, kind: str | None = None) -> Trial:
    read = Game.load(game, kind)
    return Trial(game_text(read), [Components(read)], one_game=True, complete=True)


PROCEDURES = {"weakly-stable": Procedure(run, Components)}
