"""Keeps a process from outliving the one that made it."""

import os
import signal
import sys

_PR_SET_PDEATHSIG = 1


def end_with_parent(parent: int) -> None:
    """On Linux the system ends this process when its parent dies, even by SIGKILL, and whatever this one is doing."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:  # it died before that call
            os.kill(os.getpid(), signal.SIGKILL)
