"""The claims of Cheung, Piliouras and Tao: proofs, stored witnesses, and what edits to a statement do."""

import tomllib
from dataclasses import replace

import pytest

from verify.claims.catalogue import builtin_claim, paths
from verify.claims.files import from_table, to_toml
from verify.claims.statement import statements
from verify.methods.search import judge, search
from verify.methods.tactics.automatic import contradiction, find_proof
from verify.methods.tactics.checking import LIBRARY, check_proof
from verify.verdicts.gathering import Options, examine

CLAIMS = [builtin_claim(name) for name, path in paths().items() if path.parent.name != "renault"]
FALSE = [claim for claim in CLAIMS if claim.expect == "refuted"]
NEEDED = [(claim, case) for claim in CLAIMS for case in claim.needed]


def by_id(value):
    return getattr(value, "id", "")


@pytest.mark.parametrize("claim", FALSE, ids=by_id)
def test_a_false_claim_has_a_witness_and_an_erratum(claim):
    (statement,) = statements(claim)
    assert judge(statement, claim.witness).status == "violates"
    assert set(claim.erratum) == ({"fails", "depends", "survives"} if claim.role == "printed" else set())


def test_a_printed_claim_names_its_source_and_a_false_one_has_a_correction():
    claims = {name: builtin_claim(name) for name in paths()}
    corrected = {name for claim in claims.values() for name in claim.corrects}
    assert corrected == {claim.id for claim in claims.values() if claim.erratum}
    assert all(name in claims for claim in claims.values() for name in claim.refines)
    assert all(claim.source for claim in claims.values() if claim.role == "printed")


@pytest.mark.parametrize("claim", FALSE, ids=by_id)
def test_the_search_needs_no_stored_witness(claim):
    (statement,) = statements(replace(claim, witness={}))
    assert judge(statement, search(statement, seed=1).counterexample.witness).status == "violates"


@pytest.mark.parametrize(("claim", "case"), NEEDED, ids=by_id)
def test_a_hypothesis_marked_as_needed_is(claim, case):
    (statement,) = statements(claim)
    values = {key: value for key, value in case.items() if key != "hypothesis"}
    (dropped,) = [sentence for sentence in statement.hypotheses if sentence.text == case["hypothesis"]]
    assert judge(statement, values).status == "outside"
    assert judge(statement.without(dropped), values).status == "violates"


def test_a_lemma_about_the_surrogate_is_no_lemma_about_real_omwu():
    claim = builtin_claim("C.3")
    assert LIBRARY.proof(statements(claim)[0]).complete
    assert not LIBRARY.proof(statements(replace(claim, rule="omwu"))[0]).complete


@pytest.mark.parametrize(
    ("name", "rule"),
    [("ftrl-escape-optimistic", "surrogate-tsallis"), ("ftrl-escape-optimistic-real", "optimistic-log-barrier")],
)
def test_the_optimistic_escape_checks_again_under_another_regulariser(name, rule):
    claim = replace(builtin_claim(name), rule=rule)
    assert LIBRARY.proof(statements(claim)[0]).complete


@pytest.mark.parametrize("claim", [claim for claim in CLAIMS if not claim.experiment], ids=by_id)
def test_an_exported_statement_reads_back_as_the_same(claim):
    again = from_table(tomllib.loads(to_toml(claim)))
    assert not again.steps and not again.witness
    assert [s.formulas for s in statements(again)] == [s.formulas for s in statements(claim)]


def edited(name, old, new):
    text = to_toml(builtin_claim(name))
    assert text.count(old) == 1
    return statements(from_table(tomllib.loads(text.replace(old, new))))[0]


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("eps / 2", "eps / 4", "proved"),
        ("eps / 2", "eps * 19/10", "proved"),
        ("eps / 2", "eps * 21/10", "refuted"),
        ("16 *", "4 *", "proved"),
        ('"8 *', '"4 *', "proved"),
        ("32 *", "20 *", "proved"),
        ("32 *", "15 *", "refuted"),
    ],
)
def test_theorem_4_7_with_a_constant_edited(old, new, verdict):
    assert examine(edited("4.7", old, new), Options()).verdict == verdict


