"""Claims about one game: certified on the whole region, their largest step, and their certificates."""

import json
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import verify
from verify import Game, checker
from verify.certificates.outcomes import certificate_of
from verify.certificates.witnesses import witness_certificate
from verify.claims.catalogue import builtin_claim
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.commands.narrowing import for_game
from verify.commands.theorem import ask
from verify.methods.bounds.budget import Allowance, TimeBudget
from verify.methods.one_game import certifying
from verify.methods.one_game.certifying import certify_for_game
from verify.methods.search import judge, search
from verify.methods.tactics.checking import LIBRARY

S1, HEAVY = "x_min >= delta", "mass >= lam"
#: det J = 1 + eps x1 x2 (2 - eps x3)
CUBIC = Game.one_population([[0, -1, 0], [-1, 0, 0], [0, 0, 0]])
FIGURE_2, PENNIES = Game.load("figure-2"), Game.load("matching-pennies")
UNEVEN = Game.bimatrix([[1, 0, "-1/2"], [0, 1, "1/3"]], [["1/2", -1, 0], [1, 0, "1/4"]])
TENTH = {"delta": "1/10"}
STEP = {"delta": "1/10", "eps": "1/100"}


def statement(game, claim, assume=(), table=(), **fixed):
    read = from_table(
        {"game": game.kind, "payoff_bound": "none", "assume": list(assume), "claim": claim, **dict(table)}
    )
    (fitting,) = for_game(statements(read), game)
    return fitting.given(**{name: Fraction(value) for name, value in fixed.items()})


def random_game(seed, *shape):
    tables = np.random.default_rng(seed).integers(-4, 5, (2, shape[0], shape[-1])) / 4
    return Game.one_population(tables[0]) if len(shape) == 1 else Game.bimatrix(*tables)


#: game, a true claim, a slightly stronger one that is false, hypotheses, fixed parameters, further keys
EDGES = [
    (FIGURE_2, "det >= 1 + 0.034 * eps + 0.07224 * eps^2", "det > 1 + 0.034 * eps + 0.07224 * eps^2", [S1], TENTH, {}),
    (FIGURE_2, "det >= 1.000347224", "det >= 1.000347225", [S1], STEP, {}),
    (FIGURE_2, "det >= 1", "det > 1", [], {"eps": "1/100"}, {}),
    (FIGURE_2, "log(det) >= 0.00034716", "log(det) >= 0.00034717", [S1], STEP, {}),
    (FIGURE_2, "det >= exp(eps / 29)", "det >= exp(eps / 28)", [S1], STEP, {}),
    (FIGURE_2, "log(det) >= eps / 30", "log(det) >= eps / 29", [S1, "eps <= 1/10"], TENTH, {}),
    (FIGURE_2, "d1 >= 6 * delta^2 * s", "d1 >= 6.001 * delta^2 * s", [S1], {}, {}),
    (FIGURE_2, "d1 >= K", "d1 > K", [S1, "K <= 0.034"], TENTH, {"variables": ["K"]}),
    (FIGURE_2, "d3 == 0 and d1 != 0", "d2 == 0", [S1], {}, {}),
    (FIGURE_2, "d1 >= x_min / 5", "d1 >= x_min / 4", [], {}, {}),
    (FIGURE_2, "x[1] >= 1/5 implies d1 >= 0.034", "x[1] >= 1/5 implies d1 >= 0.0341", [S1], TENTH, {}),
    (FIGURE_2, "d1 >= 0.6 * x_min * delta", "d1 >= 0.61 * x_min * delta", [S1], {}, {}),
    (CUBIC, "eps <= 2.5 implies det >= 1", "eps <= 2.501 implies det >= 1", [S1], TENTH, {}),
    (CUBIC, "eps < 7.999 implies det > 0", "eps <= 8 implies det > 0", [], {}, {}),
    (CUBIC, "abs(d2) <= 1/27 + 1e-6", "abs(d2) <= 1/27 - 1e-6", [], {}, {}),
    (CUBIC, "J[1,2] >= -eps / 4", "J[1,2] >= -eps / 4.01", [], {}, {}),
    (CUBIC, "det >= 1", "det >= 1 + eps", [S1], TENTH, {"small_step": True}),
    (PENNIES, "det <= 1 + 4 * eps^2", "det <= 1 + 0.99 * eps^2", [], {}, {}),
    (PENNIES, "d2 <= -0.1296", "d2 <= -0.1297", [S1], TENTH, {"rule": "omwu-surrogate"}),
    (PENNIES, "d2 >= 0.00156", "d2 >= 0.00157", [S1], TENTH, {"rule": "log-barrier"}),
    (FIGURE_2, "dh >= 0.00034716", "dh >= 0.00034717", [HEAVY], {**STEP, "lam": 1}, {}),
    (FIGURE_2, "dh >= lam * eps / 30", "dh >= lam * eps / 29", ["eps <= 1/10"], TENTH, {}),
    (FIGURE_2, "dh <= 0.00072", "dh <= 0.00069", [], {"eps": "1/100"}, {}),
]


