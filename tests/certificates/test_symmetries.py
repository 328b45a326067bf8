"""Symmetries spare the checker some vertices, and never hide the least one."""

from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.linalg import circulant

import verify
from verify import Game, checker

CYCLIC = circulant([3, -1, 4, 1, -5, 9, 2, -6])
SHIFT = np.roll(np.eye(16, dtype=int), 1, axis=0)
TIED = {
    "cyclic": Game.zero_sum(CYCLIC),
    "identity": Game.zero_sum(np.eye(8, dtype=int)),
    "repeated actions": Game.zero_sum(np.random.default_rng(0).integers(-9, 9, (4, 3)).repeat(2, 0).repeat(3, 1)),
    "rank one": Game.zero_sum(np.outer(np.arange(9) % 3, np.arange(8) % 4)),
    "one population": Game.one_population(SHIFT - SHIFT.T),
}
ROWS, COLUMNS = [*range(8)], [*range(8, 16)]


@cache
def _certificate(name):
    return verify.bound(TIED[name], eps="1/10").certificate


def _with(certificate, symmetries):
    return certificate | {"evidence": {"symmetries": symmetries}}


def _map(certificate):
    return checker.read_rule(certificate["rule"]).step(checker.read_game(certificate["game"]), Fraction(1, 10))


@pytest.mark.parametrize("name", TIED)
def test_symmetries_leave_few_contenders_and_the_same_statement(name):
    certificate = _certificate(name)
    f, delta = _map(certificate), Fraction(certificate["delta"])
    vertices = checker.representatives(f, certificate["evidence"]["symmetries"])
    assert len(checker.contenders(f, delta, vertices)) <= checker.FEW_VERTICES
    assert len(checker.contenders(f, delta, [*product(*f.players)])) > checker.FEW_VERTICES
    assert checker.check(certificate) == checker.check(certificate | {"evidence": {}})


@pytest.mark.parametrize("name", TIED)
def test_symmetries_prove_no_more_than_the_minimum(name):
    certificate = _certificate(name)
    higher = str(Fraction(certificate["lower"]) + Fraction(1, 10**500))
    with pytest.raises(checker.Invalid, match="outer bound"):
        checker.check(certificate | {"lower": higher, "upper": higher})


def test_a_false_symmetry_does_not_hide_the_least_vertex():
    """Turning the columns alone would leave only the first vertex, which is not the least."""
    certificate = _certificate("identity")
    f, delta = _map(certificate), Fraction(certificate["delta"])
    x = [1 - 7 * delta] + [delta] * 7
    value = str(f.det(x + x))
    assert Fraction(value) > Fraction(certificate["lower"])
    forged = certificate | {"lower": value, "upper": value, "at": [list(map(str, x))] * 2}
    turned = [*certificate["evidence"]["symmetries"], ROWS + COLUMNS[1:] + COLUMNS[:1]]
    assert checker.representatives(f, turned) == [(0, 8)]
    with pytest.raises(checker.Invalid, match="changes a payoff"):
        checker.check(_with(forged, turned))
    with pytest.raises(checker.Invalid, match="outer bound"):
        checker.check(forged)


@pytest.mark.parametrize(
    "symmetries",
    [
        None,
        {},
        ROWS + COLUMNS,
        [ROWS],
        [[*ROWS, *COLUMNS, 16]],
        [COLUMNS + ROWS],
        [[0] * 8 + [8] * 8],
        [[*ROWS, *COLUMNS[:-1], -1]],
        [[False, True, *ROWS[2:], *COLUMNS]],
        [[0.0, *ROWS[1:], *COLUMNS]],
    ],
)
def test_only_permutations_of_each_players_actions_count(symmetries):
    """Every map keeps the payoffs of this game."""
    certificate = verify.bound(Game.zero_sum(np.zeros((8, 8), int)), eps="1/10").certificate
    assert verify.recheck(_with(certificate, [ROWS[::-1] + COLUMNS])).valid
    assert not verify.recheck(_with(certificate, symmetries)).valid


def test_symmetries_belong_to_the_vertex_rule_alone():
    tree = verify.bound(Game.coordination([[1, 0], [0, 1]]), eps="1/10").certificate
    assert not verify.recheck(tree | {"evidence": tree["evidence"] | {"symmetries": []}}).valid
