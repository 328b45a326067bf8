import itertools
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

import verify
from verify import Game
from verify.games.equilibria import polytopes, solver
from verify.games.equilibria.polytopes import vertices

THIRDS = ((F(2, 3), F(1, 3)), (F(1, 3), F(2, 3)))


def corners(game):
    return {component.vertices for component in verify.wsne(game).components}


def irrational_game():
    f = np.array([[0, -1], [1, 0]])
    g = np.array([[-1, -1], [-1, 1]])
    third = np.stack([0 * f, f, g, -f - g], axis=2)
    return Game.from_payoffs([0 * third, 0 * third, third])


def test_the_2x3_example_has_two_strict_equilibria_and_a_segment():
    assert corners("renault-2x3") == {(((1, 0),), ((1, 0, 0),)), (((0, 1),), ((0, 1, 0),)), (THIRDS, ((0, 0, 1),))}
    result = verify.wsne("renault-2x3")
    assert result.strict == ((1, 1), (2, 2))
    assert [c.strict for c in result.components if c.single_point] == [True, True]
    assert ["2/3", "1/3"] in result.to_json()["components"][1]["vertices"][0]


def test_the_3x3_example():
    half = (0, F(1, 2), F(1, 2))
    assert corners("renault-3x3") == {
        (((1, 0, 0),), ((1, 0, 0),)),
        (((0, 1, 0), half), ((0, 1, 0),)),
        ((half, (0, 0, 1)), ((0, 0, 1),)),
    }


def test_a_segment_without_a_pure_equilibrium():
    assert corners(Game.bimatrix([[1, 0, 0], [0, 1, 0]], [[0, 3, 2], [3, 0, 2]])) == {(THIRDS, ((0, 0, 1),))}


@pytest.mark.parametrize("name", ["matching-pennies", "rock-paper-scissors"])
def test_the_corollary_applies_without_a_weakly_stable_equilibrium(name):
    result = verify.wsne(name)
    assert result.components == () and result.convergence_ruled_out
    assert "does not converge" in str(result)


@pytest.mark.parametrize("size", [2, 25])
def test_coordination_has_only_its_strict_equilibria(size):
    result = verify.wsne(np.eye(size, dtype=int), "coordination")
    assert [c.support for c in result.components] == [((a,), (a,)) for a in range(1, size + 1)]
    assert not result.convergence_ruled_out


def test_payoffs_closer_than_floats_are_told_apart():
    assert verify.wsne([[1], [1 + F(1, 10**40)]], "coordination").strict == ((2, 1),)


def test_irrational_coordinates():
    (component,) = [c for c in verify.wsne(irrational_game()).components if c.support[2] == (1,)]
    assert component.single_point
    assert component.point[0][1] == component.point[1][1] == 1 / sympy.sqrt(2)


def test_a_solver_that_gives_up_proves_nothing(monkeypatch):
    monkeypatch.setattr(solver, "RESOURCES", 1)
    result = verify.wsne(irrational_game())
    assert result.undecided and result.exit_status == 3 and not result.convergence_ruled_out


def test_vertices_of_a_degenerate_polytope():
    rows = [[F(1), F(-1), F(0)], [F(2), F(-2), F(0)], [F(0), F(1), F(-1)], [F(1), F(0), F(-1)]]
    assert set(vertices(3, rows)) == {(F(1, 3),) * 3, (0, F(1, 2), F(1, 2)), (0, 0, 1)}


def weakly_stable(payoffs, point):
    """The definition, word for word."""
    support = [np.flatnonzero(strategy) for strategy in point]
    for i, u in enumerate(payoffs):
        if np.ptp(u[np.ix_(*support)], axis=i).any():
            return False
        for j in reversed(range(len(point))):
            u = u if j == i else np.tensordot(u, point[j], axes=(j, 0))
        if u.max() > u[support[i][0]]:
            return False
    return True


@pytest.mark.parametrize("shape", [(3, 3), (2, 4), (4, 3), (2, 2, 2), (2, 2, 3)])
def test_components_hold_every_weakly_stable_point_of_a_grid(shape):
    rng = np.random.default_rng(sum(shape))
    grids = [[np.array(p) for p in itertools.product(range(4), repeat=n) if sum(p) == 3] for n in shape]
    for _ in range(25):
        payoffs = rng.integers(0, rng.integers(2, 4), (len(shape), *shape))
        result = verify.wsne(Game.from_payoffs(payoffs))
        assert not result.undecided
        for c in result.components:
            for point in itertools.product(*c.vertices) if c.vertices else [c.point]:
                assert weakly_stable(payoffs, [np.array(strategy, dtype=object) for strategy in point])
        for point in itertools.product(*grids):
            if weakly_stable(payoffs, point):
                used = [set(np.flatnonzero(strategy) + 1) for strategy in point]
                homes = [c for c in result.components if all(map(set.issubset, used, c.support))]
                assert homes
                assert all(
                    c.point == tuple(tuple(F(int(w), 3) for w in s) for s in point) for c in homes if c.single_point
                )


def test_a_set_with_too_many_vertices_is_given_by_its_inequalities(monkeypatch):
    monkeypatch.setattr(polytopes, "MAX_VERTICES", 1)
    (segment,) = verify.wsne(Game.bimatrix([[1, 0, 0], [0, 1, 0]], [[0, 3, 2], [3, 0, 2]])).components
    assert (segment.support, segment.vertices, segment.single_point) == (((1, 2), (3,)), None, False)
    assert set(segment.inequalities) == {"- 2*p1_1 + p1_2 <= 0", "p1_1 - 2*p1_2 <= 0"}
    assert F(1, 3) <= segment.point[0][0] <= F(2, 3)
