"""Times `play`, `ogda`, `wsne` and `equilibria` against their peers, in processor time. Needs the `benchmark` extra."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin, which counts as processor time

import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import nashpy
import numpy as np

import verify

jax.config.update("jax_enable_x64", True)
ETA = 0.1


def seconds(function: Callable[[], Any], repeats: int = 3) -> float:
    """The best of several calls, after one that compiles."""
    function()
    times = []
    for _ in range(repeats):
        begin = time.process_time()
        function()
        times.append(time.process_time() - begin)
    return min(times)


def stage(xp: Any, tables: list[Any], logs: list[Any], uniforms: Any) -> list[Any]:
    """One stage for all runs, with a row per action and a column per run, which is the faster layout for both peers."""
    actions = []
    for own, uniform in zip(logs, uniforms, strict=True):
        weights = xp.exp(own - own.max(axis=0))
        left, action = uniform * weights.sum(axis=0), 0
        for row in weights[:-1]:
            left = left - row
            action = action + (left >= 0)
        actions.append(action)
    moved = []
    for i, (own, table) in enumerate(zip(logs, tables, strict=True)):
        seen = 0
        for j, action in enumerate(actions):
            seen = seen if j == i else seen * len(logs[j]) + action
        moved.append(own + table.take(seen, axis=1))
    return moved


def numpy_play(tables: list[np.ndarray], runs: int, steps: int) -> Any:
    stream, logs = np.random.default_rng(0), [np.zeros((len(table), runs)) for table in tables]
    for _ in range(steps):
        logs = stage(np, tables, logs, stream.random((len(tables), runs)))
    return logs


@partial(jax.jit, static_argnums=(1, 2))
def jax_play(tables: list[Any], runs: int, steps: int) -> Any:
    def step(logs: list[Any], key: Any) -> Any:
        return stage(jnp, tables, logs, jax.random.uniform(key, (len(tables), runs))), None

    start = [jnp.zeros((len(table), runs)) for table in tables]
    return jax.lax.scan(step, start, jax.random.split(jax.random.key(0), steps))[0]


def time_play(game: verify.Game, runs: int, steps: int) -> None:
    payoffs = np.array(game.payoffs, dtype=float)
    tables = [ETA * np.moveaxis(u, i, 0).reshape(u.shape[i], -1) for i, u in enumerate(payoffs)]
    jobs = [
        lambda: verify.play(game, ETA, runs=runs, steps=steps, threads=1, importance=False),
        lambda: numpy_play(tables, runs, steps),
        lambda: jax.block_until_ready(jax_play(tables, runs, steps)),
    ]
    ours, in_numpy, in_jax = (seconds(job, 2) / (runs * steps) * 1e9 for job in jobs)
    print(
        f"play {'x'.join(map(str, game.shape))}, {runs:,} runs of {steps:,}: {ours:.1f} ns a step, numpy "
        f"{in_numpy:.1f}, JAX {in_jax:.1f}: {min(in_numpy, in_jax) / ours:.1f} times the faster peer"
    )


def peak_megabytes(function: Callable[[], Any]) -> float:
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    stream = np.random.default_rng(1)

    def random_game(*shape: int) -> verify.Game:
        return verify.Game.from_payoffs(stream.integers(-(10**6), 10**6, (len(shape), *shape)) / 10**6)

    time_play(verify.Game.load("coordination-2x2"), 10_000, 1000)
    time_play(verify.Game.load("renault-3x3"), 10_000, 1000)
    time_play(verify.Game.load("renault-3x3"), 100, 20_000)
    for shape in [(5, 5), (10, 10), (3, 3, 3), (50, 50)]:
        time_play(random_game(*shape), 40_000 // sum(shape), 1000)

    full = stream.normal(size=(500, 500))
    for name, A in [("full rank", full), ("rank 100", full[:, :100] @ full[:100])]:
        ours, values = seconds(partial(verify.ogda, A, "1/1000")), seconds(partial(np.linalg.svdvals, A))
        print(f"ogda 500x500, {name}: {ours * 1e3:.1f} ms, {ours / values:.2f} times the singular values alone")

    game, peer = random_game(12, 12), nashpy.Game(*stream.normal(size=(2, 7, 7)))
    with warnings.catch_warnings(action="ignore"):
        ours, theirs = seconds(lambda: verify.wsne(game)), seconds(lambda: list(peer.support_enumeration()), 1)
    print(f"wsne 12x12: {ours * 1e3:.2f} ms, {theirs / ours:.0f} times sooner than Nashpy on 7x7")

    payoffs = stream.integers(-999, 1000, size=(2, 10, 10))
    ours = seconds(lambda: verify.equilibria(verify.Game.bimatrix(*payoffs)))
    theirs = seconds(lambda: list(nashpy.Game(*payoffs).vertex_enumeration()), 1)
    print(f"equilibria 10x10: {ours * 1e3:.0f} ms, {theirs / ours:.0f} times sooner than Nashpy's vertex enumeration")
    payoffs = stream.integers(-999, 1000, size=(200, 200))
    print(f"equilibria of a 200x200 zero-sum game: {seconds(lambda: verify.equilibria(payoffs, 'zero-sum'), 1):.1f} s")

    for name, job in [
        ("play", partial(verify.play, "coordination-2x2", runs=100)),
        ("ogda", partial(verify.ogda, "matching-pennies", "1/1000")),
    ]:
        job(steps=10)
        short, long = (peak_megabytes(partial(job, steps=steps)) for steps in (10**4, 10**6))
        print(f"{name} memory: {short:.2f} MB for 10^4 steps, {long:.2f} MB for 10^6")


if __name__ == "__main__":
    main()
