"""A learning rule in formulas, for a reader who cannot be taken to know it."""

from collections.abc import Collection
from fractions import Fraction

from verify.claims.statement import Statement
from verify.dynamics.assignments import WrittenLine
from verify.dynamics.model import Dynamics
from verify.exposition.typesetting import template, typeset
from verify.language import tree
from verify.language.tree import Expr
from verify.results.blocks import Block, Display, Inline, Math, listed, say


def _own_names(rule: Dynamics) -> set[str]:
    """Its parameters, memory and temporaries."""
    targets = {line.target for line in (*rule.first_memory, *rule.lines)} - {"p"}
    return targets | {name for name, _ in rule.parameters}


def _line(statement: Statement, line: WrittenLine, sign: str, own: Collection[str]) -> Math:
    return typeset(statement, line.left, own) + f" {sign} " + typeset(statement, line.right, own)


def round_of(statement: Statement, rule: Dynamics) -> list[Math]:
    """The assignments of one round, or the rates of a flow."""
    key, sign = ("update", r"\leftarrow") if rule.is_discrete else ("flow", "=")
    return [_line(statement, line, sign, _own_names(rule)) for line in rule.written[key]]


def _parameter(name: str, value: Fraction | None) -> Expr:
    if value is None:
        return tree.name(name)
    above, below = map(tree.num, value.as_integer_ratio())
    return tree.node("==", tree.name(name), above if below == tree.ONE else tree.node("/", above, below))


def _parameters(statement: Statement, rule: Dynamics) -> list[Block]:
    own = _own_names(rule)
    given = [typeset(statement, _parameter(name, value), own) for name, value in rule.parameters]
    if not given:
        return []
    assumed = [typeset(statement, formula, own) for formula in rule.written_assumptions]
    limits: list[Inline] = [", with ", *listed(assumed)] if assumed else []
    return [say("Its parameters are " if given[1:] else "Its parameter is ", *listed(given), *limits, ".")]


def rule_blocks(statement: Statement) -> list[Block]:
    setting, rule = statement.setting, statement.setting.rule
    if not setting.kind or not statement.names_a_rule:
        return []
    own = _own_names(rule)
    sides = setting.game_class.sides
    strategies = [template(statement, f"`{side.strategy if side.about else 'z'}`") for side in sides]
    text: list[Inline] = ["Each action keeps a cumulative payoff, and the vector ", template(statement, "`p`")]
    text += [" of these is the point. It gives the strateg", "ies " if sides[1:] else "y ", *listed(strategies)]
    if rule.choice:
        blocks: list[Block] = [say(*text, " by"), Display(_line(statement, rule.written["choice"][0], "=", own))]
    else:
        blocks = [say(*text, " by softmax" if rule.is_softmax else " through a regulariser", ", as defined below.")]
    if not rule.is_deterministic:
        blocks.append(say("In each round the players draw their actions from these strategies, independently."))
    if rule.memory:
        blocks += [say("The rule has a memory, which starts as")]
        blocks += [Display(_line(statement, line, r"\leftarrow", own)) for line in rule.written["memory"]]
    if rule.is_discrete:
        rounds = "Rounds 0 and 1 share the start. Each later round" if rule.repeats_start else "Each round"
        opening = f"{rounds} does the following{', in order' if rule.update[1:] else ''}, for all actions at once:"
    else:
        opening = "In continuous time,"
    blocks += [say(opening), *map(Display, round_of(statement, rule))]
    if sum(line.target == "p" for line in rule.lines) > 1:
        blocks.append(say("The strategies and payoffs in each line are those of the point as it then is."))
    if {"h", "mass", "radius"} & set(statement.names):
        blocks.append(say("The start is uncertain: it is drawn from a density, which each round carries along."))
    return blocks + _parameters(statement, rule)
