"""Looks for a proof of a claim that has none. It only proposes steps: the kernel checks them like any others."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations, islice

from verify.claims.claim import Step
from verify.claims.statement import SCALAR, Sentence, Statement
from verify.errors import InputError
from verify.kernel.arithmetic import Effort
from verify.kernel.checking import check_proof
from verify.kernel.goals import Closer, Context, GaveUp, Open
from verify.kernel.instances import hypotheses
from verify.kernel.monomials import TooLarge
from verify.kernel.proof import Proof
from verify.kernel.rules import termwise
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import Expr, Template
from verify.methods.tactics import suggestions
from verify.methods.tactics.suggestions import Suggestion

MAX_PAIRS = 45
#: How often the solver may give up in the search for one conclusion.
MAX_FAILURES = 8
#: Without, and with, witnesses of minima and maxima.
SHALLOW, DEEP = Effort(2, 0), Effort(None, 0, products=False)


def find_proof(statement: Statement) -> Proof | None:
    """A complete proof from the built-in claims, with the fixed parameters as further hypotheses."""
    statement = _with_fixed(statement)
    for similar in suggestions.similar_claims(statement):
        if proof := _complete(replace(statement, claim=replace(statement.claim, let=similar.let)), similar.steps):
            return proof
    steps = _for_small_steps(statement) if statement.claim.small_step else _for_conclusions(statement)
    return None if steps is None else _complete(statement, steps)


def _for_conclusions(statement: Statement) -> list[Step] | None:
    steps: list[Step] = []
    for conclusion in statement.conclusions:
        found = _Search(statement, conclusion, f"{len(steps)}.").steps()
        if found is None:
            with suppress(InputError):  # the claim may hide a name that these steps need, or be too long written out
                found = _through_volume(statement, conclusion, f"{len(steps)}.")
        if found is None:
            return None
        steps += found
    return steps


def _for_small_steps(statement: Statement) -> list[Step] | None:
    """Those of the usual limits on a small step that the kernel accepts, and a proof for every step below them."""
    offered = enumerate(suggestions.step_limits(statement))
    limits = [Step(f"eps <= {text}", "small", name=f"small {k}", using=()) for k, text in offered]
    limits = [limit for limit in limits if _complete(replace(statement, conclusions=()), [limit])]
    assumed = (*statement.hypotheses, *(statement.sentence(limit.show) for limit in limits))
    below = replace(statement, claim=replace(statement.claim, small_step=False), hypotheses=assumed)
    if (steps := _for_conclusions(below)) is None:
        return None
    names = tuple(limit.name for limit in limits)
    return [*limits, *(step if step.using is None else replace(step, using=(*step.using, *names)) for step in steps)]


def _bounds_on_dh(formula: Expr) -> list[tuple[str, Expr]]:
    """The formula as bounds dh >= b and dh <= b, or none if it has another form."""
    dh, bounds = tree.name("dh"), []
    for part in tree.conjuncts(formula):
        if part.op not in ("<=", ">=", "=="):
            return []
        small, large = part.args[::-1] if part.op == ">=" else part.args
        if part.op == "==" and small == dh:
            bounds += [("<=", large), (">=", large)]
        elif dh in (small, large):
            bounds.append(("<=", large) if small == dh else (">=", small))
        elif small == tree.call("abs", dh):
            bounds += [("<=", large), (">=", tree.node("neg", large))]
        else:
            return []
    return bounds


def _through_volume(statement: Statement, conclusion: Sentence, prefix: str) -> list[Step] | None:
    """A bound on dh that is affine in lam, from bounds on log det J: its value at 1 in S1, and at 0 everywhere."""
    varies, bounds = statement.vocabulary.varies, _bounds_on_dh(conclusion.formula)
    if not bounds or any("time" in varies(bound) for _, bound in bounds):
        return None
    all_in_s1 = _complete(replace(statement, conclusions=(statement.sentence("lam == 1"),)), [])
    texts, closing = ["det > 0"], [Step(by="fact", use="hadamard")]
    for relation, bound in bounds:
        inside, outside = (to_text(tree.substitute(bound, {"lam": Template((), end)})) for end in (tree.ONE, tree.ZERO))
        if all_in_s1:  # then any bound will do outside
            outside = f"min({inside}, -1)" if relation == ">=" else f"max({inside}, 1)"
        texts.append(f"det > 0 and log(det) {relation} {outside}")
        texts += [f"x_min >= delta implies det > 0 and log(det) {relation} {inside}"] * (inside != outside)
        lemma = "entropy-gain" if relation == ">=" else "entropy-loss"
        where = {"inside": inside, "outside": outside, **suggestions.spare_parameters(statement)}
        closing.append(Step(by="lemma", use=lemma, where=where))
    timeless = tuple(sentence for sentence in statement.hypotheses if "time" not in varies(sentence.formula))
    steps: list[Step] = []
    for goal in map(statement.sentence, texts):
        pointwise = replace(statement, hypotheses=timeless, conclusions=(goal,))
        if (found := _Search(pointwise, goal, f"{prefix}{len(steps)}.").steps()) is None:
            return None
        steps += found
    return [*steps, *closing]


def contradiction(statement: Statement, with_steps: bool = False) -> Proof | None:
    """A proof that the hypotheses cannot all hold. `with_steps` also tries the claim's own steps."""
    claim, statement = statement.claim, _with_fixed(statement)
    absurd = Sentence("0 == 1", tree.node("==", tree.ZERO, tree.ONE))
    statement = replace(statement, conclusions=(absurd,))
    steps = _Search(statement, absurd, "").steps()
    if steps is None and with_steps and claim.steps:
        return _complete(replace(statement, claim=claim), claim.steps)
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
    """For one conclusion: try the library's offers alone, then in pairs, then together, and drop what is not needed."""

    def __init__(self, statement: Statement, conclusion: Sentence, prefix: str) -> None:
        self.statement, self.conclusion, self.prefix = statement, conclusion, prefix
        self.context = Context(statement.vocabulary, hypotheses(statement))
        self.support = list(suggestions.supporting(statement))
        self.gave_up = 0
        #: An obligation -> the suggestions that it needs, or None when it was not met.
        self._met: dict[Expr, list[Suggestion] | None] = {}

    def _follows(self, goal: Expr, given: Sequence[Suggestion], effort: Effort, close: Closer | None = None) -> bool:
        self.context.known, self.context.effort = [suggestion.formula for suggestion in given], effort
        try:
            self.context.prove(goal, close=close)
        except (Open, TooLarge) as error:
            self.gave_up += isinstance(error, GaveUp | TooLarge)
            return False
        return True

    def _admitted(self, suggestion: Suggestion) -> Suggestion | None:
        """The suggestion, if its own obligations can be met."""
        if suggestion.step.by == "termwise":
            return suggestion if self._follows(suggestion.formula, [], DEEP, partial(termwise, self.context)) else None
        needs: list[Suggestion] = []
        for goal, local in self.context.parts(suggestion.premise, []):
            part = tree.implication(tree.conjunction(local), goal)
            if part not in self._met:
                ways: list[tuple[list[Suggestion], Effort]] = [([], SHALLOW), (self.support, SHALLOW)]
                if any(leaf.indices or leaf.name in suggestions.MEASURES - {"s", "c"} for leaf in part.walk()):
                    ways.append(([], DEEP))
                self._met[part] = next((given for given, effort in ways if self._follows(part, given, effort)), None)
            if self._met[part] is None:
                return None
            needs = needs or self._met[part] or []
        return replace(suggestion, needs=tuple(needs))

    def _choices(self) -> Iterator[list[Suggestion]]:
        yield []
        if sums := list(filter(None, map(self._admitted, suggestions.for_sums(self.statement, self.conclusion)))):
            yield sums
        offered: list[Suggestion] = []
        for suggestion in filter(None, map(self._admitted, suggestions.lemmas(self.statement, self.conclusion))):
            offered.append(suggestion)
            yield [*sums, suggestion]
        for pair in islice(combinations(offered, 2), MAX_PAIRS):
            yield [*sums, *pair]
        if len(offered) > 2:
            yield [*sums, *offered]

    def steps(self) -> list[Step] | None:
        goal = self.conclusion.formula
        if self._follows(goal, [], Effort() if self.statement.kind == SCALAR else DEEP):
            return []
        effort = DEEP if any(part.indices for part in goal.walk()) else SHALLOW
        for choice in self._choices():
            formulas = [goal, *self.context.hypotheses, *(suggestion.formula for suggestion in choice)]
            ordered = list(filter(None, map(self._admitted, suggestions.for_logarithms(self.statement, formulas))))
            for fine in (False, True):
                bounds = list(suggestions.for_functions(self.statement, formulas, fine))
                chosen = [*self.support, *choice, *ordered, *bounds]
                if (bounds or not fine) and self._follows(goal, chosen, effort):
                    return self._written(self._pruned(chosen, choice, effort))
            if self.gave_up > MAX_FAILURES:
                break
        return None

    def _pruned(self, chosen: list[Suggestion], choice: list[Suggestion], effort: Effort) -> list[Suggestion]:
        """Only quick questions are asked here, so a hard step keeps all that it was found with."""
        before, effort = self.gave_up, effort._replace(products=False)
        for suggestion in chosen[::-1]:
            fewer = [other for other in chosen if other is not suggestion]
            if (
                choice != [suggestion]
                and self.gave_up == before
                and self._follows(self.conclusion.formula, fewer, effort)
            ):
                chosen = fewer
        return chosen

    def _written(self, chosen: list[Suggestion]) -> list[Step]:
        """Each step names the steps that it was found with, so that the kernel asks the solver the same questions."""
        order = list(dict.fromkeys([*(need for suggestion in chosen for need in suggestion.needs), *chosen]))
        names = {suggestion: f"{self.prefix}{k}" for k, suggestion in enumerate(order)}
        steps = [replace(s.step, name=names[s], using=tuple(names[need] for need in s.needs)) for s in order]
        return [*steps, Step(self.conclusion.text, using=tuple(names[suggestion] for suggestion in chosen))]
