"""Runs the command in a child process, so that Ctrl-C ends it in time whatever it is doing.

Python handles a signal only between two of its own instructions, and one call of flint, LLVM or LAPACK can take
minutes. A library may also swallow the KeyboardInterrupt, or turn it into another error. So the child gets a second to
tidy up, in silence, and is then killed.
"""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from verify.cli.statuses import INTERNAL_ERROR, INTERRUPTED
from verify.orphans import end_with_parent

SECONDS_TO_TIDY = 1


def supervised(command: Callable[[], NoReturn]) -> NoReturn:
    if not hasattr(os, "fork"):
        command()
    # A signal that was set to be ignored, as by nohup, stays so.
    stops = [s for s in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) != signal.SIG_IGN]
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, stops)  # until each process has its handlers
    parent, child = os.getpid(), os.fork()
    watch = _Watch(child)
    for number in stops:
        signal.signal(number, watch.stop if child else _unwind)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    if child:
        os._exit(watch.exit_status())
    end_with_parent(parent)
    command()


def _unwind(number: int, frame: Any) -> NoReturn:
    """After this the child prints neither a verdict nor a traceback, and no second signal cuts its tidying short."""
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    raise KeyboardInterrupt


class _Watch:
    def __init__(self, child: int) -> None:
        self.child, self.stopped_by = child, 0

    def stop(self, number: int, frame: Any) -> None:
        if not self.stopped_by:
            self.stopped_by = number
            self._send(number)
            signal.signal(signal.SIGALRM, lambda *_: self._send(signal.SIGKILL))
            signal.alarm(SECONDS_TO_TIDY)

    def _send(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.child, number)

    def exit_status(self) -> int:
        status = os.waitstatus_to_exitcode(os.waitpid(self.child, 0)[1])
        if self.stopped_by not in (0, signal.SIGINT):  # die of the signal, as if there had been no handler
            signal.signal(self.stopped_by, signal.SIG_DFL)
            signal.raise_signal(self.stopped_by)
        if self.stopped_by or status in (INTERRUPTED, -signal.SIGINT):
            print("\n" * sys.stderr.isatty() + "interrupted", file=sys.stderr, flush=True)
            return INTERRUPTED
        if status < 0:
            cause = signal.strsignal(-status)
            print(
                f"error: the computation ended by a signal ({cause}); memory may have run out",
                file=sys.stderr,
                flush=True,
            )
            return INTERNAL_ERROR
        return status
