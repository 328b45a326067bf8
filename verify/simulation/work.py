"""Runs independent work items on local threads, processes or a Dask cluster, with the same results in the same order.

An item carries all that it needs, its seed included: `generator(seed, index)`. Nothing depends on who runs it.
"""

import json
import os
import threading
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from verify import paths
from verify.algebra.exact import count
from verify.errors import InputError, WorkerError, excerpt
from verify.results import Progress as Progress
from verify.simulation.processes import Pool

Item = TypeVar("Item")
Produced = TypeVar("Produced")

CHECKPOINT_FORMAT = 1
#: Begins every key. It names the format by the release that introduced it, and changes only with the format.
KEY_PREFIX = "0.1.0"
MAX_THREADS, MAX_PROCESSES = 1024, 60
CONNECT_SECONDS = 10
#: Processes may run so many items ahead of the first unfinished one, since claims differ widely in their time.
ITEMS_AHEAD = 1000

_this_thread = threading.local()


def generator(seed: int, *index: int) -> np.random.Generator:
    """The random stream of one item: independent of every other index under the same seed."""
    return np.random.default_rng(np.random.SeedSequence(count(seed, "the seed"), spawn_key=index))


def stop_if_cancelled() -> None:
    """A long item calls this a few times a second, since nothing can interrupt a thread from outside."""
    if hasattr(_this_thread, "cancelled") and _this_thread.cancelled.is_set():
        raise CancelledError


def checkpoint_folder(directory: Any) -> paths.Folder:
    """For `check_paths`."""
    return paths.Folder(directory, r"checkpoint\.json|[0-9]+\.npz|search-[0-9a-f]{16}")


@dataclass(frozen=True)
class Checkpoint:
    """A directory of finished items. `key` is text that identifies the whole job, so that no other job resumes it.

    Outcomes must be dicts of arrays, numbers or text, and come back as dicts of arrays. Nothing is unpickled.
    """

    directory: Path
    key: str

    def open(self) -> None:
        folder = paths.make_folder(self.directory)
        label = folder / "checkpoint.json"
        text = json.dumps({"format": CHECKPOINT_FORMAT, "key": self.key}).encode()
        try:
            if all(entry.name.startswith(paths.DRAFT) for entry in folder.iterdir()):
                paths.write(label, text)
            if not label.exists() or label.read_bytes() != text:
                raise InputError(f"{self.directory} holds other files or another run; use a new checkpoint directory")
        except OSError as error:
            raise InputError(f"cannot keep a checkpoint in {self.directory}: {error.strerror}") from error

    def load(self, index: int) -> Any:
        """The outcome of an item, or None if it has to be run."""
        try:
            with (self.directory.expanduser() / f"{index}.npz").open("rb") as file:
                return dict(np.load(file))
        except Exception:  # a damaged archive may raise anything
            return None

    def save(self, index: int, outcome: Mapping[str, Any]) -> None:
        with paths.writing(self.directory / f"{index}.npz") as file:
            np.savez(file, **outcome)


def run(
    function: Callable[[Item], Produced],
    items: Sequence[Item],
    *,
    threads: int | None = None,
    processes: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    checkpoint: Checkpoint | None = None,
    what: str = "working",
    labels: Sequence[str] = (),
) -> Generator[Produced, None, None]:
    """Yield function(item) for each item, in order. Only a few outcomes are held at a time.

    `threads` defaults to every available core; they help only a function that releases the GIL. For several
    `processes` in their place, or the address of a Dask `scheduler`, the function and the items must be picklable.
    Progress is reported as `what`, in order, or else by each item's label as it finishes. Closing the iterator, or an
    interrupt, stops the work.
    """
    threads = cores() if threads is None else count(threads, "threads", 1, MAX_THREADS)
    if checkpoint:
        checkpoint.open()
    running: dict[Future[Produced], int] = {}
    finished: dict[int, Any] = {}
    begun = 0
    with _workers(min(threads, len(items)), min(processes, len(items)), scheduler) as workers:
        try:
            for index in range(len(items)):
                if progress and not labels:
                    progress(what, index, len(items))
                while index not in finished:
                    while begun < min(index + workers.window, len(items)):
                        saved = checkpoint.load(begun) if checkpoint else None
                        if saved is None:
                            running[workers.submit(function, items[begun])] = begun
                        else:
                            finished[begun] = saved
                        begun += 1
                    for future in workers.wait(running, 0 if index in finished else None):
                        done = running.pop(future)
                        finished[done] = future.result()
                        if checkpoint:
                            checkpoint.save(done, finished[done])
                        if progress and labels:
                            progress(labels[done], index + len(finished), len(items))
                yield finished.pop(index)
        finally:
            for future in running:
                future.cancel()
    if progress and not labels:
        progress(what, len(items), len(items))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def process_count(processes: int | None) -> int:
    return min(cores(), MAX_PROCESSES) if processes is None else count(processes, "processes", 1, MAX_PROCESSES)


def _first_done(futures: Collection[Future[Any]], timeout: float | None) -> Iterable[Future[Any]]:
    return wait(futures, timeout, FIRST_COMPLETED).done


class _Workers(NamedTuple):
    submit: Callable[..., Future[Any]]
    #: How many items to keep in their hands.
    window: int
    wait: Callable[[Collection[Future[Any]], float | None], Iterable[Future[Any]]] = _first_done


def _inline(function: Callable[[Any], Any], item: Any) -> Future[Any]:
    """Runs the item in the calling thread, where an interrupt reaches it at once."""
    future: Future[Any] = Future()
    future.set_result(function(item))
    return future


@contextmanager
def _workers(threads: int, processes: int, scheduler: str | None) -> Iterator[_Workers]:
    if scheduler is not None:
        with _client(scheduler) as client:
            from distributed import KilledWorker

            try:
                yield _Workers(client.get_executor(pure=False).submit, 4 * max(sum(client.nthreads().values()), 4))
            except (KilledWorker, CancelledError):
                raise WorkerError("the cluster lost its scheduler, or every worker that tried one item") from None
    elif processes > 1:
        with closing(Pool(processes)) as pool:
            yield _Workers(pool.submit, ITEMS_AHEAD, lambda futures, timeout: pool.wait(timeout))
    elif threads > 1:
        cancelled = threading.Event()
        executor = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_this_thread, "cancelled", cancelled))
        try:
            yield _Workers(executor.submit, 4 * threads)
        finally:
            cancelled.set()
            executor.shutdown(wait=False)
    else:
        yield _Workers(_inline, 1)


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