@pytest.mark.parametrize(("game", "true", "false", "assume", "fixed", "table"), EDGES, ids=[e[1] for e in EDGES])
def test_a_claim_is_certified_up_to_its_edge_and_no_further(game, true, false, assume, fixed, table):
    assert certify_for_game(statement(game, true, assume, table, **fixed)).holds
    beyond = statement(game, false, assume, table, **fixed)
    found = certify_for_game(beyond)
    assert not found.holds and (found.judgement or search(beyond, samples=0).counterexample).status == "violates"


@pytest.mark.parametrize(
    ("game", "claim", "assume", "fixed"),
    [
        (FIGURE_2, "dh >= 0.000174", [HEAVY], {**STEP, "lam": "1/2"}),  # half the mass may sit where det J is near 1
        (FIGURE_2, "dh >= eps / 60", [HEAVY, "eps <= 1/10"], {**TENTH, "lam": "0.49"}),
        (FIGURE_2, "dh >= (1 - lam) * eps / 30", ["mass == 1"], {**TENTH, "eps": 1000}),
        (FIGURE_2, "dh >= 0.00034 * lam^2 + 0.0001 * lam * (1 - lam) * 9", [], STEP),
        (FIGURE_2, "dh >= eps / 30 * mass", ["eps <= 1/10", "mass <= lam"], {"delta": "1/20"}),
        (CUBIC, "dh >= -100", [], {"eps": 9}),  # the map folds
        (FIGURE_2, "everywhere(det > 1)", [S1], TENTH),
        (FIGURE_2, "d1 < x_min / 9 or everywhere(d1 >= 1/100 * x_min + 1/1000)", [S1], TENTH),
        (CUBIC, "injective", [], {"eps": 9}),
        (FIGURE_2, "1 / d1 >= 0", [], {}),
        (FIGURE_2, "log(d1) <= 0", [], {}),
        (FIGURE_2, "K * d1 >= 0", [], {}),
    ],
)
def test_what_fails_or_has_no_value_somewhere_is_not_certified(game, claim, assume, fixed):
    assert not certify_for_game(statement(game, claim, assume, {"variables": ["K"]}, **fixed)).holds


def test_entropy_with_part_of_the_mass_in_s1():
    assert certify_for_game(statement(FIGURE_2, "dh >= 0.000173", [HEAVY], **STEP, lam="1/2")).holds
    assert certify_for_game(statement(FIGURE_2, "dh >= eps / 60", [HEAVY, "eps <= 1/10"], **TENTH, lam="1/2")).holds


@pytest.mark.parametrize("seed", range(30))
def test_no_certified_claim_has_a_counterexample(seed):
    """The constant is bisected to the edge of what is certified, and the search then looks just inside it."""
    draw = random.Random(seed)
    game = random_game(seed, *draw.choice([(2,), (3,), (2, 2), (2, 3)]))
    claim, assume = draw.choice(
        [
            ("det >= 1 - {} * eps", [S1, "eps <= delta"]),
            ("abs(det - 1 - eps * d1) <= {} * eps^2", ["eps <= 1/2"]),
            ("min(d1, d2) >= -{} * (1 - x_min)", []),
            ("max(d1, -d2) <= {} or x[1] < 1/3", [S1]),
            ("d2 / (x[1] - 2) <= {}", ["x[2] >= 1/4"]),
            ("dh >= -{} * eps * (2 - lam)", ["eps <= 1/8"]),
            ("dh <= {} * eps", ["eps <= 1/8", "mass >= 1/2"]),
        ]
    )
    low, high = Fraction(-1), Fraction(8)
    assert certify_for_game(statement(game, claim.format(high), assume), boxes=False).holds
    for _ in range(9):
        middle = (low + high) / 2
        holds = certify_for_game(statement(game, claim.format(f"({middle})"), assume), boxes=False).holds
        low, high = (low, middle) if holds else (middle, high)
    assert not search(statement(game, claim.format(f"({high})"), assume), samples=0).counterexample


