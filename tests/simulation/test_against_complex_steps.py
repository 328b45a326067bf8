"""Every built-in rule, and random ones, against the automatic differentiation of a second implementation."""

import random
from fractions import Fraction as F
from functools import partial

import numpy as np
import pytest
import sympy
from pytest import approx

import verify
from tests.simulation import reference
from tests.simulation.reference import RULES, orbit
from verify import Game, InputError
from verify.dynamics.jacobian import action_names
from verify.dynamics.rules import built_in, rule_from

ROUNDS = 200
#: Under these the determinant of a game of several players is 1, and no relative error can be asked of its log.
KEEP_VOLUME = ("alternating-mwu", "alternating-gda", "replicator")


def given(game):
    return Game.one_population(game.payoffs[0]) if len(game.shape) == 1 else Game.from_payoffs(game.payoffs)


def check_orbit(rule, step, game, eps, parameters=None, floor=0.0):
    run = verify.simulate(given(game), rule, eps, ROUNDS, game.start, parameters=parameters, every=ROUNDS)
    end, J = orbit(step, game, float(eps), ROUNDS)
    assert run.state == approx(end, rel=1e-9, abs=1e-10)
    assert run.log_det == approx(np.linalg.slogdet(J)[1], rel=1e-9, abs=floor)


def value_at_start(matrix, game, choice, eps):
    names = {"eps": eps, "t": 0}
    names |= zip(sum(action_names(game.shape, "pq"), []), game.start, strict=True)
    names |= zip(sum(action_names(game.shape), []), game.each(choice, game.start), strict=True)
    there = matrix.xreplace({symbol: sympy.Float(names[symbol.name]) for symbol in matrix.free_symbols})
    return np.array(there, dtype=float)


def check_jacobian(rule, step, game, choice=reference.softmax, parameters=None):
    """A series through eps^2 errs by about eps^3, far below its last term."""
    eps = 1e-4
    expansion = verify.expand(given(game), rule=rule, parameters=parameters, order=2)
    J = orbit(step, game, eps, 1)[1]
    assert value_at_start(expansion.to_sympy("jacobian"), game, choice, eps) == approx(J, rel=0, abs=2e-11)
    det = value_at_start(sympy.Matrix([expansion.to_sympy()]), game, choice, eps)
    assert det.item() == approx(np.linalg.det(J), rel=0, abs=2e-11)


def test_no_built_in_rule_is_left_out():
    assert set(RULES) == {name for name in built_in() if rule_from(name).is_deterministic}


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("shape", [(3,), (2, 3)])
def test_the_orbit_of_a_built_in_rule(name, shape):
    step, parameters = RULES[name]
    floor = 1e-12 if name in KEEP_VOLUME and len(shape) > 1 else 0.0
    eps = F(1, 50) if rule_from(name).is_discrete else F(1, 200)
    game = reference.Game(shape, 3)
    if name == "regret-matching":  # near 0 it contracts so fast that the reference's determinant has no digits left
        game.start += np.resize([3, 2, -0.2], len(game.start))
    check_orbit(name, step, game, eps, parameters, floor)


@pytest.mark.parametrize("name", ["mirror-prox", "alternating-mwu", "extragradient", "q-learning"])
def test_an_orbit_of_three_players(name):
    check_orbit(name, RULES[name][0], reference.Game((2, 2, 2), 3), F(1, 200), RULES[name][1], 1e-12)


IN_ROUNDS = [name for name in RULES if rule_from(name).is_discrete]
CHOICES = {
    "euclidean": reference.projection,
    "tsallis": reference.by_newton(2, 2),
    "log-barrier": reference.by_newton(1, 1),
}


@pytest.mark.parametrize("name", IN_ROUNDS)
def test_the_jacobian_of_a_built_in_rule(name):
    """The expansion of omwu is that of its later rounds, which agree with the surrogate through eps^2."""
    step, parameters = RULES["omwu-surrogate" if name == "omwu" else name]
    game = reference.Game((2,) if name == "regret-matching" else (2, 2), 4)
    game.start = np.abs(game.start) + 0.5
    check_jacobian(name, step, game, CHOICES.get(name, reference.softmax), parameters)


