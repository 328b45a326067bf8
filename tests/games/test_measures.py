from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

from verify import Game
from verify.games.measures import distance, float_distance, strength


def by_linear_program(A):
    n, m = A.shape
    cells = [[j == i for i in range(n)] + [k == l for l in range(m)] for j in range(n) for k in range(m)]
    cells, ones = np.array(cells, float), np.ones((n * m, 1))
    bounds = np.block([[cells, -ones], [-cells, -ones]])
    return 2 * linprog([0] * (n + m) + [1], bounds, [*A.ravel(), *-A.ravel()], bounds=(None, None)).fun


@pytest.mark.parametrize("seed", range(40))
def test_distance_is_certified_on_both_sides(seed):
    rng = np.random.default_rng(seed)
    whole = rng.integers(-3, 4, rng.integers(1, 7, 2))
    scale = Fraction(10**30, 7) if seed % 2 else Fraction(1, 3)
    A = Game.zero_sum(whole).scaled(scale).A
    found = distance(A)
    assert all(abs(a - found.row[j] - found.col[k]) <= found.c / 2 for j, r in enumerate(A) for k, a in enumerate(r))
    following = found.cycle[1:] + found.cycle[:1]
    around = sum(A[j][k] - A[i][k] for (j, k), (i, _) in zip(found.cycle, following, strict=True))
    assert around == len(found.cycle) * found.c
    assert float(found.c / scale) == pytest.approx(by_linear_program(whole), abs=1e-9)
    assert float_distance(whole[None] * 1.0)[0] == pytest.approx(float(found.c / scale))


def test_known_values():
    assert distance(Game.load("rock-paper-scissors").A).c == 2
    assert strength(Game.load("figure-2").A) == Fraction(1, 10)
    assert strength(Game.one_population([[-1, 0], [0, -1]]).A) == 0
