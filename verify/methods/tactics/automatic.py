"""Looks for a proof of a claim that has none. It only proposes steps, which are checked like any others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from verify.claims.claim import Step
from verify.claims.elaboration import START, elaborate
from verify.claims.statement import SCALAR, Sentence, Statement
from verify.errors import InputError
from verify.evidence.proof import Proof
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import MOMENTS, OVER_ALL_ROUNDS, Expr, Template, node
from verify.methods.tactics import derived, suggestions
from verify.methods.tactics.checking import check_proof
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
#: In the search for a contradiction, what always holds is written out for this many rounds.
UNROLLED = (4, 32)

ABSURD = Sentence("0 == 1", node("==", tree.ZERO, tree.ONE))


def find_proof(statement: Statement) -> Proof | None:
    """A complete proof from the built-in claims, with the fixed parameters as further hypotheses."""
    statement = _with_fixed(statement)
    for similar in suggestions.similar_claims(statement):
        if proof := _complete(replace(statement, claim=replace(statement.claim, let=similar.let)), similar.steps):
            return proof
    steps = _for_small_steps(statement) if statement.claim.small_step else _for_conclusions(statement)
    return None if steps is None else _complete(statement, steps)


def found_false(statement: Statement) -> Sentence | None:
    """A conclusion whose negation the solver can satisfy, if the statement is one that it sees with nothing hidden."""
    statement = _with_fixed(statement)
    if not all(_is_plain(statement, sentence.formula) for sentence in statement.hypotheses):
        return None
    for conclusion in statement.conclusions:
        if _is_plain(statement, conclusion.formula):
            search = _Search(statement, conclusion, "")
            if not search.follows_directly() and not search.gave_up:
                return conclusion
    return None


def _is_plain(statement: Statement, formula: Expr) -> bool:
    """Whether it is arithmetic on single numbers that the claim declares, and that vary with nothing."""
    if statement.kind != SCALAR or statement.vocabulary.varies(formula) & {"point", "time"}:
        return False
    for part in formula.walk():
        is_builtin = part.op == "name" and not part.name.startswith(".")
        is_function = part.op == "call" and not part.is_call("abs", "min", "max")
        is_root = part.op == "^" and part.args[1].value.denominator > 1
        if part.indices or is_builtin or is_function or is_root:
            return False
    return True


def _sentence(formula: Expr) -> Sentence:
    return Sentence(to_text(formula), formula)


def _for_conclusions(statement: Statement) -> list[ReadStep] | None:
    steps: list[ReadStep] = []
    for conclusion in statement.conclusions:
        found = _Search(statement, conclusion, f"{len(steps)}.").steps()
        if found is None:
            found = _through_volume(statement, conclusion, f"{len(steps)}.")
        if found is None:
            return None
        steps += found
    return steps


def _for_small_steps(statement: Statement) -> list[ReadStep] | None:
    """Those of the usual limits on a small step that the kernel accepts, and a proof for every step below them."""
    formulas = [node("<=", tree.name("eps"), bound) for bound in suggestions.step_limits(statement)]
    limits = [proposed(statement, formula, "small", name=f"small {k}", using=()) for k, formula in enumerate(formulas)]
    limits = [limit for limit in limits if _complete(replace(statement, conclusions=()), [limit])]
    assumed = (*statement.hypotheses, *(_sentence(limit.show) for limit in limits if limit.show))
    below = replace(statement, claim=replace(statement.claim, small_step=False), hypotheses=assumed)
    if (steps := _for_conclusions(below)) is None:
        return None
    names = [limit.written.name for limit in limits]
    for step in steps:
        using = step.written.using
        limits.append(step if using is None else step.named(step.written.name, [*using, *names]))
    return limits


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
            bounds += [("<=", large), (">=", node("neg", large))]
        else:
            return []
    return bounds


def _through_volume(statement: Statement, conclusion: Sentence, prefix: str) -> list[ReadStep] | None:
    """A bound on dh that is affine in lam, from bounds on log det J: its value at 1 in S1, and at 0 everywhere."""
    varies, bounds = statement.vocabulary.varies, _bounds_on_dh(conclusion.formula)
    if not bounds or any("time" in varies(bound) for _, bound in bounds):
        return None
    all_in_s1 = _complete(replace(statement, conclusions=(_sentence(node("==", tree.name("lam"), tree.ONE)),)), [])
    det, in_s1 = tree.name("det"), node(">=", tree.name("x_min"), tree.name("delta"))
    positive = node(">", det, tree.ZERO)
    goals, closing = [positive], [proposed(statement, None, "fact", use="hadamard")]
    for relation, bound in bounds:
        inside, outside = (tree.substitute(bound, {"lam": Template((), end)}) for end in (tree.ONE, tree.ZERO))
        if all_in_s1:  # then any bound will do outside
            outside = tree.call("min", inside, tree.num(-1)) if relation == ">=" else tree.call("max", inside, tree.ONE)
        goals.append(node("and", positive, node(relation, tree.call("log", det), outside)))
        if inside != outside:
            goals.append(node("implies", in_s1, node("and", positive, node(relation, tree.call("log", det), inside))))
        where = {"inside": inside, "outside": outside, **suggestions.spare_parameters(statement)}
        lemma = "entropy-gain" if relation == ">=" else "entropy-loss"
        closing.append(proposed(statement, None, "lemma", where, use=lemma))
    timeless = tuple(sentence for sentence in statement.hypotheses if "time" not in varies(sentence.formula))
    steps: list[ReadStep] = []
    for goal in map(_sentence, goals):
        pointwise = replace(statement, hypotheses=timeless, conclusions=(goal,))
        if (found := _Search(pointwise, goal, f"{prefix}{len(steps)}.").steps()) is None:
            return None
        steps += found
    return [*steps, *closing]


def contradiction(statement: Statement, with_steps: bool = False) -> Proof | None:
    """A proof that the hypotheses cannot all hold. `with_steps` also tries the claim's own steps."""
    claim, statement = statement.claim, replace(_with_fixed(statement), conclusions=(ABSURD,))
    steps = _unrolled(statement) or _Search(statement, ABSURD, "").steps()
    if steps is None and with_steps and claim.steps:
        return _complete(replace(statement, claim=claim), claim.steps)
    return None if steps is None else _complete(statement, steps)


