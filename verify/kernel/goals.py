"""What is known at one place in a proof, and the logic that takes a goal apart."""

from collections.abc import Callable, Iterator, Sequence

from verify.claims.vocabulary import Vocabulary
from verify.kernel.arithmetic import Effort, entailed
from verify.kernel.normal import Normaliser, blocks
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import Expr, Index, rename

#: Operator -> what may not vary in a hypothesis, if a derived formula is to hold under that operator.
_GENERAL = {"everywhere": {"point"}, "always": {"point", "time"}}

Closer = Callable[[Expr, list[Expr]], None]


class Open(Exception):
    """An obligation that was not discharged."""


class GaveUp(Open):
    """One that the solver neither discharged nor found wanting."""


class Context:
    def __init__(self, vocabulary: Vocabulary, hypotheses: Sequence[Expr]) -> None:
        self.vocabulary, self.normal, self.effort = vocabulary, Normaliser(vocabulary), Effort()
        self.hypotheses = list(hypotheses)
        #: Closed formulas that follow from the hypotheses, for the current goal to use.
        self.known: list[Expr] = []
        self.queries: list[str] = []

    def is_general(self, operator: str) -> bool:
        return not any(_GENERAL[operator] & self.vocabulary.varies(formula) for formula in self.hypotheses)

    def parts(self, goal: Expr, local: list[Expr]) -> Iterator[tuple[Expr, list[Expr]]]:
        """Goals that together give this one, each with the premises that it may use."""
        if goal.op == "and":
            for part in goal.args:
                yield from self.parts(part, local)
        elif goal.op == "implies":
            yield from self.parts(goal.args[1], [*local, *tree.conjuncts(goal.args[0])])
        elif goal.is_bind("all"):
            taken = {index.name for formula in (goal, *local) for index in formula.free}
            for block in blocks(goal.indices):
                named = {old: Index(_unused(new.name, taken), new.domain) for old, new in block.items()}
                yield from self.parts(rename(goal.args[0], named), local)
        elif goal.is_call(*_GENERAL) and not _GENERAL[goal.name] & self.vocabulary.varies(goal.args[0]):
            yield from self.parts(goal.args[0], local)
        elif goal.is_call(*_GENERAL) and self.is_general(goal.name):
            # Whatever follows from these hypotheses holds at every point, or in every round; a local premise need not.
            fixed = [formula for formula in local if not _GENERAL[goal.name] & self.vocabulary.varies(formula)]
            yield from self.parts(goal.args[0], fixed)
        else:
            yield goal, local

    def prove(self, goal: Expr, local: Sequence[Expr] = (), close: Closer | None = None) -> None:
        """`close` is the rule for each part of the goal, and raises Open when it fails. The default is arithmetic."""
        shown = {part for formula in self.known for part in tree.conjuncts(formula)}
        rest = goal if close else tree.conjunction(part for part in tree.conjuncts(goal) if part not in shown)
        for part, premises in self.parts(rest, list(local)):
            (close or self.arithmetic)(part, premises)

    def arithmetic(self, goal: Expr, local: list[Expr]) -> None:
        known = [*local, *self.known, *self.hypotheses]
        if goal in (part for formula in known for part in tree.conjuncts(formula)):
            return
        if any(part.is_call("next", "first") for part in goal.walk()) and self.is_general("always"):
            known += [
                tree.call("always", k) for k in self.known if {"time"} == self.vocabulary.varies(k) & {"time", "point"}
            ]
        script, gave_up = entailed(self.normal, known, goal, self.effort)
        if not script:
            text = to_text(tree.implication(tree.conjunction(local), goal))
            raise GaveUp(f"{text} (the solver gave up; try smaller steps, or `using`)") if gave_up else Open(text)
        self.queries.append(script)


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "'"
    return name
