"""Compiles loops with numba and keeps the machine code on disk.

numba writes to NUMBA_CACHE_DIR if that is set, else beside the source, else, for a read-only install, to the user's
cache directory. With nowhere to write, a loop is compiled once per process.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any


def compiled(function: Callable[..., Any], key: str = "", **names: Any) -> Any:
    """A module-level function, compiled so that it releases the GIL. It also serves as a decorator.

    `names` replace globals of the function, which numba freezes into the code. numba notices changes to the function's
    own file only, so `key` must identify all else that the code depends on, those names included.
    """
    import numba

    from verify.simulation.cache_files import CheckedCache

    if key:
        function = FunctionType(function.__code__, function.__globals__ | names, function.__name__)
        # numba names its files after the function, and processes that add variants to one index can overwrite each
        # other's code. So each variant has a name, and thus an index, of its own.
        function.__qualname__ = f"{function.__name__}_{hashlib.sha256(key.encode()).hexdigest()[:24]}"
    loop: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no directory is writable
        loop._cache = CheckedCache(function)
    return loop
