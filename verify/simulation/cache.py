"""Compiles loops with numba and keeps the machine code on disk.

numba writes to NUMBA_CACHE_DIR if that is set, else beside the source, else, for a read-only install, to the user's
cache directory. With nowhere to write, a loop is compiled once per process.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any


def compiled(function: Callable[..., Any]) -> Any:
    """A module-level function, compiled so that it releases the GIL. It also serves as a decorator.

    numba notices changes to the function's own file only.
    """
    import numba

    from verify.simulation.cache_files import CheckedCache

    loop: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no directory is writable
        loop._cache = CheckedCache(function)
    return loop
