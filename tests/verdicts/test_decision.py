"""The verdict is never stronger than its evidence. The evidence here is made up, and no method runs."""

from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from verify.claims.claim import VERDICTS
from verify.claims.statement import Sentence
from verify.evaluation.judging import Judgement
from verify.evidence.proof import CheckedStep
from verify.evidence.records import (
    Contradiction,
    Evidence,
    ExactSizes,
    Experiment,
    GameBounds,
    GivenValues,
    HypothesisStatus,
    ProofAttempt,
    Sampling,
    Satisfiability,
    StoredWitness,
)
from verify.evidence.scope import Reach, Scope
from verify.language import tree
from verify.verdicts.checks import checks_of
from verify.verdicts.decision import HOLDING, Disagreement, decide, hypothesis_statuses

SEEDED = settings(max_examples=600, derandomize=True, database=None, deadline=None)
ASKED = Scope(("zero-sum",), rule="mwu")
SIZES = ((2, 2), (2, 3), (3, 2))


class Steps:
    """What the decision reads of a proof. Only the kernel can make a complete one."""

    def __init__(self, rule, checked, unproved=()):
        self.steps = (CheckedStep("a > 0", rule, "", "", checked, "" if checked else "a > 0", ""),)
        self.unproved, self.complete = unproved, checked and not unproved


COMPLETE, OPEN, PROSE = Steps("arithmetic", True), Steps("arithmetic", False), Steps("prose", False)
HYPOTHESIS = Sentence("a < 1", tree.TRUE)
BORROWED = Steps("lemma", True, ("unproved",))


def case(status):
    if status in ("outside", "unclear"):
        return Judgement(status, {"a": 0}, hypothesis=HYPOTHESIS)
    return Judgement(status, {"a": 0}, conclusion=Sentence("a > 0", tree.TRUE))


def rarely(*values, otherwise=None):
    return st.sampled_from([otherwise] * 6 * len(values) + list(values))


def maybe(record, **fields):
    return st.none() | st.builds(record, **fields)


AGAINST = rarely(case("violates"), case("undefined"))
COUNTS = st.sampled_from([0, 999, 1000, 5000])
SOME_SIZES = st.lists(st.sampled_from(SIZES), unique=True).map(tuple)
GIVEN = st.builds(
    GivenValues,
    hypotheses=rarely(False, True, otherwise=None).map(lambda holds: (HypothesisStatus(HYPOTHESIS, holds),)),
    undetermined=rarely((HYPOTHESIS,), otherwise=()),
    on_small_steps=rarely((HYPOTHESIS,), otherwise=()),
)
OF_METHODS = st.builds(
    Evidence,
    claim=st.just("mine"),
    asked=st.just(ASKED),
    given=GIVEN,
    stored_witness=maybe(StoredWitness, case=rarely(*map(case, ("violates", "undefined", "outside", "unclear")))),
    sampling=maybe(
        Sampling,
        reach=st.builds(Reach, samples=COUNTS, greatest_size=st.integers(2, 50), greatest_round=st.integers(0, 50)),
        counterexample=rarely(case("violates")),
        undefined=rarely(case("undefined")),
        example=rarely(None, otherwise=case("satisfies")),
        gaps=rarely(("no density that is unbounded was drawn",), otherwise=()),
    ),
    satisfiability=maybe(Satisfiability, contradiction=rarely(Contradiction(COMPLETE, HYPOTHESIS))),
    written_proof=maybe(ProofAttempt, scope=st.just(ASKED), proof=st.sampled_from([OPEN, PROSE, BORROWED, COMPLETE])),
    automatic_proof=maybe(
        ProofAttempt, scope=st.just(ASKED), proof=rarely(COMPLETE), unconfirmed=rarely("a > 0 fails", otherwise="")
    ),
    bounds=maybe(GameBounds, holds=rarely(True, otherwise=False), judgement=AGAINST),
    sizes=maybe(
        ExactSizes,
        asked=st.sampled_from([None, SIZES]),
        certified=SOME_SIZES,
        vacuous=rarely(SIZES, SIZES[:1], otherwise=()),
        judgement=AGAINST,
        unconfirmed=rarely("a > 0 fails", otherwise=""),
    ),
)
OF_EXPERIMENTS = st.builds(
    Evidence,
    claim=st.just("mine"),
    asked=st.just(Scope(population="random games")),
    given=GIVEN,
    experiment=st.builds(
        Experiment,
        decided_exactly=st.booleans(),
        exhaustive=st.booleans(),
        confirmed=COUNTS,
        unclear=st.integers(0, 1),
        breach=rarely(case("violates")),
    ),
)


def statuses(evidence):
    """Of every case that the evidence holds."""
    cases = [evidence.stored_witness and evidence.stored_witness.case]
    cases += [record.judgement for record in (evidence.bounds, evidence.sizes) if record]
    if sampling := evidence.sampling:
        cases += [sampling.counterexample, sampling.undefined, sampling.example]
    return {found.status for found in cases if found}


