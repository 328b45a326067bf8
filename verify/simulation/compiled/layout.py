"""The plan of a loop for FTRL, and where it finds a game's numbers."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, combinations

import sympy

from verify.dynamics import symbols
from verify.dynamics.closed_form import Subset, term_count
from verify.dynamics.ftrl import Ftrl
from verify.simulation.compiled.profiles import PlayerPair, is_crowded, link_size, links_of

#: Past this many terms, elimination is quicker than the closed form of det J.
MOST_CLOSED_FORM_TERMS = 100
#: (radius, degree) of the polynomials that give exp to a few times 1e-15 in a burst.
SERIES = [(0.02, 5), (0.1, 8), (1.1, 14)]


class PayoffForm(IntEnum):
    """The forms in which a link's payoffs are stored, times eps. Each is exact before it is rounded."""

    PAYOFFS = 0
    RELATIVE = 1  # less those of the player's last action
    INTERACTION = 2  # the relative payoffs, less those against the opponent's last action


@dataclass(frozen=True)
class Layout:
    """`shape` has one entry for one population. `varying` games change every round; `few` is for a lone orbit.

    A round's numbers are one row: each form of each link; then the coefficients of the closed form, or else for one
    population eps times the gaps, below the diagonal.
    """

    shape: tuple[int, ...]
    rule: Ftrl
    varying: bool = False
    few: bool = False

    commutes_with_shifts = True

    @property
    def key(self) -> str:
        h = self.rule.regulariser
        return repr((self.shape, self.varying, self.width, sympy.srepr((h.slope, h.weight, self.move))))

    def checkpoint_text(self) -> str:
        """A checkpoint's key hashes this text, which is therefore part of the format of checkpoints."""
        rule = self.rule
        update = f"Scheme(name={rule.adjective!r}, update={rule.next_p})"
        regulariser = f"Regulariser(h={rule.regulariser.h})"
        parts = f"regulariser={regulariser}, scheme={update}, optimism={rule.optimism!r}, name={rule.name!r}"
        return f"Layout(shape={self.shape}, rule=Rule({parts}), varying={self.varying}, few={self.few})"

    @cached_property
    def move(self) -> sympy.Expr:
        """The update's change of p, for a game that is already multiplied by eps."""
        eps = symbols.eps
        scaled = {symbols.payoff: eps, symbols.previous: eps, symbols.drift: eps**2}
        change = (self.rule.next_p - symbols.p).xreplace({name: name / unit for name, unit in scaled.items()})
        return sympy.expand(change)

    @property
    def is_plain(self) -> bool:
        return bool(self.move == symbols.payoff)

    @cached_property
    def starts(self) -> list[int]:
        """Where each player's actions begin in a state, and then its length."""
        return list(accumulate(self.shape, initial=0))

    @property
    def dimension(self) -> int:
        """That of the differences p_j - p_n, which alone decide the strategies and the determinant."""
        return sum(self.shape) - len(self.shape)

    @cached_property
    def links(self) -> list[PlayerPair]:
        return links_of(self.shape)

    @property
    def link_size(self) -> int:
        return link_size(self.shape)

    @cached_property
    def monomials(self) -> list[tuple[Subset, Subset]] | None:
        """The (S, T) of the terms of det J - 1, if the loop uses the closed form."""
        n, others = self.shape[0], self.shape[1:]
        if not self.is_plain or self.varying or len(others) > 1 or term_count(self.shape) > MOST_CLOSED_FORM_TERMS:
            return None
        return [
            (S, T)
            for size in range(2, n + 1)
            for S in combinations(range(n), size)
            for T in (combinations(range(others[0]), size) if others else [()])
        ]

    @property
    def bursts(self) -> bool:
        return bool(self.monomials) and self.rule.regulariser.is_entropy

    @property
    def unrolled(self) -> bool:
        return self.monomials is not None or (self.dimension <= (6 if len(self.shape) == 3 else 4) and self.tunes_loops)

    @property
    def tunes_loops(self) -> bool:
        return len(self.shape) <= 3 or not (is_crowded(self.shape) or self.move.has(symbols.drift))

    @property
    def width(self) -> int:
        if self.few:
            return 4
        if self.monomials is not None or self.dimension <= 3:
            return 16
        return 8 if self.dimension <= (6 if self.rule.has_memory else 16) else 4
