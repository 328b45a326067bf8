"""Many rounds of multiplicative weights in a small game, without going back to the cumulative payoffs.

A round multiplies each weight by exp of a small move, which needs neither a maximum nor a range reduction. The softmax
of p that follows a burst wipes out its rounding errors, and brings back any weight that underflowed.
"""

from functools import reduce

from verify.simulation.compiled.choice import Choice, in_s1
from verify.simulation.compiled.functions import small_exp
from verify.simulation.compiled.lanes import FunctionWriter, Lanes, Matrix, Memory, Rows, SharedInteger
from verify.simulation.compiled.layout import PayoffForm
from verify.simulation.compiled.profiles import PlayerPair
from verify.simulation.compiled.update import Update


def burst(
    update: Update,
    choices: list[Choice],
    numbers: Memory,
    rounds: SharedInteger,
    series: tuple[float, int],
    delta: Lanes,
) -> Lanes:
    """Run the rounds, and return how many began in S1. `series` is exp's radius, which bounds a move, and degree."""
    code, layout, shape = update.code, update.layout, update.shape
    size, starts = layout.starts[-1], layout.starts[:-1]
    update.look_at(choices, numbers)
    faced, relative = update.faced(), update.faced(PayoffForm.RELATIVE)
    weights = [code.vector_of(n, choice.x.__getitem__) for choice, n in zip(choices, shape, strict=True)]
    played, visits, excess = code.vector_of(size, lambda _: 0), code.cell(), code.cell()
    for _ in code.rolled(rounds):
        x = code.rows(size)
        _reweigh(code, shape, relative, weights, [x.after(start) for start in starts], series)
        now = [Choice(own, own, own, code.lanes(1)) for own in map(x.after, starts)]
        visits.value += in_s1(code, [choice.x for choice in now], shape, delta)
        excess.value += update.closed_form(now) * (excess.value + 1)
        for a in range(size):
            played[a] += x[a]
    # The plain update's move is linear in the opponent's strategy.
    move = update.applied(faced, [played.after(start) for start in starts])
    code.vector_of(size, lambda a: update.moved[a] + move[a], update.moved)
    update.log_det.multiply(excess.value, excess.value + 1)
    return visits.value


def _reweigh(
    code: FunctionWriter,
    shape: tuple[int, ...],
    relative: dict[PlayerPair, Matrix],
    weights: list[Rows],
    strategies: list[Rows],
    series: tuple[float, int],
) -> None:
    """Write the strategies, and move the weights on. The last one stays, so sums start with it."""
    shares = [
        1 / reduce(Lanes.__add__, map(own.__getitem__, range(n)[::-1])) for n, own in zip(shape, weights, strict=True)
    ]
    moves = {}
    for (i, j), M in relative.items():
        last = shape[j] - 1
        for a in range(shape[i] - 1):
            # The probabilities sum to 1, which saves a product. The sum need not wait for the division.
            rest = reduce(Lanes.__add__, ((M(a, b) - M(a, last)) * weights[j][b] for b in range(last)))
            moves[i, a] = rest * shares[j] + M(a, last)
    for i, n in enumerate(shape):
        for a in range(n):
            strategies[i][a] = weights[i][a] * shares[i]
    for (i, a), move in moves.items():
        weights[i][a] *= small_exp(move, *series)
