"""From a list of steps to a theorem. Each step is a tactic: it asks the kernel for theorems, and can make none."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from verify.algebra.effort import uncounted
from verify.claims import definedness, elaboration
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import Claim, Step
from verify.claims.statement import Statement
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
from verify.methods.tactics import citing, derived, steps
from verify.methods.tactics.analysis.prover import Prover
from verify.methods.tactics.display import as_written, shown
from verify.methods.tactics.goals import TOO_LARGE, Context, Open
from verify.methods.tactics.kinds import kind
from verify.methods.tactics.steps import ReadStep

ANALYSIS = "analysis"
#: The kinds of step that a second attempt cannot help.
_FINAL = (ANALYSIS, "prose")
MAX_RETRIES = 2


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
        self.found: dict[tuple[Claim, Setting], Proof | None] = {}

    def claim(self, name: str, citing: Claim) -> Claim:
        return citing.cited[name] if name in citing.cited else self._find(name)

    def lemma(self, statement: Statement) -> Proof:
        """The claim's own proof, or the one that was found in its place."""
        return self.found.get((statement.claim, statement.setting)) or self.proof(statement)

    @uncounted()
    def proof(self, statement: Statement) -> Proof:
        """The claim's own proof, for a statement that is the whole claim in one setting."""
        key = statement.claim, statement.setting
        if key not in self._proofs:
            self._refuse_cycles(statement.claim, (), set())
            self._proofs[key] = check_proof(statement, statement.claim.steps, self, retries=MAX_RETRIES)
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
        self.retries = retries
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
        context.automation = Prover(self.statement, self.sources, step.written.by == ANALYSIS).close
        return context

    def _persisting(self, context: Context, attempt: Callable[[], Theorem]) -> Theorem:
        """What stays open is tried again, with the automatic prover for each of its obligations."""
        try:
            return attempt()
        except Open:
            if not self.retries:
                raise
        context.is_automatic = True
        self.retries -= 1
        theorem = attempt()
        self.retries += 1
        return theorem

    def _tactic(self, context: Context, step: ReadStep) -> tuple[str, Expr, Callable[[], Theorem]]:
        """The kind of the step, what it is to establish, and the way to that."""
        if step.written.use:
            by, law = self.sources.law(context, step)
            if step.show:
                return by, step.goal, lambda: citing.reaching(context, law, step.goal)
            return by, derived.closed(law.conclusion.args[1]), lambda: citing.conclusion_of(context, law)
        tactic = kind(step.written.by)
        if step.where and not getattr(tactic, "TAKES_WHERE", False):
            raise InputError("`where` belongs to a fact, a lemma or a point")
        return step.written.by, step.goal, lambda: tactic.apply(context, step)

    def step(self, step: ReadStep) -> None:
        context, written, problem = self._context_of(step), step.written, ""
        by, goal, attempt = self._tactic(context, step)
        answered, squares = len(context.answered), len(context.squares)
        try:
            theorem = derived.part_of(attempt() if by in _FINAL else self._persisting(context, attempt), goal)
            if step.show:
                self.values.append(self._has_value(step.show, theorem, by))
        except (Open, Refused, TooLarge) as error:
            problem, theorem = str(error) or TOO_LARGE, self.context.admitted(goal)
        self.theorems.append(theorem)
        self.checked.append(
            CheckedStep(
                text=written.show or shown(goal),
                rule=by,
                use=written.use,
                note=written.note,
                checked=not problem,
                open=problem,
                latex=self.statement.latex(step.as_typed) if step.as_typed else "",
                formula=step.as_typed,
                questions=len(context.answered) - answered,
                source=replace(written, by=by),
                let=step.let,
                squares=tuple(self.statement.folded(as_written(found)) for found in context.squares[squares:]),
            )
        )

    def _has_value(self, formula: Expr, theorem: Theorem, by: str) -> Theorem:
        condition = elaboration.elaborate(self.statement.vocabulary, definedness.defined(formula))
        context = self.context.knowing([*self.theorems, theorem])
        context.automation = Prover(self.statement, self.sources, False).close
        context.is_automatic = any(checked.rule == ANALYSIS for checked in self.checked) or by == ANALYSIS
        try:
            return self._persisting(context, lambda: context.prove(condition))
        except Open as error:
            raise Open(f"{error} (needed for the formula to have a value)") from None

    def conclude(self) -> Proof:
        statement, own_steps, own_values = self.statement, len(self.theorems), len(self.values)
        for sentence in statement.conclusions:
            self.step(ReadStep(Step(sentence.text, note=CONCLUSION), statement, sentence.formula, sentence.written))
        parts = (*self.theorems[own_steps:], *self.values[own_values:])
        whole = tree.node("and", *(part.conclusion for part in parts))
        theorem = theorems.conjunction(self.context.signature, whole, parts)
        proof = Proof(
            tuple(self.checked),
            tuple(dict.fromkeys([*self._facts_behind_names(), *self.sources.facts])),
            tuple(dict.fromkeys(self.sources.lemmas)),
            tuple(dict.fromkeys(self.sources.unproved)),
            let=statement.claim.let,
            cited=tuple({id(own): (name, own) for name, own in self.sources.cited}.values()),
            theorem=theorem,
            step_theorems=tuple(self.theorems),
        )
        return replace(proof, complete=proof.follows and not proof.unproved and establishes(theorem, statement))

    def _facts_behind_names(self) -> list[str]:
        vocabulary = self.statement.vocabulary
        formulas = [*self.statement.formulas, *(as_written(theorem.conclusion) for theorem in self.theorems)]
        names = [tree.name(part.name) for formula in formulas for part in formula.walk() if part.op == "name"]
        known = vocabulary.reach(*(name for name in names if vocabulary.get(name.name)))
        return [fact for name in known for fact in vocabulary[name].entry.rests_on]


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
    checker = _Checker(statement, library, 0 if _needs_no_search(statement.claim) else retries)
    for number, step in enumerate(proof, 1):
        if isinstance(step, Step) and step.game and not _is_for(step, statement):
            continue
        try:
            checker.step(steps.read(checker.statement, step) if isinstance(step, Step) else step)
        except InputError as error:
            raise InputError(f"step {number} of {statement.claim.id}: {error}") from None
        if stop_early and not checker.checked[-1].checked:
            return Proof(tuple(checker.checked))
    return checker.conclude()


def _needs_no_search(claim: Claim) -> bool:
    """A built-in proof is complete as it stands, unless it leans on the automatic prover."""
    is_builtin = claim.id in paths() and claim.steps == builtin_claim(claim.id).steps
    return is_builtin and all(step.by != ANALYSIS for step in claim.steps)


def _is_for(step: Step, statement: Statement) -> bool:
    """Whether the step names the statement's class, or the class whose payoffs that one restricts."""
    game_class = statement.setting.game_class
    return game_class.name in step.game or game_class.kind in step.game
