"""`--find`: values of some variables at which the claim is proved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product

from verify.claims.statement import Statement
from verify.commands.best_constant import tuned
from verify.errors import InputError, excerpt
from verify.methods.sizes.fixed_values import Given, met
from verify.verdicts.gathering import Options, is_provable

MAX_NAMES = 12
#: Where no program gives values, these are tried: so many choices against the search, and so many of those for a proof.
SIMPLE = tuple(map(Fraction, ("1", "-1", "2", "1/2", "0")))
MAX_GUESSES, MAX_PROOFS = 25, 4


def names_to_find(find: str | Sequence[str]) -> list[str]:
    words = find.split(",") if isinstance(find, str) else list(find)
    names = list(dict.fromkeys(name for word in words if (name := str(word).strip())))
    if not 0 < len(names) <= MAX_NAMES:
        raise InputError(f"--find takes from 1 to {MAX_NAMES} variables, such as K1,K2")
    return names


def found_values(choices: Sequence[Statement], names: list[str], options: Options) -> dict[str, Fraction] | None:
    for name in names:
        if not any("." + name in statement.names for statement in choices):
            raise InputError(f"--find needs numbers that the claim uses, and {excerpt(name)} is none")
    options, proofs = replace(options, samples=None), 0
    for values in _candidates(choices, names, options):
        given = {"." + name: value for name, value in zip(names, values, strict=True)}
        fixed = [statement.given(None, **given) for statement in choices]
        if not all(map(_is_admissible, fixed)) or any(options.sample(each, 0).counterexample for each in fixed):
            continue
        if all(is_provable(statement, options) for statement in fixed):
            return dict(zip(names, values, strict=True))
        if (proofs := proofs + 1) == MAX_PROOFS:
            break
    return None


def _is_admissible(statement: Statement) -> bool:
    """Values that break a hypothesis would prove the claim of nothing."""
    given = Given(statement)
    return all(given.value(met(sentence)) is not False for sentence in statement.hypotheses)


def _candidates(choices: Sequence[Statement], names: list[str], options: Options) -> Iterator[Sequence[Fraction]]:
    from verify.methods.tactics.squares.constants import feasible  # it loads the solver

    yield from feasible(choices, ["." + name for name in names])
    if len(names) == 1 and (best := tuned(choices, names[0], options)[0].proved) is not None:
        yield [best]
    yield from islice(product(SIMPLE, repeat=len(names)), MAX_GUESSES)
