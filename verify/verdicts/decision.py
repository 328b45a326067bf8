"""From the evidence on one statement to its verdict. This runs no method. docs/verdicts.md says what each promises."""

from dataclasses import dataclass, replace

from verify.claims.claim import CERTIFIED, NOT_APPLICABLE, PROVED, REFUTED, TESTED, UNDECIDED
from verify.claims.statement import Provenance, Sentence
from verify.errors import option
from verify.evaluation.judging import Judgement
from verify.evidence.proof import Proof
from verify.evidence.records import ENOUGH_SAMPLES, Evidence, Experiment, HypothesisStatus, Sampling
from verify.evidence.scope import Extent, Reach, Scope
from verify.evidence.value_text import cycle_text, equations, limit_cycle_text
from verify.language.printing import to_text

#: The verdicts that say a claim holds, strongest first.
HOLDING = (PROVED, CERTIFIED, TESTED)
WEAKEST_FIRST = (REFUTED, UNDECIDED, TESTED, CERTIFIED, PROVED, NOT_APPLICABLE)


class Disagreement(RuntimeError):
    """Two trusted methods contradict each other, so one of them has a fault."""


@dataclass(frozen=True)
class Decision:
    verdict: str
    scope: Scope
    #: Why the verdict is no stronger.
    reason: str = ""
    #: The case that refutes the claim, or at which it has no value.
    case: Judgement | None = None


def decide(evidence: Evidence) -> Decision:
    """Whatever speaks against a claim comes before whatever speaks for it."""
    _require_agreement(evidence)
    return (
        _refuted(evidence)
        or _not_applicable(evidence)
        or _in_doubt(evidence)
        or _proved(evidence)
        or _certified(evidence)
        or _sampled(evidence)
    )


def _where(case: Judgement) -> str:
    return "; ".join(equations(case.witness))


def _require_agreement(evidence: Evidence) -> None:
    if found := evidence.second_opinion and evidence.second_opinion.discrepancy:
        raise Disagreement(
            f"in {evidence.claim}, the definition of {found.name} gives {found.evaluated} and mpmath finds "
            f"{found.recomputed}, at {'; '.join(equations(found.witness))}"
        )
    against = evidence.counterexample or evidence.undefined
    if against and evidence.complete_proof:
        raise Disagreement(
            f"the kernel accepts a proof of {evidence.claim}, and the judge rejects it at {_where(against)}"
        )
    if evidence.counterexample and _holds_exactly(evidence):
        case = _where(evidence.counterexample)
        raise Disagreement(f"exact arithmetic shows {evidence.claim}, and the judge rejects it at {case}")
    if evidence.example and _is_contradictory(evidence):
        case = _where(evidence.example)
        raise Disagreement(f"the hypotheses of {evidence.claim} contradict each other, and are met at {case}")


# Against the claim


def _refuted(evidence: Evidence) -> Decision | None:
    case = evidence.counterexample
    if case is None:
        return None
    assert case.conclusion
    reason = f"the witness meets every hypothesis and breaks {case.conclusion.text}"
    if case.cycle:
        reason += f"; {cycle_text(case.cycle)}"
    if case.limit_cycle:
        reason += f"; {limit_cycle_text(case.limit_cycle)}"
    return Decision(REFUTED, replace(evidence.asked, extent=Extent.WITNESS), reason, case)


def _is_contradictory(evidence: Evidence) -> bool:
    sizes = evidence.sizes
    at_no_size = sizes is not None and sizes.complete and not sizes.certified
    return at_no_size or evidence.contradiction is not None


def _not_applicable(evidence: Evidence) -> Decision | None:
    failed = [sentence.text for sentence in evidence.given.failed]
    if len(failed) > 1:
        reason = f"these fail: {'; '.join(failed)}"
    elif failed:
        reason = f"the hypothesis {'that ' if evidence.given.other_class else ''}{failed[0]} fails"
    elif evidence.contradiction:
        blamed = evidence.contradiction.blamed
        reason = f"the hypotheses contradict each other: {blamed.text if blamed else 'a given value'} cannot be met"
    elif _is_contradictory(evidence):
        reason = "the hypotheses contradict each other"
    else:
        return None
    return Decision(NOT_APPLICABLE, replace(evidence.asked, extent=Extent.NONE), reason)


def _found_by_solver(evidence: Evidence) -> str:
    """The prover's tactics are not trusted, so what they saw yields to a proof or an exact decision."""
    if evidence.sizes and evidence.sizes.unconfirmed:
        return evidence.sizes.unconfirmed
    if evidence.automatic_proof and not (evidence.complete_proof or _holds_exactly(evidence)):
        return evidence.automatic_proof.unconfirmed
    return ""


def _partial(conclusion: Sentence) -> str:
    """A conclusion that the rule brought says that one of its formulas has a value."""
    if conclusion.provenance is not Provenance.RULE:
        return conclusion.text
    has_value = next(part for part in conclusion.written.walk() if part.is_call("has_value"))
    return f"the rule's formula {to_text(has_value.args[0])}"


def _in_doubt(evidence: Evidence) -> Decision | None:
    """What refutes nothing, and still bars every verdict that says the claim holds."""
    case = evidence.undefined
    breach = evidence.experiment and evidence.experiment.breach
    if case:
        assert case.conclusion
        reason = f"{_partial(case.conclusion)} is undefined at the admissible point {_where(case)}"
    elif failure := _found_by_solver(evidence):
        reason = f"the solver found that {failure}, but no exact witness was confirmed"
    elif breach:
        assert breach.conclusion
        values = "; ".join(equations({**breach.witness, **breach.values}))
        reason = f"a simulated sample breaks {breach.conclusion.text}, which refutes nothing: {values}"
    elif evidence.given.undetermined and not evidence.example:
        reason = f"it was not decided whether this game meets the hypothesis {evidence.given.undetermined[0].text}"
    else:
        return None
    return Decision(UNDECIDED, evidence.asked, reason, case)


