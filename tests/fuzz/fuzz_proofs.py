"""Fuzzes the kernel: `python tests/fuzz/fuzz_proofs.py SECONDS [FIRST_SEED]`. Nothing false may be accepted.

Each seed is one random proof, and every fourth a series of random calls of the rules too.
"""

import sys
import time
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).parents[1]
sys.path[:0] = [str(TESTS.parent), str(TESTS)]

from tests.kernel.random_inferences import false_theorems  # noqa: E402
from tests.kernel.random_proofs import false_steps  # noqa: E402


def campaign(seconds, seed=1000):
    end, first, faults = time.monotonic() + seconds, seed, 0
    steps, calls = Counter(), Counter()
    while time.monotonic() < end:
        for fault in (*false_steps([seed], steps), *false_theorems([seed] * (seed % 4 == 0), calls)):
            print("false:", *fault, flush=True)
            faults += 1
        seed += 1
    made = sum(count for (_, answer), count in calls.items() if answer == "made")
    print(f"seeds {first} to {seed - 1}: {steps.total()} steps confirmed, {made} theorems in {calls.total()} calls")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(campaign(*map(int, sys.argv[1:])))
