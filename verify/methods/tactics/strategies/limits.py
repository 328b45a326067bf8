"""Limits and late rounds. The long run is reduced to what happens in one round, which a step of analysis shows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from verify.algebra.effort import attempt
from verify.claims.statement import Sentence, Statement
from verify.kernel.monomials import TooLarge
from verify.kernel.signature import Refused
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, call, node
from verify.methods.tactics.analysis.drift import Drift
from verify.methods.tactics.analysis.knowledge import OutOfBudget
from verify.methods.tactics.legible import tidied
from verify.methods.tactics.offers import completed
from verify.methods.tactics.steps import ReadStep, proposed

Steps = list[ReadStep]
#: The share of the work that is left which one plan may take.
SHARE = 0.5


def rank(statement: Statement) -> int:
    """Along an orbit the catalogue knows more of the long run."""
    return 35 if statement.setting.kind else 6


def steps(statement: Statement, conclusion: Sentence, prefix: str) -> Steps | None:
    alone = replace(statement, conclusions=(conclusion,))
    with suppress(OutOfBudget, TooLarge, Refused):  # the last if a guess has an index over the actions of both players
        for plan in LongRunPlans(statement, conclusion.formula).all():
            with attempt(SHARE):
                if completed(alone, plan):
                    return plan
    return None


def _late_formula(expr: Expr) -> Expr | None:
    """F, for eventually(F) or infinitely_often(F). The first is read as `not infinitely_often(not F)`."""
    if expr.op == "not" and (denied := _late_formula(expr.args[0])):
        return denied.args[0] if denied.op == "not" else None
    return expr.args[0] if expr.is_call("infinitely_often") else None


def _thresholds(formula: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The smaller and the greater side of each comparison. One of an absolute value is two."""
    for part in tree.conjuncts(formula):
        if part.op in ("<", "<=", ">", ">="):
            small, large = part.args if part.op[0] == "<" else part.args[::-1]
            if small.is_call("abs"):
                yield from ((small.args[0], large), (node("neg", large), small.args[0]))
            else:
                yield small, large


def _sequences_with_limits(formulas: Sequence[Expr]) -> list[Expr]:
    parts = (part for formula in formulas for part in formula.walk())
    return list(dict.fromkeys(part.args[0] for part in parts if part.is_call("converges", "limit")))


