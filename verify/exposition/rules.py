"""A learning rule in formulas, for a reader who cannot be taken to know it."""

import re
from collections.abc import Collection

from verify.claims.statement import Statement
from verify.dynamics.model import Dynamics
from verify.exposition.typesetting import template, typeset
from verify.language.parser import parse
from verify.results.blocks import Block, Display, Inline, Math, listed, say

_EQUALS = re.compile(r"(?<![<>=!])=(?!=)")


def _own_names(rule: Dynamics) -> set[str]:
    """Its parameters, memory and temporaries."""
    targets = {line.target for line in (*rule.first_memory, *rule.lines)} - {"p"}
    return targets | {name for name, _ in rule.parameters}


def _line(statement: Statement, text: str, sign: str, own: Collection[str]) -> Math:
    target, value = (parse(side.strip()) for side in _EQUALS.split(text))
    return typeset(statement, target, own) + f" {sign} " + typeset(statement, value, own)


def round_of(statement: Statement, rule: Dynamics) -> list[Math]:
    """The assignments of one round, or the rates of a flow."""
    sign = r"\leftarrow" if rule.is_discrete else "="
    return [_line(statement, text, sign, _own_names(rule)) for text in rule.update or rule.flow]


def _parameters(statement: Statement, rule: Dynamics) -> list[Block]:
    own = _own_names(rule)
    given = [
        typeset(statement, name if value is None else f"{name} == {value}", own) for name, value in rule.parameters
    ]
    if not given:
        return []
    assumed = [typeset(statement, text, own) for text in rule.assume]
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
        blocks: list[Block] = [say(*text, " by"), Display(_line(statement, rule.choice, "=", own))]
    else:
        blocks = [say(*text, " by softmax" if rule.is_softmax else " through a regulariser", ", as defined below.")]
    if not rule.is_deterministic:
        blocks.append(say("In each round the players draw their actions from these strategies, independently."))
    if rule.memory:
        blocks += [say("The rule has a memory, which starts as")]
        blocks += [Display(_line(statement, line, r"\leftarrow", own)) for line in rule.memory]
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
