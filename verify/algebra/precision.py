"""The precision of ball arithmetic, which flint keeps for the whole process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

#: flint's own.
DEFAULT_BITS = 53

_TURN = threading.RLock()


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Threads take turns, or one would compute at another's precision, and restore the wrong one."""
    with _TURN, ctx.workprec(bits):
        yield
