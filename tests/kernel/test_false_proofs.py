"""False claims whose steps a kernel once accepted, and proofs that once rested on themselves."""

import pytest

import verify
from verify.claims.catalogue import builtin_claim
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.methods.tactics.checking import check_proof

OMWU = {"game": "one-population", "rule": "omwu", "assume": ["bounded"]}
SHRINKING = "1 / (n * m * (1 + t^4))"


def checked(table):
    (statement,) = statements(from_table(table))
    return check_proof(statement, statement.claim.steps)


@pytest.mark.parametrize("show", ["always(t <= 2)", "t <= 0 * first(next(radius))", "always(h == first(h))"])
def test_an_induction_hypothesis_does_not_hold_in_every_round(show):
    table = OMWU | {"claim": show, "step": [{"by": "orbit", "show": show}]}
    assert not checked(table).steps[0].checked
    assert verify.check(table).verdict in ("refuted", "undecided")


def test_a_lemma_s_margin_does_not_move_with_the_round():
    """The citation is right for the margin of this round, which then stays fixed in all later ones."""
    table = {
        "game": "zero-sum",
        "assume": ["c > 0", "bounded"],
        "claim": f"infinitely_often(E(x_min >= {SHRINKING}) <= 1/3)",
        "step": [
            {"show": f"0 < {SHRINKING} <= 1/n and {SHRINKING} <= 1/m"},
            {"lemma": "zero-sum-escape", "where": {"delta": SHRINKING, "lam": "1/3"}},
        ],
    }
    assert [step.checked for step in checked(table).steps] == [True, True, False]


@pytest.mark.parametrize("schedule", ["eps == 1 / (t + 10)", "next(eps) == eps / 2", "eps * t^2 <= 0"])
def test_a_schedule_of_steps_contradicts_itself(schedule):
    hypotheses = [f"always({schedule})", "c > 0", "bounded", "lam > 0"]
    outcome = verify.check({"game": "zero-sum", "assume": hypotheses, "claim": "infinitely_often(mass <= lam)"})
    assert outcome.verdict == "not-applicable" and "contradict" in outcome.reason


@pytest.mark.parametrize("name", ["s-bound", "threshold", "product-bound", "omwu-real"])
def test_no_proof_cites_its_own_claim(name):
    outcome = verify.theorem(name)
    assert outcome.verdict == "proved"
    for part in outcome.parts or [outcome]:
        assert builtin_claim(name).id not in part.evidence.complete_proof.lemmas
