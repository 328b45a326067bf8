"""Whether the rule keeps the equilibrium z_star, and what its Jacobian there says. docs/stability.md has the terms."""

from collections.abc import Iterator

from verify.claims.entry import Entry, Offsets, Primitive
from verify.claims.game_class import GameClass

AT_REST, STABLE, UNSTABLE = NAMES = ("at_rest", "stable", "unstable")
REGULAR = "regular"


def payoff_array(game: GameClass) -> str:
    """The name of the array over all actions whose products with the strategies are the payoffs."""
    return "payoff" if game.player_counts else "U"


def _verdict(game: GameClass, name: str, about: str, words: str) -> Primitive:
    return Primitive(
        name,
        about,
        rf"z^*\ \text{{is {words}}}",
        varies="game eps",
        is_formula=True,
        needs_simplex=True,
        offsets=Offsets.BLIND,
        value=lambda cases: cases.at_equilibrium[name],
        reads=(payoff_array(game), "z_star", "eps"),
    )


def entries(game: GameClass) -> Iterator[Entry]:
    yield _verdict(game, AT_REST, "the equilibrium is a fixed point of the rule", "a fixed point")
    yield _verdict(game, STABLE, "the equilibrium is a fixed point, and all its eigenvalues attract", "stable")
    yield _verdict(game, UNSTABLE, "the equilibrium is a fixed point, and one of its eigenvalues repels", "unstable")
    # The Jacobian of the replicator field. The last term has the eigenvalue 1 across the simplex, and 0 along it.
    moved = "sum(z_star[a] * ((a == e) - mates[a,e] * z_star[e]) * slope_star[e,b] for e in actions)"
    entry = f"(a == b) * (z_star[a] == 0) * (u_star[a] - value_star[a]) + {moved} + mates[a,b] * z_star[a]"
    yield Entry("slope_star[a,b]", definition=game.slope("z_star"), needs_simplex=True)
    yield Entry(
        REGULAR,
        "every best reply is played in the equilibrium, and it is a simple solution of its equations",
        r"z^*\ \text{is regular}",
        f"det({entry} for a in actions for b in actions) != 0",
        is_formula=True,
        needs_simplex=True,
        offsets=Offsets.BLIND,
    )
