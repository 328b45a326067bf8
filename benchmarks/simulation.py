"""verify.simulate against JAX (float64, jit, vmap, scan, a written-out Jacobian), by processor time on the same work.

JAX's time is the better of two compiler settings, and both sides must agree before they are compared. JAX is also timed
with a shortcut: for MWU, scalar code with the payoffs compiled in and no pivoting; for OMWU, a single determinant.
"""

import hashlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce

import jax
import jax.numpy as jnp
import numpy as np

import verify

jax.config.update("jax_enable_x64", True)

EPS = 0.01
#: XLA's fused reductions are quicker on long axes and far slower on short ones.
XLA_FLAGS = ["", "--xla_cpu_experimental_ynn_fusion_type="]
#: Floating-point operations in a round of MWU: the closed form's, or elimination's and those that fill its matrix.
OPERATIONS = {(3,): 58} | {(n,): 2 * (n - 1) ** 3 // 3 + 8 * n * n + 30 * n for n in (10, 50)}
#: rule, actions, particles, steps, the least ratio wanted
JOBS = [
    ("mwu", (3,), 20_000, 200, 8),
    ("mwu", (2, 2), 20_000, 200, 8),
    ("mwu", (6,), 4_000, 200, 6),
    ("mwu", (10,), 2_000, 200, 6),
    ("mwu", (5, 8), 2_000, 200, 6),
    ("mwu", (50,), 256, 100, 3),
    ("omwu", (3,), 8_000, 200, 4),
    ("omwu", (10,), 1_000, 200, 4),
    ("omwu", (5, 8), 1_000, 200, 4),
    ("log-barrier", (3,), 8_000, 200, 4),
    ("tsallis", (10,), 1_000, 200, 4),
    ("euclidean", (5, 8), 1_000, 200, 4),
]


def softmax(p):
    x = jax.nn.softmax(p)
    return x, x


def euclidean(p):
    levels = (jnp.cumsum(jnp.sort(p)[::-1]) - 1) / jnp.arange(1, len(p) + 1)
    x = jnp.maximum(p - levels.max(), 0)
    return x, (x > 0) * 1.0


def barrier(p, k):
    """x = (k / (level - p))^k: the log barrier for k = 1 and Tsallis for k = 2. Newton's method on (sum x)^(-1/k)."""
    gap, level = p.max() - p, k * len(p) ** (1 / k)
    for _ in range(5):
        y = k / (level + gap)
        total = (y**k).sum()
        level += k * total * (total ** (1 / k) - 1) / (y ** (k + 1)).sum()
    y = k / (level + gap)
    return y**k, y ** (k + 1)


CHOICES = {"euclidean": euclidean, "log-barrier": partial(barrier, k=1), "tsallis": partial(barrier, k=2)}


def field(payoffs, choose, p):
    """The payoffs u, and the blocks of R = du/dp."""

    def facing(A, q):
        x, w = choose(q)
        return A @ x, (A - (A @ w / w.sum())[:, None]) * w

    if len(payoffs) == 1:
        u, R = facing(payoffs[0], p)
        return u, [R]
    n = len(payoffs[0])
    (u, there), (v, back) = facing(payoffs[0], p[n:]), facing(payoffs[1].T, p[:n])
    return jnp.concatenate([u, v]), [there, back]


def whole(blocks):
    if len(blocks) == 1:
        return blocks[0]
    n, m = blocks[0].shape
    return jnp.block([[jnp.zeros((n, n)), blocks[0]], [blocks[1], jnp.zeros((m, m))]])


def log_det(J):
    """JAX writes out `det` up to 3x3, and calls LAPACK otherwise."""
    return jnp.log(jnp.abs(jnp.linalg.det(J))) if len(J) <= 3 else jnp.linalg.slogdet(J)[1]


def plain(at, steps, start):
    def step(state, _):
        u, R = at(state[0])
        E = EPS * R[0] if len(R) == 1 else -(EPS**2) * R[0] @ R[1]  # Schur's complement
        return (state[0] + EPS * u, state[1] + log_det(jnp.eye(len(E)) + E)), None

    return jax.lax.scan(step, (start, 0.0), length=steps)[0]


def entry_by_entry(payoffs, steps, start):
    def facing(A, q):
        top = reduce(jnp.maximum, q)
        weights = [jnp.exp(entry - top) for entry in q]
        share = 1 / sum(weights)
        x = [weight * share for weight in weights]
        u = [sum(map(jnp.multiply, row, x)) for row in A]
        return u, [
            [EPS * (a - mean) * chance for a, chance in zip(row, x, strict=True)]
            for row, mean in zip(A, u, strict=True)
        ]

    def step(state, _):
        p, n, det = state[0], len(payoffs[0]), 1
        u, E = facing(payoffs[0], p[-payoffs.shape[2] :])
        if len(payoffs) == 2:
            v, back = facing(payoffs[1].T, p[:n])
            u, E = u + v, [[-sum(map(jnp.multiply, row, column)) for column in zip(*back, strict=True)] for row in E]
        J = [[entry + (i == j) for j, entry in enumerate(row)] for i, row in enumerate(E)]
        for k in range(n):
            det *= J[k][k]
            for i in range(k + 1, n):
                factor = J[i][k] / J[k][k]
                J[i] = [mine - factor * other for mine, other in zip(J[i], J[k], strict=True)]
        return ([a + EPS * b for a, b in zip(p, u, strict=True)], state[1] + jnp.log(jnp.abs(det))), None

    p, total = jax.lax.scan(step, (list(start), 0.0), length=steps)[0]
    return jnp.stack(p), total


def optimistic_by_solves(at, steps, start):
    def step(state, _):
        p, previous, G, total = state
        u, blocks = at(p)
        M = jnp.eye(len(p)) + EPS * (2 * whole(blocks) - G)
        return (p + EPS * (2 * u - previous), u, jnp.linalg.solve(M.T, whole(blocks).T).T, total + log_det(M)), None

    u, blocks = at(start)
    return jax.lax.scan(step, (start, u, whole(blocks), 0.0), length=steps)[0][::3]


def optimistic_by_tangents(at, steps, start):
    """One determinant at the very end: quicker, though it gives no curve and loses accuracy over a long run."""

    def step(state, _):
        p, previous, T, change = state
        u, blocks = at(p)
        RT = whole(blocks) @ T
        return (p + EPS * (2 * u - previous), u, T + EPS * (2 * RT - change), RT), None

    u, blocks = at(start)
    p, _, T, _ = jax.lax.scan(step, (start, u, jnp.eye(len(start)), whole(blocks)), length=steps)[0]
    return p, log_det(T)


METHODS = {"omwu": [optimistic_by_solves, optimistic_by_tangents]}


def best(job, clock=time.process_time, repeats=5):
    """The least time of a job after a first run, and its result."""
    result, times = job(), []
    for _ in range(repeats):
        before = clock()
        job()
        times.append(clock() - before)
    return min(times), result


def random_game(rng, shape):
    payoffs = rng.uniform(-1, 1, (len(shape), shape[0], shape[-1]))
    return payoffs, verify.Game.one_population(payoffs[0]) if len(shape) == 1 else verify.Game.bimatrix(*payoffs)


def compare(rule, shape, particles, steps):
    """Nanoseconds per particle and step: ours, JAX's on the same work, and JAX's with a shortcut, if there is one."""
    rng = np.random.default_rng(0)
    payoffs, game = random_game(rng, shape)
    start = rng.uniform(-0.5, 0.5, (particles, sum(shape)))
    ours, run = best(lambda: verify.simulate(game, rule=rule, eps=EPS, steps=steps, start=start, threads=1))
    at = partial(field, [jnp.asarray(A) for A in payoffs], CHOICES.get(rule, softmax))
    methods = [partial(method, at) for method in METHODS.get(rule, [plain])]
    if rule == "mwu" and max(shape) <= 10:
        methods.append(partial(entry_by_entry, payoffs))
    times = [ours, np.nan, np.nan]
    for place, method in enumerate(methods, 1):
        peer = jax.jit(jax.vmap(partial(method, steps)))
        times[place], (state, total) = best(lambda peer=peer: jax.block_until_ready(peer(start)), repeats=2)
        np.testing.assert_allclose(run.state, state, atol=1e-9)
        np.testing.assert_allclose(run.log_det, total, atol=1e-9)
    return [seconds * 1e9 / (particles * steps) for seconds in times]


def on_one_core():
    """Every job, and then the operations per nanosecond of a large matrix product: the machine's arithmetic limit."""
    square = np.ones((1000, 1000))
    print(json.dumps([[compare(*job[:4]) for job in JOBS], 2 / best(lambda: square @ square)[0]]))


def against_jax():
    """In children on one core, because JAX's idle threads count as processor time and its batched LU can deadlock."""
    command = ["taskset", "-c", str(max(os.sched_getaffinity(0))), sys.executable, __file__, "child"]
    runs = [json.loads(subprocess.check_output(command, env=os.environ | {"XLA_FLAGS": flags})) for flags in XLA_FLAGS]
    times, limit = np.min([run[0] for run in runs], axis=0), max(run[1] for run in runs)
    print("nanoseconds per particle and step")
    print(f"{'rule':12}{'actions':>7}{'ours':>9}{'JAX':>9}{'ratio':>7}{'wanted':>7}{'shortcut':>10}{'ratio':>7}")
    for (rule, shape, *_, wanted), (ours, theirs, shortcut) in zip(JOBS, times, strict=True):
        line = f"{rule:12}{'x'.join(map(str, shape)):>7}{ours:9.1f}{theirs:9.1f}{theirs / ours:7.1f}{wanted:7}"
        print(line + ("" if np.isnan(shortcut) else f"{shortcut:10.1f}{shortcut / ours:7.1f}"))
    for (rule, shape, *_), (ours, *_) in zip(JOBS, times, strict=True):
        if rule == "mwu" and shape in OPERATIONS:
            print(f"{shape[0]} actions: {OPERATIONS[shape] / ours / limit:.0%} of the limit, {limit:.0f} GFLOP/s")


def hashing(threads, block=bytes(20_000_000)):
    """Work that divides perfectly, to show whether the machine had two cores to give."""
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(hashlib.sha256, [block] * 24))


