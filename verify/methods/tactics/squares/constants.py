"""Values for the constants of a claim at which it has a sum of squares. They are proposals, to be proved like any.

A conclusion that is linear in the constants gives a program in which they are further unknowns.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy import sparse

from verify.algebra.polynomials import negative
from verify.claims import elaboration
from verify.claims.elaboration import NOW, START
from verify.claims.statement import Statement
from verify.kernel.monomials import Poly, TooLarge
from verify.kernel.normal import blocks
from verify.kernel.theorems import Theorem
from verify.language.tree import Expr, node, rename
from verify.methods.tactics import derived
from verify.methods.tactics.goals import Context
from verify.methods.tactics.signs import as_sign
from verify.methods.tactics.squares.budget import DEFAULT, Spent, SquaresBudget
from verify.methods.tactics.squares.forms import Forms
from verify.methods.tactics.squares.matching import Matching
from verify.methods.tactics.squares.premises import spelt_out
from verify.methods.tactics.squares.proving import posed
from verify.methods.tactics.squares.rounding import solved
from verify.methods.tactics.squares.search import by_equations, programs
from verify.methods.tactics.squares.semidefinite import Program, System, one_thread

DENOMINATORS = (1, 4, 20, 100, 1000, 10**4, 10**6)
#: How near to an optimum in floats a fraction must be, to be taken for it.
ACCURACY = 1e-6
#: On the boundary of a program, the solver leaves a constant that must be 0 within this of it.
NOISE = 1e-4


class _NotLinear(Exception):
    pass


class _Goal(NamedTuple):
    quantity: Expr
    relation: str
    local: list[Theorem]


class _Condition(NamedTuple):
    """constant + coefficients . values is 0, or is not negative."""

    constant: float
    coefficients: list[float]
    is_equation: bool


def feasible(choices: Sequence[Statement], names: Sequence[str]) -> Iterator[list[Fraction]]:
    """Simple values, and 0 only where nothing else will do. `names` are as formulas have them, such as ".K"."""
    budget = SquaresBudget(DEFAULT)
    with suppress(Spent, TooLarge, _NotLinear):
        for matchings, conditions in _ladder(choices, names, budget):
            values: list[Fraction] = []
            estimate = _solution(matchings, conditions, len(names), budget)
            while estimate is not None and len(values) < len(names):
                place = len(values)
                guess = Fraction(estimate[place] * (abs(estimate[place]) > NOISE))
                nearby = [guess.limit_denominator(denominator) for denominator in DENOMINATORS]
                for value in sorted(dict.fromkeys([Fraction(1), *nearby, Fraction(-1)]), key=lambda value: value == 0):
                    fixed = _Condition(-float(value), list(np.eye(len(names))[place]), True)
                    estimate = _solution(matchings, [*conditions, fixed], len(names), budget)
                    if estimate is not None:
                        values, conditions = [*values, value], [*conditions, fixed]
                        break
            if estimate is not None:
                yield values


def extreme(choices: Sequence[Statement], name: str, sign: int) -> Iterator[Fraction]:
    """The greatest value that each program allows, or with sign -1 the least, and then one just short of it."""
    budget = SquaresBudget(DEFAULT / 2)
    with suppress(Spent, TooLarge, _NotLinear):
        for matchings, conditions in _ladder(choices, [name], budget):
            if (estimate := _solution(matchings, conditions, 1, budget, -sign)) is not None:
                best, reach = Fraction(estimate[0]), ACCURACY * max(abs(estimate[0]), 1e-3)
                nearby = (best.limit_denominator(denominator) for denominator in DENOMINATORS[:-1])
                yield from [value for value in nearby if abs(value - best) < reach][:1]
                yield Fraction(f"{float(best) - sign * 100 * reach:.5g}")


def _ladder(
    choices: Sequence[Statement], names: Sequence[str], budget: SquaresBudget
) -> Iterator[tuple[list[Matching], list[_Condition]]]:
    """Ever larger programs, one for each comparison that is claimed, and what the hypotheses say of the values."""
    ladders, conditions = [], []
    for statement in choices:
        context = Context(statement.with_values_assumed())
        forms = Forms(context.signature, budget)
        bound = [theorem for theorem in context.hypotheses if _mentions(theorem.conclusion, names)]
        context.hypotheses = [theorem for theorem in context.hypotheses if theorem not in bound]
        conditions += [own for theorem in bound for own in _conditions(forms, theorem.conclusion, names)]
        for formula in elaboration.conclusions(statement):
            for goal in _goals(context, formula, []):
                if _mentions(goal.quantity, names):
                    ladders.append(_programs(context, forms, goal, names))
    current = [next(ladder, None) for ladder in ladders]
    while current and all(current):
        yield list(filter(None, current)), conditions
        larger = [next(ladder, None) for ladder in ladders]
        if not any(larger):
            return
        current = [new or old for new, old in zip(larger, current, strict=True)]


def _mentions(expr: Expr, names: Sequence[str]) -> bool:
    return any(part.op == "name" and part.name in names for part in expr.walk())


def _goals(context: Context, formula: Expr, local: list[Theorem]) -> Iterator[_Goal]:
    """A comparison with round 0 is to hold because each round moves its sides no closer."""
    if formula.op == "and":
        for part in formula.args:
            yield from _goals(context, part, local)
    elif formula.op == "implies":
        yield from _goals(context, formula.args[1], [*local, *derived.assumed(context.signature, formula.args[0])])
    elif formula.is_bind("all"):
        for block in blocks(formula.indices):
            yield from _goals(context, rename(formula.args[0], block), local)
    elif bounds := spelt_out(context.signature, formula):
        yield from _goals(context, bounds, local)
    elif sign := as_sign(formula):
        quantity, relation = sign
        if START in quantity.free and NOW in quantity.free:
            quantity = node("-", rename(quantity, {NOW: NOW.shifted(ahead=1)}), quantity)
        yield _Goal(quantity, relation, local)


def _parts(poly: Poly, names: Sequence[str]) -> list[Poly]:
    """The part without a constant, and the factor of each."""
    parts: list[Poly] = [{} for _ in range(len(names) + 1)]
    for monomial, scale in poly.items():
        own = [part for part in monomial if part[0][0] in names]
        if len(own) > 1:
            raise _NotLinear
        place = names.index(own[0][0][0]) + 1 if own else 0
        parts[place][tuple(part for part in monomial if part not in own)] = scale
    return parts


def _conditions(forms: Forms, formula: Expr, names: Sequence[str]) -> Iterator[_Condition]:
    with suppress(_NotLinear):
        if sign := as_sign(formula):
            parts = _parts(forms.of(sign[0]), names)
            if all(part.keys() <= {()} for part in parts):
                constant, *coefficients = (float(part.get((), 0)) for part in parts)
                yield _Condition(constant, coefficients, sign[1] == "==")


def _programs(context: Context, forms: Forms, goal: _Goal, names: Sequence[str]) -> Iterator[Matching]:
    problem = posed(context, goal.quantity, goal.local, forms)
    if any(_mentions(meaning.body, names) for meaning in forms.normal.glossary.parts.values()):
        raise _NotLinear
    fixed, *factors = _parts(problem.goal, names)
    terms = {monomial: Fraction(1) for part in (fixed, *factors) for monomial in part}
    search = by_equations if goal.relation == "==" else programs
    return search(replace(problem, goal=terms), [fixed, *map(negative, factors)])


def _solution(
    matchings: list[Matching], conditions: list[_Condition], count: int, budget: SquaresBudget, cost: int = 0
) -> np.ndarray | None:
    """The programs side by side, with the constants in common. `cost` is that of the first constant."""
    heights = [len(matching.program.target) for matching in matchings]
    starts, height = np.cumsum([0, *heights]), sum(heights) + len(conditions)

    def placed(matrix: sparse.sparray, start: int) -> sparse.csr_array:
        return sparse.csr_array(sparse.eye_array(height, matrix.shape[0], k=-start) @ matrix)

    matrices, face, own = [], [], []
    shared = np.zeros((height, count))
    for matching, start in zip(matchings, starts, strict=False):
        matrices += [placed(block, start) for block in matching.program.blocks]
        face += matching.face
        free = placed(matching.program.free, start).toarray()
        shared += free[:, :count] / np.array(matching.free_units[:count], dtype=float)
        own.append(free[:, count:])
    for row, condition in enumerate(conditions, starts[-1]):
        shared[row] = condition.coefficients
        if not condition.is_equation:
            matrices.append(placed(sparse.csr_array([[-1.0]]), row))
            face.append(np.eye(1))
    targets = [matching.program.target for matching in matchings]
    target = np.concatenate([*targets, [-condition.constant for condition in conditions]])
    system = System(Program(matrices, sparse.csc_array(np.hstack([shared, *own])), target), face)
    objective = np.zeros(len(system.units))
    objective[system.starts[-1]] = cost
    with one_thread():
        values = solved(system, budget, objective)
    return None if values is None else values[system.starts[-1] :][:count]
