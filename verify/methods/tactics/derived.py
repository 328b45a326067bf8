"""Derived rules: short sequences of the kernel's rules that several tactics need."""

from verify.claims.elaboration import HERE, NOW, quantified
from verify.kernel import theorems
from verify.kernel.signature import Signature
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, Index


def loose(formula: Expr) -> tuple[Index, ...]:
    """The free indices, but for the round and the point of which the claim speaks."""
    return tuple(index for index in formula.free if not index.fixed and index not in (NOW, HERE))


def closed(formula: Expr) -> Expr:
    return quantified("all", loose(formula), formula)


def for_all(variables: tuple[Index, ...], theorem: Theorem) -> Theorem:
    goal = tree.bind("all", variables, theorem.conclusion)
    return theorems.generalise(theorem.signature, goal, ((variables, theorem),)) if variables else theorem


def close(theorem: Theorem) -> Theorem:
    """From F to closed(F)."""
    quantifiers, goal = [], closed(theorem.conclusion)
    while goal != theorem.conclusion:
        quantifiers.append(goal.indices)
        goal = goal.args[0]
    for variables in reversed(quantifiers):
        theorem = for_all(variables, theorem)
    return theorem


def opened(theorem: Theorem, formula: Expr) -> Theorem:
    """From the formula with quantifiers in front, to the formula."""
    while theorem.conclusion != formula:
        theorem = theorems.specialise(theorem, theorem.conclusion.indices)
    return theorem


def in_round(round_: Index, theorem: Theorem) -> Theorem:
    """What follows from hypotheses that do not speak of the present round holds in any other."""
    return theorems.specialise(for_all((NOW,), theorem), (round_,))


def assumed(signature: Signature, formula: Expr) -> list[Theorem]:
    return [theorems.assume(signature, part) for part in tree.conjuncts(formula)]


def for_any(signature: Signature, formula: Expr) -> Theorem:
    """The formula, from the hypothesis that it holds for all its indices."""
    return opened(theorems.assume(signature, closed(formula)), formula)


def part_of(theorem: Theorem, goal: Expr) -> Theorem:
    return theorem if theorem.conclusion == goal else theorems.conjunction(theorem.signature, goal, (theorem,))


def supposing(premise: Expr, theorem: Theorem) -> Theorem:
    """The theorem as `tree.implication` writes it, which leaves out a premise that is true."""
    return theorem if premise == tree.TRUE else theorems.discharge(premise, theorem)