# For the claim


def _proved(evidence: Evidence) -> Decision | None:
    if evidence.complete_proof and not evidence.may_lack_small_steps:
        return Decision(PROVED, evidence.asked)
    return None


def _holds_exactly(evidence: Evidence) -> bool:
    """On all that was asked: the given game, or every size that the claim lists."""
    if evidence.bounds and evidence.bounds.holds:
        return True
    return evidence.sizes is not None and evidence.sizes.complete


def _certified(evidence: Evidence) -> Decision | None:
    if experiment := evidence.experiment:
        if experiment.exhaustive and experiment.decided_exactly and experiment.confirmed and not experiment.unclear:
            return Decision(CERTIFIED, evidence.asked, "it was computed exactly for this game alone")
    elif _holds_exactly(evidence) and not evidence.has_prose and not evidence.may_lack_small_steps:
        return Decision(CERTIFIED, evidence.asked, _why_unproved(evidence))
    return None


def _sampled(evidence: Evidence) -> Decision:
    if evidence.experiment:
        return _sampled_experiment(evidence.asked, evidence.experiment)
    sampling, unproved = evidence.sampling or Sampling(), _why_unproved(evidence)
    advice = "" if evidence.has_prose else f"; a greater {option('effort')} tries harder"
    if sampling.unsupported:
        lack = f"it cannot be sampled, since {sampling.unsupported}"
    elif not evidence.example:
        lack = "no sample met the hypotheses"
    elif sampling.gaps:
        lack = "; ".join(sampling.gaps)
    elif sampling.reach.samples < ENOUGH_SAMPLES:
        lack = _too_few(sampling.reach.samples)
    else:
        decided = evidence.sizes.certified if evidence.sizes and not evidence.has_prose else ()
        reach = replace(sampling.reach, decided_sizes=decided)
        return Decision(TESTED, replace(evidence.asked, extent=reach), unproved + advice)
    return Decision(UNDECIDED, evidence.asked, f"{unproved}, and {lack}{advice}")


def _sampled_experiment(asked: Scope, experiment: Experiment) -> Decision:
    if experiment.confirmed >= ENOUGH_SAMPLES:
        population = asked.population
        if experiment.followed:
            population += f"; {experiment.followed:,} of the {experiment.drawn:,} drawn were followed further"
        if experiment.unclear:
            population += f"; {experiment.unclear:,} more were not decided"
        scope = replace(asked, population=population, extent=Reach(experiment.confirmed, experiment.seed))
        if experiment.decided_exactly:
            return Decision(TESTED, scope, "each sample was decided exactly, but there is no proof")
        return Decision(TESTED, scope, "the samples are finite runs in floats, and there is no proof")
    if experiment.confirmed and not experiment.exhaustive:
        return Decision(UNDECIDED, asked, _too_few(experiment.confirmed))
    if experiment.unclear:
        return Decision(UNDECIDED, asked, "a formula was not decided")
    return Decision(UNDECIDED, asked, "no sample met the hypotheses")


def _too_few(confirmed: int) -> str:
    return f"only {confirmed:,} samples were confirmed, of the {ENOUGH_SAMPLES:,} that `tested` needs"


def _why_unproved(evidence: Evidence) -> str:
    if evidence.false_in_general:
        return "the claim is false for other games, as its stored witness shows"
    if evidence.may_lack_small_steps:
        return "the hypotheses may fail at all small steps"
    if evidence.own_steps:
        return why_incomplete(evidence.own_steps)
    if evidence.asked.game and not evidence.automatic_proof:
        return "only this game was examined"
    return "no general proof was found" if evidence.asked.kinds else "no proof was found"


def why_incomplete(proof: Proof) -> str:
    for number, step in enumerate(proof.steps, 1):
        if not step.checked:
            return f"step {number} is open: {step.open}"
    if proof.unproved:
        return f"its proof uses lemmas that are not proved: {', '.join(proof.unproved)}"
    return "the kernel did not make the claim from its steps"


# The hypotheses


def hypothesis_statuses(evidence: Evidence) -> tuple[HypothesisStatus, ...]:
    """Whether the given game and parameters meet each hypothesis, by all the evidence."""
    given, asked, contradiction = evidence.given.hypotheses, evidence.asked, evidence.contradiction
    if not (evidence.given.failed or contradiction):
        if _is_contradictory(evidence):
            return tuple(replace(status, holds=None) for status in given)
        if evidence.can_be_met or not (asked.game or asked.fixed or evidence.experiment):
            given = tuple(replace(status, holds=True) for status in given)
        # That some step meets a hypothesis does not show that small ones do.
        doubtful = evidence.given.on_small_steps if evidence.may_lack_small_steps else ()
        return tuple(replace(status, holds=None) if status.sentence in doubtful else status for status in given)
    statuses = []
    for status in given:
        if contradiction and status.sentence == contradiction.blamed:
            status = replace(status, holds=False, note="it cannot be met together with the others")
        elif status.holds is None and not (asked.game or asked.population):
            status = replace(status, holds=True)  # with no game given it only narrows the class, and takes no blame
        statuses.append(status)
    return tuple(statuses)
