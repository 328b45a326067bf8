"""mpmath agrees with the definitions on every rule, scale and boundary, and notices a fault in one."""

import random
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import pytest
from direct import strategy

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.claims.vocabulary import builtin
from verify.dynamics.rules import built_in, rule_from
from verify.errors import InputError
from verify.evaluation.evaluator import Evaluator
from verify.evaluation.judging import SATISFIES, Judgement
from verify.methods.second_opinion.comparing import second_opinion
from verify.verdicts.decision import Disagreement

RULES = {
    **{name: name for name in ("mwu", "euclidean", "tsallis", "log-barrier", "omwu", "omwu-surrogate")},
    "cubic": "ftrl:u*log(u) + u^3",
    "exponential": "ftrl:exp(u)",
    "optimistic-euclidean": {"regulariser": "euclidean", "optimism": "1/2"},
    "optimistic-tsallis": {"regulariser": "tsallis", "optimism": 1},
    "tsallis-surrogate": {"regulariser": "tsallis", "optimism": 1, "surrogate": True},
    "discounted": {"update": ["p[a] = 9/10 * p[a] + eps * u[a]"]},
    "schedule": {"update": ["p[a] = p[a] + eps / sqrt(t + 1) * u[a]"]},
    "alternating": {"update": ["p[a] = p[a] + eps * is_row[a] * u[a]", "p[a] = p[a] + eps * (1 - is_row[a]) * u[a]"]},
    "linear": {"update": ["p[a] = p[a] + log(1 + exp(eps * u[a])) - sum(mates[a,b] * z[b]^2 for b in actions)"]},
}
KINDS = ("one-population", "zero-sum", "coordination", "bimatrix")
#: What a witness gives -> the quantities that a claim with such a witness may use.
QUANTITIES = {
    "strategies": ("H[a,b]", "R[a,b]", "Q[a,b]", "d1", "d2", "d2_plain", "d3_plain", "det_plain"),
    "start": ("p[a]", "move[a]", "J[a,b]", "det", "H[a,b]", "d2"),
    "density": ("dh", "h", "E(det)"),
}


def read(kind, rule, quantities):
    def statement_of(texts):
        claims = [f"{text} <= eps + t" for text in texts] or ["0 == 0"]
        return statements(from_table({"game": kind, "rule": rule, "payoff_bound": "none", "claim": claims}))[0]

    known = []
    for text in quantities:
        with suppress(InputError):  # the rule has no such name
            known += [text] * bool(statement_of([text]))
    return statement_of(known)


def random_witness(rng, kind, place, extreme):
    def scale(*powers):
        return Fraction(10) ** rng.choice(powers) if extreme else 1

    def numbers(count, size):
        return [size * Fraction(rng.randint(-4, 4), 4) for _ in range(count)]

    sizes = [rng.randint(2, 3) for _ in range(1 if kind == "one-population" else 2)]
    payoff, reach = scale(-30, -6, 0, 3, 12), scale(-20, 0, 1, 3, 20)
    witness = {"eps": Fraction(1, 8) * scale(-40, -9, 0, 1, 6), "t": rng.randint(0, 3)}
    for name in "AB" if kind == "bimatrix" else "A":
        witness[name] = [numbers(sizes[-1], payoff) for _ in range(sizes[0])]
    if place == "strategies":
        for name, size in zip("xy", sizes, strict=False):
            share = scale(-40, -12, 0)
            mixed = zip(strategy(rng, size), [1, 0, 0], strict=False)
            witness[name] = [share * own + (1 - share) * vertex for own, vertex in mixed]
        return witness
    start = [numbers(size, reach) for size in sizes]
    start = start if len(start) > 1 else start[0]
    box = {"centre": start, "half_width": Fraction(1, 10**20) * scale(0, 10, 19)}
    return witness | ({"start": start} if place == "start" else {"density": [box]})


def opinions(rule, seed, extreme):
    rng = random.Random(seed)
    for place, quantities in QUANTITIES.items():
        kind = rng.choice(KINDS)
        witness = random_witness(rng, kind, place, extreme)
        yield witness, second_opinion(read(kind, RULES[rule], quantities), [Judgement(SATISFIES, witness)])


@pytest.mark.parametrize("rule", RULES)
def test_the_definitions_get_no_false_alarm(rule):
    agreed = set()
    for seed, extreme in enumerate((False, True)):
        for witness, opinion in opinions(rule, f"{rule} {seed}", extreme):
            assert opinion.discrepancy is None, witness
            agreed |= set(opinion.names)
    assert agreed >= {"z", "H", "R", "Q", "J", "det", "move"}
    assert ("d2_plain" in agreed) == (rule not in ("discounted", "schedule", "alternating", "linear"))
    if rule in ("mwu", "omwu", "omwu-surrogate", "tsallis"):
        assert agreed >= {"d1", "d2", "dh", "h"}


