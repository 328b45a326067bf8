"""Times every command and its Python function on a small input, a large one and ten times that, with peak memory.

`python benchmarks/everything.py [NAME...]` prints the tables of docs/benchmarks.md. A name is `waits` (the times that
have a target in imports of SymPy), `commands` or one of its rows such as `bound`, `peers` or one of those scripts such
as `simulation.py`, and `growth` or one of its tables such as `coordination`. The inputs are drawn from the seed in
BENCHMARK_SEED.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SEED = int(os.environ.get("BENCHMARK_SEED", 2027))
PEERS = ["expansion", "bounds", "simulation", "slides"]
#: The tables of growth.py.
GROWTH = ["rechecking", "ties", "coordination", "determinant", "limits", "tenfold", "folder"]
#: Claims about games that have no steps. With a sample of lemmas.json they are the typical true claims.
ABOUT_GAMES = [
    {"game": "one-population", "assume": ["gap_min >= 0", "x_min >= delta"], "claim": "d1 >= delta^2 * s"},
    {"game": "zero-sum", "claim": "d2 >= 0"},
    {"game": "bimatrix", "claim": "d1 == 0"},
    {"game": "coordination", "claim": "abs(u[a]) <= a_max"},
]
LEMMAS, REPEATS = 11, 3
#: Keyword -> its option, where they differ. None stands for the command's argument.
OPTIONS = {"id": None, "file": None, "kind": "--as"}


def matrix(n, diagonal=0):
    import numpy as np

    A = np.random.default_rng([SEED, n]).integers(-400, 400, (n, n)) / 1000
    name = f"game-{n}-{diagonal}.csv"
    np.savetxt(name, (A - A.T + np.eye(n) / 5) if diagonal else A, "%.3f", ",")
    return name


def claim(terms):
    """A true claim without a proof, of a given length."""
    share = " + ".join(f"delta^2 * s / {terms + k}" for k in range(terms))
    text = f'game = "one-population"\nassume = ["gap_min >= 0", "x_min >= delta"]\nclaim = "d1 >= {share}"'
    Path(f"claim-{terms}.toml").write_text(text)
    return f"claim-{terms}.toml"


def certificate(n):
    measured(
        "-m", "verify", "bound", "--game", matrix(n), "--as=zero-sum", "--eps=1/10", f"--certificate=bound-{n}.json"
    )
    return f"bound-{n}.json"


def uniform(n):
    return ",".join([f"1/{n}"] * n)


def zero_sum(n, **more):
    return {"game": matrix(n), "kind": "zero-sum", **more}


def population(n, **more):
    return {"game": matrix(n, 1), "kind": "one-population", **more}


#: Job -> the command, what grows, its three values, and the keywords for a value. A matrix grows by its payoffs.
JOBS = {
    "list": ("list", "", [""], lambda _: {}),
    "show": ("show", "", [""], lambda _: {"id": "4.7"}),
    "theorem": ("theorem", "", [""], lambda _: {"id": "4.7"}),
    "theorem --game": ("theorem", "actions", [3, 30, 95], lambda n: population(n, id="4.7", delta=f"1/{2 * n}")),
    "theorem --samples": ("theorem", "samples", [1000, 5000, 50_000], lambda k: {"id": "4.6-sharp", "samples": k}),
    "check": ("check", "terms", [1, 5, 50], lambda k: {"file": claim(k)}),
    "all": ("all", "", [""], lambda _: {}),
    "report": ("report", "", [""], lambda _: {"out": "site"}),
    "game": ("game", "actions", [3, 100, 316], zero_sum),
    "expand --size": ("expand", "actions", [3, 6, 7], lambda n: {"size": n, "kind": "one-population"}),
    "expand --at": ("expand", "actions", [3, 30, 95], lambda n: population(n, at=uniform(n))),
    "bound": ("bound", "actions", [3, 16, 50], lambda n: zero_sum(n, eps="1/10")),
    "max-step": ("max-step", "actions", [3, 6, 9], lambda n: {"game": matrix(n), "kind": "one-population"}),
    "recheck": ("recheck", "actions", [3, 16, 50], lambda n: {"file": certificate(n)}),
    "simulate": (
        "simulate",
        "particles",
        [100, 10**5, 10**6],
        lambda k: population(4, square=1, particles=k, steps=200),
    ),
    "sweep": ("sweep", "particles", [100, 10**5, 10**6], lambda k: population(4, square=1, particles=k, steps=200)),
    "play": ("play", "runs", [100, 10**4, 10**5], lambda k: {"game": matrix(5), "kind": "coordination", "runs": k}),
    "wsne": ("wsne", "actions", [3, 100, 316], lambda n: {"game": matrix(n), "kind": "coordination"}),
    "ogda": ("ogda", "actions", [3, 158, 500], lambda n: zero_sum(n, eta="1/1000")),
}


def measured(*arguments):
    """Processor seconds, wall seconds, peak megabytes and the output of a Python process."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen([sys.executable, *arguments], stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise RuntimeError(f"{' '.join(arguments)[:200]} failed with {os.waitstatus_to_exitcode(status)}")
        output.seek(0)
        return usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024, output.read()


