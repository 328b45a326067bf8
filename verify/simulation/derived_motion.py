"""Moves starts through a compiled loop that is derived from a rule's text."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from verify.dynamics.model import Dynamics
from verify.simulation.batches import Batch, Course
from verify.simulation.compiled.derived.plan import RulePlan
from verify.simulation.compiled.loading import compiled_loop
from verify.simulation.compiled.profiles import by_link
from verify.simulation.general import GeneralMotion
from verify.simulation.perturbations import Perturbation


@dataclass(frozen=True, eq=False)
class DerivedMotion:
    """It moves starts as `general` does. `few` is for a lone orbit."""

    general: GeneralMotion
    few: bool

    @property
    def plan(self) -> RulePlan:
        """Each process derives its own, so that work items stay small."""
        return _plan(self.general.rule, self.general.shape, self.eps, self.perturbation is not None, self.few)

    @property
    def eps(self) -> float:
        return self.general.eps

    @property
    def perturbation(self) -> Perturbation | None:
        return self.general.perturbation

    @property
    def operations(self) -> int:
        return self.plan.operations

    @property
    def identity(self) -> tuple[list[str], list[np.ndarray]]:
        return self.general.identity

    def prepare(self) -> None:
        compiled_loop(self.plan)

    def batch(self, start: np.ndarray, marks: np.ndarray, delta: float) -> Batch:
        plan, (numbers,) = self.plan, self._numbers(self.general.payoffs[None])
        perturbed = self._perturbed if self.perturbation else None
        return Batch(Course(plan, str(self.general.rule), plan.operations, numbers, perturbed), start, marks, delta)

    def _perturbed(self, begin: int, end: int) -> np.ndarray:
        """With a row for round `end` too, whose strategies may read the numbers."""
        assert self.perturbation
        return self._numbers(self.general.payoffs + self.perturbation.rounds(begin, end + 1))

    def _numbers(self, games: np.ndarray) -> np.ndarray:
        tables = [
            table.reshape(len(games), self.general.payoffs[0].size) for table in by_link(self.general.shape, games)
        ]
        return np.hstack([*tables, np.tile(list(self.plan.constants), (len(games), 1))])


@lru_cache(maxsize=256)
def _plan(rule: Dynamics, shape: tuple[int, ...], eps: float, varying: bool, few: bool) -> RulePlan:
    return RulePlan(rule, shape, eps, varying, few)
