"""Update schemes: how one cumulative payoff moves, written once for every game and regulariser."""

from dataclasses import dataclass
from functools import cached_property

import sympy

eps = sympy.Symbol("eps", positive=True)
#: The cumulative payoff of an action.
p = sympy.Symbol("p", real=True)
#: Its payoff u now, and in the round before. The latter is a scheme's only memory; it starts equal to the former.
payoff, previous = sympy.symbols("payoff previous", real=True)
#: (du/dp) u: how fast the payoff changes when p moves along u.
drift = sympy.Symbol("drift", real=True)


@dataclass(frozen=True)
class Scheme:
    """`update` is the next p, linear in payoff, previous and drift."""

    name: str
    update: sympy.Expr

    @property
    def has_memory(self) -> bool:
        return bool(self.update.has(previous))

    @cached_property
    def settled(self) -> sympy.Expr:
        """The update as a map of p alone: exact without memory, and through eps^2 from the second update with it.

        The last step was eps * payoff + O(eps^2), so Taylor's theorem gives the previous payoff to first order.
        """
        return sympy.expand(self.update.subs(previous, payoff - eps * drift))

    @cached_property
    def first(self) -> sympy.Expr:
        """The first update, when the memory still equals the present."""
        return sympy.expand(self.update.subs(previous, payoff))


def optimistic(optimism: sympy.Expr) -> Scheme:
    """Equation 3 of Cheung, Piliouras and Tao at optimism 1, and equation 1 at optimism 0."""
    update = p + eps * (payoff + optimism * (payoff - previous))
    return Scheme("optimistic" if optimism else "plain", update)


def surrogate(optimism: sympy.Expr) -> Scheme:
    """Equation 10 at optimism 1, without its remainder."""
    return Scheme("surrogate" if optimism else "plain", p + eps * payoff + optimism * eps**2 * drift)


PLAIN = optimistic(sympy.Integer(0))
