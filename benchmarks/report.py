"""The whole HTML site against `verify all`, in the same run. The target is at most twice the time."""

import os
import subprocess
import sys
import tempfile
import time


def seconds(*words: str) -> tuple[float, float]:
    """Wall time, and the processor time of the command and its workers."""
    start, before = time.perf_counter(), os.times()
    run = subprocess.run([sys.executable, "-m", "verify", *words], capture_output=True, text=True, check=False)
    if run.returncode in (2, 4):
        raise RuntimeError(run.stderr[-2000:])
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - start, used


def main() -> None:
    checking = seconds("all")
    with tempfile.TemporaryDirectory() as folder:
        reporting = seconds("report", "--out", folder)
    for label, peer, own in zip(("wall", "processor"), checking, reporting, strict=True):
        print(f"{label} time: verify all {peer:.0f} s, verify report {own:.0f} s, ratio {own / peer:.2f}")


if __name__ == "__main__":
    main()
