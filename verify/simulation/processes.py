"""The one pool of worker processes.

The standard pools cannot end a busy worker, and hang on one that dies while it answers. Here each worker has a pipe of
its own, and no thread runs behind the caller.
"""

import multiprocessing
import os
import signal
import sys
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from verify.errors import InputError, WorkerError
from verify.orphans import end_with_parent

#: A forked worker imports nothing, and does not run the user's script again. Other systems' libraries forbid a fork.
FORKS = sys.platform == "linux"


class Pool:
    """Workers start as they are needed. `close` ends them at once, whatever they are doing."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._processes: dict[Connection, Any] = {}
        self._busy: dict[Connection, Future[Any]] = {}
        self._queue: deque[tuple[Future[Any], Callable[[Any], Any], Any]] = deque()

    def submit(self, function: Callable[[Any], Any], item: Any) -> Future[Any]:
        """The future gets its result in a later call of `wait`."""
        future: Future[Any] = Future()
        self._queue.append((future, function, item))
        self._hand_out()
        return future

    def wait(self, timeout: float | None) -> list[Future[Any]]:
        """The futures that have finished since the last call, once there is one or the time is over."""
        finished = []
        ready = wait(list(self._busy), timeout)
        for pipe in [pipe for pipe in self._busy if pipe in ready]:
            try:
                error, outcome = pipe.recv()
            except (EOFError, OSError):
                raise _lost() from None
            future = self._busy.pop(pipe)
            if error is None:
                future.set_result(outcome)
            else:
                future.set_exception(error)
            finished.append(future)
        self._hand_out()
        return finished

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
        for pipe, process in self._processes.items():
            process.join()
            pipe.close()

    def _hand_out(self) -> None:
        while self._queue and len(self._busy) < self._size:
            pipe = next((pipe for pipe in self._processes if pipe not in self._busy), None) or self._start()
            self._busy[pipe], function, item = self._queue.popleft()
            try:
                pipe.send((function, item))
            except ConnectionError:
                raise _lost() from None

    def _start(self) -> Connection:
        from verify.algebra.precision import DEFAULT_BITS, working_precision

        context: Any = multiprocessing.get_context("fork" if FORKS else "spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, os.getpid()), daemon=True)
        with theirs, working_precision(DEFAULT_BITS):  # a fork must not copy another thread's turn
            process.start()
            self._processes[ours] = process
        return ours


def _lost() -> WorkerError:
    guard = "" if FORKS else ', or the script lacks the guard `if __name__ == "__main__":`'
    return WorkerError(f"a worker process was killed, perhaps for lack of memory{guard}; try fewer processes")


def _serve(pipe: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an interrupt is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end_with_parent(parent)
    with suppress(EOFError, ConnectionError):  # the parent is gone
        while True:
            function, item = pipe.recv()
            try:
                pipe.send((None, function(item)))
            except Exception as error:
                if not isinstance(error, InputError):
                    error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                pipe.send((error, None))
