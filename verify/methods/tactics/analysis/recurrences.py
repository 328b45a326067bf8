"""What the premises' recurrences say of the claim's own vectors: which of them move, and which may be substituted."""

from collections.abc import Iterator, Sequence
from itertools import product

from verify.claims.elaboration import START
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ROUNDS, Expr, Index, node
from verify.methods.tactics import laws, terms
from verify.methods.tactics.terms import Terms


def is_ahead(expr: Expr) -> bool:
    return expr.op == "name" and expr.name.startswith(".") and any(index.ahead for index in expr.indices)


def explicit(equations: Sequence[Theorem], writer: Terms) -> list[Theorem]:
    """Without those whose values rest on each other, which would substitute forever.

    The next values of the proximal point method do, and so do the strategies of a logit equilibrium.
    """

    def unknowns(expr: Expr) -> set[tuple[str, bool]]:
        names = (atom for atom in writer.atoms(expr) if atom.op == "name" and START not in atom.indices)
        return {(name.name, any(index.ahead for index in name.indices)) for name in names}

    defining = [each for each in equations if laws.left(each).op == "name"]
    reads = {name: unknowns(laws.right(each)) for each in defining for name in unknowns(laws.left(each))}
    for between, name in product(reads, reads):
        if between in reads[name]:
            reads[name] |= reads[between]
    implicit = {name for name in reads if name in reads[name]}
    return [each for each in equations if each not in defining or not unknowns(laws.left(each)) & implicit]


def vectors(premises: Sequence[Theorem], goal: Expr, now: Index) -> Iterator[tuple[Index, Expr, list[Expr]]]:
    """For each vector with a recurrence: an index, its entry in this round, and those of the constant vectors."""
    formulas = [*(theorem.conclusion for theorem in premises), goal]
    parts = [part for formula in formulas for part in formula.walk() if part.op == "name" and part.name[0] == "."]
    tying = [formula for formula in formulas if any(now in part.indices for part in formula.walk())]
    later = (part for formula in tying for part in formula.walk() if is_ahead(part))
    moving = {part.name: part.indices[0] for part in later if len(part.indices) == 2}
    constant = {part.name: part.indices[0].domain for part in parts if len(part.indices) == 1}
    for name, own in moving.items():
        (index,) = terms.new_variables([own])
        others = [tree.name(other, index) for other, domain in constant.items() if domain == own.domain != ROUNDS]
        yield index, tree.name(name, index, now), others


def distances(premises: Sequence[Theorem], goal: Expr, now: Index) -> Iterator[Expr]:
    """The squared distance of each vector with a recurrence from each constant one, such as a comparator."""
    for index, entry, others in vectors(premises, goal, now):
        for other in others:
            yield tree.bind("sum", [index], node("^", node("-", entry, other), tree.num(2)))
