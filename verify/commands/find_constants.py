"""`--find`: values of some variables at which the claim is proved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product

from verify.claims.statement import Statement
from verify.commands.best_constant import tuned
from verify.commands.constants import leaves_a_case, require_free
from verify.errors import InputError, option
from verify.language.tree import COMPARISONS, Expr
from verify.methods.sizes.fixed_values import FixedValues, met
from verify.verdicts.gathering import Options, is_provable

MAX_NAMES = 12
#: Where no program gives values, these are tried: so many choices against the search, and so many of those for a proof.
SIMPLE = tuple(map(Fraction, ("1", "-1", "2", "1/2", "0")))
MAX_GUESSES, MAX_PROOFS = 25, 4


def names_to_find(find: str | Sequence[str]) -> list[str]:
    words = find.split(",") if isinstance(find, str) else list(find)
    names = list(dict.fromkeys(name for word in words if (name := str(word).strip())))
    if not 0 < len(names) <= MAX_NAMES:
        raise InputError(f"{option('find')} takes from 1 to {MAX_NAMES} variables, such as K1,K2")
    return names


def found_values(choices: Sequence[Statement], names: list[str], options: Options) -> dict[str, Fraction] | None:
    for name in names:
        require_free(choices, name, "find")
    options, proofs = replace(options, samples=None), 0
    for values in _candidates(choices, names, options):
        given = {"." + name: value for name, value in zip(names, values, strict=True)}
        fixed = [statement.given(None, **given) for statement in choices]
        if not all(_is_worth_a_proof(statement, list(given), options) for statement in fixed):
            continue
        if all(is_provable(statement, options) for statement in fixed):
            return dict(zip(names, values, strict=True))
        if (proofs := proofs + 1) == MAX_PROOFS:
            break
    return None


def _is_worth_a_proof(statement: Statement, names: list[str], options: Options) -> bool:
    """Whether the claim says something at these values, and a quick look does not refute it."""
    given = FixedValues(statement)
    if any(given.value(met(sentence)) is False for sentence in statement.hypotheses):
        return False
    zeros = {name for name in names if statement.fixed[name] == 0}
    if any(_is_trivial(sentence.formula, set(names), zeros) for sentence in statement.conclusions):
        return False
    if options.sample(statement, 0).counterexample:
        return False
    return leaves_a_case(statement, names, options)


def _is_trivial(formula: Expr, names: set[str], zeros: set[str]) -> bool:
    """Whether the constants that are 0 leave a comparison of quantities with none, as when an energy is 0."""
    for part in formula.walk():
        if part.op in COMPARISONS and _surviving(part, set()) - names and not _surviving(part, zeros) - names:
            return True
    return False


def _surviving(expr: Expr, zeros: set[str]) -> set[str]:
    """The names that are not multiplied by 0."""
    if _is_zero(expr, zeros):
        return set()
    return {expr.name} if expr.op == "name" else set().union(*(_surviving(arg, zeros) for arg in expr.args))


def _is_zero(expr: Expr, zeros: set[str]) -> bool:
    if expr.op == "name":
        return expr.name in zeros
    if expr.op == "*":
        return any(_is_zero(arg, zeros) for arg in expr.args)
    if expr.op in ("+", "-", "neg") or expr.is_call("next", "first", "total", "abs"):
        return all(_is_zero(arg, zeros) for arg in expr.args)
    return (expr.op in ("/", "^") or expr.is_bind("sum")) and _is_zero(expr.args[0], zeros)


def _candidates(choices: Sequence[Statement], names: list[str], options: Options) -> Iterator[Sequence[Fraction]]:
    from verify.methods.tactics.squares.constants import feasible  # it loads the solver

    yield from feasible(choices, ["." + name for name in names])
    if len(names) == 1 and (best := tuned(choices, names[0], options)[0].proved) is not None:
        yield [best]
    yield from islice(product(SIMPLE, repeat=len(names)), MAX_GUESSES)