@pytest.mark.parametrize("rule", sorted(built_in().keys() - RULES.keys() - {"exponential-weights"}))
def test_no_built_in_rule_gets_a_false_alarm(rule):
    """Along an orbit, with whatever names and parameters the rule has."""
    rng, agreed = random.Random(rule), set()
    for kind in ("one-population", "bimatrix"):
        statement = read(kind, rule, ["total(z[a])", *QUANTITIES["start"], "Q[a,b]"])
        witness = random_witness(rng, kind, "start", False)
        witness |= {name[1:]: "1/3" for name in statement.setting.parameters}
        opinion = second_opinion(statement, [Judgement(SATISFIES, witness)])
        assert opinion.discrepancy is None
        agreed |= set(opinion.names)
    assert agreed >= {"z", "move"} or rule_from(rule).flow or not rule_from(rule).has_no_kink


@pytest.mark.parametrize("rule", ["mwu", "omwu", "euclidean", "omwu-surrogate"])
@pytest.mark.parametrize("kind", ["polymatrix", "polymatrix-zero-sum"])
def test_games_of_many_players_get_no_false_alarm(kind, rule):
    owner = [0, 0, 1, 1, 2, 2, 2]
    sign = -1 if kind == "polymatrix-zero-sum" else 2
    U = [
        [Fraction(a * b % 5, 7) * (i != j) * (sign if a > b else 1) for b, j in enumerate(owner)]
        for a, i in enumerate(owner)
    ]
    game = {"actions": [2, 2, 3], "U": U, "eps": "1/5", "t": 2}
    for place, point in (
        ("strategies", {"z": [["1/3", "2/3"], ["1/5", "4/5"], [0, "1/4", "3/4"]]}),
        ("start", {"start": [["1/3", 0], [0, "1/5"], [0, "1/4", "1/7"]]}),
    ):
        opinion = second_opinion(read(kind, rule, QUANTITIES[place]), [Judgement(SATISFIES, game | point)])
        assert opinion.discrepancy is None and {"H", "d2"} <= set(opinion.names), opinion


def test_a_kink_is_not_differentiated():
    """The second action is just leaving the support, so the two one-sided derivatives differ."""
    witness = {"A": [[1, 0], [0, 1]], "eps": "1/4", "t": 0, "start": [1, 0]}
    opinion = second_opinion(read("one-population", "euclidean", QUANTITIES["start"]), [Judgement(SATISFIES, witness)])
    assert opinion.discrepancy is None and "H" not in opinion.names


def mpmath_check(outcome):
    (check,) = (check for check in outcome.checks if check.method == "mpmath")
    return check


def test_it_is_listed_among_the_checks():
    assert "d2" in mpmath_check(verify.theorem("4.9")).result
    assert "dh" in mpmath_check(verify.theorem("4.7")).result
    assert all(check.method != "mpmath" for check in verify.check({"variables": ["a"], "claim": "a^2 >= 0"}).checks)


def test_it_says_when_nothing_was_recomputed():
    check = mpmath_check(verify.check({"game": "zero-sum", "claim": "c >= 0"}))
    assert (check.result, check.covers) == ("not recomputed", "the claim speaks of no strategy and no density")


@pytest.mark.parametrize(
    ("name", "wrong", "claim"),
    [
        ("H", "W[a] * v[a] * ((a == b) - mates[a,b] * v[a])", "H[a,b] >= 1"),
        ("d2", "(sum(Y0[a,a] for a in actions) * d1 - sum(Y1[a,a] for a in actions)) / 2", "d2 >= 100"),
        ("det", "det(J[a,b] for a in actions for b in actions) + eps^3 / 1000", "det >= 100"),
    ],
)
def test_a_fault_in_a_definition_is_an_internal_error(monkeypatch, name, wrong, claim):
    witness = {"A": [[1, "1/2"], [0, "-1/3"]], "x": ["1/3", "2/3"], "y": ["1/5", "4/5"], "eps": "1/10"}
    table = {"game": "zero-sum", "claim": claim, "witness": witness}
    assert verify.check(table).verdict == "refuted"
    quantity = builtin(statements(from_table(table))[0].setting)[name]
    faulty = replace(quantity, entry=replace(quantity.entry, definition=wrong))
    monkeypatch.setitem(quantity.__dict__, "definition", faulty.definition)
    with pytest.raises(Disagreement, match=f"the definition of {name} gives"):
        verify.check(table)


def test_a_fault_in_the_entropy_of_an_orbit_with_memory_is_noticed(monkeypatch):
    """The evaluator is given the last round's payoffs in the place of this round's."""
    statement = read("one-population", "omwu", ["dh"])
    box = {"centre": [1, 0], "half_width": "1e-12"}
    case = Judgement(SATISFIES, {"A": [[1, 0], [0, 1]], "eps": "1/4", "t": 3, "density": [box]})
    assert "dh" in second_opinion(statement, [case]).names
    array = Evaluator.array

    def late(evaluated, name):
        return array(evaluated.frame(evaluated.box, max(evaluated.t - 1, 0)) if name == "u" else evaluated, name)

    monkeypatch.setattr(Evaluator, "array", late)
    assert second_opinion(statement, [case]).discrepancy.name == "dh"