def decided(evidence):
    try:
        return decide(evidence)
    except Disagreement:
        assert statuses(evidence), "only a case can contradict what was shown"
        assume(False)


@SEEDED
@given(OF_METHODS)
def test_each_verdict_has_the_evidence_that_it_promises(evidence):
    decision, sizes, sampling = decided(evidence), evidence.sizes, evidence.sampling
    verdict, contradiction = decision.verdict, evidence.satisfiability and evidence.satisfiability.contradiction
    proofs = [attempt.proof for attempt in (evidence.written_proof, evidence.automatic_proof) if attempt]
    hypothesis_fails = evidence.given.hypotheses[0].holds is False

    assert (verdict == "refuted") == ("violates" in statuses(evidence))
    if verdict in HOLDING:
        assert "undefined" not in statuses(evidence) and not (sizes and sizes.unconfirmed)
        assert not hypothesis_fails and not contradiction
        if evidence.given.on_small_steps or evidence.given.undetermined:
            assert "satisfies" in statuses(evidence)
    if verdict == "proved":
        assert COMPLETE in proofs
    if verdict == "certified":
        every_size = sizes and sizes.asked and sizes.certified and {*sizes.certified, *sizes.vacuous} == set(SIZES)
        assert (every_size or evidence.bounds.holds) and PROSE not in proofs
    if verdict == "tested":
        assert sampling.reach.samples >= 1000 and not sampling.gaps and evidence.can_be_met
        assert not (evidence.automatic_proof and evidence.automatic_proof.unconfirmed)
    if verdict == "not-applicable":
        assert hypothesis_fails or contradiction or (sizes.asked and sizes.vacuous == SIZES)
        assert not all(status.holds for status in hypothesis_statuses(evidence))
    assert bool(decision.reason) == (verdict != "proved")
    assert all(check.method and check.result for check in checks_of(evidence))


@SEEDED
@given(OF_EXPERIMENTS)
def test_a_float_neither_refutes_nor_certifies(evidence):
    verdict, experiment = decide(evidence).verdict, evidence.experiment
    assert verdict != "proved"
    assert (verdict == "refuted") == bool(experiment.breach and experiment.decided_exactly)
    assert not (experiment.breach and verdict in HOLDING)
    if verdict == "certified":
        assert experiment.exhaustive and experiment.decided_exactly and experiment.confirmed and not experiment.unclear
    if verdict == "tested":
        assert experiment.confirmed >= 1000


@SEEDED
@given(OF_METHODS, st.sampled_from(["automatic_proof", "bounds", "sizes"]))
def test_a_method_that_finds_nothing_changes_no_verdict(evidence, method):
    nothing = {"automatic_proof": ProofAttempt(ASKED, None), "bounds": GameBounds(), "sizes": ExactSizes(SIZES)}
    without = decided(replace(evidence, **{method: None}))
    assert decide(replace(evidence, **{method: nothing[method]})).verdict == without.verdict


MET = GivenValues((HypothesisStatus(HYPOTHESIS),))
SAMPLED = Sampling(Reach(1200, 7, 200, 9000, 6, 9000, 0, ("entropy", "tsallis"), ("boxes",)), example=case("satisfies"))
BARE = Evidence("mine", ASKED, MET)
EACH_VERDICT = {
    "proved": replace(BARE, written_proof=ProofAttempt(ASKED, COMPLETE)),
    "certified": replace(BARE, sizes=ExactSizes(SIZES, SIZES[1:], SIZES[:1])),
    "tested": replace(BARE, sampling=SAMPLED, sizes=ExactSizes(None, SIZES[:2])),
    "refuted": replace(BARE, stored_witness=StoredWitness(case("violates"))),
    "not-applicable": replace(BARE, sizes=ExactSizes(SIZES, (), SIZES)),
    "undecided": replace(BARE, sampling=replace(SAMPLED, gaps=("the slack shrinks with the size",))),
}


@pytest.mark.parametrize("verdict", VERDICTS)
def test_each_verdict_is_reached(verdict):
    assert decide(EACH_VERDICT[verdict]).verdict == verdict


def test_the_scope_of_tested_says_how_far_the_samples_went():
    assert str(decide(EACH_VERDICT["tested"]).scope) == (
        "1,200 samples (seed 7) from zero-sum games, rule mwu, sizes up to 200 (in floats beyond 6), "
        "rounds up to 9,000, regularisers (entropy, tsallis), densities (boxes); decided exactly at 2x2, 2x3"
    )


def test_a_gap_is_named():
    assert "the slack shrinks with the size" in decide(EACH_VERDICT["undecided"]).reason


@pytest.mark.parametrize("verdict", ["proved", "certified", "not-applicable"])
def test_a_counterexample_to_what_was_shown_is_a_fault_and_no_verdict(verdict):
    with pytest.raises(Disagreement):
        decide(replace(EACH_VERDICT[verdict], stored_witness=StoredWitness(case("violates"))))
