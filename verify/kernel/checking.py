"""Checks that a list of steps reaches exactly the conclusions of a statement from exactly its hypotheses."""

from collections.abc import Callable, Sequence
from functools import partial

from verify.claims import definedness
from verify.claims.catalogue import builtin_claim
from verify.claims.claim import Claim, Step
from verify.claims.quantities import NO_GAME
from verify.claims.statement import Statement, in_setting
from verify.claims.vocabulary import Setting
from verify.dynamics.rules import rule_from
from verify.errors import InputError, suggestion
from verify.kernel import rules
from verify.kernel.facts import facts
from verify.kernel.goals import Context, Open
from verify.kernel.instances import hypotheses, instance, meaning
from verify.kernel.monomials import TooLarge
from verify.kernel.proof import CONCLUSION, CheckedStep, Proof
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.language.tree import Expr, Index


class Library:
    """The lemmas. Each is checked anew in the setting that uses it, so what its file declares is never trusted."""

    def __init__(self, find: Callable[[str], Claim] = builtin_claim) -> None:
        self.find = find
        self._proofs: dict[tuple[Claim, Setting], Proof] = {}
        self._pending: list[Claim] = []

    def proof(self, statement: Statement) -> Proof:
        """The claim's own proof, for a statement that is the whole claim in one setting."""
        claim = statement.claim
        if claim in self._pending:
            circle = [other.id for other in self._pending[self._pending.index(claim) :]]
            raise InputError(f"the proof is circular: {' uses '.join([*circle, claim.id])}")
        if (claim, statement.setting) not in self._proofs:
            self._pending.append(claim)
            try:
                self._proofs[claim, statement.setting] = check_proof(statement, claim.steps, self)
            finally:
                self._pending.pop()
        return self._proofs[claim, statement.setting]


LIBRARY = Library()


def restated(claim: Claim, user: Statement) -> Statement:
    if claim.small_step or claim.experiment or (claim.game and not user.setting.kind):
        raise InputError(f"{claim.id} cannot be used in this proof: it is of another kind")
    return in_setting(claim, user.setting if claim.game else Setting(NO_GAME))


