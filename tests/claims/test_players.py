"""Classes with any number of players: what their names mean, the kernel's laws, and verdicts."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import verify
from verify.claims import elaboration
from verify.claims.files import from_table, to_toml
from verify.claims.statement import statements
from verify.evaluation.judging import evaluate, judge
from verify.games.game import Game
from verify.games.players import owners, pairwise
from verify.kernel.monomials import DELTA, DUMMY
from verify.kernel.normal import Normaliser
from verify.kernel.signature import signature_of
from verify.language import tree

CLASSES = ("polymatrix", "polymatrix-zero-sum", "normal-form")
SHAPE = (2, 3, 2)


def claim_of(kind, claim="0 == 0", players=3, **keys):
    return from_table({"game": kind, "claim": claim, **({"players": players} if kind == "normal-form" else {}), **keys})


def read(*arguments, **keys):
    return statements(claim_of(*arguments, **keys))[0]


@pytest.fixture
def check(tmp_path):
    def checked(kind, claim, steps="", game=None, **keys):
        file = tmp_path / "claim.toml"
        file.write_text(to_toml(claim_of(kind, claim, **keys)) + steps)
        return verify.check(file, game=game)

    return checked


def numbers(rng, *shape):
    return np.array([Fraction(rng.randint(-4, 4), 8) for _ in range(math.prod(shape))]).reshape(shape)


def tables_of(U, shape):
    """Each player's payoff at each profile, when the players meet in pairs."""
    starts, tables = np.cumsum([0, *shape[:-1]]), np.zeros((len(shape), *shape), dtype=object)
    for profile in itertools.product(*map(range, shape)):
        played = starts + profile
        tables[:, *profile] = U[np.ix_(played, played)].sum(axis=1)
    return tables


def random_case(rng, kind, shape=SHAPE):
    """A witness, and the payoff tables of its game."""
    weights = [[rng.randint(1, 5) for _ in range(size)] for size in shape]
    z = [[Fraction(weight, sum(own)) for weight in own] for own in weights]
    case = {"actions": shape, "z": z, "z_star": z, "eps": "1/3", "delta": "1/9", "lam": "1/2", "t": 0}
    if kind == "normal-form":
        tables = numbers(rng, len(shape), *shape)
        return case | {"payoffs": tables.tolist()}, tables
    U = numbers(rng, sum(shape), sum(shape)) * (owners(shape)[:, None] != owners(shape))
    U = U - U.T if kind == "polymatrix-zero-sum" else U
    return case | {"U": U.tolist()}, tables_of(U, shape)


def payoffs_at(tables, z):
    found = []
    for player, table in enumerate(tables):
        for other in reversed(range(len(z))):
            if other != player:
                table = np.tensordot(table, np.array(z[other]), (other, 0))
        found.append(table)
    return np.concatenate(found)


@pytest.mark.parametrize("shape", [(3, 2), SHAPE, (2, 2, 2, 2)])
@pytest.mark.parametrize("kind", CLASSES)
def test_the_names_agree_with_the_game(kind, shape):
    case, tables = random_case(random.Random(kind), kind, shape)
    statement, u = read(kind, players=len(shape)), payoffs_at(tables, case["z"])
    assert evaluate(statement, case, "u[a]") == tuple(u)
    parts = np.split(u, np.cumsum(shape)[:-1])
    gap = sum(max(own) - own @ z for own, z in zip(parts, case["z"], strict=True))
    assert evaluate(statement, case, "nash_gap") == gap

    def update(p):
        z = [np.exp(own) / np.exp(own).sum() for own in np.split(p, np.cumsum(shape)[:-1])]
        return p + payoffs_at(tables.astype(float), z) / 3

    p = np.log(np.concatenate(case["z"]).astype(float))
    J = np.array([(update(p + step) - update(p - step)) / 2e-6 for step in 1e-6 * np.eye(len(p))]).T
    assert np.array(evaluate(statement, case, "J[a,b]"), float) == pytest.approx(J, abs=1e-8)


@pytest.mark.parametrize("rule", ["mwu", "log-barrier"])
@pytest.mark.parametrize("kind", CLASSES)
def test_what_the_kernel_assumes_of_each_name_holds(kind, rule):
    statement, (case, _) = read(kind, rule=rule), random_case(random.Random(1), kind)
    laws = []
    for home in (statement.vocabulary, read(kind, rule="ftrl").vocabulary):
        for quantity in list(home._shared._quantities.values()):
            laws += [] if quantity.name in ("mass", "radius") else quantity.laws
    assert len(set(laws)) > 20
    assert [law for law in set(laws) if evaluate(statement, case, law) is not True] == []


