"""Variables that a hypothesis gives as a number which may be irrational, such as `Z == sum(exp(g[i]) for i in rows)`.

No rational value would meet that hypothesis. So a witness may leave the variable out, and it then stands for the other
side. Balls never confirm an equation, and this one holds by construction.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from flint import fmpq

from verify.claims.statement import Statement
from verify.claims.vocabulary import MODAL, Vocabulary
from verify.evaluation.evaluator import Evaluator
from verify.evaluation.exact import each
from verify.evaluation.numbers import Array
from verify.evaluation.sequences import Bare, solutions
from verify.language import tree
from verify.language.tree import Expr, Index, Template


class SolvedEquation(NamedTuple):
    """`comparison` says that name[indices] equals `body`, at each value of the body's further indices too."""

    name: str
    indices: tuple[Index, ...]
    body: Expr
    comparison: Expr

    @property
    def further(self) -> frozenset[Index]:
        return frozenset(index for index in self.body.free if not index.fixed and index not in self.indices)

    @property
    def meaning(self) -> Template:
        """The body at the first value of each further index."""
        return Template(self.indices, tree.rename(self.body, {own: Index("1", own.domain) for own in self.further}))


@lru_cache(maxsize=256)
def solved_variables(statement: Statement) -> Mapping[str, SolvedEquation]:
    if isinstance(statement, Bare) and statement.whole:
        return solved_variables(statement.whole)
    found: dict[str, SolvedEquation] = {}
    for sentence in () if statement.claim.small_step else statement.hypotheses:
        for comparison in _asserted_equations(sentence.formula):
            readings = _readings(statement, comparison)
            for reading in sorted(readings, key=lambda own: (len(own.further), own.body not in own.comparison.args)):
                if reading.name not in found and reading.name not in _read_by(statement.vocabulary, reading, found):
                    found[reading.name] = reading
                    break
    return found


def _asserted_equations(formula: Expr) -> Iterator[Expr]:
    if formula.op == "and" or formula.is_bind("all"):
        for part in formula.args:
            yield from _asserted_equations(part)
    elif formula.op == "==":
        yield formula


def _readings(statement: Statement, comparison: Expr) -> Iterator[SolvedEquation]:
    """The variable is one number in all rounds and at all points, so its equation must speak of neither."""
    vocabulary, (left, right) = statement.vocabulary, comparison.args
    definitions = (vocabulary[name].definition for name in vocabulary.reach(comparison))
    parts = [part for whole in (comparison, *(own.body for own in definitions if own)) for part in whole.walk()]
    if vocabulary.varies(comparison) & {"point", "time"} or any(part.is_call(*MODAL) for part in parts):
        return
    if not any(map(_may_be_irrational, parts)):
        return
    for target, body in (*solutions(left, right), *solutions(right, left)):
        if target.op != "name" or target.name not in vocabulary.variables:
            continue
        domains = [index.domain for index in dict.fromkeys(target.indices) if not index.fixed]
        is_whole = domains == [index.domain for index in vocabulary[target.name].parameters]
        if is_whole and target.name not in (*statement.fixed, *statement.setting.parameters):
            yield SolvedEquation(target.name, target.indices, body, comparison)


def _may_be_irrational(part: Expr) -> bool:
    return part.is_call("exp", "log", "power") or (part.op == "^" and part.args[1].value.denominator > 1)


def _read_by(vocabulary: Vocabulary, equation: SolvedEquation, others: Mapping[str, SolvedEquation]) -> list[str]:
    names = vocabulary.reach(equation.body)
    for name in names:
        if name in others:
            names += [new for new in vocabulary.reach(others[name].body) if new not in names]
    return names


def is_surely_constant(evaluated: Evaluator, expr: Expr, along: frozenset[Index]) -> Array:
    """For each exact case, whether the value is the same at all these indices: it is one rational number there, or
    one function of parts that are constant.
    """
    own = tuple(index for index in expr.free if index in along)
    if not own:
        return np.ones(1, bool)
    others = tuple(index for index in expr.free if not index.fixed and index not in along)
    values = evaluated.over(expr, (*own, *others))
    first = values[(slice(None), *[slice(1)] * len(own))]
    equal = each(lambda a, b: type(a) is fmpq is type(b) and a == b, values, first).astype(bool)
    constant = equal.reshape(len(values), -1).all(axis=1)

    is_operation = expr.op in ("+", "-", "*", "/", "^", "neg") or expr.is_call("exp", "log", "power", "abs")
    if expr.op == "name" and (definition := evaluated.vocabulary[expr.name].definition):
        parts: tuple[Expr, ...] = (definition.at(expr.indices),)
    elif is_operation or (expr.is_bind("sum") and len(expr.args) == 1):
        parts = expr.args
    else:
        return constant
    return constant | reduce(np.logical_and, (is_surely_constant(evaluated, part, frozenset(own)) for part in parts))
