"""A rule that draws its actions: the names of a draw, and the mean over this round's draw as a finite sum.

At the start of a round each player draws one action from its strategy, independently of the other. A claim about such a
rule holds if, for each game, start and value of its variables, it holds in almost every play.
"""

import math
from collections.abc import Iterator, Mapping
from operator import methodcaller

from verify.claims.entry import Entry, Primitive
from verify.claims.game_class import GameClass
from verify.claims.lookup import Names
from verify.errors import InputError
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import Expr, Index

PLAYED = "_played"
#: The primitives that hold the draw.
DRAWN = ("x" + PLAYED, "y" + PLAYED)
_FUNCTIONS = ("abs", "exp", "log", "min", "max", "power", "whole", "indicator", "eigenvalue")


def entries(game: GameClass) -> Iterator[Entry]:
    for side in game.sides:
        head = f"{side.strategy}{PLAYED}[{side.letter}]"
        yield Primitive(
            head,
            varies="point time",
            axioms=(f"{head} == 0 or {head} == 1",),
            margin=1,
            never_negative=True,
            value=methodcaller("played", side.strategy),
        )
    about = "1 for the action that its player draws in this round, else 0"
    yield Entry("played[a]", about, r"\mathrm{played}", game.per_action(f"x{PLAYED}[j]", f"y{PLAYED}[k]"))
    about = "the payoff of an action against the one that the opponent draws"
    yield Entry(f"u{PLAYED}[a]", about, r"\hat{u}", game.payoff("played"))


def _is_within_the_round(expr: Expr) -> bool:
    """Whether it reads its arguments in the present round. An operator that is not listed here is taken not to."""
    return expr.op != "call" or expr.name in _FUNCTIONS


def latest_draw(vocabulary: Names, expr: Expr) -> float:
    """No draw that the value reads is more than so many rounds ahead. -1 means that it is known before this one."""
    if "point" not in vocabulary.varies(expr):
        return -math.inf
    if expr.op == "name":
        if expr.name.startswith("."):  # a field, of which nothing is known
            return math.inf
        definition = vocabulary[expr.name].definition
        return latest_draw(vocabulary, definition.body) if definition else 0 if expr.name in DRAWN else -1
    inner = max(latest_draw(vocabulary, arg) for arg in expr.args)
    if expr.is_call("next"):
        return inner + 1
    if expr.is_call("total"):
        return inner - 1
    if expr.is_call("first"):
        return -math.inf if inner < 0 else math.inf
    return inner if _is_within_the_round(expr) else math.inf


def expected(vocabulary: Names, expr: Expr) -> Expr:
    """The conditional expectation, given all earlier rounds: each outcome of the draw, times its probability."""
    sides = vocabulary.setting.game_class.sides
    # No text can hold a name with a prime, and an expectation inside this one has fewer.
    primes = 1 + max((index.name.count("'") for part in expr.walk() for index in part.indices), default=0)
    outcome = {side.strategy + PLAYED: Index(side.letter + "'" * primes, side.domain) for side in sides}
    chances = (tree.name(side.strategy, action) for side, action in zip(sides, outcome.values(), strict=True))
    return tree.bind("sum", outcome.values(), tree.product(*chances, _given(vocabulary, expr, outcome)))


def _given(vocabulary: Names, expr: Expr, outcome: Mapping[str, Index]) -> Expr:
    """The value if this round's draw has that outcome, in names that are known before it."""
    if latest_draw(vocabulary, expr) < 0:
        return expr
    if expr.op == "name" and expr.name in outcome:
        return tree.call("indicator", Expr("same", indices=(*expr.indices, outcome[expr.name])))
    if expr.op == "name" or not _is_within_the_round(expr):
        return _given(vocabulary, _unfolded(vocabulary, expr), outcome)
    return expr.map(lambda part: _given(vocabulary, part, outcome))


def _unfolded(vocabulary: Names, expr: Expr) -> Expr:
    """The same value, one step nearer to this round's draw."""
    if expr.op == "name" and (definition := vocabulary[expr.name].definition):
        return definition.at(expr.indices)
    inner = expr.args[0] if expr.is_call("next") and latest_draw(vocabulary, expr) == 0 else tree.ZERO
    if inner.is_call("total"):
        return tree.node("+", inner, *inner.args)
    if inner.op == "name":
        quantity = vocabulary[inner.name]
        if quantity.definition:
            return vocabulary.shifted("next", quantity.definition.at(inner.indices))
        if quantity.successor:
            return quantity.successor.at(inner.indices)
        if quantity.law and (law := quantity.law.at(inner.indices)).op == "==" and law.args[0] == expr:
            return law.args[1]
    raise InputError(
        f"expected takes what this round's draw settles, and {to_text(expr)} is not that; "
        "for a later round write expected(next(expected(...)))"
    )
