"""Radii against rules written out here, and differentiated numerically in mpmath."""

import random
from fractions import Fraction
from itertools import chain, product

import mpmath
import numpy as np
import pytest

import verify
from verify.dynamics.rules import rule_from

ALPHA = Fraction(1, 4)
MOMENTUM = {"memory": ["v[a] = 0"], "update": ["v[a] = v[a] / 3 + u[a]", "p[a] = p[a] + eps * v[a]"]}
#: Regulariser -> h' and its inverse.
SLOPES = {
    "tsallis": (lambda z: -2 / mpmath.sqrt(z), lambda p: 4 / p**2),
    "log-barrier": (lambda z: -1 / z, lambda p: -1 / p),
}
RULES = ["mwu", "omwu", "mirror-prox", "alternating-mwu", "linear-mwu", "discounted-mwu", "momentum", *SLOPES]


@pytest.fixture(autouse=True)
def precision():
    with mpmath.workdps(60):
        yield


def real(value):
    value = value if isinstance(value, Fraction) else (value.lower + value.upper) / 2
    return mpmath.mpf(value.numerator) / value.denominator


class Play:
    def __init__(self, game, rule, eps, regulariser=None):
        self.game, self.rule, self.eps, self.regulariser = game, rule, eps, regulariser or rule
        ends = np.cumsum(game.shape)
        self.players = [range(end - count, end) for end, count in zip(ends, game.shape, strict=True)]

    def payoffs(self, z):
        u, axes = np.zeros(len(z), dtype=object), self.players * 2 if len(self.players) == 1 else self.players
        for player, table in enumerate(self.game.payoffs):
            table = np.array(table, dtype=object)
            for profile in product(*axes):
                entry = table[tuple(action - own.start for action, own in zip(profile, axes, strict=True))]
                u[profile[player]] += real(entry) * mpmath.fprod(z[a] for k, a in enumerate(profile) if k != player)
        return u

    def moved(self, z, move):
        if self.regulariser in SLOPES:
            return np.concatenate([self._chosen(z[own], move[own]) for own in self.players])
        weights = z * np.array([mpmath.exp(entry) for entry in move])
        return np.concatenate([weights[own] / sum(weights[own]) for own in self.players])

    def _chosen(self, z, move):
        slope, inverse = SLOPES[self.regulariser]
        p = [slope(share) + gain for share, gain in zip(z, move, strict=True)]
        ends = [max(p) - slope(share) for share in (mpmath.mpf(1), mpmath.mpf(1) / (len(p) + 1))]
        level = mpmath.findroot(lambda level: sum(inverse(entry - level) for entry in p) - 1, ends, solver="ridder")
        return np.array([inverse(entry - level) for entry in p])

    def next(self, z, memory):
        u, eps = self.payoffs(z), self.eps
        match self.rule:
            case "omwu":
                return self.moved(z, (2 * u - memory) * eps), u
            case "momentum":
                return self.moved(z, (memory / 3 + u) * eps), memory / 3 + u
            case "mirror-prox":
                u = self.payoffs(self.moved(z, u * eps))
            case "alternating-mwu":
                is_row = np.array([int(action in self.players[0]) for action in range(len(z))])
                z = self.moved(z, u * is_row * eps)
                u = self.payoffs(z) * (1 - is_row)
            case "linear-mwu":
                u = np.array([mpmath.log(1 + eps * entry) / eps for entry in u])
            case "discounted-mwu":
                u = u - np.array([real(ALPHA) * mpmath.log(share) / eps for share in z])
        return self.moved(z, u * eps), memory

    def radius(self, point, rounds=1, memory=None):
        """Of the map on strategies and memory, after checking that it comes back to the point."""
        z = np.array([real(share) for share in chain(*point)])
        if memory is None:
            memory = {"omwu": self.payoffs(z), "momentum": self.payoffs(z) * 1.5}.get(self.rule, z[:0])
        free = [action for own in self.players for action in own[:-1]]

        def image(state):
            z = np.zeros(sum(self.game.shape), dtype=object)
            z[free], memory = state[: len(free)], state[len(free) :]
            for own in self.players:
                z[own[-1]] = 1 - sum(z[own])
            for _ in range(rounds):
                z, memory = self.next(z, memory)
            return np.concatenate([z[free], memory])

        state, h = np.concatenate([z[free], memory]), mpmath.mpf(10) ** -25
        assert max(abs(image(state) - state)) < 1e-15
        columns = [(image(state + unit * h) - image(state - unit * h)) / (2 * h) for unit in np.eye(len(state))]
        if len(state) == 1:
            return abs(columns[0][0])
        return max(map(abs, mpmath.eig(mpmath.matrix([list(column) for column in columns]), right=False)))