def _random_sum(rng, actions, players, depth=0):
    """A product of sums in the open indices, full of occasions for the laws of owns."""
    factors = []
    for _ in range(rng.randint(2, 3)):
        a, b, i, j = (rng.choice(names) for names in (actions, actions, players, players))
        leaves = [f"owns[{i},{a}]", f"mates[{a},{b}]", f"z[{a}]", f"f[{a}]", f"g[{i}]", f"({a} == {b})"]
        factors.append(rng.choice([*leaves, *leaves[:3], f"({i} == {j})", f"owns[{rng.randint(1, 2)},{a}]"]))
    for _ in range(rng.randint(1, 2) if depth < 2 else 0):
        if rng.random() < 0.6:
            new = f"b{depth}"
            factors.append(f"sum({_random_sum(rng, [new, new, *actions], players, depth + 1)} for {new} in actions)")
        else:
            new = f"k{depth}"
            factors.append(f"sum({_random_sum(rng, actions, [new, new, *players], depth + 1)} for {new} in players)")
    return " * ".join(factors)


def _value(normal, poly, arrays, place):
    sizes, total = {"rows": sum(SHAPE), "players": len(SHAPE)}, 0

    def factor(head, slots, at):
        positions = tuple(int(slot.name) - 1 if slot.fixed else at[slot.name] for slot in slots)
        return positions[0] == positions[1] if head == DELTA else arrays[normal.meaning(head, slots).name][positions]

    for monomial, term in poly.items():
        for component in monomial:
            dummies = list({slot for _, slots in component for slot in slots if slot.name.startswith(DUMMY)})
            inner = 0
            for positions in itertools.product(*(range(sizes[dummy.domain]) for dummy in dummies)):
                at = place | {dummy.name: position for dummy, position in zip(dummies, positions, strict=True)}
                inner += math.prod(factor(head, slots, at) for head, slots in component)
            term *= inner
        total += term
    return total


def test_the_normal_form_keeps_the_value():
    rng, statement = random.Random(5), read("polymatrix", variables=["f[actions]", "g[players]"])
    case = random_case(rng, "polymatrix")[0] | {"f": numbers(rng, 7) + 1, "g": numbers(rng, 3) + 1}
    arrays = {".f": case["f"], ".g": case["g"], "x": np.concatenate(case["z"]), "n": np.array(7), "m": np.array(3)}
    arrays["owns"] = (owners(SHAPE) == np.arange(3)[:, None]).astype(int).astype(object)
    not_zero = 0
    for _ in range(150):
        text = f"0 * f[a] * g[i] + {_random_sum(rng, ['a'], ['i'])}"
        expr, normal = statement.reader().read(text, False), Normaliser(signature_of(statement.setting))
        poly = normal(elaboration.elaborate(statement.vocabulary, expr))
        for a, row in list(enumerate(evaluate(statement, case, expr)))[::3]:
            assert [_value(normal, poly, arrays, {"a": a, "i": i}) for i in range(3)] == list(row), text
            not_zero += any(row)
    assert not_zero > 100


@pytest.mark.parametrize(
    ("kind", "claim"),
    [
        ("normal-form", "d1 == 0"),
        ("normal-form", "owns[3,a] >= 0"),
        ("polymatrix", "d1 == 0 and sum(z[a] for a in actions) == m"),
        ("polymatrix", "sum(H[a,b] for b in actions) == 0 and mates[a,b] * U[a,b] == 0"),
        ("polymatrix-zero-sum", "sum(z[a] * u[a] for a in actions) == 0"),
    ],
)
def test_a_claim_is_proved_with_no_steps(check, kind, claim):
    outcome = check(kind, claim)
    assert outcome.verdict == "proved"
    assert ("3-player" if kind == "normal-form" else "any number of players") in outcome.scope


def test_a_lemma_is_checked_again_in_the_class_that_cites_it(check):
    cite = '[[step]]\nlemma = "zero-sum-volume"\n'
    assert check("polymatrix-zero-sum", "det >= 1", cite).verdict == "proved"
    assert check("polymatrix", "det >= 1", cite).verdict == "refuted"


