"""One batch of seeded runs, from the start to a verdict on each run."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from verify.games.equilibria.supports import Support
from verify.simulation.play.chain import Chain
from verify.simulation.play.loop import FALL, advance
from verify.simulation.work import generator, stop_if_cancelled

#: The runs of a batch, and how many of them the loop holds in the cache at a time.
BATCH, LANES = 4096, 128
#: The loop returns after about this many updates of a weight, so that an interrupt is heard.
UPDATES_PER_CALL = 2**25
#: Closed blocks are looked for around this many of a batch's most frequent profiles, besides the strict equilibria.
BLOCKS = 32


class ChainJob(NamedTuple):
    chain: Chain
    runs: int
    marks: NDArray
    seed: int
    traced: int
    tolerance: float


class Tally(NamedTuple):
    """`held` counts the runs that stay in each closed block. Regrets are times eta, and `sums` is the loop's."""

    held: Counter[Support]
    sums: NDArray
    regrets: NDArray
    paths: NDArray


def run_batch(job: ChainJob, index: int) -> Tally:
    chain, marks, tables = job.chain, job.marks, job.chain.tables
    runs, actions, players = min(BATCH, job.runs - index * BATCH), len(tables.start), len(chain.shape)
    pairs = np.exp(np.maximum(chain.log_factors, -FALL)) + 1j * tables.moves
    period = max(1, int(FALL / max(-chain.log_factors.min(), FALL / 4096)))
    streams = generator(job.seed, 0, index).integers(2**64, size=(runs, 4), dtype=np.uint64)
    sums, paths = np.zeros((len(marks), 1 + players)), np.empty((len(marks), actions, 0 if index else job.traced))
    gained, earned = np.empty((actions, runs)), np.empty((players, runs))
    for begin in range(0, runs, LANES):
        lanes = slice(begin, min(begin + LANES, runs))
        stream = np.ascontiguousarray(streams[lanes].T)
        state = np.zeros((actions, stream.shape[1])), np.zeros((players, stream.shape[1]))
        traced = paths if not begin else np.empty((len(marks), actions, 0))
        now = done = 0
        while done < len(marks):
            stop_if_cancelled()
            until = min(now + UPDATES_PER_CALL // (actions * LANES) + 1, int(marks[-1]))
            upto = int(np.searchsorted(marks, until, side="right"))
            advance(
                *(tables.first, tables.strides, tables.rows, tables.moves, tables.units, pairs, period),
                *(chain.strict_actions, marks[done:upto], now, until, stream, *state, tables.start),
                *(sums[done:upto], traced[done:upto]),
            )
            now, done = until, upto
        gained[:, lanes], earned[:, lanes] = state
    greatest = np.array([own.max(axis=0) for own in chain.split(gained)])
    regrets = tables.units[tables.first[:-1], None] * (greatest - earned)
    behind = gained - np.repeat(greatest, chain.shape, axis=0)
    log_weights = tables.start[:, None] + tables.units[:, None] * behind
    return Tally(_held(chain, log_weights, job.tolerance), sums, regrets, paths)


def _held(chain: Chain, log_weights: NDArray, tolerance: float) -> Counter[Support]:
    """A run that stays in a block mostly plays in it, so its likeliest profile says which block to try."""
    likeliest = np.ravel_multi_index([own.argmax(axis=0) for own in chain.split(log_weights)], chain.shape)
    numbers, counts = np.unique(likeliest, return_counts=True)
    held: Counter[Support] = Counter()
    strict = set(chain.strict)
    for place, number in enumerate(numbers[np.argsort(-counts, kind="stable")] if strict else []):
        profile = tuple(map(int, np.unravel_index(number, chain.shape)))
        if profile in strict or place < BLOCKS:
            block = chain.block(profile)
            if tuple(map(len, block)) != chain.shape or profile in strict:
                held[block] += int((chain.risk(block, log_weights[:, likeliest == number]) <= tolerance).sum())
    return held
