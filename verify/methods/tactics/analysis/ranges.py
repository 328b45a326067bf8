"""Guesses at what a rule keeps within range, which no hypothesis says: its memory, and what it takes logarithms of."""

from collections.abc import Iterator, Sequence
from functools import partial

from verify.claims.elaboration import NOW
from verify.claims.orbit_quantities import MEMORY
from verify.kernel.normal import over_sets
from verify.kernel.signature import Signature
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, node
from verify.methods.tactics import terms
from verify.methods.tactics.legible import tidied


def _unfolded(signature: Signature, formula: Expr) -> Iterator[Expr]:
    """Its parts, and in turn those of the definitions and the laws of its names."""
    pending, seen = [formula], set()
    while pending:
        for part in pending.pop().walk():
            yield part
            key = part.name, any(index.ahead for index in part.indices)
            if part.op == "name" and key not in seen:
                seen.add(key)
                pending += filter(None, [signature.definition(part), signature.axioms(part) if key[1] else None])


def entry_of(signature: Signature, name: str) -> Expr:
    """A built-in name in this round, with variables for its indices."""
    symbol = signature.symbol(name)
    assert symbol
    indices = over_sets(symbol.parameters)
    return tree.name(name, *terms.new_variables(indices), *symbol.parameters[len(indices) :])


def memory_in(signature: Signature, goal: Expr) -> list[Expr]:
    """The memory on which the goal depends."""
    names = (part.name for part in _unfolded(signature, goal)) if signature.setting.follows_orbit else ()
    return [entry_of(signature, name) for name in dict.fromkeys(names) if name.startswith(MEMORY)]


def side_conditions(signature: Signature, goal: Expr) -> list[Expr]:
    """That each logarithm in the rule's move has a value, if the goal depends on the move."""
    if not signature.setting.follows_orbit or all(part.name != "move" for part in _unfolded(signature, goal)):
        return []
    move = entry_of(signature, "move")
    arguments = [part.args[0] for part in (signature.definition(move) or move).walk() if part.is_call("log")]
    outside_sums = (argument for argument in dict.fromkeys(arguments) if set(argument.free) <= set(move.free))
    return [tree.bind("all", terms.variables_of(move), node(">", argument, ZERO)) for argument in outside_sums]


def guesses(memory: Expr, about_payoffs: Sequence[Expr]) -> Iterator[list[Expr]]:
    """For each side, the strongest first. Memory is mostly a past payoff or strategy, a mean of such, or a sum."""
    limits: dict[str, list[Expr]] = {">=": [], "<=": []}
    for formula in about_payoffs:
        body = formula.args[0] if formula.is_bind("all") else formula
        if body.op in limits and body.args[1] not in limits[body.op]:
            limits[body.op].append(body.args[1])
    below = [node(">", memory, ZERO), *(node(">=", memory, limit) for limit in (ZERO, *limits[">="]))]
    above = [node("<=", memory, limit) for limit in dict.fromkeys([*limits["<="], ONE])]
    for side in (below, above):
        yield [tree.bind("all", terms.variables_of(memory), guess) for guess in side]


def steady_range(signature: Signature, memory: Expr, about_payoffs: Sequence[Expr]) -> Iterator[Expr]:
    """For memory that is a multiple of itself and of a payoff: where it would rest if the payoff were the greatest."""
    later = signature.definition(tree.rename(memory, {NOW: NOW.shifted(ahead=1)})) or memory
    payoff = tree.name("u", *memory.indices)

    def at(own: Expr, paid: Expr, expr: Expr) -> Expr:
        return own if expr == memory else paid if expr == payoff else expr.map(partial(at, own, paid))

    bodies = (formula.args[0] if formula.is_bind("all") else formula for formula in about_payoffs)
    kept = tidied(node("-", at(ONE, ZERO, later), at(ZERO, ZERO, later)))
    for greatest in dict.fromkeys(body.args[1] for body in bodies if body.op == "<="):
        limit = tidied(node("/", at(ZERO, greatest, later), node("-", ONE, kept)))
        if not limit.free and tree.constant(kept) not in (0, 1):
            yield tree.bind("all", terms.variables_of(memory), node("<=", tree.call("abs", memory), limit))
