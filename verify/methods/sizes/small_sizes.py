"""A statement decided exactly, size by size, with symbolic payoffs."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import product
from typing import Any

from verify.algebra.effort import left
from verify.algebra.smt import joined, negation
from verify.claims import definedness
from verify.claims.statement import ORBIT, POINTWISE, SCALAR, STANDING, Sentence, Statement
from verify.errors import InputError
from verify.evaluation.cases import needs
from verify.evaluation.judging import UNDEFINED, VIOLATES, judge
from verify.evaluation.numbers import UnsupportedError
from verify.evidence.records import ExactSizes
from verify.evidence.scope import Size, size_text
from verify.language import tree
from verify.language.tree import Expr
from verify.methods.sizes.faces import problems
from verify.methods.sizes.fixed_values import FixedValues, met, only_narrows_density
from verify.methods.sizes.polynomials import PolynomialFormulas, Ratio

#: The greatest size tried for a claim about all sizes, and the most sizes tried for any claim.
GREATEST, MAX_SIZES = 4, 64


def small_sizes(statement: Statement) -> ExactSizes:
    """Stops at the first size that is not decided."""
    if _is_about_one_point(statement):
        return _size_by_size(statement, statement)
    stopped = "it is not a statement about one point and one round, under a rule without memory"
    part = _static_part(statement)
    if part is None:
        return ExactSizes(stopped=stopped)
    found = _size_by_size(part, statement)  # a part can show that the whole fails, and never that it holds
    return ExactSizes(judgement=found.judgement, unconfirmed=found.unconfirmed, stopped=stopped)


def has_solution(statement: Statement) -> bool:
    """Whether the solver finds values that meet the hypotheses, at the least size."""
    least = statement.claim.sizes[0] if statement.claim.sizes else 2
    assumed = [sentence for sentence in statement.hypotheses if not only_narrows_density(sentence)]
    try:
        parts = _written_out(statement, statement.game.shape if statement.game else (least,))
        return any(part.solve(*(part.formula(met(sentence), {}) for sentence in assumed))[0] for part in parts)
    except UnsupportedError:
        return False


def _is_about_one_point(statement: Statement) -> bool:
    varies = frozenset().union(*map(statement.vocabulary.varies, statement.formulas))
    has_no_orbit = not statement.setting.on_orbit or not varies & {"point", "time"}
    if statement.kind not in (SCALAR, POINTWISE, ORBIT) or not has_no_orbit:
        return False
    try:
        return not needs(statement).sequences
    except UnsupportedError:
        return False


def _static_part(statement: Statement) -> Statement | None:
    """The conclusions that speak of neither the point nor the round, if the file's hypotheses do not either."""
    moving = {"point", "time", "eps"} if statement.claim.small_step else {"point", "time"}

    def is_static(formula: Expr) -> bool:
        return not moving & statement.vocabulary.varies(formula)

    hypotheses = tuple(sentence for sentence in statement.hypotheses if is_static(sentence.formula))
    if any(sentence.origin != STANDING and sentence not in hypotheses for sentence in statement.hypotheses):
        return None
    conclusions = []
    for sentence in statement.conclusions:
        conclusions += [replace(sentence, formula=part) for part in tree.conjuncts(sentence.formula) if is_static(part)]
    return replace(statement, hypotheses=hypotheses, conclusions=tuple(conclusions)) if conclusions else None


def _sizes(statement: Statement) -> list[Size]:
    """Smallest first. A claim about numbers that has no size has the one size ()."""
    if statement.game:
        return [statement.game.shape]
    if not (game_class := statement.setting.game_class).sizes_tell_shape:
        return [game_class.least_shape]
    least, greatest = statement.claim.sizes or (2, GREATEST)
    wanted = needs(statement).sizes
    if not wanted:
        return [()]
    numbers = range(least, min(greatest, least + MAX_SIZES) + 1)
    sizes = product(numbers, repeat=1 if wanted == ("n",) else 2)
    return sorted(sizes, key=lambda size: (sum(size), size))


