"""Follow the regularised leader with optimism: the rules for which there are series, closed forms and compiled loops.

Those accelerators take an `Ftrl`, and a rule has one only if its text was recognised as such an update.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from verify.algebra.polynomials import UNIT, substituted, unknown
from verify.dynamics.assignments import ACTION, Assignment
from verify.dynamics.regularisers import Regulariser
from verify.dynamics.unrolling import DRIFT, EPS, PAYOFF, Change, Unrolled
from verify.language import tree

if TYPE_CHECKING:
    import sympy

MAX_OPTIMISM = 100

#: The payoff in the round before. It starts equal to the present one.
PREVIOUS = "previous"
#: The three terms of the move. A polynomial keeps the factors of each in the order of the alphabet.
_OF_PAYOFF, _OF_PREVIOUS, _OF_DRIFT = (EPS, PAYOFF), (EPS, PREVIOUS), (DRIFT, EPS, EPS)


@dataclass(frozen=True)
class FtrlUpdate:
    """p + eps u, and `optimism` times a correction: eps (u - previous u) with memory, and otherwise eps^2 drift.

    These are equations 3 and 10 of Cheung, Piliouras and Tao at optimism 1, and equation 1 at optimism 0.
    """

    optimism: Fraction
    has_memory: bool

    @property
    def past_weight(self) -> Fraction:
        """That of the correction eps (u - previous u)."""
        return self.optimism if self.has_memory else Fraction(0)

    @property
    def surrogate_weight(self) -> Fraction:
        """That of the correction eps^2 drift."""
        return self.optimism - self.past_weight

    @property
    def exact_through(self) -> int | None:
        """The last power of eps in which `settled` is the update, or None if it is so in all."""
        return 2 if self.has_memory else None

    @cached_property
    def change(self) -> Change:
        terms = {_OF_PAYOFF: 1 + self.past_weight, _OF_PREVIOUS: -self.past_weight, _OF_DRIFT: self.surrogate_weight}
        return {factors: weight for factors, weight in terms.items() if weight}

    @cached_property
    def settled_change(self) -> Change:
        """As a function of p alone: exact without memory, and through eps^2 from the second update with it.

        The last step was eps * payoff + O(eps^2), so Taylor's theorem gives the previous payoff to first order.
        """
        return substituted(self.change, PREVIOUS, {(PAYOFF,): UNIT, (DRIFT, EPS): -UNIT})

    @cached_property
    def first_change(self) -> Change:
        """In the first update, when the memory still equals the present."""
        return substituted(self.change, PREVIOUS, unknown(PAYOFF))

    @cached_property
    def next_p(self) -> sympy.Expr:
        return _after(self.change)

    @cached_property
    def settled(self) -> sympy.Expr:
        return _after(self.settled_change)

    @cached_property
    def first(self) -> sympy.Expr:
        return _after(self.first_change)

    @property
    def adjective(self) -> str:
        return "optimistic" if self.has_memory else "surrogate" if self.optimism else "plain"


def _after(change: Change) -> sympy.Expr:
    from verify.dynamics import symbols  # it loads SymPy

    return symbols.p + symbols.by_powers_of_step(change)


@dataclass(frozen=True)
class Ftrl(FtrlUpdate):
    regulariser: Regulariser
    name: str = field(compare=False)

    def __str__(self) -> str:
        return self.name


PLAIN = FtrlUpdate(Fraction(0), has_memory=False)


def recognised(memory: Sequence[Assignment], unrolled: Unrolled) -> FtrlUpdate | None:
    """The update that these texts amount to, if they amount to one."""
    change, present = unrolled.change, tree.name("u", ACTION)
    if not memory:
        weight = change.get(_OF_DRIFT, Fraction(0))
    elif len(memory) == 1 and memory[0].value == present == unrolled.memory[memory[0].target]:
        for factor, atom in unrolled.atoms.items():
            if atom == tree.name(memory[0].target, ACTION):
                change = substituted(change, factor, unknown(PREVIOUS))
        weight = -change.get(_OF_PREVIOUS, Fraction(0))
    else:
        return None
    if not 0 <= weight <= MAX_OPTIMISM or (memory and weight == 0):
        return None
    update = FtrlUpdate(weight, bool(memory))
    return update if update.change == change else None


def texts(optimism: Fraction, surrogate: bool) -> dict[str, list[str]]:
    """What the keys `optimism` and `surrogate` of a rule abbreviate."""
    if not optimism:
        return {"update": ["p[a] = p[a] + eps * u[a]"]}
    if surrogate:
        return {"update": [f"p[a] = p[a] + eps * u[a] + {optimism} * eps^2 * drift[a]"]}
    step = f"p[a] = p[a] + eps * (now[a] + {optimism} * (now[a] - old[a]))"
    return {"memory": ["old[a] = u[a]"], "update": ["now[a] = u[a]", step, "old[a] = now[a]"]}