@pytest.mark.parametrize("name", ["omwu-surrogate", "alternating-mwu"])
def test_the_jacobian_for_three_players(name):
    check_jacobian(name, RULES[name][0], reference.Game((2, 2, 2), 4))


@pytest.mark.parametrize("name, exploration", [("replicator", 0), ("q-learning", 0.25)])
@pytest.mark.parametrize("shape", [(3,), (2, 2, 2)])
def test_the_jacobian_of_a_flow(name, exploration, shape):
    game = reference.Game(shape, 5)
    flow = verify.expand(given(game), rule=name, parameters=RULES[name][1])
    J = orbit(reference.plain(reference.softmax, -exploration), game, 1, 1)[1]
    at_start = partial(value_at_start, game=game, choice=reference.softmax, eps=0)
    assert at_start(flow.to_sympy("jacobian")) == approx(J, abs=1e-13)
    assert at_start(sympy.Matrix([flow.divergence])).item() == approx(np.trace(J), abs=1e-13)
    assert "rate(p[a])" in str(flow) and flow.to_json()["flow"] and "\\operatorname{div}" in flow.latex()


def test_an_expansion_past_its_limit_is_refused():
    for size, rule in (("2x2x2x2", "mwu"), ("7x7", "replicator"), ("3x3", "regret-matching")):
        with pytest.raises(InputError, match="limited to"):
            verify.expand(size=size, rule=rule)
    with pytest.raises(InputError, match="reads the step"):
        verify.expand(size=2, rule={"update": ["p[a] = p[a] + max(eps * u[a], 0)"]})


def random_formula(draw, depth):
    """Its text, and its value as a function of the rule's arrays."""
    if not depth:
        name = draw.choice(["u", "u", "z", "g", "is_row"])
        return f"{name}[a]", lambda arrays: arrays[name]
    (left, f), (right, g) = (random_formula(draw, depth - 1) for _ in range(2))
    forms = {
        f"({left} - {right})": lambda v: f(v) - g(v),
        f"{left} * {right}": lambda v: f(v) * g(v),
        f"{left} / (2 + ({right})^2)": lambda v: f(v) / (2 + g(v) ** 2),
        f"log(1 + exp({left}))": lambda v: np.log(1 + np.exp(f(v))),
        f"sqrt(1 + ({left})^2)": lambda v: np.sqrt(1 + f(v) ** 2),
        f"{left} * sum(z[b] * u[b] for b in actions if b != a)": lambda v: f(v) * (v["z"] @ v["u"] - v["z"] * v["u"]),
        f"{left} * (1 + (-1)^t / 2)": lambda v: f(v) * (1 + (-1) ** v["t"] / 2),
    }
    return draw.choice(list(forms.items()))


def random_rule(seed):
    """Two moves of p, with a memory that changes between them."""
    draw = random.Random(seed)
    (first, f), (second, g), (third, h) = (random_formula(draw, depth) for depth in (2, 1, 1))
    lines = [f"p[a] = p[a] + eps * {first}", f"g[a] = g[a] / 2 + {second} / 8"]
    lines.append(f"p[a] = (1 - eps / 10) * p[a] + eps * (u[a] + {third})")

    def step(game, p, memory, eps, t):
        def arrays():
            z = game.each(reference.softmax, p)
            return {"z": z, "u": game.u(z), "g": memory, "is_row": game.is_row * 1.0, "t": t}

        memory = arrays()["u"] if memory is None else memory
        p = p + eps * f(arrays())
        memory = memory / 2 + g(arrays()) / 8
        return (1 - eps / 10) * p + eps * (arrays()["u"] + h(arrays())), memory

    return {"memory": ["g[a] = u[a]"], "update": lines}, step


@pytest.mark.parametrize("seed", range(8))
def test_a_random_rule(seed):
    rule, step = random_rule(seed)
    check_orbit(rule, step, reference.Game([(3,), (2, 2)][seed % 2], seed), F(1, 50))
    check_jacobian(rule, step, reference.Game((2,), seed))
