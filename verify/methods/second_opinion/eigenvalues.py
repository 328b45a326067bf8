"""Whether a rule keeps an equilibrium, and its eigenvalues there, from differences of its rounds."""

from functools import cached_property
from itertools import compress

import mpmath
import numpy as np

from verify.claims.quantities.stability import AT_REST, STABLE
from verify.dynamics.local.rest import drops_losers, keeps_face
from verify.dynamics.local.states import relative_names
from verify.dynamics.model import Dynamics
from verify.methods.second_opinion.playing import NotRecomputed, PlayedGame, Real, RealState, Vector

DIGITS = 60
#: A change below the first is none. An excess below the second may be 0, since a multiple eigenvalue loses digits.
STILL, NEUTRAL = 1e-40, 1e-6


class KeptPoint:
    """The coordinates are those of p on the support, and of the memory. An array that counts only up to a constant is
    0 at each player's last played action.
    """

    def __init__(self, play: PlayedGame, rule: Dynamics, eps: Real, z: Vector) -> None:
        self.play, self.rule, self.eps = play, rule, eps
        self.unplayed = [action for action, share in enumerate(z) if not share]
        if self.unplayed and not (rule.is_softmax or drops_losers(rule)):
            raise NotRecomputed("it knows the boundary under entropy, and in one stage under a flat regulariser")
        self.last = [max(a for a in player.actions if z[a]) for player in play.players for _ in player.actions]
        self.relative = relative_names(rule)
        p = sum((player.held_at([z[a] for a in player.actions]) for player in play.players), ())
        self.first = play.first_state(rule, p, eps)
        self.slots: list[tuple[str, int | None]] = [("p", a) for a in range(len(z)) if z[a] and a not in self.last]
        self.count = len(self.slots)
        for name, indices, _ in rule.first_memory:
            actions = [a for a in range(len(z)) if name not in self.relative or a not in self.last]
            self.slots += [(name, a) for a in actions] if indices else [(name, None)]
        self.solver = mpmath.MPContext()  # its eigenvalues and inverses change the precision while they work
        self.solver.dps = DIGITS

    def _read(self, state: RealState, name: str, action: int | None) -> Real:
        if action is None:
            return state[name]
        return state[name][action] - (state[name][self.last[action]] if name in self.relative else 0)

    def _changes(self, offsets: Vector, slots: list[tuple[str, int | None]] | None = None) -> Vector:
        """In one round, or per unit of time, from the first state moved by these offsets."""
        state = dict(self.first)
        for (name, action), offset in zip(self.slots, offsets, strict=True):
            own = state[name]
            state[name] = own + offset if action is None else (*own[:action], own[action] + offset, *own[action + 1 :])
        after = self.play.next_state(self.rule, state, self.eps, 1)
        return tuple(self._read(after, *slot) - self._read(state, *slot) for slot in slots or self.slots)

    @cached_property
    def _at_rest(self) -> Vector:
        """The offsets that bring the memory to rest."""
        count, offsets = self.count, (self.play.numbers.zero,) * len(self.slots)
        if all(abs(change) < STILL for change in self._changes(offsets)[count:]):
            return offsets
        slopes = [row[count:] for row in self.play.jacobian(self._changes, offsets)[count:]]
        try:
            step = self.solver.lu_solve(self.solver.matrix(slopes), self.solver.matrix(self._changes(offsets)[count:]))
        except ZeroDivisionError:
            raise NotRecomputed("the memory did not come to rest") from None
        return (*offsets[:count], *(-self.play.numbers.mpf(entry) for entry in step))

    @cached_property
    def _leads(self) -> Vector:
        """What the p of each unplayed action gains over the played ones."""
        return self._changes(self._at_rest, [("p", a) for a in self.unplayed]) if self.unplayed else ()

    @cached_property
    def _excess(self) -> Real:
        """Positive if an eigenvalue repels, and negative if all attract. It is relative to the Jacobian's entries."""
        excesses = list(self._leads)
        if self.slots:
            slopes = self.solver.matrix(self.play.jacobian(self._changes, self._at_rest))
            try:
                values = self.solver.eig(slopes)[0] if slopes.rows == 1 else self.solver.eig(slopes, right=False)
            except RuntimeError:
                raise NotRecomputed("the eigenvalues were not found") from None
            scale = max(1, self.solver.mnorm(slopes, 1))
            excesses += [(abs(1 + value) - 1 if self.rule.is_discrete else value.real) / scale for value in values]
        return max(excesses)

    def may_be(self, name: str, truth: bool) -> bool:
        """False only where the numbers clearly say otherwise."""
        kept = keeps_face(self.rule, np.array([float(mpmath.sign(lead)) for lead in self._leads]))
        entering = compress(self._leads, kept < 0)
        change = max(map(abs, [*self._changes(self._at_rest), *entering]), default=0)
        if change > NEUTRAL:
            return not truth
        if name == AT_REST and truth:
            return True
        if name == AT_REST or change > STILL:
            raise NotRecomputed("the differences do not tell whether the equilibrium moves")
        margin = -self._excess if name == STABLE else self._excess
        return margin > -NEUTRAL if truth else margin < NEUTRAL