def in_python(command, keywords):
    """The first call, with the libraries imported, and the result's display in a notebook."""
    import inspect

    import verify

    function = getattr(verify, command.replace("-", "_"))
    first = next(iter(inspect.signature(function).parameters), None)
    if keywords and first not in keywords and command in ("game", "recheck", "sweep", "wsne", "ogda"):
        keywords[first] = keywords.pop("game" if "game" in keywords else "file")
    start = time.process_time()
    result = function(**keywords)
    called = time.process_time()
    result._repr_html_()
    print(called - start, time.process_time() - called)


def row(job, value, unit):
    command, grows, _, keywords_for = JOBS[job]
    keywords, arguments = keywords_for(value), ["-m", "verify", command]
    for key, entry in keywords.items():
        option = None if (key, command) == ("game", "game") else OPTIONS.get(key, f"--{key}")
        arguments += [option, str(entry)] if option else [str(entry)]
    if command in ("simulate", "sweep", "play"):
        measured(*arguments)  # loops compile once for a shape, and stay on disk
    processor, wall, memory, _ = measured(*arguments)
    python = ["", ""]
    if command not in ("all", "report"):  # these spend all their time in the calls above
        python = [f"{float(t):.2f}" for t in measured(__file__, "child", command, json.dumps(keywords))[3].split()]
    cells = [
        f"`{job}`",
        f"{value:,} {grows}" if grows else "",
        f"{processor:.2f}",
        f"{wall / unit:.1f}",
        f"{memory:.0f}",
    ]
    print("| " + " | ".join([*cells, *python]) + " |", flush=True)


def commands(jobs):
    unit = min(measured("-c", "import sympy")[1] for _ in range(5))
    helping = measured("-m", "verify", "--help")[1]
    print(f"Importing SymPy takes {unit:.2f} s; `verify --help` {helping / unit:.1f} of that.")
    print("| Job | Input | Command, s | Wall / SymPy import | Peak MB | Python, s | Notebook display, s |")
    print("|---|---|---|---|---|---|---|")
    for job in jobs:
        for value in JOBS[job][2]:
            row(job, value, unit)


def typical_claims():
    from verify.claims.files import from_table, to_toml

    lemmas = json.loads(Path(__file__).with_name("lemmas.json").read_text())
    true = [table for table in lemmas if table["expect"] == "proved"]
    files = []
    for number, table in enumerate([*ABOUT_GAMES, *random.Random(SEED).sample(true, LEMMAS)]):
        files.append(f"typical-{number}.toml")
        Path(files[-1]).write_text(to_toml(from_table(table)))
    return files


def one_after_another(files):
    """Each claim is new to the process, and so are the lemmas that it cites."""
    import verify

    for file in files:
        processor, wall = time.process_time(), time.perf_counter()
        verify.check(file)
        print(time.process_time() - processor, time.perf_counter() - wall)


def waits():
    """Each run follows an import of SymPy, so that a machine whose speed drifts changes both alike."""

    def imported():
        return measured("-c", "import sympy")[:2]

    def in_imports(seconds, unit):
        return [taken / each for taken, each in zip(seconds, unit, strict=True)]

    def command(*arguments):
        unit = imported()
        return in_imports(measured("-m", "verify", *arguments)[:2], unit)

    def show(job, runs):
        processor, wall = zip(*runs, strict=True)
        cells = (
            f"{statistics.median(processor):.2f} | {statistics.median(wall):.2f} | {min(wall):.2f} to {max(wall):.2f}"
        )
        print(f"| {job} | {cells} |", flush=True)

    from verify.claims.catalogue import paths

    files = typical_claims()
    print("| Job, in imports of SymPy | Processor, median | Wall, median | Wall, range |\n|---|---|---|---|")
    show("`theorem 4.7`", [command("theorem", "4.7") for _ in range(REPEATS)])
    show(f"`check`, {len(files)} true claims", [command("check", file) for file in files])
    unit, later = imported(), measured(__file__, "claims", *files)[3].splitlines()[1:]
    show("A further `check` in one process", [in_imports(map(float, line.split()), unit) for line in later])
    show("`all`, per claim", [[ratio / len(paths()) for ratio in command("all")]])


def main(names):
    scripts = [f"{peer}.py" for peer in PEERS]
    groups = {"commands": list(JOBS), "peers": scripts, "growth": GROWTH}
    chosen = [member for name in names for member in groups.get(name, [name])]
    known = ["waits", *groups, *JOBS, *scripts, *GROWTH]
    if unknown := set(chosen) - set(known):
        sys.exit(f"unknown: {', '.join(unknown)}; the names are {', '.join(known)}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if "waits" in chosen:
            waits()
        if jobs := [name for name in chosen if name in JOBS]:
            commands(jobs)
        os.chdir(Path(__file__).parent)
    for script in (name for name in chosen if name in scripts):
        subprocess.run([sys.executable, script], check=True)
    for table in (name for name in chosen if name in GROWTH):
        subprocess.run([sys.executable, "growth.py", table], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["child"]:
        in_python(sys.argv[2], json.loads(sys.argv[3]))
    elif sys.argv[1:2] == ["claims"]:
        one_after_another(sys.argv[2:])
    else:
        main(sys.argv[1:] or ["waits", "commands", "peers", "growth"])
