"""The compiled chain. Runs advance side by side, one in each column, so that the inner loops vectorise.

The state is the log-weights. Play draws on plain weights, which a stage multiplies by a table entry; they are rebuilt
from the log-weights often enough that no weight that matters can underflow.
"""

import numpy as np
from numpy.typing import NDArray

from verify.simulation.cache import compiled

#: Between two rebuilds a log-weight falls by FALL at most, from -FLOOR at least. So no weight is subnormal, and one
#: that was raised to the floor stays below e^(FALL - FLOOR) of the greatest, too small for a 52-bit draw.
FALL, FLOOR = 320.0, 370.0
#: A recorded probability below this may be a raised weight, and is reported as 0.
RESOLUTION = 1e-18


@compiled
def advance(
    first: NDArray,
    strides: NDArray,
    rows: NDArray,
    moves: NDArray,
    units: NDArray,
    pairs: NDArray,
    period: int,
    strict: NDArray,
    marks: NDArray,
    now: int,
    until: int,
    stream: NDArray,
    gained: NDArray,
    earned: NDArray,
    start: NDArray,
    sums: NDArray,
    paths: NDArray,
) -> None:
    """Play from stage `now` to stage `until`, in place. No mark lies outside those stages.

    `gained` is each action's sum of moves and `earned` that of the actions played, both less the player's greatest at
    the last rebuild, so that a huge common part costs the start no digits. `stream` holds an SFC64 generator per run.
    At each mark `sums` gets the total of L and of each player's eta * regret, and `paths` gets the strategies of the
    first runs. `pairs` holds each move's factor and the move itself as the two parts of a complex number, so that one
    look-up fetches both.
    """
    players, runs = len(first) - 1, gained.shape[1]
    weights, totals, top = np.empty_like(gained), np.empty((players, runs)), np.empty(runs)
    # A last row holds the number of the others' profile; with two players that is the opponent's action.
    played, work, pair = np.empty((players + 1, runs), np.uint64), np.empty(runs), np.empty(runs, np.complex128)
    number = played[players]
    s0, s1, s2, counter = stream[0], stream[1], stream[2], stream[3]
    fresh = 0
    for m in range(len(marks) + 1):
        stop = marks[m] if m < len(marks) else until
        while True:
            if fresh == 0:
                fresh = period
                for i in range(players):
                    work[:] = -np.inf
                    for a in range(first[i], first[i + 1]):
                        for r in range(runs):
                            work[r] = max(work[r], gained[a, r])
                    for r in range(runs):
                        earned[i, r] -= work[r]
                        totals[i, r] = 0.0
                        top[r] = -np.inf
                    for a in range(first[i], first[i + 1]):
                        for r in range(runs):
                            gained[a, r] -= work[r]
                            weights[a, r] = start[a] + units[a] * gained[a, r]
                            top[r] = max(top[r], weights[a, r])
                    for a in range(first[i], first[i + 1]):
                        for r in range(runs):
                            weights[a, r] = np.exp(max(weights[a, r] - top[r], -FLOOR))
                            totals[i, r] += weights[a, r]
            if now == stop:
                break
            # Rows are indexed in place: a slice costs a reference count, which is dear beside loops this short.
            for i in range(players):
                for r in range(runs):
                    bits = s0[r] + s1[r] + counter[r]
                    counter[r] += np.uint64(1)
                    s0[r] = s1[r] ^ (s1[r] >> np.uint64(11))
                    s1[r] = s2[r] + (s2[r] << np.uint64(3))
                    s2[r] = ((s2[r] << np.uint64(24)) | (s2[r] >> np.uint64(40))) + bits
                    work[r] = np.uint64(bits >> np.uint64(12) | np.uint64(0x3FF << 52)).view(np.float64) - 1.0
                for r in range(runs):
                    work[r] *= totals[i, r]
                    totals[i, r] = 0.0
                    played[i, r] = 0
                for a in range(first[i], first[i + 1] - 1):
                    row = np.uint64(a)
                    for r in range(runs):
                        left = work[r] - weights[row, r]
                        work[r] = left
                        played[i, r] += np.uint64(left >= 0.0)
            for i in range(players):
                other = np.uint64(1 - i if players == 2 else players)
                if players > 2:
                    for r in range(runs):
                        number[r] = 0
                    for j in range(players):
                        stride = np.uint64(np.uint32(strides[i, j]))
                        for r in range(runs if stride else 0):
                            number[r] += stride * np.uint64(np.uint32(played[j, r]))
                base, length = np.uint64(rows[first[i]]), np.uint64(rows[first[i] + 1] - rows[first[i]])
                for r in range(runs):
                    earned[i, r] += moves[base + played[i, r] * length + played[other, r]]
                for a in range(first[i], first[i + 1]):
                    row, at = np.uint64(a), np.uint64(rows[a])
                    if length <= 4:  # choosing among a few values vectorises, where a look-up does not
                        p0, p1, p2, p3 = pairs[rows[a]], pairs[rows[a] + 1], pairs[rows[a] + 2], pairs[rows[a] + 3]
                        f0, f1, f2, f3 = p0.real, p1.real, p2.real, p3.real
                        m0, m1, m2, m3 = p0.imag, p1.imag, p2.imag, p3.imag
                        for r in range(runs):
                            k = played[other, r]
                            odd, high = k & np.uint64(1) != 0, k & np.uint64(2) != 0
                            value = weights[row, r] * ((f3 if odd else f2) if high else (f1 if odd else f0))
                            gained[row, r] += (m3 if odd else m2) if high else (m1 if odd else m0)
                            weights[row, r] = value
                            totals[i, r] += value
                    else:
                        for r in range(runs):
                            pair[r] = pairs[at + played[other, r]]
                        for r in range(runs):
                            value = weights[row, r] * pair[r].real
                            gained[row, r] += pair[r].imag
                            weights[row, r] = value
                            totals[i, r] += value
            now += 1
            fresh -= 1
        if m == len(marks):
            break
        for e in range(len(strict)):
            work[:] = 1.0
            for i in range(players):
                w, total = weights[strict[e, i]], totals[i]
                for r in range(runs):
                    work[r] *= w[r] / total[r]
            sums[m, 0] += work.sum()
        for i in range(players):
            work[:] = -np.inf
            for a in range(first[i], first[i + 1]):
                g = gained[a]
                for r in range(runs):
                    work[r] = max(work[r], g[r])
                for r in range(paths.shape[2]):
                    paths[m, a, r] = weights[a, r] / totals[i, r]
            sums[m, 1 + i] += units[first[i]] * (work.sum() - earned[i].sum())
