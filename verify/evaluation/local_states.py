"""The rule of a claim as a map on strategies and memory, with another game and step at each point."""

from collections.abc import Callable, Sequence

import numpy as np

from verify.claims.quantities.stability import payoff_array
from verify.claims.vocabulary import Setting
from verify.dynamics.local.jets import Jet, Jets
from verify.dynamics.local.states import States, shifts_count_for_nothing
from verify.dynamics.rounds import PayoffArrays
from verify.evaluation.numbers import Array, TooLargeError, UnsupportedError
from verify.language import tree

MAX_ACTIONS = 20


class _CasePayoffs(PayoffArrays):
    """From one array with an axis over all actions for a player and for each opponent, and then an axis of points.

    Where players meet in pairs, all of them together are the one opponent.
    """

    def opponents(self, player: int) -> list[slice]:
        return [slice(0, self.size)] if self.payoffs.ndim == 3 else super().opponents(player)

    def against_profiles(self, player: int) -> np.ndarray:
        table = self.payoffs[self.players[player], *self.opponents(player)]
        return table.reshape(len(table), -1, table.shape[-1])


class CaseStates(States):
    """`array` gives the values of a name of the claim, with the cases first."""

    def __init__(
        self,
        setting: Setting,
        shape: Sequence[int],
        array: Callable[[str], Array],
        support: Sequence[int] | None = None,
    ) -> None:
        require_local_map(setting, shape)
        payoffs = np.moveaxis(array(payoff_array(setting.game_class)), 0, -1)
        super().__init__(_CasePayoffs(payoffs, shape), setting.rule, None, support)
        self._constants = {name.lstrip("."): array(name) for name in ("eps", *setting.parameters)}
        if setting.rule.reads("U"):
            self._constants["U"] = payoffs

    def constants(self, jets: Jets) -> dict[str, Jet]:
        return {name: jets.at_points(values) for name, values in self._constants.items()}


def require_local_map(setting: Setting, shape: Sequence[int]) -> None:
    rule = setting.rule
    if rule.is_on_simplex and rule.regulariser is None:
        raise UnsupportedError("the Jacobian on strategies needs one regulariser")
    is_free = rule.choice_formula == tree.name("p", tree.Index("a", "actions"))
    if not rule.is_autonomous or not (is_free or (rule.is_on_simplex and shifts_count_for_nothing(rule))):
        raise UnsupportedError("the rule was not shown to be one map on strategies and memory")
    if sum(shape) > MAX_ACTIONS:
        raise TooLargeError(f"the Jacobian on strategies is limited to {MAX_ACTIONS} actions")
