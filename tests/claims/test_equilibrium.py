"""The names of an equilibrium: their values, the games that are drawn with one, and a given game's own."""

import math
from fractions import Fraction

import numpy as np
import pytest

import verify
from verify import checker
from verify.certificates.witnesses import witness_certificate
from verify.claims import elaboration
from verify.claims.classes import class_names, game_class
from verify.claims.files import from_table, to_toml
from verify.claims.statement import statements
from verify.evaluation.judging import evaluate, judge
from verify.games.equilibria import nash
from verify.kernel.normal import Normaliser
from verify.kernel.signature import signature_of
from verify.methods.search import families
from verify.methods.search.sampling import Sampler
from verify.methods.search.shrinking import exact_statuses
from verify.methods.search.space import Space

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
PENNIES = {"A": [[1, -1], [-1, 1]], "x_star": [HALF, HALF], "y_star": [HALF, HALF]}
SEXES = verify.Game.bimatrix([[1, 0], [0, HALF]], [[HALF, 0], [0, 1]])
DILEMMA = verify.Game.bimatrix([[2, 0], [3, 1]], [[2, 3], [0, 1]])


def claim_of(kind, claim, **keys):
    return from_table({"game": kind, "claim": claim, **({"players": 3} if kind == "normal-form" else {}), **keys})


def read(*arguments, **keys):
    return statements(claim_of(*arguments, **keys))[0]


@pytest.fixture
def check(tmp_path):
    def checked(kind, claim, game=None, **keys):
        file = tmp_path / "claim.toml"
        file.write_text(to_toml(claim_of(kind, claim, **keys)))
        return verify.check(file, game=game)

    return checked


def test_the_values_of_kl_and_nash_gap():
    statement, case = read("zero-sum", "kl >= 0"), PENNIES | {"x": ["1/4", "3/4"], "y": [HALF, HALF]}
    assert float(evaluate(statement, case, "kl")) == pytest.approx(math.log(4 / 3) / 2)
    assert evaluate(statement, case, "nash_gap") == HALF
    pure = {"A": [[1, 1], [0, 0]], "x_star": [1, 0], "y_star": [0, 1], "x": [1, 0], "y": [0, 1]}
    assert evaluate(statement, pure, "kl") == 0
    assert evaluate(statement, case | {"x": [0, 1]}, "kl") is None


def test_the_judge_takes_only_an_exact_equilibrium():
    statement = read("zero-sum", "x_star[1] == 1/2")
    assert judge(statement, PENNIES).status == "satisfies"
    tiny = Fraction(1, 10**400)
    assert judge(statement, PENNIES | {"x_star": [HALF + tiny, HALF - tiny]}).status == "outside"
    with pytest.raises(verify.InputError, match="sum to"):
        judge(statement, PENNIES | {"x_star": [1, 1]})


def test_kl_is_taken_to_have_a_value_at_the_present_point_alone(check):
    listed = [sentence.text for sentence in read("zero-sum", "D >= 0", define={"D": "2 * kl"}).hypotheses]
    assert "z_star[a] > 0 implies z[a] > 0" in listed
    assert len(read("zero-sum", "d1 == 0", define={"D": "2 * kl"}).hypotheses) == 1
    assert check("zero-sum", "kl == kl").verdict == "proved"
    inside = PENNIES | {"x": [HALF, HALF], "y": [HALF, HALF], "points": [[[1, 0], [1, 0]]]}
    assert judge(read("zero-sum", "everywhere(kl >= 0)"), inside).status == "undefined"
    leaving = PENNIES | {"start": [["1/2", 0], ["1/2", 0]], "t": 0, "eps": 10}
    assert judge(read("zero-sum", "next(kl) >= kl", rule="euclidean"), leaving).status == "undefined"


@pytest.mark.parametrize("kind", class_names())
def test_games_are_drawn_with_exact_equilibria_interior_and_not(kind):
    space = Space(read(kind, "z_star[a] > 0"))
    sampler = Sampler(space, np.random.default_rng(0))
    plan = sampler.plan(3, 0)
    status = list(exact_statuses(space, plan, sampler.draw(plan, 100)).status)
    assert status.count("satisfies") > 25 and status.count("violates") > 25 and "outside" not in status