def random_game(rng):
    def table(*shape):
        return np.array([Fraction(rng.randint(-20, 20), 21) for _ in range(np.prod(shape))]).reshape(shape).tolist()

    match rng.randrange(4):
        case 0:
            return verify.Game.one_population(
                (np.array(table(3, 3)) / 2 - np.eye(3, dtype=int) * Fraction(1, 2)).tolist()
            )
        case 1:
            return verify.Game.zero_sum(table(2, 3))
        case 2:
            return verify.Game.from_payoffs([table(2, 2), table(2, 2)])
    return verify.Game.from_payoffs([table(2, 2, 2) for _ in range(3)])


def points_of(game, rule, step=None):
    parameters = {"alpha": ALPHA} if rule == "discounted-mwu" else None
    points = verify.stability(game, MOMENTUM if rule == "momentum" else rule, step, parameters=parameters).points
    return [point for point in points if rule not in SLOPES or 0 not in chain(*point.at)]


@pytest.mark.parametrize("rule", RULES)
def test_radii(rule):
    rng, compared = random.Random(rule), 0
    while compared < 5:
        game, step = random_game(rng), Fraction(rng.randint(1, 20), 21)
        for point in points_of(game, rule, step):
            radius = Play(game, rule, real(step)).radius(point.at)
            assert abs(radius - real(point.radius)) < 1e-14
            on_circle = abs(radius - 1) < 1e-14
            assert point.verdict in (
                ["neutral", "undecided"] if on_circle else ["stable" if radius < 1 else "unstable"]
            )
            compared += 1


@pytest.mark.parametrize("rule", ["mwu", "omwu", "mirror-prox", "alternating-mwu", "momentum", *SLOPES])
def test_the_verdict_changes_at_the_end_of_a_range(rule):
    rng, compared = random.Random(rule), 0
    while compared < 2:
        game = random_game(rng)
        for point in points_of(game, rule) if len(game.shape) < 3 else ():
            first = point.ranges[0]
            if first.verdict in ("stable", "neutral") and first.upper is not None:
                before, after = (Play(game, rule, real(first.upper) * (1 + k * 1e-6)).radius(point.at) for k in (-1, 1))
                assert before < 1 - 1e-12 if first.verdict == "stable" else abs(before - 1) < 1e-12
                assert after > 1 + 1e-12
                compared += 1


@pytest.mark.parametrize("rule, step, period", [("mwu", 9, 4), ("mirror-prox", 12, 2), ("discounted-mwu", 9, 2)])
def test_cycles(rule, step, period):
    game = verify.Game.one_population([[-1, "1/5", 0], [0, "-3/2", "1/3"], ["1/4", 0, -1]])
    cycles = verify.cycles(game, rule, step, period, parameters={"alpha": ALPHA} if "dis" in rule else None).cycles
    assert cycles
    for cycle in cycles[:3]:
        start = max(cycle.points, key=lambda point: min(map(float, point[0])))
        radius = Play(game, rule, mpmath.mpf(step)).radius(start, period)
        assert abs(radius / real(cycle.radius) - 1) < 1e-10


@pytest.mark.parametrize(
    "name, regulariser, step, period",
    [
        ("omwu", "entropy", 4, 2),
        ("momentum", "entropy", 12, 3),
        ("omwu", "tsallis", 6, 2),
        ("mirror-prox", "tsallis", 12, 2),
    ],
)
def test_cycles_with_memory_or_stages(name, regulariser, step, period):
    game = verify.Game.one_population([[-1, "1/5", 0], [0, "-3/2", "1/3"], ["1/4", 0, -1]])
    rule = MOMENTUM if name == "momentum" else rule_from(name).texts()
    cycles = verify.cycles(game, rule | {"regulariser": regulariser}, step, period).cycles
    assert cycles
    play = Play(game, name, mpmath.mpf(step), regulariser)
    for cycle in cycles[:2]:
        first = max(range(period), key=lambda now: min(map(float, cycle.points[now][0])))
        # The memory is listed up to a constant. Here it is made whole from the strategies of the rounds before.
        past = [play.payoffs([real(share) for share in cycle.points[(first - k) % period][0]]) for k in range(1, 60)]
        memory = {"omwu": past[0], "momentum": sum(u / mpmath.mpf(3) ** k for k, u in enumerate(past))}.get(name)
        radius = play.radius(cycle.points[first], period, memory)
        assert abs(radius / real(cycle.radius) - 1) < 1e-10
        for listed in cycle.states[first].values():
            assert max(abs(memory - memory[-1] - np.array(list(map(real, listed))))) < 1e-15
