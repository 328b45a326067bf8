"""Looks for a proof of a claim that has none. It only proposes steps: the kernel checks them like any others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from verify.claims.claim import Step
from verify.claims.statement import Sentence, Statement
from verify.errors import InputError
from verify.language import tree
from verify.language.tree import Expr
from verify.proving import suggestions
from verify.proving.kernel.checking import check_proof
from verify.proving.kernel.goals import Context, GaveUp, Open
from verify.proving.kernel.instances import hypotheses
from verify.proving.kernel.monomials import TooLarge
from verify.proving.proof import Proof
from verify.proving.suggestions import Suggestion

#: How many choices of lemmas are tried for one conclusion, when the solver cannot take them all at once.
MAX_CHOICES = 24
#: The search gives the solver fewer attempts than the kernel does.
QUICK, PATIENT = 1, 4


def find_proof(statement: Statement) -> Proof | None:
    """A complete proof from the built-in claims, with the fixed parameters as further hypotheses."""
    statement = _with_fixed(statement)
    for similar in suggestions.similar_claims(statement):
        if proof := _complete(replace(statement, claim=replace(statement.claim, let=similar.let)), similar.steps):
            return proof
    steps: list[Step] = []
    for conclusion in statement.conclusions:
        found = _Search(statement, conclusion, f"{len(steps)}.").steps()
        if found is None:
            return None
        steps += found
    return _complete(statement, steps)


def contradiction(statement: Statement) -> Proof | None:
    """A proof that the hypotheses cannot all hold."""
    statement = _with_fixed(statement)
    absurd = Sentence("0 == 1", tree.node("==", tree.ZERO, tree.ONE))
    statement = replace(statement, conclusions=(absurd,))
    steps = _Search(statement, absurd, "").steps()
    return None if steps is None else _complete(statement, steps)


def _with_fixed(statement: Statement) -> Statement:
    fixed = [
        Sentence(f"{name.lstrip('.')} == {value}", tree.node("==", tree.name(name), tree.num(value)))
        for name, value in statement.fixed.items()
    ]
    claim = replace(statement.claim, let={}, steps=())
    return replace(statement, claim=claim, hypotheses=(*statement.hypotheses, *fixed))


def _complete(statement: Statement, steps: Sequence[Step]) -> Proof | None:
    try:
        proof = check_proof(statement, steps, stop_early=True)
    except InputError:  # a borrowed step that makes no sense in this claim
        return None
    return proof if proof.complete else None


class _Search:
    """For one conclusion: gather what the library offers, find a part that suffices, and drop what is not needed."""

    def __init__(self, statement: Statement, conclusion: Sentence, prefix: str) -> None:
        self.statement, self.conclusion, self.prefix = statement, conclusion, prefix
        self.context = Context(statement.vocabulary, hypotheses(statement))
        self.gave_up = False

    def _follows(self, goal: Expr, given: Sequence[Suggestion], attempts: int = QUICK) -> bool:
        self.context.known, self.context.attempts = [suggestion.formula for suggestion in given], attempts
        try:
            self.context.prove(goal)
        except (Open, TooLarge) as error:
            self.gave_up = isinstance(error, GaveUp | TooLarge)
            return False
        return True

    def _admitted(self, offered: Iterator[Suggestion], support: list[Suggestion]) -> list[Suggestion]:
        """The suggestions whose own obligations can be met, with the help of the supporting ones."""
        kept = []
        for suggestion in offered:
            if suggestion.close:
                try:
                    self.context.known, self.context.attempts = [], QUICK
                    self.context.prove(suggestion.formula, close=suggestion.close(self.context))
                    kept.append(suggestion)
                except (Open, TooLarge):
                    continue
            elif self._follows(suggestion.premise, []):
                kept.append(suggestion)
            elif support and self._follows(suggestion.premise, support, PATIENT):
                kept.append(replace(suggestion, needs=tuple(support)))
        return kept

    def _choices(self, support: list[Suggestion], main: list[Suggestion]) -> Iterator[list[Suggestion]]:
        for count in (0, 1, 2, 3):
            for chosen in combinations(main, count):
                yield [*support, *chosen]

    def _with_functions(self, chosen: list[Suggestion]) -> list[Suggestion]:
        formulas = [self.conclusion.formula, *self.context.hypotheses, *(suggestion.formula for suggestion in chosen)]
        return [*chosen, *suggestions.for_functions(self.statement, formulas)]

    def steps(self) -> list[Step] | None:
        statement, goal = self.statement, self.conclusion.formula
        if self._follows(goal, [], PATIENT):
            return []
        support = self._admitted(suggestions.supporting(statement), [])
        main = self._admitted(suggestions.for_sums(statement, self.conclusion), [])
        main += self._admitted(suggestions.lemmas(statement, self.conclusion), support)
        chosen: list[Suggestion] | None = self._with_functions([*support, *main])
        assert chosen is not None
        if not self._follows(goal, chosen):
            if not self.gave_up:
                return None
            choices = [self._with_functions(choice) for choice in islice(self._choices(support, main), MAX_CHOICES)]
            tries = (
                (choice, attempts) for attempts in (QUICK, PATIENT) for choice in choices[: MAX_CHOICES // attempts]
            )
            chosen = next((choice for choice, attempts in tries if self._follows(goal, choice, attempts)), None)
            if chosen is None:
                return None
        for suggestion in chosen[::-1]:
            fewer = [other for other in chosen if other is not suggestion]
            chosen = fewer if self._follows(goal, fewer) else chosen
        return self._written(chosen)

    def _written(self, chosen: list[Suggestion]) -> list[Step]:
        """Each step names the steps that it was found with, so that the kernel asks the solver the same questions."""
        order = list(dict.fromkeys([*(need for suggestion in chosen for need in suggestion.needs), *chosen]))
        names = {suggestion: f"{self.prefix}{k}" for k, suggestion in enumerate(order)}
        steps = [replace(s.step, name=names[s], using=tuple(names[need] for need in s.needs)) for s in order]
        return [*steps, Step(self.conclusion.text, using=tuple(names[suggestion] for suggestion in chosen))]
