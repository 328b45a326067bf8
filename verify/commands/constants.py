"""What `--best` and `--find` ask of a constant, and of the values that they give it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from verify.claims.statement import Statement
from verify.errors import InputError, excerpt, option
from verify.language import tree
from verify.language.tree import Expr
from verify.methods.sizes.fixed_values import on_small_steps
from verify.methods.sizes.small_sizes import has_solution
from verify.methods.tactics.offers import sentence_of
from verify.verdicts.gathering import Options


def require_free(choices: Sequence[Statement], name: str, keyword: str) -> None:
    if not any("." + name in statement.names for statement in choices):
        raise InputError(f"{option(keyword)} needs a number that the claim uses, and {excerpt(name)} is none")
    if any("." + name in statement.fixed for statement in choices):
        raise InputError(f"{option(keyword)} looks for a value of {excerpt(name)}, so give it none")


def leaves_a_case(statement: Statement, names: Sequence[str], options: Options) -> bool:
    """Whether a case is known in which the claim says something, at the values given to these variables."""
    return all(
        options.sample(case, 0).example or (not on_small_steps(case) and has_solution(case))
        for case in _cases(statement, names)
    )


def _cases(statement: Statement, names: Sequence[str]) -> Iterator[Statement]:
    """The hypotheses with the premises of each conclusion, as far as the values can make them contradict each other."""
    for premise in dict.fromkeys(each for sentence in statement.conclusions for each in _premises(sentence.formula)):
        indices = [index for index in premise.free if not index.fixed]
        supposed = map(sentence_of, tree.conjuncts(tree.bind("any", indices, premise)))
        hypotheses = (*statement.hypotheses, *supposed)
        if set(names) & set(statement.vocabulary.reach(*(sentence.formula for sentence in hypotheses))):
            yield replace(statement, hypotheses=hypotheses)


def _premises(formula: Expr) -> Iterator[Expr]:
    """For each thing that the formula asserts, what it supposes on the way there."""
    if formula.op == "and" or formula.is_call("always", "everywhere") or formula.is_bind("all"):
        for part in formula.args:
            yield from _premises(part)
    elif formula.op == "implies":
        for inner in _premises(formula.args[1]):
            yield tree.conjunction([*tree.conjuncts(formula.args[0]), *tree.conjuncts(inner)])
    else:
        yield tree.TRUE
