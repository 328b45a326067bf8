"""The ways in which a small sample continues to any number of actions."""

import numpy as np

from verify.claims.game_class import ACTIONS, COLS, ROWS
from verify.methods.search.space import BatchPlan, Genes, Space

#: Repeat the actions in turn; repeat each in place; add actions with zeros; or add actions that each stand to the
#: others as the last one does. In a vector these may also share the last entry, or go on from it as 1/k, 2^k or 2^-k.
PATTERNS = CYCLE, STRETCH, PAD, ALIKE, SHARED, HARMONIC, RISING, FALLING = range(8)
#: A geometric pattern stops here, within the range of floats.
MOST_DOUBLINGS = 900


def _sources(size: int, target: int, pattern: int) -> np.ndarray:
    """For each new action, the old one that it copies."""
    position = np.arange(target)
    if pattern == CYCLE:
        return position % size
    return position * size // target if pattern == STRETCH else np.minimum(position, size - 1)


def _factors(sources: np.ndarray, pattern: int) -> np.ndarray:
    if pattern == SHARED:
        return 1 / np.bincount(sources)[sources]
    earlier_copies = np.arange(len(sources)) - np.searchsorted(sources, sources)
    if pattern == HARMONIC:
        return 1 / (1 + earlier_copies)
    return (2.0 if pattern == RISING else 0.5) ** np.minimum(earlier_copies, MOST_DOUBLINGS)


def _distinct_copies(small: np.ndarray, large: np.ndarray) -> np.ndarray:
    """Two different copies of the last action meet as the last two actions do, so an identity stays an identity."""
    last = small.shape[-1] - 1
    row, column = np.indices(large.shape[-2:])
    large = np.where((last <= row) & (row < column), small[..., last - 1, last, None, None], large)
    return np.where((last <= column) & (column < row), small[..., last, last - 1, None, None], large)


def _grown(gene: np.ndarray, domains: tuple[str, ...], plan: BatchPlan, target: BatchPlan, pattern: int) -> np.ndarray:
    sources = {ROWS: _sources(plan.n, target.n, pattern), COLS: _sources(plan.m, target.m, pattern)}
    sources[ACTIONS] = np.concatenate([sources[ROWS], plan.n + sources[COLS]])
    added = {ROWS: np.arange(target.n) >= plan.n, COLS: np.arange(target.m) >= plan.m}
    added[ACTIONS] = np.concatenate([added[ROWS], added[COLS]])
    axes = [(axis, domain) for axis, domain in enumerate(domains, 1) if domain in sources]
    large = gene
    for axis, domain in axes:
        large = large.take(sources[domain], axis)
        if pattern == PAD:
            np.moveaxis(large, axis, -1)[..., added[domain]] = 0
        if pattern > ALIKE and len(axes) == 1:
            large = large * _factors(sources[domain], pattern)
    square = len(axes) == 2 and gene.shape[-2] == gene.shape[-1] and large.shape[-2] == large.shape[-1]
    return _distinct_copies(gene, large) if square and pattern >= ALIKE else large


def continued(space: Space, plan: BatchPlan, genes: Genes, patterns: np.ndarray, target: BatchPlan) -> Genes:
    """The samples at the sizes of `target`, each by its own pattern."""
    result = {}
    for key, domains in space.layout(plan).items():
        result[key] = np.empty((len(patterns), *space.shape(domains, target)))
        for pattern in np.unique(patterns).tolist():
            # A strategy that is padded would lie on the boundary, which most hypotheses exclude.
            own = CYCLE if pattern == PAD and key in ("x", "y") else pattern
            result[key][patterns == pattern] = _grown(genes[key][patterns == pattern], domains, plan, target, own)
    return result