def stated(game, claim, *assume, **more):
    return statements(from_table({"game": game or [], "claim": claim, "assume": list(assume), **more}))[0]


MEAN = {"mean": "sum(x[j] * A[j,k] * x[k] for j in rows for k in cols)"}


@pytest.mark.parametrize(
    "statement",
    [
        stated("one-population", "d1 >= delta^2 * s", "gap_min >= 0", "x_min >= delta"),
        stated("one-population", "gap_max <= 0 implies d1 <= 0"),
        stated("one-population", "abs(mean) <= 1", define=MEAN),
        stated("one-population", "d1 == sum(x[j] * x[k] * gap[j,k] for j in rows for k in rows if j < k)"),
        stated("zero-sum", "dh >= 0"),
        stated("zero-sum", "dh >= lam * delta^2 * c^2 * eps^2 / 2", "eps <= 1"),
        stated("zero-sum", "d2 >= delta^4 * c^2", "x_min >= delta", rule={"regulariser": "-log(u)"}),
        stated("coordination", "det <= 1", "eps <= 1/10"),
        stated(None, "log(1 + a) >= a / 2", "0 <= a <= 1", variables=["a"]),
    ],
    ids=lambda statement: statement.claim.claim[0],
)
def test_a_claim_without_steps_is_proved_from_the_library(statement):
    assert find_proof(statement).complete


@pytest.mark.parametrize(
    "statement",
    [
        stated("one-population", "d1 >= 2.000000001 * delta^2 * s", "gap_min >= 0", "x_min >= delta"),
        stated("one-population", "d1 >= delta^2 * s", "x_min >= delta"),
        stated("coordination", "det >= 1"),
        stated("zero-sum", "d2 >= delta^2 * c^2", "x_min >= delta", rule="log-barrier"),
        stated("zero-sum", "det >= 1", rule="omwu-surrogate"),
    ],
    ids=lambda statement: statement.claim.claim[0],
)
def test_no_proof_is_found_for_a_false_claim(statement):
    assert find_proof(statement) is None


def test_contradictions_are_found_and_not_invented():
    assert contradiction(stated("one-population", "d1 >= 0", "x_min >= delta", "delta > 1/2"))
    assert contradiction(stated("one-population", "d1 >= 0", "gap_min >= 0", "d1 < 0"))
    assert contradiction(stated("one-population", "d1 >= 0", "gap_min >= 0", "x_min >= delta")) is None


@pytest.mark.parametrize(
    ("rule", "claim", "step", "accepted"),
    [
        ("omwu", "t >= 1 implies abs(u_before[a]) <= 1", {"by": "orbit"}, True),
        ("omwu", "t >= 1 implies abs(u_before[a]) <= 1/2", {"by": "orbit"}, False),
        ("omwu", "t >= 1 implies abs(u_before_before[a]) <= 1", {"by": "orbit"}, False),
        ("omwu", "t <= 0", {"by": "orbit"}, False),
        ("omwu", "t < 0", {"by": "orbit"}, False),
        ("mwu", "abs(u[a]) <= 2", {"by": "orbit"}, False),
    ],
)
def test_the_orbit_rule_looks_back_one_round(rule, claim, step, accepted):
    steps = [{"lemma": "payoff-bounds", "show": "abs(u[a]) <= 1"}, {**step, "show": claim}]
    statement = stated("one-population", claim, rule=rule, step=steps)
    assert check_proof(statement, statement.claim.steps).complete is accepted


def test_the_orbit_rule_needs_hypotheses_that_hold_all_along_it():
    claim, steps = "t >= 1 implies x_min_before >= delta", [{"show": "x_min >= delta"}]
    statement = stated(
        "one-population", claim, "x_min >= delta", rule="omwu", step=[*steps, {"by": "orbit", "show": claim}]
    )
    assert not LIBRARY.proof(statement).follows


def test_a_fact_about_omwu_serves_no_other_rule():
    rule = {"regulariser": "entropy", "optimism": 2}
    proof = LIBRARY.proof(stated("one-population", "det > 0", rule=rule, step=[{"fact": "chain-rule"}]))
    assert proof.unproved == ("chain-rule",) and not proof.complete
