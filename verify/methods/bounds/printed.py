"""The bounds on det J over S1 that Cheung, Piliouras and Tao print for MWU, to set beside a game's own."""

from dataclasses import dataclass
from fractions import Fraction

from verify.games.game import ONE_POPULATION, ZERO_SUM, Game
from verify.games.measures import distance, gaps, strength


@dataclass(frozen=True)
class Printed:
    """The theorem promises det J >= 1 + factor * eps^order for eps <= max_eps, and payoffs within [-1, 1]."""

    id: str
    factor: Fraction
    order: int
    max_eps: Fraction
    payoffs_fit: bool

    def lower(self, eps: Fraction) -> Fraction:
        return 1 + self.factor * eps**self.order

    def covers(self, eps: Fraction) -> bool:
        return self.payoffs_fit and eps <= self.max_eps


def printed(game: Game, delta: Fraction) -> Printed | None:
    """None if the paper has no theorem for this class of game."""
    n, m, fits = game.shape[0], game.shape[-1], game.a_max <= 1
    if not delta or min(n, m) < 2:
        return None
    if game.kind == ONE_POPULATION and min(gaps(game.A)) >= 0:
        if s := strength(game.A):
            return Printed("4.7", delta**2 * s / 2, 1, delta**2 * s / (16 * n**2), fits)
        if c := distance(game.A).c:
            return Printed("4.10", delta**2 * c / 16, 2, delta**2 * c / (256 * n**3), fits)
    if game.is_a(ZERO_SUM) and (c := distance(game.A).c):
        return Printed("4.2", delta**2 * c**2 / 8, 2, min(Fraction(1, 32 * n**2 * m**2), delta**2 * c**2 / 8), fits)
    return None
