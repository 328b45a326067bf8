"""The names that tie one round of an orbit to the next, and those of free vectors and of flows.

A claim follows an orbit when it reads a quantity of the point in another round. Its point is then the one that a start,
which is any finite p, has reached in round t.
"""

from collections.abc import Iterator
from dataclasses import replace

from verify.claims.entry import Entry, Offsets
from verify.claims.game_class import GameClass
from verify.dynamics.assignments import ACTION
from verify.dynamics.model import Dynamics
from verify.language import tree
from verify.language.parser import parse
from verify.language.tree import Expr, Template

MEMORY = "memory_"
_ON_ORBIT = "point time game eps"


def in_claims(rule: Dynamics, expr: Expr) -> Expr:
    """A tree of the rule, with its parameters and its memory under names that no built-in one can have."""
    names = {name: Template((), tree.name(f".{name}")) for name, value in rule.parameters if value is None}
    for target, indices, _ in rule.first_memory:
        names[target] = Template(indices, tree.name(MEMORY + target, *indices))
    return tree.substitute(expr, names)


def on_orbit(entry: Entry, game: GameClass, rule: Dynamics) -> Entry:
    """A name that the point gives directly, as it is along an orbit."""
    if "point" not in entry.varies.split():
        return entry
    moving = replace(entry, varies=_ON_ORBIT)
    if entry.head == "p[a]":
        softmax = ("z[a] * sum(mates[a,b] * exp(p[b]) for b in actions) == exp(p[a])",) if rule.is_softmax else ()
        return replace(moving, successor="p[a] + move[a]", axioms=softmax)
    for player, i, *_ in game.sides:
        if entry.head == f"{player}[{i}]" and rule.regulariser and rule.regulariser.is_steep:
            # By the law of exp, a move of p multiplies each weight of the softmax by a factor.
            law = f"next({entry.head}) == {entry.head} * exp(move[{i}]) / normaliser[{i}]" if rule.is_softmax else ""
            return replace(moving, axioms=(f"0 < {entry.head} < 1",), law=law)
    return moving


def orbit_quantities(rule: Dynamics) -> Iterator[Entry]:
    gain = "u[a] - sum(mates[a,b] * z[b] * u[b] for b in actions)"
    about = "what an action would have earned above its player, over the rounds before this one"
    yield Entry("regret[a]", about, r"\mathrm{Reg}", f"total({gain})", offsets=Offsets.BLIND)
    if rule.is_softmax:
        about = "the sum that makes the next strategy of an action's player add up to 1"
        weights = "sum(mates[a,b] * z[b] * exp(move[b]) for b in actions)"
        yield Entry("normaliser[a]", about, "Z", weights, axioms=("normaliser[a] > 0",))
    for target, indices, first in rule.own_memory:
        yield Entry(
            MEMORY + target + ("[a]" if indices else ""),
            varies=_ON_ORBIT,
            initial=in_claims(rule, first),
            successor=in_claims(rule, rule.unrolled.memory[target]),
        )


def free_vectors(game: GameClass, rule: Dynamics) -> Iterator[Entry]:
    """The strategies of a rule with a choice, which need not lie in a simplex. These replace the usual entries."""
    assert rule.choice_formula is not None
    yield Entry(
        "z[a]",
        "the strategies of all players, as the rule's choice gives them",
        "",
        in_claims(rule, rule.choice_formula),
    )
    for side in game.sides:
        yield Entry(f"{side.strategy}[{side.letter}]", side.about.replace("mixed ", ""), definition=f"z[{side.letter}]")
    yield Entry("x_min", "the least entry of any strategy", r"x_{\min}", "min(z[a] for a in actions)")
    yield Entry("H[a,b]", "the Jacobian of the strategies in p", definition="diff(z[a], p[b])")


def moved_choice(rule: Dynamics, shift: str) -> Expr:
    """The choice at p + shift."""
    assert rule.choice_formula is not None
    moved = tree.node("+", tree.name("p", ACTION), tree.name(shift, ACTION))
    return tree.substitute(in_claims(rule, rule.choice_formula), {"p": Template((ACTION,), moved)})


def flow_quantities(rule: Dynamics) -> Iterator[Entry]:
    (line,) = rule.lines
    yield Entry("velocity[a]", "the rate of a cumulative payoff", r"\dot{p}", in_claims(rule, line.value))
    yield Entry(
        "divergence",
        "the rate at which the flow changes log volume",
        r"\operatorname{div}",
        parse("sum(diff(velocity[a], p[a]) for a in actions)"),
    )
