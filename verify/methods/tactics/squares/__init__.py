"""Sums of squares with free indices, which prove an inequality between sums for every size at once.

The search ends in an identity. The kernel checks that as it checks any other, and then the sign of each of its terms.
"""

from collections.abc import Iterator, Sequence

from verify.claims.elaboration import elaborate
from verify.claims.statement import Statement
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, node
from verify.methods.tactics import derived, signs
from verify.methods.tactics.display import as_written
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.squares.budget import DEFAULT, SquaresBudget
from verify.methods.tactics.squares.proving import SquaresProver
from verify.methods.tactics.squares.wording import worded
from verify.methods.tactics.steps import ReadStep


def prove(context: Context, goal: Expr, local: list[Theorem], effort: float = 1) -> Theorem:
    """A method for `Context.prove`."""
    prover = SquaresProver(SquaresBudget(DEFAULT * effort))
    theorem = prover.prove(context, goal, local)
    context.squares.extend(shown.identity for shown in prover.record if shown.identity)
    return theorem


def steps(
    statement: Statement, formula: Expr, prefix: str = "", known: Sequence[ReadStep] = (), effort: float = 1
) -> list[ReadStep] | None:
    """Identities and their signs. The last step shows the formula. `known` are named steps that come before."""
    context, prover = Context(statement), SquaresProver(SquaresBudget(DEFAULT * effort), is_draft=True)
    context = context.knowing([context.admitted(step.goal) for step in known])
    goal = elaborate(statement.vocabulary, formula)
    try:
        context.prove(goal, close=prover.prove)
    except Open:
        return None
    usable = [step.written.name for step in known]
    written: list[ReadStep] = []

    def write(shown: Expr, by: str, using: list[str]) -> str:
        step = worded(statement, as_written(shown), by)
        written.append(step.named(f"{prefix}s{len(written) + 1}", using))
        return written[-1].written.name

    for sign in dict.fromkeys(_signs_for_values(goal)):
        if signs.is_evident(context, sign, []):
            usable.append(write(sign, "signs", list(usable)))
    for shown, by, identity in prover.record:
        own = [write(identity, "identity", [])] if identity else []
        usable.append(write(shown, by, usable[-1:] if by == "symmetry" else [*usable, *own]))
    if written and tree.alike(written[-1].goal, goal):
        return written
    return [*written, worded(statement, formula, "arithmetic").named("", usable)]


def _signs_for_values(goal: Expr) -> Iterator[Expr]:
    """The signs of the sums under fraction bars and roots, which arithmetic alone does not see."""
    for part in reversed(list(goal.walk())):
        if part.op == "/":
            sign = node(">", part.args[1], tree.ZERO)
        elif part.op == "^" and part.args[1].value.denominator > 1:
            sign = node(">=", part.args[0], tree.ZERO)
        else:
            continue
        if any(inner.is_bind("sum") for inner in sign.walk()):
            yield derived.closed(sign)