class LongRunPlans:
    """Lists of steps that may give the goal, the cheapest first."""

    def __init__(self, statement: Statement, goal: Expr) -> None:
        self.statement, self.goal, self.drift = statement, goal, Drift(statement)
        self.hypotheses = [sentence.formula for sentence in statement.hypotheses]
        self.premises, self.aim = tree.peeled(goal.args[0] if goal.is_bind("all") else goal)
        self.convergent = _sequences_with_limits([*self.hypotheses, *self.premises])

    def all(self) -> Iterator[Steps]:
        if late := _late_formula(self.aim):
            last = proposed(self.statement, self.goal, "eventually")
            yield from ([*plan, last] for plan in self._late(late))
        elif sequences := _sequences_with_limits([self.aim]):
            values = [part.args[1] for part in self.aim.walk() if part.op == "==" and part.args[0].is_call("limit")]
            if self.convergent:
                yield [step for sequence in sequences for step in self._by_laws(sequence)]
            if self.statement.setting.kind and sequences[0].free:  # one action's share of an orbit is seldom monotone
                return
            yield from self._tending(sequences[0], values[0] if values else ZERO)
            yield from () if values else self._monotone(sequences[0])

    def _varies(self, expr: Expr) -> bool:
        return bool(self.statement.vocabulary.varies(expr) & {"time", "point"})

    def _always(self, formula: Expr) -> ReadStep:
        return proposed(self.statement, tree.closure(call("always", formula)), "analysis")

    def _cite(self, source: str, **where: Expr) -> ReadStep:
        return proposed(self.statement, None, "lemma", {name: tidied(each) for name, each in where.items()}, use=source)

    # Limits

    def _by_laws(self, sequence: Expr) -> Steps:
        """The limit of a polynomial in sequences that converge."""
        if sequence in self.convergent:
            return []
        if not self._varies(sequence):
            return [self._cite("constant-limit", a=sequence)]
        if sequence.op == "^" and sequence.args[1].value in (2, 3, 4):
            return self._by_laws(tree.product(*[sequence.args[0]] * int(sequence.args[1].value)))
        if sequence.op == "/" and not self._varies(sequence.args[1]):
            return self._by_laws(node("*", sequence.args[0], node("/", ONE, sequence.args[1])))
        if sequence.op not in ("+", "-", "*", "neg") and not sequence.is_call("next"):
            return []
        first, second = sequence.args if len(sequence.args) == 2 else sequence.args * 2
        a, b = {"-": (1, -1), "neg": (-1, 0)}.get(sequence.op, (1, 1))
        operands = [step for operand in dict.fromkeys(sequence.args) for step in self._by_laws(operand)]
        return [*operands, self._cite("limit-laws", f=first, g=second, a=tree.num(a), b=tree.num(b))]

    def _tending(self, sequence: Expr, value: Expr) -> Iterator[Steps]:
        """Its distance from the value is bounded by terms that vanish, or by what a potential loses in each round."""
        offset = tidied(node("-", sequence, value))
        distances = (offset, node("^", offset, tree.num(2)), call("abs", offset))
        for bound in self.convergent:
            for distance in distances[:0:-1]:
                near = self._always(node("<=", distance, bound))
                yield [near, self._cite("vanishing-distance", f=sequence, g=bound, a=value)]
        for distance in distances:
            for potential in dict.fromkeys([distance, *self._followed()]):
                for share in self.drift.shares_lost(potential, distance):
                    for floor in [ZERO] if potential == distance else self._floors(potential):
                        vanishes = self._dissipated(distance, tidied(node("-", potential, floor)), share)
                        yield [*vanishes, self._cite("vanishing-distance", f=sequence, g=distance, a=value)]

    def _dissipated(self, distance: Expr, potential: Expr, share: Expr) -> Steps:
        factor, loss = tidied(node("/", ONE, share)), node("-", potential, call("next", potential))
        signs = [self._always(node(">=", each, ZERO)) for each in dict.fromkeys([distance, potential])]
        paid = self._always(node("<=", distance, tree.product(factor, loss)))
        return [*signs, paid, self._cite("vanishing-decrements", V=potential, f=distance, K=factor)]

    def _monotone(self, sequence: Expr) -> Iterator[Steps]:
        for falling in (sequence, node("neg", sequence)):
            falls = self._always(node("<=", call("next", falling), falling))
            if not completed(replace(self.statement, conclusions=()), [falls]):
                continue
            turned = [] if falling == sequence else [self._cite("limit-of-a-multiple", f=falling, w=tree.num(-1))]
            for floor in self._floors(falling):
                bounded = self._always(node(">=", falling, floor))
                yield [falls, bounded, self._cite("monotone-convergence", f=falling, a=floor), *turned]

    def _followed(self) -> list[Expr]:
        """The numbers whose next values the hypotheses speak of."""
        parts = (part for hypothesis in self.hypotheses for part in hypothesis.walk())
        return [part.args[0] for part in parts if part.is_call("next") and not part.free]

    def _floors(self, sequence: Expr) -> list[Expr]:
        """Guesses at a lower bound: those that the hypotheses give it or its negative, then 0 and the least payoff."""
        floors = []
        for part in (part for hypothesis in self.hypotheses for part in hypothesis.walk()):
            for small, large in _thresholds(part):
                floors += [small] if large == sequence else []
                floors += [node("neg", large)] if node("neg", small) == sequence else []
        return list(dict.fromkeys([*(floor for floor in floors if not self._varies(floor)), ZERO, tree.num(-1)]))

    # Late rounds

    def _late(self, formula: Expr) -> Iterator[Steps]:
        """The formula follows from what holds late, or a side passes a number: by its limit, or by steady growth."""
        sides = [pair if self._varies(pair[0]) else pair[::-1] for pair in _thresholds(formula)]
        passed = [self._cite("limit-definition", f=f, a=level) for f, level in sides if not self._varies(level)]
        yield []
        if passed and self.convergent:
            yield [*(step for sequence, _ in sides for step in self._by_laws(sequence)), *passed]
        for small, large in _thresholds(formula):
            margin = tidied(node("-", large, small))
            for gain in self.drift.shares_lost(node("neg", margin), ONE):
                grows = self._always(node(">=", call("next", margin), node("+", margin, gain)))
                yield [grows, self._cite("steady-growth", f=margin, gain=gain, K=ZERO)]
        if passed:
            yield from ([*plan, *passed] for plan in self._tending(sides[0][0], ZERO))
