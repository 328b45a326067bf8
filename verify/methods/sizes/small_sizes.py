"""A statement decided exactly, size by size, with symbolic payoffs."""

from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from verify.algebra.smt import joined, negation
from verify.claims import definedness
from verify.claims.statement import POINTWISE, SCALAR, Statement
from verify.errors import InputError
from verify.evaluation.cases import needs
from verify.evaluation.judging import UNDEFINED, VIOLATES, Judgement, judge
from verify.evaluation.numbers import UnsupportedError
from verify.methods.one_game.fixed_values import Given, met
from verify.methods.sizes.polynomials import Ratio, WrittenOut

#: The greatest size tried for a claim about all sizes, and the most sizes tried for any claim.
GREATEST, MAX_SIZES = 4, 64

Size = tuple[int, ...]


class Sizes(NamedTuple):
    #: The sizes at which the hypotheses can be met and the conclusions follow.
    certified: tuple[Size, ...] = ()
    #: Whether every size that the statement speaks of was decided.
    complete: bool = False
    #: Why the next size was not.
    stopped: str = ""
    #: A case that violates the statement, or at which it has no value.
    judgement: Judgement | None = None


def size_text(size: Size) -> str:
    return "x".join(map(str, size)) if len(size) > 1 else f"n = {size[0]}" if size else "all values"


def _sizes(statement: Statement) -> list[Size]:
    """Smallest first. A claim about numbers that has no size has the one size ()."""
    if statement.game:
        return [statement.game.shape]
    least, greatest = statement.claim.sizes or (2, GREATEST)
    wanted = needs(statement).sizes
    sizes = product(
        range(least, min(greatest, least + MAX_SIZES) + 1), repeat=1 if wanted == ("n",) else 2 * bool(wanted)
    )
    return sorted(sizes, key=lambda size: (sum(size), size))


def _case(statement: Statement, problem: WrittenOut, value: Callable[[Ratio], Fraction]) -> dict[str, Any]:
    def array(name: str, domains: tuple[str, ...], at: tuple[int, ...]) -> Any:
        if len(at) == len(domains):
            return statement.fixed[name] if name in statement.fixed else value(problem.entries[name, at])
        return [array(name, domains, (*at, i)) for i in range(problem.sizes[domains[len(at)]])]

    wanted = needs(statement)
    sizes = {size: problem.sizes["rows" if size == "n" else "cols"] for size in wanted.sizes}
    return sizes | {key: array(name, wanted.domains[name], ()) for key, name in wanted.keys.items()}


def _decide(statement: Statement, size: Size) -> bool | Judgement:
    """True if certified and False if no case meets the hypotheses. An UnsupportedError says why it is neither."""
    n, m = (size[0], size[-1]) if size else (2, 2)
    problem = WrittenOut(statement, n, m, Given(statement).value)
    for name, domains in needs(statement).domains.items():  # a solution must give every value of a witness
        for at in product(*(range(problem.sizes[domain]) for domain in domains)):
            problem.entry(name, *at)
    assumed = joined("and", (problem.formula(met(sentence), {}) for sentence in statement.hypotheses))
    possible = problem.solve(assumed)[0]
    if possible is None:
        raise UnsupportedError("the solver did not find whether the hypotheses can be met")
    for sentence in statement.conclusions if possible else ():
        for goal in (definedness.defined(sentence.formula), sentence.formula):
            fails, value = problem.solve(assumed, negation(problem.formula(goal, {})))
            if fails is None:
                raise UnsupportedError("the solver reached its limit")
            if fails:
                try:
                    judgement = judge(statement, _case(statement, problem, value))
                except InputError:  # rounding moved it off the simplex
                    judgement = None
                if judgement and judgement.status in (VIOLATES, UNDEFINED):
                    return judgement
                raise UnsupportedError("the solver offers an irrational counterexample, which was not confirmed")
    return possible


def small_sizes(statement: Statement) -> Sizes:
    """Stops at the first size that is not decided."""
    if statement.kind not in (SCALAR, POINTWISE) or statement.setting.scheme.has_memory:
        return Sizes(stopped="it is not a statement about one point of a rule without memory")
    certified: list[Size] = []
    at = ""
    try:
        sizes = _sizes(statement)
        for size in sizes[:MAX_SIZES]:
            at = f"at {size_text(size)}, " * bool(size)
            found = _decide(statement, size)
            if isinstance(found, Judgement):
                return Sizes(tuple(certified), judgement=found)
            certified += [size] * found
    except UnsupportedError as error:
        return Sizes(tuple(certified), stopped=f"{at}{error}")
    listed = bool(statement.game or statement.claim.sizes or sizes == [()])
    complete = listed and len(sizes) <= MAX_SIZES
    return Sizes(tuple(certified), complete, "" if complete else "larger sizes were not tried")
