"""Runs the command in a child process, so that Ctrl-C ends it in time whatever it is doing.

Python handles a signal only between two of its own instructions, and one call of flint, LLVM or LAPACK can take
minutes. A library may also swallow the KeyboardInterrupt, or turn it into another error. So the child notes that it was
interrupted, gets a moment to tidy up, and is then killed.
"""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from verify.cli.statuses import INTERNAL_ERROR, INTERRUPTED
from verify.orphans import end_with_parent

SECONDS_TO_TIDY = 1.6

_interrupted = False


def stop_if_interrupted() -> None:
    """For the last moment before a result or an error is printed."""
    if _interrupted:
        raise KeyboardInterrupt


def supervised(command: Callable[[], NoReturn]) -> NoReturn:
    if not hasattr(os, "fork"):  # Windows
        command()
    # A signal that was set to be ignored, as by nohup, stays so.
    stops = [s for s in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) != signal.SIG_IGN]
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, stops)  # until each process has its handlers
    parent, child = os.getpid(), os.fork()
    watch = _Watch(child)
    for number in stops:
        signal.signal(number, watch.stop if child else _unwind)
    try:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if child:
            os._exit(watch.exit_status())
        end_with_parent(parent)
        command()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        _ignore_stops()


def _ignore_stops() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # with SIG_IGN, Python complains of a signal that is already pending


def _unwind(number: int, frame: Any) -> NoReturn:
    """A terminal's Ctrl-C comes twice, directly and from the parent. The second must not cut the tidying short."""
    global _interrupted
    _interrupted = True
    _ignore_stops()
    sys.unraisablehook = lambda _: None
    raise KeyboardInterrupt


class _Watch:
    def __init__(self, child: int) -> None:
        self.child, self.stopped_by = child, 0

    def stop(self, number: int, frame: Any) -> None:
        if not self.stopped_by:
            self.stopped_by = number
            self._send(number)
            signal.signal(signal.SIGALRM, lambda *_: self._send(signal.SIGKILL))
            signal.setitimer(signal.ITIMER_REAL, SECONDS_TO_TIDY)

    def _send(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.child, number)

    def exit_status(self) -> int:
        status = os.waitstatus_to_exitcode(os.waitpid(self.child, 0)[1])
        if self.stopped_by not in (0, signal.SIGINT):  # die of the signal, as if there had been no handler
            signal.signal(self.stopped_by, signal.SIG_DFL)
            signal.raise_signal(self.stopped_by)
        if status == INTERRUPTED or (self.stopped_by and status < 0):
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