def _size_by_size(statement: Statement, judged: Statement) -> ExactSizes:
    """`judged` is the statement against which a solution is confirmed."""
    try:
        sizes = _sizes(statement)
        if needs(statement).sequences:
            raise UnsupportedError("it speaks of sequences")
    except UnsupportedError as error:
        return ExactSizes(stopped=str(error))
    is_bounded = statement.claim.sizes and statement.setting.game_class.sizes_tell_shape
    listed = statement.game or is_bounded or sizes == [()]
    found = ExactSizes(asked=tuple(sizes) if listed and len(sizes) <= MAX_SIZES else None)
    for size in sizes[:MAX_SIZES]:
        if size != sizes[0] and not left():
            break
        try:
            found = _with_size(found, statement, judged, size)
        except UnsupportedError as error:
            return replace(found, stopped=f"at {size_text(size)}, {error}" if size else str(error))
        if found.judgement or found.unconfirmed:
            return found
    return found if found.complete else replace(found, stopped="larger sizes were not tried")


def _written_out(statement: Statement, size: Size) -> list[PolynomialFormulas]:
    n, m = (size[0], size[-1]) if size else (2, 2)
    return problems(statement, n, m, FixedValues(statement, size=(n, m)).value)


def _with_size(found: ExactSizes, statement: Statement, judged: Statement, size: Size) -> ExactSizes:
    """Adds the answer at one more size. An UnsupportedError says why there is none."""
    can_be_met, obstacle = False, None
    for problem in _written_out(statement, size):
        try:
            part = _decided(problem, statement, judged, size)
        except UnsupportedError as error:  # the claim may still be false in another
            obstacle = obstacle or error
            continue
        if part.judgement or part.unconfirmed:
            return replace(found, judgement=part.judgement, unconfirmed=part.unconfirmed)
        can_be_met |= bool(part.certified)
    if obstacle:
        raise obstacle
    if can_be_met:
        return replace(found, certified=(*found.certified, size))
    return replace(found, vacuous=(*found.vacuous, size))


def _decided(problem: PolynomialFormulas, statement: Statement, judged: Statement, size: Size) -> ExactSizes:
    for name, domains in needs(statement).domains.items():  # a solution must give every value of a witness
        for at in product(*(range(problem.sizes[domain]) for domain in domains)):
            problem.entry(name, *at)
    assumed = joined("and", (problem.formula(met(sentence), {}) for sentence in statement.hypotheses))
    possible = problem.solve(assumed)[0]
    if possible is None:
        raise UnsupportedError("the solver did not find whether the hypotheses can be met")
    if not possible:
        return ExactSizes(vacuous=(size,))

    obstacle = None
    for sentence, goal, fault in _obligations(statement):
        try:
            fails, value = problem.solve(assumed, negation(problem.formula(goal, {})))
        except UnsupportedError as error:  # a later part may still be false
            obstacle = obstacle or error
            continue
        if fails is None:
            raise UnsupportedError("the solver reached its limit")
        if fails:
            case = _case(statement, problem, value)
            with suppress(InputError):  # rounding moved it off the simplex, or it lacks values of the whole
                judgement = judge(judged, case)
                if judgement.status in (VIOLATES, UNDEFINED):
                    return ExactSizes(judgement=judgement)
            return ExactSizes(unconfirmed=f"{sentence.text} {fault}{_near(case)}")
    if obstacle:
        raise obstacle
    return ExactSizes(certified=(size,))


def _obligations(statement: Statement) -> Iterator[tuple[Sentence, Expr, str]]:
    """What must hold for each conclusion, and what it is to that conclusion if it does not."""
    for sentence in statement.conclusions:
        for part in tree.conjuncts(definedness.defined(sentence.formula)):
            yield sentence, part, "has no value"
        for part in tree.conjuncts(sentence.formula):
            yield sentence, part, "fails"


def _case(statement: Statement, problem: PolynomialFormulas, value: Callable[[Ratio], Fraction]) -> dict[str, Any]:
    def array(name: str, domains: tuple[str, ...], at: tuple[int, ...]) -> Any:
        if len(at) == len(domains):
            return statement.fixed[name] if name in statement.fixed else value(problem.entries[name, at])
        return [array(name, domains, (*at, i)) for i in range(problem.sizes[domains[len(at)]])]

    wanted = needs(statement)
    sizes = {size: problem.sizes["rows" if size == "n" else "cols"] for size in wanted.sizes}
    values = {name: array(name, wanted.domains[name], ()) for name in wanted.keys.values()}
    values = problem.game_class.with_written_payoffs(values, problem.shape)
    stated = problem.game_class.sizes_in_witness(sizes, list(problem.shape))
    return stated | {key: values[name] for key, name in wanted.keys.items()}


def _near(case: dict[str, Any]) -> str:
    def short(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(short, value))}]"
        return f"{Decimal(value.numerator) / value.denominator:.10g}"

    return " near " + "; ".join(f"{key} = {short(value)}" for key, value in case.items()) if case else ""
