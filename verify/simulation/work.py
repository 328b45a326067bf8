"""Runs independent work items on local threads, processes or a Dask cluster, with the same results in the same order.

An item carries all that it needs, its seed included: `generator(seed, index)`. Nothing depends on who runs it.
"""

import json
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np

from verify.algebra.exact import count
from verify.errors import InputError, excerpt

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
#: (what, done, total)
Progress = Callable[[str, int, int], None]

CHECKPOINT_FORMAT = 1
MAX_THREADS, MAX_PROCESSES = 1024, 60
CONNECT_SECONDS = 10


def generator(seed: int, *index: int) -> np.random.Generator:
    """The random stream of one item: independent of every other index under the same seed."""
    return np.random.default_rng(np.random.SeedSequence(count(seed, "the seed"), spawn_key=index))


@dataclass(frozen=True)
class Checkpoint:
    """A directory of finished items. `key` is text that identifies the whole job, so that no other job resumes it.

    Outcomes must be dicts of arrays, numbers or text, and come back as dicts of arrays. Nothing is unpickled.
    """

    directory: Path
    key: str

    def open(self) -> None:
        label = self.directory / "checkpoint.json"
        text = json.dumps({"format": CHECKPOINT_FORMAT, "key": self.key}).encode()
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            if not any(self.directory.iterdir()):
                label.write_bytes(text)
            if not label.exists() or label.read_bytes() != text:
                raise InputError(f"{self.directory} holds other files or another run; use a new checkpoint directory")
        except OSError as error:
            raise InputError(f"cannot keep a checkpoint in {self.directory}: {error.strerror}") from error

    def load(self, index: int) -> Any:
        """The outcome of an item, or None if it has to be run."""
        try:
            with (self.directory / f"{index}.npz").open("rb") as file:
                return dict(np.load(file))
        except (FileNotFoundError, BadZipFile, EOFError, ValueError):
            return None

    def save(self, index: int, outcome: Mapping[str, Any]) -> None:
        unfinished = self.directory / f"{index}.{os.getpid()}.partial"
        try:
            with unfinished.open("wb") as file:
                np.savez(file, **outcome)
            unfinished.replace(self.directory / f"{index}.npz")
        except OSError as error:
            raise InputError(f"cannot write to the checkpoint {self.directory}: {error.strerror}") from error


def run(
    function: Callable[[Item], Outcome],
    items: Sequence[Item],
    *,
    threads: int | None = None,
    processes: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    checkpoint: Checkpoint | None = None,
    what: str = "working",
) -> Iterator[Outcome]:
    """Yield function(item) for each item, in order. Only a few outcomes are held at a time.

    `threads` defaults to every available core; they help only a function that releases the GIL. For several
    `processes` in their place, or the address of a Dask `scheduler`, the function and the items must be picklable.
    Closing the iterator cancels what has not begun.
    """
    threads = cores() if threads is None else count(threads, "threads", 1, MAX_THREADS)
    if checkpoint:
        checkpoint.open()
    running: dict[Future[Outcome], int] = {}
    finished: dict[int, Any] = {}
    begun = 0
    with _executor(min(threads, len(items)), min(processes, len(items)), scheduler) as (executor, window):
        try:
            for index in range(len(items)):
                if progress:
                    progress(what, index, len(items))
                while index not in finished:
                    while begun < min(index + window, len(items)):
                        saved = checkpoint.load(begun) if checkpoint else None
                        if saved is None:
                            running[executor.submit(function, items[begun])] = begun
                        else:
                            finished[begun] = saved
                        begun += 1
                    for future in wait(running, 0 if index in finished else None, FIRST_COMPLETED).done:
                        done = running.pop(future)
                        finished[done] = future.result()
                        if checkpoint:
                            checkpoint.save(done, finished[done])
                yield finished.pop(index)
        finally:
            for future in running:
                future.cancel()
    if progress:
        progress(what, len(items), len(items))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def process_count(processes: int | None) -> int:
    return min(cores(), MAX_PROCESSES) if processes is None else count(processes, "processes", 1, MAX_PROCESSES)


class _Inline(Executor):
    """Runs each item in the calling thread, where an interrupt reaches it at once."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args, **kwargs))
        return future


@contextmanager
def _executor(threads: int, processes: int, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many items to keep in its hands."""
    if scheduler is None and processes > 1:
        # Spawned, since a progress bar's thread may be running. An interrupt is this process's to handle.
        spawn, deaf = multiprocessing.get_context("spawn"), partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
        with ProcessPoolExecutor(processes, spawn, deaf) as workers:
            yield workers, processes + 1
    elif scheduler is None and threads <= 1:
        yield _Inline(), 1
    elif scheduler is None:
        with ThreadPoolExecutor(threads) as pool:
            yield pool, 4 * threads
    else:
        with _client(scheduler) as client:
            yield client.get_executor(pure=False), 4 * max(sum(client.nthreads().values()), 4)


def _client(address: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError as error:
        raise InputError('a scheduler needs Dask: in a clone of gameproof, run pip install ".[cluster]"') from error
    try:
        if not get_address_host_port(address)[0]:
            raise ValueError("it names no host")
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {excerpt(address, 80)}: {excerpt(error, 80)}") from error
