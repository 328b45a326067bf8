"""From a list of steps to a theorem. Each step is a tactic: it asks the kernel for theorems, and can make none."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from verify.algebra import effort
from verify.claims import definedness, elaboration
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import Claim, Step
from verify.claims.statement import Sentence, Statement
from verify.claims.vocabulary import Setting
from verify.errors import InputError, excerpt, suggestion
from verify.evidence.proof import CONCLUSION, CheckedStep, Proof
from verify.kernel import theorems
from verify.kernel.facts import facts
from verify.kernel.monomials import TooLarge
from verify.kernel.proofs import establishes
from verify.kernel.signature import Refused
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr
from verify.methods.tactics import citing, derived, false_steps, steps
from verify.methods.tactics.analysis.chain import ALGEBRA, ANALYSIS, TAYLOR, Links
from verify.methods.tactics.analysis.prover import Prover
from verify.methods.tactics.analysis.wording import worded
from verify.methods.tactics.display import as_written, shown
from verify.methods.tactics.goals import TOO_LARGE, Closer, Context, Open
from verify.methods.tactics.kinds import kind
from verify.methods.tactics.steps import ReadStep

#: The kinds of step that a second attempt cannot help.
_FINAL = (ANALYSIS, "prose")
#: After these, the laws of exp and log also serve to show that a formula has a value.
_WITH_LAWS = (ALGEBRA, TAYLOR, ANALYSIS)
#: How many open steps the automatic prover may fail at, its work for an obligation, and the searches.
MAX_RETRIES, RETRY, MAX_SEARCHES = 2, 2.5 * effort.SECOND, 3


class _False(Open):
    def __init__(self, obligation: str, found: false_steps.Falsehood) -> None:
        super().__init__(obligation)
        self.found = found


class _Tactic(NamedTuple):
    by: str
    #: What the step is to establish, and the way to that.
    goal: Expr
    attempt: Callable[[], Theorem]
    #: What may be false if that fails: the step, or the premises of its lemma.
    risked: Sentence | None


class Searched(NamedTuple):
    proof: Proof | None
    #: The units of effort that the lemma took, with its own steps.
    work: float


def _builtin(name: str) -> Claim:
    if name.strip().lower() not in map(str.lower, paths()):
        raise InputError(f"unknown fact or lemma {excerpt(name)}{suggestion(name, [*facts(), *paths()])}")
    return builtin_claim(name)


class Library:
    """The lemmas. Each is checked anew in the setting that uses it, so what its file declares is never trusted."""

    def __init__(self, find: Callable[[str], Claim] = _builtin) -> None:
        self._find = find
        self._proofs: dict[tuple[Claim, Setting], Proof] = {}
        #: What the automatic prover made of a user's lemma. Each reading of a file is another claim.
        self.found: dict[tuple[Claim, Setting], Searched] = {}

    def claim(self, name: str, citing: Claim) -> Claim:
        return citing.cited[name] if name in citing.cited else self._find(name)

    def lemma(self, statement: Statement) -> Proof:
        """The claim's own proof, or the one that was found in its place."""
        searched = self.found.get((statement.claim, statement.setting))
        return (searched and searched.proof) or self.proof(statement)

    def proof(self, statement: Statement) -> Proof:
        """The claim's own proof, for a statement that is the whole claim in one setting."""
        key = statement.claim, statement.setting
        if key not in self._proofs:
            self._refuse_cycles(statement.claim, (), set())
            self._proofs[key] = checked_in_full(statement, self, MAX_RETRIES)
        return self._proofs[key]

    def _refuse_cycles(self, claim: Claim, citing: tuple[Claim, ...], cleared: set[Claim]) -> None:
        if claim in citing:
            circle = [other.id for other in (*citing[citing.index(claim) :], claim)]
            raise InputError(f"the proof is circular: {' uses '.join(circle)}")
        if claim not in cleared:
            for number, step in enumerate(claim.steps, 1):
                if step.use and step.use not in facts():
                    self._refuse_cycles(self._cited(claim, number, step), (*citing, claim), cleared)
            cleared.add(claim)

    def _cited(self, claim: Claim, number: int, step: Step) -> Claim:
        try:
            return self.claim(step.use, claim)
        except InputError as error:
            raise InputError(f"step {number} of {claim.id}: {error}") from None


LIBRARY = Library()


