"""The built-in rules written again in numpy, with none of the toolkit's code, and differentiated by complex steps.

A rule takes the game, p, the memory, eps and the round, and gives the next p and memory. Branches read real parts.
"""

import numpy as np

NUDGE = 1e-40


class Game:
    def __init__(self, shape, seed):
        rng = np.random.default_rng(seed)
        self.shape, self.cuts = shape, np.cumsum(shape)[:-1]
        self.payoffs = rng.uniform(-1, 1, (len(shape), *(shape if len(shape) > 1 else 2 * shape))).round(2)
        self.start = rng.uniform(-0.2, 0.2, sum(shape))
        self.is_row = np.arange(sum(shape)) < shape[0]

    def each(self, function, *vectors):
        return np.concatenate([function(*own) for own in zip(*(np.split(v, self.cuts) for v in vectors), strict=True)])

    def u(self, z):
        strategies, parts = np.split(z, self.cuts), []
        if len(strategies) == 1:
            return self.payoffs[0] @ z
        for player, table in enumerate(self.payoffs):
            table = np.moveaxis(table, player, 0)
            for other in reversed(strategies[:player] + strategies[player + 1 :]):
                table = table @ other
            parts.append(table)
        return np.concatenate(parts)

    def less_mean(self, z, values):
        return self.each(lambda x, own: own - x @ own, z, values)


def softmax(p):
    weights = np.exp(p - p.real.max())
    return weights / weights.sum()


def projection(p):
    order = p[np.argsort(-p.real)]
    levels = (np.cumsum(order) - 1) / np.arange(1, len(p) + 1)
    level = levels[(order.real > levels.real).sum() - 1]
    return np.where(p.real > level.real, p - level, 0)


def by_newton(scale, power):
    """x = (scale / (level - p))^power. The sum is convex in the level, so Newton's method rises to its root."""

    def choice(p):
        level = p[p.real.argmax()] + scale
        for _ in range(9):
            x = (scale / (level - p)) ** power
            level = level + (x.sum() - 1) / (power * x / (level - p)).sum()
        return (scale / (level - p)) ** power

    return choice


def positive_share(p):
    positive = np.where(p.real > 0, p, 0)
    return positive / positive.sum() if positive.any() else np.full(len(p), 1 / len(p))


def free(p):
    return p


def plain(choice, kept=1.0):
    return lambda game, p, memory, eps, t: (kept * p + eps * game.u(game.each(choice, p)), None)


def optimistic(choice):
    def step(game, p, old, eps, t):
        now = game.u(game.each(choice, p))
        return p + eps * (2 * now - (now if old is None else old)), now

    return step


def alternating(choice):
    def step(game, p, memory, eps, t):
        p = p + eps * game.is_row * game.u(game.each(choice, p))
        return p + eps * ~game.is_row * game.u(game.each(choice, p)), None

    return step


def extra(choice):
    def step(game, p, memory, eps, t):
        trial = p + eps * game.u(game.each(choice, p))
        return p + eps * game.u(game.each(choice, trial)), None

    return step


def surrogate(game, p, memory, eps, t):
    """The payoffs have degree 2 at most, so a central difference of any width is their derivative."""
    z = game.each(softmax, p)
    velocity = z * game.less_mean(z, game.u(z))
    return p + eps * game.u(z) + eps**2 * (game.u(z + velocity) - game.u(z - velocity)) / 2, None


def linear(game, p, memory, eps, t):
    return p + np.log(1 + eps * game.u(game.each(softmax, p))), None


def regret_matching(game, p, memory, eps, t):
    z = game.each(positive_share, p)
    return p + eps * game.less_mean(z, game.u(z)), None


def flow(exploration):
    """The classical Runge-Kutta method, in one step of eps."""

    def step(game, p, memory, eps, t):
        slopes = [0 * p]
        for share in (0, 1 / 2, 1 / 2, 1):
            there = p + share * eps * slopes[-1]
            slopes.append(game.u(game.each(softmax, there)) - exploration * there)
        return p + eps * (slopes[1] + 2 * slopes[2] + 2 * slopes[3] + slopes[4]) / 6, None

    return step


#: Name -> its step, and its parameters.
RULES = {
    "mwu": (plain(softmax), {}),
    "omwu": (optimistic(softmax), {}),
    "omwu-surrogate": (surrogate, {}),
    "euclidean": (plain(projection), {}),
    "tsallis": (plain(by_newton(2, 2)), {}),
    "log-barrier": (plain(by_newton(1, 1)), {}),
    "alternating-mwu": (alternating(softmax), {}),
    "mirror-prox": (extra(softmax), {}),
    "linear-mwu": (linear, {}),
    "discounted-mwu": (plain(softmax, 0.99), {"alpha": "1/100"}),
    "regret-matching": (regret_matching, {}),
    "gda": (plain(free), {}),
    "ogda": (optimistic(free), {}),
    "alternating-gda": (alternating(free), {}),
    "extragradient": (extra(free), {}),
    "replicator": (flow(0), {}),
    "q-learning": (flow(0.25), {"T": "1/4"}),
}


def orbit(step, game, eps, steps):
    """The last p, and its derivative in the start."""
    columns = []
    for unit in np.eye(len(game.start)):
        p, memory = game.start + 1j * NUDGE * unit, None
        for t in range(steps):
            p, memory = step(game, p, memory, eps, t)
        columns.append(p.imag / NUDGE)
    return p.real, np.array(columns).T
