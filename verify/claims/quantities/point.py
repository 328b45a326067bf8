"""The strategies and payoffs at one point, and their derivatives in the cumulative payoffs."""

from collections.abc import Iterator
from operator import methodcaller

from verify.claims.entry import Entry, Offsets, Primitive
from verify.claims.game_class import GameClass


def entries(game: GameClass) -> Iterator[Entry]:
    least = []
    for side in game.sides:
        head = f"{side.strategy}[{side.letter}]"
        yield game.mixed_strategy(head, about=side.about, varies="point", value=methodcaller("strategy", side.strategy))
        least.append(f"min({head} for {side.letter} in {side.domain})")
    yield Entry("z[a]", "the probability of any action", definition=game.per_action("x[j]", "y[k]"))
    x_min = f"min({', '.join(least)})" if least[1:] else least[0]
    yield Entry("x_min", "the least probability of any action", r"x_{\min}", x_min, axioms=("x_min >= 0",))
    yield Primitive(
        "p[a]", "the cumulative payoff of an action", varies="point", value=lambda cases: cases.cumulative_payoffs()
    )
    yield Entry("u[a]", "the payoff of an action at the point", definition=game.payoff("z"), offsets=Offsets.SHIFTED)

    yield Entry("H[a,b]", "the Jacobian of the strategies in p", "", "W[a] * v[a] * ((a == b) - mates[a,b] * v[b])")
    yield Entry(
        "G[a,b]",
        "a matrix whose product with its transpose is H",
        "",
        "sqrt(W[a]) * ((a == b) - mates[a,b] * v[a]) * sqrt(v[b])",
    )
    yield Entry(
        "w[a]", "the weight of an action, which is 1 over the curvature of the regulariser", definition="W[a] * v[a]"
    )
    yield Entry("R[a,b]", "the Jacobian of the payoffs in p", definition="diff(u[a], p[b])")
    drift = "sum(R[a,b] * u[b] for b in actions)"
    yield Entry("drift[a]", "the change of a payoff as p moves along u", r"\dot{u}", drift, offsets=Offsets.BLIND)
    yield Entry("Q[a,b]", "the Jacobian of the drift", definition="diff(drift[a], p[b])")
