"""How the waits grow with the input: `python benchmarks/growth.py [TABLE...]`, each in about half a minute.

Times are processor seconds. The inputs are drawn from the seed in BENCHMARK_SEED.
"""

import itertools
import json
import os
import random
import resource
import statistics
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import numpy as np
from flint import fmpq_mat

import verify
from verify import Game
from verify.dynamics.gradient_matrices import exact_matrix

SEED = int(os.environ.get("BENCHMARK_SEED", 2027))


def matrix(n, index=0, most=100):
    entries = np.random.default_rng([SEED, n, index]).integers(-most, most + 1, (n, n)).tolist()
    return [[Fraction(entry, most) for entry in row] for row in entries]


def timed(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def header(*titles):
    line(*titles)
    print("|" + "---|" * len(titles))


def line(*cells):
    print("| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def bound_and_recheck(games):
    verify.recheck(verify.bound("figure-2", eps="1/10").certificate)
    header("Game", "`bound`, s", "`recheck`, s", "Ratio")
    for name, game in games.items():
        finding, found = timed(verify.bound, game, eps="1/10")
        checking, checked = timed(verify.recheck, found.certificate)
        if not checked.valid:
            raise AssertionError(f"{name}: {checked.message}")
        line(name, finding, checking, checking / finding)


def rechecking():
    skew = np.array(matrix(150)) - np.array(matrix(150)).T
    bound_and_recheck(
        {
            "Zero-sum 50x50": Game.zero_sum(matrix(50)),
            "Zero-sum 100x100": Game.zero_sum(matrix(100)),
            "One population, skew, 150 actions": Game.one_population(skew.tolist()),
            "One population, 16 actions": Game.one_population(matrix(16)),
            "Coordination 8x8": Game.coordination(matrix(8)),
        }
    )


def ties():
    """By symmetry, many vertices have the least det J. In the ring, most others all but tie with them."""
    cyclic = [np.roll(matrix(50)[0], shift).tolist() for shift in range(50)]
    shift = np.roll(np.eye(50, dtype=int), 1, axis=0)
    bound_and_recheck(
        {
            "Zero-sum 50x50, cyclic": Game.zero_sum(cyclic),
            "Zero-sum 50x50, the identity": Game.zero_sum(np.eye(50, dtype=int).tolist()),
            "Zero-sum 50x50, a ring": Game.zero_sum((shift - shift.T).tolist()),
        }
    )


def coordination():
    verify.bound(Game.coordination(matrix(4)), eps="1/10")
    header("6x6, 20 games", "Median, s", "Worst, s", "Most boxes", "Within the tolerance")
    times = {}
    for kind in ("bimatrix", "coordination"):
        games = [Game.bimatrix(matrix(6, k), matrix(6, k + 20 * (kind == "bimatrix"))) for k in range(20)]
        times[kind], results = zip(*(timed(verify.bound, game, eps="1/10") for game in games), strict=True)
        boxes, within = max(result.boxes for result in results), sum(result.within_tol for result in results)
        line(kind, statistics.median(times[kind]), max(times[kind]), boxes, within)
    print(
        f"Worst coordination / median bimatrix: {max(times['coordination']) / statistics.median(times['bimatrix']):.1f}"
    )


def determinant():
    """The determinant is det J at the uniform strategies, by python-flint."""
    verify.theorem("4.2", Game.zero_sum(matrix(3)), eps="1/100", delta="1/100")
    header("Float game", "`theorem 4.2`, s", "One exact determinant, ms", "Without the limit on eps")
    for n in (20, 35, 50):
        game = Game.zero_sum(np.random.default_rng([SEED, n]).uniform(-1, 1, (n, n)).tolist())
        seconds, outcome = timed(verify.theorem, "4.2", game, eps="1/100", delta="1/100")
        A, H = np.array(game.A), (np.eye(n, dtype=object) - Fraction(1, n)) / n
        upper, lower = (exact_matrix(M) * exact_matrix(H) for M in (A, -A.T))
        J = fmpq_mat([[0] * n + row for row in upper.tolist()] + [row + [0] * n for row in lower.tolist()]) / 100
        line(f"{n}x{n}", seconds, 1000 * timed((J + J**0).det)[0], outcome.anyway.verdict)


def apart(job, size, function, *arguments, **options):
    """One row, in a fork of its own, so that the peak memory is the job's."""
    if child := os.fork():
        if os.waitpid(child, 0)[1]:
            raise RuntimeError(f"{job} failed")
        return
    start = time.process_time()
    try:
        str(function(*arguments, **options))
        end = "answers"
    except verify.InputError as cause:
        end = f"refuses: {str(cause)[:60]}..."
    line(f"`{job}`", size, time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, end)
    os._exit(0)


def polynomial():
    """About 60 terms of degree up to 4 in six variables."""
    draw, names = random.Random(SEED), ["x1", "x2", "x3", "y1", "y2", "y3"]
    monomials = [m for degree in range(1, 5) for m in itertools.combinations_with_replacement(names, degree)]
    terms = [f"({draw.randint(-9, 9)}/10)*{'*'.join(m)}" for m in draw.sample(monomials, 54)]
    return " + ".join(terms) + " - x1^4 - x2^4 - x3^4 + y1^4 + y2^4 + y3^4"


def limits():
    header("Job", "Input", "Seconds", "Peak MB", "It")
    for n in (150, 400):
        game, uniform = Game.one_population(matrix(n)), [Fraction(1, n)] * n
        apart("expand --at", f"{n} actions", verify.expand, game, at=uniform)
    apart("expand --at --order 2", "400 actions", verify.expand, game, at=uniform, order=2)
    for n in (17, 20):
        apart("expand --game", f"{n} actions", verify.expand, Game.one_population(matrix(n)))
    for most in (400, 9):
        game = Game.coordination(matrix(250, most=most))
        apart("wsne", f"250x250, {2 * most + 1} different payoffs", verify.wsne, game)
    apart("ogda --polynomial", "6 variables, 60 terms", verify.ogda, polynomial=polynomial())


def tenfold():
    """A game grows by its payoffs, and then by its actions."""
    header("Job", "Input", "Seconds", "Peak MB", "It")
    for n in (4, 13, 40):
        apart("equilibria", f"{n}x{n}", verify.equilibria, Game.bimatrix(matrix(n), matrix(n, 1)))
    for n in (2, 6, 20):
        game = Game.bimatrix(matrix(n), matrix(n, 1))
        apart("stability", f"{n}x{n}", verify.stability, game)
        apart("cycles", f"{n}x{n}", verify.cycles, game, eps=10)
    for steps in (400, 4000):
        options = {"eps": f"1:12:{steps}", "bifurcation": True, "threads": 1}
        apart("sweep --bifurcation", f"{steps:,} step sizes", verify.sweep, ["figure-2"], **options)


def folder():
    tables = json.loads(Path(__file__).with_name("lemmas.json").read_text())
    lemmas = [t for t in tables if t["expect"] == "proved" and not any(isinstance(v, dict) for v in t.values())]
    header("Job", "Input", "Seconds", "Peak MB", "It")
    for count in (3, 30):
        with tempfile.TemporaryDirectory() as place:
            for number, table in enumerate(random.Random(SEED).sample(lemmas, count)):
                text = "\n".join(f"{key} = {json.dumps(value)}" for key, value in table.items())
                Path(place, f"claim-{number}.toml").write_text(text)
            apart("check FOLDER", f"{count} claims", verify.check, place)


TABLES = {f.__name__: f for f in (rechecking, ties, coordination, determinant, limits, tenfold, folder)}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        TABLES[name]()
