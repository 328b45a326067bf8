"""The search among the suggestions for one conclusion: each alone, then in pairs, then all together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, islice

from verify.claims.claim import Step
from verify.claims.elaboration import elaborate
from verify.claims.statement import SCALAR, Sentence, Statement
from verify.errors import InputError
from verify.evidence.proof import Proof
from verify.kernel.theorems import Theorem
from verify.language.printing import to_text
from verify.language.tree import MOMENTS, Expr, node
from verify.methods.tactics import derived, suggestions
from verify.methods.tactics.checking import check_proof
from verify.methods.tactics.citations import matchable
from verify.methods.tactics.display import as_written
from verify.methods.tactics.goals import Context, GaveUp, Open
from verify.methods.tactics.kinds import termwise
from verify.methods.tactics.solving import Effort
from verify.methods.tactics.steps import ReadStep, proposed
from verify.methods.tactics.suggestions import Suggestion

MAX_PAIRS = 45
#: How often the solver may give up in the search for one conclusion.
MAX_FAILURES = 8
#: Without, and with, witnesses of minima and maxima.
SHALLOW, DEEP = Effort(2, 0), Effort(None, 0, products=False)


def sentence_of(formula: Expr) -> Sentence:
    return Sentence(to_text(formula), formula)


def completed(statement: Statement, steps: Sequence[Step | ReadStep]) -> Proof | None:
    """No proof cites its own claim, though a lemma may."""
    try:
        proof = check_proof(statement, steps, stop_early=True)
    except InputError:  # a borrowed step that makes no sense in this claim
        return None
    own = statement.claim.id
    is_matched = any(source.claim.id == own for source in matchable())
    is_circular = own in proof.lemmas and suggestions.is_built_in_as(statement.claim, own) and not is_matched
    return proof if proof.complete and not is_circular else None


def _obligations(formula: Expr) -> Iterator[Expr]:
    """Formulas that together give this one."""
    if formula.op == "and":
        yield from (part for arg in formula.args for part in _obligations(arg))
    elif formula.op == "implies":
        yield from (node("implies", formula.args[0], part) for part in _obligations(formula.args[1]))
    elif formula.is_bind("all") and formula.indices[0].domain not in MOMENTS:
        yield from _obligations(formula.args[0])
    else:
        yield formula


class OfferSearch:
    """What is not needed is dropped from the steps that it finds."""

    def __init__(self, statement: Statement, conclusion: Sentence, prefix: str) -> None:
        self.statement, self.conclusion, self.prefix = statement, conclusion, prefix
        self.context, self.goal = Context(statement), elaborate(statement.vocabulary, conclusion.formula)
        self.gave_up = 0
        #: An obligation -> the suggestions that it needs, or None when it was not met.
        self._met: dict[Expr, list[Suggestion] | None] = {}
        self._admitted: dict[Expr, Theorem] = {}

    @cached_property
    def support(self) -> list[Suggestion]:
        return list(suggestions.supporting(self.statement))

    def _given(self, given: Sequence[Suggestion], effort: Effort) -> Context:
        for suggestion in given:
            if suggestion.formula not in self._admitted:
                self._admitted[suggestion.formula] = self.context.admitted(suggestion.formula)
        context = self.context.knowing(self._admitted[suggestion.formula] for suggestion in given)
        context.effort, context.answered = effort, []
        return context

    def _follows(self, goal: Expr | ReadStep, given: Sequence[Suggestion], effort: Effort) -> bool:
        """A step is one that goes term by term."""
        context = self._given(given, effort)
        try:
            termwise.apply(context, goal) if isinstance(goal, ReadStep) else context.prove(goal)
        except Open as error:
            self.gave_up += isinstance(error, GaveUp)
            return False
        return True

    def _usable(self, suggestion: Suggestion) -> Suggestion | None:
        """The suggestion, if its own obligations can be met."""
        if suggestion.step.written.by == "termwise":
            return suggestion if self._follows(suggestion.step, [], DEEP) else None
        needs: list[Suggestion] = []
        for part in map(derived.closed, _obligations(suggestion.premise)):
            if part not in self._met:
                ways: list[tuple[list[Suggestion], Effort]] = [([], SHALLOW), (self.support, SHALLOW)]
                extremes = suggestions.MEASURES - {"s", "c"}
                if _has_indices(part) or any(leaf.name in extremes for leaf in part.walk()):
                    ways.append(([], DEEP))
                self._met[part] = next((given for given, effort in ways if self._follows(part, given, effort)), None)
            if self._met[part] is None:
                return None
            needs = needs or self._met[part] or []
        return replace(suggestion, needs=tuple(needs))

    def _choices(self) -> Iterator[list[Suggestion]]:
        yield []
        if sums := list(filter(None, map(self._usable, suggestions.for_sums(self.statement, self.conclusion)))):
            yield sums
        offered: list[Suggestion] = []
        for suggestion in filter(None, map(self._usable, suggestions.lemmas(self.statement, self.conclusion))):
            offered.append(suggestion)
            yield [*sums, suggestion]
        for pair in islice(combinations(offered, 2), MAX_PAIRS):
            yield [*sums, *pair]
        if len(offered) > 2:
            yield [*sums, *offered]

    def follows_directly(self, patiently: bool = True) -> bool:
        return self._follows(self.goal, [], Effort() if patiently and self.statement.kind == SCALAR else DEEP)

    def steps(self) -> list[ReadStep] | None:
        if self.follows_directly():
            return []
        effort = DEEP if _has_indices(self.goal) else SHALLOW
        stated = [self.conclusion.formula, *(sentence.formula for sentence in self.statement.hypotheses)]
        for choice in self._choices():
            formulas = [*stated, *(as_written(suggestion.formula) for suggestion in choice)]
            ordered = list(filter(None, map(self._usable, suggestions.matching_lemmas(self.statement, formulas))))
            for fine in (False, True):
                bounds = list(suggestions.matching_facts(self.statement, formulas, fine))
                chosen = [*self.support, *choice, *ordered, *bounds]
                if (bounds or not fine) and self._follows(self.goal, chosen, effort):
                    return self._written(self._pruned(chosen, choice, effort))
            if self.gave_up > MAX_FAILURES:
                break
        return None

    def _pruned(self, chosen: list[Suggestion], choice: list[Suggestion], effort: Effort) -> list[Suggestion]:
        """Only quick questions are asked here, so a hard step keeps all that it was found with."""
        before, effort = self.gave_up, effort._replace(products=False)
        for suggestion in chosen[::-1]:
            fewer = [other for other in chosen if other is not suggestion]
            if choice != [suggestion] and self.gave_up == before and self._follows(self.goal, fewer, effort):
                chosen = fewer
        return chosen

    def _written(self, chosen: list[Suggestion]) -> list[ReadStep]:
        """Each step names the steps that it was found with, so that the solver is asked the same questions."""
        order = list(dict.fromkeys([*(need for suggestion in chosen for need in suggestion.needs), *chosen]))
        names = {suggestion: f"{self.prefix}{k}" for k, suggestion in enumerate(order)}
        steps = [each.step.named(names[each], [names[need] for need in each.needs]) for each in order]
        last = proposed(self.statement, self.conclusion.formula, show=self.conclusion.text)
        return [*steps, last.named("", [names[suggestion] for suggestion in chosen])]


def _has_indices(formula: Expr) -> bool:
    return any(index.domain not in MOMENTS for part in formula.walk() for index in part.indices)