def test_a_claim_must_hold_at_every_equilibrium(check):
    assert check("zero-sum", "next(kl) >= kl").verdict == "refuted"
    assert (
        check("zero-sum", "all(u_star[j] <= sum(x_star[i] * u_star[i] for i in rows) for j in rows)").verdict
        == "proved"
    )
    mixed = check("bimatrix", "x_star[1] == y_star[1]", SEXES)
    assert mixed.verdict == "refuted" and mixed.witness["x_star"] == (2 * THIRD, THIRD)
    assert check("bimatrix", "x_star[1] >= y_star[1]", SEXES).verdict == "certified"
    assert check("bimatrix", "kl <= 5", SEXES, assume="z_star[a] > 0").verdict == "refuted"
    assert (
        check("bimatrix", "kl <= 5", DILEMMA, assume="z_star[a] > 0", payoff_bound="none").verdict == "not-applicable"
    )


@pytest.mark.parametrize(
    ("factor", "condition", "is_idle"),
    [
        ("z_star[a]", "z_star[a] > 0", True),
        ("z[a]", "2 * z[a] > 0", True),
        ("z[a]", "z_star[a] > 0", False),
        ("z[a]", "z[a] < 0", False),
        ("z[a]", "z[a] > 1/2", False),
        ("u[a]", "u[a] > 0", False),
        ("f[a]", "f[a] > 0", False),
    ],
)
def test_the_normal_form_drops_a_condition_that_leaves_out_zeros_alone(factor, condition, is_idle):
    sums = f"sum({factor} * u[a] for a in actions if {condition}) == sum({factor} * u[a] for a in actions)"
    statement = read("zero-sum", sums, variables=["f[actions]"])
    (formula,) = elaboration.conclusions(statement)
    assert (Normaliser(signature_of(statement.setting))(formula) == {(): 1}) == is_idle


def test_the_certificate_assumes_the_conditions_of_an_equilibrium():
    statement = read("zero-sum", "kl <= 1/10")
    certificate = witness_certificate(statement, judge(statement, PENNIES | {"x": ["1/4", "3/4"], "y": [HALF, HALF]}))
    checker.check(certificate)
    for forged in (["1", "0"], ["1", "1"]):
        with pytest.raises(checker.Invalid):
            checker.check(certificate | {"values": certificate["values"] | {"x_star_": forged}})


def test_the_equilibria_of_a_game():
    found = game_class("bimatrix").equilibria(SEXES)
    assert found.complete
    assert sorted(found.faces) == [[(0, 1, 0, 1)], [(2 * THIRD, THIRD, THIRD, 2 * THIRD)], [(1, 0, 1, 0)]]
    assert sorted(nash.of_tensors(SEXES).faces) == sorted(found.faces)
    indifferent = nash.of_matrix(np.zeros((3, 3), int).astype(object) + Fraction(0), (3,))
    assert [(1, 0, 0), (0, 1, 0), (0, 0, 1)] in indifferent.faces


def test_samples_do_not_speak_for_equilibria_that_were_not_found():
    statement = read("coordination", "kl >= 0")
    for size, missed in ((3, False), (6, False), (11, True)):
        gaps = families.gaps(statement.given(verify.Game.coordination(np.eye(size, dtype=int))))
        assert any("equilibria that no sample holds" in gap for gap in gaps) == missed


@pytest.mark.parametrize("name", ["kl", "nash_gap", "x_star", "z_star"])
def test_a_claim_that_declares_one_of_the_names_keeps_its_meaning(check, name):
    outcome = check("zero-sum", f"{name} >= 0", variables=[name])
    assert outcome.verdict == "refuted" and outcome.witness[name] < 0 and len(outcome.hypotheses) == 1


def test_free_vectors_have_no_equilibrium_in_the_simplex():
    with pytest.raises(verify.InputError, match="kl needs"):
        read("zero-sum", "kl >= 0", rule="gda")


def test_a_choice_that_mixes_has_the_names_of_equilibria():
    statement = read("zero-sum", "nash_gap <= 1/2", rule="regret-matching")
    assert evaluate(statement, {"A": PENNIES["A"], "start": [[3, 1], [0, 0]]}, "nash_gap") == HALF