def test_games_past_the_solver():
    game, zero_sum = random_game(1, 9), Game.zero_sum(random_game(2, 20).A)
    least = verify.bound(game, delta="1/40", eps="1/10").lower
    assert certify_for_game(statement(game, f"det >= {least}", [S1], delta="1/40", eps="1/10")).holds
    assert certify_for_game(statement(game, "det >= 1 - eps", [S1, "eps <= 1/10"], delta="1/40")).holds
    assert certify_for_game(statement(zero_sum, "dh > 0", ["mass == 1"], delta="1/40", eps="1/10")).holds
    assert "too many actions" in certify_for_game(statement(zero_sum, "det >= 1")).stopped


@pytest.mark.parametrize(
    ("assume", "claim", "holds"),
    [
        (S1, "det >= 1 + 1e-6", True),
        ("mass == 1", "dh >= 1e-6", True),
        (S1, "det >= 1.1", False),
        ("x_min <= delta", "det >= 1 + 1e-6", False),
        ("mass >= 0", "dh >= 1e-6", False),
        (S1, "x[1] >= 2 * delta", False),
    ],
)
def test_s1_is_known_in_a_game_of_more_actions_than_unknowns(assume, claim, holds, monkeypatch):
    monkeypatch.setattr(certifying._Prover, "_try", lambda *_: None)  # a counterexample would hide an unsound bound
    game = Game.zero_sum(np.random.default_rng(0).integers(-1, 2, (2, 98)).tolist())
    (statement,) = statements(from_table({"game": "zero-sum", "assume": [assume], "claim": claim}))
    assert certify_for_game(statement.given(game, eps=Fraction(1, 2), delta=Fraction(1, 200))).holds == holds


def test_a_conclusion_holds_anyway_and_its_bounds_are_rechecked(tmp_path):
    result = verify.theorem("4.7", game="figure-2", **STEP, certificate=tmp_path / "c.json")
    assert (result.verdict, result.anyway.verdict) == ("not-applicable", "certified")
    words = verify.recheck(tmp_path / "c.json").message
    assert "at least 0 lies between 1 and 1" in words and "at least 1/10 lies between 125043403/125000000" in words
    assert certificate_of(result) is None and certificate_of(result.anyway)["kind"] == "bounds"


def test_a_false_theorem_is_certified_for_one_game_and_all_parameters():
    assert verify.theorem("4.10", game="rock-paper-scissors").verdict == "certified"


def test_without_a_certificate_no_file_is_written(tmp_path):
    for name, options in (("C.6", {}), ("4.9", {"game": "rock-paper-scissors"})):
        result = verify.theorem(name, certificate=tmp_path / "c.json", **options)
        assert result.holds and result.notes[-1].startswith("No certificate") and not (tmp_path / "c.json").exists()


@pytest.mark.parametrize("name", ["4.4", "4.9", "4.10", "4.10-det", "C.6-bare", "cross-term-general", "ftrl-constants"])
def test_each_refutation_of_the_paper_has_a_certificate(name, tmp_path):
    assert verify.theorem(name, certificate=tmp_path / "c.json").verdict == "refuted"
    found = verify.recheck(tmp_path / "c.json")
    assert found.valid and json.loads((tmp_path / "c.json").read_text())["claim"] in found.message


def test_the_words_of_a_witness_are_those_of_the_claim():
    words = checker.check(certificate_of(verify.theorem("4.9")))
    assert "if x_min >= delta, if a_max <= 1, then d2 >= delta ** 2 * c / 8" in words and "delta = 1/3" in words


