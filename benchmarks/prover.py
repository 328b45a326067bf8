"""How many claims get their expected verdict with no steps, and in what time. Triples is the peer on polynomials.

The argument is a folder with the claim files `field/*.toml` and `dynamics/*.toml`, and with `outside/polya.json` and
`outside/polynomial.json`, which list the tables of claim files. The model-written `lemmas.json`,
`unseen.json`, `papers-*.json` and `inequalities.json` are beside this file.
Times are processor seconds, after start-up. `--waits` also runs each claim that stays open as a command, and gives
its wall time in imports of SymPy.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import sympy
from threadpoolctl import threadpool_limits

import verify
from verify.claims.files import from_table, read_claim, to_toml

PAPERS = tuple(f"papers-{number}" for number in range(1, 34))
SETS = ("field", "dynamics", "lemmas", "unseen", *PAPERS, "polya", "polynomial", "inequalities")
#: The seconds that Triples may take for one problem.
PEER_LIMIT = 30


class Case(NamedTuple):
    name: str
    #: What `verify.check` takes.
    source: Any
    expected: str


class Run(NamedTuple):
    case: Case
    verdict: str
    seconds: float


def cases(folder: Path, name: str) -> list[Case]:
    if (folder / name).is_dir():
        return [Case(file.stem, file, read_claim(file).expect) for file in sorted((folder / name).glob("*.toml"))]
    own = Path(__file__).with_name(f"{name}.json")
    file = own if own.exists() else folder / "outside" / f"{name}.json"
    tables = json.loads(file.read_text())
    return [Case(table.pop("name", str(number)), table, table["expect"]) for number, table in enumerate(tables, 1)]


def ours(case: Case) -> str:
    try:
        return verify.check(case.source).verdict
    except verify.InputError as error:
        return f"refused: {error}"


def triples(case: Case) -> str:
    from triples import sum_of_squares

    def difference(text: str, sign: str) -> sympy.Expr:
        left, right = (sympy.sympify(side, rational=True) for side in text.split(sign))
        return left - right

    assumed = case.source["assume"]
    signs, zeros = ([difference(text, sign) for text in assumed if sign in text] for sign in (">=", "=="))
    solution = sum_of_squares(difference(case.source["claim"], ">="), signs, zeros, time_limit=PEER_LIMIT)
    return "open" if solution is None else "proved"


def measure(label: str, method: Callable[[Case], str], chosen: list[Case], verbose: bool) -> list[Run]:
    method(Case("start-up", {"variables": ["a", "b"], "assume": [], "claim": "a^4 + b^4 >= a^3 * b"}, "proved"))
    runs = []
    for case in chosen:
        start = time.process_time()
        runs.append(Run(case, method(case), time.process_time() - start))
        if verbose or runs[-1].verdict != case.expected:
            print(f"  {case.name}: {runs[-1].verdict}, expected {case.expected}, {runs[-1].seconds:.2f} s", flush=True)
    parts = []
    for verdict in dict.fromkeys(case.expected for case in chosen):
        own = [run for run in runs if run.case.expected == verdict]
        parts.append(f"{sum(run.verdict == verdict for run in own)} of {len(own)} {verdict}")
    parts.append(f"{sum(run.seconds for run in runs):.1f} s in all")
    if proofs := [run.seconds for run in runs if run.verdict == "proved"]:
        parts.append(f"median proof {statistics.median(proofs):.2f} s")
    if missed := [run.seconds for run in runs if run.verdict != run.case.expected]:
        parts.append(f"slowest miss {max(missed):.1f} s")
    print(f"{label}: {', '.join(parts)}", flush=True)
    return runs


def wall_time(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], capture_output=True, check=False)
    return time.perf_counter() - start


def wait_in_imports(case: Case) -> float:
    unit = statistics.median(wall_time("-c", "import sympy") for _ in range(3))
    with tempfile.TemporaryDirectory() as folder:
        file = case.source
        if isinstance(file, dict):
            file = Path(folder, "claim.toml")
            file.write_text(to_toml(from_table(case.source)))
        return wall_time("-m", "verify", "check", str(file)) / unit


def print_waits(runs: list[Run]) -> None:
    waits = sorted((wait_in_imports(run.case), run.case.name) for run in runs if run.verdict in ("tested", "undecided"))
    if waits:
        slowest = ", ".join(f"{name} {wait:.1f}" for wait, name in waits[:-6:-1])
        median = statistics.median(wait for wait, _ in waits)
        print(f"{len(waits)} open claims, in imports of SymPy: median {median:.1f}; the slowest: {slowest}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path(__file__).parents[2] / "shared" / "cases")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--first", type=int, help="Only so many of each set.")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="A line for each claim, and not only for each miss.")
    parser.add_argument("--waits", action="store_true", help="Time each claim that stays open as a command.")
    options = parser.parse_args()
    runs = []
    with threadpool_limits(1):
        for name in options.sets:
            chosen = cases(options.folder, name)[: options.first]
            runs += measure(name, ours, chosen, options.verbose)
            if name in ("polynomial", "inequalities") and not options.no_peer:
                measure(f"{name}, Triples", triples, chosen, options.verbose)
    if options.waits:
        print_waits(runs)


if __name__ == "__main__":
    main()
