"""`verify play`: exponential weights with realised actions."""

from fractions import Fraction
from typing import Any

from verify.algebra.exact import Number, count, positive
from verify.errors import InputError
from verify.games.game import Game
from verify.simulation import work
from verify.simulation.play.batches import LANES
from verify.simulation.play.estimates import CONFIDENCE, TOLERANCE, estimate_play
from verify.simulation.play.result import Play

MAX_RUNS, MAX_STEPS = 10**10, 10**10
MAX_CONFIDENCE = 1 - 1e-12


def play(
    game: Any,
    eta: Any = "1/10",
    *,
    runs: Number = 10_000,
    steps: Number | None = None,
    weights: Any = None,
    seed: int = 0,
    kind: str | None = None,
    confidence: Number = CONFIDENCE,
    tolerance: Number = TOLERANCE,
    paths: int = 8,
    importance: bool = True,
    threads: int | None = None,
    progress: work.Progress | None = None,
) -> Play:
    """Run exponential weights with realised actions many times, and estimate where play locks in.

    `eta` is one step or one per player, and `weights` the initial weights, "1,2;1,1" or a list per player. By default
    the weights are equal and `steps` is long enough for most games to lock in. The result does not depend on `threads`.
    """
    game = Game.load(game, kind)
    runs, seed = count(runs, "runs", 1, MAX_RUNS), count(seed, "the seed")
    level, risk = float(min(positive(confidence, "the confidence"), Fraction(1))), positive(tolerance, "the tolerance")
    if level > MAX_CONFIDENCE or not 1e-300 <= risk <= Fraction(1, 100):
        raise InputError("the confidence must be below 1 by 1e-12 or more, and the tolerance between 1e-300 and 0.01")
    return estimate_play(
        game,
        eta,
        weights,
        runs=runs,
        steps=None if steps is None else count(steps, "steps", 1, MAX_STEPS),
        seed=seed,
        paths=count(paths, "paths", 0, LANES),
        level=level,
        tolerance=float(risk),
        importance=importance,
        threads=threads,
        progress=progress,
    )