class _Checker:
    def __init__(self, statement: Statement, library: Library, retries: int) -> None:
        self.statement = statement.with_definitions(statement.claim.let, internal=True)
        self.context, self.sources = Context(statement), citing.Sources(library)
        self.context.folded = self.statement.folded
        #: How many more open steps the automatic prover may fail at.
        self.retries = 0 if _needs_no_search(statement.claim) else retries
        #: At how many more the search may look. It looks at none that is built in, or that the prover proposed.
        self.searches = MAX_SEARCHES if retries and not _is_builtin(statement.claim) else 0
        self._limits: list[Sentence] = []
        #: The position of a step -> those that a reader is shown before it. No later step may use them.
        self._chains: dict[int, list[tuple[CheckedStep, Theorem]]] = {}
        self.checked: list[CheckedStep] = []
        #: What each step established, or what is admitted in its place.
        self.theorems: list[Theorem] = []
        #: That each formula which a step shows has a value.
        self.values: list[Theorem] = []

    def _context_of(self, step: ReadStep) -> Context:
        names = [checked.source.name for checked in self.checked]
        using = step.written.using
        for name in set(using or ()) - set(filter(None, names)):
            raise InputError(f"no earlier step is named '{name}'{suggestion(name, list(filter(None, names)))}")
        earlier = zip(names, self.theorems, strict=True)
        context = self.context.knowing(theorem for name, theorem in earlier if using is None or name in using)
        context.rounds = step.rounds
        return context

    def _persisting(self, context: Context, attempt: Callable[[], Theorem], doubt: Callable[[Open], None]) -> Theorem:
        """What stays open is tried again with the automatic prover for each obligation, unless `doubt` raises."""
        try:
            return attempt()
        except Open as error:
            if not self.retries:
                raise
            doubt(error)
        assert context.automation
        context.is_automatic, context.automation = True, partial(_briefly, context.automation)
        self.retries -= 1
        theorem = attempt()
        self.retries += 1
        return theorem

    def _doubt(self, step: Sentence | None, terms: tuple[float, float], failure: Open) -> None:
        """Raises _False if the search finds values at which a step that a user wrote is false."""
        if not step or not self.searches:
            return
        found = false_steps.falsehood(self.statement, step, self._limits, terms)
        if found or terms is false_steps.LOOK:
            self.searches -= 1
        if found:
            raise _False(str(failure), found)

    def _tactic(self, context: Context, step: ReadStep) -> _Tactic:
        written = step.written
        stated = Sentence(written.show, step.show) if step.show and written.note != CONCLUSION else None
        if written.use:
            by, law = self.sources.law(context, step)
            if step.show:
                return _Tactic(by, step.goal, lambda: citing.reaching(context, law, step.goal), stated)
            premise, conclusion = map(derived.closed, law.conclusion.args)
            needed = Sentence(context.shown(premise), as_written(premise)) if self.searches else None
            return _Tactic(by, conclusion, lambda: citing.conclusion_of(context, law), needed)
        tactic = kind(written.by)
        if step.where and not getattr(tactic, "TAKES_WHERE", False):
            raise InputError("`where` belongs to a fact, a lemma or a point")
        if written.by == "small" and stated:
            self._limits.append(stated)
        return _Tactic(
            written.by, step.goal, lambda: tactic.apply(context, step), None if written.by == "prose" else stated
        )

    def _attempt(self, context: Context, step: ReadStep, tactic: _Tactic) -> Theorem:
        glance = partial(self._doubt, tactic.risked, false_steps.GLANCE)
        try:
            if tactic.by == ANALYSIS:
                glance(Open(step.written.show))
            theorem = tactic.attempt() if tactic.by in _FINAL else self._persisting(context, tactic.attempt, glance)
            theorem = derived.part_of(theorem, tactic.goal)
            if step.show:
                self.values.append(self._has_value(step.show, theorem, tactic.by))
        except _False:
            raise
        except Open as failure:
            self._doubt(tactic.risked, false_steps.LOOK, failure)
            raise
        return theorem

    def step(self, step: ReadStep, is_found: bool = False) -> None:
        """A step of analysis that the prover proposed is shown as the chain that was found for it."""
        context, prover = self._context_of(step), Prover(self.statement, self.sources, step.written.by == ANALYSIS)
        context.automation = prover.close
        tactic = self._tactic(context, step)
        step = replace(step, written=replace(step.written, by=tactic.by))
        answered, squares = len(context.answered), len(context.squares)
        try:
            theorem = self._attempt(context, step, tactic)
        except (Open, Refused, TooLarge) as error:
            theorem, checked = self.context.admitted(tactic.goal), _left_open(self._record(step, tactic.goal), error)
        else:
            if is_found and tactic.by == ANALYSIS:
                step = self._spelt_out(context, step, theorem, prover.links)
            checked = self._record(step, tactic.goal)
        found = context.squares[squares:] if tactic.by != ANALYSIS else []
        identities = tuple(self.statement.folded(as_written(identity)) for identity in found)
        self.checked.append(replace(checked, questions=len(context.answered) - answered, squares=identities))
        self.theorems.append(theorem)

    def _spelt_out(self, context: Context, step: ReadStep, theorem: Theorem, links: Links) -> ReadStep:
        """Keeps the steps that lead up to this one, and returns it with the kind that it then needs."""
        earlier = zip(self.checked, self.theorems, strict=True)
        names = [checked.source.name for checked, own in earlier if own in context.known]
        *before, last = worded(context, step, theorem, links, names, f"{len(self.checked) + 1}.")
        self._chains[len(self.checked)] = [(self._record(each.step, each.step.goal), each.theorem) for each in before]
        return last.step

    def _record(self, step: ReadStep, goal: Expr) -> CheckedStep:
        written = step.written
        return CheckedStep(
            text=written.show or shown(goal),
            rule=written.by,
            use=written.use,
            note=written.note,
            checked=True,
            open="",
            latex=self.statement.latex(step.as_typed) if step.as_typed else "",
            formula=step.as_typed,
            goal=goal,
            source=written,
            let=step.let,
        )

    def _has_value(self, formula: Expr, theorem: Theorem, by: str) -> Theorem:
        """Arithmetic comes first, unless the proof works with the laws of exp and log."""
        condition = elaboration.elaborate(self.statement.vocabulary, definedness.defined(formula))
        for earlier in self.values:  # the last step is mostly the conclusion itself
            if earlier.conclusion == condition:
                return earlier
        context = self.context.knowing([*self.theorems, theorem])
        context.automation = Prover(self.statement, self.sources, False).close
        kinds = {by, *(step.by for step in self.statement.claim.steps)}
        if kinds.isdisjoint(_WITH_LAWS) and not self._chains:
            with suppress(Open):
                return context.prove(condition)
        context.is_automatic = True
        try:
            return context.prove(condition)
        except Open as error:
            raise Open(f"{error} (needed for the formula to have a value)") from None

    def conclude(self) -> Proof:
        statement, own_steps, own_values = self.statement, len(self.theorems), len(self.values)
        for sentence in statement.conclusions:
            self.step(ReadStep(Step(sentence.text, note=CONCLUSION), statement, sentence.formula, sentence.written))
        parts = (*self.theorems[own_steps:], *self.values[own_values:])
        whole = tree.node("and", *(part.conclusion for part in parts))
        theorem = theorems.conjunction(self.context.signature, whole, parts)
        own = enumerate(zip(self.checked, self.theorems, strict=True))
        listed = [each for position, pair in own for each in (*self._chains.get(position, ()), pair)]
        proof = Proof(
            tuple(checked for checked, _ in listed),
            tuple(dict.fromkeys([*self._facts_behind_names(), *self.sources.facts])),
            tuple(dict.fromkeys(self.sources.lemmas)),
            tuple(dict.fromkeys(self.sources.unproved)),
            let=statement.claim.let,
            cited=tuple({id(own): (name, own) for name, own in self.sources.cited}.values()),
            theorem=theorem,
            step_theorems=tuple(theorem for _, theorem in listed),
        )
        return replace(proof, complete=proof.follows and not proof.unproved and establishes(theorem, statement))

    def _facts_behind_names(self) -> list[str]:
        vocabulary = self.statement.vocabulary
        formulas = [*self.statement.formulas, *(as_written(theorem.conclusion) for theorem in self.theorems)]
        names = [tree.name(part.name) for formula in formulas for part in formula.walk() if part.op == "name"]
        known = vocabulary.reach(*(name for name in names if vocabulary.get(name.name)))
        return [fact for name in known for fact in vocabulary[name].entry.rests_on]


