"""Samples at which every payoff vanishes.

Their orbits stay where they are, and exp is only ever taken of 0. So their values are rational, which an equation needs
if it is to be confirmed, and their whole future is known.
"""

import numpy as np

from verify.claims.statement import Statement
from verify.games.players import blocks
from verify.methods.search.sampling import Sampler
from verify.methods.search.space import BatchPlan, Genes, Space

#: The share of samples whose game is 0.
TRIVIAL = 0.1


def moves_the_point(statement: Statement) -> bool:
    """Along an orbit, or within a round that reads the strategies again."""
    rule = statement.setting.rule
    return statement.setting.follows_orbit or (rule.is_discrete and bool(rule.unrolled.shifts))


def can_rest(space: Space) -> bool:
    has_point = "x" in space.unknowns or "start" in space.unknowns
    in_pairs = "A" in space.unknowns and not space.statement.setting.players
    return moves_the_point(space.statement) and in_pairs and has_point


def _orthogonal(matrices: np.ndarray, weights: np.ndarray, players: tuple[int, ...]) -> np.ndarray:
    """Integer matrices whose rows have the mean 0 under each player's weights."""
    parts = []
    for own in blocks(players or weights.shape[1:]):
        means = np.einsum("bjk,bk->bj", matrices[:, :, own], weights[:, own])
        parts.append(matrices[:, :, own] * weights[:, own].sum(axis=1)[:, None, None] - means[:, :, None])
    return np.concatenate(parts, axis=2)


def resting(sampler: Sampler, plan: BatchPlan, count: int) -> Genes:
    """Some have the game 0, in which any start rests. The others start with uniform strategies."""
    rng, genes = sampler.rng, sampler.draw(plan, count)
    _, n, m = genes["A"].shape
    x, y = np.ones((count, n)), np.ones((count, m))
    trivial = rng.random((count, 1)) < TRIVIAL
    if "x" in genes:
        x = genes["x"] = rng.integers(1, 6, x.shape).astype(float)
        y = rng.integers(1, 6, y.shape).astype(float) if "y" in genes else x
        genes |= {"y": y} if "y" in genes else {}
    else:
        uniform = 0.0 if sampler.statement.setting.rule.is_on_simplex else 1.0
        genes["start"] = np.where(trivial, rng.integers(-2, 3, genes["start"].shape), uniform)
    for name in ("A", "B") if "B" in genes else ("A",):
        drawn = rng.integers(-4, 5, (count, n, m)) * (1.0 - trivial[:, :, None])
        genes[name] = _orthogonal(_orthogonal(drawn, y, plan.players).swapaxes(1, 2), x, plan.players).swapaxes(1, 2)
        # Another family may meet a hypothesis, and most of them move the point.
        genes[f"{name}:family"] *= rng.random(count) < 0.3
    return genes
