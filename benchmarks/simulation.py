"""verify.simulate against JAX (float64, jit, vmap, scan), by processor time on the same work.

    python benchmarks/simulation.py [NAME ...]

A name is a row such as `omwu-10` or `momentum-5x8`, or a group: `built-in`, `users`, `compile`, `threads`, `memory`.

JAX's time is the better of two compiler settings, and both sides must agree before they are compared. For a built-in
rule JAX has a written-out Jacobian, and for a user's rule `jacfwd` of each round. It is also timed with a shortcut: for
MWU, scalar code with the payoffs compiled in and no pivoting; for OMWU and users' rules, a single determinant.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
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
STEPS = 200
#: Actions -> particles, for a few hundredths of a second of our time.
PARTICLES = {(3,): 16_000, (2, 2): 16_000, (6,): 4_000, (10,): 1_000, (5, 8): 1_000, (50,): 128}
BUILT_IN = [("mwu", shape) for shape in PARTICLES] + [("omwu", shape) for shape in [(3,), (10,), (5, 8)]]
BUILT_IN += [("log-barrier", (3,)), ("tsallis", (10,)), ("euclidean", (5, 8))]
#: A user's rule: its text, its evaluations of the payoffs in a round, and its round in JAX.
USERS_RULES = {
    "discounted": (
        {"update": ["p[a] = 0.99 * p[a] + eps * u[a] / sqrt(t + 1)"]},
        1,
        lambda u, p, v, t: (0.99 * p + EPS * u(p) / jnp.sqrt(t + 1), v),
    ),
    "trial-step": (
        {"update": ["s[a] = p[a]", "p[a] = p[a] + eps * u[a] / 2", "p[a] = s[a] + eps * u[a]"]},
        2,
        lambda u, p, v, t: (p + EPS * u(p + EPS * u(p) / 2), v),
    ),
    "momentum": (
        {"memory": ["v[a] = 0"], "update": ["v[a] = v[a] / 2 + u[a]", "p[a] = p[a] + eps * v[a]"]},
        1,
        lambda u, p, v, t: (p + EPS * (v / 2 + u(p)), v / 2 + u(p)),
    ),
}
USERS = [(rule, shape) for rule in USERS_RULES for shape in [(3,), (10,), (5, 8), (50,)]]
ROWS = {f"{rule}-{'x'.join(map(str, shape))}": (rule, shape) for rule, shape in BUILT_IN + USERS}
COMPILED = [("mwu", (3,)), ("omwu", (5, 8)), ("mwu", (2,) * 10), ("momentum", (3,)), ("momentum", (50,))]
COMPILED += [("trial-step", (5, 8)), ("trial-step", (2,) * 10)]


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


def by_jacfwd(update, has_memory, steps, start):
    """The memory carries its derivative G in the present p."""

    def step(state, t):
        p, v, G, total = state

        def moved(change):
            after = update(p + change, v + G @ change if has_memory else v, t)
            return after, after

        (J, H), (p, v) = jax.jacfwd(moved, has_aux=True)(jnp.zeros_like(p))
        return (p, v, jnp.linalg.solve(J.T, H.T).T if has_memory else G, total + log_det(J)), None

    G = jnp.zeros((len(start),) * 2 if has_memory else ())
    return jax.lax.scan(step, (start, jnp.zeros_like(start), G, 0.0), jnp.arange(float(steps)))[0][::3]


def by_jacfwd_of_the_run(update, steps, start):
    def run(p):
        first = p, jnp.zeros_like(p)
        p = jax.lax.scan(lambda state, t: (update(*state, t), None), first, jnp.arange(float(steps)))[0][0]
        return p, p

    T, p = jax.jacfwd(run, has_aux=True)(start)
    return p, log_det(T)


def peers(rule, payoffs):
    """JAX on the same work, and with a shortcut if there is one."""
    at = partial(field, [jnp.asarray(A) for A in payoffs], CHOICES.get(rule, softmax))
    if rule in USERS_RULES:
        text, _, step = USERS_RULES[rule]
        update = partial(step, lambda p: at(p)[0])
        return [partial(by_jacfwd, update, "memory" in text), partial(by_jacfwd_of_the_run, update)]
    if rule == "omwu":
        return [partial(optimistic_by_solves, at), partial(optimistic_by_tangents, at)]
    has_shortcut = rule == "mwu" and max(payoffs.shape) <= 10
    return [partial(plain, at)] + ([partial(entry_by_entry, payoffs)] if has_shortcut else [])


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


def text_of(rule):
    return USERS_RULES[rule][0] if rule in USERS_RULES else rule


def compare(rule, shape):
    """Nanoseconds per particle and step: ours, our MWU's, JAX's on the same work, and JAX's with a shortcut."""
    rng = np.random.default_rng(0)
    payoffs, game = random_game(rng, shape)
    start = rng.uniform(-0.5, 0.5, (PARTICLES[shape], sum(shape)))
    simulate = partial(verify.simulate, game, eps=EPS, steps=STEPS, start=start, threads=1)
    ours, run = best(partial(simulate, rule=text_of(rule)))
    times = [ours, best(simulate)[0] if rule in USERS_RULES else np.nan, np.nan, np.nan]
    for place, method in enumerate(peers(rule, payoffs), 2):
        peer = jax.jit(jax.vmap(partial(method, STEPS)))
        times[place], (state, total) = best(lambda peer=peer: jax.block_until_ready(peer(start)), repeats=1)
        np.testing.assert_allclose(run.state, state, atol=1e-9)
        np.testing.assert_allclose(run.log_det, total, atol=1e-9)
    return [seconds * 1e9 / (len(start) * STEPS) for seconds in times]


