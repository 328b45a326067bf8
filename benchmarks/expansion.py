"""All orders of det J with symbolic payoffs, against SymPy's DomainMatrix.charpoly, in processor time."""

import random
import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial

import sympy
from sympy.polys.matrices import DomainMatrix

import verify
from verify.dynamics import jacobian
from verify.dynamics.rules import rule_from


def seconds(job: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def report(job: str, ours: float, peer: float, target: float) -> None:
    print(f"{job:<42} {ours:8.4f} s   SymPy {peer:7.3f} s   {peer / ours:8.1f} times faster (target {target})")


def main() -> None:
    R = jacobian.jacobian(rule_from("mwu"), "one-population", (5,), None, 1)[1]
    peer = seconds(DomainMatrix.from_Matrix(R).charpoly, repeats=1)
    report("symbolic 5x5", seconds(partial(verify.expand, size=5)), peer, 100)
    report("symbolic 8x8, against SymPy's 5x5", seconds(partial(verify.expand, size=8)), peer, 1)

    draw = random.Random(0)
    for n in (10, 60):
        A = [[Fraction(draw.randint(-99, 99), 100) for _ in range(n)] for _ in range(n)]
        x = [Fraction(2 * j + 1, n * n) for j in range(n)]

        def with_sympy(A: list[list[Fraction]] = A, x: list[Fraction] = x) -> object:
            H = sympy.diag(*x) - sympy.Matrix(x) * sympy.Matrix(x).T
            return (DomainMatrix.from_Matrix(sympy.Matrix(A)) * DomainMatrix.from_Matrix(H)).charpoly()

        ours = seconds(partial(verify.expand, verify.Game.one_population(A), at=x))
        report(f"a given {n}x{n} game at a point", ours, seconds(with_sympy), 2)


if __name__ == "__main__":
    main()