class _Checker:
    def __init__(self, statement: Statement, library: Library) -> None:
        self.statement, self.library = statement.with_definitions(statement.claim.let, internal=True), library
        self.context = Context(statement.vocabulary, hypotheses(statement))
        self.shown: list[tuple[str, Expr]] = []
        self.facts: list[str] = []
        self.lemmas: list[str] = []
        self.unproved: list[str] = []

    def _indices(self, step: Step) -> dict[str, Index]:
        sets, found = self.statement.reader().sets, {}
        for text in step.each:
            match text.split():
                case [name, "in", domain] if name.isidentifier() and domain in sets:
                    found[name] = Index(name, sets[domain])
                case _:
                    raise InputError(f"each takes entries such as 'i in rows', not '{text}'")
        return found

    def _source(self, step: Step) -> Statement:
        if step.by == "fact":
            if step.use not in facts():
                raise InputError(f"unknown fact '{step.use}'{suggestion(step.use, facts())}")
            source = restated(facts()[step.use], self.statement)
            if source.claim.game and self.statement.setting.kind not in source.claim.game:
                raise InputError(f"the fact {step.use} is not about {self.statement.setting.kind} games")
            rule, setting = rule_from(source.claim.rule), self.statement.setting
            if rule.has_memory and rule != setting.rule:
                raise InputError(f"the fact {step.use} is about the rule {rule} alone")
            self.facts.append(step.use)
            return source
        source = restated(self.library.find(step.use), self.statement)
        proof = self.library.proof(source)
        self.facts += proof.facts
        self.lemmas += [source.claim.id, *proof.lemmas]
        self.unproved += [*proof.unproved, *([] if proof.follows else [source.claim.id])]
        return source

    def _obligations(self, step: Step) -> tuple[Expr, Callable[[], None]]:
        """What the step establishes, and the check that it does."""
        context, free = self.context, self._indices(step)
        reader = self.statement.reader(internal=True)
        reader.free = dict(free)
        goal = tree.closure(reader.read(step.show, True)) if step.show else tree.TRUE
        if step.by in ("fact", "lemma"):
            premise, conclusion = instance(self._source(step), self.statement, step.where, free)
            if not step.show:
                return tree.closure(conclusion), partial(context.prove, tree.closure(premise))
            return goal, partial(rules.by_instance, context, goal, premise, conclusion)
        if step.by == "point":
            point = {}
            for head, body in step.where.items():
                name = parse(head).name
                if name not in ("x", "y") or not self.statement.setting.kind or context.vocabulary[name].definition:
                    raise InputError("a point gives x[j], and y[k] for two players")
                point[name] = meaning(self.statement, head, body, [context.vocabulary[name].parameters[0].domain], free)
            return goal, partial(rules.at_point, context, goal, point)
        if step.where:
            raise InputError("`where` belongs to a fact, a lemma or a point")
        if step.by == "small":
            if not self.statement.claim.small_step:
                raise InputError("the rule small belongs to a claim with small_step = true")
            return goal, partial(rules.small_enough, context, goal)
        if step.by in ("induction", "orbit"):
            return goal, partial(rules.induction if step.by == "induction" else rules.along_orbit, context, goal)
        close = {"identity": rules.identity, "termwise": rules.termwise}.get(step.by)
        return goal, partial(context.prove, goal, close=partial(close, context) if close else None)

    def step(self, step: Step, conclusion: Expr | None = None) -> CheckedStep:
        names = [name for name, _ in self.shown if name]
        for name in set(step.using or ()) - set(names):
            raise InputError(f"no earlier step is named '{name}'{suggestion(name, names)}")
        context = self.context
        context.known = [formula for name, formula in self.shown if step.using is None or name in step.using]
        context.queries = []
        goal, check = (conclusion, partial(context.prove, conclusion)) if conclusion else self._obligations(step)
        problem = "a step in prose is not checked" if step.by == "prose" else ""
        try:
            if not problem:
                check()
                if step.show:
                    self._has_value(goal)
        except Open as error:
            problem = str(error)
        except TooLarge:
            problem = "written out, this step is too large for the kernel"
        self.shown.append((step.name, goal))
        text = step.show or to_text(goal)
        latex = self.statement.latex(step.show) if step.show else ""
        return CheckedStep(
            text, step.by, step.use, step.note, not problem, problem, latex, tuple(context.queries), step
        )

    def _has_value(self, goal: Expr) -> None:
        self.context.known = [formula for _, formula in self.shown] + [goal]
        try:
            self.context.prove(definedness.defined(goal))
        except Open as error:
            raise Open(f"{error} (needed for the formula to have a value)") from None


def check_proof(
    statement: Statement, steps: Sequence[Step], library: Library = LIBRARY, stop_early: bool = False
) -> Proof:
    """The general statement is checked: a fixed game or parameter plays no part."""
    checker, checked = _Checker(statement, library), []
    for number, step in enumerate(steps, 1):
        if not step.game or statement.setting.kind in step.game:
            try:
                checked.append(checker.step(step))
            except InputError as error:
                raise InputError(f"step {number} of {statement.claim.id}: {error}") from None
            if stop_early and not checked[-1].checked:
                return Proof(tuple(checked), (), (), ())
    checked += [checker.step(Step(part.text, note=CONCLUSION), part.formula) for part in statement.conclusions]
    names = statement.vocabulary.reach(*statement.formulas, *(formula for _, formula in checker.shown))
    under = [fact for name in names for fact in statement.vocabulary[name].entry.rests_on]
    lists = ([*under, *checker.facts], checker.lemmas, checker.unproved)
    return Proof(tuple(checked), *(tuple(dict.fromkeys(entries)) for entries in lists))
