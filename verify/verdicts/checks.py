"""What was tried, in words: one entry for each record of the evidence."""

from collections.abc import Iterator
from dataclasses import dataclass

from verify.evaluation.judging import VIOLATES, Judgement
from verify.evidence.records import Evidence, ExactSizes, Experiment, GameBounds, ProofAttempt, Sampling, SecondOpinion
from verify.evidence.scope import sizes_text
from verify.evidence.value_text import rounded
from verify.verdicts.decision import why_incomplete

_ACCEPTED = "the kernel accepts every step"


@dataclass(frozen=True)
class Check:
    """One thing that was tried, what it covered, and what came of it."""

    method: str
    covers: str
    result: str
    #: In an outcome with several readings, the classes in which it went so; empty if it did in all.
    classes: tuple[str, ...] = ()

    @property
    def heading(self) -> str:
        return f"{self.method} ({', '.join(self.classes)})" if self.classes else self.method


def checks_of(evidence: Evidence) -> Iterator[Check]:
    if case := evidence.stored_witness and evidence.stored_witness.case:
        yield _stored_witness(case.status == VIOLATES, f" ({case.status})")
    if evidence.sampling:
        yield _search(evidence.sampling)
    if evidence.satisfiability and evidence.satisfiability.solved:
        yield Check("solver", "the hypotheses alone", "they can be met")
    if evidence.contradiction:
        yield Check("proof", "the hypotheses alone", "they contradict each other")
    if evidence.written_proof:
        yield _written_proof(evidence.written_proof)
    if evidence.automatic_proof:
        yield _automatic_proof(evidence.automatic_proof)
    if evidence.bounds:
        yield _bounds(evidence.bounds)
    if evidence.sizes:
        yield _sizes(evidence.sizes)
    if evidence.experiment:
        yield from _experiment(evidence.experiment)
    if evidence.second_opinion:
        yield _second_opinion(evidence.second_opinion)


def _stored_witness(breaks: bool, detail: str = "") -> Check:
    result = "it breaks the claim" if breaks else f"it is no counterexample{detail}"
    return Check("stored witness", "evaluated anew from its values", result)


def _found(case: Judgement) -> str:
    return "found a counterexample" if case.status == VIOLATES else "found a case at which the claim has no value"


def _search(sampling: Sampling) -> Check:
    reach = sampling.reach
    covers = ", ".join([f"{sampling.drawn:,} cases drawn with seed {reach.seed}", *reach.limits()])
    if sampling.counterexample:
        return Check("search", covers, _found(sampling.counterexample))
    if sampling.unsupported and not sampling.drawn:
        return Check("search", sampling.unsupported, "not possible")
    if sampling.unsupported:
        return Check("search", covers, f"no counterexample; none confirmed, since {sampling.unsupported}")
    result = f"no counterexample; {reach.samples:,} samples confirmed exactly"
    if sampling.tightest and sampling.tightest.slack is not None:
        result += f", least slack {rounded(sampling.tightest.slack)}"
    return Check("search", covers, result)


def _written_proof(attempt: ProofAttempt) -> Check:
    if attempt.proof and not attempt.complete:
        return Check("proof", "the steps in the file", why_incomplete(attempt.proof))
    return Check("proof", str(attempt.scope), _ACCEPTED)


def _automatic_proof(attempt: ProofAttempt) -> Check:
    if attempt.complete:
        return Check("automatic proof", str(attempt.scope), _ACCEPTED)
    return Check("automatic proof", "from the proved claims", "none found")


def _bounds(bounds: GameBounds) -> Check:
    method = "bounds for this game"
    if bounds.judgement:
        return Check(method, "at the point where a bound fails", _found(bounds.judgement))
    if bounds.holds:
        return Check(method, bounds.grounds, "holds on the whole region")
    return Check(method, bounds.stopped, "not reached")


def _sizes(sizes: ExactSizes) -> Check:
    if sizes.judgement:
        result = _found(sizes.judgement)
    elif sizes.unconfirmed:
        result = "found a failure that the judge did not confirm"
    elif sizes.certified:
        result = f"holds for {sizes_text(sizes.certified)}"
    elif sizes.vacuous:
        result = f"no case meets the hypotheses for {sizes_text(sizes.vacuous)}"
    else:
        result = "not reached"
    return Check("exact decision", sizes.stopped or "written out as polynomials", result)


def _experiment(experiment: Experiment) -> Iterator[Check]:
    if experiment.witness_breaks is not None:
        yield _stored_witness(experiment.witness_breaks)
    if experiment.witness_breaks:
        return
    covers = f"{experiment.drawn:,} cases drawn with seed {experiment.seed}"
    result = f"{experiment.confirmed:,} met the hypotheses and the conclusions"
    if experiment.breach:
        result = "a sample breaks the claim"
    elif experiment.unclear:
        result += f", and {experiment.unclear:,} were not decided"
    yield Check(f"experiment {experiment.procedure}", "every case" if experiment.exhaustive else covers, result)


def _second_opinion(opinion: SecondOpinion) -> Check:
    method = "mpmath"
    if not opinion.cases:
        return Check(method, opinion.obstacle, "not recomputed")
    cases = "one case" if opinion.cases == 1 else f"{opinion.cases} cases"
    covers = f"{cases}, recomputed from the rule's update by numerical differentiation"
    return Check(method, covers, f"agrees on {', '.join(opinion.names)}")
