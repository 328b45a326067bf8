"""Runs the methods on a statement, the cheap ones first, until their evidence settles it.

The order saves time and nothing else: the verdict is `decide` of whatever was gathered.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from verify.algebra.effort import SECOND, allowance, left, scale
from verify.claims.claim import PROVED, REFUTED, TESTED, UNDECIDED
from verify.claims.statement import LONG_RUN, Statement
from verify.evidence.records import Evidence, GivenValues, Sampling
from verify.evidence.scope import Scope
from verify.methods.hypotheses import satisfiability
from verify.methods.proofs import LEAST_PROOF, PROOF, automatic_proof, is_for_the_solver, written_proof
from verify.methods.sampling import sample
from verify.methods.search.campaign import Campaign
from verify.methods.second_opinion.comparing import second_opinion
from verify.methods.sizes.fixed_values import on_small_steps
from verify.methods.sizes.given_values import given_values
from verify.methods.sizes.small_sizes import small_sizes
from verify.methods.stored_witness import stored_witness
from verify.results import Notice
from verify.simulation.work import Progress
from verify.verdicts.decision import WEAKEST_FIRST, decide, why_incomplete
from verify.verdicts.outcome import Outcome

#: The effort of the search beside a complete proof, which needs only a few samples and an admissible case.
GLANCE = 0.02
#: The same before the search for a proof, where that is as quick to notice a false claim.
PEEK = 0.002
#: The work for a claim in one class, and the most that a quick look and the search for a contradiction may take of it.
#: The search for a counterexample has what these and the proofs leave, but for what the small sizes need.
WHOLE, QUICK, CONTRADICTION, SIZES = (seconds * SECOND for seconds in (7.5, 1.5, 2, 0.5))
#: What the search for a proof must leave.
LEAST_SEARCH = 2.5 * SECOND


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

    def announce(self, statement: Statement, what: str) -> None:
        if self.progress:
            self.progress(f"{statement.claim.id}: {what}", 0, 1)

    def sample(self, statement: Statement, samples: int | None, effort: float | None = None) -> Sampling:
        """0 samples is a quick look, and None the usual number."""
        with allowance((QUICK if samples == 0 else WHOLE) * scale()):
            return sample(statement, self.seed, samples, effort, self.campaign, self.progress)


def examine(statement: Statement, options: Options) -> Outcome:
    return Outcome(statement, gather(statement, options), options.seed)


def weakest(choices: Sequence[Statement], options: Options) -> Outcome:
    """A claim holds when it does in each class. A class in which the hypotheses cannot be met takes nothing from it."""
    parts: list[Outcome] = []
    for statement in choices:
        parts.append(examine(statement, options))
        if parts[-1].verdict == REFUTED:
            break
    if len(choices) == 1:
        return parts[0]
    return replace(min(parts, key=lambda part: WEAKEST_FIRST.index(part.verdict)), parts=tuple(parts))


def gather(statement: Statement, options: Options) -> Evidence:
    if statement.claim.experiment:
        from verify.methods.experiments import run_experiment  # it loads the simulators

        return run_experiment(statement, options.seed, options.samples)
    with allowance(WHOLE * scale()):
        return _second_opinion(statement, _until_settled(statement, options))


def _until_settled(statement: Statement, options: Options) -> Evidence:
    evidence = _first_look(statement, options)
    if evidence.given.undetermined and not evidence.example:
        return evidence
    if not _is_settled(evidence):
        evidence = _automatic_proof(statement, options, evidence)
    if options.samples and decide(evidence).verdict == PROVED:
        return _full_search(statement, options, evidence)
    for method in (_bounds, _exact_sizes, _full_search) if statement.game else (_full_search, _exact_sizes):
        if not _is_settled(evidence):
            evidence = method(statement, options, evidence)
    return evidence


def is_provable(statement: Statement, options: Options) -> bool:
    """Whether there is a complete proof. No case is sampled, so hypotheses must not limit small steps."""
    if on_small_steps(statement):
        return False
    evidence = _written_proof(statement, options, Evidence(statement.claim.id, Scope.of(statement), GivenValues()))
    if not evidence.complete_proof:
        evidence = _automatic_proof(statement, options, evidence)
    return evidence.complete_proof is not None


def _is_settled(evidence: Evidence) -> bool:
    return decide(evidence).verdict not in (TESTED, UNDECIDED)


def _first_look(statement: Statement, options: Options) -> Evidence:
    """What is done for every claim that the given values admit, a proved one too."""
    evidence = Evidence(statement.claim.id, Scope.of(statement), given_values(statement))
    if evidence.given.failed:
        return evidence
    evidence = replace(evidence, stored_witness=stored_witness(statement, options.as_filed))
    evidence = _written_proof(statement, options, evidence)
    if evidence.counterexample:
        return evidence
    effort = GLANCE if evidence.complete_proof else PEEK if is_for_the_solver(statement) else None
    sampling = options.sample(statement, 0, effort)
    evidence = replace(evidence, sampling=sampling)
    if evidence.can_be_met:
        return evidence
    options.announce(statement, "looking for a contradiction")
    # Where samples could have met the hypotheses and none did, the claim's own steps may show why.
    with_steps = options.prove and not sampling.unsupported
    with allowance(CONTRADICTION * scale()):
        return replace(evidence, satisfiability=satisfiability(statement, with_steps))


def _written_proof(statement: Statement, options: Options, evidence: Evidence) -> Evidence:
    if not (statement.claim.steps and options.prove):
        return evidence
    options.announce(statement, "checking the proof")
    with allowance(_work_for_proofs()):
        evidence = replace(evidence, written_proof=written_proof(statement, options.as_filed))
    is_open = not (evidence.complete_proof or evidence.has_prose)
    if is_open and options.progress and options.as_filed and evidence.own_steps and not evidence.own_steps.follows:
        options.progress(Notice(f"{statement.claim.id}: {why_incomplete(evidence.own_steps)}"), 0, 1)
    return evidence


def _work_for_proofs() -> float:
    return min(PROOF * scale(), max(left() - LEAST_SEARCH * scale(), LEAST_PROOF * scale()))


def _automatic_proof(statement: Statement, options: Options, evidence: Evidence) -> Evidence:
    hopeless = evidence.false_in_general or evidence.undefined
    if hopeless or evidence.complete_proof or evidence.has_prose or not options.prove:
        return evidence
    options.announce(statement, "looking for a proof")
    with allowance(_work_for_proofs()):
        return replace(evidence, automatic_proof=automatic_proof(statement))


def _bounds(statement: Statement, options: Options, evidence: Evidence) -> Evidence:
    if not evidence.can_be_met or evidence.undefined:
        return evidence
    from verify.methods.one_game.certifying import certify_for_game  # most claims do without the bounds' modules

    options.announce(statement, "bounding the claim for this game")
    return replace(evidence, bounds=certify_for_game(statement))


def _exact_sizes(statement: Statement, options: Options, evidence: Evidence) -> Evidence:
    if evidence.undefined:
        return evidence
    options.announce(statement, "deciding small sizes")
    return replace(evidence, sizes=small_sizes(statement))


def _full_search(statement: Statement, options: Options, evidence: Evidence) -> Evidence:
    first = evidence.sampling
    assert first
    if first.unsupported and not (statement.kind == LONG_RUN and first.drawn):
        return evidence
    with allowance(left() - SIZES * scale()):
        found = options.sample(statement, options.samples)
    found = replace(found, undefined=found.undefined or first.undefined, example=found.example or first.example)
    return replace(evidence, sampling=found)


def _second_opinion(statement: Statement, evidence: Evidence) -> Evidence:
    if not statement.setting.kind or evidence.given.failed:
        return evidence
    tightest = evidence.sampling.tightest if evidence.sampling else None
    cases = [case for case in (evidence.counterexample, evidence.undefined, tightest, evidence.example) if case]
    return replace(evidence, second_opinion=second_opinion(statement, cases))
