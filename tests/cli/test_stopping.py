"""Real processes. Each job here would run for hours, so ending at all shows that it was stopped."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

PATIENCE = 60
VERIFY = [sys.executable, "-m", "verify"]
SEARCH = [*VERIFY, "theorem", "C.6", "--samples", "1000000", "--processes", "2"]


@contextmanager
def started(command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def with_workers(process):
    """The process that computes, and its two workers."""
    return until(lambda: len(family := psutil.Process(process.pid).children(recursive=True)) == 3 and family)


def is_over(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def in_place_of_wsne(body):
    """The command line, with this as the work of a command."""
    script = f"""
import os, verify.cli, verify.commands.wsne as module
original = module.wsne
def wsne(*arguments, **options):
    {body}
    return original(*arguments, **options)
module.wsne = wsne
verify.cli.main()
"""
    return [sys.executable, "-c", script, "wsne", "--game", "matching-pennies"]


@pytest.mark.parametrize(
    "body",
    [
        "import flint; os.write(1, b'ready\\n'); flint.fmpz(2**2047 + 12345).factor()",
        "try: os.write(1, b'ready\\n'); os.read(os.pipe()[0], 1)\n    except KeyboardInterrupt: pass",
        "try: os.write(1, b'ready\\n'); os.read(os.pipe()[0], 1)\n    except KeyboardInterrupt: raise ImportError",
    ],
    ids=["deaf", "swallowed", "disguised"],
)
def test_ctrl_c_gives_no_result_whatever_a_library_does_with_it(body):
    with started(in_place_of_wsne(body)) as process:
        assert process.stdout.readline() == "ready\n"
        time.sleep(0.1)
        os.killpg(process.pid, signal.SIGINT)
        assert (*process.communicate(timeout=PATIENCE), process.returncode) == ("", "interrupted\n", 130)


@pytest.mark.parametrize("body", ["raise EOFError", "raise BrokenPipeError", "raise MemoryError", "os.abort()"])
def test_no_crash_has_the_status_of_a_refutation(body, tmp_path):
    assert subprocess.run(in_place_of_wsne(body), capture_output=True, cwd=tmp_path).returncode == 4


def test_ctrl_c_keeps_the_finished_items_of_a_checkpoint(tmp_path):
    ensemble = ["simulate", "--game", "figure-2", "--square", "1", "--particles", "1e9", "--steps", "1e4"]
    with started([*VERIFY, *ensemble, "--threads", "2", "--checkpoint", tmp_path]) as process:
        until((tmp_path / "0.npz").exists)
        process.send_signal(signal.SIGINT)
        assert (*process.communicate(timeout=PATIENCE), process.returncode) == ("", "interrupted\n", 130)
    assert (tmp_path / "0.npz").exists() and not list(tmp_path.glob(".unfinished*"))


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGKILL, -9)])
def test_no_worker_outlives_the_command(number, status):
    with started(SEARCH) as process:
        family = with_workers(process)
        process.send_signal(number)
        out, err = process.communicate(timeout=PATIENCE)
        assert (out, process.returncode) == ("", status) and "Traceback" not in err
        until(lambda: all(map(is_over, family)))


def test_a_killed_worker_gets_one_line():
    with started(SEARCH) as process:
        family = with_workers(process)
        family[-1].kill()
        out, err = process.communicate(timeout=PATIENCE)
        assert (out, process.returncode, err.count("\n")) == ("", 4, 1) and "worker process was killed" in err
        until(lambda: all(map(is_over, family)))


@pytest.mark.parametrize(
    ("arguments", "status"), [("theorem 4.1", 0), ("theorem 4.9", 1), ("show 99", 2), ("--help", 0)]
)
def test_a_closed_pipe_changes_no_status(arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        assert subprocess.run([*VERIFY, *arguments.split()], stdout=closed, stderr=closed).returncode == status


def test_standard_input_and_output_count_as_files(tmp_path):
    (game := tmp_path / "g.json").write_text("[[1, 0], [0, 1]]")
    command = [*VERIFY, "game", "-", "--as", "zero-sum", "--save", game]
    for name, mode in [("stdin", "r"), ("stdout", "a")]:
        with game.open(mode) as file:
            streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, name: file}
            run = subprocess.run(command, text=True, **streams)
        assert run.returncode == 2 and "g.json" in run.stderr and game.read_text() == "[[1, 0], [0, 1]]"


def test_a_script_needs_no_main_guard(tmp_path):
    script = 'import verify\nprint(*[outcome.verdict for outcome in verify.all(["4.1", "4.9"], processes=2)])\n'
    (tmp_path / "script.py").write_text(script)
    run = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("proved refuted\n", "")