def against_jax(names):
    """In children on one core, because JAX's idle threads count as processor time and its batched LU can deadlock."""
    command = ["taskset", "-c", str(max(os.sched_getaffinity(0))), sys.executable, __file__, "child", *names]
    runs = [json.loads(subprocess.check_output(command, env=os.environ | {"XLA_FLAGS": flags})) for flags in XLA_FLAGS]
    print("nanoseconds per particle and step; the last column is our time over MWU's, per evaluation of the payoffs")
    print(f"{'row':16}{'ours':>9}{'JAX':>9}{'ratio':>7}{'shortcut':>10}{'ratio':>7}{'/ MWU':>7}")
    for name, (ours, mwu, theirs, shortcut) in zip(names, np.min(runs, axis=0), strict=True):
        rule = ROWS[name][0]
        line = f"{name:16}{ours:9.1f}{theirs:9.1f}{theirs / ours:7.1f}"
        line += "" if np.isnan(shortcut) else f"{shortcut:10.1f}{shortcut / ours:7.1f}"
        print(line + (f"{ours / mwu / USERS_RULES[rule][1]:7.1f}" if rule in USERS_RULES else ""))


def compile_times():
    """In a fresh process with an empty cache."""
    script = """
import json, sys, time, numpy as np, verify
from verify.simulation.runs import setup_of
from verify.simulation.starts import GivenStarts
from verify.dynamics.rules import rule_from
for rule, shape in json.loads(sys.argv[1]):
    payoffs = np.random.default_rng(0).integers(-9, 9, (len(shape), *(shape if len(shape) > 1 else 2 * shape)))
    game = verify.Game.from_payoffs(payoffs) if len(shape) > 1 else verify.Game.one_population(payoffs[0])
    setup = setup_of(game, rule_from(rule), "1/100", 10**6, GivenStarts(np.zeros((100, sum(shape)))))
    before = time.process_time()
    setup.motion.prepare()
    print(time.process_time() - before)
"""
    jobs = json.dumps([(text_of(rule), shape) for rule, shape in COMPILED])
    with tempfile.TemporaryDirectory() as folder:
        times = subprocess.check_output(
            [sys.executable, "-c", script, jobs], env=os.environ | {"NUMBA_CACHE_DIR": folder}
        )
    for (rule, shape), seconds in zip(COMPILED, times.split(), strict=True):
        print(f"compiling {rule} for {'x'.join(map(str, shape))}: {float(seconds):.2f} s (wanted: 3 at most)")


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
    command = ["-m", "verify", "simulate", "--game", "figure-2", "--square", "0.5", "--particles", "100", "--steps"]
    sympy = min(process("-c", "import sympy")[0] for _ in range(3))
    for steps, how in (("10", "in numpy"), ("1000", "by a stored loop")):
        warm = min(process(*command, steps)[0] for _ in range(3))
        print(f"100 particles {how}: {warm:.2f} s, {warm / sympy:.1f} times the import of SymPy")
    # A child's peak counts its parent's memory at the fork, so the child reports its own.
    script = "import time, verify; verify.simulate('figure-2', {!r}, eps=0.01, square=0.5, particles={}, steps={});"
    script += "print(time.process_time(), *(line for line in open('/proc/self/status') if 'VmHWM' in line))"
    for rule in ("mwu", "momentum"):
        for particles, steps in ((10**5, 1000), (10**7, 20), (100, 10**6)):
            code = script.format(text_of(rule), particles, steps)
            seconds, _, peak, _ = subprocess.check_output([sys.executable, "-c", code]).split()
            print(
                f"{rule}, {particles:,} particles, {steps:,} steps: {float(seconds):.1f} s, {int(peak) / 1024:.0f} MB"
            )


def main(names):
    others = {"compile": compile_times, "threads": threads, "memory": start_and_memory}
    groups = {"built-in": list(ROWS)[: len(BUILT_IN)], "users": list(ROWS)[len(BUILT_IN) :]}
    chosen = [member for name in names or [*groups, *others] for member in groups.get(name, [name])]
    if unknown := set(chosen) - {*ROWS, *others}:
        sys.exit(f"unknown: {', '.join(sorted(unknown))}; the names are {', '.join([*groups, *others, *ROWS])}")
    if rows := [name for name in chosen if name in ROWS]:
        against_jax(rows)
    for name in (name for name in chosen if name in others):
        others[name]()


if __name__ == "__main__":
    if sys.argv[1:2] == ["child"]:
        print(json.dumps([compare(*ROWS[name]) for name in sys.argv[2:]]))
    else:
        main(sys.argv[1:])
