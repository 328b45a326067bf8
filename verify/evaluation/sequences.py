"""How a witness gives a whole sequence: its first values, and after them a law or a repetition.

A law is a hypothesis such as `always(next(f) == 2 * f)`. It gives each further value, and so holds by construction
wherever its right side has a value. An inequality is a law too, and is then met with equality.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from verify.claims.statement import Statement
from verify.claims.vocabulary import Vocabulary
from verify.language import tree
from verify.language.tree import OVER_ALL_ROUNDS, Expr, Index

#: The set of the first index of a sequence's listed values.
LISTED = "listed"


class Law(NamedTuple):
    """The value in round t + order is the value that `body` has in round t."""

    name: str
    order: int
    indices: tuple[Index, ...]
    body: Expr
    #: The comparison under `always` that says so.
    comparison: Expr

    @property
    def is_equation(self) -> bool:
        return self.comparison.op == "=="


@dataclass(frozen=True, eq=False)
class Bare(Statement):
    """A statement without its sentences, whose sequences still follow those of the whole one."""

    whole: Statement | None = None


@lru_cache(maxsize=256)
def followed(statement: Statement) -> Mapping[str, Law | None]:
    """Each sequence and its law, if the statement looks at some sequence in more than one round. Otherwise nothing."""
    if isinstance(statement, Bare) and statement.whole:
        return followed(statement.whole)
    vocabulary = statement.vocabulary
    sequences = [name for name in vocabulary.variables if vocabulary[name].varies == {"time"}]
    parts = (part for formula in statement.formulas for part in formula.walk()) if sequences else ()
    across_rounds = [part for part in parts if part.is_call("next", "first", *OVER_ALL_ROUNDS)]
    if not set(sequences).intersection(vocabulary.reach(*across_rounds)):
        return {}
    laws: dict[str, Law | None] = dict.fromkeys(sequences)
    candidates = [
        law
        for sentence in statement.hypotheses
        for comparison in _lasting(sentence.formula)
        for law in _readings(vocabulary, comparison)
        if law.name in laws
    ]
    for law in sorted(candidates, key=lambda law: (not law.is_equation, -law.order)):
        used = any(other and other.comparison == law.comparison for other in laws.values())
        if laws[law.name] is None and not used and _is_founded(law, laws):
            laws[law.name] = law
    return laws


def repeated(t: int, listed: int, period: int) -> int:
    """The listed round whose value a sequence without a law has in round t. Its last `period` values repeat."""
    if t < listed or listed == 1:
        return min(t, listed - 1)
    return listed - period + (t - listed) % period


def _lasting(formula: Expr, under_always: bool = False) -> Iterator[Expr]:
    """The comparisons that the formula asserts for all rounds and all indices."""
    if formula.op == "and" or formula.is_bind("all") or formula.is_call("always"):
        for part in formula.args:
            yield from _lasting(part, under_always or formula.is_call("always"))
    elif under_always and formula.op in ("==", "<=", ">="):
        yield formula


def solutions(left: Expr, right: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each term of the left side, and what it equals when the two sides are equal."""
    if left.op == "+":
        yield from solutions(left.args[0], tree.node("-", right, left.args[1]))
        yield from solutions(left.args[1], tree.node("-", right, left.args[0]))
    elif left.op == "-":
        yield from solutions(left.args[0], tree.node("+", right, left.args[1]))
        yield from solutions(left.args[1], tree.node("-", left.args[0], right))
    else:
        yield left, right


def _readings(vocabulary: Vocabulary, comparison: Expr) -> Iterator[Law]:
    left, right = comparison.args
    if "point" in vocabulary.varies(comparison) or any(part.is_call(*OVER_ALL_ROUNDS) for part in comparison.walk()):
        return
    for target, body in (*solutions(left, right), *solutions(right, left)):
        order = 0
        while target.is_call("next"):
            target, order = target.args[0], order + 1
        if target.op != "name":
            continue
        indices = target.indices
        domains = [index.domain for index in vocabulary[target.name].parameters]
        whole_array = [index.domain for index in dict.fromkeys(indices) if not index.fixed] == domains
        no_other_index = all(index.fixed or index in indices for index in body.free)
        # A mere bound, such as always(f <= 1), leaves a sequence free.
        prescribes = order or comparison.op == "==" or tree.name("t") in body.walk()
        if whole_array and no_other_index and prescribes:
            yield Law(target.name, order, indices, body, comparison)


def _lookahead(expr: Expr, rounds: int = 0) -> Iterator[tuple[str, int]]:
    """Each name, and the number of rounds ahead at which it is read. Round 0 is never later than the present."""
    if expr.op == "name":
        yield expr.name, rounds
    ahead = 0 if expr.is_call("first") else rounds + expr.is_call("next")
    for part in expr.args:
        yield from _lookahead(part, ahead)


def _is_founded(law: Law, laws: Mapping[str, Law | None]) -> bool:
    """Whether the law reads no later round, and does not lead back to itself within one round."""
    if any(name in laws and rounds > law.order for name, rounds in _lookahead(law.body)):
        return False
    pending = [law]
    for current in pending:
        for name, rounds in _lookahead(current.body):
            if rounds < current.order:
                continue
            if name == law.name:
                return False
            if (other := laws.get(name)) and other not in pending:
                pending.append(other)
    return True
