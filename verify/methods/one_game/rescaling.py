"""A game divided by M, with the step multiplied by M, has the same dynamics and may meet the bound on payoffs."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from verify.algebra.enclosure import Enclosure
from verify.claims.statement import Sentence, Statement
from verify.errors import option
from verify.language import tree


def payoff_bounds(statement: Statement) -> dict[Sentence, Fraction]:
    """The hypotheses `a_max <= M`, each with its M."""
    bounds = {}
    for sentence in statement.hypotheses:
        formula = sentence.formula
        if formula.op == "<=" and formula.args[0] == tree.name("a_max"):
            bound = tree.constant(formula.args[1])
            if bound is not None and bound > 0:
                bounds[sentence] = bound
    return bounds


def can_rescale(statement: Statement) -> bool:
    """FTRL sees the payoffs only through their product with the step. Another rule may tell the two games apart."""
    return statement.rule is None or statement.rule.is_ftrl


def rescaled(readings: Sequence[Statement]) -> list[Statement]:
    """For the least M >= 1 that meets the payoff bound in each reading, so that they all speak of one game and step."""
    scale = max(map(_least_scale, readings))
    return [_divided(statement, scale) for statement in readings]


def _least_scale(statement: Statement) -> Fraction:
    assert statement.game
    if statement.rule:
        statement.rule.require(option("rescale"), "is_ftrl")
    game_class = statement.setting.game_class  # it says which payoffs count
    values = game_class.values_of(statement.game)
    a_max = max(np.abs(np.array(values[name], dtype=object)).max() for name in game_class.payoffs)
    return max([Fraction(1), *(a_max / bound for bound in payoff_bounds(statement).values())])


def _divided(statement: Statement, scale: Fraction) -> Statement:
    assert statement.game and statement.scale is None
    step = {"eps": statement.fixed["eps"] * scale} if "eps" in statement.fixed else {}
    return replace(statement.given(statement.game.scaled(1 / scale), **step), scale=scale)


def in_own_units(step: Fraction | Enclosure, scale: Fraction) -> Fraction | Enclosure:
    return Enclosure(step.lower / scale, step.upper / scale) if isinstance(step, Enclosure) else step / scale
