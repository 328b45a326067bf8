"""Counterexamples to a claim about the long run, from those to a claim about one point.

`always(F)` fails when F fails in some round, which the search finds by itself. Any other operator needs an orbit that
is known for ever, and the simplest one is a small box that is trapped around a fixed point.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from flint import fmpq_mat

from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq, to_fraction
from verify.claims.statement import Provenance, Sentence, Statement
from verify.errors import InputError
from verify.evaluation.cases import Witness, needs, with_regulariser
from verify.evaluation.choice import curve
from verify.evaluation.exact import ONE, Exact, each, midpoint
from verify.evaluation.judging import PRECISIONS, VIOLATES, Judgement, judge
from verify.evaluation.sequences import followed
from verify.games.game import ONE_POPULATION
from verify.language import tree
from verify.language.tree import OVER_ALL_ROUNDS, Expr

#: The point does not move and draws its neighbours in; or nothing moves at all.
_ATTRACTING = ("mates[a,b] * (move[a] - move[b]) == 0", "mates[a,b] * sum(abs(J[a,e] - J[b,e]) for e in actions) < 2")
_MOTIONLESS = ("a_max == 0",)
_HALF_WIDTHS = (Fraction(1, 10**3), Fraction(1, 10**12), Fraction(1, 10**30))

#: The witnesses of the claim that a witness of a claim about one round suggests.
Lift = Callable[[Witness], Iterator[Witness]]


def _at_rest(statement: Statement, expr: Expr) -> Expr:
    """The value for a density that stays at one point."""
    if expr.is_call("converges", "integrable") or expr == tree.name("bounded"):
        return tree.TRUE
    if expr.is_call("E", "next", "first", *OVER_ALL_ROUNDS):
        return _at_rest(statement, expr.args[0])
    if expr == tree.name("dh"):
        return tree.call("log", tree.name("det"))
    if expr == tree.name("mass"):
        definition = statement.vocabulary["mass"].definition
        assert definition is not None
        return _at_rest(statement, definition.body)
    return expr.map(lambda part: _at_rest(statement, part))


def _equilibrium(statement: Statement) -> Witness:
    """The one point at which all actions of a given game pay alike, which no sample would hit."""
    if not statement.game or not statement.setting.game_class.is_within(ONE_POPULATION):
        return {}
    first, *others = statement.game.A
    rows = [[ONE] * len(first), *([to_fmpq(a - b) for a, b in zip(row, first, strict=True)] for row in others)]
    if not (matrix := fmpq_mat(rows)).det():
        return {}
    x = tuple(to_fraction(row[0]) for row in matrix.inv().tolist())
    return {"x": x} if min(x) > 0 else {}


def _boxes(statement: Statement, witness: Witness) -> Iterator[Witness]:
    if "regulariser" in witness:
        statement = with_regulariser(statement, witness["regulariser"])
    game_class, centre = statement.setting.game_class, []
    for strategy in game_class.strategies_in(witness):
        with working_precision(PRECISIONS[0]):
            slope = curve(statement.vocabulary, Exact(), each(to_fmpq, np.array([strategy])), "slope_x")[0]
            centre.append([to_fraction(midpoint(entry - slope[-1])) for entry in slope])
    rest = {key: value for key, value in witness.items() if key not in game_class.strategy_keys}
    for half in _HALF_WIDTHS:
        unit = half**2 / 1000
        near: Any = [[round(entry / unit) * unit for entry in part] for part in centre]
        yield {**rest, "density": [{"centre": near if len(near) > 1 else near[0], "half_width": half}]}


def stand_ins(statement: Statement) -> Iterator[tuple[Statement, Lift]]:
    """Claims about one round whose counterexamples may be, or lead to, counterexamples to the statement."""
    if not statement.setting.kind or not statement.setting.rule.repeats_on_shifts or followed(statement):
        return

    def resting(sentences: tuple[Sentence, ...]) -> tuple[Sentence, ...]:
        return tuple(replace(sentence, formula=_at_rest(statement, sentence.formula)) for sentence in sentences)

    still = replace(statement, hypotheses=resting(statement.hypotheses), conclusions=resting(statement.conclusions))
    if {"h", "p", "radius", "t"} & set(still.names):
        return
    clear = ["x_min > 0", *["x_min != delta"] * ("mass" in statement.names)]  # the box must not straddle a border
    still = still.given(**_equilibrium(still))
    # Two players' Jacobian has the trace of the identity, so no interior point attracts.
    for texts in (
        [_ATTRACTING, _MOTIONLESS] if statement.setting.game_class.is_within(ONE_POPULATION) else [_MOTIONLESS]
    ):
        more = (still.sentence(text, Provenance.SETTING) for text in (*texts, *clear))
        yield replace(still, hypotheses=(*still.hypotheses, *more)), partial(_boxes, statement)


def confirmed(statement: Statement, witnesses: Iterable[Witness]) -> Judgement | None:
    """The first that breaks the statement. A number of which its stand-in did not speak is taken to be 1."""
    wanted = needs(statement)
    numbers = {key: statement.fixed.get(name, 1) for key, name in wanted.keys.items() if wanted.domains.get(name) == ()}
    for witness in witnesses:
        with suppress(InputError):  # it lacks an array that only another conclusion needs
            if (case := judge(statement, {**numbers, **witness})).status == VIOLATES:
                return case
    return None