def _briefly(close: Closer, context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
    with effort.allowance(RETRY * effort.scale()), effort.attempt():
        return close(context, goal, local)
    raise Open(context.shown(goal))


def _left_open(step: CheckedStep, error: Exception) -> CheckedStep:
    step = replace(step, checked=False, open=str(error) or TOO_LARGE)
    if not isinstance(error, _False):
        return step
    reason = error.found.text("it" if step.source.show else "a premise")
    return replace(step, open=f"{step.open}; {reason}", false_at=error.found.witness, values=error.found.values)


def check_proof(
    statement: Statement,
    proof: Sequence[Step | ReadStep],
    library: Library = LIBRARY,
    stop_early: bool = False,
    retries: int = 0,
) -> Proof:
    """The general statement is checked: a fixed game or parameter plays no part.

    An open step goes to the automatic prover, until that has failed `retries` times.
    """
    checker = _Checker(statement, library, retries)
    for number, step in enumerate(proof, 1):
        if isinstance(step, Step) and step.game and not _is_for(step, statement):
            continue
        try:
            is_found = isinstance(step, ReadStep)
            checker.step(step if isinstance(step, ReadStep) else steps.read(checker.statement, step), is_found)
        except InputError as error:
            raise InputError(f"step {number} of {statement.claim.id}: {error}") from None
        if stop_early and not checker.checked[-1].checked:
            return Proof(tuple(checker.checked))
    return checker.conclude()


def checked_in_full(statement: Statement, library: Library, retries: int) -> Proof:
    """The claim's own steps, which no budget cuts short however many they are."""
    with effort.uncounted() as tally:
        proof = check_proof(statement, statement.claim.steps, library, retries=retries)
    return replace(proof, work=tally.units)


def _is_builtin(claim: Claim) -> bool:
    return claim.id in paths() and claim.steps == builtin_claim(claim.id).steps


def _needs_no_search(claim: Claim) -> bool:
    """A built-in proof is complete as it stands, unless it leans on the automatic prover."""
    return _is_builtin(claim) and all(step.by != ANALYSIS for step in claim.steps)


def _is_for(step: Step, statement: Statement) -> bool:
    """Whether the step names the statement's class, or the class whose payoffs that one restricts."""
    game_class = statement.setting.game_class
    return game_class.name in step.game or game_class.kind in step.game