def _unrolled(statement: Statement) -> list[ReadStep] | None:
    """A contradiction within the first rounds."""
    parts = [part for sentence in statement.hypotheses for part in sentence.formula.walk()]
    for count in UNROLLED if any(part.is_call(*OVER_ALL_ROUNDS) for part in parts) else ():
        context = Context(statement)
        context.rounds = tuple(START.shifted(ahead=round_) for round_ in range(count))
        context.effort = DEEP if count == UNROLLED[0] else SHALLOW
        try:
            context.prove(ABSURD.formula)
        except Open:
            continue
        step = proposed(statement, ABSURD.formula, note=f"From the hypotheses in the first {count} rounds.")
        return [replace(step, rounds=context.rounds)]
    return None


def _with_fixed(statement: Statement) -> Statement:
    return replace(statement.with_values_assumed(), claim=replace(statement.claim, let={}, steps=()))


def _complete(statement: Statement, steps: Sequence[Step | ReadStep]) -> Proof | None:
    """No proof cites its own claim, though a lemma may."""
    try:
        proof = check_proof(statement, steps, stop_early=True)
    except InputError:  # a borrowed step that makes no sense in this claim
        return None
    return proof if proof.complete and statement.claim.id not in proof.lemmas else None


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


class _Search:
    """For one conclusion: try the library's offers alone, then in pairs, then together, and drop what is not needed."""

    def __init__(self, statement: Statement, conclusion: Sentence, prefix: str) -> None:
        self.statement, self.conclusion, self.prefix = statement, conclusion, prefix
        self.context, self.goal = Context(statement), elaborate(statement.vocabulary, conclusion.formula)
        self.support = list(suggestions.supporting(statement))
        self.gave_up = 0
        #: An obligation -> the suggestions that it needs, or None when it was not met.
        self._met: dict[Expr, list[Suggestion] | None] = {}
        self._admitted: dict[Expr, Theorem] = {}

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

    def follows_directly(self) -> bool:
        return self._follows(self.goal, [], Effort() if self.statement.kind == SCALAR else DEEP)

    def steps(self) -> list[ReadStep] | None:
        if self.follows_directly():
            return []
        effort = DEEP if _has_indices(self.goal) else SHALLOW
        stated = [self.conclusion.formula, *(sentence.formula for sentence in self.statement.hypotheses)]
        for choice in self._choices():
            formulas = [*stated, *(as_written(suggestion.formula) for suggestion in choice)]
            ordered = list(filter(None, map(self._usable, suggestions.for_logarithms(self.statement, formulas))))
            for fine in (False, True):
                bounds = list(suggestions.for_functions(self.statement, formulas, fine))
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
