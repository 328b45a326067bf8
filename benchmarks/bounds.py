"""`verify bound` against z3's nonlinear arithmetic on the same question: `python benchmarks/bounds.py [--large]`.

Both get a game, eps = 1/10, delta = 1/(2n) and a tolerance of 1e-6. z3 is handed the answer and the polynomial, and is
timed only on proving that det J never falls below the lower bound. Times are processor seconds.
"""

import random
import resource
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import z3

import verify
from verify.dynamics.closed_form import multi_affine

EPS, PATIENCE = Fraction(1, 10), 20


def matrix(n, seed):
    draw = random.Random(seed)
    return [[Fraction(draw.randint(-100, 100), 100) for _ in range(n)] for _ in range(n)]


def game(kind, n, seed):
    if kind == "interior":
        noise = matrix(n, seed)
        return verify.Game.one_population([[seed % 2 * noise[j][k] / 4 - (j == k) for k in range(n)] for j in range(n)])
    if kind == "bimatrix":
        return verify.Game.bimatrix(matrix(n, seed), matrix(n, seed + 1))
    return verify.Game.of_kind(kind, matrix(n, seed))


def z3_seconds(played, delta, lower):
    """The time to prove det J >= lower on S1, or None if z3 gives up."""
    solver, players = z3.SolverFor("QF_NRA"), []
    solver.set(timeout=1000 * PATIENCE)
    for letter, size in zip("xy", played.shape, strict=False):
        x = [z3.Real(f"{letter}{j}") for j in range(size - 1)]
        players.append([*x, 1 - z3.Sum(x)])
        solver.add(*(entry >= z3.RealVal(str(delta)) for entry in players[-1]))
    terms = [
        z3.Product([z3.RealVal(str(c)), *(players[0][j] for j in S), *(players[-1][k] for k in T)])
        for (S, T), c in multi_affine(played, EPS).items()
    ]
    solver.add(z3.Sum(terms) < z3.RealVal(str(lower)))
    start = time.process_time()
    answer = solver.check()
    if answer == z3.sat:
        raise AssertionError("z3 found a point below the certified bound")
    return time.process_time() - start if answer == z3.unsat else None


def ours(played, file):
    start = time.process_time()
    result = verify.bound(played, eps=EPS, certificate=file, budget=3 * PATIENCE)
    middle = time.process_time()
    if not verify.recheck(file).valid:
        raise AssertionError("the certificate is invalid")
    return result, middle - start, time.process_time() - middle


def main():
    file = Path(tempfile.mkdtemp()) / "certificate.json"
    ours(game("one-population", 3, 0), file)  # imports are not part of either time
    for n, seeds in ((4, range(100, 105)), (5, [100])):
        for seed in seeds:
            played = game("one-population", n, seed)
            result, seconds, _ = min((ours(played, file) for _ in range(3)), key=lambda run: run[1])
            if not result.within_tol:
                raise AssertionError("the bound is wider than z3's question")
            peer = z3_seconds(played, result.delta, result.upper - Fraction(1, 10**6))
            theirs = f"gave up after {PATIENCE} s" if peer is None else f"{peer:.3f} s, {peer / seconds:.1f} times ours"
            print(f"{n} actions, seed {seed}: {seconds:.4f} s; z3 {theirs}", flush=True)
    sizes = [("one-population", 12), ("bimatrix", 6), ("coordination", 6), ("interior", 8), ("zero-sum", 30)]
    large = [("one-population", 18), ("bimatrix", 7), ("interior", 16), ("zero-sum", 50)]
    for kind, n in sizes + large * ("--large" in sys.argv):
        runs = [ours(game(kind, n, seed), file) for seed in range(200, 203 if (kind, n) in sizes else 201)]
        result, seconds, again = max(runs, key=lambda run: run[1])
        print(
            f"{kind} {n}, worst of {len(runs)}: {seconds:.2f} s, {seconds / PATIENCE:.1%} of z3's {PATIENCE} s; "
            f"{result.method}, {result.boxes} boxes; recheck {again:.2f} s; "
            f"{sum(run[0].within_tol for run in runs)} within the tolerance"
        )
    print(f"peak memory, z3 included: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    file.unlink()
    file.parent.rmdir()


if __name__ == "__main__":
    main()
