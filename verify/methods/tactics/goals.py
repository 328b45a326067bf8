"""What is known at one place in a proof, and the taking apart of a goal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache

from verify.claims import elaboration
from verify.claims.elaboration import HERE, NOW, START
from verify.claims.statement import Statement
from verify.kernel import theorems
from verify.kernel.arithmetic import question
from verify.kernel.monomials import TooLarge
from verify.kernel.normal import Normaliser, blocks
from verify.kernel.predictable import is_almost_sure
from verify.kernel.signature import fits, signature_of
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import MOMENTS, ROUNDS, Expr, Index, Template, conjuncts, rename
from verify.methods.tactics import derived
from verify.methods.tactics.display import as_written
from verify.methods.tactics.solving import Effort, find_plan

TOO_LARGE = "written out, this step is too large for the kernel"
#: To show that a mean is finite, this is tried as a bound on the function.
_LARGE = 10**9

#: Proves a goal that has no connective or quantifier left to take apart, from further premises.
Closer = Callable[["Context", Expr, list[Theorem]], Theorem]


class Open(Exception):
    """An obligation that was not discharged."""


class GaveUp(Open):
    """One that the solver neither discharged nor found wanting."""


class Context:
    def __init__(self, statement: Statement) -> None:
        self.signature = signature_of(statement.setting)
        self.normal, self.effort = Normaliser(self.signature), Effort()
        self.hypotheses = [theorems.assume(self.signature, part) for part in elaboration.hypotheses(statement)]
        self.ranges = [theorems.assume(self.signature, part) for part in elaboration.ranges(statement.vocabulary)]
        #: What follows from the hypotheses, for the current goal to use. No index over a set is free in it.
        self.known: list[Theorem] = []
        #: Rounds at which arithmetic is to use what always holds, beside those that its goal names.
        self.rounds: tuple[Index, ...] = ()
        #: Each theorem that the solver confirmed.
        self.answered: list[Theorem] = []
        #: Each identity that the search for squares found, for a reader of the proof.
        self.squares: list[Expr] = []
        #: The automatic prover, and whether a goal that arithmetic leaves open goes to it.
        self.automation: Closer | None = None
        self.is_automatic = False
        #: Puts the user's own names in place of what they stand for.
        self.folded = statement.folded

    def shown(self, formula: Expr) -> str:
        return to_text(self.folded(as_written(formula)))

    def knowing(self, known: Iterable[Theorem]) -> Context:
        other = copy(self)
        other.known = list(known)
        return other

    def apart_from(self, variable: Index) -> Context:
        """With only what holds whatever this round or point is."""
        other = self.knowing(theorem for theorem in self.known if _is_general(theorem, variable))
        other.hypotheses = [theorem for theorem in self.hypotheses if _is_general(theorem, variable)]
        return other

    def is_general(self, variable: Index) -> bool:
        return all(_is_general(theorem, variable) for theorem in (*self.hypotheses, *self.known))

    def admitted(self, formula: Expr) -> Theorem:
        """The formula as a further hypothesis, so that the steps after an open one can be checked."""
        sweeping = formula
        for variable in (HERE, NOW):
            if variable in formula.free and self.is_general(variable):
                sweeping = tree.bind("all", [variable], sweeping)
        return derived.opened(theorems.assume(self.signature, sweeping), formula)

    # Taking a goal apart

    def prove(self, goal: Expr, local: Sequence[Theorem] = (), close: Closer | None = None) -> Theorem:
        """`local` are further premises. `close` is the method for each part of the goal; the default is arithmetic."""
        local = list(local)
        if close is None and (theorem := self._looked_up(goal, local)):
            return theorem
        if goal.op == "and":
            parts = tuple(self.prove(part, local, close) for part in goal.args)
            return theorems.conjunction(self.signature, goal, parts)
        if goal.op == "implies":
            premise, conclusion = goal.args
            inner = [*local, *derived.assumed(self.signature, premise)]
            return theorems.discharge(premise, self.prove(conclusion, inner, close))
        if goal.is_bind("all"):
            over_moment = goal.indices[0].domain in MOMENTS
            return (self._for_every_moment if over_moment else self._for_every_index)(goal, local, close)
        if close:
            return close(self, goal, local)
        if goal.op == "or" and goal.args and goal.args[0].is_bind("all") and goal.args[0].indices[0].domain in MOMENTS:
            with suppress(Open):  # a total has a value if its term has one in every round
                return self.follows(goal, [self.prove(goal.args[0], local)])
        if self.is_automatic and self.automation:
            with suppress(Open):
                return self.automation(self, goal, local)
        return self._closed_by_default(goal, local)

    def _looked_up(self, goal: Expr, local: list[Theorem]) -> Theorem | None:
        for theorem in (*local, *self.known, *self.hypotheses, *self.ranges):
            if goal in conjuncts(theorem.conclusion):
                return derived.part_of(theorem, goal)
        for theorem in local:
            formula = theorem.conclusion
            for index in goal.free if formula.is_bind("all") and len(formula.indices) == 1 else ():
                if (
                    fits(index, formula.indices[0].domain)
                    and Template(formula.indices, formula.args[0]).at([index]) == goal
                ):
                    return theorems.specialise(theorem, (index,))
        return None

    def _for_every_index(self, goal: Expr, local: list[Theorem], close: Closer | None) -> Theorem:
        formulas = (goal, *(theorem.conclusion for theorem in local))
        cases = []
        for block in blocks(goal.indices):
            taken = {index.name for formula in formulas for index in formula.free}
            variables = tuple(_unused(index, taken) for index in block.values())
            case = Template(goal.indices, goal.args[0]).at(variables)
            cases.append((variables, self.prove(case, local, close)))
        return theorems.generalise(self.signature, goal, tuple(cases))

    def _for_every_moment(self, goal: Expr, local: list[Theorem], close: Closer | None) -> Theorem:
        """If no hypothesis speaks of the round, all that is known of it holds of any. Else a new round is needed."""
        (variable,), (body,) = goal.indices, goal.args
        if variable in body.free and self.is_general(variable):
            local = [theorem for theorem in local if _is_general(theorem, variable)]
        else:
            if variable in body.free and close is None:
                with suppress(Open):
                    return self.arithmetic(goal, local)
            variable = tree.fresh(variable)
        case = self.prove(rename(body, {goal.indices[0]: variable}), local, close)
        return theorems.generalise(self.signature, goal, (((variable,), case),))

    def _closed_by_default(self, goal: Expr, local: list[Theorem]) -> Theorem:
        """Arithmetic, with the obligations that a mean or a total brings."""
        if goal.op == "!=" and goal.args[1] == tree.ZERO:  # a denominator, which one step has often shown positive
            positive = _outline(tree.node(">", *goal.args))
            for theorem in (theorem for theorem in self.known if positive in _outlines(theorem.conclusion)):
                with suppress(Open):
                    return self.knowing([theorem]).arithmetic(goal, local)
        if goal.is_call("predictable") and is_almost_sure(self.signature, goal):
            return derived.for_any(self.signature, goal)
        if goal.is_call("integrable") and goal.indices == (NOW,):
            with suppress(Open):
                return self.arithmetic(goal, local)
            with suppress(Open):
                return self._bounded(goal, local)
        return self.arithmetic(goal, local)

    def _bounded(self, goal: Expr, local: list[Theorem]) -> Theorem:
        (point,), (function,) = goal.args[0].indices, goal.args[0].args
        bound = tree.num(_LARGE) if point in function.free else tree.call("abs", function)
        meanings = {".f": Template((NOW, point), function), ".K": Template((), bound)}
        law = theorems.instance(self.signature, theorems.fact(self.signature, "bounded-mean"), meanings, {})
        return derived.part_of(theorems.detach(law, self.prove(law.conclusion.args[0], local)), goal)

    # Arithmetic

    def arithmetic(self, goal: Expr, local: list[Theorem]) -> Theorem:
        """From all that is known. What holds in any round is offered in the other rounds that the goal names too."""
        premises = [*local, *self.known, *self.hypotheses]
        moments = self._moments(goal, local)
        if sum(moment.domain == ROUNDS for moment in moments) > 1:
            for theorem in self.known:
                free = theorem.conclusion.free
                if NOW in free and HERE not in free and _is_general(theorem, NOW):
                    premises.append(derived.for_all((NOW,), theorem))
        try:
            return self._from_the_nearest(goal, premises, moments) or self.follows(goal, premises, moments)
        except Open as error:
            obligation = tree.implication(tree.conjunction(theorem.conclusion for theorem in local), goal)
            raise type(error)(f"{self.shown(obligation)}{error}") from None

    def _from_the_nearest(self, goal: Expr, premises: list[Theorem], moments: tuple[Index, ...]) -> Theorem | None:
        """Two goals in three follow at once from the few premises that name nothing else, which are quick to encode."""
        names = _names(goal)
        parts = {part: theorem for theorem in premises for part in conjuncts(theorem.conclusion)}
        near = [part for part in parts if _names(part) <= names]
        if 2 * len(near) >= len(parts):
            return None
        glancing = copy(self)
        glancing.effort = self.effort._replace(stages=1, attempts=0, products=False)
        with suppress(Open):
            return glancing.follows(goal, [derived.part_of(parts[part], part) for part in near], moments)
        return None

    def follows(self, goal: Expr, premises: list[Theorem], moments: tuple[Index, ...] = ()) -> Theorem:
        """From these premises alone, and the ranges of the parameters in them."""
        names = _names(goal).union(*(_names(theorem.conclusion) for theorem in premises))
        given = (*premises, *(theorem for theorem in self.ranges if _names(theorem.conclusion) <= names))
        try:
            asked = question(self.normal, tuple(theorem.conclusion for theorem in given), goal, moments)
            plan, gave_up = find_plan(asked, moments, self.effort)
        except TooLarge:
            raise GaveUp(f" ({TOO_LARGE})") from None
        if plan is None:
            raise GaveUp(" (the solver gave up; try smaller steps, or `using`)") if gave_up else Open("")
        self.answered.append(theorems.arithmetic(self.normal, goal, given, plan))
        return self.answered[-1]

    def _moments(self, goal: Expr, local: list[Theorem]) -> tuple[Index, ...]:
        found = [NOW, HERE] if self.signature.setting.kind else [NOW]
        free = [index for formula in (goal, *(theorem.conclusion for theorem in local)) for index in formula.free]
        found += [index for index in free if index.domain in MOMENTS and not index.fixed]
        for index in dict.fromkeys(index for part in goal.walk() for index in part.indices):
            if index.domain == ROUNDS and not index.back and (index.unshifted in found or index.unshifted == START):
                found += [index._replace(ahead=ahead) for ahead in range(index.ahead + 1)]
        return tuple(dict.fromkeys([*found, *self.rounds]))


def _is_general(theorem: Theorem, variable: Index) -> bool:
    return all(variable not in hypothesis.free for hypothesis in theorem.hypotheses)


@lru_cache(maxsize=4096)
def _names(formula: Expr) -> frozenset[str]:
    return frozenset(part.name for part in formula.walk() if part.op == "name")


def _outline(expr: Expr) -> Expr:
    """Without its indices."""
    return Expr(expr.op, tuple(map(_outline, expr.args)), expr.name, value=expr.value)


@lru_cache(maxsize=4096)
def _outlines(formula: Expr) -> frozenset[Expr]:
    """Of the parts that a formula asserts for all indices."""
    if formula.op == "and" or formula.is_bind("all"):
        return frozenset().union(*map(_outlines, formula.args))
    return frozenset([_outline(formula)] if formula.op == ">" else [])


def _unused(index: Index, taken: set[str]) -> Index:
    name = index.name.partition("#")[0]
    while name in taken:
        name += "'"
    taken.add(name)
    return Index(name, index.domain)
