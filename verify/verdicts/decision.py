"""From the evidence on one statement to its verdict. docs/verdicts.md says what each verdict promises."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from verify.claims.claim import CERTIFIED, NOT_APPLICABLE, PROVED, REFUTED, TESTED, UNDECIDED
from verify.claims.statement import LONG_RUN, STANDING, Statement
from verify.errors import InputError
from verify.evaluation.judging import VIOLATES, Judgement, judge
from verify.kernel.checking import LIBRARY, check_proof
from verify.kernel.proof import Proof
from verify.methods.one_game.fixed_values import Given, blame_order
from verify.methods.search import Search, search
from verify.methods.search.campaign import Campaign
from verify.methods.sizes.small_sizes import size_text, small_sizes
from verify.methods.tactics.automatic import contradiction, find_proof
from verify.verdicts import scopes
from verify.verdicts.outcome import WEAKEST_FIRST, Check, Finding, HypothesisStatus, Outcome, equations, rounded

#: The confirmed samples that `tested` promises.
ENOUGH_SAMPLES = 1000
#: The effort of the search beside a complete proof, which needs only a few samples and an admissible case.
GLANCE = 0.02

#: (what, done, total)
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Options:
    seed: int = 0
    samples: int | None = None
    progress: Progress | None = None
    #: Whether the statement is the claim as its file states it, so that a fault in its steps or witness is bad input.
    as_filed: bool = False
    #: Whether to look for a proof that covers all games.
    prove: bool = True
    #: Where a search for a given number of samples runs.
    campaign: Campaign = Campaign()


@contextmanager
def _own_work() -> Iterator[None]:
    """The statement and the options were read before, so bad input from here on is the toolkit's own."""
    try:
        yield
    except InputError as error:
        raise RuntimeError(f"a search built something malformed: {error}") from error


def searched(statement: Statement, options: Options, effort: float | None = None) -> Search:
    if options.samples:
        return options.campaign.search(statement, options.seed, options.samples, options.progress)
    with _own_work():
        return search(statement, seed=options.seed, samples=options.samples, effort=effort, progress=options.progress)


