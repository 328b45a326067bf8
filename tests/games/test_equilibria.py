"""All equilibria, against an enumeration that shares no code with the product."""

import json
import random
from fractions import Fraction
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

import verify
from verify.games.equilibria import extreme, zero_sum
from verify.games.game import Game

GAMBIT = Path(__file__).parents[3] / "shared" / "games" / "gambit"


def corners(replies):
    """Every feasible basic solution of: x is a strategy, and no reply earns more than v."""
    size, found = len(replies[0]), set()
    rows = [[int(j == k) for j in range(size + 1)] for k in range(size)]
    rows += [[*(fmpq(-a.numerator, a.denominator) for a in row), 1] for row in replies]
    every = fmpq_mat(rows)
    for chosen in combinations(rows, size):
        system = fmpq_mat([[1] * size + [0], *chosen])
        if system.det() and min((every * (x := system.solve(fmpq_mat([[1]] + [[0]] * size)))).entries()) >= 0:
            found.add(tuple(Fraction(int(a.p), int(a.q)) for a in x.entries()[:size]))
    return [np.array(x) for x in found]


def is_equilibrium(game, point):
    A, B, x, y = np.array(game.A), np.array(game.B), np.array(point[0]), np.array(point[-1])
    return x @ A @ y == max(A @ y) and x @ B @ y == max(x @ B)


def by_brute_force(game):
    columns = corners(game.A)
    if game.kind == "one-population":
        return {(tuple(x),) for x in columns if is_equilibrium(game, [x])}
    pairs = product(corners(list(zip(*game.B, strict=True))), columns)
    return {(tuple(x), tuple(y)) for x, y in pairs if is_equilibrium(game, (x, y))}


def mean(points):
    return [np.array(strategies).sum(axis=0) / len(points) for strategies in zip(*points, strict=True)]


def agrees(game):
    found = verify.equilibria(game)
    points = [point for component in found.components for point in component.vertices]
    assert found.complete and sorted(points) == sorted(by_brute_force(game))
    for component in found.components:
        for face in component.faces:
            inside = [component.vertices[position] for position in face]
            assert is_equilibrium(game, mean(inside))
            for other in set(points) - set(inside):  # no face could be larger
                assert not all(is_equilibrium(game, mean([*inside, *[other] * weight])) for weight in (1, 10, 100))


@pytest.mark.parametrize("seed", range(30))
def test_degenerate_games(seed):
    draw = random.Random(seed)
    n, m = draw.randint(2, 4), draw.randint(2, 4)
    A, B, C = ([[draw.randint(0, 2) for _ in range(size)] for _ in range(n)] for size in (m, m, n))
    for game in (Game.bimatrix(A, B), Game.one_population(C), Game.zero_sum(A)):
        agrees(game)


@pytest.mark.parametrize("shape", [(2, 16), (15, 2)])
@pytest.mark.parametrize("spread", [3, 100])
def test_one_player_with_many_actions(shape, spread):
    agrees(Game.bimatrix(*np.random.default_rng(spread).integers(0, spread, (2, *shape))))


@pytest.mark.skipif(not GAMBIT.is_dir(), reason="Gambit's files are not in the project")
def test_gambit_files():
    games = [Game.load(path) for path in sorted(GAMBIT.glob("*.nfg"))]
    games = [game for game in games if len(game.shape) == 2 and sum(game.shape) <= 11]
    assert len(games) > 35
    for game in games:
        agrees(game)
    assert len(verify.equilibria(GAMBIT / "vonstengel1999_6x6_game_with_75_eq.nfg").components) == 75


@pytest.mark.parametrize("seed", range(20))
def test_the_zero_sum_method_finds_every_optimal_corner(seed):
    game = Game.zero_sum(np.random.default_rng(seed).integers(-1, 2, (5, 6)))
    listed = {corner.point for corner in extreme.of_two_players(game.A, game.B)}
    assert set(product(*zero_sum.optimal_strategies(game.A))) == listed


def test_a_large_zero_sum_game():
    game = Game.zero_sum(np.random.default_rng(1).integers(-999, 1000, (40, 50)))
    (component,) = verify.equilibria(game).components
    (point,) = component.vertices
    assert is_equilibrium(game, point)


def test_payoffs_that_floats_cannot_tell_apart():
    A = [[1 + Fraction(j == k, 10**30) for k in range(9)] for j in range(9)] + [[0] * 9]
    (component,) = verify.equilibria(A, "zero-sum").components
    assert component.vertices == (((Fraction(1, 9),) * 9 + (0,), (Fraction(1, 9),) * 9),)


def test_a_component_that_is_not_convex():
    (component,) = verify.equilibria(Game.bimatrix([[0, 0], [0, -1]], [[0, 0], [0, -1]])).components
    assert component.vertices == (((1, 0), (1, 0)), ((1, 0), (0, 1)), ((0, 1), (1, 0)))
    assert component.faces == ((0, 1), (0, 2))


def test_an_irrational_equilibrium_is_enclosed():
    # Each player's second action pays 0. The first pays 1/2 minus the product of the others' first probabilities.
    payoffs = np.zeros((3, 2, 2, 2), dtype=object)
    for player, profile in product(range(3), product(range(2), repeat=3)):
        if profile[player] == 0:
            payoffs[player][profile] = Fraction(1, 2) - (sum(profile) == 0)
    found = verify.equilibria(Game.from_payoffs(payoffs.tolist()))
    mixed = [c["vertices"][0] for c in found.to_json()["components"] if isinstance(c["vertices"][0][0][0], dict)]
    assert len(mixed) == 1
    for first, _ in mixed[0]:
        assert Fraction(first["lower"]) ** 2 < Fraction(1, 2) < Fraction(first["upper"]) ** 2


def test_a_continuum_of_three_players_is_not_called_complete():
    found = verify.equilibria(Game.from_payoffs(np.zeros((3, 2, 2, 2), dtype=int).tolist()))
    assert len(found.components) == 8 and not found.complete and found.exit_status == 3


def test_a_game_past_the_limit_is_refused():
    with pytest.raises(verify.InputError, match="14x200"):
        verify.equilibria(np.eye(15, dtype=int), "coordination")


def test_json_and_the_description_of_a_game():
    halves = [[["1/2", "1/2"], ["1/2", "1/2"]]]
    assert (
        json.loads(json.dumps(verify.equilibria("matching-pennies").to_json()))["components"][0]["vertices"] == halves
    )
    assert "equilibrium 1" in str(verify.game("matching-pennies"))