@pytest.mark.parametrize(
    ("kind", "claim", "players"),
    [
        ("polymatrix", "det >= 1", 2),
        ("normal-form", "d2 >= 0", 3),
        ("polymatrix-zero-sum", "sum(z[a] for a in actions) == 2", 3),
        ("polymatrix-zero-sum", "u[a] <= 4", 6),
    ],
)
def test_a_false_claim_is_refuted_with_the_fewest_players(check, kind, claim, players):
    outcome = check(kind, claim)
    assert outcome.verdict == "refuted" and len(outcome.witness["actions"]) == players
    assert outcome.evidence.second_opinion.cases == 1
    assert judge(read(kind, claim), outcome.to_json()["witness"]).status == "violates"


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize("assume", [[], ["1 / sum(u[a] for a in actions) > 0"]])
def test_a_standing_hypothesis_names_the_sets_of_its_class(kind, assume):
    statement = read(kind, "mass <= 1", assume=assume)
    assert any("!= 0" in sentence.text for sentence in statement.hypotheses)
    for sentence in statement.hypotheses:
        assert tree.alike(statement.sentence(sentence.text).formula, sentence.formula)


def test_a_rule_has_values_over_the_sets_of_the_class():
    rule = {"update": ["p[a] = p[a] + eps * u[a] / sum(u[b] for b in actions)"]}
    text = read("polymatrix", "move[a] >= 0", rule=rule).conclusions[-1].text
    assert "has_value" in text and "in actions" in text and "rows" not in text


def test_a_density_that_stays_outside_s1_is_found(check):
    assert check("polymatrix", "infinitely_often(mass >= 1/2)").verdict == "refuted"


def test_listed_sizes_do_not_certify_every_number_of_players(check):
    assert check("polymatrix", "m <= 4", sizes=[2, 2]).verdict == "refuted"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"U": np.ones((7, 7), int).tolist()}, "not polymatrix-zero-sum"),
        ({"U": [[0, 1], [-1, 0]]}, "each of the 7 actions"),
        ({"z": [[1, 1], [0, 0, 0], [1, 0]]}, "sum to 2"),
        ({"actions": [7]}, "two or more players"),
        ({"actions": [1, 4, 2]}, "number of actions"),
    ],
)
def test_a_malformed_witness_is_refused(change, message):
    case, _ = random_case(random.Random(0), "polymatrix-zero-sum")
    with pytest.raises(verify.InputError, match=message):
        judge(read("polymatrix-zero-sum", "det >= 1"), case | change)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"game": "normal-form"}, "needs the key `players`"),
        ({"game": "normal-form", "players": 9}, "from 2 to 5"),
        ({"game": "polymatrix", "players": 3}, "stated number of players"),
        ({"game": "polymatrix", "claim": "x[j] >= 0"}, r"the strategies are z\[a\]"),
        ({"game": "polymatrix", "claim": "owns[3,a] >= 0"}, "no player 3"),
        (
            {"game": "polymatrix", "claim": "owns[i,a] >= z[i]"},
            "i ranges over players, but here",
        ),
    ],
)
def test_a_malformed_claim_is_refused(table, message):
    with pytest.raises(verify.InputError, match=message):
        statements(from_table({"claim": "d1 == 0"} | table))


@pytest.mark.parametrize("kind", CLASSES)
def test_a_game_is_polymatrix_when_pairs_give_its_payoffs(kind):
    _, tables = random_case(random.Random(3), kind)
    game = Game.from_payoffs(tables.tolist())
    for zero_sum, fits in ((False, kind != "normal-form"), (True, kind == "polymatrix-zero-sum")):
        U = pairwise(game, zero_sum)
        assert (U is not None) == fits
        assert not fits or (tables_of(U, SHAPE) == tables).all()


def test_a_given_game_of_three_players(check, tmp_path):
    _, tables = random_case(random.Random(3), "normal-form", (2, 2, 2))
    game = Game.from_payoffs(tables.tolist())
    best = tables.max()
    assert check("normal-form", f"u[a] <= {best}", game=game).verdict == "certified"
    refuted = check("normal-form", f"u[a] < {best}", game=game)
    assert refuted.verdict == "refuted" and refuted.witness["payoffs"] == game.payoffs
    page = verify.report(tmp_path / "claim.toml", game=game, out=tmp_path / "report").entry
    assert "The given game" in page.read_text()
    assert check("polymatrix", "d1 == 0", game=game).verdict == "not-applicable"
    assert check("normal-form", "d1 == 0", game=game, players=4).verdict == "not-applicable"


@pytest.mark.parametrize("name", ["actions", "regulariser", "U", "z", "period", "points"])
def test_a_variable_may_have_the_name_of_a_key_of_witnesses(name):
    claim = {"game": "polymatrix", "rule": "ftrl", "variables": [name], "claim": f"{name} <= n"}
    outcome = verify.check(claim)
    assert outcome.verdict == "refuted"
    assert verify.check(claim | {"witness": dict(outcome.witness)}).witness == outcome.witness