class Inquiry:
    """Each source of evidence returns a Finding, or None to pass the question on."""

    def __init__(self, statement: Statement, options: Options) -> None:
        self.statement, self.claim, self.options = statement, statement.claim, options
        self.given = Given(statement)
        self.hypotheses = tuple(HypothesisStatus(h.text, True, h.origin) for h in statement.hypotheses)
        self.checks: list[Check] = []
        self.notes: list[str] = []
        self.proof: Proof | None = None
        self.search: Search | None = None
        self.false_in_general = False

    def outcome(self) -> Outcome:
        finding = self._finding()
        statement, proof, found = self.statement, self.proof, self.search or Search()
        case = finding.judgement
        refuted = case if finding.verdict == REFUTED else None
        return Outcome(
            self.claim.id,
            self.claim.title,
            finding.verdict,
            finding.scope,
            finding.reason,
            self.hypotheses,
            statement,
            conclusions=tuple(sentence.text for sentence in statement.conclusions),
            kind=statement.setting.kind or None,
            rule=scopes.rule_name(statement),
            quantities={**self.given.quantities(), **finding.quantities},
            witness=refuted.witness if refuted else None,
            broken=refuted.conclusion.text if refuted and refuted.conclusion else None,
            values=case.values if case else {},
            undefined_at=case.witness if case and not refuted else None,
            steps=proof.steps if proof else (),
            facts=proof.facts if proof else (),
            lemmas=proof.lemmas if proof else (),
            checks=(*self.checks, *finding.checks),
            samples=found.confirmed,
            least_slack=found.least_slack,
            seed=self.options.seed,
            notes=tuple(self.notes),
            proof=proof,
            search=self.search,
            judgement=case,
            details=finding.details,
        )

    def _finding(self) -> Finding:
        if self.claim.experiment:
            from verify.methods.experiments import run_experiment

            finding = run_experiment(self.statement, self.options.seed, self.options.samples)
            self.hypotheses, self.search = finding.details.hypotheses, Search(confirmed=finding.details.confirmed)
            return finding
        return (
            self._given()
            or self._stored_witness()
            or self._first_look()
            or self.proved()
            or self._for_game()
            or self._searched(self.options.samples)
            or self._no_value()
            or self._small_sizes()
            or self._tested()
        )

    def _report(self, what: str) -> None:
        if self.options.progress:
            self.options.progress(f"{self.claim.id}: {what}", 0, 1)

    # Hypotheses

    def _not_applicable(self) -> Finding | None:
        failed = [hypothesis.text for hypothesis in self.hypotheses if hypothesis.holds is False]
        if not failed:
            return None
        reason = f"the hypothesis {failed[0]} fails" if len(failed) == 1 else f"these fail: {'; '.join(failed)}"
        return Finding(NOT_APPLICABLE, scopes.scope(self.statement, admissible=False), reason)

    def _given(self) -> Finding | None:
        if self.statement.game or self.statement.fixed:
            self.hypotheses = self.given.hypotheses()
        if not self.statement.game:  # one that speaks of the game only narrows it, until a contradiction is found
            self.hypotheses = tuple(replace(status, holds=status.holds is not False) for status in self.hypotheses)
        return self._not_applicable()

    @_own_work()
    def _contradiction(self) -> Finding | None:
        """The first hypothesis that contradicts those before it takes the blame."""
        self._report("looking for a contradiction")
        statement, order = self.statement, blame_order(self.statement)
        # The claim's own steps may show what the search for a proof cannot.
        if not (proof := contradiction(statement, with_steps=self._unmet and self.options.prove)):
            return None
        last = len(order)
        while last > 1 and (shorter := contradiction(replace(statement, hypotheses=tuple(order[: last - 1])))):
            last, proof = last - 1, shorter
        note = "it cannot be met together with the others"
        self.hypotheses = tuple(
            replace(status, holds=False, note=note) if sentence in order[last - 1 : last] else status
            for sentence, status in zip(statement.hypotheses, self.hypotheses, strict=True)
        )
        self.proof = proof
        self.checks.append(Check("proof", "the hypotheses alone", "they contradict each other"))
        reason = "; ".join(f"{h.text} cannot be met" for h in self.hypotheses if h.holds is False)
        scope = scopes.scope(statement, admissible=False)
        return Finding(NOT_APPLICABLE, scope, f"the hypotheses contradict each other: {reason}")

    @property
    def _unmet(self) -> bool:
        """Whether the search could have found a case that meets the hypotheses, and found none."""
        return self.search is not None and not self.search.unsupported and not self.search.example

    def _admissible(self) -> Finding | None:
        """No claim is said to hold only because nothing meets its hypotheses."""
        if self.search and self.search.example:
            self.hypotheses = tuple(replace(status, holds=True) for status in self.hypotheses)
            return None
        if self.statement.game and all(status.holds for status in self.hypotheses):
            return None
        if finding := self._contradiction():
            return finding
        if not self.statement.game:
            return None
        pairs = zip(self.statement.hypotheses, self.hypotheses, strict=True)
        assumed = [sentence for sentence, status in pairs if status.holds is None]
        for sentence in assumed:
            if not self.given.free(sentence.formula):
                reason = f"it was not decided whether this game meets the hypothesis {sentence.text}"
                return Finding(UNDECIDED, scopes.scope(self.statement), reason)
        if assumed:
            what = assumed[0].text if len(assumed) == 1 else f"each of {len(assumed)} hypotheses on what is left free"
            self.notes.append(f"It was not decided whether {what} can be met; the verdict assumes it.")
        return None

    # Counterexamples

    def _refuted(self, case: Judgement) -> Finding:
        assert case.status == VIOLATES and case.conclusion
        self._agree(case)
        self.hypotheses = tuple(replace(status, holds=True) for status in self.hypotheses)
        reason = f"the witness meets every hypothesis and breaks {case.conclusion.text}"
        return Finding(REFUTED, "the witness, in exact or ball arithmetic", reason, case)

    def _agree(self, case: Judgement) -> None:
        if self.own_proof and self.own_proof.complete:
            witness = "; ".join(equations(case.witness))
            raise RuntimeError(f"the kernel accepts a proof of {self.claim.id}, and the judge rejects it at {witness}")

    def _stored_case(self, statement: Statement) -> Judgement | None:
        try:
            return judge(statement, self.claim.witness) if self.claim.witness else None
        except InputError as error:
            if self.options.as_filed and len(self.claim.game) < 2 and not (statement.game or statement.fixed):
                raise InputError(f"the witness of {self.claim.id}: {error}") from None
            return None  # it belongs to another class, game, rule or parameter

    def _stored_witness(self) -> Finding | None:
        statement = self.statement
        if statement.game and (case := self._stored_case(replace(statement, game=None, fixed={}))):
            self.false_in_general = case.status == VIOLATES
        if not (case := self._stored_case(statement)):
            return None
        result = "it breaks the claim" if case.status == VIOLATES else f"it is no counterexample ({case.status})"
        self.checks.append(Check("stored witness", "evaluated anew from its values", result))
        return self._refuted(case) if case.status == VIOLATES else None

    def _searched(self, samples: int | None) -> Finding | None:
        """0 samples is a quick look."""
        long_run = self.statement.kind == LONG_RUN
        if self.search and (samples == 0 or (self.search.unsupported and not (long_run and self.search.drawn))):
            return None
        seed, earlier = self.options.seed, self.search
        glance = samples == 0 and self.own_proof and self.own_proof.complete
        found = searched(self.statement, replace(self.options, samples=samples), GLANCE if glance else None)
        if earlier:
            found = replace(
                found, undefined=found.undefined or earlier.undefined, example=found.example or earlier.example
            )
        self.search = found
        covers = f"{found.drawn:,} cases drawn with seed {seed}"
        if found.greatest_size and self.statement.setting.kind and not self.statement.game:
            covers += f", sizes up to {found.greatest_size}"
        result = f"no counterexample; {found.confirmed:,} samples confirmed exactly"
        if found.least_slack is not None:
            result += f", least slack {rounded(found.least_slack)}"
        if long_run and found.drawn:
            covers, result = f"{covers}, in single rounds and at fixed points", "no counterexample"
        elif found.unsupported:
            covers, result = found.unsupported, "not possible"
        self.checks = [check for check in self.checks if check.method != "search"]
        self.checks.append(Check("search", covers, "found a counterexample" if found.counterexample else result))
        return self._refuted(found.counterexample) if found.counterexample else None

    def _first_look(self) -> Finding | None:
        return self._searched(0) or self._admissible()

    def _no_value(self, case: Judgement | None = None) -> Finding | None:
        case = case or (self.search.undefined if self.search else None)
        if case is None:
            return None
        assert case.conclusion
        self._agree(case)
        reason = f"{case.conclusion.text} is undefined at the admissible point {'; '.join(equations(case.witness))}"
        return Finding(UNDECIDED, scopes.scope(self.statement), reason, case)

    # Proofs

    @cached_property
    def own_proof(self) -> Proof | None:
        """The claim's steps, checked for all games and parameters, and for the values given to its variables."""
        if not self.claim.steps or not self.options.prove:
            return None
        self._report("checking the proof")
        statement = self.statement
        values = [f"{name[1:]} == {value}" for name, value in statement.fixed.items() if name.startswith(".")]
        try:
            # LIBRARY keeps proofs by claim and setting, so it must see only the whole claim.
            if self.options.as_filed and not values:
                return LIBRARY.proof(statement)
            hypotheses = (*statement.hypotheses, *map(statement.sentence, values))
            return check_proof(replace(statement, hypotheses=hypotheses), self.claim.steps)
        except InputError:
            if self.options.as_filed:
                raise
            return None  # the steps speak of names that this setting lacks

    @property
    def has_prose(self) -> bool:
        return self.own_proof is not None and any(step.rule == "prose" for step in self.own_proof.steps)

    def _open_step(self) -> str:
        steps = enumerate(self.own_proof.steps if self.own_proof else (), 1)
        return next((f"step {number} is open: {step.open}" for number, step in steps if not step.checked), "")

    @property
    def _may_lack_small_steps(self) -> bool:
        """A hypothesis such as c <= eps fails at every small enough step, and then a limit on it proves anything."""
        if not self.claim.small_step or (self.search and self.search.example):
            return False
        varies = self.statement.vocabulary.varies
        return any(h.origin != STANDING and "eps" in varies(h.formula) for h in self.statement.hypotheses)

    def proved(self) -> Finding | None:
        self.proof = proof = self.own_proof
        method = "proof"
        if proof and not proof.complete:
            problem = self._open_step() or f"it uses unproved lemmas: {', '.join(proof.unproved)}"
            self.checks.append(Check(method, "the steps in the file", problem))
        if not (proof and proof.complete):
            if (
                self.has_prose
                or self.false_in_general
                or not self.options.prove
                or (self.search and self.search.undefined)
            ):
                return None
            self._report("looking for a proof")
            with _own_work():
                proof = find_proof(self.statement)
            if not (proof and proof.complete):
                self.checks.append(Check("automatic proof", "from the proved claims", "none found"))
                return None
            method = "automatic proof"
        if self._may_lack_small_steps:
            return None
        self.proof = proof
        general = not any(method != "proof" or name.startswith(".") for name in self.statement.fixed)
        covers = "all sizes, games and parameters" if general else "all sizes and games, at the given values"
        covers = (
            covers if self.claim.game and not self.claim.sizes else scopes.scope(replace(self.statement, game=None))
        )
        self.checks.append(Check(method, covers, "the kernel accepts every step"))
        if self.search and self.search.undefined:
            return self._no_value()
        if self.options.samples and self._searched(self.options.samples):
            raise RuntimeError(f"the kernel accepts a proof of {self.claim.id}, and the search refutes it")
        if self._unmet and not self.statement.game:
            self.notes.append("No case that meets the hypotheses was found, so the claim may be true of nothing.")
        return Finding(PROVED, scopes.scope(self.statement))

    # Exact decisions on a smaller scope

    def _for_game(self) -> Finding | None:
        """One game on its whole region. This is the place for any further way to certify one game."""
        if not self.statement.game or self.has_prose or self._may_lack_small_steps:
            return None
        return self._by_bounds() or self._exactly()

    def _by_bounds(self) -> Finding | None:
        if not all(status.holds for status in self.hypotheses) or (self.search and self.search.undefined):
            return None
        from verify.methods.one_game.certifying import certify_for_game

        self._report("bounding the claim for this game")
        found, method = certify_for_game(self.statement), "bounds for this game"
        if found.judgement and found.judgement.status == VIOLATES:
            self.checks.append(Check(method, "at the point where a bound fails", "found a counterexample"))
            return self._refuted(found.judgement)
        if found.judgement:
            return self._no_value(found.judgement)
        if not found.holds:
            self.checks.append(Check(method, found.stopped, "not reached"))
            return None
        self.checks.append(Check(method, found.grounds, "holds on the whole region"))
        return Finding(CERTIFIED, scopes.scope(self.statement), self._why_unproved(), details=found)

    def _small_sizes(self) -> Finding | None:
        return None if self.statement.game or self.has_prose else self._exactly()

    def _exactly(self) -> Finding | None:
        self._report("deciding small sizes")
        sizes = small_sizes(self.statement)
        method, listed = "exact decision", ", ".join(map(size_text, sizes.certified))
        if sizes.judgement and sizes.judgement.status == VIOLATES:
            self.checks.append(Check(method, "written out as polynomials", "found a counterexample"))
            return self._refuted(sizes.judgement)
        if sizes.judgement:
            return self._no_value(sizes.judgement)
        if sizes.complete and not sizes.certified:
            scope = scopes.scope(self.statement, admissible=False)
            self.hypotheses = tuple(replace(status, holds=None) for status in self.hypotheses)
            return Finding(NOT_APPLICABLE, scope, "the hypotheses contradict each other")
        result = f"holds for {listed}" if listed else "not reached"
        self.checks.append(Check(method, sizes.stopped or "written out as polynomials", result))
        if sizes.complete:
            self.hypotheses = tuple(replace(status, holds=True) for status in self.hypotheses)
            return Finding(CERTIFIED, scopes.scope(self.statement), self._why_unproved())
        if (
            len(sizes.certified) > 1
            and not self.claim.sizes
            and self.search
            and self.search.confirmed >= ENOUGH_SAMPLES
        ):
            scope = f"{scopes.scope(self.statement, listed)}; larger sizes were only sampled"
            return Finding(CERTIFIED, scope, self._why_unproved())
        return None

    # Samples

    def _why_unproved(self) -> str:
        if self.false_in_general:
            return "the claim is false for other games, as its stored witness shows"
        if not self.options.prove:
            return "only this game was examined"
        if self._may_lack_small_steps:
            return "the hypotheses may fail at all small steps"
        if self.own_proof:
            return (
                self._open_step() or f"its proof uses lemmas that are not proved: {', '.join(self.own_proof.unproved)}"
            )
        return "no proof for all sizes and games was found" if self.claim.game else "no proof was found"

    def _tested(self) -> Finding:
        found, scope, reason = self.search or Search(), scopes.scope(self.statement), self._why_unproved()
        if found.confirmed >= ENOUGH_SAMPLES:
            return Finding(TESTED, f"{found.confirmed:,} samples (seed {self.options.seed}) from {scope}", reason)
        if found.unsupported:
            lack = f"it cannot be sampled, since {found.unsupported}"
        elif not found.example:
            lack = "no case that meets the hypotheses was found"
        else:
            lack = f"only {found.confirmed:,} samples were confirmed, of the {ENOUGH_SAMPLES:,} that `tested` needs"
        return Finding(UNDECIDED, scope, f"{reason}, and {lack}")


def decide(statement: Statement, options: Options) -> Outcome:
    return Inquiry(statement, options).outcome()


def weakest(choices: Sequence[Statement], options: Options) -> Outcome:
    """A claim holds when it does in each class. A class in which the hypotheses cannot be met takes nothing from it."""
    parts: list[Outcome] = []
    for statement in choices:
        parts.append(decide(statement, options))
        if parts[-1].verdict == REFUTED:
            break
    outcome = min(parts, key=lambda part: WEAKEST_FIRST.index(part.verdict))
    if len(choices) == 1:
        return outcome
    facts, lemmas = (
        dict.fromkeys(name for part in parts for name in getattr(part, key)) for key in ("facts", "lemmas")
    )
    scope = outcome.scope
    if outcome.holds:
        alike = [part.kind for part in parts if part.scope.replace(str(part.kind), str(outcome.kind)) == outcome.scope]
        scope = scope.replace(str(outcome.kind), " / ".join(map(str, alike)))
        scope = "; ".join([scope, *(f"{part.verdict}: {part.scope}" for part in parts if part.kind not in alike)])
    return replace(outcome, scope=scope, facts=tuple(facts), lemmas=tuple(lemmas), parts=tuple(parts))