@pytest.mark.parametrize(
    ("left", "rule"),
    [
        *(
            (left, "mwu")
            for left in (
                "det",
                "d2 + c",
                "max(J[j,k] for j in rows for k in cols)",
                "sum(J[a,a] * u[a] for a in actions)",
                "B[1,2] * y[2]",
            )
        ),
        ("sum(A[j,k] * z[k] for j in rows for k in cols if A[j,k] > 0)", "mwu"),
        ("max(H[a,b] for a in actions for b in actions if a != b)", "log-barrier"),
        ("abs(d2)^(1/3) + x[1]^(-1/2) + exp(-c) + 2^x_min", "omwu-surrogate"),
        ("(x[1] > 1 implies 1 / (x[1] - 1/4) > 0) * det", "mwu"),
        ("det * lambda + rows_[2]", "euclidean"),
    ],
)
@pytest.mark.parametrize("y", [["1/2", "1/3", "1/6"], ["0", "1/3", "2/3"]])
def test_the_checker_and_the_judge_give_a_formula_the_same_value(left, rule, y):
    table = {"rule": rule, "variables": ["lambda", "rows_[rows]"]}
    case = {"x": ["1/4", "3/4"], "y": y, "eps": "1/3", "lambda": 2, "rows_": [3, 5]}
    value = verify.methods.search.evaluate(statement(UNEVEN, "0 == 0", (), table), case, left)
    middle = Fraction(float(value))
    far = statement(UNEVEN, f"abs({left} - ({middle})) > 1e-12", (), table)
    assert checker.check(witness_certificate(far, judge(far, case)))
    near = replace(far, conclusions=(far.sentence(f"abs({left} - ({middle})) < 1e-12"),))
    with pytest.raises(verify.InputError, match="not shown to be False"):
        witness_certificate(near, replace(judge(far, case), conclusion=near.conclusions[0]))


def test_a_small_step_refutation_has_no_certificate():
    claim = from_table({"game": "one-population", "small_step": True, "claim": "det >= 1"})
    assert (result := ask(claim)).verdict == "refuted" and certificate_of(result) is None


@pytest.mark.parametrize("name", checker.LEMMAS.values())
def test_the_lemmas_that_certificates_name_are_proved(name):
    assert all(LIBRARY.proof(each).complete for each in statements(builtin_claim(name)))


def test_the_largest_step_of_a_claim(tmp_path):
    (file := tmp_path / "c.toml").write_text('game = "one-population"\nassume = "eps <= 1"\nclaim = "det >= 1"')
    step = verify.max_step(CUBIC, claim=file, delta="1/10")
    assert step.lower <= Fraction(5, 2) <= step.upper <= step.lower + Fraction(1, 10**6) and step.exit_status == 0
    assert step.witness["eps"] == step.upper and verify.max_step(CUBIC, claim=file, simplex=True).upper < 2.01
    # 1 + eps delta^2 (2 - eps (1 - 2 delta)) >= 1 + eps delta^2 / 2
    step = verify.max_step(CUBIC, claim="4.7-det", delta="1/6")
    assert step.lower <= Fraction(9, 4) <= step.upper and step.within_tol
    assert verify.max_step("matching-pennies", claim="4.2").unlimited
    assert verify.max_step(Game.load("rock-paper-scissors").scaled(Fraction(1, 100)), claim="4.10-det").upper < 1e-9


def test_the_largest_step_of_an_entropy_claim(tmp_path, monkeypatch):
    # At the worst vertex det J = 1 + eps (2 - 0.8 eps) / 100, and at the rim of the simplex it is below 1 from eps = 2.
    (file := tmp_path / "c.toml").write_text('game = "one-population"\nclaim = "dh >= 0"')
    step = verify.max_step(CUBIC, claim=file, delta="1/10", tol="1/1000")
    assert step.lower <= Fraction(5, 2) <= step.upper and step.within_tol
    # This search never closes its gap. A limit of work ends it at the same place on any machine.
    monkeypatch.setattr(TimeBudget, "of", Allowance)
    assert 1.99 < verify.max_step(CUBIC, claim=file, delta="1/10", lam="1/2", tol="1/100", budget=1).lower < 2.5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"claim": "4.9"}, "depend on eps"),
        ({"claim": "C.6"}, "not about"),
        ({"lam": 1}, "`claim`"),
        ({"claim": "4.2", "kind": "one-population"}, "not about"),
    ],
)
def test_max_step_refuses(options, cause):
    with pytest.raises(verify.InputError, match=cause):
        verify.max_step("figure-2", **options)
