"""The search for a certificate: programs of growing size, and the identity that the first solution gives."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from verify.algebra.polynomials import combine, constant, difference, times
from verify.kernel.monomials import Poly
from verify.language import tree
from verify.language.tree import Expr, Index, node
from verify.methods.tactics.squares.bases import Bases, Block, Level, TooMany
from verify.methods.tactics.squares.centring import in_centred_arrays
from verify.methods.tactics.squares.forms import added, content, single
from verify.methods.tactics.squares.matching import Matching
from verify.methods.tactics.squares.problem import Problem
from verify.methods.tactics.squares.rewriting import Multiple
from verify.methods.tactics.squares.rounding import exact_solution
from verify.methods.tactics.squares.semidefinite import one_thread
from verify.methods.tactics.squares.slacks import in_slacks
from verify.methods.tactics.squares.solutions import Solution, Square

#: For a goal with sums.
LEVELS = (
    Level(1, 0),
    Level(2, 0),
    Level(3, 0),
    Level(1, 2),
    Level(2, 2),
    Level(4, 0),
    Level(3, 0, loose=True),
    Level(4, 0, loose=True),
    Level(3, 2, loose=True),
)
#: For a goal without: the degree of a positive factor for the goal, and the excess of degree.
MULTIPLIED = ((0, 0), (0, 1), (1, 0), (0, 2), (2, 0), (0, 3), (0, 4), (3, 0), (2, 2), (4, 0))
#: The most entries, in all the matrices of one program, for a goal with sums and for one without.
MAX_ENTRIES = {True: 3500, False: 6000}
#: A program with more entries is made smaller by symmetry, if it has any.
FEW_ENTRIES = 700


class FoundIdentity(NamedTuple):
    #: `multiplier * quantity == E`, where E has its sign on its face.
    equation: Expr
    #: Whether its left side is rather a polynomial whose mean over the orders of the variables is the quantity.
    is_part: bool = False


def programs(problem: Problem, parts: Sequence[Poly] = (), may_average: bool = False) -> Iterator[Matching]:
    """Ever larger ones. `parts` are as a Matching takes them."""
    for posed in dict.fromkeys([problem.homogeneous(), problem]):
        own = posed if parts else in_slacks(posed)
        averaged = own.averaged() if may_average and own is posed else None
        #: For each degree of a positive factor, the bases to choose from.
        choices, tried = {0: [Bases(each) for each in (own, averaged) if each]}, set()
        for power, level in [(0, level) for level in LEVELS] if own.has_sums else _ladder(choices[0][0]):
            if power not in choices:
                multiplied = None if parts else _multiplied(own, power)
                choices[power] = [Bases(multiplied)] if multiplied else []
            for bases in choices[power]:
                with suppress(TooMany):
                    blocks = bases.blocks(level)
                    sizes = tuple(len(block.basis) for block in blocks)
                    most = MAX_ENTRIES[own.has_sums] if bases is choices[power][-1] else FEW_ENTRIES
                    if sum(size * (size + 1) / 2 for size in sizes) > most:
                        continue
                    key = bases, sizes, level if own.equations and not own.scales else None
                    if key not in tried:
                        tried.add(key)
                        yield Matching(bases.problem, blocks, bases.degree(level), parts)
                    break


def _ladder(bases: Bases) -> list[tuple[int, Level]]:
    """For a goal without sums. A level that limits each power has smaller blocks, so it comes before
    the first that has nearly as many equations.
    """
    problem, ladder = bases.problem, [(power, Level(0, excess)) for power, excess in MULTIPLIED]
    count = len(problem.top_powers(problem.goal))

    def equations(power: int, level: Level) -> int:
        if level.each:
            return math.prod(limit + 1 for limit in bases.limits(level))
        return math.comb(bases.degree(level) + power + count, count)

    for excess in () if problem.scales or count < 2 else range(3):
        new = 0, Level(0, excess, each=True)
        larger = [place for place, old in enumerate(ladder) if equations(*old) > 3 / 4 * equations(*new)]
        if larger:
            ladder.insert(larger[0], new)
    return ladder


def _multiplied(problem: Problem, degree: int) -> Problem | None:
    """After Polya and Reznick: times a power of the sum of the linear premises, or of the squares of the variables."""
    forms = problem.forms
    linear = [premise for premise in problem.inequalities if problem.top_degree(premise.poly) == 1]
    variables = sorted({part for monomial in problem.goal for part in monomial})
    if len(linear) >= len(variables) and combine((1, premise.poly) for premise in linear).keys() - {()}:
        terms, power = [premise.poly for premise in linear], degree
    elif degree % 2 == 0 and variables:
        terms, power = [single((part, part)) for part in variables], degree // 2
    else:
        return None
    terms += [] if problem.scales else [constant(1)]
    base = tree.total(map(forms.expression, terms))
    factor = base if power == 1 else node("^", base, tree.num(power))
    poly = reduce(times, [combine((1, term) for term in terms)] * power)
    return replace(
        problem,
        goal=forms.summed(times(problem.goal, poly), ()),
        multiplier=tree.product(problem.multiplier, factor),
        multiples=tuple(own._replace(factor=times(own.factor, poly)) for own in problem.multiples),
    )


def by_equations(problem: Problem, parts: Sequence[Poly] = ()) -> Iterator[Matching]:
    """Programs with no squares, for a quantity that is to be 0."""
    for excess in (0, 2) if problem.equations else (0,):
        with suppress(TooMany):
            yield Matching(problem, [], Bases(problem).degree(Level(0, excess)), parts)


def identities(problem: Problem, quantity: Expr, relation: str, may_average: bool) -> Iterator[FoundIdentity | None]:
    """For each program, what it gives."""
    if not problem.goal:
        yield FoundIdentity(_identity(problem, quantity, [], []))
    elif not problem.is_unbounded:
        for matching in by_equations(problem) if relation == "==" else programs(problem, (), may_average):
            with one_thread():
                solution = exact_solution(matching.program, matching.face, problem.forms.budget, relation != ">")
            yield _written(matching, solution, quantity) if solution else None


def _written(matching: Matching, solution: Solution, quantity: Expr) -> FoundIdentity:
    terms: dict[tuple[tuple[Index, ...], tuple[Expr, ...]], list[Expr]] = {}
    for block, unit, squares in zip(matching.blocks, matching.block_units, solution.squares, strict=True):
        key = block.indices, tuple(premise.quantity for premise in block.factors)
        for square in squares:
            terms.setdefault(key, []).append(
                _square(matching.problem, block, square._replace(weight=square.weight * unit))
            )
    sums = [
        tree.bind("sum", indices, tree.product(*factors, added(squares)))
        for (indices, factors), squares in terms.items()
    ]
    numbers = zip(matching.multiples, matching.free_units, solution.numbers, strict=True)
    multiples = [own._replace(factor=combine([(unit * number, own.factor)])) for own, unit, number in numbers]
    problem = matching.problem
    equation = _identity(problem, quantity, sums, multiples)
    if not problem.averaged_over:
        return FoundIdentity(equation)
    part = problem.forms.expression(_expanded(matching, solution, multiples))
    return FoundIdentity(node("==", part, equation.args[1]), is_part=True)


def _expanded(matching: Matching, solution: Solution, multiples: list[Multiple]) -> Poly:
    """The polynomial that a solution without sums adds up to."""
    terms: list[tuple[int | Fraction, Poly]] = [(1, times(own.equation.poly, own.factor)) for own in multiples]
    for block, unit, squares in zip(matching.blocks, matching.block_units, solution.squares, strict=True):
        bases = [combine(zip(square.coefficients, block.basis, strict=True)) for square in squares]
        total = combine((square.weight, times(base, base)) for square, base in zip(squares, bases, strict=True))
        terms.append((unit, times(block.poly, total)))
    return combine(terms)


def _square(problem: Problem, block: Block, square: Square) -> Expr:
    base = combine(zip(square.coefficients, block.basis, strict=True))
    if base.keys() == {()}:
        return tree.num(square.weight * base[()] ** 2)
    unit = content(base)
    written = in_centred_arrays(problem, combine([(1 / unit, base)]), (*block.indices, *problem.outer))
    return tree.product(tree.num(square.weight * unit**2), node("^", written, tree.num(2)))


def _identity(problem: Problem, quantity: Expr, sums: list[Expr], multiples: list[Multiple]) -> Expr:
    left = quantity if problem.multiplier == tree.ONE else node("*", problem.multiplier, quantity)
    terms = [*sums, *_zeros(problem, [*problem.multiples, *multiples])]
    if problem.rewriting.rules:
        rest = difference(problem.forms.of(left), problem.forms.of(added(terms)))
        terms += _zeros(problem, problem.rewriting.reduced(rest)[1])
    return node("==", left, added(terms))


def _zeros(problem: Problem, multiples: list[Multiple]) -> list[Expr]:
    factors: dict[tuple[tuple[Index, ...], Expr], list[Poly]] = {}
    for indices, equation, factor in multiples:
        factors.setdefault((indices, equation.quantity), []).append(factor)
    terms = []
    for (indices, quantity), parts in factors.items():
        if factor := combine((1, part) for part in parts):
            written = problem.forms.expression(factor, (*indices, *problem.outer))
            terms.append(tree.bind("sum", indices, node("*", quantity, written)))
    return terms