def threads():
    job = partial(verify.simulate, "figure-2", eps=EPS, steps=2000, square=0.5, particles=200_000)
    ours, control = (
        best(partial(work, threads=1), time.perf_counter)[0] / best(partial(work, threads=2), time.perf_counter)[0]
        for work in (job, hashing)
    )
    print(f"two threads against one, by the wall clock: {ours:.2f} (wanted: 1.8; hashing got {control:.2f})")


def process(*arguments):
    """The processor time and the peak memory in MB of a fresh interpreter."""
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def start_and_memory():
    command = ["-m", "verify", "simulate", "--game", "figure-2", "--eps", "0.01", "--square", "0.5"]
    warm = min(process(*command, "--steps", "10", "--particles", "100")[0] for _ in range(4))
    sympy = min(process("-c", "import sympy")[0] for _ in range(4))
    print(f"warm start: {warm:.2f} s, {warm / sympy:.1f} times the import of SymPy (wanted: under 5)")
    # A child's peak counts its parent's memory at the fork, so the child reports its own.
    script = "import verify; verify.simulate('figure-2', eps=0.01, square=0.5, particles={}, steps={});"
    script += "print(*(line for line in open('/proc/self/status') if 'VmHWM' in line))"
    for particles, steps in ((10**7, 20), (1000, 100), (1000, 10**6)):
        peak = subprocess.check_output([sys.executable, "-c", script.format(particles, steps)]).split()[1]
        print(f"peak memory for {particles:,} particles and {steps:,} steps: {int(peak) / 1024:.0f} MB")


def main():
    against_jax()
    threads()
    start_and_memory()


if __name__ == "__main__":
    on_one_core() if sys.argv[1:] == ["child"] else main()
