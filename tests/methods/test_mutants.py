"""A seeded sample of the mutants that benchmarks/mutants.py counts in full."""

import random
from dataclasses import replace

import pytest

from benchmarks.mutants import EDITS, Fate, edited, fate, mutants, proofs
from verify.claims.catalogue import builtin_claim
from verify.claims.statement import statements
from verify.methods.tactics.checking import check_proof

#: For each kind of mutation. A true mutant costs the oracle its whole budget, which is smaller here.
SAMPLE, EFFORT = 5, 1.0


@pytest.fixture(scope="module")
def fates():
    everything, found = mutants(), {}
    for kind in (*EDITS, "hypothesis", "step"):
        # Each mutant has its own lot, so a new claim hardly changes the sample.
        own = sorted(
            (m for m in everything if m.kind == kind), key=lambda m: random.Random(m.claim.id + m.change).random()
        )
        found |= {(kind, m.claim.id, m.change): fate(m, EFFORT) for m in own[:SAMPLE]}
    return {key: result for key, result in found.items() if result}


def test_no_false_mutant_is_proved(fates):
    assert len(fates) >= 10 and len({kind for kind, _, _ in fates}) == 5
    assert [key for key, found in fates.items() if found.accepted or found.verdict in ("proved", "certified")] == []


def test_nearly_all_false_mutants_are_refuted(fates):
    survivors = [key for key, found in fates.items() if found != Fate("refuted", False)]
    assert len(survivors) <= len(fates) / 20, survivors


def test_edits_change_numbers_and_leave_names_and_subscripts():
    changed = {text for _, text in edited("d2 * A[1,2]^2 <= 3")}
    constants = {"d2 * A[1,2]^2 <= (2 * 3 + 1/100)", "d2 * A[1,2]^2 <= (3 / 2 - 1/100)"}
    directions = {"d2 * A[1,2]^2 >= 3", "d2 * A[1,2]^2 < 3"}
    assert changed == constants | directions | {"d2 * A[1,2]^(2 + 1) <= 3", "d2 * A[1,2]^(2 - 1) <= 3"}


def test_the_proof_of_theorem_4_7_needs_its_lemmas():
    claim = builtin_claim("4.7")
    (statement,), steps = statements(claim), [replace(step, using=None) for step in claim.steps]
    whole, dropped, swapped = proofs(tuple(steps), random.Random(0))
    assert len(dropped) + 1 == len(swapped) == len(whole) and swapped != whole
    assert check_proof(statement, claim.steps).complete
    for lemma in ("4.7-det", "entropy-step"):
        fewer = [step for step in claim.steps if step.use != lemma]
        assert len(fewer) < len(steps) and not check_proof(statement, fewer, stop_early=True).complete
